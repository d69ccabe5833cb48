#include "engine/ops/finding/nuclei_size.h"

#include "kernels/suppress/suppress.h"

#include <numbers>

namespace voxcaliper {

namespace nuclei_size {
namespace {

constexpr int probeSide = 320;

double pixelOf(const Geometry& grid) {
    return std::min(grid.spacing[0], grid.spacing[1]);
}

/// It also makes the pixels square.
std::array<float, 2> alongAxes(const Geometry& grid, double zoom) {
    const auto along = [&](int axis) {
        return static_cast<float>(
            std::clamp(zoom * grid.spacing[axis] / pixelOf(grid), 1.0 / 64, 4.0));
    };
    return {along(0), along(1)};
}

kernels::StarView probeAround(const Geometry& grid, const Voxel& middle, double zoom) {
    kernels::StarView view{.slice = static_cast<int>(middle[2]), .zoom = alongAxes(grid, zoom)};
    for (int axis = 0; axis < 2; ++axis) {
        const Index side =
            std::min(grid.size[axis], static_cast<Index>(probeSide / view.zoom[axis]));
        view.origin[axis] =
            static_cast<int>(std::clamp(middle[axis] - side / 2, Index{0}, grid.size[axis] - side));
        view.size[axis] = static_cast<int>(std::ceil(static_cast<float>(side) * view.zoom[axis]));
        view.cells[axis] = (view.size[axis] + 1) / 2;
    }
    return view;
}

struct Probe {
    /// In the view's pixels. Half of the nuclei's area lies in larger ones.
    double diameter = 0;
    /// The image's pixels that its nuclei cover within the finest view.
    double covered = 0;
    std::size_t count = 0;
};

/// Far out, the whole field passes for a nucleus.
bool fillsView(const kernels::Star& star, const kernels::StarView& view) {
    const auto spans = [&](int axis) {
        return star.high[axis] - star.low[axis] > 0.9F * static_cast<float>(view.size[axis]) - 2;
    };
    return spans(0) && spans(1);
}

Probe probeOf(const kernels::StarCandidates& found, const kernels::StarView& view,
              const kernels::StarView& finest) {
    constexpr float clearLogit = 0.8F;
    const kernels::Survivors survivors = kernels::suppressOnHost(
        {},
        {kernels::ShapeKind::StarPolygon, std::ssize(found.stars),
         reinterpret_cast<const float*>(found.stars.data()), found.logits.data()},
        {.maxOverlap = 0.3F, .minScore = clearLogit, .overlap = kernels::Overlap::OfSmaller});
    Probe probe;
    std::vector<double> areas;
    double total = 0;
    for (const std::int32_t index : survivors.kept) {
        const kernels::Star& star = found.stars[index];
        if (fillsView(star, view)) {
            continue;
        }
        ++probe.count;
        total += areas.emplace_back(star.area);
        double within = star.area;
        for (int axis = 0; axis < 2; ++axis) {
            const double start = 1.0 * (finest.origin[axis] - view.origin[axis]) * view.zoom[axis];
            const double end =
                start + 1.0 * finest.size[axis] / finest.zoom[axis] * view.zoom[axis];
            const double low = star.centre[axis] + star.low[axis];
            const double high = star.centre[axis] + star.high[axis];
            within *= std::max(std::min(high, end) - std::max(low, start), 0.0) / (high - low) /
                      view.zoom[axis];
        }
        probe.covered += within;
    }
    std::ranges::sort(areas);
    for (double below = 0; const double area : areas) {
        probe.diameter =
            below <= total / 2 ? 2 * std::sqrt(area / std::numbers::pi) : probe.diameter;
        below += area;
    }
    return probe;
}

} // namespace
} // namespace nuclei_size

std::array<float, 2> zoomFor(const Geometry& grid, double diameter) {
    constexpr double smallest = 12;
    constexpr double largest = 24;
    const double pixels = diameter / nuclei_size::pixelOf(grid);
    return nuclei_size::alongAxes(grid, std::clamp(pixels, smallest, largest) / pixels);
}

// Zoomed too far out, a clump passes for a nucleus, and too far in, a speck of chromatin does. The
// specks cover far less, so the answer is that of the closest view that covers about as much as
// any.
std::optional<double> estimateDiameter(const Device& device, const kernels::StarModel& model,
                                       const StarSource& source, double largest) {
    using namespace nuclei_size;
    const Geometry& grid = source.image.geometry;
    constexpr std::array zooms{1.0, 1.0 / 3, 1.0 / 9};
    constexpr double smallestSeen = 10;
    constexpr double largestSeen = 50;
    const Voxel middle = source.brightestBlock(device, probeSide / 2);
    std::vector<Probe> probes;
    for (const double zoom : zooms) {
        const kernels::StarView view = probeAround(grid, middle, zoom);
        probes.push_back(
            probeOf(source.findStars(device, model, {view}), view, probeAround(grid, middle, 1)));
        // One broad glow behind several nuclei is uneven lighting.
        const bool isGlow =
            probes.back().count == 1 && std::ranges::max(probes, {}, &Probe::count).count >= 3;
        const bool isLump = probes.back().diameter / zoom * pixelOf(grid) > largest;
        probes.back().covered *=
            zoom < 1 && (probes.back().diameter < smallestSeen || isGlow || isLump) ? 0 : 1;
    }
    const double most = std::ranges::max(probes, {}, &Probe::covered).covered;
    std::optional<double> diameter;
    for (std::size_t i = 0; i < probes.size(); ++i) {
        if (probes[i].covered > 0.4 * most) {
            diameter = probes[i].diameter / zooms.at(i) * pixelOf(grid);
            if (probes[i].diameter <= largestSeen) {
                break;
            }
        }
    }
    return diameter;
}

} // namespace voxcaliper
