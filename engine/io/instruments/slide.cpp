#include "engine/data/tiles.h"
#include "engine/io/instruments/scenes.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>
#include <openslide/openslide.h>

#include <charconv>
#include <span>

// Whole slides, through OpenSlide.
namespace voxcaliper::io {

namespace slides {
namespace {

/// Any thread may read.
class Slide {
public:
    explicit Slide(const std::filesystem::path& path)
        : handle_(openslide_open(path.c_str()), openslide_close) {
        if (!handle_) {
            throw unsupported(
                "a slide of a kind that OpenSlide does not know, such as one in fluorescence");
        }
        check();
        const Rgb colour =
            colourOfHex(text(OPENSLIDE_PROPERTY_NAME_BACKGROUND_COLOR)).value_or(Rgb{1, 1, 1});
        std::ranges::transform(colour, background_.begin(),
                               [](double part) { return std::lround(255 * part); });
    }

    int levels() const { return openslide_get_level_count(handle_.get()); }

    Size3 sizeOf(int level) const {
        Size3 size{0, 0, 1};
        openslide_get_level_dimensions(handle_.get(), level, size.data(), &size[1]);
        return size;
    }

    /// 0 where it has none.
    double number(const char* name) const {
        const std::string_view own = text(name);
        double value = 0;
        std::from_chars(own.begin(), own.end(), value);
        return value;
    }

    /// Red, green and blue. What was not scanned gets the slide's background.
    void read(const Device& device, int level, const VoxelBox& box,
              const std::vector<char*>& channels) const {
        const Tiling blocks{box.size(), {512, 512, 1}};
        const double factor = openslide_get_level_downsample(handle_.get(), level);
        parallelFor(device, blocks.count(), voxelCount(blocks.shape), [&](Index begin, Index end) {
            for (Index number = begin; number < end; ++number) {
                const VoxelBox block = blocks.coreOf(number);
                const auto start = [&](int axis) {
                    return std::llround(static_cast<double>(box.low[axis] + block.low[axis]) *
                                        factor);
                };
                std::vector<std::uint32_t> pixels(voxelCount(block.size()));
                openslide_read_region(handle_.get(), pixels.data(), start(0), start(1), level,
                                      block.size()[0], block.size()[1]);
                check();
                for (Index row = 0; row < block.rows(); ++row) {
                    split(std::span(pixels).subspan(row * block.size()[0], block.size()[0]),
                          channels, linearIndex(box.size(), block.rowStart(row)));
                }
            }
        });
    }

private:
    std::string_view text(const char* name) const {
        const char* value = openslide_get_property_value(handle_.get(), name);
        return value != nullptr ? value : "";
    }

    void check() const {
        if (const char* cause = openslide_get_error(handle_.get())) {
            throw Error(
                fmt::format("It is damaged, or of a variant that cannot be read ({}).", cause));
        }
    }

    /// The colours come multiplied by their opacity.
    void split(std::span<const std::uint32_t> pixels, const std::vector<char*>& channels,
               Index first) const {
        for (int part = 0; part < 3; ++part) {
            std::ranges::transform(
                pixels, channels[part] + first,
                [shift = 16 - 8 * part, behind = background_[part]](std::uint32_t pixel) {
                    return static_cast<char>((pixel >> shift & 255) +
                                             (255 - (pixel >> 24)) * behind / 255);
                });
        }
    }

    std::unique_ptr<openslide_t, void (*)(openslide_t*)> handle_;
    std::array<std::uint32_t, 3> background_{};
};

StoredLevel levelOf(const std::shared_ptr<const Slide>& slide, int level) {
    return {slide->sizeOf(level), sharedByChannels([slide, level](const VoxelBox& box) {
                std::vector<Buffer> colours(3);
                std::vector<char*> targets(3);
                for (int part = 0; part < 3; ++part) {
                    colours[part] = Device().allocateBytes(voxelCount(box.size()));
                    targets[part] = colours[part].data<char>();
                }
                slide->read({}, level, box, targets);
                return colours;
            })};
}

} // namespace
} // namespace slides

std::vector<Scene> scenesOfSlide(const std::filesystem::path& path) {
    using namespace slides;
    const auto slide = std::make_shared<const Slide>(path);
    Scene scene{.image = {.geometry = {.size = slide->sizeOf(0)}, .content = Content::Colour},
                .channels = 3,
                .grain = {256, 256, 1}};
    scene.calibrate({slide->number(OPENSLIDE_PROPERTY_NAME_MPP_X),
                     slide->number(OPENSLIDE_PROPERTY_NAME_MPP_Y), 0});
    scene.fill = [slide](const Scene::Target& target) {
        slide->read(target.device, 0, {{}, slide->sizeOf(0)}, target.channels);
    };
    scene.levelsAt = [slide](int) {
        std::vector<StoredLevel> levels(slide->levels());
        std::ranges::generate(levels, [&, level = 0]() mutable { return levelOf(slide, level++); });
        return levels;
    };
    return {scene};
}

} // namespace voxcaliper::io
