#include "engine/io/completeness.h"

#include <gdcmReader.h>
#include <zlib.h>

#include <fstream>
#include <memory>
#include <utility>
#include <vector>

namespace voxcaliper::io {

bool holdsBytes(const std::filesystem::path& path, Index bytes) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    if (!file) {
        return false;
    }
    if (gzdirect(file.get()) != 0) {
        return std::cmp_greater_equal(std::filesystem::file_size(path), bytes);
    }
    std::vector<char> block(std::size_t{1} << 20);
    while (const std::size_t count = gzfread(block.data(), 1, block.size(), file.get())) {
        bytes -= static_cast<Index>(count);
    }
    int status = Z_OK;
    gzerror(file.get(), &status);
    return status == Z_OK && bytes <= 0;
}

bool isWholeJpeg(const std::filesystem::path& path) {
    constexpr int marker = 0xff;
    constexpr int startOfScan = 0xda;
    constexpr int endOfImage = 0xd9;
    std::ifstream file(path, std::ios::binary);
    file.ignore(2);
    // Header segments are skipped by their lengths, because a thumbnail has markers of its own.
    for (int kind = 0; file && kind != startOfScan;) {
        file.ignore(std::numeric_limits<std::streamsize>::max(), marker);
        do {
            kind = file.get();
        } while (kind == marker);
        const int high = file.get();
        file.ignore(std::max(0, high * 256 + file.get() - 2));
    }
    while (file.ignore(std::numeric_limits<std::streamsize>::max(), marker)) {
        if (file.peek() == endOfImage) {
            return true;
        }
    }
    return false;
}

bool isCutOffDicom(const std::filesystem::path& path) {
    constexpr std::uint32_t undefinedLength = 0xffffffff;
    constexpr std::uint32_t itemTag = 0xe000fffe;
    constexpr std::uint32_t closingTag = 0xe0ddfffe;
    std::ifstream file(path, std::ios::binary);
    const auto nextWord = [&file] {
        std::uint32_t word = 0;
        file.read(reinterpret_cast<char*>(&word), sizeof(word));
        return word;
    };
    // Skipping the pixel data leaves the stream just after its length.
    const gdcm::Tag pixelData(0x7fe0, 0x0010);
    gdcm::Reader header;
    header.SetStream(file);
    if (!header.ReadUpToTag(pixelData, {pixelData}) || !file.seekg(-4, std::ios::cur) ||
        nextWord() != undefinedLength) {
        return false;
    }
    std::uint32_t tag = nextWord();
    for (; tag == itemTag; tag = nextWord()) {
        file.seekg(nextWord(), std::ios::cur);
    }
    nextWord();
    return !file || tag != closingTag;
}

} // namespace voxcaliper::io
