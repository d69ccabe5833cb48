#include "engine/graph/registry.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

/// Empty where there is none.
std::string_view flawOf(const Operation& operation) {
    const auto isLetter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
    if (operation.id.empty() || !std::ranges::all_of(operation.id, isLetter)) {
        return "its id must be small letters";
    }
    if (operation.outputs.empty() || !operation.run) {
        return "it gives nothing";
    }
    const auto lacksPort = [&](const ToolSpec& tool) {
        return !tool.port.empty() &&
               std::ranges::count(operation.attached, tool.port, &Port::key) == 0;
    };
    return std::ranges::any_of(operation.tools, lacksPort) ? "a tool names a port that it lacks"
                                                           : "";
}

} // namespace

void Registry::add(const std::string& group, std::vector<Operation> operations) {
    const std::scoped_lock lock(mutex_);
    for (Operation& operation : operations) {
        const bool isTaken = std::ranges::count(operations_, operation.id, &Operation::id) > 0;
        if (const std::string_view flaw = isTaken ? "its id is taken" : flawOf(operation);
            !flaw.empty()) {
            throw Error(
                fmt::format("The operation \"{}\" cannot be added: {}.", operation.id, flaw));
        }
        operation.group = group;
        operations_.push_back(std::move(operation));
    }
}

std::vector<const Operation*> Registry::all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<const Operation*> list;
    std::ranges::transform(operations_, std::back_inserter(list),
                           [](const Operation& operation) { return &operation; });
    return list;
}

std::size_t Registry::size() const {
    const std::scoped_lock lock(mutex_);
    return operations_.size();
}

const Operation& Registry::named(std::string_view id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(operations_, id, &Operation::id);
    if (found == operations_.end()) {
        throw Error(fmt::format("There is no operation \"{}\".", id));
    }
    return *found;
}

} // namespace voxcaliper
