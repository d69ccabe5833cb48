#include "ui/tasks/registration/registration.h"

#include "ui/shell/workbench.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/click_tool.h"
#include "ui/tools/tool_box.h"
#include "ui/views/view_grid.h"

namespace voxcaliper::ui {

namespace registration {
namespace {

/// Points at a structure in one of two scans, which must not cover each other for that.
class PointTool : public ClickTool {
public:
    using ClickTool::ClickTool;

protected:
    void activated() override {
        if (isActive()) {
            showSideBySide(views_);
        }
    }
};

} // namespace
} // namespace registration

void showSideBySide(ViewGrid& views) {
    Viewing viewing = views.scene().viewing;
    if (std::ranges::count_if(views.scene().layers, &SceneLayer::isScan) > 1 &&
        viewing.layout != Layout::SideBySide) {
        viewing.layout = Layout::SideBySide;
        views.setViewing(viewing);
    }
}

void addRegistration(Workbench& bench) {
    bench.tools->addGesture("landmarks", makeLandmarkTool);
    bench.tools->addGesture("point", makeTool<registration::PointTool>);
}

} // namespace voxcaliper::ui
