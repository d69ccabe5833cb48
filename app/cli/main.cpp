#include "app/cli/commands.h"
#include "engine/catalog.h"
#include "engine/text.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"

#include <CLI/CLI.hpp>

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

std::optional<ParamValue> parseFlag(const std::string& flag, const Param& param,
                                    const std::string& text) {
    try {
        return parseValue(param, text);
    } catch (const Error& error) {
        throw CLI::ValidationError(flag, error.what());
    }
}

std::vector<double> parseSpacing(const std::string& text) {
    const Param part{.label = "Each spacing", .limits = {1e-12, 1e12}};
    std::vector<double> spacing;
    std::istringstream parts(text);
    for (std::string word; std::getline(parts >> std::ws, word, ',');) {
        spacing.push_back(std::get<double>(parseFlag("--spacing", part, word).value_or(0.0)));
    }
    if (spacing.size() < 2 || spacing.size() > 3 || std::ranges::min(spacing) == 0) {
        throw CLI::ValidationError("--spacing", "Give X,Y or X,Y,Z, such as 0.5,0.5,2.");
    }
    return spacing;
}

std::string parseUnit(const std::string& text) {
    const std::optional<std::string> unit = standardUnit(text);
    if (!unit) {
        throw CLI::ValidationError("--unit", "Give nm, um, mm, cm, m or px.");
    }
    return *unit;
}

void addSourceFlags(CLI::App& command, const std::string& name, Call& call) {
    Source& source = call.source;
    const CLI::Range fromZero(0, std::numeric_limits<int>::max(), "");
    command
        .add_option(name, source.path,
                    "An image file, or a folder of DICOM files or numbered slices")
        ->required();
    command.add_option("--reference", call.reference, "The image that a segmentation was drawn on")
        ->type_name("IMAGE");
    Calibration& calibration = source.calibration;
    const auto setSpacing = [&](const std::string& text) {
        calibration.spacing = parseSpacing(text);
    };
    const auto setUnit = [&](const std::string& text) { calibration.unit = parseUnit(text); };
    command
        .add_option_function<std::string>("--spacing", setSpacing,
                                          "The voxel size, in place of the file's")
        ->type_name("X,Y[,Z]");
    command
        .add_option_function<std::string>("--unit", setUnit,
                                          "The spacing's unit, in place of the file's")
        ->type_name("U");
    command.add_option("--channel", source.channel, "Use only this channel, from 0")
        ->check(fromZero);
    command.add_option("--time", source.options.time, "The time point, from 0")->check(fromZero);
    command
        .add_option("--series", source.options.series,
                    "The series of a folder or TIFF file, from 0")
        ->check(fromZero);
}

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
    command.callback([&invocation, run] {
        invocation.run = [&invocation, run] { return run(invocation.call); };
    });
    return command;
}

std::filesystem::path resolved(const std::string& path) {
    std::error_code ignored; // The write will name what is wrong with the path.
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

CLI::Option* addOutput(CLI::App& command, Call& call, const std::string& flag,
                       const std::string& port, const std::string& help) {
    const auto store = [&call, flag, port](const std::string& path) {
        for (const auto& [otherPort, otherPath] : call.outputs) {
            if (resolved(otherPath) == resolved(path)) {
                throw CLI::ValidationError(flag, "Each output needs a file of its own.");
            }
        }
        call.outputs[port] = path;
    };
    return command.add_option_function<std::string>(flag, store, help)->type_name("OUT");
}

/// The flags of a second mask begin with "other-".
void addMaskFlags(CLI::App& command, Call& call, bool isOther = false) {
    const auto add = [&](const std::string& operation, const std::string& help) {
        const std::string flag = (isOther ? "--other-" : "--") + operation;
        const auto store = [&call, isOther, flag, operation](const std::string& text) {
            (isOther ? call.otherMasking : call.masking) = operation;
            (isOther ? call.otherMaskingValue : call.maskingValue) =
                parseFlag(flag, operationNamed(operation).params.front(), text);
        };
        return command.add_option_function<std::string>(
            flag, store, (isOther ? "The second mask is " : "The mask is ") + help);
    };
    CLI::Option* label = add("label", "this label, or the segment of this name");
    CLI::Option* level = add("threshold", "the values above this; auto takes Otsu's");
    label->type_name("N")->excludes(level->type_name("T"));
}

/// Every parameter becomes a flag. One that switches an output on takes that output's path.
void addOperationFlags(CLI::App& command, Call& call, const Operation& operation) {
    for (const Param& param : operation.params) {
        const std::string flag = "--" + param.key;
        if (std::ranges::count(operation.outputs, param.key, &Port::key) > 0) {
            addOutput(command, call, flag, param.key, param.help);
        } else if (param.kind == ParamKind::Flag) {
            command.add_flag_callback(flag, [&] { call.settings[param.key] = true; }, param.help);
        } else {
            const auto store = [&call, &param, flag](const std::string& text) {
                if (const auto value = parseFlag(flag, param, text)) {
                    call.settings[param.key] = *value;
                }
            };
            command.add_option_function<std::string>(flag, store, param.help)
                ->type_name(param.choices.empty() ? "N" : '{' + listed(param.choices) + '}');
        }
    }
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

/// A task that ends in a count is a command, with the flags of all its steps.
void addObjectTasks(CLI::App& app, Invocation& invocation) {
    for (const Task& task : tasks()) {
        const std::vector<Step>& steps = task.pipeline.steps();
        if (steps.empty() || steps.back().operation->takes != Takes::BallsAndRegions) {
            continue;
        }
        CLI::App& command =
            addCommand(app, invocation, task.id, task.question,
                       [&task](const Call& parsed) { return runTask(task, parsed); });
        addSourceFlags(command, "IMAGE", invocation.call);
        command.remove_option(command.get_option("--reference"));
        addOutput(command, invocation.call, "-o,--output", Ref(mainRole), "The .csv file to write")
            ->required();
        for (const Step& step : steps) {
            addOperationFlags(command, invocation.call, *step.operation);
        }
    }
}

void addSuppression(CLI::App& app, Invocation& invocation) {
    Call& call = invocation.call;
    CLI::App& command = addCommand(
        app, invocation, "nms", "Suppress overlapping boxes in COCO results.", suppressDetections);
    command.remove_option(command.get_option("--save-project"));
    command.add_option("DETECTIONS", call.source.path, "A COCO results file")->required();
    addOutput(command, call, "-o,--output", Ref(mainRole), "The .json file to write")->required();
    const auto addNumber = [&](const Param& param, auto& target) {
        const auto store = [&target, param](const std::string& text) {
            if (const auto value = parseFlag(param.key, param, text)) {
                target = static_cast<std::decay_t<decltype(target)>>(std::get<double>(*value));
            }
        };
        command.add_option_function<std::string>(param.key, store, param.help)->type_name("N");
    };
    addNumber({.key = "--iou",
               .label = "The overlap",
               .help = "The intersection over union that two boxes may have; 0.5 by default",
               .limits = {0, 1}},
              call.filter.maxOverlap);
    addNumber({.key = "--score", .label = "The score", .help = "The lowest score to keep"},
              call.filter.minScore);
    addNumber({.key = "--max",
               .label = "The count",
               .help = "The most records to keep of each image",
               .limits = {0, 1e15}},
              call.filter.mostPerImage);
    command.add_flag("--class-agnostic", call.filter.isClassAgnostic,
                     "Let boxes of different categories suppress each other");
    command.add_option("--overlap", "What overlaps")->check(CLI::IsMember({"box"}));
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

    CLI::App& runner = addCommand(app, invocation, "run",
                                  "Compute a project, and write its numbers and maps.", runProject);
    runner.add_option("PROJECT", call.source.path, "A .voxcal file")->required();
    addOutput(runner, call, "-o,--output", Ref(mainRole), "The folder to write into")
        ->type_name("DIR")
        ->required();
    runner.add_option("--set", call.assignments, "Give a parameter a value")
        ->type_name("STEP.KEY=VALUE")
        ->allow_extra_args(false);
    runner.add_option("--locate", call.places, "A moved source, or the folder that now holds it")
        ->type_name("PATH")
        ->allow_extra_args(false);
    runner.add_flag("--all-times", call.wantsAllTimes,
                    "Also write the numbers and tables of every time point");

    for (const Operation& operation : catalog()) {
        if (std::ranges::count(operation.inputs, Kind::Mask, &Port::kind) ==
            std::ssize(operation.inputs)) {
            addMaskCommand(app, invocation, operation);
        }
    }
    addMeasurement(app, invocation);
    addObjectTasks(app, invocation);
    addSuppression(app, invocation);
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
        return voxcaliper::cli::exitBadInput;
    }
}
