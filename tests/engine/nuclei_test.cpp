
#include "engine/io/image_file.h"
#include "tests/support/steps.h"

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class NucleiTest : public DeviceSuite {
    Q_OBJECT

    /// Six in two rows, of which the first two press into each other.
    static std::vector<Disc> sixDiscs(double radius) {
        std::vector<Disc> discs;
        for (const Vec3& at :
             {Vec3{2, 2}, Vec3{3.8, 2.2}, Vec3{7.5, 2}, Vec3{2, 5}, Vec3{5, 5.2}, Vec3{8, 5}}) {
            discs.push_back({at * radius, radius, discs.size() % 2 == 0 ? 200.0F : 140.0F});
        }
        return discs;
    }

    static Image pictureOfSix(Index radius, bool isDark = false) {
        const Geometry grid = gridOf({10 * radius + 1, 7 * radius, 1});
        std::vector<float> values = paintDiscs(grid, sixDiscs(static_cast<double>(radius)),
                                               {.background = 30, .blur = 0.8});
        std::ranges::transform(values, values.begin(),
                               [&](float own) { return isDark ? 250 - own : own; });
        return imageOf(grid, asBytes(values));
    }

    static Steps found(const Image& image, const Device& side) {
        return {side, std::vector{arraySource(image)}, "nuclei"};
    }

private slots:
    void initTestCase() { openDevice(); }

    void findsTouchingNucleiOfAnySize_data() {
        QTest::addColumn<int>("radius");
        QTest::addColumn<bool>("isDark");
        QTest::newRow("small") << 5 << false;
        QTest::newRow("usual") << 11 << false;
        QTest::newRow("dark") << 14 << true;
        QTest::newRow("large") << 50 << false;
    }

    void findsTouchingNucleiOfAnySize() {
        QFETCH(const int, radius);
        QFETCH(const bool, isDark);
        const Image image = pictureOfSix(radius, isDark);
        Steps steps = found(image, device());
        QCOMPARE(steps.number("count"), 6.0);
        const UsedParams used =
            steps.evaluator().run(steps.document().pipeline.step("nuclei"), 0)->params;
        COMPARE_NEAR(std::get<double>(used.at("diameter").value), 2.0 * radius, 0.3 * radius);
        for (const Disc& disc : sixDiscs(radius)) {
            const auto objects = std::get<ShapesPtr>(steps.value("measure.objects"));
            const std::size_t row = objects->at(disc.centre, 0).value_or(99);
            QCOMPARE_LT(row, 6U);
            COMPARE_NEAR(length(objects->centres[row] - disc.centre), 0, 0.1 * radius + 0.3);
            COMPARE_NEAR(objects->diameterOf(row), 2.0 * radius, 0.12 * radius + 0.5);
        }
        QCOMPARE(steps.values("nuclei.labels"), found(image, {}).values("nuclei.labels"));
    }

    void unevenLightingIsNoNucleus() {
        const Geometry grid = gridOf({400, 400, 1});
        for (const auto& [width, count] : {std::pair{400.0, 0}, {400.0, 6}, {90.0, 6}}) {
            std::vector<Disc> discs = sixDiscs(9);
            discs.resize(count);
            std::ranges::for_each(
                discs, [](Disc& disc) { disc.centre = disc.centre + Vec3{150, 160, 0}; });
            std::vector<float> values = paintDiscs(grid, discs, {.background = 30, .blur = 0.7});
            for (Index i = 0; i < std::ssize(values); ++i) {
                const double out = length(asPoint(voxelAt(grid.size, i)) - grid.centre()) / width;
                values[i] += static_cast<float>(200 * std::exp(-out * out / 2));
            }
            QCOMPARE(found(imageOf(grid, values), device()).number("count"), 1.0 * count);
        }
    }

    void takesBlueNucleiAndPurpleOnes() {
        const Image bright = pictureOfSix(10);
        const Image dark = pictureOfSix(10, true);
        const auto level = [&](std::uint8_t value) {
            return imageOf(bright.geometry, Mask(voxelCount(bright.geometry.size), value))
                .channels[0];
        };
        Steps blue = found(
            {bright.geometry, {level(5), level(9), bright.channels[0]}, Content::Colour}, device());
        QCOMPARE(blue.number("count"), 6.0);
        VERIFY_CONTAINS(blue.notices(), "the blue channel");
        QCOMPARE(
            found(
                {dark.geometry, {dark.channels[0], dark.channels[0], level(220)}, Content::Colour},
                device())
                .number("count"),
            6.0);
    }

    void partsNucleiThatLieOnEachOtherInUnevenVoxels() {
        for (const double gap : {1.0, 2.5}) {
            const Geometry grid = gridOf({60, 44, static_cast<Index>(50 / gap)}, {1, 1, gap});
            const std::vector<Disc> balls{
                {{16, 16, 15 / gap}, 9}, {{17, 17, 32 / gap}, 9}, {{43, 27, 24 / gap}, 10}};
            const Image image =
                imageOf(grid, asBytes(paintDiscs(grid, balls, {.background = 30, .blur = 0.7})));
            Steps steps = found(image, device());
            QCOMPARE(steps.number("count"), 3.0);
            const std::vector<double> volumes = steps.column("volume");
            COMPARE_NEAR(std::ranges::max(volumes), 4 * std::numbers::pi / 3 * 1000, 800);
            COMPARE_NEAR(std::ranges::min(volumes), 4 * std::numbers::pi / 3 * 729, 600);
            QCOMPARE(steps.values("nuclei.labels"), found(image, {}).values("nuclei.labels"));
        }
    }

    void lightOutOfFocusIsNoPartOfANucleus() {
        const Geometry grid = gridOf({44, 44, 21}, {1, 1, 3});
        std::vector<float> values;
        for (const float value : std::initializer_list<float>{
                 0, 0, 0, 0, 0, 8, 16, 30, 200, 200, 200, 200, 200, 30, 16, 8, 0, 0, 0, 0, 0}) {
            const auto slice = paintDiscs(
                gridOf({44, 44, 1}), {{{22, 22, 0}, 9, 20 + value}},
                {.background = 20, .noise = 1, .seed = static_cast<unsigned>(values.size())});
            values.insert(values.end(), slice.begin(), slice.end());
        }
        Steps steps = found(imageOf(grid, values), device());
        QCOMPARE(steps.number("count"), 1.0);
        COMPARE_NEAR(steps.column("volume").front(), 5 * 3 * std::numbers::pi * 81, 600);
    }

    void slidersReuseTheNetworksOutput() {
        Steps steps = found(pictureOfSix(10), device());
        Evaluator first = steps.evaluator();
        first.numbers(0);
        Evaluator second = steps.set("nuclei.probability=1").set("nuclei.overlap=0.2").evaluator();
        QCOMPARE(second.numbers(0).front().value, 0.0);
        const auto isNew = [&](const ResultPtr& result) {
            return std::ranges::count(first.touched(), result) == 0;
        };
        const auto candidates = std::ranges::find(second.touched(), 4U, [](const ResultPtr& own) {
            return own->params.empty() ? own->outputs.size() : 0;
        });
        QVERIFY(candidates != second.touched().end());
        QVERIFY(!isNew(*candidates));
    }

    void takesCorrections() {
        Steps steps = found(pictureOfSix(10), device());
        QCOMPARE(steps.edit({"nuclei", "delete", {{75, 20, 0}}}).number("count"), 5.0);
        QCOMPARE(steps.edit({"nuclei", "merge", {{20, 20, 0}, {38, 22, 0}}}).number("count"), 4.0);
    }

    void plainAndTinyImagesHaveNone() {
        const Geometry grid = gridOf({70, 50, 1});
        for (const Image& image :
             {imageOf(grid, Mask(3500)), imageOf(grid, Mask(3500, 255)),
              imageOf(grid, std::vector(3500, 0.3F)), imageOf(grid, std::vector<float>(3500, NAN)),
              imageOf(grid, paintDiscs(grid, {}, {.blur = 0.3})),
              imageOf(gridOf({1, 1, 1}), Mask{9}),
              imageOf(gridOf({2, 3, 1}), Mask{9, 0, 200, 4, 1, 7}),
              imageOf(gridOf({9, 9, 4}), Mask(324, 7))}) {

            QCOMPARE(found(image, device()).number("count"), 0.0);
            QCOMPARE(Steps(device(), std::vector{arraySource(image)}, "spots").number("count"),
                     0.0);
        }
    }

    void aRealSlideHasNucleiInItsTissueAndNoneOnTheGlass() {
        if (!std::filesystem::exists(dataPath("microscopes/slide"))) {
            QSKIP("The public data is absent.");
        }
        const Image slide =
            io::readImage(dataPath("microscopes/slide/CMU-1-Small-Region.svs")).image;
        Steps steps = found(slide, device());
        const std::vector<int> labels =
            valuesOf<int>(std::get<Image>(steps.value("nuclei.labels")));
        const std::vector<int> reds = valuesOf<int>(slide, 0);
        const std::vector<int> greens = valuesOf<int>(slide, 1);
        std::vector<int> darkest(std::ranges::max(labels) + 1, 255);
        std::array<Index, 2> deepViolet{};
        for (std::size_t i = 0; i < labels.size(); ++i) {
            darkest[labels[i]] = std::min(darkest[labels[i]], greens[i]);
            // The dermis on the left, where only nuclei are so dark.
            const Voxel at = voxelAt(slide.geometry.size, static_cast<Index>(i));
            if (VoxelBox{{920, 1900, 0}, {1050, 2450, 1}}.holds(at) && reds[i] < 70) {
                ++deepViolet.at(labels[i] != 0 ? 1 : 0);
            }
        }
        QCOMPARE_GT(darkest.size(), 1000U);
        QCOMPARE_LT(std::ranges::max(darkest), 230);
        QCOMPARE_GT(deepViolet[1], deepViolet[0]);
    }
};

TEST_SUITE(NucleiTest)
#include "nuclei_test.moc"
