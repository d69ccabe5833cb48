#include "app/cli/commands.h"

#include "app/cli/choices.h"
#include "app/cli/work.h"
#include "engine/catalog.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/json.h"
#include "engine/labels.h"
#include "engine/masks/placement.h"
#include "engine/over_time.h"
#include "engine/table.h"
#include "engine/text.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

/// Returns the mask's name.
Ref addMask(Pipeline& pipeline, const Ref& role, const std::string& masking,
            const std::optional<ParamValue>& value) {
    const Operation& operation = operationNamed(masking.empty() ? "nonzero" : masking);
    const std::string id = pipeline.add(operation);
    pipeline.connect(id, operation.inputs.front().key, role);
    if (masking == "threshold" && value == ParamValue("otsu")) {
        pipeline.set(id, "method", value);
    } else if (value) {
        pipeline.set(id, operation.params.front().key, value);
    }
    return id + ".mask";
}

/// `masking` makes a mask of the call's file, where it is not empty.
Document maskedDocumentOf(const Call& call, const std::string& masking) {
    Document document = documentOf(call);
    if (!masking.empty()) {
        addMask(document.pipeline, document.item().sources.back().role, masking, call.maskingValue);
    }
    return document;
}

/// Of two files, --time is of those that have time points, and of the first where neither has.
void shareTime(Document& document, const Call& call) {
    const int time = call.source.options.time;
    if (time == 0 || call.other.empty()) {
        return;
    }
    Document atStart = document;
    atStart.changeItem([](Item& item) {
        for (Source& source : item.sources) {
            source.options.time = 0;
        }
    });
    const std::vector<Ref> roles = rolesWithTime(Work(call, atStart, Device()).evaluator());
    for (const Ref& role : roles) {
        atStart.changeItem([&](Item& item) { item.source(role).options.time = time; });
    }
    document = roles.empty() ? document : atStart;
}

void addStep(Document& document, const Operation& operation) {
    if (std::ranges::count(tasks(), operation.id, &Task::id) > 0) {
        document.task = operation.id;
    }
    document.pipeline.add(operation);
}

Report describe(const Image& image, Work& work) {
    const Geometry& grid = image.geometry;
    Json spacing;
    Json direction;
    for (int row = 0; row < 3; ++row) {
        const bool isUnknown = grid.isCalibrated() && !grid.spacingIsKnown[row];
        spacing.push_back(isUnknown ? Json() : Json(grid.spacing[row]));
        for (const Vec3& axis : grid.axes) {
            direction.push_back(axis[row] + 0.0); // Adding zero turns -0 into 0.
        }
    }
    return {.fields = {{"size", grid.size},
                       {"spacing", spacing},
                       {"unit", grid.unit},
                       {"origin", grid.origin + Vec3{}},
                       {"direction", direction},
                       {"components", image.channels.size()},
                       {"timepoints", image.timepoints},
                       {"type", nameOf(image.type())},
                       {"value_unit", image.valueUnit},
                       {"channel_names", image.channelNames}},
            .notices = work.evaluator().notices()};
}

/// Gives the call's settings to the steps from `first` on, and returns where their outputs go.
std::map<Ref, std::string> configure(Pipeline& pipeline, std::size_t first, const Call& call) {
    std::map<Ref, std::string> paths;
    for (const Step& step :
         std::vector(pipeline.steps().begin() + static_cast<std::ptrdiff_t>(first),
                     pipeline.steps().end())) {
        for (const auto& [key, value] : call.settings) {
            if (step.operation->findParam(key) != nullptr) {
                pipeline.set(step.id, key, value);
            }
        }
        for (const Port& port : step.operation->outputs) {
            if (step.operation->findParam(port.key) != nullptr && call.outputs.contains(port.key)) {
                pipeline.set(step.id, port.key, true);
                io::checkWritable(paths[step.output(port)] = call.outputs.at(port.key));
            }
        }
    }
    if (!call.outputs.contains(Ref(mainRole))) {
        return paths;
    }
    const Step& last = pipeline.steps().back();
    const std::vector<Port>& outputs = last.operation->outputs;
    const Port& main = outputs.front().kind == Kind::NumberList ? outputs.back() : outputs.front();
    const std::string& path = paths[last.output(main)] = call.outputs.at(Ref(mainRole));
    const bool isTable = main.kind == Kind::Objects || main.kind == Kind::Table;
    (isTable ? checkTableWritable : io::checkWritable)(path);
    return paths;
}

Report computeAndWrite(Work& work, const Call& call, const std::map<Ref, std::string>& paths) {
    Report report{.notices = checkChoices(work.evaluator(), call)};
    work.reportNumbers(report);
    addNotices(report.notices, work.evaluator().notices());
    // No output is written until all are known to be possible.
    for (const auto& [ref, path] : paths) {
        work.checkIsNoInput(path);
        if (const Value value = work.evaluator().value(ref, 0);
            std::holds_alternative<Image>(value)) {
            addNotices(report.notices, io::lossesOf(path, std::get<Image>(value)));
        }
    }
    for (const auto& [ref, path] : paths) {
        work.write(path, work.evaluator().value(ref, 0));
    }
    work.saveProject();
    return report;
}

/// The lengths that were used, since they may have been guessed.
void reportLengths(Work& work, const Step& step, const Call& call, Report& report) {
    const UsedParams& used = work.evaluator().run(step, 0)->params;
    for (const Param& param : step.operation->params) {
        const bool matters = mattersIn(param, used);
        if (!matters && call.settings.contains(param.key)) {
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

Report info(const Call& call) {
    Work work(call, documentOf(call), idleDevice(call));
    const Image image = work.evaluator().image(work.document().item().sources.back().role, 0);
    Report report = describe(image, work);
    kernels::Statistics values;
    for (const ChannelPtr& channel : image.channels) {
        values.add(kernels::statistics(Device(), channel->pixels(Device()), {-infinity, infinity}));
    }
    const Index total = voxelCount(image.geometry.size) * std::ssize(image.channels);
    if (values.count < total) {
        report.notices.push_back(
            fmt::format("NaN values are left out of min, max and mean: {}.", total - values.count));
    }
    for (const auto& [key, value] :
         {std::pair{"min", values.minimum}, {"max", values.maximum}, {"mean", values.mean()}}) {
        report.fields[key] = values.count > 0 ? Json(value) : Json();
        report.units[key] = image.valueUnit;
    }
    if (image.segmentation && !image.paletteIndices) {
        for (const auto& [segment, voxels, low, high] : regionsOf(image, work.cpu())) {
            report.fields["segments"].push_back({{"name", segment.name},
                                                 {"label", segment.label},
                                                 {"layer", segment.layer},
                                                 {"colour", segment.colour},
                                                 {"voxels", voxels}});
        }
    }
    work.saveProject();
    return report;
}

Report convert(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    io::checkWritable(path);
    Work work(call, maskedDocumentOf(call, call.masking), idleDevice(call));
    const Ref ref =
        call.masking.empty() ? work.document().item().sources.back().role : call.masking + ".mask";
    checkChoices(work.evaluator(), call);
    const bool isMeasured = io::endingOf(path).format->isDerived();
    const Image image =
        isMeasured ? work.evaluator().labels(ref, 0) : work.evaluator().image(ref, 0);
    if (isMeasured) {
        checkSliceSpacing(image.geometry);
    }
    work.checkIsNoInput(path);
    Report report = describe(image, work);
    addNotices(report.notices, io::writeImage(path, image, work.cpu()));
    work.saveProject();
    return report;
}

Report measureMask(const Operation& operation, const Call& call) {
    Document document = maskedDocumentOf(call, call.masking.empty() ? "nonzero" : call.masking);
    addStep(document, operation);
    const auto paths = configure(document.pipeline, 1, call);
    Work work(call, document, chooseDevice(call.device));
    Report report = computeAndWrite(work, call, paths);
    reportLengths(work, document.pipeline.steps().back(), call, report);
    if (call.masking == "threshold") {
        const ResultPtr mask = work.evaluator().run(document.pipeline.steps().front(), 0);
        report.fields["threshold"] = std::get<double>(mask->params.at("level").value);
    }
    return report;
}

Report measureMasks(const Operation& operation, const Call& call) {
    Document document = documentOf(call);
    const Ref first = document.item().sources.back().role;
    document.changeItem([&](Item& item) {
        item.addSource(Source::ofFile(call.other, {.answers = call.source.options.answers}));
        item.sources.back().channel = call.otherChannel;
    });
    shareTime(document, call);
    const Ref second = document.item().sources.back().role;
    Pipeline& pipeline = document.pipeline;
    const bool compares = operation.id == "compare";
    if (compares && call.masking.empty() && call.otherMasking.empty()) {
        const std::string id = pipeline.add(operationNamed("agreement"));
        pipeline.connect(id, "labels", first);
        pipeline.connect(id, "other", second);
    } else {
        addMask(pipeline, first, call.masking, call.maskingValue);
        if (compares && call.masking == "label" && call.otherMasking.empty()) {
            addMask(pipeline, second, call.masking, call.maskingValue);
            pipeline.set(pipeline.steps().back().id, "or-only", true);
        } else {
            addMask(pipeline, second, call.otherMasking, call.otherMaskingValue);
        }
        addStep(document, operation);
    }
    const auto paths = configure(pipeline, pipeline.steps().size() - 1, call);
    Work work(call, document, chooseDevice(call.device));
    Report report = computeAndWrite(work, call, paths);
    const Step& step = document.pipeline.steps().back();
    reportLengths(work, step, call, report);
    for (const Value& output : work.evaluator().run(step, 0)->outputs) {
        const auto* marks = std::get_if<Marks>(&output);
        for (const Mark& mark : marks != nullptr ? *marks : Marks()) {
            const auto rounded = [](Vec3 voxel) {
                std::ranges::transform(voxel, voxel.begin(),
                                       [](double at) { return std::round(at * 1e4) / 1e4 + 0.0; });
                return voxel;
            };
            report.fields[mark.key + "_from"] = rounded(mark.from);
            report.fields[mark.key + "_to"] = rounded(mark.to);
        }
    }
    return report;
}

Report measureLabels(const Call& call) {
    // The image comes first, so that labels with no spacing take its own. The flags that choose
    // among a file's pictures are the image's.
    Call ordered = call;
    if (!call.other.empty()) {
        ordered.reference = call.other;
        ordered.source.channel.reset();
        ordered.source.options = {.answers = call.source.options.answers};
    }
    Document document = documentOf(ordered);
    if (!call.other.empty()) {
        document.changeItem([&](Item& item) {
            Source& image = item.sources.front();
            image.channel = call.source.channel;
            image.options = call.source.options;
            image.calibration = std::exchange(item.sources.back().calibration, {});
        });
    }
    shareTime(document, call);
    addStep(document, operationNamed("measure"));
    const Ref labels = document.item().sources.back().role;
    document.pipeline.connect("measure", "labels", labels);
    document.pipeline.connect("measure", "image", call.other.empty() ? labels : Ref(mainRole));
    const auto paths = configure(document.pipeline, 0, call);
    Work work(call, document, chooseDevice(call.device));
    return computeAndWrite(work, call, paths);
}

Report runTask(const Task& task, const Call& call) {
    const bool isKnown = std::ranges::count(tasks(), task.id, &Task::id) > 0;
    Document document{.task = isKnown ? task.id : "view",
                      .pipeline = task.pipeline,
                      .items = Items({{{call.source}}})};
    const auto paths = configure(document.pipeline, 0, call);
    Work work(call, document, chooseDevice(call.device));
    Report report = computeAndWrite(work, call, paths);
    for (const Step& step : document.pipeline.steps()) {
        reportLengths(work, step, call, report);
    }
    return report;
}

} // namespace voxcaliper::cli
