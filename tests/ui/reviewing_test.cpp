#include "tests/support/measurer.h"
#include "ui/panels/results_strip.h"

#include <QHeaderView>
#include <QJsonArray>
#include <QLineEdit>
#include <QTableView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// In a.png a hit with its duplicate, a false alarm and a miss; in b.png a loose hit. c.png is
/// absent.
constexpr const char* reviewedResults = R"([
  {"image_id": 1, "category_id": 1, "bbox": [20, 30, 40, 40], "score": 0.9},
  {"image_id": 1, "category_id": 1, "bbox": [26, 34, 40, 40], "score": 0.6},
  {"image_id": 1, "category_id": 2, "bbox": [80, 30, 30, 40], "score": 0.4,
   "segmentation": [[80, 30, 110, 30, 95, 70]]},
  {"image_id": 2, "category_id": 2, "bbox": [20, 30, 40, 24], "score": 0.7}])";
constexpr const char* reviewedTruth = R"({
  "images": [{"id": 0, "file_name": "c.png"}, {"id": 1, "file_name": "a.png", "width": 160, "height": 100},
             {"id": 2, "file_name": "b.png", "width": 160, "height": 100}],
  "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
  "annotations": [{"image_id": 1, "category_id": 1, "bbox": [20, 30, 40, 40]},
                  {"image_id": 1, "category_id": 1, "bbox": [120, 30, 30, 40]},
                  {"image_id": 2, "category_id": 2, "bbox": [20, 30, 40, 40]}]})";

bool isYellowish(const QColor& colour) {
    return colour.red() > 200 && colour.green() > 170 && colour.blue() < 110;
}

bool isPale(const QColor& colour) {
    return colour.red() > 70 && colour.saturation() < 30;
}

class Reviewer : public Measurer {
public:
    explicit Reviewer(const Device& device) : Measurer(device, "view", {}) {}

    QString writeText(const QString& name, const char* text) const {
        writeBytes(pathOf(name).toStdString(), text);
        return pathOf(name);
    }
    QString cell(const QString& table, int row, int column) const {
        return find<QTableView>(table)->model()->index(row, column).data().toString();
    }
    void clickRow(const QString& name, int row) const {
        const auto* table = find<QTableView>(name);
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(row, 0)).center());
        settle();
    }
    /// Whether a pixel near the position passes the test.
    bool shows(const Vec3& position, bool (*holds)(const QColor&)) const {
        const QImage view = onScreen(find("view.axial"));
        return std::ranges::any_of(std::views::iota(0, 49), [&](int i) {
            return holds(view.pixelColor(pixelAt(position) + QPoint(i % 7 - 3, i / 7 - 3)));
        });
    }
};

} // namespace

class ReviewingTest : public DeviceSuite {
    Q_OBJECT

    static Image blank(const Geometry& grid) {
        Image image = imageOf(grid, Mask(voxelCount(grid.size), 30));
        image.window = {0, 255};
        return image;
    }

private slots:
    void initTestCase() { openDevice(); }

    void aFileTooManyIsNotLeftOutSilently() {
        Driver driver(device());
        QStringList paths{driver.write("glow.nrrd", glowAt({20, 20, 24}))};
        for (const char* name : {"a.csv", "b.csv", "c.csv"}) {
            paths << driver.pathOf(name);
            writeBytes(paths.back().toStdString(), "x_min,y_min,x_max,y_max,score\n1,1,9,9,0.9\n");
        }
        driver.open(paths);
        VERIFY_CONTAINS(driver.window().banner().text(), "at most one truth");
        QVERIFY(driver.session().document().isEmpty());
    }

    void boxesAreAcceptedCorrectedAndExportedAsTruth() {
        Reviewer driver(device());
        for (const char* name : {"a.png", "b.png"}) {
            driver.write(name, imageOf({.size = {160, 100, 1}}, Mask(16'000, 0)));
        }
        driver.open(
            {driver.writeText("found.json",
                              QByteArray(reviewedResults).replace("30, 40, 24", "30.25, 40, 24")),
             driver.writeText("truth.json", reviewedTruth)});
        driver.click("tool.accept");
        driver.clickOn({40, 50});
        driver.dragOver({40, 50}, {45, 40});
        driver.dragOver({64.5, 59.5}, {74.5, 79.5});
        driver.clickOn({95, 40});
        driver.trigger("action.delete");
        driver.click("tool.box");
        driver.dragOver({119.5, 29.5}, {149.5, 69.5});
        const QJsonArray boxes =
            readJson(driver.exportAs("exportLabels.coco", "new.json"))["annotations"].toArray();
        const std::vector<std::array<double, 6>> expected{
            {1, 1, 25, 20, 50, 60}, {1, 1, 120, 30, 30, 40}, {2, 2, 20, 30.25, 40, 24}};
        QCOMPARE(boxes.size(), 3);
        for (int i = 0; i < 3; ++i) {
            QVERIFY(boxes[i]["segmentation"].isUndefined());
            QCOMPARE(boxes[i]["image_id"].toDouble(), expected[i][0]);
            QVERIFY(i == 1 || boxes[i]["category_id"].toDouble() == expected[i][1]);
            for (int side = 0; side < 4; ++side) {
                COMPARE_NEAR(boxes[i]["bbox"][side].toDouble(), expected[i].at(2 + side),
                             i == 0 ? 0.3 : 0);
            }
        }
    }

    void reviewsTunesExportsAndReopens() {
        Reviewer driver(device());
        for (const char* name : {"a.png", "b.png"}) {
            driver.write(name, imageOf({.size = {160, 100, 1}}, Mask(16'000, 0)));
        }
        const QString found = driver.writeText("found.json", reviewedResults);
        const QString truth = driver.writeText("truth.json", reviewedTruth);
        Driver::whenAsked([&](QWidget& dialog) {
            dialog.findChild<QLineEdit*>("detections.results")->setText(found);
            dialog.findChild<QLineEdit*>("detections.truth")->setText(truth);
            Driver::keepScreenshot("open detections");
            QTest::mouseClick(dialog.findChild<QWidget*>("detections.open"), Qt::LeftButton);
        });
        driver.trigger("action.openDetections");
        VERIFY_CONTAINS(driver.window().banner().text(), "1, the first being \"c.png\"");
        QVERIFY(driver.figure("nms.kept") == 3 && driver.figure("evaluate.f1") == 0.6667);
        QVERIFY(driver.shows({19.5, 50}, isGreenish) && driver.shows({79.5, 60}, isReddish) &&
                driver.shows({149.5, 50}, isYellowish));
        const QColor inMask = driver.axialAt({95, 40});
        QVERIFY(inMask.red() > 2 * inMask.green() && driver.axialAt({84, 64}).red() < 20);
        QVERIFY(!driver.shows({65.5, 60}, isPale));
        driver.click("nms.show-suppressed");
        QVERIFY(driver.shows({65.5, 60}, isPale) && driver.shows({32.5, 41.5}, isPale));
        Driver::keepScreenshot("review");

        // The two overlaps do different things.
        driver.type("nms.iou.field", "0.7");
        QVERIFY(driver.figure("nms.kept") == 4 && driver.figure("evaluate.precision") == 0.5);
        driver.click("nms.iou.reset");
        const double ap = driver.figure("evaluate.AP");
        driver.type("evaluate.match-iou.field", "0.7");
        QVERIFY(driver.figure("evaluate.recall") == 0.3333 && driver.figure("evaluate.AP") == ap);
        driver.click("evaluate.match-iou.reset");
        driver.type("nms.score.field", "0.8");
        QCOMPARE(driver.figure("evaluate.recall"), 0.3333);
        QCOMPARE(driver.figure("evaluate.AP"), ap);
        // Half of the cats at all ten overlaps, and the dog at three.
        VERIFY_CONTAINS(ui::numbersAsText(*driver.session().preview()), "AR medium: 0.4\n");
        driver.click("nms.score.reset");

        const QImage overall = driver.onScreen(driver.find("review.curve"));
        driver.clickRow("review.classes", 2);
        QCOMPARE_GT(differingPixels(overall, driver.onScreen(driver.find("review.curve"))), 50);
        driver.choose("nms.class", "dog");
        driver.type("nms.score.field", "0.5");
        QCOMPARE(driver.session().document().pipeline.step("nms").settings.at("score@dog"),
                 ParamValue(0.5));
        QVERIFY(driver.cell("review.classes", 2, 2) == "0" && !driver.shows({79.5, 60}, isReddish));
        driver.choose("nms.class", "All classes");
        QCOMPARE(driver.text("nms.score.field"), "0.25");

        const QHeaderView* header = driver.find<QTableView>("review.images")->horizontalHeader();
        QCOMPARE(driver.cell("review.images", 0, 0), "c");
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                          {header->sectionPosition(1) + 15, 12});
        QVERIFY(driver.cell("review.images", 0, 0) == "a" &&
                driver.cell("review.images", 0, 1) == "1");
        driver.clickRow("review.images", 1);
        VERIFY_CONTAINS(driver.window().banner().text(), "\"c.png\" is missing");
        driver.clickRow("review.images", 2);
        QVERIFY(driver.session().document().currentItem == 1 &&
                driver.shows({40, 53.5}, isGreenish));

        const QJsonArray all = QJsonDocument::fromJson(reviewedResults).array();
        QCOMPARE(
            QJsonDocument::fromJson(readBytes(driver.exportAs("exportObjects.kept", "kept.json")))
                .array(),
            (QJsonArray{all[0], all[3]}));
        VERIFY_CONTAINS(readBytes(driver.exportAs("exportObjects.classes", "classes.csv")),
                        "\ndog,2,0.5,greedy,0.5,,box,0,1,0.5,bbox,1,0,0,1,1,1,");
        const std::string project = driver.exportAs("save", "review.voxcal");
        driver.trigger("action.close");
        driver.open({QString::fromStdString(project)});
        QVERIFY(driver.figure("evaluate.f1") == 0.8 && driver.shows({40, 53.5}, isGreenish));
    }

    void showsBoxesFromATableOverAVolume() {
        Reviewer driver(device());
        driver.open({driver.write("scan.nrrd", blank(gridOf({60, 60, 30}, {1, 1, 2})))});
        driver.open(
            {driver.writeText("found.csv", "x0;y0;z0;x1;y1;z1;score\n10;20;10;40;50;20;0,9\n"
                                           "11;20;10;41;50;20;0,8\n45;40;0;55;55;5;0,7\n"),
             driver.writeText("true.csv", "x0,y0,z0,x1,y1,z1\n10,20,10,40,50,21\n")});
        QVERIFY(driver.figure("nms.kept") == 2 && driver.figure("evaluate.precision") == 0.5);
        QVERIFY(driver.shows({9.5, 40}, isGreenish) && !driver.shows({44.5, 50}, isReddish));
        QVERIFY(driver.pixelsIn3d(isGreenish) > 50 && driver.pixelsIn3d(isReddish) > 20);
        Driver::keepScreenshot("review in 3D");
    }

    void aTableGoesOverTheImageThatItNames() {
        Reviewer driver(device());
        driver.write("b.png", blank({.size = {9, 9, 1}}));
        driver.open({driver.write("a.png", blank({.size = {9, 9, 1}}))});
        driver.open(
            {driver.writeText("true.csv", "image,x0,y0,x1,y1\nb.png,1,1,5,5\n"),
             driver.writeText("found.csv", "image,x0,y0,x1,y1,score\nb.png,1,1,5,5,0.9\n")});
        QCOMPARE(driver.session().document().nameOf("image"), "b.png");
        QCOMPARE(driver.figure("evaluate.f1"), 1.0);
    }

    void saysWhatIsMissing() {
        Reviewer driver(device());
        driver.window().opener().open({driver.write("a.png", blank({.size = {9, 9, 1}}))},
                                      documentFor("detections"));
        driver.settle();
        VERIFY_CONTAINS(driver.window().banner().text(), "No detections are open");
        QString asked;
        Driver::whenAskedToDecide("Cancel", &asked);
        driver.open({driver.writeText("found.json", reviewedResults)});
        VERIFY_CONTAINS(asked, "None of the detections' images");
        QCOMPARE(driver.session().document().nameOf("image"), "a.png");
    }
};

TEST_SUITE(ReviewingTest)
#include "reviewing_test.moc"
