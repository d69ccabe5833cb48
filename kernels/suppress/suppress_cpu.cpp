#include "kernels/suppress/buckets.h"

#include <hwy/cache_control.h>
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>

namespace voxcaliper::kernels::suppression {

namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int32_t none = std::numeric_limits<std::int32_t>::max();

/// Narrows the search. A box whose overlap of the union is above a share has more than that share
/// of each one's sides in common with the other.
struct Sharing {
    double share;

    template <class Shape>
    std::array<Index, 2> operator()(const Shape& shape, int axis, int level) const {
        const auto longest = std::bit_cast<double>(Index{1023 - unitLevel + level} << 52);
        const double side = shape.to(axis) - shape.from(axis);
        return {Buckets::cellOf(shape.from(axis) - (1 - share) * longest, level),
                Buckets::cellOf(shape.to(axis) - share * side, level)};
    }
};

/// A few of a bucket's shapes side by side, so that one pass over their bounds rules most out.
template <class Shape>
struct Block {
    static constexpr bool holdsBoxes = std::is_same_v<Shape, Box<Shape::axes>>;
    static constexpr hn::CappedTag<float, 4> tag{};
    static constexpr int capacity = hn::MaxLanes(tag);

    /// In the same bucket.
    std::int32_t older = none;
    std::int32_t size = 0;
    std::int32_t places[capacity]{};
    float low[Shape::axes][capacity]{};
    float high[Shape::axes][capacity]{};

    void add(const Shape& shape, std::int32_t place) {
        for (int axis = 0; axis < Shape::axes; ++axis) {
            low[axis][size] = static_cast<float>(shape.from(axis));
            high[axis][size] = static_cast<float>(shape.to(axis));
        }
        places[size++] = place;
    }

    /// A bit for each that may be a rival, by the rule of `Sharing`. Rounded bounds could not
    /// tell for round shapes that barely touch.
    unsigned candidates(const Shape& shape, float share) const {
        auto passes = hn::FirstN(tag, size);
        if constexpr (holdsBoxes) {
            for (int axis = 0; axis < Shape::axes; ++axis) {
                const auto from = hn::LoadU(tag, low[axis]);
                const auto to = hn::LoadU(tag, high[axis]);
                const auto ownFrom = hn::Set(tag, shape.low[axis]);
                const auto ownTo = hn::Set(tag, shape.high[axis]);
                const auto shared = hn::Min(to, ownTo) - hn::Max(from, ownFrom);
                const auto needed = hn::Set(tag, share) * hn::Max(to - from, ownTo - ownFrom);
                passes = hn::AndNot(shared < needed, passes);
            }
        }
        return static_cast<unsigned>(hn::BitsFromMask(tag, passes));
    }
};

/// Only the kept shapes are filed, so a crowd of rejected ones costs nothing.
template <class Shape>
class KeptShapes {
public:
    KeptShapes(Index most, const SuppressOptions& options)
        : options_(options), buckets_(most, options), newest_(buckets_.count, none) {}

    void add(const Shape& shape, std::int32_t group) {
        std::int32_t& newest = newest_[buckets_.of(shape, group)];
        if (newest == none || blocks_[newest].size == Block<Shape>::capacity) {
            blocks_.push_back({.older = newest});
            newest = static_cast<std::int32_t>(blocks_.size() - 1);
        }
        blocks_[newest].add(shape, static_cast<std::int32_t>(kept_.size()));
        kept_.push_back({shape, group});
        levels_ |= Levels{1} << levelOf(shape);
    }

    /// The place of the first that overlaps the shape too much, or `none`.
    std::int32_t firstRival(const Shape& shape, std::int32_t group) const {
        const auto isRival = [&](const Entry& entry) {
            return entry.group == group &&
                   entry.shape.overlapWith(shape, options_.overlap) > options_.maxOverlap;
        };
        constexpr double belowRounding = 0.999;
        const bool isNarrow = Block<Shape>::holdsBoxes && options_.overlap == Overlap::OfUnion;
        const double share = isNarrow ? belowRounding * options_.maxOverlap : 0;
        std::int32_t first = none;
        const auto visit = [&](std::uint32_t bucket) {
            for (std::int32_t i = newest_[bucket]; i != none; i = blocks_[i].older) {
                for (unsigned left = blocks_[i].candidates(shape, static_cast<float>(share));
                     left != 0; left &= left - 1) {
                    const std::int32_t place = blocks_[i].places[std::countr_zero(left)];
                    first = place < first && isRival(kept_[place]) ? place : first;
                }
            }
        };
        if (options_.maxOverlap >= 1 ||
            buckets_.visitNear(shape, group, levels_, std::ssize(kept_), visit, Sharing{share})) {
            return first;
        }
        const auto found = std::ranges::find_if(kept_, isRival);
        return found == kept_.end() ? none : static_cast<std::int32_t>(found - kept_.begin());
    }

private:
    struct Entry {
        Shape shape;
        std::int32_t group;
    };

    SuppressOptions options_;
    Buckets buckets_;
    std::vector<std::int32_t> newest_;
    std::vector<Block<Shape>> blocks_;
    std::vector<Entry> kept_;
    Levels levels_ = 0;
};

template <class Shape>
Index resolve(const Device& device, const Shape* values, const Shapes& shapes,
              const SuppressOptions& options, Suppression& result) {
    std::vector<std::uint64_t> order;
    for (Index i = 0; i < shapes.count; ++i) {
        if (!isFinite(values[i])) {
            return i;
        }
        if (const std::uint64_t key = rankKey(shapes.scores[i], options.minScore); key != leftOut) {
            order.push_back(key << 32 | i);
        }
    }
    hwy::VQSort(order.data(), order.size(), hwy::SortAscending());

    auto* kept = result.kept.data<std::int32_t>();
    auto* suppressors = result.suppressors.data<std::int32_t>();
    std::fill_n(kept, options.maxCount, -1);
    std::fill_n(suppressors, shapes.count, -1);
    KeptShapes<Shape> filed(shapes.count, options);
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
        if (rank % 4096 == 0) {
            device.checkpoint(static_cast<double>(rank) / static_cast<double>(order.size()));
        }
        // By score, the shapes come from all over memory.
        const auto soon = static_cast<std::int32_t>(order[std::min(rank + 8, order.size() - 1)]);
        hwy::Prefetch(values + soon);
        const auto index = static_cast<std::int32_t>(order[rank]);
        const std::int32_t group = shapes.classes != nullptr ? shapes.classes[index] : 0;
        if (const std::int32_t rival = filed.firstRival(values[index], group); rival != none) {
            suppressors[index] = kept[rival];
        } else if (result.count < options.maxCount) {
            kept[result.count++] = index;
            filed.add(values[index], group);
        }
    }
    return -1;
}

} // namespace

Index suppressOnCpu(const Device& device, const Shapes& shapes, const SuppressOptions& options,
                    Suppression& result) {
    return visitShapes(shapes, [&](const auto* values) {
        return resolve(device, values, shapes, options, result);
    });
}

} // namespace voxcaliper::kernels::suppression
