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

} // namespace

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
