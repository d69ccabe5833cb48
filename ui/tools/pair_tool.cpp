#include "ui/tools/pair_tool.h"
#include "ui/tools/drag_tool.h"
#include "ui/views/view_grid.h"

namespace voxcaliper::ui {

bool PairTool::take(const Pointer& pointer) {
    if (pointer.phase == Pointer::Phase::Leave) {
        return true;
    }
    last_ = pointer;
    const bool endsDrag =
        first_ && pointer.phase == Pointer::Phase::Release && !Drag{*first_, pointer}.isClick();
    if (first_ && (pointer.isPress() || endsDrag)) {
        const Edit edit =
            Edit{.points = {first_->voxel(), pointer.voxel()}}.facing(pointer.plane.facing());
        giveUp();
        finish(edit);
    } else if (pointer.isPress()) {
        first_ = pointer;
        halfChanged();
    }
    if (first_) {
        views_.repaintSlices();
    }
    return true;
}

void PairTool::finish(const Edit& edit) {
    if (isAimed(edit.points)) {
        addEdit(edit);
    }
}

bool PairTool::giveUp() {
    if (!std::exchange(first_, std::nullopt)) {
        return false;
    }
    views_.repaintSlices();
    halfChanged();
    return true;
}

void PairTool::paint(QPainter& painter, const Slice& slice) const {
    if (first_ && slice.view == last_.plane.view) {
        paintDraftLine(painter, slice, {first_->position(), last_.position()});
    }
}

} // namespace voxcaliper::ui
