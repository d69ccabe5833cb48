#include "ui/views/slice_tool.h"

#include "ui/session.h"
#include "ui/views/slice_view.h"

#include <QMouseEvent>

namespace voxcaliper::ui {

SliceTool::SliceTool(Session& session, Scene& scene, const Views& views, QObject* parent)
    : QObject(parent), session_(session), scene_(scene), views_(views) {
    for (SliceView* view : views) {
        view->installEventFilter(this);
    }
}

bool SliceTool::eventFilter(QObject* watched, QEvent* event) {
    auto* view = qobject_cast<SliceView*>(watched);
    if (view == nullptr || !isOn()) {
        return false;
    }
    if (const auto* key = dynamic_cast<QKeyEvent*>(event);
        key && event->type() == QEvent::KeyPress) {
        return takeKey(key->key());
    }
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    return mouse != nullptr && session_.showsCurrentItem() && takeMouse(*view, *mouse);
}

void SliceTool::redrawViews() const {
    std::ranges::for_each(views_, &View::invalidateAnnotations);
}

} // namespace voxcaliper::ui
