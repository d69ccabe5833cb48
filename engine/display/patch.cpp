#include "engine/display/patch.h"

#include <cmath>

namespace voxcaliper {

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

template <class From, class To>
void copyMiddles(const Patch& patch, const From* whole, const Size3& wholeSize, To* values) {
    const Size3& size = patch.size;
    const auto middleOf = [&](int axis, Index block) {
        return std::min(patch.first[axis] + block * patch.stride[axis] + patch.stride[axis] / 2,
                        wholeSize[axis] - 1);
    };
    for (Index row = 0; row < size[1] * size[2]; ++row) {
        const From* line = whole + linearIndex(wholeSize, {0, middleOf(1, row % size[1]),
                                                           middleOf(2, row / size[1])});
        for (Index x = 0; x < size[0]; ++x) {
            values[row * size[0] + x] = static_cast<To>(line[middleOf(0, x)]);
        }
    }
}

} // namespace

Image Patch::cutFrom(const Image& whole) const {
    const auto cut = [&](const ChannelPtr& channel) {
        return visitPixels(channel->pixels(Device()), [&]<class T>(const T* values) {
            Buffer buffer = Device().allocate<T>(voxelCount(size));
            copyMiddles(*this, values, whole.geometry.size, buffer.data<T>());
            return std::make_shared<const Channel>(std::move(buffer), channel->type());
        });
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

std::vector<float> Patch::valuesIn(const Pixels& pixels, const Size3& wholeSize) const {
    std::vector<float> values(voxelCount(size));
    visitPixels(pixels,
                [&](const auto* whole) { copyMiddles(*this, whole, wholeSize, values.data()); });
    return values;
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
