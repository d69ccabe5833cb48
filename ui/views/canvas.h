#pragma once

#include <QImage>
#include <QSemaphore>
#include <QThreadPool>
#include <QWindow>

namespace voxcaliper::ui {

class Compositor;
struct Shot;
struct Subject;
class TextureStore;
class View;

/// The one native window that shows all views, each where its widget lies. Input passes through.
/// It hands the render thread one frame at a time, and what changes meanwhile goes into the next.
///
/// With OpenGL widgets Qt composes and presents the whole main window for every frame, and with a
/// window for each view a frame pays for four context switches and swaps.
class Canvas : public QWindow {
    Q_OBJECT

public:
    /// All three must outlive it, and the views share the parent that it covers.
    Canvas(QList<View*> views, const Subject& subject, TextureStore& textures);
    ~Canvas() override;

    /// Whether the screen lags what the views want to show.
    bool isStale() const { return isStale_ || isDrawing_; }
    /// Starts a frame now if one is due. Otherwise that waits for the event loop.
    void present();
    /// Waits for one picture. That of one of its own views takes the place of the last.
    QImage capture(const View& view, const Subject& subject, const Shot& shot);

signals:
    void presented(const voxcaliper::ui::Subject& subject);
    /// Something went wrong with the textures.
    void warned(const QString& notice);

protected:
    bool event(QEvent* event) override;

private:
    void invalidate();
    void annotate();
    /// These two are for the render thread.
    void takeTextures(const Subject& subject);
    Compositor& compositor();

    QList<View*> views_;
    const Subject& subject_;
    TextureStore& textures_;
    std::unique_ptr<Compositor> compositor_;
    /// Painted in software, so that they are the same on screen and in screenshots.
    QImage annotations_;
    /// Hands those to the render thread, until its frame is done.
    QSemaphore annotated_;
    /// Of the views, when the annotations were last cleared; null for a hidden one.
    QList<QRect> places_;
    QSemaphore painted_;
    QThreadPool painters_;
    bool isStale_ = false;
    bool isScheduled_ = false;
    bool isDrawing_ = false;
    bool mayBeResized_ = false;
};

} // namespace voxcaliper::ui
