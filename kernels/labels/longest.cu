#include "kernels/labels/longest.h"

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/launch.cuh"

#include <numeric>
#include <utility>

namespace voxcaliper::kernels {

namespace longest {
namespace {

struct Corner {
    Label label;
    std::uint32_t voxel;
};

/// A voxel that lies halfway between two others of its label is no end of the longest diameter.
struct ListCorners {
    const Label* labels;
    Size3 size;
    Corner* corners;
    std::uint32_t room;
    std::uint32_t* count;

    HOST_DEVICE bool isCorner(Index i) const {
        const auto row = static_cast<std::uint32_t>(i) / static_cast<std::uint32_t>(size[0]);
        const std::uint32_t slice = row / static_cast<std::uint32_t>(size[1]);
        const Voxel at{i - row * size[0], row - slice * size[1], slice};
        const auto reach = [&](int axis) {
            return at[axis] > 0 && at[axis] + 1 < size[axis] ? 1 : 0;
        };
        for (Index z = 0; z <= reach(2); ++z) {
            for (Index y = -z * reach(1); y <= reach(1); ++y) {
                for (Index x = -reach(0); x <= reach(0); ++x) {
                    const Index step = linearIndex(size, {x, y, z});
                    if (step > 0 && labels[i + step] == labels[i] &&
                        labels[i - step] == labels[i]) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    HOST_DEVICE void operator()(Index i) const {
        const Label own = labels[i];
        const Index last = voxelCount(size) - 1;
        // Most voxels lie between their neighbours along x, unless a row ends there.
        const bool isFlanked =
            own != 0 && i > 0 && i < last && labels[i - 1] == own && labels[i + 1] == own;
        const auto x =
            isFlanked ? static_cast<std::uint32_t>(i) % static_cast<std::uint32_t>(size[0]) : 0;
        if (own != 0 && (x == 0 || x + 1 == size[0]) && isCorner(i)) {
            if (const std::uint32_t place = shared::at(*count).fetch_add(1, shared::relaxed);
                place < room) {
                corners[place] = {own, static_cast<std::uint32_t>(i)};
            }
        }
    }
};

std::vector<Corner> cornersOf(const Device& device, const Label* labels, const Size3& size) {
    for (auto room = static_cast<std::uint32_t>(voxelCount(size) / 32 + 1024);;) {
        const Buffer corners = device.allocate<Corner>(room);
        const Buffer count = device.zeroedBytes(sizeof(std::uint32_t));
        forEach(
            device, "finding corners", voxelCount(size),
            ListCorners{labels, size, corners.data<Corner>(), room, count.data<std::uint32_t>()});
        const std::uint32_t found = device.download<std::uint32_t>(count).front();
        if (found <= std::exchange(room, found)) {
            std::vector<Corner> all(found);
            if (found > 0) {
                device.readWhenFinished(corners, all.data(), 0, found * Index{sizeof(Corner)});
            }
            return all;
        }
    }
}

} // namespace
} // namespace longest

std::vector<double> longestDiametersOf(const Device& device, const Label* labels, const Size3& size,
                                       const Vec3& spacing, Label count) {
    const std::vector<longest::Corner> corners = longest::cornersOf(device, labels, size);
    std::vector<std::uint32_t> starts(count + std::size_t{2});
    for (const longest::Corner& corner : corners) {
        ++starts[corner.label];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> byLabel(corners.size());
    for (const longest::Corner& corner : corners) {
        byLabel[--starts[corner.label]] = corner.voxel;
    }
    std::vector<double> diameters(count + std::size_t{1});
    const Index workEach = 50 * std::ssize(corners) / std::ssize(diameters) + 1;
    parallelFor(device.cpu().share(1, 1), std::ssize(diameters), workEach,
                [&](Index begin, Index end) {
                    for (Index label = begin; label < end; ++label) {
                        std::vector<Vec3> points(starts[label + 1] - starts[label]);
                        for (std::size_t i = 0; i < points.size(); ++i) {
                            const Voxel voxel = voxelAt(size, byLabel[starts[label] + i]);
                            std::ranges::transform(voxel, spacing, points[i].begin(),
                                                   [](Index at, double step) {
                                                       return static_cast<double>(at) * step;
                                                   });
                        }
                        diameters[label] = farthestApart(std::move(points));
                    }
                });
    return diameters;
}

} // namespace voxcaliper::kernels
