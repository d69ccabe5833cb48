#include "engine/data/hash.h"
#include "engine/graph/evaluator.h"
#include "engine/graph/tools.h"

#include <fmt/format.h>

// The evaluator's work for steps that learn, the only ones that look beyond their own item.
namespace voxcaliper {

std::pair<std::string, Handle> Evaluator::lessonOf(const Step& step, std::size_t item) {
    const Context prepared = contextOf(step, item);
    const Keys keys = keysBeforeSettings(step, item);
    const ResultPtr lesson = cached("lesson:" + keys.whole, [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            Context context = withStages(prepared, step, item, keys.ofInputs);
            context.device = device;
            return Result{.outputs = {step.operation->model->lessonOf(context)}};
        });
    });
    return {keys.whole, std::get<Handle>(lesson->outputs.front())};
}

std::optional<Model> Evaluator::modelOf(const Step& step, std::size_t item) {
    const std::optional<ModelSpec>& declared = step.operation->model;
    if (step.model || !declared || !declared->learn) {
        return step.model;
    }
    if (const auto known = learnt_.find({step.id, item}); known != learnt_.end()) {
        return known->second;
    }
    const ModelSpec& spec = *declared;
    const Ref role = document_.pipeline.sourceOf(step);
    std::map<std::string, Handle> lessons{lessonOf(step, item)};
    for (std::size_t other = 0; other < document_.items.size(); ++other) {
        for (const int time : timesWithHandWork(document_.pipeline, step, document_.items[other])) {
            Item then = document_.items[other];
            if (std::exchange(then.source(role).options.time, time) != time || other != item) {
                Document document = document_;
                document.items.replace(other, std::move(then));
                lessons.insert(over(std::move(document), 0, 0).lessonOf(step, other));
            }
        }
    }
    std::string key = step.operation->id;
    std::vector<Handle> all;
    for (const auto& [own, lesson] : lessons) {
        // An image that teaches nothing leaves the model as it is.
        if (lesson.bytes() > 0) {
            key += own;
            all.push_back(lesson);
        }
    }
    Settings settings = step.settings;
    std::erase_if(settings,
                  [&](const auto& one) { return std::ranges::count(spec.keys, one.first) == 0; });
    for (const auto& [name, value] : settings) {
        key += fmt::format("{:?}={:?}", name, formatValue(value));
    }
    const ResultPtr learnt = cached("model:" + sha256OfText(key), [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            const Model model = spec.learn(device, all, settings);
            return Result{.outputs = {Handle::of(model, 2 * std::ssize(model.bytes()))}};
        });
    });
    return learnt_.emplace(std::pair(step.id, item), *heldIn<Model>(learnt->outputs.front()))
        .first->second;
}

} // namespace voxcaliper
