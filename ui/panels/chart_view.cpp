#include "ui/panels/chart_view.h"

#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/widgets/chart_painter.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

namespace voxcaliper::ui {

ChartView::ChartView(Session& session, ObjectSelection& selection)
    : session_(session), selection_(selection) {
    setObjectName("objects.chart");
    setAccessibleName(tr("Chart"));
    setMinimumWidth(110);
    connect(&session, &Session::previewChanged, this, &ChartView::takePreview);
    connect(&selection, &ObjectSelection::tabsChanged, this, &ChartView::takePreview,
            Qt::QueuedConnection);
    connect(&selection, &ObjectSelection::changed, this, qOverload<>(&QWidget::update));
}

void ChartView::takePreview() {
    const auto& preview = session_.preview();
    Value own = preview ? preview->outputOf(selection_.chartOf(selection_.step())) : Value();
    chart_ = std::holds_alternative<Chart>(own) ? std::get<Chart>(std::move(own)) : Chart();
    update();
}

Index ChartView::markedCurve() const {
    const std::optional<std::size_t> row = selection_.index();
    const Column* names =
        selection_.table() ? selection_.table()->find(chart_.curveColumn) : nullptr;
    return row && names != nullptr
               ? std::ranges::find(chart_.curves, names->numberAt(*row), &Chart::Curve::name) -
                     chart_.curves.begin()
               : -1;
}

void ChartView::paintEvent(QPaintEvent* /*event*/) {
    const ChartPainter plot{chart_, QRectF(rect()).adjusted(chart_.isLine ? 44 : 14, 24, -14, -20),
                            palette().color(QPalette::Highlight)};
    if (!plot.hasAnything()) {
        return;
    }
    QPainter painter(this);
    QFont small = font();
    small.setPixelSize(11);
    painter.setFont(small);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    plot.paintValues(painter, markedCurve(), palette().color(QPalette::Text));
    plot.paintAxis(painter);
    const auto titled = [](const std::string& label, const std::string& unit) {
        return QString::fromStdString(label) + (unit.empty() ? "" : ", " + formatUnit(unit));
    };
    QString left = titled(chart_.label, chart_.unit);
    QString right = tr("counts up to %1").arg(formatNumber(plot.heights().high));
    if (chart_.isLine) {
        plot.paintHeightAxis(painter);
        right = std::exchange(left, titled(chart_.heightLabel.empty() ? tr("Value").toStdString()
                                                                      : chart_.heightLabel,
                                           chart_.heightUnit));
    }
    painter.drawText(rect().adjusted(2, 4, 0, 0), Qt::AlignTop, left);
    painter.drawText(rect().adjusted(0, 4, -2, 0), Qt::AlignTop | Qt::AlignRight, right);
}

} // namespace voxcaliper::ui
