#include "tests/support/measurer.h"
#include "ui/session/object_selection.h"

#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QTabBar>
#include <QTableView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// The cards of the steps, and the tabs of their results.
class StepListTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({120, 60, 1});

    /// Three nuclei in one channel, and in the other a spot on each of the first two.
    Image cells() const {
        const auto channelOf = [&](const std::vector<Disc>& discs) {
            return imageOf(grid_, asBytes(paintDiscs(grid_, discs)));
        };
        Image image = channelOf({{{20, 30}, 12}, {{60, 30}, 12}, {{100, 30}, 12}});
        image.channels.push_back(channelOf({{{20, 30}, 4}, {{60, 30}, 4}}).channels[0]);
        image.channelNames = {"DAPI", "Golgi"};
        return image;
    }
    static void openUnder(Driver& driver, const char* task, const QString& path) {
        driver.window().opener().open({path}, documentFor(task));
        driver.settle();
    }
    static void deleteFirstRow(Driver& driver) {
        QTest::mouseClick(driver.find<QTableView>("objects.table")->viewport(), Qt::LeftButton, {},
                          {20, 8});
        driver.press(Qt::Key_Delete);
    }
    static void dropAbove(const Driver& driver, const QString& step, QWidget* place) {
        QWidget* title = driver.find(step + ".title");
        Driver::drag(title, Qt::LeftButton, {30, 8},
                     title->mapFromGlobal(place->mapToGlobal(QPoint(30, 2))));
        driver.settle();
    }

private slots:
    void initTestCase() { openDevice(); }

    void aCardSaysWhatItReadsAndCanBeDraggedAndSwitchedOff() {
        Measurer driver(device(), "thickness", {maskWhere(grid_, [](const Vec3& at) {
                            return at[0] >= 30 && at[0] < 42;
                        })});
        driver.trigger("add.shrink");
        driver.type("shrink.radius.field", "2");
        QCOMPARE(driver.figure("thickness.max"), 8.0);
        VERIFY_CONTAINS(driver.find<QComboBox>("thickness.input.mask")->currentText(), "Shrunk");
        for (const QString step : {"structure", "shrink", "thickness"}) {
            driver.click(step + ".title");
        }
        VERIFY_CONTAINS(driver.text("thickness.reads"), "Reads Shrunk");

        driver.click("shrink.on");
        QCOMPARE(driver.figure("thickness.max"), 12.0);
        VERIFY_CONTAINS(driver.text("thickness.reads"), "Reads Mask");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.figure("thickness.max"), 8.0);

        dropAbove(driver, "shrink", driver.find("addStep"));
        QCOMPARE(driver.figure("thickness.max"), 12.0);
        VERIFY_CONTAINS(driver.text("shrink.note"), "No measurement uses this step");
        Driver::keepScreenshot("idle step");
        dropAbove(driver, "shrink", driver.find("thickness.title"));
        QCOMPARE(driver.figure("thickness.max"), 8.0);
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, driver.find("shrink.note"));
    }

    void twoChannelsGetATabEachAndTheirOwnHandWork() {
        Measurer driver(device(), "view", {cells()});
        openUnder(driver, "split", driver.write("cells.ome.tif", cells()));
        for (const QString id : {"threshold", "components"}) {
            driver.trigger("add." + id);
        }
        driver.choose("threshold.channel.image", "Golgi");
        const auto counts = [&] {
            return std::pair{driver.number("measure", 0), driver.number("measure2", 0)};
        };
        QCOMPARE(counts(), (std::pair{3.0, 2.0}));

        QTest::mouseDClick(driver.find("measure2.title"), Qt::LeftButton);
        driver.type("measure2.name", "Spots");
        auto* tabs = driver.find<QTabBar>("objects.tabs");
        QCOMPARE(tabs->count(), 2);
        QCOMPARE(tabs->tabText(1), "Spots");
        QCOMPARE(driver.find<QListWidget>("layers")->findItems("Spots", Qt::MatchStartsWith).size(),
                 1);
        Driver::keepScreenshot("two tabs");

        deleteFirstRow(driver);
        QCOMPARE(counts(), (std::pair{3.0, 1.0}));
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(0).center());
        const Vec3 kept = driver.window().selection().shapes()->centres.back() + Vec3{0, 8, 0};
        const QColor colour = driver.axialAt(kept);
        driver.window().selection().select(0);
        driver.click("tool.erase");
        QCOMPARE(counts(), (std::pair{2.0, 1.0}));
        QCOMPARE(driver.axialAt(kept), colour);
        const QByteArray table = readBytes(driver.exportAs("exportObjects.table", "nuclei.csv"));
        QCOMPARE(table.count('\n'), 3);
        VERIFY_CONTAINS(table, ",mean_1,");
    }

    void aDeletionHoldsForItsTimePointAlone() {
        Measurer driver(device(), "view", {cells()});
        openUnder(driver, "split", referencePath("files/growing.nii").c_str());
        const auto countAt = [&](int time) {
            driver.session().edit("Time", [&](Document& document) {
                document.changeItem([&](Item& item) { item.sources[0].options.time = time; });
            });
            driver.settle();
            return driver.number("measure", 0);
        };
        QCOMPARE(countAt(1), 1.0);
        deleteFirstRow(driver);
        QCOMPARE(countAt(2), 1.0);
        QCOMPARE(countAt(1), 0.0);
        const QByteArray table = readBytes(driver.exportAs("exportObjects.times", "all.csv"));
        QCOMPARE(table.count('\n'), 3); // The heading, and two of the three time points.
    }

    void aChangeOfTaskKeepsTypedValuesAndSteps() {
        Measurer driver(device(), "split", {cells()});
        driver.type("split.min-size.field", "5");
        driver.trigger("add.median");
        const Pipeline built = driver.session().document().pipeline;
        driver.choose("task", "Circles");
        QCOMPARE(driver.figure("count.count"), 3.0);
        driver.choose("task", "Split");
        QVERIFY(driver.session().document().pipeline == built);
        QCOMPARE(driver.find<QLineEdit>("split.min-size.field")->text(), "5");
    }
};

TEST_SUITE(StepListTest)
#include "step_list_test.moc"
