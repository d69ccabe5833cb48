// Every shape gets a thread, in the order of their ranks. A thread looks through the better shapes
// near its own, and waits for the verdict on any that it overlaps. That is the greedy loop itself,
// with only its true dependencies left in sequence. Of a few shapes, each gets a whole block, which
// looks through all the better ones.

#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/sort.h"
#include "kernels/suppress/buckets.h"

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

template <class Shape>
__device__ std::uint32_t verdictOn(const Work<Shape>& work, Rank rank) {
    const Filed<Shape> own = work.at(rank);
    Rank first = rank;
    const auto consider = [&](const Filed<Shape>& other) {
        if (work.isRival(other, own)) {
            std::uint32_t verdict = Open;
            while ((verdict = work.verdicts[other.rank]) == Open) {
                __nanosleep(20);
            }
            first = verdict == Kept ? other.rank : first;
        }
    };
    const auto visit = [&](std::uint32_t bucket) {
        const Span span = work.spans[bucket];
        for (std::uint32_t i = span.begin; i < span.end && work.filed[i].rank < first; ++i) {
            consider(work.filed[i]);
        }
    };
    if (work.options.maxOverlap < 1 &&
        !work.buckets.visitNear(own.shape, own.group, work.tally->levels, rank, visit)) {
        for (Rank other = 0; other < first; ++other) {
            consider(work.at(other));
        }
    }
    return first == rank ? Kept : Suppressed + first;
}

template <class Shape>
__global__ void resolveKernel(const Work<Shape> work) {
    // Ranks are handed out as blocks start, so a thread never waits for one that is not running.
    auto* block = sharedMemory<unsigned>();
    if (threadIdx.x == 0) {
        *block = atomicAdd(&work.tally->startedBlocks, 1);
    }
    __syncthreads();
    if (const Rank rank = *block * blockDim.x + threadIdx.x; rank < work.shapes.count) {
        const bool isOut = work.keys[rank] == leftOut || work.tally->firstInvalid != 0;
        work.verdicts[rank] = isOut ? LeftOut : verdictOn(work, rank);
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

__global__ void keptKeysKernel(Index count, const std::uint32_t* verdicts, std::uint32_t* keys,
                               Tally* tally) {
    const Index rank = threadIndex();
    const bool isKept = rank < count && verdicts[rank] == Kept;
    if (rank < count) {
        keys[rank] = isKept ? 0 : 1;
    }
    if (const int kept = __syncthreads_count(isKept ? 1 : 0); threadIdx.x == 0) {
        atomicAdd(&tally->kept, kept);
    }
}

struct Report {
    Index count;
    Index maxCount;
    const Tally* tally;
    const std::uint32_t* indices;
    const std::uint32_t* verdicts;
    const Rank* keptRanks;
    std::int32_t* kept;
    std::int32_t* suppressors;
};

__global__ void reportKernel(const Report report) {
    const Index i = threadIndex();
    const Index kept = std::min(Index{report.tally->kept}, report.maxCount);
    const auto indexOf = [&](Rank rank) { return static_cast<std::int32_t>(report.indices[rank]); };
    if (i < report.maxCount) {
        report.kept[i] = i < kept ? indexOf(report.keptRanks[i]) : -1;
    }
    if (i < report.count) {
        const std::uint32_t verdict = report.verdicts[i];
        const bool hasOne =
            verdict >= Suppressed && kept > 0 && verdict - Suppressed <= report.keptRanks[kept - 1];
        report.suppressors[report.indices[i]] = hasOne ? indexOf(verdict - Suppressed) : -1;
    }
}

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
    constexpr Index threads = 64;
    constexpr Index leastCost = 1 << 19;
    inLaunches(device, divideRoundingUp(count, threads), std::max(4 * count, leastCost),
               [&](const Device& part, Index begin, Index end) {
                   launch(part, activity, {end - begin, threads, sizeof(unsigned)},
                          resolveKernel<Shape>, work);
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
    launch(device, activity, each, keptKeysKernel, count, verdicts.data<std::uint32_t>(), keys,
           work.tally);
    const Sorted keptFirst = sortOnCard(device, keys, count, 1);
    launch(device, activity, {divideRoundingUp(std::max(count, options.maxCount), blockThreads)},
           reportKernel,
           Report{count, options.maxCount, work.tally, ranked.places(),
                  verdicts.data<std::uint32_t>(), keptFirst.places(),
                  result.kept.data<std::int32_t>(), result.suppressors.data<std::int32_t>()});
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
