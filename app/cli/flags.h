#pragma once

#include "app/cli/commands.h"

#include <CLI/CLI.hpp>

/// The flags that several commands share. Each fills its part of the call.
namespace voxcaliper::cli {

struct Invocation {
    Call call{.source = Source::ofFile({})};
    bool wantsJson = false;
    bool isQuiet = false;
    std::function<Report()> run;
};

/// With the flags of every command.
CLI::App& addCommand(CLI::App& app, Invocation& invocation, const std::string& name,
                     const std::string& help, const std::function<Report(const Call&)>& run);

void addAnnotationCommands(CLI::App& app, Invocation& invocation);
void addDetectionCommands(CLI::App& app, Invocation& invocation);
void addStudyCommands(CLI::App& app, Invocation& invocation);
void addSweep(CLI::App& app, Invocation& invocation);

/// --set.
void addAssignments(CLI::App& command, Call& call);

/// Nothing for "auto". Text that is no valid value is a wrong call.
std::optional<ParamValue> parseFlag(const std::string& flag, const Param& param,
                                    const std::string& text);

/// The input, under `name`, and the flags that choose and calibrate its picture.
void addSourceFlags(CLI::App& command, const std::string& name, Call& call);

CLI::Option* addOutput(CLI::App& command, Call& call, const std::string& flag,
                       const std::string& port, const std::string& help);

/// The flags of a second mask begin with "other-".
void addMaskFlags(CLI::App& command, Call& call, bool isOther = false);

/// Every parameter becomes a flag. One that switches an output on takes that output's path.
void addOperationFlags(CLI::App& command, Call& call, const Operation& operation,
                       std::string_view onlyKey = {});

/// --spacing and --unit.
void addCalibrationFlags(CLI::App& command, Calibration& calibration);

} // namespace voxcaliper::cli
