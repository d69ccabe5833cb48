#include "kernels/labels/measure.h"

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/voxel_loops.cuh"

#include <bit>
#include <cmath>
#include <numbers>

namespace voxcaliper::kernels {

namespace {

using Word = unsigned long long;

HOST_DEVICE Label labelIn(const Pixels& labels, Index i) {
    return labels.type == PixelType::UInt8 ? static_cast<const std::uint8_t*>(labels.data)[i]
                                           : static_cast<const Label*>(labels.data)[i];
}

/// What is added up, and what is only raised. A minimum is raised as its complement.
template <int Sums, int Highs>
struct Record {
    std::array<Word, Sums> sums;
    std::array<Word, Highs> highs;
};

/// A thread keeps a record of its own for as long as it meets no other label.
template <class Rule>
struct TallyLabels {
    using Own = Rule::Own;

    Pixels labels;
    Rule rule;
    Own* records;

    HOST_DEVICE void flush(Label label, const Own& own) const {
        for (std::size_t i = 0; i != own.sums.size(); ++i) {
            shared::add(records[label].sums[i], own.sums[i]);
        }
        for (std::size_t i = 0; i != own.highs.size(); ++i) {
            shared::raise(records[label].highs[i], own.highs[i]);
        }
    }

    HOST_DEVICE void operator()(Strand strand) const {
        Label current = 0;
        Own own{};
        strand.each([&](const Place& place, Index i) {
            const Label label = labelIn(labels, i);
            if (label == 0) {
                return;
            }
            if (label != current && current != 0) {
                flush(current, own);
                own = {};
            }
            current = label;
            rule.add(own, label, place, i);
        });
        if (current != 0) {
            flush(current, own);
        }
    }
};

template <class Rule>
std::vector<typename Rule::Own> tallyLabels(const Device& device, const LabelMap& map,
                                            const Rule& rule) {
    using Own = Rule::Own;
    constexpr int rowsOnCard = 128;
    const Buffer records = device.zeroedBytes((map.count + Index{1}) * Index{sizeof(Own)});
    forEachStrand(device, "measuring labels", map.size, rowsOnCard,
                  TallyLabels<Rule>{map.labels, rule, records.data<Own>()});
    return device.download<Own>(records);
}

struct ExtentRule {
    using Own = Record<4, 6>;

    static HOST_DEVICE void add(Own& own, Label /*unused*/, const Place& place, Index /*unused*/) {
        ++own.sums[3];
        for (int axis = 0; axis < 3; ++axis) {
            const auto at = static_cast<Word>(place[axis]);
            own.sums[axis] += at;
            own.highs[axis] = std::max(own.highs[axis], at);
            own.highs[axis + 3] = std::max(own.highs[axis + 3], ~at);
        }
    }
};

constexpr int directionCount = 13;

/// The steps that lead to later voxels.
constexpr Place stepNumber(int direction) {
    const int cell = direction + directionCount + 1;
    return {cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1};
}

struct SurfaceRule {
    using Own = Record<1, 0>;

    Pixels labels;
    Size3 size;
    std::array<std::uint32_t, directionCount> weights;
    std::uint32_t total;

    HOST_DEVICE void add(Own& own, Label label, const Place& place, Index i) const {
        std::uint32_t leaving = total;
        aroundVoxel<true>(size, place, i, [&](const Place& step, Index next) {
            const std::uint32_t weight = weights[step[2] * 9 + step[1] * 3 + step[0] - 1];
            leaving -= labelIn(labels, next) == label ? weight : 0;
        });
        own.sums[0] += leaving;
    }
};

/// The surface that each exit stands for: the share of all directions that are nearest to its own,
/// times the cross-section of one line.
std::array<double, directionCount> exitAreas(const Vec3& spacing, bool isVolume) {
    constexpr int samples = 20'000;
    const int directions = isVolume ? directionCount : 4;
    const auto along = [&](int direction, const Vec3& other) {
        const Place step = stepNumber(direction);
        return step[0] * spacing[0] * other[0] + step[1] * spacing[1] * other[1] +
               step[2] * spacing[2] * other[2];
    };
    std::array<double, directionCount> lengths{};
    for (int direction = 0; direction < directions; ++direction) {
        const Place step = stepNumber(direction);
        lengths[direction] =
            std::hypot(step[0] * spacing[0], step[1] * spacing[1], step[2] * spacing[2]);
    }
    const double whole = spacing[0] * spacing[1] * (isVolume ? 4 * spacing[2] : std::numbers::pi);
    std::array<double, directionCount> areas{};
    for (int i = 0; i < samples; ++i) {
        const double z = isVolume ? (i + 0.5) / samples : 0;
        const double turn =
            std::numbers::pi * (isVolume ? i * (3 - std::sqrt(5.0)) : (i + 0.5) / samples);
        const Vec3 sample{std::sqrt(1 - z * z) * std::cos(turn),
                          std::sqrt(1 - z * z) * std::sin(turn), z};
        int nearest = 0;
        double best = 0;
        for (int direction = 0; direction < directions; ++direction) {
            if (const double cosine = std::abs(along(direction, sample)) / lengths[direction];
                cosine > best) {
                best = cosine;
                nearest = direction;
            }
        }
        areas[nearest] += whole / lengths[nearest] / samples;
    }
    return areas;
}

constexpr Word signBit = Word{1} << 63;

HOST_DEVICE bool isFiniteValue(double value) {
    return std::abs(value) <= std::numeric_limits<double>::max();
}

/// Doubles as integers of the same order.
struct RangeRule {
    using Own = Record<0, 2>;

    Pixels values;

    HOST_DEVICE void add(Own& own, Label /*unused*/, const Place& /*unused*/, Index i) const {
        if (const double value = valueAt(values, i); isFiniteValue(value)) {
            const auto bits = std::bit_cast<Word>(value);
            const Word ordered = (bits & signBit) != 0 ? ~bits : bits | signBit;
            own.highs = {std::max(own.highs[0], ordered), std::max(own.highs[1], ~ordered)};
        }
    }

    static double valueOf(Word ordered) {
        return std::bit_cast<double>((ordered & signBit) != 0 ? ordered & ~signBit : ~ordered);
    }
};

/// Turns an object's values into whole numbers up to 2^31.
struct Levels {
    double low;
    double perUnit;
};

struct MomentRule {
    /// The count, the sum, and the upper and lower halves of the squares.
    using Own = Record<4, 0>;

    Pixels values;
    const Levels* levels;

    HOST_DEVICE void add(Own& own, Label label, const Place& /*unused*/, Index i) const {
        if (const double value = valueAt(values, i); isFiniteValue(value)) {
            const Levels& scale = levels[label];
            const Word level =
                static_cast<std::uint32_t>(value * scale.perUnit - scale.low * scale.perUnit + 0.5);
            own.sums = {own.sums[0] + 1, own.sums[1] + level, own.sums[2] + (level * level >> 32),
                        own.sums[3] + (level * level & 0xffffffff)};
        }
    }
};

} // namespace

bool Extent::touchesBorder(const Size3& size) const {
    for (int axis = 0; axis < 3; ++axis) {
        if (voxels > 0 && size[axis] > 1 && (low[axis] == 0 || high[axis] == size[axis] - 1)) {
            return true;
        }
    }
    return false;
}

std::vector<Extent> extentsOf(const Device& device, const LabelMap& map) {
    std::vector<Extent> extents;
    extents.reserve(map.count + std::size_t{1});
    for (const auto& [sums, highs] : tallyLabels(device, map, ExtentRule())) {
        Extent& extent = extents.emplace_back();
        extent.voxels = static_cast<Index>(sums[3]);
        for (int axis = 0; axis < 3 && extent.voxels > 0; ++axis) {
            extent.centre[axis] = static_cast<double>(sums[axis]) / static_cast<double>(sums[3]);
            extent.high[axis] = static_cast<Index>(highs[axis]);
            extent.low[axis] = static_cast<Index>(~highs[axis + 3]);
        }
    }
    return extents;
}

std::vector<double> surfacesOf(const Device& device, const LabelMap& map, const Vec3& spacing) {
    const auto areas = exitAreas(spacing, map.size[2] > 1);
    const double unit = std::ldexp(*std::max_element(areas.begin(), areas.end()), -27);
    SurfaceRule rule{map.labels, map.size};
    for (int direction = 0; direction < directionCount; ++direction) {
        rule.weights[direction] = static_cast<std::uint32_t>(std::lround(areas[direction] / unit));
        rule.total += rule.weights[direction];
    }
    std::vector<double> surfaces;
    surfaces.reserve(map.count + std::size_t{1});
    for (const SurfaceRule::Own& record : tallyLabels(device, map, rule)) {
        surfaces.push_back(unit * static_cast<double>(record.sums[0]));
    }
    return surfaces;
}

std::vector<Spread> spreadsOf(const Device& device, const LabelMap& map, const Pixels& values) {
    std::vector<Spread> spreads;
    std::vector<Levels> levels;
    for (const RangeRule::Own& range : tallyLabels(device.share(0, 0.5), map, RangeRule{values})) {
        // An untouched record reads as NaN.
        const double low = RangeRule::valueOf(~range.highs[1]);
        const double high = RangeRule::valueOf(range.highs[0]);
        const int exponent = high > low ? std::max(std::ilogb(high / 2 - low / 2), -990) : 29;
        spreads.push_back({NAN, NAN, low, high});
        levels.push_back({low, std::ldexp(1.0, 29 - exponent)});
    }
    const Buffer uploaded = device.upload(levels);
    const auto moments =
        tallyLabels(device.share(0.5, 1), map, MomentRule{values, uploaded.data<Levels>()});
    for (std::size_t i = 0; i < spreads.size(); ++i) {
        const auto [count, sum, upper, lower] = moments[i].sums;
        const auto n = static_cast<double>(count);
        const __uint128_t scatter =
            ((__uint128_t{upper} << 32) + lower) * count - __uint128_t{sum} * sum;
        spreads[i].count = static_cast<Index>(count);
        spreads[i].mean = levels[i].low + static_cast<double>(sum) / n / levels[i].perUnit;
        spreads[i].deviation =
            std::sqrt(static_cast<double>(scatter) / (n * (n - 1))) / levels[i].perUnit;
    }
    return spreads;
}

} // namespace voxcaliper::kernels
