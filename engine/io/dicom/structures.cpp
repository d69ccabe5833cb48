#include "engine/data/text.h"
#include "engine/io/dicom/drawn.h"

#include <fmt/format.h>

#include <ranges>

namespace voxcaliper::io {

namespace {

/// In voxel coordinates, by their height.
using ContourPlanes = std::map<double, std::vector<Contour>>;

ContourPlanes contoursByPlane(const DicomSegment& segment, const Geometry& grid) {
    ContourPlanes planes;
    for (Contour contour : segment.contours) {
        std::ranges::transform(contour, contour.begin(),
                               [&](const Vec3& point) { return grid.indexOf(point); });
        const double height = contour.front()[2];
        for (const Vec3& point : contour) {
            if (!std::isfinite(length(point)) || length(point) > 2 * maxAxisLength) {
                throw Error(fmt::format("A contour of \"{}\" lies far outside the image; check "
                                        "that it was drawn on this scan.",
                                        segment.name));
            }
            if (std::abs(point[2] - height) > 0.25) {
                throw Error(
                    fmt::format("The contours of \"{}\" do not lie in the image's slices; open "
                                "them with the scan that they were drawn on (--reference).",
                                segment.name));
            }
        }
        const auto near = planes.lower_bound(height - 0.05);
        planes[near != planes.end() && near->first < height + 0.05 ? near->first : height]
            .push_back(std::move(contour));
    }
    return planes;
}

/// The contour on whole numbers, where it steps from one voxel centre to the next once `shift` is
/// taken off y.
std::optional<Contour> onVoxelCentres(Contour contour, double shift) {
    constexpr double tolerance = 0.03;
    for (Vec3& point : contour) {
        const Vec3 centre{std::round(point[0]), std::round(point[1] - shift), point[2]};
        if (std::hypot(point[0] - centre[0], point[1] - shift - centre[1]) > tolerance) {
            return std::nullopt;
        }
        point = centre;
    }
    for (std::size_t i = 0; i < contour.size(); ++i) {
        const Vec3 side = contour[(i + 1) % contour.size()] - contour[i];
        if (side[0] != 0 && side[1] != 0 && std::abs(side[0]) != std::abs(side[1])) {
            return std::nullopt;
        }
    }
    return contour;
}

/// Programs that trace a mask run their outlines through the centres of its outermost voxels. Where
/// all of a structure's do so, this puts them exactly there.
bool snapTracedOutlines(ContourPlanes& planes) {
    // A gantry tilt shifts the centres of each slice along y.
    const auto shiftOf = [](const std::vector<Contour>& contours) {
        return std::remainder(contours.front().front()[1], 1);
    };
    const bool isSheared = std::ranges::any_of(planes, [&](const auto& plane) {
        return std::abs(std::remainder(shiftOf(plane.second) - shiftOf(planes.begin()->second),
                                       1)) > 0.05;
    });
    ContourPlanes snapped;
    for (const auto& [height, contours] : planes) {
        for (const Contour& contour : contours) {
            const auto centres = onVoxelCentres(contour, isSheared ? shiftOf(contours) : 0);
            if (!centres) {
                return false;
            }
            snapped[height].push_back(*centres);
        }
    }
    planes = std::move(snapped);
    return !planes.empty();
}

/// A contour has no thickness of its own, so it takes that of the steps to its neighbours.
std::vector<SliceSpan> slicesOfContours(const ContourPlanes& contours, const Geometry& grid) {
    std::vector<DrawnPlane> planes;
    for (const double height : std::views::keys(contours)) {
        planes.push_back({height});
    }
    for (std::size_t i = 0; i + 1 < planes.size(); ++i) {
        if (const double gap = planes[i + 1].height - planes[i].height;
            gap < 1.5 || isRepeatedGap(planes, i, grid)) {
            planes[i].depth = std::max(planes[i].depth, gap);
            planes[i + 1].depth = gap;
        }
    }
    std::vector<SliceSpan> spans = slicesFilledBy(planes, grid);
    const bool fillsNone =
        std::ranges::all_of(spans, [](const SliceSpan& span) { return span.end <= span.first; });
    if (fillsNone && !spans.empty() && grid.isVolume()) { // It lies between two slices.
        const Index nearest = std::llround(planes[planes.size() / 2].height);
        spans[spans.size() / 2] = {nearest, nearest + 1};
    }
    return spans;
}

DrawnSegment drawStructure(const DicomSegment& segment, const Geometry& grid,
                           std::vector<std::string>& notices) {
    ContourPlanes planes = contoursByPlane(segment, grid);
    const bool isTraced = snapTracedOutlines(planes);
    const std::vector<SliceSpan> spans = slicesOfContours(planes, grid);
    DrawnSegment drawn{&segment};
    auto span = spans.begin();
    for (const auto& [height, contours] : planes) {
        const auto [first, end] = *span++;
        if (grid.isVolume() && (end != first + 1 || !liesOnSlice(height, grid))) {
            addNotices(notices, {"Some contours are not spaced as the image's slices are; each "
                                 "slice takes the nearest contour of a structure."});
        }
        for (const VoxelRow& row : filledContours(contours, segment.isExclusive, isTraced)) {
            for (Index z = first; z < end; ++z) {
                drawn.rows.push_back({{row.first[0], row.first[1], z}, row.length});
            }
        }
    }
    if (isTraced) {
        addNotices(notices, {"Some outlines run through the centres of voxels, as those traced "
                             "from a mask do; those voxels count as inside."});
    }
    return drawn;
}

} // namespace

Loaded readStructures(const DicomHeader& header, const Geometry& grid, const Device& device) {
    std::vector<DrawnSegment> drawn;
    std::vector<std::string> notices;
    int open = 0;
    for (const DicomSegment& segment : header.segments) {
        device.checkpoint(static_cast<double>(drawn.size()) /
                          static_cast<double>(header.segments.size()));
        drawn.push_back(drawStructure(segment, grid, notices));
        open += segment.openContours;
    }
    if (open > 0) {
        notices.push_back(fmt::format(
            "Points and open lines enclose nothing, and are left out, {} in all.", open));
    }
    if (!grid.isVolume() && !grid.spacingIsKnown[2]) {
        notices.emplace_back("The image is one slice, so only the structures' cross-sections in "
                             "that slice are shown.");
    }
    Loaded loaded = packSegments(drawn, grid, Sides::Borders);
    addNotices(loaded.notices, notices);
    return loaded;
}

} // namespace voxcaliper::io
