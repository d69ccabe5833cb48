#include "engine/io/payload.h"

#include "engine/io/readers.h"

#include <zlib.h>

namespace voxcaliper::io {

namespace {

constexpr Index blockBytes = Index{1} << 20;

} // namespace

Payload::Payload(const std::filesystem::path& path, Index offset, bool isDeflated, Device device)
    : path_(path), offset_(offset), storedBytes_(static_cast<Index>(file_size(path)) - offset),
      device_(std::move(device)), file_(path, std::ios::binary) {
    file_.seekg(offset);
    if (isDeflated) {
        constexpr int gzipOrZlib = 32 + MAX_WBITS;
        block_.resize(blockBytes / 16);
        stream_ = std::make_unique<z_stream>();
        if (inflateInit2(stream_.get(), gzipOrZlib) != Z_OK) {
            throw std::bad_alloc();
        }
    }
}

Payload::~Payload() {
    inflateEnd(stream_.get());
}

void Payload::require(Index bytes, bool isWhole) const {
    constexpr Index bestDeflateRatio = 1032;
    if (bytes > storedBytes_ * (stream_ ? bestDeflateRatio : 1)) {
        throw damagedData();
    }
    if (!stream_ || isWhole || bytes < 32 * blockBytes) {
        return;
    }
    // A gzip file ends with its length. Only where that differs is it unpacked twice.
    std::uint32_t stated = 0;
    std::ifstream(path_, std::ios::binary)
        .seekg(-4, std::ios::end)
        .read(reinterpret_cast<char*>(&stated), sizeof(stated));
    if (Index{stated} != bytes % (Index{1} << 32)) {
        Payload(path_, offset_, true, device_.share(0, 0)).skip(bytes);
    }
}

Index Payload::readSome(char* target, Index bytes) {
    const Index consumed = file_ ? Index{file_.tellg()} - offset_ : storedBytes_;
    device_.checkpoint(static_cast<double>(consumed) / static_cast<double>(storedBytes_ + 1));
    if (!stream_) {
        return file_.read(target, bytes).gcount();
    }
    stream_->next_out = reinterpret_cast<Bytef*>(target);
    stream_->avail_out = bytes;
    while (stream_->avail_out > 0) {
        if (stream_->avail_in == 0) {
            stream_->next_in = reinterpret_cast<Bytef*>(block_.data());
            stream_->avail_in = file_.read(block_.data(), std::ssize(block_)).gcount();
        }
        if (isAtChecksum_) {
            // Another gzip member may follow; anything else is padding.
            if (stream_->avail_in == 0 || *stream_->next_in != 0x1f) {
                break;
            }
            inflateReset(stream_.get());
        }
        const int status = inflate(stream_.get(), Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END) {
            throw damagedData();
        }
        isAtChecksum_ = status == Z_STREAM_END;
    }
    return bytes - stream_->avail_out;
}

void Payload::read(void* target, Index bytes) {
    for (Index done = 0; done < bytes; done += blockBytes) {
        const Index wanted = std::min(blockBytes, bytes - done);
        if (readSome(static_cast<char*>(target) + done, wanted) != wanted) {
            throw damagedData();
        }
    }
}

void Payload::skip(Index bytes) {
    if (!stream_) {
        file_.seekg(bytes, std::ios::cur);
        return;
    }
    std::vector<char> ignored(std::min(blockBytes, bytes));
    for (; bytes > 0; bytes -= blockBytes) {
        read(ignored.data(), std::min(blockBytes, bytes));
    }
}

void Payload::finish() {
    std::vector<char> ignored(blockBytes);
    while (stream_ && readSome(ignored.data(), blockBytes) > 0) {
    }
}

} // namespace voxcaliper::io
