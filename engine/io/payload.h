#pragma once

#include "kernels/runtime/device.h"

#include <filesystem>
#include <fstream>

struct z_stream_s;

namespace voxcaliper::io {

/// The bytes of a file from an offset on, unpacked as they are read if they are in a gzip or zlib
/// stream. Members throw Error where the data ends early or is damaged. ITK's readers instead fill
/// a cut-off file with zeros, and can neither show progress nor be cancelled.
class Payload {
public:
    Payload(const std::filesystem::path& path, Index offset, bool isDeflated, Device device);
    ~Payload();
    Payload(const Payload&) = delete;
    Payload& operator=(const Payload&) = delete;

    /// Refuses a payload that is shorter than `bytes` in all, before memory is spent on it.
    /// `isWhole` says that the file is known not to be cut off.
    void require(Index bytes, bool isWhole = false) const;
    void read(void* target, Index bytes);
    void skip(Index bytes);
    /// Goes on to the stream's checksum.
    void finish();

private:
    /// Fewer than asked for only at the end.
    Index readSome(char* target, Index bytes);

    std::filesystem::path path_;
    Index offset_;
    Index storedBytes_;
    Device device_;
    std::ifstream file_;
    std::vector<char> block_;
    /// Null for plain bytes.
    std::unique_ptr<z_stream_s> stream_;
    bool isAtChecksum_ = false;
};

} // namespace voxcaliper::io
