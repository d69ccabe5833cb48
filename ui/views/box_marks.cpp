#include "ui/views/box_marks.h"

#include "ui/views/annotations.h"
#include "ui/views/slice_view.h"
#include "ui/widgets.h"

#include <QPainter>
#include <QPainterPath>

namespace voxcaliper::ui {

namespace boxes {
namespace {

using Look = ShownBox::Look;

constexpr QColor dark(11, 13, 16);
/// Beyond this many, names would hide the picture and wide lines take too long.
constexpr std::size_t mostNamed = 60;

QColor inkOf(Look look, std::int32_t category = 0) {
    constexpr std::array inks{QColor(255, 255, 255, 120), QColor(170, 178, 190),
                              QColor(255, 214, 60), QColor(255, 84, 112), QColor(40, 220, 170)};
    return look == Look::Unjudged ? toColour(labelColour(category + 1))
                                  : inks.at(static_cast<int>(look));
}

/// A miss differs by its dashes too, for those who cannot tell the colours apart.
QPen penOf(const ShownBox& box, double width) {
    const bool isTruth = std::isnan(box.score);
    return {inkOf(box.look, box.category), box.look == Look::Suppressed ? 1 : width,
            isTruth ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin};
}

/// Each bit picks the high side of an axis.
Vec3 cornerOf(const ShownBox& box, int bits) {
    Vec3 voxel{};
    for (int axis = 0; axis < 3; ++axis) {
        voxel[axis] = ((bits >> axis & 1) != 0 ? box.high : box.low)[axis];
    }
    return voxel;
}

void paintArrow(QPainter& painter, const QPointF& from, const QPointF& to) {
    QLineF barb(to, from);
    painter.drawLine(barb);
    if (barb.length() > 4) {
        barb.setLength(5);
        for (const double turn : {25, -50}) {
            barb.setAngle(barb.angle() + turn);
            painter.drawLine(barb);
        }
    }
}

/// Unless it would cover one of those `written` before.
void paintName(QPainter& painter, const ShownBox& box, const QRectF& frame, const Scene& scene,
               QRegion& written) {
    QString name = QString::fromStdString(scene.detections->classes.at(box.category).name);
    name += std::isnan(box.score) ? "" : ' ' + QLocale().toString(box.score, 'f', 2);
    const QSizeF size(painter.fontMetrics().horizontalAdvance(name) + 6, 15);
    // A miss often lies where a false alarm does, so its name goes below.
    const QRectF plate(std::isnan(box.score) ? frame.bottomLeft()
                                             : frame.topLeft() - QPointF(0, size.height()),
                       size);
    if (written.intersects(plate.toRect())) {
        return;
    }
    written += plate.toRect();
    painter.fillRect(plate, inkOf(box.look, box.category));
    painter.setPen(dark);
    painter.drawText(plate, Qt::AlignCenter, name);
}

/// An oriented box, or else the upright one.
void paintFrame(QPainter& painter, const ShownBox& box, const QRectF& frame, const auto& pixelOf) {
    QPolygonF corners;
    for (const auto& [x, y] : box.corners) {
        corners << pixelOf({x, y, 0});
    }
    if (corners.isEmpty()) {
        painter.drawRect(frame);
    } else {
        painter.drawPolygon(corners);
    }
}

void paintMask(QPainter& painter, const ShownBox& box, const auto& pixelOf) {
    QPainterPath path;
    for (const kernels::Ring& ring : box.outline) {
        QPolygonF corners;
        for (const auto& [x, y] : ring) {
            corners << pixelOf({x, y, 0});
        }
        path.addPolygon(corners);
        path.closeSubpath();
    }
    QColor fill = inkOf(box.look, box.category);
    painter.setPen(QPen(fill, 0));
    fill.setAlpha(70);
    painter.setBrush(fill);
    painter.drawPath(path);
    painter.setBrush(Qt::NoBrush);
}

} // namespace
} // namespace boxes

void paintBoxes(QPainter& painter, const QRectF& area, const SliceView& view, const Scene& scene) {
    using namespace boxes;
    const int axis = view.axes().sliceAxis;
    const double slice = scene.grid.indexOf(scene.crosshair).at(axis);
    const auto pixelOf = [&](const Vec3& voxel) {
        return view.pixelOf(scene.grid.positionOf(voxel));
    };
    const QRectF inSight = area.adjusted(-50, -50, 50, 50);
    std::vector<std::pair<const ShownBox*, QRectF>> kept;
    painter.save();
    painter.setBrush(Qt::NoBrush);
    for (const ShownBox& box : scene.boxes) {
        const QRectF frame = QRectF(pixelOf(box.low), pixelOf(box.high)).normalized() & inSight;
        // One that lies between two slices' centres shows in the nearer.
        const double middle = std::round((box.low.at(axis) + box.high.at(axis)) / 2);
        const bool isCut = (slice - box.low.at(axis)) * (slice - box.high.at(axis)) <= 0 ||
                           std::abs(slice - middle) < 0.5;
        if (isCut && !frame.isNull() && box.look == Look::Suppressed) {
            painter.setPen(penOf(box, 1));
            paintFrame(painter, box, frame, pixelOf);
            paintArrow(painter, frame.topLeft(), pixelOf(box.suppressor));
        } else if (isCut && !frame.isNull()) {
            kept.emplace_back(&box, frame);
        }
    }
    const bool areFew = kept.size() <= mostNamed;
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const auto& [box, frame] : kept) {
        paintMask(painter, *box, pixelOf);
        if (areFew) {
            painter.setPen(
                QPen(QColor(11, 13, 16, 110), 4, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin));
            paintFrame(painter, *box, frame, pixelOf);
        }
        painter.setPen(penOf(*box, areFew ? 2 : 1));
        paintFrame(painter, *box, frame, pixelOf);
    }
    QRegion written;
    for (const auto& [box, frame] :
         kept | std::views::take(areFew ? mostNamed : 0) | std::views::reverse) {
        paintName(painter, *box, frame, scene, written);
    }
    painter.restore();
}

void paintWireBoxes(QPainter& painter, const Scene& scene,
                    const std::function<std::optional<QPointF>(const Vec3&)>& pixelOf) {
    for (const ShownBox& box : scene.boxes) {
        std::array<std::optional<QPointF>, 8> corners;
        for (int bits = 0; bits < 8; ++bits) {
            corners[bits] = pixelOf(scene.grid.positionOf(boxes::cornerOf(box, bits)));
        }
        painter.setPen(boxes::penOf(box, 1));
        for (int bits = 0; bits < 8; ++bits) {
            for (const int bit : {1, 2, 4}) {
                const std::optional<QPointF> from = corners[bits];
                const std::optional<QPointF> to = corners[bits ^ bit];
                if ((bits & bit) == 0 && from && to) {
                    painter.drawLine(*from, *to);
                }
            }
        }
    }
}

void paintBoxKey(QPainter& painter, const Scene& scene) {
    using boxes::Look;
    painter.save();
    painter.translate(0, scene.grid.isVolume() ? 22 : 0);
    for (const auto& [look, name] : {std::pair{Look::Hit, View::tr("Hit")},
                                     {Look::FalseAlarm, View::tr("False alarm")},
                                     {Look::Miss, View::tr("Miss")},
                                     {Look::Ignored, View::tr("Crowd, or not counted")},
                                     {Look::Suppressed, View::tr("Suppressed")}}) {
        if (const Index count = std::ranges::count(scene.boxes, look, &ShownBox::look); count > 0) {
            paintTitle(painter, QString("%1: %2").arg(name).arg(count), boxes::inkOf(look));
            painter.translate(0, 18);
        }
    }
    painter.restore();
}

} // namespace voxcaliper::ui
