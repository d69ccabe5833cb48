#pragma once

#include "kernels/distance/distance.h"
#include "kernels/distance/row_word.h"
#include "kernels/distance/weights.h"

namespace voxcaliper::kernels::distance {

/// The x pass, over whole rows.
struct Packing {
    const std::uint8_t* mask;
    int width;
    Index rows;
    /// Whether sites are the non-zero voxels instead of the zero ones.
    bool sitesAreSet;
    RowWord* words;
};

constexpr int wordsOfRow(Index width) {
    return static_cast<int>(divideRoundingUp(width, wordBits));
}

/// The other passes of one unsigned transform. A signed one is two of these into the same outputs.
struct Transform {
    /// Of the whole image, as are the size and weights.
    const RowWord* words;
    Size3 size;
    Weights weights;
    /// The outputs hold only these columns, since no later pass looks along x. They start a word,
    /// or lie within one.
    int firstColumn;
    Index columns;
    DistanceOutputs outputs;
    float sign = 1;
    /// Whether the outputs at sites keep what they hold.
    bool leavesSitesAlone = false;
    /// Where `words` has only some of each row, their number. Columns then count from the first.
    int heldWords = wordsOfRow(size[0]);

    HOST_DEVICE Size3 slabSize() const { return {columns, size[1], size[2]}; }
};

void packOnCpu(const Device& device, const Packing& packing);
void packOnCuda(const Device& device, const Packing& packing);
void transformOnCpu(const Device& device, const Transform& transform);
void transformOnCuda(const Device& device, const Transform& transform);

} // namespace voxcaliper::kernels::distance
