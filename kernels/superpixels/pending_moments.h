#pragma once

#include "kernels/superpixels/regions.h"

#include <atomic>

namespace voxcaliper::kernels::regions {

/// Changes to the first `Parts` of the moments. A thread meets the same few labels row after row,
/// so it sums for them on its own, and spares most atomic additions.
template <int Parts>
class PendingMoments {
public:
    using Sums = std::array<Moments::Word, Parts>;

    explicit PendingMoments(Moments* moments) : moments_(moments) {}

    Sums& of(Label label) {
        const Label slot = label % slotCount;
        if (labels_[slot] != label) [[unlikely]] {
            settle(slot);
            labels_[slot] = label;
        }
        return gained_[slot];
    }

    void settleAll() {
        for (Label slot = 0; slot < slotCount; ++slot) {
            settle(slot);
        }
    }

private:
    static constexpr Label slotCount = 512;

    // Label 0 stands for none.
    void settle(Label slot) {
        for (int part = 0; part < Parts && labels_[slot] != 0; ++part) {
            if (gained_[slot][part] != 0) {
                std::atomic_ref(moments_[labels_[slot]].sums[part])
                    .fetch_add(gained_[slot][part], std::memory_order_relaxed);
            }
        }
        gained_[slot] = {};
    }

    alignas(64) std::array<Sums, slotCount> gained_{};
    std::array<Label, slotCount> labels_{};
    Moments* moments_;
};

} // namespace voxcaliper::kernels::regions
