#include "engine/io/dicom/series.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io {

namespace {

/// Numbers a set's members from 0.
template <class T>
std::map<T, Index> ranksOf(const std::set<T>& members) {
    std::map<T, Index> ranks;
    for (const T& member : members) {
        ranks.emplace(member, std::ssize(ranks));
    }
    return ranks;
}

template <class T>
void copyTile(const T* tile, const Size3& tileSize, const Vec3& place, const Size3& size,
              T* whole) {
    const Voxel corner{std::llround(place[0]), std::llround(place[1]), std::llround(place[2])};
    const Index first = std::max<Index>(0, -corner[0]);
    const Index end = std::min(tileSize[0], size[0] - corner[0]);
    const Index rows = std::min(tileSize[1], size[1] - corner[1]);
    for (Index y = std::max<Index>(0, -corner[1]); first < end && y < rows; ++y) {
        std::copy_n(tile + y * tileSize[0] + first, end - first,
                    whole + linearIndex(size, {corner[0] + first, corner[1] + y, corner[2]}));
    }
}

} // namespace

std::map<int, Index> opticalPathsOf(const Slices& tiles) {
    std::set<int> paths;
    for (const DicomSlice& tile : tiles) {
        paths.insert(tile.frame().opticalPath);
    }
    return ranksOf(paths);
}

StackPlan planTiles(const Slices& tiles) {
    const DicomHeader& header = tiles.front().file->header;
    StackPlan plan{tiles, gridOf(tiles.front())};
    std::set<double> layers;
    std::set<std::tuple<std::array<Index, 2>, int, int>> spots;
    for (const DicomSlice& tile : tiles) {
        layers.insert(tile.frame().layer);
        spots.emplace(tile.frame().corner, tile.frame().opticalPath, tile.frame().segment);
    }
    // Where no tile lies above another, their heights are only those of the autofocus.
    const bool isFlat = spots.size() == tiles.size();
    const std::map<double, Index> planes = ranksOf(layers);
    Geometry& grid = plan.grid;
    grid.size[2] = isFlat ? 1 : std::ssize(planes);
    checkSize(grid.size);
    if (grid.isVolume() && grid.isCalibrated() && header.sliceStep != 0) {
        grid.spacing[2] = std::abs(header.sliceStep);
        grid.spacingIsKnown[2] = true;
    }
    for (const DicomSlice& tile : tiles) {
        const auto [x, y] = tile.frame().corner;
        plan.places.push_back(asPoint({x, y, isFlat ? 0 : planes.at(tile.frame().layer)}));
    }
    const Index inPlane = ((grid.size[0] + header.width - 1) / header.width) *
                          ((grid.size[1] + header.height - 1) / header.height);
    const Index channels = header.segments.empty() || header.isLabelMap
                               ? std::ssize(opticalPathsOf(tiles))
                               : std::ssize(header.segments);
    const Index absent = inPlane * grid.size[2] * channels - std::ssize(tiles);
    if (absent > 0 && header.storesEveryTile) {
        throw Error(fmt::format("It lacks {} of its tiles, which other files may hold; put all of "
                                "the slide's files in one folder.",
                                absent));
    }
    if (absent > 0 && header.segments.empty()) {
        plan.notices.emplace_back(
            header.samples == 3 ? "The parts of the slide that were not scanned are white."
                                : "The parts of the slide that were not scanned have the value 0.");
    }
    return plan;
}

Image joinTiles(const Image& tiles, const StackPlan& plan) {
    const std::map<int, Index> paths = opticalPathsOf(plan.slices);
    const Size3& tileSize = tiles.geometry.size;
    const Index count = voxelCount(plan.grid.size);
    platform::requireMemory(count * bytesPerPixel(tiles.type()) * std::ssize(paths) *
                            std::ssize(tiles.channels));
    Image image = tiles;
    image.geometry = plan.grid;
    image.content = paths.size() > 1 ? Content::Intensity : tiles.content;
    image.channels.clear();
    for (const auto& path : paths | std::views::keys) {
        for (const ChannelPtr& channel : tiles.channels) {
            visitPixels(channel->pixels({}), [&]<class T>(const T* values) {
                const Buffer whole = Device().allocate<T>(count);
                const bool isWhite = tiles.content == Content::Colour;
                std::fill_n(whole.data<T>(), count, isWhite ? std::numeric_limits<T>::max() : T{});
                for (Index i = 0; i < std::ssize(plan.slices); ++i) {
                    if (plan.slices[i].frame().opticalPath == path) {
                        copyTile(values + i * tileSize[0] * tileSize[1], tileSize, plan.places[i],
                                 plan.grid.size, whole.data<T>());
                    }
                }
                image.channels.push_back(std::make_shared<Channel>(whole, channel->type()));
            });
        }
    }
    return image;
}

} // namespace voxcaliper::io
