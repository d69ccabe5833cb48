#include "engine/io/itk_io.h"
#include "engine/io/readers.h"

#include <libexif/exif-data.h>

#include <fstream>

// ITK fills a cut-off picture with zeros, so each file is first walked to its end.
namespace voxcaliper::io {

namespace {

constexpr std::string_view exifMark{"Exif\0\0", 6};
constexpr auto anyLength = std::numeric_limits<std::streamsize>::max();

Index bigEndian(std::istream& file, int bytes) {
    Index value = 0;
    while (bytes-- > 0) {
        value = value << 8 | (file.get() & 0xff);
    }
    return value;
}

std::string nextBytes(std::istream& file, Index count) {
    std::string bytes(count, '\0');
    file.read(bytes.data(), count);
    return bytes;
}

/// Returns its EXIF block, if any.
std::string walkJpeg(std::istream& file) {
    constexpr int marker = 0xff;
    constexpr int startOfScan = 0xda;
    constexpr int endOfImage = 0xd9;
    std::string exif;
    file.ignore(2);
    // Header segments are skipped by their lengths, because a thumbnail has markers of its own.
    for (int kind = 0; file && kind != startOfScan;) {
        file.ignore(anyLength, marker);
        do {
            kind = file.get();
        } while (kind == marker);
        std::string segment = nextBytes(file, std::max<Index>(0, bigEndian(file, 2) - 2));
        if (exif.empty() && segment.starts_with(exifMark)) {
            exif = std::move(segment);
        }
    }
    while (file.ignore(anyLength, marker)) {
        if (file.peek() == endOfImage) {
            return exif;
        }
    }
    throw damagedData();
}

/// Likewise.
std::string walkPng(std::istream& file) {
    constexpr Index longestExif = 1 << 16;
    std::string exif;
    file.ignore(8);
    for (std::string kind; kind != "IEND";) {
        const Index length = bigEndian(file, 4);
        kind = nextBytes(file, 4);
        if (kind == "eXIf" && length < longestExif) {
            exif = std::string(exifMark) + nextBytes(file, length);
        } else {
            file.seekg(length, std::ios::cur);
        }
        if (bigEndian(file, 4); !file) {
            throw damagedData();
        }
    }
    return exif;
}

void checkBmp(std::istream& file, const Size3& size, Index fileBytes) {
    const auto word = [&](int offset, int bytes) {
        std::uint32_t value = 0;
        file.seekg(offset).read(reinterpret_cast<char*>(&value), bytes);
        return Index{value};
    };
    const bool isOldHeader = word(14, 4) == 12;
    const bool isRunLengthCoded = !isOldHeader && (word(30, 4) == 1 || word(30, 4) == 2);
    const Index rowBytes = divideRoundingUp(size[0] * word(isOldHeader ? 24 : 28, 2), 32) * 4;
    if (word(10, 4) + (isRunLengthCoded ? word(34, 4) : rowBytes * size[1]) > fileBytes) {
        throw damagedData();
    }
}

int orientationIn(const std::string& exif) {
    const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()), exif.size()),
        exif_data_unref);
    const ExifEntry* entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    return entry != nullptr && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
               ? exif_get_short(entry->data, exif_data_get_byte_order(data.get()))
               : 1;
}

} // namespace

Loaded readPicture(const Format& format, const Request& request) {
    const itk::ImageIOBase::Pointer header = readHeader(format, request.path);
    checkTime(request.options.time, 1);
    // What ITK reports as a picture's spacing is its print density.
    const Geometry grid{.size = sizeOf(*header)};
    const auto fileBytes = static_cast<Index>(file_size(request.path));
    const Index mostPixelsPerByte = format.id == FormatId::Png ? 8 * 1032 : 1024;
    if (voxelCount(grid.size) > mostPixelsPerByte * fileBytes) {
        throw damagedData();
    }
    std::ifstream file(request.path, std::ios::binary);
    std::string exif;
    if (format.id == FormatId::Bmp) {
        checkBmp(file, grid.size, fileBytes);
    } else {
        exif = format.id == FormatId::Png ? walkPng(file) : walkJpeg(file);
    }
    Image image = imageFrom(*header, grid, decode(*header));
    image.hasAlpha = image.channels.size() % 2 == 0;
    if (const auto palette = paletteOf(*header); !palette.empty()) {
        applyPalette(image, palette);
    }
    applyOrientation(image, orientationIn(exif));
    return {image, transparencyNotices(image)};
}

} // namespace voxcaliper::io
