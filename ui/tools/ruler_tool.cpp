#include "ui/tools/ruler_tool.h"
#include "ui/session/session.h"
#include "ui/views/shape_painter.h"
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

bool RulerTool::begin(const Pointer& press) {
    const Slice& plane = press.plane;
    const auto isInSlice = [&](const Vec3& end) {
        return std::abs(end.at(plane.axes.sliceAxis) - plane.index()) < 0.5;
    };
    const auto isAt = [&](const Vec3& end) {
        return QLineF(plane.pixelOfVoxel(end), press.pixel).length() < reachPixels;
    };
    const auto grabbed = std::ranges::find_if(rulers_, [&](const Ruler& ruler) {
        return !done_ && isInSlice(ruler.from) && isInSlice(ruler.to) &&
               (isAt(ruler.from) || isAt(ruler.to));
    });
    held_ = grabbed - rulers_.begin();
    anchor_ = grabbed == rulers_.end() ? press.voxel()
              : isAt(grabbed->to)      ? grabbed->from
                                       : grabbed->to;
    return true;
}

std::vector<Ruler> RulerTool::rulersDuring(const Drag& drag) const {
    std::vector<Ruler> rulers = rulers_;
    if (!drag.isClick()) {
        rulers.resize(std::max(rulers.size(), held_ + 1));
        rulers[held_] = {anchor_, drag.to.voxel()};
    }
    return rulers;
}

// One that has shrunk to a click is dropped.
void RulerTool::finish(const Drag& drag) {
    std::vector<Ruler> rulers = rulersDuring(drag);
    const bool isKept =
        QLineF(drag.to.plane.pixelOfVoxel(anchor_), drag.to.pixel).length() >= reachPixels / 2;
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
    Shapes lines{.form = Shapes::Form::Polylines,
                 .grid = slice.grid,
                 .looks = {{.colour = {1, 0.839, 0.353}, .ends = Look::Ends::Ticks}},
                 .captions = {"length"}};
    Column lengths{.key = "length", .unit = slice.grid.unit};
    for (const Ruler& ruler : drag() ? rulersDuring(*drag()) : rulers_) {
        lines.addPath({{{ruler.from, ruler.to}}, Path::Reach::AllPoints});
        lengths.values.push_back(ruler.lengthIn(slice.grid));
    }
    lines.table = {lines.size(), {lengths}};
    paintShapes(painter, slice, lines);
}

} // namespace voxcaliper::ui
