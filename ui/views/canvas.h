#pragma once

#include <QImage>
#include <QOpenGLTextureBlitter>
#include <QOpenGLWindow>
#include <QSemaphore>
#include <QThreadPool>

class QOpenGLTexture;

namespace voxcaliper::ui {

class View;

/// The one native window that shows all views, each where its widget lies. Input passes through.
///
/// With OpenGL widgets Qt composes and presents the whole main window for every frame, and with a
/// window for each view a frame pays for four context switches and swaps.
class Canvas : public QOpenGLWindow {
    Q_OBJECT

public:
    /// The views must outlive it, and share the parent that it covers.
    explicit Canvas(QList<View*> views);
    ~Canvas() override;

    /// Whether the screen lags what the views want to show.
    bool isStale() const { return isStale_; }
    /// Presents now if it is stale. Otherwise that happens when control returns to the event loop.
    void present();

protected:
    bool event(QEvent* event) override;
    void initializeGL() override;
    void paintGL() override;

private:
    void prepareAnnotations(const QSize& pixels);
    /// On another thread, while the next views are drawn.
    void startAnnotating(const View& view, const QRect& area);
    void blendAnnotations(const QSize& pixels);

    QList<View*> views_;
    /// Painted in software, so that they are the same on screen and in screenshots.
    QImage annotations_;
    /// Of the views, when that was last cleared; null for a hidden one.
    QList<QRect> places_;
    int painting_ = 0;
    QSemaphore painted_;
    QThreadPool painters_;
    std::unique_ptr<QOpenGLTexture> annotationTexture_;
    QOpenGLTextureBlitter blitter_;
    bool isStale_ = false;
};

} // namespace voxcaliper::ui
