#include "engine/io/dicom/series.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper::io {

namespace {

/// Leaves the slices of one time point, along the normal.
void takeTimePoint(StackPlan& plan, int time) {
    const std::vector<Slices> positions = byPosition(plan.slices);
    const Slices& lowest = positions.front();
    plan.timepoints = static_cast<int>(lowest.size());
    plan.slices.clear();
    for (const Slices& repeats : positions) {
        if (repeats.size() != lowest.size()) {
            throw Error(
                "Several slices of its series share one position, and others do not, so they are "
                "neither one volume nor whole time points. Check whether some files are missing.");
        }
        checkTime(time, plan.timepoints);
        plan.slices.push_back(repeats[time]);
    }
    if (plan.timepoints > 1 && !lowest.front().file->header.isFilm) {
        const double echoTime = lowest[time].frame().order.echoTime;
        const bool hasEchoes = std::ranges::any_of(lowest, [&](const DicomSlice& slice) {
            return slice.frame().order.echoTime != echoTime;
        });
        plan.notices.push_back(fmt::format(
            "Its series has {} images at each position, which are taken as time points.{}",
            plan.timepoints,
            hasEchoes ? fmt::format(" The echo time of this time point is {:.4g} ms.", echoTime)
                      : ""));
    }
}

/// `heights` rise from 0.
bool areEven(const std::vector<double>& heights, const std::vector<double>& sortedGaps) {
    const double meanGap = heights.back() / static_cast<double>(sortedGaps.size());
    for (std::size_t i = 0; i < heights.size(); ++i) {
        if (std::abs(heights[i] - meanGap * static_cast<double>(i)) >
            positionRounding + 0.02 * meanGap) {
            return false;
        }
    }
    return sortedGaps.back() - sortedGaps.front() < meanGap / 2;
}

void placeSlices(StackPlan& plan, const std::vector<Vec3>& positions) {
    Geometry& grid = plan.grid;
    std::vector<double> heights;
    std::vector<double> gaps;
    for (const Vec3& position : positions) {
        const double height = dot(position - grid.origin, grid.axes[2]);
        if (!heights.empty()) {
            gaps.push_back(height - heights.back());
        }
        heights.push_back(height);
    }
    std::ranges::sort(gaps);
    const double span = heights.back();
    const bool isEven = areEven(heights, gaps);
    // The finest gap loses nothing, unless it is a near repeat that would blow the image up.
    const double finest = *std::ranges::lower_bound(gaps, gaps[gaps.size() / 2] / 4);
    const double steps =
        isEven ? static_cast<double>(gaps.size()) : std::min(std::round(span / finest), 1e9);
    grid.size[2] = static_cast<Index>(steps) + 1;
    grid.spacing[2] = span / steps;
    grid.spacingIsKnown[2] = true;

    bool isSheared = false;
    for (const Vec3& position : positions) {
        Vec3& place = plan.places.emplace_back(grid.indexOf(position));
        place[2] = isEven ? std::round(place[2]) : place[2];
        isSheared |= grid.isCalibrated() &&
                     std::hypot(place[0], place[1]) > 0.25 + positionRounding / grid.spacing[0];
    }
    if (isSheared) {
        const double shift = length(cross(positions.back() - grid.origin, grid.axes[2]));
        plan.notices.push_back(fmt::format("Its slices are sheared by a gantry tilt of {:.1f} "
                                           "degrees, and are resampled to an upright grid.",
                                           std::atan(shift / span) * 180 / std::numbers::pi));
    } else {
        std::ranges::for_each(plan.places, [](Vec3& place) { place = {0, 0, place[2]}; });
    }
    if (!isEven) {
        plan.notices.push_back(fmt::format(
            "Its slices are {:.4g} to {:.4g} mm apart, so some are missing or they are uneven; "
            "they are resampled to {:.4g} mm, and what lies between them is interpolated.",
            gaps.front(), gaps.back(), grid.spacing[2]));
        for (const Vec3& position : positions) {
            grid.scannedHeights.push_back(dot(position, grid.axes[2]));
        }
    } else if (!isSheared) {
        plan.places.clear();
    }
    if (!grid.isCalibrated()) {
        grid.spacing[2] = 1;
        grid.spacingIsKnown[2] = false;
        grid.scannedHeights.clear();
    }
}

/// For files that give no positions, where a jump in the numbers is the only sign of a gap.
void stackByNumber(StackPlan& plan, const Answers& answers) {
    const auto numberOf = [](const DicomSlice& slice) { return slice.frame().order.instance; };
    std::ranges::stable_sort(plan.slices, {}, [&](const DicomSlice& slice) {
        return std::pair(slice.frame().order.acquisition, numberOf(slice));
    });
    plan.notices.emplace_back(
        "Its images give no positions, so they are stacked by their instance numbers.");
    std::vector<double> steps;
    for (std::size_t i = 1; i < plan.slices.size(); ++i) {
        steps.push_back(numberOf(plan.slices[i]) - numberOf(plan.slices[i - 1]));
    }
    const double usual = std::ranges::min(steps);
    const auto jump = std::ranges::find_if(steps, [&](double step) { return step > usual; });
    if (usual <= 0 || jump == steps.end()) {
        return;
    }
    const double before = numberOf(plan.slices[jump - steps.begin()]);
    if (settle(answers, gapsDoubt(),
               fmt::format("Its instance numbers jump from {} to {}, so slices are missing.",
                           before, before + *jump)) == "close") {
        plan.notices.emplace_back("The gaps in its instance numbers are closed.");
        return;
    }
    for (const DicomSlice& slice : plan.slices) {
        plan.places.push_back({0, 0, (numberOf(slice) - numberOf(plan.slices.front())) / usual});
    }
    plan.grid.size[2] = std::llround(std::min(plan.places.back()[2], 1e9)) + 1;
    plan.notices.emplace_back("The slices that its instance numbers skip are interpolated.");
}

} // namespace

Geometry gridOf(const DicomSlice& slice) {
    const DicomHeader& header = slice.file->header;
    const DicomFrame& frame = slice.frame();
    const Vec3 normal = cross(frame.across, frame.down);
    Geometry grid{.size = header.isTiled() ? Size3{header.matrix[0], header.matrix[1], 1}
                                           : Size3{header.width, header.height, 1},
                  .origin = frame.position,
                  .axes = {frame.across, frame.down, normal * (1 / length(normal))},
                  .isAnatomical = frame.isPlaced,
                  .frame = header.frameUid};
    const bool hasOwn = frame.isPlaced && frame.spacing[0] > 0;
    if (const auto [across, down] = hasOwn ? frame.spacing : header.pixelSize; across > 0) {
        grid.spacing = {across, down, 1};
        grid.spacingIsKnown = {true, true, false};
        grid.unit = hasOwn || header.isPixelSizeInMm ? "mm" : pixelUnit;
    }
    checkPlacement(grid);
    return grid;
}

StackPlan planStack(const DicomSeries& series, int time, const Answers& answers) {
    const DicomHeader& header = series.first->header;
    if (!header.refusal.empty()) {
        throw Error(header.refusal);
    }
    if (header.isTiled()) {
        checkTime(time, 1);
        return planTiles(series.slices);
    }
    StackPlan plan{series.slices};
    const bool isPlaced = series.slices.front().frame().isPlaced;
    const bool isNumbered = !isPlaced && header.frames.size() == 1 && series.slices.size() > 1;
    if (isNumbered) {
        checkTime(time, 1);
    } else {
        takeTimePoint(plan, time);
    }
    Geometry& grid = plan.grid = gridOf(plan.slices.front());
    grid.size[2] = std::ssize(plan.slices);
    if (isNumbered) {
        stackByNumber(plan, answers);
    }
    if (grid.isVolume() && isPlaced) {
        placeSlices(plan, settleGaps(plan, answers));
    } else if (grid.isVolume() && grid.isCalibrated() && header.sliceStep != 0) {
        grid.spacing[2] = std::abs(header.sliceStep);
        grid.spacingIsKnown[2] = true;
    }
    checkSize(grid.size);
    return plan;
}

} // namespace voxcaliper::io
