#include "app/cli/flags.h"
#include "engine/catalog.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"

#include <iostream>

namespace voxcaliper::cli {

namespace {

constexpr int exitBadInput = 1;
constexpr int exitWrongCall = 2;

struct Invocation {
    Call call{.source = Source::ofFile({})};
    bool wantsJson = false;
    bool isQuiet = false;
    std::function<Report()> run;
};

CLI::App& addCommand(CLI::App& app, Invocation& invocation, const std::string& name,
                     const std::string& help, const std::function<Report(const Call&)>& run) {
    constexpr int mostThreads = 4096;
    CLI::App& command = *app.add_subcommand(name, help);

    command.add_option("--device", invocation.call.device, "Where to compute")
        ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
    command.add_option_function<int>("--threads", limitThreads, "The most CPU threads to use")
        ->check(CLI::Range(1, mostThreads));
    command
        .add_option("--save-project", invocation.call.project,
                    "Also save this call as a .voxcal project")
        ->type_name("FILE");
    command.add_flag("--overwrite-input", invocation.call.mayOverwriteInput,
                     "Let an output replace a file that was read");
    command.add_flag("--json", invocation.wantsJson, "Print the result as one JSON object");
    command.add_flag("--quiet", invocation.isQuiet, "Print only errors, and JSON if asked for");
    command.callback([&invocation, &command, run] {
        for (const CLI::Option* option : command.parse_order()) {
            invocation.call.flags.insert(option->get_name());
        }
        invocation.run = [&invocation, run] { return run(invocation.call); };
    });
    return command;
}

/// An operation on one or two masks needs no more than that to be a command.
void addMaskCommand(CLI::App& app, Invocation& invocation, const Operation& operation) {
    Call& call = invocation.call;
    const bool hasTwo = operation.inputs.size() == 2;
    CLI::App& command =
        addCommand(app, invocation, operation.id, operation.help, [&, hasTwo](const Call& parsed) {
            return hasTwo ? measureMasks(operation, parsed) : measureMask(operation, parsed);
        });
    const auto nameOf = [&](int input) {
        std::string name = operation.inputs.at(input).key;
        std::ranges::transform(name, name.begin(), [](char letter) { return letter - 'a' + 'A'; });
        return name;
    };
    addSourceFlags(command, nameOf(0), call);
    addMaskFlags(command, call);
    if (hasTwo) {
        command.add_option(nameOf(1), call.other, "Likewise, on any grid")->required();
        addMaskFlags(command, call, true);
        command.add_option("--other-channel", call.otherChannel, "The second file's channel")
            ->check(CLI::NonNegativeNumber);
    }
    if (const Kind kind = operation.outputs.front().kind; kind != Kind::NumberList) {
        addOutput(command, call, "-o,--output", Ref(mainRole), "The file to write")
            ->required(!hasTwo || kind == Kind::Mask);
    }
    addOperationFlags(command, call, operation);
}

void addMeasurement(CLI::App& app, Invocation& invocation) {
    Call& call = invocation.call;
    CLI::App& command =
        addCommand(app, invocation, "measure", operationNamed("measure").help, measureLabels);
    addSourceFlags(command, "LABELS", call);
    command.add_option("--image", call.other, "The image whose values are measured, on any grid")
        ->type_name("FILE")
        ->excludes("--reference");
    addOutput(command, call, "-o,--output", Ref(mainRole), "The .csv file to write")->required();
}

/// With the flags of all its steps.
void addTaskCommand(CLI::App& app, Invocation& invocation, const Task& task,
                    const std::string& output) {
    CLI::App& command = addCommand(app, invocation, task.id, task.question,
                                   [task](const Call& parsed) { return runTask(task, parsed); });
    addSourceFlags(command, "IMAGE", invocation.call);
    command.remove_option(command.get_option("--reference"));
    addOutput(command, invocation.call, "-o,--output", Ref(mainRole), output)->required();
    for (const Step& step : task.pipeline.steps()) {
        addOperationFlags(command, invocation.call, *step.operation);
    }
}

/// A task that ends in a count is a command, and so are superpixels.
void addTaskCommands(CLI::App& app, Invocation& invocation) {
    for (const Task& task : tasks()) {
        const std::vector<Step>& steps = task.pipeline.steps();
        if (!steps.empty() && steps.back().operation->takes == Takes::BallsAndRegions) {
            addTaskCommand(app, invocation, task, "The .csv file to write");
        }
    }
    const Operation& operation = operationNamed("superpixels");
    Task lone{.id = operation.id, .question = operation.help};
    lone.pipeline.add(operation);
    addTaskCommand(app, invocation, lone, "The labels to write");
}

void addAnnotationCommands(CLI::App& app, Invocation& invocation) {
    constexpr int largestBox = 4096;
    Call& call = invocation.call;
    CLI::App& raster =
        addCommand(app, invocation, "rasterize",
                   "Turn annotations into run lengths, or into a label image.", rasterize);
    raster.remove_option(raster.get_option("--save-project"));
    raster.add_option("ANNOTATIONS", call.source.path, "A COCO, labelme or YOLO file")->required();
    addOutput(raster, call, "-o,--output", Ref(mainRole), "A .json file, or an image")->required();
    raster.add_option("--image", call.imageId, "Only this image's objects")->type_name("ID");
    raster.add_option("--annotation", call.annotationId, "Only this object")->type_name("ID");
    raster.add_option("--box-size", call.boxSize, "Stretch the object's box over M x M pixels")
        ->type_name("M")
        ->check(CLI::Range(1, largestBox));
    raster.add_option("--reference", call.reference, "The image of a YOLO file")
        ->type_name("IMAGE");

    CLI::App& vector = addCommand(app, invocation, "vectorize",
                                  "Turn a label image into COCO annotations.", vectorize);
    addSourceFlags(vector, "LABELS", call);
    addOutput(vector, call, "-o,--output", Ref(mainRole), "The .json file to write")->required();
    using enum CocoOptions::Encoding;
    const auto setEncoding = [&call](const std::string& word) {
        call.coco.encoding = word == "auto" ? Automatic : (word == "rle" ? RunLengths : Polygons);
    };
    vector
        .add_option_function<std::string>("--as", setEncoding,
                                          "auto is polygons unless there are holes")
        ->check(CLI::IsMember({"auto", "polygon", "rle"}));
    const auto setTolerance = [&call](const std::string& text) {
        const Param param{.label = "The tolerance", .limits = {0, maxAxisLength}};
        call.coco.tolerance = std::get<double>(parseFlag("--tolerance", param, text).value_or(0.0));
    };
    vector
        .add_option_function<std::string>("--tolerance", setTolerance,
                                          "Simplify polygons by up to this many pixels")
        ->type_name("PX");
}

void addAssignments(CLI::App& command, Call& call) {
    command.add_option("--set", call.assignments, "Give a parameter a value")
        ->type_name("STEP.KEY=VALUE")
        ->allow_extra_args(false);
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
    runner.add_option("--locate", call.places, "A moved source, or the folder that now holds it")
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

void addCommands(CLI::App& app, Invocation& invocation) {
    Call& call = invocation.call;
    addSourceFlags(
        addCommand(app, invocation, "info", "Describe an image: its grid, type and values.", info),
        "FILE", call);

    CLI::App& converter = addCommand(
        app, invocation, "convert",
        "Write an image in another format, or its labels as surfaces or a table.", convert);
    addSourceFlags(converter, "FILE", call);
    addMaskFlags(converter, call);
    addOutput(converter, call, "-o,--output", Ref(mainRole), "The file to write")->required();

    addStudyCommands(app, invocation);
    for (const Operation& operation : catalog()) {
        if (!operation.inputs.empty() &&
            std::ranges::count(operation.inputs, Kind::Mask, &Port::kind) ==
                std::ssize(operation.inputs)) {
            addMaskCommand(app, invocation, operation);
        }
    }
    addMeasurement(app, invocation);
    addTaskCommands(app, invocation);
    addAnnotationCommands(app, invocation);
    addDetectionCommands(app, invocation);
    addSweep(app, invocation);
}

int run(int argc, char** argv) {
    CLI::App app("Measures images and volumes, exactly and without a display.", "voxcaliper-cli");
    app.set_version_flag("--version", VOXCALIPER_VERSION);
    app.require_subcommand(1);
    Invocation invocation;
    addCommands(app, invocation);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exitWrongCall;
    }
    const bool showsProgress = !invocation.isQuiet && platform::errorOutputIsTerminal();
    Report report;
    {
        const platform::Silence silence;
        if (showsProgress) {
            invocation.call.showProgress = [&](const std::string& text) { silence.say(text); };
        }
        report = invocation.run();
    }
    if (invocation.wantsJson) {
        printJson(report);
    } else if (!invocation.isQuiet) {
        printText(report);
    }
    for (const std::string& notice : report.notices) {
        std::cerr << (invocation.isQuiet ? "" : "Notice: " + notice + '\n');
    }
    for (const std::string& error : report.errors) {
        std::cerr << error << '\n';
    }
    if (!std::cout.flush()) {
        throw Error("Cannot write to standard output.");
    }
    return report.errors.empty() ? 0 : exitBadInput;
}

} // namespace

} // namespace voxcaliper::cli

int main(int argc, char** argv) {
    voxcaliper::io::serveAsDecoderIfAsked(argc, argv);
    try {
        return voxcaliper::cli::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        const bool isWrongCall = dynamic_cast<const CLI::ParseError*>(&error) != nullptr;
        return isWrongCall ? voxcaliper::cli::exitWrongCall : voxcaliper::cli::exitBadInput;
    }
}
