#pragma once

#include "kernels/runtime/device.h"

#include <filesystem>
#include <map>
#include <mutex>
#include <span>

struct evp_md_ctx_st;

namespace voxcaliper::io {

/// Hashes a file from the bytes that a reader takes from it anyway. It reads only what the reader
/// leaves out, so the order of reading affects the cost and never the hash.
class FileDigest {
public:
    explicit FileDigest(std::filesystem::path path);

    /// `bytes` lie at `offset` in the file.
    void add(Index offset, std::span<const char> bytes, const Device& device);
    Index hashedBytes() const { return hashedBytes_; }
    /// For a file that was hashed elsewhere.
    void set(std::string sha256) { sha256_ = std::move(sha256); }
    const std::string& finish(const Device& device);

private:
    /// Stops early at the file's end.
    void readUpTo(Index end, const Device& device);

    std::filesystem::path path_;
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
    Index hashedBytes_ = 0;
    std::string sha256_;
};

/// Those of one image's files.
class Digests {
public:
    /// Null while paused. Any thread may call it.
    FileDigest* of(const std::filesystem::path& path);
    void setPaused(bool isPaused) { isPaused_ = isPaused; }

    /// The same as `voxcaliper::sha256Of`.
    std::string sha256Of(const std::vector<std::filesystem::path>& files, const Device& device);

private:
    std::mutex mutex_;
    std::map<std::filesystem::path, FileDigest> files_;
    bool isPaused_ = false;
};

/// Null where nothing is being hashed.
inline FileDigest* digestOf(const std::shared_ptr<Digests>& digests,
                            const std::filesystem::path& path) {
    return digests ? digests->of(path) : nullptr;
}

} // namespace voxcaliper::io
