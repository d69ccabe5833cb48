#pragma once

#include "engine/tuning/sweep.h"

#include <QObject>
#include <QTimer>

namespace voxcaliper::ui {

class Session;

/// Keeps a sweep up to date in the background. It starts anew, after a pause, when anything but the
/// swept parameters changes.
class Sweeper : public QObject {
    Q_OBJECT

public:
    enum class State { Off, Running, Finished, Stopped, Failed };

    Sweeper(Session& session, QObject* parent);

    /// None switch it off.
    void setRanges(const std::vector<SweepRange>& ranges);
    void stop();
    void restart();

    State state() const { return state_; }
    /// As far as it has come; without axes before that.
    const Sweep& sweep() const { return sweep_; }
    const QString& error() const { return error_; }

signals:
    void changed();

private:
    struct Progress;

    /// What the sweep depends on.
    Document basis() const;
    void start();
    void takeProgress();
    void leave(State state);

    Session& session_;
    std::vector<SweepRange> ranges_;
    Document basis_;
    State state_ = State::Off;
    Sweep sweep_;
    QString error_;
    std::uint64_t job_ = 0;
    std::shared_ptr<Progress> progress_;
    QTimer pause_;
    QTimer poll_;
};

} // namespace voxcaliper::ui
