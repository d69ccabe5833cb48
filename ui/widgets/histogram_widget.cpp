#include "ui/widgets/histogram_widget.h"

#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxcaliper::ui {

HistogramWidget::HistogramWidget(Session& session) : session_(session) {
    setObjectName("histogram");
    setFixedHeight(104);
    setMouseTracking(true);
    setToolTip(tr("Drag an end of the display range to change the contrast, or its middle to "
                  "change the brightness."));
}

void HistogramWidget::display(std::shared_ptr<const Summary> summary, const ValueRange& window,
                              const ColourMap& colours) {
    if (summary == summary_ && window == window_ && colours == colours_) {
        return;
    }
    summary_ = std::move(summary);
    window_ = window;
    colours_ = colours;
    if (grip_ == Grip::None && summary_) {
        axis_ = {std::min(window.low, summary_->statistics.minimum),
                 std::max(window.high, summary_->statistics.maximum)};
    }
    update();
}

QRectF HistogramWidget::plotArea() const {
    return QRectF(rect()).adjusted(6, 6, -6, -18);
}

double HistogramWidget::xOf(double value) const {
    return plotArea().left() + plotArea().width() * (value - axis_.low) / (axis_.high - axis_.low);
}

double HistogramWidget::valueAt(double x) const {
    const double share = std::clamp((x - plotArea().left()) / plotArea().width(), 0.0, 1.0);
    return std::lerp(axis_.low, axis_.high, share);
}

HistogramWidget::Grip HistogramWidget::gripAt(double x) const {
    constexpr double reach = 6;
    const double low = xOf(window_.low);
    const double high = xOf(window_.high);
    if (x > low + reach && x < high - reach) {
        return Grip::Level;
    }
    return x < (low + high) / 2 ? Grip::Low : Grip::High;
}

void HistogramWidget::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(palette().base());
    painter.drawRoundedRect(rect(), 6, 6);
    if (!summary_) {
        return;
    }
    const QRectF area = plotArea();
    const kernels::Histogram& histogram = summary_->histogram;
    constexpr double barWidth = 3;
    const auto bars = static_cast<int>(area.width() / barWidth);
    std::vector<double> heights(bars);
    for (Index bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        const double bar = (xOf(histogram.centre(bin)) - area.left()) / barWidth;
        heights.at(static_cast<std::size_t>(std::clamp(bar, 0.0, bars - 1.0))) +=
            static_cast<double>(histogram.counts[bin]);
    }
    const double tallest = std::log1p(std::max(1.0, std::ranges::max(heights)));
    painter.setRenderHint(QPainter::Antialiasing, false);
    QColor muted = palette().placeholderText().color();
    for (int bar = 0; bar < bars; ++bar) {
        const double x = area.left() + bar * barWidth;
        const double share =
            (valueAt(x + barWidth / 2) - window_.low) / (window_.high - window_.low);
        const double height = area.height() * std::log1p(heights.at(bar)) / tallest;
        muted.setAlpha(share >= 0 && share <= 1 ? 200 : 80);
        painter.fillRect(QRectF(x, area.bottom() - height, barWidth - 1, height), muted);
        painter.fillRect(QRectF(x, area.bottom() + 4, barWidth, 8), toColour(colours_.at(share)));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const double end : {window_.low, window_.high}) {
        painter.setPen(QPen(palette().highlight(), 1.5));
        painter.setBrush(Qt::white);
        painter.drawLine(QLineF(xOf(end), area.top(), xOf(end), area.bottom() + 8));
        painter.drawEllipse(QPointF(xOf(end), area.bottom() + 8), 5, 5);
    }
}

void HistogramWidget::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && summary_) {
        grip_ = gripAt(event->position().x());
        levelOffset_ = window_.low - valueAt(event->position().x());
        session_.beginGesture();
    }
}

void HistogramWidget::mouseMoveEvent(QMouseEvent* event) {
    const double value = valueAt(event->position().x());
    const double narrowest = (axis_.high - axis_.low) / 1000;
    switch (grip_) {
    case Grip::None:
        setCursor(gripAt(event->position().x()) == Grip::Level ? Qt::OpenHandCursor
                                                               : Qt::SizeHorCursor);
        break;
    case Grip::Low:
        emit windowDragged({std::min(value, window_.high - narrowest), window_.high});
        break;
    case Grip::High:
        emit windowDragged({window_.low, std::max(value, window_.low + narrowest)});
        break;
    case Grip::Level:
        emit windowDragged(
            {value + levelOffset_, value + levelOffset_ + window_.high - window_.low});
    }
}

void HistogramWidget::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grip_ = Grip::None;
    session_.endGesture();
}

} // namespace voxcaliper::ui
