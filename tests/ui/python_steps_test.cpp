// A Python function as a step, in the real window.

#include "tests/support/measurer.h"

#include <QDir>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSaveFile>
#include <QTextEdit>
#include <QToolButton>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class PythonStepsTest : public DeviceSuite {
    Q_OBJECT

    /// A level of 13 makes it hang, beyond the reach of Ctrl+C.
    void install(const QString& comparison) const {
        QSaveFile file(scripts_.filePath("mine.py"));
        QVERIFY(file.open(QFile::WriteOnly));
        file.write(QString(R"(
import os, time, voxcaliper as vx
@vx.step
def above(image: vx.Image, level: float = 4.5) -> tuple[vx.Mask, vx.Numbers]:
    if level > 10:
        open(os.environ["BUSY_FILE"], "w").close()
        sum(range(10**15)) if level == 13 else time.sleep(1000)
    return image %1 level, {"pixels": (image %1 level).sum(), "process": os.getpid()}
)")
                       .arg(comparison)
                       .toUtf8());
        QVERIFY(file.commit());
    }

    static bool offers(const Driver& driver) {
        emit driver.find<QPushButton>("addStep")->menu()->aboutToShow();
        return driver.find<QPushButton>("addStep")->menu()->findChild<QAction*>("add.py_above") !=
               nullptr;
    }

    /// Ten columns of 0 to 9.
    static Image ramp() {
        std::vector<float> values(200);
        std::ranges::generate(values, [i = 0]() mutable { return static_cast<float>(i++ % 10); });
        return imageOf(gridOf({10, 20, 1}), values);
    }

    static double shown(const Driver& driver, std::size_t index) {
        const auto& steps = driver.session().preview()->steps;
        const bool isThere = driver.session().isPreviewCurrent() && steps.contains("py_above") &&
                             steps.at("py_above").error.empty();
        return isThere ? driver.number("py_above", index) : -1;
    }

    QString busy() const { return signs_.filePath("busy"); }

    QTemporaryDir scripts_;
    QTemporaryDir signs_;

private slots:
    void initTestCase() {
        openDevice();
        qputenv("VOXCALIPER_PLUGINS", scripts_.path().toUtf8());
        qputenv("BUSY_FILE", busy().toUtf8());
        install(">");
    }

    void followsItsSliderAndItsFile() {
        Measurer driver(device(), "view", {ramp()});
        QTRY_VERIFY_WITH_TIMEOUT(offers(driver), 60'000);
        driver.trigger("add.py_above");
        QCOMPARE(shown(driver, 0), 100.0);
        driver.type("py_above.level.field", "7");
        QCOMPARE(shown(driver, 0), 40.0);
        install("<");
        QTRY_COMPARE_WITH_TIMEOUT(shown(driver, 0), 140.0, 60'000);

        driver.trigger("add.components");
        const QString project = QString::fromStdString(driver.exportAs("save", "mine.voxcal"));
        QVERIFY(QFile::remove(scripts_.filePath("mine.py")));
        QTRY_VERIFY_WITH_TIMEOUT(!offers(driver), 60'000);
        Driver again(device());
        again.open({project});
        VERIFY_CONTAINS(QString::fromStdString(again.session().preview()->error()),
                        "\"above\" is not installed");
        install(">");
        QTRY_COMPARE_WITH_TIMEOUT(shown(again, 0), 40.0, 60'000);
        QCOMPARE(again.number("components", 0), 1.0);
    }

    void hasItsLabelsMeasuredAndItsMendedFaultForgotten() {
        Measurer driver(device(), "view", {ramp()});
        QFile file(scripts_.filePath("other.py"));
        const auto save = [&](const QByteArray& code) {
            QVERIFY(file.open(QFile::WriteOnly));
            file.write(code);
            file.close();
        };
        const auto* banner = driver.window().findChild<QTextEdit*>("banner.text");
        save("def (");
        QTRY_VERIFY_WITH_TIMEOUT(banner->toPlainText().contains("other.py does not load"), 60'000);
        save("import voxcaliper as vx\n@vx.step\ndef bands(image: vx.Image) -> vx.Labels:\n"
             "    return image // 3");
        QTRY_VERIFY_WITH_TIMEOUT(!banner->toPlainText().contains("other.py"), 60'000);
        QVERIFY(offers(driver));
        driver.trigger("add.py_bands");
        QCOMPARE(driver.number("measure", 0), 3.0);
        driver.trigger("addStep.python");
        QVERIFY(driver.window().findChild<QWidget*>("plugIns")->isVisible());
        QVERIFY(file.remove());
    }

    void stopsOnEscape() {
        Measurer driver(device(), "view", {ramp()});
        QTRY_VERIFY_WITH_TIMEOUT(offers(driver), 60'000);
        driver.trigger("add.py_above");
        const double process = shown(driver, 1);
        for (const int level : {12, 13}) {
            driver.session().edit("Level", [&](Document& document) {
                document.pipeline.set("py_above", "level", 1.0 * level);
            });
            QTRY_VERIFY_WITH_TIMEOUT(
                QFile::exists(busy()) && driver.session().progress() &&
                    driver.window().findChild<QToolButton*>("cancel")->isVisible(),
                60'000);
            QFile::remove(busy());
            QTest::keyClick(&driver.window(), Qt::Key_Escape);
            QTRY_VERIFY_WITH_TIMEOUT(driver.session().isIdle(), 60'000);
            driver.type("py_above.level.field", QString::number(level - 10));
            QCOMPARE(shown(driver, 0), 20.0 * (19 - level));
            QCOMPARE(shown(driver, 1) == process, level == 12);
        }
    }

    void keepsViewedArraysThatAProjectNeeds() {
        Measurer driver(device(), "view", {ramp()});
        QFile mark(driver.pathOf(".voxcaliper-unsaved"));
        QVERIFY(mark.open(QFile::WriteOnly));
        driver.exportAs("save", "kept.voxcal");
        QVERIFY(!mark.exists());
    }
};

TEST_SUITE(PythonStepsTest)
#include "python_steps_test.moc"
