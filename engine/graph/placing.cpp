#include "engine/graph/placing.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <ranges>

namespace voxcaliper {

namespace placing {
namespace {

bool isPicture(Kind kind) {
    return holdsValues(kind) && kind != Kind::Labels;
}

/// From a picture to a picture.
bool isFilter(const Operation& operation) {
    return !operation.inputs.empty() &&
           std::ranges::all_of(operation.inputs | std::views::drop(1), &Port::isOptional) &&
           !operation.isProbe && !operation.learns() && isPicture(operation.inputs[0].kind) &&
           isPicture(operation.outputs[0].kind);
}

/// Such as a crop, which changes no value.
bool keepsChannels(const Operation& operation) {
    return isFilter(operation) && !operation.model &&
           (operation.inputs[0].kind == Kind::Channels || operation.inputs[0].keepsChannels);
}

/// Whether its result can stand in for its main input.
bool passesThrough(const Operation& operation) {
    return isFilter(operation) ||
           (!operation.inputs.empty() && operation.inputs[0].kind == operation.outputs[0].kind &&
            operation.inputs[0].type == operation.outputs[0].type);
}

std::string mainChannelOf(const Step& step) {
    return step.channelOf(step.operation->inputs.front().key);
}

/// The main image after the crops and projections that lead on from it.
Ref wholePictureAfter(std::span<const Step> above) {
    Ref ref(mainRole);
    for (const Step& step : above) {
        if (step.isOn && keepsChannels(*step.operation) && step.mainInput() == ref) {
            ref = step.mainOutput();
        }
    }
    return ref;
}

std::size_t placeAfter(const Pipeline& pipeline, const Ref& ref) {
    return stepIdOf(ref).empty() ? 0 : pipeline.indexOf(stepIdOf(ref)) + 1;
}

/// Has the steps from `first` on read the result of `added` in place of `old`. Values are measured
/// in the unfiltered picture, and another channel is another picture.
void handOver(Pipeline& pipeline, const Step& added, const Ref& old, std::size_t first) {
    const Operation& operation = *added.operation;
    const std::set<std::string> upstream = pipeline.upstreamOf(added.id);
    const std::vector<Step> steps = pipeline.allSteps();
    for (const Step& step : steps | std::views::drop(first)) {
        for (const Port& port : step.operation->inputs) {
            const std::string channel = step.channelOf(port.key);
            const bool staysOnPicture =
                isFilter(operation) && !operation.movesImages &&
                (step.operation->isProbe ||
                 (!keepsChannels(operation) &&
                  ((port.kind == Kind::Channels && !isFilter(*step.operation)) ||
                   channel != mainChannelOf(added))));
            if (!old.empty() && step.inputs.at(port.key) == old && !staysOnPicture &&
                !upstream.contains(step.id) && accepts(port, operation.outputs[0])) {
                pipeline.connect(step.id, port.key, added.mainOutput());
                if (keepsChannels(operation) && mainChannelOf(added).empty()) {
                    pipeline.setChannel(step.id, port.key, channel);
                }
            }
        }
    }
}

/// A filter that reads what `reader` does.
Step filterFor(Step filter, const Step& reader) {
    const std::string& port = filter.operation->inputs[0].key;
    filter.inputs[port] = reader.mainInput();
    filter.channels.clear();
    if (!keepsChannels(*filter.operation) && !mainChannelOf(reader).empty()) {
        filter.channels[port] = mainChannelOf(reader);
    }
    return filter;
}

/// Whether the step starts its work from a source, or from what filters have made of one.
bool readsPicture(const Pipeline& pipeline, const Step& step) {
    Ref ref = step.mainInput();
    while (!stepIdOf(ref).empty() && isFilter(*pipeline.step(stepIdOf(ref)).operation)) {
        ref = pipeline.step(stepIdOf(ref)).mainInput();
    }
    return step.isOn && namesSource(ref) && !step.operation->isProbe;
}

void putFilter(Pipeline& pipeline, const Step& filter, std::size_t place) {
    pipeline.put(filter, place);
    handOver(pipeline, filter, filter.mainInput(), place + 1);
}

/// All steps, where `served` is no measurement of a picture or another step is still unused.
std::vector<Step> chainOf(const Pipeline& pipeline, const std::string& served) {
    std::vector<Step> steps = pipeline.allSteps();
    if (pipeline.has(served) && !pipeline.step(served).operation->isProbe &&
        pipeline.idleSteps().empty()) {
        const std::set<std::string> upstream = pipeline.upstreamOf(served);
        std::erase_if(steps, [&](const Step& step) { return !upstream.contains(step.id); });
    }
    return steps;
}

/// Before the chain's last step that works on a picture, that of the main image if there is one.
/// Returns false where no step does.
bool insertFilter(Pipeline& pipeline, const Step& filter, const std::vector<Step>& chain) {
    const std::vector<Step> steps = pipeline.allSteps();
    const Step* reader = nullptr;
    for (const Step& step : steps) {
        if (!isFilter(*step.operation) && readsPicture(pipeline, step) &&
            std::ranges::count(chain, step.id, &Step::id) > 0 &&
            (reader == nullptr || pipeline.sourceOf(step) == mainRole ||
             pipeline.sourceOf(*reader) != mainRole)) {
            reader = &step;
        }
    }
    if (reader == nullptr) {
        return false;
    }
    if (keepsChannels(*filter.operation) && pipeline.sourceOf(*reader) == mainRole) {
        Step first = filter;
        first.inputs[filter.operation->inputs[0].key] = wholePictureAfter(steps);
        putFilter(pipeline, first, placeAfter(pipeline, first.mainInput()));
        return true;
    }
    // Neighbours that read the same, such as a target and its zone, share the filter.
    while (reader != steps.data() && reader[-1].mainInput() == reader->mainInput() &&
           mainChannelOf(reader[-1]) == mainChannelOf(*reader)) {
        --reader;
    }
    putFilter(pipeline, filterFor(filter, *reader), reader - steps.data());
    return true;
}

/// Where only one of two masks has been in use, the other was made to be combined with it.
void handOverToCombination(Pipeline& pipeline, const Pipeline& before, const Step& added) {
    const Ref first = added.mainInput();
    const Ref second = added.inputs.at(added.operation->inputs[1].key);
    if (before.isConsumed(first) != before.isConsumed(second)) {
        handOver(pipeline, added, before.isConsumed(first) ? first : second, 0);
    }
}

/// What the steps below a place now get in place of the step's result.
Ref supersededBy(const Pipeline& pipeline, const Step& step, std::size_t place) {
    const Port& result = step.operation->outputs[0];
    if (passesThrough(*step.operation) && !step.operation->takesPair()) {
        return step.mainInput();
    }
    return result.kind == Kind::Mask || result.kind == Kind::Labels
               ? latestFor(std::span(pipeline.allSteps()).first(place), result)
               : Ref();
}

/// A step that others read keeps its wiring, since they would have nothing else to read.
bool isHeldInPlace(const Pipeline& pipeline, const Step& step) {
    const bool isRead = std::ranges::any_of(pipeline.allSteps(), [&](const Step& other) {
        return std::ranges::count(other.inputs | std::views::values, step.id, stepIdOf) > 0;
    });
    return step.operation->inputs.size() != 1 || step.operation->isProbe ||
           (isRead && !passesThrough(*step.operation));
}

} // namespace
} // namespace placing

Ref latestOutput(std::span<const Step> steps,
                 const std::function<bool(const Step&, const Port&)>& isWanted) {
    for (const Step& step : steps | std::views::reverse) {
        for (const Port& port : step.operation->outputs) {
            if (step.isOn && !port.isAside && step.operation->findParam(port.key) == nullptr &&
                isWanted(step, port)) {
                return step.output(port);
            }
        }
    }
    return {};
}

Ref latestFor(std::span<const Step> above, const Port& input) {
    using namespace placing;
    Ref latest = latestOutput(above, [&](const Step& step, const Port& port) {
        switch (input.kind) {
        case Kind::Scalar:
            return port.kind == Kind::Scalar;
        case Kind::Labels:
            return port.kind == Kind::Labels || (port.kind == Kind::Mask && !input.isRaw);
        case Kind::Picture: // It follows a filter, but no measurement.
            return isFilter(*step.operation) && &step == &above.back();
        case Kind::Channels:
            return false;
        default:
            return accepts(input, port) && !step.operation->isProbe;
        }
    });
    return latest.empty() && holdsValues(input.kind) ? wholePictureAfter(above) : latest;
}

Step newStep(const Pipeline& pipeline, const Operation& operation) {
    Step step{.id = operation.id, .operation = &operation};
    for (int number = 2; pipeline.has(step.id); ++number) {
        step.id = operation.id + std::to_string(number);
    }
    return step;
}

namespace placing {
namespace {

/// Of two masks, the first is one that the latest is not made of, or else the one before it.
Ref partnerOf(const Pipeline& pipeline, std::span<const Step> above, const Port& port,
              const Ref& latest) {
    const std::set<std::string> upstream = pipeline.upstreamOf(stepIdOf(latest));
    const Ref other = latestOutput(above, [&](const Step& maker, const Port& output) {
        return output.kind == port.kind && !upstream.contains(maker.id);
    });
    const Ref earlier =
        other.empty() ? latestFor(above.first(pipeline.indexOf(stepIdOf(latest))), port) : other;
    return earlier.empty() ? latest : earlier;
}

} // namespace
} // namespace placing

Step wiredAt(const Pipeline& pipeline, Step step, std::size_t place) {
    const std::span above = std::span(pipeline.allSteps()).first(place);
    Ref taken;
    for (Port port : step.operation->inputs | std::views::reverse) {
        if (port.isOptional) {
            // It takes only what was made for it.
            const Ref spare = holdsValues(port.kind) ? Ref() : latestFor(above, port);
            step.inputs[port.key] = pipeline.isConsumed(spare) ? Ref() : spare;
            continue;
        }
        port.kind = placing::keepsChannels(*step.operation) ? Kind::Picture : port.kind;
        Ref latest = step.operation->isProbe && holdsValues(port.kind) ? Ref(mainRole)
                                                                       : latestFor(above, port);

        if (latest == taken && !stepIdOf(latest).empty() && step.operation->takesPair()) {
            latest = placing::partnerOf(pipeline, above, port, latest);
        }
        taken = step.inputs[port.key] = latest;
        if (!port.firstChannel.empty()) {
            step.channels[port.key] = port.firstChannel;
        }
    }
    return step;
}

std::string insertStep(Pipeline& pipeline, const Operation& operation, const std::string& served) {
    using namespace placing;
    const Step fresh = newStep(pipeline, operation);
    const std::vector<Step> chain = chainOf(pipeline, served);
    if (isFilter(operation) && insertFilter(pipeline, fresh, chain)) {
        return fresh.id;
    }
    const Pipeline before = pipeline;
    const std::string id = pipeline.add(operation);
    if (passesThrough(operation) && !isFilter(operation) && operation.inputs.size() == 1 &&
        chain.size() < before.allSteps().size()) {
        if (const Ref own = latestFor(chain, operation.inputs[0]); !stepIdOf(own).empty()) {
            pipeline.connect(id, operation.inputs[0].key, own);
        }
    }
    const Step added = pipeline.step(id);
    const Ref input = added.mainInput();
    if (operation.takesPair() && passesThrough(operation)) {
        handOverToCombination(pipeline, before, added);
    } else if (passesThrough(operation) && !isFilter(operation) && !input.empty()) {
        pipeline.reorder(added.id, operation.inputs.size() == 1 ? placeAfter(pipeline, input)
                                                                : pipeline.indexOf(added.id));
        handOver(pipeline, added, input, 0);
    } else if (operation.outputs[0].kind == Kind::Labels && !stepIdOf(input).empty()) {
        // Whatever took a mask for labels gets the labels that are now made of it.
        for (const Step& step : before.steps()) {
            if (step.mainInput() == input && step.operation->inputs[0].kind == Kind::Labels) {
                pipeline.connect(step.id, step.operation->inputs[0].key, added.mainOutput());
            }
        }
    }
    return added.id;
}

void measureUnreadLabels(Pipeline& pipeline, const std::string& id, const Operation& measure) {
    const Step finder = pipeline.step(id);
    const Port& labels = finder.operation->outputs.front();
    const bool findsObjects = !finder.operation->tools.empty() || finder.operation->version;
    if (labels.kind != Kind::Labels || !findsObjects || finder.operation->learns() ||
        pipeline.isConsumed(finder.mainOutput())) {
        return;
    }
    const std::string added = pipeline.add(measure);
    pipeline.connect(added, measure.inputs.front().key, finder.mainOutput());
    if (added != measure.id) {
        pipeline.rename(added, labels.label);
    }
}

void handOverTo(Pipeline& pipeline, const std::string& id) {
    const Step step = pipeline.step(id);
    placing::handOver(pipeline, step, step.mainInput(), 0);
}

void moveStep(Pipeline& pipeline, const std::string& id, std::size_t place) {
    using namespace placing;
    const Step old = pipeline.allSteps()[pipeline.indexOf(id)];
    if (place == pipeline.indexOf(id)) {
        return;
    }
    if (isHeldInPlace(pipeline, old)) {
        pipeline.reorder(id, place);
        return;
    }
    const bool keepsPicture = !isFilter(*old.operation) && readsPicture(pipeline, old);
    pipeline.remove(id);
    Step moved = keepsPicture && placeAfter(pipeline, old.mainInput()) <= place
                     ? old
                     : wiredAt(pipeline, old, place);
    const std::vector<Step>& steps = pipeline.allSteps();
    if (isFilter(*old.operation) && place < steps.size() && readsPicture(pipeline, steps[place])) {
        moved = filterFor(moved, steps[place]);
    } else if (moved.mainInput() != old.mainInput()) {
        moved.channels.clear();
    }
    if (moved.mainInput().empty()) {
        throw Error(
            fmt::format("{} has nothing to read there. Drop it below a step that gives its {}.",
                        old.label(), old.operation->inputs[0].key));
    }
    const Ref superseded = supersededBy(pipeline, moved, place);
    pipeline.put(moved, place);
    handOver(pipeline, moved, superseded, place + 1);
}

} // namespace voxcaliper
