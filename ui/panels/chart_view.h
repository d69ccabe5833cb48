#pragma once

#include "engine/data/value.h"

#include <QWidget>

namespace voxcaliper::ui {

class ObjectSelection;
class Session;

/// The chart of the current tab's step, with the selected object's curve marked.
class ChartView : public QWidget {
    Q_OBJECT

public:
    ChartView(Session& session, ObjectSelection& selection);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void takePreview();
    /// Negative for none.
    Index markedCurve() const;

    Session& session_;
    ObjectSelection& selection_;
    Chart chart_;
};

} // namespace voxcaliper::ui
