#include "engine/catalog.h"
#include "engine/evaluator.h"
#include "tests/support/testing.h"

#include <QJsonArray>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class PublicDataTest : public DeviceSuite {
    Q_OBJECT

    QJsonObject expected_;

private slots:
    void initTestCase() {
        if (!std::filesystem::exists(dataPath("expected.json"))) {
            QSKIP("The public sample data is absent; VOXCALIPER_DATA names its folder.");
        }
        expected_ = readJson(dataPath("expected.json"));
        openDevice();
    }

    void readsVolumes_data() {
        QTest::addColumn<QJsonObject>("facts");
        for (const QString& name : expected_.keys()) {
            if ((name.startsWith("volumes/") && !name.endsWith(".tif")) ||
                (name.startsWith("formats/nifti/") && !name.contains("4d"))) {
                QTest::newRow(qPrintable(name)) << expected_[name].toObject();
            }
        }
    }

    void readsVolumes() {
        QFETCH(const QJsonObject, facts);
        const Image image = io::readImage(dataPath(QTest::currentDataTag())).image;
        const Geometry& grid = image.geometry;
        for (int axis = 0; axis < 3; ++axis) {
            QCOMPARE(grid.size[axis], facts["size"][axis].toInteger());
            COMPARE_NEAR(grid.spacing[axis], facts["spacing"][axis].toDouble(), 1e-5);
            COMPARE_NEAR(grid.origin[axis], facts["origin"][axis].toDouble(), 1e-4);
            for (int row = 0; row < 3; ++row) {
                COMPARE_NEAR(grid.axes[axis][row], facts["direction"][3 * row + axis].toDouble(),
                             1e-5);
            }
        }
        kernels::Statistics values;
        for (const ChannelPtr& channel : image.channels) {
            values.add(channel->summary(device())->statistics);
        }
        COMPARE_NEAR(values.maximum, facts["max"].toDouble(), 1e-5);
        COMPARE_NEAR(values.mean(), facts["mean"].toDouble(), 1e-5);
    }

    void measuresAsScipyDoes_data() {
        QTest::addColumn<QJsonObject>("facts");
        for (const QString& name : expected_.keys()) {
            if (const QJsonObject facts = expected_[name].toObject(); facts.contains("edt")) {
                QTest::newRow(qPrintable(name)) << facts;
            }
        }
    }

    void measuresAsScipyDoes() {
        QFETCH(const QJsonObject, facts);
        // The answers were computed from the spacing as it is listed, to six decimals.
        Source source = Source::ofFile(dataPath(QTest::currentDataTag()));
        for (const auto spacing : facts["spacing"].toArray()) {
            source.calibration.spacing.push_back(spacing.toDouble());
        }
        Document document{.items = Items({{.sources = {source}}})};
        document.pipeline.add(operationNamed("threshold"));
        document.pipeline.set("threshold", "level", facts["threshold"].toDouble(0));
        document.pipeline.add(operationNamed("distance"));
        Cache cache({});
        const auto numbers =
            std::get<Numbers>(Evaluator(document, cache, device()).value("distance.numbers", 0));
        const double maximum = facts["edt"]["max"].toDouble();
        const double printedPrecision = 5e-7;
        COMPARE_NEAR(numbers[0].value, maximum, maximum * float32Rounding + printedPrecision);
        COMPARE_NEAR(numbers[1].value, facts["edt"]["mean"].toDouble(),
                     maximum * float32Rounding + printedPrecision);
        QCOMPARE(numbers[2].value, facts["edt"]["foreground"].toDouble());
    }
};

QTEST_GUILESS_MAIN(PublicDataTest)
#include "public_data_test.moc"
