#include "ui/views/crop_box.h"

#include "ui/views/shape_painter.h"

#include <QPainter>

namespace voxcaliper::ui {

namespace crop_box {
namespace {

constexpr double gripPixels = 8;

Vec3 unitAlong(int axis) {
    Vec3 step{};
    step.at(axis) = 1;
    return step;
}

} // namespace
} // namespace crop_box

std::optional<CropGrip> CropSketch::gripAt(const QPointF& pixel) const {
    const auto found = cheapest(grips.size(), [&](std::size_t i) {
        const double apart = QLineF(grips[i].pixel, pixel).length();
        return apart < crop_box::gripPixels ? std::optional(apart) : std::nullopt;
    });
    return found ? std::optional(grips[*found]) : std::nullopt;
}

void CropSketch::paint(QPainter& painter) const {
    constexpr QColor ink(90, 200, 220);
    painter.save();
    painter.setPen(QPen(ink, 1, isElsewhere ? Qt::DotLine : Qt::SolidLine));
    painter.drawLines(edges);
    painter.setPen(QPen(QColor(11, 13, 16), 1));
    painter.setBrush(ink);
    for (const CropGrip& grip : grips) {
        painter.drawRect(QRectF(grip.pixel - QPointF(4, 4), QSizeF(8, 8)));
    }
    painter.restore();
}

void paintDashedBox(QPainter& painter, const Slice& slice, const Bounds& box) {
    painter.save();
    for (const QPen& pen : {QPen(Qt::black, 1.5), QPen(Qt::white, 1.5, Qt::DashLine)}) {
        painter.setPen(pen);
        painter.drawPolyline(cutOf(slice, box));
    }
    painter.restore();
}

CropSketch sketchOf(const Bounds& box, Slice slice) {
    const Geometry& grid = slice.grid;
    CropSketch sketch{.isElsewhere = cutOf(slice, box).isEmpty()};
    if (sketch.isElsewhere) {
        slice.centre = slice.centre +
                       slice.normal() * slice.heightOf(grid.positionOf((box.low + box.high) * 0.5));
    }
    const QPolygonF cut = cutOf(slice, box);
    for (qsizetype i = 1; i < cut.size(); ++i) {
        const QLineF edge = sketch.edges.emplace_back(cut[i - 1], cut[i]);
        const Vec3 middle = grid.indexOf(slice.positionAt(edge.center()));
        const auto apartFrom = [&](int side) {
            return std::abs(middle[side / 2] - (side % 2 == 0 ? box.low : box.high)[side / 2]);
        };
        const int side = std::ranges::min(std::views::iota(0, 6), {}, apartFrom);
        const QPointF across =
            slice.pixelOfVoxel(middle + crop_box::unitAlong(side / 2)) - edge.center();
        const double share =
            QLineF({}, across).length() * slice.unitsPerPixel / grid.spacing[side / 2];
        // A side that leans moves farther within the slice than across itself.
        sketch.grips.push_back({side / 2, side % 2 != 0, edge.center(), across / (share * share)});
    }
    return sketch;
}

CropSketch sketchOf(const Bounds& box, const Geometry& grid,
                    const decltype(Lasso::pixelOf)& pixelOf) {
    CropSketch sketch;
    const auto lineOf = [&](const Vec3& from, const Vec3& to) {
        const std::optional<QPointF> start = pixelOf(grid.positionOf(from));
        const std::optional<QPointF> end = pixelOf(grid.positionOf(to));
        return start && end ? QLineF(*start, *end) : QLineF();
    };
    box.forEachEdge([&](const Vec3& from, const Vec3& to) { sketch.edges << lineOf(from, to); });
    for (int side = 0; side < 6; ++side) {
        Vec3 middle = (box.low + box.high) * 0.5;
        middle[side / 2] = (side % 2 == 0 ? box.low : box.high)[side / 2];
        if (const QLineF step = lineOf(middle, middle + crop_box::unitAlong(side / 2));
            !step.isNull()) {
            sketch.grips.push_back({side / 2, side % 2 != 0, step.p1(), step.p2() - step.p1()});
        }
    }
    return sketch;
}

Bounds draggedTo(Bounds box, const CropGrip& grip, const QPointF& pixel, const Geometry& grid) {
    const double voxels = std::round(QPointF::dotProduct(pixel - grip.pixel, grip.perVoxel) /
                                     QPointF::dotProduct(grip.perVoxel, grip.perVoxel));
    double& low = box.low.at(grip.axis);
    double& high = box.high.at(grip.axis);
    if (grip.isHigh) {
        high = std::fmax(std::fmin(high + voxels, boundsOf(grid).high.at(grip.axis)), low + 1);
    } else {
        low = std::fmin(std::fmax(low + voxels, -0.5), high - 1);
    }
    return box;
}

} // namespace voxcaliper::ui
