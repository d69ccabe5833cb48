#pragma once

#include "engine/graph/scheduler.h"
#include "ui/study/study_table.h"

#include <QDialog>
#include <QTimer>

class QLabel;
class QProgressBar;
class QPushButton;

namespace voxcaliper::ui {

class Session;
class StudyForm;

/// Runs the open steps on many inputs in the background, and lists the results. It is not modal, so
/// that a result can be corrected in the views and run again.
class StudyDialog : public QDialog {
    Q_OBJECT

public:
    StudyDialog(Session& session, QWidget* parent);

    /// Asks first while a study runs.
    bool mayQuit() const;

private:
    struct Run;

    void start();
    void takeProgress();
    void finish(const Outcome& outcome);
    void openInput(const StudyTable::Row& row);

    Session& session_;
    StudyForm* form_;
    StudyTable* table_;
    QPushButton* start_;
    QPushButton* report_;
    QProgressBar* bar_;
    QLabel* status_;
    QTimer poll_;
    /// The one in the table.
    std::shared_ptr<Run> run_;
    std::uint64_t job_ = 0;
};

} // namespace voxcaliper::ui
