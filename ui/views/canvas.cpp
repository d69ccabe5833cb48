#include "ui/views/canvas.h"

#include "ui/views/view.h"

#include <QCoreApplication>
#include <QOpenGLFunctions>
#include <QOpenGLTexture>
#include <QPainter>
#include <QTimer>

namespace voxcaliper::ui {

Canvas::Canvas(QList<View*> views)
    : QOpenGLWindow(QOpenGLContext::globalShareContext()), views_(std::move(views)) {
    painters_.setExpiryTimeout(-1); // Each thread keeps its glyphs.
    painters_.setMaxThreadCount(static_cast<int>(views_.size()));
    setFlags(flags() | Qt::WindowTransparentForInput | Qt::WindowDoesNotAcceptFocus);
    for (const View* view : std::as_const(views_)) {
        connect(view, &View::invalidated, this, [this] {
            if (!std::exchange(isStale_, true)) {
                QTimer::singleShot(0, this, &Canvas::present);
            }
        });
    }
}

Canvas::~Canvas() {
    makeCurrent();
    std::ranges::for_each(views_, &View::detach);
    annotationTexture_.reset();
    blitter_.destroy();
}

void Canvas::present() {
    if (isStale_) {
        update();
        QEvent request(QEvent::UpdateRequest); // Qt would wait a few milliseconds to send it.
        QCoreApplication::sendEvent(this, &request);
    }
}

bool Canvas::event(QEvent* event) {
    // VTK asks for an update after every picture, which has been presented by then.
    return (event->type() == QEvent::UpdateRequest && !isStale_) || QOpenGLWindow::event(event);
}

void Canvas::initializeGL() {
    blitter_.create();
    for (View* view : std::as_const(views_)) {
        view->attach(*this);
    }
}

void Canvas::paintGL() {
    isStale_ = false;
    const double ratio = devicePixelRatio();
    const QSize pixels = size() * ratio;
    prepareAnnotations(pixels);
    QOpenGLFunctions& gl = *context()->functions();
    gl.glDisable(GL_SCISSOR_TEST);
    gl.glClearColor(0, 0, 0, 1);
    gl.glClear(GL_COLOR_BUFFER_BIT);

    for (View* view : std::as_const(views_)) {
        if (view->isVisible()) {
            const QSize own = view->size() * ratio;
            const QPoint corner = view->pos() * ratio;
            view->showIn({QPoint(corner.x(), pixels.height() - corner.y() - own.height()), own});
            startAnnotating(*view, QRect(corner, own) & annotations_.rect());
        }
    }
    gl.glFlush(); // The card draws while the annotations are painted.
    blendAnnotations(pixels);
    // The shared textures may be refilled, from another context, as soon as this returns.
    gl.glFinish();
}

void Canvas::prepareAnnotations(const QSize& pixels) {
    QList<QRect> places;
    for (const View* view : std::as_const(views_)) {
        places << (view->isVisible() ? view->geometry() : QRect());
    }
    if (std::exchange(places_, places) != places || annotations_.size() != pixels) {
        annotations_ = QImage(pixels, QImage::Format_RGBA8888_Premultiplied);
        annotations_.fill(Qt::transparent);
    }
    annotations_.setDevicePixelRatio(devicePixelRatio());
}

// Nothing that a view reads changes until `blendAnnotations` has waited for it.
void Canvas::startAnnotating(const View& view, const QRect& area) {
    if (area.isEmpty()) {
        return;
    }
    uchar* first = annotations_.scanLine(area.top()) + qsizetype{4} * area.left();
    ++painting_;
    painters_.start([this, &view, first, size = area.size(), stride = annotations_.bytesPerLine(),
                     ratio = devicePixelRatio()] {
        QImage part(first, size.width(), size.height(), stride,
                    QImage::Format_RGBA8888_Premultiplied);
        part.setDevicePixelRatio(ratio);
        part.fill(Qt::transparent);
        view.annotateOn(part);
        painted_.release();
    });
}

void Canvas::blendAnnotations(const QSize& pixels) {
    painted_.acquire(std::exchange(painting_, 0));
    for (const QRect& place : std::as_const(places_)) {
        if (!place.isNull()) {
            QPainter border(&annotations_);
            border.setPen(QColor(50, 58, 70));
            border.drawRect(place.adjusted(-1, -1, 0, 0));
        }
    }
    QOpenGLFunctions& gl = *context()->functions();
    gl.glActiveTexture(GL_TEXTURE0);
    if (!annotationTexture_ ||
        QSize(annotationTexture_->width(), annotationTexture_->height()) != pixels) {
        annotationTexture_ = std::make_unique<QOpenGLTexture>(QOpenGLTexture::Target2D);
        annotationTexture_->setSize(pixels.width(), pixels.height());
        annotationTexture_->setFormat(QOpenGLTexture::RGBA8_UNorm);
        annotationTexture_->setMinMagFilters(QOpenGLTexture::Nearest, QOpenGLTexture::Nearest);
        annotationTexture_->allocateStorage();
    }
    annotationTexture_->setData(QOpenGLTexture::RGBA, QOpenGLTexture::UInt8,
                                annotations_.constBits());
    gl.glBindFramebuffer(GL_FRAMEBUFFER, defaultFramebufferObject());
    gl.glViewport(0, 0, pixels.width(), pixels.height());
    gl.glDisable(GL_SCISSOR_TEST);
    gl.glDisable(GL_DEPTH_TEST);
    gl.glEnable(GL_BLEND);
    gl.glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    blitter_.bind();
    blitter_.blit(annotationTexture_->textureId(), QMatrix4x4(),
                  QOpenGLTextureBlitter::OriginTopLeft);
    blitter_.release();
}

} // namespace voxcaliper::ui
