#pragma once

#include "engine/display/preview.h"
#include <QFrame>

class QCheckBox;
class QLabel;
class QToolButton;

namespace voxcaliper::ui {

class Session;
class StepForm;

/// One step in the list: its switch, its name, what it reads, and its form. Its own controls are
/// named STEP.on, STEP.title, STEP.name, STEP.more, STEP.remove and STEP.note.
class StepCard : public QFrame {
    Q_OBJECT

public:
    /// The form of a folded one is built when it is first opened.
    StepCard(Session& session, const Step& step, bool isOpen, QWidget* parent);

    const std::string& id() const { return id_; }
    const Operation* operation() const { return operation_; }
    /// `report` is null until the step has run.
    /// A step is waiting where its error is only that of a step above it.
    void display(const Step& step, const StepReport* report, bool isIdle, bool isWaiting);

    bool eventFilter(QObject* watched, QEvent* event) override;

signals:
    /// By its title. The places are global.
    void dragged(const QPoint& place);
    void dropped(const QPoint& place);

private:
    void setOpen(bool isOpen);
    void wrapTitle();
    void showMenu(const QPoint& place);
    void beginRenaming();
    void change(const QString& label, const std::function<void(Document&)>& change);
    QString nameOf(const char* part) const { return QString::fromStdString(id_ + '.' + part); }

    Session& session_;
    std::string id_;
    const Operation* operation_;
    QCheckBox* switch_;
    QToolButton* title_;
    QLabel* reads_;
    QLabel* note_;
    StepForm* form_ = nullptr;
    QPoint pressedAt_;
    bool isDragged_ = false;
};

} // namespace voxcaliper::ui
