#include "ui/objects_panel.h"

#include "ui/object_selection.h"
#include "ui/object_table.h"
#include "ui/session.h"
#include "ui/size_histogram.h"
#include "ui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

#include <bit>

namespace voxcaliper::ui {

namespace {

int countOf(const kernels::RimBits& bits) {
    return std::popcount(bits[0]) + std::popcount(bits[1]) + std::popcount(bits[2]) +
           std::popcount(bits[3]);
}

QString rivalsOf(const Objects& objects, const Ball& ball) {
    constexpr int mostListed = 2;
    QStringList rivals;
    int count = 0;
    for (const Ball& rival : objects.suppressed) {
        if (rival.suppressor == ball.detection && count++ < mostListed) {
            rivals << ObjectsPanel::tr("%1 scoring %2")
                          .arg(formatQuantity(2 * rival.radius, objects.grid.unit, 3),
                               formatNumber(rival.score, 2));
        }
    }
    return count == 0 ? ObjectsPanel::tr("It suppressed no other.")
                      : ObjectsPanel::tr("It suppressed %1 (dashed): %2.")
                            .arg(count)
                            .arg(rivals.join("; ") + (count > mostListed ? "; \u2026" : ""));
}

QString explanationOf(const ObjectSelection& selection) {
    const std::optional<Ball> ball = selection.ball();
    if (!ball) {
        return ObjectsPanel::tr("Click an object, a row or a bar to see why it was found.");
    }
    const Objects& objects = *selection.objects();
    QStringList lines{ObjectsPanel::tr("Object %1, %2 across.")
                          .arg(selection.index().value_or(0) + 1)
                          .arg(formatQuantity(2 * ball->radius, objects.grid.unit))};
    if (ball->isManual()) {
        return lines.front() + '\n' + ObjectsPanel::tr("Placed by hand.");
    }
    lines << ObjectsPanel::tr("Score %1.").arg(formatNumber(ball->score, 2));
    if (const int visible = countOf(ball->visible); visible > 0) {
        lines.back() += ' ' + ObjectsPanel::tr(
                                  "Of %1 parts of its rim in the image, %2 lie on an edge (green).")
                                  .arg(visible)
                                  .arg(countOf(ball->supported));
    }
    return (lines << rivalsOf(objects, *ball)).join('\n');
}

bool givesObjects(const Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.steps(), [](const Step& step) {
        return std::ranges::count(step.operation->outputs, Kind::Objects, &Port::kind) > 0;
    });
}

} // namespace

ObjectsPanel::ObjectsPanel(Session& session, ObjectSelection& selection) : tools_(new QHBoxLayout) {
    setObjectName("objects");
    auto* table = new ObjectTable(selection);
    auto* histogram = new SizeHistogram(selection);
    QLabel* explanation = makeLabel(explanationOf(selection), "help");
    explanation->setObjectName("objects.explanation");
    explanation->setAlignment(Qt::AlignTop);
    explanation->setMargin(4);
    auto* parts = new QHBoxLayout;
    parts->setSpacing(10);
    for (const auto& [part, stretch] :
         {std::pair<QWidget*, int>{table, 9}, {histogram, 5}, {explanation, 4}}) {
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        parts->addWidget(part, stretch);
    }
    table->setMinimumSize(370, 80);
    tools_->setSpacing(2);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 6);
    layout->setSpacing(4);
    layout->addLayout(tools_);
    layout->addLayout(parts, 1);
    hide();

    connect(table, &ObjectTable::picked, this, &ObjectsPanel::picked);
    connect(histogram, &SizeHistogram::picked, this, &ObjectsPanel::picked);
    connect(&selection, &ObjectSelection::changed, this,
            [explanation, &selection] { explanation->setText(explanationOf(selection)); });
    // It stays while a step fails, so that the views keep their size during a drag.
    connect(&session, &Session::documentChanged, this,
            [this, &session] { setVisible(givesObjects(session.document().pipeline)); });
}

void ObjectsPanel::addTool(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setObjectName(action->objectName().replace("action.", "tool."));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setFocusPolicy(Qt::TabFocus);
    tools_->addWidget(button);
}

void ObjectsPanel::addExports(QMenu* menu) {
    QToolButton* button = makeIconButton("export", tr("Export the objects"));
    button->setText(tr("Export"));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    tools_->addStretch();
    tools_->addWidget(button);
}

} // namespace voxcaliper::ui
