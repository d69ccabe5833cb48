#include "kernels/grow/bridges.h"

#include "kernels/distance/distance.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/launch.cuh"

#include <bit>

namespace voxcaliper::kernels {

namespace bridges {
namespace {

using Byte = std::uint8_t;

/// Finds the largest ball inside the mask that holds the seed: its radius in the high half, and its
/// centre in the low one.
struct FindBall {
    const float* depths;
    Size3 size;
    VoxelBox near;
    Voxel seed;
    std::array<float, 3> spacing;
    unsigned long long* largest;

    HOST_DEVICE void operator()(Index i) const {
        Voxel voxel = voxelAt(near.size(), i);
        float square = 0;
        for (int axis = 0; axis < 3; ++axis) {
            voxel[axis] += near.low[axis];
            const float gap = static_cast<float>(voxel[axis] - seed[axis]) * spacing[axis];
            square += gap * gap;
        }
        const Index index = linearIndex(size, voxel);
        if (const float depth = depths[index]; square < depth * depth) {
            shared::raise(*largest,
                          0ULL + std::bit_cast<std::uint32_t>(depth) * (1ULL << 32) + index);
        }
    }
};

struct MarkCores {
    const float* depths;
    float radius;
    Byte* cores;

    HOST_DEVICE void operator()(Index i) const { cores[i] = depths[i] > radius ? 1 : 0; }
};

/// What lies beyond a bridge is another core, unless it is hardly wider than the bridge.
struct MarkOtherCores {
    const float* depths;
    const Byte* own;
    float radius;
    Byte* others;

    HOST_DEVICE void operator()(Index i) const {
        others[i] = depths[i] > radius && own[i] == 0 ? 1 : 0;
    }
};

struct KeepNearOwn {
    const float* toOwn;
    const float* toOthers;
    float reach;
    Byte* mask;

    HOST_DEVICE void operator()(Index i) const {
        mask[i] = toOwn[i] <= reach && toOwn[i] <= toOthers[i] ? mask[i] : 0;
    }
};

} // namespace
} // namespace bridges

double closeBridges(const Device& device, const Cells& cells, std::optional<double> bridge,
                    Tails tails, std::vector<Index>& seeds, std::uint8_t* mask) {
    using namespace bridges;
    const Index count = cells.count();
    const double finest = finestSpacingOf(cells.size, cells.spacing);
    const auto distances = [&](const Byte* of, bool invert, double from) {
        Buffer map = device.allocate<float>(count);
        distanceTransform(device.share(from, from + 0.3), of, cells.size, cells.spacing,
                          {.invert = invert}, {map.data<float>()});
        return map;
    };
    Buffer depths = distances(mask, false, 0);
    const Device middle = device.share(0.3, 0.3);
    const Voxel seed = voxelAt(cells.size, seeds.front());
    VoxelBox near;
    near.include(seed);
    near = near.widened(40 * finest, cells.spacing, cells.size);
    const Buffer largest = device.zeroedBytes(sizeof(unsigned long long));
    const auto [across, down, deep] = cells.spacing;
    forEach(
        middle, "finding a region's depth", voxelCount(near.size()),
        FindBall{depths.data<float>(),
                 cells.size,
                 near,
                 seed,
                 {static_cast<float>(across), static_cast<float>(down), static_cast<float>(deep)},
                 largest.data<unsigned long long>()});
    const std::uint64_t ball = device.download<std::uint64_t>(largest).front();
    const double depth = std::bit_cast<float>(static_cast<std::uint32_t>(ball >> 32));
    const double width = bridge.value_or(2 * std::min(0.36 * depth, 3 * finest));
    // What was clicked may itself be that thin, such as a vessel.
    const auto radius = static_cast<float>(inclusive(std::min(width / 2, 0.7 * depth)));
    if (radius < finest) {
        return width;
    }
    seeds.push_back(static_cast<Index>(ball & UINT32_MAX));
    const Buffer own = device.allocate<Byte>(count);
    const Buffer others = device.allocate<Byte>(count);
    forEach(middle, "finding cores", count,
            MarkCores{depths.data<float>(), radius, own.data<Byte>()});
    piecesHolding(middle, own.data<Byte>(), cells.size, seeds, own.data<Byte>());
    forEach(
        middle, "finding cores", count,
        MarkOtherCores{depths.data<float>(), own.data<Byte>(), 1.5F * radius, others.data<Byte>()});
    depths = {};
    const Buffer toOwn = distances(own.data<Byte>(), true, 0.3);
    const Buffer toOthers = distances(others.data<Byte>(), true, 0.6);
    // A cube's corners lie 1.73 radii from its core.
    forEach(device.share(1, 1), "closing bridges", count,
            KeepNearOwn{toOwn.data<float>(), toOthers.data<float>(),
                        tails == Tails::Kept ? INFINITY : 2 * radius + static_cast<float>(finest),
                        mask});
    return width;
}

} // namespace voxcaliper::kernels
