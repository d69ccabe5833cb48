#pragma once

#include "engine/io/image_file.h"

namespace voxcaliper::io {

/// What is known of an image without its voxels.
struct ImageHeader {
    Geometry geometry;
    /// Absent where the values decide it: 64-bit integers, TIFF palettes, and DICOM that is
    /// compressed or whose real values may not fit 16 bits. A region may then come in a narrower
    /// type than the whole image.
    std::optional<PixelType> type;
    /// Absent where only decoding tells grey from colour: palettes, and DICOM that is not plain
    /// grey or RGB integers.
    std::optional<int> channels;
    /// Of the first channels, where the file names them.
    std::vector<std::string> channelNames;
    int timepoints = 1;
    std::string valueUnit;
    /// How many resolutions it holds.
    int levels = 1;

    bool operator==(const ImageHeader&) const = default;
};

ImageHeader headerOf(const Image& image);

/// The voxels from `low` to `high`, inclusive.
struct VoxelRegion {
    Voxel low{};
    Voxel high{};
};

struct Reader;

/// One series and time point of a file or folder. Only one thread may use it at a time.
class OpenedFile {
public:
    const ImageHeader& header() const { return header_; }

    /// Reads into host memory; with no region, everything. A region keeps its place in space, and
    /// its notices and provenance may cover only the slices that it touches. Damaged voxels may be
    /// noticed only here.
    Loaded read(const std::optional<VoxelRegion>& region = {}) const;

    /// Whether it should stay in chunks: it is large for the memory, or a large pyramid, which then
    /// shows at once.
    bool suitsChunks() const;
    /// With voxels that are read when they are needed. A file that can only be read in slabs is
    /// first copied to scratch files. The provenance has no hash.
    Loaded readInChunks() const;
    /// Whether it suits chunks, has no levels, and can be sampled without a pass.
    bool suitsSketch() const;
    /// With a `sketched` image, and no copy. The file's device must outlive that.
    Loaded readSketch() const;

private:
    friend OpenedFile open(const std::filesystem::path& path, const ReadOptions& options,
                           const Device& device, const std::optional<Geometry>& reference);
    OpenedFile() = default;

    std::filesystem::path path_;
    Device device_;
    ImageHeader header_;
    std::shared_ptr<const Reader> reader_;
    std::shared_ptr<class Digests> digests_;
};

/// Reads the header; `device` also watches each later `read`. These kinds are read at once and
/// kept, because their voxels decide their grid:
/// - DICOM segmentations and structure sets, whose grid grows to hold what was drawn;
/// - a CT with gantry tilt, whose grid widens only if more than air would fall off it.
///
/// These are read through, because the format cannot skip the pixels:
/// - labelme's JSON, which holds its picture as one string;
/// - DICOM that is deflated as a whole.
OpenedFile open(const std::filesystem::path& path, const ReadOptions& options = {},
                const Device& device = {}, const std::optional<Geometry>& reference = {});

} // namespace voxcaliper::io
