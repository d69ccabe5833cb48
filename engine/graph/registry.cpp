#include "engine/graph/registry.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

/// Empty where there is none.
std::string_view flawOf(const Operation& operation) {
    if (operation.id.empty() || operation.id.find_first_not_of(
                                    "abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
        return "its id must be small letters, digits and underscores";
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
        const bool isTaken = std::ranges::count(current_, operation.id, &Operation::id) > 0;
        if (const std::string_view flaw = isTaken ? "its id is taken" : flawOf(operation);
            !flaw.empty()) {
            throw Error(
                fmt::format("The operation \"{}\" cannot be added: {}.", operation.id, flaw));
        }
        operation.group = group;
        current_.push_back(&operations_.emplace_back(std::move(operation)));
    }
}

void Registry::retire(std::string_view id) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(current_, [&](const Operation* operation) { return operation->id == id; });
}

std::vector<const Operation*> Registry::all() const {
    const std::scoped_lock lock(mutex_);
    return current_;
}

std::size_t Registry::revision() const {
    const std::scoped_lock lock(mutex_);
    const std::size_t retired = operations_.size() - current_.size();
    return operations_.size() + retired;
}

const Operation* Registry::find(std::string_view id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(current_, id, &Operation::id);
    return found == current_.end() ? nullptr : *found;
}

const Operation& Registry::named(std::string_view id) const {
    const Operation* found = find(id);
    if (found == nullptr) {
        throw Error(fmt::format("There is no operation \"{}\".", id));
    }
    return *found;
}

} // namespace voxcaliper
