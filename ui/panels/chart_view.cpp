#include "ui/panels/chart_view.h"

#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxcaliper::ui {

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

ChartPainter ChartView::plot() const {
    return {chart_, QRectF(rect()).adjusted(14, 24, -14, -20),
            palette().color(QPalette::Highlight)};
}

QString ChartView::rangeText() const {
    ValueRange range{infinity, -infinity};
    for (const double value : chart_.heights) {
        range = std::isfinite(value)
                    ? ValueRange{std::min(range.low, value), std::max(range.high, value)}
                    : range;
    }
    if (!chart_.isLine) {
        return tr("counts up to %1").arg(formatNumber(range.high));
    }
    return range.low > range.high
               ? tr("no values")
               : tr("values from %1 to %2")
                     .arg(formatNumber(range.low), formatQuantity(range.high, chart_.heightUnit));
}

void ChartView::paintEvent(QPaintEvent* /*event*/) {
    if (!plot().hasAnything()) {
        return;
    }
    QPainter painter(this);
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    const auto selected =
        counted_ && counted_ == selection_.shapes() ? selection_.index() : std::nullopt;
    plot().paintValues(painter, selected ? chart_.barOf(counted_->diameterOf(*selected)) : -1,
                       palette().color(QPalette::Text));
    painter.drawText(rect().adjusted(2, 4, 0, 0), Qt::AlignTop,
                     QString::fromStdString(chart_.label) + ", " + formatUnit(chart_.unit));
    painter.drawText(rect().adjusted(0, 4, -2, 0), Qt::AlignTop | Qt::AlignRight, rangeText());
    plot().paintAxis(painter);
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    if (!counted_ || counted_ != selection_.shapes() || chart_.heights.empty()) {
        return;
    }
    const double share = (event->position().x() - plot().area.left()) / plot().area.width();
    const Index bar = chart_.barOf(chart_.start + share * plot().span());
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
