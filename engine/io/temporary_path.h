#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <random>

namespace voxcaliper::io {

constexpr std::string_view temporaryPrefix = ".voxcaliper-";

/// A hidden name in a folder. Whatever has that name is removed when this goes.
class TemporaryPath {
public:
    TemporaryPath(const std::filesystem::path& folder, const std::string& ending)
        : path_(folder /
                fmt::format("{}{:08x}{}", temporaryPrefix, std::random_device()(), ending)) {}
    ~TemporaryPath() {
        std::error_code ignored;
        std::filesystem::remove(path_, ignored);
    }
    TemporaryPath(const TemporaryPath&) = delete;
    TemporaryPath& operator=(const TemporaryPath&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace voxcaliper::io
