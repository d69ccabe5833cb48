#include "ui/panels/objects_panel.h"
#include "ui/panels/chart_view.h"
#include "ui/panels/object_plot.h"
#include "ui/panels/object_table.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/tools/tool_box.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/widgets.h"
#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QTabBar>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

/// Those of the current tab. Returns how many there are.
int listTables(QComboBox& combo, const Pipeline& pipeline, const ObjectSelection& selection) {
    const std::vector<Ref> refs = selection.tablesOf(selection.step());
    if (combo.count() != std::ssize(refs) ||
        (!refs.empty() && combo.itemData(0).toString().toStdString() != refs.front())) {
        combo.clear();
        for (const Ref& ref : refs) {
            combo.addItem(QString::fromStdString(pipeline.portOf(ref).label),
                          QString::fromStdString(ref));
        }
    }
    combo.setCurrentIndex(
        combo.findData(QString::fromStdString(selection.rowsOf(selection.step()))));
    return combo.count();
}

} // namespace

ObjectsPanel::ObjectsPanel(Session& session, ObjectSelection& selection, ToolBox& tools)
    : session_(session), selection_(selection), tabs_(new QTabBar), hint_(makeLabel({}, "help")),
      header_(new QHBoxLayout), tools_(new FlowLayout({2, 2})), parts_(new QVBoxLayout) {
    setObjectName("objects");
    tabs_->setObjectName("objects.tabs");
    tabs_->setAccessibleName(tr("Results"));
    tabs_->setExpanding(false);
    tabs_->setDrawBase(false);
    tabs_->setFocusPolicy(Qt::TabFocus);
    auto* table = new ObjectTable(selection);
    auto* chart = new ChartView(session, selection);
    auto* plot = new ObjectPlot(session, selection);
    table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    table->setMinimumHeight(230);
    chart->setFixedHeight(124);
    plot->setFixedHeight(170);
    // They stay while a step fails, so that the views keep their size during a drag.
    const auto hasRows = [&session, &selection] {
        const Ref rows = selection.rowsOf(selection.step());
        return !rows.empty() &&
               (selection.shapes() || !session.document().pipeline.portOf(rows).isAside);
    };
    const auto hasChart = [&selection] { return !selection.chartOf(selection.step()).empty(); };
    addPart(chart, 0, hasChart);
    addPart(plot, 0, [=, &session, &selection] {
        return hasRows() && !hasChart() &&
               session.document().pipeline.portOf(selection.rowsOf(selection.step())).kind ==
                   Kind::Shapes;
    });
    addPart(table, 9, hasRows);
    QComboBox* tables = makeCombo("objects.tables");
    tables->setAccessibleName(tr("Table"));
    connect(tables, &QComboBox::activated, this, [tables, &selection] {
        selection.showTable(tables->currentData().toString().toStdString());
    });
    addPart(tables, 0, [tables, &session, &selection] {
        return listTables(*tables, session.document().pipeline, selection) > 1;
    });
    auto* body = new QWidget;
    QVBoxLayout* lines = stackIn(body, 4);
    lines->addWidget(tabs_);
    lines->addLayout(tools_);
    lines->addWidget(hint_);
    hint_->setObjectName("objects.hint");
    hint_->hide();
    lines->addLayout(parts_, 1);
    fold_ = makeFold(tr("RESULTS"), body, true);
    fold_->setObjectName("objects.fold");
    fold_->setProperty("role", "heading");
    fold_->setToolTip(tr("Fold the results away, or show them again"));
    header_->addWidget(fold_);
    header_->addStretch();
    QVBoxLayout* layout = stackIn(this, 2);
    layout->addLayout(header_);
    layout->addWidget(body, 1);
    connect(fold_, &QToolButton::toggled, this, &ObjectsPanel::refresh);
    hide();

    connect(&session, &Session::previewChanged, this, [this] {
        const bool isDraft = session_.preview() && session_.preview()->isDraft;
        fold_->setText(isDraft ? tr("PROVISIONAL RESULTS") : tr("RESULTS"));
    });
    connect(table, &ObjectTable::picked, this, &ObjectsPanel::picked);
    connect(plot, &ObjectPlot::picked, this, &ObjectsPanel::picked);
    connect(tabs_, &QTabBar::currentChanged, this,
            [this](int tab) { selection_.showTab(std::string(selection_.tabs().at(tab))); });
    connect(&selection, &ObjectSelection::rowsChanged, this, [this, table, hasRows] {
        // The rows go before the tabs of steps that have been removed.
        const auto exists = std::bind_front(&Pipeline::has, &session_.document().pipeline);
        if (std::ranges::all_of(selection_.tabs(), exists) && table->isHidden() == hasRows()) {
            refresh();
        }
    });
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
    bool stretches = false;
    for (const auto& [part, applies] : conditions_) {
        part->setVisible(applies());
        stretches = stretches || (!part->isHidden() && parts_->stretch(parts_->indexOf(part)) > 0);
    }
    setSizePolicy(QSizePolicy::Ignored,
                  stretches && fold_->isChecked() ? QSizePolicy::Preferred : QSizePolicy::Maximum);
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
    tools_->insertWidget(place, button);
    button->setVisible(action->isEnabled());
    connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
    connect(action, &QAction::toggled, hint_, [this, action](bool isOn) {
        if (isOn || hint_->text() == action->whatsThis()) {
            hint_->setText(isOn ? action->whatsThis() : "");
            hint_->setVisible(isOn);
        }
    });
}

void ObjectsPanel::addExports(QMenu* menu) {
    exports_ = menu;
    QToolButton* button = makeIconButton("export", tr("Export the results"));
    button->setText(tr("Export"));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    header_->addWidget(button);
}

} // namespace voxcaliper::ui
