#pragma once

#include "engine/image.h"
#include "kernels/labels/measure.h"

namespace voxcaliper {

struct Column {
    /// Its name in tables; users' scripts rely on it.
    std::string key;
    std::string label;
    std::string unit;
    std::vector<double> values;
    /// Whether the window's table has it too.
    bool isShown = true;
};

/// A table of objects of any shape. The first column is their label.
struct Measurements {
    std::vector<Column> columns;
    /// Each row's; empty where none has one.
    std::vector<std::string> names;
    std::vector<kernels::Extent> extents;
    /// On the objects' grid, with the labels of the first rows, rising; null for drawn regions.
    ChannelPtr labels;

    /// Null when there is none.
    const Column* find(std::string_view key) const;
};

/// For each point, the distance to the nearest other one; NaN for a lone one.
std::vector<double> nearestDistances(const std::vector<Vec3>& points);

} // namespace voxcaliper
