#pragma once

#include "engine/io/json.h"
#include "kernels/runtime/child_process.h"

/// The Python processes that run plug-ins; app/python/voxcaliper/host.py is their side. Any thread
/// may call these. They keep reaching the device's checkpoints, and throw Error, with the end of
/// what the process printed, where it cannot start or has died.
namespace voxcaliper::plugins {

/// Ends the processes that there are, and returns what a new one has found.
Json restartHosts(const Device& device);

/// A process is kept for the next request, with whatever it has loaded. Cancelling interrupts it,
/// and kills it if that does not help.
Json askHost(const Json& request, const platform::MemoryFile& arrays, const Device& device);

} // namespace voxcaliper::plugins
