#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

/// What studies need of the operating system.
namespace voxcaliper {

/// Times are in nanoseconds since 1970. A missing file keeps the defaults.
struct FileState {
    std::int64_t bytes = -1;
    /// Of its contents. Copying can keep it, and programs can set it.
    std::int64_t changedAt = std::numeric_limits<std::int64_t>::min();
    /// When it was last written, renamed or linked, which nothing can set.
    std::int64_t touchedAt = 0;
    /// Its number in its file system.
    std::uint64_t number = 0;

    bool operator==(const FileState&) const = default;
};

FileState stateOf(const std::filesystem::path& file);

/// Numbered locks in one file, between processes and between the machines of a cluster. They end
/// with this object or its process. Where the file system has no locks, every one is free.
class FileLocks {
public:
    /// Throws Error with the cause.
    explicit FileLocks(const std::filesystem::path& file);
    ~FileLocks();
    FileLocks(const FileLocks&) = delete;
    FileLocks& operator=(const FileLocks&) = delete;

    /// False where another holds it.
    bool take(std::int64_t number) const;
    void release(std::int64_t number) const;
    /// Whether another holds any from `first` up to before `end`.
    bool isAnyHeld(std::int64_t first, std::int64_t end) const;

private:
    int descriptor_;
};

} // namespace voxcaliper
