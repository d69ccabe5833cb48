#include "engine/data/chunks.h"
#include "engine/io/find_images.h"
#include "engine/io/instruments/binary_file.h"
#include "engine/io/opened_file.h"
#include "tests/support/scenes.h"
#include "tests/support/testing.h"

#include <QJsonArray>
#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

/// The files of reference_instruments.py, and public ones with other readers' answers.
class InstrumentsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    static fs::path made(const std::string& name) { return referencePath("instruments/" + name); }

    fs::path copyOf(const std::string& name) const {
        const fs::path path = folder_.filePath(QString::fromStdString(name)).toStdString();
        fs::remove_all(path);
        fs::copy(made(name), path, fs::copy_options::recursive);
        return path;
    }

    /// Over all channels and time points; then the first plane's moments along x and y.
    static std::array<double, 3> sumsOf(const fs::path& path, int series, int timepoints) {
        std::array<double, 3> sums{};
        for (int time = 0; time < timepoints; ++time) {
            const Image image = io::readImage(path, {.time = time, .series = series}).image;
            const Size3& size = image.geometry.size;
            for (int channel = 0; channel < std::ssize(image.channels); ++channel) {
                const bool isFirst =
                    time == 0 && (channel == 0 || image.content == Content::Colour);
                for (Index i = 0; const double value : valuesOf<double>(image, channel)) {
                    const Vec3 at = asPoint(voxelAt(size, i++));
                    const double weight = isFirst && at[2] == 0 ? value : 0;
                    sums = {sums[0] + value, sums[1] + weight * at[0], sums[2] + weight * at[1]};
                }
            }
        }
        return sums;
    }

private slots:
    void findsEachSceneChannelAndTime_data() {
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"mosaic.czi", "loops.nd2", "stopped.nd2", "tiles.lif", "plate.zarr", "shards.zarr"}) {
            QTest::newRow(name) << name;
        }
    }
    void findsEachSceneChannelAndTime() {
        QFETCH(const QString, name);
        const fs::path path = made(name.toStdString());
        const int scenes = name == "shards.zarr" ? 1 : 2;
        QCOMPARE(io::listSeries(path).size(), scenes == 1 ? 0U : 2U);
        for (int i = 0; i < 2 * scenes; ++i) {
            const int scene = i / 2;
            const int time = 1 + i % 2;
            const io::OpenedFile file = io::open(path, {.time = time, .series = scene});
            const Image image = file.read().image;
            QVERIFY(io::headerOf(image) == file.header());
            QCOMPARE(image.timepoints, 3);
            QCOMPARE(image.geometry.unit, "um");
            QCOMPARE_LT(length(image.geometry.spacing - Vec3{0.5, 0.5, 2}), 1e-9);
            QCOMPARE(image.channelNames.at(1), name == "tiles.lif" ? "" : "GFP");
            QCOMPARE(hexOf(image.channelColours.at(0)), "#0000ff");
            const double first = 20000 * scene + 5000 * time;
            QCOMPARE(valuesOf<double>(image, 0), ramp(4, first));
            QCOMPARE(valuesOf<double>(image, 1), ramp(4, first + 1000));
            QCOMPARE(valuesOf<double>(file.read({{{0, 0, 1}, {5, 4, 2}}}).image),
                     ramp(2, first + 100));
        }
    }

    void knowsWhenEachTimePointWasTaken_data() {
        using Seconds = std::vector<double>;
        QTest::addColumn<fs::path>("path");
        QTest::addColumn<int>("series");
        QTest::addColumn<Seconds>("seconds");
        QTest::newRow("czi") << made("mosaic.czi") << 1 << Seconds{0, 2, 7};
        QTest::newRow("nd2") << made("loops.nd2") << 0 << Seconds{0, 2, 7};
        QTest::newRow("nd2, a later position")
            << made("stopped.nd2") << 1 << Seconds{0, 2.04, 7.08};
        QTest::newRow("lif") << made("scan.lif") << 2 << Seconds{0, 2, 7};
        QTest::newRow("zarr") << made("plate.zarr") << 1 << Seconds{0, 0.25, 0.5};
        if (const fs::path real = dataPath("microscopes"); fs::exists(real)) {
            // As czifile, liffile and h5py give them.
            QTest::newRow("public czi")
                << real / "czi/cell_division_zstd.czi" << 0 << Seconds{0, 60.0104324, 119.9928632};
            QTest::newRow("public lif") << real / "lif/PR2729.lif" << 0 << Seconds{0, 8.271};
            QTest::newRow("public imaris") << real / "imaris/SwimmingAlgae.ims" << 0
                                           << Seconds{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
        }
    }
    void knowsWhenEachTimePointWasTaken() {
        QFETCH(const fs::path, path);
        QFETCH(const int, series);
        QFETCH(const std::vector<double>, seconds);
        const TimeStamps stamps = io::readImage(path, {.series = series}).image.timeStamps;
        QVERIFY(stamps.areKnown());
        QCOMPARE(stamps.all().size(), seconds.size());
        for (int time = 0; const double expected : seconds) {
            COMPARE_NEAR(stamps.at(time), expected, 1e-6);
            ++time;
        }
    }

    void aZeissFileWithoutItsStampsHasThePlannedTimes() {
        const fs::path path = copyOf("mosaic.czi");
        writeBytes(path, readBytes(path).replace("ZISRAWATTDIR", "DELETED_____"));
        QCOMPARE(io::readImage(path, {.series = 0}).image.timeStamps.all(),
                 (std::vector{0.0, 1.5, 3.0}));
    }

    void joinsLeicaTilesWhereTheStageWas() {
        QCOMPARE(io::listSeries(made("scan.lif")).at(2).description,
                 "Zelle \u00e4, all tiles joined");
        const io::OpenedFile file = io::open(made("scan.lif"), {.time = 2, .series = 2});
        const VoxelBox whole{{}, {10, 6, 4}};
        std::vector<Index> expected;
        for (Index i = 0; i < voxelCount(whole.size()); ++i) {
            const auto [x, y, z] = whole.at(i);
            const Index first = x >= 4 && y < 5 ? 11000 + x - 4 + 10 * y + 100 * z : 0;
            expected.push_back(x < 6 && y >= 1 ? 31000 + x + 10 * (y - 1) + 100 * z : first);
        }
        const Image image = file.read().image;
        QCOMPARE(valuesOf<Index>(image, 1), expected);
        const VoxelBox box{{5, 1, 2}, {9, 6, 4}};
        QCOMPARE(valuesOf<int>(partOf(file.readInChunks().image, box), 1),
                 valuesOf<int>(partOf(image, box), 1));
    }

    void aZeissMosaicIsReadInBoxesAtEachLevel() {
        const Image image = io::open(made("pyramid.czi")).readInChunks().image;
        const auto chunks = image.channels.front()->chunks();
        QCOMPARE(chunks->levels.size(), 2U);
        QCOMPARE(chunks->levels[1].size, (Size3{18, 12, 1}));
        for (int factor = 1; const Chunks::Level& level : chunks->levels) {
            const Buffer values = level.read({{8, 8, 0}, {10, 10, 1}});
            const std::vector<int> read(values.data<std::uint16_t>(),
                                        values.data<std::uint16_t>() + 4);
            const int first = 1000 * std::exchange(factor, 3) + 88;
            QCOMPARE(read, (std::vector{first, first + 1, first + 10, first + 11}));
        }
        // Its coarser level has only one of the planes.
        QCOMPARE(io::open(made("mosaic.czi"), {.series = 1}).header().levels, 1);
    }

    void saysWhatItHasDone() {
        VERIFY_CONTAINS(errorOf([] { io::readImage(made("loops.nd2")); }), "B2");
        VERIFY_CONTAINS(errorOf([] { io::readImage(made("tiles.lif")); }), "Zelle \u00e4, tile 1");
        VERIFY_CONTAINS(noticesOf(io::readImage(made("stopped.nd2"), {.series = 0})), "3 of its 9");
        VERIFY_CONTAINS(errorOf([] { io::readImage(made("jpeg xr.czi")); }), "JPEG XR");
    }

    void keepsRedAndBlueApart() {
        for (const char* name : {"colour.czi", "colour.webp"}) {
            const Image image = io::readImage(made(name)).image;
            QCOMPARE(image.content, Content::Colour);
            QCOMPARE(valuesOf<double>(image, 0), ramp(1));
            QCOMPARE(valuesOf<double>(image, 2), ramp(1, 200));
        }
    }

    void placesMapsAndBrains() {
        const Image map = io::readImage(made("turned.mrc")).image;
        QCOMPARE(valuesOf<double>(map), ramp(4));
        QCOMPARE(map.geometry.unit, "nm");
        QCOMPARE_LT(length(map.geometry.positionOf({1, 1, 1}) - Vec3{2, 0.5, 1}), 1e-6);
        const Image brain = io::readImage(made("brain.mgz"), {.time = 2}).image;
        QCOMPARE(valuesOf<double>(brain), ramp(4, 10000));
        QCOMPARE_LT(length(brain.geometry.positionOf({1, 1, 1}) - Vec3{-9.5, -22, 29}), 1e-5);
    }

    void aZarrIsOneImageWithItsFillValue() {
        QCOMPARE(valuesOf<int>(io::readImage(made("shards.zarr") / "zarr.json").image),
                 std::vector(120, 7));
        const auto found = io::findImages(made(""), [](const fs::path&) { return false; }, "", {});
        QCOMPARE(std::ranges::count(found.images, made("shards.zarr"), &io::FoundImage::path), 1);
        QVERIFY(found.unread.empty());
    }

    void aZarrLeadsNowhereElse() {
        const fs::path root = copyOf("shards.zarr");
        const QByteArray whole = readBytes(root / "zarr.json");
        for (const std::string& path : {std::string("../shards.zarr/0"), (root / "0").string()}) {
            writeBytes(
                root / "zarr.json",
                QByteArray(whole).replace("\"0\"", QByteArray::fromStdString('"' + path + '"')));
            VERIFY_CONTAINS(errorOf([&] { io::readImage(root); }), "outside its folder");
        }
    }

    void refusesACutOffFile() {
        for (const char* name :
             {"mosaic.czi", "loops.nd2", "tiles.lif", "turned.mrc", "brain.mgz", "colour.webp"}) {
            const fs::path path = copyOf(name);
            const QByteArray whole = readBytes(path);
            for (int tenths = 1; tenths < 9; ++tenths) {
                writeBytes(path, whole.first(whole.size() * tenths / 10));
                QVERIFY2(!errorOf([&] { io::readImage(path, {.series = 0}); }).isEmpty(), name);
            }
        }
    }

    void aDeflatedChunkIsWholeOrRefused() {
        std::string plain;
        for (const float draw : noise(100'000, 1)) {
            plain += draw < 0.002 ? 'b' : 'a';
        }
        // Qt puts the length before zlib's stream.
        std::string packed = qCompress(QByteArray::fromStdString(plain)).mid(4).toStdString();
        std::string room(plain.size(), 0);
        QCOMPARE(io::unpackDeflate(packed, room), std::ssize(plain));
        QVERIFY(room == plain);
        QVERIFY_THROWS_EXCEPTION(Error, io::unpackDeflate(packed, std::span(room).subspan(1)));
        for (std::size_t length = 0; length < packed.size(); ++length) {
            QVERIFY_THROWS_EXCEPTION(Error, io::unpackDeflate(packed.substr(0, length), room));
        }
        packed.back() ^= 1;
        QVERIFY_THROWS_EXCEPTION(Error, io::unpackDeflate(packed, room));
    }

    void survivesDamage_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("part");
        for (const auto& [name, part] : {std::pair{"mosaic.czi", ""},
                                         {"colour.czi", ""},
                                         {"pyramid.czi", ""},
                                         {"scan.lif", ""},
                                         {"loops.nd2", ""},
                                         {"stopped.nd2", ""},
                                         {"tiles.lif", ""},
                                         {"turned.mrc", ""},
                                         {"brain.mgh", ""},
                                         {"shards.zarr", "/zarr.json"},
                                         {"shards.zarr", "/0/zarr.json"},
                                         {"shards.zarr", "/0/c/0/0/0/0/0"},
                                         {"plate.zarr", "/2/0/.zarray"}}) {
            QTest::addRow("%s%s", name, part) << name << part;
        }
    }
    void survivesDamage() {
        QFETCH(const QString, name);
        QFETCH(const QString, part);
        const fs::path path = copyOf(name.toStdString());
        const fs::path damaged = path.string() + part.toStdString();
        const auto use = [&](const std::string& bytes) {
            writeBytes(damaged, QByteArray::fromStdString(bytes));
            const io::OpenedFile file = io::open(path, {.time = name.contains("zarr") ? 1 : 0,
                                                        .series = name == "scan.lif" ? 2 : 0});
            // A Zarr with no chunks is sound at any size.
            if (voxelCount(file.header().geometry.size) < 1 << 20) {
                file.read();
                const auto chunks = name == "pyramid.czi"
                                        ? file.readInChunks().image.channels.front()->chunks()
                                        : nullptr;
                if (chunks) {
                    chunks->levels.back().read({{}, chunks->levels.back().size});
                }
            }
        };
        const std::string sound = readBytes(damaged).toStdString();
        QCOMPARE_GT(sound.starts_with('{') ? fuzz({sound}, use) : fuzzInPlace(sound, use), 0);
    }

    void agreesWithOtherReadersOnPublicFiles_data() {
        if (!fs::exists(dataPath("microscopes"))) {
            QSKIP("The public data is absent.");
        }
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"czi/xyz__multiple_images.czi", "czi/cell_division_zstd.czi",
              "czi/mosaic_3_scenes.czi", "nd2/zstack.nd2", "nd2/multichannel.nd2", "lif/PR2729.lif",
              "imaris/SwimmingAlgae.ims", "mrc/EMD-3197.map", "neuro/example_nifti2.nii.gz",
              "webp/test.webp", "slide/CMU-1-Small-Region.svs", "slide/boxes.tiff",
              "zarr/pyramid_v05.ome.zarr", "zarr/java_v04.ome.zarr", "zarr/java_v05.ome.zarr",
              "zarr/sharded_index_at_end.zarr", "zarr/5d_v04.ome.zarr",
              "zarr/derived_sharded_v05.ome.zarr"}) {
            QTest::newRow(name) << name;
        }
    }
    void agreesWithOtherReadersOnPublicFiles() {
        QFETCH(const QString, name);
        const fs::path path = dataPath("microscopes/" + name.toStdString());
        const QJsonObject answers = readJson(dataPath("microscopes/expected.json"));
        for (int series = 0; const QJsonValue expected : answers[name]["series"].toArray()) {
            const io::ImageHeader header = io::open(path, {.series = series}).header();
            const Geometry& grid = header.geometry;
            QCOMPARE(header.timepoints, expected["timepoints"].toInt());
            QCOMPARE(header.channels, expected["channels"].toInt() * expected["samples"].toInt(1));
            // That one has only a print density of 72 dpi.
            QCOMPARE(grid.isCalibrated(),
                     expected["unit"].isString() && name != "slide/boxes.tiff");
            for (int axis = 0; axis < 3; ++axis) {
                QCOMPARE(grid.size[axis], expected["size"][axis].toInteger());
                const double stated =
                    expected["spacing"][axis].toDouble() / (grid.unit == "nm" ? 10 : 1);
                QVERIFY(!grid.isCalibrated() || grid.size[axis] == 1 ||
                        std::abs(grid.spacing[axis] / stated - 1) < 1e-6);
            }
            std::array sums = sumsOf(path, series++, header.timepoints);
            for (int tile = 1; tile < expected["other_axes"]["M"].toInt(); ++tile) {
                sums[0] += sumsOf(path, tile, header.timepoints)[0];
            }
            COMPARE_NEAR(sums[0] / expected["sum"].toDouble(), 1, 1e-9);
            COMPARE_NEAR(sums[1] / expected["first_plane_moments"][0].toDouble(), 1, 1e-6);
            COMPARE_NEAR(sums[2] / expected["first_plane_moments"][1].toDouble(), 1, 1e-6);
        }
    }

    void boxesOfPublicFilesAreThoseOfTheWhole_data() {
        if (!fs::exists(dataPath("microscopes"))) {
            QSKIP("The public data is absent.");
        }
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"slide/CMU-1-Small-Region.svs", "slide/boxes.tiff", "imaris/SwimmingAlgae.ims",
              "zarr/java_v05.ome.zarr", "zarr/5d_v04.ome.zarr", "zarr/derived_sharded_v05.ome.zarr",
              "mrc/EMD-3197.map", "czi/mosaic_3_scenes.czi", "lif/PR2729.lif"}) {
            QTest::newRow(name) << name;
        }
    }
    void boxesOfPublicFilesAreThoseOfTheWhole() {
        QFETCH(const QString, name);
        const fs::path path = dataPath("microscopes/" + name.toStdString());
        const Image whole = io::readImage(path, {.series = 0}).image;
        const Image chunked = io::open(path, {.series = 0}).readInChunks().image;
        QVERIFY(chunked.isChunked());
        QCOMPARE(chunked.geometry, whole.geometry);
        const auto [width, height, depth] = whole.geometry.size;
        const VoxelBox box{{width / 3, height / 5, depth / 2}, {width - 1, height, depth}};
        const int last = static_cast<int>(whole.channels.size()) - 1;
        QVERIFY(valuesOf<double>(partOf(chunked, box), last) ==
                valuesOf<double>(partOf(asChunked(whole), box), last));
    }
};

TEST_SUITE(InstrumentsTest)
#include "instruments_test.moc"
