#include "kernels/circles/accurate.h"
#include "kernels/circles/classic.h"
#include "kernels/circles/row_scan.h"
#include "kernels/circles/slab_votes.h"
#include "kernels/runtime/parallel.h"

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

/// Edges as vectors take them with no shuffling.
template <int D>
struct EdgeColumns {
    int* voxels;
    float* normals;
    Index count;

    void set(Index i, const Edge<D>& edge) const {
        for (int axis = 0; axis < D; ++axis) {
            voxels[axis * count + i] = edge.voxel[axis];
            normals[axis * count + i] = edge.normal[axis];
        }
    }

    Edge<D> operator[](Index i) const {
        Edge<D> edge{};
        for (int axis = 0; axis < D; ++axis) {
            edge.voxel[axis] = voxels[axis * count + i];
            edge.normal[axis] = normals[axis * count + i];
        }
        return edge;
    }
};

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
    static void each(const Device& device, Index count, const Element& element,
                     Index voxelsEach = 1) {
        parallelFor(device, count, voxelsEach, [&element](Index begin, Index end) {
            const Element local = element;
            for (Index i = begin; i < end; ++i) {
                local(i);
            }
        });
    }

    template <class Finder, class T>
    static void scan(const Device& device, const Place& size, int margin, const Finder& finder,
                     const Sink<T>& sink) {
        const RowScan scan{size, margin};
        parallelFor(device, scan.rows(), size[0],
                    [&](Index begin, Index end) { scan.run(begin, end, finder, sink); });
    }

    template <int D, class RayOf>
    static void vote(const Device& device, Index count, const RayOf& rayOf, const VoteGrid& grid) {
        SlabVotes<D, RayOf>{rayOf, count, grid}.run(device);
    }

    /// As `vote` and `scan` for each finder's band, but each slab is scanned while in the cache.
    template <int D>
    static void voteAndScan(const Device& device, const Size3& size, const List<Edge<D>>& edges,
                            const std::vector<FindCentre<D>>& finders, const Sink<Centre>& sink) {
        const Buffer voxels = device.allocate<int>(D * edges.count);
        const Buffer normals = device.allocate<float>(D * edges.count);
        const EdgeColumns<D> columns{voxels.data<int>(), normals.data<float>(), edges.count};
        each(device, edges.count,
             [columns, all = edges.data()](Index i) { columns.set(i, all[i]); });
        const auto search = [&](const FindCentre<D>& finder, const Device& own) {
            const SlabVotes<D, RayOfEdge<D, EdgeColumns<D>>> votes{
                {columns, finder.band}, edges.count, finder.band.grid};
            votes.pass(own, finder.margin, [&](const VoteGrid& slab, int firstLayer) {
                FindCentre<D> inSlab = finder;
                inSlab.band.grid = slab;
                RowScan scan{slab.size, finder.margin};
                scan.origin[D - 1] = firstLayer;
                scan.run(0, scan.rows(), inSlab, sink);
            });
        };
        // A picture's bands have too few slabs to keep many threads busy, and are soon done.
        if (D == 2) {
            parallelFor(device, std::ssize(finders), voxelCount(size), [&](Index begin, Index end) {
                for (Index band = begin; band < end; ++band) {
                    search(finders[band], {});
                }
            });
            return;
        }
        for (const FindCentre<D>& finder : finders) {
            search(finder, device);
        }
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
                                  const CircleSearch& search, const CircleMaps& maps,
                                  float noiseShare) {
    return accurate<CpuLoops>(device, image, search, maps, noiseShare);
}

const PartSearch& PartSearch::onCpu() {
    static const PartSearchWith<CpuLoops> search;
    return search;
}

std::vector<Circle> classicOnCpu(const Device& device, const std::uint8_t* pixels,
                                 const Size3& size, const ClassicSearch& search,
                                 const CircleMaps& maps) {
    return classic<CpuLoops>(device, pixels, size, search, maps);
}

} // namespace voxcaliper::kernels::hough
