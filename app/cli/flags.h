#pragma once

#include "app/cli/call.h"
#include "engine/graph/document.h"

namespace voxcaliper::cli {

/// Nothing for "auto". Text that is no valid value is a wrong call.
std::optional<ParamValue> parseFlag(const std::string& flag, const Param& param,
                                    const std::string& text);

/// --spacing and --unit.
void addCalibrationFlags(CLI::App& command, Calibration& calibration);

/// --task.
void addTaskFlag(CLI::App& command, std::string& task, const std::string& help);

/// --set.
void addAssignments(CLI::App& command, std::vector<std::string>& assignments);

/// A file, and the flags that choose and calibrate its picture.
struct InputFlags {
    std::filesystem::path path;
    ReadOptions options;
    std::optional<int> channel;
    Calibration calibration;
    /// The image that a segmentation belongs to; empty for none.
    std::filesystem::path reference;

    void addTo(CLI::App& command, const std::string& name);
    Source source(const Call& call) const;
    /// With no steps. The file is its last source.
    Document document(const Call& call) const;
};

/// How a mask is made of a file.
struct MaskFlags {
    /// Empty where no flag says; otherwise with the value of its first parameter.
    std::string operation;
    std::optional<ParamValue> value;

    /// The flags of a second mask begin with "other-".
    void addTo(CLI::App& command, bool isOther = false);
    /// Adds the step, which with no flag takes all labels, and returns its mask.
    Ref addStep(Pipeline& pipeline, const Ref& role) const;
};

/// Where each output goes, by a name. No two may be the same file.
struct OutputFlags {
    static constexpr const char* main = "";
    static constexpr const char* model = "model";

    std::map<std::string, std::string> paths;

    CLI::Option* add(CLI::App& command, const std::string& flag, const std::string& name,
                     const std::string& help);
    CLI::Option* addMain(CLI::App& command, const std::string& help) {
        return add(command, "-o,--output", main, help);
    }
    const std::string& mainPath() const { return paths.at(main); }
};

/// The parameters, the outputs and the hand work of a command's steps.
struct StepFlags {
    /// By key, which no two steps of one command share.
    Settings settings;
    OutputFlags outputs;

    std::vector<Edit> edits;

    /// Every parameter becomes a flag. One that switches an output on takes that output's path.
    void addTo(CLI::App& command, const Operation& operation, std::string_view onlyKey = {});
    /// --edit, for an operation that takes hand work.
    void addEditsTo(CLI::App& command, const Operation& operation);
};

} // namespace voxcaliper::cli
