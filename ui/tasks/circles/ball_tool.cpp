#include "ui/tasks/circles/ball_tool.h"
#include "engine/objects/ball_edits.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"

namespace voxcaliper::ui {

namespace {

double usualRadius(const RoundObjects& objects, const Geometry& grid) {
    if (objects.balls.empty()) {
        return 10 * grid.finestSpacing();
    }
    std::vector<Ball> balls = objects.balls;
    const auto middle = balls.begin() + std::ssize(balls) / 2;
    std::ranges::nth_element(balls, middle, {}, &Ball::radius);
    return middle->radius * unitRatio(objects.grid, grid);
}

} // namespace

std::shared_ptr<const RoundObjects> BallTool::shown() const {
    return selection_.shapes() ? roundObjectsOf(selection_.shapes())
                               : std::make_shared<const RoundObjects>(views_.grid());
}

bool BallTool::removeOne() {
    const std::optional<std::size_t> row = selection_.index();
    if (!row || !session_.showsCurrentItem()) {
        return false;
    }
    const auto objects = shown();
    selection_.select(std::nullopt);
    session_.edit(tr("Delete object"), [&](Document& document) {
        removeBall(document, offer().step, objects->balls.at(*row), *objects, views_.grid());
    });
    return true;
}

bool BallTool::begin(const Pointer& press) {
    grip_ = Grip::Across;
    among_ = shown();
    if (press.modifiers.testFlag(Qt::ShiftModifier)) {
        return true;
    }
    const std::optional<std::size_t> row = shapeAt(press);
    selection_.select(row);
    if (press.modifiers.testFlag(Qt::ControlModifier)) {
        removeOne();
        return false;
    }
    if (row) {
        held_ = among_->balls.at(*row);
        const Geometry& grid = press.plane.grid;
        const Ball held = carriedOver(held_, among_->grid, grid);
        const double depth = held.radius - length(press.position() - grid.positionOf(held.centre));
        grip_ = depth < std::min(gripPixels * press.plane.unitsPerPixel, held.radius / 3)
                    ? Grip::Resize
                    : Grip::Move;
    }
    return true;
}

Ball BallTool::drawnBy(const Drag& drag) const {
    const Geometry& grid = drag.from.plane.grid;
    if (grip_ == Grip::Across) {
        return drag.isClick() ? Ball{drag.from.voxel(), usualRadius(*among_, grid)}
                              : Ball{grid.indexOf(drag.middle()), drag.radius()};
    }
    const Ball held = carriedOver(held_, among_->grid, grid);
    const Vec3 centre = grid.positionOf(held.centre);
    if (grip_ == Grip::Move) {
        return {grid.indexOf(centre + drag.to.position() - drag.from.position()), held.radius};
    }
    const double growth =
        length(drag.to.position() - centre) - length(drag.from.position() - centre);
    return {held.centre, std::max(held.radius + growth, grid.finestSpacing() / 2)};
}

void BallTool::paintDraft(QPainter& painter, const Slice& slice, const Drag& drag) const {
    const Ball ball = drawnBy(drag);
    paintDraftBall(painter, slice, slice.grid.positionOf(ball.centre), ball.radius);
}

void BallTool::finish(const Drag& drag) {
    const Geometry& grid = drag.from.plane.grid;
    const bool adds = grip_ == Grip::Across;
    if (drag.isClick() && !(adds && grid.voxelAt(drag.from.position()))) {
        return;
    }
    const Ball ball = carriedOver(drawnBy(drag), grid, among_->grid);
    selection_.expect(ball.centre, 2 * ball.radius);
    session_.edit(adds                  ? tr("Add object")
                  : grip_ == Grip::Move ? tr("Move object")
                                        : tr("Resize object"),
                  [&](Document& document) {
                      if (adds || removeBall(document, offer().step, held_, *among_, grid)) {
                          addBall(document, offer().step, ball, *among_, grid);
                      }
                  });
}

void SizeTool::finish(const Drag& drag) {
    if (!drag.isClick()) {
        session_.edit(tr("Size range"),
                      [&](Document& document) { searchAround(document, drag.radius()); });
        finish_();
    }
}

} // namespace voxcaliper::ui
