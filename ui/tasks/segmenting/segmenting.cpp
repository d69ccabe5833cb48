#include "ui/tasks/segmenting/segmenting.h"

#include "engine/segments/cleaning.h"
#include "engine/segments/editor_step.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/shell/exports.h"
#include "ui/shell/menu_builder.h"
#include "ui/tasks/labelling/label_panel.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/tools/tool_box.h"

#include <QAction>
#include <QInputDialog>
#include <QMainWindow>

namespace voxcaliper::ui {

namespace segmenting {
namespace {

/// An image that is only on show gets the Segment task.
void openEditor(Workbench& bench) {
    std::string step;
    bench.session->edit(QObject::tr("Edit segments"), [&](Document& document) {
        const SourceKinds sources = bench.session->sourceKinds();
        if (document.pipeline.allSteps().empty()) {
            const bool hasMask = std::ranges::any_of(sources, &SourceKind::isMask);
            switchTask(document, taskNamed(hasMask ? "measure" : "segment"), sources);
        }
        step = editorStepFor(document.pipeline, bench.selection->step(), sources);
    });
    bench.selection->showTab(step);
    auto* brush = bench.tools->findChild<QAction*>("action.brush");
    if (brush->isEnabled() && bench.window->findChild<QAction*>("action.pointer")->isChecked()) {
        brush->setChecked(true);
    }
}

void askToSmooth(Workbench& bench, LabelState& state) {
    const Geometry grid = state.grid();
    const double finest = grid.finestSpacing();
    bool isGiven = false;
    const double width =
        QInputDialog::getDouble(bench.window, QObject::tr("Smooth"),
                                QObject::tr("Remove bumps and dents up to about this wide, in %1:")
                                    .arg(QString::fromStdString(grid.unit)),
                                withDigits(3 * finest, 2), 0, 100 * finest,
                                std::max(1, 2 - static_cast<int>(std::log10(finest))), &isGiven);
    if (isGiven) {
        state.reshapeSelected(QObject::tr("Smooth"), [=](const Slices& own, const Device& device) {
            return smoothedMask(own, grid, width / 2, device);
        });
    }
}

class SegmentMenus : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build(LabelState& state, LabelPanel& panel) {
        resumeBefore("newObject");
        QAction* edit = add({"editSegments", tr("Edit &segments by hand"), tr("E"), "brush"},
                            [bench = bench_] { openEditor(*bench); });
        edit->setIconText(tr("Edit"));
        edit->setToolTip(tr(
            "Paint, erase and cut the mask or the objects on show, or segment something new (E)"));
        resumeBefore("between");
        const auto addCommand = [&](Command command, const QString& help,
                                    const std::function<void()>& run) {
            command.needsImage = false;
            QAction* action = add(command, run);
            action->setIconText(action->iconText().remove(QChar(0x2026)));
            action->setToolTip(help);
            action->setEnabled(false);
            QObject::connect(&state, &LabelState::changed, action, [=, &state] {
                action->setEnabled(state.isReady() && !state.labelling().objects.empty());
            });
            panel.addCommand(action);
        };
        addCommand({"smooth", tr("S&mooth\u2026")}, tr("Smooths the selected segment's outline."),
                   [bench = bench_, &state] { askToSmooth(*bench, state); });
        addCommand({"fillHoles", tr("Fill &holes")}, tr("Adds what the selected segment encloses."),
                   [&state] {
                       state.reshapeSelected(
                           tr("Fill holes"),
                           [size = state.grid().size](const Slices& own, const Device& device) {
                               return withoutHoles(own, size, device);
                           });
                   });
        resumeBefore("exportObjects.numbers");
        addExport(
            "segments", tr("Table of se&gments\u2026"), [&state] { return state.isReady(); },
            [&state](Workbench& bench) {
                askToExportTable(bench, [segments = state.segments(),
                                         values = state.values()](Evaluator&, const Device&) {
                    segments.labelling.checkFits(values.geometry.size);
                    return segmentTable(segments, values);
                });
            });
    }
};

} // namespace
} // namespace segmenting

void addSegmenting(Workbench& bench, LabelState& state, LabelPanel& panel) {
    for (const auto& [gesture, make] : {std::pair{"wand", &makeWandTool},
                                        {"grow", &makeGrowTool},
                                        {"sam", &makeSamTool},
                                        {"island", &makeIslandTool},
                                        {"scissors", &makeScissorsTool}}) {
        bench.tools->addGesture(gesture, [&state, &panel, own = make](const ToolSite& site) {
            return own({site, state, panel});
        });
    }
    segmenting::SegmentMenus(bench).build(state, panel);
}

} // namespace voxcaliper::ui
