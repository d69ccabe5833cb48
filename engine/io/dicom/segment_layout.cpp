#include "engine/io/dicom/drawn.h"

#include <fmt/format.h>

#include <ranges>

namespace voxcaliper::io {

namespace {

/// The step in the grid's voxels from one pixel to the next, where `count` of them stay in step.
std::optional<std::array<Index, 2>> stepIn(const Geometry& grid, const Vec3& step, Index count) {
    const Vec3 exact = grid.indexOf(grid.origin + step);
    const Vec3 whole{std::round(exact[0]), std::round(exact[1]), 0};
    if (length(whole) != 1 || length(exact - whole) * static_cast<double>(count) > 0.25) {
        return std::nullopt;
    }
    return std::array<Index, 2>{std::llround(whole[0]), std::llround(whole[1])};
}

/// The frames' planes by their heights in the grid's slices, each with its thickness in those.
std::map<double, double> planesIn(const SegmentFrames& all, const Geometry& grid) {
    const double tolerance = std::min(0.05, positionRounding / grid.spacing[2]);
    std::map<double, double> planes;
    for (const SegmentFrames::Frame& frame : all.frames) {
        const DicomFrame& placed = frame.placed.frame();
        const double height = grid.indexOf(placed.position)[2];
        if (const auto near = planes.lower_bound(height - tolerance);
            near == planes.end() || near->first > height + tolerance) {
            planes.emplace(height, placed.thickness / grid.spacing[2]);
        }
    }
    return planes;
}

std::vector<double> sortedGapsOf(const std::map<double, double>& planes) {
    std::vector<double> gaps;
    for (auto plane = std::next(planes.begin()); plane != planes.end(); ++plane) {
        gaps.push_back(plane->first - std::prev(plane)->first);
    }
    std::ranges::sort(gaps);
    return gaps;
}

/// A frame is as deep as the spacing that its file states, or as its thickness where some frames
/// are that far apart. Thickness alone says little, since slices may overlap.
std::vector<DrawnPlane> withDepths(const std::map<double, double>& planes, double statedStep) {
    const std::vector<double> gaps = sortedGapsOf(planes);
    const bool overlap =
        !gaps.empty() && gaps.front() < 0.95 * std::ranges::min(std::views::values(planes));
    const auto gapLike = [&](double size) {
        const auto gap = std::ranges::lower_bound(gaps, 0.95 * size);
        return !overlap && gap != gaps.end() && *gap < 1.05 * size ? *gap : 0;
    };
    const bool trustsStep = statedStep > 0 && (gaps.empty() || gaps.front() > 0.95 * statedStep);
    std::vector<DrawnPlane> deep;
    deep.reserve(planes.size());
    for (const auto& [height, thickness] : planes) {
        deep.push_back({height, trustsStep ? statedStep : gapLike(thickness)});
    }
    return deep;
}

/// Nothing unless every frame has the grid's pixels, and lies on one of its slices.
std::optional<FrameLayout> layoutOn(const Geometry& grid, const SegmentFrames& all) {
    const DicomHeader& header = all.frames.front().slice.file->header;
    std::vector<DrawnPlane> planes =
        withDepths(planesIn(all, grid), std::abs(header.sliceStep) / grid.spacing[2]);
    const bool isLoneSlice = !grid.isVolume() && !grid.spacingIsKnown[2];
    for (DrawnPlane& plane : planes) {
        if (isLoneSlice ? std::abs(plane.height) > 0.1 : !liesOnSlice(plane.height, grid)) {
            return std::nullopt;
        }
        plane.depth = grid.scannedHeights.empty() ? plane.depth : 0;
    }
    const std::vector<SliceSpan> spans = slicesFilledBy(planes, grid);
    FrameLayout layout{grid};
    for (const SegmentFrames::Frame& frame : all.frames) {
        const Geometry own = gridOf(frame.placed);
        const auto across = stepIn(grid, own.axes[0] * own.spacing[0], header.width);
        const auto down = stepIn(grid, own.axes[1] * own.spacing[1], header.height);
        const Vec3 first = grid.indexOf(own.origin);
        if (!across || !down || length(first) > 2 * maxAxisLength) {
            return std::nullopt;
        }
        const auto plane =
            std::ranges::lower_bound(planes, first[2] - 0.05, {}, &DrawnPlane::height);
        layout.places.push_back({{std::llround(first[0]), std::llround(first[1])},
                                 *across,
                                 *down,
                                 spans[std::min(plane - planes.begin(), std::ssize(spans) - 1)]});
    }
    if (header.width * header.height != grid.size[0] * grid.size[1]) {
        layout.sides = Sides::CropInPlane;
    }
    return layout;
}

/// Empty slices are left out of the file, so the step between slices is not simply its frames'.
/// `planes` are in mm. 0 where nothing tells it.
double sliceStepOf(const std::map<double, double>& planes, double stated, double ofReference) {
    const std::vector<double> gaps = sortedGapsOf(planes);
    const double thickness = std::ranges::min(std::views::values(planes));
    double own = gaps.empty() ? thickness : gaps.front();
    // As many whole slices as there is room for between the nearest two frames.
    own /= thickness > 0 ? std::max(1.0, std::floor(own / thickness + 0.05)) : 1;
    for (const double step : {stated, ofReference, own, thickness}) {
        if (step > 0 && std::ranges::all_of(std::views::keys(planes), [&](double height) {
                return std::abs(std::remainder((height - planes.begin()->first) / step, 1)) < 0.05;
            })) {
            return step;
        }
    }
    if (!gaps.empty()) {
        throw Error("Its frames do not lie on evenly spaced slices; open it with the scan that it "
                    "was drawn on (--reference).");
    }
    return 0;
}

/// The box of the stored frames.
Geometry gridOfFrames(const SegmentFrames& all, const std::optional<Geometry>& reference) {
    Geometry grid = gridOf(all.frames.front().placed);
    const std::map<double, double> planes = planesIn(all, grid);
    const double stated = std::abs(all.frames.front().slice.file->header.sliceStep);
    const bool isParallel = reference && reference->spacingIsKnown[2] &&
                            std::abs(dot(reference->axes[2], grid.axes[2])) > 0.9999;
    const double ofReference = isParallel ? reference->spacing[2] : 0;
    const double step = sliceStepOf(planes, stated, ofReference);
    const std::vector<DrawnPlane> deep = withDepths(planes, stated);
    for (std::size_t i = 0; step != stated && step != ofReference && i + 1 < deep.size(); ++i) {
        const double gap = deep[i + 1].height - deep[i].height;
        if (gap > 1.25 * std::max(step, deep[i].depth) && isRepeatedGap(deep, i, grid)) {
            throw Error(fmt::format("Its frames are {:.4g} mm apart but thinner than that, and it "
                                    "does not say whether slices lie between them; open it with "
                                    "the scan that it was drawn on (--reference).",
                                    gap));
        }
    }
    const double span = planes.rbegin()->first - planes.begin()->first;
    const double steps = step > 0 ? std::min(std::round(span / step), 1e9) : 0;
    grid.origin = grid.origin + grid.axes[2] * planes.begin()->first;
    grid.size[2] = static_cast<Index>(steps) + 1;
    grid.spacing[2] = steps > 0 ? span / steps : step > 0 ? step : 1;
    grid.spacingIsKnown[2] = step > 0;
    checkSize(grid.size);
    return grid;
}

/// Such frames have the pixels of the image that they were drawn on.
FrameLayout layOutUnplaced(const SegmentFrames& all, const std::optional<Geometry>& reference) {
    const DicomHeader& header = all.frames.front().slice.file->header;
    FrameLayout layout{gridOf(all.frames.front().slice)};
    Geometry& grid = layout.grid;
    Slices tiles;
    for (const SegmentFrames::Frame& frame : all.frames) {
        layout.places.push_back({.slices = {frame.layer, frame.layer + 1}});
        grid.size[2] = std::max(grid.size[2], frame.layer + 1);
        tiles.push_back(frame.slice);
    }
    if (header.isTiled()) {
        const StackPlan plan = planTiles(tiles);
        grid = plan.grid;
        std::ranges::transform(plan.places, layout.places.begin(), [](const Vec3& place) {
            const Index z = std::llround(place[2]);
            return FrameLayout::Place{.first = {std::llround(place[0]), std::llround(place[1])},
                                      .slices = {z, z + 1}};
        });
    }
    if (reference && reference->size[0] == grid.size[0] && reference->size[1] == grid.size[1] &&
        (reference->isCalibrated() || !grid.isCalibrated())) {
        grid = *reference;
    } else if (!header.isTiled() && header.sliceStep != 0) {
        grid.spacing[2] = grid.isCalibrated() ? std::abs(header.sliceStep) : 1;
        grid.spacingIsKnown[2] = grid.isCalibrated();
        layout.sides = Sides::Crop;
    }
    return layout;
}

} // namespace

FrameLayout layOutFrames(const SegmentFrames& frames, const std::optional<Geometry>& reference) {
    if (!frames.frames.front().placed.frame().isPlaced) {
        return layOutUnplaced(frames, reference);
    }
    std::optional<FrameLayout> layout =
        reference && reference->isAnatomical ? layoutOn(*reference, frames) : std::nullopt;
    if (layout) {
        return *layout;
    }
    layout = layoutOn(gridOfFrames(frames, reference), frames);
    if (!layout) {
        throw Error("Its frames differ in their orientation or pixel size; export the segmentation "
                    "on one voxel grid.");
    }
    layout->sides = Sides::Crop;
    return *layout;
}

} // namespace voxcaliper::io
