#pragma once

#include "engine/data/image.h"
#include "engine/display/colour_maps.h"

#include <QWidget>

namespace voxcaliper::ui {

class Session;
/// A layer's histogram on a logarithmic scale. Dragging an end of the window moves that end, and
/// dragging between them moves the level.
class HistogramWidget : public QWidget {
    Q_OBJECT

public:
    explicit HistogramWidget(Session& session);

    void display(std::shared_ptr<const Summary> summary, const ValueRange& window,
                 const ColourMap& colours);

signals:
    void windowDragged(const voxcaliper::ValueRange& window);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    enum class Grip { None, Low, High, Level };

    QRectF plotArea() const;
    double xOf(double value) const;
    double valueAt(double x) const;
    Grip gripAt(double x) const;

    Session& session_;
    std::shared_ptr<const Summary> summary_;
    ColourMap colours_;
    ValueRange window_{0, 1};
    /// The values across the plot. They stay put during a drag.
    ValueRange axis_{0, 1};
    Grip grip_ = Grip::None;
    double levelOffset_ = 0;
};

} // namespace voxcaliper::ui
