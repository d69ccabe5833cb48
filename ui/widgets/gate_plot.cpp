#include "ui/widgets/gate_plot.h"

#include "ui/widgets/chart_painter.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxcaliper::ui {

namespace gate_plot {
namespace {

constexpr QColor markInk(255, 176, 59);
constexpr double grip = 6;

/// Nothing where it has no values that a plot could hold.
std::optional<ValueRange> spanOf(const std::vector<double>& values) {
    const ValueRange range = rangeOf(values);
    return range.low <= range.high && std::max(-range.low, range.high) < 1e100
               ? std::optional(range)
               : std::nullopt;
}

} // namespace
} // namespace gate_plot

GatePlot::GatePlot() {
    setObjectName("objects.plot");
    setAccessibleName(tr("Plot of the objects"));
    setMinimumWidth(110);
    setMouseTracking(true);
}

void GatePlot::display(TablePtr table, const Gate& gate, std::vector<bool> marked) {
    const bool isSame = table == table_ && gate.column == gate_.column && gate.other == gate_.other;
    marked_ = std::move(marked);
    gate_ = isDragging_ && isSame ? gate_ : gate;
    table_ = std::move(table);
    update();
    if (isSame) {
        return;
    }
    const auto valuesIn = [this](const std::string& key) {
        const Column* column = table_ ? table_->find(key) : nullptr;
        return column != nullptr ? numbersOf(*table_, *column) : std::vector<double>();
    };
    columns_ = {valuesIn(gate.column), valuesIn(gate.other)};
    const auto across = gate_plot::spanOf(columns_[0]);
    const auto upwards = gate.isLasso() ? gate_plot::spanOf(columns_[1]) : ValueRange();
    if (!across || !upwards) {
        columns_ = {};
        return;
    }
    const bool isFlat = across->high - across->low < 1e-100;
    bars_ = barsOver(isFlat ? ValueRange{across->low, across->high + 1} : *across,
                     std::clamp(std::sqrt(static_cast<double>(table_->rows())), 8.0, 24.0), 1e-6);
    for (const double value : columns_[0]) {
        if (std::isfinite(value)) {
            ++bars_.heights.at(bars_.barOf(value));
        }
    }
    const double room = upwards->high > upwards->low ? (upwards->high - upwards->low) / 12
                                                     : 1 + std::abs(upwards->low) / 12;
    upwards_ = {upwards->low - room, upwards->high + room};
}

QRectF GatePlot::area() const {
    return QRectF(rect()).adjusted(44, 6, -12, -20);
}

QPointF GatePlot::pixelOf(double across, double upwards) const {
    return {ChartPainter{bars_, area()}.xOf(across),
            area().bottom() -
                area().height() * (upwards - upwards_.low) / (upwards_.high - upwards_.low)};
}

Vec3 GatePlot::valuesAt(const QPointF& pixel) const {
    const QRectF own = area();
    return {bars_.start + ChartPainter{bars_, own}.span() * (pixel.x() - own.left()) / own.width(),
            std::lerp(upwards_.low, upwards_.high, (own.bottom() - pixel.y()) / own.height()), 0};
}

void GatePlot::paintBars(QPainter& painter) const {
    const ChartPainter plot{bars_, area(), palette().color(QPalette::Highlight)};
    plot.paintValues(painter);
    plot.paintHeightAxis(painter);
    std::vector<double> counts(bars_.heights.size());
    for (std::size_t row = 0; row < marked_.size(); ++row) {
        if (const double value = columns_[0][row]; marked_[row] && std::isfinite(value)) {
            ++counts.at(bars_.barOf(value));
        }
    }
    const double width = area().width() / static_cast<double>(counts.size());
    for (double left = area().left(); const double count : counts) {
        const double height =
            count > 0 ? std::max(2.0, area().height() * count / plot.heights().high) : 0;
        painter.fillRect(QRectF(left, area().bottom() - height, std::max(width - 1, 1.0), height),
                         gate_plot::markInk);
        left += width;
    }
}

// Into an image, since QPainter is too slow for a hundred thousand.
void GatePlot::paintPoints(QPainter& painter) const {
    const Chart scale{.heights = {upwards_.low, upwards_.high}, .isLine = true};
    ChartPainter{scale, area()}.paintHeightAxis(painter);
    const double ratio = devicePixelRatio();
    QImage dots(size() * ratio, QImage::Format_ARGB32_Premultiplied);
    dots.fill(Qt::transparent);
    const int side = qRound(ratio * (table_->rows() > 5000 ? 1 : table_->rows() > 300 ? 2 : 4));
    const std::array inks{palette().color(QPalette::Highlight).rgb(), gate_plot::markInk.rgb()};
    const QRectF own = area();
    const double span = ChartPainter{bars_, own}.span();
    for (std::size_t row = 0; row < table_->rows(); ++row) {
        const double x =
            ratio * (own.left() + own.width() * (columns_[0][row] - bars_.start) / span);
        const double y = ratio * (own.bottom() - own.height() * (columns_[1][row] - upwards_.low) /
                                                     (upwards_.high - upwards_.low));
        const QRect dot =
            std::isfinite(x + y)
                ? QRect(qRound(x) - side / 2, qRound(y) - side / 2, side, side) & dots.rect()
                : QRect();
        for (int line = dot.top(); line <= dot.bottom(); ++line) {
            std::fill_n(reinterpret_cast<QRgb*>(dots.scanLine(line)) + dot.left(), dot.width(),
                        inks.at(row < marked_.size() && marked_[row] ? 1 : 0));
        }
    }
    dots.setDevicePixelRatio(ratio);
    painter.drawImage(0, 0, dots);
}

void GatePlot::paintGate(QPainter& painter) const {
    painter.setPen(QPen(palette().color(QPalette::Text), 1));
    painter.setRenderHint(QPainter::Antialiasing);
    QPolygonF lasso;
    for (const Vec3& corner : gate_.lasso) {
        lasso << pixelOf(corner[0], corner[1]);
    }
    painter.drawPolygon(lasso);
    for (const double end : {gate_.range.low, gate_.range.high}) {
        if (const double x = pixelOf(end).x();
            !gate_.isLasso() && x >= area().left() - 1 && x <= area().right() + 1) {
            painter.drawLine(QLineF(x, area().top(), x, area().bottom()));
        }
    }
}

void GatePlot::paintEvent(QPaintEvent* /*event*/) {
    if (columns_[0].empty() || !ChartPainter{bars_, area()}.hasAnything()) {
        return;
    }
    QPainter painter(this);
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    ChartPainter{bars_, area()}.paintAxis(painter);
    gate_.isLasso() ? paintPoints(painter) : paintBars(painter);
    paintGate(painter);
}

double ValueRange::* GatePlot::endAt(const QPointF& pixel) const {
    for (const auto end : {&ValueRange::low, &ValueRange::high}) {
        if (!gate_.isLasso() &&
            std::abs(pixelOf(gate_.range.*end).x() - pixel.x()) < gate_plot::grip) {
            return end;
        }
    }
    return nullptr;
}

void GatePlot::mousePressEvent(QMouseEvent* event) {
    pressedAt_ = event->position();
    const auto end = endAt(pressedAt_);
    anchor_ = end == nullptr ? NAN : end == &ValueRange::low ? gate_.range.high : gate_.range.low;
}

void GatePlot::mouseMoveEvent(QMouseEvent* event) {
    const QPointF at = event->position();
    setCursor(endAt(at) != nullptr ? Qt::SizeHorCursor : Qt::CrossCursor);
    if (columns_[0].empty() || !event->buttons().testFlag(Qt::LeftButton) ||
        (!isDragging_ && QLineF(pressedAt_, at).length() < 3)) {
        return;
    }
    // Past the last value a range has no end, so that it holds for other images too.
    const ValueRange all = rangeOf(columns_[0]);
    const auto boundAt = [&](const QPointF& pixel) {
        const double step = roundStepBelow(ChartPainter{bars_, area()}.span() / area().width());
        const double value = valuesAt(pixel)[0];
        return value < all.low    ? -infinity
               : value > all.high ? infinity
                                  : withDigits(std::round(value / step) * step, 12);
    };
    if (!std::exchange(isDragging_, true)) {
        anchor_ = std::isnan(anchor_) ? boundAt(pressedAt_) : anchor_;
        gate_.lasso.assign(gate_.isLasso() ? 1 : 0, valuesAt(pressedAt_));
        emit dragBegan();
    }
    if (!gate_.isLasso()) {
        gate_.range = {std::min(anchor_, boundAt(at)), std::max(anchor_, boundAt(at))};
    } else if (QLineF(pixelOf(gate_.lasso.back()[0], gate_.lasso.back()[1]), at).length() >=
               gate_plot::grip) {
        gate_.lasso.push_back(valuesAt(at));
    }
    update();
    if (gate_.isLasso() ? gate_.lasso.size() > 2 : gate_.range.low < gate_.range.high) {
        emit dragged(Gate(gate_));
    }
}

std::vector<std::size_t> GatePlot::rowsAt(const QPointF& pixel) const {
    std::vector<std::size_t> rows;
    if (gate_.isLasso()) {
        const auto nearest = cheapest(table_->rows(), [&](std::size_t row) {
            const double apart =
                QLineF(pixelOf(columns_[0][row], columns_[1][row]), pixel).length();
            return apart < 2 * gate_plot::grip ? std::optional(apart) : std::nullopt;
        });
        rows.assign(nearest ? 1 : 0, nearest.value_or(0));
        return rows;
    }
    for (std::size_t row = 0; row < table_->rows(); ++row) {
        if (const double value = columns_[0][row];
            std::isfinite(value) && bars_.barOf(value) == bars_.barOf(valuesAt(pixel)[0])) {
            rows.push_back(row);
        }
    }
    return rows;
}

void GatePlot::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(isDragging_, false)) {
        emit dragEnded();
    } else if (!columns_[0].empty() && event->button() == Qt::LeftButton) {
        emit clicked(rowsAt(event->position()));
    }
}

} // namespace voxcaliper::ui
