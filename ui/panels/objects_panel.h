#pragma once

#include <QFrame>
#include <functional>

class QBoxLayout;
class QLabel;
class QMenu;
class QTabBar;
class QToolButton;

namespace voxcaliper::ui {

class FlowLayout;
class ObjectSelection;
class Session;
class ToolBox;

/// Beside the views where the steps call for it: a tab for each step with a result to list, and for
/// the current one its tools, its table, its chart and whatever a task adds.
class ObjectsPanel : public QFrame {
    Q_OBJECT

public:
    ObjectsPanel(Session& session, ObjectSelection& selection, ToolBox& tools);

    /// Its button shows while it is enabled.
    void addTool(QAction* action);
    /// Above the table. `applies` is asked after every change of the document or the tab.
    void addPart(QWidget* part, int stretch, std::function<bool()> applies);
    /// Adds a button that opens the menu, beside the heading.
    void addExports(QMenu* menu);
    QMenu& exports() const { return *exports_; }

signals:
    /// The user has selected an object here, which the views may not be showing.
    void picked();

private:
    void refresh();

    Session& session_;
    ObjectSelection& selection_;
    QTabBar* tabs_;
    /// Says how to use the tool that is on.
    QLabel* hint_;
    QBoxLayout* header_;
    QToolButton* fold_ = nullptr;
    FlowLayout* tools_;
    QBoxLayout* parts_;
    QMenu* exports_ = nullptr;
    std::vector<std::pair<QWidget*, std::function<bool()>>> conditions_;
    /// The buttons' keys, in their order.
    QStringList keys_;
};

} // namespace voxcaliper::ui
