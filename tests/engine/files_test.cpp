#include "engine/io/image_file.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include <sys/resource.h>

#include <csignal>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

namespace {

Image readReference(const std::string& name, const io::ReadOptions& options = {}) {
    return io::readImage(referencePath("files/" + name), options).image;
}

/// What every reference file holds.
std::vector<double> ramp(int slices, double offset = 0) {
    std::vector<double> values;
    for (Index i = 0; i < Index{30} * slices; ++i) {
        const auto [x, y, z] = voxelAt({6, 5, slices}, i);
        values.push_back(offset + static_cast<double>(x + 10 * y + 100 * z));
    }
    return values;
}

/// Noise, so that no format shrinks it.
Image picture() {
    std::vector<std::uint16_t> values;
    std::ranges::transform(noise(Index{200} * 150, 1), std::back_inserter(values),
                           [](float draw) { return static_cast<std::uint16_t>(draw * 65535); });
    return imageOf({.size = {200, 150, 1}}, values);
}

/// Makes every write past `bytes` fail, as on a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) {
        std::signal(SIGXFSZ, SIG_IGN);
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit lowered{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &lowered);
    }
    ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }
    FileSizeLimit(const FileSizeLimit&) = delete;
    FileSizeLimit& operator=(const FileSizeLimit&) = delete;

private:
    rlimit before_{};
};

} // namespace

// ITK's NRRD, PNG and DICOM code leaks its own buffers when a read or write fails.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
    return "leak:libITKNrrdIO\nleak:libITKIONRRD\nleak:libITKIOPNG\nleak:libpng16\n"
           "leak:libitkgdcmDSED\n";
}

class FilesTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    fs::path pathOf(const QString& name) const { return folder_.filePath(name).toStdString(); }
    static void listWritableEndings() {
        QTest::addColumn<QString>("ending");
        for (const char* ending : {".nrrd", ".nii", ".nii.gz", ".mha", ".tif", ".png"}) {
            QTest::newRow(ending) << ending;
        }
    }

private slots:
    void readsNiftiIntoLps() {
        for (const char* name : {"turned.nii", "turned.nii.gz", "wide labels.nii"}) {
            const Image image = readReference(name);
            QCOMPARE(valuesOf<double>(image), ramp(4));
            QCOMPARE_LT(length(image.geometry.positionOf({2, 4, 1}) - Vec3{7, -19, 32}), 1e-5);
            QCOMPARE(image.geometry.unit, "mm");
            QVERIFY(image.geometry.isAnatomical);
        }
    }

    void readsAGzippedNiftiAndNotItsNamesake() {
        io::writeImage(pathOf("twin.nii"), imageOf(gridOf({2, 1, 1}), Mask{1, 2}));
        io::writeImage(pathOf("twin.nii.gz"), imageOf(gridOf({2, 1, 1}), Mask{3, 4}));
        QCOMPARE(valuesOf<int>(io::readImage(pathOf("twin.nii.gz")).image), (std::vector{3, 4}));
        QCOMPARE(valuesOf<int>(io::readImage(pathOf("twin.nii")).image), (std::vector{1, 2}));
    }

    void readsOneTimePoint() {
        QCOMPARE(valuesOf<double>(readReference("times.nii.gz", {.time = 1})), ramp(4, 1000));
        QCOMPARE(readReference("times.nii.gz").timepoints, 2);
        VERIFY_CONTAINS(errorOf([] { readReference("times.nii.gz", {.time = 2}); }),
                        "no time point 2");
    }

    void stacksDicomByPositionWithEachSlicesRescale() {
        const Image image = readReference("series");
        QCOMPARE(valuesOf<double>(image), ramp(4));
        QCOMPARE(image.geometry.spacing, (Vec3{0.5, 0.75, 2}));
        QCOMPARE(image.geometry.origin, (Vec3{-10, 20, 5}));
        QCOMPARE(image.valueUnit, "HU");
        QVERIFY(image.window == (ValueRange{-160, 240}));
    }

    void refusesDicomThatIsNoEvenGrid() {
        VERIFY_CONTAINS(errorOf([] { readReference("missing slice"); }), "2 to 4 mm apart");
        VERIFY_CONTAINS(errorOf([] { readReference("tilted"); }), "gantry tilt");
    }

    void asksWhichSeries() {
        VERIFY_CONTAINS(errorOf([] { readReference("two series"); }),
                        "--series: 0 (CT, 4 files), 1 (CT, 2 files)");
        QCOMPARE(readReference("two series", {.series = 1}).geometry.spacing[2], 3.0);
    }

    void readsPicturesInPixels() {
        QCOMPARE(valuesOf<double>(readReference("grey.png")), ramp(1));
        QCOMPARE(valuesOf<double>(readReference("stack.tif")), ramp(4));
        QCOMPARE(valuesOf<double>(readReference("colour.png"), 2), ramp(1, 200));
        const Image photograph = readReference("colour.jpg");
        COMPARE_NEAR(photograph.channels[1]->valueAt(29), 145, 2);
        QCOMPARE(photograph.content, Content::Colour);
        QVERIFY(photograph.geometry == (Geometry{.size = {6, 5, 1}}));
    }

    void readsTheUnitOfATextHeader() {
        const QByteArray start = "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 2 1\nencoding: raw\n";
        const auto unitOf = [&](const QByteArray& fields) {
            writeBytes(pathOf("unit.nrrd"), start + fields + "\nab");
            return io::readImage(pathOf("unit.nrrd")).image.geometry.unit;
        };
        QCOMPARE(unitOf(""), "px");
        QCOMPARE(unitOf("spacings: 1 1\n"), "mm");
        QCOMPARE(unitOf("spacings: 2 2\nunits: \"microns\" \"microns\"\n"), "um");
    }

    void readsTextHeadersHoweverTheyAreTyped() {
        const QByteArray nrrd = "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 2 1\nencoding: ascii\n"
                                "spacings: 2 3\n\n1 2\n";
        for (const char* lineEnd : {"\r\n", "\r"}) {
            writeBytes(pathOf("typed.nrrd"), QByteArray(nrrd).replace('\n', lineEnd));
            QCOMPARE(io::readImage(pathOf("typed.nrrd")).image.geometry.unit, "mm");
        }
        writeBytes(pathOf("typed.mha"), "NDims = 2\n\nDimSize = 2 1\n  ElementSpacing = 2 3\n"
                                        "ElementType = MET_UCHAR\nElementDataFile = LOCAL\nab");
        QCOMPARE(io::readImage(pathOf("typed.mha")).image.geometry.unit, "mm");
    }

    void keepsValuesThroughEveryFormat_data() { listWritableEndings(); }
    void keepsValuesThroughEveryFormat() {
        QFETCH(const QString, ending);
        const fs::path path = pathOf(QString::fromUtf8("K\u00f6pfe 1") + ending.toUpper());
        for (const Image& image : {picture(), readReference("colour.png")}) {
            io::writeImage(path, image);
            const Image copy = io::readImage(path).image;
            const auto last = static_cast<int>(image.channels.size()) - 1;
            QCOMPARE(valuesOf<double>(copy, last), valuesOf<double>(image, last));
        }
    }

    void keepsGeometryAndUnit() {
        Image turned = readReference("turned.nii");
        for (const char* name : {"copy.nrrd", "copy.mha", "copy.nii.gz"}) {
            QVERIFY(io::writeImage(pathOf(name), turned).empty());
            QVERIFY(io::readImage(pathOf(name)).image.geometry == turned.geometry);
        }
        turned.geometry.unit = "um";
        for (const char* name : {"copy.nrrd", "copy.mha"}) {
            io::writeImage(pathOf(name), turned);
            QCOMPARE(io::readImage(pathOf(name)).image.geometry.unit, "um");
            io::writeImage(pathOf(name), picture());
            QVERIFY(io::readImage(pathOf(name)).image.geometry == picture().geometry);
        }
        QCOMPARE(io::writeImage(pathOf("copy.nii"), turned).size(), 1U);
        COMPARE_NEAR(io::readImage(pathOf("copy.nii")).image.geometry.spacing[2], 0.002, 1e-9);
    }

    void refusesAFormatThatCannotHoldTheImage() {
        const Image floats = imageOf(gridOf({2, 2, 1}), noise(4, 1));
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("f.png"), floats); }),
                        "PNG cannot hold float32 values");
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("f.xyz"), floats); }), ".nrrd");
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("no/f.nrrd"), floats); }),
                        "folder does not exist");
    }

    void aFailedWriteLeavesTheOldFile_data() { listWritableEndings(); }
    void aFailedWriteLeavesTheOldFile() {
        QFETCH(const QString, ending);
        const QTemporaryDir folder;
        const fs::path path = folder.filePath("old" + ending).toStdString();
        io::writeImage(path, picture());
        const auto wholeSize = static_cast<rlim_t>(fs::file_size(path));
        writeBytes(path, "old");
        for (const rlim_t room : {wholeSize / 2, wholeSize - 30}) {
            const QString error = errorOf([&] {
                const FileSizeLimit limit(room);
                io::writeImage(path, picture());
            });
            VERIFY_CONTAINS(error, "old" + ending);
            QCOMPARE(readBytes(path), "old");
            QCOMPARE(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
        }
    }

    void refusesBrokenFiles_data() {
        listWritableEndings();
        QTest::newRow(".jpg") << ".jpg";
        QTest::newRow(".dcm") << ".dcm";
    }
    void refusesBrokenFiles() {
        QFETCH(const QString, ending);
        const fs::path path = pathOf("broken" + ending);
        const bool isOnlyRead = ending == ".jpg" || ending == ".dcm";
        if (!isOnlyRead) {
            io::writeImage(path, picture());
        }
        const QByteArray whole =
            readBytes(!isOnlyRead ? path
                                  : referencePath(ending == ".jpg" ? "files/colour.jpg"
                                                                   : "files/series/1-9"));
        // A TIFF ends in optional tags, without which its pixels are still whole.
        const int lostBytes = ending == ".tif" ? 150 : 30;
        for (const QByteArray& bytes : {QByteArray(), QByteArray("Just some text.\n").repeated(40),
                                        whole.first(whole.size() / 2), whole.chopped(lostBytes)}) {
            writeBytes(path, bytes);
            const QString error = errorOf([&] { io::readImage(path); });
            QVERIFY2(error.startsWith(QString("Cannot open \"%1\": ").arg(path.c_str())),
                     qPrintable(QString("%1 bytes: %2").arg(bytes.size()).arg(error)));
            QVERIFY(!error.contains('\n'));
        }
    }

    void refusesCompressedDicomWhereverItIsCut() {
        QCOMPARE(readReference("compressed.dcm").channels[0]->valueAt(55), 11.0 - 1024);
        const QByteArray whole = readBytes(referencePath("files/compressed.dcm"));
        for (qsizetype length = 1; length < whole.size(); length += 7) {
            writeBytes(pathOf("cut.dcm"), whole.first(length));
            VERIFY_CONTAINS(errorOf([&] { io::readImage(pathOf("cut.dcm")); }), "cut.dcm");
        }
    }

    void refusesHeadersPastTheLimits() {
        const auto refusal = [&](const QByteArray& sizes) {
            writeBytes(pathOf("huge.mha"),
                       "NDims = 3\nDimSize = " + sizes +
                           "\nElementType = MET_DOUBLE\nElementDataFile = LOCAL\n");
            return errorOf([&] { io::readImage(pathOf("huge.mha")); });
        };
        VERIFY_CONTAINS(refusal("65537 2 2"), "65,536 voxels an axis");
        VERIFY_CONTAINS(refusal("4096 4096 4096"), "2^33 voxels");
    }

    void namesWhatIsNoImage() {
        writeBytes(pathOf("notes.txt"), "text");
        VERIFY_CONTAINS(errorOf([&] { io::readImage(pathOf("notes.txt")); }),
                        "none of the formats");
        VERIFY_CONTAINS(errorOf([&] { io::readImage(pathOf("absent.png")); }), "no such file");
        const QTemporaryDir empty;
        VERIFY_CONTAINS(errorOf([&] { io::readImage(empty.path().toStdString()); }),
                        "no DICOM images");
    }
};

QTEST_GUILESS_MAIN(FilesTest)
#include "files_test.moc"
