#include "engine/display/patch.h"

#include "engine/data/levels.h"

#include <cmath>

namespace voxcaliper {

Patch Patch::evenedIn(const Geometry& whole) const {
    const auto sideOf = [&](const Patch& own, int axis) {
        return static_cast<double>(own.stride[axis]) * whole.spacing[axis];
    };
    double longest = 0;
    for (int axis = 0; axis < 3; ++axis) {
        longest = std::max(longest, stride[axis] > 1 ? sideOf(*this, axis) : 0);
    }
    Patch even = *this;
    for (int axis = 0; axis < 3; ++axis) {
        const Index last = first[axis] + (size[axis] - 1) * stride[axis];
        while (even.size[axis] > 32 && 2 * sideOf(even, axis) <= 1.01 * longest) {
            even.stride[axis] *= 2;
            even.first[axis] -= even.first[axis] % even.stride[axis];
            even.size[axis] = (last - even.first[axis]) / even.stride[axis] + 1;
        }
    }
    return even;
}

Geometry Patch::gridIn(const Geometry& whole) const {
    Geometry grid = whole;
    grid.size = size;
    grid.origin = whole.positionOf(asPoint(first) + (asPoint(stride) - Vec3{1, 1, 1}) * 0.5);
    for (int axis = 0; axis < 3; ++axis) {
        grid.spacing[axis] *= static_cast<double>(stride[axis]);
    }
    return grid;
}

namespace {

/// Along each axis, the voxel that stands for each block.
std::array<std::vector<Index>, 3> middlesOf(const Patch& patch, const Size3& wholeSize) {
    std::array<std::vector<Index>, 3> middles;
    for (int axis = 0; axis < 3; ++axis) {
        for (Index block = 0; block < patch.size[axis]; ++block) {
            middles[axis].push_back(
                std::min(patch.first[axis] + block * patch.stride[axis] + patch.stride[axis] / 2,
                         wholeSize[axis] - 1));
        }
    }
    return middles;
}

} // namespace

ChannelPtr Patch::cutFrom(const Channel& channel, const Size3& wholeSize) const {
    const auto middles = middlesOf(*this, wholeSize);
    if (const auto chunks = channel.chunks()) {
        return std::make_shared<const Channel>(sampledAt(*chunks, middles), channel.type());
    }
    return visitPixels(channel.pixels(Device()), [&]<class T>(const T* values) {
        Buffer buffer = Device().allocate<T>(voxelCount(size));
        for (Index row = 0; row < size[1] * size[2]; ++row) {
            const T* line = values + linearIndex(wholeSize, {0, middles[1][row % size[1]],
                                                             middles[2][row / size[1]]});
            std::ranges::transform(middles[0], buffer.data<T>() + row * size[0],
                                   [line](Index x) { return line[x]; });
        }
        return std::make_shared<const Channel>(std::move(buffer), channel.type());
    });
}

Image Patch::cutFrom(const Image& whole) const {
    const auto cut = [&](const ChannelPtr& channel) {
        return cutFrom(*channel, whole.geometry.size);
    };
    Image part = whole;
    part.geometry = gridIn(whole.geometry);
    std::ranges::transform(whole.channels, part.channels.begin(), cut);
    if (whole.paletteIndices) {
        part.paletteIndices = cut(whole.paletteIndices);
    }
    if (whole.joinedLabels) {
        part.joinedLabels = std::make_shared<const Image>(cutFrom(*whole.joinedLabels));
    }
    return part;
}

Patch patchAround(const Geometry& grid, std::span<const Vec3> positions, Index mostBlocks,
                  Index longestAxis) {
    constexpr double rounding = 1e-3;
    Voxel low = grid.size;
    Voxel high{};
    for (const Vec3& position : positions) {
        const Vec3 index = grid.indexOf(position);
        for (int axis = 0; axis < 3; ++axis) {
            const double at =
                std::clamp(index[axis], 0.0, static_cast<double>(grid.size[axis] - 1));
            low[axis] = std::min(low[axis], static_cast<Index>(at + rounding));
            high[axis] = std::max(high[axis], static_cast<Index>(std::ceil(at - rounding)));
        }
    }
    for (Patch patch;;) {
        for (int axis = 0; axis < 3; ++axis) {
            patch.first[axis] = low[axis] / patch.stride[axis] * patch.stride[axis];
            patch.size[axis] = (high[axis] - patch.first[axis]) / patch.stride[axis] + 1;
        }
        const auto urgency = [&](int axis) {
            return std::tuple(patch.size[axis] > longestAxis, patch.size[axis] > 2,
                              -static_cast<double>(patch.stride[axis]) * grid.spacing[axis]);
        };
        const int axis = std::ranges::max({0, 1, 2}, {}, urgency);
        if (patch.size[axis] <= 2 ||
            (patch.size[axis] <= longestAxis && voxelCount(patch.size) <= mostBlocks)) {
            return patch;
        }
        patch.stride[axis] *= 2;
    }
}

} // namespace voxcaliper
