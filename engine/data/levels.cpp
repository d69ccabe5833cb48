#include "engine/data/levels.h"

#include "engine/data/scratch_image.h"

#include <ranges>

namespace voxcaliper {

namespace pyramids {
namespace {

using Places = std::array<std::vector<Index>, 3>;

bool isOverview(const Chunks::Level& level) {
    return voxelCount(level.size) <= mostOverviewVoxels / (level.size[2] > 1 ? 1 : 2);
}

bool lacksOverview(const ChannelPtr& channel) {
    const auto chunks = channel->chunks();
    return chunks && !isOverview(chunks->levels.back());
}

/// Levels are rounded up or down at the image's far end, so this is a whole number where one fits.
double factorBetween(Index fine, Index coarse) {
    const double ratio = static_cast<double>(fine) / static_cast<double>(coarse);
    const double whole = std::max(std::round(ratio), 1.0);
    return std::abs(static_cast<double>(fine) / whole - static_cast<double>(coarse)) <= 1 ? whole
                                                                                          : ratio;
}

/// Fills the `wanted` samples from values that lie over `box`.
void pick(const Pixels& values, const VoxelBox& box, const Places& places, const VoxelBox& wanted,
          void* samples) {
    const VoxelBox all{{}, {std::ssize(places[0]), std::ssize(places[1]), std::ssize(places[2])}};
    visitPixels(values, [&]<class T>(const T* voxels) {
        for (Index row = 0; row < wanted.rows(); ++row) {
            const auto [first, y, z] = wanted.rowStart(row);
            const T* line = voxels + box.indexOf({box.low[0], places[1][y], places[2][z]});
            T* target = static_cast<T*>(samples) + all.indexOf({0, y, z});
            for (Index x = first; x < wanted.end[0]; ++x) {
                target[x] = line[places[0][x] - box.low[0]];
            }
        }
    });
}

void readSamples(const Chunks::Level& level, PixelType type, const Places& places,
                 const VoxelBox& wanted, void* samples) {
    constexpr Index mostAtOnce = Index{1} << 23;
    VoxelBox box;
    for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] = places[axis][wanted.low[axis]];
        box.end[axis] = places[axis][wanted.end[axis] - 1] + 1;
    }
    if (voxelCount(box.size()) <= mostAtOnce) {
        const Buffer values = level.read(box);
        pick({values.data(), type, voxelCount(box.size())}, box, places, wanted, samples);
        return;
    }
    const int axis = std::ranges::max({2, 1, 0}, {}, [&](int own) { return box.size()[own]; });
    VoxelBox first = wanted;
    VoxelBox second = wanted;
    first.end[axis] = second.low[axis] = (wanted.low[axis] + wanted.end[axis]) / 2;
    readSamples(level, type, places, first, samples);
    readSamples(level, type, places, second, samples);
}

/// Of the chunks that hold the places.
double voxelsToRead(const Chunks& chunks, const Places& places) {
    double voxels = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const Index grain = chunks.grain[axis];
        const Index count =
            divideRoundingUp(places[axis].back() + 1, grain) - places[axis].front() / grain;
        voxels *= static_cast<double>(count * grain);
    }
    return voxels;
}

/// Every fourth voxel, along the axes that are long enough.
Image coarserThan(const Device& device, const std::vector<ChannelPtr>& channels) {
    Image source;
    for (const ChannelPtr& channel : channels) {
        const auto chunks = channel->chunks();
        source.geometry.size = chunks->levels.back().size;
        source.channels.push_back(std::make_shared<Channel>(
            Chunks{chunks->type, {chunks->levels.back()}, chunks->grain}));
    }
    const Size3& fine = source.geometry.size;
    const Tiling tiling = Tiling::of({source}, {}, 1);
    Size3 factor{};
    Size3 size{};
    Size3 shape{};
    for (int axis = 0; axis < 3; ++axis) {
        factor[axis] = fine[axis] > 64 ? 4 : 1;
        size[axis] = divideRoundingUp(fine[axis], factor[axis]);
        shape[axis] = tiling.shape[axis] / factor[axis];
    }
    ScratchImage coarse({.size = size}, shape);
    forEachTile(device, tiling, {source}, [&](const Device&, const Tile& tile) {
        const VoxelBox own = Tiling{size, shape}.coreOf(tile.number);
        Places places;
        for (int axis = 0; axis < 3; ++axis) {
            for (Index at = own.low[axis]; at < own.end[axis]; ++at) {
                places[axis].push_back(
                    std::min(at * factor[axis] + factor[axis] / 2, fine[axis] - 1));
            }
        }
        Image part;
        for (const ChannelPtr& values : tile.parts.front().channels) {
            const Buffer samples =
                Device().allocateBytes(voxelCount(own.size()) * bytesPerPixel(values->type()));
            pick(values->pixels({}), tile.box, places, {{}, own.size()}, samples.data());
            part.channels.push_back(std::make_shared<Channel>(samples, values->type()));
        }
        coarse.write(own, part, own);
    });
    return coarse.finish();
}

} // namespace
} // namespace pyramids

bool hasOverview(const Image& image) {
    return std::ranges::none_of(image.channels, pyramids::lacksOverview);
}

void addLevels(const Device& device, const Image& image) {
    using namespace pyramids;
    const auto coarsest = [](const ChannelPtr& channel) {
        return channel->chunks()->levels.back().size;
    };
    for (double done = 0; !hasOverview(image); done = 0.95) {
        const Size3 size = coarsest(*std::ranges::find_if(image.channels, lacksOverview));
        std::vector<ChannelPtr> alike;
        std::ranges::copy_if(image.channels, std::back_inserter(alike), [&](const ChannelPtr& own) {
            return lacksOverview(own) && coarsest(own) == size;
        });
        const Image coarser = coarserThan(device.share(done, 0.95), alike);
        for (std::size_t i = 0; i < alike.size(); ++i) {
            alike[i]->addLevel(*coarser.channels[i]->chunks());
        }
    }
}

Image overviewOf(const Device& device, const Image& image) {
    Image overview = image;
    Geometry& grid = overview.geometry;
    addLevels(device, image);
    for (ChannelPtr& channel : overview.channels) {
        const auto chunks = channel->chunks();
        const Chunks::Level& level = *std::ranges::find_if(chunks->levels, pyramids::isOverview);
        channel = std::make_shared<Channel>(level.read({{}, level.size}), chunks->type);
        grid.size = level.size;
    }
    Vec3 first{};
    for (int axis = 0; axis < 3; ++axis) {
        const double factor = asPoint(image.geometry.size)[axis] / asPoint(grid.size)[axis];
        grid.spacing[axis] *= factor;
        first[axis] = (factor - 1) / 2;
    }
    grid.origin = image.geometry.positionOf(first);
    overview.joinedLabels.reset();
    return overview;
}

Buffer sampledAt(const Chunks& chunks, std::array<std::vector<Index>, 3> places) {
    using namespace pyramids;
    const Size3 count{std::ssize(places[0]), std::ssize(places[1]), std::ssize(places[2])};
    Vec3 apart{1, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
        apart[axis] =
            count[axis] > 1
                ? static_cast<double>(std::max<Index>(places[axis][1] - places[axis][0], 1))
                : 1;
    }
    // Across a slice, a level may be as coarse as it is within it.
    const auto suits = [&](const Chunks::Level& level) {
        return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
            return factorBetween(chunks.size()[axis], level.size[axis]) <=
                   1.01 * (count[axis] > 2 ? apart[axis] : std::ranges::max(apart));
        });
    };
    constexpr double quickVoxels = 0x1p26;
    const Chunks::Level& level =
        chunks.isSketched && voxelsToRead(chunks, places) > quickVoxels
            ? chunks.levels.back()
            : *std::ranges::find_if(chunks.levels | std::views::reverse, suits);
    for (int axis = 0; axis < 3; ++axis) {
        const double factor = factorBetween(chunks.size()[axis], level.size[axis]);
        for (Index& place : places[axis]) {
            place = std::min(static_cast<Index>(static_cast<double>(place) / factor),
                             level.size[axis] - 1);
        }
    }
    const auto isUnbroken = [](const std::vector<Index>& own) {
        return std::ranges::adjacent_find(own, [](Index a, Index b) { return b != a + 1; }) ==
               own.end();
    };
    if (std::ranges::all_of(places, isUnbroken)) {
        return level.read({{places[0].front(), places[1].front(), places[2].front()},
                           {places[0].back() + 1, places[1].back() + 1, places[2].back() + 1}});
    }
    Buffer samples = Device().allocateBytes(voxelCount(count) * bytesPerPixel(chunks.type));
    readSamples(level, chunks.type, places, {{}, count}, samples.data());
    return samples;
}

} // namespace voxcaliper
