#pragma once

#include "kernels/runtime/device.h"

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

namespace voxcaliper {

/// Lowest first. An interruption is for what must not wait for a preview that takes minutes.
enum class Priority { Study, Sweep, File, Preview, Interruption };

struct Outcome {
    enum Status { Finished, Cancelled, Failed };

    Status status = Finished;
    std::string error;
};

struct Job {
    Priority priority = Priority::Preview;
    /// Shown beside its progress.
    std::string label;
    /// Must reach the device's checkpoints often: there it yields to higher jobs and is cancelled.
    std::function<void(const Device&)> work;
    /// Called on the engine thread, unless a newer preview took the job's place before it began.
    std::function<void(const Outcome&)> done;
    /// Whether the scheduler's end waits for it instead of cancelling it.
    bool outlivesShutdown = false;
};

struct Progress {
    std::uint64_t job;
    Priority priority;
    std::string label;
    double finishedShare;
    std::chrono::steady_clock::duration elapsed;
};

/// The engine thread. Jobs run by priority and then in order, and none but a preview is dropped.
///
/// Only the newest preview waits. The one that is running goes on while requests keep coming, so a
/// drag shows results on the way. It gives way once the newest has stood for `settleTime`, but
/// never twice running, so that a halting drag cannot starve either.
class Scheduler {
public:
    using Clock = std::chrono::steady_clock;

    explicit Scheduler(Device device, Clock::duration settleTime = std::chrono::milliseconds(150));
    ~Scheduler();
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    /// After a CardFailure, `handler` gets its message on the engine thread. The job then starts
    /// again on the CPU, and all later ones run there. Call this before the first job.
    void onCardFailure(std::function<void(const std::string&)> handler) {
        onCardFailure_ = std::move(handler);
    }

    std::uint64_t submit(Job job);
    /// Does nothing for a job that has ended.
    void cancel(std::uint64_t job);

    /// Of the running job with the highest priority that has been at it for at least `elapsed`.
    std::optional<Progress> progress(Clock::duration elapsed = {}) const;
    void waitUntilIdle() const;

private:
    struct Entry {
        Job job;
        std::uint64_t id;
        /// When it was submitted, and then when it began.
        Clock::time_point since;
        double finishedShare = 0;
        bool isCancelled = false;
    };
    using Lock = std::unique_lock<std::mutex>;

    void serve();
    bool runNext(Lock& lock, std::optional<Priority> above);
    Outcome attempt(Entry& entry, bool isRetry = false);
    void checkpoint(Entry& entry, double finishedShare);
    bool givesWay(const Entry& entry) const;

    Device device_;
    std::function<void(const std::string&)> onCardFailure_;
    Clock::duration settleTime_;
    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    std::list<Entry> waiting_;
    /// A job that yields stays here, below the ones that run inside its checkpoint.
    std::list<Entry> running_;
    std::uint64_t lastId_ = 0;
    bool lastPreviewGaveWay_ = false;
    bool isStopping_ = false;
    std::thread thread_;
};

} // namespace voxcaliper
