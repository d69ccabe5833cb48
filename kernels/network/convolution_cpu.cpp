#include "kernels/network/convolution.h"
#include "kernels/runtime/parallel.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/network/convolution_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::int32_t, 16> d32;
constexpr hn::Repartition<std::int16_t, decltype(d32)> d16;
constexpr hn::Repartition<std::int8_t, decltype(d32)> signedBytes;
constexpr hn::Repartition<std::uint8_t, decltype(d32)> bytes;
constexpr hn::Rebind<std::uint8_t, decltype(d32)> narrow;
constexpr int lanes = hn::MaxLanes(d32);
using Sums = hn::Vec<decltype(d32)>;

/// With two vectors of channels each, these fill the registers of AVX2.
constexpr int cellsAtOnce = 4;

/// Activations have seven bits, so the sums of two products never saturate.
HWY_INLINE Sums dotsOfFour(Sums activations, Sums weights) {
    return hn::WidenMulPairwiseAdd(d32,
                                   hn::SatWidenMulPairwiseAdd(d16, hn::BitCast(bytes, activations),
                                                              hn::BitCast(signedBytes, weights)),
                                   hn::Set(d16, 1));
}

HWY_INLINE void store(const Convolution& work, Sums sums, int x, int y, int channel) {
    const Sums limit = hn::LoadU(d32, work.limits() + channel);
    const Sums scaled =
        hn::Clamp(sums, hn::Neg(limit), limit) * hn::LoadU(d32, work.scales() + channel);
    Sums value = hn::ShiftRight<filterShift>(scaled + hn::Set(d32, 1 << (filterShift - 1)));
    if (work.added != nullptr) {
        value += hn::PromoteTo(d32, hn::LoadU(narrow, work.addedAt(x, y) + channel));
    }
    hn::StoreU(hn::DemoteTo(narrow, hn::Min(value, hn::Set(d32, 127))), narrow,
               work.outputAt(x, y) + channel);
}

/// The input rows under one output row, with zeros around them. There the taps along x are one run
/// of words.
struct Rows {
    std::vector<std::int32_t> words;
    Index length;

    explicit Rows(const Convolution& work)
        : length((work.inputWidth + 2 + 2 * cellsAtOnce) * Index{work.inputChannels} / 4) {
        words.resize(work.layer.taps * length);
    }

    void load(const Convolution& work, int y) {
        const Index size = Index{work.inputWidth} * work.inputChannels;
        const int pad = work.layer.taps / 2;
        for (int tap = 0; tap < work.layer.taps; ++tap) {
            std::int32_t* to = &words[tap * length + pad * work.inputChannels / 4];
            if (const int row = y * work.layer.stride + tap - pad;
                row >= 0 && row < work.inputHeight) {
                std::memcpy(to, work.input + row * size, size);
            } else {
                std::memset(to, 0, size);
            }
        }
    }
};

HWY_INLINE void convolveCells(const Convolution& work, const Rows& rows, int x, int y,
                              int channel) {
    constexpr int group = Convolution::group;
    const Index step = work.layer.stride * work.inputChannels / 4;
    const int quads = work.layer.taps * work.inputChannels / 4;
    const std::int32_t* weights =
        work.words + channel / group * work.wordsEachGroup() + channel % group;
    std::array<Sums, cellsAtOnce> low;
    std::array<Sums, cellsAtOnce> high;
    low.fill(hn::LoadU(d32, work.biases() + channel));
    high.fill(hn::LoadU(d32, work.biases() + channel + lanes));
    for (int tap = 0; tap < work.layer.taps; ++tap) {
        const std::int32_t* from = &rows.words[tap * rows.length + x * step];
        for (int quad = 0; quad < quads; ++quad, weights += group) {
            const Sums first = hn::LoadU(d32, weights);
            const Sums second = hn::LoadU(d32, weights + lanes);
            HWY_UNROLL(4)
            for (int cell = 0; cell < cellsAtOnce; ++cell) {
                const Sums four = hn::Set(d32, from[cell * step + quad]);
                low[cell] += dotsOfFour(four, first);
                high[cell] += dotsOfFour(four, second);
            }
        }
    }
    HWY_UNROLL(4)
    for (int cell = 0; cell < cellsAtOnce; ++cell) {
        if (x + cell < work.width()) {
            store(work, low[cell], x + cell, y, channel);
            store(work, high[cell], x + cell, y, channel + lanes);
        }
    }
}

void convolveRows(const Convolution& shared, Index begin, Index end) {
    const Convolution work = shared; // Stores of bytes could otherwise change it.
    Rows rows(work);
    for (auto y = static_cast<int>(begin); y < end; ++y) {
        rows.load(work, y);
        for (int channel = 0; channel < work.layer.channels; channel += 2 * lanes) {
            for (int x = 0; x < work.width(); x += cellsAtOnce) {
                convolveCells(work, rows, x, y, channel);
            }
        }
    }
}

} // namespace
} // namespace voxcaliper::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels {

HWY_EXPORT(convolveRows);

void convolveOnCpu(const Device& device, const Convolution& work) {
    parallelFor(device, work.height(), work.costOfARow(), [&](Index begin, Index end) {
        HWY_DYNAMIC_DISPATCH(convolveRows)(work, begin, end);
    });
}

} // namespace voxcaliper::kernels
#endif
