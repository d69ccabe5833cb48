#pragma once

#include "engine/data/doubts.h"
#include "engine/data/image.h"

#include <any>
#include <filesystem>

/// What is asked of a file, and what reading it gives.
namespace voxcaliper {

struct ReadOptions {
    int time = 0;
    /// Which of those that `listSeries` gives.
    std::optional<int> series;
    /// Goes before `series` where a series has this id, since a folder's numbering can change.
    std::string seriesId;
    /// Where a scan of the folder has found that out, the only DICOM files that need a look beside
    /// the one that is named; else null. It is not stored.
    std::shared_ptr<const std::vector<std::filesystem::path>> dicomFiles;
    /// For `settle`.
    Answers answers;
    /// While each time point is read in turn, where a reader may keep what it has found out for the
    /// next; else null. It is not stored.
    std::shared_ptr<std::any> keptOverTime;
    /// Whether to hash the files while they are read, for `Provenance::sha256`. It is not stored.
    bool wantsSha256 = false;
    /// Whether a large file with no levels may come with a sketch in their place. It is not stored.
    bool maySketch = false;

    bool operator==(const ReadOptions&) const = default;
};

/// What an image was read from.
struct Provenance {
    std::vector<std::filesystem::path> files;
    std::string seriesId;
    /// As `sha256Of(files)`, where the options ask for it and all voxels are read; else empty.
    std::string sha256;
};

struct Loaded {
    Image image;
    std::vector<std::string> notices;
    Provenance provenance;
};

} // namespace voxcaliper
