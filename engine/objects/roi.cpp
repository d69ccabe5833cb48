#include "engine/objects/roi.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxcaliper {

namespace {

/// Calls `visit` with the place of each crossing.
void visitCrossings(const std::vector<PlanePoint>& outline, double height, const auto& visit) {
    for (PlanePoint from = outline.back(); const PlanePoint& to : outline) {
        if ((from[1] > height) != (to[1] > height)) {
            visit(std::lerp(from[0], to[0], (height - from[1]) / (to[1] - from[1])));
        }
        from = to;
    }
}

} // namespace

std::vector<double> Roi::crossingsAt(double height) const {
    std::vector<double> crossings;
    visitCrossings(outline, height, [&](double place) { crossings.push_back(place); });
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
    const PlanePoint spacing = project(grid.spacing);
    const auto offsetOf = [&](const PlanePoint& corner) {
        return Vec3{(corner[0] - point[0]) * spacing[0], (corner[1] - point[1]) * spacing[1], 0};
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
    Roi roi{edit.axis};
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
        const PlanePoint spacing = roi.project(grid.spacing);
        const PlanePoint centre = roi.outline[0];
        roi.outline.clear();
        for (int i = 0; i < corners; ++i) {
            roi.outline.push_back({centre[0] + radius * std::cos(i * turn) / spacing[0],
                                   centre[1] + radius * std::sin(i * turn) / spacing[1]});
        }
    } else if (edit.action != "polygon" || roi.outline.size() < 3) {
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
        std::vector<Vec3> ring(roi.outline.size());
        for (std::size_t i = 0; i < ring.size(); ++i) {
            ring[i][roi.planeAxes()[0]] = roi.outline[i][0];
            ring[i][roi.planeAxes()[1]] = roi.outline[i][1];
            ring[i][roi.axis] =
                roi.slice.value_or(static_cast<double>(grid.size[roi.axis] - 1) / 2);
        }
        shapes.addPath(
            {{ring}, roi.slice ? Path::Reach::AllPoints : Path::Reach::ThroughVolume, roi.axis});
        shapes.table.addRow();
        shapes.table.set("region", static_cast<double>(shapes.size()));
    }
    return shapes;
}

} // namespace voxcaliper
