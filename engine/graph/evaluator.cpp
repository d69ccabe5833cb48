#include "engine/graph/evaluator.h"

#include "engine/data/text.h"
#include "engine/data/timing.h"
#include "engine/graph/lining_up.h"
#include "engine/graph/typed_lengths.h"
#include "kernels/runtime/error.h"

#include "engine/data/kept_tiles.h"
#include "engine/graph/names.h"
#include "engine/graph/prompt.h"
#include "engine/graph/running.h"
#include "engine/graph/tools.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace {

const Image& imageIn(const ResultPtr& result) {
    return std::get<Image>(result->outputs.front());
}

ResultPtr usable(ResultPtr result) {
    if (!result->failure.empty()) {
        throw Error(result->failure);
    }
    return result;
}

std::string requestFor(const Step& step, const Port& port) {
    if (!port.request.empty()) {
        return port.request;
    }
    if (holdsValues(port.kind)) {
        return fmt::format("{} needs an image. Open a file, or choose one in the step.",
                           step.label());
    }
    return fmt::format("{} needs {}. Add a step that makes {}, or switch that step on.",
                       step.label(), port.kind == Kind::Mask ? "a mask" : port.key,
                       port.kind == Kind::Mask ? "one" : "them");
}

/// Throws Error where a step has used or given lengths in a volume with no slice spacing.
void checkLengthsAreKnown(const Operation& operation, const Context& context,
                          const Values& outputs) {
    for (const Value& input : context.inputs | std::views::values) {
        const auto* image = std::get_if<Image>(&input);
        if (image == nullptr || !lacksSliceSpacing(image->geometry)) {
            continue;
        }
        const auto isLength = [&](const Param& param) {
            return (param.dimension == Dimension::Length || param.dimension == Dimension::Volume) &&
                   mattersIn(param, context.params) && context.number(param) != 0;
        };
        const auto isMeasured = [&](const Value& output) {
            const auto* numbers = std::get_if<Numbers>(&output);
            return numbers != nullptr && std::ranges::any_of(*numbers, [&](const NamedNumber& own) {
                       return own.unit == image->geometry.unit ||
                              own.unit == image->geometry.volumeUnit();
                   });
        };
        if (std::ranges::any_of(operation.params, isLength) ||
            std::ranges::any_of(outputs, isMeasured)) {
            checkSliceSpacing(image->geometry);
        }
    }
}

} // namespace

Evaluator::Evaluator(Document document, Cache& cache, Device device)
    : document_(std::move(document)), cache_(cache), device_(std::move(device)) {}

Value Evaluator::value(const Ref& ref, std::size_t item) {
    Value whole = offered(ref, item);
    const auto* image = std::get_if<Image>(&whole);
    return namesSource(ref) && image->mainChannel ? channelOf(*image, *image->mainChannel) : whole;
}

Evaluator Evaluator::withStandIns(Document document, const std::set<Ref>& refs,
                                  const std::string& form,
                                  const std::function<Image(const Image&)>& make) {
    const std::size_t item = document_.currentItem;
    Evaluator other = over(std::move(document), 0, 1);
    for (const Ref& ref : refs) {
        other.standIns_[ref] = {
            derive(ref, item, form,
                   [&](const Device&) { return make(std::get<Image>(offered(ref, item))); }),
            keyOf(ref, item) + form};
    }
    return other;
}

Value Evaluator::offered(const Ref& ref, std::size_t item) {
    if (const auto standIn = standIns_.find(ref); standIn != standIns_.end()) {
        return standIn->second.image;
    }
    if (!namesSource(ref)) {
        const auto [step, output] = document_.pipeline.producerOf(ref);
        return usable(run(*step, item))->outputs.at(output);
    }
    const Source& source = document_.items[item].source(ref);
    Image whole = allChannels(ref, item);
    if (source.channel >= std::ssize(whole.channels)) {
        throw Error(fmt::format("\"{}\" has no channel {}: its channels are 0 to {}.",
                                source.path.string(), source.channel.value_or(0),
                                whole.channels.size() - 1));
    }
    whole.mainChannel = source.channel;
    return whole;
}

Image Evaluator::derive(const Ref& ref, std::size_t item, const std::string& form,
                        const std::function<Image(const Device&)>& make) {
    return imageIn(cached(keyOf(ref, item) + ':' + form, [&] {
        return compute(device_.share(1, 1),
                       [&](const Device& device) { return Result{.outputs = {make(device)}}; });
    }));
}

Image Evaluator::derive(const ChannelPtr& channel, const std::string& form,
                        const std::function<Image(const Device&)>& make) {
    return imageIn(cached(fmt::format("{}:{}", fmt::ptr(channel.get()), form), [&] {
        return compute(device_.share(1, 1), [&](const Device& device) {
            return Result{.outputs = {make(device), Image{.channels = {channel}}}};
        });
    }));
}

ResultPtr Evaluator::run(const Step& step, std::size_t item) {
    ResultPtr& known = ran_[{step.id, item}];
    if (known) {
        return known;
    }
    // Inputs are fetched even for a hit, so that their notices are reported and they stay cached.
    Context prepared = contextOf(step, item);
    prepared.model = modelOf(step, item);
    const auto make = [&] {
        const auto& steps = document_.pipeline.steps();
        const auto place =
            static_cast<double>(std::ranges::find(steps, step.id, &Step::id) - steps.begin());
        const auto count = static_cast<double>(steps.size());
        return runWhereItFits(step, item, prepared,
                              device_.share(place / count, (place + 1) / count));
    };
    // A drag makes hundreds of results from stand-ins. Kept, they would push out the whole ones,
    // and each would need fresh memory.
    return known = standIns_.empty() ? cached(keysOf(step, item).whole, make)
                                     : std::make_shared<const Result>(make());
}

Result Evaluator::runOnce(const Step& step, std::size_t item, const Context& prepared,
                          const Device& device) {
    const std::string stages =
        keysOf(step, item).ofInputs + (hasChunks(prepared) ? " in tiles" : "");
    return compute(device, [&](const Device& chosen) {
        Context context = withStages(prepared, step, item, stages);
        // In tiles, automatic values may take longer than the run, and tell their own progress.
        context.device = hasChunks(context) ? chosen : chosen.share(0, 0);
        resolveParams(*step.operation, withLengthsFor(step, *this, item).settings, context, true);
        context.device = chosen;
        if (onSettled_) {
            onSettled_(step, context.params);
        }
        std::string settled = placeOfWork(step, item, context) + keysOf(step, item).ofSettings;
        for (const UsedParam& param : context.params | std::views::values) {
            settled += formatValue(param.value) + ';';
        }
        const kept_tiles::Work work(settled);
        Values outputs = step.operation->run(context);
        checkLengthsAreKnown(*step.operation, context, outputs);
        return Result{.outputs = std::move(outputs),
                      .params = context.params,
                      .notices = context.notices,
                      .failure = context.failure};
    });
}

Context Evaluator::withStages(Context context, const Step& step, std::size_t item,
                              const std::string& ofInputs) {
    context.remember = [this, id = step.operation->id, place = placeOfWork(step, item, context),
                        ofInputs](const std::string& stage, const std::function<Values()>& make) {
        const std::string key = fmt::format("{}:{}({})", id, stage, ofInputs);
        const kept_tiles::Work work(place + stage);
        return cached(key, [&] { return Result{make()}; })->outputs;
    };
    return context;
}

Context Evaluator::contextOf(const Step& step, std::size_t item) {
    Context context{.origins = step.inputs, .window = document_.windowFor(step)};
    for (const Port& port : step.operation->inputs) {
        if (!step.inputs.at(port.key).empty()) {
            context.inputs[port.key] = input(step, port, item);
            if (port.isOverTime) {
                addTimes(context, step, port, item);
            }
        } else if (!port.isOptional) {
            throw Prompt(requestFor(step, port));
        }
    }
    for (const Port& port : step.operation->attached) {
        if (port.kind != Kind::HandWork) {
            context.inputs[port.key] = attached(port.type, item);
            continue;
        }
        const Item& own = document_.items[item];
        context.inputs[port.key] =
            Handle::of(HandWork{allChannels(own.sources.front().role, item).geometry,
                                editsFor(document_.pipeline, step, port, own)});
    }
    checkLinedUp(step, context, item);
    return context;
}

Geometry Evaluator::gridOf(std::size_t item) const {
    const double share = static_cast<double>(item) / static_cast<double>(document_.items.size());
    return over(document_, share, share).allChannels(Ref(mainRole), item).geometry;
}

ResultPtr Evaluator::cached(const std::string& key, const std::function<Result()>& make) {
    ResultPtr result = cache_.find(key);
    if (!result) {
        result = std::make_shared<const Result>(make());
        cache_.insert(key, result);
    }
    if (std::ranges::find(touched_, result) == touched_.end()) {
        touched_.push_back(result);
    }
    return result;
}

Result Evaluator::compute(const Device& device, const std::function<Result(const Device&)>& make) {
    const auto start = std::chrono::steady_clock::now();
    Result result;
    if (tryOnDevice(device, [&](const Device& chosen) { result = make(chosen); })) {
        result.fellBackToCpu = true;
        result.notices.emplace_back(
            "The GPU has too little memory, so the CPU is used. The result is the same.");
    }
    result.computeMs = millisecondsSince(start);
    computeMs_ += result.computeMs;
    return result;
}

bool Evaluator::tryOnDevice(const Device& device, const std::function<void(const Device&)>& work) {
    for (int attempt = 0; attempt < 2; ++attempt) {
        try {
            work(device);
            return false;
        } catch (const OutOfDeviceMemory&) {
            cache_.dropUnused();
        }
    }
    work(device.cpu());
    return true;
}

std::vector<std::string> Evaluator::notices() const {
    std::vector<std::string> all;
    for (const ResultPtr& result : touched_) {
        addNotices(all, result->notices);
    }
    return all;
}

Numbers Evaluator::numbers(std::size_t item) {
    Numbers all;
    std::vector<const Step*> steps;

    for (const Step& step : document_.pipeline.steps()) {
        for (const Value& output : usable(run(step, item))->outputs) {
            const auto* numbers = std::get_if<Numbers>(&output);
            for (NamedNumber number :
                 numbers && !document_.pipeline.isSuperseded(step) ? *numbers : Numbers()) {
                const bool isTaken = std::ranges::count(all, number.key, &NamedNumber::key) > 0;
                if (isTaken || !step.name.empty()) {
                    number.key.insert(0, stemOf(document_.pipeline, step) + '.');
                }

                all.push_back(std::move(number));
                steps.push_back(&step);
            }
        }
    }
    labelBySteps(all, steps);
    return all;
}

std::string Evaluator::unit(std::size_t item) {
    const std::vector<Step>& steps = document_.pipeline.steps();
    const Ref read = steps.empty() ? Ref(mainRole) : steps.back().mainInput();
    const Value measured = read.empty() ? Value() : value(read, item);
    if (const auto* shapes = std::get_if<ShapesPtr>(&measured)) {
        return (*shapes)->grid.unit;
    }
    const auto* image = std::get_if<Image>(&measured);
    return image != nullptr ? image->geometry.unit : std::string(pixelUnit);
}

bool Evaluator::fellBackToCpu() const {
    return std::ranges::any_of(touched_, &Result::fellBackToCpu);
}

} // namespace voxcaliper
