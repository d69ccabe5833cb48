#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/ranked_bits.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/bass.h"

#include <utility>

// Two halves grow breadth first from either side of a region's centre, so both are connected.
namespace voxcaliper::kernels::regions {

namespace {

/// On a label while the search has its voxel, and afterwards where the voxel is to get a new one.
constexpr Label reachedMark = 1U << 31;

/// The threads that search one region: a warp on the card, and one on the CPU.
struct Team {
#ifdef __CUDA_ARCH__
    static constexpr int size = warpLanes;
    static __device__ int lane() { return static_cast<int>(threadIdx.x) % warpLanes; }
    static __device__ std::uint32_t vote(bool own) { return __ballot_sync(wholeWarp, own); }

    static __device__ void meet() { __syncwarp(); }
    static __device__ Moments::Word sum(Moments::Word own) { return warpSum(own); }
#else
    static constexpr int size = 1;
    static int lane() { return 0; }
    static std::uint32_t vote(bool own) { return own ? 1 : 0; }

    static void meet() {}
    static Moments::Word sum(Moments::Word own) { return own; }
#endif
};

/// Only a region's own team changes its voxels, and no two of its threads claim one at once.
HOST_DEVICE bool claim(Label& voxel, Label label) {
    const bool isFree = shared::peek(voxel) == label;
    if (isFree) {
        shared::poke(voxel, label | reachedMark);
    }
    return isFree;
}

struct TrySplit {
    Place size;
    Colours colours;
    const Moments* moments;
    Evidence evidence;
    int axis;
    Label* labels;
    /// Each region takes as many places as it has voxels.
    std::uint32_t* queues;
    Moments::Word* placesTaken;
    std::uint32_t* accepted;

    /// The halves fill their region's places from both ends.
    struct Half {
        std::uint32_t* first;
        Index direction;
        Index done = 0;
        Index count = 1;

        HOST_DEVICE std::uint32_t& operator[](Index i) const { return first[i * direction]; }
    };

    HOST_DEVICE std::uint32_t strideOf(int along) const {
        return (along > 0 ? size[0] : 1U) * (along > 1 ? size[1] : 1U);
    }

    HOST_DEVICE void growOneStep(Label label, Half& half) const {
        const int faces = size[2] > 1 ? 6 : 4;
        const Index end = half.count;
        for (Index base = half.done; base < end; base += Team::size) {
            const bool isWorking = base + Team::lane() < end;
            const std::uint32_t from = isWorking ? half[base + Team::lane()] : 0;
            const std::uint32_t row = from / size[0];
            const std::array place{from % size[0], row % size[1], row / size[1]};
            std::uint32_t claims = 0;
            std::array<std::uint32_t, 6> next{};
            unrolled<6>([&](auto face) {
                const bool isBack = face % 2 == 0;
                const auto last = static_cast<std::uint32_t>(size[face / 2] - 1);
                next[face] = isBack ? from - strideOf(face / 2) : from + strideOf(face / 2);
                if (isWorking && place[face / 2] != (isBack ? 0 : last) &&
                    claim(labels[next[face]], label)) {
                    claims |= 1U << face;
                }
                Team::meet();
            });
            unrolled<6>([&](auto face) {
                if (face < faces) {
                    const std::uint32_t votes = Team::vote((claims >> face & 1) != 0);
                    if ((claims >> face & 1) != 0) {
                        half[half.count + countBits(votes & ((1U << Team::lane()) - 1))] =
                            next[face];
                    }
                    half.count += countBits(votes);
                }
            });
        }
        half.done = end;
        Team::meet();
    }

    HOST_DEVICE bool isWorthSplitting(const Moments& whole, const Half& half) const {
        Moments part{};
        for (Index i = Team::lane(); i < half.count; i += Team::size) {
            part.add(colours.at(half[i]), {});
        }
        Moments rest{};
        for (int i = 0; i < Moments::Position; ++i) {
            part.sums[i] = Team::sum(part.sums[i]);
            rest.sums[i] = whole.sums[i] - part.sums[i];
        }
        return evidence(part, rest) > Evidence::toSplit;
    }

    HOST_DEVICE void operator()(Label label) const {
        const Moments& whole = moments[label];
        if (whole.count() < 2) {
            return;
        }
        std::uint32_t centre = 0;
        for (int along = 0; along < 3; ++along) {
            const auto at = static_cast<int>(whole.mean(Moments::Position + along));
            if (along == axis && (at == 0 || at + 1 == size[along])) {
                return;
            }
            centre += at * strideOf(along);
        }
        const std::array seeds{centre + strideOf(axis), centre - strideOf(axis)};
        if (Team::vote(shared::load(labels[seeds[0]]) != label ||
                       shared::load(labels[seeds[1]]) != label) != 0) {
            return;
        }
        const Moments::Word voxels = whole.sums[Moments::Count];
        std::uint32_t* queue =
            queues + Team::sum(Team::lane() == 0
                                   ? shared::at(*placesTaken).fetch_add(voxels, shared::relaxed)
                                   : 0);
        Half kept{queue, 1};
        Half parted{queue + voxels - 1, -1};
        if (Team::lane() == 0) {
            claim(labels[kept[0] = seeds[0]], label);
            claim(labels[parted[0] = seeds[1]], label);
        }
        Team::meet();
        while (kept.done < kept.count || parted.done < parted.count) {
            growOneStep(label, kept);
            growOneStep(label, parted);
        }
        const bool isAccepted = isWorthSplitting(whole, parted);
        for (Index i = Team::lane(); i < kept.count + (isAccepted ? 0 : parted.count);
             i += Team::size) {
            shared::store(labels[queue[i]], label);
        }
        if (isAccepted && Team::lane() == 0) {
            shared::setBit(accepted, label);
        }
    }
};

__global__ void splitKernel(unsigned firstBlock, const TrySplit search, Label count) {
    const Index thread = Index{firstBlock} * blockDim.x + threadIndex();
    if (const Index label = thread / warpLanes + 1; label <= Index{count}) {
        search(static_cast<Label>(label));
    }
}

struct NumberHalves {
    Ranks ranks;
    Label count;
    Label* labels;

    HOST_DEVICE void operator()(Index i) const {
        if ((labels[i] & reachedMark) != 0) {
            labels[i] = count + ranks.numberAt(labels[i] & ~reachedMark);
        }
    }
};

struct Inherit {
    Ranks ranks;
    Label count;
    const Moments* oldMoments;
    const float* oldAreas;
    Moments* moments;
    float* areas;

    HOST_DEVICE void operator()(Index label) const {
        moments[label] = oldMoments[label];
        areas[label] = oldAreas[label];
        if ((ranks.words[label / 32] >> label % 32 & 1) != 0) {
            const Label child = count + ranks.numberAt(label);
            moments[child] = {};
            areas[child] = areas[label] /= 2;
        }
    }
};

} // namespace

void splitRegions(const Device& device, Partition& partition, Buffer& areas, int axis,
                  const Evidence& evidence) {
    const Index voxels = partition.colours.count;
    const Label count = partition.count;
    const Buffer queues = device.allocate<std::uint32_t>(voxels);
    const Buffer placesTaken = device.zeroedBytes(sizeof(Moments::Word));
    const Buffer accepted = RankedBits::clearedWords(device, count + Index{1});
    TrySplit search{{},
                    partition.colours,
                    partition.moments.data<Moments>(),
                    evidence,
                    axis,
                    partition.labels,
                    queues.data<std::uint32_t>(),
                    placesTaken.data<Moments::Word>(),
                    accepted.data<std::uint32_t>()};
    std::ranges::copy(partition.lattice.size, search.size.begin());
    const Index voxelsEach = 4 * voxels / count + 1;
    if (device.isCuda()) {
        launchInParts(device, activity, {divideRoundingUp(count, 2), 2 * warpLanes}, 2 * voxelsEach,
                      splitKernel, search, count);
    } else {
        parallelFor(device, count, voxelsEach, [&](Index begin, Index end) {
            for (Index label = begin + 1; label <= end; ++label) {
                search(static_cast<Label>(label));
            }
        });
    }
    const RankedBits children(device, accepted);
    partition.count += children.count();
    const Buffer oldMoments =
        std::exchange(partition.moments, device.allocate<Moments>(partition.count + Index{1}));
    const Buffer oldAreas =
        std::exchange(areas, device.allocate<float>(partition.count + Index{1}));
    forEach(device, activity, count + Index{1},
            Inherit{children.ranks(), count, oldMoments.data<Moments>(), oldAreas.data<float>(),
                    partition.moments.data<Moments>(), areas.data<float>()});
    forEach(device, activity, voxels, NumberHalves{children.ranks(), count, partition.labels});
}

} // namespace voxcaliper::kernels::regions
