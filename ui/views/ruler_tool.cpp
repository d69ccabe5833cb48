#include "ui/views/ruler_tool.h"

#include "ui/session.h"
#include "ui/views/slice_view.h"

#include <QMouseEvent>
#include <QTimer>

namespace voxcaliper::ui {

namespace {

constexpr double reachPixels = 7;

} // namespace

RulerTool::RulerTool(Session& session, Scene& scene, const Views& views, QObject* parent)
    : SliceTool(session, scene, views, parent) {
    connect(&session, &Session::documentChanged, this, &RulerTool::takeRulers);
}

void RulerTool::takeRulers() {
    const Document& document = session_.document();
    const std::vector<Ruler> rulers =
        document.isEmpty() ? std::vector<Ruler>() : document.item().rulers;
    held_.reset();
    if (std::exchange(scene_.rulers, rulers) != rulers) {
        redrawViews();
    }
}

void RulerTool::setActive(bool isActive) {
    if (std::exchange(isActive_, isActive) != isActive) {
        done_ = nullptr;
        takeRulers();
        emit activeChanged(isActive);
    }
}

void RulerTool::drawOne(std::function<void()> done) {
    setActive(true);
    done_ = std::move(done);
    if (const auto* shown = std::ranges::find_if(views_, &QWidget::isVisible);
        shown != views_.end()) {
        (*shown)->setFocus();
    }
}

void RulerTool::removeLast() {
    if (!scene_.rulers.empty() && !held_) {
        session_.edit(tr("Remove ruler"), [](Document& document) {
            document.changeItem([](Item& item) { item.rulers.pop_back(); });
        });
    }
}

void RulerTool::begin(const SliceView& view, const QPointF& pixel) {
    const auto isAt = [&](const Vec3& end) {
        return QLineF(view.pixelOf(scene_.grid.positionOf(end)), pixel).length() < reachPixels;
    };
    for (std::size_t i = 0; i < scene_.rulers.size() && !done_; ++i) {
        if (Ruler& ruler = scene_.rulers[i];
            view.shows(ruler) && (isAt(ruler.from) || isAt(ruler.to))) {
            ruler = isAt(ruler.to) ? ruler : Ruler{ruler.to, ruler.from};
            held_ = i;
            return;
        }
    }
    const Vec3 start = scene_.grid.indexOf(view.positionAt(pixel));
    held_ = scene_.rulers.size();
    scene_.rulers.push_back({start, start});
}

// One that has shrunk to a click is dropped.
void RulerTool::finish(const SliceView& view) {
    const auto pixelsOf = [&](const Ruler& ruler) {
        return QLineF(view.pixelOf(scene_.grid.positionOf(ruler.from)),
                      view.pixelOf(scene_.grid.positionOf(ruler.to)))
            .length();
    };
    std::vector<Ruler> rulers = scene_.rulers;
    const auto held = rulers.begin() + static_cast<std::ptrdiff_t>(held_.value_or(0));
    const bool isKept = pixelsOf(*held) >= reachPixels / 2;
    if (!isKept) {
        rulers.erase(held);
    }
    session_.edit(tr("Ruler"), [&](Document& document) {
        document.changeItem([&](Item& item) { item.rulers = rulers; });
    });
    takeRulers();
    if (isKept && done_) {
        QTimer::singleShot(0, this, done_);
        setActive(false);
    }
}

bool RulerTool::takeKey(int key) {
    if (key != Qt::Key_Escape) {
        return false;
    }
    setActive(held_.has_value() && !done_);
    takeRulers();
    return true;
}

bool RulerTool::takeMouse(SliceView& view, const QMouseEvent& event) {
    const QEvent::Type type = event.type();
    const bool isLeft = event.button() == Qt::LeftButton;
    if (type == QEvent::MouseButtonPress && isLeft && !view.isPanKeyDown()) {
        view.setFocus();
        begin(view, event.position());
    } else if (type == QEvent::MouseMove && held_) {
        scene_.rulers.at(*held_).to = scene_.grid.indexOf(view.positionAt(event.position()));
        view.invalidateAnnotations();
    } else if (type == QEvent::MouseButtonRelease && isLeft && held_) {
        finish(view);
    } else {
        return false;
    }
    return true;
}

} // namespace voxcaliper::ui
