#pragma once

#include "engine/doubts.h"
#include "engine/image.h"

#include <any>
#include <filesystem>

/// What reads or writes a file throws Error with one sentence that names the file and the cause.
/// `device` is the CPU, watched for progress and cancellation.
namespace voxcaliper::io {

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

/// Reads a file or a folder into host memory. A segmentation is put on the `reference` grid.
Loaded readImage(const std::filesystem::path& path, const ReadOptions& options = {},
                 const Device& device = {}, const std::optional<Geometry>& reference = {});

/// One of the images in a folder or file.
struct Series {
    std::string id;
    std::string description;
    std::string modality;
    /// Zero where it is not known before reading.
    Size3 size{};
    bool isSegmentation = false;
    /// Its middle slice, reduced; absent where that cannot be read.
    std::optional<Image> thumbnail;
};

/// Empty unless there are several to choose from.
std::vector<Series> listSeries(const std::filesystem::path& path, const Device& device = {});

/// Writes in the format that the ending names, and returns its `lossesOf`. An existing file is
/// replaced only once the new one has been read back whole.
std::vector<std::string> writeImage(const std::filesystem::path& path, const Image& image,
                                    const Device& device = {});

/// Throws what `writeImage` would for the ending or the folder, before any work is spent.
void checkWritable(const std::filesystem::path& path);

/// A sentence for each thing that the path's format would lose. Throws where it cannot hold the
/// values at all. It looks at no voxel.
std::vector<std::string> lossesOf(const std::filesystem::path& path, const Image& image);

/// DICOM is decoded by a second copy of the program, which a bad file may crash. So every `main`
/// that reads files calls this first. In such a copy it never returns.
void serveAsDecoderIfAsked(int argc, char** argv);

} // namespace voxcaliper::io
