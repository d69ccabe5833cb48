#pragma once

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/stars/stars.h"

/// From an image to the network's input.
namespace voxcaliper::kernels::stars {

/// The square root spends the seven bits on dim objects, and leaves room for very bright ones.
HOST_DEVICE int levelOf(const StarImage& image, float value) {
    const float share = (value - image.zero) * image.gain / 2.5F;
    return share > 0 ? (static_cast<int>(254 * std::sqrt(std::min(share, 1.0F))) + 1) / 2 : 0;
}

/// A triangle over the image's pixels along one axis, at least one of the view's pixels wide.
struct Tent {
    float centre;
    float radius;
    int first;
    int last;

    HOST_DEVICE Tent(const StarImage& image, const StarView& view, int axis, int pixel)
        : centre((static_cast<float>(std::min(pixel, view.size[axis] - 1)) + 0.5F) /
                     view.zoom[axis] +
                 (static_cast<float>(view.origin[axis]) - 0.5F)),
          radius(std::max(1.0F, 1 / view.zoom[axis])) {
        const auto end = static_cast<int>(image.size[axis]) - 1;
        centre = std::min(centre, static_cast<float>(end));
        first = std::max(static_cast<int>(std::floor(centre - radius)) + 1, 0);
        last = std::min(static_cast<int>(std::ceil(centre + radius)) - 1, end);
    }

    HOST_DEVICE float at(int pixel) const {
        return radius - std::abs(static_cast<float>(pixel) - centre);
    }
};

struct MakeCells {
    using Cell = Pack<std::uint8_t, starInputChannels>;

    StarImage image;
    StarView view;
    std::array<int, 2> firstCell;
    Cell* cells;

    HOST_DEVICE int levelUnder(const Pixels& plane, const Tent& across, const Tent& down) const {
        float sum = 0;
        float weights = 0;
        for (int y = down.first; y <= down.last; ++y) {
            const Index row = image.held.indexOf({0, y, view.slice});
            for (int x = across.first; x <= across.last; ++x) {
                const float weight = across.at(x) * down.at(y);
                sum += weight * static_cast<float>(valueAt(plane, row + x));
                weights += weight;
            }
        }
        return levelOf(image, sum / weights);
    }

    HOST_DEVICE void operator()(const Place& place, Index index) const {
        Cell cell{};
        unrolled<4>([&](int pixel) {
            const Tent across(image, view, 0, 2 * (firstCell[0] + place[0]) + pixel % 2);
            const Tent down(image, view, 1, 2 * (firstCell[1] + place[1]) + pixel / 2);
            const int first = levelUnder(image.planes[0], across, down);
            if (image.isStained) {
                cell.values[4 + pixel] = first;
                cell.values[8 + pixel] = levelUnder(image.planes[1], across, down);
                cell.values[12 + pixel] = levelUnder(image.planes[2], across, down);
            } else {
                cell.values[pixel] = first;
            }
        });
        cells[index] = cell;
    }
};

/// From a lattice of samples in each block.
struct SumBlocks {
    static constexpr int samples = 16;

    StarImage image;
    Size3 blocks;
    int* sums;

    HOST_DEVICE void operator()(const Place& place, Index index) const {
        const auto at = [&](int axis, int sample) {
            return (Index{place[axis]} * samples + sample) * image.size[axis] /
                   (blocks[axis] * samples);
        };
        const VoxelBox& held = image.held;
        const bool isNear = at(0, samples) >= held.low[0] && at(0, 0) < held.end[0] &&
                            at(1, samples) >= held.low[1] && at(1, 0) < held.end[1] &&
                            place[2] >= held.low[2] && place[2] < held.end[2];
        int sum = 0;
        for (int i = 0; isNear && i < samples * samples; ++i) {
            if (const Voxel voxel{at(0, i % samples), at(1, i / samples), place[2]};
                held.holds(voxel)) {
                sum += levelOf(image,
                               static_cast<float>(valueAt(image.planes[0], held.indexOf(voxel))));
            }
        }
        sums[index] = sum;
    }
};

} // namespace voxcaliper::kernels::stars
