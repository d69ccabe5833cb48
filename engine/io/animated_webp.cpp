#include "engine/io/animated_webp.h"

#include "engine/io/replace_file.h"
#include "kernels/runtime/error.h"

#include <webp/encode.h>
#include <webp/mux.h>

namespace voxcaliper::io {

namespace {

void checkWebp(int hasWorked) {
    if (hasWorked == 0) {
        throw Error("The movie is too large for WebP, or for the memory. Make it narrower.");
    }
}

} // namespace

AnimatedWebp::AnimatedWebp(int width, int height) : width_(width), height_(height) {
    WebPAnimEncoderOptions options;
    checkWebp(WebPAnimEncoderOptionsInit(&options));
    options.kmax = 1; // Whole frames: they take half the time, and leave no ghosts of the last.
    encoder_ = {WebPAnimEncoderNew(width, height, &options), WebPAnimEncoderDelete};
    checkWebp(encoder_ ? 1 : 0);
}

void AnimatedWebp::add(const std::uint8_t* pixels, int milliseconds) {
    WebPConfig config;
    checkWebp(WebPConfigPreset(&config, WEBP_PRESET_PICTURE, 90));
    config.method = 2;
    WebPPicture picture;
    checkWebp(WebPPictureInit(&picture));
    const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> owner(&picture, WebPPictureFree);
    picture.width = width_;
    picture.height = height_;
    picture.use_argb = 1;
    checkWebp(WebPPictureImportRGBX(&picture, pixels, 4 * width_));
    checkWebp(WebPAnimEncoderAdd(encoder_.get(), &picture, elapsedMs_, &config));
    elapsedMs_ += milliseconds;
}

void AnimatedWebp::write(const std::filesystem::path& path) {
    WebPData data{};
    const std::unique_ptr<WebPData, decltype(&WebPDataClear)> owner(&data, WebPDataClear);
    checkWebp(WebPAnimEncoderAdd(encoder_.get(), nullptr, elapsedMs_, nullptr));
    checkWebp(WebPAnimEncoderAssemble(encoder_.get(), &data));
    replaceFile(path, [&](std::ostream& file) {
        file.write(reinterpret_cast<const char*>(data.bytes),
                   static_cast<std::streamsize>(data.size));
    });
}

} // namespace voxcaliper::io
