#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/regions.h"

// A union-find over the voxels, whose roots are the first voxels of their pieces.
namespace voxcaliper::kernels::regions {

namespace {

constexpr int strandRows = 16;

struct Forest {
    Size3 size;
    Label* labels;
    std::uint32_t* parents;

    HOST_DEVICE Index strideOf(int axis) const {
        return (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    }
    HOST_DEVICE std::uint32_t rootOf(Index i) const {
        return shared::rootOf(parents, static_cast<std::uint32_t>(i));
    }
};

struct StartPieces : Forest {
    HOST_DEVICE void operator()(Strand strand) const {
        Index first = strand.firstIndex;
        strand.each([&](const Place& /*unused*/, Index i) {
            first = labels[i] == labels[first] ? first : i;
            parents[i] = static_cast<std::uint32_t>(first);
        });
    }
};

struct JoinPieces : Forest {
    HOST_DEVICE void operator()(Strand strand) const {
        for (int axis = 0; axis < 3; ++axis) {
            const bool isOwnAxis = axis == (strand.isAlongY ? 1 : 0);
            if (strand.first[axis] == 0) {
                continue;
            }
            // A contact that goes on along the strand is joined once.
            Label joined = 0;
            for (Index step = 0; step < (isOwnAxis ? 1 : strand.length); ++step) {
                const Index i = strand.firstIndex + step * strand.stride;
                const Label common = labels[i] == labels[i - strideOf(axis)] ? labels[i] : 0;
                if (common != 0 && common != joined) {
                    shared::unite(parents, static_cast<std::uint32_t>(i),
                                  static_cast<std::uint32_t>(i - strideOf(axis)));
                }
                joined = common;
            }
        }
    }
};

struct MeasurePieces : Forest {
    std::uint32_t* voxels;

    HOST_DEVICE void operator()(Strand strand) const {
        std::uint32_t root = rootOf(strand.firstIndex);
        std::uint32_t run = 0;
        strand.each([&](const Place& /*unused*/, Index i) {
            if (const std::uint32_t own = rootOf(i); own != root) {
                shared::add(voxels[root], run);
                root = own;
                run = 0;
            }
            ++run;
        });
        shared::add(voxels[root], run);
    }
};

struct AbsorbPieces : Forest {
    const std::uint32_t* voxels;
    Index smallest;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        if (i > 0 && voxels[i] > 0 && Index{voxels[i]} < smallest) {
            const int axis = place[0] > 0 ? 0 : (place[1] > 0 ? 1 : 2);
            parents[i] = static_cast<std::uint32_t>(i - strideOf(axis));
        }
    }
};

struct MarkRoots : Forest {
    std::uint32_t* roots;

    HOST_DEVICE void operator()(Index i) const {
        if (Index{parents[i]} == i) {
            shared::setBit(roots, i);
        }
    }
};

struct NumberRoots : Forest {
    Ranks ranks;

    HOST_DEVICE void operator()(Index i) const { labels[i] = ranks.numberAt(rootOf(i)); }
};

} // namespace

Label numberPieces(const Device& device, const Size3& size, Index smallest, Label* labels) {
    if (!device.isCuda()) {
        return numberPiecesOnCpu(device, size, smallest, labels);
    }
    const Index count = voxelCount(size);
    const Buffer parents = device.allocate<std::uint32_t>(count);
    const Forest forest{size, labels, parents.data<std::uint32_t>()};
    forEachStrand(device.share(0, 0.1), activity, size, strandRows, StartPieces{forest});
    forEachStrand(device.share(0.1, 0.5), activity, size, strandRows, JoinPieces{forest});
    const Device rest = device.share(0.5, 0.5);
    if (smallest > 1) {
        const Buffer voxels = device.zeroedBytes(4 * count);
        forEachStrand(rest, activity, size, strandRows,
                      MeasurePieces{forest, voxels.data<std::uint32_t>()});
        forEachVoxel(rest, activity, size,
                     AbsorbPieces{forest, voxels.data<std::uint32_t>(), smallest});
    }
    const Buffer roots = RankedBits::clearedWords(device, count);
    forEach(rest, activity, count, MarkRoots{forest, roots.data<std::uint32_t>()});
    const RankedBits numbers(rest, roots);
    forEach(device.share(0.5, 1), activity, count, NumberRoots{forest, numbers.ranks()});
    return numbers.count();
}

} // namespace voxcaliper::kernels::regions
