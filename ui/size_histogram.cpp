#include "ui/size_histogram.h"

#include "engine/param.h"
#include "ui/object_selection.h"
#include "ui/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxcaliper::ui {

SizeHistogram::SizeHistogram(ObjectSelection& selection) : selection_(selection) {
    setObjectName("objects.histogram");
    setAccessibleName(tr("Histogram of diameters"));
    setMinimumWidth(110);
    connect(&selection, &ObjectSelection::objectsChanged, this, &SizeHistogram::countObjects);
    connect(&selection, &ObjectSelection::changed, this, qOverload<>(&QWidget::update));
}

void SizeHistogram::countObjects() {
    counts_.clear();
    if (!selection_.objects() || selection_.objects()->balls.empty()) {
        return;
    }
    const std::vector<Ball>& balls = selection_.objects()->balls;
    const auto [smallest, largest] = std::ranges::minmax(balls, {}, &Ball::radius);
    const double fewestBins = std::clamp(std::sqrt(static_cast<double>(balls.size())), 5.0, 20.0);
    binWidth_ = roundStepBelow(2 * std::max(largest.radius - smallest.radius, largest.radius / 20) /
                               fewestBins);
    firstBin_ = std::floor(2 * smallest.radius / binWidth_) - 1;
    counts_.resize(binOf(largest.radius) + 2);
    for (const Ball& ball : balls) {
        ++counts_[binOf(ball.radius)];
    }
}

int SizeHistogram::binOf(double radius) const {
    return static_cast<int>(std::floor(2 * radius / binWidth_) - firstBin_);
}

QRectF SizeHistogram::plotArea() const {
    return QRectF(rect()).adjusted(14, 24, -14, -20);
}

void SizeHistogram::paintEvent(QPaintEvent* /*event*/) {
    if (counts_.empty()) {
        return;
    }
    QPainter painter(this);
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    const QRectF area = plotArea();
    const int most = std::ranges::max(counts_);
    const auto bins = static_cast<int>(counts_.size());
    const double barWidth = area.width() / bins;
    painter.drawText(rect().adjusted(2, 4, 0, 0), Qt::AlignTop,
                     tr("Diameter, %1; tallest bar %2")
                         .arg(formatUnit(selection_.objects()->grid.unit))
                         .arg(most));
    const std::optional<Ball> selected = selection_.ball();
    const double binsPerTick = std::ceil(roundStepBelow(binWidth_ * 90 / barWidth) / binWidth_);
    for (int bin = 0; bin < bins; ++bin) {
        const double left = area.left() + bin * barWidth;
        const double height =
            counts_[bin] > 0 ? std::max(2.0, area.height() * counts_[bin] / most) : 0;
        painter.fillRect(QRectF(left, area.bottom() - height, std::max(1.0, barWidth - 1), height),
                         palette().color(selected && binOf(selected->radius) == bin
                                             ? QPalette::Text
                                             : QPalette::Highlight));
        if (std::fmod(firstBin_ + bin, binsPerTick) == 0 && firstBin_ + bin >= 0) {
            painter.drawLine(QLineF(left, area.bottom(), left, area.bottom() + 3));
            painter.drawText(QRectF(left - 40, area.bottom() + 4, 80, 16), Qt::AlignHCenter,
                             formatNumber((firstBin_ + bin) * binWidth_));
        }
    }
    painter.drawLine(area.bottomLeft(), area.bottomRight());
}

void SizeHistogram::mousePressEvent(QMouseEvent* event) {
    if (counts_.empty()) {
        return;
    }
    const double share = (event->position().x() - plotArea().left()) / plotArea().width();
    const auto bin = static_cast<int>(share * static_cast<double>(counts_.size()));
    const std::vector<Ball>& balls = selection_.objects()->balls;
    for (std::size_t step = 1; step <= balls.size(); ++step) {
        const std::size_t index =
            (selection_.index().value_or(balls.size() - 1) + step) % balls.size();
        if (binOf(balls[index].radius) == bin) {
            selection_.select(index);
            emit picked();
            return;
        }
    }
}

} // namespace voxcaliper::ui
