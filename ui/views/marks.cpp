#include "ui/views/marks.h"

#include "ui/views/annotations.h"
#include "ui/views/shape_painter.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

namespace voxcaliper::ui {

namespace marks {
namespace {

constexpr Rgb ink{1, 0.839, 0.353};

/// Adds it as the slice shows it, and returns whether it is to have its value.
bool add(Shapes& lines, const Slice& slice, const std::vector<Vec3>& points) {
    const auto heightOf = [&](const Vec3& voxel) {
        return slice.heightOf(slice.grid.positionOf(voxel));
    };
    const Index held = std::ranges::count_if(points, std::bind_front(&Slice::holds, &slice));
    const auto [lowest, highest] = std::ranges::minmax(points | std::views::transform(heightOf));
    if (held > 0 || lowest * highest < 0) {
        std::vector<Vec3> flat(points.size());
        std::ranges::transform(points, flat.begin(), [&](const Vec3& voxel) {
            return slice.grid.indexOf(slice.grid.positionOf(voxel) -
                                      slice.normal() * heightOf(voxel));
        });
        lines.addPath({{flat}});
        lines.lookOf.push_back(held == std::ssize(points) ? 0 : 1);
    }
    return held > 0;
}

Shapes linesOn(const Geometry& grid, Look::Ends ends) {
    return {.form = Shapes::Form::Polylines,
            .grid = grid,
            .looks = {{.colour = ink, .ends = ends},
                      {.colour = ink, .opacity = 0.7, .width = 1, .isDashed = true, .ends = ends}}};
}

} // namespace
} // namespace marks

void paintRulers(QPainter& painter, const Slice& slice, const std::vector<Ruler>& rulers) {
    Shapes lines = marks::linesOn(slice.grid, Look::Ends::Ticks);
    Column lengths{.key = "length", .unit = slice.grid.unit};
    for (const Ruler& ruler : rulers) {
        const bool hasValue = marks::add(lines, slice, {ruler.from, ruler.to});
        lengths.values.resize(lines.size(), hasValue ? ruler.lengthIn(slice.grid) : NAN);
    }
    lines.table = {lines.size(), {lengths}};
    lines.captions = {"length"};
    paintShapes(painter, slice, lines);
}

void paintAngles(QPainter& painter, const Slice& slice, const std::vector<Angle>& angles) {
    constexpr double radius = 18;
    for (const Angle& angle : angles) {
        Shapes lines = marks::linesOn(slice.grid, Look::Ends::Plain);
        const bool hasValue = marks::add(lines, slice, {angle.begin(), angle.end()});
        paintShapes(painter, slice, lines);
        if (!hasValue) {
            continue;
        }
        const QPointF vertex = slice.pixelOfVoxel(angle[1]);
        QLineF arm(vertex, slice.pixelOfVoxel(angle[0]));
        const double span =
            std::remainder(arm.angleTo({vertex, slice.pixelOfVoxel(angle[2])}), 360);
        painter.save();
        painter.setPen(QPen(toColour(marks::ink), 1));
        painter.drawArc(QRectF(vertex - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius)),
                        qRound(16 * arm.angle()), qRound(16 * span));
        arm = QLineF::fromPolar(2.3 * radius, arm.angle() + span / 2).translated(vertex);
        paintCaption(painter, slice, {arm.p2(), QSizeF(0, 0)}, Qt::AlignCenter,
                     QLocale().toString(degreesOf(angle, slice.grid), 'f', 1) + QChar(0xb0));
        painter.restore();
    }
}

Shapes marksOf(const Item& item, const Geometry& grid) {
    Shapes lines = marks::linesOn(grid, Look::Ends::Plain);
    for (const Ruler& ruler : rulersOf(item)) {
        lines.addPath({{{ruler.from, ruler.to}}});
    }
    for (const Angle& angle : anglesOf(item)) {
        lines.addPath({{{angle.begin(), angle.end()}}});
    }
    return lines;
}

} // namespace voxcaliper::ui
