#include "kernels/circles/accurate.h"
#include "kernels/circles/classic.h"
#include "kernels/circles/slab_votes.h"
#include "kernels/runtime/parallel.h"

#include <cstring>

namespace voxcaliper::kernels::hough {

namespace {

struct OneThread {
    std::vector<SectorCrossing>* crossings;

    template <class Element>
    void each(int number, const Element& element) const {
        for (int i = 0; i < number; ++i) {
            element(i);
        }
    }
    template <int D, int C, class Begin, class Visit>
    void cross(const Walk<D, C>& walk, const Begin& begin, const Visit& visit) const {
        std::array<bool, sectorCount<D>> isWanted{};
        each(sectorCount<D>, [&](int sector) { isWanted[sector] = begin(sector); });
        if (std::ranges::count(isWanted, true) == 0) {
            return;
        }
        walk.alongAll(*crossings);
        for (const auto& [sector, crossing] : *crossings) {
            if (isWanted[sector]) {
                visit(sector, crossing);
            }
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

template <class Fitter>
FOR_EACH_PROCESSOR void fitRun(const Fitter& fitter, Index begin, Index end) {
    typename Fitter::Scratch scratch{};
    std::vector<SectorCrossing> crossings;
    for (Index i = begin; i < end; ++i) {
        fitter(i, OneThread{&crossings}, scratch);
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

    template <int D, class RayOf>
    static void vote(const Device& device, Index count, const RayOf& rayOf, const VoteGrid& grid) {
        SlabVotes<D, RayOf>{rayOf, count, grid}.run(device);
    }

    template <class Fitter>
    static void fit(const Device& device, Index count, const Fitter& fitter) {
        constexpr Index voxelsEach = 4096;
        parallelFor(device, count, voxelsEach,
                    [&](Index begin, Index end) { fitRun(fitter, begin, end); });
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
