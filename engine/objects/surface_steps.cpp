#include "engine/objects/surface_steps.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

namespace voxcaliper {

namespace crofton {
namespace {

using std::numbers::pi;
using List = std::vector<double>;

/// Evenly over half a sphere, or half a circle.
std::vector<Vec3> evenDirections(int count, bool isVolume) {
    std::vector<Vec3> directions;
    for (int i = 0; i < count; ++i) {
        const double z = isVolume ? (i + 0.5) / count : 0;
        const double turn = pi * (isVolume ? i * (3 - std::sqrt(5.0)) : (i + 0.5) / count);
        const double level = std::sqrt(1 - z * z);
        directions.push_back({level * std::cos(turn), level * std::sin(turn), z});
    }
    return directions;
}

Vec3 stretched(const Vec3& vector, const Vec3& sides) {
    return {vector[0] * sides[0], vector[1] * sides[1], vector[2] * sides[2]};
}

Vec3 vectorOf(const Voxel& step, const Vec3& spacing) {
    return stretched(asPoint(step), spacing);
}

/// The step with every choice of signs, but of two opposite ones only that to a later voxel.
std::vector<Voxel> mirrorsOf(const Voxel& step) {
    std::set<Voxel> mirrors;
    for (const Index x : {-step[0], step[0]}) {
        for (const Index y : {-step[1], step[1]}) {
            if (Voxel{step[2], y, x} > Voxel{}) {
                mirrors.insert({x, y, step[2]});
            }
        }
    }
    return {mirrors.begin(), mirrors.end()};
}

/// A group of mirror images for each weight. The coarsest side of `spacing` is 1.
std::vector<std::vector<Voxel>> stepGroups(const Vec3& spacing, int axes) {
    std::set<Voxel> steps;
    const auto add = [&](const Voxel& direction, double scale) {
        Voxel step{};
        for (int axis = 0; axis < 3; ++axis) {
            // The small addition keeps a rounded spacing from deciding a tie.
            const double voxels = asPoint(direction)[axis] * scale / spacing[axis] + 1e-3;
            step[axis] = direction[axis] > 0 ? std::max<Index>(1, std::lround(voxels)) : 0;
        }
        steps.insert(step);
    };
    const double finest = *std::min_element(spacing.begin(), spacing.begin() + axes);
    for (int halvings = 0; std::ldexp(2, -halvings) > 0.74 * finest; ++halvings) {
        for (Index corner = 1; corner < 1 << axes; ++corner) {
            add(voxelAt({2, 2, 2}, corner), std::ldexp(2, -halvings));
        }
    }
    // Directions between those, which even out the response to flat faces.
    for (const Voxel& between :
         {Voxel{1, 2, 0}, {2, 1, 0}, {1, 0, 2}, {2, 0, 1}, {0, 1, 2}, {0, 2, 1}}) {
        if (axes == 3 || between[2] == 0) {
            add(between, 1);
        }
    }
    std::vector<std::vector<Voxel>> groups;
    std::ranges::transform(steps, std::back_inserter(groups), mirrorsOf);
    return groups;
}

/// An ellipsoid or a box. In 2D its third axis is z, and does not count.
struct Solid {
    bool isRound;
    Vec3 widths;
    /// In the fit.
    double weight;
};

/// `voxel` is the width of a voxel along each of the solid's own axes.
std::array<Solid, 10> solidsFor(const Vec3& voxel) {
    constexpr double endless = 1e4;
    return {{{true, voxel * 4, 0.5},
             {true, {4, 4, 4}, 1},
             {true, {endless, endless, endless}, 3},
             {true, {16, 4, 4}, 1},
             {true, {4, 20, 20}, 1},
             {true, {3 * voxel[0], endless, 3 * voxel[2]}, 0.3},
             {false, {8, 8, 8}, 0.5},
             {false, {100, endless, endless}, 1},
             {false, {2 * voxel[0], endless, endless}, 0.3},
             {false, {voxel[0], endless, endless}, 0.2}}};
}

Vec3 perWidth(const Solid& solid) {
    return {1 / solid.widths[0], 1 / solid.widths[1], 1 / solid.widths[2]};
}

/// For an ellipsoid, by Cauchy's formula: from its mean shadow over the directions.
double surfacePerVolume(const Solid& solid, int axes, const std::vector<Vec3>& directions) {
    const Vec3 inverse = perWidth(solid);
    if (!solid.isRound) {
        return 2 * std::accumulate(inverse.begin(), inverse.begin() + axes, 0.0);
    }
    double sum = 0;
    for (const Vec3& direction : directions) {
        const Vec3 part = stretched(direction, inverse);
        sum += std::sqrt(dot(part, part));
    }
    return 2 * axes * sum / static_cast<double>(directions.size());
}

/// The share of the solid from which a step, along its own axes, leads out.
double shareLeaving(const Solid& solid, int axes, const Vec3& step) {
    const Vec3 part = stretched(step, perWidth(solid));
    if (!solid.isRound) {
        const auto staying = [&](int axis) { return std::max(1 - std::abs(part[axis]), 0.0); };
        return 1 - staying(0) * staying(1) * staying(2);
    }
    const double apart = std::min(std::sqrt(dot(part, part)), 1.0);
    return axes == 3 ? apart * (3 - apart * apart) / 2
                     : 2 / pi * (std::asin(apart) + apart * std::sqrt(1 - apart * apart));
}

/// The axes of solids. Made objects often lie along the image's own, so those come thrice.
std::vector<std::array<Vec3, 3>> orientations(int axes) {
    std::vector<std::array<Vec3, 3>> all;
    for (int i = 0; i < 3 * axes; ++i) {
        std::array own = Geometry().axes;
        std::rotate(own.begin(), own.begin() + i % axes, own.begin() + axes);
        all.push_back(own);
    }
    for (const Vec3& first : evenDirections(60, axes == 3)) {
        const double twist = axes == 3 ? std::numbers::sqrt2 * static_cast<double>(all.size()) : 0;
        const Vec3 level = Vec3{-first[1], first[0], 0} * (1 / std::hypot(first[0], first[1]));
        const Vec3 second = level * std::cos(twist) + cross(first, level) * std::sin(twist);
        all.push_back({first, second, cross(first, second)});
    }
    return all;
}

/// The normal equations for sums that should all be 1.
class Fit {
public:
    explicit Fit(std::size_t unknowns) : rows_(unknowns, List(unknowns + 1)) {}

    void add(const List& terms, double weight) {
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const double factor = weight * weight * terms[i];
            for (std::size_t j = 0; j < terms.size(); ++j) {
                rows_[i][j] += factor * terms[j];
            }
            rows_[i].back() += factor;
        }
    }

    /// The matrix is positive definite, so elimination needs no pivoting.
    List solve() && {
        // Large weights of opposite signs would magnify the steps in a mask's outline.
        constexpr double damping = 3e-5;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            rows_[i][i] *= 1 + damping;
        }
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            for (List& row : rows_) {
                const double factor = &row == &rows_[i] ? 0 : row[i] / rows_[i][i];
                for (std::size_t j = i; j < row.size(); ++j) {
                    row[j] -= factor * rows_[i][j];
                }
            }
        }
        List solution;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            solution.push_back(rows_[i].back() / rows_[i][i]);
        }
        return solution;
    }

private:
    std::vector<List> rows_;
};

List fittedWeights(const std::vector<std::vector<Voxel>>& groups, const Vec3& spacing, int axes) {
    const std::vector<Vec3> directions = evenDirections(200, axes == 3);
    Fit fit(groups.size());
    for (const std::array<Vec3, 3>& own : orientations(axes)) {
        Vec3 voxel{};
        std::ranges::transform(own, voxel.begin(),
                               [&](const Vec3& axis) { return length(stretched(axis, spacing)); });
        for (const Solid& solid : solidsFor(voxel)) {
            const double perSurface = 1 / surfacePerVolume(solid, axes, directions);
            List terms(groups.size());
            for (std::size_t i = 0; i < groups.size(); ++i) {
                for (const Voxel& step : groups[i]) {
                    const Vec3 way = vectorOf(step, spacing);
                    const Vec3 turned{dot(way, own[0]), dot(way, own[1]), dot(way, own[2])};
                    terms[i] += perSurface * shareLeaving(solid, axes, turned);
                }
            }
            fit.add(terms, solid.weight);
        }
    }
    return std::move(fit).solve();
}

} // namespace
} // namespace crofton

std::vector<kernels::SurfaceStep> fittedSurfaceSteps(const Geometry& grid) {
    const int axes = grid.isVolume() ? 3 : 2;
    const double coarsest = grid.coarsestSpacing();
    Vec3 spacing{1, 1, 1};
    for (int axis = 0; axis < axes; ++axis) {
        spacing[axis] = std::max(grid.spacing[axis] / coarsest, 1.0 / maxAxisLength);
    }
    const auto groups = crofton::stepGroups(spacing, axes);
    const std::vector<double> weights = crofton::fittedWeights(groups, spacing, axes);
    std::vector<kernels::SurfaceStep> steps;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        for (const Voxel& step : groups[i]) {
            steps.push_back({step, weights[i] * grid.voxelVolume() / coarsest});
        }
    }
    return steps;
}

std::vector<kernels::SurfaceStep> neighbourSurfaceSteps(const Geometry& grid) {
    using namespace crofton;
    constexpr int samples = 20'000;
    std::vector<kernels::SurfaceStep> steps;
    for (int cell = 14; cell < (grid.isVolume() ? 27 : 18); ++cell) {
        steps.push_back({{cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1}, 0});
    }
    const double whole = grid.voxelVolume() * (grid.isVolume() ? 4 : pi);
    for (const Vec3& direction : evenDirections(samples, grid.isVolume())) {
        kernels::SurfaceStep& nearest =
            *std::ranges::max_element(steps, {}, [&](const kernels::SurfaceStep& each) {
                const Vec3 way = vectorOf(each.step, grid.spacing);
                return dot(way, direction) * dot(way, direction) / dot(way, way);
            });
        nearest.area += whole / length(vectorOf(nearest.step, grid.spacing)) / samples;
    }
    return steps;
}

} // namespace voxcaliper
