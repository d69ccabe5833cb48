#include "engine/ops/in_tiles/components.h"

#include "engine/data/kept_tiles.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <atomic>
#include <numeric>

namespace voxcaliper {

namespace tile_components {
namespace {

using kernels::Label;

void lower(Index& value, Index to) {
    const std::atomic_ref shared(value);
    for (Index seen = shared; to < seen && !shared.compare_exchange_weak(seen, to);) {
    }
}

/// Makes a tile's own labels follow those of the tiles before it, and lists their first voxels.
void numberOn(Label* labels, Label count, const VoxelBox& box, const Size3& size,
              std::vector<Index>& firsts) {
    checkCanNumber(std::ssize(firsts) + count);
    const auto before = static_cast<Label>(firsts.size() - 1);
    firsts.resize(firsts.size() + count, std::numeric_limits<Index>::max());
    const Index width = box.size()[0];
    parallelFor({}, box.rows(), width, [&](Index begin, Index end) {
        // Labels are numbered by their first voxels, so only a new highest one can start here.
        Label highest = 0;
        for (Index row = begin; row < end; ++row) {
            Label* line = labels + row * width;
            const bool hasNew =
                std::reduce(line, line + width, Label{0}, std::ranges::max) > highest;
            for (Index x = 0; x < width && hasNew; ++x) {
                if (line[x] > highest) {
                    highest = line[x];
                    lower(firsts[before + highest], linearIndex(size, box.rowStart(row)) + x);
                }
            }
            std::transform(line, line + width, line,
                           [before](Label own) { return own == 0 ? 0 : before + own; });
        }
    });
}

/// The labels of all tiles, as trees whose roots hold the first voxels of their components.
class Forest {
public:
    explicit Forest(std::vector<Index> firsts)
        : firsts_(std::move(firsts)), parents_(firsts_.size()) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    void join(Label a, Label b) {
        a = rootOf(a);
        b = rootOf(b);
        parents_[firsts_[a] < firsts_[b] ? b : a] = firsts_[a] < firsts_[b] ? a : b;
    }

    /// Each label's component, numbered in the order of their first voxels.
    std::vector<Label> numbers() {
        std::vector<Label> roots;
        for (Label label = 1; label < parents_.size(); ++label) {
            if (parents_[label] == label) {
                roots.push_back(label);
            }
        }
        std::ranges::sort(roots, {}, [&](Label root) { return firsts_[root]; });
        std::vector<Label> all(parents_.size());
        for (Label count = 0; const Label root : roots) {
            all[root] = ++count;
        }
        for (Label label = 1; label < parents_.size(); ++label) {
            all[label] = all[rootOf(label)];
        }
        return all;
    }

private:
    Label rootOf(Label label) {
        while (parents_[label] != label) {
            label = parents_[label] = parents_[parents_[label]];
        }
        return label;
    }

    std::vector<Index> firsts_;
    std::vector<Label> parents_;
};

/// Joins the voxels on a tile's low face along an axis to their neighbours before it.
void joinAcross(Forest& forest, const Image& labels, VoxelBox face, int axis, bool isFull) {
    face.end[axis] = face.low[axis] + 1;
    const Index aside = isFull ? 1 : 0;
    VoxelBox steps{{-aside, -aside, -aside}, {aside + 1, aside + 1, aside + 1}};
    steps.low[axis] = -1;
    steps.end[axis] = 0;
    VoxelBox box = face;
    for (int own = 0; own < 3; ++own) {
        box.low[own] += steps.low[own];
        box.end[own] += own == axis ? 0 : aside;
    }
    box = box.within({{}, labels.geometry.size});
    const Image part = partOf(labels, box);
    const auto* values = static_cast<const Label*>(part.pixels({}).data);
    for (Index i = 0; i < voxelCount(steps.size()); ++i) {
        const Voxel step = steps.at(i);
        const VoxelBox from = face.within(box.from(step));
        const Index offset = linearIndex(box.size(), step);
        std::pair<Label, Label> last;
        for (Index z = from.low[2]; z < from.end[2]; ++z) {
            for (Index y = from.low[1]; y < from.end[1]; ++y) {
                const Label* line = values + box.indexOf({from.low[0], y, z});
                for (Index x = 0; x < from.size()[0]; ++x) {
                    if (const std::pair both{line[x], line[x + offset]};
                        both != last && both.first != 0 && both.second != 0) {
                        forest.join(both.first, both.second);
                        last = both;
                    }
                }
            }
        }
    }
}

} // namespace
} // namespace tile_components

LabelledImage componentsInTiles(const Device& device, const Image& mask,
                                kernels::Connectivity touching, bool ofBackground) {
    using namespace tile_components;
    Tiling tiling = Tiling::of({mask}, {}, 8);
    std::vector<Index> firsts{0};
    const kept_tiles::Pass pass(
        fmt::format("components {} {}", static_cast<int>(touching), ofBackground), tiling.shape);
    tiling.shape = pass.shape();
    kept_tiles::Images labelled(pass, mask.geometry, tiling.shape, kept_tiles::Ledger::of(firsts));
    forEachTile(device.share(0, 0.85), tiling, {mask}, [&](const Device& own, const Tile& tile) {
        labelled.add(tile, [&] {
            const auto [labels, count] = piecesOf(own, tile.parts.front(), touching, ofBackground);
            labels.pixels({});
            // Nobody else has seen these labels yet.
            numberOn(labels.channels.front()->onHost().data<Label>(), count, tile.box, tiling.size,
                     firsts);
            return std::vector{labels};
        });
    });
    const Image apart = labelled.finish().front();
    Forest forest(std::move(firsts));
    for (Index number = 0; number < tiling.count(); ++number) {
        device.checkpoint(0.85 +
                          0.15 * static_cast<double>(number) / static_cast<double>(tiling.count()));
        for (int axis = 0; axis < 3; ++axis) {
            if (const VoxelBox core = tiling.coreOf(number); core.low[axis] > 0) {
                joinAcross(forest, apart, core, axis, touching == kernels::Connectivity::Full);
            }
        }
    }
    const std::vector<Label> numbers = forest.numbers();
    return {lookedUp(device, apart, numbers, Content::Labels), std::ranges::max(numbers)};
}

} // namespace voxcaliper
