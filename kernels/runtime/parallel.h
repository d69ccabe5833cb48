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

} // namespace voxcaliper
