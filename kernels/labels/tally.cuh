#pragma once

#include "kernels/labels/measure.h"
#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/voxel_loops.cuh"

#include <cmath>

/// Sums over each label's voxels. They are of integers, so their order does not matter.
namespace voxcaliper::kernels::tally {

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

/// A thread keeps a record of its own for as long as it meets no other label. `rule.add` gets the
/// voxel's index, or else what `rule.read` gives for that.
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

    HOST_DEVICE auto read(Index i) const {
        if constexpr (requires { rule.read(i); }) {
            return rule.read(i);
        } else {
            return i;
        }
    }

    HOST_DEVICE void operator()(Strand strand) const {
        Label current = 0;
        Own own{};
        const auto take = [&](Label label, const Place& place, auto sample) {
            if (label == 0) {
                return;
            }
            if (label != current && current != 0) {
                flush(current, own);
                own = {};
            }
            current = label;
            rule.add(own, label, place, sample);
        };
#ifdef __CUDA_ARCH__
        // Reading ahead keeps several loads under way.
        constexpr int ahead = 8;
        for (; strand.length >= ahead; strand = strand.after(ahead)) {
            std::array<Label, ahead> found;
            std::array<decltype(read(0)), ahead> samples;
            unrolled<ahead>([&](int j) {
                found[j] = labelIn(labels, strand.after(j).firstIndex);
                samples[j] = read(strand.after(j).firstIndex);
            });
            unrolled<ahead>([&](int j) { take(found[j], strand.after(j).first, samples[j]); });
        }
#endif
        strand.each([&](const Place& place, Index i) { take(labelIn(labels, i), place, read(i)); });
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
    constexpr Index voxelsEach = 4;
    const Buffer records = device.zeroedBytes((map.count + Index{1}) * Index{sizeof(Own)});
    forEachStrand(device, "measuring labels", map.size, rowsOnCard,
                  TallyLabels<Rule>{map.labels, rule, records.data<Own>()}, voxelsEach);
    return device.download<Own>(records);
}

struct Measured {
    Pixels pixels;
    bool skipsZeros;

    HOST_DEVICE bool counts(double value) const {
        return std::abs(value) <= std::numeric_limits<double>::max() && (!skipsZeros || value != 0);
    }
};

/// Turns an object's values into whole numbers up to 2^31.
struct Levels {
    double low;
    double perUnit;

    static Levels over(double low, double high) {
        const int exponent = high > low ? std::max(std::ilogb(high / 2 - low / 2), -990) : 29;
        return {low, std::ldexp(1.0, 29 - exponent)};
    }

    HOST_DEVICE Word of(double value) const {
        return static_cast<std::uint32_t>(std::floor(value * perUnit - low * perUnit + 0.5));
    }
    double sumOf(Word levels, Word count) const {
        return low * static_cast<double>(count) + static_cast<double>(levels) / perUnit;
    }
};

/// Products of levels are added up in two halves.
HOST_DEVICE void addProduct(Word* halves, Word a, Word b) {
    halves[0] += a * b >> 32;
    halves[1] += a * b & 0xffffffff;
}

/// The count squared, times the covariance.
inline double scatterOf(const Word* halves, Word count, Word firstSum, Word secondSum) {
    return static_cast<double>(static_cast<__int128_t>(
        ((__uint128_t{halves[0]} << 32) + halves[1]) * count - __uint128_t{firstSum} * secondSum));
}

} // namespace voxcaliper::kernels::tally
