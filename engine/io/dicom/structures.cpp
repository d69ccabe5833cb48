#include "engine/io/dicom/series.h"
#include "engine/labels.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace {

/// The voxels of slice `z` whose centres lie inside an odd number of the contours, which are in
/// voxel coordinates.
void fillContours(const std::vector<Contour>& contours, const Size3& size, Index z,
                  std::vector<Run>& runs) {
    const auto firstAtOrAfter = [&](double place, int axis) {
        return static_cast<Index>(
            std::clamp(std::ceil(place), 0.0, static_cast<double>(size[axis])));
    };
    std::map<Index, std::vector<Index>> crossings;
    for (const Contour& contour : contours) {
        for (std::size_t i = 0; i < contour.size(); ++i) {
            const auto [from, to] =
                std::minmax(contour[i], contour[(i + 1) % contour.size()],
                            [](const Vec3& a, const Vec3& b) { return a[1] < b[1]; });
            for (Index y = firstAtOrAfter(from[1], 1); y < firstAtOrAfter(to[1], 1); ++y) {
                const double share = (static_cast<double>(y) - from[1]) / (to[1] - from[1]);
                crossings[y].push_back(firstAtOrAfter(std::lerp(from[0], to[0], share), 0));
            }
        }
    }
    for (auto& [y, xs] : crossings) {
        std::ranges::sort(xs);
        for (std::size_t i = 0; i + 1 < xs.size(); i += 2) {
            runs.push_back({linearIndex(size, {xs[i], y, z}), xs[i + 1] - xs[i]});
        }
    }
}

/// In voxel coordinates, by their height.
std::map<double, std::vector<Contour>> contoursByPlane(const DicomSegment& segment,
                                                       const Geometry& grid) {
    std::map<double, std::vector<Contour>> planes;
    for (Contour contour : segment.contours) {
        std::ranges::transform(contour, contour.begin(),
                               [&](const Vec3& point) { return grid.indexOf(point); });
        const double height = contour.front()[2];
        for (const Vec3& point : contour) {
            if (!std::isfinite(length(point)) || std::abs(point[2] - height) > 0.25) {
                throw Error(fmt::format("The contours of \"{}\" do not lie in the image's slices.",
                                        segment.name));
            }
        }
        const auto near = planes.lower_bound(height - 0.05);
        planes[near != planes.end() && near->first < height + 0.05 ? near->first : height]
            .push_back(std::move(contour));
    }
    return planes;
}

} // namespace

Loaded readStructures(const DicomHeader& header, const Geometry& grid, const Device& device) {
    const std::vector<int> labels = labelsFor(header.segments);
    LayerPacker packer(grid);
    std::size_t outside = 0;
    int open = 0;
    bool isOffSlice = false;
    bool skipsSlices = false;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        device.checkpoint(static_cast<double>(i) / static_cast<double>(labels.size()));
        std::vector<Run> runs;
        std::optional<double> before;
        for (const auto& [height, contours] : contoursByPlane(header.segments[i], grid)) {
            const double z = std::round(height);
            if (z < 0 || z >= static_cast<double>(grid.size[2])) {
                outside += contours.size();
                continue;
            }
            isOffSlice = isOffSlice || std::abs(height - z) > 0.25;
            skipsSlices = skipsSlices || z > before.value_or(z) + 1;
            before = z;
            fillContours(contours, grid.size, static_cast<Index>(z), runs);
        }
        open += header.segments[i].openContours;
        packer.add(segmentOf(header.segments[i], labels[i]), runs);
    }
    Loaded loaded{std::move(packer).finish()};
    for (const auto& [applies, notice] : std::initializer_list<std::pair<bool, std::string>>{
             {outside > 0,
              fmt::format("Contours on slices that the image lacks are left out, {} in all.",
                          outside)},
             {open > 0,
              fmt::format("Points and open lines enclose nothing, and are left out, {} in all.",
                          open)},
             {isOffSlice, "Some contours lie between the image's slices, and fill the nearest."},
             {skipsSlices, "Some structures skip slices, which stay empty."}}) {
        if (applies) {
            loaded.notices.push_back(notice);
        }
    }
    return loaded;
}

} // namespace voxcaliper::io
