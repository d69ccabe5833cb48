#pragma once

#include "app/cli/commands.h"
#include "engine/evaluator.h"

#include <chrono>

namespace voxcaliper::cli {

/// Throws Error for an output that is one of the inputs, unless the call allows that.
void checkIsNoInput(const Call& call, const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

/// One command's document on one device, with a percentage on the terminal once it has taken half a
/// second.
class Work {
public:
    /// Throws Error at once for a project that could not be saved.
    Work(const Call& call, const Document& document, const Device& device);
    ~Work();
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;

    Evaluator& evaluator() { return evaluator_; }
    const Document& document() const { return document_; }
    /// These are watched for progress.
    const Device& device() const { return device_; }
    Device cpu() const { return device_.cpu(); }

    void checkIsNoInput(const std::filesystem::path& output);
    /// An image, or objects or a chart as a table. Returns what the format loses.
    std::vector<std::string> write(const std::filesystem::path& path, const Value& value) const;
    /// Records the current item's files, and returns a notice for each that has changed.
    std::vector<std::string> identify();
    /// If the call asks for it.
    void saveProject();
    /// Of the lengths in what the last step measures.
    std::string unit();
    /// Adds the numbers, their unit, the device and the time.
    void reportNumbers(Report& report);
    void reportDevice(Report& report) const;

private:
    void show(double share);

    const Call& call_;
    Document document_;
    int percent_ = -1;
    std::chrono::steady_clock::time_point showsFrom_;
    Device device_;
    Cache cache_;
    Evaluator evaluator_;
};

} // namespace voxcaliper::cli
