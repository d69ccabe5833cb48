#pragma once

#include <QWidget>

#include <functional>

class QListWidget;

namespace voxcaliper::ui {

class LabelState;
class Session;

/// The classes, the current image's objects and the brush, side by side.
class LabelPanel : public QWidget {
    Q_OBJECT

public:
    LabelPanel(Session& session, LabelState& state);

private:
    QLayout* makeClasses();
    QLayout* makeObjects();
    QLayout* makeBrush();
    void addClass();
    void renameClass(int row, const QString& name);
    void askForColour();
    void refresh();

    Session& session_;
    LabelState& state_;
    QListWidget* classes_;
    QListWidget* objects_;
    std::function<void()> refreshBrush_;
};

} // namespace voxcaliper::ui
