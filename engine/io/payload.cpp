#include "engine/io/payload.h"

#include "engine/io/readers.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>

#include <span>

namespace voxcaliper::io {

namespace {

constexpr Index blockBytes = Index{1} << 20;

} // namespace

class Payload::Unpacker {
public:
    explicit Unpacker(Packing packing) : isBzip2_(packing == Packing::Bzip2) { begin(); }
    ~Unpacker() { end(); }
    Unpacker(const Unpacker&) = delete;
    Unpacker& operator=(const Unpacker&) = delete;

    /// Returns how much of the room it filled.
    Index unpack(Payload& payload, std::span<char> room) {
        const Index wanted = std::ssize(room);
        while (!room.empty()) {
            if (waiting_.empty()) {
                waiting_ =
                    std::span(block_).first(payload.readStored(block_.data(), std::ssize(block_)));
            }
            if (isAtChecksum_) {
                // Another stream may follow; anything else is padding.
                if (waiting_.empty() || waiting_.front() != (isBzip2_ ? 'B' : '\x1f')) {
                    break;
                }
                end();
                begin();
            }
            const std::size_t before = waiting_.size() + room.size();
            const int status = isBzip2_ ? advance(bzip2_, room, BZ2_bzDecompress) : inflate(room);
            isAtChecksum_ =
                isBzip2_ ? status == BZ_STREAM_END
                         : status == ISAL_DECOMP_OK && deflate_.block_state == ISAL_BLOCK_FINISH;
            if (!isAtChecksum_ && (status != 0 || waiting_.size() + room.size() == before)) {
                throw damagedData();
            }
        }
        return wanted - std::ssize(room);
    }

private:
    void begin() {
        if (!isBzip2_) {
            isal_inflate_init(&deflate_);
        } else if (BZ2_bzDecompressInit(&bzip2_, 0, 0) != BZ_OK) {
            throw std::bad_alloc();
        }
    }
    int end() { return isBzip2_ ? BZ2_bzDecompressEnd(&bzip2_) : 0; }

    int inflate(std::span<char>& room) {
        if (deflate_.crc_flag == ISAL_DEFLATE) { // The stream has not begun.
            deflate_.crc_flag =
                !waiting_.empty() && waiting_.front() == '\x1f' ? ISAL_GZIP : ISAL_ZLIB;
        }
        return advance(deflate_, room, isal_inflate);
    }

    template <class Stream, class Step>
    int advance(Stream& stream, std::span<char>& room, Step step) {
        stream.next_in = reinterpret_cast<decltype(stream.next_in)>(waiting_.data());
        stream.avail_in = waiting_.size();
        stream.next_out = reinterpret_cast<decltype(stream.next_out)>(room.data());
        stream.avail_out = room.size();
        const int status = step(&stream);
        waiting_ = waiting_.last(stream.avail_in);
        room = room.last(stream.avail_out);
        return status;
    }

    bool isBzip2_;
    inflate_state deflate_{};
    bz_stream bzip2_{};
    std::vector<char> block_ = std::vector<char>(blockBytes / 16);
    std::span<char> waiting_;
    bool isAtChecksum_ = false;
};

Payload::Payload(const std::filesystem::path& path, Index offset, Packing packing, Device device)
    : offset_(offset), storedBytes_(static_cast<Index>(file_size(path)) - offset),
      packing_(packing), device_(std::move(device)), file_(path, std::ios::binary),
      unpacker_(packing == Packing::None ? nullptr : std::make_unique<Unpacker>(packing)) {
    file_.seekg(offset);
}

Payload::~Payload() = default;

void Payload::require(Index bytes) const {
    constexpr Index bestDeflateRatio = 1032;
    if (packing_ != Packing::Bzip2 && bytes > storedBytes_ * (unpacker_ ? bestDeflateRatio : 1)) {
        throw damagedData();
    }
}

Index Payload::readStored(char* target, Index bytes) {
    const Index offset = file_.tellg();
    const Index count = file_.read(target, bytes).gcount();
    if (digest_ != nullptr && count > 0) {
        digest_->add(offset, std::span(target, count), device_);
    }
    return count;
}

Index Payload::readSome(char* target, Index bytes) {
    const Index consumed = file_ ? Index{file_.tellg()} - offset_ : storedBytes_;
    device_.checkpoint(static_cast<double>(consumed) / static_cast<double>(storedBytes_ + 1));
    const Index count =
        unpacker_ ? unpacker_->unpack(*this, std::span(target, bytes)) : readStored(target, bytes);
    position_ += count;
    return count;
}

void Payload::read(void* target, Index bytes) {
    for (Index done = 0; done < bytes; done += blockBytes) {
        const Index wanted = std::min(blockBytes, bytes - done);
        if (readSome(static_cast<char*>(target) + done, wanted) != wanted) {
            throw damagedData();
        }
    }
}

void Payload::skipTo(Index position) {
    if (!unpacker_) {
        position_ = position;
        file_.seekg(offset_ + position);
    }
    std::vector<char> ignored(std::min(blockBytes, position - position_));
    while (position_ < position) {
        read(ignored.data(), std::min(blockBytes, position - position_));
    }
}

Index Payload::finish() {
    std::vector<char> ignored(unpacker_ ? blockBytes : 0);
    while (unpacker_ && readSome(ignored.data(), blockBytes) > 0) {
    }
    return unpacker_ ? position_ : storedBytes_;
}

} // namespace voxcaliper::io
