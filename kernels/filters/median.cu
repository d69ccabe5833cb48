#include "kernels/filters/ball.h"
#include "kernels/filters/sliding_median.h"
#include "kernels/runtime/bits.h"

#include "kernels/runtime/value_range.h"
#include "kernels/runtime/voxel_loops.cuh"

#include <bit>
#include <cmath>
#include <ranges>

// A network of exchanges has no branches, so vectors and warps run it for many voxels at once.
namespace voxcaliper::kernels {

namespace medians {
namespace {

constexpr const char* activity = "taking medians";

struct Exchange {
    std::uint16_t low;
    std::uint16_t high;
};

/// Batcher's merge exchange sort (Knuth 5.2.2 M), less what the middle value does not depend on.
constexpr std::vector<Exchange> networkFor(int count) {
    std::vector<Exchange> all;
    const auto top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)) / 2);
    for (int part = top; part > 0; part /= 2) {
        for (int range = top, wanted = 0, apart = part; apart > 0;
             apart = range - part, range /= 2, wanted = part) {
            for (int i = 0; i + apart < count; ++i) {
                if ((i & part) == wanted) {
                    all.push_back(
                        {static_cast<std::uint16_t>(i), static_cast<std::uint16_t>(i + apart)});
                }
            }
        }
    }
    std::vector<bool> matters(count);
    matters[count / 2] = true;
    std::vector<Exchange> needed;
    for (const Exchange& exchange : all | std::views::reverse) {
        if (matters[exchange.low] || matters[exchange.high]) {
            matters[exchange.low] = matters[exchange.high] = true;
            needed.push_back(exchange);
        }
    }
    return {needed.rbegin(), needed.rend()};
}

std::vector<Place> stepsOf(const VoxelBall& ball) {
    std::vector<Place> steps;
    for (const auto& [y, z, half] : ball.lines) {
        for (int x = -half; x <= half; ++x) {
            steps.push_back({x, y, z});
        }
    }
    return steps;
}

/// NaN goes last, and the two zeros are one, so that any network gives the same bits.
HOST_DEVICE float orderable(float value) {
    const float last = std::numeric_limits<float>::infinity();
    return value < last ? value + 0.0F : last;
}

constexpr int lanes = warpLanes;

struct Median {
    const float* input;
    Size3 size;
    const Place* steps;
    int count;
    const Exchange* network;
    int exchanges;
    float* output;

    /// Works on the lanes from `first` to before `end` of the voxels that start at `place`.
    HOST_DEVICE void run(const Place& place, int first, int end, float (*values)[lanes]) const {
        const auto within = [&](int at, int axis) {
            return std::min(std::max(at, 0), static_cast<int>(size[axis]) - 1);
        };
        for (int i = 0; i < count; ++i) {
            const Place step = steps[i];
            const float* row = input + linearIndex(size, {0, within(place[1] + step[1], 1),
                                                          within(place[2] + step[2], 2)});
            for (int lane = first; lane < end; ++lane) {
                values[i][lane] = orderable(row[within(place[0] + lane + step[0], 0)]);
            }
        }
        for (int i = 0; i < exchanges; ++i) {
            float* __restrict low = values[network[i].low];
            float* __restrict high = values[network[i].high];
            for (int lane = first; lane < end; ++lane) {
                const float a = low[lane];
                const float b = high[lane];
                low[lane] = a < b ? a : b;
                high[lane] = a > b ? a : b;
            }
        }
        for (int lane = first; lane < end && place[0] + lane < size[0]; ++lane) {
            output[linearIndex(size, {place[0] + lane, place[1], place[2]})] =
                values[count / 2][lane];
        }
    }

    HOST_DEVICE Index parts() const { return divideRoundingUp(size[0], lanes) * size[1] * size[2]; }
    HOST_DEVICE Place placeOf(Index part) const {
        const Voxel at = voxelAt({divideRoundingUp(size[0], lanes), size[1], size[2]}, part);
        return {static_cast<int>(at[0]) * lanes, static_cast<int>(at[1]), static_cast<int>(at[2])};
    }
};

__global__ void medianKernel(unsigned firstBlock, const Median filter) {
    const auto lane = static_cast<int>(threadIdx.x);
    filter.run(filter.placeOf(firstBlock + blockIdx.x), lane, lane + 1,
               sharedMemory<float[lanes]>());
}

template <int Count>
constexpr auto fixedNetwork() {
    std::array<Exchange, networkFor(Count).size()> network{};
    std::ranges::copy(networkFor(Count), network.begin());
    return network;
}

/// For up to `Room` voxels, which the card keeps in registers. Spare places hold as many of the
/// lowest value as of the highest.
template <int Room>
struct SmallMedian {
    const float* input;
    Place size;
    int count;
    Place steps[Room];
    float* output;

    __device__ void operator()(const Place& place, Index index) const {
        float values[Room];
#pragma unroll
        for (int i = 0; i < Room; ++i) {
            const auto at = [&](int axis) {
                return min(max(place[axis] + steps[i][axis], 0), size[axis] - 1);
            };
            const float spare = (i % 2 == 0 ? 1 : -1) * std::numeric_limits<float>::infinity();
            const auto row = static_cast<unsigned>(at(2)) * size[1] + at(1);
            values[i] = i < count ? orderable(input[Index{row} * size[0] + at(0)]) : spare;
        }
        constexpr auto network = fixedNetwork<Room>();
#pragma unroll
        for (const Exchange exchange : network) {
            const float low = fminf(values[exchange.low], values[exchange.high]);
            values[exchange.high] = fmaxf(values[exchange.low], values[exchange.high]);
            values[exchange.low] = low;
        }
        output[index] = values[Room / 2];
    }
};

/// Returns whether the steps fit.
template <int Room>
bool runInRegisters(const Device& device, const Median& filter, const std::vector<Place>& steps) {
    if (filter.count > Room) {
        return false;
    }
    SmallMedian<Room> small{.input = filter.input, .count = filter.count, .output = filter.output};
    std::ranges::copy(filter.size, small.size.begin());
    std::ranges::copy(steps, small.steps);
    forEachVoxelOnCard(device, activity, filter.size, small, 1 + Room / 4);
    return true;
}

/// `windowAlong` gives the window as lines along an axis.
void medianIn(const Device& device, const MedianInput& input, const Size3& size,
              const std::function<VoxelBall(int)>& windowAlong, float* output) {
    constexpr Index mostInRegisters = 49;
    const VoxelBall window = windowAlong(0);
    if (input.hasBlanks ||
        window.voxels > (input.wholeRange ? mostInRegisters : mostMedianVoxels)) {
        slidingMedian(device, input, size, device.isCuda() ? windowAlong(1) : window, output);
    } else {
        medianAt(device, input.values, size, stepsOf(window), output);
    }
}

} // namespace
} // namespace medians

void median(const Device& device, const MedianInput& input, const Size3& size, const Vec3& spacing,
            double radius, float* output) {
    medians::medianIn(device, input, size, std::bind_front(ballOf, radius, size, spacing), output);
}

void medianInBox(const Device& device, const MedianInput& input, const Size3& size,
                 const Place& reach, float* output) {
    medians::medianIn(device, input, size, std::bind_front(boxAsLines, reach), output);
}

void medianAt(const Device& device, const float* input, const Size3& size,
              const std::vector<Place>& steps, float* output) {
    using namespace medians;
    const auto count = static_cast<int>(steps.size());
    const std::vector<Exchange> network = networkFor(count);
    const std::array uploaded{device.upload(steps), device.upload(network)};
    const Median filter{input,
                        size,
                        uploaded[0].data<Place>(),
                        count,
                        uploaded[1].data<Exchange>(),
                        static_cast<int>(network.size()),
                        output};
    if (device.isCuda()) {
        if (runInRegisters<9>(device, filter, steps) || runInRegisters<27>(device, filter, steps) ||
            runInRegisters<49>(device, filter, steps)) {
            return;
        }
        // A large window fills the shared memory, so that few warps run at once.
        launchInParts(device, activity,
                      {filter.parts(), lanes, Index{sizeof(float)} * lanes * count},
                      Index{lanes} * (count + filter.exchanges / 8), medianKernel, filter);
        return;
    }
    parallelFor(device, filter.parts(), Index{lanes} * count, [&](Index begin, Index end) {
        float values[mostMedianVoxels][lanes];
        for (Index part = begin; part < end; ++part) {
            filter.run(filter.placeOf(part), 0, lanes, values);
        }
    });
}

} // namespace voxcaliper::kernels
