#include "engine/data/labels.h"
#include "engine/io/temporary_path.h"
#include "kernels/runtime/error.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include <sys/stat.h>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

namespace {

/// Noise, so that no format shrinks it.
Image picture() {
    std::vector<std::uint16_t> values;
    std::ranges::transform(noise(Index{200} * 150, 1), std::back_inserter(values),
                           [](float draw) { return static_cast<std::uint16_t>(draw * 65535); });
    return imageOf({.size = {200, 150, 1}}, values);
}

} // namespace

// ITK's NRRD and PNG code leaks its own buffers when a read or write fails.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
    return "leak:libITKNrrdIO\nleak:libITKIONRRD\nleak:libITKIOPNG\nleak:libpng16\n";
}

class FilesTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    fs::path pathOf(const QString& name) const { return folder_.filePath(name).toStdString(); }
    static void listWritableEndings() {
        QTest::addColumn<QString>("ending");
        for (const char* ending :
             {".nrrd", ".nii", ".nii.gz", ".mha", ".tif", ".ome.tif", ".png"}) {
            QTest::newRow(ending) << ending;
        }
    }

private slots:
    void readsNiftiIntoLps() {
        for (const char* name :
             {"turned.nii", "turned.nii.gz", "wide labels.nii", "only qform.nii"}) {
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

    void keepsNiftisInfinityAndNan() {
        const auto values = valuesOf<double>(readReference("not finite.nii"));
        QVERIFY(values[0] == 1 && values[1] == infinity && std::isnan(values[2]));
    }

    void straightensASkewedSformWithoutReversingItsTurn() {
        qputenv("ITK_NIFTI_SFORM_PERMISSIVE", "1");
        const Geometry grid = readReference("skewed.nii").geometry;
        QCOMPARE_LT(grid.skew(), 1e-6);
        QCOMPARE_LT(length(grid.axes[0] - Vec3{-0.866025, -0.5, 0}), 1e-5);
        QCOMPARE_LT(length(grid.axes[1] - Vec3{0.5, -0.866025, 0}), 1e-5);
        COMPARE_NEAR(grid.voxelVolume(), 1, 1e-5);
    }

    void saysWhichOfTwoFormsIsUsed() {
        const Loaded loaded = loadReference("two forms.nii");
        VERIFY_CONTAINS(noticesOf(loaded), "disagree; the sform is used");
        QVERIFY(loaded.image.geometry == readReference("turned.nii").geometry);
        QCOMPARE(noticesOf(loadReference("turned.nii")), "");
    }

    void carriesNiftisUnit() {
        QCOMPARE(readReference("microns.nii").geometry.unit, "um");
        QCOMPARE(readReference("microns.nii").geometry.spacing, (Vec3{0.5, 0.75, 2}));
    }

    void readsDeepAndTransparentPictures() {
        QCOMPARE(valuesOf<double>(readReference("deep.png")), ramp(1, 300));
        QCOMPARE(valuesOf<double>(readReference("grey.bmp")), ramp(1));
        for (const char* name :
             {"colour.bmp", "alpha.bmp", "alpha.png", "colour.tif", "planar.tif"}) {
            QCOMPARE(valuesOf<double>(readReference(name), 0), ramp(1));
            QCOMPARE(valuesOf<double>(readReference(name), 2), ramp(1, 200));
            QCOMPARE(readReference(name).content, Content::Colour);
            QVERIFY(readReference(name).geometry == (Geometry{.size = {6, 5, 1}}));
        }
        for (const char* name : {"alpha.png", "grey alpha.png"}) {
            const Loaded loaded = loadReference(name);
            QCOMPARE(loaded.image.channels.back()->valueAt(29), 255.0 - 45);
            VERIFY_CONTAINS(noticesOf(loaded), "Transparent");
        }
        for (const char* name : {"bits.png", "bits.tif", "bits.bmp"}) {
            const auto values = valuesOf<int>(readReference(name));
            QVERIFY(values[0] == 0 && values[1] != 0 && std::ranges::count(values, 0) == 15);
        }
    }

    void keepsAPalettesIndicesBesideItsColours() {
        std::vector<double> indices = ramp(1);
        std::ranges::for_each(indices, [](double& value) { value = std::fmod(value, 3); });
        for (const char* name : {"palette clear.png", "palette 2.png", "palette 8.png",
                                 "palette.tif", "palette.bmp"}) {
            const Image image = readReference(name);
            QCOMPARE(image.channels.at(1)->valueAt(2), 128.0);
            QCOMPARE(valuesOf<double>(asLabels(image)), indices);
        }
    }

    void turnsPicturesUprightAsPillowDoes() {
        for (int orientation = 1; orientation <= 8; ++orientation) {
            const Image upright = readReference("upright " + std::to_string(orientation) + ".png");
            for (const std::string ending : {".jpg", ".png", ".tif"}) {
                const Image image = readReference("turned " + std::to_string(orientation) + ending);
                QCOMPARE(image.geometry.size, upright.geometry.size);
                const auto isNear = [&](int a, int b) {
                    return std::abs(a - b) <= (ending == ".jpg" ? 2 : 0);
                };
                QVERIFY(std::ranges::equal(valuesOf<int>(image), valuesOf<int>(upright), isNear));
            }
        }
    }

    void readsDetachedSwappedAndListedData() {
        const auto read = [&](const QString& name, const QByteArray& text, int time = 0) {
            writeBytes(pathOf(name), text);
            return io::readImage(pathOf(name), {time});
        };
        writeBytes(pathOf("data.raw"), QByteArray("\0\1\0\2\0\3\1\0", 8));
        const QByteArray nrrd =
            "NRRD0004\ntype: uint16\nendian: big\nencoding: raw\ndata file: data.raw\n";
        const Loaded swapped = read("a.nhdr", nrrd + "dimension: 2\nsizes: 2 2\n");
        QCOMPARE(valuesOf<int>(swapped.image), (std::vector{1, 2, 3, 256}));
        QCOMPARE(swapped.provenance.files.size(), 2U);
        QCOMPARE(valuesOf<int>(read("a.nhdr", nrrd + "dimension: 4\nsizes: 2 1 1 2\n", 1).image),
                 (std::vector{3, 256}));
        QCOMPARE(
            valuesOf<int>(
                read("a.nhdr", nrrd + "dimension: 3\nsizes: 2 1 2\nkinds: domain domain list\n")
                    .image,
                1),
            (std::vector{3, 256}));
        const QByteArray meta =
            "NDims = 2\nDimSize = 3 1\nElementType = MET_USHORT\nElementByteOrderMSB = True\n";
        QCOMPARE(valuesOf<int>(
                     read("a.mhd", meta + "HeaderSize = 2\nElementDataFile = data.raw\n").image),
                 (std::vector{2, 3, 256}));
        QCOMPARE(valuesOf<int>(read("a.mhd", meta + "ElementDataFile = data.raw\n").image),
                 (std::vector{1, 2, 3}));
        VERIFY_CONTAINS(errorOf([&] { read("a.mhd", meta + "ElementDataFile = gone.raw\n"); }),
                        "\"gone.raw\", is missing");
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

    void readsEachAxisInItsOwnUnit() {
        const auto gridOf = [&](const QByteArray& fields) {
            writeBytes(pathOf("axes.nrrd"),
                       "NRRD0004\ntype: uint8\nencoding: raw\n" + fields + "\n\nab");
            return io::readImage(pathOf("axes.nrrd")).image.geometry;
        };
        const QByteArray volume = "dimension: 3\nsizes: 1 1 2\n";
        COMPARE_NEAR(gridOf(volume + "spacings: 500 500 2\nunits: \"nm\" \"nm\" \"um\"").spacing[2],
                     2000, 1e-9);
        QVERIFY(!gridOf(volume + "spacings: 0.5 0.5 nan").spacingIsKnown[2]);
        QCOMPARE(gridOf("dimension: 2\nsizes: 1 2\nspace: LPS\nspace directions: (1,0,0) (0,0,1)")
                     .axes[1],
                 (Vec3{0, 0, 1}));
    }

    void readsTextHeadersHoweverTheyAreTyped() {
        writeBytes(pathOf("typed.raw"), "\1\2");
        const QByteArray nrrd = "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 2 1\nspacings: 2 3\n";
        const QByteArray meta =
            "NDims = 2\n\nDimSize = 2 1\n  ElementSpacing = 2 3\nElementType = MET_UCHAR\n";
        for (const auto& [name, clean] : std::initializer_list<std::pair<QString, QByteArray>>{
                 {"typed.nrrd", nrrd + "encoding: ascii\n\n1 2\n"},
                 {"typed.nhdr", nrrd + "encoding: raw\ndata file: typed.raw\n"},
                 {"typed.mha", meta + "BinaryData = False\nElementDataFile = LOCAL\n1 2\n"},
                 {"typed.mhd", meta + "ElementDataFile = typed.raw\n"}}) {
            const fs::path path = pathOf(name);
            const auto ended = [text = clean](const char* end) {
                return QByteArray(text).replace('\n', end);
            };
            for (const QByteArray& typed :
                 {clean, ended("\r\n"), ended("\r"), ended("  \n"), clean.chopped(1), clean + " \n",
                  "\xef\xbb\xbf" + clean, QByteArray(clean).replace("\n1 2", "\n1, 2.0")}) {
                writeBytes(path, typed);
                Image image;
                const QString error = errorOf([&] { image = io::readImage(path).image; });
                QVERIFY2(error.isEmpty(), qPrintable(error + typed));
                QCOMPARE(valuesOf<int>(image), (std::vector{1, 2}));
                QCOMPARE(image.geometry.spacing, (Vec3{2, 3, 1}));
                QCOMPARE(image.geometry.unit, "mm");
            }
        }
    }

    void namesTheFaultInATextFile() {
        const QByteArray nrrd = "NRRD0004\ndimension: 2\nsizes: 2 1\n";
        const QByteArray bytes = nrrd + "type: uint8\nencoding: ascii\n";
        const QByteArray meta = "NDims = 2\nDimSize = 2 1\nElementType = MET_UCHAR\n";
        for (const auto& [text, cause] : std::initializer_list<std::pair<QByteArray, QString>>{
                 {bytes + "spacings: 1,5 2,5\n\n1 2", "\"spacings\" has a comma"},
                 {meta + "ElementSpacing = 1,5 2\nElementDataFile = LOCAL\nab", "has a comma"},
                 {meta + "Offset = 1,5 2\nElementDataFile = LOCAL\nab", "\"Offset\" has a comma"},
                 {bytes + "\n1 300", "value number 2"},
                 {bytes + "\n1.5 3", "value number 1"},
                 {bytes + "\n100", "cut short"},
                 {nrrd + "type: float\nencoding: ascii\n\n0,5 1,5", "more values than the 2"},
                 {nrrd + "type: short\nencoding: raw\n\nabcd", "endian"}}) {
            const fs::path path = pathOf(text.startsWith("NRRD") ? "fault.nrrd" : "fault.mha");
            writeBytes(path, text);
            VERIFY_CONTAINS(errorOf([&] { io::readImage(path); }), cause);
        }
    }

    void readsASegmentationSavedInLatin1() {
        writeBytes(
            pathOf("old.seg.nrrd"),
            "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 2 1\nencoding: ascii\nspacings: 2 2\n"
            "units: \"\xb5m\" \"\xb5m\"\nSegment0_Name:=L\xe4sion\n"
            "Segment0_Color:=0,5 0,25 1\n\n0 1\n");
        const Loaded loaded = io::readImage(pathOf("old.seg.nrrd"));
        QCOMPARE(loaded.image.geometry.unit, "um");
        QCOMPARE(loaded.image.segmentation->segments.at(0).colour[1], 0.25);
        VERIFY_CONTAINS(noticesOf(loaded), "not in UTF-8");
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
        for (const char* name : {"copy.nrrd", "copy.mha", "copy.nii", "copy.tif", "copy.ome.tif"}) {
            io::writeImage(pathOf(name), turned);
            const Geometry copy = io::readImage(pathOf(name)).image.geometry;
            QCOMPARE(copy.unit, "um");
            QCOMPARE_LT(length(copy.spacing - turned.geometry.spacing), 1e-7);
            io::writeImage(pathOf(name), picture());
            QVERIFY(io::readImage(pathOf(name)).image.geometry == picture().geometry);
        }
    }

    void warnsOfWhatAFormatLosesBeforeWriting() {
        const auto losses = [&](const QString& name, const Image& image) {
            return noticesOf({.notices = io::lossesOf(pathOf(name), image)});
        };
        Image calibrated = picture();
        calibrated.geometry = gridOf(calibrated.geometry.size, {2, 2, 1});
        QCOMPARE(losses("a.tif", calibrated), "");
        VERIFY_CONTAINS(losses("a.png", calibrated), "keeps no spacing");
        VERIFY_CONTAINS(losses("a.tif", readReference("turned.nii")), "keeps no position");
        VERIFY_CONTAINS(losses("a.nrrd", readReference("times.nii.gz")), "one of 2 time points");
        VERIFY_CONTAINS(losses("a.nii", readReference("segments.dcm")), "no segment names");
        QCOMPARE(losses("a.seg.nrrd", readReference("segments.dcm")), "");
        VERIFY_CONTAINS(losses("a.stl", picture()), "in px");
        QVERIFY(!fs::exists(pathOf("a.png")));
    }

    void refusesAFormatThatCannotHoldTheImage() {
        const Image floats = imageOf(gridOf({2, 2, 1}), noise(4, 1));
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("f.png"), floats); }),
                        "PNG cannot hold float32 values");
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("f.xyz"), floats); }), ".nrrd");
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("f.jpg"), picture()); }), ".png");
        QVERIFY(!fs::exists(pathOf("f.jpg")));
        VERIFY_CONTAINS(errorOf([&] { io::writeImage(pathOf("no/f.nrrd"), floats); }),
                        "folder does not exist");
    }

    void refusesBrokenFiles_data() {
        listWritableEndings();
        for (const char* ending : {".jpg", ".bmp", ".dcm", ".seg.nrrd"}) {
            QTest::newRow(ending) << ending;
        }
    }
    void refusesBrokenFiles() {
        QFETCH(const QString, ending);
        const fs::path path = pathOf("broken" + ending);
        const std::map<QString, std::string> onlyRead{
            {".jpg", "colour.jpg"}, {".bmp", "colour.bmp"}, {".dcm", "series/1-9"}};
        if (!onlyRead.contains(ending)) {
            io::writeImage(path, ending == ".seg.nrrd" ? readReference("segments.dcm") : picture());
        }
        const QByteArray whole = readBytes(
            onlyRead.contains(ending) ? referencePath("files/" + onlyRead.at(ending)) : path);
        for (const QByteArray& bytes :
             {QByteArray(), QByteArray("Just some text.\n").repeated(40),
              whole.first(whole.size() / 2), whole.chopped(30), whole.chopped(3)}) {
            writeBytes(path, bytes);
            const QString error = errorOf([&] { io::readImage(path); });
            QVERIFY2(error.startsWith(QString("Cannot open \"%1\": ").arg(path.c_str())),
                     qPrintable(QString("%1 bytes: %2").arg(bytes.size()).arg(error)));
            QVERIFY(!error.contains('\n'));
        }
    }

    void namesWhatAMislabelledFileIs() {
        const auto refusal = [&](const QString& name, const QByteArray& bytes) {
            writeBytes(pathOf(name), bytes);
            return errorOf([&] { io::readImage(pathOf(name)); });
        };
        VERIFY_CONTAINS(refusal("a.jpg", readBytes(referencePath("files/grey.png"))),
                        "says JPEG, but it is a PNG file");
        VERIFY_CONTAINS(refusal("a.tif", "ZISRAWFILE"), "Zeiss CZI");
    }

    void reportsProgressAndCanBeCancelled() {
        const Image large = imageOf(gridOf({256, 256, 16}), noise(Index{1} << 20, 2));
        for (const char* name : {"large.nrrd", "large.mha", "large.nii.gz", "large.tif"}) {
            io::writeImage(pathOf(name), large);
            const Device impatient = Device().watchedBy([](double share) {
                if (share > 0.3 && share < 0.9) {
                    throw Cancelled();
                }
            });
            QVERIFY_THROWS_EXCEPTION(Cancelled, io::readImage(pathOf(name), {}, impatient));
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
        VERIFY_CONTAINS(refusal("1000 1000 1000"), "cut short");
    }

    void keepsATemporaryCopyFromOtherUsers() {
        const mode_t before = umask(0);
        const io::TemporaryPath copy(pathOf(""), ".png");
        umask(before);
        QCOMPARE(fs::status(copy.path()).permissions(),
                 fs::perms::owner_read | fs::perms::owner_write);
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

TEST_SUITE(FilesTest)
#include "files_test.moc"
