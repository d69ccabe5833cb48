#include "ui/tools/region_tools.h"
#include "engine/objects/roi.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"
#include <QLineF>

namespace voxcaliper::ui {

namespace {

/// Returns whether the press was one that removes.
bool removesRegionAt(const Pointer& press, Session& session, const OfferedTool& tool) {
    if (!press.modifiers.testFlag(Qt::ControlModifier)) {
        return false;
    }
    removeRegion(session, tool, [&](const Edit& edit, std::size_t) {
        return roiOf(edit, press.plane.grid).value_or(Roi{.outline = {{}}}).contains(press.voxel());
    });
    return true;
}

} // namespace

void removeRegion(Session& session, const OfferedTool& tool,
                  const std::function<bool(const Edit&, std::size_t)>& isMeant) {
    if (tool.spec == nullptr || !session.showsCurrentItem()) {
        return;
    }
    session.edit(Tool::tr("Remove region"), [&](Document& document) {
        const std::string owner = madeWith(tool, {}, document).step;
        document.changeItem([&](Item& item) {
            auto meant = item.edits.end();
            std::size_t place = 0;
            for (auto edit = item.edits.begin(); edit != item.edits.end(); ++edit) {
                meant = edit->step == owner && roiOf(*edit, {}) && isMeant(*edit, place++) ? edit
                                                                                           : meant;
            }
            if (meant != item.edits.end()) {
                item.edits.erase(meant);
            }
        });
    });
}

bool RegionDragTool::begin(const Pointer& press) {
    return !removesRegionAt(press, session_, offer());
}

void RegionDragTool::paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const {
    if (isRound()) {
        paintDraftBall(painter, slice, drag.middle(), drag.radius());
    } else {
        paintDraftLine(painter, slice, drag.corners());
    }
}

void RegionDragTool::finish(const Drag& drag) {
    const Slice& plane = drag.from.plane;
    const QPointF sides = drag.to.pixel - drag.from.pixel;
    if (isRound() && !drag.isClick()) {
        addEdit(Edit{.points = {plane.grid.indexOf(drag.middle())},
                     .radius = drag.radius() / plane.grid.spacing[0]}
                    .facing(plane.facing()));
    } else if (!drag.isClick() && std::min(std::abs(sides.x()), std::abs(sides.y())) > 1.5) {
        Edit edit{.points = {drag.from.voxel(), drag.to.voxel()}};
        if (plane.isTurned()) { // Its sides follow no voxel axis, so it needs all four corners.
            edit.points.resize(4);
            std::ranges::transform(drag.corners() | std::views::take(4), edit.points.begin(),
                                   std::bind_front(&Geometry::indexOf, &plane.grid));
        }
        addEdit(edit.facing(plane.facing()));
    }
}

// Only where the rows are the regions themselves; with none selected, the last one goes.
bool RegionDragTool::removeOne() {
    const ShapesPtr& shapes = selection_.shapes();
    if (!shapes || shapes->form != Shapes::Form::Polygons || selection_.step() != offer().step) {
        return false;
    }
    const std::optional<std::size_t> row = selection_.index();
    selection_.select(std::nullopt);
    removeRegion(session_, offer(),
                 [&](const Edit&, std::size_t place) { return place == row.value_or(place); });
    return true;
}

bool PolygonTool::take(const Pointer& pointer) {
    const bool isDrawing = !corners_.empty() && pointer.plane.view == plane_.view;
    if (pointer.phase == Pointer::Phase::Leave ||
        (pointer.isPress() && removesRegionAt(pointer, session_, offer()))) {
        return true;
    }
    if (isDrawing) {
        corners_.back() = pointer.position();
        views_.repaintSlices(plane_.view);
    }
    if (isDrawing && pointer.isPress()) {
        const QLineF toFirst(pointer.pixel, pointer.plane.pixelOf(corners_.front()));
        if (pointer.phase == Pointer::Phase::DoublePress || toFirst.length() < gripPixels) {
            close();
        } else {
            corners_.push_back(pointer.position());
        }
    } else if (pointer.phase == Pointer::Phase::Press) {
        giveUp();
        plane_ = pointer.plane;
        corners_ = {pointer.position(), pointer.position()};
    }
    return true;
}

void PolygonTool::close() {
    if (corners_.size() > 3) {
        Edit edit = Edit().facing(plane_.facing());
        std::transform(corners_.begin(), corners_.end() - 1, std::back_inserter(edit.points),
                       std::bind_front(&Geometry::indexOf, &plane_.grid));
        giveUp();
        addEdit(edit);
    }
}

bool PolygonTool::takeKey(int key) {
    const bool closes = (key == Qt::Key_Return || key == Qt::Key_Enter) && !corners_.empty();
    if (closes) {
        close();
    }
    return closes;
}

bool PolygonTool::giveUp() {
    if (std::exchange(corners_, {}).empty()) {
        return false;
    }
    views_.repaintSlices(plane_.view);
    return true;
}

void PolygonTool::paint(QPainter& painter, const Slice& slice) const {
    if (!corners_.empty() && slice.view == plane_.view) {
        paintDraftLine(painter, slice, corners_);
    }
}

} // namespace voxcaliper::ui
