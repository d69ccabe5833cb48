#include "kernels/circles/pyramid.h"

#include <numbers>

namespace voxcaliper::kernels::hough {

namespace {

constexpr float cellsPerRadius = 8;
/// In pitches.
constexpr double blur = 1.1;

Band bandOf(const Level& level, int dimensions, float radius, float sign) {
    const float cell = std::max(1.0F, radius / cellsPerRadius);
    Band band{.radius = radius, .sign = sign, .stepLength = cell, .grid = {nullptr, {1, 1, 1}}};
    double voxelSize = 1;
    for (int axis = 0; axis < dimensions; ++axis) {
        band.cellsPerLength[axis] = 1 / std::max(cell, level.spacing[axis]);
        band.cellsPerVoxel[axis] = level.spacing[axis] * band.cellsPerLength[axis];
        // The centre of an object that the border cuts may lie outside.
        const float padding =
            FindCentre<2>::margin + std::ceil(radius / 2 * band.cellsPerLength[axis]);
        band.firstCell[axis] = padding + 0.5F;
        band.grid.size[axis] = static_cast<int>(
            static_cast<float>(level.size[axis]) * band.cellsPerVoxel[axis] + 2 * padding + 1);
        voxelSize *= level.spacing[axis];
    }
    const double voxels = radius / std::pow(voxelSize, 1.0 / dimensions);
    band.wholeRim =
        static_cast<float>(2 * std::numbers::pi * voxels * (dimensions == 2 ? 1 : 2 * voxels));
    return band;
}

Level levelOf(const CircleImage& image, int dimensions, double pitch) {
    Level level{pitch, image.size, {1, 1, 1}, {1, 1, 1}, {}, {1, 1, 1}};
    for (int axis = 0; axis < dimensions; ++axis) {
        int& factor = level.factor[axis];
        while (factor * image.spacing[axis] < 0.7 * pitch) {
            factor *= 2;
        }
        level.size[axis] = divideRoundingUp(image.size[axis], factor);
        level.spacing[axis] = static_cast<float>(factor * image.spacing[axis] / pitch);
        // With less blur across thick slices, gradients would lean towards the thin axes.
        level.sigma[axis] = blur * std::max(1.0 / level.spacing[axis], 0.5);
    }
    return level;
}

} // namespace

std::vector<Level> planLevels(const CircleImage& image, const CircleSearch& search) {
    const int dimensions = image.isVolume() ? 3 : 2;
    // As powers of two. A coarser level has only the top one, since the finer ones cover the rest.
    constexpr int lowestOctave = 1;
    static_assert(1 << lowestOctave == smallestCircleRadius);
    const int topOctave = dimensions == 2 ? 5 : 4;
    const double finest = image.finestSpacing();
    std::vector<Level> levels;
    for (int halvings = 0;
         halvings == 0 || std::ldexp(finest, halvings + topOctave) <= search.maxRadius;
         ++halvings) {
        Level level = levelOf(image, dimensions, std::ldexp(finest, halvings));
        if (*std::min_element(level.size.begin(), level.size.begin() + dimensions) < 3) {
            break;
        }
        for (int octave = halvings == 0 ? lowestOctave : topOctave; octave <= topOctave; ++octave) {
            const auto radius = static_cast<float>(1 << octave);
            if (radius * level.pitch > search.maxRadius ||
                2 * radius * level.pitch < search.minRadius) {
                continue;
            }
            if (search.polarity != Polarity::Dark) {
                level.bands.push_back(bandOf(level, dimensions, radius, 1));
            }
            if (search.polarity != Polarity::Bright) {
                level.bands.push_back(bandOf(level, dimensions, radius, -1));
            }
        }
        levels.push_back(std::move(level));
    }
    while (!levels.empty() && levels.back().bands.empty()) {
        levels.pop_back();
    }
    return levels;
}

Place factorBetween(const Level& finer, const Level& level) {
    return {level.factor[0] / finer.factor[0], level.factor[1] / finer.factor[1],
            level.factor[2] / finer.factor[2]};
}

Size3 reducedSize(const Size3& size, const Place& factor) {
    return {divideRoundingUp(size[0], factor[0]), divideRoundingUp(size[1], factor[1]),
            divideRoundingUp(size[2], factor[2])};
}

Circle inImage(Circle circle, const Level& level) {
    for (int axis = 0; axis < 3; ++axis) {
        const auto factor = static_cast<float>(level.factor[axis]);
        circle.centre[axis] = circle.centre[axis] * factor + (factor - 1) / 2;
    }
    circle.radius = static_cast<float>(circle.radius * level.pitch);
    circle.octave = static_cast<float>(circle.octave * level.pitch);
    return circle;
}

} // namespace voxcaliper::kernels::hough
