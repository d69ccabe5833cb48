#include "kernels/registration/warp.h"

#include "kernels/runtime/voxel_loops.cuh"

#include <cmath>

namespace voxcaliper::kernels {

namespace warping {
namespace {

constexpr const char* activity = "moving an image";

HOST_DEVICE Vec3 applied(const VoxelMap& map, const Vec3& point) {
    Vec3 at{};
    unrolled<3>([&](auto axis) {
        at[axis] = map.first[axis] + point[0] * map.steps[0][axis] + point[1] * map.steps[1][axis] +
                   point[2] * map.steps[2][axis];
    });
    return at;
}

/// The eight voxels around a place.
template <class Real>
struct Cell {
    Index first = 0;
    std::array<Index, 3> steps{};
    std::array<Real, 3> shares{};

    HOST_DEVICE Cell(const Size3& size, const Vec3& place) {
        Index stride = 1;
        unrolled<3>([&](auto axis) {
            const auto last = static_cast<double>(size[axis] - 1);
            const double at = place[axis] > 0 ? std::min(place[axis], last) : 0;
            const auto low = static_cast<int>(at);
            shares[axis] = static_cast<Real>(at - low);
            first += low * stride;
            // A neighbour of no weight is not read, so that its NaN does not spread.
            steps[axis] = shares[axis] > 0 ? stride : 0;
            stride *= size[axis];
        });
    }

    template <class T>
    HOST_DEVICE Real of(const T* values) const {
        const auto mixed = [&](int axis, Real a, Real b) { return a + shares[axis] * (b - a); };
        const auto inRow = [&](Index i) {
            return mixed(0, static_cast<Real>(values[i]), static_cast<Real>(values[i + steps[0]]));
        };
        const auto inSlice = [&](Index i) { return mixed(1, inRow(i), inRow(i + steps[1])); };
        return steps[2] == 0 ? inSlice(first) : mixed(2, inSlice(first), inSlice(first + steps[2]));
    }
};

HOST_DEVICE Vec3 placeIn(const Mapping& mapping, const Vec3& point) {
    Vec3 at = applied(mapping.affine, point);
    if (mapping.field[0] != nullptr) {
        const Cell<float> cell(mapping.fieldSize, applied(mapping.toField, point));
        unrolled<3>([&](auto part) {
            const double shift = cell.of(mapping.field[part]);
            unrolled<3>([&](auto axis) { at[axis] += shift * mapping.perShift[part][axis]; });
        });
    }
    return at;
}

HOST_DEVICE Vec3 pointAt(const Place& place) {
    return {1.0 * place[0], 1.0 * place[1], 1.0 * place[2]};
}

template <class T>
struct Warp {
    using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

    const T* input;
    Size3 size;
    Mapping mapping;
    bool isLinear;
    bool repeatsBorder;
    T outside;
    std::uint8_t* insides;
    Vec3 inset;
    T* output;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        Vec3 at = placeIn(mapping, pointAt(place));
        const auto isWithin = [&](const Vec3& margin) {
            bool isInside = true;
            unrolled<3>([&](auto axis) {
                const double depth =
                    std::min(at[axis] + 0.5, static_cast<double>(size[axis]) - 0.5 - at[axis]);
                // A picture has no depth to leave.
                isInside &= (axis == 2 && size[2] == 1) || depth >= margin[axis];
            });
            return isInside;
        };
        const bool isInside = isWithin({});
        if (insides != nullptr) {
            insides[i] = isWithin(inset) ? 1 : 0;
        }
        unrolled<3>(
            [&](auto axis) { at[axis] = isLinear ? at[axis] : std::floor(at[axis] + 0.5); });
        const Cell<Real> cell(size, at);
        if (!isInside && !repeatsBorder) {
            output[i] = outside;
        } else if (!isLinear) {
            output[i] = input[cell.first];
        } else if constexpr (std::is_integral_v<T>) {
            output[i] = static_cast<T>(std::floor(cell.of(input) + Real{0.5}));
        } else {
            output[i] = cell.of(input);
        }
    }
};

struct ListPlaces {
    Mapping mapping;
    std::array<float*, 3> output;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const Vec3 at = placeIn(mapping, pointAt(place));
        unrolled<3>([&](auto axis) { output[axis][i] = static_cast<float>(at[axis]); });
    }
};

} // namespace
} // namespace warping

void warp(const Device& device, const Pixels& input, const Size3& size, const Mapping& mapping,
          const Size3& outputSize, const Sampling& sampling, void* output) {
    visitPixels(input, [&]<class T>(const T* values) {
        forEachVoxel(device, warping::activity, outputSize,
                     warping::Warp<T>{values, size, mapping, sampling.isLinear, !sampling.outside,
                                      static_cast<T>(sampling.outside.value_or(0)),
                                      sampling.isInside, sampling.inset, static_cast<T*>(output)},
                     8);
    });
}

void mappedPlaces(const Device& device, const Mapping& mapping, const Size3& size,
                  const std::array<float*, 3>& output) {
    forEachVoxel(device, warping::activity, size, warping::ListPlaces{mapping, output}, 8);
}

Vec3 mappedPlace(const Mapping& mapping, const Vec3& point) {
    return warping::placeIn(mapping, point);
}

} // namespace voxcaliper::kernels
