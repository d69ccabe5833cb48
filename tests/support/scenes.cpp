#include "tests/support/scenes.h"

#include "kernels/gaussian/gaussian.h"

#include "kernels/runtime/parallel.h"
#include <random>

namespace voxcaliper::testing {

Geometry gridOf(const Size3& size, const Vec3& spacing) {
    return {.size = size, .spacing = spacing, .spacingIsKnown = {true, true, true}, .unit = "mm"};
}

std::vector<float> noise(Index count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random() >> 8) * 0x1p-24F; });
    return values;
}

Mask randomMask(const Size3& size, double backgroundShare, unsigned seed) {
    Mask mask(voxelCount(size));
    std::ranges::transform(noise(voxelCount(size), seed), mask.begin(),
                           [=](float value) { return value >= backgroundShare; });
    return mask;
}

std::vector<float> blurredNoise(const Size3& size, unsigned seed, const Device& device) {
    const Buffer input = device.upload(noise(voxelCount(size), seed));
    const Buffer blurred = device.allocate<float>(voxelCount(size));
    kernels::gaussian(device, input.data<float>(), size, {1, 1, 1}, 6, blurred.data<float>());
    return device.download<float>(blurred);
}

Mask blobs(const Size3& size, unsigned seed, const Device& device) {
    Mask mask(voxelCount(size));
    std::ranges::transform(blurredNoise(size, seed, device), mask.begin(),
                           [](float value) { return value > 0.5F; });
    return mask;
}

namespace {

float coveredShare(const Geometry& grid, const Disc& disc, const Voxel& voxel) {
    const auto depthAt = [&](const Vec3& index) {
        return disc.radius - length(grid.positionOf(index) - grid.positionOf(disc.centre));
    };
    if (const double depth = depthAt(asPoint(voxel)); std::abs(depth) > length(grid.spacing) / 2) {
        return depth > 0 ? 1 : 0;
    }
    const Size3 parts = grid.isVolume() ? Size3{3, 3, 7} : Size3{8, 8, 1};
    float inside = 0;
    for (Index i = 0; i < voxelCount(parts); ++i) {
        Vec3 index = asPoint(voxel);
        for (int axis = 0; axis < 3; ++axis) {
            index[axis] += (asPoint(voxelAt(parts, i))[axis] + 0.5) / asPoint(parts)[axis] - 0.5;
        }
        inside += depthAt(index) > 0 ? 1 : 0;
    }
    return inside / static_cast<float>(voxelCount(parts));
}

} // namespace

std::vector<float> paintDiscs(const Geometry& grid, const std::vector<Disc>& discs,
                              const Finish& finish) {
    std::vector<float> values(voxelCount(grid.size), finish.background);
    for (const Disc& disc : discs) {
        Voxel low{};
        Size3 box{};
        for (int axis = 0; axis < 3; ++axis) {
            const double reach = disc.radius / grid.spacing[axis] + 2;
            low[axis] = std::max(Index{0}, static_cast<Index>(disc.centre[axis] - reach));
            box[axis] = std::min(grid.size[axis], static_cast<Index>(disc.centre[axis] + reach)) -
                        low[axis];
        }
        for (Index i = 0; i < voxelCount(box); ++i) {
            const Voxel step = voxelAt(box, i);
            const Voxel voxel{low[0] + step[0], low[1] + step[1], low[2] + step[2]};
            float& value = values[linearIndex(grid.size, voxel)];
            value += coveredShare(grid, disc, voxel) * (disc.value - value);
        }
    }
    std::mt19937 random(finish.seed);
    std::normal_distribution<float> normal;
    for (float& value : values) {
        value += finish.noise * normal(random);
    }
    std::vector<float> blurred(values.size());
    kernels::gaussian({}, values.data(), grid.size, grid.spacing, finish.blur, blurred.data());
    return blurred;
}

std::vector<Disc> jitteredDiscs(const Geometry& grid, double pitch, const ValueRange& radii,
                                unsigned seed) {
    const int axes = grid.isVolume() ? 3 : 2;
    Size3 cells{1, 1, 1};
    for (int axis = 0; axis < axes; ++axis) {
        cells[axis] = static_cast<Index>(asPoint(grid.size)[axis] * grid.spacing[axis] / pitch);
    }
    const std::vector<float> chance = noise(4 * voxelCount(cells), seed);
    std::vector<Disc> discs;
    for (Index i = 0; i < voxelCount(cells); ++i) {
        Disc disc{{}, std::lerp(radii.low, radii.high, chance[4 * i + 3])};
        for (int axis = 0; axis < axes; ++axis) {
            const double place = asPoint(voxelAt(cells, i))[axis] + 0.5;
            disc.centre[axis] =
                (place + (chance[4 * i + axis] - 0.5) / 7) * pitch / grid.spacing[axis];
        }
        discs.push_back(disc);
    }
    return discs;
}

Image hundredOrgans(bool asLabels) {
    const Geometry grid = gridOf({512, 512, 300}, {0.8, 0.8, 1.5});
    constexpr Size3 cells{5, 5, 4};
    const std::vector<float> shapes = noise(4 * voxelCount(cells), 5);
    Mask values(voxelCount(grid.size));
    parallelFor({}, std::ssize(values), 20, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Voxel voxel = voxelAt(grid.size, i);
            Voxel cell{};
            Vec3 within{};
            for (int axis = 0; axis < 3; ++axis) {
                cell[axis] = voxel[axis] * cells[axis] / grid.size[axis];
                within[axis] =
                    2.0 * static_cast<double>(voxel[axis] * cells[axis] % grid.size[axis]) /
                        static_cast<double>(grid.size[axis]) -
                    1;
            }
            const Index organ = linearIndex(cells, cell);
            const auto [x, y, z] = within;
            const float* own = &shapes[4 * organ];
            const double lumps =
                1.08 + 0.3 * own[3] +
                0.2 * (own[0] * x * y + own[1] * y * z + own[2] * x * (2 * z * z - 1));
            const double value = 255 * std::max(0.0, 1 - 0.85 * lumps * length(within));
            values[i] = static_cast<std::uint8_t>(!asLabels    ? value
                                                  : value > 60 ? static_cast<double>(organ + 1)
                                                               : 0);
        }
    });
    return imageOf(grid, values, asLabels ? Content::Labels : Content::Intensity);
}

std::vector<std::uint8_t> asBytes(const std::vector<float>& values) {
    std::vector<std::uint8_t> bytes(values.size());
    std::ranges::transform(values, bytes.begin(), [](float value) {
        return static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F)));
    });
    return bytes;
}

} // namespace voxcaliper::testing
