#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/bass.h"

// Each region chooses the neighbour that is most like it, and two that choose each other may merge.
namespace voxcaliper::kernels::regions {

namespace {

/// A label under a score, so that the greatest is of the region that is most alike.
using Bid = unsigned long long;

HOST_DEVICE Bid bidFor(Label label, float unlikeness) {
    return Bid{~std::bit_cast<std::uint32_t>(unlikeness)} << 32 | label;
}

struct Summary {
    std::array<float, 3> colour;
    float perVoxel;
};

struct Summarise {
    const Moments* moments;
    Summary* summaries;

    HOST_DEVICE void operator()(Index label) const {
        const Moments& own = moments[label];
        summaries[label] = {{static_cast<float>(own.mean(Moments::Colour)),
                             static_cast<float>(own.mean(Moments::Colour + 1)),
                             static_cast<float>(own.mean(Moments::Colour + 2))},
                            static_cast<float>(1 / own.count())};
    }
};

struct ChooseNeighbours {
    const Label* labels;
    const Summary* summaries;
    Size3 strides;
    Bid* choices;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        for (int axis = 0; axis < 3; ++axis) {
            const Label own = labels[i];
            const Label other = place[axis] > 0 ? labels[i - strides[axis]] : own;
            if (other == own) {
                continue;
            }
            const Summary a = summaries[own];
            const Summary b = summaries[other];
            // Less than a step of colour, so that pairs in a flat area do not all tie.
            float square = static_cast<float>(own * other * 2654435761U >> 8) * 0x1p-24F;
            for (int part = 0; part < 3; ++part) {
                square += (a.colour[part] - b.colour[part]) * (a.colour[part] - b.colour[part]);
            }
            const float unlikeness = square / (a.perVoxel + b.perVoxel);
            shared::raise(choices[own], bidFor(other, unlikeness));
            shared::raise(choices[other], bidFor(own, unlikeness));
        }
    }
};

struct Accept {
    const Moments* moments;
    Evidence evidence;
    const Bid* choices;
    float* areas;
    Label* successors;

    HOST_DEVICE void operator()(Index label) const {
        const auto own = static_cast<Label>(label);
        const auto wanted = static_cast<Label>(choices[label]);
        const bool isTaken = wanted != 0 && wanted < own &&
                             static_cast<Label>(choices[wanted]) == own &&
                             evidence(moments[own], moments[wanted]) < Evidence::toMerge;
        successors[label] = isTaken ? wanted : own;
        if (isTaken) {
            areas[wanted] += areas[label];
        }
    }
};

struct Succeed {
    const Label* successors;
    Label* labels;

    HOST_DEVICE void operator()(Index i) const { labels[i] = successors[labels[i]]; }
};

} // namespace

void mergeRegions(const Device& device, const Partition& partition, const Buffer& areas,
                  const Evidence& evidence) {
    const Index count = partition.count + Index{1};
    const Size3& size = partition.lattice.size;
    const auto* moments = partition.moments.data<Moments>();
    const Buffer summaries = device.allocate<Summary>(count);
    const Buffer bids = device.zeroedBytes(count * Index{sizeof(Bid)});
    const Buffer successors = device.allocate<Label>(count);
    Bid* choices = bids.data<Bid>();
    forEach(device, activity, count, Summarise{moments, summaries.data<Summary>()});
    forEachVoxel(
        device, activity, size,
        ChooseNeighbours{
            partition.labels, summaries.data<Summary>(), {1, size[0], size[0] * size[1]}, choices});
    forEach(device, activity, count,
            Accept{moments, evidence, choices, areas.data<float>(), successors.data<Label>()});
    forEach(device, activity, voxelCount(size),
            Succeed{successors.data<Label>(), partition.labels});
}

} // namespace voxcaliper::kernels::regions
