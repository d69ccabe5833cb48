#pragma once

#include "engine/scoring/set.h"

#include <numeric>

namespace voxcaliper {

/// Finds the boxes that may meet a given one, without looking at all of a crowded image.
class BoxTree {
public:
    /// `boxOf` gives each of them by its place. It is not asked where there are few.
    void fill(std::size_t count, const auto& boxOf) {
        entries_.clear();
        nodes_.clear();
        if (count <= fewestForATree) {
            near_.resize(count);
            std::iota(near_.begin(), near_.end(), 0);
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            entries_.push_back({boundsOf(boxOf(i)), i});
        }
        split(0, count);
    }

    /// Their places in no particular order, until the next call. `boxOf` takes no argument.
    std::span<const std::size_t> near(const auto& boxOf) {
        if (!nodes_.empty()) {
            search(boundsOf(boxOf()));
        }
        return near_;
    }

private:
    static constexpr std::size_t fewestForATree = 64;

    struct Bounds {
        Vec3 low;
        Vec3 high;

        bool meets(const Bounds& other) const {
            return low[0] <= other.high[0] && other.low[0] <= high[0] && low[1] <= other.high[1] &&
                   other.low[1] <= high[1] && low[2] <= other.high[2] && other.low[2] <= high[2];
        }
    };
    struct Entry {
        Bounds bounds;
        std::size_t place;
    };
    /// Its children follow it, and `next` is the node after all of them.
    struct Node {
        Bounds bounds;
        std::size_t first;
        std::size_t end;
        std::size_t next;
    };

    static Bounds boundsOf(const DetectedBox& box);
    void split(std::size_t first, std::size_t end);
    void search(const Bounds& wanted);

    std::vector<Entry> entries_;
    std::vector<Node> nodes_;
    std::vector<std::size_t> near_;
};

} // namespace voxcaliper
