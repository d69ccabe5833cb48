#pragma once

#include "kernels/runtime/grid.h"

#include <filesystem>
#include <vector>

/// How much memory this process may take: under Slurm or Docker, far less than the machine has.
namespace voxcaliper::platform {

struct MemoryLimit {
    Index bytes;
    /// What can still be taken under it.
    Index left;
};

/// Caps the memory that the whole process holds. Call it before any work starts.
void limitMemory(Index bytes);

/// The machine's own, and those of the cgroups, of `ulimit` and of `limitMemory`. `held` is what
/// the process has been granted in large blocks, which the system counts only once they are used.
std::vector<MemoryLimit> memoryLimits(Index held);

/// The folders of the process's memory cgroups that have a limit, of version 1 or 2. `root` holds
/// proc/ and sys/.
std::vector<std::filesystem::path> limitedCgroups(const std::filesystem::path& root);

MemoryLimit limitOfCgroup(const std::filesystem::path& folder);

} // namespace voxcaliper::platform
