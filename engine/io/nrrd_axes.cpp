#include "engine/io/nrrd_axes.h"

#include "engine/io/placement.h"
#include "engine/io/units.h"

#include <cmath>
#include <span>

namespace voxcaliper::io {

namespace {

/// Empty where the header gives none, or says that it is not known.
std::string unitText(const char* unit) {
    const std::string text = trimmed(unit == nullptr ? "" : unit);
    const bool isUnknown =
        text.find_first_not_of('?') == std::string::npos || inLowerCase(text) == "unknown";
    return isUnknown ? "" : text;
}

/// One that we do not know stays as it is written.
Length lengthNamed(const std::string& unit) {
    return lengthOfUnit(unit).value_or(Length{1, unit});
}

bool hasDirection(const NrrdAxisInfo& axis) {
    return !std::isnan(axis.spaceDirection[0]);
}

/// Of an axis without a direction; NaN where it has none.
double spacingOf(const NrrdAxisInfo& axis) {
    const auto steps = static_cast<double>(axis.size - (axis.center == nrrdCenterNode ? 1 : 0));
    return std::isnan(axis.spacing) ? (axis.max - axis.min) / steps : axis.spacing;
}

/// Without the parts that are time.
Vec3 spatialPart(const Nrrd& nrrd, const double* vector) {
    Vec3 part{};
    for (unsigned i = 0; i < std::min(nrrd.spaceDim, 3U); ++i) {
        part[i] = std::isnan(vector[i]) || isTimeUnit(unitText(nrrd.spaceUnits[i])) ? 0 : vector[i];
    }
    return part;
}

bool runsInTime(const Nrrd& nrrd, const NrrdAxisInfo& axis) {
    const std::string label = inLowerCase(unitText(axis.label));
    const bool movesInTimeAlone = nrrdSpaceVecNorm(nrrd.spaceDim, axis.spaceDirection) > 0 &&
                                  length(spatialPart(nrrd, axis.spaceDirection)) == 0;
    return axis.kind == nrrdKindTime || isTimeUnit(unitText(axis.units)) || movesInTimeAlone ||
           label == "time" || label == "t";
}

AxisRole roleOf(const Nrrd& nrrd, const NrrdAxisInfo& axis) {
    if (axis.kind != nrrdKindUnknown && nrrdKindIsDomain(axis.kind) == 0) {
        return AxisRole::Channel;
    }
    if (runsInTime(nrrd, axis)) {
        return AxisRole::Time;
    }
    const std::span all(nrrd.axis, nrrd.dim);
    const auto directed = std::ranges::count_if(all, hasDirection);
    if (directed > 0 && !hasDirection(axis)) {
        const bool isSpaceFull = std::cmp_greater_equal(directed, std::min(nrrd.spaceDim, 3U));
        return axis.kind == nrrdKindUnknown ? AxisRole::Channel
               : isSpaceFull                ? AxisRole::Time
                                            : AxisRole::Space;
    }
    // Before there were kinds, a first axis with no spacing held the colours.
    const auto spaced =
        std::ranges::count_if(all, [](const auto& each) { return !std::isnan(spacingOf(each)); });
    const bool holdsColours = &axis == all.data() && axis.kind == nrrdKindUnknown && spaced >= 2 &&
                              std::isnan(spacingOf(axis));
    return holdsColours ? AxisRole::Channel : AxisRole::Space;
}

Vec3 signsToLps(int space) {
    if (space == nrrdSpaceRightAnteriorSuperior || space == nrrdSpaceRightAnteriorSuperiorTime) {
        return {-1, -1, 1};
    }
    const bool isLas =
        space == nrrdSpaceLeftAnteriorSuperior || space == nrrdSpaceLeftAnteriorSuperiorTime;
    return {1, isLas ? -1.0 : 1.0, 1};
}

/// A space has a unit for each coordinate; without one, each axis has its own.
std::array<std::string, 3> unitsOf(const Nrrd& nrrd,
                                   const std::vector<const NrrdAxisInfo*>& spatial) {
    std::array<std::string, 3> units;
    for (std::size_t i = 0; i < units.size(); ++i) {
        units[i] = unitText(nrrd.spaceUnits[i]);
        units[i] = units[i].empty() && i < spatial.size() ? unitText(spatial[i]->units) : units[i];
        units[i] = isTimeUnit(units[i]) ? "" : units[i];
    }
    return units;
}

double firstCentreOf(const NrrdAxisInfo& axis) {
    return axis.min + (axis.center == nrrdCenterNode ? 0 : spacingOf(axis) / 2);
}

} // namespace

Geometry describeNrrdAxes(const Nrrd& nrrd, const std::string& defaultUnit, StoredArray& array) {
    std::vector<const NrrdAxisInfo*> spatial;
    for (const NrrdAxisInfo& axis : std::span(nrrd.axis, nrrd.dim)) {
        const auto size = static_cast<Index>(std::min<std::size_t>(axis.size, INT64_MAX));
        if (array.addAxis(size, roleOf(nrrd, axis)) == AxisRole::Space) {
            spatial.push_back(&axis);
        }
    }
    const std::array<std::string, 3> units = unitsOf(nrrd, spatial);
    const auto* named = std::ranges::find_if_not(units, &std::string::empty);
    const Length first = lengthNamed(named == units.end() ? defaultUnit : *named);
    Geometry grid{.size = array.size(), .unit = first.unit};
    Vec3 scales = signsToLps(nrrd.space);
    for (std::size_t i = 0; i < units.size(); ++i) {
        scales[i] *= unitsPer(grid.unit, units[i].empty() ? first : lengthNamed(units[i]));
    }
    const auto inLps = [&](const double* vector) {
        Vec3 lps = spatialPart(nrrd, vector);
        std::ranges::transform(lps, scales, lps.begin(), [](double part, double scale) {
            return part == 0 ? 0 : part * scale;
        });
        return lps;
    };
    grid.origin = inLps(nrrd.spaceOrigin);
    const bool isOriented = std::ranges::any_of(std::span(nrrd.axis, nrrd.dim), hasDirection);
    for (int i = 0; i < 3; ++i) {
        if (isOriented) {
            const Vec3 step = i < std::ssize(spatial) ? inLps(spatial[i]->spaceDirection) : Vec3{};
            setStep(grid, i, step, length(step));
        } else if (i < std::ssize(spatial)) {
            const NrrdAxisInfo& axis = *spatial[i];
            setStep(grid, i, Geometry().axes[i], spacingOf(axis) * scales[i]);
            const double centre = firstCentreOf(axis);
            grid.origin[i] =
                std::isfinite(centre * scales[i]) ? centre * scales[i] : grid.origin[i];
        }
    }
    if (isOriented && spatial.size() == 1) { // A line needs a second direction.
        const Vec3 aside = std::abs(grid.axes[0][2]) < 0.9 ? Vec3{0, 0, 1} : Vec3{1, 0, 0};
        setStep(grid, 1, cross(aside, grid.axes[0]), 0);
    }
    completePlacement(grid);
    return grid;
}

} // namespace voxcaliper::io
