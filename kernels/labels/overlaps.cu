#include "kernels/labels/overlaps.h"

#include "kernels/labels/tally.cuh"

namespace voxcaliper::kernels {

namespace overlaps {
namespace {

using namespace tally;

struct Slot {
    Word pair;
    Word voxels;
};

/// Into a hash table. The slot after its last counts what found no room.
struct CountPairs {
    Pixels first;
    Pixels second;
    Slot* slots;
    int bits;

    HOST_DEVICE void flush(Word pair, Word voxels) const {
        constexpr int mostProbes = 64;
        const Word start = pair * 0x9e3779b97f4a7c15U >> (64 - bits);
        for (int probe = 0; probe < mostProbes; ++probe) {
            Slot& slot = slots[(start + probe) & ((Word{1} << bits) - 1)];
            if (shared::load(slot.pair) == 0) {
                shared::replace(slot.pair, Word{0}, pair);
            }
            if (shared::load(slot.pair) == pair) {
                shared::add(slot.voxels, voxels);
                return;
            }
        }
        shared::raise(slots[Word{1} << bits].voxels, Word{1});
    }

    HOST_DEVICE void operator()(Strand strand) const {
        Word current = 0;
        Word voxels = 0;
        strand.each([&](const Place&, Index i) {
            const Label own = labelIn(first, i);
            const Label other = own != 0 ? labelIn(second, i) : 0;
            if (other == 0) {
                return;
            }
            const Word pair = Word{own} << 32 | other;
            if (pair != current && current != 0) {
                flush(current, voxels);
                voxels = 0;
            }
            current = pair;
            ++voxels;
        });
        if (current != 0) {
            flush(current, voxels);
        }
    }
};

} // namespace
} // namespace overlaps

std::vector<SharedVoxels> overlapsOf(const Device& device, const LabelMap& first,
                                     const LabelMap& second) {
    using namespace overlaps;
    std::vector<Slot> slots;
    for (int bits = std::bit_width(Word{first.count} + second.count + 64) + 1;
         slots.empty() || slots.back().voxels > 0; bits += 2) {
        const Buffer table = device.zeroedBytes(((Index{1} << bits) + 1) * Index{sizeof(Slot)});
        forEachStrand(device, "relating labels", first.size, 128,
                      CountPairs{first.labels, second.labels, table.data<Slot>(), bits}, 4);
        slots = device.download<Slot>(table);
    }
    std::erase_if(slots, [](const Slot& slot) { return slot.pair == 0; });
    std::ranges::sort(slots, {}, &Slot::pair);
    std::vector<SharedVoxels> all(slots.size());
    std::ranges::transform(slots, all.begin(), [](const Slot& slot) {
        return SharedVoxels{static_cast<Label>(slot.pair >> 32), static_cast<Label>(slot.pair),
                            static_cast<Index>(slot.voxels)};
    });
    return all;
}

} // namespace voxcaliper::kernels
