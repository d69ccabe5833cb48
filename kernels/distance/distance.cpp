#include "kernels/distance/distance.h"

#include "kernels/distance/transform.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::kernels {

namespace distance {
namespace {

/// One unsigned transform of the one or two that the options ask for.
struct Side {
    bool sitesAreSet;
    float sign;
    bool leavesSitesAlone;
};

template <class Measure>
void forEachSide(const Device& device, const DistanceOptions& options, const Measure& measure) {
    if (!options.isSigned) {
        measure(device, Side{options.invert, 1, false});
        return;
    }
    measure(device.share(0, 0.5), Side{options.invert, -1, false});
    measure(device.share(0.5, 1), Side{!options.invert, 1, true});
}

Index bytesOfWords(const Size3& size) {
    return wordsOfRow(size[0]) * size[1] * size[2] * Index{sizeof(RowWord)};
}

/// Of the outputs, and at most of what lies between the passes.
Index bytesPerVoxel(const Size3& size, bool wantsNearest, bool wantsKeys) {
    return 4 + (size[2] > 1 ? 8 : 0) + (wantsNearest ? 16 : 0) + (wantsKeys ? 8 : 0);
}

void pack(const Device& device, const Packing& packing) {
    (device.isCuda() ? packOnCuda : packOnCpu)(device, packing);
}

void sweep(const Device& device, const Transform& transform) {
    (device.isCuda() ? transformOnCuda : transformOnCpu)(device, transform);
}

/// Takes a mask from the host, `mostBytes` of it at a time.
void packInParts(const Device& device, const Packing& whole, Index mostBytes) {
    const Index most = std::max<Index>(1, mostBytes / whole.width);
    for (Index first = 0; first < whole.rows; first += most) {
        const Index rows = std::min(most, whole.rows - first);
        const Buffer part = device.upload(whole.mask + first * whole.width, rows * whole.width);
        pack(device.share(0, 0), {part.data<std::uint8_t>(), whole.width, rows, whole.sitesAreSet,
                                  whole.words + first * wordsOfRow(whole.width)});
    }
}

/// Measures some columns on the device, and puts them into their places on the host.
void measureSlab(const Device& device, const Transform& onHost, const Packing& packing) {
    const Index count = voxelCount(onHost.slabSize());
    std::vector<std::function<void()>> returns;
    const auto standIn = [&]<class T>(T* whole) -> T* {
        if (whole == nullptr) {
            return nullptr;
        }
        const Buffer slab = device.allocate<T>(count);
        returns.emplace_back([&, whole, slab] {
            const Buffer copy = Device().allocate<T>(count);
            slab.read(copy.data(), 0, slab.bytes());
            const auto place = [&](Index begin, Index end) {
                for (Index row = begin; row < end; ++row) {
                    const T* from = copy.data<T>() + row * onHost.columns;
                    const Index first = row * packing.width + onHost.firstColumn;
                    for (Index x = 0; x < onHost.columns; ++x) {
                        if (!onHost.leavesSitesAlone ||
                            (packing.mask[first + x] != 0) != packing.sitesAreSet) {
                            whole[first + x] = from[x];
                        }
                    }
                }
            };
            parallelFor(device.share(1, 1), packing.rows, onHost.columns, place);
        });
        return slab.data<T>();
    };
    const auto& [distances, nearest, keys] = onHost.outputs;
    Transform onDevice = onHost;
    onDevice.leavesSitesAlone = false;
    onDevice.outputs = {standIn(distances),
                        {standIn(nearest[0]), standIn(nearest[1]), standIn(nearest[2])},
                        standIn(keys)};
    sweep(device, onDevice);
    device.finish();
    for (const auto& copyBack : returns) {
        copyBack();
    }
}

} // namespace
} // namespace distance

void distanceTransform(const Device& device, const std::uint8_t* mask, const Size3& size,
                       const Vec3& spacing, const DistanceOptions& options,
                       const DistanceOutputs& outputs) {
    using namespace distance;
    const Weights weights = integerWeights(options.whole[0] > 0 ? options.whole : size, spacing);
    const Buffer words = device.allocateBytes(bytesOfWords(size));
    forEachSide(device, options, [&](const Device& part, const Side& side) {
        pack(part.share(0, 0.05), {mask, static_cast<int>(size[0]), size[1] * size[2],
                                   side.sitesAreSet, words.data<RowWord>()});
        sweep(part.share(0.05, 1), {words.data<RowWord>(), size, weights, 0, size[0], outputs,
                                    side.sign, side.leavesSitesAlone});
    });
}

Index distanceTransformBytes(const Size3& size, bool wantsNearest) {
    return distance::bytesOfWords(size) +
           voxelCount(size) * (1 + distance::bytesPerVoxel(size, wantsNearest, false));
}

void distanceTransformInSlabs(const Device& device, const std::uint8_t* mask, const Size3& size,
                              const Vec3& spacing, const DistanceOptions& options,
                              const DistanceOutputs& outputs, Index mostBytes) {
    using namespace distance;
    const Weights weights = integerWeights(size, spacing);
    const Buffer words = device.allocateBytes(bytesOfWords(size));
    const Index rows = size[1] * size[2];
    const Index spare = mostBytes - words.bytes();
    const Index fitting =
        spare / rows / bytesPerVoxel(size, outputs.nearest[0] != nullptr, outputs.keys != nullptr);
    const auto columns =
        static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(fitting, 1)));
    forEachSide(device, options, [&](const Device& part, const Side& side) {
        const Packing packing{mask, static_cast<int>(size[0]), rows, side.sitesAreSet,
                              words.data<RowWord>()};
        packInParts(part, packing, spare);
        const auto shareAt = [&](Index x) { return static_cast<double>(x) / packing.width; };
        for (Index first = 0; first < size[0]; first += columns) {
            const Index end = std::min(first + columns, size[0]);
            measureSlab(part.share(shareAt(first), shareAt(end)),
                        {packing.words, size, weights, static_cast<int>(first), end - first,
                         outputs, side.sign, side.leavesSitesAlone},
                        packing);
        }
    });
}

} // namespace voxcaliper::kernels
