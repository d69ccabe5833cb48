#include "kernels/labels/longest.h"

#include "kernels/labels/hull.h"
#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/order.h"
#include "kernels/runtime/sparse_loop.cuh"

#include <bit>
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
    /// Neighbours along this axis are left out of account; 3 for none.
    int across;

    HOST_DEVICE bool isCorner(const Place& at, Index i) const {
        const auto reach = [&](int axis) {
            return axis != across && at[axis] > 0 && at[axis] + 1 < size[axis] ? 1 : 0;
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

    /// Most voxels lie between their neighbours along x.
    HOST_DEVICE bool mayMatter(const Place& at, Index i) const {
        const Label own = labels[i];
        const Index step = across != 0 && at[0] > 0 && at[0] + 1 < size[0] ? 1 : 0;
        const Label differences = (labels[i - step] ^ own) | (labels[i + step] ^ own);
        return own != 0 && (step == 0 || differences != 0);
    }

    HOST_DEVICE void operator()(const Place& at, Index i) const {
        if (mayMatter(at, i) && isCorner(at, i)) {
            if (const std::uint32_t place = shared::at(*count).fetch_add(1, shared::relaxed);
                place < room) {
                corners[place] = {labels[i], static_cast<std::uint32_t>(i)};
            }
        }
    }
};

/// Returns how many there are.
std::uint32_t listCorners(const Device& device, const Label* labels, const Size3& size,
                          Buffer& corners, int across = 3) {
    for (auto room = static_cast<std::uint32_t>(voxelCount(size) / 32 + 1024);;) {
        corners = device.allocate<Corner>(room);
        const Buffer count = device.zeroedBytes(sizeof(std::uint32_t));
        forFewVoxels<8>(device, "finding corners", size,
                        ListCorners{labels, size, corners.data<Corner>(), room,
                                    count.data<std::uint32_t>(), across},
                        2);
        if (const std::uint32_t found = device.download<std::uint32_t>(count).front();
            found <= std::exchange(room, found)) {
            return found;
        }
    }
}

using Point = std::array<float, 3>;
/// A distance in the high half, and the voxel that lies so far in the low one.
using Farthest = unsigned long long;

/// Drops most corners before they go to the host. One sweep finds each label's radius from its
/// centre, and a second a chord from the corner that lies so far. An end of a longer chord must
/// reach that far with the radius.
struct Sift {
    enum Pass { Radius, Chord, Keep };

    const Corner* corners;
    Size3 size;
    Point spacing;
    const Point* centres;
    Farthest* radii;
    Farthest* chords;
    Corner* kept;
    std::uint32_t* count;
    Pass pass = Radius;

    HOST_DEVICE Point pointOf(std::uint32_t voxel) const {
        const std::uint32_t row = voxel / static_cast<std::uint32_t>(size[0]);
        const std::uint32_t slice = row / static_cast<std::uint32_t>(size[1]);
        return {static_cast<float>(voxel - row * size[0]),
                static_cast<float>(row - slice * size[1]), static_cast<float>(slice)};
    }

    HOST_DEVICE static float lengthOf(Farthest own) {
        return std::bit_cast<float>(static_cast<std::uint32_t>(own >> 32));
    }

    HOST_DEVICE void operator()(Index i) const {
        const auto [label, voxel] = corners[i];
        const Point own = pointOf(voxel);
        const Point from =
            pass == Chord ? pointOf(static_cast<std::uint32_t>(radii[label])) : centres[label];
        float square = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const float gap = (own[axis] - from[axis]) * spacing[axis];
            square += gap * gap;
        }
        const float length = sqrtf(square);
        if (pass != Keep) {
            shared::raise((pass == Radius ? radii : chords)[label],
                          Farthest{std::bit_cast<std::uint32_t>(length)} << 32 | voxel);
        } else if (1.0001F * (length + lengthOf(radii[label])) >= lengthOf(chords[label])) {
            kept[shared::at(*count).fetch_add(1, shared::relaxed)] = corners[i];
        }
    }
};

std::vector<Corner> cornersOf(const Device& device, const Label* labels, const Size3& size,
                              const Vec3& spacing, const std::vector<Extent>& extents) {
    Buffer corners;
    const std::uint32_t found = listCorners(device, labels, size, corners);
    if (found == 0) {
        return {};
    }
    const auto pointOf = [](const Vec3& own) {
        return Point{static_cast<float>(own[0]), static_cast<float>(own[1]),
                     static_cast<float>(own[2])};
    };
    std::vector<Point> centres(extents.size());
    std::ranges::transform(extents, centres.begin(), pointOf, &Extent::centre);
    const Buffer middles = device.upload(centres);
    const Buffer farthest = device.zeroedBytes(2 * std::ssize(extents) * Index{sizeof(Farthest)});
    const Buffer kept = device.allocate<Corner>(found);
    const Buffer count = device.zeroedBytes(sizeof(std::uint32_t));
    Sift sift{corners.data<Corner>(),    size,
              pointOf(spacing),          middles.data<Point>(),
              farthest.data<Farthest>(), farthest.data<Farthest>() + extents.size(),
              kept.data<Corner>(),       count.data<std::uint32_t>()};
    for (const Sift::Pass pass : {Sift::Radius, Sift::Chord, Sift::Keep}) {
        sift.pass = pass;
        forEach(device.share(1, 1), "sifting corners", found, sift);
    }
    std::vector<Corner> all(device.download<std::uint32_t>(count).front());
    device.readWhenFinished(kept, all.data(), 0, std::ssize(all) * Index{sizeof(Corner)});
    return all;
}

/// Calls `use(label, voxels)` on CPU threads for the labels that have corners. Their order on the
/// GPU is chance, so they are sorted.
void byLabel(const Device& device, const std::vector<Corner>& corners, std::size_t labels,
             Index workEach,
             const std::function<void(Index, std::span<const std::uint32_t>)>& use) {
    std::vector<std::uint32_t> starts(labels + 1);
    for (const Corner& corner : corners) {
        ++starts[corner.label];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> voxels(corners.size());
    for (const Corner& corner : corners) {
        voxels[--starts[corner.label]] = corner.voxel;
    }
    parallelFor(device.cpu(), static_cast<Index>(labels),
                workEach * std::ssize(corners) / static_cast<Index>(labels) + 1,
                [&](Index begin, Index end) {
                    for (Index label = begin; label < end; ++label) {
                        if (const std::span own(voxels.data() + starts[label],
                                                voxels.data() + starts[label + 1]);
                            !own.empty()) {
                            sortRising(own);
                            use(label, own);
                        }
                    }
                });
}

std::vector<Voxel> voxelsOf(std::span<const std::uint32_t> indices, const Size3& size) {
    std::vector<Voxel> voxels(indices.size());
    std::ranges::transform(indices, voxels.begin(), [&](Index i) { return voxelAt(size, i); });
    return voxels;
}

} // namespace
} // namespace longest

Chord longestAmong(const std::vector<Voxel>& voxels, const Vec3& spacing) {
    std::vector<Vec3> points(voxels.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        std::ranges::transform(voxels[i], spacing, points[i].begin(), [](Index at, double step) {
            return static_cast<double>(at) * step;
        });
    }
    Chord chord{.ends = farthestPair(std::move(points))};
    for (int axis = 0; axis < 3; ++axis) {
        chord.length += std::pow(chord.ends[1][axis] - chord.ends[0][axis], 2);
        for (Vec3& end : chord.ends) {
            end[axis] = std::round(end[axis] / spacing[axis]);
        }
    }
    chord.length = std::sqrt(chord.length);
    return chord;
}

Convexity convexityOf(std::vector<Voxel> corners, const Vec3& spacing, int across, bool isVolume) {
    std::ranges::stable_sort(corners, {}, [&](const Voxel& own) { return own[across]; });
    Convexity found;
    std::vector<Voxel> outer;
    for (auto first = corners.begin(), end = first; first != corners.end(); first = end) {
        end = std::find_if(first, corners.end(),
                           [&](const Voxel& own) { return own[across] != (*first)[across]; });
        const std::vector<Voxel> ring = hullInSlice({first, end}, across);
        if (const Chord own = longestAmong(ring, spacing);
            outer.empty() || own.length > found.inSlice.length) {
            found.inSlice = own;
        }
        outer.insert(outer.end(), ring.begin(), ring.end());
    }
    found.hullVoxels = voxelsInHull(outer, isVolume);
    return found;
}

std::vector<Chord> longestDiametersOf(const Device& device, const Label* labels, const Size3& size,
                                      const Vec3& spacing, const std::vector<Extent>& extents) {
    using namespace longest;
    std::vector<Chord> chords(extents.size());
    byLabel(device.share(1, 1), cornersOf(device, labels, size, spacing, extents), chords.size(),
            50, [&](Index label, std::span<const std::uint32_t> own) {
                chords[label] = longestAmong(voxelsOf(own, size), spacing);
            });
    return chords;
}

std::vector<Convexity> convexitiesOf(const Device& device, const Label* labels, const Size3& size,
                                     const Vec3& spacing, Label count, int across) {
    using namespace longest;
    Buffer listed;
    std::vector<Corner> corners(listCorners(device.share(0, 0.2), labels, size, listed, across));
    if (!corners.empty()) {
        device.readWhenFinished(listed, corners.data(), 0,
                                std::ssize(corners) * Index{sizeof(Corner)});
    }
    std::vector<Convexity> all(count + std::size_t{1});
    byLabel(device.share(0.2, 1), corners, all.size(), 500,
            [&](Index label, std::span<const std::uint32_t> own) {
                all[label] = convexityOf(voxelsOf(own, size), spacing, across, size[2] > 1);
            });
    return all;
}

} // namespace voxcaliper::kernels
