#include "engine/task.h"

#include "engine/catalog.h"
#include "engine/text.h"
#include "kernels/runtime/error.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

namespace voxcaliper {

namespace {

Task parseTask(std::string_view text) {
    using Texts = std::map<std::string, std::string>;
    const auto json = nlohmann::json::parse(text);
    Task task{json.at("id"), json.at("label"), json.at("question"), json.at("samples")};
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

void feedMasks(Pipeline& pipeline, const SourceKinds& before, const SourceKinds& now) {
    for (const Step& step : std::vector(pipeline.steps())) {
        const std::string& id = step.operation->id;
        if ((id == "target" || id == "zone") && step.inputs.at("labels") == sourceFor(id, before)) {
            pipeline.connect(step.id, "labels", sourceFor(id, now));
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
