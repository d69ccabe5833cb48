#include "engine/graph/off_thread.h"

#include "kernels/runtime/error.h"

#include <atomic>
#include <future>

namespace voxcaliper {

void runOffThread(const Device& device, const std::function<void(const Device&)>& work) {
    std::atomic<double> progress = 0;
    std::atomic<bool> isCancelled = false;
    const Device watched = Device().watchedBy([&](double share) {
        progress = share;
        if (isCancelled) {
            throw Cancelled();
        }
    });
    std::future<void> running = std::async(std::launch::async, work, watched);
    while (running.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
        try {
            device.checkpoint(progress);
        } catch (const Cancelled&) {
            isCancelled = true;
        }
    }
    // Work that ended before it noticed the cancellation counts as done: a file may be in place.
    running.get();
}

} // namespace voxcaliper
