#pragma once

#include "kernels/distance/parabola.h"
#include "kernels/distance/transform.h"

#include <algorithm>
#include <cmath>
#include <numeric>

/// What the passes read and write, and their order. A back end supplies only the loops.
namespace voxcaliper::kernels::distance {

/// Keys for the y pass, worked out from the x pass's words as they are read.
template <class Key>
struct RowKeys {
    const RowWord* words;
    int wordsPerRow;
    int firstColumn;
    Key weight;

    static RowKeys of(const Transform& transform, std::int64_t weight) {
        return {transform.words, transform.heldWords, transform.firstColumn,
                static_cast<Key>(weight)};
    }
    HOST_DEVICE const RowWord& word(Index row, int x) const {
        return words[row * wordsPerRow + (x >> 5)];
    }
    HOST_DEVICE Key keyOfStep(int step) const {
        const int length = step < 0 ? -step : step;
        return length < maxAxisLength ? weight * length * length : noSite<Key>;
    }
    HOST_DEVICE Key operator()(Index row, Index column) const {
        const int x = firstColumn + static_cast<int>(column);
        return keyOfStep(stepToSite(word(row, x), x));
    }
};

/// Keys for the z pass. The y pass counts in larger units, which often keeps it to 32 bits.
template <class Stored, class Key>
struct SliceKeys {
    const Stored* keys;
    Index sliceVoxels;
    Key scale;

    HOST_DEVICE Key operator()(Index slice, Index column) const {
        const Stored key = keys[slice * sliceVoxels + column];
        return key == noSite<Stored> ? noSite<Key> : key * scale;
    }
};

template <class Key>
struct StoreKey {
    Key* keys;

    HOST_DEVICE void operator()(Index voxel, Key key) const { keys[voxel] = key; }
};

template <class Key>
struct StoreDistance {
    float* distance;
    double unit;
    float sign;
    bool leavesSitesAlone;

    // The one double operation per voxel rounds the square just once, so that two voxels of
    // 2.5 mm measure exactly 5.
    HOST_DEVICE float operator()(Key key) const {
        const auto squared = static_cast<float>(static_cast<double>(key) * unit);
        // The card takes a slow path to the root of 0.
        const float root = std::sqrt(key == 0 ? 1 : squared);
        return sign * (key == noSite<Key> ? std::numeric_limits<float>::infinity()
                       : key == 0         ? 0
                                          : root);
    }
    HOST_DEVICE void operator()(Index voxel, Key key) const {
        if (key != 0 || !leavesSitesAlone) {
            distance[voxel] = (*this)(key);
        }
    }
};

/// Fills `DistanceOutputs::keys`.
template <class Key>
struct StoreExactKey {
    std::int64_t* keys;
    std::int64_t scale;
    bool leavesSitesAlone;

    HOST_DEVICE void operator()(Index voxel, Key key) const {
        if (key != 0 || !leavesSitesAlone) {
            keys[voxel] = key == noSite<Key> ? noSite<std::int64_t> : key * scale;
        }
    }
};

/// One envelope pass. `source(group * length + position, column)` gives the keys.
template <class Key, class Source, class Sink>
struct Pass {
    Lines lines;
    Key weight;
    Source source;
    Sink sink;
    /// Optional: the position along the line that each voxel's key came from.
    std::uint16_t* owners;
    /// Optional, for the last pass.
    StoreExactKey<Key> exact;
    /// Of all passes, in the units of `Weights`.
    std::int64_t largestKey;

    HOST_DEVICE void put(Index voxel, Key key) const {
        sink(voxel, key);
        if (exact.keys != nullptr) {
            exact(voxel, key);
        }
    }
};

/// Follows each pass's choice back from z to x.
struct TraceNearest {
    Transform transform;
    RowKeys<std::int32_t> rows;
    const std::uint16_t* ownersY;
    const std::uint16_t* ownersZ;

    HOST_DEVICE void operator()(Index voxel) const {
        const Size3 size = transform.slabSize();
        const Index inSlice = voxel % (size[0] * size[1]);
        const int x = transform.firstColumn + static_cast<int>(inSlice % size[0]);
        if (transform.leavesSitesAlone && stepToSite(rows.word(voxel / size[0], x), x) == 0) {
            return;
        }
        const int z = ownersZ != nullptr ? ownersZ[voxel] : 0;
        const int y = ownersY[z * size[0] * size[1] + inSlice];
        const int siteX = x + stepToSite(rows.word(z * size[1] + y, x), x);
        const bool exists = siteX >= 0 && siteX < transform.size[0];
        transform.outputs.nearest[0][voxel] = exists ? siteX : -1;
        transform.outputs.nearest[1][voxel] = exists ? y : -1;
        transform.outputs.nearest[2][voxel] = exists ? z : -1;
    }
};

/// `Loops` has `sweep(device, pass)` and `trace(device, count, traceNearest)`.
template <class Loops, class SliceKey, class VolumeKey>
void runPassesWithKeys(const Device& device, const Transform& transform, std::int64_t sliceScale) {
    const Size3 size = transform.slabSize();
    const auto& weights = transform.weights.perAxis;
    const Index count = voxelCount(size);
    const bool isVolume = size[2] > 1;
    const bool wantsNearest = transform.outputs.nearest[0] != nullptr;
    const std::int64_t largest = largestKey(transform.size, weights);

    const Buffer ownersY = wantsNearest ? device.allocate<std::uint16_t>(count) : Buffer();
    const Buffer ownersZ =
        wantsNearest && isVolume ? device.allocate<std::uint16_t>(count) : Buffer();

    const auto sweepY = [&]<class Sink>(const Device& part, const Sink& sink) {
        Loops::sweep(part, Pass<SliceKey, RowKeys<SliceKey>, Sink>{
                               linesAlong(size, 1),
                               static_cast<SliceKey>(weights[1] / sliceScale),
                               RowKeys<SliceKey>::of(transform, weights[0] / sliceScale),
                               sink,
                               ownersY.data<std::uint16_t>(),
                               {isVolume ? nullptr : transform.outputs.keys, sliceScale,
                                transform.leavesSitesAlone},
                               largest});
    };
    if (isVolume) {
        // The CPU reads whole lines before it writes them, so the keys can wait in the output.
        const bool isInPlace =
            !device.isCuda() && sizeof(SliceKey) == sizeof(float) && !transform.leavesSitesAlone;
        const Buffer own = isInPlace ? Buffer() : device.allocate<SliceKey>(count);
        SliceKey* keys = isInPlace ? reinterpret_cast<SliceKey*>(transform.outputs.distance)
                                   : own.data<SliceKey>();
        sweepY(device.share(0, 0.5), StoreKey<SliceKey>{keys});
        Loops::sweep(device.share(0.5, 0.95),
                     Pass<VolumeKey, SliceKeys<SliceKey, VolumeKey>, StoreDistance<VolumeKey>>{
                         linesAlong(size, 2),
                         static_cast<VolumeKey>(weights[2]),
                         {keys, size[0] * size[1], static_cast<VolumeKey>(sliceScale)},
                         {transform.outputs.distance, transform.weights.unit, transform.sign,
                          transform.leavesSitesAlone},
                         ownersZ.data<std::uint16_t>(),
                         {transform.outputs.keys, 1, transform.leavesSitesAlone},
                         largest});
    } else {
        sweepY(device.share(0, 0.95),
               StoreDistance<SliceKey>{transform.outputs.distance,
                                       transform.weights.unit * static_cast<double>(sliceScale),
                                       transform.sign, transform.leavesSitesAlone});
    }
    if (wantsNearest) {
        Loops::trace(device.share(0.95, 1), count,
                     TraceNearest{transform, RowKeys<std::int32_t>::of(transform, 0),
                                  ownersY.data<std::uint16_t>(), ownersZ.data<std::uint16_t>()});
    }
}

/// Runs the passes with the narrowest keys that hold every distance in the image.
template <class Loops>
void runPasses(const Device& device, const Transform& transform) {
    const auto& weights = transform.weights.perAxis;
    const std::int64_t sliceScale = std::max<std::int64_t>(1, std::gcd(weights[0], weights[1]));
    if (largestKey(transform.size, weights) <= largestNarrowKey) {
        runPassesWithKeys<Loops, std::int32_t, std::int32_t>(device, transform, sliceScale);
    } else if (largestKey(transform.size, {weights[0] / sliceScale, weights[1] / sliceScale, 0}) <=
               largestNarrowKey) {
        runPassesWithKeys<Loops, std::int32_t, std::int64_t>(device, transform, sliceScale);
    } else {
        runPassesWithKeys<Loops, std::int64_t, std::int64_t>(device, transform, sliceScale);
    }
}

} // namespace voxcaliper::kernels::distance
