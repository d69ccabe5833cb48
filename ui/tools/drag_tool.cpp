#include "ui/tools/drag_tool.h"
#include "ui/views/view_grid.h"
#include <QLineF>

namespace voxcaliper::ui {

bool Drag::isClick() const {
    constexpr double clickPixels = 3;
    return QLineF(from.pixel, to.pixel).length() < clickPixels;
}

std::vector<Vec3> Drag::corners() const {
    const Vec3 start = from.position();
    const Vec3 end = to.position();
    const Vec3& right = from.plane.axes.right;
    const Vec3 side = right * dot(end - start, right);
    return {start, start + side, end, end - side, start};
}

bool DragTool::take(const Pointer& pointer) {
    if (pointer.phase == Pointer::Phase::Press) {
        DragTool::giveUp();
        if (begin(pointer)) {
            drag_ = {pointer, pointer};
        }
    } else if (drag_ && pointer.phase != Pointer::Phase::Leave &&
               pointer.plane.view == drag_->from.plane.view) {
        drag_->to = pointer;
        views_.repaintSlices(pointer.plane.view);
        if (pointer.phase == Pointer::Phase::Release) {
            const Drag whole = *drag_;
            drag_.reset();
            finish(whole);
        }
    }
    return true;
}

bool DragTool::giveUp() {
    const std::optional<Drag> dropped = std::exchange(drag_, std::nullopt);
    if (dropped) {
        views_.repaintSlices(dropped->from.plane.view);
    }
    return dropped.has_value();
}

void DragTool::paint(QPainter& painter, const Slice& slice) const {
    if (drag_ && !drag_->isClick() && slice.view == drag_->from.plane.view) {
        paintDraft(painter, slice, *drag_);
    }
}

} // namespace voxcaliper::ui
