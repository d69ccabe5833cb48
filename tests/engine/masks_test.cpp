#include "engine/catalog.h"
#include "engine/display/preview.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class MasksTest : public DeviceSuite {
    Q_OBJECT

    static Image stored(const std::string& name) {
        return io::readImage(referencePath(name + ".nrrd")).image;
    }
    Steps row(const std::vector<float>& values) const {
        return {device(), {imageOf(gridOf({std::ssize(values), 1, 1}, {0.5, 1, 1}), values)}};
    }
    using List = std::vector<double>;

private slots:
    void initTestCase() { openDevice(); }

    void agreeWithSciPy_data() {
        QTest::addColumn<QString>("call");
        for (const char* call :
             {"grow grow radius=1.4", "shrink shrink radius=1.4", "open open radius=1.4",
              "close close radius=1.4", "hollow hollow radius=1.4", "fill fill", "largest largest",
              "components components", "full components connectivity=full",
              "median median radius=1.4", "background background radius=1.4",
              "dark background radius=1.4 objects=dark"}) {
            QTest::newRow(call) << call;
        }
    }
    void agreeWithSciPy() {
        QFETCH(QString, call);
        std::vector<std::string> words;
        for (const QString& word : call.split(' ')) {
            words.push_back(word.toStdString());
        }
        const Operation& operation = operationNamed(words[1]);
        for (const std::string shape : {"volume ", "picture "}) {
            Steps steps(device(), {stored(shape + operation.inputs.front().key)});
            steps.asMasks().add(operation.id, {words.begin() + 2, words.end()});
            const List result = steps.values(operation.id + '.' + operation.outputs.front().key);
            QVERIFY(result == valuesOf<double>(stored(shape + words[0])));
            QVERIFY(result != steps.values("image"));
        }
    }

    void colourComponentsAgreeWithScikitImage() {
        Image picture = stored("colours red");
        picture.channels.push_back(stored("colours green").channels[0]);
        picture.channels.push_back(stored("colours blue").channels[0]);
        picture.content = Content::Colour;
        Steps steps(device(), {picture});
        steps.add("component");
        for (const std::string name : {"green", "hue", "saturation", "brightness"}) {
            const Image part = steps.set("component.component=" + name).image("component.image");
            QCOMPARE_LE(largestRelativeError(valuesOf<float>(part),
                                             valuesOf<double>(stored("colours " + name))),
                        1e-6);
        }
        VERIFY_CONTAINS(row({1, 2}).add("component").error(), "not in colour");
    }

    void sievesBySizeAndBorder() {
        Steps steps = row({1, 1, 1, 0, 1, 0, 1, 1, 0, 1, 1, 0});
        steps.asMasks().add("sieve", {"min-size=1"});
        QCOMPARE(steps.values("sieve.mask"), (List{1, 1, 1, 0, 0, 0, 1, 1, 0, 1, 1, 0}));
        steps.set("sieve.exclude-border=true").add("largest");
        QCOMPARE(steps.values("sieve.mask"), (List{0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0}));
        QCOMPARE(steps.values("largest.mask"), (List{0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0}));
    }

    void labelsGrowToTheNearest() {
        QCOMPARE(
            row({0, 0, 0, 7, 0, 0, 0, 3, 3, 0}).add("expand", {"radius=1"}).values("expand.labels"),
            (List{0, 7, 7, 7, 7, 7, 3, 3, 3, 3}));
        QCOMPARE(row({0, 0}).add("expand").values("expand.labels"), (List{0, 0}));
    }

    void combinesByPosition() {
        Geometry mirrored = gridOf({3, 1, 1}, {1, 1, 1});
        mirrored.origin = {3.25, 0, 0};
        mirrored.axes[0] = {-1, 0, 0};
        Steps steps(device(), {imageOf(gridOf({6, 1, 1}, {0.5, 1, 1}), Mask{1, 0, 1, 0, 1, 0}),
                               imageOf(mirrored, Mask{1, 0, 1})});
        steps.asMasks();
        for (const auto& [id, expected] :
             {std::pair<std::string, List>{"union", {1, 0, 1, 1, 1, 0, 1, 1}},
              {"intersection", {0, 0, 1, 0, 0, 0}},
              {"difference", {1, 0, 0, 0, 1, 0}}}) {
            QCOMPARE(steps.add(id).values(id + ".mask"), expected);
            VERIFY_CONTAINS(steps.notices(), "resampled to the first one's voxel grid");
            steps.document().removeStep(id);
        }
    }

    void saysWhenOtsuFindsOnlyTheCornersOfACt() {
        const Geometry row = gridOf({5, 1, 1});
        Steps scan(device(),
                   {imageOf(row, std::vector<std::int16_t>{-3024, -3024, -1000, -990, 40})});
        QCOMPARE(scan.add("threshold").values("threshold.mask"), (List{0, 0, 0, 0, 1}));
        VERIFY_CONTAINS(scan.set("threshold.method=otsu").notices(), "padded corners");
        QCOMPARE(scan.set("threshold.level=-2000").notices(), "");
        Steps phase(device(), {imageOf(row, std::vector<std::int16_t>{-3000, -3000, -300, 0, 40})});
        QCOMPARE(phase.add("threshold").notices(), "");
    }

    void aLocalThresholdLooksPastNan() {
        Steps steps = row({0, 0, 9, 0, NAN, 0, 0, 9, 0});
        QCOMPARE(steps.add("local", {"radius=2", "offset=3"}).values("local.mask"),
                 (List{0, 0, 1, 0, 0, 0, 0, 1, 0}));
    }

    void thresholdsBetweenValuesAndAgainstTheNeighbourhood() {
        Steps steps = row({1, 2, 3, NAN, 4, 5});
        QCOMPARE(steps.add("between", {"low=2", "high=4"}).values("between.mask"),
                 (List{0, 1, 1, 0, 1, 0}));
        VERIFY_CONTAINS(steps.set("between.low=5").error(), "5, is above the highest, 4");

        std::vector<float> slope(400);
        List bumps(400);
        for (int i = 0; i < 400; ++i) {
            bumps[i] = i % 50 > 20 && i % 50 < 30 ? 1 : 0;
            slope[i] = static_cast<float>(i + 100 * bumps[i]);
        }
        QCOMPARE(row(slope).add("local").values("local.mask"), bumps);
        QCOMPARE(row(slope).add("structure", {"from=local", "sigma=0"}).values("structure.mask"),
                 bumps);
    }

    void cropsAndProjectsInPlace() {
        const Image volume = imageOf(gridOf({6, 5, 4}, {1, 2, 3}), ramp(4));
        Steps steps(device(), {volume});
        steps.add("crop", {"first-x=1", "last-x=2", "first-y=3", "first-z=1", "last-z=99"});
        QCOMPARE(steps.image("crop.image").geometry.origin, (Vec3{1, 6, 3}));
        steps.add("project", {"image<crop.image"});
        QCOMPARE(steps.values("project.image"), (List{331, 332, 341, 342}));
        const Image side = steps.set("project.axis=y").image("project.image");
        QCOMPARE(valuesOf<double>(side), (List{141, 142, 241, 242, 341, 342}));
        QCOMPARE(side.geometry.positionOf({1, 2, 0}), (Vec3{2, 7, 9}));
        QCOMPARE(row({NAN, 2, NAN, 1}).add("project", {"axis=x"}).values("project.image"), List{2});
        VERIFY_CONTAINS(steps.set("crop.first-x=3").error(), "First x, 3, lies beyond the last");
    }

    void mediansOfEverySizeEqualASort() {
        const Geometry grid = gridOf({37, 6, 35}, {1, 1, 1.2});
        std::vector<float> values(voxelCount(grid.size));
        std::ranges::generate(values, [i = 0U]() mutable {
            return static_cast<float>((++i * 2654435761U >> 16) % 200) - 99;
        });
        const Size3 box{7, 7, 7};
        for (const double radius : {0.0, 1.0, 1.3, 1.5, 1.7, 1.9, 2.1, 2.35, 2.8}) {
            List expected;
            for (Index i = 0; i < std::ssize(values); ++i) {
                List near;
                for (Index j = 0; j < voxelCount(box); ++j) {
                    Voxel at = voxelAt(grid.size, i);
                    for (int axis = 0; axis < 3; ++axis) {
                        at[axis] = std::clamp(at[axis] + voxelAt(box, j)[axis] - 3, Index{0},
                                              grid.size[axis] - 1);
                    }
                    if (length(grid.positionOf(asPoint(voxelAt(box, j)) - Vec3{3, 3, 3})) <=
                        radius) {
                        near.push_back(values[linearIndex(grid.size, at)]);
                    }
                }
                std::ranges::sort(near);
                expected.push_back(near[near.size() / 2]);
            }
            Steps steps(device(), {imageOf(grid, values)});
            steps.add("median", {"radius=" + formatValue(radius)});
            QVERIFY(steps.values("median.image") == expected);
            Steps whole(device(),
                        {imageOf(grid, std::vector<std::int8_t>(values.begin(), values.end()))});
            whole.add("median", {"radius=" + formatValue(radius)});
            QVERIFY(whole.values("median.image") == expected);
        }
    }

    void aMedianPastItsLimitIsRefused() {
        Steps steps(device(), {stored("volume image")});
        for (const char* radius : {"radius=4000", "radius=1e300"}) {
            VERIFY_CONTAINS(steps.add("median", {radius}).error(), "over 500 voxels");
            steps.document().removeStep("median");
        }
    }

    void everyOperationTakesEmptyAndFullImages() {
        for (const Size3& size : {Size3{1, 1, 1}, {5, 4, 3}}) {
            for (const int value : {0, 1}) {
                Steps steps(device(), {imageOf(gridOf(size), Mask(voxelCount(size), value))});
                steps.asMasks();
                for (const Operation* operation : registry().all()) {
                    Document document = steps.document();
                    const std::string id = document.pipeline.add(*operation);
                    Cache cache({});
                    const Preview preview = makePreview(document, cache, device(), {});
                    const StepReport& report = preview.steps.at(id);
                    const bool hasNan = std::ranges::any_of(report.numbers, [](const auto& number) {
                        return std::isnan(number.value);
                    });
                    QVERIFY2(report.error.empty() || report.error.ends_with('.'), id.c_str());
                    QVERIFY2(!hasNan || !preview.notices.empty() || id == "measure", id.c_str());
                }
            }
        }
    }
};

TEST_SUITE(MasksTest)
#include "masks_test.moc"
