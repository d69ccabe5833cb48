#include "ui/tools/select_tool.h"
#include "engine/data/grids.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"

namespace voxcaliper::ui {

bool SelectTool::take(const Pointer& pointer) {
    if (!pointer.isPress()) {
        return false;
    }
    const Pipeline& pipeline = session_.document().pipeline;
    if (pipeline.has(selection_.step()) && pipeline.step(selection_.step()).operation->isEditor) {
        return false; // The editor has picked one of its own.
    }
    for (const std::string& tab : std::vector(selection_.tabs()) | std::views::reverse) {
        const Value rows = session_.preview()->outputOf(selection_.rowsOf(tab));
        const auto* shapes = std::get_if<ShapesPtr>(&rows);
        if (shapes != nullptr && !shapeAt(pointer) && views_.shows(*shapes) &&
            (*shapes)->at(carriedOver(pointer.voxel(), pointer.plane.grid, (*shapes)->grid), 0)) {
            selection_.showTab(tab);
        }
    }
    const std::optional<std::size_t> row = shapeAt(pointer);
    std::vector<std::size_t> rows = pointer.modifiers.testFlag(Qt::ShiftModifier)
                                        ? selection_.rows()
                                        : std::vector<std::size_t>();
    if (row && std::erase(rows, *row) == 0) {
        rows.push_back(*row);
    }
    selection_.selectRows(std::move(rows));
    return false;
}

void RevealTool::activated() {
    if (!isActive() || !session_.preview()) {
        return;
    }
    for (const Layer& layer : session_.preview()->layers) {
        if (stepIdOf(layer.origin) == offer().step && layer.shapes && layer.shapes->isHighlight) {
            views_.reveal(layer.shapes->centres.at(0), layer.shapes->grid);
        }
    }
}

} // namespace voxcaliper::ui
