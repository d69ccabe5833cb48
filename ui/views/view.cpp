#include "ui/views/view.h"

#include <QMouseEvent>
#include <QPainter>

#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>

namespace voxcaliper::ui {

namespace {

constexpr double zoomPerNotch = 1.2;

void annotateOn(QPaintDevice& device, const View& view) {
    QPainter painter(&device);
    QFont font = view.font();
    font.setPixelSize(12);
    painter.setFont(font);
    painter.setRenderHint(QPainter::Antialiasing);
    view.annotate(painter);
}

/// Painted in software over the view, which keeps text sharp and QPainter away from VTK's state.
class Annotations : public QWidget {
public:
    explicit Annotations(View& view) : QWidget(&view), view_(view) {
        setAttribute(Qt::WA_TransparentForMouseEvents);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override { annotateOn(*this, view_); }

private:
    const View& view_;
};

} // namespace

View::View(const Scene& scene) : scene_(scene), annotations_(new Annotations(*this)) {
    settings().scene = &scene;
    renderer_->SetBackground(0.043, 0.051, 0.063);
    renderer_->AddViewProp(layers_);
    renderWindow()->SetMultiSamples(0);
    renderWindow()->AddRenderer(renderer_);
    setMinimumSize(120, 100);
}

View::~View() = default;

vtkRenderer& View::renderer() const {
    return *renderer_;
}

vtkCamera& View::camera() const {
    return *renderer_->GetActiveCamera();
}

void View::invalidate() {
    isStale_ = true;
    emit invalidated();
}

void View::redraw() {
    drawAt(devicePixelRatio());
}

// The widget stretches whatever size is drawn to its own.
void View::drawAt(double pixelRatio) {
    if (!isValid()) {
        return;
    }
    isStale_ = false;
    makeCurrent();
    vtkOpenGLRenderWindow::SafeDownCast(renderWindow())->GetState()->Reset();
    const QSize pixels = (size() * pixelRatio).expandedTo({1, 1});
    settings().pixelRatio = pixelRatio;
    aimCamera();
    renderWindow()->SetSize(pixels.width(), pixels.height());
    renderWindow()->Render();
    // The shared textures may be refilled, from another context, as soon as this returns.
    renderWindow()->WaitForCompletion();
}

QImage View::capture(double scale) {
    drawAt(scale);
    const QSize pixels = size() * scale;
    const vtkNew<vtkUnsignedCharArray> values;
    renderWindow()->GetRGBACharPixelData(0, 0, pixels.width() - 1, pixels.height() - 1, 1, values);
    QImage image =
        QImage(values->GetPointer(0), pixels.width(), pixels.height(), QImage::Format_RGBA8888)
            .convertToFormat(QImage::Format_RGB32)
            .flipped();
    image.setDevicePixelRatio(scale);
    annotateOn(image, *this);
    if (scale != devicePixelRatio()) {
        invalidate();
    }
    return image;
}

// VTK's interactor gets no events: the gestures are ours.
bool View::event(QEvent* event) {
    return QOpenGLWidget::event(event); // NOLINT(bugprone-parent-virtual-call)
}

// After a resize the widget would render by itself, at full quality and with a stale camera.
void View::paintGL() {
    if (isStale_) {
        redraw();
    }
    QVTKOpenGLNativeWidget::paintGL();
}

void View::resizeEvent(QResizeEvent* event) {
    annotations_->resize(size());
    invalidate();
    QVTKOpenGLNativeWidget::resizeEvent(event);
}

void View::mousePressEvent(QMouseEvent* event) {
    pressedAt_ = lastPosition_ = event->position();
    if (event->button() == Qt::LeftButton && !isSpaceDown_) {
        drag(event->position(), {});
    }
}

void View::mouseMoveEvent(QMouseEvent* event) {
    const QPointF step = event->position() - std::exchange(lastPosition_, event->position());
    const bool isLeftDown = event->buttons().testFlag(Qt::LeftButton);
    if (event->buttons().testFlag(Qt::MiddleButton) || (isLeftDown && isSpaceDown_)) {
        pan(step);
    } else if (event->buttons().testFlag(Qt::RightButton)) {
        zoom(std::pow(1.01, -step.y()), pressedAt_);
    } else if (isLeftDown) {
        drag(event->position(), step);
    }
}

void View::mouseDoubleClickEvent(QMouseEvent* event) {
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

void View::focusOutEvent(QFocusEvent* event) {
    isSpaceDown_ = false;
    QVTKOpenGLNativeWidget::focusOutEvent(event);
}

} // namespace voxcaliper::ui
