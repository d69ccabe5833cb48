#include "ui/tasks/labelling/painter.h"

#include "engine/detections/review.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/tasks/labelling/paint_marks.h"
#include "ui/views/view_grid.h"

#include <QPolygonF>

namespace voxcaliper::ui {

namespace {

constexpr double handlePixels = 6;

/// To a hundredth of a pixel, as COCO's own are, and within the image.
kernels::Point vertexNear(const Section& section, const Vec3& voxel) {
    kernels::Point point = section.pointOf(voxel);
    for (int axis = 0; axis < 2; ++axis) {
        point[axis] = std::clamp(std::round(100 * point[axis]) / 100, 0.0,
                                 static_cast<double>(section.size()[axis]));
    }
    return point;
}

bool isNearSegment(const QPointF& pixel, const QLineF& segment) {
    const QPointF along = segment.p2() - segment.p1();
    const double share =
        QPointF::dotProduct(pixel - segment.p1(), along) / QPointF::dotProduct(along, along);
    return share > 0 && share < 1 &&
           QLineF(pixel, segment.pointAt(share)).length() < handlePixels / 2;
}

} // namespace

Painter::Painter(const ToolSite& site, LabelState& state)
    : QObject(&state), session_(site.session), views_(site.views), state_(state) {
    connect(&state, &LabelState::changed, this, &Painter::refresh);
    connect(&session_, &Session::documentChanged, this, [this] {
        if (!isCommitting_) {
            painting_.stroke = {};
            endGesture();
        }
    });
    // A stroke stays over the picture until that has it.
    connect(&session_, &Session::previewChanged, this, [this] {
        if (session_.isPreviewCurrent() && !isDragging_) {
            painting_.stroke = {};
        }
        refresh();
    });
}

void Painter::setMode(Mode mode) {
    mode_ = mode;
    endGesture();
}

bool Painter::isReady() const {
    return state_.isReady();
}

void Painter::refresh() {
    const Annotation* object = isReady() ? state_.object() : nullptr;
    const auto look = [this] {
        return std::tuple(painting_.selected, painting_.showsVertices, painting_.colour,
                          painting_.brushRadius);
    };
    const auto before = look();
    painting_.selected = object != nullptr && !object->isHidden ? object->shape : Shape();
    if (std::get<Shape>(before).serial() != painting_.selected.serial()) {
        painting_.selectedVoxels = Shape(painting_.selected.voxels(state_.labelling().size));
    }
    painting_.showsVertices = mode_ == Mode::Pick || mode_ == Mode::Polygon || mode_ == Mode::Box;
    painting_.colour = state_.strokeColour();
    const bool hasBrush = isReady() && (mode_ == Mode::Brush || mode_ == Mode::Eraser);
    painting_.brushRadius = hasBrush ? state_.brushSize() / 2 : 0;
    // A frame for nothing would delay the result of a slider move.
    if (look() != before || showsGesture_) {
        views_.repaintSlices();
    }
    showsGesture_ = painting_.stroke != Shape() || !painting_.draft.empty();
}

void Painter::endGesture() {
    if (std::exchange(isDragging_, false)) {
        painting_.stroke = {};
    }
    stroke_.clear();
    locked_.clear();
    held_.reset();
    isReshaping_ = isMoving_ = false;
    painting_.draft.clear();
    refresh();
}

void Painter::commit(const QString& label, const Shape& shape, bool isOwnObject) {
    isDragging_ = false;
    isCommitting_ = true;
    Stroke stroke = state_.strokeOf(
        state_.brush().isLimited ? Shape(state_.inRange(shape.voxels(state_.grid().size))) : shape,
        isOwnObject ? std::nullopt : state_.index(), painting_.erases);
    // Among a detector's boxes, a new one is a box alone too.
    stroke.isBox = mode_ == Mode::Box &&
                   !session_.document().item().attached.get<DetectedImageId>().id.empty();
    state_.apply(label, stroke);
    isCommitting_ = false;
    if (session_.isPreviewCurrent()) {
        painting_.stroke = {};
    }
    endGesture();
}

void Painter::cover(const Slices& voxels) {
    using enum kernels::Combination;
    const bool isFirst = stroke_.empty();
    stroke_ = combined(std::move(stroke_), voxels, Union);
    const Slices allowed = combined(state_.inRange(voxels), locked_, Difference);
    painting_.stroke =
        Shape(combined(isFirst ? Slices() : painting_.stroke.slices(), allowed, Union));
}

void Painter::sweepSuperpixels(const Vec3& voxel) {
    const auto& layers = session_.preview()->layers;
    const auto layer = std::ranges::find_if(layers, [&](const Layer& own) {
        return own.image.emphasis == Emphasis::Mesh &&
               own.image.geometry.size == state_.grid().size;
    });
    if (layer == layers.end()) {
        emit session_.informed(tr("The superpixels are not there yet, or are not of the whole "
                                  "image. Wait for them, or use the Brush."));
        return;
    }
    const auto steps = static_cast<int>(length(voxel - last_)) + 1;
    for (int step = 0; step <= steps; ++step) {
        const std::optional<Voxel> at = state_.grid().voxelAt(
            state_.grid().positionOf(last_ + (voxel - last_) * (1.0 * step / steps)));
        if (at && !kernels::holds(sliceOf(stroke_, (*at)[2]),
                                  (*at)[0] * state_.grid().size[1] + (*at)[1])) {
            cover(superpixelAt(layer->image, *at));
        }
    }
}

void Painter::moveDraft(const Vec3& voxel) {
    const kernels::Point to = vertexNear(painting_.section, voxel);
    if (!held_) {
        // As far as keeps it within the image.
        painting_.draft = painting_.selected.polygon();
        const auto [low, high] = kernels::extentOf(painting_.draft);
        for (int axis = 0; axis < 2; ++axis) {
            const double shift = std::clamp(
                std::round(voxel[axis] - last_[axis]), std::min(-low[axis], 0.0),
                std::max(static_cast<double>(painting_.section.size()[axis]) - high[axis], 0.0));
            for (kernels::Point& corner : painting_.draft | std::views::join) {
                corner[axis] += shift;
            }
        }
    } else if (isReshaping_ && isBoxSelected()) {
        const kernels::Point opposite = painting_.selected.polygon()[0][(held_->second + 2) % 4];
        const auto [low, high] = kernels::extentOf({{opposite, to}});
        painting_.draft = {kernels::ringAround(low[0], low[1], std::max(high[0], low[0] + 1),
                                               std::max(high[1], low[1] + 1))};
    } else {
        painting_.draft[held_->first][held_->second] = to;
    }
}

bool Painter::isBoxSelected() const {
    const Polygon& polygon = painting_.selected.polygon();
    if (polygon.size() != 1 || state_.object() == nullptr || !state_.object()->isBox) {
        return false;
    }
    const auto [low, high] = kernels::extentOf(polygon);
    return polygon[0] == kernels::ringAround(low[0], low[1], high[0], high[1]);
}

void Painter::drag(const Vec3& voxel) {
    const Section& section = painting_.section;
    if (held_ || isMoving_) {
        moveDraft(voxel);
        return;
    }
    if (mode_ == Mode::Box && plane_.isTurned()) {
        const Geometry& grid = state_.grid();
        painting_.draft = {{}};
        const QRectF box(plane_.pixelOfVoxel(last_), plane_.pixelOfVoxel(voxel));
        for (const QPointF& corner : QPolygonF(box).first(4)) {
            painting_.draft[0].push_back(section.pointOf(grid.indexOf(plane_.positionAt(corner))));
        }
        return;
    }
    if (mode_ == Mode::Box) {
        const kernels::Point from = vertexNear(section, last_);
        const kernels::Point to = vertexNear(section, voxel);
        painting_.draft = {kernels::ringAround(std::round(from[0]), std::round(from[1]),
                                               std::round(to[0]), std::round(to[1]))};
        return;
    }
    if (mode_ == Mode::Superpixels) {
        sweepSuperpixels(voxel);
    } else if (mode_ == Mode::Brush || mode_ == Mode::Eraser) {
        cover(brushStroke(state_.grid(), last_, voxel, painting_.brushRadius,
                          state_.brush().isSphere && state_.grid().isVolume()
                              ? std::nullopt
                              : std::optional(plane_.facing())));
    }
    last_ = voxel;
}

// A second click at the same place goes on to the object beneath.
void Painter::pick(const Vec3& voxel) {
    const std::optional<Voxel> at = state_.grid().voxelAt(state_.grid().positionOf(voxel));
    const auto found = at ? objectsAt(state_.labelling(), *at) : std::vector<std::size_t>();
    const auto current = std::ranges::find(found, state_.index());
    const std::size_t next = current == found.end() ? 0 : current - found.begin() + 1;
    state_.select(found.empty() ? std::nullopt : std::optional(found[next % found.size()]));
}

std::optional<Painter::Vertex> Painter::vertexAt(const Polygon& polygon,
                                                 const QPointF& pixel) const {
    std::optional<Vertex> nearest;
    double least = handlePixels;
    for (std::size_t ring = 0; ring < polygon.size(); ++ring) {
        const QPolygonF corners = pixelsOf(polygon[ring], plane_);
        for (std::size_t i = 0; i < polygon[ring].size(); ++i) {
            if (const double gap = QLineF(pixel, corners[static_cast<int>(i)]).length();
                gap < least) {
                least = gap;
                nearest = {ring, i};
            }
        }
    }
    return nearest;
}

bool Painter::grabSelected(const Pointer& pointer) {
    Polygon polygon = painting_.showsVertices ? painting_.selected.polygon() : Polygon();
    held_ = vertexAt(polygon, pointer.pixel);
    if (held_ && pointer.modifiers.testFlag(Qt::ControlModifier)) {
        kernels::Ring& ring = polygon[held_->first];
        if (ring.size() > 3 && !isBoxSelected()) {
            ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(held_->second));
            state_.changeObject(tr("Remove vertex"),
                                [&](Annotation& object) { object.reshape(Shape(polygon)); });
        }
        endGesture();
        return true;
    }
    for (std::size_t ring = 0;
         ring < polygon.size() && !held_ && mode_ == Mode::Pick && !isBoxSelected(); ++ring) {
        const QPolygonF corners = pixelsOf(polygon[ring], plane_);
        for (int i = 1; i <= corners.size() && !held_; ++i) {
            if (isNearSegment(pointer.pixel, {corners[i - 1], corners[i % corners.size()]})) {
                polygon[ring].insert(polygon[ring].begin() + i,
                                     vertexNear(painting_.section, last_));
                held_ = {ring, i};
            }
        }
    }
    isMoving_ = !held_ && mode_ == Mode::Pick &&
                std::ranges::any_of(polygon, [&](const kernels::Ring& ring) {
                    return pixelsOf(ring, plane_).containsPoint(pointer.pixel, Qt::OddEvenFill);
                });
    if (held_ || isMoving_) {
        painting_.draft = polygon;
        isReshaping_ = isDragging_ = true;
    }
    return isReshaping_;
}

void Painter::pressPolygon(const Pointer& pointer) {
    if (pointer.phase == Pointer::Phase::DoublePress && !painting_.draft.empty() &&
        vertexAt(painting_.draft, pointer.pixel)) {
        finishRing();
        return;
    }
    painting_.draft.resize(1);
    held_ = vertexAt(painting_.draft, pointer.pixel);
    if (kernels::Ring& ring = painting_.draft.front(); !held_) {
        ring.push_back(vertexNear(painting_.section, last_));
        held_ = {0, ring.size() - 1};
    }
}

// The eraser works on all objects, and anything else on the one that it starts in.
void Painter::aimAtObjectUnder(const Pointer& pointer) {
    const std::optional<Voxel> at = state_.grid().voxelAt(pointer.position());
    const auto found = at ? objectsAt(state_.labelling(), *at) : std::vector<std::size_t>();
    if (painting_.erases && mode_ != Mode::Fill && !state_.brush().locksOthers) {
        state_.select(std::nullopt);
    } else if (!found.empty()) {
        state_.select(found.front());
    }
}

bool Painter::press(const Pointer& pointer) {
    plane_ = pointer.plane;
    views_.focusSlice(plane_.view);
    const Section section = sectionOf(plane_);
    if (painting_.view != plane_.view || painting_.section != section) {
        endGesture();
    }
    painting_.view = plane_.view;
    painting_.section = section;
    painting_.erases = mode_ == Mode::Eraser || pointer.modifiers.testFlag(Qt::AltModifier);
    last_ = pointer.voxel();
    pressedPixel_ = pointer.pixel;
    hasMoved_ = false;
    if (painting_.draft.empty() && grabSelected(pointer)) {
        return true;
    }
    if (mode_ == Mode::Pick) {
        pick(last_);
        return false;
    }
    if (painting_.draft.empty() && state_.isPartition() && !state_.isStartingNew()) {
        aimAtObjectUnder(pointer);
    }
    isDragging_ = true;
    const Labelling& labelling = state_.labelling();
    if (state_.brush().locksOthers && !painting_.erases) {
        locked_ = voxelsOfAll(labelling, state_.index());
    }
    if (mode_ == Mode::Polygon) {
        pressPolygon(pointer);
    } else if (mode_ == Mode::Fill && state_.grid().voxelAt(pointer.position())) {
        const bool isOfSelected = painting_.erases && state_.object() != nullptr;
        cover(pieceAround(isOfSelected ? painting_.selectedVoxels.slices() : voxelsOfAll(labelling),
                          section, last_));
    } else {
        drag(last_);
    }
    return true;
}

// In a volume it joins the selected object, which is drawn slice after slice.
void Painter::finishRing() {
    const Section& section = painting_.section;
    const Polygon polygon = painting_.draft;
    if (polygon.empty() || polygon.front().size() < 3) {
        return;
    }
    const bool isFlat = !state_.grid().isVolume();
    commit(mode_ == Mode::Box ? tr("Box") : tr("Polygon"),
           isFlat ? Shape(polygon)
                  : Shape(section.lifted(kernels::rasterize(polygon, section.size()))),
           isFlat && !painting_.erases);
}

void Painter::release() {
    if (isReshaping_) {
        if (const Polygon polygon = painting_.draft; hasMoved_) {
            state_.changeObject(
                isMoving_ ? tr("Move object") : tr("Move vertex"), [&](Annotation& object) {
                    isBoxSelected() ? object.reshapeAsBox(polygon) : object.reshape(Shape(polygon));
                });
        } else if (isMoving_) {
            pick(last_);
        }
        endGesture();
    } else if (mode_ == Mode::Polygon) {
        isDragging_ = false;
        if (std::exchange(held_, std::nullopt) == Vertex() && !hasMoved_) {
            finishRing();
        }
    } else if (mode_ == Mode::Box && hasMoved_) {
        finishRing();
    } else if (!stroke_.empty()) {
        commit(painting_.erases ? tr("Erase") : tr("Paint"), Shape(stroke_));
    } else {
        endGesture();
    }
}

bool Painter::take(const Pointer& given) {
    if (!isReady()) {
        return false;
    }
    const Pointer pointer = state_.onGrid(given);
    const QWidget* view = pointer.plane.view;
    if (pointer.phase == Pointer::Phase::Leave) {
        painting_.pointer = {};
        views_.repaintSlices(view);
        return false;
    }
    const Vec3 position = pointer.position();
    bool isTaken = isDragging_;
    if (pointer.isPress()) {
        isTaken = press(pointer);
    } else if (isDragging_ && painting_.view == view) {
        hasMoved_ = hasMoved_ || QLineF(pressedPixel_, pointer.pixel).length() > 2;
        if (hasMoved_ || !(held_ || isMoving_)) {
            drag(painting_.section.voxelOf(
                painting_.section.pointOf(state_.grid().indexOf(position))));
        }
        if (pointer.phase == Pointer::Phase::Release) {
            release();
        }
    }
    painting_.pointer = {view, position};
    if (isTaken || painting_.brushRadius > 0 || !painting_.draft.empty()) {
        views_.repaintSlices(view);
        showsGesture_ = true;
    }
    return isTaken;
}

bool Painter::takeKey(int key) {
    if (!isReady()) {
        return false;
    }
    const bool isDrafting = !painting_.draft.empty() && mode_ == Mode::Polygon && !isDragging_;
    const bool isEnter = key == Qt::Key_Return || key == Qt::Key_Enter;
    if (key == Qt::Key_Escape && (isDragging_ || isDrafting)) {
        endGesture();
    } else if (isEnter && isDrafting) {
        finishRing();
    } else if (key == Qt::Key_Backspace && isDrafting) {
        painting_.draft.front().pop_back();
        std::erase(painting_.draft, kernels::Ring());
        refresh();
    } else if ((isEnter || key == Qt::Key_Escape) && state_.object() != nullptr && !isDragging_ &&
               !state_.isMask()) {
        state_.select(std::nullopt);
    } else {
        return false;
    }
    return true;
}

} // namespace voxcaliper::ui
