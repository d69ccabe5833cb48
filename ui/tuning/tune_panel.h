#pragma once

#include "engine/data/value.h"

#include <QFrame>

class QBoxLayout;
class QComboBox;
class QLabel;
class QPushButton;

namespace voxcaliper::ui {

class AxisChooser;
class Session;
class SweepPlot;
class Sweeper;

/// While it is open, sweeps one or two parameters and plots F1 or another number.
class TunePanel : public QFrame {
    Q_OBJECT

public:
    explicit TunePanel(Session& session);

    void setOpen(bool isOpen);
    /// For marking examples.
    void addTool(QAction* action);
    const Sweeper& sweeper() const { return *sweeper_; }

private:
    QWidget* makeExamples();
    QLayout* makeButtons();
    void takeDocument();
    void takeRanges();
    void refresh();
    NamedNumber offerNumbers();
    QString status() const;
    void adopt(std::size_t cell);
    void askForExamples();
    void askToExport();

    Session& session_;
    Sweeper* sweeper_;
    std::array<AxisChooser*, 2> axes_;
    QComboBox* shown_;
    SweepPlot* plot_;
    QLabel* status_;
    QWidget* examples_ = nullptr;
    QLabel* examplesHelp_ = nullptr;
    QBoxLayout* tools_ = nullptr;
    QPushButton* best_ = nullptr;
    QPushButton* stop_ = nullptr;
    QPushButton* export_ = nullptr;
    std::string task_;
    /// The number that the user chose; empty for the usual one.
    std::string wanted_;
};

} // namespace voxcaliper::ui
