#include "engine/graph/scheduler.h"

#include "engine/data/kept_tiles.h"
#include "kernels/runtime/error.h"

#include <algorithm>
#include <ranges>

namespace voxcaliper {

Scheduler::Scheduler(Device device, Clock::duration settleTime)
    : device_(std::move(device)), settleTime_(settleTime), thread_([this] { serve(); }) {}

Scheduler::~Scheduler() {
    {
        const Lock lock(mutex_);
        isStopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

std::uint64_t Scheduler::submit(Job job) {
    const Lock lock(mutex_);
    if (job.priority == Priority::Preview) {
        waiting_.remove_if([](const Entry& old) { return old.job.priority == Priority::Preview; });
    }
    const auto firstLower = std::ranges::find_if(
        waiting_, [&](const Entry& other) { return other.job.priority < job.priority; });
    waiting_.insert(firstLower, {std::move(job), ++lastId_, Clock::now()});
    changed_.notify_all();
    return lastId_;
}

void Scheduler::cancel(std::uint64_t job) {
    const Lock lock(mutex_);
    for (std::list<Entry>* entries : {&waiting_, &running_}) {
        for (Entry& entry : *entries) {
            entry.isCancelled = entry.isCancelled || entry.id == job;
        }
    }
}

std::optional<Progress> Scheduler::progress(Clock::duration elapsed) const {
    const Lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (const Entry& entry : running_ | std::views::reverse) {
        if (now - entry.since >= elapsed) {
            return Progress{entry.id, entry.job.priority, entry.job.label, entry.finishedShare,
                            now - entry.since};
        }
    }
    return std::nullopt;
}

void Scheduler::waitUntilIdle() const {
    Lock lock(mutex_);
    changed_.wait(lock, [this] { return waiting_.empty() && running_.empty(); });
}

void Scheduler::serve() {
    Lock lock(mutex_);
    do {
        changed_.wait(lock, [this] { return isStopping_ || !waiting_.empty(); });
    } while (runNext(lock, std::nullopt));
}

bool Scheduler::runNext(Lock& lock, std::optional<Priority> above) {
    if (waiting_.empty() || waiting_.front().job.priority <= above) {
        return false;
    }
    running_.splice(running_.end(), waiting_, waiting_.begin());
    Entry& entry = running_.back();
    entry.since = Clock::now();
    lock.unlock();

    const Outcome outcome = attempt(entry);
    if (!above) { // Otherwise the tiles are those of the job that it has interrupted.
        kept_tiles::endJob(outcome.status == Outcome::Finished);
    }
    if (entry.job.done) {
        entry.job.done(outcome);
    }
    // What they captured may be slow to free, so it goes outside the lock.
    entry.job.work = nullptr;
    entry.job.done = nullptr;

    lock.lock();
    if (entry.job.priority == Priority::Preview) {
        lastPreviewGaveWay_ = outcome.status == Outcome::Cancelled && !entry.isCancelled;
    }
    running_.pop_back();
    changed_.notify_all();
    return true;
}

Outcome Scheduler::attempt(Entry& entry, bool isRetry) {
    try {
        checkpoint(entry, 0);
        entry.job.work(device_.watchedBy([&](double share) { checkpoint(entry, share); }));
        return {};
    } catch (const Cancelled&) {
        return {Outcome::Cancelled};
    } catch (const CardFailure& failure) {
        device_ = {};
        if (onCardFailure_) {
            onCardFailure_(failure.what());
        }
        return isRetry ? Outcome{Outcome::Failed, failure.what()} : attempt(entry, true);
    } catch (const std::bad_alloc&) {
        return {Outcome::Failed,
                "There is not enough memory. Close other programs, or crop the image."};
    } catch (const std::exception& failure) {
        return {Outcome::Failed, failure.what()};
    }
}

void Scheduler::checkpoint(Entry& entry, double finishedShare) {
    Lock lock(mutex_);
    entry.finishedShare = finishedShare;
    while (runNext(lock, entry.job.priority)) {
    }
    if (entry.isCancelled || (isStopping_ && !entry.job.outlivesShutdown) || givesWay(entry)) {
        throw Cancelled();
    }
}

bool Scheduler::givesWay(const Entry& entry) const {
    return entry.job.priority == Priority::Preview && !lastPreviewGaveWay_ && !waiting_.empty() &&
           waiting_.front().job.priority == Priority::Preview &&
           Clock::now() - waiting_.front().since >= settleTime_;
}

} // namespace voxcaliper
