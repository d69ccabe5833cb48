#include "engine/display/glimpse.h"
#include "tests/support/scenes.h"
#include "tests/support/steps.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// What the slices show ahead of the whole result.
class GlimpseTest : public QObject {
    Q_OBJECT

    static inline const Geometry grid = gridOf({151, 140, 133}, {0.7, 0.7, 1.1});
    static inline const std::vector<Patch> slices{{{0, 0, 60}, {151, 140, 1}},
                                                  {{75, 0, 0}, {1, 140, 133}}};

    static Steps blobsIn(const Geometry& on) {
        return {Device(), {imageOf(on, blurredNoise(on.size, 3))}};
    }

    static Preview previewOf(Steps& steps) {
        Cache cache({.hostBytes = 1 << 30});
        return makePreview(steps.document(), cache, Device(), {});
    }

    static Glimpse glimpseAfter(Steps& steps, const std::string& setting,
                                const std::vector<Patch>& sights) {
        const Preview shown = previewOf(steps);
        Evaluator evaluator = steps.set(setting).evaluator();
        return makeGlimpse(shown, evaluator, sights);
    }

    /// The voxels in sight, of an image over some of the grid.
    static std::vector<float> seenOf(const Image& image, const Patch& sight) {
        const Vec3 first =
            image.geometry.indexOf(grid.positionOf(asPoint(sight.first) + Vec3{0.5, 0.5, 0.5}));
        const Patch own{{static_cast<Index>(first[0]), static_cast<Index>(first[1]),
                         static_cast<Index>(first[2])},
                        sight.size};
        return valuesOf<float>(own.cutFrom(image));
    }

private slots:
    void anEvenedPatchCoversAsMuchInRounderBlocks() {
        const Patch lopsided{{8, 4, 6}, {100, 100, 200}, {4, 4, 2}};
        QVERIFY(lopsided.evenedIn(gridOf({999, 999, 999})) ==
                (Patch{{8, 4, 4}, {100, 100, 101}, {4, 4, 4}}));
        // Slices that are far apart already are neither reduced, nor a reason to reduce the rest.
        QVERIFY(lopsided.evenedIn(gridOf({999, 999, 999}, {1, 1, 2})) == lopsided);
        const Patch fine{{}, {100, 100, 100}};
        QVERIFY(fine.evenedIn(gridOf({999, 999, 999}, {1, 1, 5})) == fine);
    }

    void aLongDragDoesNotFillTheCache() {
        Steps steps = blobsIn(grid);
        const Preview shown = previewOf(steps.add("threshold", {"level=0.5"}));
        Cache cache({.hostBytes = 1 << 30});
        std::vector<Index> bytes;
        for (const char* setting : {"threshold.level=0.501", "threshold.level=0.502"}) {
            Evaluator evaluator(steps.set(setting).document(), cache, Device());
            QCOMPARE(makeGlimpse(shown, evaluator, slices).parts.size(), slices.size());
            bytes.push_back(cache.footprint().hostBytes);
        }
        QCOMPARE(bytes[1], bytes[0]);
    }

    void localStepsGiveTheVoxelsOfTheWholeResult() {
        Steps steps = blobsIn(grid);
        steps.add("smooth", {"sigma=0.5"})
            .add("threshold", {"level=0.5"})
            .add("shrink", {"radius=1.2"});
        const Glimpse glimpse = glimpseAfter(steps, "smooth.sigma=0.7", slices);
        QVERIFY(glimpse.isExact);
        for (const Patch& sight : slices) {
            const Image& part = glimpse.partFor(sight)->images.at("shrink.mask");
            QCOMPARE_LT(voxelCount(part.geometry.size), voxelCount(grid.size) / 6);
            const std::vector<float> whole = seenOf(steps.image("shrink.mask"), sight);
            QCOMPARE_GT(std::ranges::count(whole, 1), 1000);
            QCOMPARE(seenOf(part, sight), whole);
        }
    }

    void distancesAreProvisionalAndRightWhereTheyAreShort() {
        Steps steps = blobsIn(grid);
        steps.add("threshold", {"level=0.5"}).add("distance");
        const Glimpse glimpse = glimpseAfter(steps, "threshold.level=0.499", slices);
        QVERIFY(!glimpse.isExact);
        std::vector<float> seen =
            seenOf(glimpse.partFor(slices[1])->images.at("distance.distance"), slices[1]);
        std::vector<float> whole = seenOf(steps.image("distance.distance"), slices[1]);
        for (std::vector<float>* values : {&seen, &whole}) {
            std::ranges::replace_if(*values, [](float depth) { return depth > 4; }, 4);
        }
        QCOMPARE_GT(std::ranges::count(whole, 0.7F), 100);
        QCOMPARE(seen, whole);
    }

    void anAutomaticLevelIsThatOfTheWholeImage() {
        std::vector<float> ramp(voxelCount(grid.size));
        std::iota(ramp.begin(), ramp.end(), 0.0F);
        Steps steps(Device(), {imageOf(grid, ramp)});
        steps.add("smooth", {"sigma=0.5"}).add("threshold");
        const Patch top{{0, 0, 120}, {151, 140, 1}};
        const Glimpse glimpse = glimpseAfter(steps, "smooth.sigma=0.7", {top});
        QVERIFY(!glimpse.isExact);
        QCOMPARE(std::ranges::min(valuesOf<int>(glimpse.parts[0].images.at("threshold.mask"))), 1);
    }

    void aWholePictureIsComputedOnFewerPixelsWithRegionsOfTheSameSize() {
        Steps steps = blobsIn(gridOf({400, 300, 1}));
        steps.add("superpixels", {"method=grid", "grid=square", "size=10"});
        const Glimpse glimpse = glimpseAfter(steps, "superpixels.size=20", {{{}, {400, 300, 1}}});
        const Image& labels = glimpse.parts[0].images.at("superpixels.labels");
        QVERIFY(!glimpse.isExact);
        QCOMPARE(labels.geometry.size, (Size3{200, 150, 1}));
        QCOMPARE(std::ranges::max(valuesOf<int>(labels)), 20 * 15);
    }

    void aCloseUpStaysSharpBesideAWideView() {
        Steps steps = blobsIn(gridOf({400, 300, 1}));
        steps.add("threshold", {"level=0.5"});
        const Glimpse glimpse = glimpseAfter(steps, "threshold.level=0.499",
                                             {{{}, {400, 300, 1}}, {{50, 50, 0}, {30, 30, 1}}});
        const auto spacingOf = [&](int part) {
            return glimpse.parts[part].images.at("threshold.mask").geometry.spacing[0];
        };
        QCOMPARE(spacingOf(0), 2);
        QVERIFY(glimpse.parts[0].isCoarse);
        QCOMPARE(spacingOf(1), 1);
        QVERIFY(!glimpse.parts[1].isCoarse);
    }

    void aStepThatNeedsTheWholeImageHasNone() {
        Steps steps = blobsIn(gridOf({60, 50, 1}));
        steps.add("threshold", {"level=0.5"}).add("fill").add("grow", {"radius=1"});
        const Preview shown = previewOf(steps);
        QCOMPARE(stepsToGlimpse(shown, steps.set("grow.radius=2").document()),
                 std::set<std::string>{"grow"});
        QVERIFY(stepsToGlimpse(shown, steps.set("threshold.level=0.499").document()).empty());
    }
};

TEST_SUITE(GlimpseTest)
#include "glimpse_test.moc"
