#pragma once

#include <QFrame>

class QBoxLayout;
class QMenu;

namespace voxcaliper::ui {

class LabelState;
class ObjectSelection;
class Session;

/// Under the views where the steps call for it: the tools, the table, the chart, and the lists for
/// labelling and for detections.
class ObjectsPanel : public QFrame {
    Q_OBJECT

public:
    ObjectsPanel(Session& session, ObjectSelection& selection, LabelState& labels);

    /// Its button shows while it is enabled.
    void addTool(QAction* action);
    /// Adds a button that opens the menu, at the far end.
    void addExports(QMenu* menu);
    QMenu& exports() const { return *exports_; }

signals:
    /// The user has selected an object here, which the views may not be showing.
    void picked();

private:
    QBoxLayout* tools_;
    QMenu* exports_ = nullptr;
    int toolCount_ = 0;
};

} // namespace voxcaliper::ui
