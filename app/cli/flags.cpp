#include "app/cli/flags.h"
#include "engine/catalog.h"
#include "engine/data/text.h"
#include "engine/sources/sources.h"
#include "engine/tasks/switching.h"
#include "kernels/runtime/error.h"
#include <fmt/ranges.h>
#include <sstream>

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

/// ACTION:X,Y[,Z]:X,Y[,Z]..., where a lone number is the radius.
Edit parseEdit(const std::string& text) {
    const Param number{.label = "Each number of an edit", .limits = {-1e8, 1e8}};
    std::istringstream parts(text);
    Edit edit;
    std::getline(parts, edit.action, ':');
    for (std::string part; std::getline(parts, part, ':');) {
        std::vector<double> numbers;
        std::istringstream words(part);
        for (std::string word; std::getline(words >> std::ws, word, ',');) {
            numbers.push_back(std::get<double>(parseFlag("--edit", number, word).value_or(0.0)));
        }
        if (numbers.empty() || numbers.size() > 3 || (numbers.size() == 1 && numbers[0] < 0)) {
            throw CLI::ValidationError(
                "--edit", "Give each point as X,Y or X,Y,Z, and a radius as one number from 0.");
        }
        if (numbers.size() == 1) {
            edit.radius = numbers[0];
        } else {
            edit.points.push_back({numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 0});
        }
    }
    if (edit.points.empty()) {
        throw CLI::ValidationError("--edit",
                                   "Give an action and its points, such as rectangle:10,10:40,30.");
    }
    return edit;
}

} // namespace

void addTaskFlag(CLI::App& command, std::string& task, const std::string& help) {
    std::vector<std::string> ids;
    std::ranges::transform(tasks(), std::back_inserter(ids), &Task::id);
    command.add_option("--task", task, help)->check(CLI::IsMember(ids));
}

void addAssignments(CLI::App& command, std::vector<std::string>& assignments) {
    command.add_option("--set", assignments, "Set a parameter of a step; may be repeated")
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
                                          "The pixel or voxel size; overrides the file's")
        ->type_name("X,Y[,Z]");
    command
        .add_option_function<std::string>(
            "--unit", setUnit,
            "The unit of the spacing: nm, um, mm, cm, m or px; overrides the file's")
        ->type_name("U");
}

void InputFlags::addTo(CLI::App& command, const std::string& name) {
    const CLI::Range fromZero(0, std::numeric_limits<int>::max(), "");
    command.add_option(name, path, "An image file, or a folder of DICOM files or numbered slices")
        ->required();
    command.add_option("--reference", reference, "The image that a segmentation was drawn on")
        ->type_name("IMAGE");
    addCalibrationFlags(command, calibration);
    command.add_option("--channel", channel, "The channel to use, counted from 0")->check(fromZero);
    command.add_option("--time", options.time, "The time point, counted from 0")->check(fromZero);
    command
        .add_option("--series", options.series,
                    "The series or scene of a folder or file that holds several, counted from 0")
        ->check(fromZero);
}

Source InputFlags::source(const Call& call) const {
    Source made = fileSource(path, options);
    made.options.answers = call.answers;
    made.channel = channel;
    made.calibration = calibration;
    return made;
}

Document InputFlags::document(const Call& call) const {
    Item item;
    if (!reference.empty()) {
        item.addSource(fileSource(reference, {.answers = call.answers}));
    }
    item.addSource(source(call));
    return documentFor("view", Items({item}));
}

CLI::Option* OutputFlags::add(CLI::App& command, const std::string& flag, const std::string& name,
                              const std::string& help) {
    const auto store = [this, flag, name](const std::string& path) {
        for (const std::string& other : paths | std::views::values) {
            if (resolved(other) == resolved(path)) {
                throw CLI::ValidationError(flag, "Each output needs a file of its own.");
            }
        }
        paths[name] = path;
    };
    return command.add_option_function<std::string>(flag, store, help)->type_name("OUT");
}

void MaskFlags::addTo(CLI::App& command, bool isOther) {
    const auto add = [&](const std::string& id, const std::string& help) {
        const std::string flag = (isOther ? "--other-" : "--") + id;
        const auto store = [this, flag, id](const std::string& text) {
            operation = id;
            const std::vector<std::string>& methods =
                operationNamed("threshold").findParam("method")->choices;
            value = id == "threshold" && std::ranges::count(methods, text) > 0
                        ? ParamValue(text)
                        : parseFlag(flag, operationNamed(id).params.front(), text);
        };
        return command.add_option_function<std::string>(
            flag, store, (isOther ? "Make the second mask from " : "Make the mask from ") + help);
    };
    CLI::Option* label = add("label", "this label, or the segment of this name");
    CLI::Option* level = add("threshold", "the values above this; auto chooses the threshold, and "
                                          "otsu, li, triangle, yen and mean name a method");
    label->type_name("N")->excludes(level->type_name("T"));
}

Ref MaskFlags::addStep(Pipeline& pipeline, const Ref& role) const {
    const Operation& maker = operationNamed(operation.empty() ? "nonzero" : operation);
    const std::string id = pipeline.add(maker);
    pipeline.connect(id, maker.inputs.front().key, role);
    if (operation == "threshold" && value && std::holds_alternative<std::string>(*value)) {
        pipeline.set(id, "method", value);
    } else if (value) {
        pipeline.set(id, maker.params.front().key, value);
    }
    return pipeline.step(id).mainOutput();
}

void StepFlags::addTo(CLI::App& command, const Operation& operation, std::string_view onlyKey) {
    for (const Param& param : operation.params) {
        if (!onlyKey.empty() && param.key != onlyKey) {
            continue;
        }
        const std::string flag = "--" + param.key;
        if (std::ranges::count(operation.outputs, param.key, &Port::key) > 0) {
            outputs.add(command, flag, param.key, param.help);
        } else if (param.kind == ParamKind::Flag) {
            command.add_flag_callback(flag, [&] { settings[param.key] = true; }, param.help);
            if (param.suggestChoice || std::get<bool>(param.initial)) {
                command.add_flag_callback(
                    "--no-" + param.key, [&] { settings[param.key] = false; },
                    "The opposite of " + flag);
            }
        } else {
            const auto store = [this, &param, flag](const std::string& text) {
                if (const auto value = parseFlag(flag, param, text)) {
                    settings[param.key] = *value;
                }
            };
            command.add_option_function<std::string>(flag, store, param.help)
                ->type_name(param.kind == ParamKind::Text ? "TEXT"
                            : param.choices.empty()       ? "N"
                                                          : '{' + listed(param.choices) + '}');
        }
    }
}

void StepFlags::addEditsTo(CLI::App& command, const Operation& operation) {
    const auto port = std::ranges::find(operation.attached, Kind::HandWork, &Port::kind);
    if (port == operation.attached.end()) {
        return;
    }
    std::vector<std::string> verbs;
    for (const ToolSpec& tool : operation.tools) {
        if (tool.port == port->key) {
            std::ranges::copy(tool.verbs.empty() ? std::vector{tool.verb()} : tool.verbs,
                              std::back_inserter(verbs));
        }
    }
    const std::string owner = port->type.empty() ? operation.id : port->type;
    const std::string actions = verbs.empty() ? "ruler" : fmt::to_string(fmt::join(verbs, ", "));
    const auto store = [=, this](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            Edit& edit = edits.emplace_back(parseEdit(text));
            edit.step = owner;
            if (!verbs.empty() && std::ranges::count(verbs, edit.action) == 0) {
                throw CLI::ValidationError("--edit", "The actions are: " + actions + '.');
            }
        }
    };
    command
        .add_option_function<std::vector<std::string>>(
            "--edit", store, port->label + "; may be repeated. The actions are: " + actions)
        ->type_name("ACTION:X,Y[,Z]:...")
        ->allow_extra_args(false);
}

} // namespace voxcaliper::cli
