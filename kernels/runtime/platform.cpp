#include "kernels/runtime/platform.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/spare_blocks.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace voxcaliper::platform {

namespace {

constexpr Index hugePageBytes = Index{2} << 20;
constexpr double bytesPerGigabyte = 1e9;

Index availableMemory() {
    std::ifstream table("/proc/meminfo");
    for (std::string word; table >> word;) {
        if (Index kibibytes = 0; word == "MemAvailable:" && table >> kibibytes) {
            return kibibytes * 1024;
        }
    }
    return totalMemory();
}

Error tooLittleMemory(Index bytes) {
    return Error{fmt::format("This needs {:.1f} GB of memory, and only {:.1f} GB is free.",
                             static_cast<double>(bytes) / bytesPerGigabyte,
                             static_cast<double>(availableMemory()) / bytesPerGigabyte)};
}

// The system would clear each large block anew, which costs as much as a pass over it.
#ifdef __SANITIZE_ADDRESS__
constexpr Index spareBytes = 0; // A use after release must show.
#else
constexpr Index spareBytes = Index{256} << 20;
#endif

} // namespace

Index totalMemory() {
    return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

void requireMemory(Index bytes) {
    if (bytes > availableMemory()) {
        throw tooLittleMemory(bytes);
    }
}

std::shared_ptr<void> allocate(Index bytes) {
    const bool isLarge = bytes >= 2 * hugePageBytes;
    static const auto spare = std::make_shared<SpareBlocks>(spareBytes, std::free);
    const auto release = [blocks = isLarge ? spare : nullptr, bytes](void* memory) {
        blocks ? blocks->keep(memory, bytes) : std::free(memory);
    };
    if (void* memory = isLarge ? spare->take(bytes) : nullptr) {
        return {memory, release};
    }
    if (isLarge) {
        requireMemory(bytes); // Linux would grant it, and kill the process on first use.
    }
    void* memory = nullptr;
    if (posix_memalign(&memory, isLarge ? hugePageBytes : 64, bytes) != 0) {
        throw tooLittleMemory(bytes);
    }
    if (isLarge) {
        madvise(memory, bytes, MADV_HUGEPAGE); // Faulting in small pages costs as much as a pass.
    }
    return {memory, release};
}

void releaseFreePages() {
    malloc_trim(0);
}

void flushToDisk(const std::filesystem::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    // EINVAL is how a file system says that it has nothing to flush.
    const int cause = file < 0 || (fsync(file) != 0 && errno != EINVAL) ? errno : 0;
    if (file >= 0) {
        close(file);
    }
    if (cause != 0) {
        throw Error(std::generic_category().message(cause) + ".");
    }
}

bool errorOutputIsTerminal() {
    return isatty(STDERR_FILENO) != 0;
}

Silence::Silence() : output_(dup(STDOUT_FILENO)), errors_(dup(STDERR_FILENO)) {
    std::fflush(nullptr);
    if (const int sink = open("/dev/null", O_WRONLY | O_CLOEXEC); sink >= 0) {
        dup2(sink, STDOUT_FILENO);
        dup2(sink, STDERR_FILENO);
        close(sink);
    }
}

Silence::~Silence() {
    std::fflush(nullptr);
    dup2(output_, STDOUT_FILENO);
    dup2(errors_, STDERR_FILENO);
    close(output_);
    close(errors_);
}

void Silence::say(std::string_view text) const {
    dprintf(errors_, "%s", std::string(text).c_str());
}

} // namespace voxcaliper::platform
