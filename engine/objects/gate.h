#pragma once

#include "engine/data/table.h"
#include "kernels/runtime/value_range.h"

namespace voxcaliper {

/// A choice of rows: a range of one column, or a polygon in the plot of two.
struct Gate {
    std::string column;
    ValueRange range{-infinity, infinity};
    /// Of a polygon: the column that runs upwards, and the corners' values in both.
    std::string other;
    std::vector<Vec3> lasso;

    bool isLasso() const { return !other.empty(); }
    /// A row with no value is never inside. The table must have the columns.
    std::vector<bool> rowsIn(const Table& table) const;
};

/// Of each row, also where the column works its cells out when they are read.
std::vector<double> numbersOf(const Table& table, const Column& column);

/// As a step stores the corners: "x y; x y; ...". Reading throws Error for anything else.
std::string textOfLasso(const std::vector<Vec3>& lasso);
std::vector<Vec3> lassoIn(std::string_view text);

} // namespace voxcaliper
