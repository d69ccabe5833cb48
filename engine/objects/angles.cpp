#include "engine/objects/angles.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper {

namespace {

/// Like rulers, they belong to no one step.
constexpr const char* angleWork = "angles";

} // namespace

double degreesOf(const Angle& angle, const Geometry& grid) {
    const Vec3 first = grid.positionOf(angle[0]) - grid.positionOf(angle[1]);
    const Vec3 second = grid.positionOf(angle[2]) - grid.positionOf(angle[1]);
    return std::atan2(length(cross(first, second)), dot(first, second)) * 180 / std::numbers::pi;
}

std::vector<Angle> anglesOf(const Item& item) {
    std::vector<Angle> angles;
    for (const Edit& edit : item.edits) {
        if (edit.step == angleWork && edit.points.size() == 3) {
            angles.push_back({edit.points[0], edit.points[1], edit.points[2]});
        }
    }
    return angles;
}

void setAngles(Item& item, const std::vector<Angle>& angles) {
    std::erase_if(item.edits, [](const Edit& edit) { return edit.step == angleWork; });
    for (const Angle& angle : angles) {
        item.edits.push_back({angleWork, "angle", {angle.begin(), angle.end()}});
    }
}

Table angleTable(const Item& item, const Geometry& grid) {
    Table table;
    for (double number = 1; const Angle& angle : anglesOf(item)) {
        table.addRow();
        table.set("angle", number++);
        table.set("degrees", degreesOf(angle, grid));
        for (std::size_t i = 0; const char* name : {"from", "vertex", "to"}) {
            for (int axis = 0; axis < 3; ++axis) {
                table.set(fmt::format("{}_{}", name, "xyz"[axis]), angle.at(i).at(axis));
            }
            ++i;
        }
    }
    return table;
}

} // namespace voxcaliper
