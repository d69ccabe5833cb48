#include "tests/support/driver.h"

#include <QClipboard>
#include <QComboBox>
#include <QDropEvent>
#include <QMimeData>
#include <QPushButton>
#include <QSlider>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// Two labels in a row: three pixels of 4, then five of 9.
Image twoBars() {
    return imageOf(gridOf({12, 1, 1}, {2, 2, 2}), Mask{0, 4, 4, 4, 0, 9, 9, 9, 9, 9, 0, 0});
}

void drop(QWidget& window, const QString& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(path)});
    QDragEnterEvent entering(QPointF(window.rect().center()), Qt::CopyAction, &data, Qt::LeftButton,
                             {});
    QApplication::sendEvent(&window, &entering);
    QDropEvent dropping(window.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &dropping);
    QApplication::processEvents();
}

/// The mean colour of an enlarged picture over the screen pixel that holds `point`.
QColor meanOverPixel(const QImage& picture, int scale, const QPointF& point) {
    const QPoint corner(qFloor(point.x()) * scale, qFloor(point.y()) * scale);
    return picture.copy({corner, QSize(scale, scale)})
        .scaled(1, 1, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
        .pixelColor(0, 0);
}

void answerScreenshot(int subject, int scale, const QString& button) {
    Driver::whenAsked([=](QWidget& dialog) {
        dialog.findChild<QComboBox*>("screenshot.subject")->setCurrentIndex(subject);
        dialog.findChild<QComboBox*>("screenshot.scale")->setCurrentIndex(scale - 1);
        QTest::mouseClick(dialog.findChild<QPushButton*>(button), Qt::LeftButton);
    });
}

} // namespace

class WorkflowTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void opensBySampleDialogDropAndRecentList() {
        Driver driver(device());
        const auto openName = [&] { return driver.session().document().nameOf("image"); };
        driver.click("sample.cells");
        VERIFY_CONTAINS(driver.text("result.distance.max"), "\u00b5m");
        VERIFY_CONTAINS(driver.text("path"), device().isCuda() ? "CUDA" : "CPU");
        QTRY_VERIFY(driver.text("time").endsWith(" ms"));

        Driver::whenAskedForAPath(driver.write("bars.mha", twoBars()));
        driver.press(Qt::Key_O, Qt::ControlModifier);
        QCOMPARE(openName(), "bars.mha");
        drop(driver.window(), referencePath("files/series").c_str());
        driver.settle();
        QCOMPARE(driver.views().visibleViews().size(), 4);

        driver.press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY(driver.views().visibleViews().isEmpty());
        driver.click("recent");
        QCOMPARE(openName(), "series");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.session().preview()->layers.front().name, "bars.mha");
    }

    void aBadFileLeavesTheWorkAsItWas() {
        Driver driver(device());
        driver.open({driver.write("bars.nrrd", twoBars())});
        driver.type("threshold.level.field", "5");
        const Document before = driver.session().document();
        const auto shown = driver.session().preview();

        writeBytes(driver.pathOf("<b>bad.nrrd").toStdString(), "NRRD0004\nnonsense");
        driver.open({driver.pathOf("bars.nrrd"), driver.pathOf("<b>bad.nrrd")});
        QVERIFY(driver.window().banner().isVisible());
        VERIFY_CONTAINS(driver.window().banner().text(),
                        "<b>bad.nrrd\": it is not a valid NRRD file");
        QVERIFY(driver.session().document() == before);
        QCOMPARE(driver.session().preview(), shown);
    }

    void stepsCanBeRemovedAddedAndRewired() {
        Driver driver(device());
        driver.open({driver.write("bars.nrrd", twoBars())});
        driver.type("smooth.sigma.field", "2");
        driver.click("threshold.remove");
        VERIFY_CONTAINS(driver.window().banner().text(), "Distance needs a mask");

        driver.find<QAction>("add.label")->trigger();
        driver.settle();
        const Document added = driver.session().document();
        driver.click("label.advanced");
        driver.choose("label.input.labels", "Smoothed");
        VERIFY_CONTAINS(driver.window().banner().text(), "The mask is empty");
        driver.choose("label.input.labels", "bars.nrrd");
        QVERIFY(driver.session().document() == added);
        QCOMPARE(driver.text("label.label.field"), "4");
        QCOMPARE(driver.text("result.distance.max"), "4 mm");
        driver.type("label.label.field", "9");
        QCOMPARE(driver.text("result.distance.max"), "6 mm");
        QCOMPARE(driver.window().banner().text(), "");

        driver.click("distance.invert");
        QCOMPARE(driver.text("result.distance.max"), "10 mm");
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(driver.text("result.distance.max"), "6 mm");
        driver.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(driver.text("result.distance.max"), "10 mm");
    }

    void fieldsTakeNumbersAndRefuseTheRest() {
        Driver driver(device());
        driver.open({driver.write("bars.nrrd", twoBars())});
        const QString automatic = driver.text("smooth.sigma.field");
        for (const char* bad : {"-1", "wide"}) {
            driver.type("smooth.sigma.field", bad);
            VERIFY_CONTAINS(driver.window().banner().text(), "Smoothing must be a number");
            QCOMPARE(driver.text("smooth.sigma.field"), automatic);
        }
        QLocale::setDefault(QLocale::German);
        driver.type("smooth.sigma.field", "0,5");
        QLocale::setDefault(QLocale::c());
        QVERIFY(driver.session().document().pipeline.step("smooth").settings ==
                (Settings{{"sigma", 0.5}}));
        driver.click("smooth.sigma.reset");
        QCOMPARE(driver.text("smooth.sigma.field"), automatic);
    }

    void theCardsFollowTheStepsAndKeepTheirFolds() {
        Driver driver(device());
        driver.open({driver.write("bars.nrrd", twoBars())});
        const auto showsInOrder = [&](const QStringList& ids) {
            QMap<int, QString> byHeight;
            for (const QWidget* cross :
                 driver.window().findChildren<QWidget*>(QRegularExpression("\\.remove$"))) {
                if (cross->isVisible() && cross->updatesEnabled()) {
                    byHeight[cross->parentWidget()->y()] = cross->objectName().section('.', 0, 0);
                }
            }
            return byHeight.values() == ids;
        };
        driver.click("distance.advanced");
        driver.click("smooth.remove");
        QVERIFY(showsInOrder({"threshold", "distance"}));
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(showsInOrder({"smooth", "threshold", "distance"}));
        QVERIFY(driver.find<QAbstractButton>("distance.advanced")->isChecked());
        QVERIFY(!driver.find<QAbstractButton>("smooth.advanced")->isChecked());
        driver.click("distance.remove");
        QVERIFY(showsInOrder({"smooth", "threshold"}));
    }

    void halfTypedTextSurvivesNeitherUndoNorClose() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        const Document before = driver.session().document();
        driver.click("smooth.remove");
        for (const char* action : {"action.undo", "action.close"}) {
            driver.find("threshold.level.field")->setFocus();
            QTest::keyClicks(driver.find("threshold.level.field"), "7");
            driver.find<QAction>(action)->trigger();
            driver.settle();
            QCOMPARE(driver.window().banner().text(), "");
        }
        driver.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(driver.session().document() == before);
    }

    void eitherEndOfTheSliderGivesAResult() {
        Driver driver(device());
        driver.open({driver.write("bars.nrrd", twoBars())});
        driver.type("smooth.sigma.field", "2");
        QTest::keyClick(driver.find("threshold.level"), Qt::Key_End);
        driver.settle();
        VERIFY_CONTAINS(driver.window().banner().text(), "The mask is empty");
        QTest::keyClick(driver.find("threshold.level"), Qt::Key_Home);
        driver.settle();
        VERIFY_CONTAINS(driver.window().banner().text(), "no background");
        QCOMPARE(driver.text("result.distance.max"), "\u221e mm");
    }

    void exportsTheSelectedLayer() {
        Driver driver(device());
        driver.open({driver.write("bars.nrrd", twoBars())});
        driver.type("smooth.sigma.field", "0");
        driver.type("threshold.level.field", "0");
        Driver::whenAskedForAPath(driver.pathOf("result"));
        driver.press(Qt::Key_E, Qt::ControlModifier);
        VERIFY_CONTAINS(driver.window().banner().text(), "Saved");
        QCOMPARE(valuesOf<int>(io::readImage(driver.pathOf("result.nrrd").toStdString()).image),
                 (std::vector{0, 2, 4, 2, 0, 2, 4, 6, 4, 2, 0, 0}));

        Driver::whenAskedForAPath(driver.pathOf("result.png"));
        driver.press(Qt::Key_E, Qt::ControlModifier);
        VERIFY_CONTAINS(driver.window().banner().text(), "PNG cannot hold float32");
        driver.press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
        VERIFY_CONTAINS(QApplication::clipboard()->text(),
                        "Maximum distance: 6 mm\nMean distance: 3.25 mm");
    }

    void screenshotsMatchTheScreenAtAnySize() {
        Driver driver(device());
        driver.open({driver.write("glow.nrrd", glowAt({24, 20, 24}))});
        const QWidget* axial = driver.find("view.axial");
        const Vec3 spot{27, 22, 24};
        const QPointF pixel = ui::ViewGrid::pixelOf(axial, spot);
        driver.click("layer.isoLines");
        const QColor shown = driver.colourAt("view.axial", spot);
        QCOMPARE_GT(shown.saturation(), 60);

        answerScreenshot(1, 4, "screenshot.copy");
        driver.press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
        driver.click("dismiss");
        const QImage copied = QApplication::clipboard()->image();
        const QSize legend(0, 24);
        QCOMPARE(copied.size(), (axial->size() + legend) * 4);
        QCOMPARE_LE(colourDifference(meanOverPixel(copied, 4, pixel), shown), 2);
        QCOMPARE(driver.colourAt("view.axial", spot), shown);

        Driver::whenAsked([&](QWidget& dialog) {
            auto* regretted = dialog.findChild<QPushButton*>("screenshot.copy");
            QTest::mousePress(regretted, Qt::LeftButton);
            QTest::mouseRelease(regretted, Qt::LeftButton, {}, {-9, -9});
            dialog.findChild<QComboBox*>("screenshot.scale")->setCurrentIndex(1);
            QTest::mouseClick(dialog.findChild<QPushButton*>("screenshot.save"), Qt::LeftButton);
            Driver::whenAskedForAPath(driver.pathOf("window.png"));
        });
        driver.press(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
        driver.click("dismiss");
        const QImage saved(driver.pathOf("window.png"));
        QCOMPARE(saved.size(), driver.window().size() * 2);
        const QPointF inWindow = axial->mapTo(&driver.window(), pixel);
        QCOMPARE_LE(colourDifference(meanOverPixel(saved, 2, inWindow), shown), 2);
    }
};

TEST_SUITE(WorkflowTest)
#include "workflow_test.moc"
