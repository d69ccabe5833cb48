#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/regions.h"

// Achanta and others, 2012: k-means over colour and position. A voxel chooses among the centres
// that began in its cell of the lattice or in one next to that.
namespace voxcaliper::kernels::regions {

namespace {

/// In the units of its distance.
struct alignas(32) Centre {
    std::array<float, 6> values;
};

struct Weights {
    float colour;
    std::array<float, 3> position;
};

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

struct ChooseCentres {
    Lattice lattice;
    Colours colours;
    Weights weights;
    const Centre* centres;
    const Label* cells;
    Label* labels;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const std::array<int, 3> colour = colours.at(i);
        std::array<float, 6> own{};
        for (int axis = 0; axis < 3; ++axis) {
            own[axis] = weights.colour * static_cast<float>(colour[axis]);
            own[3 + axis] = weights.position[axis] * static_cast<float>(place[axis]);
        }
        // A step past the end of a row meets a far centre, which loses.
        const Index count = Index{lattice.cells[0]} * lattice.cells[1] * lattice.cells[2];
        const int layers = lattice.lastAxis - 1;
        float least = std::numeric_limits<float>::infinity();
        Label nearest = labels[i];
        for (int z = -layers; z <= layers; ++z) {
            for (int y = -1; y <= 1; ++y) {
                for (int x = -1; x <= 1; ++x) {
                    const Index label = std::clamp(
                        cells[i] + (Index{z} * lattice.cells[1] + y) * lattice.cells[0] + x,
                        Index{1}, count);
                    const Centre centre = centres[label];
                    float square = 0;
                    for (int part = 0; part < 6; ++part) {
                        const float gap = own[part] - centre.values[part];
                        square += gap * gap;
                    }
                    nearest = square < least ? static_cast<Label>(label) : nearest;
                    least = std::min(least, square);
                }
            }
        }
        labels[i] = nearest;
    }
};

struct CopyLabels {
    const Label* from;
    Label* to;

    HOST_DEVICE void operator()(Index i) const { to[i] = from[i]; }
};

} // namespace

void runSlic(const Device& device, const Partition& partition, const SuperpixelOptions& options) {
    constexpr int rounds = 6;
    const Lattice& lattice = partition.lattice;
    Weights weights{static_cast<float>(1 / (Colours::perUnit * options.compactness))};
    for (int axis = 0; axis < 3; ++axis) {
        weights.position[axis] = static_cast<float>(lattice.scale[axis] / options.side);
    }
    const Buffer cells = device.allocate<Label>(partition.colours.count);
    forEach(device.share(0, 0), activity, partition.colours.count,
            CopyLabels{partition.labels, cells.data<Label>()});
    const Buffer centres = device.allocate<Centre>(partition.count + Index{1});
    for (int round = 0; round < rounds; ++round) {
        const Device own = device.share(1.0 * round / rounds, (round + 1.0) / rounds);
        partition.tally(own.share(0, 0));
        forEach(own.share(0, 0), activity, partition.count + Index{1},
                MoveCentres{partition.moments.data<Moments>(), weights, centres.data<Centre>()});
        forEachVoxel(own, activity, lattice.size,
                     ChooseCentres{lattice, partition.colours, weights, centres.data<Centre>(),
                                   cells.data<Label>(), partition.labels},
                     8);
    }
}

} // namespace voxcaliper::kernels::regions
