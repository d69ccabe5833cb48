#include "engine/tuning/sweep.h"

#include "app/cli/detections.h"
#include "app/cli/flags.h"
#include "engine/detections/images.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/project.h"
#include "engine/source_files.h"
#include "engine/source_units.h"
#include "engine/study/results.h"
#include "engine/text.h"
#include "engine/timing.h"
#include "engine/tuning/examples.h"

#include <CLI/Error.hpp>

namespace voxcaliper::cli {

namespace {

/// What the call says of its image goes before what a project has stored.
void takeFlags(Source& stored, const Call& call) {
    const Source& given = call.source;
    stored.channel = given.channel ? given.channel : stored.channel;
    stored.options.time = call.flags.contains("--time") ? given.options.time : stored.options.time;
    if (given.options.series && given.options.series != stored.options.series) {
        throw CLI::ValidationError("--series", "That is another image than the project's.");
    }
}

Project projectToSweep(const Call& call) {
    if (io::hasEnding(call.source.path, projectEnding)) {
        Project project = readProject(call.source.path);
        Document& document = project.document;
        if (document.pipeline.reviewsDetections()) {
            DetectionFiles& files = document.detections;
            if (!call.truth.empty()) {
                files.truth = call.truth;
                document.detectionDigests.truth.clear();
            }
            files.images = call.images.empty() ? files.images : call.images;
        } else {
            document.changeItem([&](Item& item) {
                takeFlags(item.sources.front(), call);
                giveAnswers(item, call.source.options.answers);
            });
            recalibrate(document, call.source.calibration, {});
        }
        return project;
    }
    if (call.task == "detections" || (call.task.empty() && holdsDetections(call.source.path))) {
        return {documentOfDetections(call)};
    }
    const Task& task = taskNamed(call.task.empty() ? "circles" : call.task);
    return {{.task = task.id, .pipeline = task.pipeline, .items = Items({{{call.source}}})}};
}

std::vector<std::string> noticesOfIdleFlags(const Call& call, const Document& document) {
    std::vector<std::string> notices;
    const auto note = [&](const std::string& flag, const char* reason) {
        if (call.flags.contains(flag)) {
            notices.push_back(flag + " is not used: " + reason);
        }
    };
    if (call.task != document.task) {
        note("--task", "a project keeps its own steps.");
    }
    if (document.pipeline.reviewsDetections()) {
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
        throw Error("--region is X0,Y0,X1,Y1, or marks.");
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
std::vector<SweepRange> rangesOf(const Call& call, Document& document) {
    std::vector<SweepRange> ranges;
    try {
        for (const std::string& assignment : call.assignments) {
            document.pipeline.set(assignment);
        }
        for (const std::string& text :
             call.ranges.empty() ? taskNamed(document.task).tuned : call.ranges) {
            ranges.push_back(parseSweepRange(document.pipeline, text));
        }
        if (call.ranges.empty()) {
            std::erase_if(ranges, [&](const SweepRange& range) {
                return !matters(range, document.pipeline);
            });
        }
        if (Item scratch; !call.region.empty()) {
            setRegion(scratch, call.region);
        }
        checkSweepRanges(ranges);
    } catch (const Error& error) {
        throw CLI::ValidationError(error.what());
    }
    return ranges;
}

void addExamples(const Call& call, Work& work, Document& document) {
    if (!call.truth.empty() && !document.pipeline.reviewsDetections()) {
        if (document.pipeline.lastOutput(Kind::Objects).empty()) {
            throw Error(
                "These steps find no objects, so there is nothing to compare with --truth.");
        }
        document.items.replace(document.currentItem,
                               withExamplesFrom(call.truth, work.evaluator(), work.cpu()));
    }
    if (!call.region.empty() && !document.pipeline.reviewsDetections()) {
        document.changeItem([&](Item& item) { setRegion(item, call.region); });
    }
    if (!call.project.empty() && document.isEmpty()) {
        document.items = itemsFor(*work.evaluator().detections(), document.detections).items;
        if (document.isEmpty()) {
            throw Error("A project needs the detections' images; --images says where they are.");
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
        report.notices.push_back("The best setting has " + name +
                                 " at auto, unlike the table's rows.");
    }
    addNumbers(report, grid.cells[best].numbers);
}

} // namespace

Report sweep(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    Project project = projectToSweep(call);
    Document& document = project.document;
    const std::vector<SweepRange> ranges = rangesOf(call, document);
    checkTableWritable(path);
    checkLandmarks(document);
    // Whether the project may be saved is known only once it has its examples.
    Call unsaved = call;
    unsaved.project.clear();
    Work work(unsaved, document, chooseDevice(call.device));
    work.checkIsNoInput(path);
    const std::vector<std::string> changes = identifyDetections(document, work.device());
    if (!document.detections.isEmpty()) {
        work.evaluator().detections(); // Reading is not part of the time.
    }
    addExamples(call, work, document);
    checkMaySave(call, document);

    Evaluator evaluator = work.evaluator().over(document, 0, 1);
    const auto start = std::chrono::steady_clock::now();
    const Sweep grid = runSweep(evaluator, ranges, work.device());
    Report report{.fields = {{"settings", grid.cells.size()}, {"best", nullptr}},
                  .notices = work.evaluator().notices()};
    const double spent = millisecondsSince(start);
    addNotices(report.notices, changes);
    addNotices(report.notices, noticesOfIdleFlags(call, document));
    if (const std::optional<std::size_t> best = grid.winner().best()) {
        reportBest(grid.winner(), *best, report);
        grid.adoptBest(document.pipeline);
    } else if (!call.truth.empty()) {
        report.notices.emplace_back("No setting finds any of the true objects.");
    }
    work.reportDevice(report);
    report.fields["compute_ms"] = spent;
    writeTable(path, grid.table());
    if (!call.project.empty() && document.detections.isEmpty()) {
        // Corrections keep the hash of the image that they were made on.
        const Items items = document.items;
        if (!identifySources(document, evaluator, work.device()).empty()) {
            document.items = items;
        }
    }
    saveIfAsked(call, project);
    return report;
}

void addSweep(CLI::App& app, Invocation& invocation) {
    Call& call = invocation.call;
    CLI::App& command = addCommand(app, invocation, "sweep",
                                   "Try a grid of settings, and name the best for a truth.", sweep);
    addSourceFlags(command, "INPUT", call);
    command.remove_option(command.get_option("--reference"));
    command.get_option("INPUT")->description("A project, an image, or a detector's results");
    command.get_option("--save-project")->description("Also save a project, with the best setting");
    addOutput(command, call, "-o,--output", Ref(mainRole), "The .csv file to write")->required();
    std::vector<std::string> ids;
    std::ranges::transform(tasks(), std::back_inserter(ids), &Task::id);
    command.add_option("--task", call.task, "The steps for an image; circles by default")
        ->check(CLI::IsMember(ids));
    command.add_option("--vary", call.ranges, "A parameter, and perhaps its values; once or twice")
        ->type_name("STEP.KEY[=FROM:TO[:COUNT]|=A,B,C]")
        ->allow_extra_args(false);
    command.add_option("--truth", call.truth, "The true objects")->type_name("FILE");
    command
        .add_option("--region", call.region,
                    "Where the truth is whole, if not everywhere; marks for its objects alone")
        ->type_name("X0,Y0,X1,Y1");
    command.add_option("--images", call.images, "The folder of the detections' images")
        ->type_name("DIR");
    addAssignments(command, call);
}

} // namespace voxcaliper::cli
