#pragma once

#include "engine/data/image.h"

/// Between the ways in which files lay out their values, and channels.
namespace voxcaliper::io {

/// The type of a file's values, which may be wider than any of ours.
struct StoredType {
    enum Class { Unsigned, Signed, Real };

    Class kind = Unsigned;
    int bytes = 1;

    bool operator==(const StoredType&) const = default;
};

StoredType storedTypeOf(PixelType type);

/// Throws Error where this many values cannot be held, and otherwise returns their bytes.
Index bytesFor(const Size3& size, Index components, Index timepoints, StoredType type);

void swapBytes(void* values, Index bytes, StoredType type);

/// Splits interleaved values; one component keeps its buffer. 64-bit integers, which NumPy saves
/// labels in, become int32 where they fit and otherwise float64. 16-bit floats become float32.
std::vector<ChannelPtr> channelsFrom(const Buffer& values, StoredType type, int components = 1);

/// Channels of one voxel, in the type that `channelsFrom` gives, to stand for those of a header.
std::vector<ChannelPtr> standIns(StoredType type, Index count);

/// Whether the type that `channelsFrom` gives depends on the values.
inline bool isNarrowed(StoredType type) {
    return type.bytes == 8 && type.kind != StoredType::Real;
}

Buffer interleave(const Image& image);

/// In float32, unless they are float64.
ChannelPtr rescaled(const Channel& channel, double slope, double intercept);

/// Gives the channels one type: float64 where they differ.
void unifyTypes(std::vector<ChannelPtr>& channels);

using Palette = std::vector<std::array<std::uint8_t, 3>>;

/// Whether it gives each index its own grey, so that looking up changes no image.
bool isGreyRamp(const Palette& palette);

/// Looks up an image of indices, which it keeps. A ramp of greys leaves it as it is.
void applyPalette(Image& image, const Palette& palette);

/// Turns and mirrors every slice as an EXIF or TIFF orientation, from 1 to 8, asks.
void applyOrientation(Image& image, int orientation);

/// The grid that `applyOrientation` leaves.
Geometry orientedGrid(const Geometry& grid, int orientation);

/// A notice if any pixel is not opaque.
std::vector<std::string> transparencyNotices(const Image& image);

} // namespace voxcaliper::io
