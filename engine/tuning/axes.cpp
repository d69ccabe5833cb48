#include "engine/tuning/axes.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace sweeping {
namespace {

std::vector<std::string> partsOf(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, separator)) {
        parts.emplace_back(part.begin(), part.end());
    }
    return parts;
}

/// Where the ends are the slider's, the values are some that it can take.
std::vector<ParamValue> numbersOver(const SweepRange& range, const Param& param,
                                    const Suggestion& slider, int usualCount) {
    const double from = range.from.value_or(std::max(slider.range.low, param.limits.low));
    const double to = range.to.value_or(std::min(slider.range.high, param.limits.high));
    const int count = range.count > 0 ? range.count : usualCount;
    const bool isLogarithmic = slider.isLogarithmic && std::min(from, to) > 0;
    const bool isTyped = range.from || range.to;
    const bool isWhole = param.kind == ParamKind::Segment ||
                         (slider.step == 1 && !isLogarithmic && param.dimension == Dimension::None);
    const Param end{.label = param.label, .limits = param.limits};
    validate(end, from);
    validate(end, to);
    std::vector<ParamValue> values;
    for (int i = 0; i < count; ++i) {
        const double share = count > 1 ? i / (count - 1.0) : 0;
        double value =
            isLogarithmic ? from * std::pow(to / from, share) : std::lerp(from, to, share);
        if (isWhole) {
            value = std::round(value);
        } else if (!isLogarithmic && !isTyped) {
            value = withDigits(std::round(value / slider.step) * slider.step, 12);
        } else {
            value = withDigits(value, isTyped ? 6 : 3);
        }
        value = std::clamp(value + 0.0, std::min(from, to), std::max(from, to));
        if (values.empty() || values.back() != ParamValue(value)) {
            values.emplace_back(value);
        }
    }
    return values;
}

} // namespace
} // namespace sweeping

SweepRange parseSweepRange(const Pipeline& pipeline, std::string_view text) {
    const std::size_t equals = text.find('=');
    SweepRange range{std::string(text.substr(0, equals))};
    if (range.name.find('.') == std::string::npos) {
        throw Error(fmt::format("\"{}\" does not begin with STEP.KEY. Name a step and its "
                                "parameter, as in circles.sensitivity.",
                                text));
    }
    const Param& param = pipeline.paramOf(range.step(), range.key());
    if (equals == std::string_view::npos) {
        return range;
    }
    const auto valueOf = [&](const Param& own, const std::string& part) {
        const std::optional<ParamValue> value = parseValue(own, part);
        if (!value) {
            throw Error(fmt::format(
                "\"{}\" includes auto, which a sweep cannot try. Give explicit values.", text));
        }
        return *value;
    };
    const std::vector<std::string> ends = sweeping::partsOf(text.substr(equals + 1), ':');
    if (ends.size() == 1) {
        for (const std::string& part : sweeping::partsOf(ends.front(), ',')) {
            range.values.push_back(valueOf(param, part));
        }
        return range;
    }
    if (ends.empty() || ends.size() > 3 || !param.suggest) {
        throw Error(fmt::format("\"{}\" is not a valid range. Write FROM:TO:COUNT for a number, or "
                                "list the values as A,B,C.",
                                text));
    }
    const Param end{.label = param.label, .limits = param.limits};
    range.from = std::get<double>(valueOf(end, ends[0]));
    range.to = std::get<double>(valueOf(end, ends[1]));
    if (ends.size() == 3) {
        const Param count{.label = "The count", .limits = {1, mostSweptSettings}};
        range.count = static_cast<int>(std::get<double>(valueOf(count, ends[2])));
    }
    return range;
}

void checkSweepRanges(const std::vector<SweepRange>& ranges) {
    if (ranges.empty() || ranges.size() > 2 ||
        (ranges.size() == 2 && ranges[0].name == ranges[1].name)) {
        throw Error("A sweep takes one parameter, or two different ones.");
    }
}

std::vector<SweepAxis> axesFor(Evaluator& evaluator, const std::vector<SweepRange>& ranges) {
    checkSweepRanges(ranges);
    // The grid must not depend on the values that it replaces.
    Document document = evaluator.document();
    for (const SweepRange& range : ranges) {
        document.pipeline.set(range.step(), range.key(), std::nullopt);
    }
    Evaluator automatic = evaluator.over(document, 0, 0);
    std::vector<SweepAxis> axes;
    for (const SweepRange& range : ranges) {
        const Param& param = document.pipeline.paramOf(range.step(), range.key());
        const UsedParams all =
            automatic.run(document.pipeline.step(range.step()), document.currentItem)->params;
        if (!mattersIn(param, all) &&
            std::ranges::count(ranges, range.step() + '.' + param.onlyWith.first,
                               &SweepRange::name) == 0) {
            throw Error(fmt::format("{} has no effect unless {} is {}.", range.name,
                                    param.onlyWith.first, param.onlyWith.second.front()));
        }
        const UsedParam& used = all.at(param.key);
        SweepAxis& axis = axes.emplace_back(range, param.label, used.unit);
        if (!axis.values.empty()) {
            continue;
        }
        if (param.kind == ParamKind::Flag) {
            axis.values = {false, true};
        } else if (param.kind == ParamKind::Choice) {
            axis.values.assign(param.choices.begin(), param.choices.end());
        } else {
            axis.values =
                sweeping::numbersOver(range, param, used.suggestion, ranges.size() == 1 ? 32 : 16);
        }
        for (const ParamValue& value : axis.values) {
            validate(param, value);
        }
    }
    return axes;
}

} // namespace voxcaliper
