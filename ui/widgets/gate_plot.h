#pragma once

#include "engine/data/chart.h"
#include "engine/objects/gate.h"

#include <QWidget>

namespace voxcaliper::ui {

/// A histogram of one column, or a scatter plot of two, on which the user drags a range or a lasso.
class GatePlot : public QWidget {
    Q_OBJECT

public:
    GatePlot();

    /// The gate names the columns. `marked` rows stand out; it is empty, or has an entry for each.
    /// The table may be null.
    void display(TablePtr table, const Gate& gate, std::vector<bool> marked);
    /// Where the values of the two columns lie.
    QPointF pixelOf(double across, double upwards = 0) const;

signals:
    void dragBegan();
    void dragged(const Gate& gate);
    void dragEnded();
    /// The rows of a bar, or that of the nearest point.
    void clicked(const std::vector<std::size_t>& rows);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    QRectF area() const;
    Vec3 valuesAt(const QPointF& pixel) const;
    /// The end of the range that is under the pointer; null for neither.
    double ValueRange::* endAt(const QPointF& pixel) const;
    void paintBars(QPainter& painter) const;
    void paintPoints(QPainter& painter) const;
    void paintGate(QPainter& painter) const;
    std::vector<std::size_t> rowsAt(const QPointF& pixel) const;

    TablePtr table_;
    Gate gate_;
    std::vector<bool> marked_;
    /// Null where there is nothing to plot, and the second for a histogram.
    std::array<std::vector<double>, 2> columns_;
    /// The bars, and the span of the second column.
    Chart bars_;
    ValueRange upwards_{};
    QPointF pressedAt_;
    bool isDragging_ = false;
    /// The end of the range that stays, while one is dragged.
    double anchor_ = 0;
};

} // namespace voxcaliper::ui
