#pragma once

#include "kernels/superpixels/regions.h"

// Achanta and others, 2012: k-means over colour and position. A voxel chooses among the centres
// that began in its cell of the lattice or in one next to that.
namespace voxcaliper::kernels::regions {

/// In the units of its distance.
struct alignas(32) Centre {
    std::array<float, 6> values;
};

struct Weights {
    float colour;
    std::array<float, 3> position;
};

struct ChooseCentres {
    Lattice lattice;
    Colours colours;
    Weights weights;
    const Centre* centres;
    const Label* cells;
    Label* labels;

    /// A step past the end of a row meets a far centre, which loses.
    HOST_DEVICE Index labelNear(Label cell, const Lattice::Cell& step) const {
        const Index count = Index{lattice.cells[0]} * lattice.cells[1] * lattice.cells[2];
        return std::clamp(cell + (Index{step[2]} * lattice.cells[1] + step[1]) * lattice.cells[0] +
                              step[0],
                          Index{1}, count);
    }

    HOST_DEVICE void operator()(const Lattice::Cell& place, Index i) const {
        const std::array<int, 3> colour = colours.at(i);
        std::array<float, 6> own{};
        for (int axis = 0; axis < 3; ++axis) {
            own[axis] = weights.colour * static_cast<float>(colour[axis]);
            own[3 + axis] = weights.position[axis] * static_cast<float>(place[axis]);
        }
        const int layers = lattice.lastAxis - 1;
        float least = std::numeric_limits<float>::infinity();
        Label nearest = labels[i];
        for (int z = -layers; z <= layers; ++z) {
            for (int y = -1; y <= 1; ++y) {
                for (int x = -1; x <= 1; ++x) {
                    const Index label = labelNear(cells[i], {x, y, z});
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

    /// The same labels for all voxels, in vectors on the CPU. If `moments` is given, their counts
    /// and sums of colour and position follow the voxels that move.
    void runOnCpu(const Device& device, Moments* moments) const;
};

} // namespace voxcaliper::kernels::regions
