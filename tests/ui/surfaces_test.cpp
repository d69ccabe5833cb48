#include "engine/ops/common.h"
#include "tests/support/measurer.h"
#include "ui/session/object_selection.h"

#include <QListWidget>
#include <QMenu>
#include <QSlider>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class SurfacesTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = glowAt({}).geometry;
    static constexpr Vec3 shell{14, 20, 24};
    static constexpr Vec3 apart{38, 20, 24};

    /// A red shell with a green core, and a blue ball beside it.
    Image organs(bool isMirrored = false) const {
        Geometry grid = grid_;
        if (isMirrored) {
            grid.axes[0] = {-1, 0, 0};
            grid.origin[0] = 47;
        }
        Mask labels(voxelCount(grid.size));
        for (Index i = 0; i < std::ssize(labels); ++i) {
            const Vec3 at = grid.positionOf(asPoint(voxelAt(grid.size, i)));
            labels[i] = length(at - shell) < 5    ? 2
                        : length(at - shell) < 11 ? 1
                        : length(at - apart) < 7  ? 3
                                                  : 0;
        }
        return withSegments(imageOf(grid, labels, Content::Labels),
                            {{"Shell", {1, 0, 0}}, {"Core", {0, 1, 0}}, {"Ball", {0, 0, 1}}});
    }

    void open(Measurer& driver, const std::string& task = "view", bool isMirrored = false) const {
        driver.window().opener().open({driver.write("scan.nrrd", glowAt(apart)),
                                       driver.write("organs.seg.nrrd", organs(isMirrored))},
                                      documentFor(task));
        driver.settle();
    }

    static QPoint in3d(const Measurer& driver, const Vec3& position) {
        return ui::ViewGrid::pixelOf(driver.find("view.3d"), position).toPoint();
    }
    static Vec3 towardsEye(const Measurer& driver, const Vec3& from) {
        return normalised(driver.views().cameras().value_or(Cameras()).volume.position - from);
    }
    static void clickIn3d(Measurer& driver, const Vec3& position,
                          Qt::MouseButton button = Qt::LeftButton) {
        QTest::mouseClick(driver.find("view.3d"), button, {}, in3d(driver, position));
        driver.settle();
    }

private slots:
    void initTestCase() { openDevice(); }

    void aSurfaceLiesWhereItsVoxelsDo() {
        for (const bool isMirrored : {false, true}) {
            Measurer driver(device());
            open(driver, "view", isMirrored);
            QVERIFY(driver.session().preview()->findLayer("image2")->mesh);
            const Vec3 eye = towardsEye(driver, apart);
            const Vec3 aside = normalised(cross(eye, {0, 0, 1}));
            for (const Vec3& way : {aside * -1, cross(aside, eye), cross(eye, aside)}) {
                QVERIFY(isBluish(driver.colourAt("view.3d", apart + way * 6.2)));
                QCOMPARE_LT(driver.colourAt("view.3d", apart + way * 7.9).value(), 30);
            }
            // It is lit from the upper left, so its outside shows, and not its far wall.
            QCOMPARE_GT(driver.colourAt("view.3d", apart + cross(aside, eye) * 4).blue(),
                        driver.colourAt("view.3d", apart + cross(eye, aside) * 4).blue() + 50);
            // The view is filled by the organs, and not by the scan.
            QCOMPARE_GT(QLineF(in3d(driver, shell), in3d(driver, apart)).length(),
                        driver.find("view.3d")->width() / 3.0);
        }
    }

    void aClickSelectsTheNearestObjectAndMovesTheSlices() {
        Measurer driver(device());
        open(driver, "measure");
        for (const auto& [centre, radius, row] : {std::tuple{apart, 7, 2U}, {shell, 11, 0U}}) {
            clickIn3d(driver, centre);
            QCOMPARE_LT(
                length(driver.views().crosshair() - (centre + towardsEye(driver, centre) * radius)),
                2);
            QCOMPARE(driver.window().selection().index(), row);
        }
        const Vec3 before = driver.views().crosshair();
        QTest::mouseClick(driver.find("view.3d"), Qt::LeftButton, {}, {4, 60});
        Driver::drag(driver.find("view.3d"), Qt::LeftButton, in3d(driver, apart) - QPoint(30, 0),
                     in3d(driver, apart));
        QCOMPARE(driver.views().crosshair(), before);
    }

    void segmentsAreHiddenOrSeenThroughOneByOne() {
        Measurer driver(device());
        open(driver);
        const auto colour = [&] { return driver.colourAt("view.3d", shell); };
        QVERIFY(isReddish(colour()));
        auto* list = driver.find<QListWidget>("segments");
        list->setCurrentRow(0);
        driver.find<QSlider>("segments.opacity")->setValue(40);
        driver.settle();
        QCOMPARE_GT(colour().red(), 50);
        QCOMPARE_GT(colour().green(), 90);
        clickIn3d(driver, shell); // Through the shell, to the core.
        QCOMPARE(list->currentItem()->text(), "Core");
        clickIn3d(driver, apart, Qt::RightButton);
        auto* menu = driver.find<QMenu>("view.3d.menu");
        QCOMPARE(menu->actions().front()->text(), "Hide Ball");
        menu->actions().front()->trigger();
        menu->close();
        driver.settle();
        QCOMPARE_LT(driver.colourAt("view.3d", apart).value(), 30);
        QCOMPARE(driver.axialAt(apart + Vec3{3, 3, 0}).saturation(), 0);
        QCOMPARE(list->item(2)->checkState(), Qt::Unchecked);

        Driver::whenAskedToDecide("Only", nullptr,
                                  [&] { Driver::whenAskedForAPath(driver.pathOf("two.ply")); });
        driver.trigger("action.handBack.surfaces");
        Driver::whenAskedToDecide("All", nullptr,
                                  [&] { Driver::whenAskedForAPath(driver.pathOf("three.ply")); });
        driver.trigger("action.handBack.surfaces");
        QCOMPARE_GT(QFileInfo(driver.pathOf("two.ply")).size(), 10'000);
        QCOMPARE_GT(QFileInfo(driver.pathOf("three.ply")).size(),
                    QFileInfo(driver.pathOf("two.ply")).size() + 10'000);
        driver.click("segments.all");
        QVERIFY(isBluish(driver.colourAt("view.3d", apart)));
    }

    void aSurfaceTakesTheColoursOfAHiddenMap() {
        Measurer driver(device());
        open(driver);
        driver.session().restyle("image", [](LayerStyle& style) {
            style = {.isVisible = false, .colourMap = "Red to blue", .window = ValueRange{0, 150}};
        });
        driver.settle();
        driver.choose("layer.colouredBy", "scan.nrrd");
        // The scan has about 150 on the ball, and is dark on the shell's far side from that.
        QVERIFY(isBluish(driver.colourAt("view.3d", apart)));
        const Vec3 far = shell + normalised(towardsEye(driver, shell) - Vec3{1, 0, 0}) * 10.5;
        QVERIFY(isReddish(driver.colourAt("view.3d", far)));
        QCOMPARE_GT(driver.colourAt("view.3d", far).blue(), 15);
    }

    void theCropBoxIsDraggedInSlicesAndIn3d() {
        Measurer driver(device());
        open(driver);
        driver.click("views.crop");
        const auto box = [&] { return driver.views().scene().viewing.crop.value_or(Bounds()); };
        const Vec3 middle = grid_.positionOf((box().low + box().high) * 0.5);
        driver.dragOver({box().high[0], middle[1], 24}, {28.5, middle[1], 24});
        QCOMPARE(box().high[0], 28.5);
        QCOMPARE_LT(driver.colourAt("view.3d", apart + Vec3{2, 0, 0}).value(), 30);
        const Vec3 top{(box().low[0] + box().high[0]) / 2, middle[1], 2 * box().high[2]};
        Driver::drag(driver.find("view.3d"), Qt::LeftButton, in3d(driver, top),
                     in3d(driver, {top[0], top[1], 25}));
        driver.settle();
        QCOMPARE(box().high[2], 12.5);
        // The cut is closed, and shows the core.
        QVERIFY(isGreenish(driver.colourAt("view.3d", shell + Vec3{-2, 2, 1})));
        QVERIFY(isReddish(driver.colourAt("view.3d", shell + Vec3{-5, 6, 1})));
        clickIn3d(driver, shell + Vec3{-2.2, 2.2, 1});
        QCOMPARE_LT(length(driver.views().crosshair() - (shell + Vec3{-2, 2, 0})), 1.5);
    }

    void theTransferFunctionDecidesWhatIsDense() {
        Measurer driver(device());
        driver.start("view", {glowAt({24, 20, 24})});
        const auto bright = [&] {
            return driver.pixelsIn3d([](const QColor& colour) { return colour.value() > 95; });
        };
        driver.choose("layer.volumePreset", "MIP");
        QCOMPARE_GT(driver.colourAt("view.3d", {24, 20, 24}).red(), 240);
        clickIn3d(driver, {24, 20, 24});
        QCOMPARE_LT(length(driver.views().crosshair() - Vec3{24, 20, 24}), 1.5);
        driver.choose("layer.volumePreset", "Solid");
        const int before = bright();
        QWidget* editor = driver.find("layer.transfer");
        Driver::drag(editor, Qt::LeftButton, {editor->width() / 8, editor->height() - 50},
                     {editor->width() * 7 / 10, editor->height() - 22});
        driver.settle();
        QCOMPARE(driver.session().document().styles.at("image").transfer.size(), 6U);
        QCOMPARE_NE(bright(), before);
        clickIn3d(driver, {24, 20, 24});
        QCOMPARE_LT(length(driver.views().crosshair() - Vec3{24, 20, 24}), 9);
        driver.trigger("action.undo");
        QCOMPARE(bright(), before);
        clickIn3d(driver, {24, 20, 24});
        QCOMPARE_GT(length(driver.views().crosshair() - Vec3{24, 20, 24}), 12);
    }

    void ambientOcclusionDarkensOnlyHollows() {
        Measurer driver(device());
        const Image cup = maskWhere(grid_, [](const Vec3& at) {
            return std::max({std::abs(at[0] - 24), std::abs(at[1] - 20), std::abs(at[2] - 24)}) <
                       16 &&
                   (at[2] < 30 || at[1] > 20);
        });
        driver.start("view", {cup});
        const auto lightAt = [&] {
            return std::pair(driver.colourAt("view.3d", {24, 19, 29}).red(),
                             driver.colourAt("view.3d", {24, 28, 39}).red());
        };
        const auto [hollow, open] = lightAt();
        driver.trigger("action.occlusion");
        QCOMPARE_GT(lightAt().first, hollow + 10);
        COMPARE_NEAR(lightAt().second, open, 2);
    }
};

TEST_SUITE(SurfacesTest)
#include "surfaces_test.moc"
