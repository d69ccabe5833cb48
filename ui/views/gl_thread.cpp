#include "ui/views/gl_thread.h"

#include <QCoreApplication>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QTimer>

namespace voxcaliper::ui {

GlThread::GlThread()
    : offscreen_(std::make_unique<QOffscreenSurface>()),
      context_(std::make_unique<QOpenGLContext>()) {
    offscreen_->create();
    context_->setShareContext(QOpenGLContext::globalShareContext());
    if (!context_->create() || context_->format().version() < std::pair(3, 2)) {
        return;
    }
    if (QOpenGLContext::supportsThreadedOpenGL()) {
        context_->moveToThread(&thread_);
        thread_.start();
    }
    run([this] { isUsable_ = true; });
}

GlThread::~GlThread() {
    if (isSeparate()) {
        const auto leave = [this] {
            context_->doneCurrent();
            context_->moveToThread(thread_.thread());
        };
        QMetaObject::invokeMethod(context_.get(), leave, Qt::BlockingQueuedConnection);
        thread_.quit();
        thread_.wait();
    }
}

bool GlThread::drawOn(QSurface* surface) {
    return context_->makeCurrent(surface != nullptr ? surface : offscreen_.get());
}

GlThread::Job GlThread::inContext(Job job) {
    return [this, job = std::move(job)] {
        if (QOpenGLContext::currentContext() == context_.get() || drawOn(nullptr)) {
            job();
        }
    };
}

void GlThread::post(Job job) {
    QMetaObject::invokeMethod(context_.get(), inContext(std::move(job)), Qt::QueuedConnection);
}

void GlThread::postAfter(std::chrono::milliseconds delay, Job job) {
    QTimer::singleShot(delay, context_.get(), inContext(std::move(job)));
}

void GlThread::run(const Job& job) {
    if (isSeparate()) {
        QMetaObject::invokeMethod(context_.get(), inContext(job), Qt::BlockingQueuedConnection);
    } else {
        QCoreApplication::sendPostedEvents(context_.get(), QEvent::MetaCall);
        inContext(job)();
    }
}

QFunctionPointer glFunctionNamed(const char* name) {
    return QOpenGLContext::currentContext()->getProcAddress(name);
}

} // namespace voxcaliper::ui
