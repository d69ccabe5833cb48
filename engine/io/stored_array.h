#pragma once

#include "engine/io/payload.h"
#include "engine/io/readers.h"
#include "engine/io/voxels.h"

namespace voxcaliper::io {

enum class AxisRole { Space, Time, Channel };
enum class Notation { Binary, Decimal, Hexadecimal };

/// The values that a NIfTI, NRRD or MetaImage header describes.
struct StoredArray {
    struct Axis {
        Index size;
        AxisRole role;
    };
    struct File {
        std::filesystem::path path;
        Index offset = 0;
    };

    /// The fastest first.
    std::vector<Axis> axes;
    StoredType type;
    bool isBigEndian = false;
    Notation notation = Notation::Binary;
    Packing packing = Packing::None;
    /// Each holds an equal share, in order.
    std::vector<File> files;
    /// Unpacked bytes before each share. With -1 the share ends its file, with -2 a byte earlier.
    Index skippedBytes = 0;
    /// From stored values to true ones.
    double slope = 1;
    double intercept = 0;

    /// A fourth axis of space is time, and a second of time holds channels. Returns the role given.
    AxisRole addAxis(Index size, AxisRole role);
    Size3 size() const;
    /// Of all axes with that role together.
    Index extent(AxisRole role) const;
};

/// The time point that is asked for, on `grid` made upright. `describe` adds what else the header
/// says. For the header it gets stand-ins for channels, or none if it `movesVoxels` to another
/// grid. The provenance has the files beside the header.
Reader openArray(const StoredArray& array, const Geometry& grid, const Request& request,
                 const std::function<void(Loaded&)>& describe, bool movesVoxels = false);

/// Throws Error, naming it, for a header's data file that cannot be read.
void checkDataFile(const std::filesystem::path& path);

} // namespace voxcaliper::io
