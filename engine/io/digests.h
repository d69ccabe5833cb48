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

/// Those of one image's files. Headers are read again, and so are these:
/// - an RT Structure Set, and DICOM that is deflated as a whole, which are all header;
/// - the strips or tiles of a TIFF page that lie out of order, and pages behind a gap of 64 MiB;
/// - a compressed array whose start is counted from its end, which must be found first.
class Digests {
public:
    /// Null while paused. Any thread may call it.
    FileDigest* of(const std::filesystem::path& path);
    void setPaused(bool isPaused) { isPaused_ = isPaused; }

    /// As `voxcaliper::sha256Of` describes. It reads only what has not been hashed yet.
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
