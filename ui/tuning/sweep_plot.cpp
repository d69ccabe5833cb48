#include "ui/tuning/sweep_plot.h"

#include "engine/display/colour_maps.h"
#include "ui/widgets/plot_frame.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace voxcaliper::ui {

namespace {

QString valueText(const ParamValue& value, int digits) {
    const auto* number = std::get_if<double>(&value);
    return number != nullptr ? formatNumber(*number, digits)
                             : QString::fromStdString(formatValue(value));
}

QString titleOf(const std::string& label, const std::string& unit) {
    return QString::fromStdString(label) + (unit.empty() ? "" : ", " + formatUnit(unit));
}

double middleShare(std::size_t place, std::size_t count) {
    return (static_cast<double>(place) + 0.5) / static_cast<double>(count);
}

std::vector<PlotFrame::Tick> ticksOf(const SweepAxis& axis) {
    std::vector<PlotFrame::Tick> ticks;
    ticks.reserve(axis.values.size());
    for (const ParamValue& value : axis.values) {
        ticks.push_back({middleShare(ticks.size(), axis.values.size()), valueText(value, 3)});
    }
    return ticks;
}

std::size_t nearestTo(const ParamValue& wanted, const SweepAxis& axis) {
    const auto nearest = std::ranges::min_element(axis.values, {}, [&](const ParamValue& value) {
        const auto* number = std::get_if<double>(&value);
        const auto* other = std::get_if<double>(&wanted);
        return number != nullptr && other != nullptr ? std::abs(*number - *other)
                                                     : (value == wanted ? 0 : 1);
    });
    return nearest - axis.values.begin();
}

QColor heatAt(double share) {
    return toColour(colourMapNamed("Viridis").at(share));
}

} // namespace

QString settingAt(const Sweep& sweep, std::size_t cell) {
    QStringList parts;
    for (std::size_t i = 0; i < sweep.axes.size(); ++i) {
        parts << (QString::fromStdString(sweep.axes[i].label).toLower() + ' ' +
                  valueText(sweep.valueOf(cell, i), 6) + ' ' + formatUnit(sweep.axes[i].unit))
                     .trimmed();
    }
    return parts.join(", ");
}

SweepPlot::SweepPlot() {
    setObjectName("tune.plot");
    setAccessibleName(tr("Sweep"));
    setFixedHeight(210);
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
}

void SweepPlot::display(const Sweep& sweep, const NamedNumber& shown,
                        const std::vector<ParamValue>& now) {
    sweep_ = sweep;
    shown_ = shown;
    range_ = {infinity, -infinity};
    for (std::size_t cell = 0; cell < sweep.cells.size(); ++cell) {
        if (const double value = sweep.numberAt(cell, shown.key); std::isfinite(value)) {
            range_ = {std::min(range_.low, value), std::max(range_.high, value)};
        }
    }
    current_.reset();
    if (!now.empty() && now.size() == sweep.axes.size()) {
        current_ = nearestTo(now.front(), sweep.axes.front()) +
                   (now.size() > 1 ? nearestTo(now.back(), sweep.axes.back()) * sweep.width() : 0);
    }
    update();
}

double SweepPlot::shareAt(std::size_t cell) const {
    const double value = sweep_.numberAt(cell, shown_.key);
    if (!std::isfinite(value)) {
        return NAN;
    }
    return range_.high > range_.low ? (value - range_.low) / (range_.high - range_.low) : 0.5;
}

QPointF SweepPlot::centreOf(std::size_t cell) const {
    return PlotFrame::pointIn(*this, middleShare(cell % sweep_.width(), sweep_.width()),
                              sweep_.axes.size() > 1 ? middleShare(cell / sweep_.width(), rows())
                                                     : 0.05 + 0.9 * std::fmax(shareAt(cell), 0));
}

std::optional<std::size_t> SweepPlot::cellAt(const QPointF& pixel) const {
    const QRectF area = PlotFrame::areaIn(*this);
    if (sweep_.cells.empty() || !area.contains(pixel)) {
        return std::nullopt;
    }
    const auto placeOf = [](double share, std::size_t count) {
        return std::min(static_cast<std::size_t>(share * static_cast<double>(count)), count - 1);
    };
    return placeOf((area.bottom() - pixel.y()) / area.height(), rows()) * sweep_.width() +
           placeOf((pixel.x() - area.left()) / area.width(), sweep_.width());
}

void SweepPlot::paintCurve(QPainter& painter) const {
    painter.setPen(QPen(palette().color(QPalette::Highlight), 1.5));
    painter.setBrush(palette().highlight());
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t cell = 0; cell < sweep_.cells.size(); ++cell) {
        if (!std::isnan(shareAt(cell))) {
            const bool isJoined = cell > 0 && !std::isnan(shareAt(cell - 1));
            painter.drawLine(centreOf(isJoined ? cell - 1 : cell), centreOf(cell));
            painter.drawEllipse(centreOf(cell), 1.2, 1.2);
        }
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
}

void SweepPlot::paintMap(QPainter& painter) const {
    const QRectF area = PlotFrame::areaIn(*this);
    QRectF tile(0, 0, area.width() / static_cast<double>(sweep_.width()) + 0.5,
                area.height() / static_cast<double>(rows()) + 0.5);
    for (std::size_t cell = 0; cell < sweep_.cells.size(); ++cell) {
        tile.moveCenter(centreOf(cell));
        if (!std::isnan(shareAt(cell))) {
            painter.fillRect(tile, heatAt(shareAt(cell)));
        }
    }
    // The key, at the end of the title's line.
    const QString name = QString::fromStdString(shown_.label);
    const QString low = (name.size() <= 6 ? name + "  " : "") + formatNumber(range_.low, 3);
    const QString high = formatNumber(range_.high, 3);
    const QRectF bar(width() - painter.fontMetrics().horizontalAdvance(high) - 36, 5, 30, 8);
    QLinearGradient heat(bar.topLeft(), bar.topRight());
    for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
        heat.setColorAt(share, heatAt(share));
    }
    painter.fillRect(bar, heat);
    painter.drawText(QRectF(0, 2, bar.left() - 3, 14), Qt::AlignRight, low);
    painter.drawText(QRectF(bar.right() + 3, 2, width(), 14), Qt::AlignLeft, high);
}

void SweepPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (range_.low > range_.high || sweep_.cells.empty()) {
        PlotFrame().paint(painter, *this);
        return;
    }
    const SweepAxis& across = sweep_.axes.front();
    const SweepAxis& up = sweep_.axes.back();
    const bool isMap = sweep_.axes.size() > 1;
    std::vector<PlotFrame::Tick> heights;
    for (const double share :
         range_.high > range_.low ? std::vector{0.0, 0.5, 1.0} : std::vector{0.5}) {
        heights.push_back(
            {0.05 + 0.9 * share, formatNumber(std::lerp(range_.low, range_.high, share), 3)});
    }
    PlotFrame{isMap ? titleOf(up.label, up.unit) : titleOf(shown_.label, shown_.unit),
              titleOf(across.label, across.unit), ticksOf(across), isMap ? ticksOf(up) : heights}
        .paint(painter, *this);
    isMap ? paintMap(painter) : paintCurve(painter);
    if (current_) {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setBrush(Qt::NoBrush);
        for (const QPen& pen : {QPen(Qt::black, 3.5), QPen(Qt::white, 1.5)}) {
            painter.setPen(pen);
            painter.drawEllipse(centreOf(*current_), 4.5, 4.5);
        }
    }
}

void SweepPlot::mousePressEvent(QMouseEvent* event) {
    if (const std::optional<std::size_t> cell = cellAt(event->position())) {
        emit picked(*cell);
    }
}

void SweepPlot::mouseMoveEvent(QMouseEvent* event) {
    QString text;
    if (const std::optional<std::size_t> cell = cellAt(event->position())) {
        const std::string& error = sweep_.cells[*cell].error;
        text = !error.empty()
                   ? QString::fromStdString(error)
                   : tr("%1 %2 at %3")
                         .arg(QString::fromStdString(shown_.label),
                              formatQuantity(sweep_.numberAt(*cell, shown_.key), shown_.unit),
                              settingAt(sweep_, *cell));
        text = "<p>" + text.toHtmlEscaped() + "</p>";
    }
    QToolTip::showText(event->globalPosition().toPoint(), text, this);
}

void SweepPlot::keyPressEvent(QKeyEvent* event) {
    const std::map<int, QPoint> steps{{Qt::Key_Left, {-1, 0}},
                                      {Qt::Key_Right, {1, 0}},
                                      {Qt::Key_Up, {0, 1}},
                                      {Qt::Key_Down, {0, -1}}};
    if (!current_ || !steps.contains(event->key())) {
        QWidget::keyPressEvent(event);
        return;
    }
    const QPoint step = steps.at(event->key());
    const std::size_t x = *current_ % sweep_.width() + step.x();
    const std::size_t y = *current_ / sweep_.width() + step.y();
    if (x < sweep_.width() && y < rows()) {
        emit picked(y * sweep_.width() + x);
    }
}

} // namespace voxcaliper::ui
