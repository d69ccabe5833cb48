#pragma once

#include "kernels/runtime/device.h"
#include "kernels/runtime/error.h"

#include <filesystem>
#include <span>

/// Bytes whose offsets and sizes come from a file, and so are checked before they are used.
namespace voxcaliper::io {

/// Any thread may read. Members throw Error for what lies beyond its end.
class BinaryFile {
public:
    explicit BinaryFile(const std::filesystem::path& path);
    ~BinaryFile();
    BinaryFile(const BinaryFile&) = delete;
    BinaryFile& operator=(const BinaryFile&) = delete;

    Index size() const { return size_; }
    void require(Index offset, Index bytes) const;
    std::string bytesAt(Index offset, Index bytes) const;
    /// Likewise, but it refuses more than a header needs.
    std::string metadataAt(Index offset, Index bytes) const;

private:
    int descriptor_;
    Index size_;
};

constexpr Index mostMetadataBytes = Index{256} << 20;

Error damagedHeader();

/// Takes little-endian values in turn. Members throw Error where the bytes run out.
struct ByteCursor {
    std::string_view rest;

    std::string_view take(Index bytes);

    template <class T>
    T next() {
        T value{};
        take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
        return value;
    }
};

template <class T>
T valueIn(std::string_view bytes, Index offset) {
    ByteCursor cursor{bytes};
    cursor.take(offset);
    return cursor.next<T>();
}

/// Each returns how many bytes it has written, and throws Error for damage or too little room.
Index unpackDeflate(std::string_view packed, std::span<char> target);
Index unpackZstd(std::string_view packed, std::span<char> target);
Index unpackBlosc(std::string_view packed, std::span<char> target);

/// Copies `count` values of so many bytes, which lie `stride` bytes apart, into a row.
void gatherRow(const char* first, Index stride, Index count, int bytes, char* row);

} // namespace voxcaliper::io
