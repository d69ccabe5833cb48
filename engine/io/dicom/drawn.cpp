#include "engine/io/dicom/drawn.h"

#include "engine/data/grids.h"
#include "engine/data/labels.h"
#include "kernels/runtime/platform.h"

#include <set>

namespace voxcaliper::io {

namespace {

/// The lower and upper end, in the grid's slices, of the scanned slice at this height, if any.
std::optional<std::array<double, 2>> scannedSliceAt(double height, const Geometry& grid) {
    constexpr double tolerance = 0.1;
    const std::vector<double>& scanned = grid.scannedHeights;
    const auto heightOf = [&](Index i) {
        return (scanned[i] - dot(grid.origin, grid.axes[2])) / grid.spacing[2];
    };
    const Index last = std::ssize(scanned) - 1;
    if (scanned.empty() || height < heightOf(0) - tolerance ||
        height > heightOf(last) + tolerance) {
        const double nearest = std::round(height);
        return std::abs(height - nearest) <= tolerance
                   ? std::optional(std::array{nearest - 0.5, nearest + 0.5})
                   : std::nullopt;
    }
    const double millimetres =
        dot(grid.origin, grid.axes[2]) + (height - tolerance) * grid.spacing[2];
    const Index at =
        std::min(last, std::ranges::lower_bound(scanned, millimetres) - scanned.begin());
    if (heightOf(at) > height + tolerance) {
        return std::nullopt;
    }
    const auto gapAfter = [&](Index i) {
        return i < 0 || i >= last ? 0 : heightOf(i + 1) - heightOf(i);
    };
    // Nothing that was drawn is carried across a gap of over four slices.
    const auto reachInto = [&](Index i) {
        const double beside = std::max(gapAfter(i - 1), gapAfter(i + 1));
        return gapAfter(i) == 0 || gapAfter(i) > 4.1 * std::max(beside, 1.0) ? 0.5
                                                                             : gapAfter(i) / 2;
    };
    return std::array{heightOf(at) - reachInto(at - 1), heightOf(at) + reachInto(at)};
}

/// The stored numbers, with a free one for a segment 0, unless they cannot all be labels.
std::vector<int> labelsFor(const std::vector<DrawnSegment>& segments) {
    if (segments.size() > 65535) {
        throw Error("It is past the limit of 65,535 segments.");
    }
    std::vector<int> labels(segments.size());
    std::ranges::transform(segments, labels.begin(),
                           [](const DrawnSegment& segment) { return segment.stored->number; });
    const std::set distinct(labels.begin(), labels.end());
    if (labels.empty()) {
        return labels;
    }
    if (distinct.size() < labels.size() || *distinct.begin() < 0 || *distinct.rbegin() >= 65535) {
        std::ranges::generate(labels, [label = 0]() mutable { return ++label; });
    }
    std::ranges::replace(labels, 0, *distinct.rbegin() + 1);
    return labels;
}

/// The lowest and highest voxel that the grid needs, which are its own unless it must grow.
std::array<Voxel, 2> boxAround(const std::vector<DrawnSegment>& segments, const Geometry& grid,
                               Sides sides) {
    Voxel low = grid.size;
    Voxel high{-1, -1, -1};
    for (const DrawnSegment& segment : segments) {
        for (const auto& [first, length] : segment.rows) {
            for (int axis = 0; axis < 3; ++axis) {
                low[axis] = std::min(low[axis], first[axis]);
                high[axis] = std::max(high[axis], first[axis] + (axis == 0 ? length - 1 : 0));
            }
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        // Enough background for the usual margins to be grown into.
        constexpr double millimetres = 20;
        const bool isCrop = sides == Sides::Crop || (sides == Sides::CropInPlane && axis < 2);
        const Index room = sides == Sides::Crop && grid.spacingIsKnown[axis]
                               ? static_cast<Index>(std::clamp(
                                     std::ceil(millimetres / grid.spacing[axis]), 1.0, 64.0))
                               : 1;
        const Index last = grid.size[axis] - 1;
        const Index edge = isCrop ? 1 : 0;
        low[axis] = low[axis] < edge ? low[axis] - room : 0;
        high[axis] = high[axis] > last - edge ? high[axis] + room : last;
    }
    return {low, high};
}

} // namespace

bool liesOnSlice(double height, const Geometry& grid) {
    return scannedSliceAt(height, grid).has_value();
}

std::vector<SliceSpan> slicesFilledBy(const std::vector<DrawnPlane>& planes, const Geometry& grid) {
    // A centre on the border between two slabs goes to the upper one, whatever the rounding.
    const auto firstFrom = [](double height) {
        return static_cast<Index>(std::clamp(std::ceil(height - 0.02), -1e6, 1e6));
    };
    std::vector<SliceSpan> spans;
    for (std::size_t i = 0; i < planes.size(); ++i) {
        const auto [height, depth] = planes[i];
        const double half = depth > 0 ? depth / 2 : 0.5;
        std::array ends{height - half, height + half};
        if (const auto scanned = scannedSliceAt(height, grid);
            scanned && depth <= 1.25 * (scanned->back() - scanned->front())) {
            ends = *scanned;
        }
        if (i > 0) {
            ends[0] = std::max(ends[0], (planes[i - 1].height + height) / 2);
        }
        if (i + 1 < planes.size()) {
            ends[1] = std::min(ends[1], (planes[i + 1].height + height) / 2);
        }
        SliceSpan span{firstFrom(ends[0]), firstFrom(ends[1])};
        if (!grid.isVolume() && !grid.spacingIsKnown[2]) { // A lone slice takes what lies in it.
            span = {0, std::abs(height) < 0.25 ? 1 : 0};
        }
        spans.push_back(span);
    }
    return spans;
}

bool isRepeatedGap(const std::vector<DrawnPlane>& planes, std::size_t before,
                   const Geometry& grid) {
    constexpr double thickestSlice = 10.5;
    const auto gapAfter = [&](std::size_t i) { return planes[i + 1].height - planes[i].height; };
    const double gap = gapAfter(before);
    const auto isEqual = [&](std::size_t i) { return std::abs(gapAfter(i) - gap) < 0.05 * gap; };
    return gap * grid.spacing[2] <= thickestSlice &&
           ((before > 0 && isEqual(before - 1)) ||
            (before + 2 < planes.size() && isEqual(before + 1)));
}

Loaded packSegments(const std::vector<DrawnSegment>& segments, const Geometry& grid, Sides sides) {
    const auto [low, high] = boxAround(segments, grid, sides);
    const bool isGrown =
        low != Voxel{} || high != Voxel{grid.size[0] - 1, grid.size[1] - 1, grid.size[2] - 1};
    const Geometry whole = isGrown ? partOf(grid, low, high) : grid;
    checkSize(whole.size);
    platform::requireMemory(3 * voxelCount(whole.size));
    const std::vector<int> labels = labelsFor(segments);
    LayerPacker packer(whole);
    for (std::size_t i = 0; i < segments.size(); ++i) {
        std::vector<Run> runs;
        for (const auto& [first, length] : segments[i].rows) {
            const Voxel inWhole{first[0] - low[0], first[1] - low[1], first[2] - low[2]};
            runs.push_back({linearIndex(whole.size, inWhole), length});
        }
        const DicomSegment& stored = *segments[i].stored;
        Segment segment{stored.name, labelColour(labels[i]), 0, labels[i]};
        std::ranges::transform(stored.colour, segment.colour.begin(),
                               [](double part) { return std::clamp(part, 0.0, 1.0); });
        packer.add(segment, runs);
    }
    Loaded loaded{std::move(packer).finish()};
    if (isGrown) {
        loaded.notices.emplace_back(
            sides == Sides::Crop
                ? "This segmentation stores only part of its image's voxel grid, so background is "
                  "added around it. Open it with its image to get the whole grid (--reference)."
                : "Some segments reach beyond the image, so their voxel grid is extended to hold "
                  "them.");
    }
    return loaded;
}

} // namespace voxcaliper::io
