#include "engine/catalog.h"
#include "engine/data/labels.h"
#include "engine/graph/evaluator.h"
#include "tests/support/testing.h"

#include <QJsonArray>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class PublicDataTest : public DeviceSuite {
    Q_OBJECT

    QJsonObject expected_;

    static void compareGeometry(const Geometry& grid, const QJsonObject& facts) {
        QCOMPARE(grid.unit.c_str(), facts["unit"].toString("px"));
        for (int axis = 0; axis < 3; ++axis) {
            QCOMPARE(grid.size[axis], facts["size"][axis].toInteger());
            QCOMPARE(grid.spacingIsKnown[axis], facts["spacing"][axis].isDouble());
            COMPARE_NEAR(grid.spacing[axis], facts["spacing"][axis].toDouble(1), 1e-5);
            COMPARE_NEAR(grid.origin[axis], facts["origin"][axis].toDouble(), 1e-4);
            for (int row = 0; row < 3; ++row) {
                COMPARE_NEAR(grid.axes[axis][row],
                             facts["direction"][3 * row + axis].toDouble(row == axis ? 1 : 0),
                             1e-5);
            }
        }
    }

    void calibrate(const QString& name, const QJsonArray& spacing, const QString& unit) {
        QJsonObject facts = expected_[name].toObject();
        facts["spacing"] = spacing;
        facts["unit"] = unit;
        expected_[name] = facts;
    }

private slots:
    void initTestCase() {
        if (!std::filesystem::exists(dataPath("expected.json"))) {
            QSKIP("The public sample data is absent; VOXCALIPER_DATA names its folder.");
        }
        expected_ = readJson(dataPath("expected.json"));
        // The list knows only Pixel Spacing. By pydicom, the first has an ultrasound region of
        // 0.0262288 cm a pixel, and the second a Pixel Aspect Ratio of 4 to 3.
        calibrate("formats/dicom/palette_rle.dcm", {0.262288, 0.262288}, "mm");
        calibrate("formats/dicom/rgb_planar.dcm", {1, 4.0 / 3}, "px");
        openDevice();
    }

    void readsEveryImage_data() {
        QTest::addColumn<QJsonObject>("facts");
        for (const QString& name : expected_.keys()) {
            if (const QJsonObject facts = expected_[name].toObject(); facts.contains("size")) {
                QTest::newRow(qPrintable(name)) << facts;
            }
        }
    }

    void readsEveryImage() {
        QFETCH(const QJsonObject, facts);
        const QString name = QTest::currentDataTag();
        const Image image = io::readImage(dataPath(name.toStdString())).image;
        compareGeometry(image.geometry, facts);
        QCOMPARE(image.timepoints, facts["timepoints"].toInt(1));
        QCOMPARE(image.isShownInverted, facts["photometric"] == "MONOCHROME1");
        // Inks and 16-bit palettes arrive as 8-bit RGB.
        const bool isInk = facts.contains("as_rgb");
        const double scale = facts["photometric"] == "PALETTE COLOR" ? 256 : 1;
        QCOMPARE(std::ssize(image.channels), isInk ? 3 : facts["components"].toInt());
        if (!facts.contains("rescale") && scale == 1) {
            QCOMPARE(QString::fromUtf8(nameOf(image.type())), facts["type"].toString());
        }
        kernels::Statistics values;
        for (int time = 0; time < image.timepoints; ++time) {
            const Image point =
                time == 0 ? image : io::readImage(dataPath(name.toStdString()), {time}).image;
            for (int i = 0; i < std::ssize(point.channels); ++i) {
                const kernels::Statistics own = point.channels[i]->summary(device())->statistics;
                COMPARE_NEAR(own.mean(), facts["channel_means"][i].toDouble(own.mean()), 1e-5);
                values.add(own);
            }
        }
        // The list allows lossy decoders this much. A tilted scan's facts are from before
        // resampling.
        const QString syntax = facts["transfer_syntax"].toString();
        const bool isLossy = name.endsWith(".jpg") || syntax.endsWith(".4.50") ||
                             syntax.endsWith(".4.91") || facts.contains("gantry_tilt");
        const QJsonObject wanted = isInk ? facts["as_rgb"].toObject() : facts;
        const double rounding =
            1e-6 + float32Rounding * (isInteger(image.type()) ? 0 : std::abs(values.maximum));
        COMPARE_NEAR(scale * values.minimum, wanted["min"].toDouble(), isLossy ? 3 : rounding);
        COMPARE_NEAR(scale * values.maximum, wanted["max"].toDouble(), isLossy ? 3 : rounding);
        COMPARE_NEAR(scale * values.mean(), wanted["mean"].toDouble(), isLossy ? 0.5 : rounding);
        if (facts["segments"].isDouble()) {
            QCOMPARE(std::ssize(regionsOf(image, {})), facts["segments"].toInt());
        } else if (facts.contains("segments")) {
            QJsonArray segments;
            for (const auto& [segment, voxels, low, high] : regionsOf(image, {})) {
                segments << QJsonObject{{"name", segment.name.c_str()},
                                        {"layer", segment.layer},
                                        {"value", qint64{segment.label}},
                                        {"voxels", qint64{voxels}}};
            }
            QCOMPARE(segments, facts["segments"].toArray());
        }
    }

    void placesSegmentationsOnTheirSeries() {
        const auto voxelsOf = [](const std::string& name, const std::string& scan) {
            const ReadOptions options{.answers = {{gapsDoubt().key, "interpolate"}}};
            const Geometry grid =
                io::readImage(dataPath("segmentations/" + scan), options).image.geometry;
            const Image labels =
                io::readImage(dataPath("segmentations/" + name), {}, {}, grid).image;
            Geometry longer = grid; // Structures that go on past the last slice are kept whole.
            longer.size[2] = std::max(grid.size[2], labels.geometry.size[2]);
            QStringList found;
            for (const Region& region :
                 labels.geometry == longer ? regionsOf(labels, {}) : std::vector<Region>()) {
                found << QString("%1 in %2 to %3")
                             .arg(region.voxels)
                             .arg(region.low[2])
                             .arg(region.high[2]);
            }
            return found.join(", ");
        };
        const std::string scan = "dicomdir/77654033/CT2/17136";
        QCOMPARE(voxelsOf("seg_image_ct_binary.dcm", scan), "638 in 162 to 164");
        QCOMPARE(voxelsOf("seg_image_ct_binary_overlap.dcm", scan),
                 "64 in 0 to 164, 16 in 0 to 164");
        // As scikit-image's points_in_poly counts the voxel centres.
        QCOMPARE(voxelsOf("rtstruct/structures.dcm", "rtstruct"),
                 "5460 in 0 to 2, 5040 in 0 to 2, 4813 in 0 to 2, 9198 in 0 to 2");
        const auto series = io::listSeries(dataPath("segmentations/dicomdir/DICOMDIR"));
        QCOMPARE(series.at(1).description, "Routine Brain");
        QVERIFY(std::ranges::all_of(
            series, [](const io::Series& each) { return each.thumbnail.has_value(); }));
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
        Source source = fileSource(dataPath(QTest::currentDataTag()));
        for (const auto spacing : facts["spacing"].toArray()) {
            source.calibration.spacing.push_back(spacing.toDouble());
        }
        Document document{.items = Items({{.sources = {source}}})};
        document.pipeline.add(
            operationNamed(facts.contains("threshold") ? "threshold" : "nonzero"));
        if (facts.contains("threshold")) {
            document.pipeline.set("threshold", "level", facts["threshold"].toDouble());
        }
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

TEST_SUITE(PublicDataTest)
#include "public_data_test.moc"
