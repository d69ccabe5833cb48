#pragma once

#include "engine/data/scratch_image.h"

#include <chrono>
#include <cstring>
#include <filesystem>
#include <set>

/// Lets a run that was stopped go on: what a tile was slow to compute waits in the scratch folder
/// for the next run of the same step on the same voxels. Short passes are simply done again.
namespace voxcaliper::kept_tiles {

/// For the whole process; nothing is kept otherwise. It removes what has waited for three days.
/// A pass keeps even quick tiles once it has lasted `longPass`.
void enable(const std::string& programVersion,
            std::chrono::seconds longPass = std::chrono::seconds(20));

/// How many tiles earlier runs have saved this one.
Index reused();
void countReuse();

/// Each pass has one.
using Folders = std::set<std::filesystem::path>;

/// Those that were written or read since the last call, to be removed once the results are safe.
Folders take();
void remove(const Folders& folders);

/// For a program that goes from job to job. Only the tiles of the last job that had any are left,
/// and only if it did not finish.
void endJob(bool hasFinished);

/// While it lives, this thread's passes belong to the work that the key describes in full.
class Work {
public:
    explicit Work(std::string key);
    ~Work();
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;

private:
    friend class Pass;

    std::string key_;
    int passes_ = 0;
    Work* outer_;
};

/// The work's next pass over tiles. What it makes of one must have no other effect.
class Pass {
public:
    /// `details` has whatever else a tile's result depends on, beside its voxels and the work's
    /// key. `shape` is the one that free memory now allows for tiles.
    Pass(const std::string& details, const Size3& shape);

    /// The earlier run's, unless that is much larger.
    const Size3& shape() const { return shape_; }

    /// `make` gives a tuple of vectors of plain values.
    template <class Make>
    auto listsOf(const VoxelBox& box, const std::vector<Image>& parts, const Make& make) const {
        decltype(make()) all;
        if (const std::optional<std::string> kept = find(box, parts)) {
            countReuse();
            std::string_view rest = *kept;
            std::apply([&](auto&... lists) { (unpack(rest, lists), ...); }, all);
            return all;
        }
        const auto start = std::chrono::steady_clock::now();
        all = make();
        if (isWorthKeeping(start, 0)) {
            keep(box, parts,
                 std::apply([](const auto&... lists) { return (packed(lists) + ...); }, all));
        }
        return all;
    }

private:
    friend class Images;

    std::filesystem::path fileOf(const VoxelBox& box) const;
    std::optional<std::string> find(const VoxelBox& box, const std::vector<Image>& parts) const;
    bool isWorthKeeping(std::chrono::steady_clock::time_point start, Index bytes) const;
    /// Where that fails, the tile is only computed again.
    void keep(const VoxelBox& box, const std::vector<Image>& parts, const std::string& bytes) const;

    template <class T>
    static std::string packed(const std::vector<T>& list) {
        const std::size_t count = list.size();
        return std::string(reinterpret_cast<const char*>(&count), sizeof count)
            .append(reinterpret_cast<const char*>(list.data()), count * sizeof(T));
    }

    template <class T>
    static void unpack(std::string_view& rest, std::vector<T>& list) {
        std::size_t count = 0;
        std::memcpy(&count, rest.data(), sizeof count);
        list.resize(count);
        rest.remove_prefix(sizeof count);
        rest.remove_prefix(rest.copy(reinterpret_cast<char*>(list.data()), count * sizeof(T)));
    }

    /// Empty where nothing is kept.
    std::filesystem::path folder_;
    Size3 shape_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    mutable bool hasKeptShape_ = false;
};

/// A list that grows from tile to tile, where a tile's labels are places in that list. What a tile
/// has added is kept with it.
struct Ledger {
    std::function<std::string_view()> bytes = [] { return std::string_view(); };
    std::function<void(std::string_view)> append = [](std::string_view) {};

    /// Of plain values. It must outlive the ledger.
    template <class T>
    static Ledger of(std::vector<T>& list) {
        return {[&list] {
                    return std::string_view(reinterpret_cast<const char*>(list.data()),
                                            list.size() * sizeof(T));
                },
                [&list](std::string_view more) {
                    const std::size_t before = list.size();
                    list.resize(before + more.size() / sizeof(T));
                    more.copy(reinterpret_cast<char*>(list.data() + before), more.size());
                }};
    }
};

/// The images that a pass makes. Their scratch files are themselves what is kept, so that costs no
/// second copy.
class Images {
public:
    /// For tiles of that shape.
    Images(const Pass& pass, Geometry grid, const Size3& shape, Ledger ledger = {});

    /// Calls `make` for the tile's box, unless its core is there from an earlier run on its parts.
    void add(const Tile& tile, const std::function<std::vector<Image>()>& make);
    std::vector<Image> finish() const;

private:
    bool restore(const Tile& tile);
    /// Returns whether the next tiles are kept.
    bool startKeeping();

    const Pass& pass_;
    Geometry grid_;
    Size3 shape_;
    Ledger ledger_;
    std::vector<ScratchImage> drafts_;
    std::optional<bool> isKeeping_;
};

/// One such pass. What lies in the tiles' cores is put together in scratch files.
std::vector<Image> computed(const Device& device, Tiling tiling, const std::vector<Image>& inputs,
                            const std::string& details, const TileFunction& make,
                            const Ledger& ledger = {});

} // namespace voxcaliper::kept_tiles
