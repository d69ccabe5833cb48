#include "kernels/circles/accurate.h"
#include "kernels/circles/classic.h"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels::hough {

namespace {

constexpr const char* activity = "finding circles";
constexpr int teamThreads = 64;
constexpr int scanWidth = 64;
constexpr int scanRowsPerThread = 4;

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
__global__ void eachKernel(Index count, const Element element) {
    for (Index i = threadIndex(); i < count; i += threadTotal()) {
        element(i);
    }
}

/// A warp takes its places in the sink with one atomic.
template <class Finder, class T>
__global__ void scanKernel(const Place size, const Place margin, int firstSlice,
                           const Finder finder, const Sink<T> sink) {
    const auto x = static_cast<int>(blockIdx.x * scanWidth + threadIdx.x);
    const auto top = static_cast<int>((blockIdx.y * blockDim.y + threadIdx.y) * scanRowsPerThread);
    const int z = firstSlice + static_cast<int>(blockIdx.z);
    const auto indexAt = [&](int y) { return (Index{z} * size[1] + y) * size[0] + x; };
    unsigned passed = 0;
#pragma unroll
    for (int row = 0; row < scanRowsPerThread; ++row) {
        const int y = top + row;
        if (x >= margin[0] && x < size[0] - margin[0] && y >= margin[1] &&
            y < size[1] - margin[1]) {
            passed |= (finder.mayHold(indexAt(y)) ? 1U : 0U) << row;
        }
    }
    const unsigned lane = threadIdx.x % warpLanes;
    for (; __any_sync(wholeWarp, passed != 0 ? 1 : 0) != 0; passed &= passed - 1) {
        T value;
        const int y = top + lowestBit(passed);
        const bool isFound = passed != 0 && finder.find({x, y, z}, indexAt(y), value);
        const unsigned finders = __ballot_sync(wholeWarp, isFound ? 1 : 0);
        typename Sink<T>::Count place = 0;
        if (lane == 0 && finders != 0) {
            place = atomicAdd(sink.count, __popc(finders));
        }
        place = __shfl_sync(wholeWarp, place, 0) + __popc(finders & ((1U << lane) - 1));
        if (isFound && place < sink.capacity) {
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
    static void each(const Device& device, Index count, const Element& element) {
        if (count > 0) {
            launch(device, activity, {stridingBlocks(device, count)}, eachKernel<Element>, count,
                   element);
        }
    }

    template <class Finder, class T>
    static void scan(const Device& device, const Place& size, int margin, const Finder& finder,
                     const Sink<T>& sink) {
        constexpr int mostSlices = 32768;
        constexpr int rows = blockThreads / scanWidth;
        const Place margins{margin, margin, size[2] > 1 ? margin : 0};
        for (int first = margins[2]; first < size[2] - margins[2]; first += mostSlices) {
            const LaunchShape shape{divideRoundingUp(size[0], scanWidth), dim3(scanWidth, rows), 0,
                                    divideRoundingUp(size[1], Index{rows} * scanRowsPerThread),
                                    std::min(mostSlices, size[2] - margins[2] - first)};
            launch(device, activity, shape, scanKernel<Finder, T>, size, margins, first, finder,
                   sink);
        }
    }

    template <int D, class RayOf>
    static void vote(const Device& device, Index count, const RayOf& rayOf, const VoteGrid& grid) {
        each(device, grid.cells(), Clear<std::uint32_t>{grid.votes});
        each(device, count, Vote<D, RayOf>{rayOf, grid});
    }

    template <class Fitter>
    static void fit(const Device& device, Index count, const Fitter& fitter) {
        constexpr Index blocksAtOnce = 1 << 18;
        for (Index first = 0; first < count; first += blocksAtOnce) {
            launch(device, activity,
                   {std::min(blocksAtOnce, count - first), teamThreads,
                    sizeof(typename Fitter::Scratch)},
                   fitKernel<Fitter>, first, fitter);
        }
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
                                   const CircleSearch& search, const CircleMaps& maps) {
    return accurate<CudaLoops>(device, image, search, maps);
}

std::vector<Circle> classicOnCuda(const Device& device, const std::uint8_t* pixels,
                                  const Size3& size, const ClassicSearch& search,
                                  const CircleMaps& maps) {
    return classic<CudaLoops>(device, pixels, size, search, maps);
}

} // namespace voxcaliper::kernels::hough
