#include "engine/tuning/sweep.h"

#include "app/cli/commands/detections.h"
#include "app/cli/flags.h"
#include "engine/data/text.h"
#include "engine/data/timing.h"
#include "engine/detections/images.h"
#include "engine/graph/device_choice.h"
#include "engine/graph/tools.h"
#include "engine/graph/typed_lengths.h"
#include "engine/io/formats.h"
#include "engine/project/project.h"
#include "engine/sources/source_files.h"
#include "engine/study/inputs.h"
#include "engine/tuning/examples.h"

#include "engine/io/csv.h"
#include <CLI/Error.hpp>

namespace voxcaliper::cli {

namespace {

struct SweepFlags {
    /// A project, an image or a detector's results.
    InputFlags input;
    std::string task;
    std::vector<std::string> ranges;
    std::vector<std::string> assignments;
    std::filesystem::path truth;
    /// Where the truth is whole.
    std::string region;
    std::filesystem::path images;
    OutputFlags outputs;
};

/// What the call says of its image goes before what a project has stored.
void takeFlags(Source& stored, const Call& call, const InputFlags& given) {
    stored.channel = given.channel ? given.channel : stored.channel;
    stored.options.time = call.flags.contains("--time") ? given.options.time : stored.options.time;
    if (given.options.series && given.options.series != stored.options.series) {
        throw CLI::ValidationError("--series",
                                   "That is another image than the project's. Leave out --series, "
                                   "or give the image instead of the project.");
    }
}

Project projectToSweep(const Call& call, const SweepFlags& flags) {
    if (io::hasEnding(flags.input.path, projectEnding)) {
        Project project = readProject(flags.input.path);
        Document& document = project.document;
        if (!reviewIn(document.pipeline).empty()) {
            auto& files = document.attached.change<DetectionFiles>();
            if (!flags.truth.empty()) {
                files.truth = flags.truth;
                document.attached.change<DetectionDigests>().truth.clear();
            }
            files.images = flags.images.empty() ? files.images : flags.images;
        } else {
            document.changeItem([&](Item& item) {
                takeFlags(item.sources.front(), call, flags.input);
                giveAnswers(item, call.answers);
            });
            recalibrate(document, flags.input.calibration, {});
        }
        return project;
    }
    if (flags.task == "detections" || (flags.task.empty() && holdsDetections(flags.input.path))) {
        return {
            documentOfDetections(DetectionFiles::of(flags.input.path, flags.truth, flags.images))};
    }
    return {
        documentFor(flags.task.empty() ? "circles" : flags.task, flags.input.document(call).items)};
}

std::vector<std::string> noticesOfIdleFlags(const Call& call, const SweepFlags& flags,
                                            const Document& document) {
    std::vector<std::string> notices;
    const auto note = [&](const std::string& flag, const char* reason) {
        if (call.flags.contains(flag)) {
            notices.push_back(flag + " is not used: " + reason);
        }
    };
    if (flags.task != taskOf(document)) {
        note("--task", "a project keeps its own steps.");
    }
    if (!reviewIn(document.pipeline).empty()) {
        for (const char* flag :
             {"--spacing", "--unit", "--channel", "--time", "--series", "--region"}) {
            note(flag, "these steps read detections, and no image.");
        }
    } else {
        note("--images", "these steps read no detections.");
    }
    return notices;
}

void setRegion(Item& item, const std::string& text) {
    if (text == "marks") {
        clearExampleRegion(item);
        return;
    }
    std::vector<double> numbers;
    for (const auto part : std::views::split(text, ',')) {
        const Param corner{.label = "Each number of --region", .limits = {-1e8, 1e8}};
        numbers.push_back(std::get<double>(
            parseValue(corner, std::string_view(part.begin(), part.end())).value_or(0.0)));
    }
    if (numbers.size() != 4) {
        throw Error("--region must be four numbers, X0,Y0,X1,Y1, or the word marks.");
    }
    setExampleRegion(item, {numbers[0], numbers[1], 0}, {numbers[2], numbers[3], 0});
}

bool matters(const SweepRange& range, const Pipeline& pipeline) {
    const Settings& typed = pipeline.step(range.step()).settings;
    return pipeline.paramOf(range.step(), range.key()).matters([&](const std::string& key) {
        return typed.contains(key) ? typed.at(key) : pipeline.paramOf(range.step(), key).initial;
    });
}

/// Applies --set as well. What the pipeline cannot take is a wrong call.
std::vector<SweepRange> rangesOf(const SweepFlags& flags, Document& document) {
    std::vector<SweepRange> ranges;
    try {
        for (const std::string& assignment : flags.assignments) {
            document.pipeline.set(assignment);
        }
        for (const std::string& text :
             flags.ranges.empty() ? taskNamed(taskOf(document)).tuned : flags.ranges) {
            ranges.push_back(parseSweepRange(document.pipeline, text));
        }
        if (flags.ranges.empty()) {
            std::erase_if(ranges, [&](const SweepRange& range) {
                return !matters(range, document.pipeline);
            });
        }
        if (Item scratch; !flags.region.empty()) {
            setRegion(scratch, flags.region);
        }
        checkSweepRanges(ranges);
    } catch (const Error& error) {
        throw CLI::ValidationError(error.what());
    }
    return ranges;
}

void addExamples(const Call& call, const SweepFlags& flags, Work& work, Document& document) {
    if (!flags.truth.empty() && reviewIn(document.pipeline).empty()) {
        if (document.pipeline.lastOutput(Kind::Shapes).empty()) {
            throw Error(
                "These steps find no objects, so there is nothing to compare with --truth.");
        }
        document.items.replace(document.currentItem,
                               withExamplesFrom(flags.truth, work.evaluator(), work.cpu()));
    }
    if (!flags.region.empty() && reviewIn(document.pipeline).empty()) {
        document.changeItem([&](Item& item) { setRegion(item, flags.region); });
    }
    if (!call.project.empty() && document.isEmpty()) {
        document.items =
            itemsFor(*detectionsOf(work.evaluator()), document.attached.get<DetectionFiles>())
                .items;
        if (document.isEmpty()) {
            throw Error("A project needs the detections' images. Give their folder with --images.");
        }
    }
}

void reportBest(const Sweep& grid, std::size_t best, Report& report) {
    for (std::size_t axis = 0; axis < grid.axes.size(); ++axis) {
        report.fields["best"][grid.axes[axis].name] =
            std::visit([](const auto& value) { return Json(value); }, grid.valueOf(best, axis));
    }
    for (const std::string& name : grid.freed) {
        report.fields["best"][name] = "auto";
        report.notices.push_back(
            "The best setting has " + name +
            " at auto, which does better than the value used for the table's rows.");
    }
    addNumbers(report, grid.cells[best].numbers);
}

Report sweep(const Call& call, const SweepFlags& flags) {
    const std::string& path = flags.outputs.mainPath();
    Project project = projectToSweep(call, flags);
    Document& document = project.document;
    const std::vector<SweepRange> ranges = rangesOf(flags, document);
    checkTableWritable(path);
    checkRequiredHandWork(document);
    // Whether the project may be saved is known only once it has its examples.
    Call unsaved = call;
    unsaved.project.clear();
    Work work(unsaved, document, chooseDevice(call.device));
    work.checkIsNoInput(path);
    checkIsNoInput(call, path, {flags.truth});
    const std::vector<std::string> changes = identifyDetections(document, work.device());
    if (!document.attached.get<DetectionFiles>().isEmpty()) {
        detectionsOf(work.evaluator()); // Reading is not part of the time.
    }
    addExamples(call, flags, work, document);
    checkMaySave(call, document);

    Evaluator evaluator = work.evaluator().over(document, 0, 1);
    const auto start = std::chrono::steady_clock::now();
    const Sweep grid = runSweep(evaluator, ranges, work.device());
    Report report{.fields = {{"settings", grid.cells.size()}, {"best", nullptr}},
                  .notices = work.evaluator().notices()};
    const double spent = millisecondsSince(start);
    addNotices(report.notices, changes);
    addNotices(report.notices, noticesOfIdleFlags(call, flags, document));
    if (const std::optional<std::size_t> best = grid.winner().best()) {
        reportBest(grid.winner(), *best, report);
        grid.adoptBest(document.pipeline);
    } else if (!flags.truth.empty()) {
        report.notices.emplace_back(
            "No setting finds any ground-truth object. Try other parameters or a wider range.");
    }
    work.reportDevice(report);
    report.fields["compute_ms"] = spent;
    writeTable(path, grid.table());
    if (!call.project.empty() && document.attached.get<DetectionFiles>().isEmpty()) {
        // Corrections keep the hash of the image that they were made on.
        const Items items = document.items;
        if (!identifySources(document, evaluator, work.device()).empty()) {
            document.items = items;
        }
    }
    saveIfAsked(call, project);
    return report;
}

} // namespace

void addSweep(Commands& commands) {
    const auto [command, flags] = commands.add<SweepFlags>(
        "sweep", "Try a grid of settings, and report the one that best matches the ground truth.",
        sweep);
    flags.input.addTo(command, "INPUT");
    command.remove_option(command.get_option("--reference"));
    command.get_option("INPUT")->description("A project, an image, or a detector's results");
    command.get_option("--save-project")->description("Also save a project, with the best setting");
    flags.outputs.addMain(command, "The .csv file to write")->required();
    addTaskFlag(command, flags.task, "The task to run on an image; circles by default");
    command
        .add_option("--vary", flags.ranges,
                    "A parameter to vary, with its values if you wish; give one or two")
        ->type_name("STEP.KEY[=FROM:TO[:COUNT]|=A,B,C]")
        ->allow_extra_args(false);
    command
        .add_option("--truth", flags.truth,
                    "The ground truth: a table of points, a label image or annotations")
        ->type_name("FILE");
    command
        .add_option("--region", flags.region,
                    "The rectangle in which the ground truth is complete (default: the whole "
                    "image), or the word marks to judge only its objects")
        ->type_name("X0,Y0,X1,Y1");
    command.add_option("--images", flags.images, "The folder of the detections' images")
        ->type_name("DIR");
    addAssignments(command, flags.assignments);
}

} // namespace voxcaliper::cli
