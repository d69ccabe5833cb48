#pragma once

#include "engine/graph/evaluator.h"
#include "engine/study/calibrations.h"
#include "engine/study/file_system.h"
#include "engine/study/records.h"

/// Tells whether the files of an input are still those that its numbers came from.
namespace voxcaliper {

/// Fills in the record's sources and stamps, for the evaluator's one item once it is identified.
void stampSources(InputRecord& record, const Item& item, Evaluator& evaluator);

/// Also whether its files would still get the same calibration. It reads only files that look alike
/// but are copies or were touched, and compares their hashes.
bool isUpToDate(const InputRecord& record, const Item& item,
                const std::vector<TypedCalibration>& typed, const Device& cpu);

/// Notices files that change while they are being read.
class ChangeWatch {
public:
    /// Of files and folders that are about to be read.
    explicit ChangeWatch(const std::vector<std::filesystem::path>& paths);

    /// A file that it was not told of counts as changed if it is new by the clock.
    bool hasChanged(const std::filesystem::path& file) const;

private:
    std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
    std::map<std::filesystem::path, FileState> before_;
};

} // namespace voxcaliper
