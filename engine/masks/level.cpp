#include "engine/masks/level.h"

namespace voxcaliper {

namespace {

/// The values on one side of a level.
struct Side {
    double count = 0;
    double sum = 0;
    double squares = 0;

    double mean() const { return sum / count; }
    double variance() const { return std::max(0.0, squares / count - mean() * mean()); }
};

/// Otsu's split of some of the values. Its sides are measured in bins.
struct Split {
    Level level;
    std::array<Side, 2> sides;

    int smallerSide() const { return sides[1].count < sides[0].count ? 1 : 0; }
    double smallerCount() const { return sides.at(smallerSide()).count; }
    /// What is left without one side.
    ValueRange without(int side) const {
        return side == 0 ? ValueRange{level.value, level.range.high}
                         : ValueRange{level.range.low, level.value};
    }
    /// Split at Otsu's level, noise gives 2.7 to 3.1 and an even slope 3.5.
    bool partsTwoKinds(bool isInteger) const {
        constexpr double leastSeparation = 3.6;
        const double apart = sides[1].mean() - sides[0].mean();
        const double spread =
            (sides[0].variance() * sides[0].count + sides[1].variance() * sides[1].count) /
            (sides[0].count + sides[1].count);
        return apart >= leastSeparation * std::sqrt(spread) &&
               (!isInteger || apart * level.histogram.binWidth >= 3);
    }
};

Split splitOf(const kernels::Statistics& values, const kernels::Histogram& histogram) {
    Split split{{kernels::otsuLevel(histogram), {values.minimum, values.maximum}, histogram}};
    for (Index bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        const auto count = static_cast<double>(histogram.counts[bin]);
        const auto place = static_cast<double>(bin);
        Side& side = split.sides.at(histogram.centre(bin) > split.level.value ? 1 : 0);
        side = {side.count + count, side.sum + count * place, side.squares + count * place * place};
    }
    return split;
}

/// Nothing where the range holds one value or none.
std::optional<Split> splitWithin(const Device& device, const Channel& channel,
                                 const ValueRange& range) {
    const kernels::Statistics values = channel.statisticsWithin(device, range);
    const double rounding = 1e-6 * std::abs(values.maximum);
    if (values.count == 0 || values.maximum - values.minimum <= rounding) {
        return std::nullopt;
    }
    return splitOf(values, channel.histogramWithin(device, {values.minimum, values.maximum}));
}

/// Whether programs use this value for "no data". CT air, at -1024 and up, is data.
bool isFillValue(double value) {
    const auto isIt = [&](double fill) { return std::abs(value - fill) <= 1e-5 * std::abs(fill); };
    return value <= -1500 || value >= 1e9 ||
           std::ranges::any_of(std::array{-999.0, 9999.0, 32767.0, 65535.0, 99999.0}, isIt);
}

/// The side that is mostly one fill value, and how many other voxels it has: those that smoothing
/// has blended with that value.
std::optional<std::pair<int, double>> filledSideOf(const Split& split) {
    const std::array ends{split.level.range.low, split.level.range.high};
    const std::array counts{split.level.histogram.counts.front(),
                            split.level.histogram.counts.back()};
    for (int side = 0; side < 2; ++side) {
        const auto filled = static_cast<double>(counts.at(side));
        if (isFillValue(ends.at(side)) && (ends.at(side) > 0) == (side == 1) &&
            5 * filled >= split.sides.at(side).count) {
            return std::pair(side, split.sides.at(side).count - filled);
        }
    }
    return std::nullopt;
}

/// Takes off the smaller side again and again while that has at most `few` voxels, since a
/// smoothed outlier comes off in rings. Nothing unless what is left then parts far more voxels.
std::optional<Split> withoutOutliers(const Device& device, const Channel& channel, Split split,
                                     double few) {
    constexpr int mostRounds = 16;
    double dropped = 0;
    for (int round = 0; round < mostRounds && split.smallerCount() <= few; ++round) {
        dropped += split.smallerCount();
        std::optional<Split> rest =
            splitWithin(device, channel, split.without(split.smallerSide()));
        if (!rest) {
            return std::nullopt;
        }
        split = *std::move(rest);
        // Objects may be few too; they stand out from the outliers by their number.
        if (split.smallerCount() >= 10 * dropped + 20 &&
            split.partsTwoKinds(isInteger(channel.type()))) {
            return split;
        }
    }
    const bool wasOneVoxel = dropped == 1 && split.smallerCount() > few;
    return wasOneVoxel ? std::optional(split) : std::nullopt;
}

std::optional<Split> withoutFill(const Device& device, const Channel& channel, const Split& whole) {
    constexpr int mostRounds = 16;
    const auto filled = filledSideOf(whole);
    if (!filled) {
        return std::nullopt;
    }
    auto [side, blended] = *filled;
    std::optional<Split> rest = splitWithin(device, channel, whole.without(side));
    // The blended rim comes off in rings of about equal size.
    for (int round = 0; rest && rest->sides.at(side).count <= 2 * blended; ++round) {
        blended = std::max(blended, rest->sides.at(side).count);
        rest =
            round < mostRounds ? splitWithin(device, channel, rest->without(side)) : std::nullopt;
    }
    if (!rest || side == 0) {
        return rest;
    }
    // The top of a camera's range may be saturated objects instead.
    const ValueRange& kept = rest->level.range;
    const bool isFar = whole.level.range.high - kept.high > 3 * (kept.high - kept.low);
    return isFar && rest->partsTwoKinds(isInteger(channel.type())) ? rest : std::nullopt;
}

} // namespace

Level otsuLevelOf(const Device& device, const Image& image) {
    const auto summary = image.channels.front()->summary(device);
    return splitOf(summary->statistics, summary->histogram).level;
}

Level trimmedLevelOf(const Device& device, const Image& image) {
    const auto summary = image.channels.front()->summary(device);
    const Channel& channel = *image.channels.front();
    const auto count = static_cast<double>(summary->statistics.count);
    const double few = std::max(count / 1000, std::min(count / 100, 100.0));
    Split split = splitOf(summary->statistics, summary->histogram);
    if (summary->isPaddedCt()) {
        split = splitWithin(device, channel, {Summary::lowestAir, split.level.range.high})
                    .value_or(split);
    }
    // An image may have both, and either may be the farther.
    for (int pass = 0; pass < 2; ++pass) {
        split = withoutOutliers(device, channel, split, std::max(few, 1.0)).value_or(split);
        split = withoutFill(device, channel, split).value_or(split);
    }
    return split.level;
}

} // namespace voxcaliper
