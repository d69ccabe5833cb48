#include "engine/io/hashed_file.h"
#include "engine/io/pictures.h"

#include <libexif/exif-data.h>

#include <sstream>

namespace voxcaliper::io {

namespace {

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

Index PictureSource::bytes() const {
    return static_cast<Index>(embedded ? embedded->size() : file_size(request.path));
}

std::unique_ptr<std::istream> PictureSource::open(bool isHashed) const {
    if (embedded) {
        return std::make_unique<std::istringstream>(*embedded);
    }
    FileDigest* digest = isHashed ? digestOf(request.digests, request.path) : nullptr;
    return std::make_unique<HashedFile>(request.path, digest, request.device, false);
}

void PictureSource::checkHolds(const Size3& size, Index mostPixelsPerByte) const {
    checkSize(size);
    if (voxelCount(size) > mostPixelsPerByte * bytes()) {
        throw damagedData();
    }
}

void readExactly(std::istream& file, void* target, Index count) {
    if (!file.read(static_cast<char*>(target), count)) {
        throw damagedData();
    }
}

std::string nextBytes(std::istream& file, Index count) {
    std::string bytes(count, '\0');
    file.read(bytes.data(), count);
    return bytes;
}

Reader openPicture(FormatId format, const PictureSource& source) {
    checkTime(source.request.options.time, 1);
    const StoredPicture stored = format == FormatId::Png    ? openPng(source)
                                 : format == FormatId::Jpeg ? openJpeg(source)
                                 : format == FormatId::Webp ? openWebp(source)
                                                            : openBmp(source);
    const int orientation = orientationIn(stored.exif);
    Image header{.geometry = {.size = stored.size},
                 .channels = stored.channels,
                 .content = stored.channels.size() >= 3 ? Content::Colour : Content::Intensity,
                 .hasAlpha = stored.channels.size() % 2 == 0};
    const auto read = [header, stored, source, orientation](Slab) {
        Image image = header;
        image.channels = stored.decode(*source.open(true), source.request.device);
        if (!stored.palette.empty()) {
            applyPalette(image, stored.palette);
        }
        applyOrientation(image, orientation);
        return Loaded{image, transparencyNotices(image)};
    };
    header.geometry = orientedGrid(header.geometry, orientation);
    // The entries that a picture uses decide whether it is grey or colour.
    return {.header = header, .read = read, .knowsChannels = isGreyRamp(stored.palette)};
}

} // namespace voxcaliper::io
