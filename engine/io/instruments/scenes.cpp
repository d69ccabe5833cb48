#include "engine/io/instruments/scenes.h"

#include "engine/io/instruments/binary_file.h"
#include "engine/io/json.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace voxcaliper::io {

namespace scene_reading {
namespace {

Image headerOf(const Scene& scene) {
    (scene.levelsAt ? checkChunkedSize : checkSize)(scene.image.geometry.size);
    bytesFor({1, 1, 1}, scene.channels, scene.image.timepoints, scene.type);
    Image header = scene.image;
    header.channels = standIns(scene.type, scene.channels);
    if (header.content != Content::Intensity || std::ssize(header.channelNames) != scene.channels) {
        header.channelNames.clear();
    }
    if (header.channelColours.size() != header.channelNames.size() || scene.channels == 1) {
        header.channelColours.clear();
    }
    return header;
}

Image read(const Scene& scene, int time, Slab slab, const Device& device) {
    Image image = headerOf(scene);
    image.geometry.size[2] = slab.count;
    platform::requireMemory(bytesFor(image.geometry.size, scene.channels, 1, scene.type));
    std::vector<Buffer> buffers;
    Scene::Target target{time, slab, {}, device};
    for (Index channel = 0; channel < scene.channels; ++channel) {
        buffers.push_back(Device().allocateBytes(bytesFor(image.geometry.size, 1, 1, scene.type)));
        target.channels.push_back(buffers.back().data<char>());
    }
    scene.fill(target);
    std::ranges::transform(buffers, image.channels.begin(), [&](const Buffer& values) {
        return channelsFrom(values, scene.type).front();
    });
    unifyTypes(image.channels);
    return image;
}

std::vector<std::filesystem::path> filesOf(const Scene& scene, const Request& request) {
    std::any own;
    std::any& kept = request.options.keptOverTime ? *request.options.keptOverTime : own;
    if (!kept.has_value()) {
        kept = scene.files ? scene.files() : std::vector{request.path};
    }
    return std::any_cast<std::vector<std::filesystem::path>>(kept);
}

std::vector<Series> seriesOf(const std::vector<Scene>& scenes) {
    std::vector<Series> all;
    all.reserve(scenes.size());
    for (const Scene& scene : scenes) {
        const bool isLabels = scene.image.content == Content::Labels;
        all.push_back({.description = asUtf8(scene.name),
                       .modality = isLabels ? "Labels" : "Image",
                       .size = scene.image.geometry.size,
                       .isSegmentation = isLabels});
    }
    return all;
}

} // namespace
} // namespace scene_reading

void Scene::calibrate(const Vec3& spacing) {
    Geometry& grid = image.geometry;
    const auto isKnown = [&](int axis) { return spacing[axis] > 1e-9 && spacing[axis] < 1e12; };
    for (int axis = 0; axis < 3 && isKnown(0) && isKnown(1); ++axis) {
        grid.spacingIsKnown[axis] = isKnown(axis) && (axis < 2 || grid.isVolume());
        grid.spacing[axis] = grid.spacingIsKnown[axis] ? spacing[axis] : 1;
        grid.unit = "um";
    }
}

void Scene::setTimepoints(Index count) {
    bytesFor({1, 1, 1}, 1, count, {});
    image.timepoints = static_cast<int>(count);
}

void Scene::addChannel(const std::string& label, const std::optional<Rgb>& colour) {
    image.channelNames.push_back(asUtf8(label));
    if (colour && *colour != Rgb{}) {
        image.channelColours.push_back(*colour);
    }
}

bool Scene::isMostlyGaps(double covered) const {
    const auto [width, height, depth] = asPoint(image.geometry.size);
    const double voxels = width * height * depth;
    return voxels * static_cast<double>(channels * type.bytes) > 0x1p26 && voxels > 100 * covered;
}

Scene& addScene(std::vector<Scene>& scenes) {
    if (scenes.size() == mostScenes) {
        throw Error("It is past the limit of 65,536 images in a file.");
    }
    return scenes.emplace_back();
}

std::optional<Rgb> colourOfHex(std::string_view text) {
    unsigned value = 0;
    if (text.size() < 6 ||
        std::from_chars(text.end() - 6, text.end(), value, 16).ptr != text.end()) {
        return std::nullopt;
    }
    return Rgb{(value >> 16) / 255.0, (value >> 8 & 255) / 255.0, (value & 255) / 255.0};
}

Error unsupported(std::string_view what) {
    return Error{
        fmt::format("It holds {}, which cannot be read; convert it to OME-TIFF first, with "
                    "Bio-Formats' bfconvert or in Fiji.",
                    what)};
}

Reader openScene(const std::vector<Scene>& scenes, const Request& request) {
    using namespace scene_reading;
    if (scenes.empty()) {
        throw Error("It holds no image.");
    }
    const Scene& scene = scenes[chooseSeries(seriesOf(scenes), request.options)];
    checkTime(request.options.time, scene.image.timepoints);
    const auto readSlab = [scene, request](Slab slab) {
        return Loaded{read(scene, request.options.time, slab, request.device),
                      scene.notices,
                      {filesOf(scene, request)}};
    };
    Reader reader{.header = headerOf(scene),
                  .read = readSlab,
                  .knowsType = !isNarrowed(scene.type),
                  .seeks = true};
    if (scene.levelsAt) {
        Loaded chunked{reader.header, scene.notices, {{request.path}}};
        chunked.image.channels = chunkedChannels(scene.levelsAt(request.options.time), scene.type,
                                                 scene.channels, scene.grain);
        reader.levels = static_cast<int>(chunked.image.channels.front()->chunks()->levels.size());
        reader.openChunks = [chunked] { return chunked; };
    }
    return reader;
}

std::vector<Series> listScenes(const std::vector<Scene>& scenes, const Request& request) {
    std::vector<Series> all = scene_reading::seriesOf(scenes);
    double pixelsLeft = all.size() > 1 ? 2e8 : 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto [width, height, depth] = asPoint(all[i].size);
        if (const double pixels = width * height * static_cast<double>(scenes[i].channels);
            pixels < pixelsLeft) {
            pixelsLeft -= pixels;
            all[i].thumbnail = thumbnailOf([&] {
                return scene_reading::read(scenes[i], 0, {all[i].size[2] / 2, 1},
                                           request.device.share(0, 0));
            });
        }
    }
    return all;
}

} // namespace voxcaliper::io
