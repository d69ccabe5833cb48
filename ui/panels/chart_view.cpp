#include "ui/panels/chart_view.h"

#include "engine/graph/param.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>

namespace voxcaliper::ui {

namespace {

/// Empty where none has one.
Chart diametersOf(const Shapes& shapes) {
    ValueRange range{infinity, 0};
    for (std::size_t row = 0; row < shapes.size(); ++row) {
        const double diameter = shapes.diameterOf(row);
        range = {std::min(range.low, diameter), std::max(range.high, diameter)};
    }
    const Column* column = shapes.table.find("diameter");
    if (column == nullptr || range.high == 0) {
        return {};
    }
    Chart chart =
        barsOver(range, std::clamp(std::sqrt(static_cast<double>(shapes.size())), 5.0, 20.0));
    chart.label = column->label;
    chart.unit = column->unit;
    for (std::size_t row = 0; row < shapes.size(); ++row) {
        ++chart.heights.at(chart.barOf(shapes.diameterOf(row)));
    }
    return chart;
}

double spanOf(const Chart& chart) {
    return chart.step * (static_cast<double>(chart.heights.size()) - (chart.isLine ? 1 : 0));
}

} // namespace

ChartView::ChartView(Session& session, ObjectSelection& selection)
    : session_(session), selection_(selection) {
    setObjectName("objects.histogram");
    setAccessibleName(tr("Chart"));
    setMinimumWidth(110);
    connect(&session, &Session::previewChanged, this, &ChartView::takePreview);
    connect(&selection, &ObjectSelection::tabsChanged, this, &ChartView::takePreview,
            Qt::QueuedConnection);
    connect(&selection, &ObjectSelection::changed, this, qOverload<>(&QWidget::update));
}

void ChartView::takePreview() {
    const auto& preview = session_.preview();
    const Value own = preview ? preview->outputOf(selection_.chartOf(selection_.step())) : Value();
    counted_ = std::holds_alternative<Chart>(own) ? nullptr : selection_.shapes();
    chart_ = counted_                             ? diametersOf(*counted_)
             : std::holds_alternative<Chart>(own) ? std::get<Chart>(own)
                                                  : Chart();
    update();
}

QRectF ChartView::plotArea() const {
    return QRectF(rect()).adjusted(14, 24, -14, -20);
}

double ChartView::xOf(double value) const {
    return plotArea().left() + plotArea().width() * (value - chart_.start) / spanOf(chart_);
}

QString ChartView::paintBars(QPainter& painter) const {
    constexpr QColor wanting(226, 84, 78);
    const QRectF area = plotArea();
    const double most = std::ranges::max(chart_.heights);
    const auto selected =
        counted_ && counted_ == selection_.shapes() ? selection_.index() : std::nullopt;
    const double limit = chart_.limit ? xOf(*chart_.limit) : -1;
    for (Index bar = 0; bar < std::ssize(chart_.heights); ++bar) {
        const double left = xOf(chart_.start + static_cast<double>(bar) * chart_.step);
        const double count = chart_.heights[bar];
        const double height = count > 0 ? std::max(2.0, area.height() * count / most) : 0;
        const QRectF box(left, area.bottom() - height,
                         std::max(1.0, xOf(chart_.start + chart_.step) - area.left() - 1), height);
        const bool isSelected = selected && chart_.barOf(counted_->diameterOf(*selected)) == bar;
        painter.fillRect(box, palette().color(isSelected ? QPalette::Text : QPalette::Highlight));
        if (limit > left) {
            painter.fillRect(box & QRectF(QPointF(), QPointF(limit, area.bottom())), wanting);
        }
    }
    if (chart_.limit > 0 && limit >= area.left() && limit <= area.right()) {
        painter.drawLine(QLineF(limit, area.top(), limit, area.bottom()));
    }
    return tr("counts up to %1").arg(formatNumber(most));
}

QString ChartView::paintLine(QPainter& painter) const {
    ValueRange range{infinity, -infinity};
    for (const double value : chart_.heights) {
        if (std::isfinite(value)) {
            range = {std::min(range.low, value), std::max(range.high, value)};
        }
    }
    if (range.low > range.high) {
        return tr("no values");
    }
    QPainterPath path;
    bool isDrawing = false;
    for (double i = 0; const double value : chart_.heights) {
        const double share =
            range.high > range.low ? (value - range.low) / (range.high - range.low) : 0.5;
        const QPointF point(xOf(chart_.step * i++),
                            plotArea().bottom() - share * plotArea().height());
        if (std::exchange(isDrawing, std::isfinite(value)) && isDrawing) {
            path.lineTo(point);
        } else if (isDrawing) {
            path.moveTo(point);
        }
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.strokePath(path, QPen(palette().color(QPalette::Highlight), 1.5));
    painter.setRenderHint(QPainter::Antialiasing, false);
    return tr("values from %1 to %2")
        .arg(formatNumber(range.low), formatQuantity(range.high, chart_.heightUnit));
}

void ChartView::paintAxis(QPainter& painter) const {
    const QRectF area = plotArea();
    double tick = roundStepBelow(spanOf(chart_) * 90 / area.width());
    tick = chart_.isLine ? tick : chart_.step * std::ceil(tick / chart_.step - 1e-6);
    const double first = std::ceil(chart_.start / tick - 1e-6);
    for (int i = 0; i <= spanOf(chart_) / tick; ++i) {
        const double value = (first + i) * tick + 0.0;
        const double x = xOf(value);
        if (x <= area.right() + 1 && (value >= 0 || chart_.start < -1.5 * chart_.step)) {
            painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + 3));
            painter.drawText(QRectF(x - 40, area.bottom() + 4, 80, 16), Qt::AlignHCenter,
                             formatNumber(value));
        }
    }
    painter.drawLine(area.bottomLeft(), area.bottomRight());
}

void ChartView::paintEvent(QPaintEvent* /*event*/) {
    if (chart_.heights.empty() || !std::isnormal(spanOf(chart_))) {
        return;
    }
    QPainter painter(this);
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    const QString more = chart_.isLine ? paintLine(painter) : paintBars(painter);
    painter.drawText(rect().adjusted(2, 4, 0, 0), Qt::AlignTop,
                     QString::fromStdString(chart_.label) + ", " + formatUnit(chart_.unit));
    painter.drawText(rect().adjusted(0, 4, -2, 0), Qt::AlignTop | Qt::AlignRight, more);
    paintAxis(painter);
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    if (!counted_ || counted_ != selection_.shapes() || chart_.heights.empty()) {
        return;
    }
    const double share = (event->position().x() - plotArea().left()) / plotArea().width();
    const Index bar = chart_.barOf(chart_.start + share * spanOf(chart_));
    const Shapes& shapes = *counted_;
    for (std::size_t step = 1; step <= shapes.size(); ++step) {
        const std::size_t index =
            (selection_.index().value_or(shapes.size() - 1) + step) % shapes.size();
        if (chart_.barOf(shapes.diameterOf(index)) == bar) {
            selection_.select(index);
            emit picked();
            return;
        }
    }
}

} // namespace voxcaliper::ui
