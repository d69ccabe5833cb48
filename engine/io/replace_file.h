#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace voxcaliper::io {

/// Has `write` fill a hidden sibling that ends in `ending`, and then moves that over `path`.
/// Until then no other user can read it. Whatever fails, `path` is the whole old file or the whole
/// new one. Throws Error with one sentence that names the file and the cause.
void replaceFile(const std::filesystem::path& path, const std::string& ending,
                 const std::function<void(const std::filesystem::path&)>& write);

/// Likewise, for what a stream can take.
void replaceFile(const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& write);

/// Under any name.
bool isAmong(const std::filesystem::path& path, const std::vector<std::filesystem::path>& files);

/// Throws Error for an output that is among them.
void checkIsNoInput(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

/// Throws what `replaceFile` would for a path that cannot be a file.
void checkReplaceable(const std::filesystem::path& path);

} // namespace voxcaliper::io
