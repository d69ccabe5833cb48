#pragma once

#include "engine/data/timing.h"

#include <QApplication>
#include <QThread>

namespace voxcaliper::testing {

/// Times every event that the GUI thread handles, to find the longest that it was held up.
class WatchedApplication : public QApplication {
public:
    using QApplication::QApplication;

    /// Since the last call.
    double takeLongestMs() { return std::exchange(longestMs_, 0); }

    bool notify(QObject* receiver, QEvent* event) override {
        if (!QThread::isMainThread()) {
            return QApplication::notify(receiver, event);
        }
        const auto start = std::chrono::steady_clock::now();
        const bool isTaken = QApplication::notify(receiver, event);
        longestMs_ = std::max(longestMs_, millisecondsSince(start));
        return isTaken;
    }

private:
    double longestMs_ = 0;
};

} // namespace voxcaliper::testing
