#include "tests/support/driver.h"
#include "tests/support/steps.h"
#include "ui/help/commands.h"
#include "ui/help/other_names.h"
#include "ui/session/wording.h"
#include "ui/shell/loading.h"
#include "ui/widgets/thumbnails.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>
#include <QToolButton>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// What a newcomer meets first: the file, the offers, the words and the room for the image.
class FirstStepsTest : public DeviceSuite {
    Q_OBJECT

    static Geometry scanGrid() {
        Geometry grid = gridOf({48, 40, 24}, {1, 1, 2});
        grid.isAnatomical = true;
        return grid;
    }

    /// A body of noisy soft tissue in air, which is larger towards the patient's left.
    static Image bodyInAir() {
        const Geometry grid = scanGrid();
        std::vector<std::int16_t> values(voxelCount(grid.size));
        for (Index i = 0; i < std::ssize(values); ++i) {
            const bool isInside = i % 48 > 12 && i % 48 < 44 && i / 48 % 40 > 4 && i / 48 % 40 < 20;
            values[i] = static_cast<std::int16_t>((isInside ? 40 : -1000) + i * 37 % 90);
        }
        return imageOf(grid, values);
    }

    static Image speckledMicrograph() {
        std::vector<std::uint16_t> values(Index{64} * 48);
        for (Index i = 0; i < std::ssize(values); ++i) {
            values[i] = (i % 64 / 8 % 2 == 1 && i / 64 / 8 % 2 == 1 ? 900 : 100) + i * 37 % 50;
        }
        return imageOf(gridOf({64, 48, 1}), values);
    }

    static void openSample(Driver& driver, const Task& task) {
        ui::openSources(driver.session(), {sampleSource(task.samples.front())},
                        documentFor(task.id));
        driver.settle();
    }

    static QString shownText(Driver& driver) {
        QStringList texts;
        for (const QLabel* label : driver.window().findChildren<QLabel*>()) {
            texts << (label->isVisible() ? label->text() : "");
        }
        for (const ui::MenuEntry& entry : ui::menuEntriesOf(driver.window())) {
            texts << entry.path;
        }
        return texts.join('\n');
    }

private slots:
    void initTestCase() { openDevice(); }

    void aFileOpensAsItselfAndOffersItsTasks() {
        Driver driver(device());
        driver.openAsItself({driver.write("cells.tif", speckledMicrograph())});
        QCOMPARE(driver.session().preview()->layers.size(), 1);
        QVERIFY(driver.find("layer.minimum") != nullptr);
        QCOMPARE(driver.find<QComboBox>("layer.window")->findText("CT lung"), -1);
        driver.click("offer.split");
        QCOMPARE(driver.text("result.split.count"), "12");
        for (const char* word : {"voxel", "COCO", "crowd"}) {
            QVERIFY2(!shownText(driver).contains(
                         QRegularExpression(word, QRegularExpression::CaseInsensitiveOption)),
                     word);
        }
    }

    void theTaskStaysOnlyForAnotherImageOfItsKind() {
        Driver driver(device());
        const QString cells = driver.write("cells.tif", speckledMicrograph());
        openSample(driver, taskNamed("split"));
        driver.openAsItself({cells});
        QCOMPARE(taskOf(driver.session().document()), "view");
        driver.click("offer.split");
        driver.type("split.prominence.field", "2");
        driver.click("split.exclude-border");
        const auto isSet = [&](const char* key) {
            return driver.session().document().pipeline.step("split").settings.contains(key);
        };
        driver.openAsItself({driver.write("more.tif", speckledMicrograph())});
        QVERIFY(isSet("prominence"));
        QCOMPARE(taskOf(driver.session().document()), "split");
        QString asked;
        Driver::whenAskedToDecide("Discard", &asked);
        driver.openAsItself({driver.write("ct.nii.gz", bodyInAir())});
        VERIFY_CONTAINS(asked, "Save the work on \"more.tif\" first?");
        QCOMPARE(taskOf(driver.session().document()), "view");
        driver.choose("task", "Split");
        QVERIFY(isSet("exclude-border"));
        QVERIFY(!isSet("prominence")); // A length in the micrograph means nothing in a CT.
    }

    void aTaskIsLeftWhereTheNextImageDoesNotSuitIt() {
        Driver driver(device());
        const auto taskAfter = [&](const QString& name, const Image& image) {
            driver.openAsItself({driver.write(name, image)});
            return taskOf(driver.session().document());
        };
        Image two = speckledMicrograph();
        two.channels.push_back(two.channels.front());
        taskAfter("two.tif", two);
        driver.choose("task", QString::fromStdString(taskNamed("colocalise").label));
        QCOMPARE(taskAfter("more.tif", two), "colocalise");
        QCOMPARE(taskAfter("one.tif", speckledMicrograph()), "view");

        driver.click("offer.split");
        QCOMPARE(taskAfter("one.ome.zarr", speckledMicrograph()), "split");
        Image distances = speckledMicrograph();
        distances.valueUnit = distances.geometry.unit = "um";
        QCOMPARE(taskAfter("distances.ome.zarr", distances), "view");
        driver.openAsItself({driver.pathOf("distances.ome.zarr/zarr.json")});
        QCOMPARE(driver.session().document().nameOf(Ref(mainRole)), "distances.ome.zarr");
    }

    void aCtFromNiftiGetsItsWindows() {
        Driver driver(device());
        driver.openAsItself({driver.write("ct.nii.gz", bodyInAir())});
        const auto window = [&] {
            return driver.text("layer.width") + '/' + driver.text("layer.level");
        };
        QCOMPARE(window(), "400/40");
        driver.choose("layer.window", "CT liver");
        QCOMPARE(window(), "150/60");
        driver.choose("layer.window", "CT angiography");
        QCOMPARE(window(), "600/300");
    }

    void marginAsksForItsMasksAndGivesItsVerdict() {
        Driver driver(device());
        driver.openAsItself({driver.write("ct.nii.gz", bodyInAir())});
        driver.click("offer.margin");
        for (const auto& [step, radius] : {std::pair{QString("target"), 6}, {"zone", 14}}) {
            VERIFY_CONTAINS(driver.window().banner().text(), "Open the mask of the " + step);
            Driver::whenAskedForAPath(
                driver.write(step + ".nii.gz", ballMask(scanGrid(), {24, 20, 12}, radius)));
            driver.click(step + ".open.labels");
        }
        QCOMPARE(driver.text("result.margin.clears"), "Reached");
        QCOMPARE(driver.text("result.margin.covered"), "100 %");
        driver.type("margin.required.field", "10");
        QCOMPARE(driver.text("result.margin.clears"), "Not reached");
        QCOMPARE(
            driver.find("results")->findChildren<QLabel*>(QRegularExpression("result")).front(),
            driver.find("result.margin.clears"));
    }

    void anAnswerAboutTheBorderHoldsForOneScan() {
        Driver driver(device());
        const auto open = [&](const QString& name) {
            driver.openAsItself(
                {driver.write(name + "t.nrrd", ballMask(scanGrid(), {24, 20, 46}, 6)),
                 driver.write(name + "z.nrrd", ballMask(scanGrid(), {24, 20, 46}, 14))});
        };
        open("a");
        driver.click("offer.margin");
        VERIFY_CONTAINS(driver.window().banner().text(), "At the border");
        QVERIFY(driver.session().preview()->findLayer("target.mask")->defaultStyle.isVisible);
        QCOMPARE(driver.text("margin.required.field"), "\u2013");
        driver.choose("margin.border", "continue");
        QCOMPARE(driver.text("result.margin.clears"), "Reached in the scanned part");
        // Nothing beyond the image counts as uncovered.
        driver.choose("margin.border", "end");
        QCOMPARE(driver.text("result.margin.clears"), "Not reached");
        QCOMPARE(driver.text("result.margin.uncovered_volume"), "0 mm\u00b3");
        Driver::whenAskedToDecide("Discard");
        open("b");
        VERIFY_CONTAINS(driver.window().banner().text(), "At the border");
    }

    void choosingAMethodTakesItsLevel() {
        Driver driver(device());
        driver.openAsItself({driver.write("cells.tif", speckledMicrograph())});
        driver.click("offer.split");
        QVERIFY(driver.find("structure.level.histogram") != nullptr);
        driver.type("structure.level.field", "2000");
        QCOMPARE(driver.text("result.split.count"), "0");
        driver.choose("structure.method", "Li");
        QCOMPARE(driver.text("result.split.count"), "12");
        driver.type("structure.sigma.field", "1.23456789");
        QVERIFY(driver.text("structure.sigma.field").startsWith("1.23"));
        QCOMPARE_LT(driver.text("structure.sigma.field").size(), 10);
    }

    void theViewsHaveHalfOfTheWindowAndNoHeadingIsCutOff() {
        for (const Task& task : tasks()) {
            Driver driver(device());
            driver.window().resize(1600, 1000);
            openSample(driver, task);
            int area = 0;
            for (const QWidget* view : driver.views().visibleViews()) {
                area += view->width() * view->height();
            }
            QVERIFY2(area >= 1600 * 1000 / 2,
                     qPrintable(QString("%1: %2").arg(task.id.c_str()).arg(area)));
            for (const QLabel* label : driver.window().findChildren<QLabel*>()) {
                const bool isWhole = label->wordWrap() || label->objectName() == "probe" ||
                                     label->width() >= label->sizeHint().width();
                QVERIFY2(!label->isVisible() || isWhole, qPrintable(label->text()));
            }
            for (const QToolButton* title :
                 driver.window().findChildren<QToolButton*>(QRegularExpression("title$"))) {
                QVERIFY2(title->width() >= title->sizeHint().width(), qPrintable(title->text()));
            }

            // A screen of 1920 x 1080 at scale 2, less a title bar.
            const QSize small(960, 510);
            driver.window().resize(small);
            emit driver.session().informed(QString("A long notice. ").repeated(30));
            driver.settle();
            QCOMPARE(driver.window().size(), small);
            for (const QScrollArea* panel : driver.window().findChildren<QScrollArea*>()) {
                QVERIFY2(!panel->isVisible() ||
                             panel->widget()->width() <= panel->viewport()->width(),
                         task.id.c_str());
            }
            Driver::keepScreenshot(QString::fromStdString("small " + task.id));
        }
    }

    void thePaletteKnowsTheNamesOfOtherPrograms() {
        Driver driver(device());
        driver.openAsItself({driver.write("cells.tif", speckledMicrograph())});
        QStringList commands;
        for (const ui::MenuEntry& entry : ui::menuEntriesOf(driver.window())) {
            commands << entry.path.section(": ", -1).remove(QChar(0x2026));
        }
        const QStringList ours = ui::otherNames().keys();
        QCOMPARE_GT(ours.size(), 30);
        for (const QString& name : ours) {
            QVERIFY2(commands.contains(name), qPrintable(name));
        }
        for (const auto& [typed, step] :
             {std::pair{"watershed", "split"}, {"erode", "shrink"}, {"z project", "project"}}) {
            Driver::whenAsked([words = typed](QWidget& dialog) {
                QTest::keyClicks(dialog.findChild<QLineEdit*>(), words);
                QTest::keyClick(dialog.findChild<QLineEdit*>(), Qt::Key_Return);
            });
            driver.press(Qt::Key_P, Qt::ControlModifier);
            QVERIFY2(driver.session().document().pipeline.has(step), typed);
        }
    }

    void theWindowNamesNoFlags() {
        const QString sentence = "Calibrate \"a (--b) c\" first%1.";
        QCOMPARE(ui::worded(sentence.arg(" (--spacing and --unit)"), {}), sentence.arg(""));
    }

    void thumbnailsAreTheRightWayUp() {
        // Bright at the patient's front and right, which the views show at the top left.
        for (const double sign : {1.0, -1.0}) {
            Geometry grid = gridOf({2, 2, 1});
            grid.isAnatomical = true;
            grid.axes = {{{sign, 0, 0}, {0, sign, 0}, {0, 0, 1}}};
            std::vector<float> values(4, 0);
            values[sign > 0 ? 0 : 3] = 1;
            const QImage picture = ui::pictureOf(imageOf(grid, values));
            QCOMPARE_GT(qGray(picture.pixel(0, 0)), 200);
            QCOMPARE_LT(qGray(picture.pixel(1, 1)), 50);
        }
    }
};

TEST_SUITE(FirstStepsTest)
#include "first_steps_test.moc"
