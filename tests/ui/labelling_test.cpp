#include "engine/annotations/dataset.h"
#include "tests/support/masks.h"
#include "tests/support/measurer.h"
#include "ui/tasks/labelling/label_state.h"

#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QTreeView>

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

class Labeller : public Measurer {
public:
    using Measurer::Measurer;

    const Labelling& labelling() const {
        return session().document().item().attached.get<Labelling>();
    }
    Slices voxels(std::size_t object) const {
        return labelling().objects.at(object).shape.voxels(labelling().size);
    }
    Index area(std::size_t object) const { return voxelsOf(voxels(object)); }

    /// Leaves the button down.
    void sweep(const std::vector<Vec3>& path, Qt::KeyboardModifiers keys = {}) const {
        QTest::mousePress(find("view.axial"), Qt::LeftButton, keys, pixelAt(path.front()));
        for (const Vec3& position : path) {
            QTest::mouseMove(find("view.axial"), pixelAt(position));
        }
    }
    void stroke(const std::vector<Vec3>& path, Qt::KeyboardModifiers keys = {}) const {
        sweep(path, keys);
        QTest::mouseRelease(find("view.axial"), Qt::LeftButton, keys, pixelAt(path.back()));
        settle();
    }
    void addClass(const QString& name) const {
        click("label.addClass");
        auto* field = find("label.classes")->findChild<QLineEdit*>();
        QTest::keyClicks(field, name);
        QTest::keyClick(field, Qt::Key_Return);
        settle();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }
};

} // namespace

class LabellingTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_{.size = {160, 100, 1}};
    const Image disc_ = ballMask(grid_, {45, 50}, 24);

    Image picture() const {
        Mask values = valuesOf<std::uint8_t>(disc_);
        std::ranges::transform(values, values.begin(), [](int in) { return 50 + 100 * in; });
        Image image = imageOf(grid_, values);
        image.window = {0, 255};
        return image;
    }

private slots:
    void initTestCase() { openDevice(); }

    void labelsUndoesSavesAndExports() {
        Labeller driver(device(), "label", {picture()});
        driver.addClass("cell");
        driver.click("tool.superpixels");
        std::vector<Vec3> spiral;
        spiral.reserve(120);
        for (int i = 0; i < 120; ++i) {
            spiral.push_back(Vec3{45, 50} +
                             Vec3{std::cos(0.3 * i), std::sin(0.3 * i)} * (0.185 * i));
        }
        driver.stroke(spiral);
        const Mask whole = valuesOf<std::uint8_t>(disc_);
        QVERIFY(pixelsOf(driver.voxels(0), grid_.size) == whole);
        driver.stroke({{45, 50}}, Qt::AltModifier);
        QCOMPARE_LT(driver.area(0), std::ranges::count(whole, 1) - 50);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        const double count = driver.figure("superpixels.count");
        driver.type("superpixels.size.field", "30");
        QCOMPARE_LT(driver.figure("superpixels.count"), count / 2);
        QVERIFY(pixelsOf(driver.voxels(0), grid_.size) == whole);

        driver.addClass("ring");
        driver.press(Qt::Key_4);
        driver.press(Qt::Key_BracketLeft);
        driver.toggleLayer("Superpixels");
        const auto before = driver.session().preview();
        driver.sweep({{100, 25}, {140, 25}});
        QVERIFY(isBluish(driver.axialAt({120, 25})) && driver.session().preview() == before);
        driver.press(Qt::Key_Escape);
        QTest::mouseRelease(driver.find("view.axial"), Qt::LeftButton);
        QCOMPARE(driver.labelling().objects.size(), 1U);
        driver.stroke({{100, 25}, {140, 25}, {140, 75}, {100, 75}, {100, 25}});
        QCOMPARE(driver.figure("painted.objects"), 2.0);
        QVERIFY(isBluish(driver.axialAt({120, 25})));
        const QColor first = driver.axialAt({45, 50});
        QCOMPARE_GT(first.red(), first.blue() + 50);
        const QImage boxMask = driver.find<QLabel>("object.mask")->pixmap().toImage();
        QVERIFY(qGray(boxMask.pixel(56, 56)) == 0 && qGray(boxMask.pixel(56, 8)) > 200);
        driver.toggleLayer("Superpixels");
        Driver::keepScreenshot("labelling");
        Driver::whenAskedForAPath(driver.pathOf("box.png"));
        driver.click("object.export");
        driver.settle();
        QCOMPARE(QImage(driver.pathOf("box.png")).size(), QSize(28, 28));

        const Labelling drawn = driver.labelling();
        const std::string project = driver.exportAs("saveAs", "work.voxcal");
        driver.trigger("action.close");
        driver.open({project.c_str()});
        QVERIFY(driver.labelling() == drawn);
        const std::string path = driver.exportAs("exportLabels.coco", "coco.json");
        const Dataset read = readAnnotations(path);
        const Labelling& exported = read.images.at(0).labelling;
        QCOMPARE(exported.names(read.classes), (std::vector<std::string>{"cell", "ring"}));
        QVERIFY(pixelsOf(exported.objects[0].shape.voxels(grid_.size), grid_.size) == whole);
        QVERIFY(!exported.objects[0].shape.polygon().empty() && !exported.objects[1].isCrowd);
        QVERIFY(exported.objects[1].shape == drawn.objects[1].shape);

        driver.trigger("action.task.distance");
        COMPARE_NEAR(driver.figure("distance.max"), 24, 0.5);
    }

    void polygonsBoxesFillsAndLocks() {
        Labeller driver(device(), "label", {picture()});
        driver.click("tool.outline");
        // Between voxels, so that the zoom does not decide which are inside.
        for (const Vec3& corner : {Vec3{20.5, 20.5}, {60.5, 20.5}, {60.5, 80.5}}) {
            driver.stroke({corner});
        }
        driver.stroke({{60.5, 80.5}, {60.5, 60.5}});
        driver.press(Qt::Key_Return);
        const kernels::Ring corners = driver.labelling().objects.at(0).shape.polygon().at(0);
        QCOMPARE(corners.size(), 3U);
        COMPARE_NEAR(std::hypot(corners[2][0] - 61, corners[2][1] - 61), 0, 0.3);
        driver.press(Qt::Key_1);
        driver.stroke({{40.5, 40.5}, {20.5, 60.5}});
        QCOMPARE(driver.area(0), 1600);
        QCOMPARE(driver.labelling().objects[0].shape.polygon().at(0).size(), 4U);
        Driver::keepScreenshot("polygon");

        driver.click("tool.box");
        driver.stroke({{49.5, 29.5}, {99.5, 49.5}});
        QCOMPARE(driver.area(1), 1000);
        driver.press(Qt::Key_5);
        driver.press(Qt::Key_BracketLeft);
        driver.stroke({{80, 39.5}});
        COMPARE_NEAR(driver.area(1), 1000 - 6.5 * 6.5 * std::numbers::pi, 10);
        driver.click("tool.fill");
        driver.stroke({{80, 39.5}});
        QCOMPARE(driver.area(1), 1000);
        driver.click("object.trace");
        QCOMPARE(driver.labelling().objects[1].shape.polygon().at(0).size(), 4U);
        VERIFY_CONTAINS(driver.text("object.facts"), "IoU with the painted mask is 1.");

        driver.press(Qt::Key_N);
        driver.press(Qt::Key_K);
        driver.press(Qt::Key_4);
        driver.stroke({{75, 10}, {75, 70}});
        QVERIFY(combined(driver.voxels(2), driver.voxels(1), kernels::Combination::Intersection)
                    .empty());

        driver.press(Qt::Key_1);
        driver.stroke({{55, 40}});
        QCOMPARE(driver.find<QTreeView>("label.objects")->currentIndex().row(), 1);
        driver.stroke({{55, 40}});
        driver.press(Qt::Key_Delete);
        QVERIFY(driver.labelling().objects.size() == 2 && driver.area(0) == 1000);
    }

    void paintsSpheresAndFillsBetweenSlices() {
        Labeller driver(device(), "label", {glowAt({24, 20, 24})});
        driver.press(Qt::Key_4);
        driver.stroke({{10, 10, 24}});
        COMPARE_NEAR(driver.area(0) * 2 / (4 * std::numbers::pi / 3 * std::pow(8.5, 3)), 1, 0.05);
        driver.press(Qt::Key_N);
        driver.click("label.sphere");
        driver.stroke({{34, 26, 24}});
        for (int i = 0; i < 5; ++i) {
            driver.press(Qt::Key_Up);
        }
        driver.stroke({{34, 26, 34}});
        QCOMPARE(driver.voxels(1).size(), 2U);
        const Index ends = driver.area(1);
        driver.find<QAction>("action.between")->trigger();
        driver.find<QAction>("action.newObject")->trigger();
        driver.settle();
        QCOMPARE(driver.area(1), 3 * ends);
        QCOMPARE_LE(driver.window().width(), 1366);
        Driver::keepScreenshot("labelling a volume");
    }

    void stepsThroughAFolder() {
        Labeller driver(device(), "label", {picture()});
        QDir(driver.pathOf("")).mkpath("set/images");
        QDir(driver.pathOf("")).mkpath("yolo");
        for (const char* name : {"1", "2", "3"}) {
            driver.write(QString("set/images/%1.png").arg(name), picture());
        }
        driver.open({driver.pathOf("set/images")});
        auto* strip = driver.find<QListView>("filmStrip");
        driver.click("tool.box");
        driver.stroke({{39.5, 24.5}, {119.5, 74.5}});
        driver.press(Qt::Key_D);
        QCOMPARE(strip->currentIndex().data().toString(), "2.png");
        QCOMPARE(strip->model()->index(0, 0).data(Qt::AccessibleDescriptionRole).toString(),
                 "Done");
        QCOMPARE(driver.figure("painted.objects"), 0.0);
        driver.press(Qt::Key_PageDown);
        driver.stroke({{9.5, 9.5}, {19.5, 19.5}});
        QTest::mouseClick(strip->viewport(), Qt::LeftButton, {},
                          strip->visualRect(strip->model()->index(0, 0)).center());
        driver.settle();
        QCOMPARE(driver.area(0), 4000);
        Driver::keepScreenshot("film strip");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(strip->currentIndex().row() == 2 && driver.labelling().objects.empty());
        driver.press(Qt::Key_PageUp);
        driver.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(driver.session().document().items[2].attached.get<Labelling>().objects.size(), 1U);

        driver.exportAs("exportLabels.yoloBoxes", "yolo");
        QCOMPARE(readBytes(driver.pathOf("yolo/1.txt").toStdString()),
                 "0 0.500000000 0.500000000 0.500000000 0.500000000\n");
        const std::string coco = driver.exportAs("exportLabels.coco", "set/all.json");
        Driver::whenAskedToDecide("Discard");
        driver.open({coco.c_str()});
        QCOMPARE(driver.session().document().items.size(), 2U); // Nobody has labelled 2.png.
        QCOMPARE(driver.session().document().items[1].attached.get<Labelling>().objects.size(), 1U);
        const QPoint listAt = driver.find("label.classes")->mapToGlobal(QPoint());
        driver.exportAs("importLabels", "yolo/3.txt");
        VERIFY_CONTAINS(driver.window().banner().text(), "Imported objects: 1.");
        QCOMPARE(driver.find("label.classes")->mapToGlobal(QPoint()), listAt);
        QCOMPARE(driver.session().document().items[1].attached.get<Labelling>().objects.size(), 2U);
    }
};

TEST_SUITE(LabellingTest)
#include "labelling_test.moc"
