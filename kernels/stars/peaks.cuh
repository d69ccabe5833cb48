#pragma once

#include "kernels/runtime/sink.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/stars/stars.h"

/// From the network's last tensor to candidates.
namespace voxcaliper::kernels::stars {

/// Logits and rays count in parts of this.
constexpr int unit = 256;
/// That of `leastStarProbability`.
constexpr int leastLogit = -562;

HOST_DEVICE int dotOfFour(std::int32_t activations, std::int32_t weights) {
#ifdef __CUDA_ARCH__
    return __dp4a(activations, weights, 0);
#else
    int sum = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        sum += (activations >> shift & 0xff) * static_cast<std::int8_t>(weights >> shift);
    }
    return sum;
#endif
}

struct Head {
    using Features = Pack<std::int32_t, 4>;

    const std::int32_t* words;
    const Features* features;
    int channels;

    /// Twice a logit, and a ray, fit 16 bits.
    HOST_DEVICE int outputAt(int output, Index cell) const {
        const std::int32_t* own = words + Index{output} * (2 + channels / 4);
        int sum = own[0];
        for (int i = 0; i < channels / 16; ++i) {
            const Features sixteen = features[cell * (channels / 16) + i];
            unrolled<4>([&](int k) { sum += dotOfFour(sixteen.values[k], own[2 + 4 * i + k]); });
        }
        const Index value = (Index{sum} * own[1] + (1 << (filterShift - 1))) >> filterShift;
        const Index most = output == 0 ? 64 * unit - 1 : 128 * unit - 1;
        return static_cast<int>(std::min(std::max(value, -most), most));
    }
};

struct FindLogits {
    Head head;
    std::int16_t* logits;

    HOST_DEVICE void operator()(Index cell) const {
        logits[cell] = static_cast<std::int16_t>(head.outputAt(0, cell));
    }
};

struct Peak {
    /// Within the view.
    Index cell;
    int logit;
    std::array<std::int16_t, Star::rays> rays;
};

/// Over the cells that a tile is computed for. Of equal neighbours, the first is the peak.
struct FindPeaks {
    Head head;
    const std::int16_t* logits;
    Size3 tile;
    /// Where those cells start, in the tile and in the view.
    std::array<int, 2> inTile;
    std::array<int, 2> inView;
    Index viewWidth;
    /// Gets twice each logit, plus 1 at a peak.
    std::int16_t* marked;
    Sink<Peak> peaks;

    HOST_DEVICE void operator()(const Place& place, Index /*unused*/) const {
        const Place own{inTile[0] + place[0], inTile[1] + place[1], 0};
        const Index cell = own[1] * tile[0] + own[0];
        const int logit = logits[cell];
        bool isPeak = logit >= leastLogit;
        if (isPeak) {
            aroundVoxel(tile, own, cell, [&](const Place&, Index other) {
                isPeak = isPeak && logit + (other > cell ? 1 : 0) > logits[other];
            });
        }
        const Index inWhole = (inView[1] + place[1]) * viewWidth + inView[0] + place[0];
        marked[inWhole] = static_cast<std::int16_t>(2 * logit + (isPeak ? 1 : 0));
        if (isPeak) {
            Peak peak{inWhole, logit};
            for (int ray = 0; ray < Star::rays; ++ray) {
                peak.rays[ray] = static_cast<std::int16_t>(head.outputAt(1 + ray, cell));
            }
            peaks.add(&peak);
        }
    }
};

/// A peak, a higher one, and the lowest logit on the straight line between them.
struct Saddle {
    std::array<Index, 2> cells;
    int logit;
};

/// An element is one row of cells around a peak.
struct FindSaddles {
    static constexpr int reach = 20;
    static constexpr int rows = 2 * reach + 1;
    static constexpr int lowestOfUse = -3 * unit;

    const Index* peaks;
    const std::int16_t* marked;
    int width;
    int height;
    Sink<Saddle> saddles;

    HOST_DEVICE int lowestBetween(int x, int y, int toX, int toY) const {
        const int steps = std::max(std::abs(toX - x), std::abs(toY - y));
        int lowest = 64 * unit;
        for (int step = 1; step < steps && lowest >= lowestOfUse; ++step) {
            const auto at = [&](int from, int to) {
                return (2 * (from * (steps - step) + to * step) + steps) / (2 * steps);
            };
            lowest = std::min(lowest, marked[Index{at(y, toY)} * width + at(x, toX)] >> 1);
        }
        return lowest;
    }

    HOST_DEVICE void operator()(Index element) const {
        const Index own = peaks[element / rows];
        const auto x = static_cast<int>(own % width);
        const auto y = static_cast<int>(own / width);
        const int toY = y + static_cast<int>(element % rows) - reach;
        if (toY < 0 || toY >= height) {
            return;
        }
        for (int toX = std::max(x - reach, 0); toX <= std::min(x + reach, width - 1); ++toX) {
            const Index other = Index{toY} * width + toX;
            if ((marked[other] & 1) != 0 && marked[other] + (other < own ? 1 : 0) > marked[own]) {
                if (const Saddle saddle{{own, other}, lowestBetween(x, y, toX, toY)};
                    saddle.logit >= lowestOfUse) {
                    saddles.add(&saddle);
                }
            }
        }
    }
};

} // namespace voxcaliper::kernels::stars
