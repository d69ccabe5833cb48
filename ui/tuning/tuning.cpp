#include "ui/tuning/tuning.h"
#include "engine/tuning/examples.h"
#include "ui/session/session.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/workbench.h"
#include "ui/tools/drag_tool.h"
#include "ui/tools/tool_box.h"
#include "ui/tuning/tune_panel.h"
#include "ui/views/shape_painter.h"
#include "ui/views/view_grid.h"
#include <QAction>
#include <QBoxLayout>
#include <QLineF>
#include <QPolygonF>

namespace voxcaliper::ui {

namespace {

/// A click marks a true object, or unmarks it, and a drag across gives its size too. It paints the
/// examples while Tune is open.
class MarkTool : public DragTool {
public:
    MarkTool(const ToolSite& site, const QAction& tune) : DragTool(site), tune_(tune) {}

    void paint(QPainter& painter, const Slice& slice) const override {
        DragTool::paint(painter, slice);
        if (!tune_.isChecked() || !session_.preview()) {
            return;
        }
        const Examples examples = examplesOf(session_.preview()->document.item(), slice.grid);
        const Look look{.colour = {1, 0.839, 0.235}};
        Shapes marks{.grid = slice.grid, .looks = {look}};
        for (const Ball& mark : examples.marks) {
            marks.centres.push_back(mark.centre);
            marks.radii.push_back(mark.radius);
        }
        paintShapes(painter, slice, marks);
        marks.form = Shapes::Form::Balls;
        paintShapes(painter, slice, marks);
        if (examples.region) {
            Shapes region = shapesOf({*examples.region}, slice.grid);
            region.looks = {look};
            region.captions.clear();
            region.captionStart = tr("Examples").toStdString();
            paintShapes(painter, slice, region);
        }
    }

protected:
    void paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const override {
        paintDraftBall(painter, slice, drag.middle(), drag.radius());
    }

    void finish(const Drag& drag) override {
        const Slice& plane = drag.to.plane;
        const bool isClick = QLineF(drag.from.pixel, drag.to.pixel).length() < gripPixels + 1;
        const auto isClicked = [&](const Ball& mark) {
            return isClick && (plane.grid.distance(mark.centre, drag.to.voxel()) <= mark.radius ||
                               (plane.holds(mark.centre) &&
                                QLineF(plane.pixelOfVoxel(mark.centre), drag.to.pixel).length() <=
                                    2 * gripPixels));
        };
        session_.edit(tr("Mark example"), [&](Document& document) {
            document.changeItem([&](Item& item) {
                const std::vector<Ball> marks = examplesOf(item, plane.grid).marks;
                if (const auto clicked = std::ranges::find_if(marks, isClicked);
                    clicked != marks.end()) {
                    removeExample(item, clicked - marks.begin());
                } else if (plane.grid.voxelAt(drag.middle())) {
                    addExample(item,
                               {plane.grid.indexOf(drag.middle()), isClick ? 0 : drag.radius()},
                               plane.grid);
                }
            });
        });
    }

private:
    const QAction& tune_;
};

/// A drag draws the region of the examples, and a click removes it.
class ExampleRegionTool : public DragTool {
public:
    using DragTool::DragTool;

protected:
    void paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const override {
        paintDraftLine(painter, slice, drag.corners());
    }

    void finish(const Drag& drag) override {
        session_.edit(tr("Region of the examples"), [&](Document& document) {
            document.changeItem([&](Item& item) {
                drag.isClick() ? clearExampleRegion(item)
                               : setExampleRegion(item, drag.from.voxel(), drag.to.voxel(),
                                                  drag.to.plane.axes.sliceAxis);
            });
        });
    }
};

class TuningMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build(TunePanel* panel) {
        resumeBefore("delete");
        QAction* tune = addSwitch({"tune", tr("Tu&ne"), tr("T"), "tune"}, false,
                                  [panel, views = bench_->views](bool on) {
                                      panel->setOpen(on);
                                      views->repaintSlices();
                                  });
        const ToolSite& site = bench_->tools->site();
        const auto addTool = [&](std::unique_ptr<Tool> tool, const Command& command,
                                 const QString& help) {
            QAction* action =
                addSwitch({command.name, command.text, command.shortcut}, false,
                          [tune](bool on) { tune->setChecked(on || tune->isChecked()); });
            bench_->tools->addTool(std::move(tool), action);
            describeTool(action, command.iconName, help);
            panel->addTool(action);
            QObject::connect(tune, &QAction::toggled, action,
                             [action, finish = site.finish](bool on) {
                                 if (!on && action->isChecked()) {
                                     finish();
                                 }
                             });
        };
        addTool(std::make_unique<MarkTool>(site, *tune), {"mark", tr("Mark"), tr("X"), "mark"},
                tr("Click a real object to mark it, or drag across it to give its size too. Click "
                   "a mark to remove it."));
        addTool(makeTool<ExampleRegionTool>(site),
                {"exampleRegion", tr("Region"), tr("G"), "rectangle"},
                tr("Drag a rectangle around an area in which you have marked every object. Click "
                   "to remove it."));
        addSeparator();
    }
};

} // namespace

void addTuning(Workbench& bench) {
    auto* panel = new TunePanel(*bench.session);
    bench.besideViews->insertWidget(0, panel);
    TuningMenu(bench).build(panel);
}

} // namespace voxcaliper::ui
