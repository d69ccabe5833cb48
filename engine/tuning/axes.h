#pragma once

#include "engine/graph/evaluator.h"

/// The values that a sweep tries.
namespace voxcaliper {

constexpr std::size_t mostSweptSettings = 10'000;

/// What the user asks of one parameter.
struct SweepRange {
    /// STEP.KEY.
    std::string name;
    /// The ends of the parameter's slider, where absent.
    std::optional<double> from;
    std::optional<double> to;
    /// 0 for the usual number.
    int count = 0;
    /// In place of all that.
    std::vector<ParamValue> values;

    bool operator==(const SweepRange&) const = default;

    std::string step() const { return name.substr(0, name.find('.')); }
    std::string key() const { return name.substr(name.find('.') + 1); }
};

/// From STEP.KEY, STEP.KEY=FROM:TO, STEP.KEY=FROM:TO:COUNT or STEP.KEY=A,B,C. Throws Error.
SweepRange parseSweepRange(const Pipeline& pipeline, std::string_view text);

/// Throws Error unless they are one parameter, or two different ones.
void checkSweepRanges(const std::vector<SweepRange>& ranges);

struct SweepAxis : SweepRange {
    std::string label;
    std::string unit;
};

/// Each with its values. It runs the swept steps for their sliders' ranges. Throws Error for a
/// parameter that has no effect, or a value that it cannot take.
std::vector<SweepAxis> axesFor(Evaluator& evaluator, const std::vector<SweepRange>& ranges);

} // namespace voxcaliper
