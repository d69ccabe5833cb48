#include "app/cli/commands/detections.h"
#include "app/cli/flags.h"
#include "engine/data/text.h"
#include "engine/graph/device_choice.h"
#include "engine/io/formats.h"
#include "engine/project/hand_work.h"
#include "engine/sources/source_files.h"
#include "engine/study/planning.h"
#include "engine/study/summary.h"

#include "engine/io/csv.h"
#include "engine/study/folder.h"
#include <fmt/ranges.h>

namespace voxcaliper::cli {

namespace {

struct RunFlags {
    /// Empty with a task.
    std::filesystem::path project;
    std::string task;
    InputChoice choice;
    /// Folders that moved sources may be in.
    std::vector<std::filesystem::path> places;
    Shard shard;
    bool resumes = false;
    bool wantsAllTimes = false;
    OutputFlags outputs;
};

struct MergeFlags {
    std::vector<std::filesystem::path> shards;
    OutputFlags outputs;
};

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
Report runReview(const Call& call, const RunFlags& flags, Document& document,
                 const Device& device) {
    const DetectionFiles files = document.attached.get<DetectionFiles>();
    if (const auto missing = firstMissingSource({.attached = document.attached})) {
        throw io::fileError("open", *missing,
                            "It has been moved or deleted. Give its new location (--locate).");
    }
    const std::vector<std::string> changes = identifyDetections(document, {});
    Work work(call, document, device);
    const std::filesystem::path folder = flags.outputs.mainPath();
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
    writeOverview(folder, summaryName, csvOf(summary));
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
    const HandWorkPieces kept = handWorkOf(study.document.items);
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
Report runOnInputs(const Call& call, const RunFlags& flags, Project& project,
                   const Device& device) {
    ProgressBar bar(call);
    const Study study = planStudy(project.document, flags.choice, {});
    std::size_t kept = 0;
    const StudyResults results =
        runStudy(study,
                 {flags.outputs.mainPath(), flags.shard, flags.resumes, flags.wantsAllTimes,
                  call.mayOverwriteInput,
                  [&](std::size_t, const InputRecord&, bool isKept) { kept += isKept ? 1 : 0; }},
                 bar.watching(device));
    Report report = study.isOfProject ? reportOnProject(results, study.document.currentItem)
                                      : reportOnInputs(results);
    if (!flags.task.empty() && results.records.size() == 1) {
        addNumbers(report, results.records.begin()->second.numbers);
    }
    if (flags.resumes) {
        report.fields["resumed"] = kept;
    }
    addDeviceAndTime(report, results.records);
    addCardMemory(report, device);
    if (flags.shard.count > 1) {
        report.notices.emplace_back(
            "The summary and the report cover only the shards that have run in this folder. Use "
            "the merge command to join several folders.");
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
    const DetectionFiles before = document.attached.get<DetectionFiles>();
    if (const auto missing = firstMissingSource({.attached = document.attached})) {
        relocateSources(document, *missing, place);
    }
    if (const auto missing = firstMissingSource({.items = document.items});
        missing && document.attached.get<DetectionFiles>() == before) {
        relocateSources(document, *missing, place);
    }
}

Shard parseShard(const std::string& text) {
    std::istringstream words(text);
    int shard = 0;
    int shards = 0;
    if (char slash = 0; !(words >> shard >> slash >> shards) || !words.eof() || slash != '/' ||
                        shard < 1 || shard > shards) {
        throw CLI::ValidationError("--shard", "Give K/N, with K from 1 to N, such as 3/20.");
    }
    return {static_cast<std::size_t>(shard - 1), static_cast<std::size_t>(shards)};
}

/// With a task, the first word is an input too.
Project projectOf(RunFlags& flags) {
    if (flags.task.empty()) {
        return readProject(flags.project);
    }
    if (!reviewIn(taskNamed(flags.task).pipeline).empty()) {
        throw CLI::ValidationError(
            "--task", "To review detections, use the nms and evaluate commands, or run a project.");
    }
    flags.choice.paths.insert(flags.choice.paths.begin(), flags.project);
    return {documentOfTask(taskNamed(flags.task), flags.choice, {})};
}

Report runProject(const Call& call, RunFlags flags) {
    flags.choice.answers = call.answers;
    if (!flags.choice.patterns.empty() && flags.task.empty() && flags.choice.paths.empty()) {
        throw CLI::RequiresError("--pattern", "INPUT");
    }
    Project project = projectOf(flags);
    Document& document = project.document;
    const bool isOneReview = !reviewIn(document.pipeline).empty() &&
                             !document.pipeline.readsSources() && flags.choice.paths.empty();
    // A study sets them itself, once it has converted the stored lengths.
    Pipeline assigned = document.pipeline;
    for (const std::string& assignment : flags.choice.assignments) {
        (isOneReview ? document.pipeline : assigned).set(assignment);
    }
    for (const std::filesystem::path& place : flags.places) {
        locate(document, place);
    }
    checkMaySave(call, document);
    const Device device = chooseDevice(call.device);
    if (isOneReview && flags.shard.count > 1) {
        throw Error(
            "A review of detections is one result, so it has no shards. Leave out --shard.");
    }
    Report report = isOneReview ? runReview(call, flags, document, device)
                                : runOnInputs(call, flags, project, device);
    saveIfAsked(call, project);
    return report;
}

Report merge(const Call& call, const MergeFlags& flags) {
    ProgressBar bar(call);
    return reportOnInputs(mergeShards(flags.shards, flags.outputs.mainPath(), bar.watching({})));
}

} // namespace

void addStudyCommands(Commands& commands) {
    const auto [runner, flags] = commands.add<RunFlags>(
        "run",
        "Run a project or a task on files and folders (a batch), or a project on its own images.",
        runProject);
    runner.add_option("PROJECT", flags.project, "A .voxcal file; with --task, the first input")
        ->required();
    runner.add_option("INPUT", flags.choice.paths, "Images, or folders of images and series");
    addTaskFlag(runner, flags.task, "Run this task's default steps instead of a project");
    addAssignments(runner, flags.choice.assignments);
    addCalibrationFlags(runner, flags.choice.calibration);
    runner
        .add_option("--pattern", flags.choice.patterns,
                    "A file name pattern with one *; give one for each file of a case")
        ->type_name("NAME")
        ->allow_extra_args(false);
    runner
        .add_option_function<std::string>(
            "--shard",
            [&shard = flags.shard](const std::string& text) { shard = parseShard(text); },
            "Run part K of N: every Nth input, starting with the Kth")
        ->type_name("K/N");
    runner
        .add_option("--fields", flags.choice.fields,
                    "Take columns from the inputs' names, as in {condition}_{well}_*")
        ->type_name("PATTERN");
    runner.add_flag("--same-regions", flags.choice.sharesRegions,
                    "Give the project's drawn regions to the inputs that have none");
    runner.add_flag("--resume", flags.resumes, "Keep the results in DIR that are up to date");
    runner
        .add_option("--locate", flags.places,
                    "The new path of a moved image or detection file, or its new folder")
        ->type_name("PATH")
        ->allow_extra_args(false);
    runner.add_flag("--all-times", flags.wantsAllTimes,
                    "Also write the numbers and tables of every time point");

    const auto [merger, own] = commands.add<MergeFlags>(
        "merge", "Join the shards of a batch into one set of results.", merge);
    merger.remove_option(merger.get_option("--save-project"));
    merger.add_option("DIR", own.shards, "The shards' folders")->required();
    flags.outputs.addMain(runner, "The folder to write into")->type_name("DIR")->required();
    own.outputs.addMain(merger, "The folder to write into")->type_name("DIR")->required();
}

} // namespace voxcaliper::cli
