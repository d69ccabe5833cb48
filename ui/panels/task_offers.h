#pragma once

#include <QWidget>

namespace voxcaliper {
struct Task;
}

namespace voxcaliper::ui {

class Session;

/// As one undo step. The task that is left keeps its steps.
void changeTask(Session& session, const std::string& task);

/// While there are no steps: a button for each task that suits the open files, with its question.
/// They are named offer.TASK.
class TaskOffers : public QWidget {
    Q_OBJECT

public:
    explicit TaskOffers(Session& session);

private:
    void refresh();
    void addOffer(const Task& task);

    Session& session_;
    /// The tasks, and whether the image is 2D.
    std::pair<std::vector<const Task*>, bool> shown_;
};

} // namespace voxcaliper::ui
