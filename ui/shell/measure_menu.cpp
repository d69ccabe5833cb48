#include "ui/shell/measure_menu.h"
#include "ui/shell/calibration_dialog.h"
#include "ui/shell/menu_builder.h"
#include "ui/tools/angle_tool.h"
#include "ui/tools/region_tools.h"
#include "ui/tools/tool_box.h"
#include <QMenu>

namespace voxcaliper::ui {

namespace {

class MeasureMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        begin(tr("&Measure"));
        ToolBox* tools = bench_->tools;
        QAction* pointer =
            addSwitch({"pointer", tr("&Pointer"), tr("1"), "pointer"}, true, [](bool) {});
        QAction* ruler = addSwitch({"ruler", tr("&Ruler"), tr("2"), "ruler"}, false, [](bool) {});
        tools->addStandardTools(pointer, ruler);
        describeTool(
            ruler, "ruler",
            tr("Drag along a length, or click its two ends, which may lie in different slices."));
        QAction* angle =
            addSwitch({"angle", tr("&Angle"), tr("Shift+A"), "angle"}, false, [](bool) {});
        describeTool(angle, "angle", tr("Click one end, the vertex, and the other end."));
        tools->addTool(makeTool<AngleTool>(tools->site()), angle);
        menu_->addSeparator();
        QObject::connect(tools, &ToolBox::actionMade, menu_,
                         [menu = menu_, end = menu_->addSeparator()](QAction* action) {
                             menu->insertAction(end, action);
                         });
        add({"delete", tr("&Delete the object, or the last ruler"), QKeySequence::Delete},
            [tools] { tools->removeOne(); });
        add({"removeRegion", tr("Remove the last re&gion")}, [tools, session = session_] {
            removeRegion(*session, tools->offered("rectangle"),
                         [](const Edit&, std::size_t) { return true; });
        });
        add({"calibrate", tr("&Calibrate\u2026"), tr("Ctrl+K")},
            [bench = bench_] { askForCalibration(*bench); });
    }
};

} // namespace

void addMeasureMenu(Workbench& bench) {
    MeasureMenu(bench).build();
}

} // namespace voxcaliper::ui
