#include "ui/panels/objects_panel.h"
#include "ui/panels/chart_view.h"
#include "ui/panels/object_table.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/tools/tool_box.h"
#include "ui/widgets/widgets.h"
#include <QAction>
#include <QBoxLayout>
#include <QMenu>
#include <QTabBar>
#include <QToolButton>

namespace voxcaliper::ui {

ObjectsPanel::ObjectsPanel(Session& session, ObjectSelection& selection, ToolBox& tools)
    : session_(session), selection_(selection), tabs_(new QTabBar), tools_(new QHBoxLayout),
      parts_(new QHBoxLayout) {
    setObjectName("objects");
    setMinimumWidth(500); // The tools and tables of several tasks must not widen the window.
    tabs_->setObjectName("objects.tabs");
    tabs_->setAccessibleName(tr("Results"));
    tabs_->setExpanding(false);
    tabs_->setDrawBase(false);
    tabs_->setFocusPolicy(Qt::TabFocus);
    auto* table = new ObjectTable(selection);
    auto* chart = new ChartView(session, selection);
    for (QWidget* part : std::initializer_list<QWidget*>{table, chart}) {
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    }
    table->setMinimumSize(240, 80);
    parts_->setSpacing(10);
    // They stay while a step fails, so that the views keep their size during a drag.
    const auto hasRows = [&selection] { return !selection.rowsOf(selection.step()).empty(); };
    addPart(chart, 6,
            [=, &selection] { return hasRows() || !selection.chartOf(selection.step()).empty(); });
    addPart(table, 9, hasRows);
    tools_->setSpacing(2);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 6);
    layout->setSpacing(4);
    layout->addWidget(tabs_);
    layout->addLayout(tools_);
    layout->addLayout(parts_, 1);
    hide();

    connect(table, &ObjectTable::picked, this, &ObjectsPanel::picked);
    connect(chart, &ChartView::picked, this, &ObjectsPanel::picked);
    connect(tabs_, &QTabBar::currentChanged, this,
            [this](int tab) { selection_.showTab(std::string(selection_.tabs().at(tab))); });
    connect(&tools, &ToolBox::actionMade, this, &ObjectsPanel::addTool);
    connect(&tools, &ToolBox::offersChanged, this, &ObjectsPanel::refresh);
}

void ObjectsPanel::refresh() {
    const QSignalBlocker blocker(tabs_);
    const std::vector<std::string>& steps = selection_.tabs();
    while (tabs_->count() != std::ssize(steps)) {
        tabs_->count() < std::ssize(steps) ? static_cast<void>(tabs_->addTab({}))
                                           : tabs_->removeTab(0);
    }
    for (int tab = 0; tab < tabs_->count(); ++tab) {
        const QString title =
            QString::fromStdString(session_.document().pipeline.step(steps[tab]).label())
                .replace('&', "&&");
        if (tabs_->tabText(tab) != title) {
            tabs_->setTabText(tab, title);
        }
        if (steps[tab] == selection_.step()) {
            tabs_->setCurrentIndex(tab);
        }
    }
    tabs_->setVisible(steps.size() > 1);
    for (const auto& [part, applies] : conditions_) {
        part->setVisible(applies());
    }
    setVisible(!steps.empty());
}

void ObjectsPanel::addPart(QWidget* part, int stretch, std::function<bool()> applies) {
    parts_->insertWidget(0, part, stretch);
    conditions_.emplace_back(part, std::move(applies));
}

// In the order of their keys on the keyboard, where 0 follows 9.
void ObjectsPanel::addTool(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setObjectName(action->objectName().replace("action.", "tool."));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setFocusPolicy(Qt::TabFocus);
    const QString key = action->shortcut().toString().replace('0', ':');
    const auto place = std::ranges::upper_bound(keys_, key) - keys_.begin();
    keys_.insert(place, key);
    tools_->insertWidget(static_cast<int>(place), button);
    button->setVisible(action->isEnabled());
    connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
}

void ObjectsPanel::addExports(QMenu* menu) {
    exports_ = menu;
    QToolButton* button = makeIconButton("export", tr("Export the results"));
    button->setText(tr("Export"));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    tools_->addStretch();
    tools_->addWidget(button);
}

} // namespace voxcaliper::ui
