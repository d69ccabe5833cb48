#pragma once

#include "kernels/runtime/bits.h"
#include "kernels/runtime/device.h"

namespace voxcaliper {

/// Numbers the set bits from 1, in order.
struct Ranks {
    const std::uint32_t* words;
    const std::uint32_t* setBefore;

    /// Of the last set bit up to this one.
    HOST_DEVICE std::uint32_t numberAt(Index bit) const {
        return setBefore[bit >> 5] + countBits(words[bit >> 5] << (31 - (bit & 31)));
    }

    /// Calls `visit(bit, setBefore)` for each set bit of one word.
    template <class Visit>
    HOST_DEVICE void inWord(Index word, Visit visit) const {
        std::uint32_t before = setBefore[word];
        for (std::uint32_t bits = words[word]; bits != 0; bits &= bits - 1) {
            visit(32 * word + lowestBit(bits), before++);
        }
    }
};

class RankedBits {
public:
    /// Takes 32-bit words on the device, with fewer than 2^32 bits set.
    RankedBits(const Device& device, Buffer words);

    static Buffer clearedWords(const Device& device, Index bits) {
        return device.zeroedBytes(4 * divideRoundingUp(bits, 32));
    }

    /// Waits for the device.
    std::uint32_t count() const;
    Ranks ranks() const { return {words_.data<std::uint32_t>(), setBefore_.data<std::uint32_t>()}; }

private:
    Device device_;
    Buffer words_;
    Buffer setBefore_;
};

} // namespace voxcaliper
