#include "kernels/convert/convert.h"
#include "kernels/runtime/error.h"
#include "tests/support/driver.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

bool spoilsRegistration = false;

} // namespace

// The linker routes the product's calls through here, so that the driver itself refuses them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int __real_cudaGraphicsGLRegisterImage(void*, unsigned, unsigned, unsigned);
extern "C" int __wrap_cudaGraphicsGLRegisterImage(void* resource, unsigned texture, unsigned target,
                                                  unsigned flags) {
    constexpr unsigned noSuchTexture = 999'999;
    return __real_cudaGraphicsGLRegisterImage(
        resource, spoilsRegistration ? noSuchTexture : texture, target, flags);
}
// NOLINTEND(readability-identifier-naming)

/// Makes CUDA fail on purpose, so it is no suite for compute-sanitizer. Needs a display that the
/// card draws.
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
            QSKIP("The card does not draw this display; see VOXCALIPER_TEST_ON_DISPLAY.");
        }
        driver.click("sample.organ");
        expected_ = showOrgan(driver);
    }

    void aFailedRegistrationGivesTheSamePixelsByUpload() {
        Driver driver(device());
        spoilsRegistration = true;
        driver.click("sample.organ");
        spoilsRegistration = false;
        VERIFY_CONTAINS(driver.window().banner().text(), "uploaded instead");
        QVERIFY(driver.text("path").startsWith("CUDA") && driver.text("path").endsWith("upload"));
        QCOMPARE(differingPixels(showOrgan(driver), expected_), 0);
    }

    // Last, because nothing in this process can use the card afterwards.
    void afterAFatalErrorWorkGoesOnOnTheCpuAndCanBeSaved() {
        Driver driver(device());
        driver.click("sample.organ");
        kernels::toFloat(device(), {nullptr, PixelType::UInt8, 1024}, nullptr);
        QVERIFY_THROWS_EXCEPTION(CardFailure, device().finish());

        driver.type("threshold.level.field", "149");
        VERIFY_CONTAINS(driver.window().banner().text(), "goes on on the CPU");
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
