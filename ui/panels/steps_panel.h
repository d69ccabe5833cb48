#pragma once

#include <QTimer>
#include <QWidget>

class QComboBox;
class QLabel;
class QMenu;
class QScrollArea;
class QVBoxLayout;

namespace voxcaliper::ui {

class ObjectSelection;
class Session;
class StepCard;

/// The task, a card for each step, and the Add step menu.
class StepsPanel : public QWidget {
    Q_OBJECT

public:
    StepsPanel(Session& session, const ObjectSelection& selection);

    /// Whether every step has its card.
    bool isSettled() const { return !nextCards_.isActive(); }

signals:
    void searchWanted();

private:
    void refresh();
    /// Returns whether every step now has its card, in its place.
    bool arrangeCards();
    void listOperations();
    /// Among all cards, for a global place.
    std::size_t gapAt(const QPoint& place) const;
    void showGap(const QPoint& place);
    void drop(const std::string& step, const QPoint& place);

    Session& session_;
    const ObjectSelection& selection_;
    QComboBox* task_;
    QLabel* question_;
    QVBoxLayout* cardLayout_;
    QScrollArea* area_ = nullptr;
    QMenu* operations_;
    QWidget* dropLine_;
    /// In the steps' order.
    std::vector<StepCard*> cards_;
    QTimer nextCards_;
    /// The step to scroll to.
    std::string added_;
    std::string shownError_;
    std::size_t listedRevision_ = 0;
    /// The task and the opening that the cards were last shown for.
    std::pair<std::string, std::uint64_t> shownFor_;
    bool isFirstDocument_ = true;
    bool wasFlat_ = false;
};

} // namespace voxcaliper::ui
