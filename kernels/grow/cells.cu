#include "kernels/grow/cells.h"

#include "kernels/gaussian/gaussian.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace grow_cells {
namespace {

template <class T>
struct AverageBlock {
    const T* values;
    Size3 image;
    VoxelBox box;
    Size3 block;
    Size3 size;
    float gain;
    float* cells;

    HOST_DEVICE void operator()(Index i) const {
        const auto row = static_cast<std::uint32_t>(i) / static_cast<std::uint32_t>(size[0]);
        const std::uint32_t slice = row / static_cast<std::uint32_t>(size[1]);
        const Voxel first{box.low[0] + (i - row * size[0]) * block[0],
                          box.low[1] + (row - slice * size[1]) * block[1],
                          box.low[2] + slice * block[2]};
        float sum = 0;
        int count = 0;
        for (Index z = first[2]; z < std::min(first[2] + block[2], box.end[2]); ++z) {
            for (Index y = first[1]; y < std::min(first[1] + block[1], box.end[1]); ++y) {
                for (Index x = first[0]; x < std::min(first[0] + block[0], box.end[0]); ++x) {
                    const auto value = static_cast<float>(values[linearIndex(image, {x, y, z})]);
                    const bool isPresent = fabsf(value) < -blankCell;
                    sum += isPresent ? value : 0;
                    count += isPresent ? 1 : 0;
                }
            }
        }
        cells[i] = count > 0 ? gain * (sum / static_cast<float>(count)) : blankCell;
    }
};

struct CopyCells {
    const float* from;
    float* to;

    HOST_DEVICE void operator()(Index i) const { to[i] = from[i]; }
};

} // namespace
} // namespace grow_cells

Cells cellsOf(const Device& device, const GrowInput& input, const VoxelBox& box, Index mostCells) {
    const Size3 voxels = box.size();
    Cells cells{.box = box,
                .size = voxels,
                .spacing = input.spacing,
                .channels = static_cast<int>(input.channels.size())};
    while (cells.count() > mostCells) {
        const int axis = std::ranges::min({2, 0, 1}, {}, [&](int own) {
            return cells.size[own] > 1 ? cells.spacing[own] + input.spacing[own] / 2 : infinity;
        });
        cells.size[axis] = divideRoundingUp(voxels[axis], ++cells.block[axis]);
        cells.spacing[axis] = input.spacing[axis] * static_cast<double>(cells.block[axis]);
    }
    checkCanLabel(cells.size);
    cells.values = device.allocate<float>(cells.count() * cells.channels);
    for (int channel = 0; channel < cells.channels; ++channel) {
        visitPixels(input.channels[channel], [&]<class T>(const T* values) {
            forEach(device, "averaging cells", cells.count(),
                    grow_cells::AverageBlock<T>{
                        values, input.size, box, cells.block, cells.size, input.gains.at(channel),
                        cells.values.data<float>() + channel * cells.count()},
                    voxelCount(cells.block));
        });
    }
    return cells;
}

// Each channel goes through buffers of its own, since the Gaussian loads 16 bytes at a time.
Buffer smoothedCells(const Device& device, const Cells& cells, double sigma) {
    const Index count = cells.count();
    const double width = sigma * finestSpacingOf(cells.size, cells.spacing);
    Buffer all = device.allocate<float>(count * cells.channels);
    gaussian(device, cells.values.data<float>(), cells.size, cells.spacing, width,
             all.data<float>());
    for (int channel = 1; channel < cells.channels; ++channel) {
        const Buffer sharp = device.allocate<float>(count);
        const Buffer smooth = device.allocate<float>(count);
        const auto copy = [&](const float* from, float* to) {
            forEach(device, "copying cells", count, grow_cells::CopyCells{from, to});
        };
        copy(cells.values.data<float>() + channel * count, sharp.data<float>());
        gaussian(device, sharp.data<float>(), cells.size, cells.spacing, width,
                 smooth.data<float>());
        copy(smooth.data<float>(), all.data<float>() + channel * count);
    }
    return all;
}

void piecesHolding(const Device& device, const std::uint8_t* mask, const Size3& size,
                   const std::vector<Index>& voxels, std::uint8_t* output) {
    const Buffer pieces = device.allocate<Label>(voxelCount(size));
    std::vector<std::uint8_t> isHeld(
        1 + labelComponents(device, mask, size, Connectivity::Face, false, pieces.data<Label>()));
    for (const Label piece : labelsAt(device, pieces.data<Label>(), voxels)) {
        isHeld[piece] = piece != 0 ? 1 : 0;
    }
    lookUp(device.share(1, 1), pieces.data<Label>(), voxelCount(size), isHeld, output);
}

} // namespace voxcaliper::kernels
