#include "engine/evaluator.h"

#include "engine/masks/placement.h"
#include "engine/masks/reading.h"
#include "engine/off_thread.h"
#include "engine/source_units.h"
#include "engine/text.h"
#include "engine/timing.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

std::string detectionsKey(const DetectionFiles& files) {
    return fmt::format("detections({},{})", files.sample, files.opening);
}

const Image& imageIn(const ResultPtr& result) {
    return std::get<Image>(result->outputs.front());
}

std::string editKey(const Edit& edit) {
    std::string key = fmt::format("edit({},{},{}", edit.action, edit.radius, edit.axis);
    for (const Vec3& point : edit.points) {
        key += fmt::format(",{},{},{}", point[0], point[1], point[2]);
    }
    return key + ')';
}

std::string labellingKey(const Labelling& labelling, const Classes& classes) {
    std::string key;
    for (const Annotation& object : labelling.objects) {
        key += fmt::format("{}:{:?},", object.shape.serial(), object.category);
    }
    for (const auto& [id, name, colour, fields] : classes.categories) {
        key += fmt::format("{:?}{:?}{},{},{},", id, name, colour[0], colour[1], colour[2]);
    }
    return key;
}

std::string unitOf(Dimension dimension, const Value& input) {
    if (const auto* objects = std::get_if<ObjectsPtr>(&input)) {
        return (*objects)->grid.unit;
    }
    const auto& image = std::get<Image>(input);
    if (dimension == Dimension::Volume) {
        return image.geometry.volumeUnit();
    }
    return dimension == Dimension::Length ? image.geometry.unit : image.valueUnit;
}

void resolveParams(const Step& step, Context& context) {
    for (const Param& param : step.operation->params) {
        const auto typed = step.settings.find(param.key);
        const bool isAutomatic = typed == step.settings.end();
        context.params[param.key] = {isAutomatic ? param.initial : typed->second, isAutomatic};
    }
    for (const auto& [key, value] : step.settings) {
        context.params.try_emplace(key, value, false); // Those of single classes.
    }
    for (const Param& param : step.operation->params) {
        UsedParam& entry = context.params.at(param.key);
        if (param.suggestChoice && entry.isAutomatic) {
            entry.value = param.suggestChoice(context);
        }
        if (param.suggest) {
            entry.suggestion = param.suggest(context);
            entry.value = entry.isAutomatic ? ParamValue(entry.suggestion.value) : entry.value;
        }
        if (param.dimension != Dimension::None) {
            entry.unit =
                unitOf(param.dimension, context.inputs.at(step.operation->inputs.front().key));
        }
    }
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
    if (namesSource(ref)) {
        const Source& source = document_.items[item].source(ref);
        Image whole = allChannels(ref, item);
        if (source.channel >= std::ssize(whole.channels)) {
            throw Error(fmt::format("\"{}\" has no channel {}: its channels are 0 to {}.",
                                    source.path.string(), source.channel.value_or(0),
                                    whole.channels.size() - 1));
        }
        return source.channel ? channelOf(whole, *source.channel) : whole;
    }
    const auto [step, output] = document_.pipeline.producerOf(ref);
    return run(*step, item)->outputs.at(output);
}

Image Evaluator::scalar(const Ref& ref, std::size_t item) {
    Image whole = image(ref, item);
    if (whole.channels.size() == 1) {
        return whole;
    }
    return imageIn(cached(keyOf(ref, item) + ":scalar", [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            Result made{.outputs = {asScalar(device, whole)}};
            if (whole.content != Content::Colour && !whole.hasAlpha) {
                made.notices.push_back(fmt::format("\"{}\" has {} {}; the first is measured.",
                                                   document_.nameOf(ref), whole.channels.size(),
                                                   whole.segmentation ? "layers" : "channels"));
            }
            return made;
        });
    }));
}

Image Evaluator::derive(const Ref& ref, std::size_t item, const std::string& form,
                        const std::function<Image(const Device&)>& make) {
    return imageIn(cached(keyOf(ref, item) + ':' + form, [&] {
        return compute(device_.share(1, 1),
                       [&](const Device& device) { return Result{.outputs = {make(device)}}; });
    }));
}

Image Evaluator::labels(const Ref& ref, std::size_t item) {
    Image whole = image(ref, item);
    if (!namesSource(ref) && whole.content == Content::Labels) {
        return whole;
    }
    if (whole.content != Content::Colour && !whole.hasAlpha && !whole.segmentation) {
        whole = scalar(ref, item);
    }
    return imageIn(cached(keyOf(ref, item) + ":labels", [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            const LabelReading reading = readAsLabels(device, whole);
            Result made{.outputs = {reading.labels}};
            if (const std::string notice = reading.notice(); !notice.empty()) {
                made.notices.push_back(notice);
            }
            return made;
        });
    }));
}

Value Evaluator::input(const Port& port, const Ref& ref, std::size_t item) {
    const Kind kind = port.kind;
    if (std::holds_alternative<std::monostate>(value(ref, item))) {
        throw Error(fmt::format("{} is switched off in its step.", document_.nameOf(ref)));
    }
    if (port.isRaw || kind == Kind::Channels ||
        (kind == Kind::Picture && image(ref, item).content == Content::Colour)) {
        return value(ref, item);
    }
    if (kind == Kind::Labels) {
        return labels(ref, item);
    }
    return accepts(kind, Kind::Scalar) ? scalar(ref, item) : value(ref, item);
}

ResultPtr Evaluator::run(const Step& step, std::size_t item) {
    ResultPtr& known = ran_[{step.id, item}];
    if (known) {
        return known;
    }
    // Inputs are fetched even for a hit, so that their notices are reported and they stay cached.
    const Context prepared = contextOf(step, item);
    return known = cached(keyOf(step, item), [&] {
               const auto& steps = document_.pipeline.steps();
               const auto place = static_cast<double>(std::ranges::find(steps, step.id, &Step::id) -
                                                      steps.begin());
               const auto count = static_cast<double>(steps.size());
               return compute(
                   device_.share(place / count, (place + 1) / count), [&](const Device& device) {
                       Context context = prepared;
                       context.remember = [&](const std::string& stage,
                                              const std::function<Values()>& make) {
                           return cached(fmt::format("{}:{}({})", step.operation->id, stage,
                                                     inputsKey(step, item)),
                                         [&] { return Result{make()}; })
                               ->outputs;
                       };
                       context.device = device.share(0, 0);
                       resolveParams(withLengthsFor(step, *this, item), context);
                       context.device = device;
                       Values outputs = step.operation->run(context);
                       checkLengthsAreKnown(*step.operation, context, outputs);
                       return Result{std::move(outputs), context.params, context.notices};
                   });
           });
}

Context Evaluator::contextOf(const Step& step, std::size_t item) {
    Context context;
    for (const Port& port : step.operation->inputs) {
        const Ref& ref = step.inputs.at(port.key);
        if (ref.empty()) {
            throw Error(fmt::format(
                "{} needs {}.", step.label(),
                port.kind == Kind::Objects      ? "objects: add a step that finds them"
                : port.kind == Kind::Detections ? "detections: add a step that suppresses them"
                                                : "a mask: add a step that makes one"));
        }
        context.inputs[port.key] = input(port, ref, item);
    }
    if (step.operation->scope == Scope::Detections) {
        context.detections = detections();
        return context;
    }
    if (step.operation->takes == Takes::Annotations) {
        context.labelling = document_.items[item].labelling;
        context.classes = document_.classes;
    }
    checkLinedUp(step, context, item);
    context.origins = step.inputs;
    context.edits = editsFor(step, item);
    context.mainGrid = allChannels(document_.items[item].sources.front().role, item).geometry;
    return context;
}

std::vector<Edit> Evaluator::editsFor(const Step& step, std::size_t item) const {
    std::vector<Edit> edits;
    const Item& own = document_.items[item];
    if (step.operation->takes == Takes::Rulers) {
        for (const Ruler& ruler : own.rulers) {
            edits.push_back({step.id, "ruler", {ruler.from, ruler.to}});
        }
    } else {
        std::ranges::copy_if(own.edits, std::back_inserter(edits),
                             [&](const Edit& edit) { return edit.step == step.id; });
    }
    return edits;
}

Geometry Evaluator::gridOf(std::size_t item) const {
    const double share = static_cast<double>(item) / static_cast<double>(document_.items.size());
    return over(document_, share, share).allChannels(Ref(mainRole), item).geometry;
}

DetectionSetPtr Evaluator::detections() {
    const DetectionFiles& files = document_.detections;
    if (files.isEmpty()) {
        throw Error("No detections are open; File > Open detections takes a detector's results.");
    }
    return cached(detectionsKey(files),
                  [&] {
                      DetectionSetPtr set;
                      runOffThread(device_, [&](const Device& cpu) {
                          set = std::make_shared<const DetectionSet>(readDetections(files, cpu));
                      });
                      return Result{.notices = set->notices, .detections = set};
                  })
        ->detections;
}

Review Evaluator::review() {
    if (!document_.pipeline.reviewsDetections()) {
        throw Error("No step works on detections; choose the task Detections.");
    }
    return std::get<Review>(
        value(document_.pipeline.lastOutput(Kind::Detections), document_.currentItem));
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
        result.notices.emplace_back("The graphics card has too little memory, so the CPU is used.");
    }
    computeMs_ += millisecondsSince(start);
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

std::string Evaluator::keyOf(const Ref& ref, std::size_t item) {
    if (namesSource(ref)) {
        const Source& source = document_.items[item].source(ref);
        return fmt::format("{}#{}", placed(ref, item).key, source.channel.value_or(-1));
    }
    const auto [step, output] = document_.pipeline.producerOf(ref);
    return fmt::format("{}.{}", keyOf(*step, item), output);
}

// Keys spell out the whole recipe instead of hashing it, so two results never collide.
std::string Evaluator::keyOf(const Step& step, std::size_t item) {
    std::string key = step.operation->id + '(';
    const Step converted = withLengthsFor(step, *this, item);
    for (const auto& [name, value] : converted.settings) {
        key += fmt::format("{:?}={},", name, formatValue(value));
    }
    if (step.operation->scope == Scope::Detections) {
        return key + detectionsKey(document_.detections) + inputsKey(step, item) + ')';
    }
    for (const Edit& edit : editsFor(step, item)) {
        key += editKey(edit);
    }
    if (step.operation->takes == Takes::Annotations) {
        key += labellingKey(document_.items[item].labelling, document_.classes);
    }
    return key + inputsKey(step, item) + ')';
}

std::string Evaluator::inputsKey(const Step& step, std::size_t item) {
    std::string key;
    for (const auto& [port, ref] : step.inputs) {
        key += keyOf(ref, item) + ',';
    }
    return key;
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
    for (const Step& step : document_.pipeline.steps()) {
        for (const Value& output : run(step, item)->outputs) {
            const auto* numbers = std::get_if<Numbers>(&output);
            for (NamedNumber number : numbers ? *numbers : Numbers()) {
                const bool isTaken = std::ranges::count(all, number.key, &NamedNumber::key) > 0;
                number.key.insert(0, isTaken ? step.id + '.' : "");
                all.push_back(std::move(number));
            }
        }
    }
    return all;
}

std::string Evaluator::unit(std::size_t item) {
    const std::vector<Step>& steps = document_.pipeline.steps();
    if (!steps.empty() && steps.back().operation->scope == Scope::Detections) {
        return std::string(pixelUnit);
    }
    const Value measured =
        value(steps.empty() ? Ref(mainRole)
                            : steps.back().inputs.at(steps.back().operation->inputs.front().key),
              item);
    const auto* objects = std::get_if<ObjectsPtr>(&measured);
    return objects != nullptr ? (*objects)->grid.unit : std::get<Image>(measured).geometry.unit;
}

bool Evaluator::fellBackToCpu() const {
    return std::ranges::any_of(touched_, &Result::fellBackToCpu);
}

} // namespace voxcaliper
