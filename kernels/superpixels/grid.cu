#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/regions.h"

namespace voxcaliper::kernels::regions {

namespace {

/// A thread takes this many rows of a column, which have their place along x in common.
constexpr int columnRows = 8;

struct PaintCells {
    Lattice lattice;
    Label* labels;

    HOST_DEVICE void operator()(const Place& column, Index /*unused*/) const {
        const auto [x, part, z] = column;
        const Lattice::Offers alongX = lattice.offersAlong(0, x);
        for (int y = part * columnRows; y < (part + 1) * columnRows && y < lattice.size[1]; ++y) {
            labels[linearIndex(lattice.size, {x, y, z})] =
                lattice.labelOf(lattice.cellAt({x, y, z}, alongX));
        }
    }
};

/// `Lattice::cellAt` for a row of a staggered lattice, with all that depends on y and z worked out
/// once.
void paintStaggeredRow(const Lattice& lattice, const std::vector<Lattice::Offers>& alongX,
                       const Place& start, Label* labels) {
    struct Layer {
        bool isEven;
        double across;
        double alongY;
        Label first;
    };
    const int axis = lattice.lastAxis;
    const double across = start[axis] * lattice.scale[axis];
    const Lattice::Offers alongY = axis == 2 ? lattice.offersAlong(1, start[1]) : Lattice::Offers();
    const auto layerAt = [&](int turn) {
        const int layer = static_cast<int>(across / lattice.pitch[axis]) + turn;
        const Lattice::Offer y = layer % 2 == 0 ? alongY.even : alongY.odd;
        const double gap = across - layer * lattice.pitch[axis];
        return Layer{layer % 2 == 0, gap * gap, y.square,
                     lattice.labelOf({0, axis == 2 ? y.cell : layer, axis == 2 ? layer : 0})};
    };
    const Layer low = layerAt(0);
    const Layer high = layerAt(1);
    const auto ofLow = low.isEven ? &Lattice::Offers::even : &Lattice::Offers::odd;
    const auto ofHigh = high.isEven ? &Lattice::Offers::even : &Lattice::Offers::odd;
    for (const Lattice::Offers& x : alongX) {
        const bool takesHigh = high.across + (x.*ofHigh).square + high.alongY <=
                               low.across + (x.*ofLow).square + low.alongY;
        const std::array<Label, 2> both{low.first + (x.*ofLow).cell, high.first + (x.*ofHigh).cell};
        *labels++ = both[takesHigh ? 1 : 0];
    }
}

void paintStaggeredOnCpu(const Device& device, const Lattice& lattice, Label* labels) {
    const Size3& size = lattice.size;
    std::vector<Lattice::Offers> offers(size[0]);
    std::ranges::generate(offers, [&, x = 0]() mutable { return lattice.offersAlong(0, x++); });
    parallelFor(device, size[1] * size[2], size[0], [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            paintStaggeredRow(lattice, offers, placeOf(voxelAt(size, row * size[0])),
                              labels + row * size[0]);
        }
    });
}

/// The pixels of one column of a picture that lie in one row of cells. They end where the next
/// row's begin, so a picture is numbered from these alone and then written once.
struct Stretch {
    int top;
    /// 0 where there are none.
    Label label;
};

struct FindStretch {
    Lattice lattice;
    Stretch* stretches;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const int x = place[0];
        const int row = place[1];
        const Lattice::Offers alongX = lattice.offersAlong(0, x);
        int low = lattice.bandTop(row);
        int high = static_cast<int>(std::min(lattice.bandTop(row + 1) + Index{1}, lattice.size[1]));
        Label label = 0;
        while (low < high) {
            const int y = low + (high - low) / 2;
            if (const Lattice::Cell cell = lattice.cellAt({x, y, 0}, alongX); cell[1] < row) {
                low = y + 1;
            } else {
                high = y;
                label = cell[1] == row ? lattice.labelOf(cell) : 0;
            }
        }
        stretches[i] = {low, label};
    }
};

/// The thread at a cell's left end finds its first pixel.
struct MarkFirst {
    const Stretch* stretches;
    Index width;
    std::uint32_t* firsts;
    std::uint32_t* marks;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const Label label = stretches[i].label;
        if (label == 0 || (place[0] > 0 && stretches[i - 1].label == label)) {
            return;
        }
        const Stretch* row = stretches + i - place[0];
        Index first = std::numeric_limits<Index>::max();
        for (Index x = place[0]; x < width && row[x].label == label; ++x) {
            first = std::min(first, row[x].top * width + x);
        }
        firsts[label] = static_cast<std::uint32_t>(first);
        shared::setBit(marks, first);
    }
};

/// By bands, so that neighbouring threads write the same rows.
struct PaintBand {
    Lattice lattice;
    const Stretch* stretches;
    const std::uint32_t* firsts;
    Ranks ranks;
    Label* labels;

    HOST_DEVICE Label numberOf(Label label) const {
        return label == 0 ? 0 : ranks.numberAt(firsts[label]);
    }

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const Index width = lattice.size[0];
        const Stretch own = stretches[i];
        const Label upper = numberOf(place[1] > 0 ? stretches[i - width].label : 0);
        const Label lower = numberOf(own.label);
        const int end = lattice.bandTop(place[1] + 1);
        for (int y = lattice.bandTop(place[1]); y < end; ++y) {
            labels[y * width + place[0]] = y < own.top ? upper : lower;
        }
    }
};

} // namespace

void paintCells(const Device& device, const Lattice& lattice, Label* labels) {
    const Size3& size = lattice.size;
    if (!device.isCuda() && lattice.isStaggered) {
        paintStaggeredOnCpu(device, lattice, labels);
        return;
    }
    forEachVoxel(device, activity, {size[0], divideRoundingUp(size[1], columnRows), size[2]},
                 PaintCells{lattice, labels}, columnRows);
}

Label numberCells(const Device& device, const Lattice& lattice, Label* labels) {
    const Size3& size = lattice.size;
    // In a picture the columns of a cell all meet its middle row, so it is one piece. In a volume,
    // voxels that tie between two cells may touch only at an edge.
    if (size[2] > 1) {
        paintCells(device.share(0, 0.5), lattice, labels);
        return numberPieces(device.share(0.5, 1), size, 0, labels);
    }
    const Size3 places{size[0], lattice.cells[1], 1};
    const Buffer stretchBuffer = device.allocate<Stretch>(voxelCount(places));
    auto* stretches = stretchBuffer.data<Stretch>();
    forEachVoxel(device.share(0, 0.5), activity, places, FindStretch{lattice, stretches}, 8);

    const Buffer firstsBuffer = device.allocate<std::uint32_t>(lattice.count() + 1);
    auto* firsts = firstsBuffer.data<std::uint32_t>();
    const Buffer marks = RankedBits::clearedWords(device, voxelCount(size));
    forEachVoxel(device.share(0.5, 0.6), activity, places,
                 MarkFirst{stretches, size[0], firsts, marks.data<std::uint32_t>()});
    const RankedBits numbers(device.share(0.6, 0.6), marks);
    forEachVoxel(device.share(0.6, 1), activity, places,
                 PaintBand{lattice, stretches, firsts, numbers.ranks(), labels},
                 divideRoundingUp(size[1], places[1]));
    return numbers.count();
}

} // namespace voxcaliper::kernels::regions
