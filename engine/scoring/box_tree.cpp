#include "engine/scoring/box_tree.h"

#include "engine/data/geometry.h"

namespace voxcaliper {

BoxTree::Bounds BoxTree::boundsOf(const DetectedBox& box) {
    return {box.low, box.low + box.size};
}

// At the median of the axis along which the centres spread most.
void BoxTree::split(std::size_t first, std::size_t end) {
    constexpr std::size_t mostInALeaf = 8;
    const auto own = std::span(entries_).subspan(first, end - first);
    Bounds all = own.front().bounds;
    Bounds centres{all.low + all.high, all.low + all.high};
    for (const Entry& entry : own) {
        for (int axis = 0; axis < 3; ++axis) {
            const double centre = entry.bounds.low[axis] + entry.bounds.high[axis];
            all.low[axis] = std::min(all.low[axis], entry.bounds.low[axis]);
            all.high[axis] = std::max(all.high[axis], entry.bounds.high[axis]);
            centres.low[axis] = std::min(centres.low[axis], centre);
            centres.high[axis] = std::max(centres.high[axis], centre);
        }
    }
    const std::size_t node = nodes_.size();
    nodes_.push_back({all, first, end, 0});
    if (own.size() > mostInALeaf) {
        const Vec3 spread = centres.high - centres.low;
        const auto axis = std::ranges::max_element(spread) - spread.begin();
        std::ranges::nth_element(own, own.begin() + std::ssize(own) / 2, {}, [&](const Entry& at) {
            return at.bounds.low[axis] + at.bounds.high[axis];
        });
        split(first, first + own.size() / 2);
        split(first + own.size() / 2, end);
    }
    nodes_[node].next = nodes_.size();
}

void BoxTree::search(const Bounds& wanted) {
    near_.clear();
    for (std::size_t i = 0; i < nodes_.size();) {
        const Node& node = nodes_[i];
        const bool meets = node.bounds.meets(wanted);
        for (std::size_t k = node.first; meets && node.next == i + 1 && k < node.end; ++k) {
            if (entries_[k].bounds.meets(wanted)) {
                near_.push_back(entries_[k].place);
            }
        }
        i = meets ? i + 1 : node.next;
    }
}

} // namespace voxcaliper
