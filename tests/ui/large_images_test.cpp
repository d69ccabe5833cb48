#include "engine/catalog.h"
#include "engine/data/sketch.h"
#include "engine/data/tiles.h"
#include "tests/support/driver.h"
#include "ui/shell/exports.h"
#include "ui/widgets/file_dialogs.h"

#include <QAbstractButton>
#include <QFileDialog>
#include <QLineEdit>
#include <QWheelEvent>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// Stripes that are two voxels wide, so every coarser level is flat.
Image stripes(const Size3& size) {
    Mask values(voxelCount(size));
    for (Index i = 0; i < std::ssize(values); ++i) {
        values[i] = (i % size[0] + 1) / 2 % 2 == 0 ? 0 : 200;
    }
    return imageOf(gridOf(size), values);
}

Index whitePixelsIn(const QImage& image) {
    Index count = 0;
    for (int i = 0; i < image.width() * image.height(); ++i) {
        count += qRed(image.pixel(i % image.width(), i / image.width())) > 240 ? 1 : 0;
    }
    return count;
}

std::atomic<bool> mayEnd = false;

/// On chunks it goes on until it is cancelled, unless its setting is 0 or it `mayEnd`.
Operation endlessOperation() {
    const Param length{.key = "length", .label = "Length", .suggest = [](const Context&) {
                           return Suggestion{1, {0, 9}};
                       }};
    return {.id = "endless",
            .label = "Endless",
            .inputs = {{"image", "Image", Kind::Scalar}},
            .outputs = {{"numbers", "Numbers", Kind::NumberList}},
            .params = {length},
            .run = [length](Context& context) -> Values {
                while (hasChunks(context) && context.number(length) > 0 && !mayEnd) {
                    context.device.checkpoint(0);
                }
                const Size3& size = context.image("image").geometry.size;
                return {Numbers{{"length", "Length", context.number(length)},
                                {"voxels", "Voxels", static_cast<double>(voxelCount(size))}}};
            },
            .worksInTiles = true};
}

ui::Session& startEndlessPass(Driver& driver) {
    const QString path = driver.write("glow.nii", glowAt({24, 20, 24}));
    limitTiles(9000);
    driver.openAsItself({path});
    ui::Session& session = driver.session();
    session.edit("", [](Document& document) { document.pipeline.add(operationNamed("endless")); });
    return session;
}

void zoomIn(const Driver& driver, QWidget* view, int notches) {
    const QPointF middle = QRectF(view->rect()).center();
    QWheelEvent zoom(middle, view->mapToGlobal(middle), {}, {0, notches * 120}, {},
                     Qt::ControlModifier, Qt::NoScrollPhase, false);
    QApplication::sendEvent(view, &zoom);
    driver.settle();
}

} // namespace

/// The window on images that stay in chunks.
class LargeImagesTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() {
        registry().add("Guests", {endlessOperation()});
        openDevice();
    }
    void cleanup() { limitTiles(0); }

    void aPictureShowsItsOwnPixelsFromNear() {
        Driver driver(device());
        const QString path = driver.write("stripes.ome.zarr", stripes({2600, 2100, 1}));
        limitTiles(500'000);
        driver.openAsItself({path + "/zarr.json"});
        QVERIFY(driver.session().preview()->layers.front().image.isChunked());
        driver.views().showCrosshair(false);
        QWidget* view = driver.views().visibleViews().front();
        zoomIn(driver, view, 30);
        const auto greyAt = [&](double x) {
            return driver.colourAt(view->objectName(), {x, 1050, 0}).red();
        };
        QCOMPARE_GT(greyAt(1301.5) - greyAt(1299.5), 150);
    }

    void theVolumeViewSharpensWithinItsCropBox() {
        const auto cropped = [&](Index limit) {
            Driver driver(device());
            const QString path = driver.write("stripes.ome.zarr", stripes({260, 250, 240}));
            limitTiles(limit);
            driver.openAsItself({path});
            driver.session().edit("", [](Document& document) {
                document.styles[Ref(mainRole)].window = {0, 200};
                document.styles[Ref(mainRole)].volumePreset = "MIP";
            });
            driver.settle();
            Viewing viewing = driver.views().scene().viewing;
            viewing.crop = {{120, 120, 120}, {132, 132, 122}};
            driver.views().setViewing(viewing);
            driver.views().fit();
            driver.settle();
            return driver.onScreen(driver.find("view.3d"));
        };
        // The overview is an even grey.
        const Index whole = whitePixelsIn(cropped(0));
        QCOMPARE_GT(whole, 500);
        QCOMPARE_GT(whitePixelsIn(cropped(2'000'000)), whole / 2);
    }

    void aJobInTilesGivesTheSameNumbers() {
        const auto measured = [&](Index limit) {
            Driver driver(device());
            const QString path = driver.write("glow.nrrd", glowAt({24, 20, 24}));
            limitTiles(limit);
            driver.open({path});
            driver.type("threshold.level.field", "90");
            const bool isChunked = driver.session().preview()->layers.back().image.isChunked();
            return std::tuple(isChunked, driver.number("distance", 0),
                              driver.number("distance", 2));
        };
        const auto [wasChunked, depth, size] = measured(0);
        QVERIFY(!wasChunked);
        QCOMPARE(measured(9000), std::tuple(true, depth, size));
    }

    void everyChangeIsDraftedWhileThePassGoesOn() {
        Driver driver(device());
        const QString path = driver.write("glow.nii", glowAt({24, 20, 24}));
        limitTiles(9000);
        driver.openAsItself({path});
        const auto edit = [&](const std::function<void(Pipeline&)>& change) {
            driver.session().edit("", [&](Document& document) { change(document.pipeline); });
        };
        const auto hasRun = [&] { return driver.session().preview()->steps.contains("endless"); };
        edit([](Pipeline& pipeline) { pipeline.add(operationNamed("endless")); });
        QTRY_VERIFY_WITH_TIMEOUT(hasRun(), 60'000);
        for (const double length : {2, 3, 4}) {
            edit([&](Pipeline& pipeline) { pipeline.set("endless", "length", length); });
            QTRY_COMPARE_WITH_TIMEOUT(driver.number("endless", 0), length, 60'000);
        }
        QCOMPARE_LT(driver.number("endless", 1), 48 * 40 * 24);
        QVERIFY(!driver.find("result.endless.voxels")->isEnabled());
        const auto* heading = driver.window().findChild<QAbstractButton*>("objects.fold");
        QCOMPARE(heading->text(), "PROVISIONAL RESULTS");
        VERIFY_CONTAINS(driver.find<ui::Banner>("banner")->text(), "Provisional");

        QTRY_COMPARE(driver.session().progress().value_or(Progress{}).label,
                     "Endless (step 1 of 1)");
        driver.session().cancel(driver.session().progress().value_or(Progress{}).job);
        QTRY_VERIFY(driver.find<ui::Banner>("banner")->text().contains("Cancelled"));
        driver.window().findChild<QAbstractButton*>("banner.answer.0")->click();
        QVERIFY(!driver.session().isIdle());

        // Opening a file does not wait for the pass.
        driver.window().opener().addLayers({driver.write("more.nii", glowAt({9, 9, 9}))});
        QTRY_COMPARE_WITH_TIMEOUT(driver.session().document().item().sources.size(), 2U, 60'000);

        edit([](Pipeline& pipeline) { pipeline.set("endless", "length", 0.0); });
        driver.settle();
        QCOMPARE(driver.number("endless", 1), 48 * 40 * 24);
        QVERIFY(driver.find("result.endless.voxels")->isEnabled());
        QCOMPARE(heading->text(), "RESULTS");
    }

    void exportsSayThatTheyWaitForThePass() {
        Driver driver(device());
        ui::Session& session = startEndlessPass(driver);
        QTRY_VERIFY_WITH_TIMEOUT(session.preview()->steps.contains("endless"), 60'000);
        const auto* banner = driver.find<ui::Banner>("banner");
        session.save("first.csv", [](Evaluator&, const Device&) {});
        session.save("failing.csv", [](Evaluator&, const Device&) { throw Error("No room."); });
        session.save("last.csv", [](Evaluator&, const Device&) {});
        VERIFY_CONTAINS(banner->text(), "Saving first.csv will start when");
        VERIFY_CONTAINS(banner->text(), "Saving last.csv will start when");

        session.edit("",
                     [](Document& document) { document.pipeline.set("endless", "length", 0.0); });
        driver.settle();
        VERIFY_CONTAINS(banner->text(), "Saved \"first.csv\"");
        VERIFY_CONTAINS(banner->text(), "Saving failing.csv failed. No room.");
        VERIFY_CONTAINS(banner->text(), "Saved \"last.csv\"");
        QVERIFY(!banner->text().contains("will start"));
    }

    void anExportThatFinishesAStoppedPassShowsItsResult() {
        Driver driver(device());
        ui::Session& session = startEndlessPass(driver);
        QTRY_VERIFY_WITH_TIMEOUT(session.progress().has_value(), 60'000);
        session.cancel(session.progress().value_or(Progress{}).job);
        QTRY_VERIFY(session.isIdle());
        mayEnd = true;
        const auto restore = qScopeGuard([] { mayEnd = false; });
        session.save("picture.png", [](Evaluator&, const Device&) {});
        QTRY_VERIFY(session.isIdle());
        QVERIFY(!session.isPreviewCurrent());
        session.save("numbers.csv", [](Evaluator& whole, const Device&) { whole.numbers(0); });
        QTRY_VERIFY_WITH_TIMEOUT(session.isPreviewCurrent(), 60'000);
        QCOMPARE(driver.number("endless", 1), 48 * 40 * 24);
    }

    void aDraftIsExportedWhole() {
        Driver driver(device());
        const QString path = driver.write("glow.tif", stripes({48, 40, 24}));
        limitTiles(9000);
        driver.openAsItself({path});
        ui::Session& session = driver.session();
        session.edit("", [](Document& document) {
            document.pipeline.add(operationNamed("smooth"));
            document.pipeline.add(operationNamed("endless"));
        });
        QTRY_VERIFY_WITH_TIMEOUT(session.preview()->steps.contains("endless"), 60'000);
        bool wasAsked = false;
        QTimer declining;
        connect(&declining, &QTimer::timeout, this, [&] {
            if (QWidget* question = QApplication::activeModalWidget()) {
                wasAsked = question->close();
            }
        });
        Driver::whenAskedForAPath(driver.pathOf("smooth.tif"), [&] { declining.start(10); });
        ui::askToExportOutput(driver.window().bench(),
                              session.document().pipeline.step("smooth").mainOutput());
        QVERIFY(!wasAsked); // The box's own position is no loss.
        session.edit("",
                     [](Document& document) { document.pipeline.set("endless", "length", 0.0); });
        driver.settle();
        driver.openAsItself({driver.pathOf("smooth.tif")});
        QCOMPARE(session.preview()->layers.front().image.geometry.size, (Size3{48, 40, 24}));
    }

    void anExportNeverLandsInsideAZarrOfItsName() {
        Driver driver(device());
        const QString zarr = driver.write("map.ome.zarr", glowAt({9, 9, 9}));
        const auto chosenWith = [&](Qt::Key typeKey, const QString& answer) {
            Driver::whenAsked([&](QWidget& dialog) {
                qobject_cast<QFileDialog*>(&dialog)->setDirectory(QFileInfo(zarr).path());
                dialog.findChild<QLineEdit*>("fileNameEdit")->setText("map");
                QTest::keyClick(dialog.findChild<QWidget*>("fileTypeCombo"), typeKey);
                if (!answer.isEmpty()) {
                    Driver::whenAskedToDecide(answer);
                }
                qobject_cast<QDialog*>(&dialog)->accept();
                dialog.close();
            });
            return ui::askWhereToSave(&driver.window(), "Export", "",
                                      {"OME-Zarr (*.ome.zarr)", "TIFF (*.tif)"});
        };
        QCOMPARE(chosenWith(Qt::Key_Down, ""), driver.pathOf("map.tif"));
        QCOMPARE(chosenWith(Qt::Key_Up, "Replace"), zarr);
        QCOMPARE(chosenWith(Qt::Key_Up, "Cancel"), "");
    }

    void aFlatFileShowsBeforeItsLevelsAreMade() {
        Driver driver(device());
        const QString path = driver.write("glow.nii", glowAt({24, 20, 24}));
        limitTiles(9000);
        std::vector<bool> wereSketches;
        connect(&driver.session(), &ui::Session::previewChanged, this, [&] {
            wereSketches.push_back(isSketch(driver.session().preview()->layers.front().image));
        });
        driver.openAsItself({path});
        disconnect(&driver.session(), nullptr, this, nullptr);
        QCOMPARE(wereSketches, (std::vector{true, false}));
    }

    void aStepThatCannotTileOffersACrop() {
        Driver driver(device());
        const QString path = driver.write("glow.nrrd", glowAt({24, 20, 24}));
        limitTiles(9000);
        driver.open({path});
        driver.session().edit(
            "", [](Document& document) { document.pipeline.add(operationNamed("skeleton")); });
        driver.settle();
        VERIFY_CONTAINS(driver.find<ui::Banner>("banner")->text(), "cannot work in tiles");
        driver.click("banner.answer.0");
        QCOMPARE(driver.session().preview()->error(), "");
        QCOMPARE(driver.session().document().pipeline.steps().front().id, "crop");
    }
};

TEST_SUITE(LargeImagesTest)
#include "large_images_test.moc"
