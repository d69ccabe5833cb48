#include "kernels/stereology/stereology.h"

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/voxel_loops.cuh"

#include <cmath>
#include <numbers>

namespace voxcaliper::kernels {

namespace stereology {
namespace {

using Count = unsigned long long;
using Floats = std::array<float, 3>;

struct Corners {
    Place size;

    /// The bits of the four voxels at this x, in the places of the higher x.
    HOST_DEVICE unsigned halfAt(const std::uint8_t* mask, int x, const Place& corner) const {
        unsigned code = 0;
        unrolled<4>([&](int bit) {
            const int y = corner[1] - 1 + bit % 2;
            const int z = size[2] > 1 ? corner[2] - 1 + bit / 2 : 0;
            if (x >= 0 && x < size[0] && y >= 0 && y < size[1] && z >= 0 && z < size[2]) {
                code |= unsigned{mask[(Index{z} * size[1] + y) * size[0] + x]} << (2 * bit + 1);
            }
        });
        return code;
    }
    HOST_DEVICE unsigned codeAt(const std::uint8_t* mask, const Place& corner) const {
        return halfAt(mask, corner[0] - 1, corner) >> 1 | halfAt(mask, corner[0], corner);
    }
};

struct WriteCodes {
    Corners corners;
    const std::uint8_t* mask;
    std::uint8_t* codes;

    HOST_DEVICE void operator()(const Place& corner, Index i) const {
        const unsigned code = corners.codeAt(mask, corner);
        codes[i] = code == 255 ? 0 : code;
    }
};

/// Eight times a corner's share of vertices - edges + faces - cubes.
HOST_DEVICE int eulerShareOf(unsigned code) {
    int edges = 0;
    for (const unsigned half : {0x0fU, 0x33U, 0x55U}) {
        edges += ((code & half) != 0 ? 1 : 0) + ((code & ~half) != 0 ? 1 : 0);
    }
    const int faces = countBits((code | code >> 1) & 0x55) + countBits((code | code >> 2) & 0x33) +
                      countBits((code | code >> 4) & 0x0f);
    return 8 - 4 * edges + 2 * faces - countBits(code);
}

struct AddEuler {
    Corners corners;
    const std::uint8_t* mask;
    const std::uint8_t* region;
    Count* sums;

    HOST_DEVICE void operator()(Strand strand) const {
        Index whole = 0;
        Index inner = 0;
        strand.each([&](const Place& corner, Index) {
            const unsigned code = corners.codeAt(mask, corner);
            if (const int share = code == 0 || code == 255 ? 0 : eulerShareOf(code); share != 0) {
                whole += share;
                inner += corners.codeAt(region, corner) == 255 ? share : 0;
            }
        });
        if (whole != 0 || inner != 0) {
            shared::add(sums[0], static_cast<Count>(whole));
            shared::add(sums[1], static_cast<Count>(inner));
        }
    }
};

/// A square bundle of parallel lines, in voxels.
struct Bundle {
    Floats start;
    Floats step;
    std::array<Floats, 2> aside;
};

struct Trace {
    const std::uint8_t* mask;
    const std::uint8_t* region;
    Size3 size;
    const Bundle* bundles;
    int side;
    int steps;
    /// The crossings and the steps of each bundle.
    Count* counts;

    /// 0 or 1; -1 outside the region. It is linear between voxels, since their corners would favour
    /// the axes.
    HOST_DEVICE int phaseAt(const Floats& at) const {
        Voxel low{};
        Voxel nearest{};
        Floats share{};
        for (int axis = 0; axis < 3; ++axis) {
            if (at[axis] < 0 || at[axis] >= static_cast<float>(size[axis] - 1)) {
                return -1;
            }
            low[axis] = static_cast<Index>(at[axis]);
            share[axis] = at[axis] - static_cast<float>(low[axis]);
            nearest[axis] = low[axis] + (share[axis] < 0.5F ? 0 : 1);
        }
        if (region[linearIndex(size, nearest)] == 0) {
            return -1;
        }
        const std::uint8_t* first = mask + linearIndex(size, low);
        const auto mix = [](float a, float b, float part) { return a + (b - a) * part; };
        const auto inRow = [&](Index y, Index z) {
            const std::uint8_t* row = first + linearIndex(size, {0, y, z});
            return mix(row[0], row[1], share[0]);
        };
        return mix(mix(inRow(0, 0), inRow(1, 0), share[1]), mix(inRow(0, 1), inRow(1, 1), share[1]),
                   share[2]) > 0.5F
                   ? 1
                   : 0;
    }

    HOST_DEVICE void operator()(Index line) const {
        const Voxel own = voxelAt({side, side, 1}, line);
        const Bundle bundle = bundles[own[2]];
        Count crossings = 0;
        Count taken = 0;
        for (int i = 0, last = -1; i < steps; ++i) {
            Floats at{};
            for (int axis = 0; axis < 3; ++axis) {
                at[axis] = bundle.start[axis] + bundle.aside[0][axis] * static_cast<float>(own[0]) +
                           bundle.aside[1][axis] * static_cast<float>(own[1]) +
                           bundle.step[axis] * static_cast<float>(i);
            }
            const int phase = phaseAt(at);
            taken += phase >= 0 && last >= 0 ? 1 : 0;
            crossings += phase + last == 1 ? 1 : 0;
            last = phase;
        }
        shared::add(counts[2 * own[2]], crossings);
        shared::add(counts[2 * own[2] + 1], taken);
    }
};

struct NearBorder {
    const float* values;
    Place first;
    Place size;
    Floats spacing;
    std::uint8_t* marks;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        bool isNear = false;
        unrolled<3>([&](int axis) {
            const int at = first[axis] + place[axis];
            const int voxels = std::min(at, size[axis] - 1 - at);
            isNear |=
                size[axis] > 1 && values[i] > (static_cast<float>(voxels) + 0.5F) * spacing[axis];
        });
        marks[i] = isNear ? 1 : 0;
    }
};

struct MarkBlend {
    const float* maps;
    const Blend* slices;
    Place size;
    int axis;
    std::uint8_t* mask;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        const Blend blend = slices[axis == 2 ? place[2] : axis == 1 ? place[1] : place[0]];
        const Index width = axis == 0 ? size[1] : size[0];
        const Index area = width * (axis == 2 ? size[1] : size[2]);
        const float* own =
            maps + (axis == 2 ? place[1] : place[2]) * width + (axis == 0 ? place[1] : place[0]);
        mask[i] = blend.first >= 0 && own[blend.first * area] * (1 - blend.share) +
                                              own[blend.second * area] * blend.share <
                                          0
                      ? 1
                      : 0;
    }
};

} // namespace
} // namespace stereology

void codeCorners(const Device& device, const std::uint8_t* mask, const Size3& size,
                 std::uint8_t* codes) {
    forEachVoxel(device, "finding surfaces", cornerGridOf(size),
                 stereology::WriteCodes{{placeOf(size)}, mask, codes}, 4);
}

EulerNumbers eulerNumbersOf(const Device& device, const std::uint8_t* mask,
                            const std::uint8_t* region, const Size3& size) {
    using namespace stereology;
    const Buffer sums = device.zeroedBytes(2 * sizeof(Count));
    forEachStrand(device, "counting loops", cornerGridOf(size), 128,
                  AddEuler{{placeOf(size)}, mask, region, sums.data<Count>()}, 4);
    const std::vector<Index> eighths = device.download<Index>(sums);
    return {static_cast<double>(eighths[0]) / 8, static_cast<double>(eighths[1]) / 8};
}

std::vector<Intercepts> interceptsOf(const Device& device, const std::uint8_t* mask,
                                     const std::uint8_t* region, const Size3& size,
                                     const Vec3& spacing, const std::array<Voxel, 2>& box) {
    using namespace stereology;
    constexpr int directions = 256;
    double across = 0;
    for (int axis = 0; axis < 3; ++axis) {
        across = std::hypot(across,
                            static_cast<double>(box[1][axis] - box[0][axis] + 1) * spacing[axis]);
    }
    const double step = std::max(finestSpacingOf(size, spacing), across / 8192);
    const int steps = static_cast<int>(across / step) + 2;
    const int side = std::clamp(static_cast<int>(std::sqrt(2e5 / steps)), 16, 48);
    std::vector<Intercepts> all(directions);
    std::vector<Bundle> bundles(directions);
    for (int i = 0; i < directions; ++i) {
        // A Fibonacci spiral. Each bundle is also shifted by its own share of the gap between
        // lines.
        const double z = (i + 0.5) / directions;
        const double flat = std::sqrt(1 - z * z);
        const double turn = 2 * std::numbers::pi * i * std::numbers::phi;
        const Vec3 way = all[i].direction = {flat * std::cos(turn), flat * std::sin(turn), z};
        const Vec3 right{-std::sin(turn), std::cos(turn), 0};
        const Vec3 up{z * std::cos(turn), z * std::sin(turn), -flat};
        const auto shift = [&](double irrational) {
            return std::fmod(i * irrational, 1.0) / side - 0.5;
        };
        for (int axis = 0; axis < 3; ++axis) {
            const auto inVoxels = [&](double length) {
                return static_cast<float>(length / spacing[axis]);
            };
            bundles[i].start[axis] =
                static_cast<float>(box[0][axis] + box[1][axis]) / 2 +
                inVoxels(across * (right[axis] * shift(std::numbers::sqrt2) +
                                   up[axis] * shift(std::numbers::sqrt3) - way[axis] / 2));
            bundles[i].step[axis] = inVoxels(way[axis] * step);
            bundles[i].aside[0][axis] = inVoxels(right[axis] * across / side);
            bundles[i].aside[1][axis] = inVoxels(up[axis] * across / side);
        }
    }
    const Buffer uploaded = device.upload(bundles);
    const Buffer sums = device.zeroedBytes(Index{sizeof(Count)} * 2 * directions);
    forEach(device, "tracing lines", Index{directions} * side * side,
            Trace{mask, region, size, uploaded.data<Bundle>(), side, steps, sums.data<Count>()},
            Index{8} * steps);
    const std::vector<Count> counts = device.download<Count>(sums);
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i].crossingsPerLength =
            static_cast<double>(counts[2 * i]) / (static_cast<double>(counts[2 * i + 1]) * step);
    }
    return all;
}

void markNearBorder(const Device& device, const float* values, const VoxelBox& box,
                    const Size3& size, const Vec3& spacing, std::uint8_t* marks) {
    const stereology::Floats sides{static_cast<float>(spacing[0]), static_cast<float>(spacing[1]),
                                   static_cast<float>(spacing[2])};
    forEachVoxel(device, "marking the border", box.size(),
                 stereology::NearBorder{values, placeOf(box.low), placeOf(size), sides, marks});
}

void markBlended(const Device& device, const float* maps, const std::vector<Blend>& slices,
                 int axis, const Size3& size, std::uint8_t* mask) {
    const Buffer uploaded = device.upload(slices);
    forEachVoxel(device, "filling a region", size,
                 stereology::MarkBlend{maps, uploaded.data<Blend>(), placeOf(size), axis, mask}, 2);
}

} // namespace voxcaliper::kernels
