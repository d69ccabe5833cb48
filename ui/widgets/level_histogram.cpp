#include "ui/widgets/level_histogram.h"

#include <QPainter>

#include <cmath>

namespace voxcaliper::ui {

LevelHistogram::LevelHistogram(QWidget* parent) : QWidget(parent) {
    setFixedHeight(34);
    hide();
}

void LevelHistogram::display(const std::vector<double>& bars, double place) {
    if (bars != bars_ || place != place_) {
        bars_ = bars;
        place_ = place;
        setHidden(bars.empty());
        update();
    }
}

void LevelHistogram::paintEvent(QPaintEvent* /*event*/) {
    constexpr double halfHandle = 7;
    const QRectF area = QRectF(rect()).adjusted(halfHandle, 0, -halfHandle, 0);
    const double step = area.width() / static_cast<double>(bars_.size());
    const double tallest = std::log1p(std::ranges::max(bars_));
    QPainter painter(this);
    painter.setOpacity(0.5);
    for (double left = area.left(); const double count : bars_) {
        const double tall = area.height() * std::log1p(count) / tallest;
        painter.fillRect(QRectF(left, area.bottom() - tall, step, tall),
                         palette().placeholderText());
        left += step;
    }
    painter.setOpacity(1);
    painter.fillRect(
        QRectF(area.left() + std::clamp(place_, 0.0, 1.0) * area.width() - 1, 0, 2, area.height()),
        palette().highlight());
}

} // namespace voxcaliper::ui
