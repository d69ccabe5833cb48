#include "kernels/circles/thorough.h"
#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

/// What the default sensitivity asks for.
constexpr float usualScore = 0.5625F;

struct Errors {
    std::vector<double> centre;
    std::vector<double> radius;
};

/// Of the nearest circle to each disc, sorted, in the grid's unit.
Errors errorsOf(const Geometry& grid, const std::vector<Disc>& discs,
                const std::vector<Circle>& circles) {
    Errors errors;
    for (const Disc& disc : discs) {
        std::array<double, 2> least{infinity, infinity};
        for (const Circle& circle : circles) {
            const Vec3 centre{circle.centre[0], circle.centre[1], circle.centre[2]};
            const std::array own{length(grid.positionOf(centre) - grid.positionOf(disc.centre)),
                                 std::abs(circle.radius - disc.radius)};
            least = own[0] + own[1] < least[0] + least[1] ? own : least;
        }
        errors.centre.push_back(least[0]);
        errors.radius.push_back(least[1]);
    }
    std::ranges::sort(errors.centre);
    std::ranges::sort(errors.radius);
    return errors;
}

double largestError(const Geometry& grid, const std::vector<Disc>& discs,
                    const std::vector<Circle>& circles) {
    const Errors errors = errorsOf(grid, discs, circles);
    return std::max(errors.centre.back(), errors.radius.back());
}

CircleImage inputOf(const Device& device, const Image& image) {
    CircleImage input{{}, image.geometry.size, image.geometry.spacing};
    for (const ChannelPtr& channel : image.channels) {
        input.channels.push_back(channel->pixels(device));
    }
    return input;
}

std::vector<Circle> findAll(const Device& device, const Image& image, const CircleSearch& search,
                            const CircleMaps& maps = {}) {
    return findCircles(device, inputOf(device, image), search, maps);
}

} // namespace

class CirclesTest : public DeviceSuite {
    Q_OBJECT

    /// A card must give the CPU's circles to the last bit, the weak ones too.
    std::vector<Circle> find(const Image& image, const CircleSearch& search) const {
        std::vector<Circle> circles = findAll(device(), image, search);
        if (device().isCuda() && circles != findAll({}, image, search)) {
            throw std::runtime_error("The GPU and the CPU disagree.");
        }
        std::erase_if(circles, [](const Circle& circle) { return circle.score < usualScore; });
        return circles;
    }

private slots:
    void initTestCase() { openDevice(); }

    void measuresNoisyDiscs_data() {
        QTest::addColumn<double>("pitch");
        QTest::addColumn<double>("height");
        QTest::newRow("small") << 28.0 << 1.0;
        QTest::newRow("middling") << 110.0 << 1.0;
        QTest::newRow("large") << 330.0 << 1.0;
        QTest::newRow("tall pixels") << 110.0 << 2.0;
    }

    void measuresNoisyDiscs() {
        QFETCH(const double, pitch);
        QFETCH(const double, height);
        const Geometry grid = gridOf({1001, 667, 1}, {1, height, 1});
        const auto discs = jitteredDiscs(grid, pitch, {0.15 * pitch, 0.4 * pitch}, 3);
        const auto circles =
            find(imageOf(grid, asBytes(paintDiscs(grid, discs))), {0.1 * pitch, 0.55 * pitch});
        QCOMPARE(circles.size(), discs.size());
        const Errors errors = errorsOf(grid, discs, circles);
        qInfo("Median errors of %zu: centre %.3f, radius %.3f", discs.size(),
              errors.centre[discs.size() / 2], errors.radius[discs.size() / 2]);
        QCOMPARE_LT(errors.centre[discs.size() / 2], 0.15);
        QCOMPARE_LT(errors.radius[discs.size() / 2], 0.15);
        QCOMPARE_GT(circles.back().score, 0.85F); // Whatever the size.
        QVERIFY(std::ranges::is_sorted(circles, std::greater(), &Circle::score));
    }

    void findsSpheresInThickSlices() {
        const Geometry grid = gridOf({131, 127, 43}, {0.5, 0.5, 1.5});
        const auto spheres = jitteredDiscs(grid, 21, {3, 8}, 5);
        const auto circles = find(imageOf(grid, paintDiscs(grid, spheres, {.blur = 0.5})), {2, 11});
        QCOMPARE(spheres.size(), 27U);
        QCOMPARE(circles.size(), spheres.size());
        qInfo("Largest error: %.3f of the finest side", largestError(grid, spheres, circles) / 0.5);
        QCOMPARE_LT(largestError(grid, spheres, circles), 0.25);
    }

    void findsTouchingHiddenAndCutDiscs() {
        const Geometry grid = gridOf({300, 160, 1});
        const std::vector<Disc> discs{{{50, 50}, 20},       {{90, 50}, 20}, {{170, 50}, 22, 130},
                                      {{200, 56}, 22, 220}, {{3, 120}, 24}, {{150, 152}, 18},
                                      {{99.5, 109.5}, 15}};
        const auto circles = find(imageOf(grid, paintDiscs(grid, discs)), {10, 30});
        QCOMPARE(circles.size(), discs.size());
        QCOMPARE_LT(largestError(grid, discs, circles), 0.5);
        const auto near = [&](float x) {
            return std::ranges::min(circles, {},
                                    [&](const Circle& c) { return std::abs(c.centre[0] - x); });
        };
        // Sector 0 points along +x, and sector 32 along -x.
        QVERIFY(!hasBit(near(170).supported, 0) && hasBit(near(170).supported, 32));
        QVERIFY(hasBit(near(3).visible, 0) && !hasBit(near(3).visible, 32));
    }

    void findsDiscsThatAreJammedTogether() {
        // Each overlaps its four neighbours, which hides half of its rim.
        const Geometry grid = gridOf({220, 220, 1});
        std::vector<Disc> discs;
        for (const double y : {30, 70, 110, 150, 190}) {
            for (const double x : {30, 70, 110, 150, 190}) {
                discs.push_back({{x, y}, 20.5});
            }
        }
        const auto circles =
            find(imageOf(grid, paintDiscs(grid, discs, {.blur = 1})), {14, 28, Polarity::Bright});
        QCOMPARE(circles.size(), discs.size());
        QCOMPARE_LT(largestError(grid, discs, circles), 0.5);
    }

    void findsCrowdsRaftsAndCloseRings() {
        const Geometry grid = gridOf({180, 180, 1});
        std::vector<Disc> raft;
        for (const double row : {0, 1, 2, 3, 4, 5}) {
            for (const double column : {0, 1, 2, 3, 4, 5}) {
                raft.push_back({{30 + 20 * column + 10 * std::fmod(row, 2), 40 + 17.32 * row}, 10});
            }
        }
        const std::vector<Disc> steps{{{90, 90}, 80, 120}, {{90, 90}, 76}};
        for (const auto& discs : {jitteredDiscs(grid, 10, {2.8, 3.2}, 1), raft, steps}) {
            const Image image = imageOf(grid, paintDiscs(grid, discs, {.noise = 3, .blur = 0.8}));
            const CircleImage onHost = inputOf({}, image);
            const float share = noiseShareOf({}, onHost);
            auto circles =
                findCirclesThoroughly(device(), {inputOf(device(), image), onHost, share}, {2, 90});
            QVERIFY(circles == findCirclesThoroughly({}, {onHost, onHost, share}, {2, 90}));
            QCOMPARE(noiseShareOf(device(), inputOf(device(), image)), share);
            std::erase_if(circles, [](const Circle& circle) { return circle.score < usualScore; });
            QCOMPARE(circles.size(), discs.size());
            QCOMPARE_LT(largestError(grid, discs, circles), 0.5);
        }
    }

    void needsNoCopyOnTheHost() {
        // Large enough to be copied in several parts, with objects across their borders.
        const Geometry flat = gridOf({2001, 403, 1});
        std::vector<Disc> discs{{{300, 300}, 80, 120}, {{300, 300}, 76}, {{1900, 380}, 70}};
        for (const double row : {0, 1, 2, 3, 4, 5}) {
            for (const double column : {0, 1, 2, 3, 4, 5}) {
                discs.push_back(
                    {{940 + 20 * column + 10 * std::fmod(row, 2), 160 + 17.32 * row}, 10});
            }
        }
        const Geometry volume = gridOf({101, 99, 61}, {1, 1, 1.5});
        const std::vector<Disc> shell{{{50, 50, 30}, 34, 120}, {{50, 50, 30}, 30}};
        for (const auto& [grid, shapes] : {std::pair{flat, discs}, {volume, shell}}) {
            const Image image = imageOf(grid, paintDiscs(grid, shapes, {.noise = 3, .blur = 0.8}));
            const CircleImage onHost = inputOf({}, image);
            const auto circles =
                findCirclesThoroughly(device(), {inputOf(device(), image)}, {8, 90});
            QCOMPARE_GE(circles.size(), shapes.size());
            QVERIFY(circles == findCirclesThoroughly({}, {onHost, onHost}, {8, 90}));
        }
    }

    void theRangeOnlySelects() {
        const Geometry grid = gridOf({400, 300, 1}, {0.3, 0.3, 1});
        const Image image =
            imageOf(grid, paintDiscs(grid, jitteredDiscs(grid, 12, {1.5, 7}, 2), {.blur = 0.3}));
        for (const CircleSearch& search : {CircleSearch{0, 2.4}, {2.4, 4.8}, {3, 5}, {4.9, 90}}) {
            const CircleSearch octaves = wholeOctaves(search, grid.finestSpacing());
            std::vector<Circle> selected = find(image, octaves);
            std::erase_if(selected,
                          [&](const Circle& circle) { return !search.holds(circle.radius); });
            QVERIFY(!selected.empty() && selected == find(image, search));
        }
    }

    void aStoreSavesTheOctavesThatWereSearched() {
        const Geometry grid = gridOf({500, 400, 1}, {0.3, 0.3, 1});
        const Image image = imageOf(grid, paintDiscs(grid,
                                                     {{{40, 40}, 1.6},
                                                      {{90, 40}, 3.3},
                                                      {{60, 120}, 7},
                                                      {{180, 90}, 12},
                                                      {{360, 250}, 30}},
                                                     {.blur = 0.3}));
        const CircleImage input = inputOf(device(), image);
        std::map<double, std::vector<Circle>> kept;
        const FitStore store = [&](double radius, const auto& search) {
            return kept.contains(radius) ? kept[radius] : kept[radius] = search();
        };
        for (const auto& [search, octaves] : {std::pair{CircleSearch{2.5, 4}, 1U},
                                              {{2.5, 15}, 3U},
                                              {{1.3, 35}, 5U},
                                              {{5, 35}, 5U}}) {
            const std::vector<Circle> circles = findCircles(device(), input, search, {}, store);
            QVERIFY(!circles.empty());
            QVERIFY(circles == findCircles(device(), input, search));
            QCOMPARE(kept.size(), octaves);
        }
    }

    void tellsBrightFromDarkAndFindsRings() {
        const Geometry grid = gridOf({120, 100, 1});
        const Image image = imageOf(grid, paintDiscs(grid, {{{60, 50}, 35}, {{60, 50}, 20, 40}}));
        QCOMPARE(find(image, {10, 45}).size(), 2U);
        for (const auto& [polarity, radius, sign] :
             {std::tuple{Polarity::Bright, 35, 1}, {Polarity::Dark, 20, -1}}) {
            const auto circles = find(image, {10, 45, polarity});
            QCOMPARE(circles.size(), 1U);
            COMPARE_NEAR(circles[0].radius, 1.0 * radius, 0.15);
            QCOMPARE(circles[0].sign, sign);
        }
    }

    void passesOverAFringeButNotARingOfItsOwn() {
        const Geometry grid = gridOf({160, 160, 1});
        const Vec3 centre{80, 80};
        const auto radiiOf = [&](const Disc& outer, const Disc& inner) {
            std::vector<long> radii;
            const Image image = imageOf(grid, paintDiscs(grid, {outer, inner}, {.noise = 1}));
            for (const Circle& circle : find(image, {10, 70})) {
                // Weak fits that touch both edges lie off centre, and are left to suppression.
                if (std::hypot(circle.centre[0] - centre[0], circle.centre[1] - centre[1]) < 1) {
                    radii.push_back(std::lround(circle.radius));
                }
            }
            std::ranges::sort(radii);
            return radii;
        };
        QCOMPARE(radiiOf({centre, 40, 80}, {centre, 30, 220}), std::vector{30L});
        QCOMPARE(radiiOf({centre, 40, 35}, {centre, 30, 220}), std::vector{30L});
        // As strong, far out, or inside.
        QCOMPARE(radiiOf({centre, 40, 130}, {centre, 30, 220}), (std::vector{30L, 40L}));
        QCOMPARE(radiiOf({centre, 60, 80}, {centre, 30, 220}), (std::vector{30L, 60L}));
        QCOMPARE(radiiOf({centre, 40, 200}, {centre, 30, 220}), (std::vector{30L, 40L}));
    }

    void takesAnyTypeAndScale() {
        const Geometry grid = gridOf({200, 100, 1});
        const auto discs = jitteredDiscs(grid, 50, {10, 18}, 1);
        const std::vector<float> values = paintDiscs(grid, discs);
        const auto scaled = [&]<class T>(T scale, T offset) {
            std::vector<T> copy(values.size());
            std::ranges::transform(values, copy.begin(), [&](float value) {
                return static_cast<T>(1.0 * value * scale + offset);
            });
            return imageOf(grid, copy);
        };
        // Red against green of the same sum and almost the same luma.
        Image colour = scaled(1.0F, 0.0F);
        colour.channels.push_back(scaled(-0.3F, 200.0F).channels[0]);
        colour.channels.push_back(scaled(0.0F, 90.0F).channels[0]);
        std::vector<float> holed = values;
        for (std::size_t i = 0; i < holed.size(); i += 47) {
            holed[i] = NAN;
        }
        holed[50 * 200 + 100] = INFINITY;
        for (const Image& image : {scaled(std::uint16_t{250}, std::uint16_t{0}),
                                   scaled(std::int16_t{1}, std::int16_t{-999}), scaled(1e-6F, 0.0F),
                                   scaled(1e6, -1e6), colour, imageOf(grid, holed)}) {
            const auto circles = find(image, {7, 24});
            QCOMPARE(circles.size(), discs.size());
            QCOMPARE_LT(largestError(grid, discs, circles), 0.25);
        }
    }

    void findsNothingInNoiseOrBlank() {
        for (const Size3& size : {Size3{500, 400, 1}, {60, 60, 50}}) {
            const Geometry grid = gridOf(size);
            QCOMPARE(find(imageOf(grid, noise(voxelCount(size), 1)), {2, 200}).size(), 0U);
            std::vector<float> speckles = noise(voxelCount(size), 2);
            for (float& value : speckles) {
                value = value < 0.025F ? 0.0F : value > 0.975F ? 255.0F : 128.0F;
            }
            QCOMPARE(find(imageOf(grid, asBytes(speckles)), {2, 200}).size(), 0U);
            for (const Finish& finish : {Finish{.noise = 0},
                                         {.noise = 1, .blur = 0},
                                         {.noise = 30, .blur = 0},
                                         {.noise = 30},
                                         {.noise = 90, .blur = 3}}) {
                QCOMPARE(
                    find(imageOf(grid, asBytes(paintDiscs(grid, {}, finish))), {2, 200}).size(),
                    0U);
            }
        }
        for (const Size3& size : {Size3{1, 1, 1}, {3, 3, 1}, {900, 2, 1}, {9, 9, 2}, {3, 3, 3}}) {
            QCOMPARE(find(imageOf(gridOf(size), noise(voxelCount(size), 1)), {0, 1e12}).size(), 0U);
        }
    }

    void ignoresTheRipplesOfAJpeg() {
        QCOMPARE(find(readReference("colonies.jpg"), {2, 14}).size(), 16U);
    }

    // Without that map the CPU votes in slabs, so there is a centre in every layer.
    void aMapOfVotesChangesNoCircle() {
        for (const Geometry& grid : {gridOf({900, 82, 1}), gridOf({420, 40, 48})}) {
            const int across = grid.isVolume() ? 2 : 1;
            std::vector<Disc> discs;
            for (int i = 0; 14 * i + 20 < grid.size[0]; ++i) {
                Vec3 centre{14.0 * i + 10, 20, 0};
                centre[across] = 10.0 + i;
                discs.push_back({centre, 5});
            }
            const Image image = imageOf(grid, paintDiscs(grid, discs, {}));
            const Buffer votes = device().allocate<float>(voxelCount(grid.size));
            QCOMPARE(find(image, {3, 7}).size(), discs.size());
            QVERIFY(findAll(device(), image, {3, 7}) ==
                    findAll(device(), image, {3, 7}, {nullptr, votes.data<float>()}));
        }
    }

    void mapsEdgesAndVotes() {
        const Geometry grid = gridOf({101, 90, 1});
        const Buffer edges = device().allocate<std::uint8_t>(voxelCount(grid.size));
        const Buffer votes = device().allocate<float>(voxelCount(grid.size));
        findAll(device(), imageOf(grid, paintDiscs(grid, {{{40, 50}, 20}}, {.noise = 0})), {17, 30},
                {edges.data<std::uint8_t>(), votes.data<float>()});
        const auto distanceOf = [&](Index i) {
            return length(asPoint(voxelAt(grid.size, i)) - Vec3{40, 50});
        };
        const Mask mask = device().download<std::uint8_t>(edges);
        QCOMPARE_GT(std::ranges::count(mask, 1), 100);
        for (Index i = 0; i < std::ssize(mask); ++i) {
            QVERIFY(mask[i] == 0 || std::abs(distanceOf(i) - 20) < 1);
        }
        const std::vector<float> map = device().download<float>(votes);
        QCOMPARE_LT(distanceOf(std::ranges::max_element(map) - map.begin()), 3);
    }
};

TEST_SUITE(CirclesTest)
#include "circles_test.moc"
