#include "kernels/filters/sliding_median.h"

#include "kernels/filters/ball.h"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/voxel_loops.cuh"

// A histogram slides with the window (Huang et al., 1979). Wide values take a pass for each digit,
// which counts only those that begin as the median does.
namespace voxcaliper::kernels {

namespace sliding {
namespace {

constexpr const char* activity = "taking medians";
constexpr std::uint32_t blank = ~0U;

struct MakeKeys {
    const float* values;
    bool isWhole;
    float low;
    bool zeroIsBlank;
    std::uint32_t* keys;

    HOST_DEVICE void operator()(Index i) const {
        const float value = values[i];
        keys[i] = std::isnan(value) || (zeroIsBlank && value == 0) ? blank
                  : isWhole ? static_cast<std::uint32_t>(value - low)
                            : ~fallingKey(value);
    }
};

/// Counts of digits, and a place among them that follows a rank. Over 8 bits it also counts blocks
/// of digits, to skip the empty ones.
template <int Bits, class Count, int Stride>
struct Tally {
    static constexpr int blockBits = 8;
    static constexpr int room = (1 << Bits) + (Bits > blockBits ? 1 << (Bits - blockBits) : 0);

    Count* counts;
    int digit = 0;
    int below = 0;
    int total = 0;

    HOST_DEVICE Count& of(int own) const { return counts[Index{own} * Stride]; }
    HOST_DEVICE Count& ofBlock(int own) const { return of((1 << Bits) + (own >> blockBits)); }

    HOST_DEVICE void clear() {
        for (int first = 0; first < 1 << Bits; first += 1 << blockBits) {
            if constexpr (Bits > blockBits) {
                if (ofBlock(first) == 0) {
                    continue;
                }
                ofBlock(first) = 0;
            }
            for (int i = 0; i < 1 << blockBits; ++i) {
                of(first + i) = 0;
            }
        }
        below = total = 0;
    }

    HOST_DEVICE void add(int own, int change) {
        of(own) += change;
        if constexpr (Bits > blockBits) {
            ofBlock(own) += change;
        }
        below += own < digit ? change : 0;
        total += change;
    }

    HOST_DEVICE bool startsBlock() const {
        return Bits > blockBits && digit % (1 << blockBits) == 0;
    }

    HOST_DEVICE void moveTo(int rank) {
        while (below > rank) {
            const bool skips =
                startsBlock() && below - static_cast<int>(ofBlock(digit - 1)) >= rank;
            digit -= skips ? 1 << blockBits : 1;
            below -= skips ? ofBlock(digit) : of(digit);
        }
        while (below + static_cast<int>(of(digit)) <= rank) {
            const bool skips = startsBlock() && below + static_cast<int>(ofBlock(digit)) <= rank;
            below += skips ? ofBlock(digit) : of(digit);
            digit += skips ? 1 << blockBits : 1;
        }
    }
};

struct Pass {
    MakeKeys input;
    Place size;
    const BallLine* lines;
    int lineCount;
    int voxels;
    /// Each median's digits so far, and its rank among the values that begin so. That is `blank`
    /// for a voxel that stays as it is.
    std::uint32_t* found;
    std::uint32_t* ranks;
    float* output;
    int shift = 0;
    bool isFirst = true;

    HOST_DEVICE int held(int at, int axis) const {
        return std::min(std::max(at, 0), size[axis] - 1);
    }

    template <int Axis>
    HOST_DEVICE Index startOf(const BallLine& line, const Place& place) const {
        return Index{held(place[2] + line.z, 2)} * size[1] * size[0] +
               Index{held(place[1 - Axis] + line.aside, 1 - Axis)} * (Axis == 0 ? size[0] : 1);
    }

    HOST_DEVICE int firstRankAt(Index i, int total) const {
        const bool stays = input.keys[i] == blank && (input.values[i] == 0 || total <= voxels / 2);
        return stays ? -1 : total / 2;
    }

    HOST_DEVICE void keep(Index i, std::uint32_t key, int rank) const {
        if (shift > 0) {
            found[i] = key;
            ranks[i] = rank;
        } else {
            output[i] = rank < 0        ? input.values[i]
                        : input.isWhole ? input.low + static_cast<float>(key)
                                        : numberOfFallingKey(~key);
        }
    }

    /// Takes `length` voxels from `place` on. `starts(line)` gives `startOf` that line.
    template <int Axis, int Bits, class Counts, class Starts>
    HOST_DEVICE void run(const Place& place, int length, Counts tally, const Starts& starts) const {
        const Index stride = Axis == 0 ? 1 : size[0];
        std::uint32_t prefix = 0;
        const auto count = [&](Index start, int at, int change) {
            const std::uint32_t key = input.keys[start + held(at, Axis) * stride];
            if (key != blank && key >> shift >> Bits == prefix) {
                tally.add(static_cast<int>(key >> shift & ((1U << Bits) - 1)), change);
            }
        };
        bool isFilled = false;
        Index i = (Index{place[2]} * size[1] + place[1]) * size[0] + place[0];
        for (int at = place[Axis]; at < place[Axis] + length; ++at, i += stride) {
            if (!isFirst && ranks[i] == blank) {
                isFilled = false;
                keep(i, 0, -1);
                continue;
            }
            if (const std::uint32_t own = isFirst ? 0 : found[i]; !isFilled || own != prefix) {
                isFilled = true;
                prefix = own;
                tally.clear();
                forLines([&](int line, int half) {
                    const Index start = starts(line);
                    for (int step = -half; step <= half; ++step) {
                        count(start, at + step, 1);
                    }
                });
            } else {
                forLines([&](int line, int half) {
                    const Index start = starts(line);
                    count(start, at - half - 1, -1);
                    count(start, at + half, 1);
                });
            }
            settle<Bits>(i, prefix, tally);
        }
    }

    template <class Visit>
    HOST_DEVICE void forLines(const Visit& visit) const {
        for (int line = 0; line < lineCount; ++line) {
            visit(line, lines[line].half);
        }
    }

    template <int Bits, class Counts>
    HOST_DEVICE void settle(Index i, std::uint32_t prefix, Counts& tally) const {
        const int rank = isFirst ? firstRankAt(i, tally.total) : static_cast<int>(ranks[i]);
        if (rank >= 0) {
            tally.moveTo(rank);
        }
        keep(i, prefix << Bits | tally.digit, rank < 0 ? -1 : rank - tally.below);
    }
};

/// A thread goes down a column, so that a warp reads neighbouring voxels.
template <class Count, int Threads>
__global__ void slideKernel(unsigned firstBlock, const Size3 blocks, int rows, const Pass pass) {
    const Voxel block = voxelAt(blocks, firstBlock + blockIdx.x);
    const Place place{static_cast<int>(block[0] * Threads + threadIdx.x),
                      static_cast<int>(block[1]) * rows, static_cast<int>(block[2])};
    if (place[0] < pass.size[0]) {
        pass.run<1, 8>(place, min(rows, pass.size[1] - place[1]),
                       Tally<8, Count, Threads>{sharedMemory<Count>() + threadIdx.x},
                       [&](int line) { return pass.startOf<1>(pass.lines[line], place); });
    }
}

template <class Count, int Threads>
void runOnCard(const Device& device, const Pass& pass) {
    const int rows = std::clamp(4 * pass.voxels / pass.lineCount, 64, 256);
    const Size3 blocks{divideRoundingUp(pass.size[0], Threads),
                       divideRoundingUp(pass.size[1], rows), pass.size[2]};
    launchInParts(
        device, activity, {voxelCount(blocks), Threads, Index{sizeof(Count)} * Threads * 256},
        Index{Threads} * rows * (pass.isFirst ? Index{8} * pass.lineCount : pass.voxels + 256),
        slideKernel<Count, Threads>, blocks, rows, pass);
}

template <int Bits>
void runOnCpu(const Device& device, const Pass& pass) {
    using Counts = Tally<Bits, std::uint32_t, 1>;
    parallelFor(device, Index{pass.size[1]} * pass.size[2],
                Index{pass.size[0]} * std::min(pass.lineCount, 8), [&](Index begin, Index end) {
                    const Pass own = pass;
                    std::vector<std::uint32_t> counts(Counts::room);
                    std::vector<Index> starts(own.lineCount);
                    for (Index row = begin; row < end; ++row) {
                        const Place place = placeOf({0, row % own.size[1], row / own.size[1]});
                        own.forLines([&](int line, int) {
                            starts[line] = own.startOf<0>(own.lines[line], place);
                        });
                        own.run<0, Bits>(place, own.size[0], Counts{counts.data()},
                                         [list = starts.data()](int line) { return list[line]; });
                    }
                });
}

} // namespace
} // namespace sliding

void slidingMedian(const Device& device, const MedianInput& input, const Size3& size,
                   const VoxelBall& ball, float* output) {
    using namespace sliding;

    const ValueRange range = input.wholeRange.value_or(ValueRange{0, UINT32_MAX});
    const int bits =
        std::max<int>(std::bit_width(static_cast<std::uint32_t>(range.high - range.low)), 1);
    const int digitBits = device.isCuda() || bits <= 8 ? 8 : 16;
    const auto passes = static_cast<int>(divideRoundingUp(bits, digitBits));
    const Index count = voxelCount(size);
    const Buffer keys = device.allocate<std::uint32_t>(passes > 1 ? 3 * count : count);
    const Buffer lines = device.upload(ball.lines);
    auto* words = keys.data<std::uint32_t>();
    Pass pass{{input.values, input.wholeRange.has_value(), static_cast<float>(range.low),
               input.zeroIsBlank, words},
              placeOf(size),
              lines.data<BallLine>(),
              static_cast<int>(ball.lines.size()),
              static_cast<int>(ball.voxels),
              passes > 1 ? words + count : nullptr,
              passes > 1 ? words + 2 * count : nullptr,
              output};
    forEach(device.share(0, 0), activity, count, pass.input);
    const auto run = !device.isCuda()            ? (digitBits == 8 ? runOnCpu<8> : runOnCpu<16>)
                     : ball.voxels <= UINT16_MAX ? runOnCard<std::uint16_t, 64>
                                                 : runOnCard<std::uint32_t, 32>;
    for (int done = 0; done < passes; ++done) {
        pass.shift = (passes - 1 - done) * digitBits;
        pass.isFirst = done == 0;
        run(device.share(1.0 * done / passes, (done + 1.0) / passes), pass);
    }
}

} // namespace voxcaliper::kernels
