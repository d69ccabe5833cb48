#include "engine/io/pictures.h"

#include <webp/decode.h>
#include <webp/mux.h>

namespace voxcaliper::io {

namespace {

std::string exifOfWebp(const WebPData& data) {
    const std::unique_ptr<WebPMux, void (*)(WebPMux*)> parts(WebPMuxCreate(&data, 0),
                                                             WebPMuxDelete);
    WebPData chunk{};
    if (!parts || WebPMuxGetChunk(parts.get(), "EXIF", &chunk) != WEBP_MUX_OK) {
        return {};
    }
    const std::string exif(reinterpret_cast<const char*>(chunk.bytes), chunk.size);
    return exif.starts_with(exifMark) ? exif : std::string(exifMark) + exif;
}

} // namespace

StoredPicture openWebp(const PictureSource& source) {
    const auto bytes =
        std::make_shared<const std::string>(nextBytes(*source.open(false), source.bytes()));
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes->data()), bytes->size()};
    WebPBitstreamFeatures features{};
    if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK) {
        throw damagedData();
    }
    if (features.has_animation != 0) {
        throw Error("It is an animated WebP; save its frames as pictures.");
    }
    const Size3 size{features.width, features.height, 1};
    const int samples = features.has_alpha != 0 ? 4 : 3;
    const auto decode = [bytes, data, size, samples](std::istream&, const Device&) {
        const Buffer values = Device().allocateBytes(voxelCount(size) * samples);
        if ((samples == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
                data.bytes, data.size, values.data<std::uint8_t>(), values.bytes(),
                static_cast<int>(size[0] * samples)) == nullptr) {
            throw damagedData();
        }
        return channelsFrom(values, {}, samples);
    };
    return {size, standIns({}, samples), {}, exifOfWebp(data), decode};
}

} // namespace voxcaliper::io
