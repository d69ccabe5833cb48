#pragma once

#include "engine/io/digests.h"
#include "kernels/runtime/device.h"

#include <filesystem>
#include <fstream>

namespace voxcaliper::io {

/// Deflate is a gzip or zlib stream.
enum class Packing { None, Deflate, Bzip2 };

/// The bytes of a file from an offset on, unpacked as they are read. Members throw Error where the
/// data ends early or is damaged. ITK's readers instead fill a cut-off file with zeros, and can
/// neither show progress nor be cancelled.
class Payload {
public:
    Payload(const std::filesystem::path& path, Index offset, Packing packing, Device device);
    ~Payload();
    Payload(const Payload&) = delete;
    Payload& operator=(const Payload&) = delete;

    /// Refuses a file that is too short to hold `bytes` in all, however well they are packed.
    void require(Index bytes) const;
    void read(void* target, Index bytes);
    /// Of unpacked bytes.
    Index position() const { return position_; }
    /// Only forwards.
    void skipTo(Index position);
    /// Goes on to the end, where a stream has its checksum, and returns the whole length.
    Index finish();

    void reportTo(Device device) { device_ = std::move(device); }
    /// Null for none.
    void hashInto(FileDigest* digest) { digest_ = digest; }

private:
    class Unpacker;

    /// Fewer than asked for only at the end.
    Index readSome(char* target, Index bytes);
    /// Likewise, of the bytes as the file holds them.
    Index readStored(char* target, Index bytes);

    Index offset_;
    Index storedBytes_;
    Packing packing_;
    Device device_;
    std::ifstream file_;
    /// Null for plain bytes.
    std::unique_ptr<Unpacker> unpacker_;
    Index position_ = 0;
    FileDigest* digest_ = nullptr;
};

} // namespace voxcaliper::io
