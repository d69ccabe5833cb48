#include "engine/annotations/annotation.h"
#include "engine/objects/angles.h"
#include "engine/objects/rulers.h"
#include "tests/support/masks.h"
#include "tests/support/measurer.h"

#include <QSlider>
#include <QSpinBox>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class PlanesTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = glowAt({}).geometry;

    /// Linear, so that interpolation gives it exactly, and a grey tells where a pixel lies.
    static double rampAt(const Vec3& at) { return 10 + 2 * at[0] + 1.25 * at[1] + 1.75 * at[2]; }

    Image imageWith(const std::function<double(const Vec3&)>& valueAt) const {
        std::vector<float> values(voxelCount(grid_.size));
        for (Index i = 0; i < std::ssize(values); ++i) {
            values[i] =
                static_cast<float>(valueAt(grid_.positionOf(asPoint(voxelAt(grid_.size, i)))));
        }
        return imageOf(grid_, values);
    }

    /// With a grey for each value, and no crosshair.
    static void show(Measurer& driver, const std::vector<Image>& images,
                     const std::string& task = "view") {
        driver.start(task, images);
        driver.session().edit("", [&](Document& document) {
            for (const Source& source : document.item().sources) {
                document.styles[source.role] = {.volumePreset = "", .window = ValueRange{0, 255}};
            }
        });
        driver.press(Qt::Key_C);
    }

    static int greyAt(const Measurer& driver, const QString& view, const QPointF& pixel) {
        return driver.onScreen(driver.find(view))
            .pixelColor(static_cast<int>(pixel.x()), static_cast<int>(pixel.y()))
            .red();
    }

    /// Drags a handle of the axial view's crosshair anticlockwise.
    static void turn(Measurer& driver, double degrees) {
        QWidget* view = driver.find("view.axial");
        QLineF arm = QLineF::fromPolar(0.36 * std::min(view->width(), view->height()), 0)
                         .translated(ui::ViewGrid::pixelOf(view, driver.views().crosshair()));
        const QPoint from = arm.p2().toPoint();
        arm.setAngle(degrees);
        driver.press(Qt::Key_C);
        QTest::mouseMove(view, from + QPoint(0, 1));
        Driver::drag(view, Qt::LeftButton, from, arm.p2().toPoint());
        driver.press(Qt::Key_C);
    }

private slots:
    void initTestCase() { openDevice(); }

    void turningTheCrosshairTiltsTheOtherTwoPlanes() {
        Measurer driver(device());
        show(driver, {imageWith(rampAt)});
        driver.clickOn({22, 18, 24});
        const Vec3 middle = driver.views().crosshair();
        const QImage axial = driver.onScreen(driver.find("view.axial")).copy(60, 60, 100, 100);
        QWidget* coronal = driver.find("view.coronal");
        const QPointF pixel = ui::ViewGrid::pixelOf(coronal, middle);
        const double scale = ui::ViewGrid::pixelOf(coronal, middle + Vec3{1, 0, 0}).x() - pixel.x();
        turn(driver, 30);
        QCOMPARE(differingPixels(driver.onScreen(driver.find("view.axial")).copy(60, 60, 100, 100),
                                 axial),
                 0);
        // Anticlockwise on the screen, where the patient's front is up.
        const Vec3 right{std::sqrt(0.75), -0.5, 0};
        for (const auto& [across, up] : {std::pair{0, 0}, {15, 0}, {-15, 12}, {9, -16}}) {
            COMPARE_NEAR(greyAt(driver, "view.coronal", pixel + QPointF(across, -up) * scale),
                         rampAt(middle + right * across + Vec3{0, 0, 1.0 * up}), 1.5);
        }
        QTest::keyClick(coronal, Qt::Key_Up);
        COMPARE_NEAR(dot(driver.views().crosshair() - middle, {0.5, std::sqrt(0.75), 0}), 1, 0.01);
        driver.click("views.upright");
        COMPARE_NEAR(
            driver.colourAt("view.coronal", driver.views().crosshair() + Vec3{15, 0, 0}).red(),
            rampAt(driver.views().crosshair() + Vec3{15, 0, 0}), 1);
    }

    void twoPlanesHoldANeedleThatCrossesTheSlices() {
        const Vec3 entry{8, 10, 16};
        const Vec3 tip{38, 27, 32};
        Measurer driver(device());
        show(driver, {imageWith([&](const Vec3& at) {
                 return std::max(0.0,
                                 250 - 50 * length(cross(at - entry, normalised(tip - entry))));
             })});
        driver.trigger("action.ruler");
        driver.views().reveal(grid_.indexOf(entry), grid_);
        driver.clickOn(entry);
        for (int slice = 0; slice < 8; ++slice) {
            QTest::keyClick(driver.find("view.axial"), Qt::Key_Up);
        }
        driver.clickOn(tip);
        COMPARE_NEAR(rulersOf(driver.session().document().item()).at(0).lengthIn(grid_),
                     length(tip - entry), 0.3);
        driver.trigger("action.alongRuler");
        driver.press(Qt::Key_Z, Qt::ControlModifier); // The ruler would cover the needle.
        for (const char* view : {"view.axial", "view.coronal"}) {
            for (const double share : {0.05, 0.3, 0.7, 0.95}) {
                QCOMPARE_GT(driver.colourAt(view, entry + (tip - entry) * share).red(), 195);
            }
        }
        const QWidget* along = driver.find("view.sagittal");
        QCOMPARE_LT(
            QLineF(ui::ViewGrid::pixelOf(along, entry), ui::ViewGrid::pixelOf(along, tip)).length(),
            2);

        Driver::whenAskedForAPath(driver.pathOf("needle.voxcal"));
        driver.trigger("action.save");
        Measurer again(device());
        again.openAsItself({driver.pathOf("needle.voxcal")});
        QCOMPARE(differingPixels(again.onScreen(again.find("view.coronal")),
                                 driver.onScreen(driver.find("view.coronal"))),
                 0);
    }

    void toolsWorkInAnObliquePlane() {
        Measurer driver(device());
        show(driver, {imageWith(rampAt)}, "segment");
        turn(driver, 30);
        QWidget* view = driver.find("view.coronal");
        const ui::Slice plane = driver.views().sliceOf(Plane::Coronal);
        const QPoint middle = plane.pixelOf(driver.views().crosshair()).toPoint();
        driver.trigger("action.box");
        Driver::drag(view, Qt::LeftButton, middle - QPoint(50, 30), middle + QPoint(50, 30));
        driver.settle();
        const auto& labelling = driver.session().document().item().attached.get<Labelling>();
        const Mask painted = pixelsOf(labelling.objects.at(0).shape.slices(), grid_.size);
        for (Index i = 0; i < std::ssize(painted); ++i) {
            const Vec3 at = grid_.positionOf(asPoint(voxelAt(grid_.size, i)));
            const QPointF apart = plane.pixelOf(at) - middle;
            const double beyond =
                std::max(std::abs(apart.x()) - 50, std::abs(apart.y()) - 30) * plane.unitsPerPixel;
            const double height = std::abs(plane.heightOf(at));
            QVERIFY(painted[i] != 0 ? beyond < 1 && height < 0.7 : beyond > -1 || height > 0.67);
        }
    }

    void aVesselStepTakesTheOpenMaskAndDrawsOnlyWhatLiesInTheSlice() {
        Measurer driver(device());
        const Image tube = maskWhere(grid_, [](const Vec3& at) {
            return std::hypot(at[0] - 8 - 0.7 * at[2], at[1] - 20) < 5;
        });
        show(driver, {imageWith(rampAt), tube});
        driver.session().restyle("image2", [](LayerStyle& style) { style.isVisible = false; });
        driver.trigger("add.vessel");
        QCOMPARE(driver.session().document().pipeline.step("vessel").mainInput(), "image2");
        driver.session().edit("", [](Document& document) {
            document.changeItem([](Item& item) {
                item.edits.push_back({"vessel", "follow", {{12, 20, 3}, {36, 20, 20}}});
            });
        });
        driver.views().reveal({25, 20, 12}, grid_);
        driver.settle();
        const auto isDrawnAt = [&](const char* name, const Vec3& position) {
            const QImage view = driver.onScreen(driver.find(name));
            const QPoint at = ui::ViewGrid::pixelOf(driver.find(name), position).toPoint();
            return std::ranges::any_of(std::array{-2, -1, 0, 1, 2}, [&](int down) {
                const QColor own = view.pixelColor(at + QPoint(0, down));
                return own.red() > own.blue() + 60;
            });
        };
        QVERIFY(isDrawnAt("view.coronal", {15, 20, 10}));
        QVERIFY(!isDrawnAt("view.axial", {15, 20, 24}));
    }

    void slabsProjectTheVoxelsWithinThem() {
        Measurer driver(device());
        show(driver, {imageWith([](const Vec3& at) {
                 return at[2] == 28 ? 200 : at[2] == 20 ? 20 : at[2] == 32 ? 250 : 100;
             })});
        driver.views().reveal({20, 20, 12}, grid_);
        const auto grey = [&] { return driver.axialAt({20, 20, 24}).red(); };
        driver.choose("views.slab", "MIP");
        driver.find<QDoubleSpinBox>("views.thickness")->setValue(10);
        driver.settle();
        QCOMPARE(grey(), 200);
        driver.choose("views.slab", "MinIP");
        QCOMPARE(grey(), 20);
        driver.choose("views.slab", "Mean");
        COMPARE_NEAR(grey(), 104, 1);
        // Nothing beyond the image takes part.
        driver.find<QDoubleSpinBox>("views.thickness")->setValue(150);
        driver.settle();
        COMPARE_NEAR(grey(), (21 * 100 + 470) / 24.0, 1);
    }

    void draggingSetsTheWindowInOneUndoStep() {
        Measurer driver(device());
        show(driver, {imageWith(rampAt)});
        QWidget* view = driver.find("view.axial");
        const Vec3 crosshair = driver.views().crosshair();
        QTest::mousePress(view, Qt::LeftButton, Qt::ControlModifier, {60, 60});
        QTest::mouseMove(view, {80, 70});
        QTest::mouseRelease(view, Qt::LeftButton, Qt::ControlModifier, {160, 90});
        driver.settle();
        COMPARE_NEAR(driver.text("layer.width").toDouble(), 255 * std::exp(0.5), 0.1);
        COMPARE_NEAR(driver.text("layer.level").toDouble(), 153, 0.1);
        QCOMPARE(driver.views().crosshair(), crosshair);
        driver.trigger("action.undo");
        QCOMPARE(driver.text("layer.width"), "255");
    }

    void anAngleTakesThreeClicks() {
        Measurer driver(device());
        show(driver, {imageWith(rampAt)});
        driver.trigger("action.angle");
        for (const Vec3& at : {Vec3{40, 10, 24}, {10, 10, 24}, {30, 30, 24}}) {
            driver.clickOn(at);
        }
        const auto degrees = [&] {
            return degreesOf(anglesOf(driver.session().document().item()).at(0), grid_);
        };
        COMPARE_NEAR(degrees(), 45, 0.6);
        driver.dragOver({30, 30, 24}, {10, 30, 24});
        COMPARE_NEAR(degrees(), 90, 0.6);
        VERIFY_CONTAINS(readBytes(driver.exportAs("exportTable.angles", "angles.csv")),
                        "angle,degrees,from_x");
        driver.press(Qt::Key_Delete);
        QVERIFY(anglesOf(driver.session().document().item()).empty());
    }

    void aLightBoxShowsSliceAfterSlice() {
        Measurer driver(device());
        show(driver, {imageWith([](const Vec3& at) { return 5 * at[2]; })});
        driver.choose("views.layout", "Light box");
        const auto sliceIn = [&](int tile) {
            return driver.colourAt(QString("view.tile%1").arg(tile), {30, 30, 0}).red() / 10.0;
        };
        QCOMPARE(driver.views().visibleViews().size(), 12);
        QCOMPARE(sliceIn(5), 12.0);
        QCOMPARE(sliceIn(11), 18.0);
        QTest::mouseClick(driver.find("view.tile1"), Qt::LeftButton);
        QCOMPARE(driver.views().crosshair()[2], 16.0);
        QCOMPARE(sliceIn(11), 18.0);
        driver.find<QSpinBox>("views.step")->setValue(2);
        QCOMPARE(sliceIn(0), 0.0);
        QCOMPARE(sliceIn(11), 22.0);
        driver.choose("views.layout", "One large");
        driver.choose("views.main", "3D");
        QCOMPARE_GT(driver.find("view.3d")->width(), 2 * driver.find("view.axial")->width());
    }

    void twoScansAreCompared() {
        Measurer driver(device());
        show(driver, {imageWith([](const Vec3&) { return 60; })});
        driver.choose("views.layout", "Swipe");
        VERIFY_CONTAINS(driver.window().banner().text(), "Add layer");
        Measurer both(device());
        show(both, {imageWith([](const Vec3& at) { return 60.25 + at[0] / 1000; }),
                    imageWith([](const Vec3& at) { return 180.25 + at[0] / 1000; })});
        both.choose("views.layout", "Side by side");
        QCOMPARE(both.colourAt("view.tile0", {20, 20, 24}).red(), 60);
        QCOMPARE(both.colourAt("view.tile1", {20, 20, 24}).red(), 180);
        Driver::drag(both.find("view.tile1"), Qt::MiddleButton, {100, 100}, {130, 90});
        QCOMPARE_LT(QLineF(ui::ViewGrid::pixelOf(both.find("view.tile0"), {}),
                           ui::ViewGrid::pixelOf(both.find("view.tile1"), {}))
                        .length(),
                    1);
        both.choose("views.layout", "Swipe");
        QCOMPARE(both.axialAt({10, 20, 24}).red(), 60);
        QCOMPARE(both.axialAt({36, 20, 24}).red(), 180);
        both.choose("views.layout", "Checkerboard");
        const QPointF middle = QRectF(both.find("view.axial")->rect()).center();
        QCOMPARE(greyAt(both, "view.axial", middle + QPointF(5, -5)), 60);
        QCOMPARE(greyAt(both, "view.axial", middle + QPointF(-5, -5)), 180);
        QCOMPARE(greyAt(both, "view.axial", middle + QPointF(-5, 5)), 60);
    }

    void smoothOutlinesRoundTheCornersOfPixels() {
        Measurer driver(device());
        const Image square = maskWhere(gridOf({12, 12, 1}), [](const Vec3& at) {
            return std::max(std::abs(at[0] - 5.5), std::abs(at[1] - 5.5)) < 3;
        });
        driver.start("view", {square});
        QCOMPARE_GT(driver.axialAt({2.6, 2.6, 0}).value(), 200);
        driver.click("layer.smoothOutlines");
        QCOMPARE_LT(driver.axialAt({2.6, 2.6, 0}).value(), 30);
        QCOMPARE_GT(driver.axialAt({2.6, 5, 0}).value(), 200);
        QCOMPARE_LT(driver.axialAt({2.4, 5, 0}).value(), 30);
    }

    void channelsHaveTheirFilesColoursAndTimePlays() {
        Measurer driver(device());
        driver.openAsItself({referencePath("files/film.tif").c_str()});
        // An orange channel on the left, which fades, and a blue one on the right.
        const auto left = [&] { return driver.axialAt({2, 4, 0}); };
        QCOMPARE_LE(colourDifference(driver.axialAt({13, 4, 0}), {0, 64, 255}), 2);
        QCOMPARE_LE(colourDifference(left(), {255, 128, 0}), 2);
        driver.find<QSlider>("time.slider")->setValue(1);
        driver.settle();
        QCOMPARE_LE(colourDifference(left(), {128, 64, 0}), 2);
        QTest::mouseClick(driver.find("time.play"), Qt::LeftButton);
        QTRY_COMPARE(driver.text("time.label"), "Time 0 / 2");
        driver.click("time.play");
        driver.trigger("action.undo");
        QCOMPARE(driver.text("time.label"), "Time 1 / 2");
    }
};

TEST_SUITE(PlanesTest)
#include "planes_test.moc"
