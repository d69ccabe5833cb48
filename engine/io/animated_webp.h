#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

struct WebPAnimEncoder;

namespace voxcaliper::io {

/// A film that loops. Its members throw Error.
class AnimatedWebp {
public:
    AnimatedWebp(int width, int height);

    /// Rows of red, green, blue and an unused byte, with no gaps.
    void add(const std::uint8_t* pixels, int milliseconds);
    void write(const std::filesystem::path& path);

private:
    int width_;
    int height_;
    int elapsedMs_ = 0;
    std::shared_ptr<WebPAnimEncoder> encoder_;
};

} // namespace voxcaliper::io
