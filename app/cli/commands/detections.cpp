#include "app/cli/commands/detections.h"

#include "app/cli/flags.h"
#include "engine/catalog.h"
#include "engine/data/text.h"
#include "engine/detections/exports.h"
#include "engine/detections/images.h"
#include "engine/graph/device_choice.h"
#include "engine/io/csv.h"
#include "engine/io/formats.h"
#include "engine/sources/sources.h"
#include "engine/tasks/switching.h"

namespace voxcaliper::cli {

namespace {

struct ReviewFlags {
    std::filesystem::path results;
    std::filesystem::path truth;
    std::filesystem::path images;
    StepFlags steps;
    std::vector<std::string> assignments;
};

/// Unlike the window, the commands drop no score unless they are told to.
Document configured(const ReviewFlags& flags, Settings suppression) {
    Document document =
        documentOfDetections(DetectionFiles::of(flags.results, flags.truth, flags.images));
    suppression.emplace("score", kernels::finiteValues.low);
    for (const auto& [key, value] : suppression) {
        document.pipeline.set("nms", key, value);
    }
    for (const auto& [key, value] : flags.steps.settings) {
        const bool isOwn = document.pipeline.step("nms").operation->findParam(key) != nullptr;
        document.pipeline.set(isOwn ? "nms" : "evaluate", key, value);
    }
    for (const std::string& assignment : flags.assignments) {
        document.pipeline.set(assignment);
    }
    return document;
}

Report reportOn(Work& work) {
    Report report;
    work.reportNumbers(report);
    const Review review = reviewOf(work.evaluator());
    report.fields["detections"] = review.set().found.all.size();
    if (review.evaluation) {
        const MatchCounts& counts = review.evaluation->overall.counts;
        report.fields["hits"] = counts.hits;
        report.fields["false_alarms"] = counts.falseAlarms;
        report.fields["misses"] = counts.misses;
    }
    report.notices = work.evaluator().notices();
    if (const auto& files = work.document().attached.get<DetectionFiles>(); !files.images.empty()) {
        addNotices(report.notices, itemsFor(review.set(), files).notices);
    }
    return report;
}

const std::map<std::string, Table (*)(const Review&)> reviewTables{
    {"classes", classTable}, {"images", imageTable}, {"curve", curveTable}};

Report suppressDetections(const Call& call, const ReviewFlags& flags) {
    const std::string& path = flags.steps.outputs.mainPath();
    Work work(call, configured(flags, {}), chooseDevice(call.device));
    if (replacesAnInput(path, work.document().attached.get<DetectionFiles>())) {
        checkIsNoInput(call, path, {path});
    }
    // What it left out would be lost from the file that it writes.
    const DetectionSetPtr set = detectionsOf(work.evaluator());
    if (set->isBlank || !set->firstFault.empty()) {
        throw io::fileError("open", flags.results, set->isBlank ? "It is empty." : set->firstFault);
    }
    checkKeptWritable(path, *set);
    Report report = reportOn(work);
    writeKept(path, *reviewOf(work.evaluator()).selection);
    return report;
}

Report evaluateDetections(const Call& call, const ReviewFlags& flags) {
    Work work(call, configured(flags, {{"iou", 1.0}}), chooseDevice(call.device));
    for (const auto& [kind, path] : flags.steps.outputs.paths) {
        checkTableWritable(path);
        work.checkIsNoInput(path);
    }
    Report report = reportOn(work);
    for (const auto& [kind, path] : flags.steps.outputs.paths) {
        writeTable(path, reviewTables.at(kind)(reviewOf(work.evaluator())));
    }
    return report;
}

} // namespace

Document documentOfDetections(const DetectionFiles& files) {
    Document document = documentFor("detections");
    document.attached.change<DetectionFiles>() = files;
    return document;
}

Report writeReview(Work& work, const std::filesystem::path& folder, Table& summary) {
    const auto& files = work.document().attached.get<DetectionFiles>();
    summary.addRow();
    summary.set("input", files.sample.empty() ? fileSource(files.results).name() : files.sample);
    try {
        Report report = reportOn(work);
        const Review review = reviewOf(work.evaluator());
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

void addDetectionCommands(Commands& commands) {
    const auto add = [&](const char* id, const auto& run) {
        const Operation& operation = operationNamed(id);
        const auto added = commands.add<ReviewFlags>(id, operation.help, run);
        const auto& [command, flags] = added;
        command.remove_option(command.get_option("--save-project"));
        command
            .add_option("DETECTIONS", flags.results,
                        "COCO results, a CSV of boxes, or a folder of YOLO predictions")
            ->required();
        command.add_option("--images", flags.images, "The folder of the detections' images")
            ->type_name("DIR");
        flags.steps.addTo(command, operation);
        addAssignments(command, flags.assignments);
        return added;
    };
    const auto [nms, kept] = add("nms", suppressDetections);
    nms.remove_option(nms.get_option("--show-suppressed"));
    kept.steps.outputs
        .addMain(nms, "The file or folder for the kept detections, in the input's format")
        ->required();

    const auto [evaluation, flags] = add("evaluate", evaluateDetections);
    flags.steps.addTo(evaluation, operationNamed("nms"), "score");
    evaluation
        .add_option("--truth", flags.truth,
                    "The ground truth: COCO instances, or the same format as the detections")
        ->type_name("FILE")
        ->required();
    flags.steps.outputs.add(evaluation, "-o,--output", "classes",
                            "A .csv with a row for each class");
    flags.steps.outputs.add(evaluation, "--by-image", "images", "A .csv of each image's errors");
    flags.steps.outputs.add(evaluation, "--curve", "curve",
                            "A .csv of the precision-recall curves");
}

} // namespace voxcaliper::cli
