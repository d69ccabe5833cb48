#include "tests/support/driver.h"
#include "ui/shell/loading.h"
#include "ui/shell/preferences.h"

#include <QDir>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QSettings>
#include <QSignalSpy>
#include <QTreeWidget>

#include "engine/objects/rulers.h"
#include <csignal>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// Set for the copy of this program that gets killed, to the folder that both share.
constexpr const char* doomedVariable = "VOXCALIPER_TEST_DOOMED";

QStringList autosaves() {
    const QDir folder(qEnvironmentVariable("XDG_DATA_HOME") + "/voxcaliper/autosave");
    return folder.entryList({"*.voxcal"})
        .replaceInStrings(QRegularExpression("^"), folder.path() + '/');
}

/// A bright disc of 100 pixels' radius, in colour.
Image photograph() {
    Image image{.geometry = {.size = {400, 300, 1}}, .content = Content::Colour};
    for (const int brightest : {230, 190, 90}) {
        Mask values(voxelCount(image.geometry.size));
        for (Index i = 0; i < std::ssize(values); ++i) {
            values[i] = length(asPoint(voxelAt(image.geometry.size, i)) - Vec3{200, 150, 0}) < 100
                            ? brightest
                            : 30;
        }
        image.channels.push_back(imageOf(image.geometry, values).channels[0]);
    }
    return image;
}

void pickSecondSeries(Driver& driver) {
    QStringList row;
    Driver::whenAsked([&](QWidget& dialog) {
        auto* list = dialog.findChild<QTreeWidget*>("series");
        const QTreeWidgetItem* second = list->topLevelItem(1);
        row = {second->text(1), second->text(2), second->text(3),
               second->icon(0).isNull() ? "" : "thumbnail"};
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          list->visualItemRect(second).center());
        Driver::keepScreenshot("browser");
        QTest::mouseClick(dialog.findChild<QPushButton*>("series.open"), Qt::LeftButton);
    });
    driver.open({referencePath("files/two series").c_str()});
    QCOMPARE(row.join(", "), "<b>Scan 2, CT, 6 \u00d7 5 \u00d7 2, thumbnail");
    QCOMPARE(driver.session().preview()->layers.front().image.geometry.spacing[2], 3.0);
}

/// Says that the disc is 25 mm across.
void calibrateByLine(Driver& driver) {
    Driver::whenAsked([](QWidget& dialog) {
        QTest::mouseClick(dialog.findChild<QPushButton*>("calibration.draw"), Qt::LeftButton);
    });
    driver.press(Qt::Key_K, Qt::ControlModifier);
    Driver::whenAsked([](QWidget& dialog) {
        auto* known = dialog.findChild<QLineEdit*>("calibration.length");
        QTest::keyClicks(known, "25");
        Driver::keepScreenshot("calibration");
        QTest::keyClick(known, Qt::Key_Return);
    });
    QWidget* view = driver.find("view.axial");
    Driver::drag(view, Qt::LeftButton, ui::ViewGrid::pixelOf(view, {100, 150, 0}).toPoint(),
                 ui::ViewGrid::pixelOf(view, {300, 150, 0}).toPoint());
    QTRY_VERIFY(driver.text("result.distance.max").endsWith(" mm"));
    driver.settle();
    COMPARE_NEAR(driver.number("distance", 0), 12.5, 0.2);
}

} // namespace

class ProjectsTest : public DeviceSuite {
    Q_OBJECT

    void workUntilKilled(const QString& folder) {
        qputenv("XDG_DATA_HOME", folder.toUtf8());
        Driver driver(device());
        pickSecondSeries(driver);
        io::writeImage(folder.toStdString() + "/coin.png", photograph());
        driver.open({folder + "/coin.png"});
        driver.choose("task", "Distance");
        calibrateByLine(driver);
        driver.type("threshold.level.field", "120");
        driver.onScreen(&driver.views()).save(folder + "/last.png");
        QTRY_VERIFY(autosaves().size() == 1 &&
                    readBytes(autosaves().front().toStdString()).contains("\"level\": 120"));
        if (!QTest::currentTestFailed()) {
            std::raise(SIGKILL);
        }
    }

private slots:
    void initTestCase() { openDevice(); }

    void unsavedWorkSurvivesAKill() {
        if (qEnvironmentVariableIsSet(doomedVariable)) {
            workUntilKilled(qEnvironmentVariable(doomedVariable));
            return;
        }
        const QString folder = qEnvironmentVariable("XDG_DATA_HOME");
        QProcess doomed;
        doomed.start("env", {doomedVariable + ('=' + folder), QApplication::applicationFilePath(),
                             "projects", QTest::currentTestFunction()});
        doomed.waitForFinished(120'000);
        QVERIFY2(doomed.exitStatus() == QProcess::CrashExit && doomed.exitCode() == SIGKILL,
                 doomed.readAll());

        Driver driver(device());
        QString asked;
        Driver::whenAskedToDecide("Ask again", &asked);
        QVERIFY(!driver.window().opener().offerRecovery());
        VERIFY_CONTAINS(asked, "unsaved work on \"coin.png\"");
        Driver::whenAskedToDecide("Recover");
        QVERIFY(driver.window().opener().offerRecovery());
        driver.settle();
        Driver::keepScreenshot("recovered");
        QCOMPARE(driver.text("threshold.level.field"), "120");
        COMPARE_NEAR(driver.number("distance", 0), 12.5, 0.2);
        QCOMPARE(differingPixels(driver.onScreen(&driver.views()), QImage(folder + "/last.png")),
                 0);

        // It is still unsaved, in this window's own copy, which no other window is offered.
        QVERIFY(driver.window().isWindowModified() && !driver.session().history().canUndo());
        QCOMPARE(autosaves().size(), 1);
        ui::storePreferences({{"folders/open", folder}});
        ui::waitForPreferences();
        for (const QString& file : {autosaves().front(), QSettings().fileName()}) {
            const QFileInfo around(QFileInfo(file).path());
            QVERIFY2(!around.permissions().testAnyFlags(QFile::ExeGroup | QFile::ExeOther),
                     qPrintable(file));
        }
        QVERIFY(ui::Autosave::orphans().empty());
        Driver::whenAskedToDecide("Cancel");
        QVERIFY(!driver.window().close());
        Driver::whenAskedToDecide("Save", nullptr,
                                  [&] { Driver::whenAskedForAPath(driver.pathOf("coin")); });
        QVERIFY(driver.window().close());
        QVERIFY(QFile::exists(driver.pathOf("coin.voxcal")) && autosaves().isEmpty());
    }

    void reopeningGivesTheSameNumbersAndPicture() {
        const QTemporaryDir folder;
        const QString project = folder.filePath("glow.voxcal");
        io::writeImage(folder.filePath("glow.nrrd").toStdString(), glowAt({24, 20, 24}));
        QImage picture;
        double mean = 0;
        {
            Driver driver(device());
            driver.open({folder.filePath("glow.nrrd")});
            driver.type("threshold.level.field", "90.5");
            driver.choose("layer.colourMap", "Inferno");
            driver.choose("cut.plane", "Coronal");
            Driver::drag(driver.find("view.3d"), Qt::LeftButton, {50, 50}, {110, 70});
            Driver::drag(driver.find("view.axial"), Qt::RightButton, {60, 100}, {60, 50});
            QTest::mouseClick(driver.find("view.coronal"), Qt::LeftButton, {}, {100, 120});
            driver.press(Qt::Key_C);
            picture = driver.onScreen(&driver.views());
            mean = driver.number("distance", 1);
            QVERIFY(driver.window().isWindowModified());
            Driver::whenAskedForAPath(project);
            driver.press(Qt::Key_S, Qt::ControlModifier);
            QVERIFY(driver.window().close());
        }
        Driver driver(device());
        driver.open({project});
        QCOMPARE(driver.number("distance", 1), mean);
        QCOMPARE(differingPixels(driver.onScreen(&driver.views()), picture), 0);
        QVERIFY(!driver.window().isWindowModified() &&
                !driver.find<QAction>("action.crosshair")->isChecked());
        driver.press(Qt::Key_W, Qt::ControlModifier);

        QFile::remove(folder.filePath("glow.nrrd"));
        const QString moved = driver.write("moved.nrrd", glowAt({20, 20, 24}));
        QString asked;
        Driver::whenAskedToDecide("Find the file", &asked,
                                  [&] { Driver::whenAskedForAPath(moved); });
        driver.open({project});
        VERIFY_CONTAINS(asked, "Where is \"glow.nrrd\"");
        VERIFY_CONTAINS(driver.window().banner().text(), "\"moved.nrrd\" has changed");
        QVERIFY(driver.window().isWindowModified());
    }

    void aSlowOpeningWaitsForDialogsAndAsksAboutNewWork() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        ui::openSources(driver.session(), {fileSource(referencePath("files/grey.png"))});
        const auto draw = [&] {
            driver.session().edit("", [](Document& document) {
                document.changeItem([](Item& item) {
                    setRulers(item, std::vector<Ruler>(rulersOf(item).size() + 1));
                });
            });
        };
        draw();
        Driver::whenAsked([&](QWidget&) {
            // This ends after the opening does.
            std::atomic<bool> isLoaded = false;
            driver.session().run("", [&](Evaluator&, const Device&) { isLoaded = true; }, [] {});
            QTRY_VERIFY(isLoaded);
            QApplication::processEvents();
            // It has closed, but its caller has not gone on yet.
            Driver::whenAskedForAPath(driver.pathOf("glow"), [] { QTest::qWait(150); });
        });
        QVERIFY(driver.window().keeper().saveAs());
        QCOMPARE(readProject(driver.pathOf("glow.voxcal").toStdString()).document.nameOf("image"),
                 "glow.nrrd");
        draw();
        Driver::whenAskedToDecide("Cancel");
        driver.settle();
        QCOMPARE(rulersOf(driver.session().document().item()).size(), 2U);
    }

    void savingTakesTypedTextKeepsCamerasAndSparesAChangedFile() {
        Driver driver(device());
        const std::filesystem::path project = driver.pathOf("glow.voxcal").toStdString();
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        QTest::keyClick(driver.find("view.axial"), Qt::Key_Plus);
        Driver::whenAskedForAPath(project.c_str());
        driver.press(Qt::Key_S, Qt::ControlModifier);
        driver.open({referencePath("files/grey.png").c_str()});
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        driver.find("threshold.level.field")->setFocus();
        driver.find<QLineEdit>("threshold.level.field")->selectAll();
        QTest::keyClicks(driver.find("threshold.level.field"), "77");
        driver.find<QAction>("action.save")->trigger();
        QVERIFY(readProject(project).document.pipeline.step("threshold").settings ==
                (Settings{{"level", 77.0}}));
        QCOMPARE(readProject(project).cameras.value_or(Cameras()).slices[2].magnification, 1.2);

        writeBytes(project, "Another window's");
        std::filesystem::last_write_time(project,
                                         last_write_time(project) + std::chrono::seconds(5));
        Driver::whenAskedToDecide("Cancel");
        QVERIFY(!driver.window().keeper().save());
        QCOMPARE(readBytes(project), "Another window's");
    }

    void noChangeLeavesAProjectThatWouldNotReopen() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({20, 20, 24}))});
        driver.type("smooth.sigma.field", "2");
        const Document before = driver.session().document();
        for (const auto& change : std::vector<std::function<void(Document&)>>{
                 [](Document& own) {
                     own.changeItem([](Item& item) { item.edits = {{.points = {{2e9, 0, 0}}}}; });
                 },
                 [](Document& own) { own.styles["image"].window = {0, INFINITY}; },
                 [](Document& own) { own.pipeline.set("smooth", "sigma", double{INFINITY}); },
                 [](Document& own) {
                     for (int i = 0; i < 200; ++i) {
                         own.pipeline.add(*own.pipeline.step("smooth").operation);
                     }
                 }}) {
            QSignalSpy refusals(&driver.session(), &ui::Session::failed);
            driver.session().edit("", change);
            QCOMPARE(refusals.size(), 1);
            QVERIFY(driver.session().document() == before);
        }
        const Project lost{before, Cameras{.cutPlane = 9}};
        QVERIFY(!parseProject(formatProject(lost, "/"), "/").cameras);
    }

    void aFailedSaveKeepsTheWindowOpenAndUndoNeverMixesProjects() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        driver.type("threshold.level.field", "90");
        Driver::whenAskedToDecide("Save", nullptr,
                                  [&] { Driver::whenAskedForAPath(driver.pathOf("glow.json")); });
        QVERIFY(!driver.window().close());
        VERIFY_CONTAINS(driver.window().banner().text(), "must end in .voxcal");

        Driver::whenAskedToDecide("Discard");
        driver.open({referencePath("files/grey.png").c_str()});
        Driver::whenAskedForAPath(driver.pathOf("grey"));
        driver.press(Qt::Key_S, Qt::ControlModifier);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        Driver::whenAskedForAPath(driver.pathOf("glow"));
        driver.press(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(readProject(driver.pathOf("grey.voxcal").toStdString()).document.nameOf("image"),
                 "grey.png");
        QCOMPARE(readProject(driver.pathOf("glow.voxcal").toStdString()).document.nameOf("image"),
                 "glow.nrrd");
    }
};

TEST_SUITE(ProjectsTest)
#include "projects_test.moc"
