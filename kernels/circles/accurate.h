#pragma once

#include "kernels/circles/noise.h"
#include "kernels/circles/pyramid.h"
#include "kernels/circles/rim.h"
#include "kernels/convert/convert.h"
#include "kernels/gaussian/gaussian.h"

namespace voxcaliper::kernels::hough {

template <int D>
struct MarkEdge {
    const Edge<D>* edges;
    Place factor;
    Size3 size;
    std::uint8_t* mask;

    HOST_DEVICE void operator()(Index i) const {
        Voxel voxel{};
        for (int axis = 0; axis < D; ++axis) {
            voxel[axis] = Index{edges[i].voxel[axis]} * factor[axis] + factor[axis] / 2;
        }
        mask[linearIndex(size, voxel)] = 1;
    }
};

/// Keeps the most votes of any band, as a share of a whole rim's.
struct MapVotes {
    Band band;
    Place factor;
    Size3 size;
    float* map;

    HOST_DEVICE void operator()(Index i) const {
        const Voxel voxel = voxelAt(size, i);
        Place cell{};
        for (int axis = 0; axis < 3; ++axis) {
            const float own =
                (static_cast<float>(voxel[axis]) + 0.5F) / static_cast<float>(factor[axis]) - 0.5F;
            cell[axis] = static_cast<int>(own * band.cellsPerVoxel[axis] + band.firstCell[axis]);
        }
        const auto votes = static_cast<float>(band.grid.votes[band.grid.indexOf(cell)]);
        map[i] = std::max(map[i], votes / band.wholeRim);
    }
};

/// Brings together the centres that several bands found in one object.
inline void sortForTheCache(std::span<Centre> centres) {
    constexpr int side = 128;
    std::ranges::sort(centres, {}, [](const Centre& centre) {
        return std::tuple(static_cast<int>(centre.voxel[2]) / side,
                          static_cast<int>(centre.voxel[1]) / side, centre.voxel[0]);
    });
}

/// The accurate method on one level.
template <class Loops, int D, int C>
struct LevelSearch {
    /// An edge's gradient, in deviations of the noise.
    static constexpr float edgeLevel = 2.5F;
    /// The share of a whole rim's votes by which a centre stands out.
    static constexpr float leastRimShare = 0.25F;

    Polarity polarity;
    const CircleImage& image;
    const CircleMaps& maps;
    const Level& level;
    Field<D, C> field;
    /// Before the blur.
    std::array<Pixels, C> raw;
    float noiseShare;

    float measureNoise(const Device& device) const {
        constexpr Index samples = 16384;
        constexpr Index voxelsEach = 64;

        const Buffer bins = device.zeroedBytes(Index{sizeof(std::uint32_t)} * 2 * energyBins);
        Loops::each(device, samples, SampleNoise<D, C>{field, raw, bins.data<std::uint32_t>()},
                    voxelsEach);
        return noiseOf(device.download<std::uint32_t>(bins), image, noiseShare);
    }

    List<Edge<D>> findEdges(const Device& device, float noise) const {
        const FindEdge<D, C> finder{field, edgeLevel * edgeLevel * noise * noise};
        List<Edge<D>> edges = collect<Edge<D>>(device, voxelCount(level.size) / 6, [&](auto sink) {
            Loops::scan(device, placeOf(level.size), 1, finder, sink);
        });
        if (maps.edges != nullptr) {
            Loops::each(device, edges.count,
                        MarkEdge<D>{edges.data(), level.factor, image.size, maps.edges});
        }
        return edges;
    }

    static FindCentre<D> finderOf(const Band& band) {
        const float minExcess = leastRimShare * band.wholeRim;
        return {band, static_cast<std::uint32_t>(minExcess / (D == 2 ? 5 : 12)) + 2, minExcess};
    }

    List<Centre> findCentres(const Device& device, const List<Edge<D>>& edges) const {
        if constexpr (requires { &Loops::template voteAndScan<D>; }) {
            if (maps.votes == nullptr) {
                std::vector<FindCentre<D>> finders(level.bands.size());
                std::ranges::transform(level.bands, finders.begin(), finderOf);
                return collect<Centre>(device, edges.count, [&](auto sink) {
                    Loops::voteAndScan(device, level.size, edges, finders, sink);
                });
            }
        }
        Index cells = 0;
        for (const Band& band : level.bands) {
            cells = std::max(cells, band.grid.cells());
        }
        const Buffer votes = device.allocate<std::uint32_t>(cells);
        return collect<Centre>(device, edges.count, [&](auto sink) {
            for (Band band : level.bands) {
                band.grid.votes = votes.data<std::uint32_t>();
                Loops::template vote<D>(device, edges.count, RayOfEdge<D>{edges.data(), band},
                                        band.grid);
                Loops::scan(device, band.grid.size, FindCentre<D>::margin, finderOf(band), sink);
                if (maps.votes != nullptr) {
                    Loops::each(device, voxelCount(image.size),
                                MapVotes{band, level.factor, image.size, maps.votes});
                }
            }
        });
    }

    std::vector<Circle> run(const Device& device) const {
        const Buffer directions = device.upload(rimDirections(D == 3));
        const Buffer spokes = device.upload(spokesOf(level.spacing, D == 3));
        const float noise = measureNoise(device.share(0, 0));
        const List<Centre> centres =
            findCentres(device.share(0.2, 0.2), findEdges(device.share(0, 0.2), noise));
        if (!device.isCuda()) {
            sortForTheCache(
                {centres.buffer.data<Centre>(), static_cast<std::size_t>(centres.count)});
        }
        const auto fit = [&](Sink<Circle> sink) {
            Loops::fit(device.share(0.3, 1), centres.count,
                       FitRim<D, C>{field, directions.data<Point>(), spokes.data<Spoke>(),
                                    centres.data(), noise, polarity == Polarity::Either, sink});
        };
        return collect<Circle>(device, centres.count / 2 + 4096, fit).onHost(device);
    }
};

/// One channel of a level, before the blur.
struct Plane {
    Pixels pixels;
    /// Holds them, unless they are the image's own.
    Buffer buffer;

    static Plane of(const Buffer& floats, Index count) {
        return {{floats.data(), PixelType::Float32, count}, floats};
    }
};

template <class Loops>
Plane mended(const Device& device, const Pixels& pixels, const Size3& size) {
    if (isInteger(pixels.type)) {
        return {pixels, {}};
    }
    Buffer converted;
    const auto* values = static_cast<const float*>(pixels.data);
    if (pixels.type != PixelType::Float32) {
        converted = device.allocate<float>(pixels.count);
        toFloat(device, pixels, converted.data<float>());
        values = converted.data<float>();
    }
    const Buffer output = device.allocate<float>(pixels.count);
    Loops::each(device, pixels.count, Mend{values, size, output.data<float>()});
    return Plane::of(output, pixels.count);
}

template <class Loops>
Plane reduced(const Device& device, const Pixels& pixels, const Level& finer, const Level& level) {
    const Index count = voxelCount(level.size);
    const Buffer output = device.allocate<float>(count);
    const Place factor{level.factor[0] / finer.factor[0], level.factor[1] / finer.factor[1],
                       level.factor[2] / finer.factor[2]};
    visitPixels(pixels, [&]<class T>(const T* values) {
        Loops::each(device, count,
                    Reduce<T>{values, finer.size, factor, level.size, output.data<float>()});
    });
    return Plane::of(output, count);
}

/// Every fit, in no set order.
template <class Loops, int D, int C>
std::vector<Circle> searchLevels(const Device& device, const CircleImage& image,
                                 const CircleSearch& search, const CircleMaps& maps,
                                 float noiseShare) {
    std::array<Plane, C> planes;
    for (int c = 0; c < C; ++c) {
        planes[c] = mended<Loops>(device.share(0, 0), image.channels[c], image.size);
    }
    std::vector<Circle> circles;
    const std::vector<Level> levels = planLevels(image, search);
    for (int i = 0; i < std::ssize(levels); ++i) {
        const Level& level = levels[i];
        const Device part = device.share(1 - std::pow(0.25, i), 1 - std::pow(0.25, i + 1));
        for (int c = 0; c < C && i > 0; ++c) {
            planes[c] = reduced<Loops>(part.share(0, 0), planes[c].pixels, levels[i - 1], level);
        }
        if (level.bands.empty()) {
            continue;
        }
        std::array<Pixels, C> raw{};
        std::array<Buffer, C> smoothed;
        Field<D, C> field{{}, placeOf(level.size), level.spacing};
        for (int c = 0; c < C; ++c) {
            raw[c] = planes[c].pixels;
            smoothed[c] = device.allocate<float>(voxelCount(level.size));
            field.planes[c] = smoothed[c].template data<float>();
            gaussian(part.share(0.2 * c / C, 0.2 * (c + 1) / C), raw[c], level.size,
                     {1 / level.sigma[0], 1 / level.sigma[1], 1 / level.sigma[2]}, 1,
                     smoothed[c].template data<float>());
        }
        const LevelSearch<Loops, D, C> levelSearch{search.polarity, image, maps,      level,
                                                   field,           raw,   noiseShare};
        for (const Circle& circle : levelSearch.run(part.share(0.2, 1))) {
            circles.push_back(inImage(circle, level));
        }
    }
    return circles;
}

template <class Loops>
std::vector<Circle> accurate(const Device& device, const CircleImage& image,
                             const CircleSearch& search, const CircleMaps& maps, float noiseShare) {
    if (maps.edges != nullptr) {
        Loops::each(device.share(0, 0), voxelCount(image.size), Clear<std::uint8_t>{maps.edges});
    }
    if (maps.votes != nullptr) {
        Loops::each(device.share(0, 0), voxelCount(image.size), Clear<float>{maps.votes});
    }
    const bool isGrey = image.channels.size() == 1;
    const auto run = image.isVolume()
                         ? (isGrey ? searchLevels<Loops, 3, 1> : searchLevels<Loops, 3, 3>)
                         : (isGrey ? searchLevels<Loops, 2, 1> : searchLevels<Loops, 2, 3>);
    return run(device, image, search, maps, noiseShare);
}

} // namespace voxcaliper::kernels::hough
