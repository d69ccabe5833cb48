#include "engine/tasks/task.h"

#include "engine/catalog.h"
#include "engine/data/text.h"
#include "engine/masks/reading.h"
#include "kernels/runtime/error.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

namespace voxcaliper {

namespace {

Task parseTask(std::string_view text) {
    using Texts = std::map<std::string, std::string>;
    const auto json = nlohmann::json::parse(text);
    Task task{json.at("id"),   json.at("label"),   json.at("question"),
              json.at("page"), json.at("samples"), json.value("tuned", std::vector<std::string>())};
    for (const auto& step : json.at("steps")) {
        const std::string id =
            task.pipeline.add(operationNamed(step.at("operation").get<std::string>()));
        for (const auto& [port, ref] : step.at("inputs").get<Texts>()) {
            task.pipeline.connect(id, port, ref);
        }
        for (const auto& [key, value] : step.value("settings", Texts())) {
            task.pipeline.set(fmt::format("{}.{}={}", id, key, value));
        }
    }
    return task;
}

Ref sourceFor(const std::string& operation, SourceKinds sources) {
    if (std::ranges::any_of(sources, &SourceKinds::value_type::second)) {
        std::erase_if(sources, [](const auto& source) { return !source.second; });
    }
    return sources.empty() ? Ref(mainRole)
                           : sources[operation == "zone" && sources.size() > 1 ? 1 : 0].first;
}

} // namespace

SourceKinds sourceKindsOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    SourceKinds kinds;
    for (const Source& source : document.item().sources) {
        kinds.emplace_back(source.role,
                           isReadyMask(evaluator.allChannels(source.role, document.currentItem)));
    }
    return kinds;
}

void feedMasks(Pipeline& pipeline, const SourceKinds& before, const SourceKinds& now) {
    for (const Step& step : std::vector(pipeline.steps())) {
        const std::string& id = step.operation->id;
        if ((id == "target" || id == "zone") && step.inputs.at("labels") == sourceFor(id, before) &&
            sourceFor(id, now) != sourceFor(id, before)) {
            pipeline.connect(step.id, "labels", sourceFor(id, now));
        }
    }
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
    if (const auto makers = idsOf({"structure", "target", "zone"}); !makers.empty()) {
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
