#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper {

/// Runs `work` on another thread and returns when it has. Meanwhile this thread keeps reaching the
/// device's checkpoints, so a job that reads or writes a file holds up no preview.
/// `work` gets the CPU, watched for progress and cancellation. What it throws is rethrown.
void runOffThread(const Device& device, const std::function<void(const Device&)>& work);

} // namespace voxcaliper
