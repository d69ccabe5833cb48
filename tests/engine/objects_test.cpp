#include "engine/data/table.h"
#include "engine/graph/evaluator.h"
#include "engine/objects/ball_edits.h"
#include "engine/objects/raster.h"
#include "engine/project/project.h"
#include "engine/tasks/switching.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include "engine/io/csv.h"
#include "engine/objects/round_objects.h"
#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

constexpr double pi = std::numbers::pi;

/// In millimetres, two pixels each. The border cuts the last one in half.
const Geometry dish = gridOf({300, 200, 1}, {0.5, 0.5, 1});
const std::vector<Disc> beads{
    {{50, 50}, 10}, {{150, 50}, 12}, {{250, 50}, 8}, {{80, 140}, 15}, {{200, 199.5}, 10}};

/// The label that each voxel's centre should get.
std::vector<int> plainLabels(const RoundObjects& objects) {
    std::vector<int> labels(voxelCount(objects.grid.size));
    for (Index i = 0; i < std::ssize(labels); ++i) {
        double smallest = infinity;
        for (int label = 1; const Ball& ball : objects.balls) {
            const Vec3 position = objects.grid.positionOf(asPoint(voxelAt(objects.grid.size, i)));
            if (length(position - objects.grid.positionOf(ball.centre)) < ball.radius &&
                ball.radius < smallest) {
                smallest = ball.radius;
                labels[i] = label;
            }
            ++label;
        }
    }
    return labels;
}

} // namespace

class ObjectsTest : public DeviceSuite {
    Q_OBJECT

    QTemporaryDir folder_;
    Cache cache_{{.hostBytes = 1 << 30, .cardBytes = 1 << 30}};
    Document document_;

    void open(const Image& image) {
        const std::string path = folder_.filePath("image.nrrd").toStdString();
        io::writeImage(path, image);
        document_ = documentFor("circles", Items({{{fileSource(path)}}}));
    }
    void openRings() {
        std::vector<Disc> rings;
        for (const double x : {60, 150, 240}) {
            rings.insert(rings.end(), {{{x, 60}, 15}, {{x, 60}, 9, 20}});
        }
        open(imageOf(dish, asBytes(paintDiscs(dish, rings, {.blur = 0.5}))));
    }
    void set(const char* assignment) { document_.pipeline.set(assignment); }
    void draw(const std::string& action, const std::vector<Vec3>& points, double radius = 0,
              int axis = 2) {
        document_.changeItem(
            [&](Item& item) { item.edits.push_back({"count", action, points, radius, axis}); });
    }
    Evaluator evaluator() { return {document_, cache_, device()}; }
    ShapesPtr shapes() { return std::get<ShapesPtr>(evaluator().value("count.objects", 0)); }
    RoundObjects objects() { return *roundObjectsOf(shapes()); }
    Ball ballAt(const Vec3& voxel) {
        const RoundObjects all = objects();
        return all.balls.at(shapes()->at(voxel, 0).value_or(all.balls.size()));
    }
    QString radii() {
        std::vector<Ball> balls = objects().balls;
        std::ranges::sort(balls, {}, &Ball::radius);
        QStringList rounded;
        for (const Ball& ball : balls) {
            rounded << QString::number(qRound(ball.radius));
        }
        return rounded.join(' ');
    }
    double number(const std::string& key) {
        const Numbers numbers = evaluator().numbers(0);
        return numbers.at(std::ranges::find(numbers, key, &NamedNumber::key) - numbers.begin())
            .value;
    }
    QString notices() {
        Evaluator used = evaluator();
        used.numbers(0);
        return noticesOf({.notices = used.notices()});
    }

private slots:
    void initTestCase() { openDevice(); }
    void init() { open(imageOf(dish, asBytes(paintDiscs(dish, beads, {.blur = 0.5})))); }

    void summarisesKnownSizes() {
        // The diameters are 16, 20, 20, 24 and 30.
        for (const auto& [key, expected] : {std::pair{"count", 5.0},
                                            {"mean_diameter", 22.0},
                                            {"sd_diameter", std::sqrt(28.0)},
                                            {"cv", std::sqrt(28.0) / 22},
                                            {"d10", 17.6},
                                            {"d50", 20.0},
                                            {"d90", 27.6},
                                            {"sauter_diameter", 60920.0 / 2532},
                                            {"density", 5.0 / 15000},
                                            {"area_fraction", pi * 583 / 15000}}) {
            COMPARE_NEAR(number(key), expected, 0.006 * expected);
        }
        set("count.exclude-border=true");
        QCOMPARE(number("count"), 4.0);
        set("suppress.max=2");
        QCOMPARE_LE(number("count"), 2.0);
    }

    void aBlankImageHasNoneAndATableWithItsHeader() {
        open(imageOf(dish, Mask(voxelCount(dish.size), 7)));
        QCOMPARE(number("count"), 0.0);
        QCOMPARE(number("area_fraction"), 0.0);
        QVERIFY(std::isnan(number("d50")) && std::isnan(number("cv")));
        QCOMPARE(csvOf(shapes()->table),
                 "id,x,y,z,radius,diameter,score,area,physical_x,physical_y,physical_z,unit,"
                 "polarity,region,manual\n");
    }

    void bothEndsOfEverySliderGiveAResult() {
        int tried = 0;
        for (const char* method : {"circles.method=accurate", "circles.method=classic"}) {
            set(method);
            const Document start = document_;
            for (const Step& step : start.pipeline.steps()) {
                const ResultPtr result = Evaluator(start, cache_, device()).run(step, 0);
                for (const auto& [key, used] : result->params) {
                    for (const double end :
                         {used.suggestion.range.low, used.suggestion.range.high}) {
                        document_ = start;
                        if (std::holds_alternative<double>(used.value)) {
                            document_.pipeline.set(step.id, key, end);
                            QVERIFY2(number("area_fraction") >= 0 && number("area_fraction") <= 1,
                                     key.c_str());
                            ++tried;
                        }
                    }
                }
            }
            document_ = start;
        }
        QCOMPARE(tried, 44);
    }

    void countsInAMaskOfZerosAndOnes() {
        for (const auto& [inside, outside] : {std::pair{1, 0}, {0, 1}, {8, 7}}) {
            Mask mask;
            for (const float value : paintDiscs(dish, beads, {.noise = 0, .blur = 0})) {
                mask.push_back(value > 120 ? inside : outside);
            }
            open(imageOf(dish, mask));
            QCOMPARE(number("count"), 5.0);
        }
    }

    void guessesTheOuterEdgeOfRings() {
        std::vector<Disc> rings = jitteredDiscs(dish, 25, {5, 10.5}, 1);
        const std::vector<Disc> outer = rings;
        for (const Disc& disc : outer) {
            rings.push_back({disc.centre, 0.6 * disc.radius, 20});
        }
        open(imageOf(dish, asBytes(paintDiscs(dish, rings, {.blur = 0.5}))));
        QCOMPARE(objects().balls.size(), outer.size());
        for (const Disc& disc : outer) {
            COMPARE_NEAR(ballAt(disc.centre).radius, disc.radius, 0.2);
        }
        QCOMPARE(notices(), "");
    }

    void likeObjectsAreMeasuredAtTheSameEdge_data() {
        QTest::addColumn<double>("core");
        QTest::addColumn<int>("flawed");
        QTest::addColumn<int>("atTheRim");
        QTest::newRow("walls, mostly clear") << 0.83 << 2 << 8;
        QTest::newRow("walls, mostly flawed") << 0.83 << 7 << 0;
        QTest::newRow("cores, some clear") << 0.6 << 5 << 8;
        QTest::newRow("cores, one clear") << 0.6 << 7 << 1;
    }

    void likeObjectsAreMeasuredAtTheSameEdge() {
        QFETCH(const double, core);
        QFETCH(const int, flawed);
        QFETCH(const int, atTheRim);
        const Geometry plate = gridOf({480, 240, 1});
        const auto radiusAt = [](const Vec3& centre) { return 28 + centre[0] / 50; };
        std::vector<Disc> discs;
        for (int i = 0; i < 8; ++i) {
            const Vec3 centre = asPoint(voxelAt({4, 2, 1}, i)) * 120 + Vec3{60, 60, 0};
            const double radius = radiusAt(centre);
            discs.push_back({centre, radius});
            if (i < flawed) { // Bulges take a third of the outer edge.
                discs.push_back({centre + Vec3{radius, 0, 0}, 0.45 * radius});
                discs.push_back({centre - Vec3{radius, 0, 0}, 0.45 * radius});
            }
            discs.push_back({centre, core * radius, 20});
        }
        open(imageOf(plate, asBytes(paintDiscs(plate, discs, {.blur = 1}))));
        set("circles.min-radius=16.5");
        set("circles.max-radius=40");
        const auto countAt = [&](double share) {
            return std::ranges::count_if(objects().balls, [&](const Ball& ball) {
                return std::abs(ball.radius - share * radiusAt(ball.centre)) < 0.5;
            });
        };
        QCOMPARE(countAt(1), atTheRim);
        QCOMPARE(countAt(core), 8 - atTheRim);
    }

    void theGuessTakesEverySizeOrSaysWhatItLeavesOut() {
        std::vector<Disc> discs{{{60, 150}, 20}, {{200, 150}, 21}};
        for (int i = 0; i < 14; ++i) {
            discs.push_back({{20.0 + 20 * i, 40}, 2.5});
        }
        open(imageOf(dish, asBytes(paintDiscs(dish, discs, {.blur = 0.5}))));
        QCOMPARE(number("count"), 16.0);
        QCOMPARE(notices(), "");
        set("circles.search=quick");
        QCOMPARE(number("count"), 14.0);
        VERIFY_CONTAINS(notices(),
                        "2 clear round objects of other sizes, with radii from 20 to 21 mm");
        set("circles.max-radius=25");
        QCOMPARE(number("count"), 16.0);
        QCOMPARE(notices(), "");
    }

    void namesRadiiThatConflict() {
        set("circles.min-radius=12");
        set("circles.max-radius=8");
        QCOMPARE(errorOf([&] { objects(); }), "Minimum radius (12 mm) exceeds maximum radius (8 "
                                              "mm). Lower the minimum or raise the maximum.");
    }

    void classicWorksInTheImagesUnit() {
        open(imageOf(dish, paintDiscs(dish, beads, {.noise = 2, .blur = 0.5})));
        set("circles.method=classic");
        QCOMPARE(number("count"), 5.0);
        COMPARE_NEAR(ballAt({80, 140}).radius, 15, 0.5);
        open(imageOf(gridOf({9, 9, 9}), Mask(729)));
        set("circles.method=classic");
        VERIFY_CONTAINS(errorOf([&] { objects(); }), "needs a 2D image");
    }

    void recordsWhatSuppressedWhat() {
        open(imageOf(dish, paintDiscs(dish, {{{99, 99}, 30}, {{99, 99}, 20, 90}}, {.blur = 0.5})));
        set("circles.min-radius=10");
        const RoundObjects one = objects();
        QCOMPARE(one.balls.size(), 1U);
        COMPARE_NEAR(one.balls[0].radius, 30, 0.1);
        COMPARE_NEAR(one.suppressed.at(0).radius, 20, 0.1);
        QCOMPARE(one.suppressed[0].suppressor, one.balls[0].detection);
        set("suppress.concentric=true");
        QCOMPARE(number("count"), 2.0);
    }

    void regionsLimitTheCountAndTheField() {
        draw("rectangle", {{160, 99.5}, {-40, -40}});
        QCOMPARE(number("count"), 2.0);
        COMPARE_NEAR(number("density"), 2 / (160.5 * 100 / 4), 1e-12);
        draw("circle", {{150, 50}}, 30);
        draw("polygon", {{20, 190}, {150, 190}, {70, 101}});
        QCOMPARE(number("count"), 3.0);
        QCOMPARE((std::array{number("region_1_count"), number("region_2_count"),
                             number("region_3_count")}),
                 (std::array{2.0, 1.0, 1.0}));
        QCOMPARE(ballAt({80, 140}).region, 3);
        QCOMPARE(objects().leftOut.size(), 2U);
        set("count.exclude-border=true");
        QCOMPARE((std::array{number("region_1_count"), number("region_2_count"),
                             number("region_3_count")}),
                 (std::array{1.0, 1.0, 0.0}));
        document_.changeItem([](Item& item) { item.edits = {Edit(item.edits.at(1))}; });
        COMPARE_NEAR(number("area_fraction"), 24.0 * 24 / (30 * 30), 0.005);
    }

    void editsOutlastSettingsCalibrationAndSaving() {
        removeBall(document_, "count", ballAt({50, 50}), objects(), objects().grid);
        removeBall(document_, "count", ballAt({150, 50}), objects(), objects().grid);
        addBall(document_, "count", {{155, 55}, 13}, objects(), objects().grid);
        addBall(document_, "count", {{251, 50}, 8.5}, objects(),
                objects().grid); // Where one is found anyway.
        addBall(document_, "count", {{250, 130}, 5}, objects(), objects().grid);
        const auto describe = [&] {
            QStringList balls;
            for (const Ball& ball : objects().balls) {
                balls
                    << QString("%1%2").arg(qRound(ball.centre[0])).arg(ball.isManual() ? "m" : "");
            }
            balls.sort();
            return balls.join(' ');
        };
        QCOMPARE(describe(), "155m 200 250m 251m 80");
        for (const char* change :
             {"circles.sensitivity=0.3", "circles.polarity=bright", "circles.max-radius=40"}) {
            set(change);
            QCOMPARE(describe(), "155m 200 250m 251m 80");
        }
        QCOMPARE(notices(), "");
        set("circles.min-radius=11");
        VERIFY_CONTAINS(notices(), "do not find: 1.");
        set("circles.min-radius=auto");
        removeBall(document_, "count", ballAt({251, 50}), objects(), objects().grid);
        removeBall(document_, "count", ballAt({250, 130}), objects(), objects().grid);
        document_.changeItem([](Item& item) { item.sources[0].calibration = {{1, 1}, "um"}; });
        document_ = parseProject(formatProject({document_}, "/"), "/").document;
        QCOMPARE(describe(), "155m 200 80");
        VERIFY_CONTAINS(QString::fromStdString(csvOf(shapes()->table)),
                        "\n3,155,55,0,26,52,,2123.717,155,55,0,um,,,1\n");
    }

    void editsHoldForEitherEdgeOfARing() {
        openRings();
        set("circles.max-radius=20");
        set("circles.min-radius=12");
        removeBall(document_, "count", ballAt({60, 60}), objects(), objects().grid);
        removeBall(document_, "count", ballAt({150, 60}), objects(), objects().grid);
        addBall(document_, "count", {{150, 60}, 16}, objects(), objects().grid);
        set("circles.min-radius=5");
        set("circles.max-radius=12");
        QCOMPARE(radii(), "9 16");
        QCOMPARE(notices(), "");

        set("circles.max-radius=6");
        addBall(document_, "count", {{240, 60}, 14}, objects(), objects().grid);
        set("circles.max-radius=12");
        QCOMPARE(radii(), "14 16");
    }

    void anEditAmongRingsLeavesTheOthers() {
        openRings();
        set("suppress.concentric=true");
        set("circles.min-radius=5");
        set("circles.max-radius=20");
        QCOMPARE(radii(), "9 9 9 15 15 15");
        const RoundObjects all = objects();
        removeBall(document_, "count", all.balls.at(all.find({{60, 60}, 9}).value_or(99)),
                   objects(), objects().grid);
        addBall(document_, "count", {{150, 60}, 22}, objects(), objects().grid);
        QCOMPARE(radii(), "9 9 15 15 15 22");
        set("suppress.concentric=false");
        QCOMPARE(radii(), "15 15 15 22");
    }

    void labelsAndCoverageEqualBruteForce() {
        for (unsigned seed = 0; seed < 8; ++seed) {
            RoundObjects all{
                gridOf({37, seed % 2 == 0 ? 150 : 41, seed % 2 == 0 ? 1 : 23}, {0.5, 0.7, 1.1})};
            const std::vector<float> chance = noise(120, seed);
            for (std::size_t i = 0; i < chance.size(); i += 4) {
                const Vec3 size = asPoint(all.grid.size);
                all.balls.push_back(
                    {{chance[i] * 45 - 4, chance[i + 1] * size[1], chance[i + 2] * (size[2] - 1)},
                     0.2 + 6 * chance[i + 3]});
            }
            const std::vector<int> expected = plainLabels(all);
            QVERIFY(valuesOf<int>(labelsOf(all, device())) == expected);
            all.regions = {{{all.grid.isVolume() ? static_cast<int>(seed % 3) : 2},
                            {{2.2, 1.2}, {33.1, 3.3}, {15.2, 8.1}, {20.4, 60.3}}}};
            Coverage counted;
            for (Index i = 0; i < std::ssize(expected); ++i) {
                const bool isInside = all.regions[0].contains(asPoint(voxelAt(all.grid.size, i)));
                counted.field += isInside ? 1 : 0;
                counted.covered += isInside && expected[i] != 0 ? 1 : 0;
            }
            // Whole voxels against exact chords.
            COMPARE_NEAR(coverageOf(all, device()).field, counted.field, 0.02 * counted.field);
            COMPARE_NEAR(coverageOf(all, device()).covered, counted.covered, 0.02 * counted.field);
        }
    }

    void theSamplesGiveAllTheirObjects() {
        for (const auto& [sample, count] : {std::pair{"droplets", 170.0}, {"pores", 110.0}}) {
            document_.items = Items({{{sampleSource(sample)}}});
            QCOMPARE(number("count"), count);
        }
    }
};

TEST_SUITE(ObjectsTest)
#include "objects_test.moc"
