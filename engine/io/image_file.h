#pragma once

#include "engine/data/loaded.h"
#include <filesystem>

/// What reads or writes a file throws Error with one sentence that names the file and the cause.
/// `device` is the CPU, watched for progress and cancellation.
namespace voxcaliper::io {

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

struct WriteOptions {
    bool smoothsSurfaces = false;
};

/// Writes in the format that the ending names, and returns its `lossesOf`. An existing file is
/// replaced only once the new one has been read back whole.
std::vector<std::string> writeImage(const std::filesystem::path& path, const Image& image,
                                    const Device& device = {}, const WriteOptions& options = {});

/// The time points of one image, each made when it is asked for.
struct Frames {
    int count = 1;
    std::function<Image(int time)> at;
    TimeStamps timeStamps;

    static Frames of(const Image& image) {
        return {1, [image](int) { return image; }};
    }
};

/// TIFF, OME-TIFF and NIfTI do.
bool holdsTimePoints(const std::filesystem::path& path);

/// What the format would lose of these, beside its `lossesOf` the image.
std::vector<std::string> lossesOf(const std::filesystem::path& path, const TimeStamps& stamps);

/// As `writeImage`, with only one time point in memory at once. All must have one grid and type.
std::vector<std::string> writeTimeLapse(const std::filesystem::path& path, const Frames& frames,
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
