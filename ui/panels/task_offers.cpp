#include "ui/panels/task_offers.h"

#include "ui/session/session.h"
#include "ui/session/wording.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

/// Its size is that of the labels in it, which wrap.
class OfferButton : public QPushButton {
public:
    QSize sizeHint() const override { return layout()->sizeHint(); }
    QSize minimumSizeHint() const override { return layout()->minimumSize(); }
};

} // namespace

void changeTask(Session& session, const std::string& task) {
    session.edit(TaskOffers::tr("Change task"), [&](Document& document) {
        switchTask(document, taskNamed(task), session.sourceKinds());
    });
}

TaskOffers::TaskOffers(Session& session) : session_(session) {
    stackIn(this, 8);
    hide();
    connect(&session, &Session::documentChanged, this, &TaskOffers::refresh);
    connect(&session, &Session::previewChanged, this, &TaskOffers::refresh);
}

void TaskOffers::refresh() {
    const Document& document = session_.document();
    setVisible(document.pipeline.allSteps().empty() && session_.showsCurrentItem());
    if (isHidden()) {
        return;
    }
    if (std::exchange(shown_, {tasksFor(session_.sourceKinds()), isFlat(document)}) != shown_) {
        clearLayout(layout());
        for (bool areRecipes = false; const Task* task : shown_.first) {
            if (std::exchange(areRecipes, task->isRecipe) != task->isRecipe) {
                layout()->addWidget(makeLabel(tr("RECIPES"), "heading"));
            }
            addOffer(*task);
        }
        layout()->addWidget(makeLabel(tr("The list at the top has the other tasks. F1 opens a "
                                         "guide to your first measurement."),
                                      "help"));
    }
}

void TaskOffers::addOffer(const Task& task) {
    auto* button = new OfferButton;
    button->setObjectName(QString::fromStdString("offer." + task.id));
    button->setProperty("role", "offer");
    button->setCursor(Qt::PointingHandCursor);
    button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    QLabel* question = makeLabel(worded(task.question, session_.document()));
    question->setWordWrap(true);
    button->setAccessibleName(question->text());
    QVBoxLayout* lines = stackIn(button, 2);
    lines->setContentsMargins(10, 8, 10, 8);
    lines->addWidget(question);
    lines->addWidget(makeLabel(QString::fromStdString(task.label), "name"));
    layout()->addWidget(button);
    connect(button, &QPushButton::clicked, this, [this, &task] { changeTask(session_, task.id); });
}

} // namespace voxcaliper::ui
