#include "ui/tools/click_tool.h"
#include "engine/data/grids.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"

namespace voxcaliper::ui {

bool ClickTool::take(const Pointer& pointer) {
    if (pointer.isPress() && isAimed({pointer.voxel()})) {
        addEdit({.points = {pointer.voxel()}, .axis = pointer.plane.axes.sliceAxis});
    }
    return true;
}

bool ClickTool::removeOne() {
    const std::optional<std::size_t> row = selection_.index();
    const ShapesPtr shapes = selection_.shapes();
    if (offer().spec->verb() != "delete" || !row || !shapes) {
        return false;
    }
    if (const std::optional<Vec3> voxel = shapes->voxelWithin(*row)) {
        selection_.select(std::nullopt);
        addEdit({.points = {carriedOver(*voxel, shapes->grid, views_.grid())}});
    } else {
        emit session_.informed(tr("Click that object with the Delete tool."));
    }
    return true;
}

} // namespace voxcaliper::ui
