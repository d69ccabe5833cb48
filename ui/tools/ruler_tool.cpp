#include "ui/tools/ruler_tool.h"
#include "ui/session/session.h"
#include "ui/views/marks.h"
#include "ui/views/view_grid.h"
#include <QLineF>
#include <QTimer>

namespace voxcaliper::ui {

namespace {

constexpr double reachPixels = 7;

} // namespace

void RulerTool::takeDocument() {
    const Document& document = session_.document();
    const std::vector<Ruler> rulers =
        document.isEmpty() ? std::vector<Ruler>() : rulersOf(document.item());
    if (std::exchange(rulers_, rulers) != rulers) {
        views_.repaintSlices();
    }
}

void RulerTool::drawOne(std::function<void()> done) {
    done_ = std::move(done);
    views_.focusSlice();
}

void RulerTool::removeLast() {
    if (!rulers_.empty() && !drag()) {
        session_.edit(tr("Remove ruler"), [&](Document& document) {
            document.changeItem(
                [&](Item& item) { setRulers(item, {rulers_.begin(), rulers_.end() - 1}); });
        });
    }
}

bool RulerTool::removeOne() {
    removeLast();
    return true;
}

bool RulerTool::takeKey(int key) {
    const bool cancels = key == Qt::Key_Escape && done_;
    if (cancels) {
        finish_();
    }
    return cancels;
}

bool RulerTool::take(const Pointer& pointer) {
    if (loose_ && pointer.phase != Pointer::Phase::Leave) {
        loose_ = pointer.voxel();
        views_.repaintSlices();
    }
    return DragTool::take(pointer);
}

bool RulerTool::giveUp() {
    const bool hadEnd = std::exchange(loose_, std::nullopt).has_value();
    if (hadEnd) {
        views_.repaintSlices();
    }
    return DragTool::giveUp() || hadEnd;
}

bool RulerTool::begin(const Pointer& press) {
    if (loose_) {
        return true;
    }
    const Slice& plane = press.plane;
    const auto isAt = [&](const Vec3& end) {
        return plane.holds(end) &&
               QLineF(plane.pixelOfVoxel(end), press.pixel).length() < reachPixels;
    };
    const auto grabbed = std::ranges::find_if(rulers_, [&](const Ruler& ruler) {
        return !done_ && (isAt(ruler.from) || isAt(ruler.to));
    });
    held_ = grabbed - rulers_.begin();
    anchor_ = grabbed == rulers_.end() ? press.voxel()
              : isAt(grabbed->to)      ? grabbed->from
                                       : grabbed->to;
    return true;
}

std::vector<Ruler> RulerTool::rulersDuring(const Drag& drag) const {
    std::vector<Ruler> rulers = rulers_;
    if (!drag.isClick() || loose_) {
        rulers.resize(std::max(rulers.size(), held_ + 1));
        rulers[held_] = {anchor_, drag.to.voxel()};
    }
    return rulers;
}

// One that has shrunk to a click is dropped.
void RulerTool::finish(const Drag& drag) {
    const Slice& plane = drag.to.plane;
    if (!loose_ && held_ == rulers_.size() && drag.isClick()) {
        loose_ = anchor_;
        return;
    }
    // A drag that began elsewhere makes a ruler of its own.
    anchor_ = loose_ && !drag.isClick() ? drag.from.voxel() : anchor_;
    std::vector<Ruler> rulers = rulersDuring(drag);
    giveUp();
    const bool isKept =
        plane.grid.distance(anchor_, drag.to.voxel()) >= reachPixels / 2 * plane.unitsPerPixel;
    if (!isKept && held_ < rulers.size()) {
        rulers.erase(rulers.begin() + static_cast<std::ptrdiff_t>(held_));
    }
    session_.edit(tr("Ruler"), [&](Document& document) {
        document.changeItem([&](Item& item) { setRulers(item, rulers); });
    });
    if (isKept && done_) {
        QTimer::singleShot(0, &session_, done_);
        finish_();
    }
}

void RulerTool::paint(QPainter& painter, const Slice& slice) const {
    std::vector<Ruler> rulers = drag() ? rulersDuring(*drag()) : rulers_;
    if (loose_ && !drag()) {
        rulers.push_back({anchor_, *loose_});
    }
    paintRulers(painter, slice, rulers);
}

} // namespace voxcaliper::ui
