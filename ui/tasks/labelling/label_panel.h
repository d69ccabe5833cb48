#pragma once

#include <QWidget>

class QBoxLayout;
class QLabel;
class QListWidget;

namespace voxcaliper::ui {

class LabelState;
class Session;

/// The classes where there are any, the segments, and the active tool's options.
class LabelPanel : public QWidget {
    Q_OBJECT

public:
    LabelPanel(Session& session, LabelState& state);

    /// Hidden, for its tool to show.
    void addOptions(QWidget* options);
    /// Beside the heading of the segments.
    void addCommand(QAction* action);

private:
    QWidget* makeClasses();
    QLayout* makeObjects();
    void addClass();
    void renameClass(int row, const QString& name);
    QString hint() const;
    void refresh();

    Session& session_;
    LabelState& state_;
    QListWidget* classes_;
    QWidget* classPart_;
    QBoxLayout* options_;
    QBoxLayout* commands_ = nullptr;
    QLabel* hint_;
};

} // namespace voxcaliper::ui
