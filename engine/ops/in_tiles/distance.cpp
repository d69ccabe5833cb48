#include "engine/ops/in_tiles/distance.h"

#include "engine/data/kept_tiles.h"
#include "engine/graph/cropping.h"
#include "kernels/distance/slabs.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/scratch_file.h"

#include <fmt/ranges.h>

#include <bit>

namespace voxcaliper {

namespace distance_slabs {
namespace {

constexpr Index wordBits = 32;

/// The most that the work on a slab holds, as far as the GPU has room too.
Index columnsFor(const Device& device, const Size3& size, Index sides) {
    constexpr Index mostVoxels = Index{1} << 28;
    const Index rows = size[1] * size[2];
    // For each row its sites, and for each voxel the output and the keys between the passes.
    const Index room =
        std::min(bytesForATile() * 3 / 2, device.memoryBytes() / 2) / rows - 28 * sides;
    const Index columns =
        std::min(room / (size[2] > 1 ? 13 : 5), std::max(mostVoxels / rows, wordBits));
    return static_cast<Index>(std::min(std::bit_floor<std::uint64_t>(std::max<Index>(columns, 1)),
                                       std::bit_ceil<std::uint64_t>(size[0])));
}

/// Its voxels are words along x.
Image packed(const Device& device, const Image& mask, Index wordsInSlab) {
    const auto inWords = [](VoxelBox box) {
        box.low[0] /= wordBits;
        box.end[0] = divideRoundingUp(box.end[0], wordBits);
        return box;
    };
    const Tiling tiling = Tiling::of({mask}, {}, 1);
    const Size3 shape = inWords({{}, tiling.shape}).end;
    ScratchImage bits({.size = inWords({{}, tiling.size}).end},
                      {std::min(shape[0], wordsInSlab), shape[1], shape[2]});
    forEachTile(device.cpu(), tiling, {mask}, [&](const Device& own, const Tile& tile) {
        const VoxelBox box = inWords(tile.box);
        ImageDraft<std::uint32_t> words(own, {.size = box.size()});
        kernels::packMask(own,
                          static_cast<const std::uint8_t*>(tile.parts.front().pixels(own).data),
                          tile.box.size(), words.data());
        bits.write(box, std::move(words).finish(Content::Intensity), box);
    });
    return bits.finish();
}

/// Stands for all of the bits, on which every slab depends.
Image fingerprintOf(const Image& bits, const Tiling& slabs) {
    std::vector<std::size_t> hashes;
    for (Index slab = 0; slab < slabs.count(); ++slab) {
        const Image part = partOf(bits, slabs.coreOf(slab));
        const Pixels words = part.pixels({});
        hashes.push_back(std::hash<std::string_view>()(
            {static_cast<const char*>(words.data), words.count * sizeof(std::uint32_t)}));
    }
    return {.channels = {std::make_shared<Channel>(Device().upload(hashes), PixelType::UInt8)}};
}

/// One unsigned transform, of the one or two that are asked for.
struct Side {
    bool sitesAreSet;
    float sign;
    /// By slab, where the file has each row's first site after it.
    std::vector<Index> offsets;
    std::vector<std::int32_t> sites;
};

std::span<char> bytesOf(std::vector<std::int32_t>& list) {
    return {reinterpret_cast<char*>(list.data()), list.size() * sizeof(std::int32_t)};
}

} // namespace
} // namespace distance_slabs

ValueRange distancesInMask(bool isSigned) {
    constexpr double smallest = std::numeric_limits<float>::min();
    return isSigned ? ValueRange{-infinity, -smallest} : ValueRange{smallest, infinity};
}

DistanceMap distanceInTiles(const Device& device, const Image& mask,
                            const kernels::DistanceOptions& options) {
    using namespace distance_slabs;
    const Geometry& grid = mask.geometry;
    const Size3& size = grid.size;
    if (std::ranges::max(size) > maxAxisLength) {
        throw Error("Distances need an image of at most 65,536 voxels an axis. " +
                    std::string(cropAdvice));
    }
    std::vector<Side> sides{{options.invert, options.isSigned ? -1.0F : 1.0F}};
    if (options.isSigned) {
        sides.push_back({!options.invert, 1});
    }
    const Index widest = columnsFor(device, size, std::ssize(sides));
    const kept_tiles::Pass pass(fmt::format("distance {} {}", size, grid.spacing), {widest, 1, 1});
    const Index columns = std::min(pass.shape()[0], widest);
    const Index words = divideRoundingUp(columns, wordBits);
    // Reading the mask takes a tenth of the time from a mask file, and half from a deflated scan.
    constexpr double readingShare = 0.3;
    const Image bits = packed(device.share(0, readingShare), mask, words);
    const Tiling slabs{bits.geometry.size, {words, size[1], size[2]}};
    const auto slabOf = [&](const Image& part, Index slab, const Side& side) {
        return kernels::BitSlab{size, slab * words, part.geometry.size[0],
                                static_cast<const std::uint32_t*>(part.pixels({}).data),
                                side.sitesAreSet};
    };

    platform::ScratchFile following(4 * slabs.count() * size[1] * size[2] * std::ssize(sides));
    for (Side& side : sides) {
        side.offsets.resize(slabs.count());
        side.sites = kernels::noSites(size, true);
        for (Index slab = slabs.count() - 1; slab >= 0; --slab) {
            device.checkpoint(readingShare);
            side.offsets[slab] = following.append(bytesOf(side.sites));
            kernels::carryBack(slabOf(partOf(bits, slabs.coreOf(slab)), slab, side), side.sites);
        }
        side.sites = kernels::noSites(size, false);
    }

    const auto roundedUp = [](Index length) {
        return static_cast<Index>(std::bit_ceil<std::uint64_t>(length));
    };
    std::vector<kernels::Statistics> ofSlabs;
    kept_tiles::Images distances(pass, grid, {columns, roundedUp(size[1]), roundedUp(size[2])},
                                 kept_tiles::Ledger::of(ofSlabs));
    const Image fingerprint = fingerprintOf(bits, slabs);
    std::vector<std::int32_t> after(size[1] * size[2]);
    forEachTile(
        device.share(readingShare, 1), slabs, {bits}, [&](const Device& own, const Tile& tile) {
            std::vector<kernels::SlabDistances> prepared;
            for (Side& side : sides) {
                following.read(side.offsets[tile.number], bytesOf(after));
                prepared.emplace_back(own.share(0, 0),
                                      slabOf(tile.parts.front(), tile.number, side), side.sites,
                                      after.data());
            }
            const Index start = tile.box.low[0] * wordBits;
            const Index width = std::min(words * wordBits, size[0] - start);
            const auto shareAt = [&](Index x) {
                return static_cast<double>(x) / static_cast<double>(width);
            };
            for (Index first = 0; first < width; first += columns) {
                const VoxelBox box{{start + first, 0, 0},
                                   {start + std::min(first + columns, width), size[1], size[2]}};
                distances.add({0, box, box, {fingerprint}}, [&] {
                    const Device timed = own.share(shareAt(first), shareAt(box.end[0] - start));
                    const double each = 1 / static_cast<double>(sides.size());
                    ImageDraft<float> part(own, {.size = box.size()});
                    for (std::size_t side = 0; side < sides.size(); ++side) {
                        const double before = each * static_cast<double>(side);
                        prepared[side].measure(timed.share(before, before + each), grid.spacing,
                                               first, box.size()[0], sides[side].sign, side > 0,
                                               part.data());
                    }
                    const Image slab = std::move(part).finish(Content::Distance, grid.unit);
                    ofSlabs.push_back(slab.channels.front()->statisticsWithin(
                        timed.share(1, 1), distancesInMask(options.isSigned)));
                    return std::vector{slab};
                });
            }
        });
    DistanceMap map{distances.finish().front()};
    for (const kernels::Statistics& ofSlab : ofSlabs) {
        map.inMask.add(ofSlab);
    }
    return map;
}

} // namespace voxcaliper
