#include "kernels/registration/descriptors.h"

#include "kernels/gaussian/gaussian.h"
#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace describing {
namespace {

constexpr const char* activity = "describing structure";

/// The twelve pairs lie along six directions, two along each. So each direction's differences are
/// smoothed once, and read at both pairs' first patches.
constexpr int directions = 6;

struct Pairs {
    std::array<Place, directions> steps;
    std::array<std::array<Place, 2>, directions> firsts;
};

/// In a volume, the edges of the octahedron of a voxel's face neighbours. In a picture, the edges
/// of their square, and the spokes to all eight neighbours.
Pairs pairsFor(bool isVolume) {
    Pairs pairs{};
    int made = 0;
    const auto add = [&](const Place& from, const Place& to, const Place& otherFrom) {
        pairs.steps[made] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
        pairs.firsts[made++] = {from, otherFrom};
    };
    for (int axis = 0; axis < (isVolume ? 3 : 1); ++axis) {
        for (const int side : {-1, 1}) {
            Place from{};
            Place to{};
            from[axis] = 1;
            to[(axis + 1) % 3] = side;
            add(from, to, {-to[0], -to[1], -to[2]});
        }
    }
    for (const Place& to : {Place{1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {1, -1, 0}}) {
        if (!isVolume) {
            add({}, to, {-to[0], -to[1], 0});
        }
    }
    return pairs;
}

struct Neighbours {
    Place size;

    HOST_DEVICE Index at(const Place& place, const Place& step) const {
        const auto along = [&](int axis) {
            return std::min(std::max(place[axis] + step[axis], 0), size[axis] - 1);
        };
        return (Index{along(2)} * size[1] + along(1)) * size[0] + along(0);
    }

    /// Calls `use(k, value)` for a stretch of voxels along x, with the value at that step from
    /// each.
    template <class Use>
    HOST_DEVICE void read(const float* values, const Place& first, int count, const Place& step,
                          const Use& use) const {
        const float* row = values + at({0, first[1], first[2]}, {0, step[1], step[2]});
        const int x = first[0] + step[0];
        const int begin = std::min(std::max(-x, 0), count);
        const int end = std::max(std::min(size[0] - x, count), begin);
        for (int k = 0; k < begin; ++k) {
            use(k, row[0]);
        }
        for (int k = begin; k < end; ++k) {
            use(k, row[x + k]);
        }
        for (int k = end; k < count; ++k) {
            use(k, row[size[0] - 1]);
        }
    }
};

struct Normalise {
    Pixels input;
    double low;
    double scale;
    float* output;

    HOST_DEVICE void operator()(Index i) const {
        const double share = (valueAt(input, i) - low) * scale;
        output[i] = share > 0 ? static_cast<float>(std::min(share, 16.0)) : 0;
    }
};

struct Differ {
    const float* values;
    Neighbours neighbours;
    Place step;
    float* squares;

    template <int Most>
    HOST_DEVICE void run(const Place& first, Index index, int count) const {
        const float* __restrict own = values + index;
        float* __restrict output = squares + index;
        neighbours.read(values, first, count, step, [&](int k, float other) {
            output[k] = (own[k] - other) * (own[k] - other);
        });
    }
};

struct Describe {
    std::array<const float*, directions> distances;
    Neighbours neighbours;
    Pairs pairs;
    float faintest;
    Descriptor* output;

    template <int Most>
    HOST_DEVICE void run(const Place& first, Index index, int count) const {
        float apart[Descriptor::count][Most];
        unrolled<Descriptor::count>([&](auto pair) {
            neighbours.read(distances[pair / 2], first, count, pairs.firsts[pair / 2][pair % 2],
                            [&](int k, float distance) { apart[pair][k] = distance; });
        });
        std::uint32_t words[3][Most];
        for (int k = 0; k < count; ++k) {
            float least = apart[0][k];
            float sum = 0;
            unrolled<Descriptor::count>([&](auto pair) {
                least = std::min(least, apart[pair][k]);
                sum += apart[pair][k];
            });
            const float usual = sum / Descriptor::count - least + faintest;
            unrolled<3>([&](auto word) {
                std::uint32_t bytes = 0;
                unrolled<4>([&](auto byte) {
                    const float excess = apart[4 * word + byte][k] - least;
                    bytes |= static_cast<std::uint32_t>(
                                 static_cast<int>(255 * excess / (excess + usual)))
                             << 8 * byte;
                });
                words[word][k] = bytes;
            });
        }
        for (int k = 0; k < count; ++k) {
            reinterpret_cast<Pack<std::uint32_t>*>(output)[index + k] = {
                {words[0][k], words[1][k], words[2][k], 0}};
        }
    }
};

} // namespace
} // namespace describing

void normalise(const Device& device, const Pixels& pixels, const ValueRange& range, float* output) {
    forEach(device, describing::activity, pixels.count,
            describing::Normalise{pixels, range.low, 1 / (range.high - range.low), output});
}

void describe(const Device& device, const float* values, const Size3& size, float faintest,
              Descriptor* output) {
    using namespace describing;
    constexpr double patchSigma = 0.65;

    const Neighbours neighbours{placeOf(size)};
    Describe element{{}, neighbours, pairsFor(size[2] > 1), faintest, output};
    const Buffer squares = device.allocate<float>(voxelCount(size));
    std::array<Buffer, directions> distances;
    for (int i = 0; i < directions; ++i) {
        forEachStretch(device, activity, size,
                       Differ{values, neighbours, element.pairs.steps[i], squares.data<float>()});
        distances[i] = device.allocate<float>(voxelCount(size));
        gaussian(device, squares.data<float>(), size, {1, 1, 1}, patchSigma,
                 distances[i].data<float>());
        element.distances[i] = distances[i].data<float>();
    }
    forEachStretch(device, activity, size, element, 12);
}

} // namespace voxcaliper::kernels
