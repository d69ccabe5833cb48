#include "ui/views/paint_tool.h"

#include "ui/labelling/label_state.h"
#include "ui/session.h"
#include "ui/views/paint_marks.h"
#include "ui/views/slice_view.h"

#include <QMouseEvent>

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

PaintTool::PaintTool(Session& session, LabelState& state, Scene& scene, const Views& views,
                     QObject* parent)
    : SliceTool(session, scene, views, parent), state_(state), painting_(scene.painting) {
    connect(&state, &LabelState::changed, this, &PaintTool::refresh);
    connect(&session, &Session::documentChanged, this, [this] {
        if (!isCommitting_) {
            painting_.stroke = {};
            endGesture();
        }
    });
    // A stroke stays over the picture until that has it.
    connect(&session, &Session::previewChanged, this, [this] {
        if (session_.isPreviewCurrent() && !isDragging_) {
            painting_.stroke = {};
        }
        refresh();
    });
}

void PaintTool::setMode(Mode mode) {
    mode_ = mode;
    endGesture();
}

bool PaintTool::isReady() const {
    return isLabelling(session_.document().pipeline) && session_.showsCurrentItem();
}

void PaintTool::refresh() {
    const Annotation* object = isReady() ? state_.object() : nullptr;
    const auto look = [this] {
        return std::tuple(painting_.selected, painting_.showsVertices, painting_.colour,
                          painting_.brushRadius);
    };
    const auto before = look();
    painting_.selected = object != nullptr ? object->shape : Shape();
    if (std::get<Shape>(before).serial() != painting_.selected.serial()) {
        painting_.selectedVoxels = Shape(painting_.selected.voxels(state_.labelling().size));
    }
    painting_.showsVertices = mode_ == Mode::Pick || mode_ == Mode::Polygon || mode_ == Mode::Box;
    painting_.colour = state_.category() != nullptr ? state_.category()->colour : labelColour(1);
    const bool hasBrush = isReady() && (mode_ == Mode::Brush || mode_ == Mode::Eraser);
    painting_.brushRadius =
        hasBrush ? (state_.brush().radius + 0.5) * scene_.grid.finestSpacing() : 0;
    // A frame for nothing would delay the result of a slider move.
    if (look() != before || showsGesture_) {
        redrawViews();
    }
    showsGesture_ = painting_.stroke != Shape() || !painting_.draft.empty();
}

void PaintTool::endGesture() {
    if (std::exchange(isDragging_, false)) {
        painting_.stroke = {};
    }
    stroke_.clear();
    locked_.clear();
    held_.reset();
    isReshaping_ = false;
    painting_.draft.clear();
    refresh();
}

void PaintTool::commit(const QString& label, const Shape& shape, bool isOwnObject) {
    isDragging_ = false;
    isCommitting_ = true;
    state_.apply(label, {.shape = shape,
                         .size = scene_.grid.size,
                         .object = isOwnObject ? std::nullopt : state_.index(),
                         .erases = painting_.erases});
    isCommitting_ = false;
    if (session_.isPreviewCurrent()) {
        painting_.stroke = {};
    }
    endGesture();
}

void PaintTool::cover(const Slices& voxels) {
    using enum kernels::Combination;
    stroke_ = combined(std::move(stroke_), voxels, Union);
    painting_.stroke = Shape(combined(stroke_, locked_, Difference));
}

void PaintTool::sweepSuperpixels(const Vec3& voxel) {
    const auto& layers = session_.preview()->layers;
    const auto layer = std::ranges::find_if(layers, [&](const Layer& own) {
        return own.image.emphasis == Emphasis::Mesh && own.image.geometry.size == scene_.grid.size;
    });
    if (layer == layers.end()) {
        emit session_.informed(tr("This tool needs a Superpixels step on the whole image."));
        return;
    }
    const auto steps = static_cast<int>(length(voxel - last_)) + 1;
    for (int step = 0; step <= steps; ++step) {
        const std::optional<Voxel> at = scene_.grid.voxelAt(
            scene_.grid.positionOf(last_ + (voxel - last_) * (1.0 * step / steps)));
        if (at && !kernels::holds(sliceOf(stroke_, (*at)[2]),
                                  (*at)[0] * scene_.grid.size[1] + (*at)[1])) {
            cover(superpixelAt(layer->image, *at));
        }
    }
}

void PaintTool::drag(const Vec3& voxel) {
    const Section& section = painting_.section;
    if (held_) {
        painting_.draft[held_->first][held_->second] = vertexNear(section, voxel);
    } else if (mode_ == Mode::Box) {
        const kernels::Point from = vertexNear(section, last_);
        const kernels::Point to = vertexNear(section, voxel);
        painting_.draft = {ringAround(std::round(from[0]), std::round(from[1]), std::round(to[0]),
                                      std::round(to[1]))};
        return;
    } else if (mode_ == Mode::Superpixels) {
        sweepSuperpixels(voxel);
    } else if (mode_ == Mode::Brush || mode_ == Mode::Eraser) {
        cover(brushStroke(scene_.grid, last_, voxel, painting_.brushRadius,
                          state_.brush().isSphere && scene_.grid.isVolume()
                              ? std::nullopt
                              : std::optional(section.axis)));
    }
    last_ = voxel;
}

// A second click at the same place goes on to the object beneath.
void PaintTool::pick(const Vec3& voxel) {
    const std::optional<Voxel> at = scene_.grid.voxelAt(scene_.grid.positionOf(voxel));
    const auto found = at ? objectsAt(state_.labelling(), *at) : std::vector<std::size_t>();
    const auto current = std::ranges::find(found, state_.index());
    const std::size_t next = current == found.end() ? 0 : current - found.begin() + 1;
    state_.select(found.empty() ? std::nullopt : std::optional(found[next % found.size()]));
}

std::optional<PaintTool::Vertex> PaintTool::vertexAt(const Polygon& polygon,
                                                     const QPointF& pixel) const {
    std::optional<Vertex> nearest;
    double least = handlePixels;
    for (std::size_t ring = 0; ring < polygon.size(); ++ring) {
        const QPolygonF corners = pixelsOf(polygon[ring], *painting_.view, scene_);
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

bool PaintTool::grabSelected(const QMouseEvent& event) {
    Polygon polygon = painting_.showsVertices ? painting_.selected.polygon() : Polygon();
    held_ = vertexAt(polygon, event.position());
    if (held_ && event.modifiers().testFlag(Qt::ControlModifier)) {
        kernels::Ring& ring = polygon[held_->first];
        if (ring.size() > 3) {
            ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(held_->second));
            state_.changeObject(tr("Remove vertex"),
                                [&](Annotation& object) { object.reshape(Shape(polygon)); });
        }
        endGesture();
        return true;
    }
    for (std::size_t ring = 0; ring < polygon.size() && !held_ && mode_ == Mode::Pick; ++ring) {
        const QPolygonF corners = pixelsOf(polygon[ring], *painting_.view, scene_);
        for (int i = 1; i <= corners.size() && !held_; ++i) {
            if (isNearSegment(event.position(), {corners[i - 1], corners[i % corners.size()]})) {
                polygon[ring].insert(polygon[ring].begin() + i,
                                     vertexNear(painting_.section, last_));
                held_ = {ring, i};
            }
        }
    }
    if (held_) {
        painting_.draft = polygon;
        isReshaping_ = isDragging_ = true;
    }
    return held_.has_value();
}

void PaintTool::pressPolygon(const QMouseEvent& event) {
    if (event.type() == QEvent::MouseButtonDblClick && !painting_.draft.empty() &&
        vertexAt(painting_.draft, event.position())) {
        finishRing();
        return;
    }
    painting_.draft.resize(1);
    held_ = vertexAt(painting_.draft, event.position());
    if (kernels::Ring& ring = painting_.draft.front(); !held_) {
        ring.push_back(vertexNear(painting_.section, last_));
        held_ = {0, ring.size() - 1};
    }
}

bool PaintTool::press(SliceView& view, const QMouseEvent& event) {
    view.setFocus();
    const Section section = sectionOf(view, scene_);
    if (painting_.view != &view || painting_.section != section) {
        endGesture();
    }
    painting_.view = &view;
    painting_.section = section;
    painting_.erases = mode_ == Mode::Eraser || event.modifiers().testFlag(Qt::AltModifier);
    last_ = scene_.grid.indexOf(view.positionAt(event.position()));
    pressedPixel_ = event.position();
    hasMoved_ = false;
    if (painting_.draft.empty() && grabSelected(event)) {
        return true;
    }
    if (mode_ == Mode::Pick) {
        pick(last_);
        return false;
    }
    isDragging_ = true;
    const Labelling& labelling = state_.labelling();
    if (state_.brush().locksOthers && !painting_.erases) {
        locked_ = voxelsOfAll(labelling, state_.index());
    }
    if (mode_ == Mode::Polygon) {
        pressPolygon(event);
    } else if (mode_ == Mode::Fill && scene_.grid.voxelAt(view.positionAt(event.position()))) {
        const bool isOfSelected = painting_.erases && state_.object() != nullptr;
        cover(pieceAround(isOfSelected ? painting_.selectedVoxels.slices() : voxelsOfAll(labelling),
                          section, last_));
    } else {
        drag(last_);
    }
    return true;
}

// In a volume it joins the selected object, which is drawn slice after slice.
void PaintTool::finishRing() {
    const Section& section = painting_.section;
    const Polygon polygon = painting_.draft;
    if (polygon.empty() || polygon.front().size() < 3) {
        return;
    }
    const bool isFlat = !scene_.grid.isVolume();
    commit(mode_ == Mode::Box ? tr("Box") : tr("Polygon"),
           isFlat ? Shape(polygon)
                  : Shape(section.lifted(kernels::rasterize(polygon, section.size()))),
           isFlat && !painting_.erases);
}

void PaintTool::release() {
    if (isReshaping_) {
        if (const Polygon polygon = painting_.draft; hasMoved_) {
            state_.changeObject(tr("Move vertex"),
                                [&](Annotation& object) { object.reshape(Shape(polygon)); });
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

bool PaintTool::takeMouse(SliceView& view, const QMouseEvent& event) {
    const bool isLeft = event.button() == Qt::LeftButton;
    const Vec3 position = view.positionAt(event.position());
    bool isTaken = isDragging_;
    if (isLeft && event.type() != QEvent::MouseButtonRelease && !view.isPanKeyDown()) {
        isTaken = press(view, event);
    } else if (isDragging_ && painting_.view == &view) {
        hasMoved_ = hasMoved_ || QLineF(pressedPixel_, event.position()).length() > 2;
        if (hasMoved_ || !held_) {
            Vec3 voxel = scene_.grid.indexOf(position);
            voxel[painting_.section.axis] = static_cast<double>(painting_.section.index);
            drag(voxel);
        }
        if (isLeft) {
            release();
        }
    }
    painting_.pointer = {&view, position};
    if (isTaken || painting_.brushRadius > 0 || !painting_.draft.empty()) {
        view.invalidateAnnotations();
        showsGesture_ = true;
    }
    return isTaken || (mode_ != Mode::Pick && event.buttons().testFlag(Qt::LeftButton) &&
                       !view.isPanKeyDown());
}

bool PaintTool::takeKey(int key) {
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
    } else if ((isEnter || key == Qt::Key_Escape) && state_.object() != nullptr && !isDragging_) {
        state_.select(std::nullopt);
    } else if (key == Qt::Key_Escape) {
        emit finished();
    } else {
        return false;
    }
    return true;
}

bool PaintTool::eventFilter(QObject* watched, QEvent* event) {
    if (auto* view = qobject_cast<SliceView*>(watched);
        view != nullptr && event->type() == QEvent::Leave && isOn()) {
        painting_.pointer = {};
        view->invalidateAnnotations();
    }
    return SliceTool::eventFilter(watched, event);
}

} // namespace voxcaliper::ui
