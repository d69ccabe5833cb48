#include "ui/views/object_marks.h"

#include "engine/grids.h"
#include "engine/objects/edits.h"
#include "ui/views/annotations.h"
#include "ui/views/slice_view.h"
#include "ui/widgets.h"

#include <QPainter>

#include <numbers>

namespace voxcaliper::ui {

namespace {

constexpr QColor regionInk(240, 130, 255);
constexpr QColor shadow(11, 13, 16, 150);

void strokePolyline(QPainter& painter, const QPolygonF& line, const QPen& pen) {
    painter.setPen(QPen(shadow, pen.widthF() + 2, Qt::SolidLine, Qt::FlatCap));
    painter.drawPolyline(line);
    painter.setPen(pen);
    painter.drawPolyline(line);
}

/// Positions around a ball's section, the first one twice; none where the slice misses it.
std::vector<Vec3> sectionOf(const Ball& ball, const SliceView& view, const Geometry& grid,
                            int sides) {
    const Vec3 centre = grid.positionOf(ball.centre);
    const Vec3 middle = view.positionAt(view.pixelOf(centre));
    const double square = ball.radius * ball.radius - dot(centre - middle, centre - middle);
    const PlaneAxes axes = view.axes();
    std::vector<Vec3> rim;
    for (int i = 0; i <= sides && square > 0; ++i) {
        const double angle = 2 * std::numbers::pi * (i + 0.5) / sides;
        rim.push_back(middle + (axes.right * std::cos(angle) + axes.up * std::sin(angle)) *
                                   std::sqrt(square));
    }
    return rim;
}

QPolygonF onScreen(const std::vector<Vec3>& positions, const SliceView& view) {
    QPolygonF line;
    for (const Vec3& position : positions) {
        line << view.pixelOf(position);
    }
    return line;
}

QColor supportAt(const Ball& ball, const Vec3& outwards, const Geometry& grid) {
    const Vec3 along{dot(outwards, grid.axes[0]), dot(outwards, grid.axes[1]),
                     dot(outwards, grid.axes[2])};
    const auto& directions = kernels::rimDirections(grid.isVolume());
    const auto nearest = std::ranges::max_element(directions, {}, [&](const auto& direction) {
        return dot(along, {direction[0], direction[1], direction[2]});
    });
    const auto sector = static_cast<int>(nearest - directions.begin());
    return kernels::hasBit(ball.supported, sector) ? QColor(96, 240, 96)
           : kernels::hasBit(ball.visible, sector) ? QColor(255, 72, 72)
                                                   : QColor(Qt::white);
}

/// Around the selected label, in the slices that pass through its box.
void paintBox(QPainter& painter, const SliceView& view, const Scene& scene,
              const kernels::Extent& extent) {
    const Geometry& grid = scene.objects->grid;
    const Vec3 half{0.5, 0.5, 0.5};
    const Vec3 low = carriedOver(asPoint(extent.low) - half, grid, scene.grid);
    const Vec3 high = carriedOver(asPoint(extent.high) + half, grid, scene.grid);
    const int axis = view.axes().sliceAxis;
    const double slice = scene.grid.indexOf(scene.crosshair).at(axis);
    if ((slice - low.at(axis)) * (slice - high.at(axis)) <= 0) {
        const QRectF box(view.pixelOf(scene.grid.positionOf(low)),
                         view.pixelOf(scene.grid.positionOf(high)));
        strokePolyline(painter, box.normalized().adjusted(-3, -3, 3, 3), QPen(Qt::white, 1.2));
    }
}

} // namespace

void paintMarks(QPainter& painter, const QRectF& area, const SliceView& view, const Scene& scene) {
    const int axis = view.axes().sliceAxis;
    const double slice = scene.grid.indexOf(scene.crosshair).at(axis);
    for (const Mark& mark : scene.marks) {
        if (std::abs(mark.from.at(axis) - slice) > 0.501) {
            continue;
        }
        const QPointF from = view.pixelOf(scene.grid.positionOf(mark.from));
        const QPointF to = view.pixelOf(scene.grid.positionOf(mark.to));
        strokePolyline(painter, {from, to}, QPen(Qt::white, 2));
        painter.setPen(QPen(shadow, 1.5));
        for (const auto& [end, colour] :
             {std::pair{to, QColor(255, 217, 77)}, {from, QColor(Qt::white)}}) {
            painter.setBrush(colour);
            painter.drawEllipse(end, 3.5, 3.5);
        }
        painter.setBrush(Qt::NoBrush);
        // Above and to the right, unless the area ends there.
        const QString text = formatQuantity(mark.length, mark.unit, 3);
        const QRectF ends = QRectF(from, to).normalized().adjusted(-12, -8, 12, 8);
        const QSizeF size = QFontMetricsF(painter.font()).size(0, text);
        const bool fitsRight = ends.right() + size.width() < area.right();
        const bool fitsAbove = ends.top() - size.height() > area.top();
        paintText(painter,
                  {QPointF(fitsRight ? ends.right() : ends.left() - size.width(),
                           fitsAbove ? ends.top() - size.height() : ends.bottom()),
                   size},
                  Qt::AlignCenter, text);
    }
}

void paintRegions(QPainter& painter, const SliceView& view, const Scene& scene) {
    const Geometry& grid = scene.objects->grid;
    const int across = view.axes().sliceAxis;
    for (int number = 1; const Roi& roi : scene.objects->regions) {
        const int first = roi.planeAxes()[0];
        const int second = roi.planeAxes()[1];
        const auto pixelOf = [&](const PlanePoint& point, double depth) {
            Vec3 voxel{depth, depth, depth};
            voxel.at(first) = point[0];
            voxel.at(second) = point[1];
            return view.pixelOf(grid.positionOf(voxel));
        };
        if (roi.slice && (roi.axis != across ||
                          std::abs(grid.indexOf(scene.crosshair).at(across) - *roi.slice) > 0.5)) {
            ++number;
            continue;
        }
        if (roi.axis == across) {
            QPolygonF line;
            for (const PlanePoint& point : roi.outline) {
                line << pixelOf(point, 0);
            }
            const bool isSelected = scene.showsAids && scene.objects->measured &&
                                    scene.selected == static_cast<std::size_t>(number - 1);
            strokePolyline(painter, line << line.front(),
                           isSelected ? QPen(Qt::white, 2) : QPen(regionInk, 1.5));
            const QPointF top =
                std::ranges::min(line, {}, [](const QPointF& p) { return p.y() + p.x() / 1000; });
            paintText(painter, {top + QPointF(6, 3), QSizeF(0, 0)}, Qt::AlignLeft | Qt::AlignTop,
                      View::tr("Region %1").arg(number));
        } else {
            // Seen from the side, it is the walls of its prism.
            Roi turned = roi;
            for (PlanePoint& point : turned.outline) {
                point = across == first ? PlanePoint{point[1], point[0]} : point;
            }
            for (const double wall : turned.crossingsAt(grid.indexOf(scene.crosshair).at(across))) {
                const double far = static_cast<double>(grid.size.at(roi.axis)) - 0.5;
                strokePolyline(painter, {pixelOf({wall, wall}, -0.5), pixelOf({wall, wall}, far)},
                               QPen(regionInk, 1));
            }
        }
        ++number;
    }
}

void paintObjectAids(QPainter& painter, const SliceView& view, const Scene& scene) {
    constexpr int sides = 64;
    const Geometry& grid = scene.grid;
    paintText(painter, QRectF(view.rect()).adjusted(0, 30, 0, 0), Qt::AlignHCenter | Qt::AlignTop,
              QString::fromStdString(scene.prompt));
    if (scene.objects && scene.selected && scene.objects->measured) {
        const int row = scene.objects->balls.at(*scene.selected).detection;
        if (const auto& extents = scene.objects->measured->extents; row >= 0 && !extents.empty()) {
            paintBox(painter, view, scene, extents.at(row));
        }
    } else if (scene.objects && scene.selected) {
        const Geometry& own = scene.objects->grid;
        const Ball ball = carriedOver(scene.objects->balls.at(*scene.selected), own, grid);
        for (const Ball& rival : scene.objects->suppressed) {
            if (rival.suppressor == ball.detection) {
                const auto rim = sectionOf(carriedOver(rival, own, grid), view, grid, sides);
                strokePolyline(painter, onScreen(rim, view),
                               QPen(QColor(255, 224, 120), 1.2, Qt::DashLine));
            }
        }
        const std::vector<Vec3> rim = sectionOf(ball, view, grid, sides);
        for (std::size_t i = 1; i < rim.size(); ++i) {
            const Vec3 outwards = (rim[i - 1] + rim[i]) * 0.5 - grid.positionOf(ball.centre);
            painter.setPen(QPen(supportAt(ball, outwards, own), 3, Qt::SolidLine, Qt::RoundCap));
            painter.drawLine(view.pixelOf(rim[i - 1]), view.pixelOf(rim[i]));
        }
    }
    if (const std::optional<Ball>& ball = scene.draft.ball; ball && scene.draft.view == &view) {
        const QPolygonF rim = onScreen(sectionOf(*ball, view, grid, sides), view);
        strokePolyline(painter, rim, QPen(Qt::white, 1.5));
        paintText(painter, rim.boundingRect().translated(0, -18), Qt::AlignHCenter | Qt::AlignTop,
                  formatQuantity(2 * ball->radius, grid.unit, 3));
    } else if (scene.draft.view == &view) {
        strokePolyline(painter, onScreen(scene.draft.outline, view),
                       QPen(regionInk, 1.5, Qt::DashLine));
        painter.setPen(QPen(regionInk, 6, Qt::SolidLine, Qt::RoundCap));
        painter.drawPoint(view.pixelOf(scene.draft.outline.front()));
    }
}

} // namespace voxcaliper::ui
