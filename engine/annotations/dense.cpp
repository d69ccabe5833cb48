#include "engine/annotations/dense.h"

#include "kernels/labels/labels.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper {

namespace dense {
namespace {

/// Rows are compared in the order of memory, and only their differences are sorted into columns.
template <class T>
std::map<T, Runs> runsOfSlice(const T* labels, const VoxelBox& box, Index height) {
    struct Change {
        Index position;
        T label;
    };
    const auto [width, rows, depth] = box.size();
    const std::vector<T> blank(width);
    std::vector<Change> changes;
    for (Index y = 0; y <= rows; ++y) {
        const T* above = y > 0 ? labels + (y - 1) * width : blank.data();
        const T* row = y < rows ? labels + y * width : blank.data();
        for (Index start = 0, stretch = 32; start < width; start += stretch) {
            const Index end = std::min(start + stretch, width);
            for (Index x = std::equal(row + start, row + end, above + start) ? end : start; x < end;
                 ++x) {
                if (row[x] != above[x]) {
                    changes.push_back({(box.low[0] + x) * (height + 1) + box.low[1] + y, row[x]});
                }
            }
        }
    }
    std::ranges::sort(changes, {}, &Change::position);
    std::map<T, Runs> found;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        if (const Index column = changes[i].position / (height + 1); changes[i].label != 0) {
            kernels::appendRun(found[changes[i].label], changes[i].position - column,
                               changes[i + 1].position - column);
        }
    }
    return found;
}

} // namespace
} // namespace dense

VoxelBox boundsOf(const Slices& mask, const Size3& size) {
    VoxelBox box;
    forEachSpan(mask, size, [&](Index x, Index top, Index end, Index z) {
        box.include({x, top, z});
        box.include({x, end - 1, z});
    });
    return box;
}

std::vector<Voxel> voxelListOf(const Slices& mask, const Size3& size) {
    std::vector<Voxel> voxels;
    forEachSpan(mask, size, [&](Index x, Index top, Index end, Index z) {
        for (Index y = top; y < end; ++y) {
            voxels.push_back({x, y, z});
        }
    });
    return voxels;
}

std::vector<std::uint8_t> denseOf(const Slices& mask, const Size3& size, const VoxelBox& box) {
    std::vector<std::uint8_t> values(voxelCount(box.size()));
    forEachSpan(mask, size, [&](Index x, Index top, Index end, Index z) {
        for (Index y = top; y < end; ++y) {
            values[box.indexOf({x, y, z})] = 1;
        }
    });
    return values;
}

template <class T>
std::vector<Slices> slicesOfLabels(const T* labels, const VoxelBox& box, const Size3& size,
                                   std::size_t count, const Device& cpu) {
    const Index area = box.size()[0] * box.size()[1];
    std::vector<std::map<T, Runs>> bySlice(box.size()[2]);
    parallelFor(cpu, box.size()[2], area, [&](Index begin, Index end) {
        for (Index z = begin; z < end; ++z) {
            bySlice[z] = dense::runsOfSlice(labels + z * area, box, size[1]);
        }
    });
    std::vector<Slices> all(count);
    for (Index z = 0; z < std::ssize(bySlice); ++z) {
        for (auto& [label, runs] : bySlice[z]) {
            setSlice(all.at(label - 1), box.low[2] + z, std::move(runs));
        }
    }
    return all;
}

template std::vector<Slices> slicesOfLabels(const std::uint8_t*, const VoxelBox&, const Size3&,
                                            std::size_t, const Device&);
template std::vector<Slices> slicesOfLabels(const kernels::Label*, const VoxelBox&, const Size3&,
                                            std::size_t, const Device&);

Slices voxelsWhere(const Slices& mask, const Size3& size, const Device& cpu,
                   const std::function<bool(const Voxel&)>& passes) {
    const std::vector<std::pair<Index, std::shared_ptr<const Runs>>> slices(mask.begin(),
                                                                            mask.end());
    std::vector<Runs> kept(slices.size());
    const auto sift = [&](Index i) {
        kernels::forEachSpan(*slices[i].second, size[1], [&](Index x, Index top, Index end) {
            for (Index y = top; y < end; ++y) {
                if (passes({x, y, slices[i].first})) {
                    kernels::appendRun(kept[i], x * size[1] + y, x * size[1] + y + 1);
                }
            }
        });
    };
    parallelFor(cpu, std::ssize(slices), size[0] * size[1], [&](Index begin, Index end) {
        std::ranges::for_each(std::views::iota(begin, end), sift);
    });
    Slices result;
    for (std::size_t i = 0; i < slices.size(); ++i) {
        setSlice(result, slices[i].first, std::move(kept[i]));
    }
    return result;
}

} // namespace voxcaliper
