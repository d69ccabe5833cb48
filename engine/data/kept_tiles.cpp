#include "engine/data/kept_tiles.h"

#include "engine/data/hash.h"
#include "engine/data/timing.h"
#include "kernels/runtime/scratch_file.h"

#include <fmt/ranges.h>

#include <fstream>
#include <mutex>
#include <utility>

namespace voxcaliper::kept_tiles {

namespace {

using std::filesystem::path;

struct Store {
    /// Empty unless tiles are kept.
    std::string version;
    std::atomic<Index> reused = 0;
    std::mutex mutex;
    std::vector<path> files;
    Index bytes = 0;
} store;

thread_local Work* currentWork = nullptr;

path folder() {
    return platform::scratchFolder() / platform::nameOfOwn("voxcaliper-resume");
}

/// Channel by channel.
std::vector<std::string_view> bytesIn(const std::vector<Image>& images) {
    std::vector<std::string_view> all;
    for (const Image& image : images) {
        for (const ChannelPtr& channel : image.channels) {
            const Pixels pixels = channel->pixels({});
            all.emplace_back(static_cast<const char*>(pixels.data),
                             pixels.count * bytesPerPixel(pixels.type));
        }
    }
    return all;
}

std::string coresOf(const std::vector<Image>& images, const Tile& tile) {
    std::string all;
    for (const std::string_view channel : bytesIn(images)) {
        const Index each = std::ssize(channel) / voxelCount(tile.box.size());
        const std::size_t first = all.size();
        all.resize(first + voxelCount(tile.core.size()) * each);
        copyOverlap(channel.data(), tile.box, all.data() + first, tile.core, each);
    }
    return all;
}

/// Images of the same kinds over the tile's box, of which only the core is set.
std::vector<Image> withCores(std::vector<Image> images, const Tile& tile, std::string_view cores) {
    for (Image& image : images) {
        image.geometry.size = tile.box.size();
        for (ChannelPtr& channel : image.channels) {
            const Index each = bytesPerPixel(channel->type());
            const Buffer values = Device().allocateBytes(voxelCount(tile.box.size()) * each);
            copyOverlap(cores.data(), tile.core, values.data(), tile.box, each);
            cores.remove_prefix(voxelCount(tile.core.size()) * each);
            channel = std::make_shared<Channel>(values, channel->type());
        }
    }
    return images;
}

/// A file starts with it, so that neither a cut-off one nor one of other voxels is believed.
std::string sealOf(const std::vector<Image>& parts, std::string_view bytes) {
    std::string digests = sha256OfText(bytes);
    for (const std::string_view channel : bytesIn(parts)) {
        digests += sha256OfText(channel);
    }
    return sha256OfText(digests);
}

std::optional<std::string> readKept(const path& file, const std::vector<Image>& parts) {
    std::string seal = sha256OfText("");
    std::error_code absent;
    const std::uintmax_t size = std::filesystem::file_size(file, absent);
    if (absent || size < seal.size() || !platform::makePrivateFolder(folder())) {
        return std::nullopt;
    }
    std::string bytes(size - seal.size(), 0);
    std::ifstream(file, std::ios::binary)
        .read(seal.data(), std::ssize(seal))
        .read(bytes.data(), std::ssize(bytes));
    const std::scoped_lock lock(store.mutex);
    store.files.push_back(file);
    return seal == sealOf(parts, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

void writeKept(const path& file, const std::vector<Image>& parts, std::string_view bytes) {
    const std::scoped_lock lock(store.mutex);
    std::error_code failure;
    const auto room =
        static_cast<Index>(std::filesystem::space(platform::scratchFolder(), failure).available);
    // Most of the disk is left to scratch files.
    if (!failure && store.bytes + std::ssize(bytes) < room / 4 &&
        platform::makePrivateFolder(folder())) {
        store.files.push_back(file);
        store.bytes += std::ssize(bytes);
        std::ofstream(file, std::ios::binary) << sealOf(parts, bytes) << bytes;
    }
}

} // namespace

void enable(const std::string& programVersion) {
    store.version = programVersion;
    std::error_code ignored;
    if (!std::filesystem::exists(folder(), ignored) || !platform::makePrivateFolder(folder())) {
        return;
    }
    std::vector<path> stale;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(folder(), ignored)) {
        if (entry.last_write_time(ignored) <
            std::filesystem::file_time_type::clock::now() - std::chrono::days(3)) {
            stale.push_back(entry);
        }
    }
    remove(stale);
}

Index reused() {
    return store.reused;
}

std::vector<path> take() {
    const std::scoped_lock lock(store.mutex);
    store.bytes = 0;
    return std::exchange(store.files, {});
}

void remove(const std::vector<path>& files) {
    std::error_code ignored;
    for (const path& file : files) {
        std::filesystem::remove(file, ignored);
    }
    if (!files.empty()) {
        std::filesystem::remove(folder(), ignored); // Only if it is empty.
    }
}

Work::Work(std::string key) : key_(std::move(key)), outer_(std::exchange(currentWork, this)) {}

Work::~Work() {
    currentWork = outer_;
}

Pass::Pass(const std::string& details, const Size3& shape) : shape_(shape) {
    if (store.version.empty() || currentWork == nullptr) {
        return;
    }
    key_ = fmt::format("{} {} {} {}", store.version, currentWork->key_, currentWork->passes_++,
                       details);
    if (const std::optional<std::string> kept = readKept(fileOf({}), {})) {
        Size3 earlier{};
        kept->copy(reinterpret_cast<char*>(earlier.data()), sizeof earlier);
        shape_ = voxelCount(earlier) <= 2 * voxelCount(shape) ? earlier : shape;
    }
}

path Pass::fileOf(const VoxelBox& box) const {
    return folder() / sha256OfText(fmt::format("{}{}{}", key_, box.low, box.end));
}

std::optional<std::string> Pass::find(const VoxelBox& box, const std::vector<Image>& parts) const {
    std::optional<std::string> kept = key_.empty() ? std::nullopt : readKept(fileOf(box), parts);
    store.reused += kept ? 1 : 0;
    return kept;
}

bool Pass::isWorthKeeping(std::chrono::steady_clock::time_point start, Index bytes) const {
    // Keeping then adds about a tenth to the time at most.
    constexpr double leastMs = 10;
    constexpr double mostBytesEachMs = 50'000;
    const double ms = millisecondsSince(start);
    return !key_.empty() && ms > leastMs && static_cast<double>(bytes) < ms * mostBytesEachMs;
}

void Pass::keep(const VoxelBox& box, const std::vector<Image>& parts,
                const std::string& bytes) const {
    if (!std::exchange(hasKeptShape_, true)) {
        writeKept(fileOf({}), {}, {reinterpret_cast<const char*>(shape_.data()), sizeof shape_});
    }
    writeKept(fileOf(box), parts, bytes);
}

std::vector<Image> computed(const Device& device, Tiling tiling, const std::vector<Image>& inputs,
                            const std::string& details, const TileFunction& make) {
    const Pass pass(fmt::format("{}{}{}", details, tiling.size, tiling.halo), tiling.shape);
    tiling.shape = pass.shape();
    // The first tile is always computed, and shows what kinds of images the others are.
    std::vector<Image> kinds;
    return computedInTiles(device, tiling, inputs, [&](const Device& own, const Tile& tile) {
        if (const auto kept = kinds.empty() ? std::nullopt : pass.find(tile.core, tile.parts)) {
            return withCores(kinds, tile, *kept);
        }
        const auto start = std::chrono::steady_clock::now();
        std::vector<Image> made = make(own, tile);
        Index bytes = 0;
        for (const std::string_view channel : bytesIn(made)) {
            bytes +=
                std::ssize(channel) / voxelCount(tile.box.size()) * voxelCount(tile.core.size());
        }
        if (kinds.empty()) {
            const VoxelBox one{{}, {1, 1, 1}};
            kinds = withCores(made, {0, one, one},
                              std::string(bytes / voxelCount(tile.core.size()), 0));
        } else if (pass.isWorthKeeping(start, bytes)) {
            pass.keep(tile.core, tile.parts, coresOf(made, tile));
        }
        return made;
    });
}

} // namespace voxcaliper::kept_tiles
