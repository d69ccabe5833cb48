#pragma once

#include "engine/data/layer_style.h"

#include <QWidget>

namespace voxcaliper::ui {

class Session;

/// A volume's opacity and colour for each value, over its histogram. Points are dragged, a click
/// adds one, a right click removes one, and a double click asks for its colour.
class TransferEditor : public QWidget {
    Q_OBJECT

public:
    /// `between` gives what a curve has at a value.
    using Lookup = TransferPoint (*)(const std::vector<TransferPoint>&, double);
    TransferEditor(Session& session, Lookup between);

    void display(std::shared_ptr<const Summary> summary, std::vector<TransferPoint> points);

signals:
    void edited(const std::vector<voxcaliper::TransferPoint>& points);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QRectF plotArea() const;
    QPointF pixelOf(const TransferPoint& point) const;
    TransferPoint pointAt(const QPointF& pixel) const;
    std::optional<std::size_t> placeAt(const QPointF& pixel) const;
    void paintHistogram(QPainter& painter) const;

    Session& session_;
    Lookup between_;
    std::shared_ptr<const Summary> summary_;
    std::vector<TransferPoint> points_;
    /// The values across the plot. They stay put during a drag.
    ValueRange axis_{0, 1};
    std::optional<std::size_t> held_;
};

} // namespace voxcaliper::ui
