#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/slic.h"

namespace voxcaliper::kernels::regions {

namespace {

struct MoveCentres {
    const Moments* moments;
    Weights weights;
    Centre* centres;

    HOST_DEVICE void operator()(Index i) const {
        for (int part = 0; part < 6; ++part) {
            const float weight = part < 3 ? weights.colour : weights.position[part % 3];
            // No voxel chooses a centre that has lost them all.
            centres[i].values[part] =
                moments[i].count() > 0
                    ? weight * static_cast<float>(moments[i].mean(Moments::Colour + part))
                    : std::numeric_limits<float>::infinity();
        }
    }
};

} // namespace

void runSlic(const Device& device, const Partition& partition, const SuperpixelOptions& options) {
    constexpr int rounds = 6;
    const Lattice& lattice = partition.lattice;
    Weights weights{static_cast<float>(1 / (Colours::perUnit * options.compactness))};
    for (int axis = 0; axis < 3; ++axis) {
        weights.position[axis] = static_cast<float>(lattice.scale[axis] / options.side);
    }
    partition.tally(device.share(0, 0));
    // The CPU tallies no more, since its choice moves the moments itself.
    const Buffer cells = device.isCuda()
                             ? device.copyOf(partition.labels, partition.tallied.bytes())
                             : partition.tallied;
    const Buffer centres = device.allocate<Centre>(partition.count + Index{1});
    for (int round = 0; round < rounds; ++round) {
        const Device own = device.share(1.0 * round / rounds, (round + 1.0) / rounds);

        forEach(own.share(0, 0), activity, partition.count + Index{1},
                MoveCentres{partition.moments.data<Moments>(), weights, centres.data<Centre>()});
        const ChooseCentres choice{lattice,
                                   partition.colours,
                                   weights,
                                   centres.data<Centre>(),
                                   cells.data<Label>(),
                                   partition.labels};
        const bool isLast = round + 1 == rounds;
        if (!device.isCuda()) {
            choice.runOnCpu(own, isLast ? nullptr : partition.moments.data<Moments>());
            continue;
        }
        forEachVoxelOnCard(own, activity, lattice.size, choice, 8);
        if (!isLast) {
            partition.tally(own.share(1, 1));
        }
    }
}

} // namespace voxcaliper::kernels::regions
