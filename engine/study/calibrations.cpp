#include "engine/study/calibrations.h"

#include "engine/graph/typed_lengths.h"

#include <fmt/ranges.h>

#include <set>

namespace voxcaliper {

namespace {

bool hasNoScale(const Geometry& grid) {
    return !grid.isCalibrated() && grid.spacing == Vec3{1, 1, 1};
}

bool leavesScaleOpen(const Geometry& grid) {
    return !grid.isCalibrated() || (grid.isVolume() && !grid.spacingIsKnown[2]);
}

/// Whether their files say the same of their size and scale.
bool areAlike(const Geometry& a, const Geometry& b) {
    return a.size == b.size && a.spacing == b.spacing && a.unit == b.unit;
}

std::vector<TypedCalibration> allTypedIn(const Document& project, const Device& cpu,
                                         std::vector<std::string>& notices) {
    std::vector<TypedCalibration> all;
    std::set<std::tuple<Ref, std::vector<double>, std::string>> read;
    for (std::size_t i = 0; i < project.items.size(); ++i) {
        const Item& item = project.items[i];
        for (const Source& source : item.sources) {
            const auto& [spacing, unit] = source.calibration;
            // Of thousands of items with one calibration, only the first file is read for its size.
            if (source.calibration == Calibration() ||
                (!read.emplace(source.role, spacing, unit).second &&
                 !(item.grid && source.role == mainRole))) {
                continue;
            }
            try {
                all.push_back(
                    {source.role, storedGridOf(item, source.role, cpu), source.calibration});
            } catch (const Error&) {
                notices.push_back(fmt::format("\"{}\" cannot be read, so the calibration that you "
                                              "typed for it is not applied to any input. If the "
                                              "file has moved, give its new location (--locate).",
                                              source.name()));
            }
        }
    }
    return all;
}

} // namespace

std::vector<TypedCalibration> typedCalibrationsOf(const Document& project, const Device& cpu,
                                                  std::vector<std::string>& notices) {
    std::map<std::pair<Ref, Size3>, std::vector<TypedCalibration>> bySize;
    for (const TypedCalibration& typed : allTypedIn(project, cpu, notices)) {
        bySize[{typed.role, typed.grid.size}].push_back(typed);
    }
    std::vector<TypedCalibration> agreed;
    for (const auto& [key, all] : bySize) {
        const TypedCalibration& first = all.front();
        const Size3& size = first.grid.size;
        const std::string shape = fmt::format(
            "{}", fmt::join(size | std::views::take(first.grid.isVolume() ? 3 : 2), " x "));
        if (std::ranges::count(all, first.calibration, &TypedCalibration::calibration) ==
            std::ssize(all)) {
            agreed.push_back(first);
            notices.push_back(fmt::format(
                "The calibration that you typed is applied to the uncalibrated inputs of size {}.",
                shape));
        } else {
            notices.push_back(
                fmt::format("The project's images of size {} have different calibrations, so none "
                            "of them is applied to the other inputs. Use one calibration for all "
                            "of them (--spacing and --unit).",
                            shape));
        }
    }
    return agreed;
}

Calibration calibrationFor(const Source& source, const Geometry& grid,
                           const std::vector<TypedCalibration>& typed) {
    for (const auto& [role, model, calibration] : typed) {
        if (role != source.role || model.size != grid.size) {
            continue;
        }
        if (areAlike(grid, model) && leavesScaleOpen(grid)) {
            return typedOver(calibration, source.calibration);
        }
        if (hasNoScale(grid) && !calibration.spacing.empty()) {
            return typedOver(typedOver({.unit = model.unit}, calibration), source.calibration);
        }
    }
    return source.calibration;
}

} // namespace voxcaliper
