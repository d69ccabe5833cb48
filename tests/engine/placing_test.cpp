#include "engine/data/text.h"
#include "engine/display/preview.h"
#include "engine/graph/placing.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// Where steps go, and that what follows them reads their results.
class PlacingTest : public DeviceSuite {
    Q_OBJECT

    using List = std::vector<double>;

    /// Bars across the whole image, 4 and 12 pixels wide. The wide one has a gap of one row.
    static Image bars() {
        return maskWhere(gridOf({60, 40, 1}), [](const Vec3& at) {
            return (at[0] >= 10 && at[0] < 14) || (at[0] >= 30 && at[0] < 42 && at[1] != 25);
        });
    }
    Steps task(const char* id, const Image& image = bars()) {
        return {device(), {arraySource(image)}, id};
    }
    static void insert(Steps& steps, const char* id) {
        insertStep(steps.document().pipeline, operationNamed(id));
    }
    static QString wiringOf(Steps& steps) {
        return QString::fromStdString(
            listed(steps.document().pipeline.steps(), [](const Step& step) {
                return step.mainInput().substr(0, step.mainInput().find('.')) + '>' + step.id;
            }));
    }

private slots:
    void initTestCase() { openDevice(); }

    void aCropAndAShrinkChangeTheThickness() {
        Steps steps = task("thickness");
        QCOMPARE(steps.number("max"), 12.0);
        insert(steps, "shrink");
        steps.set("shrink.radius=1");
        QCOMPARE(steps.number("max"), 10.0);
        insert(steps, "crop");
        steps.set("crop.last-x=20");
        QCOMPARE(wiringOf(steps), "image>crop, crop>structure, structure>shrink, shrink>thickness");
        QCOMPARE(steps.number("max"), 2.0);
    }

    void aMedianFiltersThePictureThatIsSplitAndNotTheMeasuredValues() {
        Steps steps = task("split");
        insert(steps, "median");
        QCOMPARE(wiringOf(steps), "image>median, median>structure, structure>split, split>measure");
        QCOMPARE(steps.document().pipeline.step("measure").inputs.at("image"), "image");
    }

    void whatWasMeasuredIsMeasuredAfterALaterClose() {
        Steps steps = task("view");
        for (const char* id : {"nonzero", "components", "measure"}) {
            insert(steps, id);
        }
        QCOMPARE(steps.column("voxels"), (List{160, 300, 168}));
        insert(steps, "close");
        steps.set("close.radius=1");
        // The gap's two end pixels stay open.
        QCOMPARE(steps.column("voxels"), (List{160, 478}));
    }

    void anyStepAddedToAnyTaskIsReadOrLooksIdle() {
        for (const char* id : {"distance", "thickness", "split", "circles", "margin"}) {
            for (const Operation* operation : registry().all()) {
                Pipeline pipeline = taskNamed(id).pipeline;
                const Step added = pipeline.step(insertStep(pipeline, *operation));
                const bool isRead = std::ranges::any_of(operation->outputs, [&](const Port& port) {
                    return pipeline.isConsumed(added.output(port)) || port.kind == Kind::Shapes ||
                           port.kind == Kind::NumberList || port.kind == Kind::Handle;
                });
                QVERIFY2(isRead != pipeline.idleSteps().contains(added.id),
                         qPrintable(QString(id) + ' ' + operation->id.c_str()));
            }
        }
    }

    void aStepJoinsTheChainWhoseResultIsOnShow() {
        Steps steps = task("split");
        steps.add("threshold", {"image<image", "channel=1"}).add("components").add("measure");
        Pipeline& pipeline = steps.document().pipeline;
        insertStep(pipeline, operationNamed("median"), "measure");
        insertStep(pipeline, operationNamed("close"), "measure");
        insertStep(pipeline, operationNamed("open"), "measure2");
        QCOMPARE(wiringOf(steps),
                 "image>median, median>structure, structure>close, close>split, split>measure, "
                 "image>threshold, threshold>open, open>components, components>measure2");
    }

    void twoMasksAreComparedAsTheyAreAligned() {
        Steps steps = task("margin");
        insert(steps, "align");
        insert(steps, "compare");
        const auto inputs = steps.document().pipeline.step("compare").inputs | std::views::values;
        QCOMPARE(std::set(inputs.begin(), inputs.end()),
                 (std::set<Ref>{"target.mask", "align.mask"}));
    }

    void aMovedStepWorksInItsNewPlace() {
        Steps steps = task("thickness");
        insert(steps, "shrink");
        insert(steps, "grow");
        steps.set("shrink.radius=3").set("grow.radius=3");
        QCOMPARE(std::ranges::count(steps.values("shrink.mask") | std::views::take(20), 1), 0);
        const double opened = steps.number("volume_fraction");
        Pipeline& pipeline = steps.document().pipeline;
        moveStep(pipeline, "grow", 1);
        QCOMPARE(wiringOf(steps), "image>structure, structure>grow, grow>shrink, shrink>thickness");
        QCOMPARE_GT(steps.number("volume_fraction"), opened + 160.0 / 2400);
        VERIFY_CONTAINS(errorOf([&] { moveStep(pipeline, "grow", 0); }), "nothing to read there");
    }

    void aStepBelowTheLastMeasurementIsIdle() {
        Steps steps = task("thickness");
        insert(steps, "shrink");
        Pipeline& pipeline = steps.document().pipeline;
        QVERIFY(pipeline.idleSteps().empty());
        moveStep(pipeline, "shrink", 2);
        QCOMPARE(pipeline.idleSteps(), std::set<std::string>{"shrink"});
        QCOMPARE(steps.number("max"), 12.0);
    }

    void aStepThatIsOffHandsOnItsInputAndKeepsItsValues() {
        Steps steps = task("thickness");
        insert(steps, "shrink");
        steps.set("shrink.radius=2").set("shrink.on=false");
        QCOMPARE(steps.number("max"), 12.0);
        steps.set("shrink.on=true");
        QCOMPARE(steps.number("max"), 8.0);
        steps.set("structure.on=false");
        VERIFY_CONTAINS(steps.error(), "Shrink");
    }

    void eachStepReadsTheChannelThatItNames() {
        const Geometry grid = gridOf({6, 1, 1});
        Image image = imageOf(grid, List{0, 9, 9, 0, 0, 0});
        image.channels.push_back(imageOf(grid, List{0, 2, 4, 0, 7, 0}).channels[0]);
        image.channelNames = {"DAPI", "Golgi"};
        Steps steps = task("view", image);
        steps.add("threshold", {"level=1", "channel=Golgi"}).add("components").add("measure");
        QCOMPARE(steps.column("voxels"), (List{2, 1}));
        steps.set("threshold.channel=DAPI");
        QCOMPARE(steps.column("voxels"), List{2});

        steps.document().changeItem([](Item& item) { item.sources[0].channel = 1; });
        QCOMPARE(steps.column("mean"), List{9});
        QCOMPARE(steps.column("mean_1"), List{3});
        steps.set("threshold.channel=GFP");
        VERIFY_CONTAINS(steps.error(), "0 (DAPI), 1 (Golgi)");
    }

    void branchesThatRejoinAreEachComputedOnce() {
        int runs = 0;
        Operation join = operationNamed("union");
        join.run = [&runs, run = join.run](Context& context) {
            ++runs;
            return run(context);
        };
        Steps steps = task("view");
        Pipeline& pipeline = steps.add("nonzero").document().pipeline;
        // Keys that spelled out both inputs would have 2^100 parts.
        Ref last = "nonzero.mask";
        for (int i = 0; i < 100; ++i) {
            const Step step{"union" + std::to_string(i + 2),
                            &join,
                            {{join.inputs[0].key, last}, {join.inputs[1].key, last}}};
            pipeline.append(step);
            last = step.mainOutput();
        }
        Cache cache({.hostBytes = 1 << 30, .cardBytes = 1 << 30});
        const Preview preview = makePreview(steps.document(), cache, device(), {});
        QCOMPARE(valuesOf<double>(std::get<Image>(preview.outputOf(last))),
                 valuesOf<double>(bars()));
        QCOMPARE(runs, 100);
    }
};

TEST_SUITE(PlacingTest)
#include "placing_test.moc"
