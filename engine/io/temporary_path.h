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

} // namespace voxcaliper::io
