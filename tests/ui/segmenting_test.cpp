#include "engine/annotations/annotation.h"
#include "tests/support/masks.h"
#include "tests/support/measurer.h"
#include "tests/support/sam_weights.h"

#include <QInputDialog>
#include <QLineEdit>
#include <QTabBar>
#include <QTreeView>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

class Segmenter : public Measurer {
public:
    using Measurer::Measurer;

    enum Column { Eye, Colour, Name, Volume, Mean, Longest };

    const Labelling& labelling() const {
        return session().document().item().attached.get<Labelling>();
    }
    Index voxels(std::size_t object) const {
        return voxelsOf(labelling().objects.at(object).shape.voxels(labelling().size));
    }

    QTreeView* list() const { return find<QTreeView>("label.objects"); }
    QString cell(int row, Column column) const {
        return list()->model()->index(row, column).data().toString();
    }
    void clickCell(int row, Column column) const {
        QTest::mouseClick(list()->viewport(), Qt::LeftButton, {},
                          list()->visualRect(list()->model()->index(row, column)).center());
        settle();
    }

    void drawIn(const QString& view, const QList<QPoint>& pixels,
                Qt::KeyboardModifiers keys = {}) const {
        QTest::mousePress(find(view), Qt::LeftButton, keys, pixels.front());
        for (const QPoint& pixel : pixels) {
            QTest::mouseMove(find(view), pixel);
        }
        QTest::mouseRelease(find(view), Qt::LeftButton, keys, pixels.back());
        settle();
    }
    void draw(const std::vector<Vec3>& path, Qt::KeyboardModifiers keys = {}) const {
        QList<QPoint> pixels;
        for (const Vec3& position : path) {
            pixels << pixelAt(position);
        }
        drawIn("view.axial", pixels, keys);
    }
    void undo() const { trigger("action.undo"); }
};

} // namespace

class SegmentingTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({80, 50, 21}, {1, 1, 2});
    static constexpr Vec3 large{22, 25, 20};
    static constexpr Vec3 small{60, 25, 20};
    const Mask first_ = valuesOf<std::uint8_t>(ballMask(grid_, large, 14));
    const Mask second_ = valuesOf<std::uint8_t>(ballMask(grid_, small, 8));
    const Index firstVoxels_ = std::ranges::count(first_, 1);
    const Index secondVoxels_ = std::ranges::count(second_, 1);

    /// Balls of 120 and 180 on 20.
    Image scan() const {
        std::vector<std::int16_t> values(first_.size());
        std::ranges::transform(first_, second_, values.begin(),
                               [](int a, int b) { return 20 + 100 * a + 160 * b; });
        return imageOf(grid_, values);
    }

private slots:
    void initTestCase() { openDevice(); }

    void aClickGivesASegmentWithItsNumbers() {
        Segmenter driver(device(), "view", {scan()});
        driver.click("offer.segment");
        driver.clickOn(large);
        QCOMPARE(driver.voxels(0), firstVoxels_);
        QCOMPARE(driver.cell(0, Segmenter::Volume),
                 QString("%1 mL").arg(static_cast<double>(firstVoxels_) * 2e-3, 0, 'f', 1));
        QCOMPARE(driver.cell(0, Segmenter::Mean), "120");
        QCOMPARE(driver.cell(0, Segmenter::Longest), "28 mm");
        driver.type("wand.tolerance", "200");
        QCOMPARE(driver.voxels(0), voxelCount(grid_.size));
        driver.type("wand.tolerance", "10");
        QCOMPARE(driver.voxels(0), firstVoxels_);

        driver.trigger("action.newObject");
        driver.drawIn("view.axial",
                      {driver.pixelAt(small), driver.pixelAt(small) + QPoint(170, 0)});
        QCOMPARE(driver.voxels(1), voxelCount(grid_.size) - firstVoxels_);
        driver.undo();
        driver.clickOn(small);
        QCOMPARE(driver.voxels(1), secondVoxels_);

        driver.list()->model()->setData(driver.list()->model()->index(0, Segmenter::Name),
                                        "=liver");
        driver.settle();
        QCOMPARE_GT(driver.axialAt(large + Vec3{4, 4}).saturation(), 50);
        driver.clickCell(0, Segmenter::Eye);
        QCOMPARE_LT(driver.axialAt(large + Vec3{4, 4}).saturation(), 5);
        const Labelling made = driver.labelling();
        VERIFY_CONTAINS(readBytes(driver.exportAs("exportObjects.segments", "s.csv")),
                        QString("'=liver,%1,").arg(firstVoxels_));
        const std::string project = driver.exportAs("saveAs", "work.voxcal");
        driver.trigger("action.close");
        driver.open({project.c_str()});
        QVERIFY(driver.labelling() == made);
        driver.trigger("action.task.measure");
        QCOMPARE(driver.figure("measure.count"), 2.0);
    }

    void segmentsFollowEachStrokeAndUndo() {
        Segmenter driver(device(), "segment", {scan()});
        driver.click("tool.grow");
        driver.draw({{5, 4, 20}, {75, 4, 20}}, Qt::ShiftModifier);
        QVERIFY(driver.labelling().objects.empty());
        driver.draw({large, large + Vec3{5, 3}});
        QCOMPARE(driver.voxels(0), firstVoxels_);
        driver.trigger("action.newObject");
        driver.draw({small, small + Vec3{2, 2}});
        QCOMPARE(driver.voxels(0), firstVoxels_);
        QCOMPARE(driver.voxels(1), secondVoxels_);
        driver.click("grow.outside");
        driver.draw({large - Vec3{9, 6}, large - Vec3{9, -6}});
        QCOMPARE_LT(driver.voxels(0), firstVoxels_ * 8 / 10);
        driver.undo();
        driver.draw({{5, 46, 20}, {75, 46, 20}});
        QCOMPARE(driver.voxels(0), firstVoxels_);
    }

    void islandsScissorsAndALimitedBrush() {
        Segmenter driver(device(), "segment", {scan()});
        driver.clickOn(large);
        driver.clickOn(small);
        for (const auto& [tool, left] :
             {std::pair{"tool.keep-island", secondVoxels_}, {"tool.remove-island", firstVoxels_}}) {
            driver.click(tool);
            driver.clickOn(small);
            QCOMPARE(driver.voxels(0), left);
            driver.undo();
        }
        driver.click("tool.scissors");
        const std::vector<Vec3> around{{45, 5, 20}, {75, 5, 20}, {75, 45, 20}, {45, 45, 20}};
        driver.draw(around);
        QCOMPARE(driver.voxels(0), firstVoxels_ + secondVoxels_ - 197);
        const QRect view = driver.find("view.3d")->rect();
        const auto camera = driver.views().cameras().value_or(Cameras()).volume.position;
        const int between = view.center().x() + view.width() / 25;
        driver.drawIn(
            "view.3d",
            {{between, 1}, view.topRight(), view.bottomRight(), {between, view.bottom()}});
        QCOMPARE(driver.voxels(0), firstVoxels_);
        QCOMPARE(driver.views().cameras().value_or(Cameras()).volume.position, camera);

        driver.click("tool.brush");
        driver.type("label.size", "30");
        driver.type("label.high", "200");
        driver.type("label.low", "150");
        driver.clickOn(small);
        QCOMPARE(driver.voxels(0), firstVoxels_ + secondVoxels_);
        driver.click("label.range");
        driver.click("tool.eraser");
        driver.type("label.size", "5");
        driver.clickOn(large);
        COMPARE_NEAR(static_cast<double>(firstVoxels_ + secondVoxels_ - driver.voxels(0)), 65.4 / 2,
                     8);
        driver.click("label.fillHoles");
        QCOMPARE(driver.voxels(0), firstVoxels_ + secondVoxels_);
        Driver::whenAsked([](QWidget& dialog) { dynamic_cast<QInputDialog&>(dialog).accept(); });
        driver.click("label.smooth");
        QCOMPARE_LT(driver.voxels(0), firstVoxels_ + secondVoxels_);
    }

    void noVoxelCountsTwiceUnlessOverlapIsAllowed() {
        Segmenter driver(device(), "segment", {scan()});
        driver.clickOn(large);
        driver.click("tool.brush");
        driver.trigger("action.newObject");
        driver.clickOn(large + Vec3{12});
        const Index left = driver.voxels(0);
        QCOMPARE_LT(left, firstVoxels_);
        QVERIFY(!driver.labelling().hasOverlaps());
        driver.type("label.low", "500");

        driver.click("tool.wand");
        driver.trigger("action.newObject");
        driver.clickOn(small);
        QCOMPARE(driver.voxels(2), secondVoxels_);
        driver.type("wand.tolerance", "200");
        QVERIFY(driver.voxels(0) == left && !driver.labelling().hasOverlaps());
        driver.click("label.overlap");
        driver.type("wand.tolerance", "300");
        QCOMPARE(driver.voxels(2), voxelCount(grid_.size));
        QCOMPARE(driver.voxels(0), left);
    }

    void aStrokeBelongsToTheObjectThatItStartsIn() {
        Segmenter driver(device(), "split", {scan()});
        driver.type("structure.level.field", "70");
        driver.trigger("action.editSegments");
        driver.type("label.size", "5");
        const QString before = driver.cell(1, Segmenter::Volume);
        driver.draw({small, small + Vec3{0, 20}});
        QCOMPARE(driver.figure("editlabels.count"), 2.0);
        QCOMPARE_NE(driver.cell(1, Segmenter::Volume), before);
        driver.click("tool.eraser");
        const QString other = driver.cell(0, Segmenter::Volume);
        driver.clickOn(large);
        QCOMPARE_NE(driver.cell(0, Segmenter::Volume), other);
        driver.trigger("action.pointer");
        driver.clickOn(large + Vec3{8});
        QCOMPARE(driver.list()->currentIndex().row(), 0);
        const QTreeView* list = driver.list();
        driver.find<QTabBar>("objects.tabs")->setCurrentIndex(1);
        QVERIFY(!list->isVisible());
        driver.find<QTabBar>("objects.tabs")->setCurrentIndex(0);
        QVERIFY(list->isVisible());
    }

    void aComputedMaskIsEditedWhereItStands() {
        Segmenter driver(device(), "distance", {scan()});
        driver.type("smooth.sigma.field", "0");
        driver.type("threshold.level.field", "70");
        driver.trigger("action.editSegments");
        driver.click("tool.remove-island");
        driver.clickOn(large);
        COMPARE_NEAR(driver.figure("distance.max"), 8, 0.1);
        QCOMPARE(driver.cell(0, Segmenter::Mean), "180");
        driver.undo();
        COMPARE_NEAR(driver.figure("distance.max"), 14, 0.1);
    }

    void aLabelFileWithOtherAxesIsEditedOnItsOwnVoxels() {
        Geometry flipped = gridOf({160, 50, 21}, {0.5, 1, 2});
        flipped.axes[0] = {-1, 0, 0};
        flipped.origin = {79.5, 0, 0};
        Mask labels = valuesOf<std::uint8_t>(ballMask(flipped, large, 14));
        std::ranges::transform(labels, valuesOf<std::uint8_t>(ballMask(flipped, small, 8)),
                               labels.begin(), [](int a, int b) { return 5 * a + 2 * b; });
        Segmenter driver(device(), "view", {scan(), imageOf(flipped, labels, Content::Labels)});
        driver.trigger("action.editSegments");
        QCOMPARE(driver.cell(1, Segmenter::Name), "5");
        COMPARE_NEAR(driver.cell(1, Segmenter::Mean).toDouble(), 120, 3);
        driver.click("tool.eraser");
        driver.type("label.size", "24");
        driver.clickOn(small);
        const auto left = valuesOf<std::uint8_t>(
            std::get<Image>(driver.session().preview()->outputOf("editlabels.labels")));
        std::ranges::replace(labels, 2, 0);
        QVERIFY(left == labels);
        QCOMPARE(driver.figure("editlabels.count"), 1.0);
        QCOMPARE_LT(driver.axialAt(small + Vec3{2, 2}).saturation(), 5);
    }

    void samShowsItsMaskBeforeTheClickAndRefinesIt() {
        if (const QString cause = whyNoSamWeights(); !cause.isEmpty()) {
            QSKIP(qPrintable(cause));
        }
        const Geometry grid = gridOf({200, 120, 1});
        Segmenter driver(
            device(), "label",
            {imageOf(grid, asBytes(paintDiscs(grid, {{{50, 60}, 30}, {{140, 60}, 20, 230}},
                                              {.blur = 0.4})))});
        driver.toggleLayer("Superpixels");
        driver.click("tool.sam");
        const QColor plain = driver.axialAt({60, 70});
        QTest::mouseMove(driver.find("view.axial"), driver.pixelAt({50, 60}));
        QTRY_VERIFY_WITH_TIMEOUT(colourDifference(driver.axialAt({60, 70}), plain) > 8, 120'000);
        QVERIFY(driver.labelling().objects.empty());
        driver.clickOn({50, 60});
        const Index disc = driver.voxels(0);
        COMPARE_NEAR(static_cast<double>(disc), 2827, 200);
        driver.press(Qt::Key_V);
        QCOMPARE_NE(driver.voxels(0), disc);
        driver.undo();
        driver.draw({{140, 60}}, Qt::ShiftModifier);
        QCOMPARE(driver.labelling().objects.size(), 1U);
        driver.press(Qt::Key_Return);
        driver.draw({{115, 35}, {165, 85}});
        COMPARE_NEAR(static_cast<double>(driver.voxels(1)), 1257, 120);

        // These wait for the encoding of the new window.
        driver.press(Qt::Key_Return);
        driver.session().restyle("image", [](LayerStyle& style) { style.window = {10, 240}; });
        driver.clickOn({50, 60});
        driver.press(Qt::Key_Return);
        driver.clickOn({140, 60});
        QTRY_COMPARE_WITH_TIMEOUT(driver.labelling().objects.size(), 4U, 120'000);
    }
};

TEST_SUITE(SegmentingTest)
#include "segmenting_test.moc"
