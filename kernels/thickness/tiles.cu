#include "kernels/thickness/tiles.h"

#include "kernels/runtime/order.h"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/sort.h"
#include "kernels/thickness/tile_lists.cuh"

#include <numbers>
#include <numeric>

namespace voxcaliper::kernels::spheres {

namespace {

/// Tiles of at most this many voxels are painted, and not divided.
constexpr Index paintedVoxels = 64;
constexpr Index cachedVoxels = Index{1} << 15;

/// Sets a bit for each entry that a child keeps, with all the bits of one child together.
struct Sift {
    Lists lists;
    /// One thread sifts this many entries for one child, and knows nothing of those before.
    Index entriesPerRun;
    std::uint32_t* kept;

    HOST_DEVICE void operator()(Index job) const {
        const auto child = static_cast<int>(job % children);
        const Index first = job / children * entriesPerRun;
        const Index end = std::min(first + entriesPerRun, lists.count);
        Sieve sieve;
        Entry previous{};
        std::uint32_t bits = 0;
        for (Index i = first; i < end; ++i) {
            const Entry entry = lists.entries[i];
            if (i == first || !entry.sharesTile(previous)) {
                sieve = {.tile = lists.boxOf(entry.inChild(child), 1 << (lists.level - 1))};
                previous = entry;
            }
            bits |= sieve.keeps(lists.grid, lists.spheres[entry.sphere]) ? 1U << i % 32 : 0;
            if (i % 32 == 31 || i + 1 == end) {
                kept[child * lists.wordsPerChild() + i / 32] = bits;
                bits = 0;
            }
        }
    }
};

struct HandDown {
    Lists lists;
    Ranks kept;
    Entry* finer;

    HOST_DEVICE void operator()(Index word) const {
        const Index child = word / lists.wordsPerChild();
        const Index firstBit = 32 * child * lists.wordsPerChild();
        kept.inWord(word, [&](Index bit, std::uint32_t place) {
            finer[place] = lists.entries[bit - firstBit].inChild(static_cast<int>(child));
        });
    }
};

struct PaintEntry {
    Lists lists;
    float* thickness;

    HOST_DEVICE void operator()(Index i) const {
        const Entry entry = lists.entries[i];
        const Sphere sphere = lists.spheres[entry.sphere];
        lists.grid.paint<true>(sphere, sphere.claim.within(lists.boxOf(entry, 1 << lists.level)),
                               thickness);
    }
};

/// Takes the tiles that start in a range of entries down to their voxels, one at a time, so that
/// their spheres and voxels stay in the CPU's cache.
class DepthFirst {
public:
    DepthFirst(const Lists& lists, float* thickness)
        : lists_(lists), thickness_(thickness), kept_(lists.level + 1) {}

    void paintTiles(Index begin, Index end) {
        const Entry* entries = lists_.entries;
        for (Index first = begin; first < end; ++first) {
            if (first > 0 && entries[first].sharesTile(entries[first - 1])) {
                continue;
            }
            kept_.back().clear();
            for (Index i = first; i < lists_.count && entries[i].sharesTile(entries[first]); ++i) {
                kept_.back().push_back(&lists_.spheres[entries[i].sphere]);
            }
            paintTile(entries[first], lists_.level);
        }
    }

private:
    void paintTile(const Entry& parent, int level) {
        const Grid& grid = lists_.grid;
        for (int child = 0; child < children; ++child) {
            const Entry own = parent.inChild(child);
            Sieve sieve{.tile = lists_.boxOf(own, 1 << (level - 1))};
            if (sieve.tile.isEmpty()) {
                continue;
            }
            const bool isLeaf = sieve.tile.voxels() <= paintedVoxels;
            std::vector<const Sphere*>& kept = kept_[level - 1];
            kept.clear();
            for (const Sphere* sphere : kept_[level]) {
                if (!sieve.keeps(grid, *sphere)) {
                    continue;
                }
                if (isLeaf) {
                    grid.paint<false>(*sphere, sphere->claim.within(sieve.tile), thickness_);
                } else {
                    kept.push_back(sphere);
                }
            }
            if (!kept.empty()) {
                paintTile(own, level - 1);
            }
        }
    }

    const Lists& lists_;
    float* thickness_;
    /// For each level, the list of the tile in hand.
    std::vector<std::vector<const Sphere*>> kept_;
};

/// A permutation that leaps by the golden section. Equal spheres in raster order would each come
/// nearer to a tile than the last, and none would be outdone.
struct Scatter {
    explicit Scatter(Index total)
        : count(total), leap(std::llround(static_cast<double>(total) / std::numbers::phi)) {
        while (std::gcd(leap, count) != 1) {
            ++leap;
        }
    }

    HOST_DEVICE std::uint32_t operator()(Index i) const {
        return static_cast<std::uint32_t>(i * leap % count);
    }

    Index count;
    Index leap;
};

struct KeyBySize {
    const Sphere* spheres;
    Scatter scatter;
    std::uint32_t* keys;

    HOST_DEVICE void operator()(Index i) const {
        keys[i] = fallingKey(spheres[scatter(i)].diameter);
    }
};

struct EnterInRoot {
    const std::uint32_t* order;
    Scatter scatter;
    Entry* entries;

    HOST_DEVICE void operator()(Index i) const { entries[i] = {scatter(order[i]), {}}; }
};

Buffer rootList(const Device& device, const Sphere* spheres, Index count) {
    Buffer entries = device.allocate<Entry>(count);
    const Scatter scatter(count);
    const auto enter = [&](const std::uint32_t* order) {
        forEach(device, activity, count, EnterInRoot{order, scatter, entries.data<Entry>()});
    };
    if (device.isCuda()) {
        const Buffer keys = device.allocate<std::uint32_t>(count);
        forEach(device, activity, count, KeyBySize{spheres, scatter, keys.data<std::uint32_t>()});
        enter(sortOnCard(device, keys.data<std::uint32_t>(), count, 32).places());
    } else {
        std::vector<float> negated(count);
        for (Index i = 0; i < count; ++i) {
            negated[i] = -spheres[scatter(i)].diameter;
        }
        enter(risingOrder(negated).data());
    }
    return entries;
}

void descend(const Device& device, const Lists& lists, Index mostEntries, float* thickness);

void descendToChildren(const Device& device, const Lists& lists, Index mostEntries,
                       float* thickness) {
    const Device atStart = device.share(0, 0);
    const Index words = children * lists.wordsPerChild();
    const Buffer bits = device.allocate<std::uint32_t>(words);
    // Long runs of a short list would leave most of the card idle.
    const Index entriesPerRun = device.isCuda() && lists.count < Index{1} << 18 ? 64 : 512;
    forEach(atStart, activity, children * divideRoundingUp(lists.count, entriesPerRun),
            Sift{lists, entriesPerRun, bits.data<std::uint32_t>()}, entriesPerRun);
    const RankedBits kept(atStart, bits);
    if (const Index count = kept.count(); count > 0) {
        const Buffer finer = device.allocate<Entry>(count);
        forEach(atStart, activity, words, HandDown{lists, kept.ranks(), finer.data<Entry>()}, 8);
        descend(device, {lists.grid, lists.spheres, finer.data<Entry>(), count, lists.level - 1},
                mostEntries, thickness);
    }
}

/// Takes at most `mostEntries` at a time to the next level, which bounds the memory. A list that is
/// cut in two only keeps more spheres.
void descend(const Device& device, const Lists& lists, Index mostEntries, float* thickness) {
    const Index tileVoxels = lists.boxOf({}, 1 << lists.level).voxels();
    if (tileVoxels <= paintedVoxels) {
        forEach(device, activity, lists.count, PaintEntry{lists, thickness}, paintedVoxels);
        return;
    }
    if (!device.isCuda() && tileVoxels <= cachedVoxels) {
        const Index voxelsEach = divideRoundingUp(voxelCount(lists.grid.size), lists.count);
        parallelFor(device, lists.count, voxelsEach, [&](Index begin, Index end) {
            DepthFirst(lists, thickness).paintTiles(begin, end);
        });
        return;
    }
    const auto shareAt = [&](Index entry) {
        return static_cast<double>(entry) / static_cast<double>(lists.count);
    };
    for (Index first = 0; first < lists.count; first += mostEntries) {
        Lists part = lists;
        part.entries += first;
        part.count = std::min(mostEntries, lists.count - first);
        descendToChildren(device.share(shareAt(first), shareAt(first + part.count)), part,
                          mostEntries, thickness);
    }
}

} // namespace

void paintByTiles(const Device& device, const Grid& grid, const Sphere* spheres, Index count,
                  float* thickness) {
    const Buffer root = rootList(device.share(0, 0), spheres, count);
    const int level = highestBit(static_cast<std::uint32_t>(std::ranges::max(grid.size) - 1)) + 1;
    // Enough to keep the device busy, and few enough that their children's can be ranked.
    const Index mostEntries =
        std::clamp(count, Index{1} << (device.isCuda() ? 24 : 12), Index{1} << 28);
    descend(device, {grid, spheres, root.data<Entry>(), count, level}, mostEntries, thickness);
}

} // namespace voxcaliper::kernels::spheres
