#include "kernels/filters/filters.h"
#include "kernels/runtime/portable_math.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace derivatives {
namespace {

using Floats = std::array<float, 3>;

/// The steps in memory to a voxel's neighbours, which are 0 at the border.
struct Steps {
    std::array<Index, 3> back;
    std::array<Index, 3> on;

    HOST_DEVICE Steps(const Place& place, const Place& size) : back(), on() {
        Index stride = 1;
        for (int axis = 0; axis < 3; stride *= size[axis++]) {
            back[axis] = place[axis] > 0 ? -stride : 0;
            on[axis] = place[axis] + 1 < size[axis] ? stride : 0;
        }
    }
};

/// Calls `work(i, steps)` for a stretch. Between a row's ends the steps stay the same, so that loop
/// runs in vectors.
template <int Most, class Work>
HOST_DEVICE void alongStretch(const Place& place, const Place& size, int count, const Work& work) {
    const auto alone = [&](int i) { work(i, Steps({place[0] + i, place[1], place[2]}, size)); };
    alone(0);
    if constexpr (Most > 1) {
        const Steps steps({1, place[1], place[2]}, size);
        for (int i = 1; i < count - 1; ++i) {
            work(i, steps);
        }
        alone(count - 1);
    }
}

struct Gradient {
    const float* input;
    Place size;
    Floats perLength;
    float* output;

    template <int Most>
    HOST_DEVICE void run(const Place& place, Index index, int count) const {
        float squares[Most];
        alongStretch<Most>(place, size, count, [&](int i, const Steps& steps) {
            const float* own = input + index + i;
            float square = 0;
            unrolled<3>([&](int axis) {
                const float share = steps.back[axis] != 0 && steps.on[axis] != 0 ? 0.5F : 1.0F;
                const float slope =
                    (own[steps.on[axis]] - own[steps.back[axis]]) * (share * perLength[axis]);
                square += slope * slope;
            });
            squares[i] = square;
        });
        for (int i = 0; i < count; ++i) {
            output[index + i] = sqrtf(squares[i]);
        }
    }
};

/// Of the matrix with these entries on and off its diagonal (yz, xz, xy): the highest and the
/// middle one. Newton's method finds the root of the cubic that stands apart.
HOST_DEVICE std::array<float, 2> upperEigenvalues(const Floats& on, const Floats& off) {
    const float mean = (on[0] + on[1] + on[2]) * (1.0F / 3);
    const float x = on[0] - mean;
    const float y = on[1] - mean;
    const float z = on[2] - mean;
    const float spread =
        sqrtf((x * x + y * y + z * z + 2 * (off[0] * off[0] + off[1] * off[1] + off[2] * off[2])) *
              (1.0F / 6));
    const float per = 1 / (spread + 1e-30F);
    const Floats b{off[0] * per, off[1] * per, off[2] * per};
    const float determinant = x * per * (y * per * (z * per) - b[0] * b[0]) -
                              y * per * b[1] * b[1] - z * per * b[2] * b[2] +
                              2 * b[0] * b[1] * b[2];
    const float size = fabsf(determinant);
    float root = 1.7321F + size * (0.1636F - 0.0149F * size); // NOLINT(modernize-use-std-numbers)
    root -= (root * (root * root - 3) - size) / (3 * root * root - 3);
    const float room = 3 - 0.75F * root * root;
    const float apart = sqrtf(room > 0 ? room : 0);
    const bool isHighest = determinant >= 0;
    return {mean + spread * (isHighest ? root : root / 2 + apart),
            mean + spread * (isHighest ? apart - root / 2 : root / 2 - apart)};
}

template <bool IsVolume>
struct Lines {
    const float* input;
    Place size;
    /// Sigma in voxels.
    Floats scale;
    float sign;
    bool raises;
    float* output;

    HOST_DEVICE std::array<float, 2> curvaturesAt(const float* own, const Steps& steps) const {
        const auto bend = [&](int axis) {
            return (own[steps.on[axis]] - own[0] + (own[steps.back[axis]] - own[0])) *
                   (sign * scale[axis] * scale[axis]);
        };
        const auto twist = [&](int a, int b) {
            return (own[steps.on[a] + steps.on[b]] - own[steps.on[a] + steps.back[b]] -
                    (own[steps.back[a] + steps.on[b]] - own[steps.back[a] + steps.back[b]])) *
                   (0.25F * sign * scale[a] * scale[b]);
        };
        if constexpr (IsVolume) {
            return upperEigenvalues({bend(0), bend(1), bend(2)},
                                    {twist(1, 2), twist(0, 2), twist(0, 1)});
        } else {
            const float mean = (bend(0) + bend(1)) / 2;
            const float half = (bend(0) - bend(1)) / 2;
            const float apart = sqrtf(half * half + twist(0, 1) * twist(0, 1));
            return {mean + apart, mean - apart};
        }
    }

    template <int Most>
    HOST_DEVICE void run(const Place& place, Index index, int count) const {
        float along[Most];
        float across[Most];
        alongStretch<Most>(place, size, count, [&](int i, const Steps& steps) {
            const std::array<float, 2> both = curvaturesAt(input + index + i, steps);
            along[i] = both[0];
            across[i] = -both[1];
        });
        float* __restrict results = output + index;
        for (int i = 0; i < count; ++i) {
            const float ratio = along[i] / across[i] * (along[i] > 0 ? 0.5F : 2.0F);
            const float weighed = across[i] * portable::exp(-0.5F * ratio * ratio);
            along[i] = across[i] > 0 ? weighed : 0;
        }
        for (int i = 0; i < count; ++i) {
            results[i] = raises && results[i] > along[i] ? results[i] : along[i];
        }
    }
};

Floats inVoxels(double length, const Vec3& spacing) {
    return {static_cast<float>(length / spacing[0]), static_cast<float>(length / spacing[1]),
            static_cast<float>(length / spacing[2])};
}

} // namespace
} // namespace derivatives

void gradientMagnitude(const Device& device, const float* input, const Size3& size,
                       const Vec3& spacing, float* output) {
    using namespace derivatives;
    forEachStretch(device, "taking the gradient", size,
                   Gradient{input, placeOf(size), inVoxels(1, spacing), output}, 2);
}

void vesselness(const Device& device, const float* smoothed, const Size3& size, const Vec3& spacing,
                double sigma, bool ofDarkLines, bool raises, float* output) {
    using namespace derivatives;
    const auto run = [&]<class Filter>(Filter*) {
        forEachStretch(device, "finding vessels", size,
                       Filter{smoothed, placeOf(size), inVoxels(sigma, spacing),
                              ofDarkLines ? -1.0F : 1.0F, raises, output},
                       12);
    };
    size[2] > 1 ? run(static_cast<Lines<true>*>(nullptr))
                : run(static_cast<Lines<false>*>(nullptr));
}

} // namespace voxcaliper::kernels
