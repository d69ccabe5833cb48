#include "kernels/labels/moments.h"

#include "kernels/labels/tally.cuh"

namespace voxcaliper::kernels {

namespace moments {
namespace {

using namespace tally;

struct PlaceRule {
    /// The sums along the axes, of their squares, and of the other two's products; then the count.
    using Own = Record<10, 0>;

    static HOST_DEVICE void add(Own& own, Label /*unused*/, const Place& place, Index /*unused*/) {
        unrolled<3>([&](int axis) {
            const auto at = [&](int other) { return static_cast<Word>(place[(axis + other) % 3]); };
            own.sums[axis] += at(0);
            own.sums[3 + axis] += at(0) * at(0);
            own.sums[6 + axis] += at(1) * at(2);
        });
        ++own.sums[9];
    }
};

struct PairRule {
    /// For each image: the sum, the squares, and the sum and count where the other is high.
    enum Slot {
        Sum,
        Squares,
        SumWhereHigh = 3,
        CountWhereHigh,
        Each,
        Products = 2 * Each,
        Count = Products + 2
    };
    using Own = Record<Count + 1, 0>;

    std::array<Measured, 2> images;
    std::array<double, 2> thresholds;
    const std::array<Levels, 2>* levels;

    HOST_DEVICE void add(Own& own, Label label, const Place& /*unused*/, Index i) const {
        const std::array values{valueAt(images[0].pixels, i), valueAt(images[1].pixels, i)};
        if (!images[0].counts(values[0]) || !images[1].counts(values[1])) {
            return;
        }
        const std::array whole{levels[label][0].of(values[0]), levels[label][1].of(values[1])};
        unrolled<2>([&](int side) {
            const int first = side * Each;
            const Word isHigh = values[1 - side] > thresholds[1 - side] ? 1 : 0;
            own.sums[first + Sum] += whole[side];
            addProduct(&own.sums[first + Squares], whole[side], whole[side]);
            own.sums[first + SumWhereHigh] += isHigh * whole[side];
            own.sums[first + CountWhereHigh] += isHigh;
        });
        addProduct(&own.sums[Products], whole[0], whole[1]);
        ++own.sums[Count];
    }

    static Colocalisation resultOf(const Own& own, const std::array<Levels, 2>& scales) {
        const Word count = own.sums[Count];
        Colocalisation result{scatterOf(&own.sums[Products], count, own.sums[Sum], own.sums[Each])};
        for (const int side : {0, 1}) {
            const Word* sums = &own.sums[side == 0 ? 0 : Each];
            result.pearson /= std::sqrt(scatterOf(&sums[Squares], count, sums[Sum], sums[Sum]));
            result.shares[side] = scales[side].sumOf(sums[SumWhereHigh], sums[CountWhereHigh]) /
                                  scales[side].sumOf(sums[Sum], count);
        }
        return result;
    }
};

} // namespace
} // namespace moments

std::vector<Matrix3> covariancesOf(const Device& device, const LabelMap& map) {
    using namespace moments;
    const std::vector records = tallyLabels(device, map, PlaceRule());
    std::vector<Matrix3> all(records.size());
    for (std::size_t label = 0; label < all.size(); ++label) {
        const auto& sums = records[label].sums;
        const auto count = static_cast<double>(sums[9]);
        for (int entry = 0; entry < 9 && count > 0; ++entry) {
            const int a = entry / 3;
            const int b = entry % 3;
            const std::array<Word, 2> halves{0, sums[a == b ? 3 + a : 9 - a - b]};
            all[label][a][b] =
                scatterOf(halves.data(), sums[9], sums[a], sums[b]) / (count * count);
        }
    }
    return all;
}

std::vector<Colocalisation> colocalisationsOf(const Device& device, const LabelMap& map,
                                              const std::array<Pixels, 2>& images,
                                              const std::array<double, 2>& levels) {
    using namespace moments;
    std::vector<std::array<Levels, 2>> scales(map.count + std::size_t{1});
    for (const int side : {0, 1}) {
        const std::vector<ValueRange> ranges =
            rangesOf(device.share(0.2 * side, 0.2 * side + 0.2), map, images[side]);
        for (std::size_t label = 0; label < scales.size(); ++label) {
            scales[label][side] = Levels::over(ranges[label].low, ranges[label].high);
        }
    }
    const Buffer uploaded = device.upload(scales);
    const PairRule rule{{Measured{images[0], false}, Measured{images[1], false}},
                        levels,
                        uploaded.data<std::array<Levels, 2>>()};
    std::vector<Colocalisation> all(scales.size());
    std::ranges::transform(tallyLabels(device.share(0.4, 1), map, rule), scales, all.begin(),
                           PairRule::resultOf);
    return all;
}

} // namespace voxcaliper::kernels
