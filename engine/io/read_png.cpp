#include "engine/io/payload.h"
#include "engine/io/pictures.h"

#include <png.h>

#include <fstream>

// With libpng itself. ITK shifts values down by the sBIT chunk, gives no indices where a palette
// has a transparent colour, and fills a cut-off picture with zeros.
namespace voxcaliper::io {

namespace {

class PngReader {
public:
    explicit PngReader(const Request& request)
        : file_(request.path, 0, Packing::None, {}),
          png_(png_create_read_struct(
              PNG_LIBPNG_VER_STRING, nullptr, [](png_struct*, const char*) { throw damagedData(); },
              [](png_struct*, const char*) {})),
          info_(png_create_info_struct(png_)) {
        file_.hashInto(digestOf(request.digests, request.path));
        png_set_read_fn(png_, &file_, [](png_struct* png, png_byte* bytes, std::size_t count) {
            static_cast<Payload*>(png_get_io_ptr(png))->read(bytes, static_cast<Index>(count));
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

    std::string exif() const {
        png_byte* bytes = nullptr;
        png_uint_32 count = 0;
        png_get_eXIf_1(png_, info_, &count, &bytes);
        return count == 0 ? "" : std::string(exifMark).append(bytes, bytes + count);
    }

private:
    StoredType type() const { return {StoredType::Unsigned, png_get_bit_depth(png_, info_) / 8}; }
    bool hasPalette() const { return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE; }

    Payload file_;
    png_struct* png_;
    png_info* info_;
    int passes_ = 1;
};

/// Hops from chunk to chunk, without reading them.
bool hasExifChunk(const std::filesystem::path& path) {
    constexpr Index signatureBytes = 8;
    constexpr Index checksumBytes = 4;
    std::ifstream file;
    file.rdbuf()->pubsetbuf(nullptr, 0);
    file.open(path, std::ios::binary);
    std::string start(8, ' ');
    for (Index skipped = signatureBytes;
         file.seekg(skipped, std::ios::cur).read(start.data(), std::ssize(start)) &&
         !start.ends_with("IEND");
         skipped = png_get_uint_32(reinterpret_cast<png_byte*>(start.data())) + checksumBytes) {
        if (start.ends_with("eXIf")) {
            return true;
        }
    }
    return false;
}

} // namespace

StoredPicture openPng(const Request& request) {
    constexpr Index mostPixelsPerByte = Index{8} * 1032;
    if (const Format* inside = formatInside(request.path);
        inside == nullptr || inside->id != FormatId::Png) {
        throw Error("It is not a valid PNG file.");
    }
    PngReader reader({request.path});
    Image image{.geometry = {.size = reader.readSize()}};
    checkPictureSize(image.geometry.size, request.path, mostPixelsPerByte);
    image.channels = reader.prepare();
    image.content = image.channels.size() >= 3 ? Content::Colour : Content::Intensity;
    const auto decode = [request, size = image.geometry.size](StoredPicture& picture) {
        PngReader again(request);
        if (again.readSize() != size) {
            throw Error("It changed while it was being read.");
        }
        again.prepare();
        picture.image.channels = again.readChannels(request.device);
        picture.exif = again.exif();
    };
    return {image, reader.palette(), reader.exif(), decode,
            reader.exif().empty() && hasExifChunk(request.path)};
}

} // namespace voxcaliper::io
