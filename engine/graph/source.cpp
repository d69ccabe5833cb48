#include "engine/graph/source.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <atomic>

namespace voxcaliper {

std::uint64_t newOpening() {
    static std::atomic<std::uint64_t> openings = 0;
    return ++openings;
}

Source arraySource(Image image, std::string label) {
    return {.opening = newOpening(),
            .label = std::move(label),
            .array = std::make_shared<const Image>(std::move(image)),
            .load = [](const Source& source, const std::optional<Geometry>&, const Device&) {
                return Loaded{*source.array};
            }};
}

std::string Source::name() const {
    if (!label.empty()) {
        return label;
    }
    const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
    return (whole.has_filename() ? whole : whole.parent_path()).filename().string() +
           (options.series ? fmt::format(", series {}", *options.series) : "");
}

Geometry followCalibration(Geometry grid, const Geometry& stored, const Geometry& calibrated) {
    if (grid.size == stored.size && (grid.isPlacedLike(stored) || !grid.spacingIsKnown[0])) {
        Geometry same = calibrated;
        same.frame = grid.frame.empty() ? same.frame : grid.frame;
        return same;
    }
    if (grid.unit != stored.unit || stored == calibrated) {
        return grid;
    }
    Geometry moved = grid;
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 step = stored.indexOf(stored.origin + grid.axes[axis] * grid.spacing[axis]);
        const auto along =
            std::ranges::max_element(step, {}, [](double part) { return std::abs(part); }) -
            step.begin();
        if (std::abs(std::abs(step[along]) - 1) + std::abs(length(step) - 1) > 1e-3) {
            return grid;
        }
        moved.spacing[axis] = calibrated.spacing[along];
        moved.spacingIsKnown[axis] = calibrated.spacingIsKnown[along];
    }
    moved.origin = calibrated.positionOf(stored.indexOf(grid.origin));
    moved.unit = calibrated.unit;
    return moved;
}

std::vector<std::string> calibrate(const Source& source, Geometry& grid) {
    std::vector<std::string> notices;
    for (std::size_t axis = 0; axis < source.calibration.spacing.size(); ++axis) {
        grid.spacing.at(axis) = source.calibration.spacing[axis];
        grid.spacingIsKnown.at(axis) = true;
    }
    if (!source.calibration.unit.empty()) {
        grid.unit = source.calibration.unit;
    }
    if (!source.calibration.spacing.empty() && source.calibration.unit.empty() &&
        !grid.isCalibrated()) {
        notices.emplace_back("The spacing has no unit, so lengths say px. Calibrate the image to "
                             "name one (--unit).");
    }
    if (grid.isVolume() && grid.spacingIsKnown[0] && !grid.spacingIsKnown[2]) {
        notices.push_back(fmt::format("The slice spacing of \"{}\" is not known, so its slices "
                                      "are drawn 1 {} apart.",
                                      source.name(), grid.unit));
    }
    return notices;
}

} // namespace voxcaliper
