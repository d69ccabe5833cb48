#include "engine/io/dicom/series.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper::io {

namespace {

/// Scanners round positions, often to a hundredth of a millimetre.
constexpr double rounding = 0.011;

/// Leaves the slices of one time point, along the normal.
void takeTimePoint(StackPlan& plan, int time) {
    const Vec3 normal = plan.grid.axes[2];
    const auto heightOf = [&](const DicomSlice& slice) {
        return dot(slice.frame().position, normal);
    };
    std::ranges::stable_sort(plan.slices, {}, heightOf);
    const double closest = std::min(rounding, 0.05 * plan.grid.spacing[0]);
    std::vector<std::vector<DicomSlice>> positions;
    for (const DicomSlice& slice : plan.slices) {
        if (positions.empty() || heightOf(slice) - heightOf(positions.back().front()) > closest) {
            positions.emplace_back();
        }
        positions.back().push_back(slice);
    }
    plan.timepoints = static_cast<int>(positions.front().size());
    plan.slices.clear();
    for (std::vector<DicomSlice>& repeats : positions) {
        if (std::ssize(repeats) != plan.timepoints) {
            throw Error(
                "Several slices of its series share one position, and others do not, so they "
                "are neither one volume nor whole time points.");
        }
        checkTime(time, plan.timepoints);
        std::ranges::stable_sort(repeats, {},
                                 [](const DicomSlice& slice) { return slice.frame().order; });
        plan.slices.push_back(repeats[time]);
    }
    if (plan.timepoints > 1) {
        plan.notices.push_back(fmt::format(
            "Its series has {} images at each position, which are taken as time points.",
            plan.timepoints));
    }
}

void placeSlices(StackPlan& plan) {
    Geometry& grid = plan.grid;
    std::vector<double> heights;
    std::vector<double> gaps;
    for (const DicomSlice& slice : plan.slices) {
        const double height = dot(slice.frame().position - grid.origin, grid.axes[2]);
        if (!heights.empty()) {
            gaps.push_back(height - heights.back());
        }
        heights.push_back(height);
    }
    std::ranges::sort(gaps);
    const double span = heights.back();
    const double meanGap = span / static_cast<double>(gaps.size());
    const bool isEven =
        std::ranges::all_of(
            heights,
            [&](const double& height) {
                return std::abs(height - meanGap * static_cast<double>(&height - heights.data())) <=
                       rounding + 0.02 * meanGap;
            }) &&
        gaps.back() - gaps.front() < meanGap / 2;
    // The finest gap loses nothing, unless it is a near repeat that would blow the image up.
    const double finest = *std::ranges::lower_bound(gaps, gaps[gaps.size() / 2] / 4);
    const double steps =
        isEven ? static_cast<double>(gaps.size()) : std::min(std::round(span / finest), 1e9);
    grid.size[2] = static_cast<Index>(steps) + 1;
    grid.spacing[2] = span / steps;
    grid.spacingIsKnown[2] = true;

    bool isSheared = false;
    for (const DicomSlice& slice : plan.slices) {
        Vec3& place = plan.places.emplace_back(grid.indexOf(slice.frame().position));
        place[2] = isEven ? std::round(place[2]) : place[2];
        isSheared |= grid.isCalibrated() &&
                     std::hypot(place[0], place[1]) > 0.25 + rounding / grid.spacing[0];
    }
    if (isSheared) {
        const double shift =
            length(cross(plan.slices.back().frame().position - grid.origin, grid.axes[2]));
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
    } else if (!isSheared) {
        plan.places.clear();
    }
    if (!grid.isCalibrated()) {
        grid.spacing[2] = 1;
        grid.spacingIsKnown[2] = false;
    }
}

void orderUnplaced(StackPlan& plan, const DicomHeader& header) {
    std::ranges::stable_sort(plan.slices, {},
                             [](const DicomSlice& slice) { return slice.frame().order; });
    Geometry& grid = plan.grid;
    grid.size[2] = std::ssize(plan.slices);
    if (grid.isVolume() && grid.isCalibrated() && header.sliceStep != 0) {
        grid.spacing[2] = std::abs(header.sliceStep);
        grid.spacingIsKnown[2] = true;
    }
    if (plan.slices.size() > header.frames.size()) {
        plan.notices.emplace_back(
            "Its images give no positions, so they are stacked by their instance numbers.");
    }
}

} // namespace

Geometry gridOf(const DicomSlice& slice) {
    const DicomFrame& frame = slice.frame();
    const Vec3 normal = cross(frame.across, frame.down);
    Geometry grid{.size = {slice.file->header.width, slice.file->header.height, 1},
                  .origin = frame.position,
                  .axes = {frame.across, frame.down, normal * (1 / length(normal))},
                  .isAnatomical = frame.isPlaced};
    if (frame.spacing[0] > 0) {
        grid.spacing = {frame.spacing[0], frame.spacing[1], 1};
        grid.spacingIsKnown = {true, true, false};
        grid.unit = "mm";
    }
    checkPlacement(grid);
    return grid;
}

StackPlan planStack(const DicomSeries& series, int time) {
    const DicomHeader& header = series.first->header;
    if (header.isMosaic) {
        throw Error("It is a Siemens mosaic of slices; convert it to NIfTI first, with dcm2niix.");
    }
    StackPlan plan{series.slices, gridOf(series.slices.front())};
    if (header.isFilm) {
        plan.timepoints = static_cast<int>(plan.slices.size());
        checkTime(time, plan.timepoints);
        plan.slices = {series.slices[time]};
    } else if (!plan.grid.isAnatomical) {
        checkTime(time, 1);
        orderUnplaced(plan, header);
    } else {
        takeTimePoint(plan, time);
        plan.grid = gridOf(plan.slices.front());
        if (plan.slices.size() > 1) {
            placeSlices(plan);
        }
    }
    checkSize(plan.grid.size);
    return plan;
}

} // namespace voxcaliper::io
