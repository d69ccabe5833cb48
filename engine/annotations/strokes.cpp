#include "engine/annotations/strokes.h"

#include "kernels/distance/distance.h"
#include "kernels/labels/labels.h"
#include "kernels/runtime/error.h"

#include <set>

namespace voxcaliper {

namespace {

struct Box {
    Voxel low;
    /// Past the last.
    Voxel end;
};

/// The voxels of the box for which `isIn` holds.
template <class Test>
Slices slicesWhere(const Size3& size, const Box& box, const Test& isIn) {
    Slices slices;
    for (Index z = box.low[2]; z < box.end[2]; ++z) {
        Runs runs;
        for (Index x = box.low[0]; x < box.end[0]; ++x) {
            for (Index y = box.low[1]; y < box.end[1]; ++y) {
                if (isIn(Voxel{x, y, z})) {
                    kernels::appendRun(runs, x * size[1] + y, x * size[1] + y + 1);
                }
            }
        }
        setSlice(slices, z, std::move(runs));
    }
    return slices;
}

/// For each axis, the slices across it that have voxels.
std::array<std::set<Index>, 3> filledSlicesOf(const Slices& mask, const Size3& size) {
    std::array<std::set<Index>, 3> filled;
    Runs rows;
    for (const auto& [z, runs] : mask) {
        filled[2].insert(z);
        kernels::forEachSpan(*runs, size[1], [&](Index x, Index top, Index end) {
            filled[0].insert(x);
            rows = kernels::combineRuns(rows, {top, end}, kernels::Combination::Union);
        });
    }
    for (Index y = 0; y < size[1]; ++y) {
        if (kernels::holds(rows, y)) {
            filled[1].insert(y);
        }
    }
    return filled;
}

/// Negative inside, over a box of a section.
std::vector<float> signedDistances(const Slices& mask, const Section& section, const Box& box,
                                   const Geometry& grid, const Device& cpu) {
    const Size3 size{box.end[0] - box.low[0], box.end[1] - box.low[1], 1};
    std::vector<std::uint8_t> pixels(voxelCount(size));
    kernels::forEachSpan(section.of(mask), section.size()[1], [&](Index x, Index top, Index end) {
        for (Index y = top; y < end; ++y) {
            pixels[linearIndex(size, {x - box.low[0], y - box.low[1], 0})] = 1;
        }
    });
    std::vector<float> distances(pixels.size());
    const auto [across, down] = section.axes();
    kernels::distanceTransform(cpu, pixels.data(), size,
                               {grid.spacing[across], grid.spacing[down], 1}, {.isSigned = true},
                               {distances.data()});
    return distances;
}

} // namespace

Slices brushStroke(const Geometry& grid, const Vec3& from, const Vec3& to, double radius,
                   const std::optional<Facing>& flat) {
    if (flat && flat->isOblique()) {
        const Section section = sectionThrough(grid.size, *flat, from);
        return section.lifted(section.of(brushStroke(grid, from, to, radius, std::nullopt)));
    }
    const std::optional<int> flatAxis = flat ? std::optional(flat->axis) : std::nullopt;
    // The stroke is convex, so each of its columns is one span: that around the balls along it.
    std::map<std::pair<Index, Index>, std::pair<double, double>> columns;
    const auto within = [&](double at, int axis) {
        return static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(grid.size[axis])));
    };
    const auto stamp = [&](const Vec3& centre, double reach) {
        const auto halfWidth = [&](int axis, double square) {
            return axis == flatAxis ? 0 : std::sqrt(square) / grid.spacing[axis];
        };
        const auto eachAlong = [&](int axis, double square, const auto& visit) {
            const double half = halfWidth(axis, square);
            for (Index at = within(std::ceil(centre[axis] - half), axis);
                 at < within(std::floor(centre[axis] + half) + 1, axis); ++at) {
                const double gap = (static_cast<double>(at) - centre[axis]) * grid.spacing[axis];
                visit(at, std::max(0.0, square - gap * gap));
            }
        };
        eachAlong(2, reach * reach, [&](Index z, double inSlice) {
            eachAlong(0, inSlice, [&](Index x, double inColumn) {
                const double half = halfWidth(1, inColumn);
                auto& [top, bottom] =
                    columns.try_emplace({z, x}, infinity, -infinity).first->second;
                top = std::min(top, centre[1] - half);
                bottom = std::max(bottom, centre[1] + half);
            });
        });
    };
    const auto steps = static_cast<Index>(std::min(2 * length(to - from), 1e6)) + 1;
    // Balls this far apart leave scallops of a thirtieth of a voxel.
    const Index stepsApart = std::llround(std::sqrt(radius / grid.coarsestSpacing())) + 1;
    for (Index step = 0; step <= steps; ++step) {
        Vec3 centre = from + (to - from) * (static_cast<double>(step) / static_cast<double>(steps));
        const Vec3 nearest{std::round(centre[0]), std::round(centre[1]), std::round(centre[2])};
        stamp(nearest, 0);
        if (step % stepsApart == 0 || step == steps) {
            if (flatAxis) {
                centre[*flatAxis] = nearest[*flatAxis];
            }
            stamp(centre, radius);
        }
    }
    Slices slices;
    for (auto column = columns.begin(); column != columns.end();) {
        const Index z = column->first.first;
        Runs runs;
        for (; column != columns.end() && column->first.first == z; ++column) {
            const Index first = column->first.second * grid.size[1];
            kernels::appendRun(runs, first + within(std::ceil(column->second.first), 1),
                               first + within(std::floor(column->second.second) + 1, 1));
        }
        setSlice(slices, z, std::move(runs));
    }
    return slices;
}

Slices superpixelAt(const Image& labels, const Voxel& voxel) {
    const Size3& size = labels.geometry.size;
    const auto* values = static_cast<const kernels::Label*>(labels.pixels(Device()).data);
    const kernels::Label own = values[linearIndex(size, voxel)];
    // A box holds all of a connected piece once that keeps clear of its sides.
    for (Index reach = 16;; reach *= 2) {
        Box box{};
        for (int axis = 0; axis < 3; ++axis) {
            box.low[axis] = std::max(voxel[axis] - reach, Index{0});
            box.end[axis] = std::min(voxel[axis] + reach + 1, size[axis]);
        }
        bool isWhole = true;
        Slices found = slicesWhere(size, box, [&](const Voxel& at) {
            const bool isIn = values[linearIndex(size, at)] == own;
            for (int axis = 0; isIn && axis < 3; ++axis) {
                isWhole &= std::abs(at[axis] - voxel[axis]) < reach;
            }
            return isIn;
        });
        if (isWhole) {
            return found;
        }
    }
}

Slices pieceAround(const Slices& mask, const Section& section, const Vec3& voxel) {
    const Size3 size = section.size();
    const auto [x, y] = section.pointOf(voxel);
    const Index position = static_cast<Index>(x) * size[1] + static_cast<Index>(y);
    Runs runs = section.of(mask);
    if (!kernels::holds(runs, position)) {
        runs = kernels::combineRuns({0, voxelCount(size)}, runs, kernels::Combination::Difference);
    }
    return section.lifted(kernels::pieceAt(runs, size[1], position));
}

Slices betweenSlices(const Slices& mask, const Geometry& grid, const Device& cpu) {
    const auto filled = filledSlicesOf(mask, grid.size);
    const auto gapsAlong = [&](int axis) {
        const std::set<Index>& own = filled[axis];
        const double span = own.empty() ? 1 : static_cast<double>(*own.rbegin() - *own.begin() + 1);
        return own.empty() ? 0 : 1 - static_cast<double>(own.size()) / span;
    };
    Section section{grid.size, std::ranges::max({2, 1, 0}, {}, gapsAlong)};
    if (!grid.isVolume() || gapsAlong(section.axis) == 0) {
        throw Error("There is nothing to fill. First label the object in two slices that have "
                    "empty slices between them.");
    }
    Box box{{}, {0, 0, 1}};
    for (int i = 0; i < 2; ++i) {
        box.low[i] = *filled[section.axes()[i]].begin() - 1;
        box.end[i] = *filled[section.axes()[i]].rbegin() + 2;
    }
    const Index width = box.end[0] - box.low[0];
    Slices between;
    std::vector<float> before;
    for (Index last = 0; const Index next : filled[section.axis]) {
        section.index = next;
        std::vector<float> after = signedDistances(mask, section, box, grid, cpu.share(0, 0));
        for (section.index = last + 1; !before.empty() && section.index < next; ++section.index) {
            const auto share =
                static_cast<float>(section.index - last) / static_cast<float>(next - last);
            const Slices flat = slicesWhere(section.size(), box, [&](const Voxel& at) {
                const Index i = (at[1] - box.low[1]) * width + at[0] - box.low[0];
                return std::lerp(before[i], after[i], share) < 0;
            });
            between = combined(std::move(between), section.lifted(sliceOf(flat, 0)),
                               kernels::Combination::Union);
        }
        before = std::move(after);
        last = next;
    }
    return between;
}

} // namespace voxcaliper
