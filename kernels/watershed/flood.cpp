#include "kernels/watershed/flood.h"

#include "kernels/runtime/bits.h"

#include <queue>

namespace voxcaliper::kernels {

namespace flooding {
namespace {

struct Waiting {
    /// The height's rank above the order of arrival.
    std::uint64_t key;
    Index voxel;

    bool operator<(const Waiting& other) const { return key > other.key; }
};

template <class Visit>
void acrossFaces(const Size3& size, Index voxel, const Visit& visit) {
    const Voxel at = voxelAt(size, voxel);
    const Size3 apart{1, size[0], size[0] * size[1]};
    for (int axis = 2; axis >= 0; --axis) {
        if (at[axis] > 0) {
            visit(voxel - apart[axis]);
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        if (at[axis] + 1 < size[axis]) {
            visit(voxel + apart[axis]);
        }
    }
}

} // namespace
} // namespace flooding

void floodFromSeeds(const Device& device, const float* heights, const std::uint8_t* mask,
                    const Size3& size, bool invert, Label* labels) {
    using namespace flooding;
    checkCanLabel(size);
    const Index count = voxelCount(size);
    const auto isOpen = [&](Index i) {
        return (mask == nullptr || mask[i] != 0) && !std::isnan(heights[i]);
    };
    std::priority_queue<Waiting> queue;
    std::uint64_t arrivals = 0;
    const auto enter = [&](Index voxel, std::uint64_t lowest) {
        const std::uint64_t rank = fallingKey(invert ? heights[voxel] : -heights[voxel]);
        queue.push({std::max(rank, lowest) << 32 | arrivals++, voxel});
    };
    for (Index i = 0; i < count; ++i) {
        labels[i] = isOpen(i) ? labels[i] : 0;
        if (labels[i] != 0) {
            bool isOnRim = false;
            acrossFaces(size, i, [&](Index other) { isOnRim = isOnRim || labels[other] == 0; });
            if (isOnRim) {
                enter(i, 0);
            }
        }
    }
    for (Index done = 0; !queue.empty(); ++done) {
        if (done % 65536 == 0) {
            device.checkpoint(static_cast<double>(done) / static_cast<double>(count));
        }
        const Waiting lowest = queue.top();
        queue.pop();
        acrossFaces(size, lowest.voxel, [&](Index other) {
            if (labels[other] == 0 && isOpen(other)) {
                labels[other] = labels[lowest.voxel];
                enter(other, lowest.key >> 32);
            }
        });
    }
}

} // namespace voxcaliper::kernels
