#pragma once

#include "kernels/labels/in_parts.h"
#include "kernels/labels/tally.cuh"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/order.h"

#include <map>

/// What is added up for one object, run by run, as its parts come by.
namespace voxcaliper::kernels::part_sums {

using Wide = __int128_t;

/// The count squared, times the covariance. Past 2^32 voxels it may not fit 128 bits, and no image
/// in memory has so many.
inline double scatterOf(Wide products, Index count, Wide firstSum, Wide secondSum) {
    using Long = long double;
    return count >> 32 == 0
               ? static_cast<double>(products * count - firstSum * secondSum)
               : static_cast<double>(static_cast<Long>(products) * static_cast<Long>(count) -
                                     static_cast<Long>(firstSum) * static_cast<Long>(secondSum));
}

struct Places {
    Index voxels = 0;
    Voxel low{};
    Voxel high{};
    std::array<Index, 3> sums{};

    void add(const Voxel& first, Index length) {
        const Voxel last{first[0] + length - 1, first[1], first[2]};
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = voxels == 0 ? first[axis] : std::min(low[axis], first[axis]);
            high[axis] = std::max(high[axis], last[axis]);
            sums[axis] += (first[axis] + last[axis]) * length / 2;
        }
        voxels += length;
    }

    Extent extent() const {
        Extent own{voxels, {}, low, high};
        for (int axis = 0; axis < 3 && voxels > 0; ++axis) {
            own.centre[axis] = static_cast<double>(sums[axis]) / static_cast<double>(voxels);
        }
        return own;
    }
};

struct Products {
    /// The squares along the axes, and then the products of the other two.
    std::array<Wide, 6> sums{};

    void add(const Voxel& first, Index length) {
        const auto [x, y, z] = first;
        const Wide xs = (2 * x + length - 1) * length / 2;
        sums[0] +=
            Wide{x} * (x + length - 1) * length + (length - 1) * length * (2 * length - 1) / 6;
        sums[1] += Wide{y} * y * length;
        sums[2] += Wide{z} * z * length;
        sums[3] += Wide{y} * z * length;
        sums[4] += xs * z;
        sums[5] += xs * y;
    }

    Matrix3 covariance(const Places& places) const {
        const auto count = static_cast<double>(places.voxels);
        Matrix3 all{};
        for (int entry = 0; entry < 9; ++entry) {
            const int a = entry / 3;
            const int b = entry % 3;
            all[a][b] = scatterOf(sums[a == b ? a : 6 - a - b], places.voxels, places.sums[a],
                                  places.sums[b]) /
                        (count * count);
        }
        return all;
    }
};

/// One channel's values. The first pass finds their range and the second their moments. A small
/// object keeps its values for the quantiles. A large one counts their upper 16 bits, and in a
/// third pass the lower bits of those that hold a wanted rank.
class ValueSums {
public:
    ValueSums(const Spread& range, const std::vector<double>& shares)
        : range_(range), levels_(tally::Levels::over(range.minimum, range.maximum)) {
        if (shares.empty()) {
            return;
        }
        if (range.count > mostKept) {
            upperCounts_.resize(halfKeys);
        } else {
            keys_.reserve(range.count);
        }
        isRanked_ = true;
    }

    static void widen(Spread& range, double value) {
        // -0 counts as lower than 0.
        const auto isLower = [](double a, double b) {
            return a < b || (a == b && std::signbit(a));
        };
        range.minimum = range.count == 0 || isLower(value, range.minimum) ? value : range.minimum;
        range.maximum = range.count == 0 || isLower(range.maximum, value) ? value : range.maximum;
        ++range.count;
    }

    void add(double value) {
        const tally::Word level = levels_.of(value);
        sum_ += level;
        squares_ += static_cast<Wide>(level) * level;
        if (!upperCounts_.empty()) {
            ++upperCounts_[keyOf(value) / halfKeys];
        } else if (isRanked_) {
            keys_.push_back(keyOf(value));
        }
    }

    /// After the second pass. Returns whether it needs the third.
    bool aimAt(const std::vector<double>& shares) {
        sortRising(keys_);
        for (std::size_t i = 0; i < shares.size() && !upperCounts_.empty(); ++i) {
            for (const Index rank : ranksAround(shares[i])) {
                lowerCounts_[binOf(upperCounts_, rank)].resize(halfKeys);
            }
        }
        return !lowerCounts_.empty();
    }

    void addAgain(double value) {
        const std::uint32_t key = keyOf(value);
        if (const auto found = lowerCounts_.find(key / halfKeys); found != lowerCounts_.end()) {
            ++found->second[key % halfKeys];
        }
    }

    Spread spread() const {
        const auto n = static_cast<double>(range_.count);
        const auto sum = static_cast<double>(sum_);
        return {levels_.low + sum / n / levels_.perUnit,
                std::sqrt(scatterOf(squares_, range_.count, sum_, sum_) / (n * (n - 1))) /
                    levels_.perUnit,
                range_.minimum,
                range_.maximum,
                range_.count,
                levels_.low * n + sum / levels_.perUnit};
    }

    double quantile(double share) const {
        if (range_.count == 0) {
            return NAN;
        }
        const auto [below, above] = ranksAround(share);
        const double low = valueAt(below);
        return low + (valueAt(above) - low) * (share * static_cast<double>(range_.count - 1) -
                                               static_cast<double>(below));
    }

private:
    static constexpr std::uint32_t halfKeys = 1 << 16;
    static constexpr Index mostKept = 1 << 18;

    static std::uint32_t keyOf(double value) { return ~fallingKey(static_cast<float>(value)); }

    /// It leaves the rank within that bin.
    static std::uint32_t takeBin(const std::vector<Index>& counts, Index& rank) {
        std::uint32_t bin = 0;
        for (; bin + 1 < counts.size() && rank >= counts[bin]; ++bin) {
            rank -= counts[bin];
        }
        return bin;
    }
    static std::uint32_t binOf(const std::vector<Index>& counts, Index rank) {
        return takeBin(counts, rank);
    }

    std::array<Index, 2> ranksAround(double share) const {
        const auto below = static_cast<Index>(share * static_cast<double>(range_.count - 1));
        return {below, std::min(below + 1, range_.count - 1)};
    }

    double valueAt(Index rank) const {
        if (upperCounts_.empty()) {
            return numberOfFallingKey(~keys_.at(rank));
        }
        const std::uint32_t upper = takeBin(upperCounts_, rank);
        return numberOfFallingKey(~(upper * halfKeys + binOf(lowerCounts_.at(upper), rank)));
    }

    Spread range_;
    tally::Levels levels_;
    bool isRanked_ = false;
    Wide sum_ = 0;
    Wide squares_ = 0;
    std::vector<std::uint32_t> keys_;
    std::vector<Index> upperCounts_;
    std::map<std::uint32_t, std::vector<Index>> lowerCounts_;
};

} // namespace voxcaliper::kernels::part_sums
