#include "tests/support/measurer.h"
#include "ui/panels/results_strip.h"
#include "ui/session/object_selection.h"

#include <QHeaderView>
#include <QSlider>
#include <QTableView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class MeasuringTest : public DeviceSuite {
    Q_OBJECT

    const Geometry volume_ = gridOf({49, 49, 25}, {1, 1, 2});

private slots:
    void initTestCase() { openDevice(); }

    void checksAMargin() {
        Measurer driver(device(), "margin",
                        {ballMask(volume_, {31, 24, 24}, 10), ballMask(volume_, {24, 24, 24}, 19)});
        QCOMPARE(driver.window().size(), QSize(1100, 720));
        COMPARE_NEAR(driver.figure("margin.min"), 1.5, 1);
        const double coveredAtFive = driver.figure("margin.covered");
        COMPARE_NEAR(coveredAtFive, 0.6, 0.15);
        VERIFY_CONTAINS(ui::numbersAsText(*driver.session().preview()), "Voxel z: 2 mm");
        QVERIFY(isGreenish(driver.axialAt({19, 27, 24})));
        QVERIFY(isReddish(driver.axialAt({44.5, 28, 24})));
        QVERIFY(isBluish(driver.axialAt({25, 26, 24})));
        const int blueAtFive = driver.pixelsIn3d(isBluish);
        const int redAtFive = driver.pixelsIn3d(isReddish);

        auto* slider = driver.find<QSlider>("margin.required");
        Driver::drag(slider, Qt::LeftButton, {slider->width() / 4, 8}, {slider->width() - 1, 8});
        driver.settle();
        QCOMPARE(driver.figure("margin.covered"), 0.0);
        QCOMPARE_GT(driver.pixelsIn3d(isReddish), redAtFive + 30);
        QCOMPARE_LT(driver.pixelsIn3d(isBluish), blueAtFive);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.figure("margin.covered"), coveredAtFive);

        driver.click("tool.worst");
        const std::vector<Vec3> worst =
            firstLineOf(driver.session().preview()->outputOf("margin.worst"));
        QCOMPARE(driver.views().crosshair(), volume_.positionOf(worst.front()));
        QCOMPARE_GT(worst.front()[0], 38);
        QCOMPARE_LT(colourDifference(driver.axialAt(driver.views().crosshair()), Qt::white), 10);
        Driver::keepScreenshot("margin");

        const Image map = io::readImage(driver.exportAs("exportObjects.map", "map.nrrd")).image;
        COMPARE_NEAR(map.channels[0]->valueAt(linearIndex(volume_.size, {24, 24, 12})), 18, 1);
        QVERIFY(readBytes(driver.exportAs("exportObjects.chart", "bars.csv"))
                    .startsWith("from,to,voxels"));
        VERIFY_CONTAINS(QString(readBytes(driver.exportAs("exportObjects.numbers", "numbers.csv"))),
                        ",margin.required,");
        QVERIFY(!QImage(driver.exportAs("exportObjects.figure", "figure.png").c_str()).isNull());
    }

    void alignsTheZoneByLandmarks() {
        const Geometry grid = gridOf({120, 80, 1});
        const auto box = [&](double left, double top, double border) {
            return maskWhere(grid, [=](const Vec3& at) {
                return std::abs(at[0] - left - 15) <= 15 + border &&
                       std::abs(at[1] - top - 10) <= 10 + border;
            });
        };
        Measurer driver(device(), "margin", {box(20, 20, 0), box(70, 40, 6)});
        VERIFY_CONTAINS(driver.window().banner().text(), "do not overlap");
        driver.click("tool.landmark");
        driver.clickOn({70, 40});
        driver.clickOn({20, 20});
        VERIFY_CONTAINS(driver.window().banner().text(), "rotation is not fixed");
        driver.dragOver({52, 40}, {50, 40}); // The zone has moved, and this pair is 2 off.
        QCOMPARE(driver.figure("align.pairs"), 2.0);
        COMPARE_NEAR(driver.figure("align.residual"), 0.85, 0.3);
        Driver::keepScreenshot("landmarks");
        driver.press(Qt::Key_Delete);
        QCOMPARE(driver.figure("align.residual"), 0.0);
        QCOMPARE(driver.figure("margin.min"), 6.0);
    }

    void landmarksAlignEveryMeasurementOfTheMask() {
        const Geometry grid = gridOf({120, 80, 1});
        Measurer driver(device(), "margin",
                        {ballMask(grid, {30, 40}, 10), ballMask(grid, {80, 40}, 10)});
        driver.trigger("add.compare");
        driver.click("tool.landmark");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(!driver.find<QAction>("action.landmark")->isChecked());
        driver.click("tool.landmark");
        driver.dragOver({80, 40}, {30, 40});
        QCOMPARE_GT(driver.figure("compare.dice"), 0.9);
        QCOMPARE_GT(driver.figure("margin.min"), -1.5);
    }

    void landmarksShowTheScanThatIsAskedFor() {
        const Geometry grid = gridOf({120, 80, 1});
        const auto scan = [&](double x) {
            return imageOf(grid, paintDiscs(grid, {{{x, 40}, 12}}));
        };
        Measurer driver(device(), "margin", {scan(30), scan(90)});
        driver.choose("target.input.labels", "image");
        driver.choose("zone.input.labels", "image2");
        driver.press(Qt::Key_S);
        const QColor ground = driver.axialAt({60, 70});
        driver.press(Qt::Key_S);
        for (const char* layer : {"Zone outline", "Required shell", "Margin"}) {
            driver.toggleLayer(layer);
        }
        driver.click("tool.landmark");
        driver.settle();
        const QSize viewSize = driver.find("view.axial")->size();
        const auto isBright = [&](double x) {
            return driver.axialAt({x + 5, 45}).green() > ground.green() + 80;
        };
        QVERIFY(isBright(90) && !isBright(30));
        driver.clickOn({90, 40});
        QVERIFY(isBright(30) && !isBright(90));
        driver.clickOn({30, 40});
        QVERIFY(isBright(30) && !isBright(90));
        QCOMPARE(driver.find("view.axial")->size(), viewSize);
    }

    void regionsMeasureTheImageAndGoOneByOne() {
        const Geometry grid{.size = {300, 160, 1}};
        Measurer driver(device(), "split",
                        {imageOf(grid, asBytes(paintDiscs(grid, {{{50, 50}, 25}})))});
        driver.trigger("add.region");
        QVERIFY(!driver.find<QAction>("action.merge")->isEnabled());
        driver.click("tool.rectangle");
        driver.dragOver({40, 40}, {60, 60});
        driver.dragOver({140, 40}, {160, 60});
        COMPARE_NEAR(driver.figure("region.region_1_mean"), 180, 3);
        QTest::mouseClick(driver.find<QTableView>("objects.table")->viewport(), Qt::LeftButton, {},
                          {20, 8});
        driver.press(Qt::Key_Delete);
        COMPARE_NEAR(driver.figure("region.region_1_mean"), 60, 3);
    }

    void mapsThickness() {
        Measurer driver(device(), "thickness", {maskWhere(volume_, [](const Vec3& at) {
                            return std::abs(at[0] - 10) < 2 || std::abs(at[0] - 34) < 8;
                        })});
        QCOMPARE(driver.text("result.thickness.max"), "16 mm");
        QCOMPARE(driver.figure("thickness.mean"), 14.0);
        QVERIFY(isBluish(driver.axialAt({10, 14, 24})));
        QCOMPARE_GT(driver.axialAt({34, 14, 24}).green(), 180);
        QCOMPARE(driver.pixelsIn3d(isReddish), 0);
        driver.type("thickness.limit.field", "5");
        COMPARE_NEAR(driver.figure("thickness.thin_fraction"), 1.0 / 6, 1e-4);
        QVERIFY(isReddish(driver.axialAt({10, 14, 24})));
        QCOMPARE_GT(driver.pixelsIn3d(isReddish), 30);
        Driver::keepScreenshot("thickness");
        VERIFY_CONTAINS(QString(readBytes(driver.exportAs("exportObjects.chart", "bars.csv"))),
                        "\n4,5,3675,mm\n");
        const Image map = io::readImage(driver.exportAs("exportObjects.map", "map.nrrd")).image;
        QCOMPARE(std::ranges::max(valuesOf<float>(map)), 16.0F);
        driver.click("thickness.invert");
        COMPARE_NEAR(driver.figure("thickness.volume_fraction"), 31.0 / 49, 1e-4);
    }

    void splitsAndCorrects() {
        const Geometry grid{.size = {300, 160, 1}};
        Measurer driver(device(), "split",
                        {imageOf(grid, asBytes(paintDiscs(grid, {{{50, 50}, 25},
                                                                 {{92, 50}, 25},
                                                                 {{128, 60}, 20},
                                                                 {{230, 60}, 36},
                                                                 {{100, 125}, 12}})))});
        QCOMPARE(driver.figure("split.count"), 5.0);
        QCOMPARE_GT(colourDifference(driver.axialAt({60, 50}), driver.axialAt({82, 50})), 20);

        auto* table = driver.find<QTableView>("objects.table");
        QCOMPARE(table->model()->headerData(3, Qt::Horizontal).toString(),
                 "Equivalent\ndiameter, px");
        driver.clickOn({100, 125});
        QCOMPARE(table->selectionModel()->selectedRows().value(0).data().toString(), "5");
        QTest::mouseClick(table->horizontalHeader()->viewport(), Qt::LeftButton, {},
                          {table->columnViewportPosition(1) + 20, 8});
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          {20, table->rowViewportPosition(1) + 8});
        driver.settle();
        COMPARE_NEAR(length(driver.views().crosshair() - Vec3{129, 60}), 0, 2);
        driver.press(Qt::Key_Delete);
        QCOMPARE(driver.figure("split.count"), 4.0);

        driver.click("tool.merge");
        driver.dragOver({50, 50}, {50, 120});
        VERIFY_CONTAINS(driver.window().banner().text(), "drag from one to the other");
        driver.dragOver({50, 50}, {92, 50});
        QCOMPARE(driver.figure("split.count"), 3.0);
        driver.click("tool.cut");
        driver.dragOver({230, 10}, {230, 110});
        driver.click("tool.erase");
        driver.clickOn({100, 125});
        QCOMPARE(driver.figure("split.count"), 3.0);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        driver.type("structure.level.field", "125");
        QCOMPARE(driver.figure("split.count"), 4.0);

        driver.choose("measure.colour.names", "Area");
        QVERIFY(isBluish(driver.axialAt({100, 125})) || driver.axialAt({100, 125}).green() < 60);
        QCOMPARE_GT(driver.axialAt({50, 50}).green(), 200);
        Driver::keepScreenshot("split");
        const QByteArray rows = readBytes(driver.exportAs("exportObjects.table", "objects.csv"));
        QVERIFY(rows.startsWith("label,voxels,volume,"));
        QCOMPARE(rows.count('\n'), 5);
        const Image labels =
            io::readImage(driver.exportAs("exportObjects.labels", "labels.nrrd")).image;
        const std::vector<int> values = valuesOf<int>(labels);
        QCOMPARE(std::set(values.begin(), values.end()).size(), 5U); // With the background.

        const std::string project = driver.exportAs("saveAs", "work.voxcal");
        driver.trigger("action.close");
        driver.open({project.c_str()});
        QCOMPARE(readBytes(driver.exportAs("exportObjects.table", "again.csv")), rows);
    }

    void measuresARegionALineAndEveryTimePoint() {
        Measurer driver(device(), "view", {glowAt({24, 20, 24})});
        driver.trigger("add.region");
        driver.click("tool.rectangle");
        driver.dragOver({22.5, 18.5, 24}, {25.5, 21.5, 24});
        COMPARE_NEAR(driver.figure("region.region_1_mean"), 200 - 8 * 4 * (1 + std::sqrt(2.0)) / 9,
                     0.5);
        driver.trigger("add.profile");
        driver.press(Qt::Key_2);
        driver.dragOver({4, 20, 24}, {24, 20, 24});
        COMPARE_NEAR(driver.figure("profile.line_min"), 40, 3);
        COMPARE_NEAR(driver.figure("profile.line_max"), 200, 3);
        Driver::keepScreenshot("profile");
        QVERIFY(readBytes(driver.exportAs("exportObjects.chart", "line.csv"))
                    .startsWith("distance,value"));

        driver.trigger("action.task.split");
        driver.session().forgetHistory();
        driver.session().guardOpeningsWith([](bool) { return true; });
        driver.open({referencePath("files/growing.nii").c_str()});
        const QByteArray rows = readBytes(driver.exportAs("exportTable.objectTimes", "times.csv"));
        QVERIFY(rows.startsWith("time,status,label,voxels") && rows.contains("\n2,ok,1,27,"));
    }
};

TEST_SUITE(MeasuringTest)
#include "measuring_test.moc"
