#include "kernels/filters/ball.h"
#include "kernels/filters/cube_median.cuh"
#include "kernels/filters/sliding_median.h"
#include "kernels/runtime/bits.h"

#include "kernels/convert/convert.h"
#include "kernels/filters/median_network.h"
#include "kernels/histogram/histogram.h"
#include "kernels/resample/resample.h"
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

std::vector<Place> stepsOf(const VoxelBall& ball) {
    std::vector<Place> steps;
    for (const auto& [y, z, half] : ball.lines) {
        for (int x = -half; x <= half; ++x) {
            steps.push_back({x, y, z});
        }
    }
    return steps;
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

/// For up to `Room` voxels, which the card keeps in registers. Spare places hold as many of the
/// lowest value as of the highest.
template <int Room>
struct SmallMedian {
    const float* input;
    Place size;
    int count;
    Place steps[Room];
    /// The steps between indices, and the longest along each axis.
    Index offsets[Room];
    Place reach;
    float* output;

    __device__ void operator()(const Place& place, Index index) const {
        float values[Room];
        const auto readAll = [&](const auto& indexOf) {
            unrolled<Room>([&](auto i) {
                const float spare = (i % 2 == 0 ? 1 : -1) * std::numeric_limits<float>::infinity();
                values[i] = i < count ? orderable(input[indexOf(i)]) : spare;
            });
        };
        bool isInner = true;
        unrolled<3>([&](auto axis) {
            isInner &= place[axis] >= reach[axis] && place[axis] + reach[axis] < size[axis];
        });
        if (isInner) {
            readAll([&](int i) { return index + offsets[i]; });
        } else {
            readAll([&](int i) {
                const auto at = [&](int axis) {
                    return min(max(place[axis] + steps[i][axis], 0), size[axis] - 1);
                };
                return Index{static_cast<unsigned>(at(2)) * size[1] + at(1)} * size[0] + at(0);
            });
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
    for (int i = 0; i < filter.count; ++i) {
        small.steps[i] = steps[i];
        small.offsets[i] = linearIndex(filter.size, {steps[i][0], steps[i][1], steps[i][2]});
        for (int axis = 0; axis < 3; ++axis) {
            small.reach[axis] = std::max(small.reach[axis], std::abs(steps[i][axis]));
        }
    }
    forEachVoxelOnCard(device, activity, filter.size, small, 1 + Room / 4);
    return true;
}

constexpr Index mostInRegisters = 49;

} // namespace
} // namespace medians

void median(const Device& device, const MedianInput& input, const Size3& size,
            const MedianWindow& window, float* output) {
    using namespace medians;
    const VoxelBall lines = window(0);
    if (input.hasBlanks || lines.voxels > (input.wholeRange ? mostInRegisters : mostMedianVoxels)) {
        slidingMedian(device, input, size, device.isCuda() ? window(1) : lines, output);
    } else {
        medianAt(device, input.values, size, stepsOf(lines), output);
    }
}

void medianOfIntegers(const Device& device, const Pixels& input, const Size3& size,
                      const MedianWindow& window, void* output) {
    using namespace medians;
    const VoxelBall lines = window(0);
    if (const auto steps = lines.voxels <= mostMedianVoxels ? stepsOf(lines) : std::vector<Place>();
        !device.isCuda() && suitVectors(input.type, steps)) {
        runInVectors(device, input, size, steps, output);
        return;
    }
    const Statistics all =
        lines.voxels > mostInRegisters ? statistics(device.share(0, 0.05), input) : Statistics();
    const std::array floats{device.allocate<float>(input.count),
                            device.allocate<float>(input.count)};
    toFloat(device.share(0.05, 0.1), input, floats[0].data<float>());
    median(device.share(0.1, 0.95),
           {floats[0].data<float>(),
            all.count > 0 ? std::optional(ValueRange{all.minimum, all.maximum}) : std::nullopt},
           size, window, floats[1].data<float>());
    resample(device.share(0.95, 1), {floats[1].data(), PixelType::Float32, input.count}, size,
             {{}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}}, size, input.type, output);
}

void medianAt(const Device& device, const float* input, const Size3& size,
              const std::vector<Place>& steps, float* output) {
    using namespace medians;
    if (!device.isCuda() && suitVectors(PixelType::Float32, steps)) {
        runInVectors(device, {input, PixelType::Float32, voxelCount(size)}, size, steps, output);
        return;
    }
    if (device.isCuda() && isCube(steps)) {
        forEachVoxelOnCard(device, activity,
                           {size[0], size[1], divideRoundingUp(size[2], CubeMedian::slices)},
                           CubeMedian{input, placeOf(size), output}, 4 * CubeMedian::slices);
        return;
    }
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
