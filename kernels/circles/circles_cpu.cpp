#include "kernels/circles/accurate.h"
#include "kernels/circles/classic.h"
#include "kernels/circles/slab_votes.h"
#include "kernels/runtime/parallel.h"

#include <bit>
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
    template <int Sums, class Term>
    void sum(int count, float* sums, const Term& term) const {
        std::array<float, Sums> totals{};
        for (int i = 0; i < count; ++i) {
#pragma GCC unroll 20
            for (int which = 0; which < Sums; ++which) {
                totals[which] += term(which, i);
            }
        }
        std::ranges::copy(totals, sums);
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

constexpr int flagsAtOnce = 16;

/// A bit for each of `flagsAtOnce` flags.
unsigned bitsOf(const std::uint8_t* flags) {
    std::uint64_t halves[2];
    std::memcpy(halves, flags, sizeof halves);
    constexpr std::uint64_t gathersLowBits = 0x0102040810204080;
    return (halves[0] * gathersLowBits >> 56) | (halves[1] * gathersLowBits >> 56) << 8;
}

/// Lists the places in a row that pass the finder's tests, in vectors, and returns their count.
/// `flags` has zeros beyond the row.
template <class Finder>
FOR_EACH_PROCESSOR int listPassing(const Finder finder, Index first, int width, bool isInnerRow,
                                   std::uint8_t* __restrict flags, int* __restrict passed) {
    for (int x = 0; x < width; ++x) {
        flags[x] = finder.mayHold(first + x) ? 1 : 0;
    }
    int count = 0;
    for (int x = 0; x < width; x += flagsAtOnce) {
        unsigned bits = bitsOf(flags + x);
        if (bits == 0) {
            continue;
        }
        if constexpr (requires { finder.standsOut(first); }) {
            if (isInnerRow && x > 0 && x + flagsAtOnce < width) {
                unsigned stricter = 0;
#pragma GCC unroll 1
                for (int i = 0; i < flagsAtOnce; ++i) {
                    stricter |= (finder.standsOut(first + x + i) ? 1U : 0U) << i;
                }
                bits &= stricter;
            }
        }
        for (; bits != 0; bits &= bits - 1) {
            passed[count++] = x + std::countr_zero(bits);
        }
    }
    return count;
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
            std::vector<std::uint8_t> flags(width + flagsAtOnce);
            std::vector<int> passed(width);
            std::vector<T> found;
            for (Index row = begin; row < end; ++row) {
                const int y = static_cast<int>(row % height) + margin;
                const int z = static_cast<int>(row / height) + depthMargin;
                const Index first = (Index{z} * size[1] + y) * size[0] + margin;
                const bool isInner = y > margin && y + 1 < size[1] - margin &&
                                     (size[2] == 1 || (z > margin && z + 1 < size[2] - margin));
                const int count =
                    listPassing(finder, first, width, isInner, flags.data(), passed.data());
                for (const int x : std::span(passed).first(count)) {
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
