#include "engine/catalog.h"
#include "engine/data/text.h"
#include "engine/graph/history.h"
#include "engine/tasks/task.h"
#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

Pipeline distanceTask() {
    return taskNamed("distance").pipeline;
}

QString wiring(const Pipeline& pipeline) {
    return QString::fromStdString(listed(pipeline.steps(), [](const Step& step) {
        return step.inputs.begin()->second + '>' + step.id;
    }));
}

Document atLevel(double level) {
    Document document{.pipeline = distanceTask()};
    document.pipeline.set("threshold", "level", level);
    return document;
}

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT

private slots:
    void removingAStepClosesTheGap() {
        Pipeline pipeline = distanceTask();
        pipeline.remove("smooth");
        QCOMPARE(wiring(pipeline), "image>threshold, threshold.mask>distance");
    }

    void anAddedStepFillsAGap() {
        Pipeline pipeline = distanceTask();
        pipeline.remove("threshold");
        QCOMPARE(wiring(pipeline), "image>smooth, >distance");
        pipeline.add(operationNamed("label"));
        QCOMPARE(wiring(pipeline), "image>smooth, image>label, label.mask>distance");
    }

    void rewiringReordersTheSteps() {
        Pipeline pipeline = distanceTask();
        QCOMPARE(pipeline.add(operationNamed("threshold")), "threshold2");
        QCOMPARE(pipeline.step("threshold2").label(), "Threshold 2");
        QCOMPARE(pipeline.step("threshold2").inputs.at("image"), "distance.distance");
        pipeline.connect("threshold2", "image", "image");
        pipeline.connect("smooth", "image", "threshold2.mask");
        QCOMPARE(wiring(pipeline), "image>threshold2, threshold2.mask>smooth, "
                                   "smooth.image>threshold, threshold.mask>distance");
    }

    void refusesLoopsAndWrongKinds() {
        Pipeline pipeline = distanceTask();
        VERIFY_CONTAINS(errorOf([&] { pipeline.connect("smooth", "image", "distance.distance"); }),
                        "its own result");
        VERIFY_CONTAINS(errorOf([&] { pipeline.connect("distance", "mask", "smooth.image"); }),
                        "cannot take");
        QVERIFY(pipeline == distanceTask());
        QCOMPARE(pipeline.candidates("threshold", operationNamed("threshold").inputs[0]),
                 std::vector<Ref>{"smooth.image"});
    }

    void parsesAssignments() {
        Pipeline pipeline = distanceTask();
        pipeline.set("threshold.level=-1.5e2");
        pipeline.set("threshold.keep=below");
        QVERIFY(pipeline.step("threshold").settings ==
                (Settings{{"level", -150.0}, {"keep", "below"}}));
        pipeline.set("threshold.level=auto");
        QVERIFY(!pipeline.step("threshold").settings.contains("level"));
    }

    void namesWhatIsWrongWithAnAssignment_data() {
        QTest::addColumn<QString>("message");
        QTest::newRow("level") << "STEP.KEY=VALUE";
        QTest::newRow("blur.sigma=1") << "the steps are: smooth, threshold, distance";
        QTest::newRow("smooth.width=1") << "its parameters are: sigma";
        QTest::newRow("smooth.sigma=-1") << "Smoothing must be a number from 0 up";
        QTest::newRow("smooth.sigma=1,5") << "not \"1,5\"";
        QTest::newRow("threshold.level=nan") << "Level must be a number";
        QTest::newRow("threshold.keep=both") << "one of above, below";
        QTest::newRow("distance.signed=2") << "true or false";
    }

    void namesWhatIsWrongWithAnAssignment() {
        QFETCH(const QString, message);
        VERIFY_CONTAINS(errorOf([] { distanceTask().set(QTest::currentDataTag()); }), message);
    }

    void undoesAndRedoes() {
        History history;
        history.record(atLevel(1), "one");
        history.record(atLevel(2), "two");
        QVERIFY(!history.record(atLevel(2), "same"));
        history.undo();
        QVERIFY(history.current() == atLevel(1));
        QCOMPARE(history.redoLabel(), "two");
        history.redo();
        QVERIFY(history.current() == atLevel(2));
        history.undo();
        history.record(atLevel(3), "three");
        QVERIFY(!history.canRedo());
    }

    void aGestureIsOneStep() {
        History history;
        history.record(atLevel(0), "open");
        history.beginGesture();
        for (int level = 1; level <= 200; ++level) {
            history.record(atLevel(level), "drag");
        }
        history.endGesture();
        history.beginGesture();
        history.record(atLevel(7), "there");
        history.record(atLevel(200), "and back");
        history.endGesture();
        QCOMPARE(history.undoLabel(), "drag");
        history.undo();
        QVERIFY(history.current() == atLevel(0));
    }

    void snapshotsShareUnchangedItems() {
        const Document before{.items = Items(std::vector<Item>(5000))};
        Document after = before;
        after.items.replace(7, {.edits = {{.step = "paint"}}});
        QVERIFY(!(after == before));
        QVERIFY(before.items[7].edits.empty());
        QCOMPARE(&after.items[8], &before.items[8]);
    }
};

TEST_SUITE(DocumentTest)
#include "document_test.moc"
