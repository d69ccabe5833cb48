#include "engine/io/placement.h"
#include "engine/io/tiff/descriptions.h"

#include <fmt/format.h>

#include <cmath>

namespace voxcaliper::io {

namespace {

constexpr double millimetresPerInch = 25.4;

/// Whether cameras, screens and editors write this many dots an inch, whatever the picture shows.
bool isUsualPrintDensity(double dots) {
    return std::ranges::any_of(std::array{1, 72, 96, 120, 144, 150, 180, 240, 300, 350},
                               [&](int usual) { return std::abs(dots / usual - 1) < 1e-3; });
}

double stepOf(const TiffTags& tags, int axis) {
    return tags.resolution.at(axis) > 0 ? 1 / tags.resolution.at(axis) : 0;
}

} // namespace

void calibrate(TiffLayout& layout, const std::array<Length, 3>& steps) {
    const auto inOurUnits = [&](int axis) {
        const Length unit = lengthOfUnit(steps.at(axis).unit).value_or(Length{1, "px"});
        const double value = std::abs(steps.at(axis).value) * unit.value;
        return Length{value > 1e-12 && value < 1e12 ? value : 0, unit.unit};
    };
    const Length x = inOurUnits(0);
    Geometry& grid = layout.grid;
    grid.unit = x.unit;
    for (int axis = 0; axis < 3; ++axis) {
        const double step = unitsPer(x.unit, inOurUnits(axis));
        const double ratio = std::abs(step / x.value - 1) < 1e-5 ? 1 : step / x.value;
        setStep(grid, axis, Geometry().axes[axis], grid.isCalibrated() ? step : ratio);
    }
    completePlacement(grid);
    grid.isAnatomical = false;
    if (x.value > 0 && !steps[0].unit.empty() && !lengthOfUnit(steps[0].unit)) {
        layout.notices.push_back(
            fmt::format("Its unit \"{}\" is no known length, so lengths are in px. Calibrate the "
                        "image to measure in real units (--spacing and --unit).",
                        steps[0].unit));
    }
}

void calibrateByResolution(TiffLayout& layout, const TiffTags& tags) {
    constexpr double finestPrintMm = millimetresPerInch / 1250;
    const double unitMm = tags.resolutionUnit == ResolutionUnit::Centimetre ? 10
                          : tags.resolutionUnit == ResolutionUnit::Inch     ? millimetresPerInch
                                                                            : 0;
    const bool isMicroscopic = unitMm > 0 && stepOf(tags, 0) * unitMm < finestPrintMm;
    const auto step = [&](int axis) {
        return isMicroscopic ? Length{stepOf(tags, axis) * unitMm * 1000, "um"}
                             : Length{stepOf(tags, axis)};
    };
    calibrate(layout, {step(0), step(1), {}});
}

void calibrateLikeImageJ(TiffLayout& layout, const TiffTags& tags,
                         const std::array<std::string, 3>& units, double sliceSpacing) {
    if (units[0].empty() && tags.resolutionUnit != ResolutionUnit::None) {
        calibrateByResolution(layout, tags);
        return;
    }
    const Length unit = lengthOfUnit(units[0]).value_or(Length());
    // ImageJ turns a picture's print density into inches, but gives that no slice spacing.
    if (unit.value == millimetresPerInch && sliceSpacing == 0 &&
        isUsualPrintDensity(tags.resolution[0])) {
        layout.notices.push_back(
            fmt::format("Its {:.4g} pixels an inch are a print density, so lengths are in px. "
                        "Calibrate the image to measure in real units (--spacing and --unit).",
                        tags.resolution[0]));
        return;
    }
    // ImageJ counts such pixels to the centimetre where the unit is "um". So do we for its other
    // spellings and for nm, where the pixels would otherwise be absurdly small.
    constexpr double mostPixelsPerUnit = 200;
    const bool isPerCentimetre = tags.resolutionUnit == ResolutionUnit::Centimetre &&
                                 (units[0] == "um" || ((unit.unit == "um" || unit.unit == "nm") &&
                                                       tags.resolution[0] >= mostPixelsPerUnit));
    const auto step = [&](int axis) {
        return isPerCentimetre
                   ? Length{unitsPer(unit.unit, {stepOf(tags, axis), "cm"}), unit.unit}
                   : Length{units[0].empty() && stepOf(tags, 0) == 0 ? 1 : stepOf(tags, axis),
                            units.at(axis)};
    };
    calibrate(layout, {step(0), step(1), {sliceSpacing, units[2]}});
}

} // namespace voxcaliper::io
