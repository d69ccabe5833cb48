#include "engine/pipeline.h"

#include "engine/text.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <ranges>

namespace voxcaliper {

namespace {

bool namesOutputOf(const Ref& ref, const std::string& id) {
    return ref.starts_with(id + '.');
}

/// Whether it works where the user draws, and so leaves its input on show.
bool probes(const Operation& operation) {
    return operation.takes == Takes::Regions || operation.takes == Takes::Rulers ||
           operation.takes == Takes::Annotations;
}

/// The first input of `step` that nothing feeds and `operation` could.
const Port* gapFilledBy(const Step& step, const Operation& operation) {
    for (const Port& port : step.operation->inputs) {
        if (step.inputs.at(port.key).empty() && accepts(port.kind, operation.outputs.at(0).kind)) {
            return &port;
        }
    }
    return nullptr;
}

} // namespace

std::string Step::numberSuffix() const {
    return id == operation->id ? "" : ' ' + id.substr(operation->id.size());
}

std::size_t Pipeline::indexOf(std::string_view id) const {
    const auto found = std::ranges::find(steps_, id, &Step::id);
    if (found == steps_.end()) {
        throw Error(fmt::format("There is no step \"{}\"; the steps are: {}.", id,
                                steps_.empty() ? "none" : listed(steps_, &Step::id)));
    }
    return found - steps_.begin();
}

const Step& Pipeline::step(std::string_view id) const {
    return steps_[indexOf(id)];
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

Ref Pipeline::sourceOf(const Step& step) const {
    const std::vector<Port>& ports = step.operation->inputs;
    const Ref first = ports.empty() ? Ref() : step.inputs.at(ports.front().key);
    if (first.empty()) {
        return Ref(mainRole);
    }
    return namesSource(first) ? first : sourceOf(*producerOf(first).first);
}

Kind Pipeline::kindOf(const Ref& ref) const {
    if (namesSource(ref)) {
        return Kind::Scalar;
    }
    const auto [producer, output] = producerOf(ref);
    return producer->operation->outputs[output].kind;
}

bool Pipeline::isConsumed(const Ref& ref) const {
    return std::ranges::any_of(steps_, [&](const Step& step) {
        return !probes(*step.operation) &&
               std::ranges::count(step.inputs | std::views::values, ref) > 0;
    });
}

Ref Pipeline::latestOutput(Kind wanted, std::size_t before) const {
    // What looks at a picture follows a filter or a crop, but no measurement.
    if (wanted == Kind::Picture && before > 0) {
        const Step& last = steps_[before - 1];
        const Operation& filter = *last.operation;
        if (!filter.inputs.empty() && accepts(filter.inputs.front().kind, Kind::Scalar) &&
            filter.outputs.front().kind == Kind::Scalar) {
            return last.output(filter.outputs.front());
        }
    }
    for (const Step& step : steps_ | std::views::take(before) | std::views::reverse) {
        const auto& outputs = step.operation->outputs;
        if (const auto port = std::ranges::find(outputs, wanted, &Port::kind);
            port != outputs.end() && step.operation->findParam(port->key) == nullptr) {
            return step.output(*port);
        }
    }
    return accepts(wanted, Kind::Scalar) ? Ref(mainRole) : Ref();
}

bool Pipeline::dependsOn(const Step& step, const std::string& id) const {
    return step.id == id || std::ranges::any_of(step.inputs, [&](const auto& input) {
               const Ref& ref = input.second;
               return !ref.empty() && !namesSource(ref) && dependsOn(*producerOf(ref).first, id);
           });
}

std::string Pipeline::add(const Operation& operation) {
    Step added{.id = operation.id, .operation = &operation};
    for (int number = 2; std::ranges::count(steps_, added.id, &Step::id) > 0; ++number) {
        added.id = operation.id + std::to_string(number);
    }
    const auto waiting = std::ranges::find_if(
        steps_, [&](const Step& step) { return gapFilledBy(step, operation) != nullptr; });
    Ref taken;
    for (const Port& port : operation.inputs | std::views::reverse) {
        Ref latest =
            probes(operation) ? Ref(mainRole) : latestOutput(port.kind, waiting - steps_.begin());
        // Of two masks, the first is the one before the latest.
        if (latest == taken && !latest.empty() && !namesSource(latest)) {
            const Ref earlier = latestOutput(port.kind, producerOf(latest).first - steps_.data());
            latest = earlier.empty() ? latest : earlier;
        }
        taken = added.inputs[port.key] = latest;
    }
    if (waiting != steps_.end()) {
        waiting->inputs[gapFilledBy(*waiting, operation)->key] = added.output(operation.outputs[0]);
    }
    return steps_.insert(waiting, std::move(added))->id;
}

void Pipeline::append(const Step& step) {
    const std::string& kind = step.operation->id;
    if (!step.id.starts_with(kind) ||
        step.id.find_first_not_of("0123456789", kind.size()) != std::string::npos ||
        std::ranges::count(steps_, step.id, &Step::id) > 0) {
        throw Error(fmt::format("\"{}\" cannot be the id of this {} step.", step.id, kind));
    }
    Step& added = steps_.emplace_back(step.id, step.operation);
    for (const Port& port : step.operation->inputs) {
        added.inputs[port.key] = {};
    }
    for (const auto& [port, ref] : step.inputs) {
        if (!ref.empty()) {
            connect(step.id, port, ref);
        }
    }
    for (const auto& [key, value] : step.settings) {
        set(step.id, key, value);
    }
    for (const auto& [key, unit] : step.units) {
        if (step.settings.contains(key)) {
            setUnit(step.id, key, unit);
        }
    }
}

void Pipeline::remove(const std::string& id) {
    const std::size_t index = indexOf(id);
    const Step removed = steps_[index];
    steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(index));
    const auto& ports = removed.operation->inputs;
    const Ref upstream = ports.empty() ? Ref() : removed.inputs.at(ports.front().key);
    for (std::size_t i = index; i < steps_.size(); ++i) {
        for (const Port& port : steps_[i].operation->inputs) {
            if (Ref& ref = steps_[i].inputs[port.key]; namesOutputOf(ref, removed.id)) {
                const bool suits = !upstream.empty() && accepts(port.kind, kindOf(upstream));
                ref = suits ? upstream : latestOutput(port.kind, i);
            }
        }
    }
}

void Pipeline::forgetSource(const Ref& role) {
    for (Step& step : steps_) {
        std::ranges::replace(step.inputs | std::views::values, role, Ref(mainRole));
    }
}

std::vector<Ref> Pipeline::candidates(const std::string& id, const Port& port) const {
    std::vector<Ref> refs;
    for (const Step& other : steps_) {
        for (const Port& output : other.operation->outputs) {
            if (accepts(port.kind, output.kind) && !dependsOn(other, id)) {
                refs.push_back(other.output(output));
            }
        }
    }
    return refs;
}

void Pipeline::connect(const std::string& id, const std::string& port, const Ref& from) {
    Step& consumer = steps_[indexOf(id)];
    const auto input = std::ranges::find(consumer.operation->inputs, port, &Port::key);
    if (input == consumer.operation->inputs.end()) {
        throw Error(fmt::format("{} has no input \"{}\".", consumer.label(), port));
    }
    if (!accepts(input->kind, kindOf(from))) {
        throw Error(fmt::format("{} cannot take \"{}\" as its {}.", consumer.label(), from, port));
    }
    const Step* producer = namesSource(from) ? nullptr : producerOf(from).first;
    if (producer != nullptr && dependsOn(*producer, id)) {
        throw Error(fmt::format("{} cannot take its own result as input.", consumer.label()));
    }
    consumer.inputs[port] = from;
    if (producer != nullptr && producer > &consumer) {
        const Pipeline unsorted = *this;
        std::ranges::stable_partition(
            steps_, [&, moved = id](const Step& step) { return !unsorted.dependsOn(step, moved); });
    }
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

void Pipeline::set(const std::string& id, const std::string& key,
                   const std::optional<ParamValue>& value) {
    const Param& param = paramOf(id, key);
    Settings& settings = steps_[indexOf(id)].settings;
    if (value) {
        validate(param, *value);
        settings[key] = *value;
    } else {
        settings.erase(key);
    }
    steps_[indexOf(id)].units.erase(key);
}

void Pipeline::setUnit(const std::string& id, const std::string& key, const std::string& unit) {
    const Param& param = paramOf(id, key);
    const std::string side = unit.substr(0, unit.find("\u00b2")).substr(0, unit.find("\u00b3"));
    const bool suits = param.dimension == Dimension::Volume
                           ? unit == side + "\u00b2" || unit == side + "\u00b3"
                           : param.dimension == Dimension::Length && unit == side;
    if (!suits || standardUnit(side) != side) {
        throw Error(fmt::format("{} cannot be in \"{}\".", param.label, unit));
    }
    steps_[indexOf(id)].units[key] = unit;
}

const Step* Pipeline::lastTaking(std::initializer_list<Takes> kinds) const {
    const auto found = std::ranges::find_if(steps_.rbegin(), steps_.rend(), [&](const Step& step) {
        return std::ranges::count(kinds, step.operation->takes) > 0;
    });
    return found == steps_.rend() ? nullptr : &*found;
}

const Step* Pipeline::lastComparison() const {
    const auto found = std::ranges::find_if(steps_.rbegin(), steps_.rend(), [](const Step& step) {
        return std::ranges::count(step.operation->inputs, Kind::Mask, &Port::kind) == 2 &&
               step.operation->outputs.front().kind != Kind::Mask;
    });
    return found == steps_.rend() ? nullptr : &*found;
}

bool Pipeline::readsNoImage() const {
    return !steps_.empty() && std::ranges::all_of(steps_, [](const Step& step) {
        return step.operation->scope == Scope::Detections;
    });
}

Ref Pipeline::lastOutput(Kind kind) const {
    const Ref latest = latestOutput(kind, steps_.size());
    return namesSource(latest) ? Ref() : latest;
}

void Pipeline::set(std::string_view assignment) {
    const std::size_t dot = assignment.find('.');
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos || dot > equals) {
        throw Error(fmt::format("\"{}\" is not of the form STEP.KEY=VALUE.", assignment));
    }
    const std::string id(assignment.substr(0, dot));
    const std::string key(assignment.substr(dot + 1, equals - dot - 1));
    set(id, key, parseValue(paramOf(id, key), assignment.substr(equals + 1)));
}

} // namespace voxcaliper
