#include "engine/segments/measures.h"

#include "engine/annotations/dense.h"
#include "engine/display/planes.h"
#include "kernels/labels/longest.h"

namespace voxcaliper {

namespace segment_measures {
namespace {

double meanOf(const Slices& mask, const Image& values) {
    const Size3& size = values.geometry.size;
    double sum = 0;
    double count = 0;
    visitPixels(values.pixels(Device()), [&](const auto* all) {
        forEachSpan(mask, size, [&](Index x, Index top, Index end, Index z) {
            for (Index y = top; y < end; ++y) {
                const double value = 1.0 * all[linearIndex(size, {x, y, z})];
                sum += std::isfinite(value) ? value : 0;
                count += std::isfinite(value) ? 1 : 0;
            }
        });
    });
    return sum / count;
}

} // namespace
} // namespace segment_measures

SegmentMeasures measuresOf(const Slices& mask, const Image& values) {
    const Geometry& grid = values.geometry;
    const int axis = grid.isVolume() ? axesOf(grid, Plane::Axial).sliceAxis : 2;
    std::vector<Vec3> ends;
    std::map<Index, std::vector<Vec3>> bySlice;
    forEachSpan(mask, grid.size, [&](Index x, Index top, Index end, Index z) {
        // Across y, any voxel of a column may be an end within its slice.
        for (Index y = top; y < end; y += axis == 1 ? 1 : std::max(end - top - 1, Index{1})) {
            const Voxel voxel{x, y, z};
            const Vec3 position = grid.positionOf(asPoint(voxel));
            bySlice[voxel.at(axis)].push_back(position);
            if (y == top || y == end - 1) {
                ends.push_back(position);
            }
        }
    });
    SegmentMeasures measures{static_cast<double>(voxelsOf(mask)) * grid.voxelVolume(),
                             segment_measures::meanOf(mask, values),
                             kernels::farthestApart(std::move(ends))};
    const VoxelBox box = boundsOf(mask, grid.size);
    measures.isOnBorder = std::ranges::any_of(std::array{0, 1, 2}, [&](int own) {
        return grid.size[own] > 1 && (box.low[own] == 0 || box.end[own] == grid.size[own]);
    });
    for (auto& [index, points] : bySlice) {
        measures.longestInSlice =
            std::max(measures.longestInSlice, kernels::farthestApart(std::move(points)));
    }
    return measures;
}

Table segmentTable(const Segments& segments, const Image& values) {
    const Geometry& grid = values.geometry;
    const std::vector<std::string> names = segments.labelling.names(segments.classes);
    Table table({"name", "voxels"});
    for (std::size_t i = 0; i < names.size(); ++i) {
        const Annotation& object = segments.labelling.objects[i];
        const Slices voxels = object.shape.voxels(grid.size);
        const SegmentMeasures own = measuresOf(voxels, values);
        table.addRow();
        table.set("name", names[i].empty() ? object.id : names[i]);
        table.set("voxels", static_cast<double>(voxelsOf(voxels)));
        table.set({grid.isVolume() ? "volume" : "area", "", own.volume, grid.volumeUnit()});
        table.set({"mean", "", own.mean, values.valueUnit});
        table.set({"longest", "", own.longest, grid.unit});
        if (grid.isVolume()) {
            table.set({"longest_in_slice", "", own.longestInSlice, grid.unit});
        }
        table.set("on_border", own.isOnBorder ? 1.0 : 0.0);
    }
    return table;
}

} // namespace voxcaliper
