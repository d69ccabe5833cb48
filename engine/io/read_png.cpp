#include "engine/io/pictures.h"

#include <png.h>
#include <zlib.h>

// With libpng itself. ITK shifts values down by the sBIT chunk, gives no indices where a palette
// has a transparent colour, and fills a cut-off picture with zeros.
namespace voxcaliper::io {

namespace {

class PngReader {
public:
    explicit PngReader(std::istream& file)
        : png_(png_create_read_struct(
              PNG_LIBPNG_VER_STRING, nullptr, [](png_struct*, const char*) { throw damagedData(); },
              [](png_struct*, const char*) {})),
          info_(png_create_info_struct(png_)) {
        png_set_read_fn(png_, &file, [](png_struct* png, png_byte* bytes, std::size_t count) {
            readExactly(*static_cast<std::istream*>(png_get_io_ptr(png)), bytes,
                        static_cast<Index>(count));
        });
    }
    ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;

    Size3 readSize() {
        png_read_info(png_, info_);
        return {png_get_image_width(png_, info_), png_get_image_height(png_, info_), 1};
    }

    /// Asks for a palette's indices, or else values of 8 or 16 bits. Returns stand-ins for them.
    std::vector<ChannelPtr> prepare() {
        if (hasPalette()) {
            png_set_packing(png_);
        } else {
            png_set_expand(png_);
        }
        png_set_swap(png_);
        passes_ = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);
        return standIns(type(), png_get_channels(png_, info_));
    }

    std::vector<ChannelPtr> readChannels(const Device& device) {
        const Index rows = png_get_image_height(png_, info_);
        const auto rowBytes = static_cast<Index>(png_get_rowbytes(png_, info_));
        const Buffer values = Device().allocateBytes(rows * rowBytes);
        for (Index row = 0; row < passes_ * rows; ++row) {
            device.checkpoint(static_cast<double>(row) / static_cast<double>(passes_ * rows));
            png_read_row(png_, values.data<png_byte>() + row % rows * rowBytes, nullptr);
        }
        png_read_end(png_, info_);
        return channelsFrom(values, type(), png_get_channels(png_, info_));
    }

    Palette palette() const {
        png_color* colours = nullptr;
        int count = 0;
        png_get_PLTE(png_, info_, &colours, &count);
        Palette palette(hasPalette() ? count : 0);
        for (std::size_t i = 0; i < palette.size(); ++i) {
            palette[i] = {colours[i].red, colours[i].green, colours[i].blue};
        }
        return palette;
    }

private:
    StoredType type() const { return {StoredType::Unsigned, png_get_bit_depth(png_, info_) / 8}; }
    bool hasPalette() const { return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE; }

    png_struct* png_;
    png_info* info_;
    int passes_ = 1;
};

/// It may follow the pixels, so this hops from chunk to chunk. A damaged one counts as none.
std::string exifOfPng(std::istream& file, Index fileBytes) {
    constexpr Index signatureBytes = 8;
    constexpr Index checksumBytes = 4;
    const auto bytesOf = [](const std::string& text) {
        return reinterpret_cast<const png_byte*>(text.data());
    };
    for (Index place = signatureBytes; place < fileBytes;) {
        const std::string start = nextBytes(file.seekg(place), 8);
        const Index length = png_get_uint_32(bytesOf(start));
        place += std::ssize(start) + length + checksumBytes;
        if (!file || start.ends_with("IEND") || place > fileBytes) {
            break;
        }
        if (start.ends_with("eXIf")) {
            const std::string chunk = "eXIf" + nextBytes(file, length);
            const std::string checksum = nextBytes(file, checksumBytes);
            if (crc32_z(0, bytesOf(chunk), chunk.size()) == png_get_uint_32(bytesOf(checksum))) {
                return std::string(exifMark) + chunk.substr(4);
            }
        }
    }
    return "";
}

} // namespace

StoredPicture openPng(const PictureSource& source) {
    constexpr Index mostPixelsPerByte = Index{8} * 1032;
    const std::unique_ptr<std::istream> file = source.open(false);
    if (nextBytes(*file, 4) != "\x89PNG") {
        throw Error("It is not a valid PNG file.");
    }
    PngReader reader(file->seekg(0));
    const Size3 size = reader.readSize();
    source.checkHolds(size, mostPixelsPerByte);
    const auto decode = [size](std::istream& bytes, const Device& device) {
        PngReader again(bytes);
        if (again.readSize() != size) {
            throw changedWhileRead();
        }
        again.prepare();
        return again.readChannels(device);
    };
    return {size, reader.prepare(), reader.palette(), exifOfPng(*file, source.bytes()), decode};
}

} // namespace voxcaliper::io
