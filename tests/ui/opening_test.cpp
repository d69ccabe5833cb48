#include "tests/support/driver.h"

#include "engine/objects/rulers.h"
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

QString reference(const std::string& name) {
    return referencePath("files/" + name).c_str();
}

void typeInto(QWidget& dialog, const QString& name, const QString& text) {
    auto* field = dialog.findChild<QLineEdit*>("calibration." + name);
    field->selectAll();
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
}

} // namespace

/// Files of every kind in the window: how they look, and what can be done with them.
class OpeningTest : public DeviceSuite {
    Q_OBJECT

    static void view(Driver& driver, const QStringList& paths) {
        driver.window().opener().open(paths, documentFor("view"));
        driver.settle();
        driver.views().showCrosshair(false);
    }

private slots:
    void initTestCase() { openDevice(); }
    void cleanup() { QLocale::setDefault(QLocale::c()); }

    void channelsAddUpAndOneIsMeasuredAtAnyTime() {
        Driver driver(device());
        Image image = imageOf({.size = {3, 1, 1}}, Mask{200, 200, 0});
        image.channels.push_back(imageOf({.size = {3, 1, 1}}, Mask{0, 90, 90}).channels[0]);
        view(driver, {driver.write("two.nrrd", image)});
        QCOMPARE_LE(
            colourDifference(driver.colourAt("view.axial", {-0.3, 0, 0}), QColor(0x35, 0xf0, 0x6a)),
            2);
        QCOMPARE_LE(
            colourDifference(driver.colourAt("view.axial", {2.3, 0, 0}), QColor(0xff, 0x4d, 0xf0)),
            2);
        QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", {1, 0, 0}), Qt::white), 2);

        driver.window().opener().open({reference("two.ome.tif")}, documentFor("distance"), 0);
        driver.settle();
        driver.type("smooth.sigma.field", "0");
        driver.type("threshold.level.field", "11199");
        driver.selectLayer("GFP: two.ome.tif, series 0");
        QTest::keyClick(driver.find("source.time"), Qt::Key_Right);
        driver.settle();
        QCOMPARE(driver.number("distance", 2), 0.0);
        driver.choose("source.channel", "GFP");
        QCOMPARE(driver.number("distance", 2), 60.0);
        driver.find<QAction>("action.copyTable.labels")->trigger();
        driver.settle();
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "\n11200\t");
    }

    void segmentsShowInTheirColoursAndAreChosenByName() {
        Driver driver(device());
        Driver::whenAsked([](QWidget& dialog) {
            dialog.findChild<QTreeWidget*>("series")->selectAll();
            QTest::mouseClick(dialog.findChild<QPushButton*>("series.open"), Qt::LeftButton);
        });
        view(driver, {reference("structures")});
        driver.toggleLayer("structures, series 0");

        driver.selectLayer("structures, series 1");
        QTest::keyClick(driver.find("layer.opacity"), Qt::Key_End);
        driver.settle();
        QCOMPARE_LE(
            colourDifference(driver.colourAt("view.axial", {4.5, 31, 2}), QColor(0, 255, 51)), 1);

        Driver::whenAskedToDecide("Discard");
        view(driver, {reference("series"), reference("segments.dcm")});
        driver.find<QAction>("add.label")->trigger();
        driver.find<QAction>("add.distance")->trigger();
        driver.settle();
        driver.click("label.advanced");
        driver.choose("label.input.labels", "segments.dcm");
        QCOMPARE(driver.number("distance", 2), 30.0);
        driver.choose("label.label.names", "=1+1");
        QCOMPARE(driver.number("distance", 2), 6.0);
        Driver::keepScreenshot("segments");
    }

    void aFileThatCrashesTheDecoderLeavesTheWindowAsItWas() {
        Driver driver(device());
        driver.open({reference("series/1-6"), reference("series/1-7")});
        const Document before = driver.session().document();
        QCOMPARE(before.item().sources.size(), 1U);
        driver.open({reference("crashes.dcm")});
        VERIFY_CONTAINS(driver.window().banner().text(), "decoder crash");
        QVERIFY(driver.session().document() == before);
    }

    void calibrationTakesTheUsersDecimalMark() {
        QLocale::setDefault(QLocale::German);
        Driver driver(device());
        driver.open(
            {driver.write("<b>dot.png", imageOf({.size = {5, 1, 1}}, Mask{0, 9, 9, 9, 0}))});
        driver.type("smooth.sigma.field", "0");
        QCOMPARE(driver.text("result.distance.max"), "2 px");
        QCOMPARE(driver.text("result.distance.volume"), "3 px\u00b2");
        QString complaint;
        Driver::whenAsked([&](QWidget& dialog) {
            typeInto(dialog, "x", "-1");
            complaint = dialog.findChild<QLabel*>("calibration.error")->text();
            typeInto(dialog, "x", "0,75");
        });
        driver.click("source.calibrate");
        VERIFY_CONTAINS(complaint, "positive number");
        QCOMPARE(driver.text("result.distance.max"), "1,50 mm");
        driver.find<QAction>("action.copyTable.numbers")->trigger();
        driver.settle();
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "max\tmax_unit\tmean");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "\n1,5\tmm\t1\tmm");

        QString asked;
        Driver::whenAskedToDecide("Cancel", &asked);
        driver.open({reference("grey.png")});
        VERIFY_CONTAINS(asked, "\"<b>dot.png\"");
        QCOMPARE(driver.text("result.distance.max"), "1,50 mm");
    }

    void rulersAreDrawnMovedExportedAndRemoved() {
        Driver driver(device());
        view(driver, {driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QWidget* axial = driver.find("view.axial");
        const auto pixel = [&](double x, double y) {
            return ui::ViewGrid::pixelOf(axial, {x, y, 24}).toPoint();
        };
        const auto length = [&] {
            return rulersOf(driver.session().document().item()).at(0).lengthIn(glowAt({}).geometry);
        };
        const QImage plain = driver.onScreen(axial);
        const Vec3 crosshair = driver.views().crosshair();
        driver.press(Qt::Key_2);
        Driver::drag(axial, Qt::LeftButton, pixel(4, 10), pixel(16, 15));
        COMPARE_NEAR(length(), 13, 0.3);
        Driver::drag(axial, Qt::LeftButton, pixel(16, 15), pixel(44, 10));
        COMPARE_NEAR(length(), 40, 0.3);
        driver.settle();
        QCOMPARE(driver.views().crosshair(), crosshair);
        QCOMPARE_GT(differingPixels(driver.onScreen(axial), plain), 500);

        Driver::whenAskedForAPath(driver.pathOf("rulers"));
        driver.find<QAction>("action.exportTable.rulers")->trigger();
        driver.settle();
        const QStringList cells = QString(readBytes(driver.pathOf("rulers.csv").toStdString()))
                                      .section('\n', 1)
                                      .split(',');
        QVERIFY(cells.at(1).toDouble() == length() && cells.at(2) == "mm");
        driver.click("dismiss");
        driver.press(Qt::Key_Delete);
        QCOMPARE(differingPixels(driver.onScreen(axial), plain), 0);
    }

    void exportAsksBeforeLosingAnythingOrReplacingAnInput() {
        Driver driver(device());
        const QString input =
            driver.write("bars.nrrd", imageOf(gridOf({3, 1, 1}, {2, 2, 2}), Mask{0, 4, 4}));
        view(driver, {input});
        for (const QString answer : {"Cancel", "Export"}) {
            QString asked;
            Driver::whenAskedForAPath(driver.pathOf("bars.png"),
                                      [&] { Driver::whenAskedToDecide(answer, &asked); });
            driver.press(Qt::Key_E, Qt::ControlModifier);
            VERIFY_CONTAINS(asked, "keeps no spacing");
            QCOMPARE(QFile::exists(driver.pathOf("bars.png")), answer == "Export");
        }

        QString asked;
        Driver::whenAsked([&](QWidget& dialog) {
            qobject_cast<QFileDialog*>(&dialog)->setOption(QFileDialog::DontConfirmOverwrite);
            Driver::whenAskedForAPath(input, [&] { Driver::whenAskedToDecide("Cancel", &asked); });
        });
        driver.press(Qt::Key_E, Qt::ControlModifier);
        VERIFY_CONTAINS(asked, "a file that this work is measured from");
    }
};

TEST_SUITE(OpeningTest)
#include "opening_test.moc"
