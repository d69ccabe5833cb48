#pragma once

#include <filesystem>
#include <string>

namespace voxcaliper::io {

constexpr std::string_view temporaryPrefix = ".voxcaliper-";

/// A new, empty, hidden file in a folder. Whatever has its name is removed when this goes.
class TemporaryPath {
public:
    /// Only its owner can read it, unless `permissions` says more; the umask still applies. Throws
    /// Error with the cause.
    TemporaryPath(const std::filesystem::path& folder, const std::string& ending,
                  std::filesystem::perms permissions = std::filesystem::perms::owner_read |
                                                       std::filesystem::perms::owner_write);
    ~TemporaryPath();
    TemporaryPath(const TemporaryPath&) = delete;
    TemporaryPath& operator=(const TemporaryPath&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// A hidden folder beside a target, which only its owner can enter, and only one process use. It
/// holds what a run that was killed has left. It is removed with all that it holds when this goes.
/// Members throw Error with the cause.
class StagingFolder {
public:
    explicit StagingFolder(std::filesystem::path target);
    ~StagingFolder();
    StagingFolder(const StagingFolder&) = delete;
    StagingFolder& operator=(const StagingFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    /// One of its entries becomes the target. What was there takes the entry's place.
    void moveIntoPlace(const std::filesystem::path& entry) const;

private:
    std::filesystem::path target_;
    std::filesystem::path path_;
    int lock_ = -1;
};

} // namespace voxcaliper::io
