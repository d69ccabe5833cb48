#include "tests/support/driver.h"
#include "tests/support/steps.h"

#include <QClipboard>
#include <QDir>
#include <QLineEdit>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// Where the command line would refuse a file and name a flag, the window asks.
class QuestionsTest : public DeviceSuite {
    Q_OBJECT

    static void openAs(Driver& driver, const QStringList& paths, const char* task) {
        driver.window().opener().open(paths, documentFor(task));
        driver.settle();
    }

    static QString bannerOf(Driver& driver) { return driver.find<ui::Banner>("banner")->text(); }

    static void answer(Driver& driver, int button) {
        driver.click(QString("banner.answer.%1").arg(button));
        driver.settle();
    }

    static Geometry scanGrid() {
        Geometry grid = gridOf({40, 40, 20}, {0.5, 0.5, 1});
        grid.origin = {100, 100, 100};
        return grid;
    }

private slots:
    void initTestCase() { openDevice(); }

    void aFileOpensOnceItsQuestionIsAnswered() {
        Driver driver(device());
        QDir().mkdir(driver.pathOf("slices"));
        for (const int number : {1, 2, 3, 7, 8}) {
            driver.write(QString("slices/s%1.png").arg(number),
                         imageOf({.size = {2, 1, 1}}, Mask{9, 30}));
        }
        openAs(driver, {driver.pathOf("slices")}, "view");
        QVERIFY(driver.session().document().isEmpty());
        QVERIFY(!bannerOf(driver).contains("--gaps"));
        Driver::keepScreenshot("question");
        answer(driver, 0);
        QCOMPARE(driver.session().preview()->storedGrid.size[2], 8);
        QCOMPARE(driver.session().document().item().sources[0].options.answers.at("gaps"),
                 "interpolate");
    }

    void aMaskWithoutItsGeometryIsMatchedAsTheUserSays() {
        Driver driver(device());
        const Vec3 middle = scanGrid().centre();
        Image zone = ballMask(scanGrid(), middle, 8);
        zone.geometry = gridOf(scanGrid().size, {1, 1, 1});
        openAs(driver,
               {driver.write("tumour.nrrd", ballMask(scanGrid(), middle, 2)),
                driver.write("zone.nrrd", zone)},
               "margin");
        VERIFY_CONTAINS(bannerOf(driver), "may have been saved without them");
        answer(driver, 0);
        COMPARE_NEAR(driver.number("margin", 1), 5.5, 0.6);
    }

    void aStepAsksAndUndoTakesTheAnswerBack() {
        Driver driver(device());
        const auto pathOf = [](const char* name) {
            return QString(referencePath("files").c_str()) + name;
        };
        openAs(driver, {pathOf("/first frame"), pathOf("/second frame")}, "margin");
        driver.choose("target.input.labels", "image");
        driver.choose("zone.input.labels", "image2");
        VERIFY_CONTAINS(bannerOf(driver), "different frames of reference");
        answer(driver, 0);
        QCOMPARE(driver.session().preview()->error(), "");
        driver.session().undo();
        driver.settle();
        VERIFY_CONTAINS(bannerOf(driver), "different frames of reference");
    }

    void aStackAsksForItsSliceSpacing() {
        Driver driver(device());
        Image stack = ballMask(scanGrid(), scanGrid().centre(), 4);
        stack.geometry.spacingIsKnown[2] = false;
        openAs(driver, {driver.write("stack.ome.tif", stack)}, "thickness");
        VERIFY_CONTAINS(driver.session().preview()->error().c_str(),
                        "how far apart its slices are");
        Driver::whenAsked([](QWidget& dialog) {
            auto* field = dialog.findChild<QLineEdit*>("calibration.z");
            field->selectAll();
            QTest::keyClicks(field, "1");
            QTest::keyClick(field, Qt::Key_Return);
        });
        answer(driver, 0);
        Steps known(device(), {ballMask(scanGrid(), scanGrid().centre(), 4)});
        QCOMPARE(driver.number("thickness", 0), known.asMasks().add("thickness").number("mean"));
    }

    void aLabelMapIsNotThresholdedOnItsNumbers() {
        Driver driver(device());
        const Image labels =
            imageOf(gridOf({12, 1, 1}), Mask{0, 1, 1, 1, 0, 0, 90, 90, 90, 90, 0, 0});
        openAs(driver, {driver.write("labels.nrrd", labels)}, "distance");
        QCOMPARE(driver.number("distance", 2), 7.0);
        VERIFY_CONTAINS(bannerOf(driver), "All labels are joined");
    }

    void twoLabelMapsGiveARowForEachLabel() {
        Driver driver(device());
        const Geometry row = gridOf({12, 1, 1});
        openAs(driver,
               {driver.write("a.nrrd", imageOf(row, Mask{0, 1, 1, 1, 0, 0, 2, 2, 2, 2, 0, 0})),
                driver.write("b.nrrd", imageOf(row, Mask{0, 1, 1, 1, 0, 0, 3, 3, 3, 3, 0, 0}))},
               "view");
        driver.find<QAction>("add.agreement")->trigger();
        driver.settle();
        driver.choose("agreement.input.other", "a.nrrd");
        VERIFY_CONTAINS(bannerOf(driver), "the same image");
        driver.choose("agreement.input.other", "b.nrrd");
        VERIFY_CONTAINS(bannerOf(driver), "infinite distance: 2, 3.");
        driver.find<QAction>("action.copyTable.objects")->trigger();
        driver.settle();
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "\n1\t\t1\t0\tmm");
    }

    void probabilitiesAreAMaskFromTheStart() {
        Driver driver(device());
        const Geometry grid = scanGrid();
        std::vector<float> soft(voxelCount(grid.size));
        for (Index i = 0; i < std::ssize(soft); ++i) {
            const double radius =
                length(grid.positionOf(asPoint(voxelAt(grid.size, i))) - grid.centre());
            soft[i] = static_cast<float>(1 / (1 + std::exp(6 * (radius - 7))));
        }
        const Image tumour = ballMask(grid, grid.centre(), 2);
        Steps hard(device(), {tumour, ballMask(grid, grid.centre(), 7)});
        openAs(
            driver,
            {driver.write("tumour.nrrd", tumour), driver.write("soft.nrrd", imageOf(grid, soft))},
            "margin");
        QCOMPARE(driver.number("margin", 1), hard.asMasks().add("margin").number("min"));
        VERIFY_CONTAINS(bannerOf(driver), "above 0.5");
    }
};

TEST_SUITE(QuestionsTest)
#include "questions_test.moc"
