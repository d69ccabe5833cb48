#include "engine/graph/placing.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <ranges>

// The changes to a pipeline, each of which leaves it whole.
namespace voxcaliper {

const Port& Pipeline::inputOf(const Step& step, const std::string& port) {
    const auto input = std::ranges::find(step.operation->inputs, port, &Port::key);
    if (input == step.operation->inputs.end()) {
        throw Error(fmt::format("{} has no input \"{}\".", step.label(), port));
    }
    return *input;
}

void Pipeline::bypass(const Step& gone, std::vector<Step>& steps, std::size_t first,
                      const std::function<Ref(const Port&, std::size_t)>& otherwise) const {
    const Ref upstream = gone.mainInput();
    for (std::size_t i = first; i < steps.size(); ++i) {
        for (const Port& port : steps[i].operation->inputs) {
            Ref& ref = steps[i].inputs[port.key];
            if (stepIdOf(ref) != gone.id) {
                continue;
            }
            const bool suits = !upstream.empty() && accepts(port, portOf(upstream));
            ref = suits ? upstream : otherwise(port, i);
            if (const std::string channel =
                    suits ? gone.channelOf(gone.operation->inputs[0].key) : "";
                !channel.empty()) {
                steps[i].channels[port.key] = channel;
            }
        }
    }
}

void Pipeline::findRunning() {
    running_.reset();
    if (std::ranges::all_of(all_, &Step::isOn)) {
        return;
    }
    std::vector<Step> steps = all_;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (!steps[i].isOn) {
            bypass(steps[i], steps, i + 1, [](const Port&, std::size_t) { return Ref(); });
        }
    }
    std::erase_if(steps, [](const Step& step) { return !step.isOn; });
    running_ = std::move(steps);
}

void Pipeline::put(const Step& step, std::size_t place) {
    const std::string& kind = step.operation->id;
    if (!step.id.starts_with(kind) ||
        step.id.find_first_not_of("0123456789", kind.size()) != std::string::npos || has(step.id)) {
        throw Error(fmt::format("\"{}\" cannot be the id of this {} step.", step.id, kind));
    }
    Step bare{.id = step.id, .operation = step.operation, .name = step.name, .isOn = step.isOn};
    for (const Port& port : step.operation->inputs) {
        bare.inputs[port.key] = {};
    }
    all_.insert(all_.begin() + static_cast<std::ptrdiff_t>(place), std::move(bare));
    findRunning();
    for (const auto& [port, ref] : step.inputs) {
        if (!ref.empty()) {
            connect(step.id, port, ref);
        }
    }
    for (const auto& [port, channel] : step.channels) {
        setChannel(step.id, port, channel);
    }
    for (const auto& [key, value] : step.settings) {
        set(step.id, key, value);
    }
    setModel(step.id, step.model);
    for (const auto& [key, unit] : step.units) {
        if (step.settings.contains(key)) {
            setUnit(step.id, key, unit);
        }
    }
}

std::string Pipeline::add(const Operation& operation) {
    const auto gapIn = [&](const Step& step) {
        return std::ranges::find_if(step.operation->inputs, [&](const Port& port) {
            return step.inputs.at(port.key).empty() &&
                   !(port.isOptional && holdsValues(port.kind)) &&
                   accepts(port, operation.outputs.at(0));
        });
    };
    const auto waiting = std::ranges::find_if(
        all_, [&](const Step& step) { return gapIn(step) != step.operation->inputs.end(); });
    const std::size_t place = waiting - all_.begin();
    const Step added = wiredAt(*this, newStep(*this, operation), place);
    put(added, place);
    if (place + 1 < all_.size()) {
        connect(all_[place + 1].id, gapIn(all_[place + 1])->key, added.mainOutput());
    }
    return added.id;
}

void Pipeline::remove(const std::string& id) {
    const std::size_t index = indexOf(id);
    const Step removed = all_[index];
    all_.erase(all_.begin() + static_cast<std::ptrdiff_t>(index));
    running_.reset();
    bypass(removed, all_, index, [this](const Port& port, std::size_t place) {
        return port.isOptional ? Ref() : latestFor(std::span(all_).first(place), port);
    });
    findRunning();
}

void Pipeline::reorder(const std::string& id, std::size_t place) {
    std::vector<Step> steps = all_;
    steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(indexOf(id)));
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(place), all_[indexOf(id)]);
    std::set<std::string> above{""};
    for (const Step& own : steps) {
        for (const Ref& ref : own.inputs | std::views::values) {
            if (!above.contains(stepIdOf(ref))) {
                throw Error(fmt::format("{} reads {}, so it must stay below that step.",
                                        own.label(), step(stepIdOf(ref)).label()));
            }
        }
        above.insert(own.id);
    }
    all_ = std::move(steps);
    findRunning();
}

void Pipeline::switchStep(const std::string& id, bool isOn) {
    all_[indexOf(id)].isOn = isOn;
    findRunning();
}

void Pipeline::rename(const std::string& id, const std::string& name) {
    all_[indexOf(id)].name = name;
    findRunning();
}

void Pipeline::forgetSource(const Ref& role) {
    for (Step& step : all_) {
        std::ranges::replace(step.inputs | std::views::values, role, Ref(mainRole));
    }
    findRunning();
}

void Pipeline::connect(const std::string& id, const std::string& port, const Ref& from) {
    const std::size_t place = indexOf(id);
    Step& consumer = all_[place];
    const Port& input = inputOf(consumer, port);
    if (!from.empty() && !accepts(input, portOf(from))) {
        throw Error(fmt::format("{} cannot take \"{}\" as its {}.", consumer.label(), from, port));
    }
    const bool comesLater = !stepIdOf(from).empty() && indexOf(stepIdOf(from)) >= place;
    const std::set<std::string> later = comesLater ? downstreamOf(id) : std::set<std::string>();
    if (later.contains(stepIdOf(from))) {
        throw Error(fmt::format("{} cannot take its own result as input.", consumer.label()));
    }
    consumer.inputs[port] = from;
    consumer.channels.erase(port);
    if (comesLater) {
        std::ranges::stable_partition(all_,
                                      [&](const Step& step) { return !later.contains(step.id); });
    }
    findRunning();
}

void Pipeline::setChannel(const std::string& id, const std::string& port,
                          const std::string& channel) {
    Step& consumer = all_[indexOf(id)];
    if (!holdsValues(inputOf(consumer, port).kind)) {
        throw Error(fmt::format("The {} of {} has no channels.", port, consumer.label()));
    }
    if (channel.empty()) {
        consumer.channels.erase(port);
    } else {
        consumer.channels[port] = channel;
    }
    findRunning();
}

void Pipeline::set(const std::string& id, const std::string& key,
                   const std::optional<ParamValue>& value) {
    const Param& param = paramOf(id, key);
    Step& changed = all_[indexOf(id)];
    if (value) {
        validate(param, *value);
        changed.settings[key] = *value;
    } else {
        changed.settings.erase(key);
    }
    changed.units.erase(key);
    findRunning();
}

void Pipeline::setUnit(const std::string& id, const std::string& key, const std::string& unit) {
    const Param& param = paramOf(id, key);
    const std::string side = unit.substr(0, unit.find("\u00b2")).substr(0, unit.find("\u00b3"));
    const bool suits = param.dimension == Dimension::Volume
                           ? unit == side + "\u00b2" || unit == side + "\u00b3"
                           : param.dimension == Dimension::Length && unit == side;
    if (!suits || (standardUnit(side) != side && side != unnamedUnit)) {
        throw Error(fmt::format("{} cannot be in \"{}\".", param.label, unit));
    }
    all_[indexOf(id)].units[key] = unit;
    findRunning();
}

void Pipeline::setModel(const std::string& id, const std::optional<Model>& model) {
    Step& changed = all_[indexOf(id)];
    if (model) {
        try {
            if (!changed.operation->model) {
                throw Error(fmt::format("{} takes no model.", changed.label()));
            }
            changed.operation->model->check(*model);
        } catch (const Error& error) {
            throw modelError(model->name(), error.what());
        }
    }
    changed.model = model;
    findRunning();
}

void Pipeline::set(std::string_view assignment) {
    constexpr std::string_view ofPort = ".channel";
    const std::size_t dot = assignment.find('.');
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos || dot > equals) {
        throw Error(fmt::format("\"{}\" is not of the form STEP.KEY=VALUE.", assignment));
    }
    const std::string id(assignment.substr(0, dot));
    const std::string key(assignment.substr(dot + 1, equals - dot - 1));
    const std::string text(assignment.substr(equals + 1));
    const Operation& operation = *step(id).operation;
    const bool isParam = operation.findParam(key) != nullptr;
    if (!isParam && key == "on") {
        const Param flag{.label = "Whether a step is on", .kind = ParamKind::Flag};
        switchStep(id, std::get<bool>(parseValue(flag, text).value_or(true)));
    } else if (key == "model" && operation.model) {
        setModel(id, text == "auto" ? std::nullopt : std::optional(operation.model->read(text)));
    } else if (!isParam && !operation.inputs.empty() &&
               (key == "channel" || key.ends_with(ofPort))) {
        setChannel(id,
                   key == "channel" ? operation.inputs.front().key
                                    : key.substr(0, key.size() - ofPort.size()),
                   text == "auto" ? "" : text);
    } else {
        set(id, key, parseValue(paramOf(id, key), text));
    }
}

} // namespace voxcaliper
