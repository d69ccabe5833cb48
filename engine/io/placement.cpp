#include "engine/io/placement.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace voxcaliper::io {

namespace {

/// Copies each row to where `startOf(y, z)` says, in a grid of this size whose voxel `corner` is at
/// the old origin. The rest is 0, or the lowest value where that is less, as the air in a CT is.
void moveRows(Image& image, const Size3& size, const Voxel& corner,
              const std::function<Voxel(Index, Index)>& startOf) {
    checkSize(size);
    Geometry& grid = image.geometry;
    for (ChannelPtr& channel : image.channels) {
        const double background = std::min(0.0, channel->statistics({}).minimum);
        channel = visitPixels(channel->pixels({}), [&]<class T>(const T* values) {
            const Buffer moved = Device().allocate<T>(voxelCount(size));
            std::fill_n(moved.data<T>(), voxelCount(size), static_cast<T>(background));
            for (Index row = 0; row < grid.size[1] * grid.size[2]; ++row) {
                const auto [x, y, z] = startOf(row % grid.size[1], row / grid.size[1]);
                std::copy_n(values + row * grid.size[0], grid.size[0],
                            moved.data<T>() +
                                linearIndex(size, {corner[0] + x, corner[1] + y, corner[2] + z}));
            }
            return std::make_shared<Channel>(moved, pixelTypeOf<T>());
        });
    }
    grid.origin = grid.positionOf(asPoint(corner) * -1);
    grid.size = size;
}

/// Gram-Schmidt, which keeps the first axis and the voxel's volume. Returns each old step in the
/// new voxels.
std::array<Vec3, 3> orthogonalise(Geometry& grid) {
    std::array<Vec3, 3> leans{};
    for (int axis = 1; axis < 3; ++axis) {
        Vec3 step = grid.axes[axis] * grid.spacing[axis];
        for (int earlier = 0; earlier < axis; ++earlier) {
            const double along = dot(step, grid.axes[earlier]);
            leans[axis][earlier] = along / grid.spacing[earlier];
            step = step - grid.axes[earlier] * along;
        }
        grid.axes[axis] = step * (1 / length(step));
        grid.spacing[axis] = grid.spacingIsKnown[axis] ? length(step) : 1;
    }
    return leans;
}

/// A shift of exactly half a voxel must round alike whatever precision the header was saved in.
Index nearestShift(double voxels) {
    constexpr double farthest = 1e9;
    return static_cast<Index>(std::floor(std::clamp(voxels, -farthest, farthest) + 0.501));
}

} // namespace

void setStep(Geometry& grid, int axis, const Vec3& direction, double spacing) {
    const double norm = spacing < 0 ? -length(direction) : length(direction);
    for (int part = 0; part < 3; ++part) {
        grid.axes[axis][part] = std::isnormal(norm) ? direction[part] / norm : 0;
    }
    grid.spacingIsKnown[axis] = std::isnormal(norm) && std::isnormal(spacing);
    grid.spacing[axis] = grid.spacingIsKnown[axis] ? std::abs(spacing) : 1;
}

void completePlacement(Geometry& grid) {
    const Vec3 normal = cross(grid.axes[0], grid.axes[1]);
    if (length(grid.axes[0]) == 0 || length(grid.axes[1]) == 0) {
        grid.axes = Geometry().axes;
    } else if (length(grid.axes[2]) == 0) {
        setStep(grid, 2, normal * (normal[2] < 0 ? -1 : 1), 0);
    }
    grid.spacingIsKnown[1] = grid.spacingIsKnown[1] || grid.size[1] == 1;
    if (!grid.spacingIsKnown[0] || !grid.spacingIsKnown[1] ||
        (!grid.isCalibrated() && grid.spacing == Vec3{1, 1, 1})) {
        grid = {.size = grid.size, .origin = grid.origin, .axes = grid.axes};
    }
    grid.isAnatomical = grid.unit == "mm" && grid.spacingIsKnown[2];
    constexpr double flattest = 0.01;
    if (std::abs(dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2])) < flattest) {
        throw Error("Its voxel axes lie in one plane, so its voxels have no volume; correct the "
                    "orientation in its header.");
    }
}

void makeUpright(Loaded& loaded) {
    constexpr double roundingOfHeaders = 1e-4;
    Geometry& grid = loaded.image.geometry;
    const double skew = grid.skew();
    const auto leans = skew > roundingOfHeaders ? orthogonalise(grid) : std::array<Vec3, 3>{};
    checkPlacement(grid);
    const auto shiftOf = [&](Index y, Index z) {
        const Vec3 shift = leans[1] * static_cast<double>(y) + leans[2] * static_cast<double>(z);
        return Voxel{nearestShift(shift[0]), nearestShift(shift[1]), 0};
    };
    Size3 size = grid.size;
    Voxel corner{};
    for (int axis = 0; axis < 2; ++axis) {
        const auto [low, high] = std::minmax({Index{0}, shiftOf(grid.size[1] - 1, 0)[axis],
                                              shiftOf(0, grid.size[2] - 1)[axis],
                                              shiftOf(grid.size[1] - 1, grid.size[2] - 1)[axis]});
        corner[axis] = -low;
        size[axis] += high - low;
    }
    if (size == grid.size) {
        return;
    }
    moveRows(loaded.image, size, corner, [&](Index y, Index z) {
        const Voxel shift = shiftOf(y, z);
        return Voxel{shift[0], y + shift[1], z};
    });
    loaded.notices.push_back(
        fmt::format("Its axes are sheared by {:.2g} degrees, so its voxels were moved onto an "
                    "upright grid of {} x {} x {}.",
                    std::asin(skew) * 180 / std::numbers::pi, size[0], size[1], size[2]));
}

Geometry uprightGrid(const Geometry& grid) {
    Loaded empty{{grid}};
    makeUpright(empty);
    return empty.image.geometry;
}

void pad(Image& image, const Voxel& before, const Voxel& after) {
    Size3 size = image.geometry.size;
    for (int axis = 0; axis < 3; ++axis) {
        size[axis] += before[axis] + after[axis];
    }
    if (size != image.geometry.size) {
        moveRows(image, size, before, [](Index y, Index z) { return Voxel{0, y, z}; });
    }
}

} // namespace voxcaliper::io
