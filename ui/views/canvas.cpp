#include "ui/views/canvas.h"

#include "ui/views/compositor.h"
#include "ui/views/gl_thread.h"
#include "ui/views/texture.h"
#include "ui/views/texture_store.h"
#include "ui/views/view.h"

#include <QOpenGLContext>
#include <QOpenGLExtraFunctions>
#include <QPainter>
#include <QPlatformSurfaceEvent>
#include <QTimer>

namespace voxcaliper::ui {

namespace {

/// A reduced layer's slices are drawn from patches, whatever became of its texture.
std::vector<Ref> undrawnLayers(const Subject& subject, const TextureStore& textures) {
    std::vector<Ref> undrawn;
    for (const SceneLayer& layer : subject.layers) {
        if (layer.wholeChannels.empty() && textures.texturesOf(layer.ref).empty()) {
            undrawn.push_back(layer.ref);
        }
    }
    return undrawn;
}

} // namespace

Canvas::Canvas(QList<View*> views, const Subject& subject, TextureStore& textures)
    : views_(std::move(views)), subject_(subject), textures_(textures) {
    setSurfaceType(OpenGLSurface);
    painters_.setExpiryTimeout(-1); // Each thread keeps its glyphs.
    painters_.setMaxThreadCount(4);
    setFlags(flags() | Qt::WindowTransparentForInput | Qt::WindowDoesNotAcceptFocus);
    for (View* view : std::as_const(views_)) {
        view->attach(*this);
        connect(view, &View::invalidated, this, &Canvas::invalidate);
    }
}

Canvas::~Canvas() {
    textures_.renderThread().run([this] {
        compositor_.reset();
        textures_.renderThread().drawOn(nullptr);
    });
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::Expose || event->type() == QEvent::Resize) {
        mayBeResized_ = true;
        invalidate();
    } else if (event->type() == QEvent::PlatformSurface &&
               static_cast<QPlatformSurfaceEvent*>(event)->surfaceEventType() ==
                   QPlatformSurfaceEvent::SurfaceAboutToBeDestroyed) {
        textures_.renderThread().run([this] { textures_.renderThread().drawOn(nullptr); });
    }
    return QWindow::event(event);
}

void Canvas::invalidate() {
    isStale_ = true;
    if (!std::exchange(isScheduled_, true)) {
        QTimer::singleShot(0, this, [this] {
            isScheduled_ = false;
            present();
        });
    }
}

Compositor& Canvas::compositor() {
    if (!compositor_) {
        compositor_ = std::make_unique<Compositor>(textures_);
    }
    return *compositor_;
}

void Canvas::takeTextures(const Subject& subject) {
    for (const std::string& notice : textures_.show(subject.preview)) {
        QMetaObject::invokeMethod(this, &Canvas::warned, Qt::QueuedConnection,
                                  QString::fromStdString(notice));
    }
}

void Canvas::present() {
    if (!isStale_ || isDrawing_) {
        return;
    }
    GlThread& thread = textures_.renderThread();
    if (!isExposed() || size().isEmpty()) {
        // A closed image's textures go even so.
        thread.post([this, subject = subject_] { takeTextures(subject); });
        return;
    }
    isStale_ = false;
    isDrawing_ = true;
    const double ratio = devicePixelRatio();
    std::vector<Pane> panes;
    for (View* view : std::as_const(views_)) {
        if (view->isVisible()) {
            const QSize own = view->size() * ratio;
            const QPoint corner = view->pos() * ratio;
            const int bottom = (size() * ratio).height() - corner.y() - own.height();
            panes.push_back(
                {views_.indexOf(view), {QPoint(corner.x(), bottom), own}, view->takeShot()});
        }
    }
    // A driver is sure to see a new size only when it takes the window anew. The display server may
    // not have that size until its event has come.
    if (std::exchange(mayBeResized_, false) || annotations_.size() != size() * ratio) {
        thread.post([&thread] { thread.drawOn(nullptr); });
    }
    GlThread::Job draw = [this, &thread, subject = subject_, panes]() mutable {
        if (!thread.drawOn(this)) {
            qFatal("This OpenGL driver cannot draw in the window.");
        }
        takeTextures(subject);
        subject.undrawn = undrawnLayers(subject, textures_);
        compositor().drawPanes(subject, panes);
        annotated_.acquire();
        compositor().cover(annotations_);
        QOpenGLContext::currentContext()->swapBuffers(this);
        gl().glFinish(); // The loader's context may refill a texture as soon as it is released.
        const auto finish = [this, subject = std::move(subject)] {
            isDrawing_ = false;
            emit presented(subject);
            present();
        };
        QMetaObject::invokeMethod(this, finish, Qt::QueuedConnection);
    };
    // A card draws while the annotations are painted. Software would hold up their painters.
    if (textures_.isSoftware()) {
        annotate();
        thread.post(std::move(draw));
    } else {
        thread.post(std::move(draw));
        annotate();
    }
    annotated_.release();
}

QImage Canvas::capture(const View& view, const Subject& subject, const Shot& shot) {
    QImage image;
    textures_.renderThread().run([&, index = views_.indexOf(&view)] {
        takeTextures(subject);
        image = compositor().capture(subject, index, shot);
    });
    return image;
}

// A thread to each view. They are waited for, since they read the scene itself.
void Canvas::annotate() {
    const double ratio = devicePixelRatio();
    QList<QRect> places;
    for (const View* view : std::as_const(views_)) {
        places << (view->isVisible() ? view->geometry() : QRect());
    }
    if (std::exchange(places_, places) != places || annotations_.size() != size() * ratio) {
        annotations_ = QImage(size() * ratio, QImage::Format_ARGB32_Premultiplied);
        annotations_.fill(Qt::transparent);
    }
    annotations_.setDevicePixelRatio(ratio);

    int painting = 0;
    for (const View* view : std::as_const(views_)) {
        const QRect area = QRect(view->pos() * ratio, view->size() * ratio) & annotations_.rect();
        if (!view->isVisible() || area.isEmpty()) {
            continue;
        }
        uchar* first = annotations_.scanLine(area.top()) + qsizetype{4} * area.left();
        ++painting;
        painters_.start([=, this, stride = annotations_.bytesPerLine()] {
            QImage part(first, area.width(), area.height(), stride,
                        QImage::Format_ARGB32_Premultiplied);
            part.setDevicePixelRatio(ratio);
            part.fill(Qt::transparent);
            view->annotateOn(part);
            painted_.release();
        });
    }
    painted_.acquire(painting);

    QPainter border(&annotations_);
    border.setPen(QColor(50, 58, 70));
    for (const QRect& place : std::as_const(places_)) {
        if (!place.isNull()) {
            border.drawRect(place.adjusted(-1, -1, 0, 0));
        }
    }
}

} // namespace voxcaliper::ui
