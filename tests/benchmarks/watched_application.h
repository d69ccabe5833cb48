#pragma once

#include "engine/timing.h"

#include <QApplication>
#include <QThread>

namespace voxcaliper::testing {

/// Times every event that the GUI thread handles, to find the longest that it was held up.
class WatchedApplication : public QApplication {
public:
    struct Stalls {
        double longestMs = 0;
        /// Without the time that the views took to draw.
        double longestBesideDrawingMs = 0;
    };

    using QApplication::QApplication;

    /// Since the last call.
    Stalls takeStalls() { return std::exchange(stalls_, {}); }

    bool notify(QObject* receiver, QEvent* event) override {
        if (!QThread::isMainThread()) {
            return QApplication::notify(receiver, event);
        }
        const bool isDrawing = receiver->inherits("QOpenGLWindow");
        const double drawnBefore = drawingMs_;
        const auto start = std::chrono::steady_clock::now();
        ++depth_;
        const bool isTaken = QApplication::notify(receiver, event);
        const double ms = millisecondsSince(start);
        drawingMs_ = isDrawing ? drawnBefore + ms : drawingMs_;
        if (--depth_ == 0) {
            stalls_ = {std::max(stalls_.longestMs, ms),
                       std::max(stalls_.longestBesideDrawingMs, ms - (drawingMs_ - drawnBefore))};
        }
        return isTaken;
    }

private:
    Stalls stalls_;
    double drawingMs_ = 0;
    int depth_ = 0;
};

} // namespace voxcaliper::testing
