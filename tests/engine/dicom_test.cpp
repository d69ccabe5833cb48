#include "engine/data/labels.h"
#include "engine/data/layer_style.h"
#include "kernels/runtime/error.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

class DicomTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    fs::path folder() const { return folder_.path().toStdString(); }
    fs::path copyOf(const std::string& name) const {
        fs::copy(referencePath("files/" + name), folder() / name, fs::copy_options::recursive);
        return folder() / name;
    }

private slots:
    void init() { folder_ = {}; }

    void readsAFolderWhateverItsName() {
        const fs::path renamed = folder() / "K\u00f6pfe \u65e5\u672c 1";
        fs::rename(copyOf("series"), renamed);
        QCOMPARE(valuesOf<double>(io::readImage(renamed).image), ramp(4));
    }

    void stacksByPositionWithEachSlicesRescale() {
        for (const char* name : {"series", "series/1-7", "enhanced.dcm"}) {
            const Loaded loaded = loadReference(name);
            QCOMPARE(valuesOf<double>(loaded.image), ramp(4));
            QCOMPARE(loaded.image.geometry.spacing, (Vec3{0.5, 0.75, 2}));
            QCOMPARE(loaded.image.geometry.origin, (Vec3{-10, 20, 5}));
            QCOMPARE(noticesOf(loaded), "");
        }
        QCOMPARE(readReference("series").valueUnit, "HU");
        QVERIFY(readReference("series").window == (ValueRange{-160, 240}));
    }

    void skipsCopiesAndStraysAndSaysWhatIsDamaged() {
        const fs::path series = copyOf("series");
        fs::copy(series / "1-8", series / "1-8 copy");
        writeBytes(series / "._1-8.dcm", "What a Mac leaves.");
        QCOMPARE(noticesOf(io::readImage(series)), "");
        writeBytes(series / "broken.dcm", "Not DICOM.");
        VERIFY_CONTAINS(noticesOf(io::readImage(series)), "\"broken.dcm\" is skipped");
        QCOMPARE(valuesOf<double>(io::readImage(series).image), ramp(4));
        writeBytes(series / "1-6", readBytes(series / "1-6").chopped(10));
        VERIFY_CONTAINS(errorOf([&] { io::readImage(series); }), "\"1-6\": its pixel data");
    }

    void fillsInMissingAndUnevenSlices() {
        const Loaded missing = loadReference("missing slice");
        QCOMPARE(valuesOf<double>(missing.image), ramp(4));
        VERIFY_CONTAINS(noticesOf(missing), "2 to 4 mm apart");
        const Loaded uneven = loadReference("uneven");
        QCOMPARE(uneven.image.geometry.spacing[2], 2.0);
        QCOMPARE(valuesOf<double>(uneven.image), ramp(6));
        VERIFY_CONTAINS(noticesOf(uneven), "resampled to 2 mm");
    }

    void putsATiltedScanUprightAndLosesNoneOfIt() {
        const Loaded loaded = loadReference("tilted");
        VERIFY_CONTAINS(noticesOf(loaded), "tilt of 25.0 degrees");
        const Geometry& grid = loaded.image.geometry;
        COMPARE_NEAR(grid.spacing[2], 2 * 0.906308, 1e-5);
        int checked = 0;
        for (Index i = 0; i < voxelCount(grid.size); ++i) {
            const Vec3 position = grid.positionOf(asPoint(voxelAt(grid.size, i)));
            // The scanned rows span 15 steps of 0.75 mm at the tilt. Values are rounded twice.
            const bool isMetal = loaded.image.channels[0]->valueAt(i) == 30000;
            if (!isMetal && position[1] > -1e-4 && position[1] < 15 * 0.75 * 0.906308 + 1e-4) {
                COMPARE_NEAR(loaded.image.channels[0]->valueAt(i),
                             1000 + 20 * position[1] + 30 * position[2], 1);
                ++checked;
            }
        }
        QCOMPARE(checked, 4 * (16 + 5 * 15) - 1);
    }

    void takesRepeatedPositionsAsTimeOrAsPasses() {
        QCOMPARE(readReference("times").timepoints, 2);
        QCOMPARE(valuesOf<double>(readReference("times", {.time = 1})), ramp(4, 1000));
        VERIFY_CONTAINS(errorOf([] { readReference("repeated"); }), "2 series");
    }

    void saysWhenItSortsByInstanceNumber() {
        const Loaded loaded = loadReference("unplaced");
        QCOMPARE(valuesOf<double>(loaded.image), ramp(4));
        QCOMPARE(loaded.image.geometry.unit, "px");
        VERIFY_CONTAINS(noticesOf(loaded), "instance numbers");
    }

    void saysWhatItLeavesOutOrCannotPlace() {
        VERIFY_CONTAINS(noticesOf(loadReference("zoomed/0")), "left out: 1");
        VERIFY_CONTAINS(errorOf([] { readReference("gaps in px"); }), "gap of 12 mm");
        VERIFY_CONTAINS(errorOf([] { readReference("mosaic.dcm"); }), "mosaic");
        const fs::path series = copyOf("series");
        const QByteArray whole = readBytes(series / "1-6");
        for (const qsizetype length :
             {qsizetype{400}, whole.indexOf(QByteArray("\x20\0\x0e\0", 4))}) {
            writeBytes(series / "1-6", whole.first(length));
            QVERIFY_THROWS_EXCEPTION(Question, io::readImage(series));
            VERIFY_CONTAINS(noticesOf(io::readImage(series, {.answers = {{"gaps", "close"}}})),
                            "\"1-6\" is skipped");
        }
    }

    void decodesOddEncodingsAsPydicomDoes() {
        for (const std::string name :
             {"J2K_pixelrep_mismatch.dcm", "rtdose_expb.dcm", "rtdose_1frame.dcm"}) {
            const std::vector<float> values = valuesOf<float>(readReference("odd/" + name));
            QVERIFY2(QByteArrayView(reinterpret_cast<const char*>(values.data()),
                                    4 * std::ssize(values)) ==
                         readBytes(referencePath("files/odd/" + name + "/values")),
                     name.c_str());
        }
    }

    void listsEverySeriesAndAsksWhich() {
        const QString refusal = errorOf([] { readReference("two series"); }).simplified();
        VERIFY_CONTAINS(refusal, "(--series): 0 CT 6 x 5 x 4 <b>Scan 1 1 CT 6 x 5 x 2 <b>Scan 2");
        QCOMPARE(readReference("two series", {.series = 1}).geometry.spacing[2], 3.0);
        const std::vector<io::Series> all = io::listSeries(referencePath("files/two series"));
        QCOMPARE(valuesOf<double>(all.at(0).thumbnail.value_or(Image())), ramp(1, 200));
        QCOMPARE(
            readReference("two series", {.series = 0, .seriesId = all.at(1).id}).geometry.size[2],
            2);
        QVERIFY(io::listSeries(referencePath("files/series")).empty());
    }

    void invertsOnlyTheDisplayOfMonochrome1() {
        const Image image = readReference("white is low.dcm");
        QCOMPARE(valuesOf<double>(image), ramp(1));
        QVERIFY(image.window == (ValueRange{-160, 240}));
        QCOMPARE(defaultStyle(image, nullptr, LayerRole::MainSource).colourMap, "Inverted grey");
    }

    void survivesAFileThatCrashesTheDecoder() {
        VERIFY_CONTAINS(errorOf([] { readReference("crashes.dcm"); }), "decoder crash");
        QCOMPARE(readReference("compressed.dcm").channels[0]->valueAt(55), 11.0);
    }

    void refusesCompressedDataWhereverItIsCut() {
        const QByteArray whole = readBytes(referencePath("files/compressed.dcm"));
        for (qsizetype lost = 1; lost < whole.size(); lost += 1 + lost / 3) {
            writeBytes(folder() / "cut.dcm", whole.chopped(lost));
            VERIFY_CONTAINS(errorOf([&] { io::readImage(folder() / "cut.dcm"); }), "cut.dcm");
        }
    }

    void canBeCancelled() {
        const Device impatient = Device().watchedBy([](double share) {
            if (share > 0) {
                throw Cancelled();
            }
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 io::readImage(referencePath("files/series"), {}, impatient));
    }

    void putsASegmentationsFramesOnTheirSlices() {
        const Geometry scan = readReference("series").geometry;
        const Image labels = io::readImage(referencePath("files/segments.dcm"), {}, {}, scan).image;
        QVERIFY(labels.geometry == scan);
        for (Index i = 0; i < voxelCount(scan.size); ++i) {
            const auto [x, y, z] = voxelAt(scan.size, i);
            QCOMPARE(labels.channels.at(0)->valueAt(i), x < 3 && z % 2 == 0 ? 1.0 : 0.0);
            QCOMPARE(labels.channels.at(1)->valueAt(i), y == 1 && z == 2 ? 7.0 : 0.0);
        }
        const Segment& first = labels.segmentation->segments.at(0);
        QCOMPARE(first.name, "Gef\u00e4\u00df");
        QCOMPARE_LT(length(first.colour - Rgb{1, 0, 0}), 0.06);
        VERIFY_CONTAINS(noticesOf(loadReference("segments.dcm")), "Open it with its image");
    }

    void saysWhenNamesAreInNoKnownCharacterSet() {
        for (const char* declared : {"          ", "ISO_IR 999"}) {
            const fs::path path = folder() / "segments.dcm";
            writeBytes(
                path,
                readBytes(referencePath("files/segments.dcm")).replace("ISO_IR 100", declared));
            VERIFY_CONTAINS(noticesOf(io::readImage(path)), "not in UTF-8");
        }
    }

    void fillsStructuresAsScikitImageDoes() {
        const Loaded loaded = loadReference("structures/structures.dcm");
        const QByteArray mask = readBytes(referencePath("files/structures/mask.raw"));
        QVERIFY(mask.count('\1') > 300);
        QCOMPARE(valuesOf<char>(loaded.image), std::vector<char>(mask.begin(), mask.end()));
        QCOMPARE(loaded.image.geometry.origin, readReference("structures").geometry.origin);
        QCOMPARE(loaded.image.segmentation->segments.at(0).colour, (Rgb{0, 1, 0.2}));
        VERIFY_CONTAINS(noticesOf(loaded), "reach beyond the image");
        VERIFY_CONTAINS(noticesOf(loaded), "enclose nothing");
        fs::copy(referencePath("files/structures/structures.dcm"), folder());
        VERIFY_CONTAINS(errorOf([&] { io::readImage(folder() / "structures.dcm"); }),
                        "needs the scan");
    }
};

TEST_SUITE(DicomTest)
#include "dicom_test.moc"
