#include "engine/catalog.h"
#include "engine/data/table.h"
#include "engine/project/project.h"
#include "tests/support/driver.h"
#include "ui/session/object_selection.h"
#include "ui/shell/loading.h"

#include "engine/io/csv.h"
#include "engine/objects/round_objects.h"
#include <QHeaderView>
#include <QLineEdit>
#include <QMouseEvent>
#include <QSlider>
#include <QTableView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

constexpr QColor detectedInk(41, 219, 245);
constexpr QColor manualInk(255, 163, 41);

/// Uncalibrated. The first has a ring in it, the third is partly hidden, and the border cuts the
/// last.
Image dish() {
    const Geometry grid{.size = {480, 300, 1}};
    return imageOf(grid, asBytes(paintDiscs(grid, {{{70, 70}, 40},
                                                   {{70, 70}, 26, 110},
                                                   {{200, 70}, 30, 130},
                                                   {{245, 70}, 28, 220},
                                                   {{380, 80}, 34},
                                                   {{120, 210}, 25},
                                                   {{300, 290}, 32}})));
}

int pixelsLike(const QImage& image, const QColor& colour, int tolerance = 50) {
    int count = 0;
    for (int i = 0; i < image.width() * image.height(); ++i) {
        count += colourDifference(image.pixelColor(i % image.width(), i / image.width()), colour) <
                         tolerance
                     ? 1
                     : 0;
    }
    return count;
}

/// The window with the circles task, worked in voxels of its image.
class Counter : public Driver {
public:
    Counter(const Device& device, const Image& image) : Driver(device) {
        window().opener().open({write("dish.nrrd", image)}, documentFor("circles"));
        settle();
    }

    QPoint pixelOf(const Vec3& voxel) const {
        const Geometry& grid = session().preview()->layers.front().image.geometry;
        return ui::ViewGrid::pixelOf(find("view.axial"), grid.positionOf(voxel)).toPoint();
    }
    void clickAt(const Vec3& voxel, Qt::KeyboardModifiers modifiers = {}) const {
        QTest::mouseClick(find("view.axial"), Qt::LeftButton, modifiers, pixelOf(voxel));
        settle();
    }
    void dragAcross(const Vec3& from, const Vec3& to) const {
        drag(find("view.axial"), Qt::LeftButton, pixelOf(from), pixelOf(to));
        settle();
    }
    /// With no turn of the event loop, so that no result can arrive.
    void dragAtOnce(const Vec3& from, const Vec3& to, Qt::KeyboardModifiers modifiers = {}) const {
        QWidget* view = find("view.axial");
        const auto send = [&](QEvent::Type type, const QPoint& pixel, Qt::MouseButtons held) {
            QMouseEvent event(type, pixel, view->mapToGlobal(pixel), Qt::LeftButton, held,
                              modifiers);
            QApplication::sendEvent(view, &event);
        };
        send(QEvent::MouseButtonPress, pixelOf(from), Qt::LeftButton);
        send(QEvent::MouseButtonRelease, pixelOf(to), Qt::NoButton);
    }
    /// How many pixels on screen near the voxel have the colour.
    int inkNear(const Vec3& voxel, const QColor& colour) const {
        return pixelsLike(
            onScreen(find("view.axial")).copy(QRect(pixelOf(voxel) - QPoint(3, 3), QSize(7, 7))),
            colour, 70);
    }
    QString count() const { return text("result.count.count"); }
    std::vector<Ball> balls() { return roundObjectsOf(window().selection().shapes())->balls; }
    Ball selected() {
        const auto row = window().selection().index();
        return row ? balls().at(*row) : Ball();
    }
    QString exported(const QString& what, const QString& name) const {
        what == "figure" ? whenAskedForAFigure(pathOf(name)) : whenAskedForAPath(pathOf(name));
        find<QAction>("action.exportObjects." + what)->trigger();
        settle();
        return pathOf(name);
    }
};

void calibrateToHalfAMillimetre(Counter& driver) {
    Driver::whenAsked([](QWidget& dialog) {
        for (const char* name : {"calibration.x", "calibration.y"}) {
            auto* field = dialog.findChild<QLineEdit*>(name);
            field->selectAll();
            QTest::keyClicks(field, "0.5");
        }
        QTest::keyClick(dialog.findChild<QLineEdit*>("calibration.x"), Qt::Key_Return);
    });
    driver.press(Qt::Key_K, Qt::ControlModifier);
}

} // namespace

class CountingTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void editsStayInPlaceBehindACrop() {
        Counter driver(device(), dish());
        driver.session().edit("", [](Document& document) {
            Pipeline cropped;
            for (const char* id : {"crop", "circles", "suppress", "count"}) {
                cropped.add(operationNamed(id));
            }
            cropped.set("crop.first-x=150");
            cropped.set("crop.first-y=20");
            document.pipeline = cropped;
        });
        driver.settle();
        QCOMPARE(driver.count(), "4");
        driver.press(Qt::Key_3);
        driver.dragAcross({380, 200}, {420, 200});
        QCOMPARE_GT(driver.inkNear({400, 220}, Qt::white), 0);
        driver.dragAcross({400, 200}, {400, 180});
        driver.clickAt({380, 80}, Qt::ControlModifier);
        QCOMPARE_GT(driver.inkNear({400, 160}, manualInk), 0);
        QCOMPARE(driver.count(), "4");

        driver.type("crop.first-x.field", "20");
        QCOMPARE_GT(driver.inkNear({400, 160}, manualInk), 0);
        QCOMPARE(driver.inkNear({414, 80}, detectedInk), 0);
        driver.click("tool.rectangle");
        driver.dragAcross({390, 170}, {410, 190});
        QCOMPARE(driver.count(), "1");
    }

    void calibratingOneOfSeveralImagesLeavesTheOthersAlone() {
        Counter driver(device(), dish());
        driver.type("circles.max-radius.field", "29");
        driver.session().edit("", [](Document& document) {
            Item other{{fileSource(document.item().sources[0].path)}};
            document.items = Items({document.item(), other});
        });
        driver.settle();
        const QString before = driver.count();
        calibrateToHalfAMillimetre(driver);
        driver.session().showItem(1);
        driver.settle();
        QCOMPARE(driver.count(), before);
    }

    void noEditGoesToAnImageThatIsNotOnShowYet() {
        Counter driver(device(), dish());
        driver.session().edit("", [](Document& document) {
            Item other{{fileSource(document.item().sources[0].path)}};
            document.items = Items({document.item(), other});
        });
        for (const Qt::Key tool : {Qt::Key_2, Qt::Key_3}) {
            driver.press(tool);
            driver.session().showItem(1 - driver.session().document().currentItem);
            driver.dragAtOnce({380, 200}, {420, 200});
            QVERIFY(!driver.session().document().item().hasCorrections());
        }
        driver.settle();
        ui::addSources(driver.session(), {fileSource(driver.pathOf("dish.nrrd").toStdString())});
        driver.session().showItem(1);
        driver.settle();
        QCOMPARE(driver.session().document().item().sources.size(), 1);
    }

    void doesTheWholeJob() {
        Counter driver(device(), dish());
        QCOMPARE(driver.count(), "6");
        QCOMPARE_GT(driver.inkNear({414, 80}, detectedInk), 0);
        QCOMPARE(driver.inkNear({400, 80}, detectedInk), 0);

        driver.click("tool.size");
        driver.dragAcross({348, 80}, {412, 80});
        COMPARE_NEAR(driver.text("circles.max-radius.field").toDouble(), 1.4 * 32, 1.5);
        calibrateToHalfAMillimetre(driver);
        COMPARE_NEAR(driver.text("circles.max-radius.field").toDouble(), 0.7 * 32, 0.75);
        driver.click("count.exclude-border");
        QCOMPARE(driver.count(), "5");

        driver.press(Qt::Key_3);
        driver.clickAt({120, 210});
        driver.press(Qt::Key_Delete);
        QCOMPARE(driver.count(), "4");
        driver.dragAcross({380, 200}, {420, 200});
        driver.dragAcross({400, 200}, {400, 180});
        driver.dragAcross({420, 180}, {430, 180});
        COMPARE_NEAR(length(driver.selected().centre - Vec3{400, 180}), 0, 1.5);
        COMPARE_NEAR(driver.selected().radius, 15, 1);
        driver.dragAcross({380, 80}, {385, 70});
        QVERIFY(driver.selected().isManual());
        QCOMPARE_GT(driver.inkNear({400, 210}, manualInk), 0);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        driver.type("circles.sensitivity.field", "0.6");
        QCOMPARE(driver.count(), "5");

        const QByteArray table = readBytes(driver.exported("table", "objects.csv").toStdString());
        const QList<QByteArray> lines = table.trimmed().split('\n');
        QCOMPARE(lines.size(), 6);
        std::vector<double> diameters;
        for (const QByteArray& line : lines.mid(1)) {
            diameters.push_back(std::round(line.split(',').at(5).toDouble()));
            QVERIFY(line.contains(",mm,") && line.endsWith(line == lines.back() ? ",1" : ",0"));
        }
        std::ranges::sort(diameters.begin(), diameters.end() - 1);
        diameters.pop_back();
        QCOMPARE(diameters, (std::vector<double>{28, 30, 34, 40}));

        const auto labels = valuesOf<int>(
            io::readImage(driver.exported("labels", "labels.nrrd").toStdString()).image);
        QCOMPARE(labels[180 * 480 + 400], 5);
        QCOMPARE(labels[210 * 480 + 120], 0);
        const QImage figure(driver.exported("figure", "figure.png"));

        // The legend is a band below the image.
        const int bandTop = figure.width() * 10 / 16;
        COMPARE_NEAR(figure.height() - bandTop, figure.width() * 24 / 736.0, 2);
        QCOMPARE_GT(pixelsLike(figure, detectedInk), 5 * pixelsLike(figure, manualInk) / 2);
        QCOMPARE_GT(pixelsLike(figure, manualInk), 1000);
        const QImage scaleBar = figure.copy(0, bandTop - 60, figure.width() / 5, 60);
        QCOMPARE_GT(pixelsLike(scaleBar, Qt::white, 30), 1000);
        const QImage words = figure.copy(0, bandTop + 2, figure.width() / 5, 60);
        QCOMPARE_GT(pixelsLike(words, Qt::black, 5), 300);
        Driver::keepScreenshot("counted");

        Driver::whenAskedForAPath(driver.pathOf("job.voxcal"));
        driver.press(Qt::Key_S, Qt::ControlModifier);
        Cache cache({});
        Evaluator saved(readProject(driver.pathOf("job.voxcal").toStdString()).document, cache, {});
        QCOMPARE(csvOf(std::get<ShapesPtr>(saved.value("count.objects", 0))->table),
                 table.toStdString());
    }

    void explainsTheSelectionEverywhere() {
        Counter driver(device(), dish());
        auto* table = driver.find<QTableView>("objects.table");
        const auto selectedDiameter = [&] {
            return table->selectionModel()->selectedRows(1).value(0).data().toDouble();
        };
        driver.clickAt({70, 70});
        VERIFY_CONTAINS(driver.text("objects.explanation"),
                        QRegularExpression("suppressed \\(dashed\\): 1, with diameter 5[12]"));
        COMPARE_NEAR(selectedDiameter(), 80, 0.3);
        Driver::keepScreenshot("suppressor");
        driver.clickAt({190, 70});
        QCOMPARE_GT(driver.inkNear({170, 70}, {96, 240, 96}), 0);
        QCOMPARE_GT(driver.inkNear({230, 70}, {255, 72, 72}), 0);
        driver.type("circles.min-radius.field", "29");
        COMPARE_NEAR(selectedDiameter(), 60, 0.3);

        const QHeaderView* header = table->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                          {header->sectionViewportPosition(1) + 30, 10});
        QCOMPARE(table->currentIndex().row(), 0);
        QTest::keyClick(table, Qt::Key_Down);
        COMPARE_NEAR(driver.selected().radius, 32, 0.2);
        QWidget* histogram = driver.find("objects.plot");
        for (int x = histogram->width() - 1; x > 0 && driver.selected().radius < 33; --x) {
            QTest::mouseClick(histogram, Qt::LeftButton, {}, {x, 40});
        }
        COMPARE_NEAR(selectedDiameter(), 80, 0.3);
    }

    void countsEachRegion() {
        Counter driver(device(), dish());
        driver.click("tool.rectangle");
        driver.dragAcross({10, 10}, {220, 10}); // Flat, and so no region.
        driver.dragAcross({10, 10}, {220, 130});
        driver.click("tool.circle");
        driver.dragAcross({325, 80}, {435, 80});
        driver.click("tool.polygon");
        for (const Vec3& corner : {Vec3{40, 160}, {350, 150}, {340, 298}, {60, 280}}) {
            driver.clickAt(corner);
        }
        driver.press(Qt::Key_Return);
        QCOMPARE(driver.count(), "5");
        QCOMPARE(driver.text("result.count.region_1_count") +
                     driver.text("result.count.region_2_count") +
                     driver.text("result.count.region_3_count"),
                 "212");
        QCOMPARE_GT(driver.inkNear({220, 120}, {240, 130, 255}), 0);
        Driver::keepScreenshot("regions");
        driver.clickAt({30, 30}, Qt::ControlModifier);
        QCOMPARE(driver.count(), "3");
        driver.clickAt({30, 30});
        driver.press(Qt::Key_Escape);
        driver.press(Qt::Key_Escape);
        QVERIFY(driver.find<QAction>("action.pointer")->isChecked());
        QCOMPARE(driver.session().document().item().edits.size(), 2U);
    }

    void takesEditsThatComeFasterThanResults() {
        Counter driver(device(), dish());
        driver.click("tool.edit");
        driver.dragAtOnce({120, 210}, {120, 210}, Qt::ControlModifier);
        driver.dragAtOnce({300, 280}, {300, 280}, Qt::ControlModifier);
        driver.dragAtOnce({380, 80}, {380, 180});
        driver.dragAtOnce({380, 80}, {430, 230}); // It is no longer there.
        driver.settle();
        QCOMPARE(driver.count(), "4");
        COMPARE_NEAR(driver.balls().back().centre[1], 180, 1.5);

        driver.click("tool.rectangle");
        driver.dragAtOnce({10, 10}, {140, 130});
        driver.dragAtOnce({150, 10}, {300, 130});
        driver.dragAtOnce({30, 30}, {30, 30}, Qt::ControlModifier);
        driver.settle();
        QCOMPARE(driver.count(), "2");
    }

    void followsSlidersAndLayers() {
        Counter driver(device(), dish());
        auto* slider = driver.find<QSlider>("circles.min-radius");
        Driver::drag(slider, Qt::LeftButton, {100, 10}, {slider->width() - 1, 10});
        driver.settle();
        QCOMPARE(driver.count(), "0");
        driver.type("circles.max-radius.field", "50");
        VERIFY_CONTAINS(QString::fromStdString(driver.session().preview()->error()),
                        "exceeds maximum radius (50 px)");
        QCOMPARE(driver.count(), "\u2013");
        driver.click("circles.min-radius.reset");
        QCOMPARE(driver.count(), "6");

        const QColor plain = driver.colourAt("view.axial", {380, 80});
        driver.toggleLayer("Vote map");
        QCOMPARE_GT(colourDifference(driver.colourAt("view.axial", {380, 80}), plain), 20);
        Driver::keepScreenshot("votes");
        driver.toggleLayer("Vote map");
        driver.toggleLayer("Objects");
        QCOMPARE(driver.inkNear({414, 80}, detectedInk), 0);
        const QImage bare = driver.onScreen(driver.find("view.axial"));
        driver.toggleLayer("Edges");
        QCOMPARE_GT(differingPixels(driver.onScreen(driver.find("view.axial")), bare), 500);
    }

    void showsSpheresInSlicesAndIn3d() {
        const Geometry grid = gridOf({90, 70, 25}, {1, 1, 2});
        Counter driver(device(),
                       imageOf(grid, paintDiscs(grid, {{{28, 35, 15}, 15}, {{68, 30, 19}, 9}})));
        QCOMPARE(driver.count(), "2");
        driver.choose("cut.plane", "Off");
        // The slice lies 6 mm from the first one's centre, and misses the second.
        QCOMPARE_GT(driver.inkNear({28 + std::sqrt(15.0 * 15 - 6 * 6), 35, 12}, detectedInk), 0);
        QCOMPARE(driver.inkNear({77, 30, 12}, detectedInk), 0);
        const QImage solid = driver.onScreen(driver.find("view.3d"));
        auto* table = driver.find<QTableView>("objects.table");
        table->sortByColumn(1, Qt::AscendingOrder);
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, {20, 8});
        driver.settle();
        QCOMPARE(driver.views().crosshair(), (Vec3{68, 30, 38}));
        QCOMPARE_GT(differingPixels(driver.onScreen(driver.find("view.3d")), solid), 100);
        driver.click("tool.rectangle");
        driver.dragAcross({50, 10, 19}, {85, 60, 19});
        Driver::keepScreenshot("spheres");
        QCOMPARE(driver.count(), "1");
        COMPARE_NEAR(driver.number("count", 1), 18, 0.5);
    }
};

TEST_SUITE(CountingTest)
#include "counting_test.moc"
