#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/regions.h"

namespace voxcaliper::kernels {

namespace regions {
namespace {

/// On the card. Voxels that go from the same label to the same other one are moved together.
struct Tally {
    static constexpr int rows = 8;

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
        // Few voxels change, and these loads do not wait for each other.
        std::uint32_t changed = 0;
        unrolled<rows>([&](auto row) {
            const Index i =
                strand.firstIndex + std::min<int>(row, strand.length - 1) * strand.stride;
            changed |= labels[i] != tallied[i] && row < strand.length ? 1U << row : 0;
        });
        Moments moved{};
        Label from = 0;
        Label to = 0;
        for (; changed != 0; changed &= changed - 1) {
            const int row = lowestBit(changed);
            const Index i = strand.firstIndex + row * strand.stride;
            if (tallied[i] != from || labels[i] != to) {
                move(moved, from, to);
                moved = {};
                from = tallied[i];
                to = labels[i];
            }
            tallied[i] = to;
            moved.add(colours.at(i), {strand.first[0], strand.first[1] + row, strand.first[2]});
        }
        move(moved, from, to);
    }
};

} // namespace

Partition::Partition(const Device& device, const Lattice& cells, const Colours& lab, Label* voxels,
                     Label highest)
    : lattice(cells), colours(lab), labels(voxels), count(highest),
      moments(device.zeroedBytes((highest + Index{1}) * Index{sizeof(Moments)})),
      tallied(device.zeroedBytes(lab.count * Index{sizeof(Label)})) {}

void Partition::tally(const Device& device) const {

    const Size3& size = lattice.size;
    const Tally element{colours, labels, tallied.data<Label>(), moments.data<Moments>()};
    if (device.isCuda()) {
        forEachStrand(device, activity, size, Tally::rows, element, 8);
        return;
    }
    tallyOnCpu(device);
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
