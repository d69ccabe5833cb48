#include "engine/io/picture_parts.h"

#include "engine/io/base64.h"
#include "engine/io/opened_file.h"
#include "engine/io/pictures.h"

#include <png.h>

namespace voxcaliper::io {

Size3 storedSizeOf(const std::filesystem::path& path) {
    const Format* format = formatInside(path);
    if (format != nullptr && (format->id == FormatId::Png || format->id == FormatId::Jpeg)) {
        return (format->id == FormatId::Png ? openPng : openJpeg)({{path}}).size;
    }
    return open(path).header().geometry.size;
}

GreyPicture decodeBase64Png(std::string_view text) {
    constexpr Index mostPixelsPerByte = Index{8} * 1032; // Deflate's best, at a bit a pixel.
    const std::string bytes = fromBase64(text);
    const Index count = std::ssize(bytes);
    png_image png{.version = PNG_IMAGE_VERSION};
    const std::unique_ptr<png_image, void (*)(png_image*)> closer(&png, png_image_free);
    if (count > 0 && png_image_begin_read_from_memory(&png, bytes.data(), count) != 0 &&
        Index{png.width} * png.height <= mostPixelsPerByte * count) {
        GreyPicture picture{{png.width, png.height, 1}};
        picture.values.resize(voxelCount(picture.size));
        png.format = PNG_FORMAT_GRAY;
        if (png_image_finish_read(&png, nullptr, picture.values.data(), 0, nullptr) != 0) {
            return picture;
        }
    }
    throw Error("a mask that is not a PNG in base64");
}

} // namespace voxcaliper::io
