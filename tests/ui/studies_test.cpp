#include "engine/study/inputs.h"
#include "tests/support/driver.h"
#include "ui/shell/presets.h"

#include "engine/annotations/annotation.h"
#include <QAbstractButton>
#include <QAction>
#include <QInputDialog>
#include <QTableView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class StudiesTest : public DeviceSuite {
    Q_OBJECT

    /// Image N has 1 + N % 5 discs.
    static void openAmong(Driver& driver, int images) {
        const Geometry grid = gridOf({200, 60, 1});
        for (int i = 0; i < images; ++i) {
            std::vector<Disc> discs(1 + i % 5);
            std::ranges::generate(discs,
                                  [x = -15.0]() mutable { return Disc{{x += 38, 30, 0}, 12}; });
            driver.write(QString("dish%1.nrrd").arg(i),
                         imageOf(grid, asBytes(paintDiscs(grid, discs))));
        }
        Document steps = documentFor("circles");
        steps.pipeline.set("circles.min-radius=8");
        steps.pipeline.set("circles.max-radius=16");
        driver.window().opener().open({driver.pathOf("dish0.nrrd")}, steps);
        driver.settle();
    }

    static QString runToItsEnd(const Driver& driver) {
        driver.click("study.run");
        const auto* button = driver.find<QAbstractButton>("study.run");
        return QTest::qWaitFor([&] { return button->text() != "Cancel"; }, 60'000)
                   ? driver.text("study.status")
                   : "It did not end.";
    }

private slots:
    void initTestCase() { openDevice(); }

    void rowsAreOutdatedWhileTheStepsDiffer() {
        Driver driver(device());
        openAmong(driver, 2);
        driver.press(Qt::Key_B, Qt::ControlModifier);
        QCOMPARE(runToItsEnd(driver), "Finished 2 of 2.");
        const QAbstractItemModel* rows = driver.find<QTableView>("study.table")->model();
        QCOMPARE(rows->index(0, 1).data(), "Done");
        driver.type("circles.max-radius.field", "20");
        QCOMPARE(rows->index(0, 1).data(), "Outdated");
        QCOMPARE(runToItsEnd(driver), "Finished 2 of 2.");
        QCOMPARE(rows->index(0, 1).data(), "Done");
    }

    void runsAFolderAndRedoesOnlyACorrectedRow() {
        Driver driver(device());
        openAmong(driver, 4);
        writeBytes(driver.pathOf("dish4.nrrd").toStdString(), "NRRD0004\n");
        driver.press(Qt::Key_B, Qt::ControlModifier);
        QCOMPARE(runToItsEnd(driver), "Finished 5 of 5, 1 failed.");
        auto* table = driver.find<QTableView>("study.table");
        const auto cell = [&](int row, int column, int role = Qt::DisplayRole) {
            return table->model()->index(row, column).data(role);
        };
        QCOMPARE(cell(2, 0), "dish2.nrrd");
        QCOMPARE(cell(2, 2), "3");
        VERIFY_CONTAINS(cell(4, 1).toString(), "Cannot open");
        const auto hasPicture = [&] {
            const auto picture = cell(2, 0, Qt::DecorationRole).value<QImage>();
            return picture.pixelColor(picture.rect().center()).value() > 100;
        };
        QTRY_VERIFY(hasPicture());
        Driver::keepScreenshot("study");

        table->setCurrentIndex(table->model()->index(2, 0));
        QTest::keyClick(table, Qt::Key_Return);
        driver.settle();
        QCOMPARE(driver.text("result.count.count"), "3");
        QVERIFY(QTest::qWaitForWindowActive(&driver.window()));
        QWidget* view = driver.find("view.axial");
        driver.press(Qt::Key_3);
        QTest::mouseClick(view, Qt::LeftButton, {},
                          ui::ViewGrid::pixelOf(view, {61, 30, 0}).toPoint());
        driver.press(Qt::Key_Delete);
        QCOMPARE(driver.text("result.count.count"), "2");

        Driver::keepScreenshot("study-row");
        driver.press(Qt::Key_B, Qt::ControlModifier);
        QCOMPARE(runToItsEnd(driver), "Finished 5 of 5, 1 failed, 3 kept from before.");
        QCOMPARE(cell(2, 0), "dish2.nrrd");
        QCOMPARE(cell(2, 2), "2");
        QCOMPARE(cell(3, 2), "4");
        VERIFY_CONTAINS(readBytes(driver.pathOf("circles results/summary.csv").toStdString()),
                        "dish2.nrrd,ok,2,");
    }

    void isCancelledAndResumedAndLetsSlidersThrough() {
        Driver driver(device());
        openAmong(driver, 150);
        driver.press(Qt::Key_B, Qt::ControlModifier);
        driver.click("study.run");
        const QAbstractItemModel* rows = driver.find<QTableView>("study.table")->model();
        QTRY_VERIFY_WITH_TIMEOUT(rows->rowCount() > 0, 30'000);
        driver.session().edit(
            "", [](Document& changed) { changed.pipeline.set("circles.max-radius=9"); });
        QTRY_VERIFY(driver.session().isPreviewCurrent());
        driver.click("study.run");
        QTRY_COMPARE(driver.text("study.run"), "Resume");
        const int done = rows->rowCount();
        QCOMPARE_LT(done, 150);

        driver.session().undo();
        QCOMPARE(runToItsEnd(driver),
                 QString("Finished 150 of 150, %1 kept from before.").arg(done));
        QCOMPARE(rows->index(149, 2).data(), "5");
    }

    void outlastsEscapeAndSaysWhenItHasEndedOutOfSight() {
        Driver driver(device());
        openAmong(driver, 150);
        driver.press(Qt::Key_B, Qt::ControlModifier);
        driver.click("study.run");
        driver.find("study")->close();
        driver.window().activateWindow();
        const QWidget* progress = driver.window().findChild<QWidget*>("progress");
        const ui::Banner& banner = driver.window().banner();
        QTRY_VERIFY_WITH_TIMEOUT(progress->isVisible() || !banner.text().isEmpty(), 60'000);
        QTest::keyClick(&driver.window(), Qt::Key_Escape);
        QTRY_VERIFY_WITH_TIMEOUT(!banner.text().isEmpty(), 60'000);
        VERIFY_CONTAINS(banner.text(), "Finished 150 of 150.");
    }

    void quittingAsksFirst() {
        Driver driver(device());
        openAmong(driver, 20);
        driver.press(Qt::Key_B, Qt::ControlModifier);
        // No event is handled in between, so the window has not heard of the study's end.
        driver.find<QAbstractButton>("study.run")->click();
        QString asked;
        Driver::whenAskedToDecide("Cancel", &asked);
        QVERIFY(!driver.window().close());
        VERIFY_CONTAINS(asked, "batch is running");
    }

    void typedLengthsKeepTheirUnitOnAnotherImageAndInAPreset() {
        Driver driver(device());
        const auto write = [&](const std::string& unit, double spacing) {
            Geometry grid{.size = {200, 60, 1}};
            const auto values = asBytes(paintDiscs(grid, {{{40, 30, 0}, 12}, {{90, 30, 0}, 12}}));
            grid.unit = unit;
            grid.spacing = {spacing, spacing, 1};
            grid.spacingIsKnown = {grid.isCalibrated(), grid.isCalibrated(), false};
            return driver.write(QString::fromStdString(unit + ".nrrd"), imageOf(grid, values));
        };
        driver.window().opener().open({write("mm", 0.05)}, documentFor("circles"));
        driver.settle();
        driver.type("circles.min-radius.field", "0.4");
        driver.type("circles.max-radius.field", "0.8");
        Driver::whenAsked([](QWidget& dialog) {
            qobject_cast<QInputDialog*>(&dialog)->setTextValue("Dishes");
            qobject_cast<QInputDialog*>(&dialog)->accept();
        });
        driver.find<QAction>("action.keepPreset")->trigger();
        const QString preset = ui::Presets("steps").all().value("Dishes").toString();
        ui::Presets("steps").forget("Dishes");
        QVERIFY(parseProject(preset.toStdString(), "/").document.pipeline.step("circles").units ==
                (std::map<std::string, std::string>{{"min-radius", "mm"}, {"max-radius", "mm"}}));

        driver.open({write("um", 50)});
        QCOMPARE(driver.text("result.count.count"), "2");
        QCOMPARE(driver.text("circles.max-radius.field").toDouble(), 800.0);
        driver.open({write("px", 1)});
        VERIFY_CONTAINS(QString::fromStdString(driver.session().preview()->error()),
                        "not calibrated");
    }

    void aLabelledRowStaysOutOfAnotherProject() {
        Driver driver(device());
        openAmong(driver, 2);
        driver.session().edit("", [](Document& document) {
            document.attached.change<Classes>().categories = {{.id = "5", .name = "colony"}};
            document.changeItem([](Item& item) {
                item.attached.change<Labelling>().size = {200, 60, 1};
                item.attached.change<Labelling>().objects = {{.category = "5"}};
            });
        });
        driver.press(Qt::Key_B, Qt::ControlModifier);
        QCOMPARE(runToItsEnd(driver), "Finished 2 of 2.");
        driver.session().edit("", [&](Document& document) {
            document = documentFor("circles");
            document.items = Items({{{fileSource(driver.pathOf("dish1.nrrd").toStdString())}}});
        });
        auto* table = driver.find<QTableView>("study.table");
        table->setCurrentIndex(table->model()->index(0, 0));
        QTest::keyClick(table, Qt::Key_Return);
        QCOMPARE(driver.session().document().items.size(), 1);
        VERIFY_CONTAINS(driver.text("study.status"), "another project");
    }

    void guessesThePatternsOfAPair() {
        using Names = std::vector<std::string>;
        for (const auto& [paths, patterns] : std::vector<std::pair<Names, Names>>{
                 {{"/a/p_1_tumour.nii.gz", "/a/p_1_tissue.nii.gz"},
                  {"*_tumour.nii.gz", "*_tissue.nii.gz"}},
                 {{"/a/p1.nrrd", "/a/p1_zone.nrrd"}, {"*.nrrd", "*_zone.nrrd"}},
                 {{"/a/p1/tumour.nii", "/a/p1/zone.nii"}, {"*/tumour.nii", "*/zone.nii"}},
                 {{"/a/tumours/p1.nii.gz", "/a/zones/p1.nii.gz"},
                  {"tumours/*.gz", "zones/*.gz"}}}) {
            Document document = documentFor("margin");
            Item item;
            item.addSource(fileSource(paths[0]));
            item.addSource(fileSource(paths[1]));
            document.items = Items({item});
            document.pipeline.connect("zone", "labels", "image2");
            QCOMPARE(guessPatterns(document), patterns);
        }
    }
};

TEST_SUITE(StudiesTest)
#include "studies_test.moc"
