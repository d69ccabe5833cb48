#include "engine/graph/tools.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>
#include <ranges>

namespace voxcaliper {

int timePointOf(const Pipeline& pipeline, const Step& step, const Item& item) {
    const auto source = std::ranges::find(item.sources, pipeline.sourceOf(step), &Source::role);
    return source == item.sources.end() ? 0 : source->options.time;
}

bool isListed(const Pipeline& pipeline, const Step& step, const Port& output) {
    const Kind kind = output.kind;
    return (kind == Kind::Shapes || kind == Kind::Table || kind == Kind::Chart ||
            (kind == Kind::Handle && output.shapesOf)) &&
           !output.isAside && !pipeline.isConsumed(step.output(output));
}

std::vector<std::string> stepsWithTabs(const Pipeline& pipeline) {
    std::vector<std::string> ids;
    std::set<std::string> offered;
    for (const Step& step : pipeline.steps() | std::views::reverse) {
        const Operation& operation = *step.operation;
        if ((!operation.tools.empty() && !offered.contains(step.id)) ||
            std::ranges::any_of(operation.outputs,
                                [&](const Port& port) { return isListed(pipeline, step, port); })) {
            ids.insert(ids.begin(), step.id);
            for (const OfferedTool& tool : toolsFor(pipeline, step.id)) {
                offered.insert(tool.step);
            }
        }
    }
    return ids;
}

std::vector<OfferedTool> toolsFor(const Pipeline& pipeline, const std::string& id) {
    std::vector<OfferedTool> tools;
    bool isHandTaken = false;
    for (std::string next = id; pipeline.has(next);) {
        const Step& step = pipeline.step(next);
        for (const ToolSpec& spec : step.operation->tools) {
            const auto isTwin = [&](const OfferedTool& known) { return known.spec->id == spec.id; };
            const bool isUseless = (step.model && step.operation->learns()) ||
                                   (step.operation->isEditor && step.id != id);
            if ((spec.port.empty() || !(isHandTaken || isUseless)) &&
                std::ranges::none_of(tools, isTwin)) {
                tools.push_back({step.id, &spec});
            }
        }
        isHandTaken = std::ranges::any_of(
            tools, [](const OfferedTool& tool) { return !tool.spec->port.empty(); });
        next = step.operation->isProbe ? "" : stepIdOf(step.mainInput());
    }
    const std::set<std::string> upstream =
        pipeline.has(id) ? pipeline.upstreamOf(id) : std::set<std::string>();
    for (const Step& step : pipeline.steps() | std::views::reverse) {
        for (const ToolSpec& spec : step.operation->tools) {
            if (spec.isOfferedDownstream && upstream.contains(step.id)) {
                std::erase_if(tools,
                              [&](const OfferedTool& known) { return known.spec->id == spec.id; });
                tools.insert(tools.begin(), {step.id, &spec});
            }
        }
    }
    return tools;
}

Edit madeWith(const OfferedTool& tool, Edit edit, const Document& document) {
    const Step& step = document.pipeline.step(tool.step);
    const auto port = std::ranges::find(step.operation->attached, tool.spec->port, &Port::key);
    edit.step = port == step.operation->attached.end() || port->type.empty() ? step.id : port->type;
    edit.action = edit.action.empty() ? tool.spec->verb() : edit.action;
    if (!tool.spec->isForAllTimes) {
        edit.time = timePointOf(document.pipeline, step, document.item());
    }
    return edit;
}

std::vector<Edit> editsFor(const Pipeline& pipeline, const Step& step, const Port& port,
                           const Item& item) {
    const std::string& owner = port.type.empty() ? step.id : port.type;
    const int now = timePointOf(pipeline, step, item);
    std::vector<Edit> edits;
    std::ranges::copy_if(item.edits, std::back_inserter(edits), [&](const Edit& edit) {
        return edit.step == owner && (port.isOverTime || edit.time.value_or(now) == now);
    });
    return edits;
}

std::set<int> timesWithHandWork(const Pipeline& pipeline, const Step& step, const Item& item) {
    std::set<int> times;
    for (const Edit& edit : item.edits) {
        if (edit.step == step.id) {
            times.insert(edit.time.value_or(timePointOf(pipeline, step, item)));
        }
    }
    return times;
}

bool isTeaching(const Document& document) {
    return std::ranges::any_of(document.pipeline.steps(), [&](const Step& step) {
        const auto hasHandWork = [&](std::size_t item) {
            return std::ranges::count(document.items[item].edits, step.id, &Edit::step) > 0;
        };
        return step.operation->learns() && !step.model &&
               std::ranges::any_of(std::views::iota(std::size_t{0}, document.items.size()),
                                   hasHandWork);
    });
}

void checkRequiredHandWork(const Document& document) {
    for (const Step& step : document.pipeline.steps()) {
        for (const Port& port : step.operation->attached) {
            if (port.isRequired &&
                editsFor(document.pipeline, step, port, document.item()).empty()) {
                throw Error(fmt::format("{} has no {} for this input. Place them in the window, or "
                                        "remove that step.",
                                        step.label(), port.key));
            }
        }
    }
}

} // namespace voxcaliper
