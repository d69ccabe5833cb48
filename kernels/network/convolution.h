#pragma once

#include "kernels/network/network.h"

namespace voxcaliper::kernels {

/// One layer's work, in the memory of its device.
struct Convolution {
    /// Output channels come in groups of this many, and input channels in half groups.
    static constexpr int group = 32;

    const std::uint8_t* input;
    int inputWidth;
    int inputHeight;
    int inputChannels;
    NetworkLayer layer;
    /// By group, tap, four input channels and channel of the group; each word holds those four
    /// weights. The biases, scales and limits follow.
    const std::int32_t* words;
    /// Null for none. With a shift of 1 it has half the resolution.
    const std::uint8_t* added;
    int addedShift;
    std::uint8_t* output;

    HOST_DEVICE int width() const { return (inputWidth + layer.stride - 1) / layer.stride; }
    HOST_DEVICE int height() const { return (inputHeight + layer.stride - 1) / layer.stride; }
    HOST_DEVICE Index wordsEachGroup() const {
        return Index{layer.taps} * layer.taps * (inputChannels / 4) * group;
    }
    HOST_DEVICE const std::int32_t* biases() const {
        return words + wordsEachGroup() * (layer.channels / group);
    }
    HOST_DEVICE const std::int32_t* scales() const { return biases() + layer.channels; }
    /// A sum beyond its limit is clipped anyway, and within it the scaling fits 32 bits.
    HOST_DEVICE const std::int32_t* limits() const { return scales() + layer.channels; }

    HOST_DEVICE const std::uint8_t* addedAt(int x, int y) const {
        const Index addedWidth = (width() + addedShift) >> addedShift;
        return added + ((y >> addedShift) * addedWidth + (x >> addedShift)) * layer.channels;
    }
    HOST_DEVICE std::uint8_t* outputAt(int x, int y) const {
        return output + (Index{y} * width() + x) * layer.channels;
    }
    /// In simple voxels.
    Index costOfARow() const { return width() * wordsEachGroup() * layer.channels / 4096 + 1; }
};

void convolveOnCpu(const Device& device, const Convolution& work);
void convolveOnCuda(const Device& device, const Convolution& work);

} // namespace voxcaliper::kernels
