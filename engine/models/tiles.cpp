#include "engine/models/tiles.h"

#include "engine/models/axes.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <bit>

namespace voxcaliper {

namespace tiles {
namespace {

/// Networks that pool take lengths that are multiples of this, and see the same grid in tiles that
/// start at multiples of it.
constexpr Index grain = 32;

/// A tile along one axis. Places are the image's, and beyond its ends it is mirrored.
struct Stretch {
    Index start;
    Index length;
    Index keptFrom;
    Index keptTo;
};
using Tile = std::array<Stretch, 3>;

Index mirrored(Index at, Index length) {
    const Index period = std::max(2 * length - 2, Index{1});
    const Index within = (at % period + period) % period;
    return within < length ? within : period - within;
}

struct Tiler {
    const Network& network;
    const ModelDescription& described;
    const Planes& planes;
    Size3 size;
    Tiling tiling;
    /// What a network without padding loses on each side.
    Size3 lost{};

    bool isFixed(int axis) const { return described.least[axis] > 0 && described.step[axis] == 0; }

    /// The shortest that is at least as long, and that the network is sure to take.
    Index safeLength(int axis, Index length) const {
        const Index least = described.least[axis];
        const Index step = least > 0 ? described.step[axis] : grain;
        return isFixed(axis)
                   ? least
                   : least + divideRoundingUp(std::max(length - least, Index{0}), step) * step;
    }

    std::vector<Stretch> stretchesAlong(int axis, bool padsEnds) const {
        const Index full = safeLength(axis, tiling.side);
        const Index gives = full - 2 * lost[axis];
        const Index halo = std::min(tiling.halo, gives / 3);
        const Index room = gives - 2 * halo;
        const Index stride = room - room % std::min(grain, static_cast<Index>(std::bit_floor(
                                                               static_cast<std::size_t>(room))));
        std::vector<Stretch> all;
        for (Index first = 0; all.empty() || all.back().keptTo < size[axis]; first += stride) {
            Stretch own{first, gives, all.empty() ? 0 : all.back().keptTo, first + halo + stride};
            if (first + gives >= size[axis]) {
                own.keptTo = size[axis];
                own.start = isFixed(axis) ? std::max(size[axis] - gives, Index{0}) : first;
                own.length = size[axis] - own.start;
            }
            own.start -= lost[axis];
            own.length += 2 * lost[axis];
            own.length =
                padsEnds || described.least[axis] > 0 ? safeLength(axis, own.length) : own.length;
            all.push_back(own);
        }
        return all;
    }

    std::pair<Tensor, TensorLayout> run(const Tile& tile, const Device& cpu) const {
        Tensor input;
        for (const char letter : described.inputAxes) {
            input.shape.push_back(letter == 'b'   ? 1
                                  : letter == 'c' ? std::ssize(planes)
                                                  : tile.at(letter - 'x').length);
        }
        const TensorLayout layout(described.inputAxes, input.shape);
        const Size3 lengths{tile[0].length, tile[1].length, tile[2].length};
        platform::requireMemory(16 * voxelCount(lengths) * std::ssize(planes));
        input.values.resize(voxelCount(lengths) * planes.size());
        for (Index i = 0; i < voxelCount(lengths); ++i) {
            const Voxel at = voxelAt(lengths, i);
            const Index from = linearIndex(size, {mirrored(tile[0].start + at[0], size[0]),
                                                  mirrored(tile[1].start + at[1], size[1]),
                                                  mirrored(tile[2].start + at[2], size[2])});
            for (Index channel = 0; channel < std::ssize(planes); ++channel) {
                input.values[layout.at(at, channel)] = planes[channel][from];
            }
        }
        try {
            Tensor output = std::move(network.run({&input}, cpu).at(0));
            const TensorLayout found = outputLayout(described, output.shape);
            return {std::move(output), found};
        } catch (const Error& cause) {
            throw Error(fmt::format("On a tile of {} x {} x {} voxels: {}", lengths[0], lengths[1],
                                    lengths[2], cause.what()));
        }
    }

    /// One tile shows how the output's size follows from the input's. Returns its channels.
    Index probe(const Device& cpu) {
        Tile tile{};
        for (int axis = 0; axis < 3; ++axis) {
            tile[axis].length = safeLength(axis, std::min(tiling.side, 4 * size[axis]));
        }
        const TensorLayout output = run(tile, cpu).second;
        for (int axis = 0; axis < 3; ++axis) {
            const Index given = tile[axis].length;
            const Index back = output.lengths[axis];
            if (back > given || 2 * back <= given || (given - back) % 2 != 0) {
                throw Error(fmt::format("The network turns {} voxels along {} into {}. Model runs "
                                        "networks that give a value for each voxel.",
                                        given, "xyz"[axis], back));
            }
            lost[axis] = (given - back) / 2;
        }
        return output.lengths[3];
    }

    void place(const Tile& tile, const std::vector<Buffer>& channels, const Device& cpu) const {
        const auto [output, layout] = run(tile, cpu);
        Size3 kept{};
        for (int axis = 0; axis < 3; ++axis) {
            kept[axis] = tile[axis].keptTo - tile[axis].keptFrom;
            if (layout.lengths[axis] != tile[axis].length - 2 * lost[axis] ||
                layout.lengths[3] != std::ssize(channels)) {
                throw Error("The size of the network's output does not follow that of its input. "
                            "Choose another tile size (--tile).");
            }
        }
        for (Index i = 0; i < voxelCount(kept); ++i) {
            Voxel at = voxelAt(kept, i);
            Voxel inTile{};
            for (int axis = 0; axis < 3; ++axis) {
                at[axis] += tile[axis].keptFrom;
                inTile[axis] = at[axis] - tile[axis].start - lost[axis];
            }
            for (Index channel = 0; channel < layout.lengths[3]; ++channel) {
                channels[channel].data<float>()[linearIndex(size, at)] =
                    output.values[layout.at(inTile, channel)];
            }
        }
    }

    /// The last comes first, since only that may have a length that the network does not take.
    void fill(const std::vector<Buffer>& channels, bool padsEnds, const Device& cpu) const {
        const std::array along{stretchesAlong(0, padsEnds), stretchesAlong(1, padsEnds),
                               stretchesAlong(2, padsEnds)};
        const Size3 counts{std::ssize(along[0]), std::ssize(along[1]), std::ssize(along[2])};
        for (Index left = voxelCount(counts); left > 0; --left) {
            const auto [x, y, z] = voxelAt(counts, left - 1);
            const double done =
                1 - static_cast<double>(left) / static_cast<double>(voxelCount(counts));
            cpu.checkpoint(done);
            place({along[0][x], along[1][y], along[2][z]}, channels, cpu.share(done, done));
        }
    }
};

} // namespace
} // namespace tiles

std::vector<Buffer> runInTiles(const Network& network, ModelDescription described,
                               const Planes& planes, const Size3& size, const Tiling& tiling,
                               const Device& cpu) {
    fitInput(described, network.inputShapes(), std::ssize(planes), size);
    tiles::Tiler tiler{network, described, planes, size, tiling};
    std::vector<Buffer> channels(tiler.probe(cpu.share(0, 0)));
    platform::requireMemory(std::ssize(channels) * voxelCount(size) * Index{sizeof(float)});
    std::ranges::generate(channels, [&] { return cpu.allocate<float>(voxelCount(size)); });
    // A network that takes the image's own lengths then gives what it would for the whole image.
    try {
        tiler.fill(channels, false, cpu);
    } catch (const Error&) {
        tiler.fill(channels, true, cpu);
    }
    return channels;
}

} // namespace voxcaliper
