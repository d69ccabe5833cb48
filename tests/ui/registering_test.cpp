#include "engine/io/image_file.h"
#include "engine/io/transforms/transform_file.h"
#include "engine/sources/sources.h"
#include "tests/support/measurer.h"
#include "tests/support/waves.h"
#include "ui/shell/loading.h"
#include "ui/views/legend.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class RegisteringTest : public DeviceSuite {
    Q_OBJECT

    static Vec3 shifted(const Vec3& at) { return at - Vec3{9, -6, 0}; }

    /// In the left or right one of the views side by side.
    static void clickIn(const Measurer& driver, int side, const Vec3& position) {
        QWidget* view = driver.find(QString("view.tile%1").arg(side));
        QTest::mouseClick(view, Qt::LeftButton, {},
                          ui::ViewGrid::pixelOf(view, position).toPoint());
        driver.settle();
    }

    static Image withBall(const Image& scan, const Vec3& centre, double radius, float value) {
        std::vector<float> values = valuesOf<float>(scan);
        std::ranges::transform(
            values, valuesOf<std::uint8_t>(ballMask(scan.geometry, centre, radius)), values.begin(),
            [&](float own, std::uint8_t isIn) { return isIn != 0 ? value + own / 20 : own; });
        return imageOf(scan.geometry, values);
    }

private slots:
    void initTestCase() { openDevice(); }

    void twoColoursAreGreyWhereTheImagesAgree() {
        const Geometry grid = gridOf({160, 140, 1});
        Measurer driver(device(), "register", {wavesOn(grid, 1), wavesOn(grid, 1, shifted)});
        driver.choose("register.method", "rigid");
        const Affine saved =
            io::readLinearTransform(driver.exportAs("exportObjects.transform", "t.tfm"));
        QCOMPARE_LT(length(saved({80, 70, 0}) - Vec3{89, 64, 0}), 0.1);
        driver.choose("views.layout", "Two colours");
        Driver::keepScreenshot("two_colours");
        QCOMPARE(ui::legendOf(driver.window().views().scene()).keys.at(1).first,
                 "Registered image");
        int tintedOutside = 0;
        for (const double y : {20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120}) {
            const QColor both = driver.axialAt({60, y});
            QCOMPARE_LT(std::abs(both.red() - both.green()), 25);
            const QColor alone = driver.axialAt({156, y});
            tintedOutside += std::abs(alone.red() - alone.green()) > 25 ? 1 : 0;
        }
        QCOMPARE_GT(tintedOutside, 3);
    }

    void aLandmarkIsPlacedInTheImageAsItIsShown() {
        const Geometry grid = gridOf({160, 140, 1});
        Measurer driver(device(), "register", {wavesOn(grid, 1), wavesOn(grid, 1, shifted)});
        driver.choose("register.method", "rigid");
        driver.click("tool.landmark");
        clickIn(driver, 1, {50, 60});
        clickIn(driver, 0, {50, 60});
        QCOMPARE(driver.figure("register.pairs"), 1.0);
        QCOMPARE_LT(driver.figure("register.residual"), 1);
    }

    void theSamplesAreRegistered() {
        for (const std::string task : {"register", "steady", "sections"}) {
            Measurer driver(device());
            ui::openSources(driver.session(), {sampleSource(taskNamed(task).samples.front())},
                            documentFor(task));
            driver.settle();
            QCOMPARE(driver.session().preview()->error(), "");
            QVERIFY(driver.session().preview()->findLayer(task + ".image") != nullptr);
        }
    }

    void theSteadiedTimeLapseIsExportedWhole() {
        Measurer driver(device());
        ui::openSources(driver.session(), {sampleSource("drift")}, documentFor("steady"));
        driver.settle();
        QVERIFY(!driver.session().preview()->layers.front().defaultStyle.isVisible);
        const QString path = driver.pathOf("steady.tif");
        Driver::whenAskedForAPath(path, [] { Driver::whenAskedToDecide("All 8 time points"); });
        driver.trigger("action.exportObjects.registered");
        const Image first = io::readImage(path.toStdString()).image;
        QCOMPARE(first.timepoints, 8);
        const auto start = valuesOf<float>(first);
        const auto end = valuesOf<float>(io::readImage(path.toStdString(), {.time = 7}).image);
        double difference = 0;
        for (int i = 180 * 480 + 100; i < 180 * 480 + 380; ++i) {
            difference += std::abs(start[i] - end[i]) / 280;
        }
        // The sample's noise alone gives about 8.
        QCOMPARE_LT(difference, 12);
    }

    void theEarlierScanIsTheMainImage() {
        Measurer driver(device());
        const Image scan = wavesOn(gridOf({40, 30, 1}), 1);
        driver.openAsItself({driver.write("a_post.nrrd", scan), driver.write("a_pre.nrrd", scan)});
        QCOMPARE(driver.session().document().item().sources.front().name(), "a_pre.nrrd");
    }

    void twoClicksGiveAMargin() {
        const Geometry grid = gridOf({72, 72, 49}, {1.5, 1.5, 1.5});
        const Vec3 centre = grid.centre();
        Measurer driver(device(), "ablation",
                        {withBall(wavesOn(grid, 1), centre, 9, 200),
                         withBall(wavesOn(grid, 1, shifted), centre + Vec3{9, -6, 0}, 16, -200)});
        VERIFY_CONTAINS(driver.window().banner().text(), "Point at target");
        driver.click("tool.point_target");
        driver.clickOn(centre);
        driver.click("tool.point_zone");
        clickIn(driver, 1, centre);
        Driver::keepScreenshot("two_scans");
        COMPARE_NEAR(driver.figure("margin.surface_min"), 7, 0.6);
        QCOMPARE(driver.text("result.register.deformable"), "Rigid");
    }
};

TEST_SUITE(RegisteringTest)
#include "registering_test.moc"
