#include "ui/panels/steps_panel.h"
#include "engine/catalog.h"
#include "engine/data/timing.h"
#include "engine/graph/placing.h"
#include "ui/panels/step_card.h"
#include "ui/panels/task_offers.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/session/wording.h"
#include "ui/widgets/widgets.h"
#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>

namespace voxcaliper::ui {

StepsPanel::StepsPanel(Session& session, const ObjectSelection& selection)
    : session_(session), selection_(selection), task_(makeCombo("task")),
      question_(makeLabel({}, "help")), cardLayout_(new QVBoxLayout), operations_(new QMenu(this)),
      dropLine_(new QFrame(this)) {
    task_->setMaxVisibleItems(30);
    for (bool areRecipes = false; const Task& task : tasks()) {
        if (std::exchange(areRecipes, task.isRecipe) != task.isRecipe) {
            task_->insertSeparator(task_->count());
        }
        task_->addItem(QString::fromStdString(task.label), QString::fromStdString(task.id));
        task_->setItemData(task_->count() - 1, QString::fromStdString(task.question),
                           Qt::ToolTipRole);
    }
    connect(task_, &QComboBox::activated, this, [this](int index) {
        changeTask(session_, task_->itemData(index).toString().toStdString());
    });
    auto* add = new QPushButton(icon("add"), tr("Add step"));
    add->setObjectName("addStep");
    add->setMenu(operations_);
    QAction* search =
        operations_->addAction(tr("Search for a step\u2026"), this, &StepsPanel::searchWanted);
    search->setObjectName("addStep.search");
    operations_->addSeparator();
    listOperations();
    connect(operations_, &QMenu::aboutToShow, this, &StepsPanel::listOperations);
    dropLine_->setObjectName("dropLine");
    auto* list = new QWidget;
    auto* column = new QVBoxLayout(list);
    column->setSpacing(8);
    column->setContentsMargins(9, 0, 9, 0);
    column->addWidget(question_);
    column->addWidget(new TaskOffers(session));
    column->addLayout(cardLayout_);
    column->addStretch();
    area_ = makeScrolling(list);
    dropLine_->setParent(list);
    dropLine_->hide();
    // The task and the button stay in sight, however long the list is.
    auto* header = new QHBoxLayout;
    header->setContentsMargins(9, 9, 9, 0);
    header->addWidget(makeLabel(tr("TASK"), "heading"));
    header->addWidget(task_, 1);
    auto* footer = new QHBoxLayout;
    footer->setContentsMargins(9, 0, 9, 9);
    footer->addWidget(add);
    QVBoxLayout* layout = stackIn(this, 8);
    layout->addLayout(header);
    layout->addWidget(area_, 1);
    layout->addLayout(footer);
    setObjectName("panel");
    setAttribute(Qt::WA_StyledBackground);

    nextCards_.setSingleShot(true);
    connect(&nextCards_, &QTimer::timeout, this, &StepsPanel::refresh);
    connect(&session, &Session::documentChanged, this, &StepsPanel::refresh);
    connect(&session, &Session::previewChanged, this, &StepsPanel::refresh);
}

void StepsPanel::listOperations() {
    if (std::exchange(listedRevision_, registry().revision()) == listedRevision_) {
        return;
    }
    qDeleteAll(operations_->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
    for (const Operation* operation : registry().all()) {
        const QString title = QString::fromStdString(operation->group);
        const QList<QAction*> groups = operations_->actions();
        const auto known = std::ranges::find(groups, title, &QAction::text);
        QMenu* group = known != groups.end() ? (*known)->menu() : operations_->addMenu(title);
        group->setToolTipsVisible(true);
        QAction* action = group->addAction(QString::fromStdString(operation->label));
        action->setObjectName(QString::fromStdString("add." + operation->id));
        action->setToolTip(QString::fromStdString(operation->help));
        connect(action, &QAction::triggered, this, [this, operation] {
            session_.edit(tr("Add step"), [&](Document& document) {
                added_ = insertStep(document.pipeline, *operation, selection_.step());
                preferMaskFiles(document.pipeline, added_, session_.sourceKinds());
                measureUnreadLabels(document.pipeline, added_, operationNamed("measure"));
            });
        });
    }
}

// Building an open card takes several milliseconds, so a long list is built over several events.
bool StepsPanel::arrangeCards() {
    constexpr double longestTurnMs = 4;
    constexpr std::size_t mostOpen = 16;
    const std::vector<Step>& steps = session_.document().pipeline.allSteps();
    const auto isFor = [](const StepCard* card, const Step& step) {
        return card->id() == step.id && card->operation() == step.operation;
    };
    // Their words depend on it.
    const bool isOtherShape = std::exchange(wasFlat_, isFlat(session_.document())) != wasFlat_;
    std::erase_if(cards_, [&](StepCard* card) {
        const bool isGone =
            isOtherShape || std::ranges::none_of(steps, std::bind_front(isFor, card));
        if (isGone) {
            cardLayout_->removeWidget(card);
            discard(card);
        }
        return isGone;
    });
    // Each turn also lays out the whole list, so a longer one takes longer turns.
    const double turnMs = longestTurnMs + static_cast<double>(cards_.size()) / 4;
    const bool opens = steps.size() <= mostOpen || steps.size() == cards_.size() + 1;
    const auto start = std::chrono::steady_clock::now();
    for (int place = 0; place < std::ssize(steps); ++place) {
        const Step& step = steps[place];
        auto own = std::find_if(cards_.begin() + place, cards_.end(),
                                [&](const StepCard* card) { return isFor(card, step); });
        if (own == cards_.end()) {
            if (millisecondsSince(start) > turnMs) {
                return false;
            }
            auto* card = new StepCard(session_, step, opens, this);
            connect(card, &StepCard::dragged, this, &StepsPanel::showGap);
            connect(card, &StepCard::dropped, this,
                    std::bind_front(&StepsPanel::drop, this, step.id));
            cards_.insert(cards_.begin() + place, card);
            cardLayout_->insertWidget(place, card);
        } else if (own != cards_.begin() + place) {
            cardLayout_->removeWidget(*own);
            cardLayout_->insertWidget(place, *own);
            std::rotate(cards_.begin() + place, own, own + 1);
        }
    }
    return true;
}

void StepsPanel::refresh() {
    const Document& document = session_.document();
    if (document.isEmpty()) {
        return;
    }
    listOperations();
    if (std::exchange(shownFor_, {taskOf(document), document.opening()}) != shownFor_) {
        forgetTypedText(this);
    }
    task_->setCurrentIndex(task_->findData(QString::fromStdString(taskOf(document))));
    question_->setText(worded(taskNamed(taskOf(document)).question, document));
    // First showing the workbench has an event of its own.
    const bool isComplete = !std::exchange(isFirstDocument_, false) && arrangeCards();
    setUpdatesEnabled(isComplete);
    if (!isComplete) {
        nextCards_.start(0);
        return;
    }
    const auto& preview = session_.preview();
    const std::set<std::string> idle = document.pipeline.idleSteps();
    std::set<std::string> errors;
    for (StepCard* card : cards_) {
        const Step& step = document.pipeline.step(card->id());
        const bool hasRun = step.isOn && preview && preview->steps.contains(step.id);
        const StepReport* report = hasRun ? &preview->steps.at(step.id) : nullptr;
        const bool isWaiting =
            hasRun && !report->error.empty() && !errors.insert(report->error).second;
        card->display(step, report, idle.contains(step.id), isWaiting);
        // A step that has just begun to fail may hold the control that mends it.
        const bool isNewFailure = !isWaiting && errors.size() == 1 && hasRun &&
                                  !report->error.empty() && report->error != shownError_ &&
                                  QApplication::mouseButtons() == Qt::NoButton;
        if ((step.id == added_ && hasRun) || isNewFailure) {
            // Once the list has been laid out with the filled card.
            QTimer::singleShot(50, card, [this, card] { area_->ensureWidgetVisible(card, 0, 8); });
            added_.clear();
        }
    }
    shownError_ = preview ? preview->error() : "";
}

std::size_t StepsPanel::gapAt(const QPoint& place) const {
    return std::ranges::count_if(
        cards_, [y = area_->widget()->mapFromGlobal(place).y()](const StepCard* card) {
            return card->geometry().center().y() < y;
        });
}

void StepsPanel::showGap(const QPoint& place) {
    const std::size_t gap = gapAt(place);
    const QRect card = cards_.at(std::min(gap, cards_.size() - 1))->geometry();
    dropLine_->setGeometry(card.left(), gap < cards_.size() ? card.top() - 5 : card.bottom() + 3,
                           card.width(), 3);
    dropLine_->raise();
    dropLine_->show();
    area_->ensureVisible(0, area_->widget()->mapFromGlobal(place).y(), 0, 30);
}

void StepsPanel::drop(const std::string& step, const QPoint& place) {
    dropLine_->hide();
    session_.edit(tr("Move step"), [&](Document& document) {
        const std::size_t gap = std::min(gapAt(place), document.pipeline.allSteps().size());
        moveStep(document.pipeline, step, gap > document.pipeline.indexOf(step) ? gap - 1 : gap);
    });
}

} // namespace voxcaliper::ui
