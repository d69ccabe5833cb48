#include "ui/tuning/sweeper.h"

#include "engine/tuning/examples.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"

#include <QPointer>

namespace voxcaliper::ui {

/// Shared with the engine thread.
struct Sweeper::Progress {
    std::mutex mutex;
    /// Empty once it has been taken, which asks for the next.
    std::optional<Sweep> latest;
    std::string error;
};

Sweeper::Sweeper(Session& session, QObject* parent) : QObject(parent), session_(session) {
    pause_.setSingleShot(true);
    pause_.setInterval(250);
    poll_.setInterval(50);
    connect(&pause_, &QTimer::timeout, this, &Sweeper::start);
    connect(&poll_, &QTimer::timeout, this, &Sweeper::takeProgress);
    connect(&session, &Session::documentChanged, this, [this] {
        if (!ranges_.empty() && basis() != basis_) {
            restart();
        }
    });
}

Document Sweeper::basis() const {
    Document document = session_.document();
    document.styles.clear();
    for (const SweepRange& range : ranges_) {
        if (std::ranges::count(document.pipeline.steps(), range.step(), &Step::id) > 0) {
            document.pipeline.set(range.step(), range.key(), std::nullopt);
        }
    }
    if (!document.isEmpty() && !document.pipeline.steps().empty() &&
        !document.pipeline.readsSources() && examplesOf(document.item(), {}).marks.empty()) {
        document.items = {};
        document.currentItem = 0;
    }
    return document;
}

void Sweeper::setRanges(const std::vector<SweepRange>& ranges) {
    if (std::exchange(ranges_, ranges) != ranges) {
        restart();
    }
}

void Sweeper::leave(State state) {
    session_.cancel(std::exchange(job_, 0));
    progress_.reset();
    pause_.stop();
    poll_.stop();
    state_ = state;
    emit changed();
}

void Sweeper::stop() {
    leave(State::Stopped);
}

void Sweeper::restart() {
    basis_ = basis();
    sweep_ = {};
    leave(ranges_.empty() || session_.document().isEmpty() ? State::Off : State::Running);
    if (state_ == State::Running) {
        pause_.start();
    }
}

void Sweeper::start() {
    const auto progress = progress_ = std::make_shared<Progress>();
    const auto work = [progress, ranges = ranges_](Evaluator& evaluator, const Device& device) {
        try {
            Sweep whole = runSweep(evaluator, ranges, device, [&](const Sweep& part) {
                if (const std::scoped_lock lock(progress->mutex); !progress->latest) {
                    progress->latest = part;
                }
            });
            const std::scoped_lock lock(progress->mutex);
            progress->latest = std::move(whole);
        } catch (const CardFailure&) {
            throw;
        } catch (const Error& error) {
            progress->error = error.what();
        }
    };
    job_ = session_.runInBackground(
        Priority::Sweep, "Sweeping", work,
        [progress, self = QPointer(this)](const Outcome& outcome) {
            if (self && self->progress_ == progress) {
                self->takeProgress();
                self->error_ = QString::fromStdString(progress->error + outcome.error);
                self->leave(outcome.status == Outcome::Cancelled ? State::Stopped
                            : self->error_.isEmpty()             ? State::Finished
                                                                 : State::Failed);
            }
        });
    poll_.start();
}

void Sweeper::takeProgress() {
    std::optional<Sweep> latest;
    {
        const std::scoped_lock lock(progress_->mutex);
        latest.swap(progress_->latest);
    }
    if (latest) {
        sweep_ = std::move(*latest);
        emit changed();
    }
}

} // namespace voxcaliper::ui
