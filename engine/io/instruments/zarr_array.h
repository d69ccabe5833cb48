#pragma once

#include "engine/io/instruments/scenes.h"
#include "engine/io/json.h"

namespace voxcaliper::io::zarr {

using Shape = std::vector<Index>;

/// How a chunk becomes bytes.
struct Codecs {
    /// The array's axes as they are stored, the slowest first.
    std::vector<std::size_t> order;
    bool isBigEndian = false;
    /// Compressors and checksums, in the order in which they were applied.
    std::vector<std::string> steps;
};

/// `axes` has one of the letters x, y, z, c and t for each entry.
inline Index along(const std::string& axes, const Shape& shape, char axis, Index otherwise = 1) {
    return axes.find(axis) == std::string::npos ? otherwise : shape[axes.find(axis)];
}

inline Size3 inSpace(const std::string& axes, const Shape& shape) {
    return {along(axes, shape, 'x'), along(axes, shape, 'y'), along(axes, shape, 'z')};
}

/// An array of Zarr 2 or 3.
struct Array {
    std::filesystem::path folder;
    Shape shape;
    /// Of what one file holds, and of the chunks in it, which differ in a shard.
    Shape fileShape;
    Shape chunkShape;
    StoredType type;
    /// The bytes of a value in a chunk that is missing.
    std::string fill;
    Codecs codecs;
    /// Of a shard's index.
    std::optional<Codecs> indexCodecs;
    bool hasIndexAtStart = false;
    std::string keyPrefix;
    std::string separator;
    /// Empty unless every axis has one.
    std::vector<std::string> axisNames;

    /// From `.zarray` or `zarr.json`. Throws Error for what is damaged or cannot be read.
    static Array of(const std::filesystem::path& folder, const Json& description);

    /// Into a buffer for each channel from the first on.
    void read(const Device& device, const std::string& axes, int time, const VoxelBox& box,
              Index firstChannel, const std::vector<char*>& channels) const;
};

} // namespace voxcaliper::io::zarr
