#include "kernels/circles/accurate.h"
#include "kernels/circles/classic.h"
#include "kernels/runtime/parallel.h"

#include <cstring>

// The compiler vectorises these loops once for each of the processors that Highway's serve.
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FOR_EACH_PROCESSOR
#else
#define FOR_EACH_PROCESSOR                                                                         \
    [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif

namespace voxcaliper::kernels::hough {

namespace {

struct OneThread {
    template <class Element>
    void each(int number, const Element& element) const {
        for (int i = 0; i < number; ++i) {
            element(i);
        }
    }
    static void count(std::uint32_t* counter) { ++*counter; }
};

template <class Finder>
FOR_EACH_PROCESSOR void flagRun(const Finder finder, Index first, int count,
                                std::uint8_t* __restrict flags) {
    for (int i = 0; i < count; ++i) {
        flags[i] = finder.mayHold(first + i) ? 1 : 0;
    }
}

struct CpuLoops {
    template <class Element>
    static void each(const Device& device, Index count, const Element& element) {
        parallelFor(device, count, 1, [&element](Index begin, Index end) {
            const Element local = element;
            for (Index i = begin; i < end; ++i) {
                local(i);
            }
        });
    }

    /// A row is first tested in vectors, since few voxels pass.
    template <class Finder, class T>
    static void scan(const Device& device, const Place& size, int margin, const Finder& finder,
                     const Sink<T>& sink) {
        const int depthMargin = size[2] > 1 ? margin : 0;
        const int width = size[0] - 2 * margin;
        const int height = size[1] - 2 * margin;
        const int depth = size[2] - 2 * depthMargin;
        if (std::min({width, height, depth}) <= 0) {
            return;
        }
        parallelFor(device, Index{height} * depth, width, [&](Index begin, Index end) {
            std::vector<std::uint8_t> flags(width);
            std::vector<T> found;
            for (Index row = begin; row < end; ++row) {
                const int y = static_cast<int>(row % height) + margin;
                const int z = static_cast<int>(row / height) + depthMargin;
                const Index first = (Index{z} * size[1] + y) * size[0] + margin;
                flagRun(finder, first, width, flags.data());
                const std::uint8_t* stop = flags.data() + width;
                for (const std::uint8_t* at = flags.data();
                     (at = static_cast<const std::uint8_t*>(std::memchr(at, 1, stop - at))) !=
                     nullptr;
                     ++at) {
                    const auto x = static_cast<int>(at - flags.data());
                    if (T value; finder.find({x + margin, y, z}, first + x, value)) {
                        found.push_back(value);
                    }
                }
            }
            sink.add(found.data(), found.size());
        });
    }

    /// Each thread owns a slab of the grid and follows the rays that reach it, so none needs
    /// atomics.
    template <int D, class RayOf>
    static void vote(const Device& device, Index count, const RayOf& rayOf, const VoteGrid& grid) {
        constexpr int axis = D - 1;
        constexpr Index raysAtOnce = 1 << 16;
        const int slabs = std::min(grid.size[axis], threadCount());
        const Device quiet;
        std::vector<Ray> rays(std::min(count, raysAtOnce));
        const auto voteInSlab = [&](Index slab, Index number) {
            Place low{};
            Place high = grid.size;
            low[axis] = static_cast<int>(slab * grid.size[axis] / slabs);
            high[axis] = static_cast<int>((slab + 1) * grid.size[axis] / slabs);
            for (Index i = 0; i < number; ++i) {
                const Ray& ray = rays[i];
                const int from = ray.start[axis] >> cellBits;
                const int to = (ray.start[axis] + (ray.count - 1) * ray.step[axis]) >> cellBits;
                if (std::max(from, to) >= low[axis] && std::min(from, to) < high[axis]) {
                    grid.follow<D>(ray, low, high, OneThread::count);
                }
            }
        };
        // Rays come in the order of their rows, so each batch takes them from all over the list.
        const Index batches = divideRoundingUp(count, raysAtOnce);
        constexpr Index run = 256;
        for (Index batch = 0; batch < batches; ++batch) {
            device.checkpoint(static_cast<double>(batch) / static_cast<double>(batches));
            parallelFor(quiet, std::ssize(rays), 8, [&](Index begin, Index end) {
                for (Index i = begin; i < end; ++i) {
                    const Index source = (i / run * batches + batch) * run + i % run;
                    rays[i] = source < count ? rayOf(source) : Ray{};
                }
            });
            parallelFor(quiet, slabs, raysAtOnce, [&](Index begin, Index end) {
                for (Index slab = begin; slab < end; ++slab) {
                    voteInSlab(slab, std::ssize(rays));
                }
            });
        }
    }

    template <class Fitter>
    static void fit(const Device& device, Index count, const Fitter& fitter) {
        constexpr Index voxelsEach = 4096;
        parallelFor(device, count, voxelsEach, [&](Index begin, Index end) {
            typename Fitter::Scratch scratch{};
            for (Index i = begin; i < end; ++i) {
                fitter(i, OneThread(), scratch);
            }
        });
    }

    static void link(const Device& device, const CannyEdges& edges) {
        device.checkpoint(0);
        std::vector<Index> raised;
        for (Index i = 0; i < edges.count; ++i) {
            if (edges.strengths[edges.pixelOf(i)] == Strong) {
                raised.push_back(edges.pixelOf(i));
            }
            while (!raised.empty()) {
                const Index pixel = raised.back();
                raised.pop_back();
                for (const Index row : {pixel - edges.width, pixel, pixel + edges.width}) {
                    for (const Index next : {row - 1, row, row + 1}) {
                        if (edges.strengths[next] == Weak) {
                            edges.strengths[next] = Strong;
                            raised.push_back(next);
                        }
                    }
                }
            }
        }
    }
};

} // namespace

std::vector<Circle> accurateOnCpu(const Device& device, const CircleImage& image,
                                  const CircleSearch& search, const CircleMaps& maps) {
    return accurate<CpuLoops>(device, image, search, maps);
}

std::vector<Circle> classicOnCpu(const Device& device, const std::uint8_t* pixels,
                                 const Size3& size, const ClassicSearch& search,
                                 const CircleMaps& maps) {
    return classic<CpuLoops>(device, pixels, size, search, maps);
}

} // namespace voxcaliper::kernels::hough
