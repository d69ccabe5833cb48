#include "engine/objects/tube.h"

#include "kernels/distance/distance.h"

#include <numbers>
#include <queue>
#include <unordered_map>
#include <utility>

namespace voxcaliper {

namespace tube {
namespace {

/// Positions here are voxel coordinates times the spacing.
struct Lumen {
    const std::vector<std::uint8_t>& mask;
    Geometry grid;
    /// To the wall.
    std::vector<float> depths;

    /// Calls `visit(neighbour, distance)` for those inside.
    void around(Index voxel, const auto& visit) const {
        const Voxel own = voxelAt(grid.size, voxel);
        for (Index i = 0; i < 27; ++i) {
            const Vec3 step = asPoint({i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1});
            const std::optional<Voxel> other = grid.voxelAt(grid.positionOf(asPoint(own) + step));
            if (i != 13 && other && mask[linearIndex(grid.size, *other)] != 0) {
                visit(linearIndex(grid.size, *other), length(grid.positionOf(step)));
            }
        }
    }

    /// Climbs away from the wall, but not along a tube that widens.
    Index middleBeside(Index voxel) const {
        for (Index last = -1; std::exchange(last, voxel) != voxel;) {
            double steepest = 0.5;
            around(last, [&](Index other, double apart) {
                if (const double rise = (depths[other] - depths[last]) / apart; rise > steepest) {
                    steepest = rise;
                    voxel = other;
                }
            });
        }
        return voxel;
    }

    /// The cheapest, where a step costs more the nearer it is to the wall.
    std::vector<Vec3> pathBetween(Index from, Index to, const Device& cpu) const {
        std::unordered_map<Index, std::pair<double, Index>> reached{{to, {0, to}}};
        std::priority_queue<std::pair<double, Index>> waiting;
        for (waiting.emplace(0, to); !waiting.empty() && waiting.top().second != from;) {
            const double cost = -waiting.top().first;
            const Index voxel = waiting.top().second;
            waiting.pop();
            cpu.checkpoint(0.5);
            around(voxel, [&](Index other, double apart) {
                const double total = cost + apart / std::pow(depths[other], 3);
                const auto [entry, isNew] = reached.try_emplace(other, total, voxel);
                if (isNew || total < entry->second.first) {
                    entry->second = {total, voxel};
                    waiting.emplace(-total, other);
                }
            });
        }
        std::vector<Vec3> path;
        for (Index last = -1; !waiting.empty() && std::exchange(last, from) != from;
             from = reached.at(from).second) {
            path.push_back(grid.positionOf(asPoint(voxelAt(grid.size, from))));
        }
        return path;
    }

    /// From 0 to 1, linear between voxels; NaN beyond the image.
    double shareAt(const Vec3& position) const {
        const Vec3 at = grid.indexOf(position);
        double sum = grid.voxelAt(position) ? 0 : NAN;
        for (int corner = 0; corner < 8; ++corner) {
            Voxel voxel{};
            double weight = 1;
            for (int axis = 0; axis < 3; ++axis) {
                const double whole = std::floor(at[axis]) + (corner >> axis & 1);
                weight *= 1 - std::abs(at[axis] - whole);
                voxel[axis] = std::clamp(static_cast<Index>(whole), Index{0}, grid.size[axis] - 1);
            }
            sum += weight * mask[linearIndex(grid.size, voxel)];
        }
        return sum;
    }

    double distanceToWall(const Vec3& from, const Vec3& way) const {
        const double step = grid.finestSpacing() / 4;
        double last = shareAt(from);
        for (int i = 1; last >= 0.5; ++i) {
            const double share = shareAt(from + way * (i * step));
            if (share < 0.5) {
                return step * (i - (0.5 - share) / (last - share));
            }
            last = share;
        }
        return std::isnan(last) ? last : 0;
    }

    /// Its centroid and its area, which in 2D is that of a circle as wide. A ray that runs off into
    /// a branch counts as one of the usual length.
    std::pair<Vec3, double> sectionAt(const Vec3& centre, const Vec3& along) const {
        if (!grid.isVolume()) {
            const Vec3 across{-along[1], along[0], 0};
            const double left = distanceToWall(centre, across);
            const double right = distanceToWall(centre, across * -1);
            const double half = std::min((left + right) / 2, 2 * std::min(left, right));
            return std::isnan(left + right)
                       ? std::pair(centre, left + right)
                       : std::pair(centre +
                                       across * std::clamp((left - right) / 2, -half / 2, half / 2),
                                   std::numbers::pi * half * half);
        }
        constexpr int rays = 72;
        constexpr double turn = 2 * std::numbers::pi / rays;
        const Vec3 first =
            normalised(cross(along, std::abs(along[0]) < 0.7 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
        const auto wayOf = [&](int ray) {
            return first * std::cos(ray * turn) + cross(along, first) * std::sin(ray * turn);
        };
        std::array<double, rays> radii{};
        for (int ray = 0; ray < rays; ++ray) {
            radii[ray] = distanceToWall(centre, wayOf(ray));
            if (std::isnan(radii[ray])) {
                return {centre, NAN};
            }
        }
        std::array sorted = radii;
        std::ranges::sort(sorted);
        const double usual = sorted[rays / 2];
        double area = 0;
        Vec3 moment{};
        for (int ray = 0; ray < rays; ++ray) {
            const double radius = radii[ray] > 3 * usual ? usual : radii[ray];
            area += radius * radius * turn / 2;
            moment = moment + wayOf(ray) * (radius * radius * radius * turn / 3);
        }
        return {area > 0 ? centre + moment * (1 / area) : centre, area};
    }
};

double lengthOf(const std::vector<Vec3>& line) {
    double total = 0;
    for (std::size_t i = 1; i < line.size(); ++i) {
        total += length(line[i] - line[i - 1]);
    }
    return total;
}

std::vector<Vec3> atEvenSteps(const std::vector<Vec3>& line, double longestStep) {
    const double steps = std::ceil(lengthOf(line) / longestStep);
    const double step = lengthOf(line) / steps;
    std::vector<Vec3> even;
    double ahead = 0;
    for (std::size_t i = 1; i < line.size(); ++i) {
        const double side = length(line[i] - line[i - 1]);
        while (ahead < side && static_cast<double>(even.size()) < steps) {
            even.push_back(line[i - 1] + (line[i] - line[i - 1]) * (ahead / side));
            ahead += step;
        }
        ahead -= side;
    }
    even.push_back(line.back());
    return even;
}

/// The place and the direction of the line that fits the points within `reach` of each one best.
std::vector<std::pair<Vec3, Vec3>> straightened(const std::vector<Vec3>& line, Index reach) {
    std::vector<std::pair<Vec3, Vec3>> fits;
    for (Index i = 0; i < std::ssize(line); ++i) {
        const Index first = std::max(i - reach, Index{0});
        const Index last = std::min(i + reach, std::ssize(line) - 1);
        const double middle = static_cast<double>(first + last) / 2;
        Vec3 sum{};
        Vec3 trend{};
        double squares = 0;
        for (Index k = first; k <= last; ++k) {
            const double apart = static_cast<double>(k) - middle;
            sum = sum + line[k];
            trend = trend + line[k] * apart;
            squares += apart * apart;
        }
        fits.emplace_back(sum * (1.0 / static_cast<double>(last - first + 1)) +
                              trend * ((static_cast<double>(i) - middle) / squares),
                          normalised(trend));
    }
    return fits;
}

} // namespace
} // namespace tube

// The path through the voxels zigzags, and its sections would be askew. So it is straightened over
// about a radius and moved to the centroids of its sections, a few times over.
std::optional<Tube> tubeBetween(const std::vector<std::uint8_t>& mask, const Geometry& grid,
                                const Voxel& from, const Voxel& to, const Device& cpu) {
    using namespace tube;
    Lumen lumen{
        mask, {.size = grid.size, .spacing = grid.spacing}, std::vector<float>(mask.size())};
    kernels::distanceTransform(cpu.share(0, 0.5), mask.data(), grid.size, grid.spacing, {},
                               {lumen.depths.data()});
    const Index start = lumen.middleBeside(linearIndex(grid.size, from));
    const Index end = lumen.middleBeside(linearIndex(grid.size, to));
    std::vector<Vec3> line = lumen.pathBetween(start, end, cpu);
    const double step = grid.finestSpacing();
    const double radius = std::min(lumen.depths[start], lumen.depths[end]);
    if (line.size() < 2 || !std::isfinite(radius)) {
        return std::nullopt;
    }
    const Index reach = std::llround(std::max(radius, 2 * grid.coarsestSpacing()) / step);
    constexpr int rounds = 4;
    Tube tube;
    for (int round = 1; round <= rounds; ++round) {
        const std::vector<Vec3> even = atEvenSteps(line, step);
        tube = {.step = lengthOf(line) / static_cast<double>(even.size() - 1)};
        line.clear();
        for (const auto& [place, along] : straightened(even, reach)) {
            cpu.checkpoint(0.9);
            // In a tight bend the fit may leave the tube.
            const bool isInside = lumen.shareAt(place) > 0.5;
            const auto [centroid, area] =
                lumen.sectionAt(isInside ? place : even[line.size()], along);
            line.push_back(centroid);
            tube.centres.push_back(lumen.grid.indexOf(centroid));
            tube.diameters.push_back(2 * std::sqrt(area / std::numbers::pi));
        }
    }
    return tube;
}

} // namespace voxcaliper
