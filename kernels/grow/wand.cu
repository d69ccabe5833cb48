#include "kernels/grow/bridges.h"
#include "kernels/grow/tolerance.h"
#include "kernels/labels/measure.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace magic_wand {
namespace {

using Byte = std::uint8_t;

struct MarkAlike {
    const float* values;
    Index count;
    int channels;
    std::array<float, 3> reference;
    float tolerance;
    Byte* mask;

    HOST_DEVICE void operator()(Index i) const {
        mask[i] = differenceOf(values + i, count, channels, reference) <= tolerance ? 1 : 0;
    }
};

/// Twice as far out on each side that the mask comes near.
VoxelBox roomFor(const Device& device, const Grown& grown, const GrowInput& input) {
    constexpr double nearVoxels = 8;
    const Size3 size = grown.box.size();
    const Extent extent =
        extentsOf(device, {{grown.labels.data(), PixelType::UInt8, voxelCount(size)}, size, 1})
            .back();
    const double near = nearVoxels * finestSpacingOf(input.size, input.spacing);
    VoxelBox room = grown.box;
    for (int axis = 0; axis < 3 && extent.voxels > 0; ++axis) {
        if (static_cast<double>(extent.low[axis]) * input.spacing[axis] < near) {
            room.low[axis] = std::max(room.low[axis] - size[axis], Index{0});
        }
        if (static_cast<double>(size[axis] - 1 - extent.high[axis]) * input.spacing[axis] < near) {
            room.end[axis] = std::min(room.end[axis] + size[axis], input.size[axis]);
        }
    }
    return room;
}

} // namespace
} // namespace magic_wand

Buffer regionIn(const Device& device, const Cells& cells, const std::array<float, 3>& reference,
                std::vector<Index> seeds, Wand& wand) {
    using namespace magic_wand;
    Buffer region = device.allocate<Byte>(cells.count());
    forEach(device.share(0, 0), "comparing values", cells.count(),
            MarkAlike{cells.values.data<float>(), cells.count(), cells.channels, reference,
                      static_cast<float>(wand.tolerance.value_or(0)), region.data<Byte>()});
    wand.bridge =
        closeBridges(device, cells, wand.bridge, Tails::Trimmed, seeds, region.data<Byte>());
    piecesHolding(device.share(1, 1), region.data<Byte>(), cells.size, seeds, region.data<Byte>());
    return region;
}

Grown growWithinTolerance(const Device& device, const GrowInput& input,
                          const std::vector<Voxel>& seeds, Wand& wand) {
    const Device start = device.share(0, 0);
    const SeedValues at = valuesAtSeeds(start, input, seeds);
    if (!wand.tolerance) {
        wand.tolerance = usualTolerance(start, input, seeds, at);
    }
    for (VoxelBox box = boxAround(input, seeds, 40);;) {
        Cells cells = cellsOf(start, input, box, std::numeric_limits<Index>::max());
        if (at.smoothing > 0) {
            cells.values = smoothedCells(start, cells, at.smoothing);
        }
        std::vector<Index> held(seeds.size());
        std::ranges::transform(seeds, held.begin(), std::bind_front(&Cells::indexOf, &cells));
        Wand used = wand;
        Grown grown{box, regionIn(device, cells, at.reference, held, used)};
        if (box = magic_wand::roomFor(device.share(1, 1), grown, input); box == grown.box) {
            wand = used;
            return grown;
        }
    }
}

} // namespace voxcaliper::kernels
