#include "app/cli/detections.h"

#include "app/cli/flags.h"
#include "engine/catalog.h"
#include "engine/detections/exports.h"
#include "engine/detections/images.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/text.h"

namespace voxcaliper::cli {

namespace {

/// Unlike the window, the commands drop no score unless they are told to.
Document configured(const Call& call, Settings suppression) {
    Document document = documentOfDetections(call);
    suppression.emplace("score", kernels::finiteValues.low);
    for (const auto& [key, value] : suppression) {
        document.pipeline.set("nms", key, value);
    }
    for (const auto& [key, value] : call.settings) {
        const bool isOwn = document.pipeline.step("nms").operation->findParam(key) != nullptr;
        document.pipeline.set(isOwn ? "nms" : "evaluate", key, value);
    }
    for (const std::string& assignment : call.assignments) {
        document.pipeline.set(assignment);
    }
    return document;
}

Report reportOn(Work& work) {
    Report report;
    work.reportNumbers(report);
    const Review review = work.evaluator().review();
    report.fields["detections"] = review.set().found.all.size();
    if (review.evaluation) {
        const MatchCounts& counts = review.evaluation->overall.counts;
        report.fields["hits"] = counts.hits;
        report.fields["false_alarms"] = counts.falseAlarms;
        report.fields["misses"] = counts.misses;
    }
    report.notices = work.evaluator().notices();
    if (const DetectionFiles& files = work.document().detections; !files.images.empty()) {
        addNotices(report.notices, itemsFor(review.set(), files).notices);
    }
    return report;
}

const std::map<std::string, Table (*)(const Review&)> reviewTables{
    {"classes", classTable}, {"images", imageTable}, {"curve", curveTable}};

} // namespace

Document documentOfDetections(const Call& call) {
    return {.task = "detections",
            .pipeline = taskNamed("detections").pipeline,
            .detections = DetectionFiles::of(call.source.path, call.truth, call.images)};
}

Report suppressDetections(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    Work work(call, configured(call, {}), chooseDevice(call.device));
    if (replacesAnInput(path, work.document().detections)) {
        checkIsNoInput(call, path, {path});
    }
    // What it left out would be lost from the file that it writes.
    const DetectionSetPtr set = work.evaluator().detections();
    if (set->isBlank || !set->firstFault.empty()) {
        throw io::fileError("open", call.source.path,
                            set->isBlank ? "It is empty." : set->firstFault);
    }
    checkKeptWritable(path, *set);
    Report report = reportOn(work);
    writeKept(path, *work.evaluator().review().selection);
    return report;
}

Report evaluateDetections(const Call& call) {
    Work work(call, configured(call, {{"iou", 1.0}}), chooseDevice(call.device));
    for (const auto& [kind, path] : call.outputs) {
        checkTableWritable(path);
        work.checkIsNoInput(path);
    }
    Report report = reportOn(work);
    for (const auto& [kind, path] : call.outputs) {
        writeTable(path, reviewTables.at(kind)(work.evaluator().review()));
    }
    return report;
}

Report writeReview(Work& work, const std::filesystem::path& folder, Table& summary) {
    const DetectionFiles& files = work.document().detections;
    summary.addRow();
    summary.set("input",
                files.sample.empty() ? Source::ofFile(files.results).name() : files.sample);
    try {
        Report report = reportOn(work);
        const Review review = work.evaluator().review();
        const auto pathOf = [&](const std::string& name) {
            work.checkIsNoInput(folder / name);
            return folder / name;
        };
        writeKept(pathOf("kept" + keptEnding(review.set())), *review.selection);
        for (const auto& [kind, make] : reviewTables) {
            if (review.evaluation || kind != "curve") {
                writeTable(pathOf(kind + ".csv"), make(review));
            }
        }
        summary.set("status", "ok");
        for (const NamedNumber& number : work.evaluator().numbers(work.document().currentItem)) {
            summary.set(number);
        }
        return report;
    } catch (const Error& error) {
        summary.set("status", error.what());
        return {.errors = {error.what()}};
    }
}

void addDetectionCommands(CLI::App& app, Invocation& invocation) {
    Call& call = invocation.call;
    const auto add = [&](const char* id, const auto& run) -> CLI::App& {
        const Operation& operation = operationNamed(id);
        CLI::App& command = addCommand(app, invocation, id, operation.help, run);
        command.remove_option(command.get_option("--save-project"));
        command
            .add_option("DETECTIONS", call.source.path,
                        "COCO results, a CSV of boxes, or a folder of YOLO predictions")
            ->required();
        command.add_option("--images", call.images, "The folder of their images")->type_name("DIR");
        addOperationFlags(command, call, operation);
        addAssignments(command, call);
        return command;
    };
    CLI::App& nms = add("nms", suppressDetections);
    nms.remove_option(nms.get_option("--show-suppressed"));
    addOutput(nms, call, "-o,--output", Ref(mainRole), "The kept ones, in the same format")
        ->required();

    CLI::App& evaluation = add("evaluate", evaluateDetections);
    addOperationFlags(evaluation, call, operationNamed("nms"), "score");
    evaluation.add_option("--truth", call.truth, "COCO instances, or the detections' format")
        ->type_name("FILE")
        ->required();
    addOutput(evaluation, call, "-o,--output", "classes", "A .csv with a row for each class");
    addOutput(evaluation, call, "--by-image", "images", "A .csv of each image's errors");
    addOutput(evaluation, call, "--curve", "curve", "A .csv of the precision-recall curves");
}

} // namespace voxcaliper::cli
