#include "engine/plugins/plug_ins.h"

#include "engine/catalog.h"
#include "engine/plugins/host.h"
#include "engine/plugins/operation.h"
#include "engine/tasks/switching.h"

#include <fmt/format.h>

namespace voxcaliper::plugins {

namespace {

struct Loaded {
    /// Held while Python starts.
    std::mutex loading;
    std::optional<Findings> findings;
    /// By the function's name.
    std::map<std::string, Json> declarations;

    std::mutex mutex;
    /// A hash of each one's code.
    std::map<std::string, std::string> versions;
    std::deque<Operation> standIns;
};

Loaded& loaded() {
    static Loaded state;
    return state;
}

std::string versionOf(const std::string& name) {
    const std::scoped_lock lock(loaded().mutex);
    return loaded().versions[name];
}

Findings enter(const Json& found) {
    Loaded& state = loaded();
    Findings findings{.problems = found.at("problems"),
                      .files = found.value("files", Json::array())};
    std::map<std::string, Json> declarations;
    for (Json declaration : found.at("steps")) {
        const std::string name = declaration.at("name");
        const std::scoped_lock lock(state.mutex);
        state.versions[name] = std::exchange(declaration["version"], {});
        declarations[name] = declaration;
    }
    for (const auto& [name, declaration] : std::exchange(state.declarations, declarations)) {
        if (!declarations.contains(name) || declarations.at(name) != declaration) {
            registry().retire(std::string(idStart) + name);
        }
    }
    for (const auto& [name, declaration] : declarations) {
        Operation operation = operationOf(declaration);
        operation.version = std::bind_front(versionOf, name);
        if (registry().find(operation.id) == nullptr) {
            registry().add("Plug-ins", {operation});
        }
        findings.operations.push_back(&operationNamed(operation.id));
    }
    return findings;
}

Findings find(const Device& device, bool mustRestart) {
    Loaded& state = loaded();
    const std::scoped_lock lock(state.loading);
    if (mustRestart || !state.findings) {
        try {
            state.findings = enter(restartHosts(device));
        } catch (const Error& error) {
            state.findings =
                enter({{"steps", Json::array()}, {"problems", Json::array({error.what()})}});
        }
    }
    return *state.findings;
}

/// Throws Error where the step does not fit its operation.
void appendWhole(Pipeline& pipeline, const Step& step, const std::set<Ref>& wanted) {
    Pipeline longer = pipeline;
    longer.append(step);
    for (const Ref& ref : wanted) {
        if (stepIdOf(ref) == step.id &&
            std::ranges::none_of(step.operation->outputs,
                                 [&](const Port& port) { return step.output(port) == ref; })) {
            throw Error(fmt::format("There is no output \"{}\".", ref));
        }
    }
    pipeline = std::move(longer);
}

void relink(Pipeline& pipeline) {
    std::set<Ref> wanted;
    for (const Step& step : pipeline.allSteps()) {
        std::ranges::copy(step.inputs | std::views::values, std::inserter(wanted, wanted.end()));
    }
    Pipeline linked;
    for (const Step& step : pipeline.allSteps()) {
        if (step.operation->id.starts_with(idStart)) {
            append(linked, step.operation->id, step, wanted);
        } else {
            linked.append(step);
        }
    }
    pipeline = std::move(linked);
}

} // namespace

Findings load(const Device& device) {
    return find(device, false);
}

Findings reload(const Device& device) {
    return find(device, true);
}

void append(Pipeline& pipeline, const std::string& operation, Step step,
            const std::set<Ref>& wanted) {
    const Findings findings = load();
    const Operation* before = std::exchange(step.operation, registry().find(operation));
    const std::string name = operation.substr(idStart.size());
    std::string sentence = fmt::format(
        "The plug-in step \"{}\" is {}. Edit > Plug-ins (voxcaliper-cli plugins) shows where it "
        "belongs, and what was found.",
        name, findings.problems.empty() ? "not installed" : "not installed, or does not load");
    for (const std::string& problem : findings.problems) {
        sentence += '\n' + problem;
    }
    try {
        if (step.operation != nullptr) {
            appendWhole(pipeline, step, wanted);
            return;
        }
    } catch (const Error& error) {
        sentence = fmt::format("The plug-in step \"{}\" has changed since it was added. {} Remove "
                               "the step, and add it again.",
                               name, error.what());
    }
    step.operation = before;
    if (before == nullptr || before->help != sentence) {
        const std::scoped_lock lock(loaded().mutex);
        step.operation =
            &loaded().standIns.emplace_back(standInFor(operation, step, wanted, sentence));
    }
    pipeline.append(step);
}

void relink(Document& document) {
    relink(document.pipeline);
    if (!document.attached.get<TaskState>().shelved.empty()) {
        for (TaskState::Shelved& other :
             document.attached.change<TaskState>().shelved | std::views::values) {
            relink(other.pipeline);
        }
    }
}

} // namespace voxcaliper::plugins
