#include "engine/ops/in_tiles/basins.h"

#include "engine/data/kept_tiles.h"
#include "engine/ops/labels/label_maps.h"
#include "kernels/watershed/saddles.h"

#include <utility>

namespace voxcaliper {

namespace tile_basins {
namespace {

using kernels::Label;
namespace watershed = kernels::watershed;

/// Where the climbs of one tile's label end.
struct End {
    Index voxel;
    float height;
    /// Otherwise it lies at the edge of the tile's halo.
    bool isPeak;
};

/// A voxel on a side where the box is cut off has neighbours that the tile does not see.
VoxelBox climbingIn(const VoxelBox& box, const Size3& size) {
    VoxelBox inner = box;
    for (int axis = 0; axis < 3; ++axis) {
        inner.low[axis] += box.low[axis] > 0 ? 1 : 0;
        inner.end[axis] -= box.end[axis] < size[axis] ? 1 : 0;
    }
    return inner;
}

/// The labels of the tile's core are places among the ends.
Image climbed(const Device& device, const Tile& tile, const Geometry& grid,
              std::vector<End>& ends) {
    const Image& heights = tile.parts.front();
    const VoxelBox inner = climbingIn(tile.box, grid.size);
    ImageDraft<Label> draft(device, heights.geometry);
    const std::vector<watershed::Peak> peaks =
        watershed::climb(device, floatData(device, heights), tile.box.size(), grid.spacing,
                         inner.from(tile.box.low), draft.data());
    Image basins = std::move(draft).finish(Content::Labels);
    basins.pixels({});
    // Nobody else has seen these labels yet.
    auto* labels = basins.channels.front()->onHost().data<Label>();
    std::vector<Label> places(peaks.size());
    for (Index row = 0; row < tile.core.rows(); ++row) {
        for (Label& label :
             std::span(labels + tile.box.indexOf(tile.core.rowStart(row)), tile.core.size()[0])) {
            if (label != 0 && places[label] == 0) {
                const Voxel end = tile.box.at(peaks[label].voxel);
                checkCanNumber(std::ssize(ends));
                places[label] = static_cast<Label>(ends.size());
                ends.push_back(
                    {linearIndex(grid.size, end), peaks[label].height, inner.holds(end)});
            }
            label = places[label];
        }
    }
    return basins;
}

/// Each end's basin. `tops` gets the basins' heights.
std::vector<Label> basinsOfEnds(const Device& device, const Image& labels,
                                const std::vector<End>& ends, std::vector<float>& tops) {
    std::vector<Label> peaks;
    std::vector<Label> exits;
    std::vector<Index> voxels;
    for (Label end = 1; end < ends.size(); ++end) {
        (ends[end].isPeak ? peaks : exits).push_back(end);
        if (!ends[end].isPeak) {
            voxels.push_back(ends[end].voxel);
        }
    }
    std::vector<Label> basins(ends.size());
    std::ranges::sort(peaks, {}, [&](Label end) { return ends[end].voxel; });
    for (Index last = -1; const Label end : peaks) {
        if (std::exchange(last, ends[end].voxel) != ends[end].voxel) {
            tops.push_back(ends[end].height);
        }
        basins[end] = static_cast<Label>(tops.size() - 1);
    }
    std::vector<Label> next(ends.size());
    for (std::size_t i = 0; const Label label : labelsAt(device, labels, voxels)) {
        next[exits[i++]] = label;
    }
    for (const Label exit : exits) {
        Label known = exit;
        while (basins[known] == 0) {
            known = next[known];
        }
        for (Label on = exit; on != known; on = next[on]) {
            basins[on] = basins[known];
        }
    }
    return basins;
}

struct Share {
    Index basin;
    Index voxels;
};

/// The tile's saddles, and its core's part of each basin.
std::tuple<std::vector<watershed::Saddle>, std::vector<Share>> saddlesIn(const Device& device,
                                                                         const Tile& tile) {
    const auto [compact, present] = compacted(device.share(0, 0.2), tile.parts[0]);
    std::vector<watershed::Saddle> saddles;
    for (const watershed::Saddle& own :
         watershed::saddlesOf(device.share(0.2, 1), floatData(device, tile.parts[1]),
                              static_cast<const Label*>(compact.pixels(device).data),
                              tile.box.size(), std::ssize(present))) {
        saddles.push_back({own.height, present[own.first], present[own.second]});
    }
    std::vector<Share> shares(present.size());
    std::ranges::transform(present, shares.begin(), [](Label basin) { return Share{basin, 0}; });
    const auto* places = static_cast<const Label*>(compact.pixels({}).data);
    for (Index row = 0; row < tile.core.rows(); ++row) {
        for (const Label place :
             std::span(places + tile.box.indexOf(tile.core.rowStart(row)), tile.core.size()[0])) {
            if (place != 0) {
                ++shares[place].voxels;
            }
        }
    }
    return {saddles, shares};
}

} // namespace
} // namespace tile_basins

Landscape basinsInTiles(const Device& device, const Image& heights) {
    using namespace tile_basins;
    // Climbs run together on their way through the halo, so that few ends are left to follow.
    constexpr Index halo = 6;
    const Geometry& grid = heights.geometry;
    Landscape found;
    std::vector<float> tops{0};
    {
        std::vector<End> ends(1);
        const Image apart = kept_tiles::computed(
                                device.share(0, 0.55),
                                Tiling::of({heights}, {halo, halo, halo}, 12), {heights}, "climbs",
                                [&](const Device& own, const Tile& tile) {
                                    return std::vector{climbed(own, tile, grid, ends)};
                                },
                                kept_tiles::Ledger::of(ends))
                                .front();
        found.labels =
            lookedUp(device, apart, basinsOfEnds(device.share(0.55, 0.6), apart, ends, tops),
                     Content::Labels);
    }
    found.heights.assign(tops.size(), {NAN, NAN, NAN, NAN});
    std::vector<watershed::Saddle> saddles;
    const std::vector<Image> both{found.labels, heights};
    Tiling tiling = Tiling::of(both, {1, 1, 1}, 12);
    const kept_tiles::Pass pass("saddles", tiling.shape);
    tiling.shape = pass.shape();
    forEachTile(device.share(0.6, 1), tiling, both, [&](const Device& own, const Tile& tile) {
        const auto [more, shares] =
            pass.listsOf(tile.core, tile.parts, [&] { return saddlesIn(own, tile); });
        saddles.insert(saddles.end(), more.begin(), more.end());
        for (const auto& [basin, voxels] : shares) {
            found.heights[basin].count += voxels;
        }
    });
    // A pair that several tiles have noted counts at its highest saddle, which comes first.
    std::ranges::sort(saddles, watershed::HigherFirst());
    found.basins = watershed::rankPeaks(tops, saddles);
    for (std::size_t basin = 1; basin < tops.size(); ++basin) {
        const bool isFinite = std::isfinite(tops[basin]);
        found.heights[basin].maximum = isFinite ? tops[basin] : NAN;
        found.heights[basin].count *= isFinite ? 1 : 0;
    }
    return found;
}

} // namespace voxcaliper
