#include "app/cli/flags.h"

#include "engine/catalog.h"
#include "engine/text.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/memory_limits.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::cli {

namespace {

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

std::filesystem::path resolved(const std::string& path) {
    std::error_code ignored; // The write will name what is wrong with the path.
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

void addDoubtFlags(CLI::App& command, Answers& answers) {
    for (const Doubt* doubt : doubts()) {
        const std::string flag = "--" + doubt->key;
        const auto store = [&answers, doubt](const std::string& value) {
            answers[doubt->key] = value;
        };
        std::vector<std::string> values;
        std::ranges::transform(doubt->answers, std::back_inserter(values), &Doubt::Answer::value);
        if (values.size() == 1) {
            command.add_flag_callback(flag, std::bind_front(store, values.front()), doubt->help);
        } else {
            command.add_option_function<std::string>(flag, store, doubt->help)
                ->check(CLI::IsMember(values));
        }
    }
}

} // namespace

CLI::App& addCommand(CLI::App& app, Invocation& invocation, const std::string& name,
                     const std::string& help, const std::function<Report(const Call&)>& run) {
    constexpr int mostThreads = 4096;
    CLI::App& command = *app.add_subcommand(name, help);

    command.add_option("--device", invocation.call.device, "Where to compute")
        ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
    command.add_option_function<int>("--threads", limitThreads, "The most CPU threads to use")
        ->check(CLI::Range(1, mostThreads));
    const auto limitMemory = [](Index megabytes) { platform::limitMemory(megabytes * 1'000'000); };
    command.add_option_function<Index>("--memory", limitMemory, "The most host memory to hold")
        ->type_name("MB")
        ->check(CLI::Range(Index{1}, Index{1'000'000'000}));
    command
        .add_option("--save-project", invocation.call.project,
                    "Also save this call as a .voxcal project")
        ->type_name("FILE");
    command.add_flag("--overwrite-input", invocation.call.mayOverwriteInput,
                     "Let an output replace a file that was read");
    command.add_flag("--json", invocation.wantsJson, "Print the result as one JSON object");
    command.add_flag("--quiet", invocation.isQuiet, "Print only errors, and JSON if asked for");
    addDoubtFlags(command, invocation.call.source.options.answers);
    command.callback([&invocation, &command, run] {
        for (const CLI::Option* option : command.parse_order()) {
            invocation.call.flags.insert(option->get_name());
        }
        invocation.run = [&invocation, run] { return run(invocation.call); };
    });
    return command;
}

void addAssignments(CLI::App& command, Call& call) {
    command.add_option("--set", call.assignments, "Give a parameter a value")
        ->type_name("STEP.KEY=VALUE")
        ->allow_extra_args(false);
}

std::optional<ParamValue> parseFlag(const std::string& flag, const Param& param,
                                    const std::string& text) {
    try {
        return parseValue(param, text);
    } catch (const Error& error) {
        throw CLI::ValidationError(flag, error.what());
    }
}

void addCalibrationFlags(CLI::App& command, Calibration& calibration) {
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
    addCalibrationFlags(command, source.calibration);
    command.add_option("--channel", source.channel, "Use only this channel, from 0")
        ->check(fromZero);
    command.add_option("--time", source.options.time, "The time point, from 0")->check(fromZero);
    command
        .add_option("--series", source.options.series,
                    "The series of a folder, a DICOM file or a TIFF file, from 0")
        ->check(fromZero);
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

void addMaskFlags(CLI::App& command, Call& call, bool isOther) {
    const auto add = [&](const std::string& operation, const std::string& help) {
        const std::string flag = (isOther ? "--other-" : "--") + operation;
        const auto store = [&call, isOther, flag, operation](const std::string& text) {
            (isOther ? call.otherMasking : call.masking) = operation;
            (isOther ? call.otherMaskingValue : call.maskingValue) =
                operation == "threshold" && text == "otsu"
                    ? ParamValue(text)
                    : parseFlag(flag, operationNamed(operation).params.front(), text);
        };
        return command.add_option_function<std::string>(
            flag, store, (isOther ? "The second mask is " : "The mask is ") + help);
    };
    CLI::Option* label = add("label", "this label, or the segment of this name");
    CLI::Option* level = add(
        "threshold", "the values above this; auto finds a level, and otsu is Otsu's on all values");
    label->type_name("N")->excludes(level->type_name("T"));
}

void addOperationFlags(CLI::App& command, Call& call, const Operation& operation,
                       std::string_view onlyKey) {
    for (const Param& param : operation.params) {
        if (!onlyKey.empty() && param.key != onlyKey) {
            continue;
        }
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

} // namespace voxcaliper::cli
