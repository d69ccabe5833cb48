#pragma once

#include "engine/data/chart.h"
#include "engine/data/shapes.h"

#include <QColor>
#include <QRectF>

class QPainter;

namespace voxcaliper::ui {

/// A histogram of their diameters; empty where none has one.
Chart diametersOf(const Shapes& shapes);

/// Draws a chart within an area, with its text and axes in the painter's font and pen.
struct ChartPainter {
    const Chart& chart;
    QRectF area;
    QColor ink;

    bool hasAnything() const;
    double span() const;
    /// Where a value of the horizontal axis lies.
    double xOf(double value) const;
    /// Of the vertical axis. `low` is above `high` where no value is finite.
    ValueRange heights() const;

    /// With one bar or curve in another colour, unless that is negative.
    void paintValues(QPainter& painter, Index marked = -1, const QColor& mark = {}) const;
    void paintAxis(QPainter& painter) const;
    void paintHeightAxis(QPainter& painter) const;
    /// Both axes and their titles, outside the area.
    void paintTitledAxes(QPainter& painter, const QString& whatIsCounted) const;
};

} // namespace voxcaliper::ui
