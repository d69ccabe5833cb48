#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper {

/// Limits the CPU path's threads for the whole process. Call it before any work starts.
void limitThreads(int count);
int threadCount();

/// Calls `body(begin, end)` on CPU threads for disjoint ranges that cover [0, count).
/// `voxelsEach` is the size of one element's work. It sizes the ranges, and the batches between
/// which the calling thread reports to the device's watcher.
void parallelFor(const Device& device, Index count, Index voxelsEach,
                 const std::function<void(Index, Index)>& body);

/// The most work in one launch, in simple voxels for each of the GPU's multiprocessors. It takes
/// milliseconds on a fast GPU, and stays far below a display's watchdog on a slow one.
constexpr Index usualLaunchVoxels = Index{1} << 24;

/// Replaces that for the whole process, so that tests can split small work.
void limitLaunches(Index voxelsPerMultiprocessor);

/// Calls `queue(part, begin, end)` for consecutive ranges that cover [0, count), each of which is
/// work for one launch, or else one element. Between two it waits for the device, so that the next
/// checkpoint can cancel the rest. Work that fits one launch is queued with no waiting.
void inLaunches(const Device& device, Index count, Index voxelsEach,
                const std::function<void(const Device&, Index, Index)>& queue);

} // namespace voxcaliper
