#include "engine/io/itk_io.h"
#include "engine/io/readers.h"

#include <libexif/exif-data.h>

#include <png.h>

#include <fmt/format.h>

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

/// Likewise, and its palette.
std::string walkPng(std::istream& file, Palette& palette) {
    constexpr Index longestExif = 1 << 16;
    std::string exif;
    file.ignore(8);
    for (std::string kind; kind != "IEND";) {
        const Index length = bigEndian(file, 4);
        kind = nextBytes(file, 4);
        if (kind == "eXIf" && length < longestExif) {
            exif = std::string(exifMark) + nextBytes(file, length);
        } else if (kind == "PLTE" && length <= 768 && length % 3 == 0) {
            palette.resize(length / 3);
            file.read(reinterpret_cast<char*>(palette.data()), length);
        } else {
            file.seekg(length, std::ios::cur);
        }
        if (bigEndian(file, 4); !file) {
            throw damagedData();
        }
    }
    return exif;
}

/// Of a palette PNG; empty for another. ITK gives none where a colour is transparent.
Buffer pngIndices(const std::filesystem::path& path) {
    png_image png{.version = PNG_IMAGE_VERSION};
    const std::unique_ptr<png_image, void (*)(png_image*)> closer(&png, png_image_free);
    if (png_image_begin_read_from_file(&png, path.c_str()) == 0 ||
        (png.format & PNG_FORMAT_FLAG_COLORMAP) == 0) {
        return {};
    }
    png.format = PNG_FORMAT_RGBA_COLORMAP;
    Buffer indices = Device().allocateBytes(Index{png.width} * png.height);
    std::array<std::uint32_t, 256> colours{};
    if (png_image_finish_read(&png, nullptr, indices.data(), 0, colours.data()) == 0) {
        throw damagedData();
    }
    return indices;
}

Index littleEndian(std::istream& file, int offset, int bytes) {
    std::uint32_t value = 0;
    file.seekg(offset).read(reinterpret_cast<char*>(&value), bytes);
    return value;
}

void checkBmp(std::istream& file, Index fileBytes) {
    const auto word = [&](int offset, int bytes) { return littleEndian(file, offset, bytes); };
    const bool isOldHeader = word(14, 4) == 12;
    const bool isRunLengthCoded = !isOldHeader && (word(30, 4) == 1 || word(30, 4) == 2);
    const Index bits = word(isOldHeader ? 24 : 28, 2);
    if (bits == 1 || bits == 4 || bits == 16) {
        throw Error(fmt::format("A {}-bit BMP is not supported; save it as PNG.", bits));
    }
    const auto side = [&](int axis) {
        return isOldHeader ? word(18 + 2 * axis, 2)
                           : std::abs(Index{static_cast<std::int32_t>(word(18 + 4 * axis, 4))});
    };
    checkSize({side(0), side(1), 1});
    const Index rowBytes = divideRoundingUp(side(0) * bits, 32) * 4;
    if (word(10, 4) + (isRunLengthCoded ? word(34, 4) : rowBytes * side(1)) > fileBytes) {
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
    checkTime(request.options.time, 1);
    const auto fileBytes = static_cast<Index>(file_size(request.path));
    std::ifstream file(request.path, std::ios::binary);
    if (format.id == FormatId::Bmp && formatInside(request.path) == &format) {
        checkBmp(file, fileBytes);
    }
    const itk::ImageIOBase::Pointer header = readHeader(format, request.path);
    // What ITK reports as a picture's spacing is its print density.
    Image image{.geometry = {.size = sizeOf(*header)}};
    const Index mostPixelsPerByte = format.id == FormatId::Png ? 8 * 1032 : 1024;
    if (voxelCount(image.geometry.size) > mostPixelsPerByte * fileBytes) {
        throw damagedData();
    }
    Palette palette = paletteOf(*header);
    std::string exif;
    if (format.id != FormatId::Bmp) {
        exif = format.id == FormatId::Png ? walkPng(file, palette) : walkJpeg(file);
    }
    if (const Buffer indices = format.id == FormatId::Png ? pngIndices(request.path) : Buffer()) {
        image.channels = channelsFrom(indices, {});
    } else {
        image = imageFrom(*header, image.geometry, decode(*header));
    }
    image.hasAlpha = image.channels.size() % 2 == 0;
    if (!palette.empty() && image.channels.size() == 1) {
        applyPalette(image, palette);
    }
    applyOrientation(image, orientationIn(exif));
    return {image, transparencyNotices(image)};
}

} // namespace voxcaliper::io
