#include "app/cli/flags.h"

#include "engine/catalog.h"
#include "engine/text.h"
#include "kernels/runtime/error.h"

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

} // namespace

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
                    "The series of a folder or TIFF file, from 0")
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
                parseFlag(flag, operationNamed(operation).params.front(), text);
        };
        return command.add_option_function<std::string>(
            flag, store, (isOther ? "The second mask is " : "The mask is ") + help);
    };
    CLI::Option* label = add("label", "this label, or the segment of this name");
    CLI::Option* level = add("threshold", "the values above this; auto takes Otsu's");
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
