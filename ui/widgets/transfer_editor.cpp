#include "ui/widgets/transfer_editor.h"

#include "engine/data/shapes.h"
#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QColorDialog>
#include <QMouseEvent>
#include <QPainter>

namespace voxcaliper::ui {

TransferEditor::TransferEditor(Session& session, Lookup between)
    : session_(session), between_(between) {
    setObjectName("layer.transfer");
    setAccessibleName(tr("Transfer function"));
    setFixedHeight(120);
    setToolTip(
        tr("<p>The transfer function: the higher the curve, the denser those values are in 3D. "
           "Drag a point, click to add one, right-click to remove it, and double-click for its "
           "colour.</p>"));
}

void TransferEditor::display(std::shared_ptr<const Summary> summary,
                             std::vector<TransferPoint> points) {
    if (summary == summary_ && points == points_) {
        return;
    }
    summary_ = std::move(summary);
    points_ = std::move(points);
    if (!held_ && summary_ && !points_.empty()) {
        // The curve's own range gets at least a third of the width.
        const double low = points_.front().value;
        const double high = points_.back().value;
        axis_ = {std::clamp(summary_->statistics.minimum, 2 * low - high, low),
                 std::clamp(summary_->statistics.maximum, high, 2 * high - low)};
    }
    update();
}

QRectF TransferEditor::plotArea() const {
    return QRectF(rect()).adjusted(8, 8, -8, -22);
}

// Faint opacities matter most, so they get most of the height.
QPointF TransferEditor::pixelOf(const TransferPoint& point) const {
    const QRectF area = plotArea();
    return {area.left() + area.width() * (point.value - axis_.low) / (axis_.high - axis_.low),
            area.bottom() - area.height() * std::sqrt(point.opacity)};
}

TransferPoint TransferEditor::pointAt(const QPointF& pixel) const {
    const QRectF area = plotArea();
    TransferPoint point = between_(
        points_, std::lerp(axis_.low, axis_.high,
                           std::clamp((pixel.x() - area.left()) / area.width(), 0.0, 1.0)));
    point.opacity = std::pow(std::clamp((area.bottom() - pixel.y()) / area.height(), 0.0, 1.0), 2);
    return point;
}

std::optional<std::size_t> TransferEditor::placeAt(const QPointF& pixel) const {
    return cheapest(points_.size(), [&](std::size_t i) {
        const double apart = QLineF(pixelOf(points_[i]), pixel).length();
        return apart < 9 ? std::optional(apart) : std::nullopt;
    });
}

void TransferEditor::paintHistogram(QPainter& painter) const {
    const QRectF area = plotArea();
    const kernels::Histogram& histogram = summary_->histogram;
    const double tallest = std::log1p(std::max(Index{1}, std::ranges::max(histogram.counts)));
    QPolygonF outline{area.bottomLeft()};
    for (Index bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        const double x = pixelOf({histogram.centre(bin)}).x();
        if (x >= area.left() && x <= area.right() && histogram.counts[bin] > 0) {
            outline << QPointF(x, area.bottom() -
                                      area.height() * std::log1p(histogram.counts[bin]) / tallest);
        }
    }
    QColor muted = palette().placeholderText().color();
    muted.setAlpha(60);
    painter.setBrush(muted);
    painter.drawPolygon(outline << QPointF(outline.back().x(), area.bottom()));
}

void TransferEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(palette().base());
    painter.drawRoundedRect(rect(), 6, 6);
    if (!summary_ || points_.empty()) {
        return;
    }
    paintHistogram(painter);
    const QRectF area = plotArea();
    QPolygonF curve;
    for (int x = 0; x <= area.width(); ++x) {
        const TransferPoint point = between_(points_, pointAt({area.left() + x, 0}).value);
        QColor fill = toColour(point.colour);
        fill.setAlpha(190);
        curve << pixelOf(point);
        painter.fillRect(QRectF(curve.back(), QPointF(curve.back().x() + 1, area.bottom() + 3)),
                         fill);
    }
    painter.setPen(QPen(palette().highlight(), 1.5));
    painter.drawPolyline(curve);
    for (const TransferPoint& point : points_) {
        painter.setBrush(toColour(point.colour));
        painter.drawEllipse(pixelOf(point), 4.5, 4.5);
    }
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(palette().placeholderText().color());
    const QRectF foot(area.left(), area.bottom() + 6, area.width(), 14);
    painter.drawText(foot, Qt::AlignLeft, formatNumber(axis_.low, 3));
    painter.drawText(foot, Qt::AlignRight, formatNumber(axis_.high, 3));
    if (held_ && *held_ < points_.size()) {
        painter.drawText(foot, Qt::AlignHCenter, formatNumber(points_[*held_].value, 3));
    }
}

void TransferEditor::mousePressEvent(QMouseEvent* event) {
    if (!summary_ || points_.empty()) {
        return;
    }
    std::vector<TransferPoint> points = points_;
    const std::optional<std::size_t> place = placeAt(event->position());
    if (event->button() == Qt::LeftButton) {
        session_.beginGesture();
        held_ = place;
        if (!place) {
            const TransferPoint point = pointAt(event->position());
            const auto added = points.insert(
                std::ranges::upper_bound(points, point.value, {}, &TransferPoint::value), point);
            held_ = added - points.begin();
            emit edited(points);
        }
    } else if (event->button() == Qt::RightButton && place && points.size() > 2 && !held_) {
        points.erase(points.begin() + static_cast<Index>(*place));
        emit edited(points);
    }
}

void TransferEditor::mouseMoveEvent(QMouseEvent* event) {
    if (!held_ || *held_ >= points_.size()) {
        return;
    }
    const std::size_t place = *held_;
    const TransferPoint wanted = pointAt(event->position());
    const double gap = (axis_.high - axis_.low) / 1000;
    std::vector<TransferPoint> points = points_;
    points[place].value = wanted.value;
    points[place].opacity = wanted.opacity;
    // It pushes its neighbours ahead of it.
    for (std::size_t i = place + 1; i < points.size(); ++i) {
        points[i].value = std::max(points[i].value, points[i - 1].value + gap);
    }
    for (std::size_t i = place; i-- > 0;) {
        points[i].value = std::min(points[i].value, points[i + 1].value - gap);
    }
    emit edited(points);
}

void TransferEditor::mouseReleaseEvent(QMouseEvent* /*event*/) {
    if (std::exchange(held_, std::nullopt)) {
        session_.endGesture();
        display(std::exchange(summary_, nullptr), points_);
    }
}

void TransferEditor::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const std::optional<std::size_t> place = placeAt(event->position())) {
        std::vector<TransferPoint> points = points_;
        if (const QColor colour = QColorDialog::getColor(toColour(points[*place].colour), this);
            colour.isValid()) {
            points[*place].colour = {colour.redF(), colour.greenF(), colour.blueF()};
            emit edited(points);
        }
    }
}

} // namespace voxcaliper::ui
