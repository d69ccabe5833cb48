#include "ui/figures/subject_box.h"

#include "engine/data/grids.h"

namespace voxcaliper::ui {

namespace subject_box {
namespace {

void include(std::optional<Bounds>& all, const Bounds& box) {
    all = box.with(all.value_or(box));
}

std::optional<Bounds> boxOf(const SceneLayer& layer) {
    if (layer.values->chunks()) {
        return boundsOf(layer.geometry);
    }
    const Size3& size = layer.geometry.size;
    std::optional<Bounds> all;
    const auto isIn = [&](double value) {
        return layer.content == Content::Clearance
                   ? !std::isnan(value)
                   : value > 0 && (!layer.style.isLabels || layer.isShown(value));
    };
    visitPixels(layer.values->pixels(Device()), [&](const auto* values) {
        for (Index row = 0; row < size[1] * size[2]; ++row) {
            const std::span line(values + row * size[0], size[0]);
            if (const Index first = std::ranges::find_if(line, isIn) - line.begin();
                first < size[0]) {
                const Index last = line.rend() - std::find_if(line.rbegin(), line.rend(), isIn) - 1;
                include(all, boundsAround({first, row % size[1], row / size[1]},
                                          {last, row % size[1], row / size[1]}));
            }
        }
    });
    return all;
}

void includeShapes(std::optional<Bounds>& all, const Shapes& shapes, const Geometry& grid) {
    for (std::size_t row = 0; row < shapes.size(); ++row) {
        const double radius = shapes.radii.empty() ? 0 : shapes.radii[row];
        const Vec3& spacing = shapes.grid.spacing;
        const Vec3 reach{radius / spacing[0], radius / spacing[1], radius / spacing[2]};
        Bounds box = shapes.bounds.empty()
                         ? Bounds{shapes.centres[row] - reach, shapes.centres[row] + reach}
                         : shapes.bounds[row];
        for (std::size_t line = 0; !shapes.paths.empty() && line < shapes.paths[row].lines.size();
             ++line) {
            for (const Vec3& point : shapes.paths[row].lines[line]) {
                box = box.with({point, point});
            }
        }
        for (int bits = 0; bits < 8 && !shapes.look(row).isAid; ++bits) {
            const Vec3 corner = carriedOver(box.corner(bits), shapes.grid, grid);
            include(all, {corner, corner});
        }
    }
}

} // namespace
} // namespace subject_box

const Layer* highlightIn(const Scene& scene) {
    const auto found = std::ranges::find_if(scene.preview->layers, [](const Layer& layer) {
        return layer.shapes && layer.shapes->isHighlight && layer.shapes->size() > 0;
    });
    return found == scene.preview->layers.end() ? nullptr : &*found;
}

Bounds boxAroundObjects(const Scene& scene) {
    using namespace subject_box;
    const Geometry& grid = scene.grid;
    const Layer* highlight = highlightIn(scene);
    std::optional<Bounds> all;
    for (const SceneLayer& layer : scene.layers) {
        const bool counts =
            (layer.style.isLabels || layer.isMeasurement()) &&
            (highlight == nullptr || stepIdOf(layer.ref) == stepIdOf(highlight->ref));
        if (const std::optional<Bounds> own = counts ? boxOf(layer) : std::nullopt) {
            include(all, boundsIn(*own, layer.geometry, grid));
        }
    }
    for (const SceneShapes& each : scene.shapes) {
        if (each.shapes->form != Shapes::Form::Labels &&
            (highlight == nullptr || each.shapes == highlight->shapes ||
             std::ranges::count(highlight->shapes->companions, each.shapes) > 0)) {
            includeShapes(all, *each.shapes, grid);
        }
    }
    const Bounds whole = boundsOf(grid);
    Bounds box = all.value_or(whole);
    const double room = std::max(0.1 * grid.distance(box.low, box.high), 12 * grid.finestSpacing());
    for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] = std::clamp(box.low[axis] - room / grid.spacing[axis], whole.low[axis],
                                   whole.high[axis] - 1);
        box.high[axis] = std::clamp(box.high[axis] + room / grid.spacing[axis], box.low[axis] + 1,
                                    whole.high[axis]);
    }
    return box;
}

} // namespace voxcaliper::ui
