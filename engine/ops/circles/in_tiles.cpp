#include "engine/ops/circles/in_tiles.h"

#include "engine/data/kept_tiles.h"
#include "engine/data/scratch_image.h"
#include "kernels/circles/in_parts.h"
#include "kernels/circles/noise.h"

#include <fmt/ranges.h>

namespace voxcaliper {

namespace circle_tiles {
namespace {

using namespace kernels::hough;

/// The part's channels, each changed into floats.
Image planesOf(const Device& device, const Image& part, const Size3& size,
               const std::function<Plane(const Pixels&)>& change) {
    Image planes{{.size = size}};
    for (const ChannelPtr& channel : part.channels) {
        planes.channels.push_back(
            std::make_shared<Channel>(change(channel->pixels(device)).buffer, PixelType::Float32));
    }
    return planes;
}

Image mendedInTiles(const Device& device, const Image& image) {
    const Index workBytes = 4 + 4 * std::ssize(image.channels);
    return kept_tiles::computed(
               device, Tiling::of({image}, {1, 1, 0}, workBytes), {image}, "mended",
               [](const Device& own, const Tile& tile) {
                   return std::vector{planesOf(
                       own, tile.parts.front(), tile.box.size(), [&](const Pixels& pixels) {
                           return PartSearch::on(own).mend(own, pixels, tile.box.size());
                       })};
               })
        .front();
}

Image reducedInTiles(const Device& device, const Image& image, const Place& factor) {
    const Tiling tiling = Tiling::of({image}, {}, 2 * std::ssize(image.channels));
    ScratchImage smaller({.size = reducedSize(tiling.size, factor)},
                         reducedSize(tiling.shape, factor));
    forEachTile(device, tiling, {image}, [&](const Device& own, const Tile& tile) {
        const VoxelBox box{reducedSize(tile.box.low, factor), reducedSize(tile.box.end, factor)};
        smaller.write(box,
                      planesOf(own, tile.parts.front(), box.size(),
                               [&](const Pixels& pixels) {
                                   return PartSearch::on(own).reduce(own, pixels, tile.box.size(),
                                                                     factor);
                               }),
                      box);
    });
    return smaller.finish();
}

LevelPart levelPartOf(const Device& device, const Level& level, const Tile& tile) {
    LevelPart part{level, tile.core, tile.box};
    for (const ChannelPtr& channel : tile.parts.front().channels) {
        part.planes.push_back(channel->pixels(device));
    }
    return part;
}

struct LevelInTiles {
    const kernels::CircleImage& described;
    const Level& level;
    const Image& planes;

    /// The blur and its copy, and then votes and edges.
    Index workBytes() const { return 4 * std::ssize(planes.channels) + 10; }

    float noise(const Device& device, float noiseShare) const {
        std::vector<std::uint32_t> bins(std::size_t{2} * energyBins);
        forEachTile(device, Tiling::of({planes}, noiseHaloOf(level), workBytes()), {planes},
                    [&](const Device& own, const Tile& tile) {
                        std::ranges::transform(bins,
                                               PartSearch::on(own).countNoise(
                                                   own, described, levelPartOf(own, level, tile)),
                                               bins.begin(), std::plus());
                    });
        return noiseOf(bins, described, noiseShare);
    }

    std::vector<kernels::Circle> fitsIn(const Device& device, Tiling tiling, Tile tile,
                                        kernels::Polarity polarity, float noise) const {
        for (Device own = device;; own = device.share(1, 1)) {
            PartFits found = PartSearch::on(own).fit(own, described, levelPartOf(own, level, tile),
                                                     polarity, noise);
            if (!found.hasStrays) {
                return std::move(found.circles);
            }
            for (Index& length : tiling.halo) {
                length += length / 4;
            }
            tile.box = tiling.boxOf(tile.number);
            tile.parts = {partOf(planes, tile.box)};
        }
    }

    void addFits(const Device& device, kernels::Polarity polarity, float noise,
                 std::vector<kernels::Circle>& all) const {
        Tiling tiling = Tiling::of({planes}, fitHaloOf(level), workBytes());
        const kept_tiles::Pass pass(
            fmt::format("{} {} {} {} {} {}", level.size, level.pitch, level.bands.front().radius,
                        level.bands.back().radius, static_cast<int>(polarity), noise),
            tiling.shape);
        tiling.shape = pass.shape();
        forEachTile(device, tiling, {planes}, [&](const Device& own, const Tile& tile) {
            const auto [found] = pass.listsOf(tile.core, tile.parts, [&] {
                return std::tuple(fitsIn(own, tiling, tile, polarity, noise));
            });
            all.insert(all.end(), found.begin(), found.end());
        });
    }
};

std::vector<kernels::Circle> fitsInTiles(const Device& device, Image planes,
                                         const kernels::CircleImage& described,
                                         const kernels::CircleSearch& search, float noiseShare) {
    if (!isInteger(planes.type())) {
        planes = mendedInTiles(device.share(0, 0.05), planes);
    }
    std::vector<kernels::Circle> circles;
    const std::vector<Level> levels = planLevels(described, search);
    for (int i = 0; i < std::ssize(levels); ++i) {
        const Device own =
            device.share(0.05, 1).share(1 - std::pow(0.25, i), 1 - std::pow(0.25, i + 1));
        if (i > 0) {
            planes =
                reducedInTiles(own.share(0, 0.1), planes, factorBetween(levels[i - 1], levels[i]));
        }
        if (!levels[i].bands.empty()) {
            const LevelInTiles level{described, levels[i], planes};
            const float noise = level.noise(own.share(0.1, 0.25), noiseShare);
            level.addFits(own.share(0.25, 1), search.polarity, noise, circles);
        }
    }
    return circles;
}

} // namespace
} // namespace circle_tiles

std::shared_ptr<const kernels::CircleParts> circlePartsOf(const Image& image,
                                                          const kernels::CircleImage& described) {
    Image searched{image.geometry, image.channels};
    searched.channels.resize(described.channels.size());
    const auto read = [searched](const VoxelBox& box) {
        std::vector<Buffer> parts;
        std::ranges::transform(partOf(searched, box).channels, std::back_inserter(parts),
                               &Channel::onHost);
        return parts;
    };
    const auto fit = [searched, described](const Device& device,
                                           const kernels::CircleSearch& search, float noiseShare) {
        return circle_tiles::fitsInTiles(device, searched, described, search, noiseShare);
    };
    return std::make_shared<kernels::CircleParts>(read, fit);
}

} // namespace voxcaliper
