#pragma once

#include "engine/study/folder.h"
#include "engine/study/inputs.h"

namespace voxcaliper {

struct StudyOptions {
    std::filesystem::path folder;
    Shard shard;
    /// Whether to keep the results that are still right.
    bool resumes = false;
    bool wantsAllTimes = false;
    bool mayOverwriteInput = false;
    /// Told of each input as its results are safely stored, or are kept. Any thread may call it.
    std::function<void(std::size_t input, const InputRecord&, bool isKept)> onFinished;
};

struct StudyResults {
    Manifest manifest;
    InputRecords records;
};

/// Reads the next input and writes the last while one computes, and then writes the summary. An
/// input that fails has the cause in its record. Throws Error where the folder cannot be written,
/// or another study is running in it.
StudyResults runStudy(const Study& study, const StudyOptions& options, const Device& device);

/// Copies the shards' results into `folder`, which may be one of them, and writes the summary.
/// Throws Error, before it writes, unless they are all of one study and leave no input out.
StudyResults mergeShards(const std::vector<std::filesystem::path>& shards,
                         const std::filesystem::path& folder, const Device& cpu);

} // namespace voxcaliper
