#pragma once

#include "kernels/superpixels/superpixels.h"

#include <cmath>
#include <numbers>

namespace voxcaliper::kernels::regions {

/// The cells that every method starts from. Staggered ones lie in rows along y, or in layers along
/// z, and every other row or layer is shifted by half a cell.
struct Lattice {
    using Cell = std::array<int, 3>;

    Size3 size;
    /// A voxel's sides, whose product is at most 1.
    Vec3 scale{1, 1, 1};
    Vec3 pitch{1, 1, 1};
    Cell cells{1, 1, 1};
    bool isStaggered;
    int lastAxis;

    Lattice(const Size3& imageSize, const Vec3& spacing, const SuperpixelOptions& options)
        : size(imageSize), isStaggered(options.isStaggered), lastAxis(size[2] > 1 ? 2 : 1) {
        const double side = options.side;
        const double edge = side / std::sqrt(1.5 * std::numbers::sqrt3);
        const double cube = side * std::cbrt(2.0);
        if (isStaggered) {
            pitch = lastAxis == 2 ? Vec3{cube, cube, cube / 2}
                                  : Vec3{std::numbers::sqrt3 * edge, 1.5 * edge, 1};
        }
        const double mean = lastAxis == 2
                                ? std::cbrt(spacing[1] / spacing[0] * spacing[2] / spacing[0])
                                : std::sqrt(spacing[1] / spacing[0]);
        for (int axis = 0; axis <= lastAxis; ++axis) {
            // A cell is never thinner than a voxel.
            scale[axis] = std::min(spacing[axis] / spacing[0] / mean, side);
            const double extent = static_cast<double>(size[axis]) * scale[axis];
            cells[axis] = isStaggered
                              ? static_cast<int>(extent / pitch[axis]) + (axis == lastAxis ? 2 : 1)
                              : static_cast<int>(std::ceil(extent / side));
        }
    }

    Index count() const { return Index{cells[0]} * cells[1] * cells[2]; }

    HOST_DEVICE Label labelOf(const Cell& cell) const {
        return 1 + static_cast<Label>((Index{cell[2]} * cells[1] + cell[1]) * cells[0] + cell[0]);
    }

    /// In a picture, the first y of the band whose pixels lie in this row of cells or the one
    /// before.
    HOST_DEVICE int bandTop(int row) const {
        if (!isStaggered) {
            return static_cast<int>(divideRoundingUp(row * size[1], cells[1]));
        }
        const double y = std::ceil((row - 1) * pitch[1] / scale[1]);
        return static_cast<int>(std::clamp(y, 0.0, static_cast<double>(size[1])));
    }

    /// Along one axis, the nearest cell and the squared gap to it.
    struct Offer {
        int cell;
        double square;
    };
    /// Of the even and the odd rows or layers.
    struct Offers {
        Offer even;
        Offer odd;
    };

    HOST_DEVICE Offers offersAlong(int axis, int voxel) const {
        const double along = voxel * scale[axis];
        const auto offer = [&](double shift) {
            const double rounded = along / pitch[axis] - shift + 0.5;
            const int cell = std::min(static_cast<int>(rounded), cells[axis] - 1);
            const double gap = along - (cell + shift) * pitch[axis];
            return Offer{cell, gap * gap};
        };
        return {offer(0.5), offer(0)};
    }

    HOST_DEVICE Cell cellAt(const Cell& voxel) const {
        return cellAt(voxel, offersAlong(0, voxel[0]));
    }

    /// The nearest centre is in one of two rows or layers. Ties go to the higher label.
    HOST_DEVICE Cell cellAt(const Cell& voxel, const Offers& alongX) const {
        Cell nearest{};
        if (!isStaggered) {
            for (int axis = 0; axis < 3; ++axis) {
                // An axis has at most 2^16 voxels, so the product fits.
                nearest[axis] = static_cast<int>(static_cast<unsigned>(voxel[axis]) * cells[axis] /
                                                 static_cast<unsigned>(size[axis]));
            }
            return nearest;
        }
        const bool isVolume = lastAxis == 2;
        const double across = isVolume ? voxel[2] * scale[2] : voxel[1] * scale[1];
        const double apart = isVolume ? pitch[2] : pitch[1];
        const Offers alongY = isVolume ? offersAlong(1, voxel[1]) : Offers();
        double least = infinity;
        for (int turn = 0; turn < 2; ++turn) {
            const int layer = static_cast<int>(across / apart) + turn;
            const Offer x = layer % 2 == 0 ? alongX.even : alongX.odd;
            const Offer y = layer % 2 == 0 ? alongY.even : alongY.odd;
            const Cell cell{x.cell, isVolume ? y.cell : layer, isVolume ? layer : 0};
            const double square =
                (across - layer * apart) * (across - layer * apart) + x.square + y.square;
            nearest = square <= least ? cell : nearest;
            least = std::min(least, square);
        }
        return nearest;
    }
};

} // namespace voxcaliper::kernels::regions
