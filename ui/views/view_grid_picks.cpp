#include "ui/session/session.h"
#include "ui/views/slice_view.h"
#include "ui/views/view_grid.h"
#include "ui/views/volume_view.h"

#include <QMenu>

// What a click in the 3D view does.
namespace voxcaliper::ui {

void ViewGrid::takePick(const Pick& pick) {
    reveal(scene_.grid.indexOf(pick.position), scene_.grid);
    hover_.reset();
    emit probeMoved();
    if (user_ != nullptr && session_.showsCurrentItem()) {
        Slice plane = slices_.back()->slice();
        plane.centre = pick.position;
        user_->takePick({Pointer::Phase::Press,
                         true,
                         {},
                         plane.middle,
                         pick.position,
                         plane.normal() * -1,
                         plane});
    }
    picked_ = {pick.layer, pick.label};
    takeSelection();
    emit segmentPicked(pick.layer, pick.label);
}

void ViewGrid::offerSegmentMenu(const std::optional<Pick>& pick, const QPoint& where) {
    auto* menu = new QMenu(this);
    menu->setObjectName("view.3d.menu");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto add = [&](const QString& text, const Ref& ref,
                         const std::function<void(LayerStyle&)>& change) {
        menu->addAction(text, this, [=, this] { session_.restyle(ref, change); });
    };
    for (const SceneLayer& layer : scene_.layers) {
        if (!pick || pick->layer != layer.ref || pick->label == 0) {
            continue;
        }
        const double label = pick->label;
        const Segment* own = layer.segmentation ? layer.segmentation->find(0, label) : nullptr;
        const QString name =
            QString::fromStdString(
                nameOf(own != nullptr ? *own : Segment{.label = std::llround(label)}))
                .replace('&', "&&");
        const bool isOpaque = layer.style.lookOf(label).opacity == 1;
        add(tr("Hide %1").arg(name), layer.ref,
            [=](LayerStyle& style) { style.setLook({label, false, style.lookOf(label).opacity}); });
        add((isOpaque ? tr("Make %1 see-through") : tr("Make %1 opaque")).arg(name), layer.ref,
            [=](LayerStyle& style) { style.setLook({label, true, isOpaque ? 0.25 : 1}); });
    }
    menu->addAction(tr("Show all segments"), this, [this] {
        session_.edit(tr("Layer settings"), [](Document& document) {
            for (LayerStyle& style : document.styles | std::views::values) {
                style.segments.clear();
            }
        });
    });
    menu->addAction(tr("Fit"), volume_, &VolumeView::fit);
    menu->popup(where);
}

} // namespace voxcaliper::ui
