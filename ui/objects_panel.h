#pragma once

#include <QFrame>

class QBoxLayout;
class QMenu;

namespace voxcaliper::ui {

class ObjectSelection;
class Session;

/// Under the views while a step gives objects or a chart: the tools, the table and the chart.
class ObjectsPanel : public QFrame {
    Q_OBJECT

public:
    ObjectsPanel(Session& session, ObjectSelection& selection);

    /// Its button shows while it is enabled.
    void addTool(QAction* action);
    /// Adds a button that opens the menu, at the far end.
    void addExports(QMenu* menu);

signals:
    /// The user has selected an object here, which the views may not be showing.
    void picked();

private:
    QBoxLayout* tools_;
    int toolCount_ = 0;
};

} // namespace voxcaliper::ui
