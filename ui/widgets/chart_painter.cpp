#include "ui/widgets/chart_painter.h"

#include "ui/widgets/widgets.h"

#include <QPainter>
#include <QPainterPath>

namespace voxcaliper::ui {

namespace chart_painter {
namespace {

double yOf(const ChartPainter& plot, const ValueRange& range, double value) {
    const double share =
        range.high > range.low ? (value - range.low) / (range.high - range.low) : 0.5;
    return plot.area.bottom() - share * plot.area.height();
}

void paintBars(QPainter& painter, const ChartPainter& plot, Index markedBar, const QColor& mark) {
    constexpr QColor wanting(226, 84, 78);
    const auto& [chart, area, ink] = plot;
    const double most = plot.heights().high;
    const double limit = chart.limit ? plot.xOf(*chart.limit) : -1;
    for (Index bar = 0; bar < std::ssize(chart.heights); ++bar) {
        const double left = plot.xOf(chart.start + static_cast<double>(bar) * chart.step);
        const double count = chart.heights[bar];
        const double height = count > 0 ? std::max(2.0, area.height() * count / most) : 0;
        const QRectF box(left, area.bottom() - height,
                         std::max(1.0, plot.xOf(chart.start + chart.step) - area.left() - 1),
                         height);
        painter.fillRect(box, bar == markedBar ? mark : ink);
        if (limit > left) {
            painter.fillRect(box & QRectF(QPointF(), QPointF(limit, area.bottom())), wanting);
        }
    }
    if (chart.limit > 0 && limit >= area.left() && limit <= area.right()) {
        painter.drawLine(QLineF(limit, area.top(), limit, area.bottom()));
    }
}

QPainterPath pathOf(const ChartPainter& plot, const ValueRange& range,
                    const std::vector<double>& heights, Index first) {
    QPainterPath path;
    bool isDrawing = false;
    for (auto i = static_cast<double>(first); const double value : heights) {
        const QPointF point(plot.xOf(plot.chart.step * i++), yOf(plot, range, value));
        if (std::exchange(isDrawing, std::isfinite(value)) && isDrawing) {
            path.lineTo(point);
        } else if (isDrawing) {
            path.moveTo(point);
        }
    }
    return path;
}

void paintLine(QPainter& painter, const ChartPainter& plot, Index marked, const QColor& mark) {
    constexpr std::size_t mostCurves = 150;
    const ValueRange range = plot.heights();
    const std::vector<Chart::Curve>& curves = plot.chart.curves;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t i = 0; i < curves.size(); i += 1 + curves.size() / mostCurves) {
        painter.strokePath(pathOf(plot, range, curves[i].heights, curves[i].first),
                           QPen(QColor(128, 136, 150, 90), 0));
    }
    painter.strokePath(pathOf(plot, range, plot.chart.heights, 0),
                       QPen(plot.ink, curves.empty() ? 1.5 : 2.5));
    if (marked >= 0 && marked < std::ssize(curves)) {
        painter.strokePath(pathOf(plot, range, curves[marked].heights, curves[marked].first),
                           QPen(mark, 1.5));
    }
    painter.restore();
}

QString titleOf(const QString& label, const std::string& unit) {
    return unit.empty() ? label : label + " (" + formatUnit(unit) + ')';
}

} // namespace
} // namespace chart_painter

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

bool ChartPainter::hasAnything() const {
    return !chart.heights.empty() && std::isnormal(span());
}

double ChartPainter::span() const {
    return chart.step * (static_cast<double>(chart.heights.size()) - (chart.isLine ? 1 : 0));
}

double ChartPainter::xOf(double value) const {
    return area.left() + area.width() * (value - chart.start) / span();
}

// A length is drawn from 0, so that a small change looks small.
ValueRange ChartPainter::heights() const {
    ValueRange range{chart.isLine && chart.heightLabel.empty() ? infinity : 0, -infinity};
    const auto cover = [&](const std::vector<double>& values) {
        const ValueRange own = rangeOf(values);
        range = {std::min(range.low, own.low), std::max(range.high, own.high)};
    };
    cover(chart.heights);
    std::ranges::for_each(chart.curves, cover, &Chart::Curve::heights);
    return range;
}

void ChartPainter::paintValues(QPainter& painter, Index marked, const QColor& mark) const {
    chart.isLine ? chart_painter::paintLine(painter, *this, marked, mark)
                 : chart_painter::paintBars(painter, *this, marked, mark);
}

void ChartPainter::paintAxis(QPainter& painter) const {
    double tick = roundStepBelow(span() * 90 / area.width());
    tick = chart.isLine ? tick : chart.step * std::ceil(tick / chart.step - 1e-6);
    const double first = std::ceil(chart.start / tick - 1e-6);
    for (int i = 0; i <= span() / tick; ++i) {
        const double value = (first + i) * tick + 0.0;
        const double x = xOf(value);
        if (x <= area.right() + 1 && (value >= 0 || chart.start < -1.5 * chart.step)) {
            painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + 3));
            painter.drawText(QRectF(x - 40, area.bottom() + 4, 80, 16), Qt::AlignHCenter,
                             formatNumber(value));
        }
    }
    painter.drawLine(area.bottomLeft(), area.bottomRight());
}

void ChartPainter::paintHeightAxis(QPainter& painter) const {
    using namespace chart_painter;
    painter.drawLine(area.bottomLeft(), area.topLeft());
    const ValueRange range = heights();
    const double tick =
        std::max(roundStepBelow(std::max(range.high - range.low, 1e-30) * 60 / area.height()),
                 chart.isLine ? 0.0 : 1.0);
    for (int i = 0;
         range.high > range.low && (std::ceil(range.low / tick) + i) * tick <= range.high; ++i) {
        const double value = (std::ceil(range.low / tick) + i) * tick + 0.0;
        const double y = yOf(*this, range, value);
        painter.drawLine(QLineF(area.left() - 3, y, area.left(), y));
        painter.drawText(QRectF(area.left() - 66, y - 8, 60, 16), Qt::AlignRight | Qt::AlignVCenter,
                         formatNumber(value));
    }
}

void ChartPainter::paintTitledAxes(QPainter& painter, const QString& whatIsCounted) const {
    using namespace chart_painter;
    paintAxis(painter);
    paintHeightAxis(painter);
    painter.drawText(QRectF(area.left(), area.bottom() + 20, area.width(), 16), Qt::AlignHCenter,
                     titleOf(QString::fromStdString(chart.label), chart.unit));
    const QString label = !chart.heightLabel.empty() ? QString::fromStdString(chart.heightLabel)
                          : chart.isLine             ? QObject::tr("Value")
                                                     : whatIsCounted;
    painter.save();
    painter.translate(area.left() - 58, area.bottom());
    painter.rotate(-90);
    painter.drawText(QRectF(0, 0, area.height(), 16), Qt::AlignHCenter,
                     titleOf(label, chart.heightUnit));
    painter.restore();
}

} // namespace voxcaliper::ui
