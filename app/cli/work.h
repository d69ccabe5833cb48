#pragma once

#include "app/cli/progress_bar.h"
#include "engine/graph/evaluator.h"
#include "engine/project/project.h"

namespace voxcaliper::cli {

/// Throws Error for an output that is one of the inputs, unless the call allows that.
void checkIsNoInput(const Call& call, const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

/// Throws Error where --save-project could not write the document, or would lose work done by hand.
void checkMaySave(const Call& call, const Document& document);
void saveIfAsked(const Call& call, const Project& project);

/// The commands that compute next to nothing leave the GPU alone, unless it is asked for.
Device idleDevice(const Call& call);

/// One command's document on one device, with its progress on the terminal.
class Work {
public:
    /// Throws Error at once for a project that could not be saved.
    Work(const Call& call, const Document& document, const Device& device);

    Evaluator& evaluator() { return evaluator_; }
    const Document& document() const { return document_; }
    /// These are watched for progress.
    const Device& device() const { return device_; }
    Device cpu() const { return device_.cpu(); }

    void checkIsNoInput(const std::filesystem::path& output);
    /// An image, a transform, or objects or a chart as a table. Returns what the format loses.
    std::vector<std::string> write(const std::filesystem::path& path, const Value& value) const;
    /// If the call asks for it.
    void saveProject();
    /// Adds the numbers, their unit, the device and the time.
    void reportNumbers(Report& report);
    void reportDevice(Report& report) const;

private:
    const Call& call_;
    Document document_;
    ProgressBar bar_;
    Device device_;
    Cache cache_;
    Evaluator evaluator_;
};

} // namespace voxcaliper::cli
