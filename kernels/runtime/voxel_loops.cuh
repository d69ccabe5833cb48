#pragma once

#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/place.h"

/// Loops for elements that need to know where they are, with no division for each voxel.
namespace voxcaliper {

/// Takes whole rows, from the y and z of `first` to before those of `end`.
template <class Element>
__global__ void voxelKernel(const Size3 size, const Place first, const Place end,
                            const Element element) {
    const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = first[1] + static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
    if (x < end[0] && y < end[1]) {
        for (int z = first[2] + static_cast<int>(blockIdx.z); z < end[2];
             z += static_cast<int>(gridDim.z)) {
            element(Place{x, y, z}, (z * size[1] + y) * size[0] + x);
        }
    }
}

/// Calls `queue(part, first, end)` for boxes of whole rows that are work for one launch each: slabs
/// of slices, or bands of rows where a slice is too much.
template <class Queue>
void inBoxes(const Device& device, const Size3& size, Index voxelsEach, const Queue& queue) {
    const Index voxelsPerRow = size[0] * voxelsEach;
    inLaunches(
        device, size[2], size[1] * voxelsPerRow, [&](const Device& slab, Index front, Index back) {
            inLaunches(slab, size[1], voxelsPerRow,
                       [&](const Device& band, Index top, Index bottom) {
                           queue(band, placeOf({0, top, front}), placeOf({size[0], bottom, back}));
                       });
        });
}

template <class Element>
void forEachVoxelOnCard(const Device& device, const char* activity, const Size3& size,
                        const Element& element, Index voxelsEach) {
    constexpr Index slicesEach = 4;
    const int width = size[0] > warpLanes / 2 ? warpLanes : warpLanes / 2;
    const int height = blockThreads / width;
    inBoxes(device, size, voxelsEach,
            [&](const Device& part, const Place& first, const Place& end) {
                launch(part, activity,
                       {divideRoundingUp(size[0], width), dim3(width, height), 0,
                        divideRoundingUp(end[1] - first[1], height),
                        divideRoundingUp(end[2] - first[2], slicesEach)},
                       voxelKernel<Element>, size, first, end, element);
            });
}

/// Runs `element(place, index)` for every voxel, in any order, on either back end. `voxelsEach` is
/// what one call costs.
template <class Element>
void forEachVoxel(const Device& device, const char* activity, const Size3& size,
                  const Element& element, Index voxelsEach = 1) {
    if (device.isCuda()) {
        forEachVoxelOnCard(device, activity, size, element, voxelsEach);
        return;
    }
    parallelFor(device, size[1] * size[2], size[0] * voxelsEach, [&](Index begin, Index end) {
        const Element local = element;
        const auto width = static_cast<int>(size[0]);
        for (Index row = begin; row < end; ++row) {
            const auto y = static_cast<int>(row % size[1]);
            const auto z = static_cast<int>(row / size[1]);
            for (int x = 0; x < width; ++x) {
                local(Place{x, y, z}, row * width + x);
            }
        }
    });
}

template <class Element>
struct StretchOfOne {
    Element element;

    __device__ void operator()(const Place& place, Index index) const {
        element.template run<1>(place, index, 1);
    }
};

/// Runs `element.run<Most>(place, index, count)` for stretches of up to `Most` voxels along x. The
/// GPU takes one voxel at a time, and the CPU enough for its vectors.
template <class Element>
void forEachStretch(const Device& device, const char* activity, const Size3& size,
                    const Element& element, Index voxelsEach = 1) {
    constexpr int most = 256;
    if (device.isCuda()) {
        forEachVoxelOnCard(device, activity, size, StretchOfOne<Element>{element}, voxelsEach);
        return;
    }
    const Size3 stretches{divideRoundingUp(size[0], most), size[1], size[2]};
    parallelFor(device, voxelCount(stretches), std::min<Index>(most, size[0]) * voxelsEach,
                [&](Index begin, Index end) {
                    const Element local = element;
                    for (Index i = begin; i < end; ++i) {
                        Voxel first = voxelAt(stretches, i);
                        first[0] *= most;
                        local.template run<most>(
                            placeOf(first), linearIndex(size, first),
                            static_cast<int>(std::min<Index>(most, size[0] - first[0])));
                    }
                });
}

/// Voxels in a line, which one thread takes in turn.
struct Strand {
    Place first;
    Index firstIndex;
    bool isAlongY;
    Index stride;
    int length;

    /// Without its first voxels.
    HOST_DEVICE Strand after(int count) const {
        return {{first[0] + (isAlongY ? 0 : count), first[1] + (isAlongY ? count : 0), first[2]},
                firstIndex + count * stride,
                isAlongY,
                stride,
                length - count};
    }

    template <class Visit>
    HOST_DEVICE void each(Visit visit) const {
        for (int i = 0; i < length; ++i) {
            visit(after(i).first, after(i).firstIndex);
        }
    }
};

template <class Element>
struct StrandElement {
    Element element;
    Size3 size;
    /// 0 for whole rows.
    int rows;

    HOST_DEVICE void operator()(const Place& place, Index /*unused*/) const {
        const Place first{place[0], place[1] * std::max(rows, 1), place[2]};
        const Index length = rows == 0 ? size[0] : std::min(Index{rows}, size[1] - first[1]);
        element(Strand{first, linearIndex(size, {first[0], first[1], first[2]}), rows > 0,
                       rows == 0 ? 1 : size[0], static_cast<int>(length)});
    }
};

/// Runs `element(strand)` over all voxels. A strand is a row on the CPU, and on the card up to
/// `rowsOnCard` of a column, so that a warp reads neighbouring voxels. `voxelsEach` is what one
/// voxel costs.
template <class Element>
void forEachStrand(const Device& device, const char* activity, const Size3& size, int rowsOnCard,
                   const Element& element, Index voxelsEach = 1) {
    const int rows = device.isCuda() ? rowsOnCard : 0;
    const Size3 strands = rows == 0 ? Size3{1, size[1], size[2]}
                                    : Size3{size[0], divideRoundingUp(size[1], rows), size[2]};
    forEachVoxel(device, activity, strands, StrandElement<Element>{element, size, rows},
                 (rows == 0 ? size[0] : rows) * voxelsEach);
}

/// Calls `visit(step, index)` for the up to 26 neighbours in the image, in the order of their
/// indices, or only for the 13 that come later.
template <bool OnlyLater = false, class Visit>
HOST_DEVICE void aroundVoxel(const Size3& size, const Place& place, Index index, Visit visit) {
    const auto has = [&](int axis, int step) {
        return step == 0 || (step < 0 ? place[axis] > 0 : place[axis] + 1 < size[axis]);
    };
    const auto inRow = [&](int y, int z) {
        if (has(2, z) && has(1, y)) {
            const Index middle = index + (z * size[1] + y) * size[0];
            const bool isOwn = y == 0 && z == 0;
            if (has(0, -1) && !(OnlyLater && isOwn)) {
                visit(Place{-1, y, z}, middle - 1);
            }
            if (!isOwn) {
                visit(Place{0, y, z}, middle);
            }
            if (has(0, 1)) {
                visit(Place{1, y, z}, middle + 1);
            }
        }
    };
    for (int row = OnlyLater ? 4 : 0; row < 9; ++row) {
        inRow(row % 3 - 1, row / 3 - 1);
    }
}

} // namespace voxcaliper
