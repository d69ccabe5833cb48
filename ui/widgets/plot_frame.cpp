#include "ui/widgets/plot_frame.h"

#include <QPainter>
#include <QWidget>

namespace voxcaliper::ui {

QRectF PlotFrame::areaIn(const QWidget& widget) {
    return QRectF(widget.rect()).adjusted(38, 22, -10, -33);
}

QPointF PlotFrame::pointIn(const QWidget& widget, double x, double y) {
    const QRectF area = areaIn(widget);
    return {area.left() + x * area.width(), area.bottom() - y * area.height()};
}

void PlotFrame::paint(QPainter& painter, const QWidget& widget) const {
    QFont small = widget.font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(widget.palette().color(QPalette::PlaceholderText));
    const QFontMetrics metrics(small);
    const QRectF area = areaIn(widget);
    painter.drawText(widget.rect().adjusted(2, 2, 0, 0), Qt::AlignTop,
                     metrics.elidedText(title, Qt::ElideRight, widget.width() - 4));
    painter.drawText(QRectF(area.left(), 0, area.width(), widget.height()),
                     Qt::AlignHCenter | Qt::AlignBottom, xTitle);
    painter.drawLine(area.bottomLeft(), area.bottomRight());
    painter.drawLine(area.bottomLeft(), area.topLeft());
    for (double free = 0; const auto& [share, text] : xTicks) {
        const QPointF at = pointIn(widget, share, 0);
        const double half = metrics.horizontalAdvance(text) / 2.0;
        if (at.x() - half >= free && at.x() + half <= widget.width()) {
            free = at.x() + half + 12;
            painter.drawLine(at, at + QPointF(0, 3));
            painter.drawText(at + QPointF(-half, 15), text);
        }
    }
    for (double free = widget.height(); const auto& [share, text] : yTicks) {
        if (const QPointF at = pointIn(widget, 0, share); at.y() <= free) {
            free = at.y() - 18;
            painter.drawLine(at, at - QPointF(3, 0));
            painter.drawText(QRectF(0, at.y() - 8, at.x() - 5, 16),
                             Qt::AlignRight | Qt::AlignVCenter, text);
        }
    }
}

} // namespace voxcaliper::ui
