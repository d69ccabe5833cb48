#include "engine/data/kept_tiles.h"
#include "engine/data/scratch_image.h"
#include "engine/io/instruments/zarr_array.h"
#include "engine/io/voxels.h"
#include "engine/io/writers.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"

#include <blosc.h>
#include <fmt/ranges.h>
#include <isa-l/crc.h>

#include <bit>
#include <cstring>
#include <fstream>
#include <future>

namespace voxcaliper::io {

namespace zarr_writing {
namespace {

namespace fs = std::filesystem;

/// Blosc's lower levels cut a chunk into blocks that miss the likeness of its slices. With LZ4 they
/// are no quicker, and leave distances twice as large.
constexpr int compressionLevel = 9;

bool isBrightness(const Image& image) {
    return image.content == Content::Intensity || image.content == Content::Colour;
}

/// Labels and distances repeat whole values, and pack smaller and sooner as they are.
bool isShuffled(const Image& image) {
    return isBrightness(image);
}

void writeFile(const fs::path& path, const std::vector<std::string>& pieces) {
    fs::create_directories(path.parent_path());
    std::ofstream file(path, std::ios::binary);
    for (const std::string& piece : pieces) {
        file << piece;
    }
    if (file.close(); !file) {
        throw systemError();
    }
}

/// Left to the system, shards go to the disk in bursts that hold up the reading of the next tiles.
void writeShard(const fs::path& path, const std::vector<std::string>& pieces) {
    writeFile(path, pieces);
    platform::flushToDisk(path);
}

/// Zarr's axes are the channel if there are several, z in a volume, y and x.
struct Axes {
    bool hasChannels;
    bool hasSlices;

    std::string letters() const {
        return std::string(hasChannels ? "c" : "") + (hasSlices ? "zyx" : "yx");
    }

    template <class T, class Own>
    Json listOf(const Own& channel, const std::array<T, 3>& space) const {
        Json all = hasChannels ? Json::array({channel}) : Json::array();
        for (int axis = hasSlices ? 2 : 1; axis >= 0; --axis) {
            all.push_back(space[axis]);
        }
        return all;
    }
};

Json describeArray(const Axes& axes, const Image& image, const Size3& shard, const Size3& chunk) {
    const Json bytes{{"name", "bytes"}, {"configuration", {{"endian", "little"}}}};
    const Json blosc{{"name", "blosc"},
                     {"configuration",
                      {{"cname", "lz4"},
                       {"clevel", compressionLevel},
                       {"shuffle", isShuffled(image) ? "shuffle" : "noshuffle"},
                       {"typesize", bytesPerPixel(image.type())},
                       {"blocksize", 0}}}};
    const Json sharding{{"name", "sharding_indexed"},
                        {"configuration",
                         {{"chunk_shape", axes.listOf(1, chunk)},
                          {"codecs", {bytes, blosc}},
                          {"index_codecs", {bytes, Json{{"name", "crc32c"}}}},
                          {"index_location", "end"}}}};
    return {{"zarr_format", 3},
            {"node_type", "array"},
            {"shape", axes.listOf(image.channels.size(), image.geometry.size)},
            {"data_type", nameOf(image.type())},
            {"chunk_grid",
             {{"name", "regular"}, {"configuration", {{"chunk_shape", axes.listOf(1, shard)}}}}},
            {"chunk_key_encoding", {{"name", "default"}, {"configuration", {{"separator", "/"}}}}},
            {"fill_value", 0},
            {"codecs", Json::array({sharding})},
            {"dimension_names", axes.listOf("c", std::array{"x", "y", "z"})}};
}

/// Empty for one of zeros, which need not be stored.
std::string packedChunk(const Pixels& values, const VoxelBox& box, const VoxelBox& chunk,
                        bool shuffles) {
    const Index each = bytesPerPixel(values.type);
    std::vector<char> plain(voxelCount(chunk.size()) * each);
    copyOverlap(values.data, box, plain.data(), chunk, each);
    if (plain.front() == 0 && std::equal(plain.begin() + 1, plain.end(), plain.begin())) {
        return {};
    }
    const auto room = std::make_unique_for_overwrite<char[]>(plain.size() + BLOSC_MAX_OVERHEAD);
    const int bytes = blosc_compress_ctx(
        compressionLevel, shuffles ? BLOSC_SHUFFLE : BLOSC_NOSHUFFLE, each, plain.size(),
        plain.data(), room.get(), plain.size() + BLOSC_MAX_OVERHEAD, "lz4", 0, 1);
    if (bytes <= 0) {
        throw Error("Its voxels could not be compressed.");
    }
    return {room.get(), static_cast<std::size_t>(bytes)};
}

/// The values lie over `box`, which is the shard's part of the image. Empty where all are zero.
std::vector<std::string> packedShard(const Device& device, const Pixels& values,
                                     const VoxelBox& box, const Tiling& chunks, bool shuffles) {
    std::vector<std::string> pieces(chunks.count());
    const Voxel back{-box.low[0], -box.low[1], -box.low[2]};
    parallelFor(device, chunks.count(), voxelCount(chunks.shape), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            if (const VoxelBox chunk = chunks.coreOf(i).from(back); box.holds(chunk.low)) {
                pieces[i] = packedChunk(values, box, chunk, shuffles);
            }
        }
    });
    std::vector<std::uint64_t> places;
    std::uint64_t offset = 0;
    for (const std::string& piece : pieces) {
        places.insert(places.end(), {piece.empty() ? UINT64_MAX : offset,
                                     piece.empty() ? UINT64_MAX : piece.size()});
        offset += piece.size();
    }
    auto* index = reinterpret_cast<unsigned char*>(places.data());
    const auto bytes = static_cast<int>(std::span(places).size_bytes());
    const auto checksum = std::bit_cast<std::array<char, 4>>(~crc32_iscsi(index, bytes, ~0U));
    pieces.emplace_back(index, index + bytes).append(checksum.begin(), checksum.end());
    pieces.resize(offset > 0 ? pieces.size() : 0);
    return pieces;
}

template <class T>
T meanIn(const T* first, const Size3& size, const Size3& block) {
    double sum = 0;
    for (Index z = 0; z < block[2]; ++z) {
        for (Index y = 0; y < block[1]; ++y) {
            const T* row = first + linearIndex(size, {0, y, z});
            sum += static_cast<double>(row[0]) + static_cast<double>(row[block[0] - 1]);
        }
    }
    const double mean = sum / static_cast<double>(2 * block[1] * block[2]);
    return static_cast<T>(std::is_integral_v<T> ? std::floor(mean + 0.5) : mean);
}

/// Brightness is averaged. Of labels and maps, where a mean would be another value, the first voxel
/// is taken.
Image reduced(Image part, const Size3& factor) {
    const Size3 size = part.geometry.size;
    const Tiling blocks{size, factor};
    const VoxelBox coarse{{}, blocks.counts()};
    const bool isAveraged = isBrightness(part);
    for (ChannelPtr& channel : part.channels) {
        const Buffer values =
            Device().allocateBytes(blocks.count() * bytesPerPixel(channel->type()));
        visitPixels(channel->pixels({}), [&]<class T>(const T* fine) {
            parallelFor({}, coarse.rows(), size[0], [&](Index begin, Index end) {
                for (Index row = begin; row < end; ++row) {
                    const VoxelBox block = blocks.coreOf(row * coarse.end[0]);
                    const T* line = fine + linearIndex(size, block.low);
                    T* target = values.data<T>() + row * coarse.end[0];
                    for (Index x = 0; x < size[0]; x += factor[0]) {
                        *target++ = isAveraged ? meanIn(line + x, size,
                                                        {std::min(factor[0], size[0] - x),
                                                         block.size()[1], block.size()[2]})
                                               : line[x];
                    }
                }
            });
        });
        channel = std::make_shared<Channel>(values, channel->type());
    }
    return part;
}

/// Coarse axes wait until the others have caught up. All 1 for the last level.
Size3 nextFactorOf(const Geometry& grid) {
    Size3 factor{1, 1, 1};
    for (int axis = 0; axis < 3 && std::ranges::max(grid.size) > (grid.isVolume() ? 128 : 512);
         ++axis) {
        factor[axis] =
            grid.size[axis] > 1 && grid.spacing[axis] < 1.5 * grid.finestSpacing() ? 2 : 1;
    }
    return factor;
}

/// Removes one that is described otherwise, to make room.
std::optional<zarr::Array> arrayLeftIn(const fs::path& folder, const Json& description) {
    std::ifstream file(folder / "zarr.json");
    if (Json::parse(file, nullptr, false) == description) {
        return zarr::Array::of(folder, description);
    }
    fs::remove_all(folder);
    return std::nullopt;
}

bool holdsTile(const zarr::Array& array, const Axes& axes, const Tile& tile, std::size_t channel) {
    const Pixels wanted = tile.parts.front().channels[channel]->pixels({});
    const Index bytes = wanted.count * bytesPerPixel(wanted.type);
    const Buffer found = Device().allocateBytes(bytes);
    try {
        array.read({}, axes.letters(), 0, tile.box, static_cast<Index>(channel),
                   {found.data<char>()});
    } catch (const Error&) {
        return false; // It was cut off.
    }
    return std::memcmp(found.data(), wanted.data, bytes) == 0;
}

/// Moves a shard that a killed run has left into the folder, if it holds just the tile's voxels.
bool tookOver(const zarr::Array& left, const Axes& axes, const std::string& name, const Tile& tile,
              std::size_t channel, const fs::path& folder) {
    const fs::path shard = left.folder / name;
    if (!fs::is_regular_file(fs::symlink_status(shard)) || !holdsTile(left, axes, tile, channel)) {
        fs::remove(shard);
        return false;
    }
    fs::create_directories((folder / name).parent_path());
    fs::rename(shard, folder / name);
    kept_tiles::countReuse();
    return true;
}

/// Returns the next level; nothing after the last. The channels' statistics are added to `values`,
/// unless that is empty.
std::optional<Image> writeLevel(const Device& device, const fs::path& folder, const fs::path& left,
                                const Axes& axes, const Image& image,
                                std::span<kernels::Statistics> values) {
    const Geometry& grid = image.geometry;
    const Size3 usual = axes.hasSlices ? Size3{64, 64, 64} : Size3{512, 512, 1};
    const Tiling shards = Tiling::of({image}, {}, 2 * bytesPerPixel(image.type()), usual);
    Tiling chunks{shards.shape, {}};
    std::ranges::transform(usual, shards.shape, chunks.shape.begin(), std::ranges::min);
    const Size3 factor = nextFactorOf(grid);
    Geometry coarse = grid;
    Tiling coarseTiles{Tiling{grid.size, factor}.counts(), Tiling{shards.shape, factor}.counts()};
    coarse.size = coarseTiles.size;
    coarse.origin = grid.origin +
                    Vec3{grid.spacing[0] * asPoint(factor)[0], grid.spacing[1] * asPoint(factor)[1],
                         grid.spacing[2] * asPoint(factor)[2]} *
                        0.5 -
                    grid.spacing * 0.5;
    std::ranges::transform(grid.spacing, asPoint(factor), coarse.spacing.begin(),
                           std::multiplies());
    ScratchImage next(coarse, coarseTiles.shape);
    const bool isLast = voxelCount(factor) == 1;
    const Json description = describeArray(axes, image, shards.shape, chunks.shape);
    writeFile(folder / "zarr.json", {description.dump(2)});
    const std::optional<zarr::Array> earlier = arrayLeftIn(left, description);
    // One shard is written while the next is packed.
    const std::launch launch = threadCount() > 1 ? std::launch::async : std::launch::deferred;
    std::future<void> writing = std::async(std::launch::deferred, [] {});
    forEachTile(device, shards, {image}, [&](const Device& own, const Tile& tile) {
        const Image& part = tile.parts.front();
        for (std::size_t channel = 0; channel < part.channels.size(); ++channel) {
            if (!values.empty()) {
                values[channel].add(part.channels[channel]->statistics(own.share(0, 0)));
            }
            const std::vector<Index> key =
                axes.listOf(channel, voxelAt(shards.counts(), tile.number));
            const std::string name = fmt::format("c/{}", fmt::join(key, "/"));
            if (earlier && tookOver(*earlier, axes, name, tile, channel, folder)) {
                continue;
            }
            std::vector<std::string> pieces = packedShard(own, part.channels[channel]->pixels({}),
                                                          tile.box, chunks, isShuffled(image));
            if (!pieces.empty()) {
                writing.get();
                writing = std::async(launch, writeShard, folder / name, std::move(pieces));
            }
        }
        if (const VoxelBox box = coarseTiles.coreOf(tile.number); !isLast) {
            next.write(box, reduced(part, factor), box);
        }
    });
    writing.get();
    return isLast ? std::nullopt : std::optional(next.finish());
}

Json describeAxes(const Axes& axes, const Geometry& grid) {
    const std::map<std::string, std::string> units{{"nm", "nanometer"},
                                                   {"um", "micrometer"},
                                                   {"mm", "millimeter"},
                                                   {"cm", "centimeter"},
                                                   {"m", "meter"}};
    std::array<Json, 3> space;
    for (int axis = 0; axis < 3; ++axis) {
        space[axis] = {{"name", std::string(1, "xyz"[axis])}, {"type", "space"}};
        if (grid.spacingIsKnown[axis] && units.contains(grid.unit)) {
            space[axis]["unit"] = units.at(grid.unit);
        }
    }
    return axes.listOf(Json{{"name", "c"}, {"type", "channel"}}, space);
}

ValueRange rangeOf(const kernels::Statistics& values) {
    return values.count > 0 ? ValueRange{values.minimum, values.maximum} : ValueRange{0, 1};
}

/// Brightness is first shown in the range of the coarsest level, which leaves out hot pixels.
Json describeChannels(const Image& image, const Image& coarsest,
                      const std::vector<kernels::Statistics>& values) {
    const std::vector<std::string> colourNames{"Red", "Green", "Blue", "Alpha"};
    const std::vector<Rgb> primaries{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const bool isColour = image.content == Content::Colour;
    const std::vector<std::string>& names = isColour ? colourNames : image.channelNames;
    const std::vector<Rgb>& colours = isColour ? primaries : image.channelColours;
    Json all = Json::array();
    for (std::size_t i = 0; i < image.channels.size(); ++i) {
        const ValueRange range = rangeOf(values[i]);
        const ValueRange window = image.window.value_or(
            isBrightness(image) ? rangeOf(coarsest.channels[i]->statistics({})) : range);
        all.push_back(
            {{"label", i < names.size() ? asUtf8(names[i]) : ""},
             {"color",
              fmt::format("{:02X}",
                          fmt::join(bytesOf(i < colours.size() ? colours[i] : Rgb{1, 1, 1}), ""))},
             {"window",
              {{"min", range.low},
               {"max", range.high},
               {"start", window.low},
               {"end", window.high}}}});
    }
    return all;
}

} // namespace
} // namespace zarr_writing

void writeZarr(const std::filesystem::path& folder, const std::filesystem::path& left,
               const Image& image, const Device& device) {
    using namespace zarr_writing;
    const Axes axes{image.channels.size() > 1, image.geometry.isVolume()};
    Json datasets = Json::array();
    Image last = image;
    const bool isLabels = image.content == Content::Labels && isInteger(image.type());
    std::vector<kernels::Statistics> values(isLabels ? 0 : image.channels.size());
    double share = 1;
    for (std::optional<Image> level = image; level; share /= 8) {
        last = *level;
        const std::string name = std::to_string(datasets.size());
        datasets.push_back(
            {{"path", name},
             {"coordinateTransformations",
              {Json{{"type", "scale"}, {"scale", axes.listOf(1.0, last.geometry.spacing)}},
               Json{{"type", "translation"},
                    {"translation", axes.listOf(0.0, last.geometry.origin)}}}}});
        level = writeLevel(device.cpu().share(1 - share, 1 - share / 8), folder / name, left / name,
                           axes, last,
                           std::span(values).first(datasets.size() == 1 ? values.size() : 0));
    }
    Json ome{{"version", "0.5"},
             {"multiscales", Json::array({Json{{"name", "image"},
                                               {"axes", describeAxes(axes, image.geometry)},
                                               {"datasets", datasets}}})}};
    if (isLabels) {
        ome["image-label"] = Json::object();
    } else {
        ome["omero"]["channels"] = describeChannels(image, last, values);
    }
    Json attributes{{"ome", ome}};
    if (!image.valueUnit.empty()) { // OME-Zarr has no place for it.
        attributes[valueUnitKey] = image.valueUnit;
    }
    writeFile(
        folder / "zarr.json",
        {Json{{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}}.dump(2)});
}

} // namespace voxcaliper::io
