#pragma once

#include "kernels/circles/in_parts.h"
#include "kernels/circles/noise.h"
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

/// The accurate method on one level, or on a part of it.
template <class Loops, int D, int C>
struct LevelSearch {
    /// An edge's gradient, in deviations of the noise.
    static constexpr float edgeLevel = 2.5F;
    /// The share of a whole rim's votes by which a centre stands out.
    static constexpr float leastRimShare = 0.25F;

    const CircleImage& image;
    const CircleMaps& maps;
    const LevelPart& part;
    const Level& level = part.level;
    Size3 size = part.box.size();
    Field<D, C> field{{}, placeOf(size), level.spacing};
    std::array<Buffer, C> smoothed;

    void blur(const Device& device) {
        for (int c = 0; c < C; ++c) {
            smoothed[c] = device.allocate<float>(voxelCount(size));
            field.planes[c] = smoothed[c].template data<float>();
            gaussian(device.share(1.0 * c / C, (c + 1.0) / C), part.planes[c], size,
                     {1 / level.sigma[0], 1 / level.sigma[1], 1 / level.sigma[2]}, 1,
                     smoothed[c].template data<float>());
        }
        std::ranges::transform(part.box.low, field.origin.begin(),
                               [](Index low) { return static_cast<float>(low); });
    }

    std::vector<std::uint32_t> countNoise(const Device& device) const {
        constexpr Index samples = 16384;
        constexpr Index voxelsEach = 64;

        const Buffer bins = device.zeroedBytes(Index{sizeof(std::uint32_t)} * 2 * energyBins);
        SampleNoise<D, C> sample{field, {}, bins.data<std::uint32_t>(), level.size, part.core};
        std::ranges::copy(part.planes, sample.raw.begin());
        Loops::each(device, samples, sample, voxelsEach);
        return device.download<std::uint32_t>(bins);
    }

    List<Edge<D>> findEdges(const Device& device, float noise) const {
        const FindEdge<D, C> finder{field, edgeLevel * edgeLevel * noise * noise};
        List<Edge<D>> edges = collect<Edge<D>>(device, voxelCount(size) / 6, [&](auto sink) {
            Loops::scan(device, placeOf(size), 1, finder, sink);
        });
        if (maps.edges != nullptr) {
            Loops::each(device, edges.count,
                        MarkEdge<D>{edges.data(), level.factor, image.size, maps.edges});
        }
        return edges;
    }

    FindCentre<D> finderOf(const Band& band) const {
        const float minExcess = leastRimShare * band.wholeRim;
        return {band, static_cast<std::uint32_t>(minExcess / (D == 2 ? 5 : 12)) + 2, minExcess,
                part.own()};
    }

    List<Centre> findCentres(const Device& device, const List<Edge<D>>& edges) const {
        const std::vector<Band> bands = part.bands();
        if constexpr (requires { &Loops::template voteAndScan<D>; }) {
            if (maps.votes == nullptr) {
                std::vector<FindCentre<D>> finders(bands.size());
                std::ranges::transform(bands, finders.begin(),
                                       [&](const Band& band) { return finderOf(band); });
                return collect<Centre>(device, edges.count, [&](auto sink) {
                    Loops::voteAndScan(device, size, edges, finders, sink);
                });
            }
        }
        Index cells = 0;
        for (const Band& band : bands) {
            cells = std::max(cells, band.grid.cells());
        }
        const Buffer votes = device.allocate<std::uint32_t>(cells);
        return collect<Centre>(device, edges.count, [&](auto sink) {
            for (Band band : bands) {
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

    /// In the image's voxels and unit.
    PartFits fit(const Device& device, Polarity polarity, float noise) const {
        const Buffer directions = device.upload(rimDirections(D == 3));
        const Buffer spokes = device.upload(spokesOf(level.spacing, D == 3));
        const Buffer strays = part.isWhole() ? Buffer() : device.zeroedBytes(sizeof(std::uint32_t));
        const List<Centre> centres =
            findCentres(device.share(0.2, 0.2), findEdges(device.share(0, 0.2), noise));
        if (!device.isCuda()) {
            sortForTheCache(
                {centres.buffer.data<Centre>(), static_cast<std::size_t>(centres.count)});
        }
        const auto fitAll = [&](Sink<Circle> sink) {
            Loops::fit(device.share(0.3, 1), centres.count,
                       FitRim<D, C>{field, directions.data<Point>(), spokes.data<Spoke>(),
                                    centres.data(), noise, polarity == Polarity::Either, sink,
                                    part.known(), strays.data<std::uint32_t>()});
        };
        std::vector<Circle> circles =
            collect<Circle>(device, centres.count / 2 + 4096, fitAll).onHost(device);
        for (Circle& circle : circles) {
            circle = inImage(circle, level);
        }
        return {std::move(circles),
                !part.isWhole() && device.download<std::uint32_t>(strays).front() > 0};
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
Plane reduced(const Device& device, const Pixels& pixels, const Size3& size, const Place& factor) {
    const Size3 smaller = reducedSize(size, factor);
    const Index count = voxelCount(smaller);
    const Buffer output = device.allocate<float>(count);
    visitPixels(pixels, [&]<class T>(const T* values) {
        Loops::each(device, count, Reduce<T>{values, size, factor, smaller, output.data<float>()});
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
            planes[c] = reduced<Loops>(part.share(0, 0), planes[c].pixels, levels[i - 1].size,
                                       factorBetween(levels[i - 1], level));
        }
        if (level.bands.empty()) {
            continue;
        }
        LevelPart whole{level, {{}, level.size}, {{}, level.size}};
        std::ranges::transform(planes, std::back_inserter(whole.planes), &Plane::pixels);
        LevelSearch<Loops, D, C> own{image, maps, whole};
        own.blur(part.share(0, 0.2));
        const float noise = noiseOf(own.countNoise(part.share(0.2, 0.2)), image, noiseShare);
        const PartFits found = own.fit(part.share(0.2, 1), search.polarity, noise);
        circles.insert(circles.end(), found.circles.begin(), found.circles.end());
    }
    return circles;
}

/// Calls `work` with the search of a part, once that is blurred.
template <class Loops>
auto withSearch(const Device& device, const CircleImage& image, const LevelPart& part,
                const auto& work) {
    const auto run = [&]<int D, int C> {
        const CircleMaps none;
        LevelSearch<Loops, D, C> search{image, none, part};
        search.blur(device.share(0, 0.2));
        return work(device.share(0.2, 1), search);
    };
    if (image.channels.size() == 1) {
        return image.isVolume() ? run.template operator()<3, 1>() : run.template operator()<2, 1>();
    }
    return image.isVolume() ? run.template operator()<3, 3>() : run.template operator()<2, 3>();
}

template <class Loops>
struct PartSearchWith final : PartSearch {
    Plane mend(const Device& device, const Pixels& pixels, const Size3& size) const override {
        return mended<Loops>(device, pixels, size);
    }

    Plane reduce(const Device& device, const Pixels& pixels, const Size3& size,
                 const Place& factor) const override {
        return reduced<Loops>(device, pixels, size, factor);
    }

    std::vector<std::uint32_t> countNoise(const Device& device, const CircleImage& image,
                                          const LevelPart& part) const override {
        return withSearch<Loops>(device, image, part, [](const Device& own, const auto& search) {
            return search.countNoise(own);
        });
    }

    PartFits fit(const Device& device, const CircleImage& image, const LevelPart& part,
                 Polarity polarity, float noise) const override {
        return withSearch<Loops>(device, image, part, [&](const Device& own, const auto& search) {
            return search.fit(own, polarity, noise);
        });
    }
};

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
