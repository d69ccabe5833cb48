// Neighbouring voxels mostly take the same way through a tree. So a block of 64 goes down together,
// as the bits of a word: a node compares all of them at once, and parts the word between its
// children.

#include "kernels/forest/features.h"
#include "kernels/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/forest/vote_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/aligned_allocator.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::forests::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int side = 8;
constexpr int blockVoxels = side * side;
using Voxels = std::uint64_t;
using Votes = std::array<std::array<std::uint8_t, blockVoxels>, mostClasses>;

HWY_INLINE Voxels above(const float* values, float threshold) {
    constexpr hn::CappedTag<float, 16> d;
    Voxels bits = 0;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < blockVoxels; i += hn::Lanes(d)) {
        bits |= hn::BitsFromMask(d, hn::Load(d, values + i) > hn::Set(d, threshold)) << i;
    }
    return bits;
}

HWY_INLINE void addVotes(Voxels voxels, std::uint8_t* votes) {
    constexpr hn::CappedTag<std::uint8_t, blockVoxels> d;
    for (std::size_t i = 0; i < blockVoxels; i += hn::Lanes(d)) {
        const Voxels own = voxels >> i;
        const auto mask = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&own));
        hn::StoreU(hn::LoadU(d, votes + i) - hn::VecFromMask(d, mask), d, votes + i);
    }
}

/// Those whose winner the remaining trees could still change.
Voxels undecided(const Vote& vote, const Votes& votes, Voxels voxels, int remaining) {
    for (Voxels left = voxels; left != 0; left &= left - 1) {
        const int i = std::countr_zero(left);
        const int lead = vote.standingOf([&](int own) -> int { return votes[own][i]; }).lead;
        voxels ^= Voxels{lead > remaining ? 1U : 0U} << i;
    }
    return voxels;
}

/// A queue in place of a stack lets the processor work on several nodes at once, and no branch
/// depends on a comparison.
HWY_INLINE void walk(const Vote& vote, const float* features, Voxels present, Votes& votes) {
    struct Visit {
        const TreeNode* node;
        Voxels voxels;
    };
    // The waiting visits share no voxel.
    constexpr unsigned room = 2 * blockVoxels;
    std::array<Visit, room> queue;
    std::array<Voxels, mostClasses> won{};
    const bool needsAllVotes = vote.maps.probability != nullptr || vote.maps.doubt != nullptr;
    for (int tree = 0; tree < vote.trees && present != 0; ++tree) {
        queue[0] = {vote.nodes + vote.roots[tree], present};
        for (unsigned next = 0, end = 1; next != end; ++next) {
            const auto [node, voxels] = queue[next % room];
            if (node->feature() == TreeNode::leaf) {
                won[node->target()] |= voxels;
                continue;
            }
            const Voxels second =
                voxels &
                above(features + std::size_t{node->feature()} * blockVoxels, node->threshold);
            queue[end % room] = {node + node->target(), voxels ^ second};
            end += voxels != second ? 1 : 0;
            queue[end % room] = {node + node->target() + 1, second};
            end += second != 0 ? 1 : 0;
        }
        for (int own = 0; own < vote.classes; ++own) {
            addVotes(std::exchange(won[own], 0), votes[own].data());
        }
        if (!needsAllVotes && 2 * tree >= vote.trees && tree % 6 == 4) {
            present = undecided(vote, votes, present, vote.trees - tree - 1);
        }
    }
}

void voteInBlocks(const Vote& shared, Index begin, Index end) {
    const Vote vote = shared; // Stores of bytes could otherwise change it.
    const Size3& size = vote.features.size;
    const Size3 blocks{divideRoundingUp(size[0], side), divideRoundingUp(size[1], side), size[2]};
    hwy::AlignedVector<float> features(std::size_t{blockVoxels} * vote.features.count());
    for (Index block = begin; block < end; ++block) {
        const Voxel corner = voxelAt(blocks, block);
        const auto eachVoxel = [&](const auto& visit) {
            for (int i = 0; i < blockVoxels; ++i) {
                const Voxel voxel{side * corner[0] + i % side, side * corner[1] + i / side,
                                  corner[2]};
                if (voxel[0] < size[0] && voxel[1] < size[1]) {
                    visit(i, voxel, linearIndex(size, voxel));
                }
            }
        };
        Voxels present = 0;
        eachVoxel([&](int i, const Voxel& voxel, Index index) {
            vote.features.write(placeOf(voxel), index, &features[i], blockVoxels);
            present |= Voxels{1} << i;
        });
        Votes votes{};
        walk(vote, features.data(), present, votes);
        eachVoxel([&](int i, const Voxel&, Index index) {
            vote.decide(index, [&](int own) -> int { return votes[own][i]; });
        });
    }
}

} // namespace
} // namespace voxcaliper::kernels::forests::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::forests {

HWY_EXPORT(voteInBlocks);

void voteOnCpu(const Device& device, const Vote& vote) {
    const Size3& size = vote.features.size;
    parallelFor(
        device, divideRoundingUp(size[0], 8) * divideRoundingUp(size[1], 8) * size[2], 4096,
        [&](Index begin, Index end) { HWY_DYNAMIC_DISPATCH(voteInBlocks)(vote, begin, end); });
}

} // namespace voxcaliper::kernels::forests
#endif
