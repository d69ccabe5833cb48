#include "tests/support/driver.h"
#include "ui/shell/loading.h"
#include "ui/views/texture_store.h"

#include <QSemaphore>
#include <QSlider>

#include <set>
#include <thread>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

constexpr std::array viewNames{"view.axial", "view.sagittal", "view.coronal", "view.3d"};

/// A step that computes until it is released or cancelled.
struct EndlessStep {
    std::atomic<bool> hasStarted = false;
    std::atomic<bool> isReleased = false;
    std::thread::id thread;
    Operation operation{.id = "endless",
                        .label = "Endless",
                        .outputs = {{"numbers", "", Kind::NumberList}},
                        .run = [this](Context& context) -> Values {
                            thread = std::this_thread::get_id();
                            hasStarted = true;
                            while (!isReleased) {
                                context.device.checkpoint(0.5);
                                std::this_thread::sleep_for(std::chrono::milliseconds(1));
                            }
                            return {Numbers{}};
                        }};

    bool startIn(const Driver& driver) {
        driver.session().edit("", [this](Document& document) { document.pipeline.add(operation); });
        return QTest::qWaitFor([this] { return hasStarted.load(); });
    }
};

double levelOf(const Document& document) {
    return std::get<double>(document.pipeline.step("threshold").settings.at("level"));
}

/// The deepest voxel of a ball is its centre, so one search gives the maximum.
double depthByBruteForce(const Image& image, const Vec3& centre, double level) {
    const std::vector<float> values = valuesOf<float>(image);
    double depth = infinity;
    for (Index i = 0; i < std::ssize(values); ++i) {
        if (values[i] <= level) {
            const Vec3 position =
                image.geometry.positionOf(asPoint(voxelAt(image.geometry.size, i)));
            depth = std::min(depth, length(position - centre));
        }
    }
    return depth;
}

} // namespace

/// The window while the engine works.
class LiveTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void aDragShowsResultsOnTheWayAndEndsOnItsLastValue() {
        const Vec3 centre{24, 20, 24};
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt(centre))});
        driver.type("smooth.sigma.field", "0");
        const Document before = driver.session().document();

        std::set<double> levelsShown;
        const auto listening =
            connect(&driver.views(), &ui::ViewGrid::presented, this,
                    [&](const Preview& preview) { levelsShown.insert(levelOf(preview.document)); });
        auto* slider = driver.find<QSlider>("threshold.level");
        const QPoint start(slider->width() - 25, slider->height() / 2);
        QMap<QString, QImage> earlier;
        QTest::mousePress(slider, Qt::LeftButton, {}, start);
        for (int step = 1; step <= 200; ++step) {
            QTest::mouseMove(slider, start - QPoint(step * (slider->width() - 100) / 200, 0));
            QCoreApplication::processEvents();
            if (step % 50 != 25) {
                continue;
            }
            // The button stays down while each view is seen to follow.
            const double level = levelOf(driver.session().document());
            QTRY_VERIFY_WITH_TIMEOUT(levelsShown.contains(level), 30'000);
            for (const char* name : viewNames) {
                const QWidget* view = driver.find(name);
                const QImage shown = driver.onScreen(view);
                const QImage middle = shown.copy(shown.rect().adjusted(0, 40, 0, -60));
                if (earlier.contains(name)) {
                    QCOMPARE_GT(differingPixels(middle, earlier[name]), 100);
                }
                earlier[name] = middle;
            }
        }
        QTest::mouseRelease(slider, Qt::LeftButton, {}, start - QPoint(slider->width() - 100, 0));
        driver.settle();

        disconnect(listening);
        const double last = driver.text("threshold.level.field").toDouble();
        QCOMPARE_LT(last, 70);
        QCOMPARE(*levelsShown.begin(), last);
        QCOMPARE_GE(levelsShown.size(), 5U);
        COMPARE_NEAR(driver.number("distance", 0), depthByBruteForce(glowAt(centre), centre, last),
                     1e-5);
        const QImage dragged = driver.onScreen(&driver.views());

        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(driver.session().document() == before);
        driver.type("threshold.level.field", QString::number(last));
        QCOMPARE(differingPixels(driver.onScreen(&driver.views()), dragged), 0);
    }

    void theSlicesFollowADragThatTheWholeImageCannot() {
        if (device().isCuda()) {
            QSKIP("A GPU always computes the whole image.");
        }
        const Image glow = glowAt({24, 20, 24});
        std::atomic<bool> holdsWhole = false;
        Operation slow = operationNamed("threshold");
        slow.run = [&, run = slow.run](Context& context) {
            if (context.image("image").geometry.size == glow.geometry.size) {
                std::this_thread::sleep_for(std::chrono::milliseconds(40));
                while (holdsWhole) {
                    context.device.checkpoint(0.5);
                    std::this_thread::sleep_for(std::chrono::milliseconds(1));
                }
            }
            return run(context);
        };
        Driver driver(device());
        driver.openAsItself({driver.write("glow.nrrd", glow)});
        const auto setLevel = [&](const char* setting) {
            driver.session().edit("", [&](Document& document) {
                if (!document.pipeline.has("threshold")) {
                    document.pipeline.add(slow);
                }
                document.pipeline.set(setting);
            });
        };
        setLevel("threshold.level=170");
        driver.settle();
        driver.views().showCrosshair(false);
        driver.settle();
        const Vec3 place{32, 27, 24};
        const QColor outside = driver.colourAt("view.axial", place);

        holdsWhole = true;
        driver.session().beginGesture();
        setLevel("threshold.level=60");
        QTRY_VERIFY_WITH_TIMEOUT(driver.session().glimpse() && !driver.views().isStale(), 30'000);
        const QColor glimpsed = driver.colourAt("view.axial", place);
        QCOMPARE_GT(colourDifference(glimpsed, outside), 20);
        QVERIFY(!driver.session().isPreviewCurrent());

        holdsWhole = false;
        driver.session().endGesture();
        driver.settle();
        QVERIFY(driver.session().isPreviewCurrent());
        QVERIFY(!driver.session().glimpse());
        QCOMPARE_LE(colourDifference(driver.colourAt("view.axial", place), glimpsed), 1);
    }

    void numbersThatArriveLateAreDimmed() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        ui::Session& session = driver.session();
        const auto setLevel = [&](const char* setting) {
            session.edit("", [&](Document& document) { document.pipeline.set(setting); });
        };
        std::vector<std::pair<bool, bool>> currentAndBright;
        const QObject listener;
        connect(&session, &ui::Session::previewChanged, &listener, [&] {
            currentAndBright.emplace_back(session.isPreviewCurrent(),
                                          driver.find("results")->isEnabled());
        });
        setLevel("threshold.level=150");
        // The answer waits for the window, and the slider has moved on by then.
        std::this_thread::sleep_for(std::chrono::seconds(1));
        setLevel("threshold.level=60");
        driver.settle();
        QVERIFY(currentAndBright.back().first);
        for (const auto& [isCurrent, isBright] : currentAndBright) {
            QCOMPARE(isBright, isCurrent);
        }
    }

    void theWindowGoesOnWhileAFrameIsHeldUp() {

        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        const QImage before = driver.onScreen(&driver.views());
        const auto gate = std::make_shared<QSemaphore>();
        {
            const QSemaphoreReleaser opener(*gate);
            driver.views().textures().renderThread().post([gate] { gate->acquire(); });
            for (const char* setting : {"threshold.level=150", "threshold.level=60"}) {
                const QString shown = driver.text("result.distance.max");
                driver.session().edit("",
                                      [&](Document& changed) { changed.pipeline.set(setting); });
                QTRY_VERIFY_WITH_TIMEOUT(driver.text("result.distance.max") != shown, 30'000);
                QTest::keyClick(driver.find("view.axial"), Qt::Key_Up);
            }
            QVERIFY(driver.views().isStale());
        }
        // All that changed meanwhile is in the last frame.
        driver.settle();
        const QImage caughtUp = driver.onScreen(&driver.views());
        QCOMPARE_GT(differingPixels(caughtUp, before), 1000);
        driver.views().fit();
        driver.settle();
        QCOMPARE(differingPixels(driver.onScreen(&driver.views()), caughtUp), 0);
    }

    void theFirstFrameAtANewSizeIsWhole() {
        Driver driver(device());
        driver.click("sample.cells");
        for (const QSize& size : {QSize(1100, 700), QSize(1500, 900), QSize(1250, 760)}) {
            driver.window().resize(size);
            driver.settle();
            const QImage first = driver.onScreen(&driver.views());
            driver.views().fit();
            QCOMPARE(differingPixels(driver.onScreen(&driver.views()), first), 0);
        }
        const QImage before = driver.onScreen(&driver.views());
        driver.window().hide();
        driver.window().show();
        QTRY_COMPARE(differingPixels(driver.onScreen(&driver.views()), before), 0);
    }

    void aSliceThatIsPartlyRedrawnLooksLikeANewOne() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        driver.toggleLayer("Smoothed");
        QWidget* axial = driver.find("view.axial");
        QImage before;
        for (const auto& [field, text] : {std::pair{"threshold.level.field", "40"},
                                          {"threshold.level.field", "60"},
                                          {"smooth.sigma.field", "3"},
                                          {"smooth.sigma.field", "5"},
                                          {"threshold.level.field", "30"}}) {
            driver.type(field, text);
            const QImage redrawn = driver.onScreen(axial);
            for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Down}) { // Another slice keeps nothing.
                QTest::keyClick(axial, key);
                driver.settle();
            }
            QCOMPARE(differingPixels(driver.onScreen(axial), redrawn), 0);
            QVERIFY(redrawn != std::exchange(before, redrawn));
        }
    }

    void slicesOpacityAndWindowFollowWhileTheEngineIsBusy() {
        EndlessStep step;
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QVERIFY(step.startIn(driver));
        QWidget* axial = driver.find("view.axial");
        QImage before = driver.onScreen(axial);
        const auto changes = [&] {
            const bool hasChanged = QTest::qWaitFor(
                [&] { return differingPixels(driver.onScreen(axial), before) > 1000; });
            before = driver.onScreen(axial);
            return hasChanged;
        };

        QTest::keyClick(axial, Qt::Key_Up);
        QVERIFY(changes());
        QVERIFY(driver.session().preview()->findLayer("distance.distance") != nullptr);

        driver.selectLayer("Distance");
        QTest::keyClick(driver.find("layer.opacity"), Qt::Key_Home);
        QVERIFY(changes());

        driver.selectLayer("glow.nrrd");
        QWidget* histogram = driver.find("histogram");
        Driver::drag(histogram, Qt::LeftButton, {histogram->width() - 6, 40},
                     {histogram->width() / 2, 40});
        QVERIFY(changes());
        QVERIFY(!driver.session().isPreviewCurrent());
    }

    void withSoftwareOpenGlThe3dViewIsCoarseUntilTheDragEnds() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QWidget* view = driver.find("view.3d");
        const QPoint from = view->rect().center();
        QTest::mousePress(view, Qt::LeftButton, {}, from);
        QTest::mouseMove(view, from + QPoint(40, 10));
        QTest::qWait(700); // Longer than the rest after which it is refined.
        const QImage held = driver.onScreen(view);
        QTest::mouseRelease(view, Qt::LeftButton, {}, from + QPoint(40, 10));
        driver.settle();
        QCOMPARE(differingPixels(driver.onScreen(view), held) > 500,
                 driver.views().textures().isSoftware());
    }

    void theGuiThreadNeitherComputesNorLoads() {
        EndlessStep step;
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QVERIFY(step.startIn(driver));
        QVERIFY(step.thread != std::this_thread::get_id());

        // With the engine held up, a file that the GUI thread read itself would be the first one.
        driver.window().opener().open(
            {driver.write("next.nrrd", imageOf(gridOf({2, 1, 1}), Mask{1, 2}))});
        QCoreApplication::processEvents();
        driver.write("next.nrrd", imageOf(gridOf({3, 1, 1}), Mask{1, 2, 3}));
        driver.session().edit("",
                              [](Document& changed) { changed.pipeline.set("smooth.sigma=3"); });
        step.isReleased = true;
        driver.settle();
        QVERIFY(driver.session().document().pipeline.step("smooth").settings.contains("sigma"));
        QCOMPARE(driver.session().preview()->layers.front().image.geometry.size[0], 3);
    }

    void aDragOnARealCtChangesAllFourViews() {
        const std::filesystem::path scan = dataPath("volumes/ct_abdomen_dicom");
        if (!std::filesystem::exists(scan)) {
            QSKIP("The public sample data is absent; VOXCALIPER_DATA names its folder.");
        }
        Driver driver(device());
        driver.open({scan.c_str()});
        QList<QImage> before;
        for (const QWidget* view : driver.views().visibleViews()) {
            before << driver.onScreen(view);
        }
        const double voxels = driver.number("distance", 2);
        QWidget* slider = driver.find("threshold.level");
        Driver::drag(slider, Qt::LeftButton, {slider->width() / 5, 10}, {slider->width() / 2, 10});
        driver.settle();
        QCOMPARE_LT(driver.number("distance", 2), voxels / 2);
        QCOMPARE(before.size(), 4);
        for (const QWidget* view : driver.views().visibleViews()) {
            QCOMPARE_GT(differingPixels(driver.onScreen(view), before.takeFirst()), 1000);
        }
        Driver::keepScreenshot("ct");
    }

    void slowWorkShowsProgressAndCanBeCancelled() {
        EndlessStep step;
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QVERIFY(step.startIn(driver));
        QTRY_VERIFY(driver.window().findChild<QWidget*>("progress")->isVisible());
        driver.click("cancel");
        VERIFY_CONTAINS(driver.window().banner().text(), "Cancelled");
        QTRY_VERIFY(!driver.find("result.distance.max")->isEnabled());
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(driver.session().isPreviewCurrent());
    }

    void cancellingNeverLeavesOneScanUnderAnothersName() {
        EndlessStep step;
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        Document slow = documentFor("view");
        slow.pipeline.add(step.operation);
        ui::openSources(driver.session(), {sampleSource("cells")}, slow);
        QTRY_VERIFY(step.hasStarted &&
                    driver.window().findChild<QWidget*>("progress")->isVisible());
        QTRY_VERIFY(driver.session().progress().value_or(Progress{}).priority == Priority::Preview);
        driver.click("cancel");
        QVERIFY(!driver.session().preview());
    }

    void closingInMidComputationEndsItAndFinishesAnExport() {
        EndlessStep step;
        const QTemporaryDir folder;
        const std::string exported = folder.filePath("distance.nrrd").toStdString();
        {
            Driver driver(device());
            driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
            QVERIFY(step.startIn(driver));
            driver.session().save(exported, [&](Evaluator& evaluator, const Device&) {
                io::writeImage(exported, evaluator.image("distance.distance", 0));
            });
            Driver::whenAskedToDecide("Discard");
            QVERIFY(driver.window().close());
        }
        QCOMPARE(io::readImage(exported).image.geometry.size, (Size3{48, 40, 24}));
    }
};

TEST_SUITE(LiveTest)
#include "engine/catalog.h"
#include "live_test.moc"
