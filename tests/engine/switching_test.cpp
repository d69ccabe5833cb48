#include "engine/graph/placing.h"
#include "engine/project/project.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// A change of task loses nothing.
class SwitchingTest : public QObject {
    Q_OBJECT

    const SourceKinds kinds_{{"image", SourceKind::Micrograph}};

    static Document sampleUnder(const char* task) {
        return documentFor(task, Items({{{sampleSource("nuclei")}}}));
    }
    void goTo(Document& document, const std::string& task) const {
        switchTask(document, taskNamed(task), kinds_);
    }

private slots:
    void everyTaskComesBackAsItWasLeftAlsoFromAFile() {
        for (const Task& home : tasks()) {
            Document before = sampleUnder(home.id.c_str());
            const std::string added = insertStep(before.pipeline, operationNamed("median"));
            before.pipeline.set(added, "radius", 2.0);
            before.pipeline.rename(added, "Despeckle");
            before.pipeline.add(operationNamed("region"));
            before.styles[added + ".image"].opacity = 0.25;
            before.changeItem(
                [](Item& item) { item.edits = {{"region", "rectangle", {{1, 1, 0}, {9, 9, 0}}}}; });
            Document document = before;
            for (const Task& other : tasks()) {
                goTo(document, other.id);
            }
            document = parseProject(formatProject({document}, "/"), "/").document;
            goTo(document, home.id);
            QVERIFY2(document.pipeline == before.pipeline, home.id.c_str());
            QVERIFY2(document.styles == before.styles, home.id.c_str());
            QVERIFY2(document.item().edits == before.item().edits, home.id.c_str());
        }
    }

    void landmarksOutlastAVisitToAnotherTask() {
        const Geometry grid = gridOf({60, 40, 1});
        Steps steps(
            {},
            {arraySource(ballMask(grid, {15, 20}, 4)), arraySource(ballMask(grid, {40, 20}, 9))},
            "margin");
        Document& document = steps.document();
        feedMasks(document.pipeline, taskNamed("margin"),
                  {{"image", SourceKind::Mask}, {"image2", SourceKind::Mask}});
        insertStep(document.pipeline, operationNamed("align"));
        steps.edit({"align", "landmark", {{40, 20, 0}, {15, 20, 0}}});
        const double aligned = steps.number("min");
        COMPARE_NEAR(aligned, 5, 1);
        goTo(document, "label");
        goTo(document, "margin");
        QCOMPARE(steps.number("min"), aligned);
    }

    void aMaskOfOnesOwnGoesAlongToANewTask() {
        Document document = sampleUnder("thickness");
        insertStep(document.pipeline, operationNamed("fill"));
        document.pipeline.set("structure.level=77");
        goTo(document, "split");
        QCOMPARE(document.pipeline.step("split").mainInput(), "fill.mask");
        QCOMPARE(std::get<double>(document.pipeline.step("structure").settings.at("level")), 77.0);
        restartTask(document, kinds_);
        QVERIFY(document.pipeline == taskNamed("split").pipeline);
        goTo(document, "thickness");
        QVERIFY(document.pipeline.has("fill"));
    }

    void anotherImageTakesOnlyTheCurrentTasksSteps() {
        Document document = sampleUnder("thickness");
        insertStep(document.pipeline, operationNamed("median"));
        goTo(document, "circles");
        document = documentOn({{sampleSource("cells")}}, kinds_, document);
        goTo(document, "thickness");
        QVERIFY(!document.pipeline.has("median"));
    }

    void anotherTasksCorrectionsDoNotApply() {
        Steps steps({}, {sampleSource("nuclei")}, "split");
        const double all = steps.number("count");
        const Vec3 centre = std::get<ShapesPtr>(steps.value("measure.objects"))->centres.at(0);
        steps.edit({"split", "delete", {centre}});
        QCOMPARE(steps.number("count"), all - 1);
        goTo(steps.document(), "view");
        steps.add("structure").add("split");
        QCOMPARE(steps.number("count"), all);
    }
};

TEST_SUITE(SwitchingTest)
#include "switching_test.moc"
