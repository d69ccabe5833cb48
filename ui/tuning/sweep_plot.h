#pragma once

#include "engine/tuning/sweep.h"

#include <QWidget>

namespace voxcaliper::ui {

/// One number of a sweep: a curve over one parameter, or a heat map over two. A click picks a cell,
/// and the arrow keys the next one.
class SweepPlot : public QWidget {
    Q_OBJECT

public:
    SweepPlot();

    /// `now` has each axis's present value.
    void display(const Sweep& sweep, const NamedNumber& shown, const std::vector<ParamValue>& now);
    QPointF centreOf(std::size_t cell) const;

signals:
    void picked(std::size_t cell);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::size_t rows() const { return sweep_.cells.size() / sweep_.width(); }
    /// From 0 for the lowest to 1 for the highest; NaN for none.
    double shareAt(std::size_t cell) const;
    std::optional<std::size_t> cellAt(const QPointF& pixel) const;
    void paintCurve(QPainter& painter) const;
    void paintMap(QPainter& painter) const;

    Sweep sweep_;
    NamedNumber shown_{};
    ValueRange range_{0, 1};
    /// The nearest to the present values.
    std::optional<std::size_t> current_;
};

/// "Label value unit" for each axis.
QString settingAt(const Sweep& sweep, std::size_t cell);

} // namespace voxcaliper::ui
