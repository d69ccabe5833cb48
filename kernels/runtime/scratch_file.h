#pragma once

#include "kernels/runtime/grid.h"

#include <atomic>
#include <filesystem>
#include <memory>
#include <span>

namespace voxcaliper::platform {

/// VOXCALIPER_SCRATCH, or else TMPDIR, or else /var/tmp.
std::filesystem::path scratchFolder();

/// Makes the folder unless it exists. Returns whether only this user can get into it.
bool makePrivateFolder(const std::filesystem::path& path);

/// The name, with what tells this user from others.
std::string nameOfOwn(const std::string& name);

/// Room in the scratch folder for what memory cannot hold. The file has no name, so nobody else can
/// open it and it goes with the process, however that ends. Any thread may use it, and members
/// throw Error.
class ScratchFile {
public:
    /// Refuses a disk that has less room than that.
    explicit ScratchFile(Index expectedBytes);
    /// Opens or makes one that does have a name, and outlives the process. Null where that fails,
    /// or where it is in use.
    static std::unique_ptr<ScratchFile> named(const std::filesystem::path& path);
    ~ScratchFile();
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;

    /// Returns where the bytes lie.
    Index append(std::span<const char> bytes);
    void read(Index offset, std::span<char> bytes) const;
    Index size() const { return size_; }

private:
    ScratchFile(int descriptor, Index size);
    [[noreturn]] void fail(const std::string& cause) const;

    std::filesystem::path folder_;
    int descriptor_ = -1;
    std::atomic<Index> size_ = 0;
};

} // namespace voxcaliper::platform
