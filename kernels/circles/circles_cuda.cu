#include "kernels/circles/accurate.h"
#include "kernels/circles/classic.h"
#include "kernels/circles/tile_votes.cuh"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels::hough {

namespace {

constexpr const char* activity = "finding circles";
constexpr int teamThreads = 64;
constexpr int scanWidth = 64;
constexpr int scanRowsPerThread = 8;
constexpr int scanHeight = blockThreads / scanWidth * scanRowsPerThread;

/// The elements are compiled for the host too, where this is never called.
struct Block {
    template <class Element>
    HOST_DEVICE void each([[maybe_unused]] int number,
                          [[maybe_unused]] const Element& element) const {
#ifdef __CUDA_ARCH__
        __syncthreads();
        for (auto i = static_cast<int>(threadIdx.x); i < number; i += teamThreads) {
            element(i);
        }
        __syncthreads();
#endif
    }
    template <int Sums, class Term>
    HOST_DEVICE void sum(int count, float* sums, const Term& term) const {
        each(Sums, [&](int which) {
            float total = 0;
            for (int i = 0; i < count; ++i) {
                total += term(which, i);
            }
            sums[which] = total;
        });
    }
    template <int D, int C, class Begin, class Visit>
    HOST_DEVICE void cross(const Walk<D, C>& walk, const Begin& begin, const Visit& visit) const {
        each(sectorCount<D>, [&](int sector) {
            if (begin(sector)) {
                walk.along(sector, visit);
            }
        });
    }
    static HOST_DEVICE void count(std::uint32_t* counter) { addAtomically(counter, 1U); }
};

template <class Element>
__global__ void eachKernel(Index begin, Index end, const Element element) {
    for (Index i = begin + threadIndex(); i < end; i += threadTotal()) {
        element(i);
    }
}

/// The place of this lane's value among those that the warp adds to `count`, with one atomic.
template <class Count>
__device__ Count placeInWarp(Count* count, bool adds) {
    const unsigned lane = threadIdx.x % warpLanes;
    const unsigned adders = __ballot_sync(wholeWarp, adds ? 1 : 0);
    Count first = 0;
    if (lane == 0 && adders != 0) {
        first = atomicAdd(count, __popc(adders));
    }
    return __shfl_sync(wholeWarp, first, 0) + __popc(adders & ((1U << lane) - 1));
}

struct Passed {
    unsigned count;
    std::uint16_t inTile[blockThreads * scanRowsPerThread];
};

/// Few voxels pass the first test, so a block lists them, and then takes them with full warps.
template <class Finder, class T>
__global__ void scanKernel(const Place size, const Place margin, int firstSlice,
                           const Finder finder, const Sink<T> sink) {
    const Place corner{static_cast<int>(blockIdx.x) * scanWidth,
                       static_cast<int>(blockIdx.y) * scanHeight,
                       firstSlice + static_cast<int>(blockIdx.z)};
    const auto placeAt = [&](unsigned inTile) {
        return Place{corner[0] + static_cast<int>(inTile % scanWidth),
                     corner[1] + static_cast<int>(inTile / scanWidth), corner[2]};
    };
    const auto indexOf = [&](const Place& at) {
        return (Index{at[2]} * size[1] + at[1]) * size[0] + at[0];
    };
    Passed& passed = *sharedMemory<Passed>();
    if (threadIdx.x == 0) {
        passed.count = 0;
    }
    unsigned rows = 0;
#pragma unroll
    for (int row = 0; row < scanRowsPerThread; ++row) {
        const Place at = placeAt(row * blockThreads + threadIdx.x);
        if (at[0] >= margin[0] && at[0] < size[0] - margin[0] && at[1] >= margin[1] &&
            at[1] < size[1] - margin[1]) {
            rows |= (finder.mayHold(indexOf(at)) ? 1U : 0U) << row;
        }
    }
    if (__syncthreads_or(static_cast<int>(rows)) == 0) {
        return;
    }
    for (unsigned next = rows != 0 ? atomicAdd(&passed.count, __popc(rows)) : 0; rows != 0;
         rows &= rows - 1) {
        passed.inTile[next++] = lowestBit(rows) * blockThreads + threadIdx.x;
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i - i % warpLanes < passed.count; i += blockThreads) {
        T value;
        const Place at = placeAt(i < passed.count ? passed.inTile[i] : 0);
        const bool isFound = i < passed.count && finder.find(at, indexOf(at), value);
        if (const auto place = placeInWarp(sink.count, isFound); isFound && place < sink.capacity) {
            sink.values[place] = value;
        }
    }
}

template <int D, class RayOf>
struct Vote {
    RayOf rayOf;
    VoteGrid grid;

    __device__ void operator()(Index i) const {
        grid.follow<D>(rayOf(i), {}, grid.size, Block::count);
    }
};

template <class Fitter>
__global__ void __launch_bounds__(teamThreads) fitKernel(Index first, const Fitter fitter) {
    fitter(first + blockIdx.x, Block(), *sharedMemory<typename Fitter::Scratch>());
}

/// Union-find over the weak pixels. A root is the lowest pixel of its set, or 0 once the set
/// touches a strong one; that corner is never a candidate.
struct Forest {
    CannyEdges edges;
    std::uint32_t* parents;

    __device__ std::uint32_t rootOf(std::uint32_t pixel) const {
        while (pixel != 0) {
            const std::uint32_t parent = *static_cast<volatile std::uint32_t*>(parents + pixel);
            if (parent == pixel) {
                break;
            }
            pixel = parent;
        }
        return pixel;
    }

    __device__ void unite(std::uint32_t first, std::uint32_t second) const {
        while ((first = rootOf(first)) != (second = rootOf(second))) {
            const std::uint32_t high = std::max(first, second);
            second = std::min(first, second);
            first = atomicMin(parents + high, second);
        }
    }
};

enum class Pass { Plant, Join, Raise };

struct Link {
    Forest forest;
    Pass pass;

    __device__ void operator()(Index i) const {
        const auto pixel = static_cast<std::uint32_t>(forest.edges.pixelOf(i));
        std::uint8_t* strengths = forest.edges.strengths;
        if (strengths[pixel] != Weak) {
            return;
        }
        if (pass == Pass::Plant) {
            forest.parents[pixel] = pixel;
        } else if (pass == Pass::Raise) {
            strengths[pixel] = forest.rootOf(pixel) == 0 ? Strong : Weak;
        } else {
            for (int step = 0; step < 9; ++step) {
                const std::uint32_t next =
                    pixel + (step / 3 - 1) * forest.edges.width + step % 3 - 1;
                if (strengths[next] == Strong || (strengths[next] == Weak && next < pixel)) {
                    forest.unite(pixel, strengths[next] == Strong ? 0 : next);
                }
            }
        }
    }
};

struct CudaLoops {
    template <class Element>
    static void each(const Device& device, Index count, const Element& element,
                     Index voxelsEach = 1) {
        inLaunches(device, count, voxelsEach, [&](const Device& part, Index begin, Index end) {
            launch(part, activity, {stridingBlocks(device, end - begin)}, eachKernel<Element>,
                   begin, end, element);
        });
    }

    template <class Finder, class T>
    static void scan(const Device& device, const Place& size, int margin, const Finder& finder,
                     const Sink<T>& sink) {
        constexpr int mostSlices = 32768;
        const Place margins{margin, margin, size[2] > 1 ? margin : 0};
        for (int first = margins[2]; first < size[2] - margins[2]; first += mostSlices) {
            const LaunchShape shape{divideRoundingUp(size[0], scanWidth), blockThreads,
                                    sizeof(Passed), divideRoundingUp(size[1], scanHeight),
                                    std::min(mostSlices, size[2] - margins[2] - first)};
            launch(device, activity, shape, scanKernel<Finder, T>, size, margins, first, finder,
                   sink);
        }
    }

    template <int D, class RayOf>
    static void vote(const Device& device, Index count, const RayOf& rayOf, const VoteGrid& grid) {
        each(device, grid.cells(), Clear<std::uint32_t>{grid.votes});
        // The classic method's rays can cross a good part of the grid.
        each(device, count, Vote<D, RayOf>{rayOf, grid},
             std::max(grid.size[0], grid.size[1]) / 8 + 1);
    }

    template <int D>
        requires(D == 2)
    static void voteAndScan(const Device& device, const Size3& size, const List<Edge<D>>& edges,
                            const std::vector<FindCentre<D>>& finders, const Sink<Centre>& sink) {
        tiles::findCentres(device, size, edges, finders, sink);
    }

    template <class Fitter>
    static void fit(const Device& device, Index count, const Fitter& fitter) {
        constexpr Index voxelsEach = 1 << 14;
        inLaunches(device, count, voxelsEach, [&](const Device& part, Index begin, Index end) {
            launch(part, activity, {end - begin, teamThreads, sizeof(typename Fitter::Scratch)},
                   fitKernel<Fitter>, begin, fitter);
        });
    }

    static void link(const Device& device, const CannyEdges& edges) {
        const Buffer parents = device.allocate<std::uint32_t>(Index{edges.width} * edges.height);
        for (const Pass pass : {Pass::Plant, Pass::Join, Pass::Raise}) {
            each(device, edges.count, Link{{edges, parents.data<std::uint32_t>()}, pass});
        }
    }
};

} // namespace

std::vector<Circle> accurateOnCuda(const Device& device, const CircleImage& image,
                                   const CircleSearch& search, const CircleMaps& maps,
                                   float noiseShare) {
    return accurate<CudaLoops>(device, image, search, maps, noiseShare);
}

const PartSearch& PartSearch::onCuda() {
    static const PartSearchWith<CudaLoops> search;
    return search;
}

std::vector<Circle> classicOnCuda(const Device& device, const std::uint8_t* pixels,
                                  const Size3& size, const ClassicSearch& search,
                                  const CircleMaps& maps) {
    return classic<CudaLoops>(device, pixels, size, search, maps);
}

} // namespace voxcaliper::kernels::hough
