#include "engine/tasks/task.h"

#include "engine/catalog.h"
#include "engine/data/text.h"
#include "engine/graph/placing.h"
#include "kernels/runtime/error.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

namespace voxcaliper {

namespace {

Task parseTask(std::string_view text) {
    using Texts = std::map<std::string, std::string>;
    const auto json = nlohmann::json::parse(text);
    using Names = std::vector<std::string>;
    Task task{.id = json.at("id"),
              .label = json.at("label"),
              .question = json.at("question"),
              .page = json.at("page"),
              .samples = json.at("samples"),
              .tuned = json.value("tuned", Names()),
              .leastChannels = json.value("leastChannels", 1),
              .masks = json.value("masks", Names()),
              .waitsForMasks = json.value("waitsForMasks", false),
              .values = json.value("values", Names()),
              .choices = json.value("choices", std::map<std::string, Names>()),
              .isRecipe = json.value("isRecipe", false),
              .needsTime = json.value("needsTime", false)};
    const std::map<std::string, SourceKind::Content> contents{
        {"photograph", SourceKind::Photograph},
        {"micrograph", SourceKind::Micrograph},
        {"stack", SourceKind::Stack},
        {"scan", SourceKind::Scan},
        {"mask", SourceKind::Mask},
        {"labels", SourceKind::SeveralLabels}};
    for (const auto& [content, place] : json.value("suits", std::map<std::string, int>())) {
        task.suits[contents.at(content)] = place;
    }
    for (const auto& step : json.at("steps")) {
        Step added =
            newStep(task.pipeline, operationNamed(step.at("operation").get<std::string>()));
        added.name = step.value("name", "");
        added.inputs = step.at("inputs");
        task.pipeline.append(added);
        for (const auto& [key, value] : step.value("settings", Texts())) {
            task.pipeline.set(fmt::format("{}.{}={}", added.id, key, value));
            // A task cannot know the image's unit.
            if (const Param* param = added.operation->findParam(key);
                param != nullptr && param->dimension == Dimension::Length && value != "0") {
                task.pipeline.setUnit(added.id, key, std::string(pixelUnit));
            }
        }
    }
    return task;
}

/// One of the task's inputs, in a pipeline that may have lost its step.
struct TaskInput {
    Pipeline& pipeline;
    std::string name;

    std::string step() const { return stepIdOf(name); }
    std::string port() const { return name.substr(name.find('.') + 1); }
    bool reads(const Ref& ref) const {
        return pipeline.has(step()) &&
               pipeline.allSteps()[pipeline.indexOf(step())].inputs.at(port()) == ref;
    }
    void feed(const Ref& ref) const {
        if (!reads(ref)) {
            pipeline.connect(step(), port(), ref);
        }
    }
};

/// The mask file of this place. Where there are too few, one with several labels serves again.
Ref maskAt(std::size_t place, SourceKinds sources) {
    std::erase_if(sources, std::not_fn(&SourceKind::isMask));
    if (place < sources.size()) {
        return sources[place].role;
    }
    return !sources.empty() && sources[0].content == SourceKind::SeveralLabels ? sources[0].role
                                                                               : "";
}

/// See `Task::choices`. Empty where none of them is open.
Ref firstOpenOf(const std::vector<std::string>& choices, const SourceKinds& sources) {
    for (const std::string& choice : choices) {
        int left = choice.back() - '0';
        for (const SourceKind& source : sources) {
            if ((choice.starts_with("file") || choice.starts_with("mask") == source.isMask()) &&
                --left == 0) {
                return source.role;
            }
        }
    }
    return {};
}

/// In the input's step, or in one that is computed from it.
bool hasTypedLevel(const TaskInput& input) {
    return std::ranges::any_of(input.pipeline.steps(), [&](const Step& step) {
        const auto isLevel = [&](const auto& setting) {
            return step.operation->findParam(setting.first)->dimension == Dimension::Intensity;
        };
        return std::ranges::any_of(step.settings, isLevel) &&
               input.pipeline.upstreamOf(step.id).contains(input.step());
    });
}

} // namespace

std::vector<const Task*> tasksFor(const SourceKinds& sources) {
    const auto mask = std::ranges::find_if(sources, &SourceKind::isMask);
    const SourceKind::Content content = (mask != sources.end() ? *mask : sources.at(0)).content;
    std::vector<const Task*> suited;
    for (const Task& task : tasks()) {
        if (task.suits.contains(content) && task.hasEnoughIn(sources[0])) {
            suited.push_back(&task);
        }
    }
    std::ranges::stable_sort(suited, {}, [&](const Task* task) { return task->suits.at(content); });
    return suited;
}

void feedMasks(Pipeline& pipeline, const Task& task, const SourceKinds& sources) {
    for (std::size_t place = 0; place < task.masks.size() && !sources.empty(); ++place) {
        const TaskInput input{pipeline, task.masks[place]};
        if (!input.reads(Ref(mainRole)) && !input.reads({})) {
            continue;
        }
        const Ref mask = maskAt(place, sources);
        if (hasTypedLevel(input) && (mask.empty() || !task.waitsForMasks)) {
            input.feed(sources[std::min(place, sources.size() - 1)].role);
        } else if (!mask.empty() || task.waitsForMasks) {
            input.feed(mask);
        }
    }
    for (const auto& [name, choices] : task.choices) {
        if (const TaskInput input{pipeline, name}; input.reads(Ref(mainRole)) || input.reads({})) {
            input.feed(firstOpenOf(choices, sources));
        }
    }
    const auto image = std::ranges::find_if_not(sources, &SourceKind::isMask);
    for (const std::string& name : task.values) {
        if (const TaskInput input{pipeline, name};
            image != sources.end() && input.reads(Ref(mainRole))) {
            input.feed(image->role);
        }
    }
}

void feedLaterMasks(Pipeline& pipeline, const Task& task, const SourceKinds& before,
                    const SourceKinds& now) {
    for (std::size_t place = 0; place < task.masks.size() && task.waitsForMasks; ++place) {
        const TaskInput input{pipeline, task.masks[place]};
        if (input.reads(maskAt(place, before)) || input.reads({})) {
            input.feed(maskAt(place, now));
        }
    }
    for (const auto& [name, choices] : task.choices) {
        if (const TaskInput input{pipeline, name}; input.reads(firstOpenOf(choices, before))) {
            input.feed(firstOpenOf(choices, now));
        }
    }
}

void preferMaskFiles(Pipeline& pipeline, const std::string& id, const SourceKinds& sources) {
    std::size_t place = 0;
    for (const Port& port : pipeline.step(id).operation->inputs) {
        if (const TaskInput input{pipeline, id + '.' + port.key};
            port.kind == Kind::Labels && input.reads(Ref(mainRole))) {
            if (const Ref mask = maskAt(place++, sources); !mask.empty()) {
                input.feed(mask);
            }
        } else if (port.isOfOtherImage && input.reads(Ref(mainRole)) && sources.size() > 1) {
            // A step that only applies a transform is mostly added for a mask.
            const bool isMatched = port.keepsChannels;
            input.feed(firstOpenOf({isMatched ? "scan 2" : "mask 1", "scan 2", "file 2"}, sources));
        }
    }
}

void forgetSource(Pipeline& pipeline, const Task& task, const Ref& role) {
    for (const std::string& name : task.masks) {
        if (const TaskInput input{pipeline, name}; task.waitsForMasks && input.reads(role)) {
            input.feed({});
        }
    }
    for (const std::string& name : task.choices | std::views::keys) {
        if (const TaskInput input{pipeline, name}; input.reads(role)) {
            input.feed({});
        }
    }
    pipeline.forgetSource(role);
}

void feedPaintedObjects(Pipeline& pipeline) {
    const auto idsOf = [&](std::initializer_list<std::string_view> operations) {
        std::vector<std::string> ids;
        for (const Step& step : pipeline.steps()) {
            if (std::ranges::count(operations, step.operation->id) > 0) {
                ids.push_back(step.id);
            }
        }
        return ids;
    };
    if (!idsOf({"threshold"}).empty()) {
        for (const std::string& id : idsOf({"smooth", "threshold"})) {
            pipeline.remove(id);
        }
        pipeline.add(operationNamed("structure"));
    }
    std::vector<std::string> makers = idsOf({"structure", "target", "zone"});
    std::ranges::copy_if(
        idsOf({"measure"}), std::back_inserter(makers),
        [&](const std::string& id) { return pipeline.step(id).mainInput().empty(); });
    if (!makers.empty()) {
        const std::string painted = pipeline.add(operationNamed("painted"));
        pipeline.set(painted, "layers", true);
        for (const std::string& id : makers) {
            pipeline.connect(id, "labels", painted + ".layers");
        }
    }
}

const std::vector<Task>& tasks() {
    static const std::vector<Task> all = [] {
        std::vector<Task> parsed;
        for (const std::string_view text : {
#include "task_texts.inc"
             }) {
            parsed.push_back(parseTask(text));
        }
        std::ranges::stable_partition(parsed, std::not_fn(&Task::isRecipe));
        return parsed;
    }();
    return all;
}

const Task& taskNamed(std::string_view id) {
    const auto found = std::ranges::find(tasks(), id, &Task::id);
    if (found == tasks().end()) {
        throw Error(fmt::format("There is no task \"{}\"; the tasks are: {}.", id,
                                listed(tasks(), &Task::id)));
    }
    return *found;
}

} // namespace voxcaliper
