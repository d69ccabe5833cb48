#include "engine/catalog.h"
#include "tests/support/driver.h"

#include <QSlider>
#include <QWheelEvent>

#include <ranges>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

void turnWheel(QWidget* view, int notches, Qt::KeyboardModifiers modifiers = {}) {
    const QPointF at = QRectF(view->rect()).center() + QPointF(20, 10);
    QWheelEvent event(at, view->mapToGlobal(at), {}, {0, 120 * notches}, {}, modifiers,
                      Qt::NoScrollPhase, false);
    QApplication::sendEvent(view, &event);
}

/// The same voxels in space, stored with x reversed and y and z swapped.
Image reordered(const Image& image) {
    const Geometry& grid = image.geometry;
    Geometry other = grid;
    other.size = {grid.size[0], grid.size[2], grid.size[1]};
    other.spacing = {grid.spacing[0], grid.spacing[2], grid.spacing[1]};
    other.axes = {{{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}}};
    other.origin = grid.positionOf(asPoint({grid.size[0] - 1, 0, 0}));
    std::vector<float> values(voxelCount(other.size));
    for (Index i = 0; i < std::ssize(values); ++i) {
        const auto [x, z, y] = voxelAt(other.size, i);
        values[i] = static_cast<float>(
            image.channels[0]->valueAt(linearIndex(grid.size, {grid.size[0] - 1 - x, y, z})));
    }
    return imageOf(other, values);
}

} // namespace

class ViewsTest : public DeviceSuite {
    Q_OBJECT

    /// The image alone, in a window from 0 to 255, so that a grey is its value.
    static void showPlainly(Driver& driver, const QString& path) {
        driver.open({path});
        driver.choose("task", "View only");
        driver.press(Qt::Key_C);
        if (driver.views().grid().isAnatomical) {
            driver.type("layer.width", "255");
            driver.type("layer.level", "127.5");
        } else {
            driver.type("layer.minimum", "0");
            driver.type("layer.maximum", "255");
        }
    }

private slots:
    void initTestCase() { openDevice(); }

    void showsPatientsTheRadiologicalWayWhateverTheStorageOrder() {
        // To the patient's right, front and head.
        const Vec3 spot{14, 12, 34};
        for (const Image& image : {glowAt(spot), reordered(glowAt(spot))}) {
            Driver driver(device());
            showPlainly(driver, driver.write("glow.nrrd", image));
            for (const char* name : {"view.axial", "view.sagittal", "view.coronal"}) {
                QWidget* view = driver.find(name);
                const QPoint pixel = ui::ViewGrid::pixelOf(view, spot).toPoint();
                QCOMPARE_LT(pixel.x(), view->width() / 2 - 15);
                QCOMPARE_LT(pixel.y(), view->height() / 2 - 15);
                QTest::mouseClick(view, Qt::LeftButton, {}, pixel);
            }
            driver.settle();
            QCOMPARE(driver.views().crosshair(), spot);
            VERIFY_CONTAINS(driver.text("probe"), "14, 12, 34 mm      200");
            for (const char* name : {"view.axial", "view.sagittal", "view.coronal"}) {
                QCOMPARE_LE(colourDifference(driver.colourAt(name, spot), {200, 200, 200}), 3);
            }
            QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", spot + Vec3{10, 0, 0}),
                                         {120, 120, 120}),
                        2);
        }
    }

    void navigates() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QWidget* axial = driver.find("view.axial");
        const auto pixel = [&](double x) { return ui::ViewGrid::pixelOf(axial, {x, 20, 24}); };
        const QPointF fitted = pixel(0);
        const double fittedSpan = pixel(10).x() - fitted.x();

        turnWheel(axial, 3);
        QCOMPARE(driver.views().crosshair()[2], 30.0);
        turnWheel(axial, 100);
        QCOMPARE(driver.views().crosshair()[2], 46.0);
        Driver::drag(axial, Qt::MiddleButton, {100, 100}, {130, 90});
        QCOMPARE_LT((pixel(0) - fitted - QPointF(30, -10)).manhattanLength(), 1e-6);
        turnWheel(axial, 2, Qt::ControlModifier);
        COMPARE_NEAR(pixel(10).x() - pixel(0).x(), 1.44 * fittedSpan, 1e-6);
        Driver::drag(axial, Qt::RightButton, {100, 100}, {100, 180});
        QCOMPARE_LT(pixel(10).x() - pixel(0).x(), fittedSpan);
        driver.press(Qt::Key_R);
        QCOMPARE(pixel(0), fitted);

        QTest::mouseDClick(axial, Qt::LeftButton);
        QTest::mouseRelease(axial, Qt::LeftButton);
        QCOMPARE(driver.views().visibleViews(), QList{axial});
        QTest::keyClick(axial, Qt::Key_M);
        QCOMPARE(driver.views().visibleViews().size(), 4);
    }

    void coloursDistancesByTheirScaleWithLines() {
        Driver driver(device());
        Mask wall(std::size_t{41} * 30, 100);
        for (std::size_t row = 0; row < 30; ++row) {
            wall[41 * row] = 0;
        }
        driver.open({driver.write("wall.nrrd", imageOf(gridOf({41, 30, 1}, {0.5, 0.5, 1}), wall))});
        driver.type("smooth.sigma.field", "0");
        QCOMPARE(driver.text("result.distance.max"), "20 mm");
        QTest::keyClick(driver.find("layer.opacity"), Qt::Key_End);
        driver.settle();
        // An eighth of the way up Viridis, and then on the line at 10 mm.
        QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", {2.5, 5, 0}), "#472d7b"), 2);
        QCOMPARE_GT(driver.colourAt("view.axial", {10, 5, 0}).red(), 110);
        driver.click("layer.isoLines");
        QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", {10, 5, 0}), "#21918c"), 2);
        driver.choose("layer.colourMap", "Grey");
        QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", {4, 5, 0}), {51, 51, 51}), 1);
        driver.press(Qt::Key_S);
        QCOMPARE_GT(driver.colourAt("view.axial", {4, 5, 0}).red(), 100);
    }

    void showsAPhotographInColourInOneView() {
        Driver driver(device());
        showPlainly(driver, referencePath("files/colour.png").c_str());
        QCOMPARE(driver.views().visibleViews().size(), 1);
        const QWidget* view = driver.find("view.axial");
        QCOMPARE_LT(ui::ViewGrid::pixelOf(view, {}).y(), view->height() / 2);
        QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", {4, 1, 0}), {14, 114, 214}), 1);
    }

    void linesUpLabelsOnAnotherGridAsFillOrOutline() {
        Driver driver(device());
        showPlainly(driver,
                    driver.write("dark.nrrd", imageOf(glowAt({}).geometry, Mask(46080, 10))));
        // In micrometres and with y reversed, its label covers x 2 to 14 and y 22 to 38 mm.
        Geometry grid = gridOf({6, 8, 3}, {4000, 4000, 20000});
        grid.unit = "um";
        grid.origin = {4000, 36000, 4000};
        grid.axes[1] = {0, -1, 0};
        Mask labels(voxelCount(grid.size));
        for (Index i = 0; i < std::ssize(labels); ++i) {
            labels[i] = voxelAt(grid.size, i)[0] < 3 && voxelAt(grid.size, i)[1] < 4 ? 5 : 0;
        }
        Driver::whenAskedForAPath(driver.write("labels.nrrd", imageOf(grid, labels)));
        driver.press(Qt::Key_L, Qt::ControlModifier);

        const auto isMarked = [&](double x, double y) {
            return driver.colourAt("view.axial", {x, y, 24}).saturation() > 60;
        };
        QVERIFY(isMarked(13.5, 26) && isMarked(8, 22.5) && isMarked(8, 26));
        QVERIFY(!isMarked(14.5, 26) && !isMarked(8, 21.5) && !isMarked(8, 10));
        QTest::mouseClick(driver.find("view.axial"), Qt::LeftButton, {},
                          ui::ViewGrid::pixelOf(driver.find("view.axial"), {8, 26, 24}).toPoint());
        VERIFY_CONTAINS(driver.text("probe"), "labels.nrrd 5");

        driver.click("layer.outlined");
        QVERIFY(!isMarked(8, 26));
        QVERIFY(isMarked(13.85, 26));
        driver.click("removeLayer");
        QVERIFY(!isMarked(13.85, 26));
    }

    void showsEveryVoxelInItsPlaceBeyondTheTextureLimit_data() {
        QTest::addColumn<int>("depth");
        QTest::newRow("image") << 1;
        QTest::newRow("volume") << 3;
    }

    void showsEveryVoxelInItsPlaceBeyondTheTextureLimit() {
        QFETCH(int, depth);
        const Size3 size{40'000, 12, depth};
        const auto greyAt = [](const Voxel& voxel) {
            return static_cast<int>((67 * voxel[0] + 29 * voxel[1] + 101 * voxel[2]) % 256);
        };
        Mask values(voxelCount(size));
        for (Index i = 0; i < std::ssize(values); ++i) {
            values[i] = greyAt(voxelAt(size, i));
        }
        Driver driver(device());
        showPlainly(driver, driver.write("long.nrrd", imageOf(gridOf(size), values)));
        driver.click("layer.interpolated");
        QWidget* view = driver.find("view.axial");
        const auto pixel = [&](const Voxel& voxel) {
            return ui::ViewGrid::pixelOf(view, asPoint(voxel));
        };
        const Voxel far{28'001, 5, depth / 2};
        while (pixel({1, 0, 0}).x() - pixel({}).x() < 8) {
            QWheelEvent event(pixel(far), {}, {}, {0, 240}, {}, Qt::ControlModifier,
                              Qt::NoScrollPhase, false);
            QApplication::sendEvent(view, &event);
        }
        driver.settle();
        const auto forVoxelsNearby = [&](const auto& isRight) {
            const QImage shown = driver.onScreen(view);
            for (Index i = 0; i < 36; ++i) {
                const Voxel voxel{far[0] - 6 + i % 12, far[1] - 1 + i / 12, far[2]};
                QVERIFY(isRight(greyAt(voxel), shown.pixelColor(pixel(voxel).toPoint())));
            }
        };
        forVoxelsNearby([](int grey, const QColor& shown) {
            return colourDifference(shown, {grey, grey, grey}) <= 1;
        });
        driver.session().edit("", [](Document& document) {
            document.pipeline.add(operationNamed("threshold"));
            document.pipeline.set("threshold.level=128");
        });
        driver.settle();
        forVoxelsNearby([](int grey, const QColor& shown) {
            return (shown.saturation() > 20) == (grey > 128);
        });
    }

    void explainsOnlyTheColoursThatItCouldDraw() {
        const Size3 size{40'000, 12, 1};
        Mask values(voxelCount(size));
        std::ranges::fill(values | std::views::take(values.size() / 2), 200);
        Driver driver(device());
        driver.open({driver.write("long.nrrd", imageOf(gridOf(size), values))});
        const auto legendPixels = [&](const DisplayTarget& target) {
            const auto foot = [&](bool showsOverlays) {
                driver.views().showOverlays(showsOverlays);
                driver.settle();
                return driver.find("legend")->grab().toImage();
            };
            driver.session().setDisplayTarget(target);
            const QImage plain = foot(false);
            return differingPixels(plain, foot(true));
        };
        const DisplayTarget usual = driver.session().displayTarget();
        QCOMPARE(legendPixels({.readsFromCard = usual.readsFromCard}), 0);
        VERIFY_CONTAINS(driver.window().banner().text(), "OpenGL has no room");
        QCOMPARE_GT(legendPixels(usual), 1000);
    }

    void draggingTheHistogramSetsTheWindow() {
        Driver driver(device());
        showPlainly(driver, driver.write("glow.nrrd", glowAt({24, 20, 24})));
        QWidget* histogram = driver.find("histogram");
        Driver::drag(histogram, Qt::LeftButton, {histogram->width() - 6, 40},
                     {histogram->width() / 2, 40});
        driver.settle();
        const double width = driver.text("layer.width").toDouble();
        COMPARE_NEAR(width, 127.5, 2);
        COMPARE_NEAR(driver.colourAt("view.axial", {9, 20, 24}).red(), 80 * 255 / width, 3);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.text("layer.width"), "255");
        driver.choose("layer.window", "Full range");
        QCOMPARE(driver.text("layer.width"), "200");
    }

    void theWholeVolumeIsInTheFirstView() {
        for (const Size3 size : {Size3{30, 30, 30}, {12, 12, 60}, {60, 60, 4}}) {
            Driver driver(device());
            const Image image = imageOf(gridOf(size), noise(voxelCount(size), 1));
            showPlainly(driver, driver.write("box.nrrd", image));
            const QImage picture = driver.onScreen(driver.find("view.3d"));
            for (const int y : {2, picture.height() - 3}) {
                for (int x = picture.width() / 4; x < picture.width() * 3 / 4; ++x) {
                    QCOMPARE_LT(picture.pixelColor(x, y).value(), 30);
                }
            }
        }
    }

    void theCutOpensTheVolume() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QWidget* view = driver.find("view.3d");
        const auto centre = [&] {
            const QImage picture = driver.onScreen(view);
            return picture.pixelColor(picture.rect().center());
        };
        driver.click("layer.isoLines");
        driver.choose("cut.plane", "Coronal");
        // Deep voxels are yellow or green, and the surface is purple.
        QCOMPARE_GT(centre().green(), centre().blue() + 40);
        driver.choose("cut.plane", "Off");
        QCOMPARE_LT(centre().green(), centre().blue() - 20);

        const QImage unturned = driver.onScreen(view);
        Driver::drag(view, Qt::LeftButton, {100, 100}, {160, 120});
        driver.settle();
        QCOMPARE_GT(differingPixels(driver.onScreen(view), unturned), 500);

        driver.toggleLayer("Distance");
        driver.selectLayer("glow.nrrd");
        driver.choose("layer.volumePreset", "Hidden");
        QCOMPARE_LT(centre().value(), 30);
        driver.choose("layer.volumePreset", "CT soft tissue");
        QCOMPARE_GT(centre().red(), centre().blue() + 40);
    }
};

TEST_SUITE(ViewsTest)
#include "views_test.moc"
