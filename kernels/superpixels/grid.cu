#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/regions.h"

namespace voxcaliper::kernels::regions {

namespace {

/// A thread takes this many rows of a column, which have their place along x in common.
constexpr int columnRows = 8;

Size3 columnsOf(const Size3& size) {
    return {size[0], divideRoundingUp(size[1], columnRows), size[2]};
}

struct PaintCells {
    Lattice lattice;
    Label* labels;
    /// Optional: the complement of each cell's first index, so that 0 is an empty cell.
    std::uint32_t* firsts;
    /// Optional: a bit for each voxel, which it clears on the way.
    std::uint32_t* marks;

    HOST_DEVICE void operator()(const Place& column, Index /*unused*/) const {
        const int x = column[0];
        const int z = column[2];
        const Lattice::Offers alongX = lattice.offersAlong(0, x);
        const auto labelAt = [&](int y) {
            return lattice.labelOf(lattice.cellAt({x, y, z}, alongX));
        };
        const int top = column[1] * columnRows;
        Label above = firsts != nullptr && top > 0 ? labelAt(top - 1) : 0;
        for (int y = top; y < top + columnRows && y < lattice.size[1]; ++y) {
            const Index i = linearIndex(lattice.size, {x, y, z});
            const Label label = labels[i] = labelAt(y);
            if (firsts != nullptr && label != above) {
                shared::at(firsts[label])
                    .fetch_max(~static_cast<std::uint32_t>(i), shared::relaxed);
            }
            if (marks != nullptr && i % 32 == 0) {
                marks[i / 32] = 0;
            }
            above = label;
        }
    }
};

struct MarkFirsts {
    const std::uint32_t* firsts;
    std::uint32_t* marks;

    HOST_DEVICE void operator()(Index label) const {
        if (firsts[label] != 0) {
            shared::setBit(marks, ~firsts[label]);
        }
    }
};

struct NumberCells {
    const std::uint32_t* firsts;
    Ranks ranks;
    Size3 size;
    Label* labels;

    HOST_DEVICE void operator()(const Place& column, Index /*unused*/) const {
        const auto indexAt = [&](int row) {
            return std::min<Index>(column[1] * columnRows + row, size[1] - 1) * size[0] + column[0];
        };
        // All are read before any is written, so that the card has their loads under way together.
        std::array<Label, columnRows> numbers{};
        unrolled<columnRows>(
            [&](auto row) { numbers[row] = ranks.numberAt(~firsts[labels[indexAt(row)]]); });
        unrolled<columnRows>([&](auto row) { labels[indexAt(row)] = numbers[row]; });
    }
};

} // namespace

void paintCells(const Device& device, const Lattice& lattice, Label* labels) {
    forEachVoxel(device, activity, columnsOf(lattice.size), PaintCells{lattice, labels},
                 columnRows);
}

Label numberCells(const Device& device, const Lattice& lattice, Label* labels) {
    const Size3& size = lattice.size;
    // In a picture the columns of a cell all meet its middle row, so it is one piece. In a volume,
    // voxels that tie between two cells may touch only at an edge.
    if (size[2] > 1) {
        paintCells(device.share(0, 0.5), lattice, labels);
        return numberPieces(device.share(0.5, 1), size, 0, labels);
    }
    const Index cells = lattice.count() + 1;
    const Buffer firstsBuffer = device.zeroedBytes(cells * Index{sizeof(std::uint32_t)});
    auto* firsts = firstsBuffer.data<std::uint32_t>();
    const Buffer marks = device.allocate<std::uint32_t>(divideRoundingUp(voxelCount(size), 32));
    forEachVoxel(device, activity, columnsOf(size),
                 PaintCells{lattice, labels, firsts, marks.data<std::uint32_t>()}, columnRows);
    const Device rest = device.share(1, 1);
    forEach(rest, activity, cells, MarkFirsts{firsts, marks.data<std::uint32_t>()});
    const RankedBits numbers(rest, marks);
    forEachVoxel(rest, activity, columnsOf(size),
                 NumberCells{firsts, numbers.ranks(), size, labels}, columnRows);
    return numbers.count();
}

} // namespace voxcaliper::kernels::regions
