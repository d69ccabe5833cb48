// Highway includes this once for each kind of processor.
#if defined(VOXCALIPER_TILE_SWEEPS) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXCALIPER_TILE_SWEEPS
#undef VOXCALIPER_TILE_SWEEPS
#else
#define VOXCALIPER_TILE_SWEEPS
#endif

#include "kernels/distance/parabola.h"
#include "kernels/distance/row_word.h"
#include "kernels/runtime/device.h"

#include <hwy/highway.h>

#include <bit>
#include <numeric>
#include <span>
#include <vector>

// Three ways to the envelopes of neighbouring lines on the CPU. They give the same keys.
HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::distance::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile is this many neighbouring lines. Its rows are read and written as vectors.
inline constexpr int tileLanes = wordBits;
/// Not a power of two, or one line of a tile would crowd into a few cache sets.
inline constexpr Index tileStride = tileLanes + 16;

/// Replaces the keys of [begin, end) by their envelope.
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
        owners[position * tileStride] = static_cast<std::uint16_t>(current->at);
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

/// Takes each row's minimum straight from the definition, over the rows near enough to matter. That
/// is the quickest way up to a depth of a dozen voxels or two. Past that it gives up.
template <class Key>
bool sweepByTrying(const Key* keys, int length, Key weight, Key* lowest) {
    // A sum with `noSite` needs the sign's bit.
    using Sum = std::make_unsigned_t<Key>;
    constexpr hn::CappedTag<Sum, tileLanes> d;
    constexpr int lanes = hn::MaxLanes(d);
    constexpr int vectors = tileLanes / lanes;
    constexpr int triesEachRow = 64 / vectors;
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

/// For any depth. Two parabolas cross once, so one that loses at the middle of a stretch can win
/// only in a half at whose outer end it beats the winner. Each half keeps the rows that do so in
/// any line, and neighbouring lines keep much the same ones.
template <class Key>
class Halving {
public:
    void sweep(const Key* keys, int length, Key weight, Key* lowest) {
        keys_ = reinterpret_cast<const Sum*>(keys);
        lowest_ = reinterpret_cast<Sum*>(lowest);
        weight_ = weight;
        // Each level of halves adds a list.
        rows_.resize(Index{length} * (std::bit_width(static_cast<unsigned>(length)) + 2));
        std::iota(rows_.begin(), rows_.begin() + length, 0);
        settle(0, length - 1, std::span(rows_).first(length), rows_.data() + length);
    }

private:
    using Sum = std::make_unsigned_t<Key>;
    using Rows = std::span<const std::uint16_t>;
    using Tag = hn::CappedTag<Sum, tileLanes>;
    static constexpr int lanes = hn::MaxLanes(Tag());
    static constexpr int vectors = tileLanes / lanes;
    using Values = std::array<hn::Vec<Tag>, vectors>;

    auto costOf(int step) const { return hn::Set(Tag(), static_cast<Sum>(weight_ * step * step)); }
    auto keysIn(int row, int i) const {
        return hn::LoadU(Tag(), keys_ + row * tileStride + i * lanes);
    }

    void tryAll(int first, int last, Rows rows) const {
        for (int at = first; at <= last; ++at) {
            Values best;
            best.fill(hn::Set(Tag(), noSite<Key>));
            for (const int row : rows) {
                const auto cost = costOf(at - row);
                for (int i = 0; i < vectors; ++i) {
                    best[i] = hn::Min(best[i], keysIn(row, i) + cost);
                }
            }
            for (int i = 0; i < vectors; ++i) {
                hn::StoreU(best[i], Tag(), lowest_ + at * tileStride + i * lanes);
            }
        }
    }

    /// What each line's winner at the middle costs at the first position and at the last.
    std::array<Values, 2> winnersAtEnds(int first, int middle, int last, Rows rows) const {
        Values best;
        Values winners;
        best.fill(hn::Set(Tag(), std::numeric_limits<Sum>::max()));
        winners.fill(hn::Zero(Tag()));
        for (const int row : rows) {
            const auto cost = costOf(middle - row);
            for (int i = 0; i < vectors; ++i) {
                const auto own = keysIn(row, i) + cost;
                winners[i] = hn::IfThenElse(own < best[i], hn::Set(Tag(), row), winners[i]);
                best[i] = hn::Min(best[i], own);
            }
        }
        std::array<Values, 2> ends;
        for (int side = 0; const int end : {first, last}) {
            for (int i = 0; i < vectors; ++i) {
                ends[side][i] =
                    best[i] + hn::Set(Tag(), static_cast<Sum>(weight_ * (end - middle))) *
                                  (hn::Set(Tag(), end + middle) - winners[i] - winners[i]);
            }
            ++side;
        }
        return ends;
    }

    /// Those of the rows that reach the bar at that end, in any line.
    Rows contenders(Rows rows, int end, const Values& bar, std::uint16_t* room) const {
        std::size_t count = 0;
        for (const std::uint16_t row : rows) {
            const auto cost = costOf(end - row);
            auto loses = keysIn(row, 0) + cost > bar[0];
            for (int i = 1; i < vectors; ++i) {
                loses = hn::And(loses, keysIn(row, i) + cost > bar[i]);
            }
            room[count] = row;
            count += hn::AllTrue(Tag(), loses) ? 0 : 1;
        }
        return {room, count};
    }

    /// The winners from `first` to `last` are among the rows. `room` is for further lists.
    void settle(int first, int last, Rows rows, std::uint16_t* room) const {
        constexpr int shortStretch = 16;
        constexpr int fewRows = 6;
        if (last - first < shortStretch || std::ssize(rows) <= fewRows) {
            tryAll(first, last, rows);
            return;
        }
        const int middle = std::midpoint(first, last);
        const std::array<Values, 2> bars = winnersAtEnds(first, middle, last, rows);
        const Rows before = contenders(rows, first, bars[0], room);
        settle(first, middle, before, room + before.size());
        const Rows after = contenders(rows, last, bars[1], room);
        settle(middle + 1, last, after, room + after.size());
    }

    const Sum* keys_ = nullptr;
    Sum* lowest_ = nullptr;
    Key weight_ = 0;
    std::vector<std::uint16_t> rows_;
};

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
        if (!owners_.empty()) {
            sweepWithOwners(lanes, weight);
            return keysAt(0);
        }
        if (--tilesToNextTry_ <= 0) {
            if (sweepByTrying(keysAt(0), length_, weight, keysAt(length_))) {
                return keysAt(length_);
            }
            tilesToNextTry_ = 8; // Its neighbours are likely to be as deep.
        }
        halving_.sweep(keysAt(0), length_, weight, keysAt(length_));
        return keysAt(length_);
    }

private:
    void sweepWithOwners(int lanes, Key weight) {
        for (int at = 0; at < length_; ++at) {
            std::fill_n(&owners_[at * tileStride], lanes, static_cast<std::uint16_t>(at));
        }
        for (int lane = 0; lane < lanes; ++lane) {
            sweepLine(keysAt(0) + lane, &owners_[lane], length_, weight, stack_.data());
        }
    }

    int length_;
    Buffer buffer_;
    std::vector<std::uint16_t> owners_;
    std::vector<Parabola<Key>> stack_;
    Halving<Key> halving_;
    int tilesToNextTry_ = 0;
};

} // namespace voxcaliper::kernels::distance::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
