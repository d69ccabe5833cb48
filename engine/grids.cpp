#include "engine/grids.h"

#include "kernels/labels/measure.h"
#include "kernels/resample/resample.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

void checkComparable(const Geometry& a, const Geometry& b) {
    if (a.isCalibrated() != b.isCalibrated()) {
        throw Error(fmt::format("The two images differ in size, and one is in {} and the other in "
                                "{}, so they cannot be lined up; calibrate both.",
                                a.unit, b.unit));
    }
}

/// The first and last voxel of `grid`, or beyond it, whose centres can lie in the box.
std::array<Vec3, 2> spanOf(const Geometry& box, const Geometry& grid) {
    std::array<Vec3, 2> span{Vec3{infinity, infinity, infinity}, {-infinity, -infinity, -infinity}};
    for (const Vec3& corner : box.corners()) {
        const Vec3 index = grid.indexOf(corner * unitRatio(box, grid));
        for (int axis = 0; axis < 3; ++axis) {
            span[0][axis] = std::min(span[0][axis], std::ceil(index[axis]));
            span[1][axis] = std::max(span[1][axis], std::floor(index[axis]));
        }
    }
    return span;
}

} // namespace

Vec3 carriedOver(const Vec3& voxel, const Geometry& from, const Geometry& to) {
    return shareVoxels(from, to) ? voxel : to.indexOf(from.positionOf(voxel) * unitRatio(from, to));
}

bool shareVoxels(const Geometry& a, const Geometry& b) {
    return a.isPlacedLike(b) || (a.size == b.size && a.spacingIsKnown[0] != b.spacingIsKnown[0]);
}

Geometry partOf(Geometry grid, const Voxel& low, const Voxel& high) {
    grid.origin = grid.positionOf(asPoint(low));
    for (int axis = 0; axis < 3; ++axis) {
        grid.size[axis] = high[axis] - low[axis] + 1;
    }
    return grid;
}

Image onGrid(const Device& device, const Image& image, const Geometry& grid,
             std::optional<PixelType> type) {
    Image moved = image;
    moved.geometry = grid;
    if (shareVoxels(image.geometry, grid)) {
        return moved;
    }
    checkComparable(image.geometry, grid);
    moved.paletteIndices.reset();
    kernels::VoxelMap map{carriedOver({}, grid, image.geometry)};
    for (int axis = 0; axis < 3; ++axis) {
        Vec3 next{};
        next[axis] = 1;
        map.steps[axis] = carriedOver(next, grid, image.geometry) - map.first;
    }
    for (ChannelPtr& channel : moved.channels) {
        const PixelType wanted = type.value_or(channel->type());
        const Buffer values = device.allocateBytes(voxelCount(grid.size) * bytesPerPixel(wanted));
        kernels::resample(device, channel->pixels(device), image.geometry.size, map, grid.size,
                          wanted, values.data());
        device.finish();
        channel = std::make_shared<Channel>(values, wanted);
    }
    return moved;
}

Image valuesOnGrid(const Device& device, const Image& image, const Geometry& grid) {
    const bool fitsFloat = bytesPerPixel(image.type()) <= 2 || image.type() == PixelType::Float32;
    return onGrid(device, image, grid, fitsFloat ? PixelType::Float32 : PixelType::Float64);
}

Geometry extendedOver(const Device& device, const Geometry& grid, const Image& mask) {
    if (shareVoxels(grid, mask.geometry)) {
        return grid;
    }
    checkComparable(grid, mask.geometry);
    const kernels::Extent extent =
        kernels::extentsOf(device, {mask.pixels(device), mask.geometry.size, 1}).at(1);
    const auto filled = spanOf(partOf(mask.geometry, extent.low, extent.high), grid);
    const auto whole = spanOf(mask.geometry, grid);
    Vec3 low{};
    Vec3 high = asPoint(grid.size) - Vec3{1, 1, 1};
    bool areApart = false;
    double voxels = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const double last = high[axis];
        areApart |= whole[0][axis] > last || whole[1][axis] < 0;
        if (axis < 2 || grid.isVolume()) {
            low[axis] = std::min(0.0, std::max(std::min(filled[0][axis], 0.0) - 1, whole[0][axis]));
            high[axis] =
                std::max(last, std::min(std::max(filled[1][axis], last) + 1, whole[1][axis]));
        }
        voxels *= high[axis] - low[axis] + 1;
    }
    // Masks that were each cropped from one scan may lie apart, and still be worth comparing.
    constexpr double mostWhenApart = 1 << 26;
    if (areApart && (voxels > mostWhenApart || !grid.isVolume())) {
        throw Error("The two images do not overlap in space; align them first.");
    }
    const auto toVoxel = [](const Vec3& index) {
        constexpr double farthest = 1e6;
        Voxel voxel{};
        std::ranges::transform(index, voxel.begin(), [=](double at) {
            return static_cast<Index>(std::clamp(at, -farthest, farthest));
        });
        return voxel;
    };
    Geometry extended = partOf(grid, toVoxel(low), toVoxel(high));
    try {
        checkSize(extended.size);
    } catch (const Error& error) {
        throw Error(fmt::format("No grid can hold both masks. {}", error.what()));
    }
    return extended;
}

std::vector<std::string> noticesOfLiningUp(const Geometry& grid, const Geometry& other) {
    std::vector<std::string> notices;
    if (!grid.frame.empty() && !other.frame.empty() && grid.frame != other.frame) {
        notices.emplace_back("The two come from scans with different frames of reference, so their "
                             "positions may not match; landmarks can align them.");
    }
    if (!grid.spacingIsKnown[0] && other.spacingIsKnown[0] && grid.size == other.size) {
        notices.emplace_back("The first of the two images has no spacing, so they are matched "
                             "voxel for voxel, and the second one's spacing is not used.");
    }
    if (!grid.spacingIsKnown[0] && !other.spacingIsKnown[0] && grid.size != other.size &&
        grid.origin == other.origin) {
        notices.emplace_back("The two images differ in size and have no spacing, so they are lined "
                             "up at their first pixels.");
    }
    if (!grid.isVolume() && other.isVolume()) {
        notices.emplace_back(
            "The first of the two images is one slice, so the second counts only in that slice.");
    }
    return notices;
}

} // namespace voxcaliper
