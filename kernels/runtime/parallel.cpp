#include "kernels/runtime/parallel.h"

#include "kernels/runtime/cuda_context.h"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <optional>

namespace voxcaliper {

namespace {

constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;
constexpr Index voxelsPerRange = Index{1} << 15;
constexpr Index rangesPerThreadAndBatch = 64;

std::atomic<Index> launchVoxels = usualLaunchVoxels;

} // namespace

void limitThreads(int count) {
    static std::optional<tbb::global_control> limit;
    limit.emplace(parallelism, count);
}

int threadCount() {
    return static_cast<int>(tbb::global_control::active_value(parallelism));
}

void parallelFor(const Device& device, Index count, Index voxelsEach,
                 const std::function<void(Index, Index)>& body) {
    const int threads = threadCount();
    const Index grain = divideRoundingUp(voxelsPerRange, voxelsEach);
    const Index batch = grain * rangesPerThreadAndBatch * threads;
    for (Index begin = 0; begin < count; begin += batch) {
        device.checkpoint(static_cast<double>(begin) / static_cast<double>(count));
        const Index end = std::min(count, begin + batch);
        if (threads == 1 || end - begin <= grain) {
            body(begin, end);
            continue;
        }
        using Range = tbb::blocked_range<Index>;
        tbb::parallel_for(Range(begin, end, grain),
                          [&](const Range& range) { body(range.begin(), range.end()); });
    }
}

void limitLaunches(Index voxelsPerMultiprocessor) {
    launchVoxels = voxelsPerMultiprocessor;
}

void inLaunches(const Device& device, Index count, Index voxelsEach,
                const std::function<void(const Device&, Index, Index)>& queue) {
    const Index multiprocessors = device.isCuda() ? device.cudaContext().multiprocessors() : 1;
    const Index most = divideRoundingUp(launchVoxels * multiprocessors, voxelsEach);
    if (count > 0 && count <= most) {
        queue(device, 0, count);
        return;
    }
    // Equal parts, since a small last one would leave the GPU idle.
    const Index parts = divideRoundingUp(count, most);
    const auto shareAt = [&](Index at) {
        return static_cast<double>(at) / static_cast<double>(count);
    };
    for (Index begin = 0, end = 0; begin < count; begin = end) {
        end = std::min(count, begin + divideRoundingUp(count, parts));
        if (begin > 0) {
            device.finish();
        }
        queue(device.share(shareAt(begin), shareAt(end)), begin, end);
    }
}

} // namespace voxcaliper
