#pragma once

#include "engine/io/sheet.h"

#include <array>

/// Where the tables of Fiji, QuPath, CellProfiler, napari, scikit-image and our own keep an
/// object's place and size.
namespace voxcaliper::truth {

struct Quantity {
    std::size_t column = 0;
    /// As `standardUnit` spells it; empty for the image's own.
    std::string unit;
};

struct Columns {
    /// x, y and perhaps z.
    std::vector<Quantity> axes;
    /// What the table reads at the centre of the first voxel, in voxels.
    std::array<double, 3> first{};
    bool isFijis = false;
    /// Whether x and y are in whatever unit Fiji had for the image.
    bool hasFijisUnit = false;

    std::optional<Quantity> size;
    /// 1 for a length, 2 for an area and 3 for a volume.
    int power = 1;
    bool isDiameter = false;

    /// Those that tell one image, or one time point, from another.
    std::vector<std::size_t> images;
    std::optional<std::size_t> time;
};

/// Nothing for a row that is not such a table's header.
std::optional<Columns> columnsOf(const Sheet& sheet, bool isVolume);

} // namespace voxcaliper::truth
