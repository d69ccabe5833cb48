#include "engine/graph/typed_lengths.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace typed_lengths {
namespace {

/// Hides the rounding of a conversion.
constexpr int digits = 10;

struct Length {
    std::string step;
    std::string key;
    bool isVolume = false;
    double value = 0;
    /// Empty until it is pinned.
    std::string unit;
    Ref role;

    std::string unitOn(const Geometry& grid) const {
        const bool isUnnamed = !grid.isCalibrated() && grid.finestSpacing() != 1;
        return std::string(isUnnamed ? unnamedUnit : grid.unit) + powerOn(grid);
    }
    std::string powerOn(const Geometry& grid) const {
        return isVolume ? grid.volumeUnit().substr(grid.unit.size()) : "";
    }
    double voxelOf(const Geometry& grid) const {
        return isVolume ? grid.voxelVolume() : grid.finestSpacing();
    }

    /// Pixels become any unit, but no unit becomes pixels or an unnamed one, an unnamed one no
    /// other,
    /// and no area a volume.
    std::optional<double> valueOn(const Geometry& grid) const {
        if (unit.empty() || unit == unitOn(grid)) {
            return value;
        }
        const std::string power = powerOn(grid);
        if ((!grid.isCalibrated() && !unit.starts_with(pixelUnit)) ||
            unit.starts_with(unnamedUnit) || !unit.ends_with(power)) {
            return std::nullopt;
        }
        const Geometry typedOn{.unit = unit.substr(0, unit.size() - power.size())};
        const int axes = !isVolume ? 1 : grid.isVolume() ? 3 : 2;
        const double factor =
            typedOn.isCalibrated() ? std::pow(unitRatio(typedOn, grid), axes) : voxelOf(grid);
        return withDigits(value * factor, digits);
    }
};

/// Zero is the same in every unit, and is left out.
std::vector<Length> lengthsOf(const Step& step, const Pipeline& pipeline) {
    std::vector<Length> lengths;
    for (const auto& [key, value] : step.settings) {
        const Dimension dimension = step.operation->findParam(key)->dimension;
        if ((dimension == Dimension::Length || dimension == Dimension::Volume) &&
            std::get<double>(value) != 0) {
            lengths.push_back(
                {step.id, key, dimension == Dimension::Volume, std::get<double>(value),
                 step.units.contains(key) ? step.units.at(key) : "", pipeline.sourceOf(step)});
        }
    }
    return lengths;
}

std::vector<Length> lengthsOf(const Pipeline& pipeline) {
    std::vector<Length> lengths;
    for (const Step& step : pipeline.allSteps()) {
        std::ranges::copy(lengthsOf(step, pipeline), std::back_inserter(lengths));
    }
    return lengths;
}

bool mayMatter(const Param& param, const Step& step) {
    const Param* choice = step.operation->findParam(param.onlyWith.first);
    if (choice == nullptr) {
        return true;
    }
    const auto typed = step.settings.find(choice->key);
    const bool isTyped = typed != step.settings.end();
    return (!isTyped && choice->suggestChoice) || param.matters([&](const std::string&) {
        return isTyped ? typed->second : choice->initial;
    });
}

Error refusalOf(const Length& length, const Step& step, const Geometry& grid) {
    if (length.unit.starts_with(unnamedUnit) && length.unit.ends_with(length.powerOn(grid))) {
        return Error{fmt::format(
            "{} of {} was typed under a spacing with no unit, so its size in this image is not "
            "known. Name that unit (--unit), or type the value again (--set).",
            step.operation->findParam(length.key)->label, step.label())};
    }
    const bool lacksUnit = !grid.isCalibrated() && !length.unit.starts_with(pixelUnit);
    return Error{fmt::format(
        "{} of {} was typed as {} {}, but this image is {} or type the value again (--set).",
        step.operation->findParam(length.key)->label, step.label(), length.value, length.unit,
        lacksUnit         ? "not calibrated. Calibrate it (--spacing and --unit),"
        : grid.isVolume() ? "a volume. Use a 2D image,"
                          : "2D. Use a volume,")};
}

Geometry readGrid(const Item& item, const Ref& role, bool isCalibrated, const Device& cpu) {
    Cache cache({});
    Evaluator evaluator({.items = Items({item})}, cache, cpu);
    return isCalibrated ? evaluator.allChannels(role, 0).geometry
                        : std::get<Image>(evaluator.stored(role, 0)->outputs.front()).geometry;
}

/// Projects up to format 2 do not record it.
Geometry mainGridOf(const Item& item, const Device& cpu) {
    const Source& main = item.sources.front();
    Geometry grid;
    try {
        grid = storedGridOf(item, main.role, cpu);
    } catch (const Error& error) {
        const auto& [spacing, unit] = main.calibration;
        if (spacing.empty() || unit.empty()) {
            throw Error(fmt::format("{} The typed lengths are in that image's unit. Say where it "
                                    "is now, or name another of the same scale (--locate).",
                                    error.what()));
        }
        grid.size = {2, 2, spacing.size() == 3 ? 2 : 1};
    }
    calibrate(main, grid);
    return grid;
}

} // namespace
} // namespace typed_lengths

GridOf gridsOf(const std::map<Ref, Image>& sources) {
    return [&sources](const Ref& role) {
        return sources.at(sources.contains(role) ? role : Ref(mainRole)).geometry;
    };
}

GridOf gridsOf(const Item& item, const Device& cpu) {
    const auto known = std::make_shared<std::map<Ref, Geometry>>();
    return [item, cpu, known](const Ref& role) {
        if (!known->contains(role) && role != mainRole) {
            try {
                known->emplace(role, typed_lengths::readGrid(item, role, true, cpu));
            } catch (const Error&) {
                known->emplace(role, typed_lengths::mainGridOf(item, cpu));
            }
        } else if (!known->contains(role)) {
            known->emplace(role, typed_lengths::mainGridOf(item, cpu));
        }
        return known->at(role);
    };
}

Geometry storedGridOf(const Item& item, const Ref& role, const Device& cpu) {
    return item.grid && role == mainRole ? *item.grid
                                         : typed_lengths::readGrid(item, role, false, cpu);
}

void pinLengths(Pipeline& pipeline, const GridOf& gridOf) {
    for (const auto& length : typed_lengths::lengthsOf(pipeline)) {
        if (length.unit.empty()) {
            pipeline.setUnit(length.step, length.key, length.unitOn(gridOf(length.role)));
        }
    }
}

Step withLengthsFor(const Step& step, Evaluator& evaluator, std::size_t item) {
    Step converted = step;
    for (auto& length : typed_lengths::lengthsOf(step, evaluator.document().pipeline)) {
        Geometry grid = evaluator.allChannels(length.role, item).geometry;
        // In one slice that was cropped from a volume it is an area.
        if (const Ref& input = step.inputs.at(step.operation->inputs.front().key);
            length.unit.ends_with("\u00b3") && grid.isVolume() &&
            !evaluator.image(input, item).geometry.isVolume()) {
            grid.size[2] = 1;
            length.unit = length.unit.substr(0, length.unit.find("\u00b3")) + "\u00b2";
        }
        if (const std::optional<double> value = length.valueOn(grid)) {
            converted.settings[length.key] = *value;
        } else if (typed_lengths::mayMatter(*step.operation->findParam(length.key), step)) {
            throw typed_lengths::refusalOf(length, step, grid);
        }
    }
    converted.units.clear();
    return converted;
}

void rescaleLengths(Pipeline& pipeline, const GridOf& before, const Ref& role,
                    const Geometry& after) {
    for (const auto& length : typed_lengths::lengthsOf(pipeline)) {
        const Geometry from = before(length.role);
        const Geometry to = length.role == role ? after
                            : role == mainRole  ? followCalibration(from, before(role), after)
                                                : from;
        if (const std::optional<double> value = length.valueOn(from); value && to != from) {
            const double factor = length.voxelOf(to) / length.voxelOf(from);
            pipeline.set(length.step, length.key,
                         withDigits(*value * factor, typed_lengths::digits));
            pipeline.setUnit(length.step, length.key, length.unitOn(to));
        }
    }
}

void recalibrate(Document& document, const Calibration& typed, const Device& cpu) {
    if (typed == Calibration()) {
        return;
    }
    const GridOf before = gridsOf(document.item(), cpu);
    document.changeItem([&](Item& item) {
        Calibration& own = item.sources.front().calibration;
        own = typedOver(own, typed);
    });
    if (!typed_lengths::lengthsOf(document.pipeline).empty()) {
        pinLengths(document.pipeline, before);
        rescaleLengths(document.pipeline, before, Ref(mainRole),
                       typed_lengths::mainGridOf(document.item(), cpu));
    }
}

Calibration typedOver(const Calibration& base, const Calibration& typed) {
    return {typed.spacing.empty() ? base.spacing : typed.spacing,
            typed.unit.empty() ? base.unit : typed.unit};
}

} // namespace voxcaliper
