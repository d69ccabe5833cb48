#pragma once

#include "engine/data/loaded.h"
#include "engine/graph/pipeline.h"

namespace voxcaliper {

/// What the user says of a source's scale, over what its file says.
struct Calibration {
    /// For x, y and perhaps z; empty keeps the file's.
    std::vector<double> spacing;
    /// As `standardUnit` spells it; empty keeps the file's.
    std::string unit;

    bool operator==(const Calibration&) const = default;
};

/// Where an image comes from: a file, a generated sample or an array in memory. The first two hold
/// no voxels, so a document may list thousands.
struct Source {
    Ref role{mainRole};
    std::filesystem::path path;
    /// The name of a generated sample, in place of a path.
    std::string sample;
    ReadOptions options;
    /// The channel of the steps that take one and choose none.
    std::optional<int> channel;
    Calibration calibration;
    /// Of its files when they were last read; empty before.
    std::string sha256;
    /// Tells one opening of a path from the next, when the file may have changed. Every choice of a
    /// series is an opening of its own.
    std::uint64_t opening = 0;
    /// What the user calls a sample or an array.
    std::string label;
    std::shared_ptr<const Image> array;
    /// Reads or generates the image as it is stored. It is also given the grid of the main source.
    Loaded (*load)(const Source&, const std::optional<Geometry>&, const Device&) = nullptr;

    bool operator==(const Source&) const = default;

    /// With its series, where one was chosen.
    std::string name() const;
};

/// Differs from every one before.
std::uint64_t newOpening();

Source arraySource(Image image, std::string label = "Array");

/// A grid whose voxels are those of `stored`, as it lies once that has become `calibrated`. They
/// may be cropped, flipped or turned. An uncalibrated one of the same size counts too; any other
/// stays.
Geometry followCalibration(Geometry grid, const Geometry& stored, const Geometry& calibrated);

/// Returns notices of what is still not known.
std::vector<std::string> calibrate(const Source& source, Geometry& grid);

} // namespace voxcaliper
