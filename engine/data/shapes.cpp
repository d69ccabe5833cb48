#include "engine/data/shapes.h"

#include <cmath>

namespace voxcaliper {

namespace {

/// In the grid's unit. A path that runs through the volume is at every depth.
double distanceToPath(const Path& path, bool isClosed, const Vec3& voxel, const Geometry& grid) {
    const auto offsetOf = [&](const Vec3& point) {
        const bool isThrough = path.reach == Path::Reach::ThroughVolume;
        Vec3 offset = (isThrough ? path.slid(point, voxel[path.axis]) : point) - voxel;
        for (int axis = 0; axis < 3; ++axis) {
            offset[axis] *= grid.spacing[axis];
        }
        return offset;
    };
    double least = infinity;
    for (const std::vector<Vec3>& line : path.lines) {
        for (std::size_t i = 0; i < line.size(); ++i) {
            const std::size_t before = i > 0 ? i - 1 : isClosed ? line.size() - 1 : 0;
            const Vec3 from = offsetOf(line[before]);
            const Vec3 side = offsetOf(line[i]) - from;
            const double share = dot(side, side) > 0 ? -dot(from, side) / dot(side, side) : 0;
            least = std::min(least, length(from + side * std::clamp(share, 0.0, 1.0)));
        }
    }
    return least;
}

bool encloses(const Path& polygon, const Vec3& voxel) {
    const int along = polygon.axis == 0 ? 1 : 0;
    const int down = polygon.axis == 2 ? 1 : 2;
    bool isInside = false;
    for (std::vector<Vec3> ring : polygon.lines) {
        const auto [nearest, farthest] =
            std::ranges::minmax(ring, {}, [&](const Vec3& point) { return point[polygon.axis]; });
        const double depth = voxel[polygon.axis];
        if (polygon.reach == Path::Reach::ThroughVolume ||
            (depth >= nearest[polygon.axis] - 0.5 && depth <= farthest[polygon.axis] + 0.5)) {
            for (Vec3& point : ring) {
                point = polygon.slid(point, depth);
            }
            for (const double place : crossingsOf(ring, along, down, voxel[down])) {
                isInside = isInside != (place <= voxel[along]);
            }
        }
    }
    return isInside;
}

/// From the shape's outline, and negative inside it.
double distanceBeyond(const Shapes& shapes, std::size_t row, const Vec3& voxel) {
    const Geometry& grid = shapes.grid;
    if (shapes.form == Shapes::Form::Boxes) {
        const auto& [low, high] = shapes.bounds[row];
        double beyond = -infinity;
        for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
            beyond = std::max(beyond, std::max(low[axis] - voxel[axis], voxel[axis] - high[axis]) *
                                          grid.spacing[axis]);
        }
        return beyond;
    }
    if (shapes.form == Shapes::Form::Polylines || shapes.form == Shapes::Form::Polygons) {
        const bool isClosed = shapes.form == Shapes::Form::Polygons;
        const double apart = distanceToPath(shapes.paths[row], isClosed, voxel, grid);
        return isClosed && encloses(shapes.paths[row], voxel) ? -apart : apart;
    }
    return grid.distance(shapes.centres[row], voxel) - shapes.diameterOf(row) / 2;
}

template <class T>
std::vector<T> picked(const std::vector<T>& list, const std::vector<int>& rows) {
    std::vector<T> result(list.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = rows[i] < 0 ? T() : list[rows[i]];
    }
    return result;
}

} // namespace

Bounds Bounds::with(const Bounds& other) const {
    Bounds both;
    for (int axis = 0; axis < 3; ++axis) {
        both.low[axis] = std::min(low[axis], other.low[axis]);
        both.high[axis] = std::max(high[axis], other.high[axis]);
    }
    return both;
}

Bounds Bounds::clipped(const Bounds& other) const {
    Bounds part;
    for (int axis = 0; axis < 3; ++axis) {
        part.low[axis] = std::clamp(other.low[axis], low[axis], high[axis]);
        part.high[axis] = std::clamp(other.high[axis], low[axis], high[axis]);
    }
    return part;
}

Bounds boundsAround(const Voxel& low, const Voxel& high) {
    constexpr Vec3 half{0.5, 0.5, 0.5};
    return {asPoint(low) - half, asPoint(high) + half};
}

Bounds boundsOf(const Geometry& grid) {
    return boundsAround({}, {grid.size[0] - 1, grid.size[1] - 1, grid.size[2] - 1});
}

void Shapes::addPath(Path path) {
    Vec3 sum{};
    double count = 0;
    for (const Vec3& point : path.lines | std::views::join) {
        sum = sum + point;
        ++count;
    }
    centres.push_back(sum * (1 / std::max(count, 1.0)));
    paths.push_back(std::move(path));
}

double Shapes::diameterOf(std::size_t row) const {
    if (form == Form::Balls) {
        return 2 * radii[row];
    }
    const Column* column = table.find("diameter");
    return column != nullptr ? std::fmax(column->numberAt(row), 0) : 0;
}

std::optional<std::size_t> Shapes::at(const Vec3& voxel, double slack) const {
    if (form == Form::Labels) {
        const std::optional<Voxel> own = grid.voxelAt(grid.positionOf(voxel));
        const double label = own ? labels->valueAt(linearIndex(grid.size, *own)) : 0;
        return cheapest(size(), [&](std::size_t row) {
            return labelOf(row) == label ? std::optional(0.0) : std::nullopt;
        });
    }
    return cheapest(size(), [&](std::size_t row) {
        const double beyond = distanceBeyond(*this, row, voxel);
        // What holds the point goes before a neighbour whose outline is only near.
        const double cost = beyond > 0 ? diameterOf(row) + beyond : -beyond;
        return beyond <= slack ? std::optional(cost) : std::nullopt;
    });
}

std::optional<Vec3> Shapes::voxelWithin(std::size_t row) const {
    const auto holds = [&](const Vec3& voxel) {
        if (form != Form::Labels) {
            return at(voxel, 0) == row;
        }
        const std::optional<Voxel> own = grid.voxelAt(grid.positionOf(voxel));
        return own && labels->valueAt(linearIndex(grid.size, *own)) == labelOf(row);
    };
    const double reach = form == Form::Labels ? length(bounds[row].high - bounds[row].low)
                                              : diameterOf(row) / grid.finestSpacing();
    for (int step = 0; step < reach + 1; ++step) {
        for (int way = 0; way < (step > 0 ? 6 : 1); ++way) {
            Vec3 voxel = centres.at(row);
            voxel.at(way / 2) += way % 2 == 0 ? step : -step;
            if (holds(voxel)) {
                return voxel;
            }
        }
    }
    return std::nullopt;
}

std::optional<std::size_t> Shapes::find(const Vec3& centre, double diameter) const {
    return cheapest(size(), [&](std::size_t row) {
        const double apart = grid.distance(centres[row], centre);
        if (diameter > 0) {
            return apart < diameter ? differenceOf(apart, diameterOf(row) / 2, diameter / 2)
                                    : std::nullopt;
        }
        return apart < grid.finestSpacing() ? std::optional(apart) : std::nullopt;
    });
}

Shapes Shapes::subset(const std::vector<int>& rows) const {
    Shapes part{form,
                grid,
                picked(centres, rows),
                picked(radii, rows),
                picked(bounds, rows),
                picked(paths, rows),
                labels,
                table.subset(rows),
                looks,
                picked(lookOf, rows),
                captions,
                captionStart};
    part.centres.resize(rows.size());
    part.segmentation = segmentation;
    part.diameters = {picked(diameters[0], rows), picked(diameters[1], rows)};
    part.bounds.resize(form == Form::Boxes || form == Form::Labels ? rows.size() : 0);
    part.paths.resize(form == Form::Polylines || form == Form::Polygons ? rows.size()
                                                                        : part.paths.size());
    return part;
}

Index Shapes::bytes() const {
    Index total = std::ssize(centres) * Index{sizeof(Vec3)} +
                  std::ssize(radii) * Index{sizeof(double)} +
                  std::ssize(bounds) * Index{sizeof(Bounds)} + table.bytes() + details.bytes();
    for (const Path& path : paths) {
        for (const std::vector<Vec3>& line : path.lines) {
            total += std::ssize(line) * Index{sizeof(Vec3)};
        }
    }
    for (const ShapesPtr& companion : companions) {
        total += companion->bytes();
    }
    return total;
}

bool areAlikeInSize(double first, double second) {
    return std::abs(first - second) < 0.2 * std::max(first, second);
}

std::optional<double> differenceOf(double apart, double firstRadius, double secondRadius) {
    return apart < 0.4 * std::max(firstRadius, secondRadius) &&
                   areAlikeInSize(firstRadius, secondRadius)
               ? std::optional(apart + std::abs(firstRadius - secondRadius))
               : std::nullopt;
}

std::vector<double> crossingsOf(const std::vector<Vec3>& ring, int along, int down, double height) {
    std::vector<double> crossings;
    for (Vec3 from = ring.back(); const Vec3& to : ring) {
        if ((from[down] > height) != (to[down] > height)) {
            crossings.push_back(
                std::lerp(from[along], to[along], (height - from[down]) / (to[down] - from[down])));
        }
        from = to;
    }
    std::ranges::sort(crossings);
    return crossings;
}

} // namespace voxcaliper
