#include "engine/io/instruments/binary_file.h"

#include "engine/io/readers.h"

#include <blosc.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>
#include <zstd.h>

#include <cstring>

namespace voxcaliper::io {

BinaryFile::BinaryFile(const std::filesystem::path& path)
    : size_(static_cast<Index>(std::filesystem::file_size(path))) {
    descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) {
        throw systemError();
    }
}

BinaryFile::~BinaryFile() {
    ::close(descriptor_);
}

void BinaryFile::require(Index offset, Index bytes) const {
    if (offset < 0 || bytes < 0 || offset > size_ || bytes > size_ - offset) {
        throw damagedData();
    }
}

std::string BinaryFile::bytesAt(Index offset, Index bytes) const {
    require(offset, bytes);
    std::string all(bytes, '\0');
    for (Index done = 0; done < bytes;) {
        const Index got = ::pread(descriptor_, all.data() + done, bytes - done, offset + done);
        if (got <= 0) {
            throw got == 0 ? changedWhileRead() : systemError();
        }
        done += got;
    }
    return all;
}

std::string BinaryFile::metadataAt(Index offset, Index bytes) const {
    if (bytes > mostMetadataBytes) {
        throw damagedHeader();
    }
    return bytesAt(offset, bytes);
}

Error damagedHeader() {
    return Error{"Its header is damaged or cut short; copy or export the file again."};
}

std::string_view ByteCursor::take(Index bytes) {
    if (bytes < 0 || bytes > std::ssize(rest)) {
        throw damagedHeader();
    }
    const std::string_view taken = rest.substr(0, bytes);
    rest.remove_prefix(bytes);
    return taken;
}

Index unpackDeflate(std::string_view packed, std::span<char> target) {
    if (std::max(packed.size(), target.size()) > UINT32_MAX) {
        throw damagedData();
    }
    const auto stream = std::make_unique_for_overwrite<inflate_state>();
    isal_inflate_init(stream.get());
    stream->crc_flag = packed.starts_with("\x1f\x8b") ? ISAL_GZIP : ISAL_ZLIB;
    stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));
    stream->avail_in = static_cast<std::uint32_t>(packed.size());
    stream->next_out = reinterpret_cast<std::uint8_t*>(target.data());
    stream->avail_out = static_cast<std::uint32_t>(target.size());
    if (isal_inflate(stream.get()) != ISAL_DECOMP_OK || stream->block_state != ISAL_BLOCK_FINISH) {
        throw damagedData();
    }
    return stream->total_out;
}

Index unpackZstd(std::string_view packed, std::span<char> target) {
    const std::size_t made =
        ZSTD_decompress(target.data(), target.size(), packed.data(), packed.size());
    if (ZSTD_isError(made) != 0) {
        throw damagedData();
    }
    return static_cast<Index>(made);
}

Index unpackBlosc(std::string_view packed, std::span<char> target) {
    std::size_t stated = 0;
    const int made = blosc_cbuffer_validate(packed.data(), packed.size(), &stated) == 0
                         ? blosc_decompress_ctx(packed.data(), target.data(), target.size(), 1)
                         : -1;
    if (made < 0) {
        throw damagedData();
    }
    return made;
}

void gatherRow(const char* first, Index stride, Index count, int bytes, char* row) {
    if (stride == bytes) {
        std::memcpy(row, first, count * bytes);
        return;
    }
    if (stride == 0 && std::count(first, first + bytes, *first) == bytes) {
        std::memset(row, *first, count * bytes);
        return;
    }
    for (Index i = 0; i < count; ++i) {
        std::memcpy(row + i * bytes, first + i * stride, bytes);
    }
}

} // namespace voxcaliper::io
