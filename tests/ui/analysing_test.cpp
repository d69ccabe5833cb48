#include "tests/support/measurer.h"
#include "ui/widgets/gate_plot.h"

#include <QSlider>
#include <QTableView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class AnalysingTest : public DeviceSuite {
    Q_OBJECT

    /// In a row, with radii of 4, 6, ... 14, each darker than the last.
    static Image discs() {
        const Geometry grid = gridOf({260, 60, 1});
        std::vector<Disc> all(6);
        for (int i = 0; i < 6; ++i) {
            all[i] = {{30.0 + 40 * i, 30, 0}, 4.0 + 2 * i, static_cast<float>(240 - 10 * i)};
        }
        return imageOf(grid, asBytes(paintDiscs(grid, all, {.noise = 2, .blur = 0.3})));
    }

    static int rowsIn(const Driver& driver) {
        return driver.find<QTableView>("objects.table")->model()->rowCount();
    }

    static void showSample(Driver& driver, const std::string& task) {
        const Task& own = taskNamed(task);
        Item item;
        item.addSource(sampleSource(own.samples.front()));
        driver.session().edit("", [&](Document& all) { all = documentFor(task, Items({item})); });
        driver.settle();
    }

private slots:
    void initTestCase() { openDevice(); }

    void aDraggedRangeBecomesAFilterThatFollowsTheNextDrag() {
        const Measurer user(device(), "split", {discs()});
        user.choose("plot.across", "volume");
        auto* plot = user.find<ui::GatePlot>("objects.plot");
        const auto at = [&](double area) {
            return QPoint(qRound(plot->pixelOf(area).x()), plot->height() / 2);
        };
        Driver::drag(plot, Qt::LeftButton, at(150), at(530));
        user.settle();
        QCOMPARE(user.text("plot.hint"), "3 selected");
        user.click("plot.keep");
        QCOMPARE(rowsIn(user), 3);
        QCOMPARE(user.text("result.filter.removed"), "3");
        const auto all = std::get<ShapesPtr>(user.session().preview()->outputOf("measure.objects"));
        std::vector<double> areas = all->table.find("volume")->values;
        std::ranges::sort(areas);
        COMPARE_NEAR(user.figure("filter.mean_volume"), (areas[2] + areas[3] + areas[4]) / 3, 0.1);
        QVERIFY(user.session().preview()->steps.at("measure").numbers.empty());
        Driver::drag(plot, Qt::LeftButton, at(150), at(380));
        user.settle();
        QCOMPARE(rowsIn(user), 1);
        QCOMPARE_LT(user.axialAt({150, 30, 0}).saturation(), 10);
        QCOMPARE_GT(user.axialAt({190, 30, 0}).saturation(), 30);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(rowsIn(user), 3);
    }

    void circlesAreFilteredToo() {
        const Measurer user(device(), "circles", {discs()});
        user.type("circles.min-radius.field", "3");
        QCOMPARE(rowsIn(user), 6);
        auto* plot = user.find<ui::GatePlot>("objects.plot");
        Driver::drag(plot, Qt::LeftButton, plot->pixelOf(22).toPoint(),
                     plot->pixelOf(30).toPoint());
        user.click("plot.remove");
        QCOMPARE(rowsIn(user), 4);
    }

    void aLassoBecomesAClass() {
        const Measurer user(device(), "split", {discs()});
        user.choose("plot.across", "volume");
        user.choose("plot.upwards", "mean");
        auto* plot = user.find<ui::GatePlot>("objects.plot");
        QTest::mousePress(plot, Qt::LeftButton, {}, plot->pixelOf(250, 211).toPoint());
        for (const auto& [area, mean] : {std::pair(530, 211), {530, 185}, {250, 185}}) {
            QTest::mouseMove(plot, plot->pixelOf(area, mean).toPoint());
        }
        QTest::mouseRelease(plot, Qt::LeftButton);
        user.settle();
        QCOMPARE(user.text("plot.hint"), "2 selected");
        user.click("plot.classify");
        QCOMPARE(rowsIn(user), 6);
        QCOMPARE(user.number("group", 0), 2);
    }

    void severalObjectsAreDeletedAtOnce() {
        const Measurer user(device(), "split", {discs()});
        QCOMPARE(rowsIn(user), 6);
        user.clickOn({70, 30, 0});
        for (const double x : {150, 230}) {
            QTest::mouseClick(user.find("view.axial"), Qt::LeftButton, Qt::ShiftModifier,
                              user.pixelAt({x, 30, 0}));
        }
        user.settle();
        QCOMPARE(user.text("plot.hint"), "3 selected");
        user.press(Qt::Key_Delete);
        QCOMPARE(rowsIn(user), 3);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(rowsIn(user), 6);
    }

    void boneIsMeasuredWithinADrawnCircle() {
        const Geometry grid = gridOf({60, 60, 20});
        const Measurer user(device(), "bone", {maskWhere(grid, [](const Vec3& at) {
                                return at[0] < 30 && std::fmod(at[1], 10) < 4;
                            })});
        COMPARE_NEAR(user.number("bone", 0), 0.2, 1e-9);
        user.click("tool.circle");
        user.dragOver({14, 30, 10}, {27, 30, 10});
        COMPARE_NEAR(user.number("bone", 0), 0.4, 0.04);
    }

    void aTrackIsCutAndLinkedByHand() {
        Measurer user(device());
        showSample(user, "track");
        const double tracks = user.number("track", 0);
        const auto firstCell = [&] {
            const auto cells =
                std::get<ShapesPtr>(user.session().preview()->outputOf("track.objects"));
            return cells->grid.positionOf(
                std::ranges::min(cells->centres, {}, [](const Vec3& own) { return length(own); }));
        };
        const Vec3 before = firstCell();
        user.find<QSlider>("time.slider")->setValue(1);
        user.settle();
        const Vec3 after = firstCell();
        user.click("tool.unlink");
        user.clickOn(after);
        QCOMPARE(user.number("track", 0), tracks + 1);
        user.click("tool.link");
        user.dragOver(before - Vec3{3, 3, 0}, after + Vec3{3, 3, 0});
        QCOMPARE(user.number("track", 0), tracks);
        const auto all = std::get<TablePtr>(user.session().preview()->outputOf("track.rows"));
        user.choose("objects.tables", "track.rows");
        QCOMPARE(readBytes(user.exportAs("exportObjects.times", "all.csv")).count('\n'),
                 all->rows() + 1);
    }

    void speedsAreInTheTimeOfTheFile() {
        Measurer user(device());
        const auto frameAt = [](int time) {
            Mask spot(std::size_t{40} * 20);
            std::fill_n(spot.begin() + 405 + std::ptrdiff_t{3} * time, 3, 1);
            return imageOf(gridOf({40, 20, 1}), spot);
        };
        const QString path = user.pathOf("lapse.tif");
        io::writeTimeLapse(path.toStdString(), {3, frameAt, TimeStamps::every(75, 3)});
        user.openAsItself({path});
        VERIFY_CONTAINS(user.text("source.facts"), "3 time points, 1 min 15 s apart");
        user.find<QSlider>("time.slider")->setValue(2);
        QTRY_COMPARE(user.text("time.label"), "Time 2 / 2 (2 min 30 s)");
        user.session().edit("", [](Document& document) {
            for (const char* id : {"nonzero", "components", "measure", "track"}) {
                document.pipeline.add(operationNamed(id));
            }
        });
        user.settle();
        QCOMPARE(user.number("track", 2), 3 / 75.0);
        user.type("track.interval.field", "2");
        QCOMPARE(user.number("track", 2), 1.5);
        // Two seconds must not become two minutes.
        user.choose("track.time-unit", "min");
        QCOMPARE(user.number("track", 2), 2.4);
    }

    void everyRecipeRunsOnItsSample() {
        Measurer user(device());
        for (const std::string id : {"bone", "track", "skeleton", "noisy", "uneven", "shapes",
                                     "children", "rings", "seeded", "colocalise", "vessel"}) {
            showSample(user, id);
            if (id == "track") {
                user.find<QSlider>("time.slider")->setValue(14);
                user.settle();
            }
            for (const auto& [step, outcome] : user.session().preview()->steps) {
                QVERIFY2(outcome.error.empty() || step == "vessel", outcome.error.c_str());
            }
            Driver::keepScreenshot(QString::fromStdString("task " + id));
        }
    }
};

TEST_SUITE(AnalysingTest)
#include "analysing_test.moc"
