#include "app/cli/detections.h"
#include "app/cli/flags.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/project_hand_work.h"
#include "engine/source_files.h"
#include "engine/study/planning.h"
#include "engine/study/summary.h"
#include "engine/text.h"

#include <fmt/ranges.h>

namespace voxcaliper::cli {

namespace {

/// The files that `writeReview` may write, as they are now.
std::map<std::string, FileState> reviewFilesIn(const std::filesystem::path& folder) {
    std::map<std::string, FileState> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
        if (std::set<std::string>{"kept", "classes", "images", "curve"}.contains(file.stem()) &&
            is_regular_file(file)) {
            files[file.filename()] = stateOf(file);
        }
    }
    return files;
}

/// Steps on detections give one result for all images.
Report runReview(const Call& call, Document& document, const Device& device) {
    const DetectionFiles& files = document.detections;
    if (const auto missing = firstMissingSource({.detections = files})) {
        throw io::fileError("open", *missing,
                            "It has been moved or deleted; --locate says where it is now.");
    }
    const std::vector<std::string> changes = identifyDetections(document, {});
    Work work(call, document, device);
    const std::filesystem::path folder = call.outputs.at(Ref(mainRole));
    const Manifest manifest{.inputs = {{.name = "detections", .recipe = "review"}}};
    const StudyFolder held(folder, manifest, {}, {files.results, files.truth}, {});
    held.removeResultsOf(manifest.inputs.front());
    const std::map<std::string, FileState> before = reviewFilesIn(folder);
    Table summary;
    Report report = writeReview(work, folder, summary);
    InputRecord written;
    for (const auto& [name, state] : reviewFilesIn(folder)) {
        if (!before.contains(name) || before.at(name) != state) {
            written.files.push_back(name);
        }
    }
    writeRecord(folder, written);
    addNotices(report.notices, changes);
    summary.set("notices", fmt::to_string(fmt::join(report.notices, " ")));
    writeTable(folder / summaryName, summary);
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
    Report report{.notices = results.manifest.notices};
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
Items itemsToSave(const Study& study, const InputRecords& records) {
    std::vector<Item> all;
    all.reserve(study.inputs.size());
    for (std::size_t i = 0; i < study.inputs.size(); ++i) {
        all.push_back(study.document.items[i]);
    }
    for (const auto& [input, record] : records) {
        for (std::size_t i = 0; i < record.sources.size(); ++i) {
            Source& source = all[input].sources.at(i);
            source.options.seriesId = record.sources[i].seriesId;
            source.calibration = record.sources[i].calibration;
            if (source.sha256 != record.sources[i].sha256) {
                all[input].grid.reset();
            }
            if (study.isOfProject || !all[input].hasCorrections() || source.sha256.empty()) {
                source.sha256 = record.sources[i].sha256;
            }
        }
    }
    const HandWork kept = handWorkOf(study.document.items);
    const KnownItems inputs(study.document.items);
    for (std::size_t i = 0; i < study.projectItems.size() && !study.isOfProject; ++i) {
        const Item& item = study.projectItems[i];
        const auto isKept = [&](const std::string& piece) { return kept.contains(piece); };
        if (item.hasCorrections() && (inputs.find(item.sources.front()) == nullptr ||
                                      !std::ranges::all_of(handWorkOf(Items({item})), isKept))) {
            all.push_back(item);
        }
    }
    return Items(std::move(all));
}

/// The project is left with the study's inputs as its items.
Report runOnInputs(const Call& call, Project& project, const Device& device) {
    ProgressBar bar(call);
    const Study study = planStudy(project.document,
                                  {call.inputs, call.patterns, call.source.calibration,
                                   call.source.options.answers, call.assignments},
                                  {});
    std::size_t kept = 0;
    const StudyResults results =
        runStudy(study,
                 {call.outputs.at(Ref(mainRole)),
                  {call.shard, call.shards},
                  call.resumes,
                  call.wantsAllTimes,
                  call.mayOverwriteInput,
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
        report.notices.emplace_back("The summary and the report cover the shards that have run in "
                                    "this folder; merge joins folders.");
    }
    if (!call.project.empty()) {
        project.document = study.document;
        project.document.items = itemsToSave(study, results.records);
    }
    project.cameras = study.isOfProject ? project.cameras : std::nullopt;
    return report;
}

/// The place is of the first missing detection file, or else of the first missing image.
void locate(Document& document, const std::filesystem::path& place) {
    const DetectionFiles before = document.detections;
    if (const auto missing = firstMissingSource({.detections = before})) {
        relocateSources(document, *missing, place);
    }
    if (const auto missing = firstMissingSource({.items = document.items});
        missing && document.detections == before) {
        relocateSources(document, *missing, place);
    }
}

void setShard(Call& call, const std::string& text) {
    std::istringstream words(text);
    int shard = 0;
    int shards = 0;
    if (char slash = 0; !(words >> shard >> slash >> shards) || !words.eof() || slash != '/' ||
                        shard < 1 || shard > shards) {
        throw CLI::ValidationError("--shard", "Give K/N, with K from 1 to N, such as 3/20.");
    }
    call.shard = shard - 1;
    call.shards = shards;
}

} // namespace

Report runProject(const Call& call) {
    Project project = readProject(call.source.path);
    Document& document = project.document;
    const bool isOneReview = document.pipeline.readsNoImage() && call.inputs.empty();
    // A study sets them itself, once it has converted the stored lengths.
    Pipeline assigned = document.pipeline;
    for (const std::string& assignment : call.assignments) {
        (isOneReview ? document.pipeline : assigned).set(assignment);
    }
    for (const std::filesystem::path& place : call.places) {
        locate(document, place);
    }
    checkMaySave(call, document);
    const Device device = chooseDevice(call.device);
    if (isOneReview && call.shards > 1) {
        throw Error("A review of detections is one result, so it has no shards.");
    }
    Report report =
        isOneReview ? runReview(call, document, device) : runOnInputs(call, project, device);
    saveIfAsked(call, project);
    return report;
}

Report merge(const Call& call) {
    ProgressBar bar(call);
    return reportOnInputs(
        mergeShards(call.inputs, call.outputs.at(Ref(mainRole)), bar.watching({})));
}

void addStudyCommands(CLI::App& app, Invocation& invocation) {
    Call& call = invocation.call;
    CLI::App& runner =
        addCommand(app, invocation, "run",
                   "Compute a project on its own sources, or on each input.", runProject);
    runner.add_option("PROJECT", call.source.path, "A .voxcal file")->required();
    CLI::Option* inputs =
        runner.add_option("INPUT", call.inputs, "Images, or folders of images and series");
    addAssignments(runner, call);
    addCalibrationFlags(runner, call.source.calibration);
    runner
        .add_option("--pattern", call.patterns,
                    "The names of a source, with one *; once for each source")
        ->type_name("NAME")
        ->allow_extra_args(false)
        ->needs(inputs);
    runner
        .add_option_function<std::string>(
            "--shard", [&call](const std::string& text) { setShard(call, text); },
            "Take every Nth input, from the Kth on")
        ->type_name("K/N");
    runner.add_flag("--resume", call.resumes, "Keep the results in DIR that are still right");
    runner
        .add_option("--locate", call.places,
                    "A moved image or detection file, or the folder that now holds it")
        ->type_name("PATH")
        ->allow_extra_args(false);
    runner.add_flag("--all-times", call.wantsAllTimes,
                    "Also write the numbers and tables of every time point");

    CLI::App& merger =
        addCommand(app, invocation, "merge", "Join shards as if they were one run.", merge);
    merger.remove_option(merger.get_option("--save-project"));
    merger.add_option("DIR", call.inputs, "The shards' folders")->required();
    for (CLI::App* command : {&runner, &merger}) {
        addOutput(*command, call, "-o,--output", Ref(mainRole), "The folder to write into")
            ->type_name("DIR")
            ->required();
    }
}

} // namespace voxcaliper::cli
