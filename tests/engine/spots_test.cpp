#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class SpotsTest : public DeviceSuite {
    Q_OBJECT

    /// Gaussian spots of sigma 2 on a slope.
    static Image spotted(const Geometry& grid, const std::vector<Disc>& spots, double height) {
        std::vector<float> values =
            paintDiscs(grid, {}, {.background = 500, .noise = 4, .blur = 0.1});
        for (Index i = 0; i < voxelCount(grid.size); ++i) {
            const Vec3 at = asPoint(voxelAt(grid.size, i));
            double light = 1.5 * at[0];
            for (const Disc& spot : spots) {
                light += height * std::exp(-std::pow(grid.distance(at, spot.centre) / 2, 2) / 2);
            }
            values[i] += static_cast<float>(light);
        }
        return imageOf(grid, values);
    }

private slots:
    void initTestCase() { openDevice(); }

    void locatesAndSizesEachToAFractionOfAVoxel_data() {
        QTest::addColumn<int>("depth");
        QTest::addColumn<double>("height");
        QTest::newRow("picture") << 1 << 200.0;
        QTest::newRow("dark") << 1 << -200.0;
        QTest::newRow("uneven volume") << 14 << 200.0;
    }

    void locatesAndSizesEachToAFractionOfAVoxel() {
        QFETCH(const int, depth);
        QFETCH(const double, height);
        const Geometry grid = gridOf({100, 76, depth}, {1, 1, 2});
        const std::vector<Disc> spots = jitteredDiscs(grid, 25, {1, 1}, 4);
        const std::vector sources{arraySource(spotted(grid, spots, height))};
        Steps steps(device(), sources, "spots");
        Steps onCpu({}, sources, "spots");
        for (Steps* each : {&steps, &onCpu}) {
            each->set(height < 0 ? "spots.spots=dark" : "spots.spots=auto");
        }
        const auto found = std::get<ShapesPtr>(steps.value("spots.objects"));
        QCOMPARE(found->size(), spots.size());
        QCOMPARE_GE(spots.size(), 12U);
        for (const Disc& spot : spots) {
            const std::size_t row = found->at(spot.centre, 0).value_or(99);
            QCOMPARE_LT(row, spots.size());
            COMPARE_NEAR(length(found->centres[row] - spot.centre), 0, 0.15);
            COMPARE_NEAR(steps.column("fwhm")[row], 4.71, 0.3);
            COMPARE_NEAR(steps.column("contrast")[row], 200, 25);
        }
        QCOMPARE(found->centres, std::get<ShapesPtr>(onCpu.value("spots.objects"))->centres);
        QCOMPARE(steps.set("spots.level=300").number("count"), 0.0);
    }

    void aGrainyBackgroundIsNotCounted() {
        const Geometry grid = gridOf({400, 400, 1});
        const std::vector<Disc> spots = jitteredDiscs(grid, 80, {1, 1}, 4);
        std::vector<float> values = valuesOf<float>(spotted(grid, spots, 400));
        const std::vector<float> grain =
            paintDiscs(grid, {}, {.background = 0, .noise = 3, .blur = 1.5, .seed = 7});
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] += 25 * std::exp(grain[i]);
        }
        COMPARE_NEAR(Steps(device(), std::vector{arraySource(imageOf(grid, values))}, "spots")
                         .number("count"),
                     static_cast<double>(spots.size()), 8);
    }

    void strayPhotonsAreNoSpots() {
        const Geometry grid = gridOf({300, 240, 1});
        const Image image = imageOf(grid, randomMask(grid.size, 0.97, 2));
        QCOMPARE(Steps(device(), std::vector{arraySource(image)}, "spots").number("count"), 0.0);
    }

    void noiseAndEdgesAreNoSpots() {
        const Geometry grid = gridOf({300, 240, 1});
        for (const std::vector<Disc>& large : {std::vector<Disc>(), {{{-200, 120, 0}, 330}}}) {
            const Image image = imageOf(grid, paintDiscs(grid, large, {.blur = 0.5}));
            QCOMPARE(Steps(device(), std::vector{arraySource(image)}, "spots").number("count"),
                     0.0);
        }
    }
};

TEST_SUITE(SpotsTest)
#include "spots_test.moc"
