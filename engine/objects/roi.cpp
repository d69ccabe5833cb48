#include "engine/objects/roi.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxcaliper {

namespace {

/// Calls `visit` with the place of each crossing.
void visitCrossings(const auto& outline, double height, const auto& visit) {
    for (PlanePoint from = outline.back(); const PlanePoint& to : outline) {
        if ((from[1] > height) != (to[1] > height)) {
            visit(std::lerp(from[0], to[0], (height - from[1]) / (to[1] - from[1])));
        }
        from = to;
    }
}

/// Two directions at right angles within its plane, in voxels for each unit of length.
std::array<Vec3, 2> planeStepsOf(const Roi& roi, const Geometry& grid) {
    Geometry upright{.spacing = grid.spacing};
    const Vec3 normal = roi.facing.normalIn(upright);
    const auto inPlane = [&](int which, const Vec3& other) {
        const Vec3 axis = upright.axes[roi.planeAxes()[which]];
        return normalised(axis - normal * dot(axis, normal) - other * dot(axis, other));
    };
    const Vec3 along = inPlane(0, {});
    return {upright.indexOf(along), upright.indexOf(inPlane(1, along))};
}

} // namespace

std::vector<double> Roi::crossingsOfRow(Index y, Index z) const {
    const PlanePoint start = project(asPoint({0, y, z}));
    const PlanePoint way = project({1, 0, 0});
    const double square = way[0] * way[0] + way[1] * way[1];
    if (square == 0) {
        return contains(asPoint({0, y, z})) ? std::vector{-infinity, infinity}
                                            : std::vector<double>();
    }
    // Along the row and across it.
    const auto turned = [&](const PlanePoint& at) {
        return PlanePoint{(at[0] * way[0] + at[1] * way[1]) / square,
                          at[1] * way[0] - at[0] * way[1]};
    };
    std::vector<double> crossings;
    visitCrossings(outline | std::views::transform(turned), turned(start)[1],
                   [&](double place) { crossings.push_back(place - turned(start)[0]); });
    std::ranges::sort(crossings);
    return crossings;
}

bool Roi::contains(const Vec3& voxel) const {
    const PlanePoint point = project(voxel);
    bool isInside = false;
    visitCrossings(outline, point[1], [&](double place) { isInside ^= place <= point[0]; });
    return isInside;
}

bool Roi::isNear(const Vec3& voxel, double distance, const Geometry& grid) const {
    const PlanePoint point = project(voxel);
    const Vec3 normal = facing.normalIn(grid);
    const auto offsetOf = [&](const PlanePoint& corner) {
        Vec3 offset{};
        for (int i = 0; i < 2; ++i) {
            const int axis = planeAxes()[i];
            offset = offset + grid.axes[axis] * ((corner[i] - point[i]) * grid.spacing[axis]);
        }
        return facing.isOblique() ? offset - normal * dot(offset, normal) : offset;
    };
    Vec3 from = offsetOf(outline.back());
    return std::ranges::any_of(outline, [&](const PlanePoint& corner) {
        const Vec3 side = offsetOf(corner) - from;
        const double share = dot(side, side) > 0 ? -dot(from, side) / dot(side, side) : 0;
        const Vec3 nearest = from + side * std::clamp(share, 0.0, 1.0);
        from = offsetOf(corner);
        return dot(nearest, nearest) < distance * distance;
    });
}

std::optional<Roi> roiOf(const Edit& edit, const Geometry& grid) {
    Roi roi{edit.facing(), {}, edit.facing().acrossIn(grid)};
    roi.lean[edit.axis] = 0;
    for (const Vec3& point : edit.points) {
        roi.outline.push_back(roi.project(point));
    }
    if (edit.action == "rectangle" && roi.outline.size() == 2) {
        const PlanePoint from = roi.outline[0];
        const PlanePoint to = roi.outline[1];
        roi.outline = {from, {to[0], from[1]}, to, {from[0], to[1]}};
    } else if (edit.action == "circle" && roi.outline.size() == 1) {
        constexpr int corners = 256;
        constexpr double turn = 2 * std::numbers::pi / corners;
        // Widened to the circle's area, which keeps it within 0.005 % of the radius.
        const double radius = edit.radius * grid.spacing[0] * std::sqrt(turn / std::sin(turn));
        const auto [along, down] = planeStepsOf(roi, grid);
        roi.outline.clear();
        for (int i = 0; i < corners; ++i) {
            roi.outline.push_back(roi.project(edit.points[0] +
                                              along * (radius * std::cos(i * turn)) +
                                              down * (radius * std::sin(i * turn))));
        }
    } else if ((edit.action != "polygon" && edit.action != "rectangle") || roi.outline.size() < 3) {
        return std::nullopt;
    }
    return roi;
}

std::vector<ToolSpec> regionTools(const std::string& port) {
    const auto tool = [&](const char* id, const char* label, const std::string& help,
                          const char* key) {
        return ToolSpec{
            .id = id,
            .gesture = id,
            .label = label,
            .port = port,
            .help = help + " Only what lies in a region is measured. Ctrl+click removes a region.",
            .shortcut = key,
            .isForAllTimes = true};
    };
    return {tool("rectangle", "Rectangle", "Drag from corner to corner.", "5"),
            tool("circle", "Circle", "Drag across.", "6"),
            tool("polygon", "Polygon", "Click the corners, then press Enter.", "7")};
}

Shapes shapesOf(const std::vector<Roi>& regions, const Geometry& grid) {
    Shapes shapes{.form = Shapes::Form::Polygons,
                  .grid = grid,
                  .captions = {"region"},
                  .captionStart = "Region"};
    for (const Roi& roi : regions) {
        const int axis = roi.facing.axis;
        Path path{
            {{}}, roi.slice ? Path::Reach::AllPoints : Path::Reach::ThroughVolume, axis, roi.lean};
        const double middle = static_cast<double>(grid.size[axis] - 1) / 2;
        for (const PlanePoint& corner : roi.outline) {
            Vec3 point{};
            point[roi.planeAxes()[0]] = corner[0];
            point[roi.planeAxes()[1]] = corner[1];
            const double depth = roi.slice ? roi.facing.depthAt(point, roi.slice.value_or(point)) /
                                                 (1 - dot(roi.facing.slope, roi.lean))
                                           : middle;
            path.lines[0].push_back(path.slid(point, depth));
        }
        shapes.addPath(std::move(path));
        shapes.table.addRow();
        shapes.table.set("region", static_cast<double>(shapes.size()));
    }
    return shapes;
}

} // namespace voxcaliper
