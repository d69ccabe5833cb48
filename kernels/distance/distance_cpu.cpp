#include "kernels/distance/passes.h"
#include "kernels/runtime/parallel.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/distance/distance_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/distance/tile_sweeps.h"

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::distance::HWY_NAMESPACE {
namespace {

std::uint32_t zeroBits(const std::uint8_t* voxels) {
    const hn::CappedTag<std::uint8_t, wordBits> bytes;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < wordBits; i += hn::Lanes(bytes)) {
        bits |= hn::BitsFromMask(bytes, hn::Eq(hn::LoadU(bytes, voxels + i), hn::Zero(bytes))) << i;
    }
    return static_cast<std::uint32_t>(bits);
}

void packRow(const std::uint8_t* row, int width, bool sitesAreSet, RowWord* words) {
    const std::uint32_t flip = sitesAreSet ? ~0U : 0U;
    int before = -farAway;
    int x = 0;
    for (; x < width; x += wordBits) {
        std::uint32_t sites = 0;
        if (const int count = width - x; count >= wordBits) {
            sites = zeroBits(row + x) ^ flip;
        } else {
            std::array<std::uint8_t, wordBits> tail{};
            std::memcpy(tail.data(), row + x, count);
            sites = (zeroBits(tail.data()) ^ flip) & ((1U << count) - 1);
        }
        words[x / wordBits] = {.sites = sites, .before = before, .after = 0};
        before = sites != 0 ? x + highestBit(sites) : before;
    }
    int after = farAway;
    for (x -= wordBits; x >= 0; x -= wordBits) {
        RowWord& word = words[x / wordBits];
        word.after = after;
        after = word.sites != 0 ? x + lowestBit(word.sites) : after;
    }
}

/// `stepToSite` for a whole word at once.
template <class Key>
void loadRow(const RowKeys<Key>& source, Index row, Index column, int lanes, Key* keys) {
    const hn::CappedTag<std::uint32_t, wordBits> d;
    const int skipped = source.firstColumn % wordBits;
    const int x = source.firstColumn - skipped + static_cast<int>(column);
    const RowWord& word = source.word(row, x);
    const auto sites = hn::Set(d, word.sites);
    HWY_ALIGN std::array<std::uint32_t, wordBits> steps;
    for (std::size_t i = 0; i < wordBits; i += hn::Lanes(d)) {
        const auto bit = hn::Iota(d, i);
        const auto upToHere = hn::Shl(sites, hn::Sub(hn::Set(d, wordBits - 1), bit));
        const auto fromHere = hn::Shr(sites, bit);
        const auto left =
            hn::IfThenElse(hn::Eq(upToHere, hn::Zero(d)), hn::Add(hn::Set(d, x - word.before), bit),
                           hn::LeadingZeroCount(upToHere));
        const auto right =
            hn::IfThenElse(hn::Eq(fromHere, hn::Zero(d)), hn::Sub(hn::Set(d, word.after - x), bit),
                           hn::TrailingZeroCount(fromHere));
        hn::Store(hn::Min(left, right), d, steps.data() + i);
    }
    const RowKeys<Key> local = source;
    for (int lane = 0; lane < lanes; ++lane) {
        keys[lane] = local.keyOfStep(static_cast<int>(steps[skipped + lane]));
    }
}

template <class Stored, class Key>
void loadRow(const SliceKeys<Stored, Key>& source, Index slice, Index column, int lanes,
             Key* keys) {
    const SliceKeys<Stored, Key> local = source;
    // Slices lie too far apart for the processor to foresee the next tile.
    for (Index next = column + lanes;
         next < std::min(column + lanes + tileLanes, local.sliceVoxels);
         next += 64 / sizeof(Stored)) {
        __builtin_prefetch(local.keys + slice * local.sliceVoxels + next, 0, 2);
    }
    for (int lane = 0; lane < lanes; ++lane) {
        keys[lane] = local(slice, column + lane);
    }
}

template <class Key, class Source, class Sink>
void sweepTiles(const Pass<Key, Source, Sink> pass, Index firstTile, Index endTile) {
    const Lines lines = pass.lines;
    const Index tilesPerGroup = divideRoundingUp(lines.columns, tileLanes);
    Tile<Key> tile(lines.length, pass.owners != nullptr);
    for (Index number = firstTile; number < endTile; ++number) {
        const Index group = number / tilesPerGroup;
        const Index column = number % tilesPerGroup * tileLanes;
        const auto lanes = static_cast<int>(std::min<Index>(tileLanes, lines.columns - column));
        for (int at = 0; at < lines.length; ++at) {
            loadRow(pass.source, group * lines.length + at, column, lanes, tile.keysAt(at));
        }
        const Key* row = tile.sweep(lanes, pass.weight);
        for (int at = 0; at < lines.length; ++at, row += tileStride) {
            const Index voxel = lines.voxel(group, at, column);
            for (int lane = 0; lane < lanes; ++lane) {
                pass.sink(voxel + lane, row[lane]);
            }
            for (int lane = 0; lane < lanes && pass.exact.keys != nullptr; ++lane) {
                pass.exact(voxel + lane, row[lane]);
            }
            if (pass.owners != nullptr) {
                std::copy_n(tile.ownersAt(at), lanes, pass.owners + voxel);
            }
        }
    }
}

struct CpuLoops {
    template <class Key, class Source, class Sink>
    static void sweep(const Device& device, const Pass<Key, Source, Sink>& pass) {
        const Index tiles = divideRoundingUp(pass.lines.columns, tileLanes) * pass.lines.groups;
        parallelFor(device, tiles, Index{pass.lines.length} * tileLanes,
                    [&](Index begin, Index end) { sweepTiles(pass, begin, end); });
    }

    static void trace(const Device& device, Index count, const TraceNearest& traceNearest) {
        parallelFor(device, count, 1, [&](Index begin, Index end) {
            for (Index voxel = begin; voxel < end; ++voxel) {
                traceNearest(voxel);
            }
        });
    }
};

void packWithVectors(const Device& device, const Packing& packing) {
    parallelFor(device, packing.rows, packing.width, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            packRow(packing.mask + row * packing.width, packing.width, packing.sitesAreSet,
                    packing.words + row * wordsOfRow(packing.width));
        }
    });
}

void transformWithVectors(const Device& device, const Transform& transform) {
    runPasses<CpuLoops>(device, transform);
}

} // namespace
} // namespace voxcaliper::kernels::distance::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::distance {

HWY_EXPORT(packWithVectors);
HWY_EXPORT(transformWithVectors);

void packOnCpu(const Device& device, const Packing& packing) {
    HWY_DYNAMIC_DISPATCH(packWithVectors)(device, packing);
}

void transformOnCpu(const Device& device, const Transform& transform) {
    HWY_DYNAMIC_DISPATCH(transformWithVectors)(device, transform);
}

} // namespace voxcaliper::kernels::distance
#endif
