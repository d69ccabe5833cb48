#include "app/cli/steps.h"
#include "app/cli/choices.h"
#include "engine/data/text.h"
#include "engine/graph/device_choice.h"
#include "engine/io/csv.h"
#include "engine/io/replace_file.h"
#include "engine/io/transforms/transform_file.h"
#include "engine/sources/sources.h"
#include "engine/study/over_time.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

/// Gives the settings to the steps from `first` on, and returns where their outputs go.
std::map<Ref, std::string> configure(Pipeline& pipeline, std::size_t first,
                                     const StepFlags& flags) {
    std::map<Ref, std::string> paths;
    for (const Step& step :
         std::vector(pipeline.steps().begin() + static_cast<std::ptrdiff_t>(first),
                     pipeline.steps().end())) {
        for (const auto& [key, value] : flags.settings) {
            if (step.operation->findParam(key) != nullptr) {
                pipeline.set(step.id, key, value);
            }
        }
        for (const Port& port : step.operation->outputs) {
            if (step.operation->findParam(port.key) != nullptr &&
                flags.outputs.paths.contains(port.key)) {
                pipeline.set(step.id, port.key, true);
                io::checkWritable(paths[step.output(port)] = flags.outputs.paths.at(port.key));
            } else if (port.kind == Kind::Handle && flags.outputs.paths.contains(port.key)) {
                io::checkReplaceable(paths[step.output(port)] = flags.outputs.paths.at(port.key));
            }
        }
    }
    if (!flags.outputs.paths.contains(OutputFlags::main)) {
        return paths;
    }
    const Step& last = pipeline.steps().back();
    const std::vector<Port>& outputs = last.operation->outputs;
    const Port& main = outputs.front().kind == Kind::NumberList ? outputs.back() : outputs.front();
    const std::string& path = paths[last.output(main)] = flags.outputs.paths.at(OutputFlags::main);
    const bool isTable =
        main.kind == Kind::Shapes || main.kind == Kind::Table || main.kind == Kind::Chart;
    (isTable ? checkTableWritable : io::checkWritable)(path);
    return paths;
}

/// The first time point of a steadied time lapse is just the input's.
bool writesAllTimes(const Call& call, const Pipeline& pipeline, const Ref& ref) {
    const auto isSteadied = [](const Port& port) { return port.isOverTime && port.isMoved; };
    return pipeline.steps().back().mainOutput() == ref && !call.flags.contains("--time") &&
           (call.flags.contains("--all-times") ||
            std::ranges::any_of(pipeline.steps().back().operation->inputs, isSteadied));
}

Report computeAndWrite(Work& work, const Call& call, const std::map<Ref, std::string>& paths) {
    Report report{.notices = checkChoices(work.evaluator(), call)};
    work.reportNumbers(report);
    addNotices(report.notices, work.evaluator().notices());
    // No output is written until all are known to be possible.
    for (const auto& [ref, path] : paths) {
        work.checkIsNoInput(path);
        if (Value value = work.evaluator().value(ref, 0);
            auto* image = std::get_if<Image>(&value)) {
            image->timepoints =
                writesAllTimes(call, work.document().pipeline, ref) ? 1 : image->timepoints;
            addNotices(report.notices, io::lossesOf(path, *image));
        } else if (std::holds_alternative<Handle>(value)) {
            io::checkHoldsTransform(path, *heldIn<Transform>(value));
        }
    }
    for (const auto& [ref, path] : paths) {
        if (writesAllTimes(call, work.document().pipeline, ref)) {
            const auto frame = [&own = ref](Evaluator& then) { return then.image(own, 0); };
            addNotices(
                report.notices,
                io::writeTimeLapse(path, framesOverTime(work.evaluator(), frame), work.cpu()));
        } else {
            work.write(path, work.evaluator().value(ref, 0));
        }
    }
    work.saveProject();
    return report;
}

/// The lengths that were used, since they may have been guessed.
void reportLengths(Work& work, const Step& step, const StepFlags& flags, Report& report) {
    const UsedParams& used = work.evaluator().run(step, 0)->params;
    for (const Param& param : step.operation->params) {
        const bool matters = mattersIn(param, used);
        if (!matters && flags.settings.contains(param.key)) {
            report.notices.push_back(fmt::format("--{} has no effect without --{} {}.", param.key,
                                                 param.onlyWith.first,
                                                 listed(param.onlyWith.second)));
        } else if (matters && param.dimension == Dimension::Length) {
            std::string key = param.key;
            std::ranges::replace(key, '-', '_');
            report.fields[key] = std::get<double>(used.at(param.key).value);
            report.units[key] = used.at(param.key).unit;
        }
    }
}

} // namespace

void OtherFlags::addTo(CLI::App& command, const std::string& name, const std::string& channelFlag) {
    command.add_option(name, path, "The second file, whose voxel grid may differ from the first's")
        ->required();
    command.add_option(channelFlag, channel, "The second file's channel")
        ->check(CLI::NonNegativeNumber);
}

Ref OtherFlags::addSource(Document& document, const Call& call, int time) const {
    document.changeItem([&](Item& item) {
        item.addSource(fileSource(path, {.answers = call.answers}));
        item.sources.back().channel = channel;
    });
    shareTime(document, call, time);
    return document.item().sources.back().role;
}

void shareTime(Document& document, const Call& call, int time) {
    if (time == 0) {
        return;
    }
    Document atStart = document;
    atStart.changeItem([](Item& item) {
        for (Source& source : item.sources) {
            source.options.time = 0;
        }
    });
    const std::vector<Ref> roles = Work(call, atStart, Device()).evaluator().rolesWithTime(0);
    for (const Ref& role : roles) {
        atStart.changeItem([&](Item& item) { item.source(role).options.time = time; });
    }
    document = roles.empty() ? document : atStart;
}

Report runSteps(Document document, std::size_t first, const StepFlags& flags, const Call& call,
                const std::function<void(Work&, Report&)>& reportMore) {
    const auto paths = configure(document.pipeline, first, flags);
    document.changeItem(
        [&](Item& item) { std::ranges::copy(flags.edits, std::back_inserter(item.edits)); });
    Work work(call, document, chooseDevice(call.device));
    const auto modelPath = flags.outputs.paths.find(OutputFlags::model);
    if (modelPath != flags.outputs.paths.end()) {
        io::checkReplaceable(modelPath->second);
        work.checkIsNoInput(modelPath->second);
    }
    Report report = computeAndWrite(work, call, paths);
    if (modelPath != flags.outputs.paths.end()) {
        const auto model = work.evaluator().modelOf(document.pipeline.steps().back(), 0);
        io::replaceFile(modelPath->second,
                        [&](std::ostream& file) { file << model.value().bytes(); });
    }
    for (const Step& step : document.pipeline.steps() | std::views::drop(first)) {
        reportLengths(work, step, flags, report);
    }
    if (reportMore) {
        reportMore(work, report);
    }
    return report;
}

} // namespace voxcaliper::cli
