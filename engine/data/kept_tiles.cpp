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
    std::chrono::seconds longPass{};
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

/// A file starts with it, so that neither a cut-off one nor one of other voxels is believed.
std::string sealOf(const std::vector<Image>& parts, std::string_view bytes) {
    std::string digests = sha256OfText(bytes);
    for (const std::string_view channel : bytesIn(parts)) {
        digests +=
            fmt::format(" {}", std::hash<std::string_view>()(channel)); // Quicker than SHA-256.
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

void enable(const std::string& programVersion, std::chrono::seconds longPass) {
    store.version = programVersion;
    store.longPass = longPass;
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
    return key_.empty() ? std::nullopt : readKept(fileOf(box), parts);
}

void Pass::countReuse() {
    ++store.reused;
}

bool Pass::isWorthKeeping(std::chrono::steady_clock::time_point start, Index bytes) const {
    constexpr double leastMs = 10;
    constexpr double mostBytesEachMs = 50'000;
    const double ms = millisecondsSince(start);
    return !key_.empty() && (std::chrono::steady_clock::now() - start_ >= store.longPass ||
                             (ms > leastMs && static_cast<double>(bytes) < ms * mostBytesEachMs));
}

void Pass::keep(const VoxelBox& box, const std::vector<Image>& parts,
                const std::string& bytes) const {
    if (!std::exchange(hasKeptShape_, true)) {
        writeKept(fileOf({}), {}, {reinterpret_cast<const char*>(shape_.data()), sizeof shape_});
    }
    writeKept(fileOf(box), parts, bytes);
}

Images::Images(const Pass& pass, Geometry grid, const Size3& shape)
    : pass_(pass), grid_(std::move(grid)), shape_(shape) {}

bool Images::startKeeping() {
    if (!isKeeping_) {
        isKeeping_ = platform::makePrivateFolder(folder()) &&
                     std::ranges::all_of(drafts_, [](ScratchImage& draft) {
                         const std::vector<path> files = draft.keep();
                         const std::scoped_lock lock(store.mutex);
                         store.files.insert(store.files.end(), files.begin(), files.end());
                         return !files.empty();
                     });
    }
    return *isKeeping_;
}

// The first tile is always computed, and shows what kinds of images the others are.
bool Images::restore(const Tile& tile) {
    const std::optional<std::string> kept =
        drafts_.empty() ? std::nullopt : pass_.find(tile.core, tile.parts);
    if (!kept || !startKeeping()) {
        return false;
    }
    std::string_view places = *kept;
    return std::ranges::all_of(
        drafts_, [&](ScratchImage& draft) { return draft.restore(tile.core, places); });
}

void Images::add(const Tile& tile, const std::function<std::vector<Image>()>& make) {
    if (restore(tile)) {
        Pass::countReuse();
        return;
    }
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Image> made = make();
    Index bytes = 0;
    for (const Image& image : made) {
        bytes += voxelCount(tile.core.size()) * bytesOfVoxel(image);
    }
    const bool keeps =
        !drafts_.empty() && (isKeeping_ || pass_.isWorthKeeping(start, bytes)) && startKeeping();
    std::string places;
    for (std::size_t i = 0; i < made.size(); ++i) {
        if (i == drafts_.size()) {
            drafts_.emplace_back(
                grid_, shape_,
                pass_.key_.empty() ? "" : fmt::format("{}.{}", pass_.fileOf({}).string(), i));
        }
        drafts_[i].write(tile.core, made[i], tile.box);
        places += keeps ? drafts_[i].placesOf(tile.core) : "";
    }
    if (keeps) {
        pass_.keep(tile.core, tile.parts, places);
    }
}

std::vector<Image> Images::finish() const {
    std::vector<Image> results;
    std::ranges::transform(drafts_, std::back_inserter(results), &ScratchImage::finish);
    return results;
}

std::vector<Image> computed(const Device& device, Tiling tiling, const std::vector<Image>& inputs,
                            const std::string& details, const TileFunction& make) {
    const Pass pass(fmt::format("{}{}{}", details, tiling.size, tiling.halo), tiling.shape);
    tiling.shape = pass.shape();
    Images images(pass, inputs.front().geometry, tiling.shape);
    forEachTile(device, tiling, inputs, [&](const Device& own, const Tile& tile) {
        images.add(tile, [&] { return make(own, tile); });
    });
    return images.finish();
}

} // namespace voxcaliper::kept_tiles
