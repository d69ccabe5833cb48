#include "ui/views/label_outlines.h"

#include "engine/annotations/section.h"
#include "engine/data/label_runs.h"

#include <QPainter>
#include <QPainterPath>

namespace voxcaliper::ui {

namespace label_outlines {
namespace {

/// Through the middles of the pixels' edges, each averaged with its neighbours.
kernels::Ring smoothed(const kernels::Ring& corners) {
    kernels::Ring middles;
    for (kernels::Point from = corners.back(); const kernels::Point& to : corners) {
        const Index edges = std::llround(std::abs(to[0] - from[0]) + std::abs(to[1] - from[1]));
        for (Index i = 0; i < edges; ++i) {
            const double share = (static_cast<double>(i) + 0.5) / static_cast<double>(edges);
            middles.push_back({std::lerp(from[0], to[0], share), std::lerp(from[1], to[1], share)});
        }
        from = to;
    }
    kernels::Ring ring = middles;
    for (std::size_t i = 0, count = ring.size(); i < count && count > 8; ++i) {
        for (int axis = 0; axis < 2; ++axis) {
            ring[i][axis] = (middles[(i + count - 1) % count][axis] + 2 * middles[i][axis] +
                             middles[(i + 1) % count][axis]) /
                            4;
        }
    }
    return ring;
}

QPen penFor(const SceneLayer& layer, Index label) {
    const auto [red, green, blue, opacityIn3d] = layer.palette->ofLabel(static_cast<double>(label));
    const bool isMesh = layer.isPlainMesh();
    const float shade = layer.style.isOutlined ? 1 : 0.5;
    QColor ink =
        isMesh ? QColor(255, 242, 153) : QColor::fromRgbF(shade * red, shade * green, shade * blue);
    ink.setAlphaF(static_cast<float>(std::min(1.0, (isMesh ? 1 : 2) * layer.style.opacity)));
    return {ink, layer.style.isOutlined && !isMesh ? 1.5 : 0.8, Qt::SolidLine, Qt::FlatCap,
            Qt::RoundJoin};
}

} // namespace
} // namespace label_outlines

void paintOutlines(QPainter& painter, const Slice& slice, const SceneLayer& layer) {
    using namespace label_outlines;
    const Geometry& grid = layer.geometry;
    const Section section =
        sectionThrough(grid.size, facingOf(grid, slice.normal()), grid.indexOf(slice.centre));
    const auto labels = visitPixels(layer.values->pixels(Device()), [&](const auto* values) {
        return runsByLabel(section.size()[0], section.size()[1], [&](Index x, Index y) {
            const std::optional<Voxel> voxel = section.voxelAt(x, y);
            const double value = voxel ? 1.0 * values[linearIndex(grid.size, *voxel)] : 0;
            return value >= 1 && value <= UINT32_MAX && layer.isShown(value) ? std::round(value)
                                                                             : 0;
        });
    });
    for (const auto& [label, runs] : labels) {
        const kernels::Outline outline = kernels::outlineOf(runs, section.size()[1]);
        QPainterPath path;
        for (const Polygon* rings : {&outline.outer, &outline.holes}) {
            for (const kernels::Ring& ring : *rings) {
                QPolygonF pixels;
                for (const kernels::Point& point :
                     layer.style.hasSmoothOutlines ? smoothed(ring) : ring) {
                    pixels << slice.pixelOf(grid.positionOf(section.voxelOf(point)));
                }
                path.addPolygon(pixels);
                path.closeSubpath();
            }
        }
        if (path.boundingRect().intersects(slice.area)) {
            painter.strokePath(path, penFor(layer, label));
        }
    }
}

} // namespace voxcaliper::ui
