#include "tests/support/measurer.h"

#include <QAction>
#include <QInputDialog>
#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class LearningTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({120, 90, 1});

    Image discsAt(const std::vector<Disc>& discs) const {
        return imageOf(grid_, asBytes(paintDiscs(grid_, discs, {.blur = 0.7})));
    }

    static bool isYellowish(const QColor& colour) { return colour.red() > colour.blue() + 30; }

private slots:
    void initTestCase() { openDevice(); }

    void learnsFromStrokesAndCarriesOn() {
        Measurer driver(device(), "classify", {discsAt({{{30, 30, 0}, 16}, {{85, 55, 0}, 16}})});
        VERIFY_CONTAINS(driver.window().banner().text(), "Paint a few strokes");
        QVERIFY(!driver.window().banner().property("isError").toBool());
        driver.dragOver({50, 10}, {55, 80});
        driver.dragOver({10, 70}, {110, 15});
        driver.dragOver({12, 10}, {12, 50});
        driver.dragOver({10, 48}, {50, 48});
        driver.click("class.2");
        driver.dragOver({16, 30}, {44, 30});
        COMPARE_NEAR(driver.figure("classify.class_2_objects_area"), 1608, 240);
        QVERIFY(isYellowish(driver.axialAt({88, 58, 0})));
        QVERIFY(!isYellowish(driver.axialAt({30, 78, 0})));
        Driver::keepScreenshot("classify");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        VERIFY_CONTAINS(driver.window().banner().text(), "Paint a few strokes");
        driver.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);

        driver.open({driver.write("next.nrrd", discsAt({{{60, 45, 0}, 16}}))});
        QCOMPARE(driver.session().document().items.size(), 2U);
        const double area = driver.figure("classify.class_2_objects_area");
        COMPARE_NEAR(area, 804, 120);
        Driver::whenAskedForAPath(driver.pathOf("mine"));
        driver.click("classify.model.save");

        Driver::whenAsked([](QWidget& dialog) {
            dynamic_cast<QInputDialog&>(dialog).setTextValue("Debris");
            dynamic_cast<QInputDialog&>(dialog).accept();
        });
        driver.click("class.add");
        driver.dragOver({50, 45}, {70, 45});
        QCOMPARE_GT(driver.figure("classify.class_3_debris_area"), 50);
        Driver::whenAskedForAPath(driver.pathOf("mine.voxmodel"));
        driver.click("classify.model.open");
        VERIFY_CONTAINS(driver.text("classify.model"), "mine.voxmodel");
        QCOMPARE(driver.figure("classify.class_2_objects_area"), area);
        QVERIFY(!driver.find<QAction>("action.class-brush")->isEnabled());
    }

    void anAddedImageJoinsBeforeAnyStroke() {
        Measurer driver(device(), "classify", {discsAt({{{30, 30, 0}, 16}})});
        Driver::whenAskedForAPath(driver.write("next.nrrd", discsAt({})));
        driver.click("class.image");
        QCOMPARE(driver.session().document().items.size(), 2U);
    }

    void cellsGrowFromTheirNuclei() {
        Image image = discsAt({{{36, 45, 0}, 9}, {{84, 45, 0}, 9}});
        image.channels.push_back(discsAt({{{36, 45, 0}, 22}, {{84, 45, 0}, 22}}).channels.front());
        Measurer driver(device(), "view", {discsAt({})});
        QVERIFY(driver.window().findChild<QWidget*>("offer.cells") == nullptr);
        driver.open({driver.write("two.ome.tif", image)});
        driver.click("offer.cells");
        const std::vector<double> areas =
            Steps(device(), std::vector{arraySource(image)}, "cells").column("volume");
        QCOMPARE(areas.size(), 2U);
        COMPARE_NEAR(areas[0], std::numbers::pi * 23 * 23, 200);
        driver.click("tool.erase");
        driver.clickOn({84, 62});
        QCOMPARE(driver.figure("watershed.count"), 1.0);
    }

    void countsAndCorrectsNuclei() {
        Measurer driver(device(), "nuclei",
                        {discsAt({{{30, 30, 0}, 11}, {{50, 33, 0}, 11}, {{90, 60, 0}, 12}})});
        QCOMPARE(driver.figure("nuclei.count"), 3.0);
        driver.click("tool.erase");
        driver.clickOn({90, 60});
        QCOMPARE(driver.figure("nuclei.count"), 2.0);
        driver.type("nuclei.probability.field", "1");
        QCOMPARE(driver.figure("nuclei.count"), 0.0);
    }
};

TEST_SUITE(LearningTest)
#include "learning_test.moc"
