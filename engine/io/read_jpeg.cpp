#include "engine/io/pictures.h"

#include <cstdio>

#include <jpeglib.h>

// With libjpeg itself. ITK reads only from a path, and fills a cut-off picture with grey.
namespace voxcaliper::io {

namespace {

class JpegReader {
public:
    explicit JpegReader(std::istream& file) : file_(&file) {
        jpeg_.err = jpeg_std_error(&errors_);
        errors_.error_exit = [](j_common_ptr) { throw damagedData(); };
        errors_.output_message = [](j_common_ptr) {};
        jpeg_create_decompress(&jpeg_);
        jpeg_.client_data = this;
        jpeg_.src = &source_;
    }
    ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }
    JpegReader(const JpegReader&) = delete;
    JpegReader& operator=(const JpegReader&) = delete;

    Size3 readSize() {
        jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
        try {
            jpeg_read_header(&jpeg_, TRUE);
        } catch (const Error&) {
            throw Error("It is not a valid JPEG file.");
        }
        return {jpeg_.image_width, jpeg_.image_height, 1};
    }

    int channels() const { return isCmyk() ? 3 : jpeg_.num_components; }

    std::string exif() const {
        for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
            if (std::string block(marker->data, marker->data + marker->data_length);
                block.starts_with(exifMark)) {
                return block;
            }
        }
        return "";
    }

    std::vector<ChannelPtr> readChannels(const Device& device) {
        jpeg_start_decompress(&jpeg_);
        const Index width = jpeg_.output_width;
        const Index rows = jpeg_.output_height;
        const Buffer values = Device().allocateBytes(rows * width * channels());
        std::vector<JSAMPLE> inks(4 * width);
        for (Index row = 0; row < rows; ++row) {
            device.checkpoint(static_cast<double>(row) / static_cast<double>(rows));
            JSAMPLE* line = values.data<JSAMPLE>() + row * width * channels();
            JSAMPLE* target = isCmyk() ? inks.data() : line;
            jpeg_read_scanlines(&jpeg_, &target, 1);
            // The inks are stored inverted, as Adobe's programs write them.
            for (Index i = 0; isCmyk() && i < 3 * width; ++i) {
                line[i] = inks[i / 3 * 4 + i % 3] * inks[i / 3 * 4 + 3] / 255;
            }
        }
        return channelsFrom(values, {}, channels());
    }

private:
    bool isCmyk() const { return jpeg_.out_color_space == JCS_CMYK; }

    static boolean refill(j_decompress_ptr jpeg) {
        auto& own = *static_cast<JpegReader*>(jpeg->client_data);
        own.file_->read(reinterpret_cast<char*>(own.block_.data()), std::ssize(own.block_));
        own.source_.next_input_byte = own.block_.data();
        own.source_.bytes_in_buffer = own.file_->gcount();
        if (own.source_.bytes_in_buffer == 0) {
            throw damagedData();
        }
        return TRUE;
    }

    static void skip(j_decompress_ptr jpeg, long count) {
        jpeg_source_mgr& source = *jpeg->src;
        auto left = static_cast<std::size_t>(std::max(count, 0L));
        for (; left > source.bytes_in_buffer; refill(jpeg)) {
            left -= source.bytes_in_buffer;
        }
        source.next_input_byte += left;
        source.bytes_in_buffer -= left;
    }

    std::istream* file_;
    std::array<JOCTET, 8192> block_{};
    jpeg_error_mgr errors_{};
    jpeg_source_mgr source_{.init_source = [](j_decompress_ptr) {},
                            .fill_input_buffer = refill,
                            .skip_input_data = skip,
                            .resync_to_restart = jpeg_resync_to_restart,
                            .term_source = [](j_decompress_ptr) {}};
    jpeg_decompress_struct jpeg_{};
};

} // namespace

StoredPicture openJpeg(const PictureSource& source) {
    constexpr Index mostPixelsPerByte = 1024;
    const std::unique_ptr<std::istream> file = source.open(false);
    JpegReader reader(*file);
    const Size3 size = reader.readSize();
    source.checkHolds(size, mostPixelsPerByte);
    const auto decode = [size](std::istream& bytes, const Device& device) {
        JpegReader again(bytes);
        if (again.readSize() != size) {
            throw changedWhileRead();
        }
        return again.readChannels(device);
    };
    return {size, standIns({}, reader.channels()), {}, reader.exif(), decode};
}

} // namespace voxcaliper::io
