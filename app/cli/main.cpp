#include "app/cli/flags.h"
#include "engine/catalog.h"
#include "engine/device_choice.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/platform.h"

#include <iostream>

namespace voxcaliper::cli {

namespace {

constexpr int exitBadInput = 1;
constexpr int exitWrongCall = 2;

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
    } else {
        addOutput(command, call, "-o,--output", Ref(mainRole), "A .csv with a row for each label")
            ->excludes("--label", "--threshold", "--other-label", "--other-threshold");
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
    for (const char* key : {"zeros", "surface"}) {
        addOperationFlags(command, call, operationNamed("measure"), key);
    }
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
    if (invocation.call.device == "auto" && report.fields.value("device", "") == "cpu" &&
        !whyNoCard().empty()) {
        report.fields["device_reason"] = whyNoCard();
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
    } catch (const std::bad_alloc&) {
        std::cerr << "There is not enough memory.\n";
        return voxcaliper::cli::exitBadInput;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        const bool isWrongCall = dynamic_cast<const CLI::ParseError*>(&error) != nullptr;
        return isWrongCall ? voxcaliper::cli::exitWrongCall : voxcaliper::cli::exitBadInput;
    }
}
