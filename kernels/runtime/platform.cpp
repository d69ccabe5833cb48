#include "kernels/runtime/platform.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/memory_limits.h"
#include "kernels/runtime/spare_blocks.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace voxcaliper::platform {

namespace {

constexpr Index hugePageBytes = Index{2} << 20;
/// In large blocks that are in use.
std::atomic<Index> heldBytes = 0;

OutOfMemory tooLittleMemory(Index bytes) {

    return OutOfMemory{fmt::format(
        "This needs {} more memory, and only {} is free of the {} that the "
        "program may use.",
        bytesInWords(bytes), bytesInWords(availableMemory()), bytesInWords(totalMemory()))};
}

// The system would clear each large block anew, which costs as much as a pass over it.
#ifdef __SANITIZE_ADDRESS__
constexpr Index spareBytes = 0;           // A use after release must show.
constexpr std::size_t heapAlignment = 64; // So must one past the end.
#else
constexpr Index spareBytes = Index{256} << 20;
constexpr std::size_t heapAlignment = alignof(std::max_align_t);
#endif

/// It is aligned by hand. glibc cannot fit an aligned block where one of the same size was freed,
/// so a loop over tiles would grow by a tile's buffers each time that it keeps anything small.
std::shared_ptr<void> allocateSmall(Index bytes) {
    constexpr std::size_t alignment = 64;
    std::size_t room = bytes + alignment - heapAlignment;
    void* memory = nullptr;
    if (posix_memalign(&memory, heapAlignment, room) != 0) {
        throw tooLittleMemory(bytes);
    }
    void* first = memory;
    return {std::shared_ptr<void>(memory, std::free), std::align(alignment, bytes, first, room)};
}

} // namespace

Index totalMemory() {
    return std::ranges::min(memoryLimits(0), {}, &MemoryLimit::bytes).bytes;
}

Index availableMemory() {
    constexpr Index mostReserve = Index{128} << 20;
    const MemoryLimit least = std::ranges::min(memoryLimits(heldBytes), {}, &MemoryLimit::left);
    return std::max(least.left - std::min(least.bytes / 16, mostReserve), Index{0});
}

std::string bytesInWords(Index bytes) {
    const double megabytes = static_cast<double>(bytes) / 1e6;
    return megabytes < 1000 ? fmt::format("{:.0f} MB", megabytes)
                            : fmt::format("{:.1f} GB", megabytes / 1000);
}

void requireMemory(Index bytes) {
    if (bytes <= availableMemory()) {
        return;
    }
    releaseFreePages();
    if (bytes > availableMemory()) {
        throw tooLittleMemory(bytes);
    }
}

std::shared_ptr<void> allocate(Index bytes) {
    if (bytes < 2 * hugePageBytes) {
        return allocateSmall(bytes);
    }
    static const auto spare =
        std::make_shared<SpareBlocks>(std::min(spareBytes, totalMemory() / 32), std::free);
    // Two threads must not both be granted the last free memory.
    static std::mutex granting;
    const std::scoped_lock lock(granting);
    void* memory = spare->take(bytes);
    if (memory == nullptr) {
        requireMemory(bytes); // Linux would grant it, and kill the process on first use.
        if (posix_memalign(&memory, hugePageBytes, bytes) != 0) {
            throw tooLittleMemory(bytes);
        }
        madvise(memory, bytes, MADV_HUGEPAGE); // Faulting in small pages costs as much as a pass.
    }
    heldBytes += bytes;
    return {memory, [blocks = spare, bytes](void* block) {
                heldBytes -= bytes;
                blocks->keep(block, bytes);
            }};
}

void preferHugePages(void* memory, Index bytes) {
    if (auto room = static_cast<std::size_t>(bytes);
        std::align(hugePageBytes, hugePageBytes, memory, room) != nullptr) {
        madvise(memory, room / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
    }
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
