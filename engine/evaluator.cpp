#include "engine/evaluator.h"

#include "engine/off_thread.h"
#include "kernels/runtime/error.h"

#include <chrono>
#include <format>
#include <numeric>

namespace voxcaliper {

namespace {

std::string storedKey(const Source& source) {
    return std::format("source({},{},{},{})", source.sample, source.opening, source.options.time,
                       source.options.series.value_or(-1));
}

std::string adjustedKey(const Source& source) {
    std::string key = std::format("{}[{},{}", storedKey(source), source.channel.value_or(-1),
                                  source.calibration.unit);
    for (const double spacing : source.calibration.spacing) {
        key += std::format(",{}", spacing);
    }
    return key + ']';
}

std::string editKey(const Edit& edit) {
    std::string key = std::format("edit({},{}", edit.action, edit.radius);
    for (const Vec3& point : edit.points) {
        key += std::format(",{},{},{}", point[0], point[1], point[2]);
    }
    return key + ')';
}

UsedParams resolveParams(const Step& step, const Context& context) {
    UsedParams used;
    for (const Param& param : step.operation->params) {
        UsedParam& entry = used[param.key] = {.value = param.initial};
        if (param.suggest != nullptr) {
            const Image& image = context.image(step.operation->inputs.front().key);
            entry.suggestion = param.suggest(context.device.share(0, 0), image);
            entry.value = entry.suggestion.value;
            if (param.dimension != Dimension::None) {
                entry.unit =
                    param.dimension == Dimension::Length ? image.geometry.unit : image.valueUnit;
            }
        }
        if (const auto typed = step.settings.find(param.key); typed != step.settings.end()) {
            entry.value = typed->second;
            entry.isAutomatic = false;
        }
    }
    return used;
}

} // namespace

Evaluator::Evaluator(Document document, Cache& cache, Device device)
    : document_(std::move(document)), cache_(cache), device_(std::move(device)) {}

Value Evaluator::value(const Ref& ref, std::size_t item) {
    if (namesSource(ref)) {
        return load(document_.items[item].source(ref))->outputs.front();
    }
    const auto [step, output] = document_.pipeline.producerOf(ref);
    return run(*step, item)->outputs.at(output);
}

Image Evaluator::scalar(const Ref& ref, std::size_t item) {
    Image whole = image(ref, item);
    if (whole.channels.size() == 1) {
        return whole;
    }
    const ResultPtr result = cached(keyOf(ref, item) + ":scalar", [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            Result made{.outputs = {asScalar(device, whole)}};
            if (whole.content == Content::Intensity) {
                made.notices.push_back(std::format("\"{}\" has {} channels; the first is used.",
                                                   document_.nameOf(ref), whole.channels.size()));
            }
            return made;
        });
    });
    return std::get<Image>(result->outputs.front());
}

Image Evaluator::derive(const Ref& ref, std::size_t item, const std::string& form,
                        const std::function<Image(const Device&, const Image&)>& make) {
    const ResultPtr result = cached(keyOf(ref, item) + ':' + form, [&] {
        const Image original = image(ref, item);
        return compute(device_.share(1, 1), [&](const Device& device) {
            return Result{.outputs = {make(device, original)}};
        });
    });
    return std::get<Image>(result->outputs.front());
}

ResultPtr Evaluator::run(const Step& step, std::size_t item) {
    // Inputs are fetched even for a hit, so that their notices are reported and they stay cached.
    const Context prepared = contextOf(step, item);
    return cached(keyOf(step, item), [&] {
        const auto& steps = document_.pipeline.steps();
        const auto place =
            static_cast<double>(std::ranges::find(steps, step.id, &Step::id) - steps.begin());
        const auto count = static_cast<double>(steps.size());
        return compute(device_.share(place / count, (place + 1) / count),
                       [&](const Device& device) {
                           Context context = prepared;
                           context.device = device;
                           context.params = resolveParams(step, context);
                           Values outputs = step.operation->run(context);
                           return Result{std::move(outputs), context.params, context.notices};
                       });
    });
}

Context Evaluator::contextOf(const Step& step, std::size_t item) {
    Context context;
    for (const std::size_t seen : itemsSeenBy(step, item)) {
        for (const Port& port : step.operation->inputs) {
            const Ref& ref = step.inputs.at(port.key);
            if (ref.empty()) {
                throw Error(std::format("{} needs a {}: add a step that makes one.", step.label(),
                                        port.key));
            }
            context.inputs[port.key].push_back(port.kind == Kind::Scalar ? scalar(ref, seen)
                                                                         : value(ref, seen));
        }
        std::ranges::copy_if(document_.items[seen].edits, std::back_inserter(context.edits),
                             [&](const Edit& edit) { return edit.step == step.id; });
    }
    return context;
}

ResultPtr Evaluator::load(const Source& source) {
    const ResultPtr stored = cached(storedKey(source), [&] {
        io::Loaded loaded;
        runOffThread(device_, [&](const Device& cpu) { loaded = loadSource(source, cpu); });
        return Result{.outputs = {loaded.image}, .notices = loaded.notices};
    });
    return cached(adjustedKey(source), [&] {
        const io::Loaded loaded = adjustSource(source, {std::get<Image>(stored->outputs.front())});
        return Result{.outputs = {loaded.image}, .notices = loaded.notices};
    });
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
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    Result result;
    if (tryOnDevice(device, [&](const Device& chosen) { result = make(chosen); })) {
        result.fellBackToCpu = true;
        result.notices.emplace_back("The graphics card has too little memory, so the CPU is used.");
    }
    computeMs_ += std::chrono::duration<double, std::milli>(Clock::now() - start).count();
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

std::vector<std::size_t> Evaluator::itemsSeenBy(const Step& step, std::size_t item) const {
    if (step.operation->scope == Scope::EachItem) {
        return {item};
    }
    std::vector<std::size_t> all(document_.items.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

std::string Evaluator::keyOf(const Ref& ref, std::size_t item) const {
    if (namesSource(ref)) {
        return adjustedKey(document_.items[item].source(ref));
    }
    const auto [step, output] = document_.pipeline.producerOf(ref);
    return std::format("{}.{}", keyOf(*step, item), output);
}

// Keys spell out the whole recipe instead of hashing it, so two results never collide.
std::string Evaluator::keyOf(const Step& step, std::size_t item) const {
    std::string key = step.operation->id + '(';
    for (const auto& [name, value] : step.settings) {
        key += std::format("{}={},", name, formatValue(value));
    }
    for (const std::size_t seen : itemsSeenBy(step, item)) {
        for (const auto& [port, ref] : step.inputs) {
            key += keyOf(ref, seen) + ',';
        }
        for (const Edit& edit : document_.items[seen].edits) {
            key += edit.step == step.id ? editKey(edit) : "";
        }
    }
    return key + ')';
}

std::vector<std::string> Evaluator::notices() const {
    std::vector<std::string> all;
    for (const ResultPtr& result : touched_) {
        for (const std::string& notice : result->notices) {
            if (std::ranges::find(all, notice) == all.end()) {
                all.push_back(notice);
            }
        }
    }
    return all;
}

bool Evaluator::fellBackToCpu() const {
    return std::ranges::any_of(touched_, &Result::fellBackToCpu);
}

} // namespace voxcaliper
