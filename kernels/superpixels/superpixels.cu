#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/error.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/regions.h"

namespace voxcaliper::kernels {

namespace regions {
namespace {

/// Voxels that go from the same label to the same other one are moved together.
struct Tally {
    Colours colours;
    const Label* labels;
    Label* tallied;
    Moments* moments;

    HOST_DEVICE void move(const Moments& moved, Label from, Label to) const {
        for (int part = 0; part < Moments::Parts; ++part) {
            if (const Moments::Word sum = moved.sums[part]; sum != 0) {
                shared::add(moments[to].sums[part], sum);
                if (from != 0) {
                    shared::add(moments[from].sums[part], -sum);
                }
            }
        }
    }

    HOST_DEVICE void operator()(Strand strand) const {
        Moments moved{};
        Label from = 0;
        Label to = 0;
        strand.each([&](const Place& place, Index i) {
            if (labels[i] == tallied[i]) {
                return;
            }
            if (tallied[i] != from || labels[i] != to) {
                move(moved, from, to);
                moved = {};
                from = tallied[i];
                to = labels[i];
            }
            tallied[i] = to;
            moved.add(colours.at(i), place);
        });
        move(moved, from, to);
    }
};

/// A CPU thread meets the same few labels row after row, so it sums for them on its own, and spares
/// most atomic additions.
void tallyOnCpu(const Tally& tally, const Size3& size, Index firstRow, Index endRow) {
    struct Pending {
        Label label;
        Moments gained;
        Moments lost;
    };
    constexpr Label slots = 512;
    std::vector<Pending> pending(slots);
    const auto settle = [&](Pending& own) {
        for (int part = 0; part < Moments::Parts; ++part) {
            own.gained.sums[part] -= own.lost.sums[part];
        }
        tally.move(own.gained, 0, own.label);
        own = {};
    };
    const auto pendingOf = [&](Label label) -> Pending& {
        Pending& own = pending[label % slots];
        if (own.label != label) {
            settle(own);
            own.label = label;
        }
        return own;
    };
    for (Index row = firstRow; row < endRow; ++row) {
        Place place{0, static_cast<int>(row % size[1]), static_cast<int>(row / size[1])};
        for (Index i = row * size[0]; place[0] < size[0]; ++i, ++place[0]) {
            if (const Label from = tally.tallied[i]; from != tally.labels[i]) {
                const std::array<int, 3> colour = tally.colours.at(i);
                pendingOf(tally.tallied[i] = tally.labels[i]).gained.add(colour, place);
                if (from != 0) {
                    pendingOf(from).lost.add(colour, place);
                }
            }
        }
    }
    std::ranges::for_each(pending, settle);
}

} // namespace

Partition::Partition(const Device& device, const Lattice& cells, const Colours& lab, Label* voxels,
                     Label highest)
    : lattice(cells), colours(lab), labels(voxels), count(highest),
      moments(device.zeroedBytes((highest + Index{1}) * Index{sizeof(Moments)})),
      tallied(device.zeroedBytes(lab.count * Index{sizeof(Label)})) {}

void Partition::tally(const Device& device) const {
    constexpr int rowsOnCard = 8;
    const Size3& size = lattice.size;
    const Tally element{colours, labels, tallied.data<Label>(), moments.data<Moments>()};
    if (device.isCuda()) {
        forEachStrand(device, activity, size, rowsOnCard, element, 8);
        return;
    }
    parallelFor(device, size[1] * size[2], divideRoundingUp(size[0], 4),
                [&](Index begin, Index end) { tallyOnCpu(element, size, begin, end); });
}

} // namespace regions

Label superpixels(const Device& device, const SuperpixelInput& input,
                  const SuperpixelOptions& options, Label* labels) {
    using namespace regions;
    const Size3& size = input.size;
    const Index count = voxelCount(size);
    const Lattice lattice(size, input.spacing, options);
    if (std::max(count, lattice.count()) >= Index{1} << 31) {
        throw Error("Superpixels take images of fewer than 2^31 voxels; crop it first.");
    }
    if (options.method == SuperpixelMethod::Grid) {
        return numberCells(device, lattice, labels);
    }
    const bool isSlic = options.method == SuperpixelMethod::Slic;
    const Buffer lab = toLab(device.share(0, 0.03), input, isSlic ? 1 : 1.25F);
    const Colours colours{lab.data<std::int16_t>(), count, input.channels.size() == 1};
    if (isSlic) {
        paintCells(device.share(0.03, 0.06), lattice, labels);
        runSlic(device.share(0.06, 0.9),
                {device, lattice, colours, labels, static_cast<Label>(lattice.count())}, options);
        const double cell = std::pow(options.side, lattice.lastAxis + 1);
        return numberPieces(device.share(0.9, 1), size, std::llround(cell / 4), labels);
    }
    Partition partition(device, lattice, colours, labels,
                        numberCells(device.share(0.03, 0.08), lattice, labels));
    runBass(device.share(0.08, 0.98), partition, options);
    const std::vector<Label> used =
        compactLabels(device.share(0.98, 1), {labels, PixelType::UInt32, count}, size, labels);
    return static_cast<Label>(used.size() - 1);
}

} // namespace voxcaliper::kernels
