#include "kernels/circles/slab_votes.h"
#include "kernels/circles/walk.h"
#include "kernels/gaussian/axis_pass.h"
#include "kernels/superpixels/bass.h"
#include "kernels/superpixels/lab.h"
#include "kernels/superpixels/slic.h"
#include "tests/support/testing.h"

#include <hwy/targets.h>

using namespace voxcaliper;
using namespace voxcaliper::kernels::hough;
using namespace voxcaliper::testing;

namespace {

/// Around fits that lie in, across and outside the borders of noise with some NaN in it.
template <int D, int C>
void compareWalks() {
    const Size3 size{37, 29, D == 2 ? 1 : 11};
    Field<D, C> field{{}, placeOf(size), {1, 0.8F, D == 2 ? 1 : 2.5F}};
    std::array<std::vector<float>, C> planes;
    for (int c = 0; c < C; ++c) {
        planes[c] = noise(voxelCount(size), c + 1);
        planes[c][500 + c] = NAN;
        field.planes[c] = planes[c].data();
    }
    const std::vector<Spoke> spokes = spokesOf(field.spacing, D == 3);
    using Rows = std::vector<std::tuple<int, float, float, float, float>>;
    std::size_t total = 0;
    for (unsigned seed = 0; seed < 40; ++seed) {
        const std::vector<float> any = noise(5, seed);
        const Fit fit{{45 * any[0] - 4, 37 * any[1] - 4, D == 2 ? 0 : 11 * any[2]},
                      2 + 12 * any[3],
                      seed % 2 == 0 ? 1.0F : -1.0F};
        const Walk<D, C> walk{field, spokes.data(), fit, 20 * any[4], 0.05F};
        const auto addTo = [](Rows& rows) {
            return [&rows](int sector, const Crossing& at) {
                rows.emplace_back(sector, at.distance, at.slope, at.variance, at.turn);
            };
        };
        Rows expected;
        for (int sector = 0; sector < sectorCount<D>; ++sector) {
            walk.along(sector, addTo(expected));
        }
        std::vector<SectorCrossing> crossings;
        walk.alongAll(crossings);
        std::ranges::stable_sort(crossings, {}, &SectorCrossing::sector);
        Rows actual;
        for (const auto& [sector, crossing] : crossings) {
            addTo(actual)(sector, crossing);
        }
        QVERIFY(actual == expected);
        total += actual.size();
    }
    QCOMPARE_GT(total, 200U);
}

/// Rays enter and leave the grid. Those of an edge are equally long, and start near each other.
template <int D>
void compareVotes(bool areOfEdges) {
    constexpr Index count = 3000;
    const std::vector<float> any = noise(7 * count, D);
    const auto rayOf = [&](Index i) {
        Ray ray{.count = areOfEdges ? 4 : static_cast<int>(20 * any[7 * i])};
        for (int axis = 0; axis < D; ++axis) {
            const float share = any[7 * (areOfEdges ? i / 16 : i) + 1 + axis];
            ray.start[axis] = static_cast<int>((45 * share - 5) * cellScale);
            ray.step[axis] = static_cast<int>((2 * any[7 * i + 4 + axis] - 1) * cellScale);
        }
        return ray;
    };
    const Place size{37, 29, D == 2 ? 1 : 31};
    std::vector<std::uint32_t> expected(VoteGrid{nullptr, size}.cells());
    std::vector<std::uint32_t> actual(expected.size(), 9);
    for (Index i = 0; i < count; ++i) {
        VoteGrid{expected.data(), size}.follow<D>(rayOf(i), {}, size,
                                                  [](std::uint32_t* votes) { ++*votes; });
    }
    SlabVotes<D, decltype(rayOf)>{rayOf, count, {actual.data(), size}}.run({});
    QVERIFY(actual == expected && std::ranges::max(expected) > 2);
}

/// With cells that are narrower and wider than a vector, and a centre that has no voxels.
void compareCentres(const Size3& size, double side, bool isGrey) {
    using namespace kernels::regions;
    const Lattice lattice(size, {1, 1, 1}, {.side = side});
    const Index count = voxelCount(size);
    std::vector<std::int16_t> colours;
    for (const float value : noise((isGrey ? 1 : 3) * count, 5)) {
        colours.push_back(static_cast<std::int16_t>(6000 * value - 3000));
    }
    std::vector<kernels::regions::Centre> centres(lattice.count() + 1);
    const std::vector<float> any = noise(6 * std::ssize(centres), 6);
    for (std::size_t i = 0; i < any.size(); ++i) {
        centres[i / 6].values[i % 6] =
            i / 6 == 2 ? std::numeric_limits<float>::infinity() : std::round(4 * any[i]);
    }
    if (size[2] == 1) { // All centres of a picture lie in its plane.
        for (kernels::regions::Centre& centre : centres) {
            centre.values[5] = 0;
        }
    }
    const auto placeAt = [&](Index i) { return placeOf(voxelAt(size, i)); };
    std::vector<kernels::Label> cells(count);
    for (Index i = 0; i < count; ++i) {
        cells[i] = lattice.labelOf(lattice.cellAt(placeAt(i)));
    }
    std::vector<kernels::Label> expected = cells;
    std::vector<kernels::Label> actual = cells;
    ChooseCentres choice{lattice,
                         {colours.data(), count, isGrey},
                         {0.001F, {0.1F, 0.1F, 0.3F}},
                         centres.data(),
                         cells.data(),
                         expected.data()};
    for (Index i = 0; i < count; ++i) {
        choice(placeAt(i), i);
    }
    choice.labels = actual.data();
    choice.runOnCpu({}, nullptr);
    QVERIFY(actual == expected && actual != cells);
}

/// The curves rise in uneven steps, and some values lie outside the window.
template <class T>
void compareColours(bool isGrey) {
    using namespace kernels::regions;
    constexpr Index count = 1237;
    std::vector<T> values;
    std::ranges::transform(noise(3 * count, 7), std::back_inserter(values),
                           [](float own) { return static_cast<T>(255 * own); });
    std::vector<float> curves = noise(Index{2} * (curveSteps + 2), 8);
    std::ranges::sort(curves);
    std::vector<std::int16_t> expected(3 * count);
    std::vector<std::int16_t> actual(3 * count);
    ToLab convert{{}, isGrey, 20, curveSteps / 200.0, 1.25F, curves.data(), expected.data()};
    for (Index plane = 0; plane < 3; ++plane) {
        convert.channels.at(plane) = {&values[plane * count], pixelTypeOf<T>(), count};
    }
    for (Index i = 0; i < count; ++i) {
        convert(i);
    }
    convert.lab = actual.data();
    convert.runOnCpu({});
    QVERIFY(actual == expected && expected[0] != expected[1]);
}

/// Of the pixel's own label and those at its faces. Ties go to its own, and then to the last face.
kernels::Label cheapestLabel(const kernels::regions::PictureSweep& sweep, Index i) {
    const Index width = sweep.width;
    const auto costOf = [&](kernels::Label label) {
        const kernels::regions::Model& model = sweep.models[label];
        const float x = static_cast<float>(i % width) - model.centre[0];
        const float y = 1 - model.centre[1];
        float square = 0;
        for (int part = 0; part < 3; ++part) {
            const float gap = static_cast<float>(sweep.colours.at(i)[part]) - model.colour[part];
            square += gap * gap;
        }
        float alike = 0;
        for (Index bit = 0; bit < 9; ++bit) {
            alike +=
                bit != 4 && sweep.labels[i + (bit / 3 - 1) * width + bit % 3 - 1] == label ? 1 : 0;
        }
        return alike == 0 ? std::numeric_limits<float>::infinity()
                          : model.logVolume + model.precision[0] * x * x +
                                model.precision[1] * y * x + model.precision[2] * y * y +
                                sweep.colourWeight * square - sweep.pottsWeight * alike;
    };
    const kernels::Label* at = sweep.labels + i;
    return std::ranges::min({at[0], at[width], at[-width], at[1], at[-1]}, {}, costOf);
}

/// In the middle one of three rows.
void compareSweeps(Index parity, bool isGrey) {
    using namespace kernels::regions;
    constexpr Index width = 203;
    const auto below = [&]<class T>(T limit, Index count, unsigned seed) {
        std::vector<T> values;
        std::ranges::transform(noise(count, seed), std::back_inserter(values), [&](float own) {
            return static_cast<T>(own * static_cast<float>(limit));
        });
        return values;
    };
    std::vector values = below(std::int16_t{60}, 9 * width, 1);
    std::ranges::for_each(values, [](std::int16_t& value) { value -= 30; });
    std::vector labels = below(kernels::Label{4}, 3 * width, 2);
    std::vector isStale = below(std::uint8_t{2}, 3 * width, 3);
    std::vector<kernels::regions::Model> models(4);
    for (unsigned seed = 4; kernels::regions::Model& model : models) {
        const std::vector<float> any = noise(9, ++seed);
        model = {{9 * any[0], 9 * any[1], 9 * any[2]},
                 any[3],
                 {200 * any[4], any[5]},
                 {any[6] / 999, any[7] / 99, any[8]}};
    }
    std::array<bool, 512> mayLeave{};
    mayLeave.fill(true);
    const PictureSweep sweep{width,
                             {values.data(), 3 * width, isGrey},
                             models.data(),
                             labels.data(),
                             isStale.data(),
                             0.03F,
                             2,
                             false,
                             &mayLeave};
    std::vector expected = labels;
    for (Index i = width + 2 - parity; i < 2 * width - 1; i += 2) {
        expected[i] = isStale[i] != 0 ? cheapestLabel(sweep, i) : labels[i];
    }
    QVERIFY(expected != labels);
    std::vector<int> listed(width);
    sweep.takeRow(1, parity, listed.data());
    QCOMPARE(labels, expected);
}

/// After runs of labels have changed twice.
/// Along each axis, in the order of operations that `AxisPass` states.
void compareSmoothing(const Size3& size, int radius) {
    const std::vector<float> values = noise(voxelCount(size), 5);
    const std::vector<float> taps = noise(radius + 1, 6);
    for (int axis = 0; axis < 3; ++axis) {
        std::vector<float> expected(values.size());
        for (Index i = 0; i < std::ssize(values); ++i) {
            const auto at = [&](int step) {
                Voxel voxel = voxelAt(size, i);
                voxel[axis] = std::clamp<Index>(voxel[axis] + step, 0, size[axis] - 1);
                return values[linearIndex(size, voxel)];
            };
            expected[i] = taps[0] * at(0);
            for (int k = 1; k <= radius; ++k) {
                expected[i] += taps[k] * (at(-k) + at(k));
            }
        }
        std::vector<float> actual(values.size());
        kernels::smoothing::passOnCpu({}, {{values.data(), PixelType::Float32, voxelCount(size)},
                                           actual.data(),
                                           linesAlong(size, axis),
                                           taps.data(),
                                           radius});
        QVERIFY(actual == expected);
    }
}

void compareMoments(const Size3& size) {
    using namespace kernels::regions;
    constexpr kernels::Label highest = 700;
    const Index count = voxelCount(size);
    std::vector<std::int16_t> values;
    std::ranges::transform(noise(3 * count, 9), std::back_inserter(values),
                           [](float own) { return static_cast<std::int16_t>(6000 * own - 3000); });
    std::vector<kernels::Label> labels(count, 1);
    const Partition partition({}, Lattice(size, {1, 1, 1}, {.side = 8}),
                              {values.data(), count, false}, labels.data(), highest);
    for (const Index run : {11, 7}) {
        const std::vector<float> any = noise(count, run);
        for (Index i = 0; i < count; ++i) {
            labels[i] = i / run % 3 == 0
                            ? labels[i]
                            : 1 + static_cast<kernels::Label>((highest - 1) * any[i / run]);
        }
        partition.tally({});
    }
    std::vector<Moments> expected(highest + 1);
    for (Index i = 0; i < count; ++i) {
        expected[labels[i]].add(partition.colours.at(i), placeOf(voxelAt(size, i)));
    }
    QVERIFY(std::ranges::equal(expected, Device().download<Moments>(partition.moments), {},
                               &Moments::sums, &Moments::sums));
}

} // namespace

class VectorsTest : public QObject {
    Q_OBJECT

private slots:
    void cleanup() { hwy::SetSupportedTargetsForTest(0); }

    void vectorsOfEveryWidthGiveTheCardsBits() {
        const std::int64_t supported = hwy::SupportedTargets();
        for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE2}) {
            hwy::SetSupportedTargetsForTest(supported & ~(target - 1)); // Lower bits are newer.
            compareWalks<2, 1>();
            compareWalks<2, 3>();
            compareWalks<3, 1>();
            compareWalks<3, 3>();
            for (const bool areOfEdges : {false, true}) {
                compareVotes<2>(areOfEdges);
                compareVotes<3>(areOfEdges);
            }
            compareCentres({67, 45, 1}, 21, false);
            compareCentres({23, 14, 9}, 4, true);
            compareColours<std::uint8_t>(false);
            compareColours<float>(false);
            compareColours<std::uint16_t>(true);
            compareMoments({139, 23, 5});
            for (const int radius : {0, 3, 16, 17}) {
                compareSmoothing({147, 23, 6}, radius);
            }
            compareSweeps(0, false);
            compareSweeps(1, true);
        }
    }
};

TEST_SUITE(VectorsTest)
#include "vectors_test.moc"
