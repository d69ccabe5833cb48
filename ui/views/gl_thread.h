#pragma once

#include <QThread>

#include <functional>
#include <memory>

class QOffscreenSurface;
class QOpenGLContext;
class QSurface;

namespace voxcaliper::ui {

/// Runs jobs in turn, with a context of the shared group current. They run on the GUI thread where
/// the driver allows no other. The GUI thread makes and ends it.
class GlThread {
public:
    using Job = std::function<void()>;

    GlThread();
    ~GlThread();
    GlThread(const GlThread&) = delete;
    GlThread& operator=(const GlThread&) = delete;

    /// Whether it has OpenGL 3.2. Otherwise no job runs.
    bool isUsable() const { return isUsable_; }
    bool isSeparate() const { return thread_.isRunning(); }

    void post(Job job);
    /// For a job, to leave work for later.
    void postAfter(std::chrono::milliseconds delay, Job job);
    /// Returns when it has run.
    void run(const Job& job);

    /// For a job, to draw on the surface, or on none for null. Call it for every frame, and leave
    /// a window before it is destroyed.
    bool drawOn(QSurface* surface);

private:
    Job inContext(Job job);

    QThread thread_;
    std::unique_ptr<QOffscreenSurface> offscreen_;
    std::unique_ptr<QOpenGLContext> context_;
    bool isUsable_ = false;
};

/// Of the current context.
QFunctionPointer glFunctionNamed(const char* name);

} // namespace voxcaliper::ui
