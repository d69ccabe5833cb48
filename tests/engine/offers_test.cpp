#include "engine/project/project.h"
#include "engine/tasks/switching.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// Which tasks suit the open files, and which file each of their steps takes.
class OffersTest : public QObject {
    Q_OBJECT

    static constexpr auto scan = SourceKind::Scan;
    static constexpr auto mask = SourceKind::Mask;
    static constexpr auto several = SourceKind::SeveralLabels;

    static QString inputsOf(const Pipeline& pipeline) {
        const auto of = [&](const char* step) {
            const Ref& ref = pipeline.step(step).inputs.at("labels");
            return ref.empty() ? QString("none") : QString::fromStdString(ref);
        };
        return of("target") + ' ' + of("zone");
    }

    static Pipeline fed(const char* task, const SourceKinds& sources,
                        const char* setting = nullptr) {
        Pipeline pipeline = taskNamed(task).pipeline;
        if (setting != nullptr) {
            pipeline.set(setting);
        }
        feedMasks(pipeline, taskNamed(task), sources);
        return pipeline;
    }

    static SourceKinds kindsOf(const std::vector<Source>& sources) {
        Item item;
        std::ranges::for_each(sources, [&](const Source& source) { item.addSource(source); });
        Cache cache({});
        Evaluator evaluator({.items = Items({item})}, cache, {});
        return sourceKindsOf(evaluator);
    }

    const SourceKinds scanAndMask_{{"image", scan}, {"image2", mask}};

private slots:
    void eachKindOfFileLeadsWithItsTask() {
        for (const auto& [sample, task] :
             {std::pair{"nuclei", "split"}, {"pebbles", "circles"}, {"organ", "segment"}}) {
            QCOMPARE(tasksFor(kindsOf({sampleSource(sample)})).front()->id, task);
        }
        QCOMPARE(tasksFor(scanAndMask_).front()->id, "measure");
        QCOMPARE(std::ranges::count(tasksFor({{"image", scan}}), "detections", &Task::id), 0);
    }

    void tellsOneMaskFromSeveralLabels() {
        const Geometry grid = gridOf({30, 20, 1});
        std::vector<std::uint8_t> values(600, 0);
        std::fill_n(values.begin(), 200, 255);
        Image labels = imageOf(grid, values);
        labels.content = Content::Labels;
        QCOMPARE(kindsOf({arraySource(labels)}).front().content, mask);
        std::fill_n(values.begin(), 100, 1);
        labels.channels = imageOf(grid, values).channels;
        QCOMPARE(kindsOf({arraySource(labels)}).front().content, several);
    }

    void aTaskTakesTheMaskThatWasOpenedWithItsScan() {
        QCOMPARE(fed("thickness", scanAndMask_).step("structure").mainInput(), "image2");
        QCOMPARE(fed("distance", scanAndMask_).step("smooth").mainInput(), "image2");
        const Step measure = fed("measure", {{"image", mask}, {"image2", scan}}).step("measure");
        QCOMPARE(measure.inputs.at("labels"), "image");
        QCOMPARE(measure.inputs.at("image"), "image2");
    }

    void aTypedLevelIsForTheScan() {
        QCOMPARE(fed("distance", scanAndMask_, "threshold.level=300").step("smooth").mainInput(),
                 "image");
        QCOMPARE(inputsOf(fed("margin", {{"image", scan}}, "target.level=90")), "image none");
    }

    void aMaskThatIsAddedLaterReplacesNoThreshold() {
        Pipeline pipeline = fed("split", {{"image", scan}});
        feedLaterMasks(pipeline, taskNamed("split"), {{"image", scan}}, scanAndMask_);
        QCOMPARE(pipeline.step("structure").mainInput(), "image");
    }

    void marginWaitsForItsMasks() {
        const Task& task = taskNamed("margin");
        SourceKinds sources{{"image", scan}};
        Pipeline pipeline = fed("margin", sources);
        QCOMPARE(inputsOf(pipeline), "none none");
        const auto adding = [&](const Ref& role, SourceKind::Content content) {
            const SourceKinds before = sources;
            sources.push_back({role, content});
            feedLaterMasks(pipeline, task, before, sources);
            return inputsOf(pipeline);
        };
        QCOMPARE(adding("image2", scan), "none none");
        QCOMPARE(adding("image3", mask), "image3 none");
        pipeline.connect("target", "labels", "image");
        QCOMPARE(adding("image4", mask), "image image4");
        forgetSource(pipeline, task, "image4");
        QCOMPARE(inputsOf(pipeline), "image none");
        QCOMPARE(inputsOf(fed("margin", {{"image", scan}, {"image2", several}})), "image2 image2");
    }

    void aWaitingTaskAsksAndIsSavedAsItIs() {
        Steps steps({}, {sampleSource("organ")}, "margin");
        feedMasks(steps.document().pipeline, taskNamed("margin"), {{"image", scan}});
        VERIFY_CONTAINS(steps.error(), "Open the mask of the target");
        const Document again = parseProject(formatProject({steps.document()}, "/"), "/").document;
        QVERIFY(again.pipeline == steps.document().pipeline);
    }
};

TEST_SUITE(OffersTest)
#include "offers_test.moc"
