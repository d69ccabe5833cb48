#include "engine/io/dicom/drawn.h"

namespace voxcaliper::io {

namespace {

/// For each row, the rising columns at which the inside begins and ends in turn.
using Crossings = std::map<Index, std::vector<Index>>;

struct Outline {
    Crossings crossings;
    /// The corners of its bounding box.
    Vec3 low;
    Vec3 high;
    double area = 0;
    /// How many others lie around it, one within the next.
    int depth = 0;
    std::vector<const Outline*> holes;
};

Outline outlineOf(const Contour& contour) {
    const auto firstAtOrAfter = [](double place) {
        return static_cast<Index>(std::ceil(place - 1e-9));
    };
    Outline outline{.low = contour.front(), .high = contour.front()};
    for (std::size_t i = 0; i < contour.size(); ++i) {
        const Vec3& next = contour[(i + 1) % contour.size()];
        outline.area += cross(contour[i], next)[2] / 2;
        for (int axis = 0; axis < 2; ++axis) {
            outline.low[axis] = std::min(outline.low[axis], next[axis]);
            outline.high[axis] = std::max(outline.high[axis], next[axis]);
        }
        const auto [from, to] =
            std::minmax(contour[i], next, [](const Vec3& a, const Vec3& b) { return a[1] < b[1]; });
        for (Index y = firstAtOrAfter(from[1]); y < firstAtOrAfter(to[1]); ++y) {
            const double share = (static_cast<double>(y) - from[1]) / (to[1] - from[1]);
            outline.crossings[y].push_back(
                firstAtOrAfter(std::lerp(from[0], to[0], std::clamp(share, 0.0, 1.0))));
        }
    }
    outline.area = std::abs(outline.area);
    for (auto& [y, xs] : outline.crossings) {
        std::ranges::sort(xs);
    }
    return outline;
}

/// Appends the parts of row `y` that lie within `xs` and within none of the holes.
void addWithout(Index y, const std::vector<Index>& xs, const std::vector<const Outline*>& holes,
                std::vector<VoxelRow>& rows) {
    // At each column, how the count changes that is 1 in just those parts.
    std::map<Index, int> changes;
    const auto count = [&](const std::vector<Index>& crossings, int sign) {
        for (std::size_t i = 0; i < crossings.size(); ++i) {
            changes[crossings[i]] += i % 2 == 0 ? sign : -sign;
        }
    };
    count(xs, 1);
    for (const Outline* hole : holes) {
        if (const auto row = hole->crossings.find(y); row != hole->crossings.end()) {
            count(row->second, -1);
        }
    }
    int level = 0;
    Index from = 0;
    for (const auto& [x, change] : changes) {
        if (level == 1) {
            rows.push_back({{from, y, 0}, x - from});
        }
        level += change;
        from = x;
    }
}

bool liesWithin(const Outline& inner, const Outline& outer) {
    constexpr double slack = 0.05;
    for (int axis = 0; axis < 2; ++axis) {
        if (inner.low[axis] < outer.low[axis] - slack ||
            inner.high[axis] > outer.high[axis] + slack) {
            return false;
        }
    }
    std::vector<VoxelRow> outside;
    return std::ranges::all_of(inner.crossings, [&](const auto& row) {
        addWithout(row.first, row.second, {&outer}, outside);
        return outside.empty();
    });
}

/// Gives each outline its depth and holes, and drops those that only repeat another.
void nest(std::vector<Outline>& outlines) {
    std::ranges::stable_sort(outlines, std::greater(), &Outline::area);
    for (auto inner = outlines.begin(); inner != outlines.end(); ++inner) {
        std::vector<Outline*> around;
        for (auto outer = outlines.begin(); outer != inner; ++outer) {
            if (outer->depth >= 0 && liesWithin(*inner, *outer)) {
                around.push_back(&*outer);
                inner->depth = std::max(inner->depth, outer->depth + 1);
            }
        }
        if (!around.empty() && liesWithin(*around.back(), *inner)) {
            inner->depth = -1;
        }
        for (Outline* outer : around) {
            if (outer->depth + 1 == inner->depth) {
                outer->holes.push_back(&*inner);
            }
        }
    }
}

/// For a contour whose sides run along rows, columns and diagonals, from centre to centre.
void addOutlineVoxels(const Contour& contour, std::vector<VoxelRow>& rows) {
    for (std::size_t i = 0; i < contour.size(); ++i) {
        const Vec3 side = contour[(i + 1) % contour.size()] - contour[i];
        const Index steps =
            std::max<Index>(1, std::llround(std::max(std::abs(side[0]), std::abs(side[1]))));
        for (Index step = 0; step < steps; ++step) {
            const Vec3 point =
                contour[i] + side * (static_cast<double>(step) / static_cast<double>(steps));
            rows.push_back({{std::llround(point[0]), std::llround(point[1]), 0}, 1});
        }
    }
}

} // namespace

std::vector<VoxelRow> filledContours(const std::vector<Contour>& contours, bool isExclusive,
                                     bool includesOutlines) {
    std::vector<Outline> outlines(contours.size());
    std::ranges::transform(contours, outlines.begin(), outlineOf);
    if (isExclusive) {
        Outline all;
        for (const Outline& outline : outlines) {
            for (const auto& [y, xs] : outline.crossings) {
                std::vector<Index>& merged = all.crossings[y];
                std::ranges::inplace_merge(merged,
                                           merged.insert(merged.end(), xs.begin(), xs.end()));
            }
        }
        outlines = {all};
    }
    nest(outlines);
    std::vector<VoxelRow> rows;
    for (const Outline& outline : outlines) {
        for (const auto& [y, xs] : outline.crossings) {
            if (outline.depth % 2 == 0) {
                addWithout(y, xs, outline.holes, rows);
            }
        }
    }
    for (const Contour& contour : contours) {
        if (includesOutlines) {
            addOutlineVoxels(contour, rows);
        }
    }
    return rows;
}

} // namespace voxcaliper::io
