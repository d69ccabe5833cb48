#include "ui/tools/window_tool.h"

#include "ui/session/session.h"
#include "ui/views/annotations.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

namespace voxcaliper::ui {

void WindowTool::end() {
    if (std::exchange(grip_, std::nullopt)) {
        session_.endGesture();
        views_.repaintSlices();
    }
}

bool WindowTool::take(const Pointer& pointer) {
    constexpr double pixelsPerWindow = 300;
    if (pointer.isPress() && (!needsControl_ || pointer.modifiers.testFlag(Qt::ControlModifier))) {
        if (const SceneLayer* scan = views_.scanIn(pointer.plane.view, selected_())) {
            grip_ = {scan->ref, window_ = scan->window, pointer};
            session_.beginGesture();
        }
    }
    if (!grip_ || pointer.phase == Pointer::Phase::Leave) {
        return false;
    }
    const auto [low, high] = grip_->window;
    const QPointF share = (pointer.pixel - grip_->press.pixel) / pixelsPerWindow;
    if (!share.isNull() && (pointer.isDown || pointer.phase == Pointer::Phase::Release)) {
        const double half = (high - low) / 2 * std::exp(1.5 * share.x());
        const double level = (low + high) / 2 + (high - low) * share.y();
        window_ = {level - half, level + half};
        session_.restyle(Ref(grip_->layer), [this](LayerStyle& style) { style.window = window_; });
    }
    if (!pointer.isDown) {
        end();
    }
    return true;
}

void WindowTool::paint(QPainter& painter, const Slice& slice) const {
    if (grip_ && slice.view == grip_->press.plane.view) {
        const auto [low, high] = window_;
        paintText(painter, slice.area.adjusted(0, 0, -10, -10), Qt::AlignRight | Qt::AlignBottom,
                  slice.grid.isAnatomical
                      ? tr("Width %1, level %2")
                            .arg(formatNumber(high - low, 3), formatNumber((low + high) / 2, 3))
                      : tr("%1 to %2").arg(formatNumber(low, 3), formatNumber(high, 3)));
    }
}

} // namespace voxcaliper::ui
