#include "engine/data/grids.h"
#include "engine/io/opened_file.h"
#include "engine/io/sha256.h"
#include "engine/sources/source_files.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>
#include <QtEndian>

#include <fstream>
#include <random>

#include <QThread>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

namespace {

/// By this process, and by those of its children that have ended.
Index bytesReadBy(const std::function<void()>& action) {
    const auto soFar = [] {
        std::string key;
        Index bytes = 0;
        std::ifstream("/proc/self/io") >> key >> bytes;
        return bytes;
    };
    const Index before = soFar();
    action();
    return soFar() - before;
}

/// What starting a DICOM decoder for each thread reads, whatever the files: a megabyte each under
/// the sanitizers.
Index bytesToStartOn(const QString& name) {
    return name.endsWith("dicom")
               ? QThread::idealThreadCount() *
                     bytesReadBy([] { io::listSeries(referencePath("files/white is low.dcm")); })
               : 0;
}

Index bytesOnDisk(const fs::path& path) {
    if (!fs::is_directory(path)) {
        return static_cast<Index>(file_size(path));
    }
    Index bytes = 0;
    for (const fs::path& file : fs::directory_iterator(path)) {
        bytes += bytesOnDisk(file);
    }
    return bytes;
}

/// No compression makes it smaller.
Image noiseImage(const Size3& size, int channels = 1) {
    std::mt19937 random(size[0] + channels);
    ImageDraft<std::uint16_t> draft({},
                                    {.size = size,
                                     .spacing = {0.5, 0.75, 2},
                                     .spacingIsKnown = {true, true, true},
                                     .unit = "mm",
                                     .origin = {3, -4, 5}},
                                    channels);
    for (int channel = 0; channel < channels; ++channel) {
        std::generate_n(draft.data(channel), voxelCount(size), std::ref(random));
    }
    return std::move(draft).finish(Content::Intensity);
}

template <class T>
QByteArray littleEndianBytes(T value) {
    QByteArray bytes(sizeof(T), 0);
    qToLittleEndian(value, bytes.data());
    return bytes;
}

/// A reference slice with 1024 rows and columns of 16 bits.
QByteArray enlargedDicom(QByteArray bytes) {
    constexpr std::uint16_t side = 1024;
    constexpr int pixelBytes = 2 * side * side;
    for (const char* rowsOrColumns : {"2800100055530200", "2800110055530200"}) {
        bytes.replace(bytes.indexOf(QByteArray::fromHex(rowsOrColumns)) + 8, 2,
                      littleEndianBytes(side));
    }
    bytes.truncate(bytes.indexOf(QByteArray::fromHex("e07f1000")) + 8);
    return bytes + littleEndianBytes(pixelBytes) + QByteArray(pixelBytes, 1);
}

void enlargeSeries(const std::string& name, const fs::path& folder) {
    fs::create_directory(folder);
    for (const fs::path& slice : fs::directory_iterator(referencePath("files/" + name))) {
        if (!slice.has_extension()) {
            writeBytes(folder / slice.filename(), enlargedDicom(readBytes(slice)));
        }
    }
}

std::vector<double> valuesIn(const Image& image, const Voxel& low, const Size3& size) {
    std::vector<double> values;
    for (const ChannelPtr& channel : image.channels) {
        for (Index i = 0; i < voxelCount(size); ++i) {
            const double value = channel->valueAt(linearIndex(
                image.geometry.size, {low[0] + i % size[0], low[1] + i / size[0] % size[1],
                                      low[2] + i / size[0] / size[1]}));
            values.push_back(std::isnan(value) ? -12345 : value);
        }
    }
    return values;
}

/// Without what the file's header leaves to the voxels.
io::ImageHeader statedPartOf(const Image& image, const io::ImageHeader& stated) {
    io::ImageHeader header = io::headerOf(image);
    header.type = stated.type ? header.type : std::nullopt;
    header.channels = stated.channels ? header.channels : std::nullopt;
    return header;
}

void compareWithWhole(const fs::path& path, int time) {
    const io::OpenedFile file =
        io::open(path, {.time = time, .answers = {{"gaps", "interpolate"}}, .wantsSha256 = true});
    const Loaded whole = file.read();
    QVERIFY(file.header() == statedPartOf(whole.image, file.header()));
    QCOMPARE(whole.provenance.sha256, sha256Of(whole.provenance.files, {}));
    const auto [width, height, depth] = whole.image.geometry.size;
    for (const auto& [low, high] :
         {io::VoxelRegion{{}, {width - 1, height - 1, depth - 1}}, io::VoxelRegion{},
          io::VoxelRegion{{width / 3, height / 2, depth / 2}, {width / 2, height - 1, depth - 1}},
          io::VoxelRegion{{0, 0, depth / 3}, {width - 1, height - 1, depth / 3}}}) {
        const Image part = file.read({{low, high}}).image;
        io::ImageHeader expected = file.header();
        expected.geometry = partOf(expected.geometry, low, high);
        QVERIFY(statedPartOf(part, expected) == expected);
        QCOMPARE(valuesIn(part, {}, part.geometry.size),
                 valuesIn(whole.image, low, part.geometry.size));
    }
}

} // namespace

class OpenTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    fs::path pathOf(const QString& name) const {
        return name.startsWith("large/") ? referencePath(name.toStdString())
                                         : fs::path(folder_.filePath(name).toStdString());
    }

    /// What one pass reads. DICOM pixels are read again from the decoder's socket.
    Index bytesOfOnePass(const QString& name) const {
        const Index bytes = bytesOnDisk(pathOf(name));
        const Index decoded = name.startsWith("large/") ? 2 << 20 : bytes;
        return bytes + (name.endsWith("dicom") ? decoded : 0);
    }

    static void addLargeFiles() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("readsSlicesAlone");
        for (const char* name :
             {"large.nii", "large.mha", "large.tif", "large.ome.tif", "stack", "dicom",
              "large/backwards.ome.tif", "large/wide labels.nii", "ct dicom"}) {
            QTest::newRow(name) << name << true;
        }
        for (const char* name :
             {"large.nii.gz", "large.nrrd", "large.png", "large/colour.jpg", "large/colour.bmp",
              "large/palette.png", "large/palette.bmp", "large/palette.tif", "large/palettes",
              "large/late exif.png", "large/text.nrrd", "large/hex.nrrd", "large/no length.nrrd",
              "large/cropped.seg.nrrd", "large/wide labels.tif", "uneven dicom", "tilted dicom",
              "large/compressed tiles dicom", "large/float dicom"}) {
            QTest::newRow(name) << name << false;
        }
    }

private slots:
    void initTestCase() {
        const Image large = noiseImage({512, 384, 12});
        for (const std::string ending : {"nii", "nii.gz", "nrrd", "mha", "tif", "ome.tif"}) {
            io::writeImage(pathOf("large.").concat(ending), large);
            io::writeImage(pathOf("channels.").concat(ending), noiseImage({7, 5, 6}, 2));
        }
        io::writeImage(pathOf("large.png"), noiseImage({1500, 1400, 1}));
        enlargeSeries("series", pathOf("dicom"));
        enlargeSeries("uneven", pathOf("uneven dicom"));
        enlargeSeries("tilted mr", pathOf("tilted dicom"));
        enlargeSeries("whole rescale", pathOf("ct dicom"));
        fs::create_directory(pathOf("stack"));
        for (int z = 0; z < 10; ++z) {
            io::writeImage(pathOf(QString("stack/%1.png").arg(z)), noiseImage({1024, 768, 1}));
        }
    }

    void agreesWithTheWholeImage_data() {
        QTest::addColumn<QString>("path");
        for (const fs::path& folder : {referencePath("files"), pathOf("")}) {
            for (const fs::path& path : fs::directory_iterator(folder)) {
                if (errorOf([&] {
                        io::readImage(path, {.answers = {{"gaps", "interpolate"}}});
                    }).isEmpty()) {
                    QTest::newRow(path.filename().c_str()) << path.c_str();
                }
            }
        }
    }
    void agreesWithTheWholeImage() {
        QFETCH(const QString, path);
        compareWithWhole(path.toStdString(), 0);
    }

    void givesTheGridOfLargeFiles_data() { addLargeFiles(); }
    void givesTheGridOfLargeFiles() {
        QFETCH(const QString, name);
        const io::OpenedFile file = io::open(pathOf(name));
        QVERIFY(file.header() == statedPartOf(file.read().image, file.header()));
    }

    void leavesOpenOnlyWhatTheVoxelsDecide() {
        const auto headerAt = [&](const char* name) { return io::open(pathOf(name)).header(); };
        QVERIFY(headerAt("dicom").type == PixelType::Float32);
        QVERIFY(headerAt("large/colour.jpg").type == PixelType::UInt8);
        QVERIFY(headerAt("large/colour.jpg").channels == 3);
        QVERIFY(!headerAt("ct dicom").type);
        QVERIFY(headerAt("ct dicom").channels == 1);
        QVERIFY(!headerAt("large/wide labels.nii").type);
        QVERIFY(headerAt("large/palette.png").type == PixelType::UInt8);
        QVERIFY(!headerAt("large/palette.png").channels);
    }

    void turnsAPngByAnExifBlockAfterItsPixels() {
        const Image turned = io::readImage(pathOf("large/late exif.png")).image;
        const Image stored = io::readImage(pathOf("large/colour.bmp")).image;
        QCOMPARE(valuesIn(turned, {511, 0, 0}, {1, 512, 1}), valuesIn(stored, {}, {512, 1, 1}));
    }

    void readsRegionsOfLaterTimePoints() {
        compareWithWhole(referencePath("files/times.nii.gz"), 1);
        compareWithWhole(referencePath("files/imagej.tif"), 2);
        compareWithWhole(referencePath("files/times"), 1);
    }

    void refusesBadRegions() {
        const io::OpenedFile file = io::open(pathOf("channels.nii"));
        const auto refusalOf = [&](const Voxel& low, const Voxel& high) {
            return errorOf([&] { file.read({{low, high}}); });
        };
        QCOMPARE(file.header().levels, 1);
        VERIFY_CONTAINS(refusalOf({-1, 0, 0}, {}), "from -1 to 0 along x");
        VERIFY_CONTAINS(refusalOf({0, 3, 0}, {0, 2, 0}), "from 3 to 2 along y");
        VERIFY_CONTAINS(refusalOf({}, {0, 0, 6}), "along z: its voxels run from 0 to 5.");
    }

    void noticesCutOffVoxelsWhenItReadsThem() {
        const QTemporaryDir other;
        const fs::path path = other.filePath("cut.nii").toStdString();
        writeBytes(path, readBytes(pathOf("channels.nii")).chopped(2));
        const io::OpenedFile file = io::open(path);
        VERIFY_CONTAINS(errorOf([&] { file.read(); }), "cut.nii\": its pixel data is missing");
    }

    void noticesBytesLostFromCompressedData() {
        const QTemporaryDir other;
        for (const char* name : {"large/compressed tiles dicom/0", "large/no length.nrrd"}) {
            const fs::path path = other.path().toStdString() / fs::path(name).filename();
            QByteArray bytes = readBytes(pathOf(name));
            writeBytes(path, bytes.remove(bytes.size() / 2, 100));
            const io::OpenedFile file = io::open(path);
            VERIFY_CONTAINS(errorOf([&] { file.read(); }), "its pixel data is missing");
        }
    }

    void readsLittleForTheHeaderOrOneSlice_data() { addLargeFiles(); }
    void readsLittleForTheHeaderOrOneSlice() {
        QFETCH(const QString, name);
        QFETCH(const bool, readsSlicesAlone);
        const Index bytes = bytesOnDisk(pathOf(name));
        QCOMPARE_LT(bytesReadBy([&] { io::open(pathOf(name)); }) - bytesToStartOn(name),
                    bytes / 10);
        if (readsSlicesAlone) {
            QCOMPARE_LT(bytesReadBy([&] {
                            io::open(pathOf(name)).read({{{0, 0, 2}, {9, 9, 2}}});
                        }) - bytesToStartOn(name),
                        bytesOfOnePass(name) / 3);
        }
    }

    void readsEachFileOnceToShowAndIdentifyIt_data() {
        addLargeFiles();
        for (const char* name : {"large/labelme.json", "large/segments dicom"}) {
            QTest::newRow(name) << name << false;
        }
    }
    void readsEachFileOnceToShowAndIdentifyIt() {
        QFETCH(const QString, name);
        Item item;
        item.addSource(fileSource(pathOf(name)));
        Cache cache(Cache::budgetFor({}));
        Evaluator evaluator(hashedWhileRead({.items = Items({item})}), cache, {});
        const Index bytes = bytesReadBy([&] {
            if (!name.endsWith(".json")) {
                io::listSeries(pathOf(name));
            }
            identify(item.sources.front(), 0, evaluator, {});
        });
        QCOMPARE_GE(bytes, bytesOfOnePass(name));
        QCOMPARE_LT(bytes - 2 * bytesToStartOn(name), bytesOfOnePass(name) * 11 / 10);
        QCOMPARE(item.sources.front().sha256, sha256Of(filesOf(item, 0, evaluator), {}));
    }

    void hashesOnlyWholeImagesAndOnRequest() {
        QVERIFY(io::readImage(pathOf("large.nii")).provenance.sha256.empty());
        const io::OpenedFile file = io::open(pathOf("large.nii"), {.wantsSha256 = true});
        QVERIFY(file.read(io::VoxelRegion{}).provenance.sha256.empty());
        QCOMPARE(file.read().provenance.sha256, sha256Of({pathOf("large.nii")}, {}));
    }
};

TEST_SUITE(OpenTest)
#include "open_test.moc"
