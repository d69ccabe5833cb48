#pragma once

#include <QWidget>

#include <map>

class QComboBox;
class QLabel;
class QVBoxLayout;

namespace voxcaliper {
struct Task;
}

namespace voxcaliper::ui {

class Session;
class StepCard;

/// Replaces the pipeline by the task's, as one undo step.
void switchTask(Session& session, const Task& task);

/// The task, a card for each step, and the Add step menu.
class StepsPanel : public QWidget {
    Q_OBJECT

public:
    explicit StepsPanel(Session& session);

private:
    void refresh();

    Session& session_;
    QComboBox* task_;
    QLabel* question_;
    QVBoxLayout* cardLayout_;
    std::map<std::string, StepCard*> cards_;
    /// The steps, wiring and sources that the cards were made for.
    std::string structure_;
    bool isFirstDocument_ = true;
};

} // namespace voxcaliper::ui
