#include "ui/steps_panel.h"

#include "engine/catalog.h"
#include "engine/task.h"
#include "ui/session.h"
#include "ui/step_card.h"
#include "ui/widgets.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QTimer>
#include <QToolButton>
#include <QVBoxLayout>

namespace voxcaliper::ui {

namespace {

std::string structureOf(const Document& document) {
    std::string structure;
    for (const Source& source : document.item().sources) {
        structure += source.role + ':' + source.name() + '\n';
    }
    for (const Step& step : document.pipeline.steps()) {
        structure += step.id + '\n';
        for (const Port& port : step.operation->inputs) {
            for (const Ref& ref : document.pipeline.candidates(step.id, port)) {
                structure += ref + ' ';
            }
        }
    }
    return structure;
}

} // namespace

void switchTask(Session& session, const Task& task) {
    session.edit(StepsPanel::tr("Change task"), [&](Document& document) {
        document.replaceSteps(task.id, task.pipeline);
        feedMasks(document.pipeline, {}, session.sourceKinds());
        if (!document.item().labelling.objects.empty()) {
            feedPaintedObjects(document.pipeline);
        }
    });
}

StepsPanel::StepsPanel(Session& session)
    : session_(session), task_(makeCombo("task")), question_(makeLabel({}, "help")),
      cardLayout_(new QVBoxLayout) {
    for (const Task& task : tasks()) {
        task_->addItem(QString::fromStdString(task.label), QString::fromStdString(task.id));
    }
    connect(task_, &QComboBox::activated, this,
            [this](int index) { switchTask(session_, tasks().at(index)); });

    auto* add = new QPushButton(icon("add"), tr("Add step"));
    add->setObjectName("addStep");
    add->setMenu(new QMenu(add));
    QMenu* group = nullptr;
    for (const Operation& operation : catalog()) {
        if (const QString title = QString::fromStdString(operation.group);
            group == nullptr || group->title() != title) {
            group = add->menu()->addMenu(title);
            group->setToolTipsVisible(true);
        }
        QAction* action = group->addAction(QString::fromStdString(operation.label));
        action->setObjectName(QString::fromStdString("add." + operation.id));
        action->setToolTip(QString::fromStdString(operation.help));
        connect(action, &QAction::triggered, this, [this, &operation] {
            session_.edit(tr("Add step"),
                          [&](Document& document) { document.pipeline.add(operation); });
        });
    }
    auto* header = new QHBoxLayout;
    header->addWidget(makeLabel(tr("TASK"), "heading"));
    header->addWidget(task_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(8);
    layout->addLayout(header);
    layout->addWidget(question_);
    layout->addLayout(cardLayout_);
    layout->addWidget(add);
    layout->addStretch();

    connect(&session, &Session::documentChanged, this, &StepsPanel::refresh);
    connect(&session, &Session::previewChanged, this, &StepsPanel::refresh);
}

void StepsPanel::refresh() {
    const Document& document = session_.document();
    if (document.isEmpty()) {
        return;
    }
    // Building the cards and first showing the workbench would be too long for one event.
    if (std::exchange(isFirstDocument_, false)) {
        QTimer::singleShot(0, this, &StepsPanel::refresh);
        return;
    }
    task_->setCurrentIndex(task_->findData(QString::fromStdString(document.task)));
    question_->setText(QString::fromStdString(taskNamed(document.task).question));
    if (std::string structure = structureOf(document); structure != structure_) {
        structure_ = std::move(structure);
        QMap<QString, bool> folds;
        for (const auto& [id, card] : cards_) {
            for (const QToolButton* fold : card->findChildren<QToolButton*>()) {
                folds[fold->objectName()] = fold->isChecked();
            }
        }
        cards_.clear();
        clearLayout(cardLayout_);
        for (const Step& step : document.pipeline.steps()) {
            cardLayout_->addWidget(cards_[step.id] = new StepCard(session_, step, this));
            for (QToolButton* fold : cards_[step.id]->findChildren<QToolButton*>()) {
                fold->setChecked(folds.value(fold->objectName(), fold->isChecked()));
            }
        }
    }
    const auto& preview = session_.preview();
    for (const Step& step : document.pipeline.steps()) {
        const bool hasRun = preview && preview->steps.contains(step.id);
        cards_.at(step.id)->display(step, hasRun ? &preview->steps.at(step.id) : nullptr);
    }
}

} // namespace voxcaliper::ui
