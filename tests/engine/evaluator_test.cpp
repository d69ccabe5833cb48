#include "engine/graph/evaluator.h"

#include "engine/catalog.h"
#include "engine/display/preview.h"
#include "engine/tasks/task.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

Document distanceOf(std::vector<Item> items) {
    return {.pipeline = taskNamed("distance").pipeline, .items = Items(std::move(items))};
}

double numberAt(Evaluator& evaluator, const Ref& ref, std::size_t item) {
    return std::get<Numbers>(evaluator.value(ref, item)).front().value;
}

} // namespace

class EvaluatorTest : public DeviceSuite {
    Q_OBJECT

    QTemporaryDir folder_;
    Cache cache_{{.hostBytes = 1 << 30, .cardBytes = 1 << 30}};

    Item itemOf(const Image& image) {
        const std::string path =
            folder_.filePath(QString::number(++files_) + ".nrrd").toStdString();
        io::writeImage(path, image);
        return {.sources = {fileSource(path)}};
    }
    /// A bar nine pixels wide, half a millimetre each, on a darker background.
    Item barOf(std::uint8_t background, std::uint8_t bar) {
        Mask values(31, background);
        std::fill_n(values.begin() + 11, 9, bar);
        return itemOf(imageOf(gridOf({31, 1, 1}, {0.5, 1, 1}), values));
    }
    Preview preview(const Document& document, const DisplayTarget& target = {}) {
        return makePreview(document, cache_, device(), target);
    }

    int files_ = 0;

private slots:
    void initTestCase() { openDevice(); }

    void aChangeRerunsOnlyWhatFollowsIt() {
        Document document = distanceOf({barOf(10, 200)});
        const auto voxels = [](const Preview& shown, const Ref& ref) {
            return shown.findLayer(ref)->image.channels[0];
        };
        const Preview before = preview(document);
        document.pipeline.set("threshold.level=30");
        const Preview after = preview(document);
        QCOMPARE(voxels(after, "smooth.image"), voxels(before, "smooth.image"));
        QVERIFY(voxels(after, "distance.distance") != voxels(before, "distance.distance"));
        QCOMPARE(preview(document).computeMs, 0.0);
    }

    void automaticValuesFollowTheItemAndTypedOnesStay() {
        Document document = distanceOf({barOf(10, 50), barOf(100, 200)});
        document.pipeline.set("smooth.sigma=0");
        const auto level = [&](std::size_t item) {
            return Evaluator(document, cache_, device())
                .run(document.pipeline.step("threshold"), item)
                ->params.at("level");
        };
        QCOMPARE(std::get<double>(level(0).value), 29.0);
        QCOMPARE(std::get<double>(level(1).value), 149.0);
        QVERIFY(level(1).isAutomatic);
        document.pipeline.set("threshold.level=40");
        QCOMPARE(std::get<double>(level(1).value), 40.0);
        QVERIFY(!level(1).isAutomatic);
    }

    void measuresInTheCalibratedUnit() {
        Item recalibrated = barOf(10, 200);
        recalibrated.sources[0].calibration = {{3, 3}, "um"};
        Evaluator evaluator(distanceOf({barOf(10, 200), recalibrated}), cache_, device());
        QCOMPARE(numberAt(evaluator, "distance.numbers", 0), 2.5);
        QCOMPARE(numberAt(evaluator, "distance.numbers", 1), 15.0);
        QCOMPARE(evaluator.image("distance.distance", 1).valueUnit, "um");
    }

    void saysWhenThereIsNothingToMeasure() {
        Document document = distanceOf({barOf(10, 200)});
        document.pipeline.set("threshold.level=0");
        QCOMPARE(preview(document).notices,
                 (std::vector<std::string>{
                     "All values lie above the level, so the mask is the whole image. Raise Level.",
                     "The mask has no background, so every distance is infinite. "
                     "Check the threshold, or the label, that makes it."}));
        QCOMPARE(preview(document).steps.at("distance").numbers[0].value, infinity);
        document.pipeline.set("threshold.level=250");
        QCOMPARE(preview(document).notices,
                 std::vector<std::string>{"The mask is empty, so every distance is zero. Check the "
                                          "threshold, or the label, that makes it."});
    }

    void takesLuminanceOrOneChannel() {
        Item photograph{.sources = {fileSource(referencePath("files/colour.png"))}};
        Item blue = photograph;
        blue.sources[0].channel = 2;
        Evaluator evaluator(distanceOf({photograph, blue}), cache_, device());
        COMPARE_NEAR(evaluator.scalar("image", 0).channels[0]->valueAt(1),
                     0.2126 * 1 + 0.7152 * 101 + 0.0722 * 201, 1e-4);
        QCOMPARE(evaluator.scalar("image", 1).channels[0]->valueAt(1), 201.0);
    }

    void editsReachTheirOwnStepAndItem() {
        const Operation countEdits{
            .id = "edits",
            .attached = {{"work", "", Kind::HandWork}},
            .outputs = {{"numbers", "", Kind::NumberList}},
            .run = [](Context& context) -> Values {
                return {
                    Numbers{{.value = static_cast<double>(context.handWork("work").edits.size())}}};
            }};
        Item edited = barOf(0, 1);
        edited.edits = {{"edits", "add", {{1, 2, 3}}}, {"other", "add"}, {"edits", "delete"}};
        Document document{.items = Items({barOf(0, 1), edited})};
        document.pipeline.add(countEdits);
        Evaluator evaluator(document, cache_, device());
        QCOMPARE(numberAt(evaluator, "edits.numbers", 0), 0.0);
        QCOMPARE(numberAt(evaluator, "edits.numbers", 1), 2.0);
    }

    void theAutomaticWindowLeavesOutTheCornersOfACt() {
        for (const auto& [corner, lowest] : {std::pair{-3024, -1000}, {-1200, -1200}}) {
            std::vector<std::int16_t> values(300, static_cast<std::int16_t>(corner));
            std::iota(values.begin() + 60, values.begin() + 200, -1000);
            std::iota(values.begin() + 200, values.end(), 0);
            const Layer scan =
                preview(distanceOf({itemOf(imageOf(gridOf({300, 1, 1}), values))})).layers.front();
            COMPARE_NEAR(scan.windowIn({}).low, lowest, 3);
            QCOMPARE(scan.windowIn({}).high, 99.0);
        }
    }

    void loadsOnlyTheItemThatIsAskedFor() {
        const Item missing{.sources = {fileSource("no such file.nrrd")}};
        Evaluator evaluator(distanceOf({missing, barOf(10, 200)}), cache_, device());
        QCOMPARE(numberAt(evaluator, "distance.numbers", 1), 2.5);
        VERIFY_CONTAINS(errorOf([&] { evaluator.value("image", 0); }), "no such file.nrrd");
    }

    void aFailingStepLeavesTheRestOnShow() {
        Document document = distanceOf({barOf(10, 200)});
        document.removeStep("threshold");
        const Preview shown = preview(document);
        QCOMPARE(shown.error(),
                 "Distance needs a mask. Add a step that makes one, or switch that step on.");
        QCOMPARE(shown.layers.size(), 2U);
    }

    void reducesOnlyTheDisplayOfALargeImage() {
        const Preview shown = preview(distanceOf({barOf(10, 200)}), {.longestImageAxis = 10});
        const Layer& source = shown.layers.front();
        QCOMPARE(source.texelSize, (Size3{10, 1, 1}));
        QCOMPARE(valuesOf<float>({.channels = source.texels}),
                 (std::vector<float>{10, 10, 10, 10, 200, 200, 10, 10, 10, 10}));
        QCOMPARE(shown.steps.at("distance").numbers[0].value, 2.5);
        QVERIFY(source.isReduced());
        QVERIFY(source.image.channels.front()->onHost());
        QVERIFY(shown.findLayer("distance.distance")->image.channels.front()->onHost());
    }
};

TEST_SUITE(EvaluatorTest)
#include "evaluator_test.moc"
