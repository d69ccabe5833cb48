#include "engine/io/hashed_file.h"

namespace voxcaliper::io {

HashedFile::HashedFile(const std::filesystem::path& path, FileDigest* digest, const Device& device,
                       bool isBuffered)
    : std::istream(nullptr), bytes_(digest, device) {
    if (!isBuffered) {
        bytes_.pubsetbuf(nullptr, 0);
    }
    bytes_.open(path, std::ios::in | std::ios::binary);
    rdbuf(&bytes_);
    exceptions(badbit); // Or the stream would swallow a cancellation.
}

HashedFile::Bytes::int_type HashedFile::Bytes::underflow() {
    const int_type next = std::filebuf::underflow();
    if (digest_ != nullptr && next != traits_type::eof()) {
        digest_->add(pubseekoff(0, std::ios::cur), {gptr(), egptr()}, device_);
    }
    return next;
}

// A long read bypasses the buffer.
std::streamsize HashedFile::Bytes::xsgetn(char* target, std::streamsize wanted) {
    const Index count = std::filebuf::xsgetn(target, wanted);
    if (digest_ != nullptr && count > 0) {
        digest_->add(Index{pubseekoff(0, std::ios::cur)} - count, std::span(target, count),
                     device_);
    }
    return count;
}

} // namespace voxcaliper::io
