#include "kernels/combine/combine.h"
#include "kernels/filters/filters.h"
#include "kernels/runtime/value_range.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace {

constexpr const char* subtracting = "subtracting the background";

/// The least of three values along an axis. A sign of -1 makes it the greatest.
struct LeastOfThree {
    const float* input;
    int axis;
    int last;
    Index stride;
    int apart;
    float sign;
    float* output;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const int at = axis == 0 ? place[0] : (axis == 1 ? place[1] : place[2]);
        float least = std::numeric_limits<float>::infinity();
        for (const int step : {-std::min(apart, at), 0, std::min(apart, last - at)}) {
            const float value = sign * input[i + step * stride];
            least = value < least ? value : least;
        }
        output[i] = sign * least;
    }
};

} // namespace

void topHat(const Device& device, const float* input, const Size3& size, const Vec3& spacing,
            double radius, bool ofDarkObjects, float* output) {
    const float sign = ofDarkObjects ? -1 : 1;
    std::vector<LeastOfThree> passes;
    for (const float side : {sign, -sign}) {
        for (int axis = 0; axis < 3; ++axis) {
            const auto last = static_cast<int>(size[axis] - 1);
            const auto reach =
                static_cast<int>(std::min(inclusive(radius) / spacing[axis], 1.0 * last));
            // Each pass triples the window.
            for (int done = 0; done < reach; done += passes.back().apart) {
                passes.push_back({nullptr, axis, last, linesAlong(size, axis).columns,
                                  std::min(2 * done + 1, reach - done), side});
            }
        }
    }
    const Buffer scratch = device.allocate<float>(voxelCount(size));
    const float* latest = input;
    const double share = 1 / (static_cast<double>(passes.size()) + 1);
    for (double done = 0; LeastOfThree& pass : passes) {
        pass.input = latest;
        latest = pass.output = latest == output ? scratch.data<float>() : output;
        forEachVoxel(device.share(done, done + share), subtracting, size, pass);
        done += share;
    }
    subtract(device.share(1 - share, 1), ofDarkObjects ? latest : input,
             ofDarkObjects ? input : latest, voxelCount(size), output);
}

} // namespace voxcaliper::kernels
