#pragma once

#include "engine/io/image_file.h"
#include "engine/pipeline.h"

namespace voxcaliper {

/// What the user says of a source's scale, over what its file says.
struct Calibration {
    /// For x, y and perhaps z; empty keeps the file's.
    std::vector<double> spacing;
    /// As `standardUnit` spells it; empty keeps the file's.
    std::string unit;

    bool operator==(const Calibration&) const = default;
};

/// Where an image comes from. It holds no voxels, so a document may list thousands.
struct Source {
    Ref role{mainRole};
    std::filesystem::path path;
    /// The name of a generated sample, in place of a path.
    std::string sample;
    io::ReadOptions options;
    /// The only channel to use; all of them when absent.
    std::optional<int> channel;
    Calibration calibration;
    /// Tells one opening of a path from the next, when the file may have changed.
    std::uint64_t opening = 0;

    bool operator==(const Source&) const = default;

    static Source ofFile(std::filesystem::path path, const io::ReadOptions& options = {});
    static Source ofSample(std::string name);

    std::string name() const;
};

/// Reads or generates the image as it is stored.
io::Loaded loadSource(const Source& source, const Device& device);

/// Applies the source's channel and calibration, sharing the voxels.
io::Loaded adjustSource(const Source& source, io::Loaded loaded);

} // namespace voxcaliper
