#include "tests/support/driver.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

struct Shown {
    QList<QImage> pictures;
    QString path;
    bool visitedTheHost = false;
};

/// Floats and bytes, as a volume or a picture, freshly made and refilled.
Shown showSample(const Device& device, bool allowsInterop, const QString& sample) {
    Driver driver(device, allowsInterop);
    Shown shown;
    const auto note = [&] {
        shown.pictures << driver.onScreen(&driver.views());
        for (const Layer& layer : driver.session().preview()->layers) {
            shown.visitedTheHost |= layer.ref != mainRole && layer.image.channels[0]->onHost();
        }
    };
    driver.click("sample." + sample);
    note();
    driver.type("threshold.level.field", "150");
    note();
    driver.toggleLayer("Mask");
    driver.toggleLayer("Distance");
    note();
    shown.path = driver.text("path");
    return shown;
}

} // namespace

/// Needs a display that the CUDA card draws.
class InteropTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() {
        openDevice();
        if (device().isCuda() && !Driver(device()).views().usesInterop()) {
            QSKIP("The card does not draw this display; see VOXCALIPER_TEST_ON_DISPLAY.");
        }
    }

    void everyPathGivesTheSamePixels_data() {
        QTest::addColumn<QString>("sample");
        QTest::newRow("volume") << "organ";
        QTest::newRow("picture") << "cells";
    }

    void everyPathGivesTheSamePixels() {
        QFETCH(const QString, sample);
        const Shown interop = showSample(device(), true, sample);
        const Shown upload = showSample(device(), false, sample);
        const Shown cpu = showSample(Device(), false, sample);
        QVERIFY(interop.path.endsWith("interop") && !interop.visitedTheHost);
        QVERIFY(upload.path.endsWith("main memory") && upload.visitedTheHost);
        for (int i = 0; i < 3; ++i) {
            QCOMPARE(differingPixels(interop.pictures[i], upload.pictures[i]), 0);
            QCOMPARE(differingPixels(interop.pictures[i], cpu.pictures[i]), 0);
            QCOMPARE_GT(differingPixels(interop.pictures[i], interop.pictures[(i + 1) % 3]), 1000);
        }
    }
};

TEST_SUITE(InteropTest)
#include "interop_test.moc"
