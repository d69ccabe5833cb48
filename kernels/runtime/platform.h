#pragma once

#include "kernels/runtime/grid.h"

#include <filesystem>
#include <memory>
#include <string>

/// Everything that differs between operating systems.
namespace voxcaliper::platform {

/// The least of the `memoryLimits`.
Index totalMemory();

/// What can still be taken, less a reserve for threads, tables and the sentence that refuses.
Index availableMemory();

/// In MB or GB.
std::string bytesInWords(Index bytes);

/// Throws Error when the system cannot supply this much more memory.
void requireMemory(Index bytes);

/// Host memory aligned for any vector load. Throws Error when there is too little.
std::shared_ptr<void> allocate(Index bytes);

/// For the reserved room of a long list that is about to be filled.
void preferHugePages(void* memory, Index bytes);

/// Gives the system back the pages that lie free between small blocks that are still in use.
void releaseFreePages();

/// Waits until a file's or folder's contents are on the disk. Throws Error with the cause.
void flushToDisk(const std::filesystem::path& path);

bool errorOutputIsTerminal();

/// While it lives, whatever the process prints is discarded. The file libraries write their own
/// complaints to both streams, which would bury our one sentence and corrupt JSON.
class Silence {
public:
    Silence();
    ~Silence();
    Silence(const Silence&) = delete;
    Silence& operator=(const Silence&) = delete;

    /// Writes to the real standard error.
    void say(std::string_view text) const;

private:
    int output_;
    int errors_;
};

} // namespace voxcaliper::platform
