#include "kernels/distance/passes.h"
#include "kernels/runtime/parallel.h"

#include <cstring>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/distance/distance_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::distance::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile is this many neighbouring lines. Its rows are read and written as vectors.
constexpr int tileLanes = wordBits;
/// Not a power of two, or one line of a tile would crowd into a few cache sets.
constexpr Index tileStride = tileLanes + 16;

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
    for (int lane = 0; lane < lanes; ++lane) {
        keys[lane] = local(slice, column + lane);
    }
}

/// Replaces the keys of [begin, end) by their envelope. `owners` may be null.
template <class Key>
void sweepStretch(Key* keys, std::uint16_t* owners, int begin, int end, Key weight,
                  Parabola<Key>* stack) {
    int depth = 0;
    for (int at = begin; at < end; ++at) {
        if (const Key key = keys[at * tileStride]; key != noSite<Key>) {
            const Parabola<Key> next{at, heightOf(key, weight, at)};
            while (depth >= 2 && isHidden(stack[depth - 2], stack[depth - 1], next)) {
                --depth;
            }
            stack[depth++] = next;
        }
    }
    if (depth == 0) {
        return;
    }
    stack[depth] = {stack[depth - 1].at, noSite<Key>}; // Overtakes nothing.
    const Parabola<Key>* current = stack;
    for (int position = begin; position < end; ++position) {
        while (overtakes(current[1], current[0], weight, position)) {
            ++current;
        }
        keys[position * tileStride] = keyAt(*current, weight, position);
        if (owners != nullptr) {
            owners[position * tileStride] = static_cast<std::uint16_t>(current->at);
        }
    }
}

/// A site owns itself and hides everything beyond it, so only the stretches between sites are work.
template <class Key>
void sweepLine(Key* keys, std::uint16_t* owners, int length, Key weight, Parabola<Key>* stack) {
    for (int at = 0; at < length; ++at) {
        if (keys[at * tileStride] != 0) {
            const int begin = std::max(0, at - 1);
            while (at < length && keys[at * tileStride] != 0) {
                ++at;
            }
            sweepStretch(keys, owners, begin, std::min(length, at + 1), weight, stack);
        }
    }
}

/// Takes each row's minimum straight from the definition, over the rows near enough to matter. For
/// all lines at once, that beats the stack up to a depth of dozens of voxels. Past that it gives
/// up.
template <class Key>
bool sweepByTrying(const Key* keys, int length, Key weight, Key* lowest) {
    // A sum with `noSite` needs the sign's bit.
    using Sum = std::make_unsigned_t<Key>;
    constexpr hn::CappedTag<Sum, tileLanes> d;
    constexpr int lanes = hn::MaxLanes(d);
    constexpr int vectors = tileLanes / lanes;
    constexpr int triesEachRow = 128 / vectors;
    constexpr int triesEachCheck = 2;
    const auto rowAt = [&](int at) { return reinterpret_cast<const Sum*>(keys + at * tileStride); };
    const auto costOf = [&](int step) {
        return hn::Set(d, static_cast<Sum>(weight * step * step));
    };
    int triesLeft = 8 * triesEachRow;
    for (int at = 0; at < length; ++at, triesLeft += triesEachRow) {
        std::array<hn::Vec<decltype(d)>, vectors> best;
        for (int i = 0; i < vectors; ++i) {
            best[i] = hn::LoadU(d, rowAt(at) + i * lanes);
        }
        for (int first = 1; first < length; first += triesEachCheck) {
            auto highest = best[0];
            for (int i = 1; i < vectors; ++i) {
                highest = hn::Max(highest, best[i]);
            }
            if (hn::AllFalse(d, highest > costOf(first))) {
                break;
            }
            triesLeft -= triesEachCheck;
            if (triesLeft < 0) {
                return false;
            }
            for (int turn = 0; turn < triesEachCheck; ++turn) {
                // An end that is met again costs more than it did before, so it does no harm.
                const int step = std::min(first + turn, length - 1);
                const Sum* before = rowAt(std::max(at - step, 0));
                const Sum* after = rowAt(std::min(at + step, length - 1));
                for (int i = 0; i < vectors; ++i) {
                    const auto lower =
                        hn::Min(hn::LoadU(d, before + i * lanes), hn::LoadU(d, after + i * lanes));
                    best[i] = hn::Min(best[i], lower + costOf(step));
                }
            }
        }
        for (int i = 0; i < vectors; ++i) {
            hn::StoreU(best[i], d, reinterpret_cast<Sum*>(lowest + at * tileStride) + i * lanes);
        }
    }
    return true;
}

/// One thread's room for tile after tile.
template <class Key>
class Tile {
public:
    Tile(int length, bool wantsOwners)
        : length_(length), buffer_(Device().allocate<Key>(2 * tileStride * length)),
          owners_(wantsOwners ? length * tileStride : 0), stack_(length + 1) {
        std::fill_n(keysAt(0), length * tileStride, 0);
    }

    Key* keysAt(int at) const { return buffer_.data<Key>() + at * tileStride; }
    const std::uint16_t* ownersAt(int at) const { return &owners_[at * tileStride]; }

    /// Returns the first row of the envelopes.
    const Key* sweep(int lanes, Key weight) {
        if (owners_.empty() && --tilesToNextTry_ <= 0) {
            if (sweepByTrying(keysAt(0), length_, weight, keysAt(length_))) {
                return keysAt(length_);
            }
            tilesToNextTry_ = 8; // Its neighbours are likely to be as deep.
        }
        for (int at = 0; at < length_ && !owners_.empty(); ++at) {
            std::fill_n(&owners_[at * tileStride], lanes, static_cast<std::uint16_t>(at));
        }
        for (int lane = 0; lane < lanes; ++lane) {
            sweepLine(keysAt(0) + lane, owners_.empty() ? nullptr : &owners_[lane], length_, weight,
                      stack_.data());
        }
        return keysAt(0);
    }

private:
    int length_;
    Buffer buffer_;
    std::vector<std::uint16_t> owners_;
    std::vector<Parabola<Key>> stack_;
    int tilesToNextTry_ = 0;
};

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
