#include "app/cli/detections.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/project.h"
#include "engine/source_files.h"
#include "engine/study/summary.h"
#include "engine/text.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

/// Steps on detections give one result for all images.
Report runReview(const Call& call, const Document& document, const Device& device) {
    const std::filesystem::path folder = call.outputs.at(Ref(mainRole));
    io::namingTheFile("write", folder, [&] { std::filesystem::create_directories(folder); });
    Work work(call, document, device);
    Table summary;
    Report report = writeReview(work, folder, summary);
    writeTable(folder / "summary.csv", summary);
    return report;
}

Report reportOnInputs(const StudyResults& results) {
    Report report{.notices = noticesOf(results)};
    for (const auto& [input, record] : results.records) {
        if (!record.error.empty()) {
            report.errors.push_back(results.manifest.inputs[input].name + ": " + record.error);
        }
    }
    report.fields["inputs"] = results.records.size();
    report.fields["failed"] = report.errors.size();
    return report;
}

/// With the numbers of the item that was on show.
Report reportOnProject(const StudyResults& results, std::size_t current) {
    Report report;
    for (const auto& [input, record] : results.records) {
        addNotices(report.notices, record.notices);
        if (!record.error.empty()) {
            report.errors.push_back(record.error);
        } else if (input == current) {
            addNumbers(report, record.numbers);
            report.fields["unit"] = record.unit;
        }
    }
    return report;
}

void addDeviceAndTime(Report& report, const InputRecords& records) {
    double computeMs = 0;
    bool usedCard = false;
    for (const auto& [input, record] : records) {
        computeMs += record.computeMs;
        usedCard = usedCard || record.usedCard;
    }
    report.fields["device"] = usedCard ? "cuda" : "cpu";
    report.fields["compute_ms"] = computeMs;
}

/// Corrections keep the hash of the image that they were made on, and none is dropped.
Items itemsToSave(const Study& study, const InputRecords& records, const Items& before) {
    std::vector<Item> all;
    all.reserve(study.inputs.size());
    for (std::size_t i = 0; i < study.inputs.size(); ++i) {
        all.push_back(study.document.items[i]);
    }
    for (const auto& [input, record] : records) {
        for (std::size_t i = 0; i < record.sources.size(); ++i) {
            Source& source = all[input].sources.at(i);
            source.options.seriesId = record.sources[i].seriesId;
            if (study.isOfProject || !all[input].hasCorrections() || source.sha256.empty()) {
                source.sha256 = record.sources[i].sha256;
            }
        }
    }
    for (std::size_t i = 0; i < before.size() && !study.isOfProject; ++i) {
        const auto isIt = [&](const Item& item) {
            return isSameImage(item.sources.front(), before[i].sources.front());
        };
        if (before[i].hasCorrections() && std::ranges::none_of(all, isIt)) {
            all.push_back(before[i]);
        }
    }
    return Items(std::move(all));
}

/// The project is left with the study's inputs as its items.
Report runOnInputs(const Call& call, Project& project, const Device& device) {
    ProgressBar bar(call);
    const Study study =
        planStudy(project.document, {call.inputs, call.patterns, call.source.calibration}, {});
    std::size_t kept = 0;
    const StudyResults results =
        runStudy(study,
                 {call.outputs.at(Ref(mainRole)), call.shard, call.shards, call.resumes,
                  call.wantsAllTimes, call.mayOverwriteInput,
                  [&](std::size_t, const InputRecord&, bool isKept) { kept += isKept ? 1 : 0; }},
                 bar.watching(device));
    Report report = study.isOfProject ? reportOnProject(results, study.document.currentItem)
                                      : reportOnInputs(results);
    if (call.resumes) {
        report.fields["resumed"] = kept;
    }
    addDeviceAndTime(report, results.records);
    addCardMemory(report, device);
    if (call.shards > 1) {
        report.notices.emplace_back(
            "The summary and the report are of this shard alone; merge makes the whole ones.");
    }
    project.document.items = itemsToSave(study, results.records, project.document.items);
    project.document.currentItem = study.document.currentItem;
    project.cameras = study.isOfProject ? project.cameras : std::nullopt;
    return report;
}

} // namespace

Report runProject(const Call& call) {
    Project project = readProject(call.source.path);
    Document& document = project.document;
    for (const std::string& assignment : call.assignments) {
        document.pipeline.set(assignment);
    }
    for (const std::filesystem::path& place : call.places) {
        if (const std::optional<std::filesystem::path> missing = firstMissingSource(document)) {
            relocateSources(document, *missing, place);
        }
    }
    if (!call.project.empty()) {
        checkProjectWritable(call.project);
    }
    const Device device = chooseDevice(call.device);
    const bool isOneReview = document.pipeline.readsNoImage() && call.inputs.empty();
    if (isOneReview && call.shards > 1) {
        throw Error("A review of detections is one result, so it has no shards.");
    }
    Report report =
        isOneReview ? runReview(call, document, device) : runOnInputs(call, project, device);
    if (!call.project.empty()) {
        writeProject(call.project, project);
    }
    return report;
}

Report merge(const Call& call) {
    ProgressBar bar(call);
    return reportOnInputs(
        mergeShards(call.inputs, call.outputs.at(Ref(mainRole)), bar.watching({})));
}

} // namespace voxcaliper::cli
