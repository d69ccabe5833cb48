#include "engine/ops/finding/stars_in_tiles.h"

#include "engine/data/kept_tiles.h"
#include "engine/data/scratch_image.h"
#include "engine/ops/labels/label_maps.h"
#include "kernels/masks/paint.h"
#include "kernels/runtime/order.h"

#include <fmt/ranges.h>

#include <future>
#include <numeric>

namespace voxcaliper {

namespace star_tiles {
namespace {

using kernels::Label;
using kernels::StarView;

kernels::StarImage partImageOf(const Device& device, const StarSource& source, const Image& part,
                               const VoxelBox& box) {
    kernels::StarImage image = starImageOf(device, part, source.stretch);
    image.size = source.image.geometry.size;
    image.held = box;
    return image;
}

/// Some of a view's cells, and the voxels that they are made from.
struct Piece {
    StarView view;
    /// The cells that it answers for.
    VoxelBox core;
    VoxelBox voxels;
};

VoxelBox voxelsUnder(const StarView& view, const Size3& size) {
    VoxelBox box{{0, 0, view.slice}, {0, 0, view.slice + 1}};
    for (int axis = 0; axis < 2; ++axis) {
        const auto at = [&](int cell, int side) {
            const double place =
                view.origin[axis] + (2.0 * cell + 2 * side) / view.zoom[axis] + 3 * side;
            return std::clamp(static_cast<Index>(place), Index{0}, size[axis]);
        };
        box.end[axis] = at(view.firstCell[axis] + view.cells[axis], 1);
        box.low[axis] = std::min(at(view.firstCell[axis], -1), box.end[axis] - 1);
    }
    return box;
}

/// In cells.
Size3 pieceShapeOf(const StarView& view, const Image& image, const kernels::StarMargin& margin) {
    // The network's own tiles are no longer, so little is computed twice.
    constexpr double longest = 1280;
    constexpr double networkBytes = 160;
    const double imageBytes =
        8.0 * static_cast<double>(std::ssize(image.channels) * bytesPerPixel(image.type())) /
        (view.zoom[0] * view.zoom[1]);
    const double fitting = std::min(
        std::sqrt(static_cast<double>(bytesForATile()) / (networkBytes + imageBytes)), longest);
    const Index side =
        std::max<Index>((static_cast<Index>(fitting) - Index{2} * margin.cells) / margin.period,
                        divideRoundingUp(margin.cells, margin.period)) *
        margin.period;
    return {side, side, 1};
}

std::vector<Piece> piecesOf(const StarView& view, const Image& image,
                            const kernels::StarMargin& margin, const Size3& shape) {
    const Tiling tiling{{view.cells[0], view.cells[1], 1}, shape, {margin.cells, margin.cells, 0}};
    std::vector<Piece> pieces;
    for (Index number = 0; number < tiling.count(); ++number) {
        const VoxelBox cells = tiling.boxOf(number);
        StarView own = view;
        for (int axis = 0; axis < 2; ++axis) {
            own.firstCell[axis] = static_cast<int>(cells.low[axis]);
            own.cells[axis] = static_cast<int>(cells.size()[axis]);
        }
        pieces.push_back({own, tiling.coreOf(number), voxelsUnder(own, image.geometry.size)});
    }
    return pieces;
}

/// The candidates of one view, from its pieces.
class Gathered {
public:
    explicit Gathered(kernels::StarCandidates& all) : all_(all), first_(all.stars.size()) {}

    void add(const kernels::StarCandidates& found, const VoxelBox& core) {
        const auto cellOf = [&](std::size_t i) {
            return Voxel{static_cast<Index>(found.stars[i].centre[0]) / 2,
                         static_cast<Index>(found.stars[i].centre[1]) / 2, 0};
        };
        const auto keyOf = [&](std::size_t i) { return cellOf(i)[1] << 32 | cellOf(i)[0]; };
        for (std::size_t i = 0; i < found.stars.size(); ++i) {
            if (core.holds(cellOf(i))) {
                keys_.push_back(keyOf(i));
                all_.stars.push_back(found.stars[i]);
                all_.logits.push_back(found.logits[i]);
                all_.slices.push_back(found.slices[i]);
            }
        }
        for (const auto& [lower, higher] : found.lobes) {
            if (core.holds(cellOf(lower))) {
                lobes_.push_back({keyOf(lower), keyOf(higher)});
            }
        }
    }

    /// Puts them in raster order.
    void finish() {
        std::vector<std::uint32_t> order(keys_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](std::uint32_t place) { return keys_[place]; });
        reorder(std::span(all_.stars).subspan(first_), order);
        reorder(std::span(all_.logits).subspan(first_), order);
        std::ranges::sort(keys_);
        const auto placeOf = [&](Index key) {
            return static_cast<std::int32_t>(
                first_ + (std::ranges::lower_bound(keys_, key) - keys_.begin()));
        };
        for (const auto& [lower, higher] : lobes_) {
            all_.lobes.push_back({placeOf(lower), placeOf(higher)});
        }
    }

private:
    kernels::StarCandidates& all_;
    std::size_t first_;
    std::vector<Index> keys_;
    std::vector<std::array<Index, 2>> lobes_;
};

/// By tile, the places among the drawn stars of those that may reach it.
std::vector<std::vector<std::int32_t>> ranksByTile(const Sections& sections, const Tiling& tiling) {
    std::vector<std::vector<std::int32_t>> ranks(tiling.count());
    for (std::int32_t rank = 0; const std::int32_t drawn : sections.drawn) {
        const kernels::Star& star = sections.stars[drawn];
        const Index layer = sections.slices[drawn] / tiling.shape[2];
        VoxelBox tiles{{0, 0, layer}, {0, 0, layer + 1}};
        for (int axis = 0; axis < 2; ++axis) {
            const auto tileAt = [&](float place, int more) {
                const auto pixel =
                    static_cast<Index>((star.centre[axis] + place + 0.5F) / sections.zoom[axis]) +
                    more;
                return std::clamp(pixel, Index{0}, tiling.size[axis] - 1) / tiling.shape[axis];
            };
            tiles.low[axis] = tileAt(star.low[axis], -2);
            tiles.end[axis] = tileAt(star.high[axis], 2) + 1;
        }
        for (Index i = 0; i < voxelCount(tiles.size()); ++i) {
            ranks[linearIndex(tiling.counts(), tiles.at(i))].push_back(rank);
        }
        ++rank;
    }
    return ranks;
}

} // namespace
} // namespace star_tiles

kernels::StarCandidates StarSource::findStars(const Device& device, const kernels::StarModel& model,
                                              const std::vector<kernels::StarView>& views) const {
    using namespace star_tiles;
    // The CPU takes so long over a slide that even one in memory goes by pieces, which resume.
    constexpr Index mostQuickVoxels = Index{1} << 25;
    if (!image.isChunked() &&
        (device.isCuda() || voxelCount(image.geometry.size) <= mostQuickVoxels)) {
        return kernels::findStars(device, model, starImageOf(device, image, stretch), views);
    }
    Image colours = image;
    colours.channels = coloursOf(image);
    colours = asChunked(colours);
    kernels::StarCandidates all;
    for (double done = 0; const StarView& view : views) {
        const kernels::StarMargin margin = kernels::starMarginOf(model);
        const kept_tiles::Pass pass(fmt::format("{} {} {} {} {} {} {} {}", view.slice, view.origin,
                                                view.zoom, view.size, stretch.channel, stretch.zero,
                                                stretch.gain, stretch.isDark),
                                    pieceShapeOf(view, colours, margin));
        const std::vector<Piece> pieces = piecesOf(view, colours, margin, pass.shape());
        const double each = 1.0 / static_cast<double>(views.size() * pieces.size());
        const auto read = [&](std::size_t i) { return partOf(colours, pieces[i].voxels); };
        Gathered gathered(all);
        std::future<Image> next;
        for (std::size_t i = 0; i < pieces.size(); ++i, done += each) {
            const Image part = i == 0 ? read(i) : next.get();
            if (i + 1 < pieces.size()) {
                next = std::async(std::launch::async, read, i + 1);
            }
            kernels::StarCandidates own;
            std::tie(own.stars, own.logits, own.slices, own.lobes) =
                pass.listsOf(pieces[i].core, {part}, [&] {
                    auto [stars, logits, slices, lobes] = kernels::findStars(
                        device.share(done, done + each), model,
                        partImageOf(device, *this, part, pieces[i].voxels), {pieces[i].view});
                    return std::tuple(stars, logits, slices, lobes);
                });
            gathered.add(own, pieces[i].core);
        }
        gathered.finish();
    }
    std::ranges::sort(all.lobes);
    return all;
}

Voxel StarSource::brightestBlock(const Device& device, int side) const {
    std::vector<int> sums;
    const auto add = [&](const Device& own, const Image& part, const VoxelBox& box) {
        std::vector<int> more =
            kernels::blockSumsOf(own, star_tiles::partImageOf(own, *this, part, box), side);
        std::ranges::transform(sums, more, more.begin(), std::plus());
        sums = std::move(more);
    };
    if (image.isChunked()) {
        forEachTile(
            device.cpu(), Tiling::of({image}, {}, 0), {image},
            [&](const Device& own, const Tile& tile) { add(own, tile.parts.front(), tile.box); });
    } else {
        add(device, image, {{}, image.geometry.size});
    }
    return kernels::brightestBlock(sums, image.geometry.size, side);
}

Image paintedInTiles(const Device& device, const Sections& sections, const Image& image) {
    using namespace star_tiles;
    const Tiling tiling = Tiling::of({image}, {}, 8);
    const auto ranks = ranksByTile(sections, tiling);
    ScratchImage labels(image.geometry, tiling.shape);
    forEachTile(device, tiling, {}, [&](const Device& own, const Tile& tile) {
        const std::vector<std::int32_t>& near = ranks[tile.number];
        std::vector<kernels::Star> stars;
        std::vector<std::int32_t> slices;
        std::vector<std::int32_t> order;
        std::vector<Label> inWhole(near.size() + 1);
        for (const std::int32_t rank : near) {
            inWhole[near.size() - order.size()] = static_cast<Label>(sections.drawn.size() - rank);
            order.push_back(static_cast<std::int32_t>(order.size()));
            stars.push_back(sections.stars[sections.drawn[rank]]);
            slices.push_back(sections.slices[sections.drawn[rank]]);
        }
        const std::array lists{own.upload(stars), own.upload(slices), own.upload(order)};
        const Buffer painted = own.zeroedBytes(voxelCount(tile.box.size()) * Index{sizeof(Label)});
        kernels::paintStars(own,
                            {lists[0].data<kernels::Star>(), lists[1].data<std::int32_t>(),
                             lists[2].data<std::int32_t>(), std::ssize(order), sections.zoom,
                             tile.box.low},
                            tile.box.size(), painted.data<Label>());
        own.finish();
        const Image part{{.size = tile.box.size()},
                         {std::make_shared<Channel>(painted, PixelType::UInt32)}};
        labels.write(tile.box, lookedUp(own.share(1, 1), part, inWhole, Content::Labels), tile.box);
    });
    return labels.finish();
}

} // namespace voxcaliper
