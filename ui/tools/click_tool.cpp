#include "ui/tools/click_tool.h"
#include "engine/data/grids.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"
#include <QTimer>

namespace voxcaliper::ui {

double ClickTool::radiusToDelete(std::optional<std::size_t> row) const {
    if (offer().spec->verb() != "delete" || !row) {
        return 0;
    }
    const Shapes& shapes = *selection_.shapes();
    return shapes.diameterOf(*row) / 2 * unitRatio(shapes.grid, views_.grid()) /
           views_.grid().spacing[0];
}

void ClickTool::activated() {
    if (isActive() && offer().spec != nullptr && removeOne()) {
        QTimer::singleShot(0, &session_, finish_);
    }
}

bool ClickTool::take(const Pointer& pointer) {
    if (pointer.isPress() && isAimed({pointer.voxel()})) {
        addEdit(
            Edit{.points = {pointer.voxel()}, .radius = radiusToDelete(shapeAt(pointer))}.facing(
                pointer.plane.facing()));
    }
    return true;
}

bool ClickTool::removeOne() {
    const ShapesPtr shapes = selection_.shapes();
    if (offer().spec->verb() != "delete" || selection_.rows().empty() || !shapes) {
        return false;
    }
    std::vector<Edit> edits;
    for (const std::size_t row : selection_.rows()) {
        if (const std::optional<Vec3> voxel = shapes->voxelWithin(row)) {
            edits.push_back({.points = {carriedOver(*voxel, shapes->grid, views_.grid())},
                             .radius = radiusToDelete(row)});
        }
    }
    if (edits.size() < selection_.rows().size()) {
        emit session_.informed(tr("Click what is left with the Delete tool."));
    }
    if (!edits.empty()) {
        selection_.select(std::nullopt);
        addEdits(edits);
    }
    return true;
}

} // namespace voxcaliper::ui
