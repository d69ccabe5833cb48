#include "kernels/gaussian/gaussian.h"
#include "kernels/grow/bridges.h"
#include "kernels/grow/geodesic.h"
#include "kernels/grow/likeness.h"
#include "kernels/grow/votes.cuh"
#include "kernels/labels/measure.h"
#include "kernels/runtime/launch.cuh"

// Geodesic competition, after Bai and Sapiro, on at most a million cells.
namespace voxcaliper::kernels {

namespace compete {
namespace {

using namespace grow_votes;

constexpr Index mostCells = 1 << 20;
constexpr int mostRounds = 20;
constexpr int diffusionSteps = 20;

enum Seed : std::uint8_t { None, Own, Other, Wall };

struct LookUpLikeness {
    const float* values;
    Index count;
    int channels;
    ValueBins bins;
    const float* table;
    float* likeness;

    HOST_DEVICE void operator()(Index i) const {
        const Index bin = bins.of(values + i, count, channels);
        likeness[i] = bin < 0 ? 0 : table[bin];
    }
};

struct StartReach {
    const float* likeness;
    const std::uint8_t* seeds;
    Reach* cells;

    HOST_DEVICE void operator()(Index i) const {
        constexpr std::uint32_t far = Reach::unreached;
        cells[i] = {seeds[i] == Own ? 0 : far, seeds[i] == Other ? 0 : far,
                    seeds[i] >= Other ? 0 : far, static_cast<std::int32_t>(likeness[i])};
    }
};

struct Lean {
    const Reach* cells;
    float* leanings;

    HOST_DEVICE void operator()(Index i) const {
        const auto own = static_cast<float>(cells[i].own);
        const auto other = static_cast<float>(std::min(cells[i].rival, cells[i].background));
        // Strokes are painted well inside and close outside, so the inside gets a start.
        leanings[i] = fminf(fmaxf(1.5F * (other - own) / (other + own + 1) + 0.1F, -1), 1);
    }
};

struct MarkLeaning {
    const float* leanings;
    std::uint8_t* mask;

    HOST_DEVICE void operator()(Index i) const { mask[i] = leanings[i] > 0 ? 1 : 0; }
};

/// The sides of the box that lie within the image count as outside.
std::vector<std::uint8_t> seedMapOf(const Cells& cells, const Size3& image,
                                    const std::vector<Index>& own,
                                    const std::vector<Index>& others) {
    std::vector<std::uint8_t> seeds(cells.count());
    for (int axis = 0; axis < 3; ++axis) {
        const Lines lines = linesAlong(cells.size, axis);
        for (Index group = 0; group < lines.groups; ++group) {
            if (cells.box.low[axis] > 0) {
                std::fill_n(&seeds[lines.voxel(group, 0, 0)], lines.columns, Wall);
            }
            if (cells.box.end[axis] < image[axis]) {
                std::fill_n(&seeds[lines.voxel(group, lines.length - 1, 0)], lines.columns, Wall);
            }
        }
    }
    for (const Index cell : others) {
        seeds[cell] = Other;
    }
    for (const Index cell : own) {
        seeds[cell] = Own;
    }
    return seeds;
}

struct Contest {
    Cells cells;
    Size3 image;
    Buffer smooth;
    std::vector<float> smoothOnHost;
    Buffer weights;

    Buffer reachOf(const Device& device, const Buffer& seeds, const Likeness& model) const {
        const Index count = cells.count();
        const Buffer table = device.upload(model.table);
        const Buffer sharp = device.allocate<float>(count);
        const Buffer blurred = device.allocate<float>(count);
        Buffer reach = device.allocate<Reach>(count);
        const Device start = device.share(0, 0);
        forEach(start, "comparing values", count,
                LookUpLikeness{smooth.data<float>(), count, cells.channels, model.bins,
                               table.data<float>(), sharp.data<float>()});
        // This makes a thin bridge dear to cross.
        gaussian(start, sharp.data<float>(), cells.size, cells.spacing,
                 finestSpacingOf(cells.size, cells.spacing), blurred.data<float>());
        forEach(start, "starting paths", count,
                StartReach{blurred.data<float>(), seeds.data<std::uint8_t>(), reach.data<Reach>()});
        spreadReach(device, reach.data<Reach>(), cells.size, cells.spacing, mostRounds);
        return reach;
    }

    void vote(const Device& device, const std::vector<Index>& own, const std::vector<Index>& others,
              std::uint32_t label, Vote* votes) const {
        const Index count = cells.count();
        const Buffer seeds = device.upload(seedMapOf(cells, image, own, others));
        const Buffer reach = reachOf(device, seeds, likenessOf(cells, smoothOnHost, own, others));
        const Device rest = device.share(1, 1);
        Buffer leanings = device.allocate<float>(count);
        Buffer next = device.allocate<float>(count);
        forEach(rest, "comparing paths", count, Lean{reach.data<Reach>(), leanings.data<float>()});
        for (int step = 0; step < diffusionSteps; ++step, std::swap(leanings, next)) {
            forEach(rest, "settling on edges", count,
                    Diffuse{leanings.data<float>(), weights.data<float>(),
                            seeds.data<std::uint8_t>(), cells.size, next.data<float>()});
        }
        const Buffer mask = device.allocate<std::uint8_t>(count);
        auto* isHeld = mask.data<std::uint8_t>();
        forEach(rest, "marking a segment", count, MarkLeaning{leanings.data<float>(), isHeld});
        std::vector<Index> held = own;
        std::swap(held.front(), held[held.size() / 2]);
        closeBridges(rest, cells, 4 * finestSpacingOf(cells.size, cells.spacing), Tails::Kept, held,
                     isHeld);
        piecesHolding(rest, isHeld, cells.size, own, isHeld);
        forEach(rest, "voting", count, CastVote{leanings.data<float>(), isHeld, label, votes});
    }
};

Buffer labelsIn(const Device& device, const GrowInput& input, const VoxelBox& box,
                const std::vector<std::vector<Voxel>>& segments,
                const std::vector<Voxel>& outside) {
    const Device start = device.share(0, 0);
    const Cells cells = cellsOf(start, input, box, mostCells);
    const auto cellsAt = [&](const std::vector<Voxel>& voxels, std::vector<Index> all = {}) {
        for (const Voxel& voxel : voxels) {
            all.push_back(cells.indexOf(voxel));
        }
        return all;
    };
    Contest contest{cells, input.size, smoothedCells(start, cells, 0.5)};
    contest.smoothOnHost = device.download<float>(contest.smooth);
    std::vector<Index> inside;
    for (const std::vector<Voxel>& seeds : segments) {
        inside = cellsAt(seeds, std::move(inside));
    }
    const float roughness =
        roughnessAt(cells, device.download<float>(cells.values), inside, cellsAt(outside));
    std::array<float, 3> perAxis{};
    std::ranges::transform(cells.spacing, perAxis.begin(), [&](double spacing) {
        return static_cast<float>(
            std::pow(finestSpacingOf(cells.size, cells.spacing) / spacing, 2));
    });
    contest.weights = device.allocate<float>(3 * cells.count());
    forEach(start, "weighing faces", cells.count(),
            WeighFaces{cells.values.data<float>(), cells.size, cells.channels, 1.5F * roughness,
                       perAxis, contest.weights.data<float>()});

    const Buffer votes = device.allocate<Vote>(cells.count());
    const auto total = static_cast<double>(segments.size());
    for (std::uint32_t label = 1; label <= segments.size(); ++label) {
        std::vector<Index> others = cellsAt(outside);
        for (const std::vector<Voxel>& seeds : segments) {
            if (&seeds != &segments[label - 1]) {
                others = cellsAt(seeds, std::move(others));
            }
        }
        contest.vote(device.share((label - 1) / total, label / total), cellsAt(segments[label - 1]),
                     others, label, votes.data<Vote>());
    }
    Buffer labels = device.allocate<std::uint8_t>(voxelCount(box.size()));
    std::array<Pixels, 3> image{};
    std::ranges::copy(input.channels, image.begin());
    forEach(device.share(1, 1), "labelling voxels",
            voxelCount({cells.size[0] + 1, cells.size[1] + 1, cells.size[2] + 1}),
            LabelVoxels{image, input.gains, input.size, box, cells.block, cells.size,
                        cells.channels, cells.values.data<float>(), votes.data<Vote>(),
                        4 * roughness, labels.data<std::uint8_t>()},
            8 * voxelCount(cells.block));
    return labels;
}

/// A cube around the seeds, with a margin that is this share of its side.
VoxelBox cubeAround(const VoxelBox& seeds, const GrowInput& input, double margin) {
    Vec3 sides{};
    for (int axis = 0; axis < 3; ++axis) {
        sides[axis] = input.size[axis] > 1
                          ? static_cast<double>(seeds.size()[axis]) * input.spacing[axis]
                          : 0;
    }
    const double side = std::ranges::max(sides);
    VoxelBox cube;
    for (int axis = 0; axis < 3; ++axis) {
        const double length = (side - sides[axis]) / 2 + margin * side + 2 * input.spacing[axis];
        const VoxelBox wider = seeds.widened(length, input.spacing, input.size);
        cube.low[axis] = wider.low[axis];
        cube.end[axis] = wider.end[axis];
    }
    return cube;
}

struct MarkLabelled {
    const std::uint8_t* labels;
    std::uint8_t* mask;

    HOST_DEVICE void operator()(Index i) const { mask[i] = labels[i] != 0 ? 1 : 0; }
};

bool staysWithin(const Device& device, const Grown& grown, const VoxelBox& inner) {
    const Index count = voxelCount(grown.box.size());
    const Buffer mask = device.allocate<std::uint8_t>(count);
    forEach(device, "marking labels", count,
            MarkLabelled{grown.labels.data<std::uint8_t>(), mask.data<std::uint8_t>()});
    const Extent extent =
        extentsOf(device, {{mask.data(), PixelType::UInt8, count}, grown.box.size(), 1}).back();
    return extent.voxels == 0 || std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
               return grown.box.low[axis] + extent.low[axis] >= inner.low[axis] &&
                      grown.box.low[axis] + extent.high[axis] < inner.end[axis];
           });
}

} // namespace
} // namespace compete

Grown growFromSeeds(const Device& device, const GrowInput& input,
                    const std::vector<std::vector<Voxel>>& segments,
                    const std::vector<Voxel>& outside) {
    using namespace compete;
    VoxelBox seeds;
    const auto include = std::bind_front(&VoxelBox::include, &seeds);
    std::ranges::for_each(outside, include);
    for (const std::vector<Voxel>& own : segments) {
        std::ranges::for_each(own, include);
    }
    // A segment that comes near the box's sides gets more room.
    for (double margin = 0.25;; margin *= 3) {
        const VoxelBox box = cubeAround(seeds, input, margin);
        Grown grown{box, labelsIn(device, input, box, segments, outside)};
        if (box.size() == input.size ||
            staysWithin(device.share(1, 1), grown, cubeAround(seeds, input, 0.5 * margin))) {
            return grown;
        }
    }
}

} // namespace voxcaliper::kernels
