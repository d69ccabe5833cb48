#include "engine/data/grids.h"

#include "kernels/labels/measure.h"
#include "kernels/resample/resample.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

void checkComparable(const Geometry& a, const Geometry& b) {
    if (a.isCalibrated() != b.isCalibrated()) {
        throw Error(fmt::format("The two images differ in size, and one is in {} and the other in "
                                "{}, so they cannot be lined up. Calibrate both.",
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

Geometry checkedPart(const Geometry& grid, const Vec3& low, const Vec3& high) {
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
        throw Error(fmt::format(
            "The two masks lie too far apart for one voxel grid to hold both. {}", error.what()));
    }
    return extended;
}

/// How far one goes in this direction to cross a voxel of the grid.
double stepAlong(const Geometry& grid, const Vec3& direction) {
    return 1 / length(grid.indexOf(grid.origin + direction));
}

/// The grid with the smaller voxels, in the unit of `a`, with its voxels cut where the other's are
/// much shorter. Of a slice and a volume it is the slice. Which is given first matters only where
/// both have the same voxels, shifted.
Geometry finerOf(const Geometry& a, Geometry b) {
    const double ratio = unitRatio(b, a);
    b.spacing = b.spacing * ratio;
    b.origin = b.origin * ratio;
    b.unit = a.unit;
    if (a.isVolume() != b.isVolume()) {
        return a.isVolume() ? b : a;
    }
    const int axes = a.isVolume() ? 3 : 2;
    const bool areAlike = std::ranges::all_of(std::views::iota(0, axes), [&](int axis) {
        const Vec3 step = b.indexOf(b.origin + a.axes[axis] * a.spacing[axis]);
        return std::abs(std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) - 1) < 1e-4 &&
               std::abs(length(step) - 1) < 1e-4;
    });
    const auto orderOf = [](const Geometry& grid) {
        return std::tuple(static_cast<float>(grid.voxelVolume()), grid.spacing, grid.origin);
    };
    const bool takesFirst = areAlike || orderOf(a) <= orderOf(b);
    Geometry finer = takesFirst ? a : b;
    for (int axis = 0; axis < axes; ++axis) {
        const double side = finer.spacing[axis];
        const Index parts =
            std::llround(side / stepAlong(takesFirst ? b : a, finer.axes[axis]) - 0.01);
        if (parts > 1) {
            finer.size[axis] *= parts;
            finer.spacing[axis] /= static_cast<double>(parts);
            finer.origin = finer.origin - finer.axes[axis] * ((side - finer.spacing[axis]) / 2);
        }
    }
    return finer;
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
    moved.joinedLabels.reset();
    if (shareVoxels(image.geometry, grid)) {
        return moved;
    }
    checkComparable(image.geometry, grid);
    moved.paletteIndices.reset();
    kernels::VoxelMap map{carriedOver(Vec3(), grid, image.geometry)};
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
        throw Error("The two images do not overlap in space. Register them first, with the step "
                    "Register by landmarks.");
    }
    return checkedPart(grid, low, high);
}

Geometry gridForBoth(const Device& device, const Image& first, const Image& second, double reach) {
    const Geometry& own = first.geometry;
    if (shareVoxels(own, second.geometry)) {
        return own;
    }
    checkComparable(own, second.geometry);
    const Geometry lattice = finerOf(own, second.geometry);
    if (lattice == own) {
        return extendedOver(device, own, second);
    }
    // The finer voxels could be far too many for the whole of the first image.
    kernels::Extent box = kernels::extentsOf(device, {first.pixels(device), own.size, 1}).at(1);
    for (int axis = 0; axis < 3; ++axis) {
        const double voxels = (reach + lattice.coarsestSpacing()) / own.spacing[axis];
        const auto pad = static_cast<Index>(std::min(voxels, 1.0 * maxAxisLength)) + 1;
        box.low[axis] = std::max(box.low[axis] - pad, Index{0});
        box.high[axis] = std::min(box.high[axis] + pad, own.size[axis] - 1);
    }
    auto [low, high] = spanOf(partOf(own, box.low, box.high), lattice);
    if (!lattice.isVolume()) {
        low[2] = high[2] = 0;
    }
    return extendedOver(device, checkedPart(lattice, low, high), second);
}

std::vector<std::string> noticesOfLiningUp(const Geometry& grid, const Geometry& other) {
    if (!grid.isVolume() && other.isVolume()) {
        return {"One of the two images is a single slice, so the other counts only in that slice."};
    }
    return {};
}

} // namespace voxcaliper
