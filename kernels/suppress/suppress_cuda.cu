// Every shape gets a team of threads, in the order of their ranks. A team looks through the better
// shapes near its own, and waits for the verdict on any that it overlaps. That is the greedy loop
// itself, with only its true dependencies left in sequence. The fewer the shapes, the larger the
// team: part of a warp, a warp, or a whole block, which looks through all the better ones.

#include "kernels/runtime/bits_where.cuh"
#include "kernels/runtime/sort.h"
#include "kernels/suppress/buckets.h"

#include <cooperative_groups.h>

namespace voxcaliper::kernels::suppression {

namespace {

constexpr const char* activity = "suppressing overlaps";

using Rank = std::uint32_t;

/// A verdict is one of these, or the suppressor's rank counted from `Suppressed`.
enum Verdict : std::uint32_t { Open, Kept, LeftOut, Suppressed };

struct Tally {
    Levels levels;
    /// Counted from the end, so that zero means none.
    unsigned firstInvalid;
    unsigned startedBlocks;
    unsigned kept;
};

template <class Shape>
struct Filed {
    Shape shape;
    std::int32_t group;
    Rank rank;
};

struct Span {
    std::uint32_t begin;
    std::uint32_t end;
};

template <class Shape>
struct Work {
    const Shape* values;
    Shapes shapes;
    SuppressOptions options;
    Buckets buckets;
    Tally* tally;
    /// By rank.
    const std::uint32_t* keys;
    const std::uint32_t* indices;
    volatile std::uint32_t* verdicts;
    /// By bucket, and by rank within each.
    Filed<Shape>* filed;
    Span* spans;

    __device__ Filed<Shape> at(Rank rank) const {
        const std::uint32_t index = indices[rank];
        return {values[index], shapes.classes != nullptr ? shapes.classes[index] : 0, rank};
    }
    __device__ bool isRival(const Filed<Shape>& better, const Filed<Shape>& own) const {
        return options.maxOverlap < 1 && better.group == own.group &&
               better.shape.overlapWith(own.shape, options.overlap) > options.maxOverlap;
    }
    __device__ void noteInvalid(Rank rank) const {
        atomicMax(&tally->firstInvalid, shapes.count - indices[rank]);
    }
};

__global__ void rankKeysKernel(const Shapes shapes, float minScore, std::uint32_t* keys) {
    if (const Index i = threadIndex(); i < shapes.count) {
        keys[i] = rankKey(shapes.scores[i], minScore);
    }
}

template <class Shape>
__global__ void bucketKeysKernel(const Work<Shape> work, std::uint32_t* buckets) {
    const Index rank = threadIndex();
    if (rank >= work.shapes.count) {
        return;
    }
    const Filed<Shape> own = work.at(rank);
    buckets[rank] = work.buckets.count;
    if (!isFinite(own.shape)) {
        work.noteInvalid(rank);
    } else if (work.keys[rank] != leftOut) {
        buckets[rank] = work.buckets.of(own.shape, own.group);
        if (const Levels level = Levels{1} << levelOf(own.shape);
            (work.tally->levels & level) == 0) {
            atomicOr(&work.tally->levels, level);
        }
    }
}

template <class Shape>
__global__ void fileKernel(const Work<Shape> work, const std::uint32_t* buckets,
                           const Rank* ranks) {
    const Index i = threadIndex();
    if (i >= work.shapes.count) {
        return;
    }
    work.filed[i] = work.at(ranks[i]);
    if (i == 0 || buckets[i - 1] != buckets[i]) {
        work.spans[buckets[i]].begin = i;
    }
    if (i + 1 == work.shapes.count || buckets[i + 1] != buckets[i]) {
        work.spans[buckets[i]].end = i + 1;
    }
}

/// The best rank of a kept rival, or else `first`. Each of the team's threads offers one rival or
/// none, in the order of their ranks.
template <class Team>
__device__ Rank firstKept(const Team& team, const volatile std::uint32_t* verdicts, bool isRival,
                          Rank rival, Rank first) {
    for (std::uint32_t verdict = isRival ? Open : LeftOut;; __nanosleep(20)) {
        verdict = verdict == Open ? verdicts[rival] : verdict;
        const unsigned left = team.ballot(verdict == Open || verdict == Kept);
        if (left == 0) {
            return first;
        }
        if (team.shfl(verdict, lowestBit(left)) == Kept) {
            return team.shfl(rival, lowestBit(left));
        }
    }
}

template <class Shape, class Team>
__device__ std::uint32_t verdictOn(const Work<Shape>& work, const Team& team, Rank rank) {
    const Filed<Shape> own = work.at(rank);
    Rank first = rank;
    const auto lookThrough = [&](const Span& span, const auto& shapeAt) {
        for (std::uint32_t begin = span.begin; begin < span.end; begin += team.size()) {
            const std::uint32_t i = begin + team.thread_rank();
            const Filed<Shape> other = shapeAt(std::min(i, span.end - 1));
            const bool isBetter = i < span.end && other.rank < first;
            first = firstKept(team, work.verdicts, isBetter && work.isRival(other, own), other.rank,
                              first);
            if (!team.all(other.rank < first)) {
                break;
            }
        }
    };
    const auto visit = [&](std::uint32_t bucket) {
        lookThrough(work.spans[bucket], [&](std::uint32_t i) { return work.filed[i]; });
    };
    if (work.options.maxOverlap < 1 &&
        !work.buckets.visitNear(own.shape, own.group, work.tally->levels, rank, visit)) {
        lookThrough({0, first}, [&](Rank other) { return work.at(other); });
    }
    return first == rank ? Kept : Suppressed + first;
}

template <class Shape, int TeamSize>
__global__ void resolveKernel(const Work<Shape> work) {
    const auto team =
        cooperative_groups::tiled_partition<TeamSize>(cooperative_groups::this_thread_block());
    // Ranks are handed out as blocks start, so a thread never waits for one that is not running.
    auto* block = sharedMemory<unsigned>();
    if (threadIdx.x == 0) {
        *block = atomicAdd(&work.tally->startedBlocks, 1);
    }
    __syncthreads();
    if (const Rank rank = (*block * blockDim.x + threadIdx.x) / TeamSize;
        rank < work.shapes.count) {
        const bool isOut = work.keys[rank] == leftOut || work.tally->firstInvalid != 0;
        const std::uint32_t verdict = isOut ? LeftOut : verdictOn(work, team, rank);
        if (team.thread_rank() == 0) {
            work.verdicts[rank] = verdict;
        }
    }
}

struct Search {
    Rank rank;
    /// Of the best kept rival so far, or else `rank`.
    Rank first;
};

template <class Shape>
__global__ void resolveFewKernel(const Work<Shape> work) {
    auto& search = *sharedMemory<Search>();
    if (threadIdx.x == 0) {
        search.rank = search.first = atomicAdd(&work.tally->startedBlocks, 1);
    }
    __syncthreads();
    const Rank rank = search.rank;
    const Filed<Shape> own = work.at(rank);
    const bool isOut = work.keys[rank] == leftOut;
    const auto matters = [&](Rank other) { return other < atomicOr(&search.first, 0); };
    for (Rank other = threadIdx.x; !isOut && other < rank; other += blockDim.x) {
        if (work.isRival(work.at(other), own)) {
            while (work.verdicts[other] == Open && matters(other)) {
                __nanosleep(20);
            }
            if (work.verdicts[other] == Kept) {
                atomicMin(&search.first, other);
            }
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        work.verdicts[rank] =
            isOut ? LeftOut : (search.first == rank ? Kept : Suppressed + search.first);
        if (!isFinite(own.shape)) {
            work.noteInvalid(rank);
        }
    }
}

struct IsKept {
    const std::uint32_t* verdicts;

    __device__ bool operator()(Index rank) const { return verdicts[rank] == Kept; }
};

struct Report {
    Index count;
    Index maxCount;
    Tally* tally;
    const std::uint32_t* indices;
    const std::uint32_t* verdicts;
    Ranks keptRanks;
    std::int32_t* kept;
    std::int32_t* suppressors;

    HOST_DEVICE std::int32_t indexOf(Rank rank) const {
        return static_cast<std::int32_t>(indices[rank]);
    }
    HOST_DEVICE bool isListed(Rank rank) const { return keptRanks.numberAt(rank) <= maxCount; }

    HOST_DEVICE void operator()(Index i) const {
        const std::uint32_t total = keptRanks.numberAt(count - 1);
        if (i == 0) {
            tally->kept = total;
        }
        if (i >= total && i < maxCount) {
            kept[i] = -1;
        }
        if (i >= count) {
            return;
        }
        const auto rank = static_cast<Rank>(i);
        const std::uint32_t verdict = verdicts[rank];
        if (verdict == Kept && isListed(rank)) {
            kept[keptRanks.numberAt(rank) - 1] = indexOf(rank);
        }
        const bool hasOne = verdict >= Suppressed && isListed(verdict - Suppressed);
        suppressors[indices[rank]] = hasOne ? indexOf(verdict - Suppressed) : -1;
    }
};

/// `keys` is scratch memory.
template <class Shape>
void resolveMany(const Device& device, Work<Shape> work, std::uint32_t* keys) {
    const Index count = work.shapes.count;
    const LaunchShape each{divideRoundingUp(count, blockThreads)};
    const Buffer spans = device.zeroedBytes((work.buckets.count + 1) * Index{sizeof(Span)});
    const Buffer filed = device.allocate<Filed<Shape>>(count);
    work.filed = filed.data<Filed<Shape>>();
    work.spans = spans.data<Span>();
    launch(device, activity, each, bucketKeysKernel<Shape>, work, keys);
    const Sorted byBucket = sortOnCard(device, keys, count, std::bit_width(work.buckets.count));
    launch(device, activity, each, fileKernel<Shape>, work, byBucket.keys(), byBucket.places());

    // In parts, so that even a long chain of overlaps, or a crowd in which each shape meets many of
    // the others, stays within a display's watchdog.
    constexpr Index shapesPerMultiprocessor = 256;
    const bool takesWarps =
        count <= shapesPerMultiprocessor * device.cudaContext().multiprocessors();
    constexpr int threads = 128;
    constexpr int smallTeam = 8;
    const Index shapesEach = threads / (takesWarps ? warpLanes : smallTeam);
    constexpr Index leastCost = 1 << 13;
    inLaunches(
        device, divideRoundingUp(count, shapesEach), std::max(count / 16, leastCost) * shapesEach,
        [&](const Device& part, Index begin, Index end) {
            launch(part, activity, {end - begin, threads, sizeof(unsigned)},
                   takesWarps ? resolveKernel<Shape, warpLanes> : resolveKernel<Shape, smallTeam>,
                   work);
        });
}

template <class Shape>
Index resolve(const Device& device, const Shape* values, const Shapes& shapes,
              const SuppressOptions& options, Suppression& result) {
    constexpr Index mostForAllPairs = 2500;
    const Index count = shapes.count;
    const LaunchShape each{divideRoundingUp(count, blockThreads)};
    const Buffer keyBuffer = device.allocate<std::uint32_t>(count);
    auto* keys = keyBuffer.data<std::uint32_t>();
    launch(device, activity, each, rankKeysKernel, shapes, options.minScore, keys);
    const Sorted ranked = sortOnCard(device, keys, count, 32);

    const Buffer tally = device.zeroedBytes(sizeof(Tally));
    const Buffer verdicts = device.zeroedBytes(count * Index{sizeof(std::uint32_t)});
    const Work<Shape> work{values,
                           shapes,
                           options,
                           Buckets(count, options),
                           tally.data<Tally>(),
                           ranked.keys(),
                           ranked.places(),
                           verdicts.data<std::uint32_t>()};
    if (count <= mostForAllPairs) {
        launch(device, activity, {count, blockThreads, sizeof(Search)}, resolveFewKernel<Shape>,
               work);
    } else {
        resolveMany(device, work, keys);
    }
    const RankedBits kept =
        bitsWhere(device, activity, count, IsKept{verdicts.data<std::uint32_t>()});
    forEach(device, activity, std::max(count, options.maxCount),
            Report{count, options.maxCount, work.tally, ranked.places(),
                   verdicts.data<std::uint32_t>(), kept.ranks(), result.kept.data<std::int32_t>(),
                   result.suppressors.data<std::int32_t>()});
    const Tally total = device.download<Tally>(tally).front();
    result.count = std::min(Index{total.kept}, options.maxCount);
    return total.firstInvalid != 0 ? count - total.firstInvalid : -1;
}

} // namespace

Index suppressOnCuda(const Device& device, const Shapes& shapes, const SuppressOptions& options,
                     Suppression& result) {
    return visitShapes(shapes, [&](const auto* values) {
        return resolve(device, values, shapes, options, result);
    });
}

} // namespace voxcaliper::kernels::suppression
