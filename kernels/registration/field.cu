#include "kernels/registration/field.h"

#include "kernels/gaussian/gaussian.h"
#include "kernels/histogram/histogram.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace fields {
namespace {

constexpr const char* activity = "smoothing displacements";

/// Three parts and a weight.
struct Planes {
    Planes(const Device& device, Index count) {
        for (int i = 0; i < 4; ++i) {
            buffers[i] = device.zeroedBytes(count * Index{sizeof(float)});
            data[i] = buffers[i].data<float>();
        }
    }

    std::array<Buffer, 4> buffers;
    std::array<float*, 4> data{};
};

struct WeighTargets {
    FieldParts start;
    std::array<float*, 4> change;
    const Pull* pulls;

    std::array<float*, 4> weighted;

    HOST_DEVICE void operator()(Index i) const {
        // Without this, a lone block that noise has given some weight would lead all around it.
        constexpr float leastWeight = 0.25F;
        const Pull pull = pulls[i];
        const float weight = weighted[3][i] = pull.weight + leastWeight;
        unrolled<3>([&](auto axis) {
            weighted[axis][i] =
                weight * (start[axis][i] + change[axis][i]) + pull.weight * pull.step[axis];
        });
    }
};

struct TakeMeans {
    FieldParts start;
    std::array<float*, 4> smoothed;
    bool isLast;
    std::array<float*, 4> change;

    HOST_DEVICE void operator()(Index i) const {
        unrolled<3>([&](auto axis) {
            const float mean = smoothed[axis][i] / smoothed[3][i];
            change[axis][i] = mean - start[axis][i];
            start[axis][i] = isLast ? mean : start[axis][i];
        });
    }
};

struct LeastJacobian {
    Size3 size;
    std::array<float, 3> perApart;
    std::array<const float*, 3> field;
    float* output;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        // By axis and side: what becomes of a unit step along it.
        std::array<std::array<std::array<float, 3>, 2>, 3> edges{};
        Index stride = 1;
        unrolled<3>([&](auto axis) {
            const Index back = place[axis] > 0 ? stride : 0;
            const Index on = place[axis] + 1 < size[axis] ? stride : 0;
            unrolled<3>([&](auto part) {
                const float* own = field[part] + i;
                const float unit = part() == axis() ? 1 : 0;
                edges[axis][0][part] = unit + (own[0] - own[-back]) * perApart[axis];
                edges[axis][1][part] = unit + (own[on] - own[0]) * perApart[axis];
            });
            stride *= size[axis];
        });
        float least = std::numeric_limits<float>::infinity();
        unrolled<8>([&](auto corner) {
            const auto& a = edges[0][corner & 1];
            const auto& b = edges[1][corner >> 1 & 1];
            const auto& c = edges[2][corner >> 2];
            least = std::min(least, a[0] * (b[1] * c[2] - b[2] * c[1]) -
                                        a[1] * (b[0] * c[2] - b[2] * c[0]) +
                                        a[2] * (b[0] * c[1] - b[1] * c[0]));
        });
        output[i] = least;
    }
};

struct MarkSqueezed {
    float* jacobians;
    float least;

    HOST_DEVICE void operator()(Index i) const { jacobians[i] = jacobians[i] < least ? 1 : 0; }
};

struct Blend {
    std::array<float*, 4> smoothed;
    FieldParts field;

    HOST_DEVICE void operator()(Index i) const {
        const float share = std::min(16 * smoothed[3][i], 1.0F);
        unrolled<3>(
            [&](auto axis) { field[axis][i] += share * (smoothed[axis][i] - field[axis][i]); });
    }
};

} // namespace
} // namespace fields

void relaxField(const Device& device, const BlockMatches& matches, const Vec3& sigma,
                const FieldParts& field) {
    using namespace fields;
    const Size3& size = matches.size();
    const Index count = voxelCount(size);
    const Planes change(device, count);
    const Planes weighted(device, count);
    const Planes smoothed(device, count);
    const Buffer pulls = device.allocate<Pull>(count);
    constexpr std::array spreads{1.2F, 0.95F, 0.7F, 0.5F};
    for (const float spread : spreads) {
        matches.pulls(device, {change.data[0], change.data[1], change.data[2]}, spread,
                      pulls.data<Pull>());
        forEach(device, activity, count,
                WeighTargets{field, change.data, pulls.data<Pull>(), weighted.data});
        for (int i = 0; i < 4; ++i) {
            gaussian(device, weighted.data[i], size, {1 / sigma[0], 1 / sigma[1], 1 / sigma[2]}, 1,
                     smoothed.data[i]);
        }
        forEach(device, activity, count,
                TakeMeans{field, smoothed.data, spread == spreads.back(), change.data});
    }
}

void leastJacobians(const Device& device, const Size3& size, const Vec3& apart,
                    const std::array<const float*, 3>& field, float* output) {
    const auto per = [&](int axis) { return static_cast<float>(1 / apart[axis]); };
    forEachVoxel(device, fields::activity, size,
                 fields::LeastJacobian{size, {per(0), per(1), per(2)}, field, output}, 8);
}

void unfoldField(const Device& device, const Size3& size, const Vec3& apart,
                 const FieldParts& field) {
    using namespace fields;
    constexpr float least = 0.15F;
    const Index count = voxelCount(size);
    const Buffer jacobians = device.allocate<float>(count);
    const Planes smoothed(device, count);
    // Ever wider smoothing leaves a constant in the end, which cannot fold.
    for (double sigma = 1;; sigma = std::min(1.1 * sigma, maxSigmaVoxels)) {
        leastJacobians(device, size, apart, {field[0], field[1], field[2]},
                       jacobians.data<float>());
        if (statistics(device, {jacobians.data(), PixelType::Float32, count}).minimum >= least) {
            return;
        }
        forEach(device, activity, count, MarkSqueezed{jacobians.data<float>(), least});
        for (int i = 0; i < 4; ++i) {
            gaussian(device, i < 3 ? field[i] : jacobians.data<float>(), size, {1, 1, 1}, sigma,
                     smoothed.data[i]);
        }
        forEach(device, activity, count, Blend{smoothed.data, field});
    }
}

} // namespace voxcaliper::kernels
