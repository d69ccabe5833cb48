#include "ui/views/view.h"

#include "ui/views/canvas.h"
#include "ui/views/legend.h"

#include <QGuiApplication>
#include <QMouseEvent>
#include <QPainter>

#include <vtkCamera.h>

namespace voxcaliper::ui {

namespace {

constexpr double zoomPerNotch = 1.2;

} // namespace

View::View(const Scene& scene) : scene_(scene) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    refine_.setInterval(300);
    connect(&refine_, &QTimer::timeout, this, [this] {
        if (QGuiApplication::mouseButtons() == Qt::NoButton) {
            refine();
        }
    });
}

View::~View() = default;

void View::invalidate() {
    isStale_ = true;
    emit invalidated();
}

Shot View::shotAt(double pixelRatio) {
    Shot shot{(size() * pixelRatio).expandedTo({1, 1}), pixelRatio,
              vtkSmartPointer<vtkCamera>::New()};
    aim(shot);
    shot.camera->DeepCopy(camera_);
    return shot;
}

std::optional<Shot> View::takeShot() {
    if (!std::exchange(isStale_, false)) {
        return std::nullopt;
    }
    refine_.stop();
    const std::optional<Shot> coarse =
        scene_.isDrawnInSoftware && !std::exchange(isRefining_, false) ? coarseShot()
                                                                       : std::nullopt;
    isCoarse_ = coarse.has_value();
    return coarse ? coarse : shotAt(devicePixelRatio());
}

void View::refine() {
    refine_.stop();
    isStale_ = isRefining_ = true;
    emit invalidated();
}

void View::refineAtRest() {
    if (isCoarse() && !isRefining_ && !refine_.isActive()) {
        refine_.start();
    }
}

void View::paintCropBox(QPainter& painter) const {
    if (const std::optional<Bounds>& box = scene_.viewing.crop; box && scene_.grid.isVolume()) {
        cropSketch(*box).paint(painter);
    }
}

bool View::isOnCropGrip(const QPointF& pixel) const {
    const std::optional<Bounds>& box = scene_.viewing.crop;
    return box && cropSketch(*box).gripAt(pixel);
}

void View::preparePainter(QPainter& painter) const {
    QFont small = font();
    small.setPixelSize(12);
    painter.setFont(small);
    painter.setRenderHint(QPainter::Antialiasing);
}

void View::annotateOn(QImage& image) const {
    QPainter painter(&image);
    preparePainter(painter);
    annotate(painter);
}

QImage View::capture(double scale) {
    QImage image = picture(shotAt(scale));
    if (scale != devicePixelRatio()) {
        invalidate();
    }
    annotateOn(image);
    return image;
}

QImage View::captureWithLegend(double scale) {
    return withLegend(capture(scale), legendOf(scene_), font(), scale);
}

QImage View::picture(const Shot& shot) {
    QImage image = canvas_->capture(*this, scene_, shot);
    image.setDevicePixelRatio(shot.pixelRatio);
    return image;
}

bool View::event(QEvent* event) {
    const QEvent::Type type = event->type();
    if (type == QEvent::Resize || type == QEvent::DevicePixelRatioChange) {
        invalidate();
    } else if (type == QEvent::Move || type == QEvent::Show || type == QEvent::Hide) {
        invalidateAnnotations();
    }
    return QWidget::event(event);
}

void View::mousePressEvent(QMouseEvent* event) {
    pressedAt_ = lastPosition_ = event->position();
    hasMoved_ = false;
    if (event->button() != Qt::LeftButton || isSpaceDown_) {
        return;
    }
    const std::optional<Bounds>& box = scene_.viewing.crop;
    if (const auto grip = box ? cropSketch(*box).gripAt(pressedAt_) : std::nullopt; grip && box) {
        cropping_ = {*grip, *box};
    } else {
        drag(event->position(), {});
    }
}

void View::mouseReleaseEvent(QMouseEvent* /*event*/) {
    cropping_.reset();
    // The drag is over, so there is no need to wait and see whether the hand rests.
    if (hasMoved_ && scene_.isDrawnInSoftware && (isCoarse() || isStale_)) {
        refine();
    }
}

void View::mouseMoveEvent(QMouseEvent* event) {
    const QPointF step = event->position() - std::exchange(lastPosition_, event->position());
    const bool isLeftDown = event->buttons().testFlag(Qt::LeftButton);
    hasMoved_ = hasMoved_ || QLineF(pressedAt_, lastPosition_).length() > 3;
    if (cropping_ && isLeftDown) {
        emit cropDragged(
            draggedTo(cropping_->second, cropping_->first, lastPosition_, scene_.grid));
    } else if (event->buttons().testFlag(Qt::MiddleButton) || (isLeftDown && isSpaceDown_)) {
        pan(step);
    } else if (event->buttons().testFlag(Qt::RightButton)) {
        zoom(std::pow(1.01, -step.y()), pressedAt_);
    } else if (isLeftDown && !step.isNull()) {
        drag(event->position(), step);
    }
}

void View::mouseDoubleClickEvent(QMouseEvent* event) {
    hasMoved_ = true; // Its release is no click.
    if (event->button() == Qt::LeftButton) {
        emit maximiseToggled();
    }
}

void View::wheelEvent(QWheelEvent* event) {
    constexpr int notch = QWheelEvent::DefaultDeltasPerStep;
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoom(std::pow(zoomPerNotch, 1.0 * event->angleDelta().y() / notch), event->position());
        return;
    }
    wheelRemainder_ += event->angleDelta().y(); // Touchpads send parts of a notch.
    if (const int notches = wheelRemainder_ / notch; notches != 0) {
        wheelRemainder_ %= notch;
        scroll(notches, event->position());
    }
}

void View::keyPressEvent(QKeyEvent* event) {
    const QPointF centre = QRectF(rect()).center();
    switch (event->key()) {
    case Qt::Key_Space:
        isSpaceDown_ = true;
        break;
    case Qt::Key_Up:
    case Qt::Key_Down:
        scroll(event->key() == Qt::Key_Up ? 1 : -1, centre);
        break;
    case Qt::Key_Plus:
    case Qt::Key_Minus:
        zoom(event->key() == Qt::Key_Plus ? zoomPerNotch : 1 / zoomPerNotch, centre);
        break;
    case Qt::Key_M:
        emit maximiseToggled();
        break;
    default:
        event->ignore();
    }
}

void View::keyReleaseEvent(QKeyEvent* event) {
    isSpaceDown_ = isSpaceDown_ && (event->key() != Qt::Key_Space || event->isAutoRepeat());
}

void View::focusOutEvent(QFocusEvent* /*event*/) {
    isSpaceDown_ = false;
}

} // namespace voxcaliper::ui
