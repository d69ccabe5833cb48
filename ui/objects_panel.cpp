#include "ui/objects_panel.h"

#include "ui/chart_view.h"
#include "ui/detections/review_panel.h"
#include "ui/labelling/label_panel.h"
#include "ui/labelling/label_state.h"
#include "ui/object_selection.h"
#include "ui/object_table.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QToolButton>

namespace voxcaliper::ui {

ObjectsPanel::ObjectsPanel(Session& session, ObjectSelection& selection, LabelState& labels)
    : tools_(new QHBoxLayout) {
    setObjectName("objects");
    setMinimumWidth(500); // The tools and tables of several tasks must not widen the window.
    auto* table = new ObjectTable(selection);
    auto* histogram = new ChartView(session, selection);
    auto* parts = new QHBoxLayout;
    parts->setSpacing(10);
    auto* lists = new LabelPanel(session, labels);
    parts->addWidget(lists, 9);
    auto* review = new ReviewPanel(session);
    parts->addWidget(review, 20);
    for (const auto& [part, stretch] : {std::pair<QWidget*, int>{table, 9}, {histogram, 6}}) {
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        parts->addWidget(part, stretch);
    }
    table->setMinimumSize(240, 80);
    tools_->setSpacing(2);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 6);
    layout->setSpacing(4);
    layout->addLayout(tools_);
    layout->addLayout(parts, 1);
    hide();

    connect(table, &ObjectTable::picked, this, &ObjectsPanel::picked);
    connect(histogram, &ChartView::picked, this, &ObjectsPanel::picked);
    // It stays while a step fails, so that the views keep their size during a drag.
    connect(&session, &Session::documentChanged, this, [=, this, &session] {
        const Pipeline& pipeline = session.document().pipeline;
        table->setHidden(pipeline.lastOutput(Kind::Objects).empty());
        lists->setVisible(isLabelling(pipeline));
        review->setVisible(pipeline.reviewsDetections());
        histogram->setHidden((isLabelling(pipeline) || pipeline.reviewsDetections()) &&
                             pipeline.lastOutput(Kind::Chart).empty());
        setHidden(table->isHidden() && lists->isHidden() && review->isHidden() &&
                  pipeline.lastOutput(Kind::Chart).empty() && pipeline.lastComparison() == nullptr);
    });
}

void ObjectsPanel::addTool(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setObjectName(action->objectName().replace("action.", "tool."));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setFocusPolicy(Qt::TabFocus);
    tools_->insertWidget(toolCount_++, button);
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
