#include "engine/project/flaws.h"

namespace voxcaliper::project_file {

namespace {

constexpr double farthest = 1e9;

bool isShare(double value) {
    return value >= 0 && value <= 1;
}

bool areAtRightAngles(const Normals& normals) {
    constexpr double rounding = 1e-3;
    return std::abs(std::abs(dot(cross(normals[0], normals[1]), normals[2])) - 1) < rounding &&
           std::ranges::all_of(normals, [](const Vec3& own) { return length(own) < 1 + rounding; });
}

std::string_view flawOf(const Viewing& viewing) {
    if (viewing.normals && !areAtRightAngles(*viewing.normals)) {
        return "the planes are not at right angles";
    }
    const auto [low, high] = viewing.crop.value_or(Bounds{{}, {1, 1, 1}});
    if (std::ranges::min(high - low) <= 0 || length(low) + length(high) > farthest) {
        return "the crop box is out of range";
    }
    return viewing.slabThickness >= 0 && viewing.mainView <= 3 && viewing.lightBoxStep > 0 &&
                   isShare(viewing.compareShare)
               ? ""
               : "the slab or the layout is out of range";
}

std::string_view flawOf(const FigurePlan& plan) {
    return plan.widthMm >= narrowestFigureMm && plan.widthMm <= widestFigureMm &&
                   plan.dpi >= lowestFigureDpi && plan.dpi <= highestFigureDpi
               ? ""
               : "a figure must be from 30 to 600 mm wide, at 50 to 1200 dpi";
}

} // namespace

std::string_view flawOf(const Edit& edit) {
    const auto isNear = [](const Vec3& point) { return length(point) < farthest; };
    const Facing facing = edit.facing();
    return edit.axis <= 2 && facing.slope[edit.axis] == 0 && facing.halfRise() <= 1 &&
                   edit.radius >= 0 && edit.radius < farthest &&
                   std::ranges::all_of(edit.points, isNear)
               ? ""
               : "a correction's axis, radius or point is out of range";
}

std::string_view flawOf(const LayerStyle& style) {
    if (!std::ranges::is_sorted(style.transfer, {}, &TransferPoint::value) ||
        (!style.transfer.empty() && style.transfer.front().value >= style.transfer.back().value)) {
        return "a transfer function must run from low to high";
    }
    if (!isShare(style.opacity) || !isShare(style.surfaceOpacity) ||
        !std::ranges::all_of(style.segments, isShare, &SegmentLook::opacity) ||
        !std::ranges::all_of(style.transfer, isShare, &TransferPoint::opacity)) {
        return "an opacity must be from 0 to 1";
    }
    if (const auto [low, high] = style.window.value_or(ValueRange{0, 1});
        low >= high || !std::isfinite(low) || !std::isfinite(high)) {
        return "a display range must run from low to high";
    }
    return style.isoInterval.value_or(1) > 0 ? "" : "an iso interval must be positive";
}

std::string_view flawOf(const Cameras& cameras) {
    const auto& [position, focus, up] = cameras.volume;
    if (!std::isnormal(length(cross(focus - position, up)))) {
        return "the 3D camera has no direction";
    }
    if (cameras.cutPlane > 3 || cameras.cutShare < 0 || cameras.cutShare > 1) {
        return "the cut plane is out of range";
    }
    const FigurePlan figure = cameras.figure.value_or(FigurePlan());
    for (const std::string_view flaw : {flawOf(cameras.viewing), flawOf(figure)}) {
        if (!flaw.empty()) {
            return flaw;
        }
    }
    const auto isInRange = [](const Cameras::Slice& slice) {
        return slice.magnification > 1e-6 && slice.magnification < 1e9;
    };
    return std::ranges::all_of(cameras.slices, isInRange) ? "" : "a magnification is out of range";
}

} // namespace voxcaliper::project_file
