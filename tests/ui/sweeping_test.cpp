#include "engine/tuning/examples.h"
#include "tests/support/measurer.h"
#include "ui/tuning/sweep_plot.h"
#include "ui/tuning/sweeper.h"
#include "ui/tuning/tune_panel.h"

#include <QAbstractButton>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

using SweepState = ui::Sweeper::State;

class Tuner : public Measurer {
public:
    using Measurer::Measurer;

    const ui::Sweeper& sweeper() { return window().findChild<ui::TunePanel*>()->sweeper(); }
    const Sweep& finishedSweep() {
        settle();
        if (!QTest::qWaitFor([&] { return sweeper().state() != SweepState::Running; }, 120'000) ||
            sweeper().state() != SweepState::Finished) {
            throw std::runtime_error("The sweep did not finish: " +
                                     text("tune.status").toStdString());
        }
        return sweeper().sweep();
    }
    Examples examples() const { return examplesOf(session().document().item(), {}); }
};

} // namespace

class SweepingTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void findsAllObjectsFromAFewMarks() {
        const Geometry grid{.size = {300, 200, 1}};
        const std::vector<Disc> discs = jitteredDiscs(grid, 50, {11, 19}, 2);
        Tuner driver(device(), "circles", {imageOf(grid, asBytes(paintDiscs(grid, discs)))});
        driver.type("circles.max-radius.field", "6");
        driver.type("circles.sensitivity.field", "0.02");
        QCOMPARE(driver.figure("count.count"), 0.0);
        driver.press(Qt::Key_T);
        QVERIFY(!driver.finishedSweep().best() && !driver.find("tune.best")->isEnabled());

        driver.click("tool.mark");
        for (const int i : {0, 1, 6, 20, 20}) {
            driver.clickOn(discs[i].centre);
        }
        driver.dragOver(discs[7].centre - Vec3{discs[7].radius},
                        discs[7].centre + Vec3{discs[7].radius});
        driver.click("tool.exampleRegion");
        driver.dragOver({1, 1}, {100, 100});
        QVERIFY(driver.examples().marks.size() == 4 && driver.examples().region);
        COMPARE_NEAR(driver.examples().marks.back().radius, discs[7].radius, 1.5);
        QCOMPARE(driver.finishedSweep().cells.size(), 256);
        driver.click("tune.best");
        QCOMPARE(driver.figure("count.count"), 24.0);
        VERIFY_CONTAINS(driver.text("tune.status"), "Best F1: 1, at maximum radius");
        Driver::keepScreenshot("tuned circles");

        // Taking a setting does not start it anew, and is one step to undo.
        auto* plot = driver.find<ui::SweepPlot>("tune.plot");
        QTest::mouseClick(plot, Qt::LeftButton, {}, plot->centreOf(17).toPoint());
        driver.settle();
        QCOMPARE(driver.session().document().pipeline.step("circles").settings.at("sensitivity"),
                 ParamValue(0.07));
        QVERIFY(driver.figure("count.count") == 0 &&
                driver.sweeper().state() == SweepState::Finished);
        driver.trigger("action.undo");
        QCOMPARE(driver.figure("count.count"), 24.0);

        Driver::whenAskedForAPath(driver.pathOf("sweep.csv"));
        driver.click("tune.export");
        QCOMPARE(readBytes(driver.pathOf("sweep.csv").toStdString()).count('\n'), 257);
        const std::string project = driver.exportAs("save", "tuned.voxcal");
        QCOMPARE(examplesOf(readProject(project).document.item(), {}).marks.size(), 4);
    }

    void plotsAnyNumberAndStops() {
        const Geometry grid = gridOf({60, 40, 1});
        Tuner driver(device(), "split", {maskWhere(grid, [](const Vec3& at) {
                         return std::min(length(at - Vec3{22, 20}), length(at - Vec3{38, 20})) < 10;
                     })});
        driver.trigger("action.tune");
        driver.type("tune.across.from", "1");
        driver.type("tune.across.to", "7.2");
        const Sweep sweep = driver.finishedSweep();
        QVERIFY(sweep.axes.size() == 1 && sweep.valueOf(1, 0) == ParamValue(1.2));
        QVERIFY(sweep.numberAt(0, "count") == 2 && sweep.numberAt(31, "count") == 1);
        Driver::keepScreenshot("stability");

        writeBytes(driver.pathOf("true.csv").toStdString(), "x,y\n22,20\n38,20\n");
        Driver::whenAskedForAPath(driver.pathOf("true.csv"));
        driver.click("tune.load");
        QCOMPARE(driver.finishedSweep().numberAt(0, "f1"), 1.0);
        emit driver.find<QAbstractButton>("tune.clear")->clicked();
        QCOMPARE(driver.sweeper().state(), SweepState::Running);
        driver.click("tune.stop");
        QVERIFY(driver.sweeper().state() == SweepState::Stopped && driver.examples().marks.empty());
        driver.click("tune.stop");
        QVERIFY(!driver.finishedSweep().best());
        driver.trigger("action.close");
        QCOMPARE(driver.sweeper().state(), SweepState::Off);
    }

    void tunesADetectorOnItsTruth() {
        Tuner driver(device(), "view", {});
        driver.trigger("action.task.detections");
        const double before = driver.number("evaluate", 2);
        driver.trigger("action.tune");
        const Sweep sweep = driver.finishedSweep();
        driver.click("tune.best");
        QCOMPARE(driver.number("evaluate", 2), sweep.numberAt(sweep.best().value_or(0), "f1"));
        QCOMPARE_GT(driver.number("evaluate", 2), before);
        Driver::keepScreenshot("tuned detections");
        driver.click("evaluate.remove");
        QVERIFY(!driver.finishedSweep().best());
        driver.click("nms.remove");
        VERIFY_CONTAINS(driver.text("tune.status"), "nothing to vary");
        driver.trigger("action.undo");
        QCOMPARE(driver.finishedSweep().axes.size(), 2);
    }
};

TEST_SUITE(SweepingTest)
#include "sweeping_test.moc"
