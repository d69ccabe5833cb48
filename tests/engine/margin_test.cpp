#include "engine/project/project.h"
#include "engine/tasks/task.h"
#include "tests/support/steps.h"

#include <numbers>
#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

bool isSetAt(const Mask& mask, const Geometry& grid, const Vec3& position) {
    const std::optional<Voxel> voxel = grid.voxelAt(position);
    return voxel && mask[linearIndex(grid.size, *voxel)] != 0;
}

std::vector<Vec3> positionsIn(const Mask& mask, const Geometry& grid, bool onlySurface) {
    std::vector<Vec3> positions;
    for (Index i = 0; i < std::ssize(mask); ++i) {
        const Vec3 at = grid.positionOf(asPoint(voxelAt(grid.size, i)));
        bool isWanted = !onlySurface;
        for (int face = 0; face < 6; ++face) {
            const Vec3 next =
                at + grid.axes.at(face / 2) * (grid.spacing.at(face / 2) * (face % 2 * 2 - 1));
            isWanted |= grid.voxelAt(next) && !isSetAt(mask, grid, next);
        }
        if (mask[i] != 0 && isWanted) {
            positions.push_back(at);
        }
    }
    return positions;
}

double distanceToAny(const Vec3& from, const std::vector<Vec3>& positions) {
    double least = infinity;
    for (const Vec3& to : positions) {
        least = std::min(least, dot(to - from, to - from));
    }
    return std::sqrt(least);
}

double plainPercentile(std::vector<double> values, double share) {
    std::ranges::sort(values);
    const double place = share * static_cast<double>(values.size() - 1);
    return std::lerp(values[std::lround(std::floor(place))], values[std::lround(std::ceil(place))],
                     place - std::floor(place));
}

/// Every number of a margin and of a comparison, from the definitions.
std::map<std::string, double> byDefinition(const Mask& target, const Mask& zone,
                                           const Geometry& grid, double required) {
    const std::array surfaces{positionsIn(target, grid, true), positionsIn(zone, grid, true)};
    std::array<std::vector<double>, 2> distances;
    std::vector<double> margins;
    for (const Vec3& at : surfaces[0]) {
        distances[0].push_back(distanceToAny(at, surfaces[1]));
        margins.push_back(distances[0].back() * (isSetAt(zone, grid, at) ? 1 : -1));
    }
    for (const Vec3& at : surfaces[1]) {
        distances[1].push_back(distanceToAny(at, surfaces[0]));
    }
    const auto shareFrom = [&](double low) {
        return static_cast<double>(
                   std::ranges::count_if(margins, [=](double at) { return at >= low - 1e-9; })) /
               static_cast<double>(margins.size());
    };
    const std::vector<Vec3> inTarget = positionsIn(target, grid, false);
    double uncovered = 0;
    for (const Vec3& at : positionsIn(Mask(zone.size(), 1), grid, false)) {
        uncovered +=
            !isSetAt(zone, grid, at) && distanceToAny(at, inTarget) <= required + 1e-9 ? 1 : 0;
    }
    const auto sumOf = [](const auto& values) {
        return std::accumulate(values.begin(), values.end(), 0.0);
    };
    return {{"min", plainPercentile(margins, 0)},
            {"q1", plainPercentile(margins, 0.25)},
            {"median", plainPercentile(margins, 0.5)},
            {"q3", plainPercentile(margins, 0.75)},
            {"max", plainPercentile(margins, 1)},
            {"covered", shareFrom(required)},
            {"short", shareFrom(0) - shareFrom(required)},
            {"outside", 1 - shareFrom(0)},
            {"uncovered_volume", uncovered * grid.voxelVolume()},
            {"dice", 2 * std::inner_product(target.begin(), target.end(), zone.begin(), 0.0) /
                         (sumOf(target) + sumOf(zone))},
            {"hausdorff", std::max(std::ranges::max(distances[0]), std::ranges::max(distances[1]))},
            {"hausdorff95",
             std::max(plainPercentile(distances[0], 0.95), plainPercentile(distances[1], 0.95))},
            {"mean_surface_distance",
             (sumOf(distances[0]) + sumOf(distances[1])) /
                 static_cast<double>(surfaces[0].size() + surfaces[1].size())}};
}

} // namespace

class MarginTest : public DeviceSuite {
    Q_OBJECT

    const Geometry scan_ = gridOf({64, 64, 24}, {0.5, 0.5, 1.5});

    static void checkNumbers(Steps& steps, const std::map<std::string, double>& expected) {
        for (const auto& [key, value] : expected) {
            QVERIFY2(std::abs(steps.number(key) - value) <= 1e-6 * (1 + std::abs(value)),
                     qPrintable(QString("%1: %2 against %3")
                                    .arg(key.c_str())
                                    .arg(steps.number(key))
                                    .arg(value)));
        }
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsTheDefinitions() {
        unsigned seed = 0;
        for (const Geometry& grid :
             {gridOf({22, 19, 8}, {0.7, 0.7, 2.1}), gridOf({15, 17, 13}, {1.1, 0.683594, 0.9}),
              gridOf({60, 45, 1}, {0.3, 0.7, 1})}) {
            for (const double required : {0.0, 2.1}) {
                const Mask target = randomShapes(grid, ++seed);
                const Mask zone = randomShapes(grid, ++seed);
                Steps steps(device(), {imageOf(grid, target), imageOf(grid, zone)});
                steps.asMasks().add("margin", {"required=" + formatValue(required)}).add("compare");
                checkNumbers(steps, byDefinition(target, zone, grid, required));

                const std::vector<Vec3> worst = firstLineOf(steps.value("margin.worst"));
                COMPARE_NEAR(length(grid.positionOf(worst.front()) - grid.positionOf(worst.back())),
                             std::abs(steps.number("min")), 1e-5);
                QVERIFY(std::ranges::count(positionsIn(target, grid, true),
                                           grid.positionOf(worst.front())));
                QVERIFY(std::ranges::count(positionsIn(zone, grid, true),
                                           grid.positionOf(worst.back())));
                const std::vector<double> bars =
                    std::get<Chart>(steps.value("margin.histogram")).heights;
                QCOMPARE(std::accumulate(bars.begin(), bars.end(), 0.0),
                         static_cast<double>(positionsIn(target, grid, true).size()));
            }
        }
    }

    void bringsACoarserGridToTheFirstOnesExtended() {
        const Geometry grid = gridOf({12, 10, 6}, {1, 1, 2});
        Geometry other = gridOf({8, 12, 14}, {2, 1, 1.4});
        other.axes = {Vec3{0, 0, 1}, {0, -1, 0}, {1, 0, 0}};
        other.origin = {-4.2, 12, 0.3};
        Geometry both = gridOf({19, 13, 8}, grid.spacing);
        both.origin = {-4, 0, 0};
        const auto onBoth = [&](const Mask& mask, const Geometry& own) {
            return valuesOf<std::uint8_t>(
                maskWhere(both, [&](const Vec3& at) { return isSetAt(mask, own, at); }));
        };
        const Mask target = randomShapes(grid, 3);
        const Mask zone = randomShapes(other, 4);
        Steps steps(device(), {imageOf(grid, target), imageOf(other, zone)});
        steps.asMasks().add("margin", {"required=1"}).add("compare");
        checkNumbers(steps, byDefinition(onBoth(target, grid), onBoth(zone, other), both, 1));
        QCOMPARE(steps.image("margin.map").geometry.size, grid.size);
    }

    void spheresGiveTheirKnownMargins() {
        const Vec3 middle{16, 16, 18};
        Steps nested(device(), {ballMask(scan_, middle, 8), ballMask(scan_, middle, 14)});
        nested.asMasks().add("margin", {"required=4.5"});
        COMPARE_NEAR(nested.number("median"), 6, 0.5);
        QCOMPARE(nested.number("covered"), 1.0);
        QCOMPARE(nested.number("uncovered_volume"), 0.0);
        QCOMPARE(nested.notices(), "");
        QCOMPARE(nested.set("margin.required=8").number("covered"), 0.0);
        VERIFY_CONTAINS(nested.notices(), "reaches beyond the image");

        Steps offset(device(),
                     {ballMask(scan_, middle + Vec3{8, 0, 0}, 7), ballMask(scan_, middle, 13)});
        offset.asMasks().add("margin").add("compare");
        QCOMPARE(offset.number("min"), -2.0);
        COMPARE_NEAR(offset.number("max"), 12, 1.5);
        COMPARE_NEAR(offset.number("hausdorff"), 14, 0.01);
        QCOMPARE_GT(firstLineOf(offset.value("margin.worst")).front()[0], 60);
    }

    void hopelessMasksGetASentence() {
        const Image ball = ballMask(scan_, {8, 8, 9}, 4);
        const auto outcome = [&](const Image& first, const Image& second, const char* operation) {
            Steps steps(device(), {first, second});
            const QString error = steps.asMasks().add(operation).error();
            return error.isEmpty() ? "Notice: " + steps.notices() : error;
        };
        const Image empty = ballMask(scan_, {}, -1);
        const Image full = ballMask(scan_, {}, 1000);
        Image far = ball;
        far.geometry.origin = {900, 900, 900};
        Image near = ball;
        near.geometry.origin = {1, 0, 0};
        VERIFY_CONTAINS(outcome(empty, ball, "margin"), "The target is empty");
        VERIFY_CONTAINS(outcome(ball, empty, "compare"), "Notice: The second mask is empty");
        VERIFY_CONTAINS(outcome(ball, full, "margin"), "The zone fills the image");
        VERIFY_CONTAINS(outcome(ball, far, "margin"), "--match positions");
        VERIFY_CONTAINS(outcome(near, far, "margin"), "do not overlap in space");
        VERIFY_CONTAINS(outcome(ball, ballMask(scan_, {25, 25, 0}, 4), "margin"),
                        "Notice: The image's border cuts the zone");
        VERIFY_CONTAINS(outcome(ball, ballMask(scan_, {25, 25, 20}, 4), "margin"),
                        "The target and the zone do not overlap.");
        VERIFY_CONTAINS(outcome(ball, ball, "margin"), "The zone is the target itself");
        VERIFY_CONTAINS(outcome(ball, empty, "thickness"), "The mask is empty");
        VERIFY_CONTAINS(outcome(ball, full, "thickness"), "has no background");
        VERIFY_CONTAINS(outcome(ball, empty, "split"), "Notice: The mask is empty");
        VERIFY_CONTAINS(outcome(ball, full, "split"), "all one object");
    }

    void saysWhereTwoGridsMayNotMatch() {
        const auto noticesOf = [&](const Image& first, const Image& second,
                                   const std::string& unit = {}) {
            Steps steps(device(), {first, second});
            steps.document().changeItem(
                [&](Item& item) { item.sources[0].calibration.unit = unit; });
            const QString error = steps.asMasks().add("compare").error();
            return error.isEmpty() ? steps.notices() : error;
        };
        const auto ballOn = [](const Geometry& grid) { return ballMask(grid, {8, 8, 0}, 4); };
        const Geometry slice = gridOf({64, 64, 1}, scan_.spacing);
        VERIFY_CONTAINS(noticesOf(ballOn(slice), ballOn(scan_)), "only in that slice");
        VERIFY_CONTAINS(noticesOf(ballOn(slice), ballMask(scan_, {8, 8, 20}, 4)),
                        "only in that slice");
        VERIFY_CONTAINS(noticesOf(ballOn({.size = slice.size}), ballOn(slice)),
                        "takes those of the other file");
        VERIFY_CONTAINS(noticesOf(ballOn({.size = slice.size}), ballOn({.size = {30, 30, 1}})),
                        "--ignore-frame");
        const Image finer = ballOn(gridOf({64, 64, 1}, {0.3, 0.3, 1}));
        QCOMPARE(noticesOf(ballOn(slice), finer), "");
        VERIFY_CONTAINS(noticesOf(ballOn(slice), finer, "cm"), "may not line up");
        QCOMPARE(noticesOf(ballOn(slice), ballOn(slice), "cm"), "");
    }

    void landmarksUndoARigidMotion_data() {
        QTest::addColumn<double>("angle");
        QTest::addColumn<bool>("isVolume");
        QTest::newRow("turned") << 0.7 << true;
        QTest::newRow("half a turn") << std::numbers::pi << true;
        QTest::newRow("2D") << 2.5 << false;
    }
    void landmarksUndoARigidMotion() {
        QFETCH(double, angle);
        QFETCH(bool, isVolume);
        const Geometry grid = gridOf({20, 18, isVolume ? 9 : 1}, {1, 1, 2});
        const Image target = imageOf(grid, randomShapes(grid, 5));
        Image moved = target;
        moved.geometry.origin = {30, -4, 0};
        const Vec3 side{-std::sin(angle), std::cos(angle), 0};
        moved.geometry.axes = {Vec3{std::cos(angle), std::sin(angle), 0}, side, {0, 0, 1}};
        Steps steps(device(), {target, moved});
        steps.asMasks().add("align").add("compare", {"mask<nonzero.mask"});
        const double depth = isVolume ? 6 : 0;
        for (const Vec3& voxel : {Vec3{2, 3, 0}, {15, 4, depth}, {8, 16, 0}, {8, 8, depth}}) {
            steps.edit({"align", "landmark", {voxel, voxel}});
        }
        steps.document() = parseProject(formatProject({steps.document()}, "/"), "/").document;
        QCOMPARE(steps.number("residual"), 0.0);
        QCOMPARE(steps.number("dice"), 1.0);
        QCOMPARE(steps.number("hausdorff"), 0.0);

        // Two pairs that pull against each other move nothing, and each is 1 off.
        steps.edit({"align", "landmark", {{5, 5, 0}, {6, 5, 0}}});
        steps.edit({"align", "landmark", {{5, 5, 0}, {4, 5, 0}}});
        COMPARE_NEAR(steps.number("residual"), std::sqrt(2.0 / 6), 1e-9);
    }

    void asksWhenTwoScansHaveDifferentFrames() {
        const auto source = [](const char* name) {
            return fileSource(referencePath("files") / name);
        };
        Steps steps(device(), {source("first frame"), source("second frame")}, "margin");
        steps.document().pipeline.connect("zone", "labels", "image2");
        VERIFY_CONTAINS(steps.error(), "different frames of reference");
        steps.add("align").edit({"align", "landmark", {{1, 1, 1}, {1, 1, 1}}});
        steps.document().pipeline.connect("margin", "zone", "align.mask");
        QVERIFY(!steps.notices().contains("frames of reference"));
        VERIFY_CONTAINS(steps.notices(), "rotation is not fixed yet");
        QVERIFY(!Steps(device(), {source("first frame"), source("first frame")}, "margin")
                     .set("target.level=100")
                     .notices()
                     .contains("frames of reference"));
    }
};

TEST_SUITE(MarginTest)
#include "margin_test.moc"
