#include "kernels/runtime/error.h"
#include "tests/support/cuda_faults.h"
#include "tests/support/driver.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// What the window does when CUDA fails. Needs a display that the card draws.
class CardFaultsTest : public DeviceSuite {
    Q_OBJECT

    static QImage showOrgan(Driver& driver) {
        driver.type("threshold.level.field", "150");
        if (driver.window().banner().isVisible()) {
            driver.click("dismiss");
        }
        return driver.onScreen(&driver.views());
    }

    QImage expected_;

private slots:
    void initTestCase() {
        openDevice();
        Driver driver(device());
        if (!driver.views().usesInterop()) {
            QSKIP("The GPU does not draw this display; see VOXCALIPER_TEST_ON_DISPLAY.");
        }
        driver.click("sample.organ");
        expected_ = showOrgan(driver);
    }

    void aFailedRegistrationGivesTheSamePixelsByUpload() {
        Driver driver(device());
        {
            const InjectedFault fault(CudaFault::Registration);
            driver.click("sample.organ");
        }
        VERIFY_CONTAINS(driver.window().banner().text(), "uploaded through main memory");
        QVERIFY(driver.text("path").startsWith("CUDA") &&
                driver.text("path").endsWith("main memory"));
        QCOMPARE(differingPixels(showOrgan(driver), expected_), 0);
    }

    void afterAFatalErrorWorkGoesOnOnTheCpuAndCanBeSaved() {
        std::optional<InjectedFault> fault; // The window must also close under it.
        Driver driver(device());
        driver.click("sample.organ");
        fault.emplace(CudaFault::Fatal);
        QVERIFY_THROWS_EXCEPTION(CardFailure, device().finish());

        driver.type("threshold.level.field", "149");
        VERIFY_CONTAINS(driver.window().banner().text(), "continues on the CPU");
        QVERIFY(driver.text("path").startsWith("CPU"));
        Driver::keepScreenshot("card failed");
        QCOMPARE(differingPixels(showOrgan(driver), expected_), 0);

        Driver::whenAskedForAPath(driver.pathOf("work"));
        driver.press(Qt::Key_S, Qt::ControlModifier);
        QVERIFY(readProject(driver.pathOf("work.voxcal").toStdString()).document.pipeline ==
                driver.session().document().pipeline);
        Driver::whenAskedForAPath(driver.pathOf("map"));
        driver.press(Qt::Key_E, Qt::ControlModifier);
        QCOMPARE(io::readImage(driver.pathOf("map.nrrd").toStdString())
                     .image.channels[0]
                     ->summary({})
                     ->statistics.maximum,
                 driver.number("distance", 0));
    }
};

TEST_SUITE(CardFaultsTest)
#include "card_faults_test.moc"
