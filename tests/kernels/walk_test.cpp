#include "kernels/circles/walk.h"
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
        const Walk<D, C> walk{field, spokes.data(), fit, 10 * any[4], 0.05F};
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

} // namespace

class WalkTest : public QObject {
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
        }
    }
};

TEST_SUITE(WalkTest)
#include "walk_test.moc"
