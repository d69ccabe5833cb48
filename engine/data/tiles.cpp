#include "engine/data/tiles.h"

#include "engine/data/kept_tiles.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/platform.h"

#include <fmt/ranges.h>

#include <atomic>
#include <bit>
#include <future>
#include <map>
#include <numeric>
#include <ranges>

namespace voxcaliper {

namespace tile_loops {
namespace {

std::atomic<Index> limitedVoxels = 0;

/// The memory of such tiles is reused, where the system would have to clear that of larger ones.
constexpr Index mostTileVoxels = Index{1} << 23;

Index paddedVoxels(const Tiling& tiling) {
    Index voxels = 1;
    for (int axis = 0; axis < 3; ++axis) {
        voxels *= std::min(tiling.shape[axis] + 2 * tiling.halo[axis], tiling.size[axis]);
    }
    return voxels;
}

/// The one along which a longer tile wastes least on chunks and halos that are read twice; -1 where
/// one tile covers the image.
int axisToDouble(const Tiling& tiling, const Size3& grain) {
    int best = -1;
    double mostGain = 0;
    for (int axis = 0; axis < 3; ++axis) {
        // Long rows are quicker to copy.
        const Index extra = 2 * tiling.halo[axis] + (axis == 0 ? 2 : 1) +
                            (tiling.shape[axis] < grain[axis] ? grain[axis] : 0);
        const double gain = static_cast<double>(extra) / static_cast<double>(tiling.shape[axis]);
        if (tiling.shape[axis] < tiling.size[axis] && gain > mostGain) {
            mostGain = gain;
            best = axis;
        }
    }
    return best;
}

void visitTiles(const Device& device, const Tiling& tiling, const std::vector<Image>& images,
                const std::vector<Index>& numbers, const TileVisitor& visit) {
    const auto read = [&](Index number) {
        Tile tile{number, tiling.coreOf(number), tiling.boxOf(number)};
        for (const Image& image : images) {
            tile.parts.push_back(partOf(image, tile.box));
        }
        return tile;
    };
    const auto count = static_cast<double>(numbers.size());
    std::future<Tile> next;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const Device own =
            device.share(static_cast<double>(i) / count, static_cast<double>(i + 1) / count);
        own.checkpoint(0);
        const Tile tile = i == 0 ? read(numbers[i]) : next.get();
        if (i + 1 < numbers.size()) {
            next = std::async(std::launch::async, read, numbers[i + 1]);
        }
        visit(own, tile);
    }
}

} // namespace
} // namespace tile_loops

void limitTiles(Index voxels) {
    tile_loops::limitedVoxels = voxels;
}

bool fitsInMemory(const Size3& size, Index bytesEach) {
    const Index limit = tile_loops::limitedVoxels;
    return std::ranges::max(size) <= maxAxisLength &&
           voxelCount(size) <= (limit > 0 ? limit : maxVoxelCount) &&
           voxelCount(size) * bytesEach <= platform::totalMemory();
}

bool mayNeedTiles(const Image& image) {
    return image.isChunked() || !fitsEasily(image);
}

bool fitsEasily(const Image& image) {
    constexpr Index workBytes = 48;
    return fitsInMemory(image.geometry.size, workBytes + bytesOfVoxel(image));
}

Index bytesForATile() {
    constexpr Index usualBytesEach = 16;
    if (const Index limit = tile_loops::limitedVoxels; limit > 0) {
        return limit * usualBytesEach;
    }
    platform::releaseFreePages();
    // Under a small limit, the program itself is a large part of what it holds.
    constexpr Index codeBytes = 45'000'000;
    const Index available = platform::availableMemory();
    return std::max(available - codeBytes, available / 3) / 2;
}

Tiling Tiling::of(const std::vector<Image>& images, const Size3& halo, Index workBytes,
                  const Size3& least) {
    using namespace tile_loops;
    Tiling tiles{images.front().geometry.size, least, halo};
    Size3 grain{1, 1, 1};
    // The tile in use, the next, and what that is made from.
    Index bytesEach = workBytes + 4;
    for (const Image& image : images) {
        for (const ChannelPtr& channel : image.channels) {
            bytesEach += 2 * bytesPerPixel(channel->type());
            std::ranges::transform(grain, channel->chunks() ? channel->chunks()->grain : grain,
                                   grain.begin(), std::ranges::max);
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        tiles.shape[axis] = std::min(
            least[axis], static_cast<Index>(std::bit_ceil<std::uint64_t>(tiles.size[axis])));
    }
    const Index room = bytesForATile();
    if (const Index bytes = paddedVoxels(tiles) * bytesEach;
        bytes > room && bytes > platform::availableMemory()) {
        throw OutOfMemory(
            fmt::format("Even a small tile needs {} with the {} voxels around it, and only {} is "
                        "free. Use a smaller radius, or crop the image.",
                        platform::bytesInWords(bytes), std::ranges::max(halo),
                        platform::bytesInWords(platform::availableMemory())));
    }
    for (int axis = axisToDouble(tiles, grain); axis >= 0; axis = axisToDouble(tiles, grain)) {
        Tiling larger = tiles;
        larger.shape[axis] *= 2;
        const bool isMostlyHalo = paddedVoxels(tiles) > 2 * voxelCount(tiles.shape);
        const bool isFree = paddedVoxels(larger) == paddedVoxels(tiles);
        if (!isFree && (paddedVoxels(larger) * bytesEach > room ||
                        (voxelCount(larger.shape) > mostTileVoxels && !isMostlyHalo))) {
            break;
        }
        tiles = larger;
    }
    return tiles;
}

Size3 Tiling::counts() const {
    return {divideRoundingUp(size[0], shape[0]), divideRoundingUp(size[1], shape[1]),
            divideRoundingUp(size[2], shape[2])};
}

Index Tiling::numberOf(const Voxel& voxel) const {
    return linearIndex(counts(), {voxel[0] / shape[0], voxel[1] / shape[1], voxel[2] / shape[2]});
}

VoxelBox Tiling::coreOf(Index number) const {
    VoxelBox core{voxelAt(counts(), number)};
    for (int axis = 0; axis < 3; ++axis) {
        core.low[axis] *= shape[axis];
        core.end[axis] = std::min(core.low[axis] + shape[axis], size[axis]);
    }
    return core;
}

VoxelBox Tiling::boxOf(Index number) const {
    VoxelBox box = coreOf(number);
    for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] -= halo[axis];
        box.end[axis] += halo[axis];
    }
    return box.within({{}, size});
}

Size3 haloFor(const Geometry& grid, double length) {
    Size3 halo{};
    for (int axis = 0; axis < 3; ++axis) {
        halo[axis] = static_cast<Index>(std::min(std::ceil(length / grid.spacing[axis]) + 1,
                                                 static_cast<double>(grid.size[axis] - 1)));
    }
    return halo;
}

void forEachTile(const Device& device, const Tiling& tiling, const std::vector<Image>& images,
                 const TileVisitor& visit) {
    std::vector<Index> numbers(tiling.count());
    std::iota(numbers.begin(), numbers.end(), 0);
    tile_loops::visitTiles(device, tiling, images, numbers, visit);
}

void forTilesWith(
    const Device& device, const Tiling& tiling, const std::vector<Image>& images,
    const std::vector<Index>& voxels,
    const std::function<void(const Device&, const Tile&, const std::vector<Index>&)>& visit) {
    std::map<Index, std::vector<Index>> places;
    for (Index i = 0; i < std::ssize(voxels); ++i) {
        places[tiling.numberOf(voxelAt(tiling.size, voxels[i]))].push_back(i);
    }
    const auto numbers = std::views::keys(places);
    tile_loops::visitTiles(
        device, tiling, images, {numbers.begin(), numbers.end()},
        [&](const Device& own, const Tile& tile) { visit(own, tile, places.at(tile.number)); });
}

Image filteredInTiles(const Device& device, const Image& image, double reach, Index workBytes,
                      const std::function<Image(const Device&, const Image&)>& filter) {
    Image input = image;
    input.hasBlanksElsewhere =
        !isInteger(image.type()) && image.channels.front()->statistics(device.share(0, 0.2)).count <
                                        voxelCount(image.geometry.size);
    return kept_tiles::computed(device.share(0.2, 1),
                                Tiling::of({input}, haloFor(image.geometry, reach), workBytes),
                                {input}, fmt::format("{} {}", reach, input.hasBlanksElsewhere),
                                [&](const Device& own, const Tile& tile) {
                                    return std::vector{filter(own, tile.parts.front())};
                                })
        .front();
}

} // namespace voxcaliper
