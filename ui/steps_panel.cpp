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
#include <QToolButton>
#include <QVBoxLayout>

#include <ranges>
#include <span>

namespace voxcaliper::ui {

namespace {

/// For each step, the sources, steps and wiring up to it.
std::vector<std::string> structuresOf(const Document& document) {
    std::string structure;
    for (const Source& source : document.item().sources) {
        structure += source.role + ':' + source.name() + '\n';
    }
    std::vector<std::string> structures;
    for (const Step& step : document.pipeline.steps()) {
        structure += step.id + ':' + step.operation->id + '\n';
        for (const Port& port : step.operation->inputs) {
            for (const Ref& ref : document.pipeline.candidates(step.id, port)) {
                structure += ref + ' ';
            }
        }
        structures.push_back(structure);
    }
    return structures;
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

    nextCard_.setSingleShot(true);
    connect(&nextCard_, &QTimer::timeout, this, &StepsPanel::refresh);
    connect(&session, &Session::documentChanged, this, &StepsPanel::refresh);
    connect(&session, &Session::previewChanged, this, &StepsPanel::refresh);
}

void StepsPanel::refresh() {
    const Document& document = session_.document();
    if (document.isEmpty()) {
        return;
    }
    task_->setCurrentIndex(task_->findData(QString::fromStdString(document.task)));
    question_->setText(QString::fromStdString(taskNamed(document.task).question));
    const std::vector<Step>& steps = document.pipeline.steps();
    const std::vector<std::string> structures = structuresOf(document);
    const auto countFitting = [&] {
        const auto ends = std::ranges::mismatch(cards_, structures, {}, &Card::structure);
        return static_cast<std::size_t>(ends.in1 - cards_.begin());
    };
    // Building a card takes several milliseconds, so each has an event of its own. So has first
    // showing the workbench.
    if (const std::size_t next = countFitting();
        !std::exchange(isFirstDocument_, false) && next < steps.size()) {
        putCard(next, steps[next], structures[next]);
    }
    const std::size_t fitting = countFitting();
    const auto& preview = session_.preview();
    for (std::size_t i = 0; i < fitting; ++i) {
        const Step& step = steps[i];
        const bool hasRun = preview && preview->steps.contains(step.id);
        cards_[i].widget->display(step, hasRun ? &preview->steps.at(step.id) : nullptr);
    }
    if (fitting < steps.size()) {
        for (const Card& outdated : std::span(cards_).subspan(fitting)) {
            forgetTypedText(outdated.widget);
        }
        nextCard_.start(0);
    } else {
        folds_.clear();
        for (; cards_.size() > fitting; cards_.pop_back()) {
            dropCard(cards_.back().widget);
        }
    }
    setUpdatesEnabled(fitting == steps.size());
}

void StepsPanel::dropCard(StepCard* card) {
    cardLayout_->removeWidget(card);
    discard(card);
}

void StepsPanel::putCard(std::size_t place, const Step& step, const std::string& structure) {
    for (const Card& card : cards_ | std::views::reverse) {
        for (const QToolButton* fold : card.widget->findChildren<QToolButton*>()) {
            folds_[fold->objectName()] = fold->isChecked();
        }
    }
    if (place < cards_.size()) {
        dropCard(cards_[place].widget);
    } else {
        cards_.emplace_back();
    }
    auto* card = new StepCard(session_, step, this);
    cards_[place] = {card, structure};
    cardLayout_->insertWidget(static_cast<int>(place), card);
    for (QToolButton* fold : card->findChildren<QToolButton*>()) {
        fold->setChecked(folds_.value(fold->objectName(), fold->isChecked()));
    }
}

} // namespace voxcaliper::ui
