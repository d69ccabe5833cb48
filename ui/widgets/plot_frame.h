#pragma once

#include <QRectF>
#include <QString>

#include <vector>

class QPainter;
class QWidget;

namespace voxcaliper::ui {

/// The axes, ticks and titles around a plot that fills a widget.
struct PlotFrame {
    /// At a share of its axis.
    struct Tick {
        double share;
        QString text;
    };

    QString title;
    QString xTitle;
    std::vector<Tick> xTicks;
    std::vector<Tick> yTicks;

    static QRectF areaIn(const QWidget& widget);
    /// From shares of the two axes.
    static QPointF pointIn(const QWidget& widget, double x, double y);
    /// Leaves the painter with the plot's font. Ticks whose texts would collide are skipped.
    void paint(QPainter& painter, const QWidget& widget) const;
};

} // namespace voxcaliper::ui
