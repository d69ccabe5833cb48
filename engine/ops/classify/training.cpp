#include "engine/ops/classify/training.h"

#include "engine/data/grids.h"
#include "engine/graph/prompt.h"
#include "engine/ops/classify/classifier.h"
#include "engine/ops/classify/strokes.h"
#include "engine/ops/common.h"
#include "engine/ops/maps.h"
#include "kernels/gaussian/gaussian.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace training {
namespace {

struct Lesson {
    ImageKind image;
    kernels::Examples examples;
};

using VoxelsByClass = std::array<std::vector<Index>, kernels::mostClasses>;

void addStrokesOfPart(const Image& part, const VoxelBox& box, const Size3& size,
                      VoxelsByClass& voxels) {
    visitPixels(part.pixels({}), [&](const auto* values) {
        for (Index i = 0, count = voxelCount(box.size()); i < count; ++i) {
            const auto value = static_cast<double>(values[i]);
            if (value > kernels::mostClasses) {
                throw Error(
                    fmt::format("The strokes hold the value {}. They must be 0 where nothing "
                                "is painted, and elsewhere a class from 1 to {}.",
                                value, kernels::mostClasses));
            }
            if (value >= 1) {
                voxels.at(static_cast<std::size_t>(value) - 1)
                    .push_back(linearIndex(size, box.at(i)));
            }
        }
    });
}

void addStrokesOf(const Device& device, const Image& strokes, VoxelsByClass& voxels) {
    const Size3& size = strokes.geometry.size;
    if (!strokes.isChunked()) {
        addStrokesOfPart(strokes, {{}, size}, size, voxels);
        return;
    }
    forEachTile(device, Tiling::of({strokes}, {}, 0), {strokes},
                [&](const Device&, const Tile& tile) {
                    addStrokesOfPart(tile.parts.front(), tile.box, size, voxels);
                });
    std::ranges::for_each(voxels, std::ranges::sort);
}

std::vector<float> featuresAt(const Context& context, const std::vector<Index>& voxels) {
    const Image& image = context.image("image");
    if (!image.isChunked()) {
        return kernels::featuresAt(context.device, smoothedChannelsIn(context), voxels);
    }
    const Index each = kernels::featureCount(channelsToClassify(image), image.geometry.isVolume());
    std::vector<float> all(each * voxels.size());
    const FeatureTiles tiles(context);
    forTilesWith(context.device, tiles.tiling, tiles.images, voxels,
                 [&](const Device& device, const Tile& tile, const std::vector<Index>& places) {
                     std::vector<Index> within(places.size());
                     std::ranges::transform(places, within.begin(), [&](Index place) {
                         return tile.box.indexOf(voxelAt(image.geometry.size, voxels[place]));
                     });
                     const Context own = tiles.contextOf(device, tile);
                     const std::vector<float> found =
                         kernels::featuresAt(device, smoothedChannelsIn(own), within);
                     for (Index i = 0; i < std::ssize(places); ++i) {
                         std::copy_n(found.begin() + i * each, each,
                                     all.begin() + places[i] * each);
                     }
                 });
    return all;
}

Handle lessonOf(const Context& context) {
    // More would slow each stroke down, and teach little.
    constexpr Index mostOfAClass = 5000;
    const Image& image = context.image("image");
    VoxelsByClass painted;
    if (context.isFed("strokes")) {
        addStrokesOf(context.device.share(0, 0),
                     onGrid(context.device.cpu(), context.image("strokes"), image.geometry),
                     painted);
    }
    for (const auto& [voxel, number] : paintedVoxels(context.handWork("painted"), image.geometry)) {
        painted.at(number - 1).push_back(voxel);
    }
    Lesson lesson{ImageKind::of(context.device, image)};
    std::vector<Index> voxels;
    for (std::size_t own = 0; own < painted.size(); ++own) {
        const Index count = std::min(std::ssize(painted[own]), mostOfAClass);
        for (Index i = 0; i < count; ++i) {
            voxels.push_back(painted[own][i * std::ssize(painted[own]) / count]);
            lesson.examples.classes.push_back(static_cast<std::uint8_t>(own));
        }
    }
    if (!voxels.empty()) {
        lesson.examples.features = featuresAt(context, voxels);
    }
    const Index bytes = std::ssize(lesson.examples.features) * Index{sizeof(float)};
    return Handle::of(std::move(lesson), bytes);
}

Model learn(const Device& device, const std::vector<Handle>& handles, const Settings& settings) {
    constexpr int trees = 100;
    std::vector<std::shared_ptr<const Lesson>> lessons;
    std::ranges::transform(handles, std::back_inserter(lessons), &Handle::as<Lesson>);
    // By their contents, so that the order of the images makes no difference.
    std::ranges::sort(lessons, {}, [](const auto& lesson) {
        const std::vector<float>& features = lesson->examples.features;
        return std::string_view(reinterpret_cast<const char*>(features.data()),
                                features.size() * sizeof(float));
    });
    kernels::Examples all;
    for (const auto& lesson : lessons) {
        if (!lesson->image.suits(lessons.front()->image)) {
            throw Error(
                fmt::format("Strokes were painted on {} and on {}. One classifier needs images "
                            "of one kind.",
                            lessons.front()->image.inWords(), lesson->image.inWords()));
        }
        const auto offsets = lesson->image.offsetsFrom(lessons.front()->image);
        const std::size_t each = lesson->examples.features.size() / lesson->examples.classes.size();
        std::size_t next = all.features.size();
        std::ranges::copy(lesson->examples.features, std::back_inserter(all.features));
        for (; next < all.features.size(); next += each) {
            kernels::takeOffsetsOff({&all.features[next], each}, lesson->image.isVolume, offsets);
        }
        std::ranges::copy(lesson->examples.classes, std::back_inserter(all.classes));
    }
    if (std::ranges::adjacent_find(all.classes, std::not_equal_to()) == all.classes.end()) {
        throw Prompt("Paint a few strokes of at least two classes (--strokes), or open a saved "
                     "classifier (--model).");
    }
    Classifier made{kernels::growForest(device.cpu(), all, trees), {}, lessons.front()->image};
    made.names = classNamesOf(settings, made.forest.classes);
    made.names.resize(made.forest.classes);
    return made.stored();
}

} // namespace
} // namespace training

namespace training {
namespace {

void addSmoothed(const Device& device, const Image& channel, Values& planes) {
    const Image values = asFloat(device, channel);
    for (const double sigma : kernels::featureSigmas) {
        planes.emplace_back(smoothed(device, values, sigma * channel.geometry.finestSpacing()));
    }
}

} // namespace
} // namespace training

FeatureTiles::FeatureTiles(const Context& context) : whole(context), tiling{} {
    const Image& image = context.image("image");
    for (int channel = 0; channel < channelsToClassify(image); ++channel) {
        Image& own = images.emplace_back(channelOf(image, channel));
        own.hasBlanksElsewhere = hasBlanks(context.device.share(0, 0), own);
    }
    // Differences reach half a sigma beyond the blur.
    const double reach = (kernels::gaussianReach + 0.5) * kernels::featureSigmas.back() *
                         image.geometry.finestSpacing();
    tiling = Tiling::of(images, haloFor(image.geometry, reach + image.geometry.coarsestSpacing()),
                        24 + 4 * std::ssize(kernels::featureSigmas) * std::ssize(images));
}

Context FeatureTiles::contextOf(const Device& device, const Tile& tile) const {
    Context own = whole;
    own.device = device;
    Image part = tile.parts.front();
    part.channels.clear();
    Values planes;
    for (const Image& channel : tile.parts) {
        part.channels.push_back(channel.channels.front());
        training::addSmoothed(device.share(0, 0), channel, planes);
    }
    own.inputs["image"] = part;
    own.remember = [planes](const std::string&, const auto&) { return planes; };
    return own;
}

kernels::SmoothedChannels smoothedChannelsIn(const Context& context) {
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    const Values planes = context.remember("smoothed", [&] {
        Values made;
        for (int channel = 0; channel < channelsToClassify(image); ++channel) {
            training::addSmoothed(context.device.share(0, 0), channelOf(image, channel), made);
        }
        return made;
    });
    kernels::SmoothedChannels all{{}, grid.size, grid.spacing};
    for (const Value& plane : planes) {
        all.planes.push_back(floatData(context.device, std::get<Image>(plane)));
    }
    return all;
}

ModelSpec classifierTraining() {
    return {
        "classifier", Classifier::of, training::lessonOf, training::learn, {classNamesParam().key}};
}

} // namespace voxcaliper
