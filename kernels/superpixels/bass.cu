#include "kernels/superpixels/bass_tiles.cuh"

namespace voxcaliper::kernels::regions {

namespace {

// BASS's constants, as retuned for boundary recall and undersegmentation on photographs.
constexpr double priorWeight = 50;
constexpr double deviationPerCompactness = 0.0315;
constexpr double evidenceTimesCompactness = 13;
constexpr float pottsOfAllNeighbours = 60;
constexpr int rounds = 15;

/// The natural logarithm to 1e-10, with the same bits on both back ends, as the libraries' is not.
HOST_DEVICE double logarithm(double value) {
    constexpr std::uint64_t fraction = (std::uint64_t{1} << 52) - 1;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto mantissa = std::bit_cast<double>((bits & fraction) | std::uint64_t{1023} << 52);
    const double ratio = (mantissa - 1) / (mantissa + 1);
    double series = 0;
    for (int term = 19; term > 0; term -= 2) {
        series = series * ratio * ratio + 1.0 / term;
    }
    return 2 * ratio * series + std::numbers::ln2 * (static_cast<int>(bits >> 52) - 1023);
}

/// Likewise.
HOST_DEVICE double cubeRoot(double value) {
    auto root =
        std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) / 3 + (std::uint64_t{682} << 52));
    for (int step = 0; step < 4; ++step) {
        root = (2 * root + value / (root * root)) / 3;
    }
    return root;
}

struct FitModels {
    const Moments* moments;
    const float* areas;
    Vec3 scale;
    bool isVolume;
    Model* models;

    HOST_DEVICE void operator()(Index label) const {
        const Moments own = moments[label];
        if (own.count() == 0) {
            return;
        }
        // The covariance under an inverse-Wishart prior that expects a round region of this area.
        const double area = areas[label];
        const double prior = area * (isVolume ? cubeRoot(area * area) : area);
        const double weight = own.count() + priorWeight * area - (isVolume ? 4 : 3);
        Model model{};
        std::array<double, 6> spread{};
        for (int i = 0, part = 0; i < 3; ++i) {
            const double centre = own.mean(Moments::Position + i);
            model.colour[i] = static_cast<float>(own.mean(Moments::Colour + i));
            model.centre[i] = static_cast<float>(centre);
            for (int j = 0; j <= i; ++j, ++part) {
                const double scatter = own.count() * (own.mean(Moments::Products + part) -
                                                      centre * own.mean(Moments::Position + j));
                spread[part] = (scatter + (i == j ? prior / (scale[i] * scale[i]) : 0)) / weight;
            }
        }
        const auto [xx, xy, yy, xz, yz, depth] = spread;
        const double zz = isVolume ? depth : 1;
        const std::array cofactors{yy * zz - yz * yz, xz * yz - xy * zz, xx * zz - xz * xz,
                                   xy * yz - xz * yy, xy * xz - xx * yz, xx * yy - xy * xy};
        const double determinant = xx * cofactors[0] + xy * cofactors[1] + xz * cofactors[3];
        for (int part = 0; part < 6; ++part) {
            const bool isSquare = part == 0 || part == 2 || part == 5;
            model.precision[part] =
                static_cast<float>((isSquare ? 1 : 2) * cofactors[part] / determinant);
        }
        model.logVolume = static_cast<float>(logarithm(determinant));
        models[label] = model;
    }
};

template <int Axes>
void sweep(const Device& device, const Partition& partition, const Model* models,
           std::uint8_t* isStale, const SuperpixelOptions& options) {
    const Size3& size = partition.lattice.size;
    const double deviation = deviationPerCompactness * options.compactness * Colours::perUnit;
    const Vec3& scale = partition.lattice.scale;
    const auto nearness = static_cast<float>(
        Axes == 3 ? std::min(scale[0] * scale[1] / (scale[2] * scale[2]), 1.0) : 0);
    const float potts = pottsOfAllNeighbours / (8 + 18 * nearness);
    Sweep<Axes> element{.colours = partition.colours,
                        .models = models,
                        .labels = partition.labels,
                        .isStale = isStale,
                        .colourWeight = static_cast<float>(1 / (deviation * deviation)),
                        .pottsWeights = {potts, potts * nearness}};
    element.size = element.held = placeOf(size);
    // Borders must be able to cross a good part of a cell.
    const int sweeps = std::clamp(static_cast<int>(std::lround(options.side / 5)), 2, 32);
    if constexpr (Axes == 2) {
        if (device.isCuda()) {
            tiles::sweep(device, element, sweeps);
            return;
        }
    }
    for (int turn = 0; turn < sweeps << Axes; ++turn) {
        element.hasNewModels = turn < 1 << Axes;
        element.phase = phaseOf(turn, Axes);
        Size3 halves{};
        for (int axis = 0; axis < 3; ++axis) {
            halves[axis] = (size[axis] + 1 - element.phase[axis]) / 2;
        }
        if (voxelCount(halves) == 0) {
            continue;
        }
        if (device.isCuda()) {
            forEachVoxelOnCard(device, activity, halves, element, 4 * Axes);
            continue;
        }
        parallelFor(device, halves[1] * halves[2], 4 * halves[0], [&](Index begin, Index end) {
            const Sweep<Axes> local = element;
            std::vector<int> listed(halves[0] + 8);
            for (Index row = begin; row < end; ++row) {
                local.takeRow(static_cast<int>(row % halves[1]), static_cast<int>(row / halves[1]),
                              static_cast<int>(halves[0]), listed.data());
            }
        });
    }
}

struct FillAreas {
    float* areas;
    float area;

    HOST_DEVICE void operator()(Index label) const { areas[label] = area; }
};

} // namespace

void runBass(const Device& device, Partition& partition, const SuperpixelOptions& options) {
    const Lattice& lattice = partition.lattice;
    const int axes = lattice.lastAxis + 1;
    const double cell = static_cast<double>(partition.colours.count) / partition.count;
    const Evidence evidence{cell, evidenceTimesCompactness /
                                      (options.compactness * Colours::perUnit * Colours::perUnit)};
    Buffer areas = device.allocate<float>(partition.count + Index{1});
    forEach(device.share(0, 0), activity, partition.count + Index{1},
            FillAreas{areas.data<float>(), static_cast<float>(cell)});
    const Buffer isStale = device.zeroedBytes(partition.colours.count);
    for (int round = 0; round < rounds; ++round) {
        const Device own = device.share(1.0 * round / rounds, 1.0 * round / rounds);
        partition.tally(own);
        if (round > 0 && round % 2 == 0) {
            if (round % 4 == 0) {
                splitRegions(own, partition, areas, (round / 4 - 1) % axes, evidence);
            } else {
                mergeRegions(own, partition, areas, evidence);
            }
            partition.tally(own);
        }
        const Buffer models = device.allocate<Model>(partition.count + Index{1});
        forEach(own, activity, partition.count + Index{1},
                FitModels{partition.moments.data<Moments>(), areas.data<float>(), lattice.scale,
                          axes == 3, models.data<Model>()},
                16);
        (axes == 3 ? sweep<3> : sweep<2>)(own, partition, models.data<Model>(),
                                          isStale.data<std::uint8_t>(), options);
    }
}

} // namespace voxcaliper::kernels::regions
