#include "kernels/runtime/bits.h"
#include "kernels/runtime/voxel_loops.cuh"
#include "kernels/superpixels/bass.h"

#include <utility>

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

/// One phase of a sweep: the voxels of one parity, which do not touch and so change in place.
template <int Axes>
struct Sweep {
    /// Neighbours are bits of a 3 x 3 (x 3) block, with x fastest.
    static constexpr int block = Axes == 3 ? 27 : 9;
    static constexpr int middle = block / 2;
    static constexpr std::uint32_t notLeft = 0666666666;
    static constexpr std::uint32_t notTop = 0770770770;

    Place size;
    Colours colours;
    const Model* models;
    Label* labels;
    /// Whether a neighbour has changed since the voxel was last weighed.
    std::uint8_t* isStale;
    float colourWeight;
    /// Of a neighbour in the same slice, and of one in another.
    std::array<float, 2> pottsWeights;
    Place phase;
    bool hasNewModels;

    static HOST_DEVICE constexpr int faceBit(int face) {
        return middle + (face % 2 == 0 ? -1 : 1) * (face < 2 ? 1 : (face < 4 ? 3 : 9));
    }

    /// Whether the face neighbours among `own` hang together without the middle.
    static HOST_DEVICE bool staysConnected(std::uint32_t own) {
        std::uint32_t faces = 0;
        for (int face = 0; face < 2 * Axes; ++face) {
            faces |= own & 1U << faceBit(face);
        }
        std::uint32_t reached = faces & -faces;
        for (std::uint32_t before = 0; reached != before;) {
            before = reached;
            reached |=
                own & ((before << 1 & notLeft) | (before & notLeft) >> 1 | (before << 3 & notTop) |
                       (before & notTop) >> 3 | before << 9 | before >> 9);
        }
        return (reached & faces) == faces;
    }

    /// Whether the other neighbours already hang together, over corners too.
    static HOST_DEVICE bool opensNoTunnel(std::uint32_t own) {
        const std::uint32_t others = ~own & ((1U << block) - 1) & ~(1U << middle);
        std::uint32_t reached = others & -others;
        for (std::uint32_t before = 0; reached != before;) {
            before = reached;
            reached |= (reached << 1 & notLeft) | (reached & notLeft) >> 1;
            reached |= (reached << 3 & notTop) | (reached & notTop) >> 3;
            reached = (reached | reached << 9 | reached >> 9) & others;
        }
        return reached == others;
    }

    HOST_DEVICE float costOf(const Model& model, const Place& place,
                             const std::array<int, 3>& colour) const {
        float square = 0;
        float cost = model.logVolume;
        std::array<float, 3> gaps{};
        for (int i = 0, part = 0; i < 3; ++i) {
            const float gap = static_cast<float>(colour[i]) - model.colour[i];
            square += gap * gap;
            gaps[i] = static_cast<float>(place[i]) - model.centre[i];
            for (int j = 0; j <= i && i < Axes; ++j) {
                cost += model.precision[part++] * gaps[i] * gaps[j];
            }
        }
        return cost + colourWeight * square;
    }

    /// `IsInner` promises that all neighbours are in the image.
    template <bool IsInner, bool OnlyFaces = false, class Visit>
    HOST_DEVICE void eachNeighbour(const Place& place, Index i, Visit visit) const {
        unrolled<block>([&](auto bit) {
            const Place step{bit % 3 - 1, bit / 3 % 3 - 1, Axes == 3 ? bit / 9 - 1 : 0};
            const int moves = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
            bool isInside = OnlyFaces ? moves == 1 : moves > 0;
            for (int axis = 0; axis < Axes && !IsInner; ++axis) {
                isInside &= step[axis] == 0 ||
                            (step[axis] < 0 ? place[axis] > 0 : place[axis] + 1 < size[axis]);
            }
            if (isInside) {
                visit(bit, i + (Index{step[2]} * size[1] + step[1]) * size[0] + step[0]);
            }
        });
    }

    HOST_DEVICE Place placeOf(const Place& half) const {
        return {2 * half[0] + phase[0], 2 * half[1] + phase[1], 2 * half[2] + phase[2]};
    }

    HOST_DEVICE Index indexOf(const Place& place) const {
        return (Index{place[2]} * size[1] + place[1]) * size[0] + place[0];
    }

    template <bool IsInner>
    HOST_DEVICE bool isOnBorder(const Place& place, Index i) const {
        Label differences = 0;
        eachNeighbour<IsInner, true>(
            place, i, [&](int /*unused*/, Index next) { differences |= labels[next] ^ labels[i]; });
        return differences != 0;
    }

    HOST_DEVICE void operator()(const Place& half, Index /*unused*/) const {
        const Place place = placeOf(half);
        const Index i = indexOf(place);
        if (!hasNewModels && isStale[i] == 0) {
            return;
        }
        isStale[i] = 0;
        if (isOnBorder<false>(place, i)) {
            choose<false>(place, i);
        }
    }

    void takeRowInVectors(const Place& first, int halves, int* listed) const {
        static const auto mayLeave = [] {
            std::array<bool, 512> table{};
            for (std::uint32_t own = 0; own < table.size(); ++own) {
                table[own] = staysConnected(own);
            }
            return table;
        }();
        if (first[0] == 0) {
            (*this)({0, first[1] / 2, 0}, 0);
        }
        if (first[0] + 2 * halves > size[0]) {
            (*this)({halves - 1, first[1] / 2, 0}, 0);
        }
        PictureSweep{size[0],      colours,         models,       labels,   isStale,
                     colourWeight, pottsWeights[0], hasNewModels, &mayLeave}
            .takeRow(first[1], first[0], listed);
    }

    /// The same for a row on the CPU. It lists the work first, with no branch to guess.
    void takeRow(int y, int z, int halves, int* listed) const {
        const Place first = placeOf({0, y, z});
        const bool isInner = first[1] > 0 && first[1] + 1 < size[1] &&
                             (Axes == 2 || (first[2] > 0 && first[2] + 1 < size[2]));
        if (Axes == 2 && isInner && halves > 2) {
            takeRowInVectors(first, halves, listed);
            return;
        }
        const Index row = indexOf(first) - first[0];
        int count = 0;
        for (int half = 0; half < halves; ++half) {
            if (isInner && half > 0 && half + 1 < halves) {
                const int x = listed[count] = first[0] + 2 * half;
                count += (std::exchange(isStale[row + x], 0) | (hasNewModels ? 1 : 0)) != 0 ? 1 : 0;
            } else {
                (*this)({half, y, z}, 0);
            }
        }
        int onBorder = 0;
        for (int i = 0; i < count; ++i) {
            const int x = listed[onBorder] = listed[i];
            onBorder += isOnBorder<true>({}, row + x) ? 1 : 0;
        }
        for (int i = 0; i < onBorder; ++i) {
            choose<true>({listed[i], first[1], first[2]}, row + listed[i]);
        }
    }

    template <bool IsInner>
    HOST_DEVICE void choose(const Place& place, Index i) const {
        const Label own = labels[i];
        std::array<Label, block> around{};
        eachNeighbour<IsInner>(place, i, [&](int bit, Index next) { around[bit] = labels[next]; });
        const auto holding = [&](Label label) {
            std::uint32_t bits = 0;
            unrolled<block>([&](auto bit) { bits |= around[bit] == label ? 1U << bit : 0; });
            return bits;
        };
        // The face neighbours whose labels are yet to be weighed.
        std::uint32_t rivals = 0;
        unrolled<2 * Axes>([&](auto face) {
            const Label label = around[faceBit(face)];
            rivals |= label != own && label != 0 ? 1U << faceBit(face) : 0;
        });
        const std::array<int, 3> colour = colours.at(i);
        const auto weigh = [&](Label label, std::uint32_t bits) {
            constexpr std::uint32_t slice = Axes == 3 ? 0777000 : 0777;
            return costOf(models[label], place, colour) -
                   pottsWeights[0] * static_cast<float>(countBits(bits & slice)) -
                   pottsWeights[1] * static_cast<float>(countBits(bits & ~slice));
        };
        const std::uint32_t ownBits = holding(own);
        float least = ownBits == 0 ? std::numeric_limits<float>::infinity() : weigh(own, ownBits);
        Label best = own;
        while (rivals != 0) {
            Label label = 0;
            unrolled<2 * Axes>([&](auto face) {
                label = (rivals >> faceBit(face) & 1) != 0 ? around[faceBit(face)] : label;
            });
            const std::uint32_t bits = holding(label);
            const float cost = weigh(label, bits);
            best = cost < least ? label : best;
            least = std::min(least, cost);
            rivals &= ~bits;
        }
        // A loop could never be cut again, and would pin its voxels. Volumes are prone to them.
        if (best != own && staysConnected(ownBits) &&
            (Axes == 2 || (opensNoTunnel(ownBits) && staysConnected(holding(best))))) {
            labels[i] = best;
            eachNeighbour<IsInner>(place, i,
                                   [&](int /*unused*/, Index next) { isStale[next] = 1; });
        }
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
    std::ranges::copy(size, element.size.begin());
    // Borders must be able to cross a good part of a cell.
    const int sweeps = std::clamp(static_cast<int>(std::lround(options.side / 5)), 2, 32);
    for (int turn = 0; turn < sweeps << Axes; ++turn) {
        element.hasNewModels = turn < 1 << Axes;
        element.phase = {turn >> 1 & 1, turn & 1, Axes == 3 ? turn >> 2 & 1 : 0};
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
    const Buffer isStale = device.allocate<std::uint8_t>(partition.colours.count);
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
