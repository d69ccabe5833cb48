// A step that the product knows nothing of: it takes clicks, and gives polylines with a column.

#include "tests/support/measurer.h"

#include <QMenu>
#include <QPushButton>
#include <QTableView>

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// Every three clicks are an angle.
Values traceAngles(Context& context) {
    const HandWork& clicks = context.handWork("clicks");
    Shapes angles{.form = Shapes::Form::Polylines, .grid = clicks.grid};
    angles.looks = {{.colour = {0, 1, 0}, .width = 5}};
    Column degrees{.key = "angle", .label = "Angle", .unit = "deg", .digits = 6};
    for (std::size_t i = 0; i + 3 <= clicks.edits.size(); i += 3) {
        std::vector<Vec3> line;
        for (const Edit& click : std::span(clicks.edits).subspan(i, 3)) {
            const Vec3& at = click.points.at(0);
            line.push_back({std::round(at[0]), std::round(at[1]), 0});
        }
        const Vec3 first = line[0] - line[1];
        const Vec3 second = line[2] - line[1];
        degrees.values.push_back(std::acos(dot(first, second) / length(first) / length(second)) *
                                 180 / std::numbers::pi);
        angles.addPath({{line}});
    }
    angles.table = Table(angles.size(), {degrees});
    return {std::make_shared<const Shapes>(angles)};
}

} // namespace

class PlugInTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void isDrawnListedExportedSavedAndUndone() {
        const Geometry grid = gridOf({80, 60, 1});
        Measurer driver(device(), "view", {imageOf(grid, noise(voxelCount(grid.size), 1))});
        registry().add(
            "Guests",
            {{.id = "angles",
              .label = "Angles",
              .inputs = {{"image", "Image"}},
              .attached = {{"clicks", "Clicks", Kind::HandWork}},
              .outputs = {{"lines", "Angles", Kind::Shapes}},
              .tools = {{.id = "corner", .gesture = "click", .label = "Corner", .port = "clicks"}},
              .run = traceAngles,
              .isProbe = true}});
        emit driver.find<QPushButton>("addStep")->menu()->aboutToShow();
        driver.trigger("add.angles");
        driver.click("tool.corner");
        for (const Vec3& corner :
             {Vec3{10, 10}, {10, 40}, {30, 40}, {50, 10}, {50, 40}, {70, 20}}) {
            driver.clickOn(corner);
        }
        QVERIFY(isGreenish(driver.axialAt({10, 25})));
        QVERIFY(isGreenish(driver.axialAt({60, 30})));
        QVERIFY(!isGreenish(driver.axialAt({40, 25})));

        const QAbstractItemModel* rows = driver.find<QTableView>("objects.table")->model();
        QCOMPARE(rows->rowCount(), 2);
        VERIFY_CONTAINS(rows->headerData(0, Qt::Horizontal).toString(), "Angle");
        QCOMPARE(rows->index(1, 0).data().toDouble(), 45.0);
        QCOMPARE(readBytes(driver.exportAs("exportObjects.table", "angles.csv")),
                 "angle\n90\n45\n");

        const std::string project = driver.exportAs("save", "angles.voxcal");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(rows->rowCount(), 1);
        QVERIFY(!isGreenish(driver.axialAt({60, 30})));
        driver.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(rows->rowCount(), 2);

        Driver again(device());
        again.open({QString::fromStdString(project)});
        QCOMPARE(again.find<QTableView>("objects.table")->model()->rowCount(), 2);
    }
};

TEST_SUITE(PlugInTest)
#include "plug_in_test.moc"
