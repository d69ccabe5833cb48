#include "engine/io/tiff/layout.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

namespace {

std::string descriptionOf(const std::string& name, const char* start) {
    const std::string bytes = readBytes(referencePath("files/" + name)).toStdString();
    const std::size_t first = bytes.find(start);
    return bytes.substr(first, bytes.find('\0', first) - first);
}

} // namespace

/// Microscopy files, as tifffile writes them.
class TiffTest : public QObject {
    Q_OBJECT

private slots:
    void readsSpacingUnitChannelsAndTime_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"imagej.tif", "imagej one directory.tif", "two.ome.tif"}) {
            QTest::newRow(name) << name;
        }
    }
    void readsSpacingUnitChannelsAndTime() {
        QFETCH(const QString, name);
        for (const int time : {0, 2}) {
            const Image image = readReference(name.toStdString(), {time});
            QCOMPARE(image.timepoints, 3);
            QCOMPARE(image.channels.size(), 2U);
            QCOMPARE(valuesOf<double>(image, 0), ramp(4, 10000 * time));
            QCOMPARE(valuesOf<double>(image, 1), ramp(4, 10000 * time + 1000));
            QCOMPARE(image.geometry.unit, "um");
            QCOMPARE_LT(length(image.geometry.spacing - Vec3{0.5, 0.75, 2}), 1e-7);
        }
    }

    void readsEachSeries() {
        const Loaded first = loadReference("two.ome.tif");
        QCOMPARE(first.image.channelNames, (std::vector<std::string>{"DAPI", "GFP"}));
        VERIFY_CONTAINS(noticesOf(first), "series 0, \"Well 1\", of its 2");
        const Image second = readReference("two.ome.tif", {.series = 1});
        QCOMPARE(second.content, Content::Colour);
        QCOMPARE(valuesOf<double>(second, 2), ramp(1, 200));
        QCOMPARE(io::listSeries(referencePath("files/two.ome.tif")).at(1).description, "Overview");
        VERIFY_CONTAINS(errorOf([] { readReference("two.ome.tif", {.series = 2}); }), "Well 1");
    }

    void readsBigTiffSetsOfFilesAndFoldersOfSlices() {
        for (const char* name :
             {"stack.tif", "big tiles.tif", "one directory.tif", "part 2.ome.tif", "slices"}) {
            const Loaded loaded = loadReference(name);
            QCOMPARE(valuesOf<double>(loaded.image), ramp(4));
            QVERIFY(loaded.image.geometry == (Geometry{.size = {6, 5, 4}}));
            QCOMPARE(noticesOf(loaded), "");
        }
        QCOMPARE(loadReference("part 2.ome.tif").provenance.files.size(), 4U);
    }

    void followsNamedAxesAndImageJsValueScale() {
        QCOMPARE(valuesOf<double>(readReference("named axes.tif", {2}), 1), ramp(4, 21000));
        QCOMPARE(valuesOf<double>(readReference("imagej signed.tif")), ramp(4, -768));
        VERIFY_CONTAINS(errorOf([] { readReference("deep page.tif"); }),
                        "several slices in one page");
    }

    void keepsAFoldersChannelsAndPalettesApart() {
        QCOMPARE(valuesOf<double>(readReference("channel slices", {.series = 1})), ramp(4, 1000));
        QCOMPARE(readReference("quantised slices").channels[0]->valueAt(119), 75.0);
    }

    void saysWhatIsWrongWithAFolderOfSlices() {
        const QTemporaryDir temporary;
        const fs::path folder = temporary.path().toStdString();
        fs::copy(referencePath("files/slices"), folder);
        fs::remove(folder / "slice 10.TIF");
        VERIFY_CONTAINS(errorOf([&] { io::readImage(folder); }),
                        "between \"slice 9.TIF\" and \"slice 11.TIF\"");
        fs::copy(referencePath("files/colour.tif"), folder / "slice 10.TIF");
        VERIFY_CONTAINS(errorOf([&] { io::readImage(folder); }), "\"slice 10.TIF\" in it differs");
    }

    void takesNoPrintDensityAndNoUnnamedAxesInSilence() {
        const Loaded printed = loadReference("imagej printed.tif");
        QCOMPARE(printed.image.geometry.unit, "px");
        VERIFY_CONTAINS(noticesOf(printed), "print density");
        VERIFY_CONTAINS(errorOf([] { readReference("unnamed axes.tif"); }), "--series");
    }

    void neverReadsACutFileDifferently() {
        const QTemporaryDir folder;
        const fs::path path = folder.filePath("cut.tif").toStdString();
        for (const std::string name :
             {"imagej.tif", "imagej one directory.tif", "two.ome.tif", "big tiles.tif"}) {
            const QByteArray bytes = readBytes(referencePath("files/" + name));
            const int last = readReference(name).timepoints - 1;
            const Image whole = readReference(name, {last});
            for (qsizetype length = 1; length < bytes.size(); length += 13) {
                writeBytes(path, bytes.first(length));
                Image image = whole;
                errorOf([&] { image = io::readImage(path, {last}).image; });
                QVERIFY2(image.geometry == whole.geometry &&
                             valuesOf<int>(image) == valuesOf<int>(whole),
                         qPrintable(QString("%1 at %2").arg(name.c_str()).arg(length)));
            }
        }
    }

    void anyDescriptionGivesASoundLayoutOrAnError() {
        const std::vector texts{
            descriptionOf("imagej.tif", "ImageJ="), descriptionOf("two.ome.tif", "<?xml"),
            descriptionOf("part 1.ome.tif", "<OME"), descriptionOf("named axes.tif", "{\"shape")};
        const int taken = fuzz(texts, [](const std::string& text) {
            for (const io::TiffLayout& layout :
                 io::parseTiffDescription({text, {2, 2}, 1, 24, 30})) {
                QCOMPARE(std::ssize(layout.planes),
                         layout.grid.size[2] * layout.channels * layout.timepoints);
                QVERIFY(std::ranges::all_of(layout.planes, [&](const auto& plane) {
                    return plane.file < std::ssize(layout.files);
                }));
                QCOMPARE(errorOf([&] { checkPlacement(layout.grid); }), "");
            }
        });
        QCOMPARE_GT(taken, 500);
    }

    void anyChangedFileGivesAnImageOrAnError() {
        const QTemporaryDir folder;
        const fs::path path = folder.filePath("changed.tif").toStdString();
        std::vector<std::string> files;
        for (const std::string name :
             {"imagej.tif", "two.ome.tif", "big tiles.tif", "palette.tif", "planar.tif"}) {
            files.push_back(readBytes(referencePath("files/" + name)).toStdString());
        }
        const int taken = fuzz(files, [&](const std::string& bytes) {
            writeBytes(path, QByteArray::fromStdString(bytes));
            const Image image = io::readImage(path).image;
            QCOMPARE(image.pixels({}).count, voxelCount(image.geometry.size));
        });
        QCOMPARE_GT(taken, 100);
    }
};

TEST_SUITE(TiffTest)
#include "tiff_test.moc"
