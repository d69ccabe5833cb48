#pragma once

#include <QMap>
#include <QTimer>
#include <QWidget>

class QComboBox;
class QLabel;
class QVBoxLayout;

namespace voxcaliper {
struct Step;
struct Task;
} // namespace voxcaliper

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

    /// Whether every step has its card.
    bool isSettled() const { return !nextCard_.isActive(); }

private:
    struct Card {
        StepCard* widget = nullptr;
        /// What it was made for.
        std::string structure;
    };

    void refresh();
    void dropCard(StepCard* card);
    /// In the place of an outdated one, or at the end.
    void putCard(std::size_t place, const Step& step, const std::string& structure);

    Session& session_;
    QComboBox* task_;
    QLabel* question_;
    QVBoxLayout* cardLayout_;
    std::vector<Card> cards_;
    /// Which are open, by name, while the cards are being replaced.
    QMap<QString, bool> folds_;
    QTimer nextCard_;
    bool isFirstDocument_ = true;
};

} // namespace voxcaliper::ui
