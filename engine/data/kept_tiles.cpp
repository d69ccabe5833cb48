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
    Folders used;
    /// Of the last job that had any.
    Folders unfinished;
    std::atomic<Index> bytes = 0;
} store;

thread_local Work* currentWork = nullptr;

path folder() {
    return platform::scratchFolder() / platform::nameOfOwn("voxcaliper-resume");
}

/// Returns whether a pass can keep tiles in it.
bool use(const path& own) {
    const std::scoped_lock lock(store.mutex);
    if (!platform::makePrivateFolder(folder()) || !platform::makePrivateFolder(own)) {
        return false;
    }
    store.used.insert(own);
    return true;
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
    if (absent || size < seal.size() || !use(file.parent_path())) {
        return std::nullopt;
    }
    std::string bytes(size - seal.size(), 0);
    std::ifstream(file, std::ios::binary)
        .read(seal.data(), std::ssize(seal))
        .read(bytes.data(), std::ssize(bytes));
    return seal == sealOf(parts, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

void writeKept(const path& file, const std::vector<Image>& parts, std::string_view bytes) {
    std::error_code failure;
    const auto room =
        static_cast<Index>(std::filesystem::space(platform::scratchFolder(), failure).available);
    // Most of the disk is left to scratch files.
    if (!failure && store.bytes + std::ssize(bytes) < room / 4 && use(file.parent_path())) {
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
    Folders stale;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(folder(), ignored)) {
        if (entry.last_write_time(ignored) <
            std::filesystem::file_time_type::clock::now() - std::chrono::days(3)) {
            stale.insert(entry);
        }
    }
    remove(stale);
}

Index reused() {
    return store.reused;
}

void countReuse() {
    ++store.reused;
}

Folders take() {
    const std::scoped_lock lock(store.mutex);
    store.bytes = 0;
    return std::exchange(store.used, {});
}

void remove(const Folders& folders) {
    std::error_code ignored;
    for (const path& own : folders) {
        std::filesystem::remove_all(own, ignored);
    }
    if (!folders.empty()) {
        std::filesystem::remove(folder(), ignored); // Only if it is empty.
    }
}

void endJob(bool hasFinished) {
    Folders used = take();
    if (used.empty()) {
        return;
    }
    Folders stale;
    {
        const std::scoped_lock lock(store.mutex);
        stale = std::exchange(store.unfinished, hasFinished ? Folders() : used);
        stale.merge(used);
        std::erase_if(stale, [](const path& own) { return store.unfinished.contains(own); });
    }
    remove(stale);
}

Work::Work(std::string key) : key_(std::move(key)), outer_(std::exchange(currentWork, this)) {}

Work::~Work() {
    currentWork = outer_;
}

Pass::Pass(const std::string& details, const Size3& shape) : shape_(shape) {
    if (store.version.empty() || currentWork == nullptr) {
        return;
    }
    folder_ = folder() / sha256OfText(fmt::format("{} {} {} {}", store.version, currentWork->key_,
                                                  currentWork->passes_++, details));
    // What a kill has left goes with this run's tiles, even where none of it is intact.
    if (std::error_code absent; !std::filesystem::exists(folder_, absent) || !use(folder_)) {
        return;
    }
    if (const std::optional<std::string> kept = readKept(fileOf({}), {})) {
        Size3 earlier{};
        kept->copy(reinterpret_cast<char*>(earlier.data()), sizeof earlier);
        shape_ = voxelCount(earlier) <= 2 * voxelCount(shape) ? earlier : shape;
    }
}

path Pass::fileOf(const VoxelBox& box) const {
    return folder_ / fmt::format("{}_{}", fmt::join(box.low, "-"), fmt::join(box.end, "-"));
}

std::optional<std::string> Pass::find(const VoxelBox& box, const std::vector<Image>& parts) const {
    return folder_.empty() ? std::nullopt : readKept(fileOf(box), parts);
}

bool Pass::isWorthKeeping(std::chrono::steady_clock::time_point start, Index bytes) const {
    constexpr double leastMs = 10;
    constexpr double mostBytesEachMs = 50'000;
    const double ms = millisecondsSince(start);
    return !folder_.empty() &&
           (std::chrono::steady_clock::now() - start_ >= store.longPass ||
            (ms > leastMs && static_cast<double>(bytes) < ms * mostBytesEachMs));
}

void Pass::keep(const VoxelBox& box, const std::vector<Image>& parts,
                const std::string& bytes) const {
    if (!std::exchange(hasKeptShape_, true)) {
        writeKept(fileOf({}), {}, {reinterpret_cast<const char*>(shape_.data()), sizeof shape_});
    }
    writeKept(fileOf(box), parts, bytes);
}

Images::Images(const Pass& pass, Geometry grid, const Size3& shape, Ledger ledger)
    : pass_(pass), grid_(std::move(grid)), shape_(shape), ledger_(std::move(ledger)) {}

bool Images::startKeeping() {
    if (!isKeeping_) {
        isKeeping_ = use(pass_.folder_) && std::ranges::all_of(drafts_, &ScratchImage::keep);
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
    std::string_view rest = *kept;
    std::vector<std::size_t> listed;
    Pass::unpack(rest, listed);
    // Other voxels in an earlier tile may have moved this one's labels.
    if (listed.front() != ledger_.bytes().size() ||
        !std::ranges::all_of(drafts_,
                             [&](ScratchImage& draft) { return draft.restore(tile.core, rest); })) {
        return false;
    }
    ledger_.append(rest);
    return true;
}

void Images::add(const Tile& tile, const std::function<std::vector<Image>()>& make) {
    if (restore(tile)) {
        countReuse();
        return;
    }
    const auto start = std::chrono::steady_clock::now();
    const std::size_t listed = ledger_.bytes().size();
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
                grid_, shape_, pass_.folder_.empty() ? path() : pass_.folder_ / std::to_string(i));
        }
        drafts_[i].write(tile.core, made[i], tile.box);
        places += keeps ? drafts_[i].placesOf(tile.core) : "";
    }
    if (keeps) {
        pass_.keep(tile.core, tile.parts,
                   Pass::packed(std::vector{listed})
                       .append(places)
                       .append(ledger_.bytes().substr(listed)));
    }
}

std::vector<Image> Images::finish() const {
    std::vector<Image> results;
    std::ranges::transform(drafts_, std::back_inserter(results), &ScratchImage::finish);
    return results;
}

std::vector<Image> computed(const Device& device, Tiling tiling, const std::vector<Image>& inputs,
                            const std::string& details, const TileFunction& make,
                            const Ledger& ledger) {
    const Pass pass(fmt::format("{}{}{}", details, tiling.size, tiling.halo), tiling.shape);
    tiling.shape = pass.shape();
    Images images(pass, inputs.front().geometry, tiling.shape, ledger);
    forEachTile(device, tiling, inputs, [&](const Device& own, const Tile& tile) {
        images.add(tile, [&] { return make(own, tile); });
    });
    return images.finish();
}

} // namespace voxcaliper::kept_tiles
