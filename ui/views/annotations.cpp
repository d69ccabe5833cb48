#include "ui/views/annotations.h"

#include "ui/widgets/widgets.h"

#include <QPainter>

namespace voxcaliper::ui {

namespace {

constexpr QColor ink(232, 237, 243);
constexpr QColor backing(11, 13, 16, 170);
constexpr double margin = 10;

QRectF inset(const QRectF& area) {
    return area.adjusted(margin, margin, -margin, -margin);
}

} // namespace

QColor colourOf(Plane plane) {
    constexpr std::array colours{QColor(237, 205, 76), QColor(104, 196, 110), QColor(240, 92, 80)};
    return colours.at(static_cast<int>(plane));
}

void paintText(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text) {
    if (text.isEmpty()) {
        return;
    }
    const auto flags = static_cast<int>(alignment) | Qt::TextDontClip;
    painter.setPen(Qt::NoPen);
    painter.setBrush(backing);
    painter.drawRoundedRect(
        QFontMetricsF(painter.font()).boundingRect(box, flags, text).adjusted(-3, 0, 3, 0), 3, 3);
    painter.setPen(ink);
    painter.drawText(box, flags, text);
}

void paintCaption(QPainter& painter, const Slice& slice, const QRectF& box, Qt::Alignment alignment,
                  const QString& text) {
    QRectF plate = QFontMetricsF(painter.font())
                       .boundingRect(box, static_cast<int>(alignment) | Qt::TextDontClip, text)
                       .adjusted(-3, 0, 3, 0);
    if (slice.area.intersects(plate)) {
        plate.moveLeft(std::max(slice.area.left(),
                                std::min(plate.left(), slice.area.right() - plate.width())));
    }
    while (std::ranges::any_of(slice.captions, std::bind_front(&QRectF::intersects, plate))) {
        plate.translate(0, 4);
    }
    slice.captions << plate;
    paintText(painter, plate, Qt::AlignCenter, text);
}

void paintTitle(QPainter& painter, const QString& title, const QColor& colour) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(QRectF(margin, margin + 3, 10, 10), 3, 3);
    paintText(painter, {margin + 16, margin, 0, 16}, Qt::AlignLeft | Qt::AlignVCenter, title);
}

void paintEdgeLetters(QPainter& painter, const QRectF& area, const PlaneAxes& axes, bool hasTop) {
    const auto paint = [&](Qt::Alignment edge, const Vec3& direction) {
        paintText(painter, inset(area), edge, QString::fromStdString(sideLetters(direction)));
    };
    paint(Qt::AlignLeft | Qt::AlignVCenter, axes.right * -1);
    paint(Qt::AlignRight | Qt::AlignVCenter, axes.right);
    if (hasTop) {
        paint(Qt::AlignTop | Qt::AlignHCenter, axes.up);
    }
    paint(Qt::AlignBottom | Qt::AlignHCenter, axes.up * -1);
}

void paintScaleBar(QPainter& painter, const QRectF& area, double unitsPerPixel,
                   const std::string& unit) {
    const double span = roundStepBelow(std::min(150.0, area.width() / 3.5) * unitsPerPixel);
    const QRectF bar(margin + 2, area.bottom() - margin - 5, span / unitsPerPixel, 3);
    painter.fillRect(bar.adjusted(-1, -1, 1, 1), backing);
    painter.fillRect(bar, ink);
    paintText(painter, bar.translated(2, -6), Qt::AlignLeft | Qt::AlignBottom,
              formatQuantity(span, unit));
}

void paintCrosshair(QPainter& painter, const QRectF& area, const QPointF& centre,
                    const std::array<Hair, 2>& hairs) {
    constexpr double gap = 7;
    constexpr double clearOfLetters = 28;
    painter.save();
    painter.setClipRect(
        area.adjusted(clearOfLetters, clearOfLetters, -clearOfLetters, -clearOfLetters),
        Qt::IntersectClip);
    painter.setOpacity(0.6);
    const double far = QLineF(centre, area.center()).length() + area.width() + area.height();
    for (const auto& [plane, direction, halfWidth] : hairs) {
        painter.setRenderHint(QPainter::Antialiasing,
                              std::abs(direction.x() * direction.y()) > 1e-6);
        for (const double side : {-1, 1}) {
            const QPointF edge =
                centre + QPointF(-direction.y(), direction.x()) * (side * halfWidth);
            painter.setPen(colourOf(plane));
            painter.drawLine(centre + direction * (side * gap), centre + direction * (side * far));
            painter.setPen(QPen(colourOf(plane), 1, Qt::DotLine));
            if (halfWidth > 1) {
                painter.drawLine(edge - direction * far, edge + direction * far);
            }
        }
    }
    painter.restore();
}

void paintHandle(QPainter& painter, const QPointF& pixel, Plane plane) {
    painter.setPen(QPen(backing, 1));
    painter.setBrush(colourOf(plane));
    painter.drawEllipse(pixel, 4.5, 4.5);
}

void paintTriad(QPainter& painter, const QRectF& area, const Geometry& grid, const Vec3& right,
                const Vec3& up) {
    constexpr double arm = 22;
    const QPointF origin(margin + 34, area.bottom() - margin - 34);
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 direction = (grid.isAnatomical ? Geometry().axes : grid.axes).at(axis);
        const QPointF step(dot(direction, right), -dot(direction, up));
        painter.setPen(QPen(colourOf(static_cast<Plane>(axis)), 2, Qt::SolidLine, Qt::RoundCap));
        painter.drawLine(origin, origin + step * arm);
        paintText(painter, {origin + step * (arm + 10), QSizeF(0, 0)}, Qt::AlignCenter,
                  QChar(grid.isAnatomical ? sideLetter(direction) : "XYZ"[axis]));
    }
}

void paintLasso(QPainter& painter, const QPolygonF& pixels) {
    painter.save();
    painter.setPen(QPen(QColor(255, 214, 60), 1.5));
    painter.setBrush(QColor(255, 214, 60, 50));
    painter.drawPolygon(pixels, Qt::WindingFill);
    painter.restore();
}

} // namespace voxcaliper::ui
