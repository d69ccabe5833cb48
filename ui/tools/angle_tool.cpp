#include "ui/tools/angle_tool.h"

#include "ui/session/session.h"
#include "ui/views/marks.h"
#include "ui/views/view_grid.h"

#include <QLineF>

namespace voxcaliper::ui {

std::vector<Angle> AngleTool::angles() const {
    const Document& document = session_.document();
    std::vector<Angle> all = document.isEmpty() ? std::vector<Angle>() : anglesOf(document.item());
    if (held_ && held_->first < all.size()) {
        all[held_->first].at(held_->second) = heldAt_;
    } else if (points_.size() == 3) {
        all.push_back({points_[0], points_[1], points_[2]});
    }
    return all;
}

void AngleTool::store(const QString& label, const std::vector<Angle>& all) {
    giveUp();
    session_.edit(label, [&](Document& document) {
        document.changeItem([&](Item& item) { setAngles(item, all); });
    });
}

void AngleTool::press(const Pointer& pointer) {
    const Slice& plane = pointer.plane;
    const auto isAt = [&](const Vec3& point) {
        return plane.holds(point) &&
               QLineF(plane.pixelOfVoxel(point), pointer.pixel).length() < gripPixels;
    };
    if (points_.empty()) {
        const std::vector<Angle> all = angles();
        for (std::size_t i = 0; i < 3 * all.size(); ++i) {
            held_ = isAt(all[i / 3].at(i % 3)) ? std::pair(i / 3, i % 3) : held_;
        }
        points_.assign(held_ ? 0 : 2, pointer.voxel());
    } else if (isAt(points_[points_.size() - 2])) {
        return; // An arm must have a length.
    } else if (points_.size() == 2) {
        points_.push_back(pointer.voxel());
    } else {
        store(tr("Angle"), angles());
    }
}

bool AngleTool::take(const Pointer& pointer) {
    if (pointer.phase == Pointer::Phase::Leave) {
        return true;
    }
    (points_.empty() ? heldAt_ : points_.back()) = pointer.voxel();
    const bool isRelease = pointer.phase == Pointer::Phase::Release;
    if (isRelease && held_) {
        store(tr("Angle"), angles());
    } else if (pointer.isPress() || (isRelease && points_.size() == 2)) {
        press(pointer); // The first arm may be dragged.
    }
    if (held_ || !points_.empty()) {
        views_.repaintSlices();
    }
    return true;
}

bool AngleTool::giveUp() {
    const bool hadGesture = held_ || !points_.empty();
    held_.reset();
    points_.clear();
    if (hadGesture) {
        views_.repaintSlices();
    }
    return hadGesture;
}

bool AngleTool::removeOne() {
    if (std::vector<Angle> all = angles(); !giveUp() && !all.empty()) {
        all.pop_back();
        store(tr("Remove angle"), all);
    }
    return true;
}

void AngleTool::paint(QPainter& painter, const Slice& slice) const {
    paintAngles(painter, slice, angles());
    if (points_.size() == 2 && slice.holds(points_.back())) {
        paintDraftLine(painter, slice,
                       {slice.grid.positionOf(points_[0]), slice.grid.positionOf(points_[1])});
    }
}

} // namespace voxcaliper::ui
