#pragma once

#include "engine/data/value.h"
#include "ui/widgets/chart_painter.h"

#include <QWidget>

namespace voxcaliper::ui {

class ObjectSelection;
class Session;

/// The chart of the current tab's step, or else the objects' diameters with the selected one's bar
/// marked. A click on such a bar selects each of its objects in turn.
class ChartView : public QWidget {
    Q_OBJECT

public:
    ChartView(Session& session, ObjectSelection& selection);

signals:
    void picked();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void takePreview();
    ChartPainter plot() const;
    QString rangeText() const;

    Session& session_;
    ObjectSelection& selection_;
    Chart chart_;
    /// Those whose diameters the chart is of; null for a step's own.
    ShapesPtr counted_;
};

} // namespace voxcaliper::ui
