#include "kernels/surfaces/surfaces.h"

#include "kernels/histogram/histogram.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/order.h"
#include "kernels/runtime/sink.h"
#include "kernels/runtime/sort.h"
#include "kernels/runtime/voxel_loops.cuh"

#include <bit>

namespace voxcaliper::kernels {

namespace {

constexpr const char* onSurfaces = "measuring between surfaces";

struct MarkSurface {
    const std::uint8_t* mask;
    Size3 size;
    std::uint8_t* surface;
    std::uint32_t* isCut;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        std::uint8_t isExposed = 0;
        if (mask[i] != 0) {
            Index stride = 1;
            for (int axis = 0; axis < 3; stride *= size[axis++]) {
                const Index before = place[axis] > 0 ? stride : 0;
                const Index after = place[axis] + 1 < size[axis] ? stride : 0;
                isExposed |= (mask[i - before] & mask[i + after]) ^ 1;
                if (before != after) {
                    shared::raise(*isCut, 1U);
                }
            }
        }
        surface[i] = isExposed;
    }
};

struct SignMargins {
    const std::uint8_t* target;
    const std::uint8_t* zone;
    float* distances;

    HOST_DEVICE void operator()(Index i) const {
        const float margin = zone[i] != 0 ? distances[i] : -distances[i];
        distances[i] = target[i] != 0 ? margin : std::numeric_limits<float>::quiet_NaN();
    }
};

constexpr std::uint32_t floatSign = 1U << 31;

/// As integers of the same order.
struct GatherMarked {
    const float* values;
    const std::uint8_t* marks;
    Sink<std::uint32_t> sink;

    HOST_DEVICE void operator()(Index i) const {
        if (marks[i] != 0) {
            const auto bits = std::bit_cast<std::uint32_t>(values[i]);
            const std::uint32_t key = (bits & floatSign) != 0 ? ~bits : bits | floatSign;
            sink.add(&key);
        }
    }
};

struct HasValue {
    const float* values;
    float value;

    HOST_DEVICE bool operator()(const Place& /*unused*/, Index i) const {
        return values[i] == value;
    }
};

struct IsWithin {
    Vec3 spacing;
    Voxel from;
    double reach;

    HOST_DEVICE bool operator()(const Place& place, Index /*unused*/) const {
        double square = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double side = static_cast<double>(place[axis] - from[axis]) * spacing[axis];
            square += side * side;
        }
        return square <= reach * reach;
    }
};

/// Raises the index's complement.
template <class Test>
struct FindFirst {
    const std::uint8_t* marks;
    Test test;
    unsigned long long* found;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        if (marks[i] != 0 && test(place, i)) {
            shared::raise(*found, ~static_cast<unsigned long long>(i));
        }
    }
};

template <class Test>
std::optional<Voxel> firstMarked(const Device& device, const std::uint8_t* marks, const Size3& size,
                                 const Test& test) {
    const Buffer found = device.zeroedBytes(sizeof(Index));
    forEachVoxel(device, onSurfaces, size,
                 FindFirst<Test>{marks, test, found.data<unsigned long long>()});
    const Index index = ~device.download<Index>(found).front();
    return index < 0 ? std::nullopt : std::optional(voxelAt(size, index));
}

struct MarkShell {
    const float* distance;
    const std::uint8_t* zone;
    float reach;
    std::uint8_t* shell;

    HOST_DEVICE void operator()(Index i) const {
        const std::uint8_t inZone = distance[i] > 0 ? Covered : 0;
        const std::uint8_t label = zone[i] != 0 ? inZone : std::uint8_t{Uncovered};
        shell[i] = distance[i] <= reach ? label : 0;
    }
};

} // namespace

bool markSurface(const Device& device, const std::uint8_t* mask, const Size3& size,
                 std::uint8_t* surface) {
    const Buffer isCut = device.zeroedBytes(4);
    forEachVoxel(device, onSurfaces, size,
                 MarkSurface{mask, size, surface, isCut.data<std::uint32_t>()});
    return device.download<std::uint32_t>(isCut).front() != 0;
}

void signMargins(const Device& device, const std::uint8_t* target, const std::uint8_t* zone,
                 Index count, float* distances) {
    forEach(device, onSurfaces, count, SignMargins{target, zone, distances});
}

std::vector<float> sortedValues(const Device& device, const float* values,
                                const std::uint8_t* marks, Index count) {
    const Index marked = statistics(device, {marks, PixelType::UInt8, count}, {1, 1}).count;
    const List<std::uint32_t> list = collect<std::uint32_t>(device, marked, [&](auto sink) {
        forEach(device, onSurfaces, count, GatherMarked{values, marks, sink});
    });
    std::vector<std::uint32_t> keys;
    if (device.isCuda() && marked > 0) {
        keys =
            device.download<std::uint32_t>(sortOnCard(device, list.data(), marked, 32).sortedKeys);
    } else {
        keys = list.onHost(device);
        sortRising(keys);
    }
    std::vector<float> sorted(keys.size());
    std::transform(keys.begin(), keys.end(), sorted.begin(), [](std::uint32_t key) {
        return std::bit_cast<float>((key & floatSign) != 0 ? key & ~floatSign : ~key);
    });
    return sorted;
}

std::optional<Voxel> firstWith(const Device& device, const float* values, const std::uint8_t* marks,
                               const Size3& size, float value) {
    return firstMarked(device, marks, size, HasValue{values, value});
}

std::optional<Voxel> firstWithin(const Device& device, const std::uint8_t* marks, const Size3& size,
                                 const Vec3& spacing, const Voxel& from, double reach) {
    return firstMarked(device, marks, size, IsWithin{spacing, from, reach});
}

void markShell(const Device& device, const float* distanceToTarget, const std::uint8_t* zone,
               Index count, float reach, std::uint8_t* shell) {
    forEach(device, onSurfaces, count, MarkShell{distanceToTarget, zone, reach, shell});
}

} // namespace voxcaliper::kernels
