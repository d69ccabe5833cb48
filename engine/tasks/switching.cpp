#include "engine/tasks/switching.h"

#include "engine/annotations/annotation.h"
#include "engine/detections/review.h"
#include "engine/graph/placing.h"
#include "engine/graph/tools.h"
#include "engine/sources/samples.h"

namespace voxcaliper {

namespace switching {
namespace {

Pipeline firstStepsOf(const Task& task, const Document& document, const SourceKinds& sources) {
    Pipeline pipeline = task.pipeline;
    feedMasks(pipeline, task, sources);
    if (!document.item().attached.get<Labelling>().objects.empty()) {
        feedPaintedObjects(pipeline);
    }
    return pipeline;
}

/// The task's step that takes one mask; null where there is none. A recipe's mask is part of it, so
/// it neither takes one over nor hands one on.
const Step* maskReaderOf(const Task& task) {
    const std::vector<Step>& steps = task.pipeline.steps();
    const auto found = std::ranges::find_if(steps, [](const Step& step) {
        return step.inputs.size() == 1 && step.operation->inputs[0].kind == Kind::Mask;
    });
    return found == steps.end() || task.isRecipe ? nullptr : &*found;
}

/// The mask that the task measures, or the last one that was built where it measures none.
Ref maskOf(const Task& task, const Pipeline& pipeline) {
    const Step* reader = maskReaderOf(task);
    if (reader != nullptr && pipeline.has(reader->id)) {
        return pipeline.allSteps()[pipeline.indexOf(reader->id)].mainInput();
    }
    return task.pipeline.steps().empty() || task.pipeline.learns() ? pipeline.lastOutput(Kind::Mask)
                                                                   : Ref();
}

std::vector<Step> stepsBehind(const Pipeline& pipeline, const Ref& ref) {
    const std::set<std::string> ids = pipeline.upstreamOf(stepIdOf(ref));
    std::vector<Step> steps;
    std::ranges::copy_if(pipeline.allSteps(), std::back_inserter(steps),
                         [&](const Step& step) { return ids.contains(step.id); });
    return steps;
}

/// The task's steps, with those that make its mask replaced. Nothing where it measures no one mask,
/// or the two have a step in common.
std::optional<Pipeline> startingFrom(const std::vector<Step>& makers, const Ref& mask,
                                     const Task& task) {
    const Step* reader = maskReaderOf(task);
    if (reader == nullptr) {
        return std::nullopt;
    }
    Pipeline pipeline;
    for (const Step& step : makers) {
        pipeline.append(step);
    }
    const std::set<std::string> replaced = task.pipeline.upstreamOf(stepIdOf(reader->mainInput()));
    for (Step step : task.pipeline.steps()) {
        if (replaced.contains(step.id)) {
            continue;
        }
        if (pipeline.has(step.id)) {
            return std::nullopt;
        }
        std::ranges::replace(step.inputs | std::views::values, reader->mainInput(), mask);
        pipeline.append(step);
    }
    return pipeline;
}

void forgetClosedSources(Pipeline& pipeline, const Task& task, const Item& item) {
    for (const Step& step : std::vector(pipeline.allSteps())) {
        for (const Ref& ref : step.inputs | std::views::values) {
            if (namesSource(ref) && std::ranges::count(item.sources, ref, &Source::role) == 0) {
                forgetSource(pipeline, task, ref);
            }
        }
    }
}

std::map<Ref, LayerStyle> takeStylesOfSteps(Document& document) {
    std::map<Ref, LayerStyle> styles = document.styles;
    std::erase_if(styles, [](const auto& style) { return namesSource(style.first); });
    std::erase_if(document.styles, [](const auto& style) { return !namesSource(style.first); });
    return styles;
}

/// The edits of the steps that go along are copied.
void shelve(Document& document, const Pipeline& untouched, const std::vector<Step>& goingAlong) {
    auto& state = document.attached.change<TaskState>();
    bool hasEdits = false;
    document.changeEdits([&](std::vector<Edit>& edits) {
        std::vector<Edit> copies;
        for (Edit& edit : edits) {
            if (std::ranges::count(goingAlong, edit.step, &Step::id) > 0) {
                copies.push_back(edit);
            }
            if (document.pipeline.has(edit.step)) {
                edit.step.insert(0, state.current + '/');
                hasEdits = true;
            }
        }
        edits.insert(edits.end(), copies.begin(), copies.end());
    });
    const auto styles = takeStylesOfSteps(document);
    if (hasEdits || !styles.empty() || document.pipeline != untouched) {
        state.shelved[state.current] = {document.pipeline, styles};
    }
}

void unshelve(Document& document, const std::string& task) {
    const auto entry = document.attached.change<TaskState>().shelved.extract(task);
    document.pipeline = entry.mapped().pipeline;
    document.styles.merge(entry.mapped().styles);
    forgetClosedSources(document.pipeline, taskNamed(task), document.item());
    document.changeEdits([&](std::vector<Edit>& edits) {
        for (Edit& edit : edits) {
            edit.step.erase(0, edit.step.starts_with(task + '/') ? task.size() + 1 : 0);
        }
    });
}

/// A drift correction holds for whatever is measured next.
void realignAsIn(const Pipeline& former, Pipeline& pipeline) {
    const auto realigns = [](const Step& step) {
        return step.operation->realignsImage() && step.mainInput() == mainRole;
    };
    const auto found = std::ranges::find_if(former.steps(), realigns);
    const auto registersOtherwise = [&](const Step& step) {
        return step.operation->movesImages && step.id != found->id;
    };
    if (found == former.steps().end() || pipeline.steps().empty() ||
        std::ranges::any_of(pipeline.steps(), registersOtherwise)) {
        return;
    }
    if (std::ranges::none_of(pipeline.allSteps(), realigns)) {
        Step step = *found;
        step.id = newStep(pipeline, *step.operation).id;
        std::ranges::replace_if(step.inputs | std::views::values, std::not_fn(namesSource), Ref());
        pipeline.put(step, 0);
    }
    const Step first = *std::ranges::find_if(pipeline.allSteps(), realigns);
    for (const Step& step : std::vector(pipeline.allSteps())) {
        for (const auto& [port, ref] : step.inputs) {
            if (ref == mainRole && !pipeline.upstreamOf(first.id).contains(step.id)) {
                pipeline.connect(step.id, port, first.mainOutput());
                pipeline.setChannel(step.id, port, step.channelOf(port));
            }
        }
    }
}

} // namespace
} // namespace switching

Document documentFor(std::string_view task, Items items) {
    return {.pipeline = taskNamed(task).pipeline,
            .items = std::move(items),
            .attached = Attachments::of(TaskState{std::string(task)})};
}

void switchTask(Document& document, const Task& task, const SourceKinds& sources) {
    using namespace switching;
    const Task& former = taskNamed(taskOf(document));
    if (former.id == task.id) {
        return;
    }
    const bool isShelved = document.attached.get<TaskState>().shelved.contains(task.id);
    const Pipeline untouched = firstStepsOf(former, document, sources);
    const Ref mask = maskOf(former, document.pipeline);
    const std::vector<Step> makers = stepsBehind(document.pipeline, mask);
    // A mask file that was added later does not make the steps the user's own.
    const bool isUsersOwn =
        !makers.empty() &&
        (isTeaching(document) ||
         (makers != stepsBehind(untouched, maskOf(former, untouched)) &&
          makers != stepsBehind(former.pipeline, maskOf(former, former.pipeline))));
    const auto carried = isUsersOwn && !isShelved ? startingFrom(makers, mask, task) : std::nullopt;
    const Pipeline before = document.pipeline;
    shelve(document, untouched, carried ? makers : std::vector<Step>());
    document.attached.change<TaskState>().current = task.id;
    if (isShelved) {
        unshelve(document, task.id);
        feedLaterMasks(document.pipeline, task, sources, sources);
    } else {
        document.pipeline = carried.value_or(firstStepsOf(task, document, sources));
        realignAsIn(before, document.pipeline);
    }
}

void restartTask(Document& document, const SourceKinds& sources) {
    replaceSteps(document, switching::firstStepsOf(taskNamed(taskOf(document)), document, sources));
}

void replaceSteps(Document& document, const Pipeline& steps) {
    for (const Step& step : std::vector(document.pipeline.allSteps())) {
        if (!steps.has(step.id)) {
            document.removeStep(step.id);
        }
    }
    switching::takeStylesOfSteps(document);
    document.pipeline = steps;
}

Document documentOn(const Item& item, const SourceKinds& sources, const Document& model) {
    Document fresh{.pipeline = model.pipeline,
                   .items = Items({item}),
                   .attached =
                       Attachments::of(TaskState{taskOf(model)}, model.attached.get<Classes>())};
    for (const Source& source : model.isEmpty() ? std::vector<Source>() : model.item().sources) {
        fresh.pipeline.forgetSource(source.role);
    }
    for (const Step& step : model.isEmpty() ? std::vector<Step>() : model.pipeline.allSteps()) {
        for (const Param& param :
             step.operation->params | std::views::filter(&Param::isOfOneImage)) {
            fresh.pipeline.set(step.id, param.key, std::nullopt);
        }
    }
    feedMasks(fresh.pipeline, taskNamed(taskOf(model)), sources);
    if (const std::string& id = item.sources.front().sample;
        !id.empty() && sampleNamed(id).detections != nullptr) {
        fresh.attached.change<DetectionFiles>().sample = id;
        fresh.changeItem([](Item& own) { own.attached.change<DetectedImageId>().id = "1"; });
    }
    return fresh;
}

} // namespace voxcaliper
