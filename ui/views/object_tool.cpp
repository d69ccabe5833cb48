#include "ui/views/object_tool.h"

#include "engine/grids.h"
#include "engine/objects/edits.h"
#include "kernels/runtime/error.h"
#include "ui/object_selection.h"
#include "ui/session.h"
#include "ui/views/slice_view.h"

#include <QMouseEvent>

namespace voxcaliper::ui {

namespace {

constexpr double gripPixels = 5;

double usualRadius(const ObjectsPtr& objects, const Geometry& grid) {
    if (!objects || objects->balls.empty()) {
        return 10 * grid.finestSpacing();
    }
    std::vector<Ball> balls = objects->balls;
    const auto middle = balls.begin() + std::ssize(balls) / 2;
    std::ranges::nth_element(balls, middle, {}, &Ball::radius);
    return middle->radius * unitRatio(objects->grid, grid);
}

/// Whether a rectangle's two sides both show on the screen.
bool hasArea(const Scene::Draft& draft) {
    const std::vector<Vec3>& corners = draft.outline;
    return std::min(length(corners.at(1) - corners.at(0)), length(corners.at(2) - corners.at(1))) >
           1.5 * draft.view->unitsPerPixel();
}

} // namespace

ObjectTool::ObjectTool(Session& session, ObjectSelection& selection, Scene& scene,
                       const Views& views, QObject* parent)
    : SliceTool(session, scene, views, parent), selection_(selection) {
    connect(&session, &Session::documentChanged, this, &ObjectTool::endGesture);
}

void ObjectTool::setMode(Mode mode) {
    mode_ = mode;
    endGesture();
}

void ObjectTool::endGesture() {
    if (SliceView* view = std::exchange(scene_.draft, {}).view) {
        view->invalidateAnnotations();
    }
}

void ObjectTool::edit(const QString& label,
                      const std::function<void(Document&, const std::string&)>& change) {
    session_.edit(label, [&](Document& document) {
        const Step* step = document.pipeline.lastTaking({Takes::BallsAndRegions, Takes::Regions});
        if (step == nullptr) {
            throw Error("Changes by hand and regions need a Count step; add one.");
        }
        if (session_.showsCurrentItem()) {
            change(document, step->id);
        }
    });
}

void ObjectTool::removeSelected() {
    if (const std::optional<Ball> ball = selection_.ball()) {
        selection_.select(std::nullopt);
        edit(tr("Delete object"), [&](Document& document, const std::string& step) {
            removeBall(document, step, *ball, *selection_.objects(), scene_.grid);
        });
    }
}

void ObjectTool::removeLastRegion(const std::optional<Vec3>& voxel) {
    if (selection_.objects()) {
        edit(tr("Remove region"), [&](Document& document, const std::string& step) {
            removeRegion(document, step, scene_.grid, voxel);
        });
    }
}

void ObjectTool::removeSelectedRegion() {
    const std::optional<std::size_t> row = selection_.index();
    if (!row) {
        removeLastRegion();
        return;
    }
    selection_.select(std::nullopt);
    edit(tr("Remove region"), [&](Document& document, const std::string& step) {
        document.changeItem([&](Item& item) {
            std::size_t passed = 0;
            std::erase_if(item.edits, [&](const Edit& own) {
                return own.step == step && roiOf(own, scene_.grid) && passed++ == row;
            });
        });
    });
}

std::optional<std::size_t> ObjectTool::objectAt(const SliceView& view, const QPointF& pixel) const {
    return scene_.objects
               ? scene_.objects->at(carriedOver(scene_.grid.indexOf(view.positionAt(pixel)),
                                                scene_.grid, scene_.objects->grid),
                                    gripPixels / 2 * view.unitsPerPixel())
               : std::nullopt;
}

void ObjectTool::press(SliceView& view, const QMouseEvent& event) {
    view.setFocus();
    const Vec3 position = view.positionAt(event.position());
    if (event.modifiers().testFlag(Qt::ControlModifier) && mode_ == Mode::Edit) {
        selection_.select(objectAt(view, event.position()));
        removeSelected();
    } else if (event.modifiers().testFlag(Qt::ControlModifier) && mode_ != Mode::Size) {
        removeLastRegion(scene_.grid.indexOf(position));
    } else if (mode_ == Mode::Polygon && scene_.draft.view == &view) {
        const QLineF toFirst(event.position(), view.pixelOf(scene_.draft.outline.front()));
        addCorner(position,
                  event.type() == QEvent::MouseButtonDblClick || toFirst.length() < gripPixels);
    } else if (event.type() == QEvent::MouseButtonPress) {
        endGesture();
        pressedAt_ = position;
        pressedPixel_ = event.position();
        grip_ = Grip::Across;
        scene_.draft = {&view, {}, {position, position}};
        if (mode_ == Mode::Edit && !event.modifiers().testFlag(Qt::ShiftModifier)) {
            grab(view, event);
        }
    }
}

void ObjectTool::grab(const SliceView& view, const QMouseEvent& event) {
    selection_.select(objectAt(view, event.position()));
    if (const std::optional<Ball> ball = selection_.ball()) {
        held_ = *ball;
        heldAmong_ = selection_.objects();
        const Ball held = heldOnScene();
        const double depth = held.radius - length(pressedAt_ - scene_.grid.positionOf(held.centre));
        grip_ = depth < std::min(gripPixels * view.unitsPerPixel(), held.radius / 3) ? Grip::Resize
                                                                                     : Grip::Move;
    }
}

Ball ObjectTool::heldOnScene() const {
    return heldAmong_ ? carriedOver(held_, heldAmong_->grid, scene_.grid) : held_;
}

// A polygon's last corner follows the pointer.
void ObjectTool::addCorner(const Vec3& position, bool closes) {
    std::vector<Vec3>& corners = scene_.draft.outline;
    if (!closes) {
        corners.back() = position;
        corners.push_back(position);
    } else if (corners.size() > 3) {
        addRegion("polygon", {corners.begin(), corners.end() - 1});
    }
}

void ObjectTool::move(const Vec3& position) {
    Scene::Draft& draft = scene_.draft;
    const Geometry& grid = scene_.grid;
    const Vec3 step = position - pressedAt_;
    const Ball held = heldOnScene();
    const Vec3 centre = grid.positionOf(held.centre);
    if (mode_ == Mode::Polygon) {
        draft.outline.back() = position;
    } else if (mode_ == Mode::Rectangle) {
        const Vec3 side = draft.view->axes().right * dot(step, draft.view->axes().right);
        draft.outline = {pressedAt_, pressedAt_ + side, position, position - side, pressedAt_};
    } else if (grip_ == Grip::Across) {
        draft.ball = {grid.indexOf(pressedAt_ + step * 0.5), length(step) / 2};
    } else if (grip_ == Grip::Move) {
        draft.ball = {grid.indexOf(centre + step), held.radius};
    } else {
        const double growth = length(position - centre) - length(pressedAt_ - centre);
        draft.ball = {held.centre, std::max(held.radius + growth, grid.finestSpacing() / 2)};
    }
    draft.view->invalidateAnnotations();
}

void ObjectTool::addRegion(const std::string& action, const std::vector<Vec3>& positions,
                           double radius) {
    Edit region{
        {}, action, {}, radius / scene_.grid.spacing[0], scene_.draft.view->axes().sliceAxis};
    for (const Vec3& position : positions) {
        region.points.push_back(scene_.grid.indexOf(position));
    }
    edit(tr("Add region"), [&](Document& document, const std::string& step) {
        region.step = step;
        document.changeItem([&](Item& item) { item.edits.push_back(region); });
    });
    endGesture();
}

void ObjectTool::place(const Ball& drawn) {
    const bool adds = grip_ == Grip::Across;
    const ObjectsPtr shown = adds ? selection_.objects() : heldAmong_;
    const Objects none{scene_.grid};
    const Objects& among = shown ? *shown : none;
    const Ball ball = carriedOver(drawn, scene_.grid, among.grid);
    selection_.expect(ball);
    edit(adds                  ? tr("Add object")
         : grip_ == Grip::Move ? tr("Move object")
                               : tr("Resize object"),
         [&](Document& document, const std::string& step) {
             if (adds || removeBall(document, step, held_, among, scene_.grid)) {
                 addBall(document, step, ball, among, scene_.grid);
             }
         });
}

void ObjectTool::release(bool isClick) {
    const Geometry& grid = scene_.grid;
    const Ball ball = isClick
                          ? Ball{grid.indexOf(pressedAt_), usualRadius(selection_.objects(), grid)}
                          : scene_.draft.ball.value_or(heldOnScene());
    const bool adds = grip_ == Grip::Across;
    if (mode_ == Mode::Edit && (isClick ? adds && grid.voxelAt(pressedAt_) : true)) {
        place(ball);
    } else if (mode_ == Mode::Size && !isClick) {
        session_.edit(tr("Size range"),
                      [&](Document& document) { searchAround(document, ball.radius); });
        emit finished();
    } else if (mode_ == Mode::Rectangle && !isClick && hasArea(scene_.draft)) {
        addRegion("rectangle", {pressedAt_, scene_.draft.outline.at(2)});
    } else if (mode_ == Mode::Circle && !isClick) {
        addRegion("circle", {grid.positionOf(ball.centre)}, ball.radius);
    }
    endGesture();
}

bool ObjectTool::takeKey(int key) {
    if (mode_ == Mode::Select) {
        return false;
    }
    const bool isDrawing = scene_.draft.view != nullptr;
    if (key == Qt::Key_Escape && isDrawing) {
        endGesture();
    } else if (key == Qt::Key_Escape) {
        emit finished();
    } else if ((key == Qt::Key_Return || key == Qt::Key_Enter) && isDrawing &&
               mode_ == Mode::Polygon) {
        addCorner({}, true);
    } else {
        return false;
    }
    return true;
}

bool ObjectTool::takeMouse(SliceView& view, const QMouseEvent& event) {
    const bool isLeft = event.button() == Qt::LeftButton && !view.isPanKeyDown();
    const bool isPress = isLeft && event.type() != QEvent::MouseButtonRelease;
    if (mode_ == Mode::Select) {
        if (isPress) {
            selection_.select(objectAt(view, event.position()));
        }
        return false;
    }
    if (isPress) {
        press(view, event);
        return true;
    }
    if (scene_.draft.view != &view) {
        return event.buttons().testFlag(Qt::LeftButton) && !view.isPanKeyDown();
    }
    move(view.positionAt(event.position()));
    if (event.button() == Qt::LeftButton && mode_ != Mode::Polygon) {
        release(QLineF(pressedPixel_, event.position()).length() < gripPixels / 2);
    }
    return event.buttons().testFlag(Qt::LeftButton) && !view.isPanKeyDown();
}

} // namespace voxcaliper::ui
