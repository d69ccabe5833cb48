#include "engine/io/itk_io.h"
#include "engine/io/pictures.h"

#include <libexif/exif-data.h>

#include <fmt/format.h>

#include <fstream>

// ITK fills a cut-off picture with zeros, so a JPEG or BMP is first walked to its end.
namespace voxcaliper::io {

namespace {

constexpr auto anyLength = std::numeric_limits<std::streamsize>::max();
constexpr int jpegMarker = 0xff;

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

/// Goes to the first scan, and returns the EXIF block, if any.
std::string walkJpegHeader(std::istream& file) {
    constexpr int startOfScan = 0xda;
    std::string exif;
    file.ignore(2);
    // Header segments are skipped by their lengths, because a thumbnail has markers of its own.
    for (int kind = 0; file && kind != startOfScan;) {
        file.ignore(anyLength, jpegMarker);
        do {
            kind = file.get();
        } while (kind == jpegMarker);
        std::string segment = nextBytes(file, std::max<Index>(0, bigEndian(file, 2) - 2));
        if (exif.empty() && segment.starts_with(exifMark)) {
            exif = std::move(segment);
        }
    }
    if (!file) {
        throw damagedData();
    }
    return exif;
}

void checkJpegEnds(const std::filesystem::path& path, Index firstScan) {
    constexpr int endOfImage = 0xd9;
    std::ifstream file(path, std::ios::binary);
    // Most files end with the mark, which spares the walk.
    for (const Index start :
         {std::max(firstScan, static_cast<Index>(file_size(path)) - 2), firstScan}) {
        file.clear();
        file.seekg(start);
        while (file.ignore(anyLength, jpegMarker)) {
            if (file.peek() == endOfImage) {
                return;
            }
        }
    }
    throw damagedData();
}

Index littleEndian(std::istream& file, int offset, int bytes) {
    std::uint32_t value = 0;
    file.seekg(offset).read(reinterpret_cast<char*>(&value), bytes);
    return value;
}

struct BmpHeader {
    Size3 size;
    bool isTopDown;
    Index bits;
    bool isRunLengthCoded;
    Index paletteOffset;
    Index bytesPerColour;
    Index dataOffset;

    Index rowBytes() const { return divideRoundingUp(size[0] * bits, 32) * 4; }
};

BmpHeader readBmpHeader(std::istream& file, Index fileBytes) {
    const auto word = [&](int offset, int bytes) { return littleEndian(file, offset, bytes); };
    const bool isOld = word(14, 4) == 12;
    const auto side = [&](int axis) {
        return isOld ? word(18 + 2 * axis, 2)
                     : Index{static_cast<std::int32_t>(word(18 + 4 * axis, 4))};
    };
    const BmpHeader header{.size = {std::abs(side(0)), std::abs(side(1)), 1},
                           .isTopDown = side(1) < 0,
                           .bits = word(isOld ? 24 : 28, 2),
                           .isRunLengthCoded = !isOld && (word(30, 4) == 1 || word(30, 4) == 2),
                           .paletteOffset = 14 + word(14, 4),
                           .bytesPerColour = isOld ? 3 : 4,
                           .dataOffset = word(10, 4)};
    if (header.bits == 16 || (header.bits < 8 && header.isRunLengthCoded)) {
        throw Error(
            fmt::format("This kind of {}-bit BMP is not supported; save it as PNG.", header.bits));
    }
    checkSize(header.size);
    if (header.bits == 0 ||
        header.dataOffset +
                (header.isRunLengthCoded ? word(34, 4) : header.rowBytes() * header.size[1]) >
            fileBytes) {
        throw damagedData();
    }
    return header;
}

/// With several pixels to a byte, as in many masks. ITK reads none of these.
std::vector<ChannelPtr> readPackedBmp(const std::filesystem::path& path, const BmpHeader& header) {
    const auto [width, height, depth] = header.size;
    std::ifstream file(path, std::ios::binary);
    ImageDraft<std::uint8_t> indices({}, {.size = header.size});
    file.seekg(header.dataOffset);
    for (Index row = 0; row < height; ++row) {
        const std::string stored = nextBytes(file, header.rowBytes());
        std::uint8_t* line = indices.data() + (header.isTopDown ? row : height - 1 - row) * width;
        for (Index x = 0, bit = 0; x < width; ++x, bit += header.bits) {
            line[x] = static_cast<std::uint8_t>(stored[bit / 8] << bit % 8) >> (8 - header.bits);
        }
    }
    return std::move(indices).finish(Content::Intensity).channels;
}

Palette packedPaletteOf(std::istream& file, const BmpHeader& header) {
    Palette palette(1 << header.bits);
    file.seekg(header.paletteOffset);
    for (auto& colour : palette) {
        const std::string stored = nextBytes(file, header.bytesPerColour);
        std::reverse_copy(stored.begin(), stored.begin() + 3, colour.begin());
    }
    return palette;
}

StoredPicture openJpegOrBmp(const Format& format, const std::filesystem::path& path) {
    constexpr Index mostPixelsPerByte = 1024;
    std::ifstream file(path, std::ios::binary);
    if (format.id == FormatId::Bmp && formatInside(path) == &format) {
        const BmpHeader bmp = readBmpHeader(file, static_cast<Index>(file_size(path)));
        if (bmp.bits == 1 || bmp.bits == 2 || bmp.bits == 4) {
            return {.image = {{.size = bmp.size}, standIns({}, 1)},
                    .palette = packedPaletteOf(file, bmp),
                    .decode = [path, bmp](StoredPicture& picture) {
                        picture.image.channels = readPackedBmp(path, bmp);
                    }};
        }
    }
    const itk::ImageIOBase::Pointer header = readHeader(format, path);
    checkPictureSize(sizeOf(*header), path, mostPixelsPerByte);
    const bool isJpeg = format.id == FormatId::Jpeg;
    const std::string exif = isJpeg ? walkJpegHeader(file) : "";
    return {imageOf(*header), paletteOf(*header), exif,
            [header, path, isJpeg, firstScan = Index{file.tellg()}](StoredPicture& picture) {
                if (isJpeg) {
                    checkJpegEnds(path, firstScan);
                }
                picture.image.channels = decode(*header);
            }};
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

void checkPictureSize(const Size3& size, const std::filesystem::path& path,
                      Index mostPixelsPerByte) {
    checkSize(size);
    if (voxelCount(size) > mostPixelsPerByte * static_cast<Index>(file_size(path))) {
        throw damagedData();
    }
}

Reader openPicture(const Format& format, const Request& request) {
    checkTime(request.options.time, 1);
    StoredPicture stored =
        format.id == FormatId::Png ? openPng(request) : openJpegOrBmp(format, request.path);
    stored.image.hasAlpha = stored.image.channels.size() % 2 == 0;
    const auto read = [stored](Slab) {
        StoredPicture picture = stored;
        stored.decode(picture);
        Image& image = picture.image;
        if (!picture.palette.empty() && image.channels.size() == 1) {
            applyPalette(image, picture.palette);
        }
        applyOrientation(image, orientationIn(picture.exif));
        return Loaded{image, transparencyNotices(image)};
    };
    // The entries that a picture uses decide whether it is grey or colour.
    if (stored.hasLateExif || !isGreyRamp(stored.palette)) {
        return alreadyRead(read({}));
    }
    stored.image.geometry = orientedGrid(stored.image.geometry, orientationIn(stored.exif));
    return {stored.image, read};
}

} // namespace voxcaliper::io
