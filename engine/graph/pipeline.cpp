#include "engine/graph/pipeline.h"

#include "engine/data/text.h"
#include "engine/graph/placing.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <ranges>

// What a pipeline says of its steps. pipeline_edits.cpp changes them.
namespace voxcaliper {

namespace {

std::string numberSuffixOf(const Step& step) {
    return step.id == step.operation->id ? "" : ' ' + step.id.substr(step.operation->id.size());
}

bool measures(const Operation& operation) {
    return std::ranges::any_of(operation.outputs, [](const Port& port) {
        return !holdsValues(port.kind) && port.kind != Kind::Mask && port.kind != Kind::Coordinates;
    });
}

/// Adds the steps that feed those in `ids`.
void addUpstream(const std::vector<Step>& steps, std::set<std::string>& ids) {
    for (const Step& step : steps | std::views::reverse) {
        for (const Ref& ref : step.inputs | std::views::values) {
            if (ids.contains(step.id) && !stepIdOf(ref).empty()) {
                ids.insert(stepIdOf(ref));
            }
        }
    }
}

} // namespace

Ref Step::mainInput() const {
    return operation->inputs.empty() ? Ref() : inputs.at(operation->inputs.front().key);
}

std::string Step::channelOf(const std::string& port) const {
    const auto found = channels.find(port);
    return found == channels.end() ? "" : found->second;
}

std::string Step::label() const {
    return name.empty() ? operation->label + numberSuffixOf(*this) : name;
}

std::string Step::label(const Port& output) const {
    if (name.empty()) {
        return output.label + numberSuffixOf(*this);
    }
    return output.key == operation->outputs.front().key ? name : name + ": " + output.label;
}

std::size_t Pipeline::indexOf(std::string_view id) const {
    const auto found = std::ranges::find(all_, id, &Step::id);
    if (found == all_.end()) {
        throw Error(fmt::format("There is no step \"{}\"; the steps are: {}.", id,
                                all_.empty() ? "none" : listed(all_, &Step::id)));
    }
    return found - all_.begin();
}

const Step& Pipeline::step(std::string_view id) const {
    const auto found = std::ranges::find(steps(), id, &Step::id);
    return found != steps().end() ? *found : all_[indexOf(id)];
}

bool Pipeline::has(std::string_view id) const {
    return std::ranges::count(all_, id, &Step::id) > 0;
}

const Param& Pipeline::paramOf(const std::string& id, const std::string& key) const {
    const Operation& operation = *step(id).operation;
    const Param* param = operation.findParam(key);
    if (param == nullptr) {
        throw Error(
            fmt::format("The step \"{}\" has no parameter \"{}\"; its parameters are: {}.", id, key,
                        operation.params.empty() ? "none" : listed(operation.params, &Param::key)));
    }
    return *param;
}

std::pair<const Step*, std::size_t> Pipeline::producerOf(const Ref& ref) const {
    const Step& producer = step(ref.substr(0, ref.find('.')));
    for (std::size_t i = 0; i < producer.operation->outputs.size(); ++i) {
        if (producer.output(producer.operation->outputs[i]) == ref) {
            return {&producer, i};
        }
    }
    throw Error(fmt::format("There is no output \"{}\".", ref));
}

const Port& Pipeline::portOf(const Ref& ref) const {
    static const Port ofSource{.kind = Kind::Scalar};
    if (namesSource(ref)) {
        return ofSource;
    }
    const auto [producer, output] = producerOf(ref);
    return producer->operation->outputs[output];
}

Ref Pipeline::sourceOf(const Step& step) const {
    Ref ref = step.mainInput();
    while (!stepIdOf(ref).empty()) {
        ref = this->step(stepIdOf(ref)).mainInput();
    }
    return ref.empty() ? Ref(mainRole) : ref;
}

bool Pipeline::learns() const {
    return std::ranges::any_of(steps(), [](const Step& step) { return step.operation->learns(); });
}

bool Pipeline::readsSources() const {
    return std::ranges::any_of(steps(), [](const Step& step) {
        return std::ranges::any_of(step.inputs | std::views::values, namesSource);
    });
}

bool Pipeline::isSuperseded(const Step& step) const {
    return std::ranges::any_of(steps(), [&](const Step& other) {
        for (Ref ref = other.operation->dropsObjects ? other.mainInput() : Ref();
             !ref.empty() && !namesSource(ref) &&
             (portOf(ref).kind == Kind::Shapes || portOf(ref).kind == Kind::Labels);
             ref = this->step(stepIdOf(ref)).mainInput()) {
            if (stepIdOf(ref) == step.id) {
                return true;
            }
        }
        return other.operation->isEditor && other.mainInput() == step.mainOutput();
    });
}

bool Pipeline::isConsumed(const Ref& ref) const {
    return std::ranges::any_of(steps(), [&](const Step& step) {
        return !step.operation->isProbe &&
               std::ranges::count(step.inputs | std::views::values, ref) > 0;
    });
}

Ref Pipeline::lastOutput(Kind kind, std::string_view type) const {
    return latestOutput(steps(), [&](const Step&, const Port& port) {
        return port.kind == kind && port.type == type;
    });
}

std::set<std::string> Pipeline::upstreamOf(const std::string& id) const {
    std::set ids{id};
    addUpstream(all_, ids);
    return ids;
}

std::set<std::string> Pipeline::downstreamOf(const std::string& id) const {
    std::set ids{id};
    for (const Step& step : all_) {
        if (std::ranges::any_of(step.inputs | std::views::values,
                                [&](const Ref& ref) { return ids.contains(stepIdOf(ref)); })) {
            ids.insert(step.id);
        }
    }
    return ids;
}

std::set<std::string> Pipeline::idleSteps() const {
    std::set<std::string> used;
    for (const Step& step : steps()) {
        if (measures(*step.operation)) {
            used.insert(step.id);
        }
    }
    addUpstream(steps(), used);
    std::set<std::string> idle;
    for (const Step& step : steps()) {
        if (!used.empty() && !used.contains(step.id)) {
            idle.insert(step.id);
        }
    }
    return idle;
}

std::vector<Ref> Pipeline::candidates(const std::string& id, const Port& port) const {
    const std::set<std::string> later = downstreamOf(id);
    std::vector<Ref> refs;
    for (const Step& other : steps()) {
        for (const Port& output : other.operation->outputs) {
            if (accepts(port, output) && !later.contains(other.id)) {
                refs.push_back(other.output(output));
            }
        }
    }
    return refs;
}

} // namespace voxcaliper
