#pragma once

#include "kernels/distance/parabola.h"
#include "kernels/distance/row_word.h"

/// A line's lower envelope, found by many threads at once. Each takes a band of 32 positions,
/// whose stack of surviving parabolas is one word of bits; bands are then merged in pairs.
///
/// A `Line` gives `parabola(at)`, and `kept(band)` as a reference to that word.
namespace voxcaliper::kernels::distance {

constexpr int bandLength = wordBits;

/// The bits of `candidates` whose parabolas are on the band's own envelope.
template <class Line>
HOST_DEVICE std::uint32_t envelopeOfBand(const Line& line, int band, std::uint32_t candidates) {
    const int first = band * bandLength;
    if (candidates == 0) {
        return 0;
    }
    auto top = line.parabola(first + lowestBit(candidates));
    auto second = top;
    std::uint32_t waiting = candidates & (candidates - 1);
    std::uint32_t belowTop = 0;

    // One push or one pop a turn, so that a lane never idles through another lane's pops.
    while (waiting != 0) {
        const auto next = line.parabola(first + lowestBit(waiting));
        if (belowTop != 0 && isHidden(second, top, next)) {
            top = second;
            belowTop ^= 1U << (top.at - first);
            second = line.parabola(first + highestBit(belowTop | 1U));
        } else {
            belowTop |= 1U << (top.at - first);
            second = top;
            top = next;
            waiting &= waiting - 1;
        }
    }
    return belowTop | 1U << (top.at - first);
}

/// Steps up through the kept positions from `from`, within the bands below `endBand`.
template <class Line>
class RisingCursor {
public:
    HOST_DEVICE RisingCursor(const Line& line, int from, int endBand)
        : line_(line), band_(from >> 5), endBand_(endBand),
          bits_(line.kept(band_) & ~0U << (from & (bandLength - 1))) {}

    /// -1 after the last.
    HOST_DEVICE int next() {
        while (bits_ == 0) {
            if (++band_ >= endBand_) {
                return -1;
            }
            bits_ = line_.kept(band_);
        }
        const int at = band_ * bandLength + lowestBit(bits_);
        bits_ &= bits_ - 1;
        return at;
    }

private:
    const Line& line_;
    int band_;
    int endBand_;
    std::uint32_t bits_;
};

/// Steps down through the kept positions of the bands from `endBand - 1` to `firstBand`.
template <class Line>
class FallingCursor {
public:
    HOST_DEVICE FallingCursor(const Line& line, int firstBand, int endBand)
        : line_(line), band_(endBand), firstBand_(firstBand) {}

    /// -1 after the last.
    HOST_DEVICE int next() {
        while (bits_ == 0) {
            if (--band_ < firstBand_) {
                return -1;
            }
            bits_ = line_.kept(band_);
        }
        const int bit = highestBit(bits_);
        bits_ ^= 1U << bit;
        return band_ * bandLength + bit;
    }

private:
    const Line& line_;
    int band_;
    int firstBand_;
    std::uint32_t bits_ = 0;
};

/// Joins the envelopes of bands [first, middle) and [middle, end) by dropping, outwards from the
/// seam, what the other side hides.
template <class Line>
HOST_DEVICE void mergeBands(const Line& line, int first, int middle, int end) {
    FallingCursor<Line> leftwards(line, first, middle);
    RisingCursor<Line> rightwards(line, middle * bandLength, end);
    int left = leftwards.next();
    int right = rightwards.next();
    if (left < 0 || right < 0) {
        return;
    }
    int outerLeft = leftwards.next();
    int outerRight = rightwards.next();
    const auto drop = [&line](int at) { line.kept(at >> 5) ^= 1U << (at & (bandLength - 1)); };
    while (true) {
        const auto b = line.parabola(left);
        const auto c = line.parabola(right);
        const bool dropsLeft = outerLeft >= 0 && isHidden(line.parabola(outerLeft), b, c);
        const bool dropsRight = outerRight >= 0 && isHidden(b, c, line.parabola(outerRight));
        if (!dropsLeft && !dropsRight) {
            return;
        }
        if (dropsLeft) {
            drop(left);
            left = outerLeft;
            outerLeft = leftwards.next();
        }
        if (dropsRight) {
            drop(right);
            right = outerRight;
            outerRight = rightwards.next();
        }
    }
}

/// The start of a search for the parabola that is lowest at `position`: no kept one before it
/// is, and the first kept one from it on is at most a few steps short.
template <class Line, class Key>
HOST_DEVICE int searchStart(const Line& line, int bands, Key weight, int position) {
    constexpr int closeEnough = 4;
    int low = 0;
    int high = bands * bandLength;
    while (high - low > closeEnough) {
        const int middle = (low + high) / 2;
        RisingCursor<Line> cursor(line, middle, bands);
        const int at = cursor.next();
        const int next = cursor.next();
        if (next >= 0 && overtakes(line.parabola(next), line.parabola(at), weight, position)) {
            low = next;
        } else {
            high = middle;
        }
    }
    return low;
}

/// Calls `put(position, key, owner)` for positions [begin, end) of a fully merged line.
template <class Line, class Key, class Put>
HOST_DEVICE void readEnvelope(const Line& line, int bands, Key weight, int begin, int end,
                              const Put& put) {
    RisingCursor<Line> cursor(line, searchStart(line, bands, weight, begin), bands);
    const int start = cursor.next();
    if (start < 0) {
        for (int position = begin; position < end; ++position) {
            put(position, noSite<Key>, 0);
        }
        return;
    }
    Parabola<Key> current = line.parabola(start);
    const auto following = [&] {
        const int at = cursor.next();
        return at >= 0 ? line.parabola(at) : current; // Nothing overtakes itself.
    };
    Parabola<Key> next = following();
    for (int position = begin; position < end; ++position) {
        while (overtakes(next, current, weight, position)) {
            current = next;
            next = following();
        }
        put(position, keyAt(current, weight, position), current.at);
    }
}

} // namespace voxcaliper::kernels::distance
