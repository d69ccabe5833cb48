#include "engine/data/levels.h"
#include "engine/data/scratch_image.h"
#include "tests/support/steps.h"
#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

constexpr Vec3 unevenSpacing{0.683594, 0.683594, 1.25};

/// Blobs under noise, in no size that a tile divides.
Image blobsAsScan(const Size3& size, bool hasBlanks = false) {
    const std::vector<float> smooth = blurredNoise(size, 3);
    const auto [low, high] = std::ranges::minmax(smooth);
    std::vector<float> values = noise(voxelCount(size), 4);
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = 40 * values[i] + 900 * (smooth[i] - low) / (high - low);
    }
    if (hasBlanks) {
        values[values.size() / 7] = NAN;
        return imageOf(gridOf(size, unevenSpacing), values);
    }
    return imageOf(gridOf(size, unevenSpacing),
                   std::vector<std::int16_t>(values.begin(), values.end()));
}

Image discsAsPicture(const Geometry& grid, double pitch, const ValueRange& radii) {
    return imageOf(grid, asBytes(paintDiscs(grid, jitteredDiscs(grid, pitch, radii, 2))));
}

/// In colour: thin rings of many sizes, which the second look must part.
Image noisyRings() {
    const Geometry grid = gridOf({830, 610, 1});
    Image image{grid, {}, Content::Colour};
    for (int channel = 0; channel < 3; ++channel) {
        const std::vector<float> grain = noise(voxelCount(grid.size), channel);
        Mask values(grain.size());
        for (Index i = 0; i < std::ssize(values); ++i) {
            const auto [x, y, z] = voxelAt(grid.size, i);
            const Index cell = x < 400 ? 400 : 130;
            const double off = std::hypot(x % cell - cell / 2, y % cell - cell / 2) -
                               0.4 * static_cast<double>(cell);
            values[i] = static_cast<std::uint8_t>((std::abs(off) < 2.5 ? 60.0 * channel + 70 : 30) +
                                                  25 * grain[i]);
        }
        image.channels.push_back(imageOf(grid, values).channels.front());
    }
    return image;
}

Image sceneNamed(const QString& name) {
    if (name == "volume" || name == "blanks") {
        return blobsAsScan({101, 67, 41}, name == "blanks");
    }
    if (name == "flat") {
        return blobsAsScan({301, 203, 1});
    }
    if (name == "ball") {
        return ballMask(gridOf({99, 90, 85}), {48, 44, 43}, 41);
    }
    if (name == "speckles") {
        return imageOf(gridOf({70, 37, 35}, {1, 2, 3}), randomMask({70, 37, 35}, 0.8, 1),
                       Content::Mask);
    }
    if (name == "full") {
        return imageOf(gridOf({70, 37, 35}), Mask(70UL * 37 * 35, 1), Content::Mask);
    }
    if (name == "rings") {
        return noisyRings();
    }
    if (name == "spheres") {
        return discsAsPicture(gridOf({90, 70, 24}), 22, {6, 9});
    }
    return name == "large nuclei" ? discsAsPicture(gridOf({1100, 800, 1}), 70, {24, 36})
                                  : discsAsPicture(gridOf({640, 500, 1}), 19, {6, 10});
}

std::vector<Source> sourcesOf(const std::vector<Image>& images, bool areChunked) {
    std::vector<Source> sources;
    sources.reserve(images.size());
    for (const Image& image : images) {
        sources.push_back(arraySource(areChunked ? asChunked(image) : image));
    }
    return sources;
}

QByteArray bitsOf(const Image& image) {
    QByteArray bits;
    for (const ChannelPtr& channel : image.channels) {
        const Pixels pixels = channel->pixels({});
        bits.append(static_cast<const char*>(pixels.data),
                    pixels.count * bytesPerPixel(pixels.type));
    }
    return bits;
}

void compareTables(const Table& tiled, const Table& whole) {
    QCOMPARE(tiled.columns().size(), whole.columns().size());
    for (std::size_t i = 0; i < whole.columns().size(); ++i) {
        const auto isSame = [](double a, double b) {
            return a == b || (std::isnan(a) && std::isnan(b));
        };
        QVERIFY2(std::ranges::equal(tiled.columns()[i].values, whole.columns()[i].values, isSame),
                 whole.columns()[i].key.c_str());
    }
}

void compareValues(const Value& tiled, const Value& whole) {
    QCOMPARE(tiled.index(), whole.index());
    if (const auto* image = std::get_if<Image>(&whole)) {
        const auto& own = std::get<Image>(tiled);
        QVERIFY(own.isChunked());
        QCOMPARE(own.geometry, image->geometry);
        QCOMPARE(own.content, image->content);
        QCOMPARE(own.type(), image->type());
        QCOMPARE(own.valueUnit, image->valueUnit);
        QVERIFY(bitsOf(own) == bitsOf(*image));
    } else if (const auto* numbers = std::get_if<Numbers>(&whole)) {
        for (std::size_t i = 0; i < numbers->size(); ++i) {
            // Only a mean of floats is summed in another order.
            const double expected = (*numbers)[i].value;
            const double actual = std::get<Numbers>(tiled).at(i).value;
            QVERIFY2(actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
                         ((*numbers)[i].key == "mean" && std::abs(actual / expected - 1) < 1e-13),
                     (*numbers)[i].key.c_str());
        }
    } else if (const std::optional<Table> table = tableOf(whole)) {
        compareTables(tableOf(tiled).value_or(Table()), *table);
    }
}

} // namespace

class TilesTest : public DeviceSuite {
    Q_OBJECT

    /// Every output of every step, in tiles of two sizes.
    void compare(const std::vector<Image>& images,
                 const std::function<void(Steps&)>& addSteps) const {
        Steps whole(device(), sourcesOf(images, false));
        addSteps(whole);
        QCOMPARE(whole.error(), "");

        const Index half = voxelCount(images[0].geometry.size) / 2;
#ifdef __SANITIZE_ADDRESS__
        // The smallest tiles are mostly halo, and would take minutes here.
        const std::array limits{half};
#else
        const std::array limits{Index{3000}, half};
#endif
        for (const Index voxels : limits) {
            limitTiles(voxels);
            Steps tiled(device(), sourcesOf(images, true));
            addSteps(tiled);
            Evaluator evaluator = tiled.evaluator();
            for (const Step& step : whole.document().pipeline.steps()) {
                for (const Port& port : step.operation->outputs) {
                    compareValues(evaluator.value(step.output(port), 0),
                                  whole.value(step.output(port)));
                    QVERIFY2(!QTest::currentTestFailed(), step.output(port).c_str());
                }
            }
        }
    }

private slots:
    void initTestCase() { openDevice(); }
    void cleanup() { limitTiles(0); }

    void giveTheBitsOfWholeImages_data() {
        QTest::addColumn<QString>("scene");
        QTest::addColumn<QString>("steps");
        const auto add = [](const QStringList& scenes, const QString& steps) {
            for (const QString& scene : scenes) {
                QTest::newRow(qPrintable(scene + ": " + steps)) << scene << steps;
            }
        };
        add({"volume", "flat", "blanks"}, "smooth sigma=1.3, threshold, distance");
        add({"volume", "blanks"}, "median, mean, dog, gradient");
        add({"flat"}, "background radius=9, vesselness, between");
        add({"volume", "flat"}, "local radius=3, open, close, hollow, fill");
        add({"volume", "flat"}, "threshold method=li, distance signed=true");
        add({"volume"},
            "crop first-x=7 last-y=60 first-z=3, threshold, sieve min-size=30, largest count=2");
        add({"volume", "flat", "blanks"}, "threshold, components connectivity=full, measure "
                                          "image<image hull=true percentiles=5,95");
        add({"speckles"}, "nonzero, components, measure image<image hull=true");
        add({"speckles"},
            "nonzero, components connectivity=full, distance invert=true mask<nonzero.mask");
        add({"speckles"}, "measure labels<image image<image pieces=true");
        add({"ball"}, "nonzero, distance, measure labels<nonzero.mask image<distance.distance "
                      "hull=true percentiles=10");
        add({"volume", "flat"}, "smooth, threshold, thickness limit=5");
        add({"volume"}, "smooth, threshold, thickness invert=true");
        add({"volume", "flat", "nuclei"}, "structure adapt=true, split");
        add({"ball", "full"}, "nonzero, distance invert=true, split mask<nonzero.mask");
        add({"nuclei", "large nuclei", "spheres"}, "nuclei");
        add({"rings"}, "nuclei nuclei=haematoxylin diameter=20 probability=0.1");
        add({"nuclei", "large nuclei", "flat", "blanks", "spheres", "rings"}, "circles");
        add({"volume"}, "circles search=quick min-radius=2 max-radius=3.5 sensitivity=1");
        add({"rings"}, "circles min-radius=2 max-radius=200 sensitivity=1");
    }

    void giveTheBitsOfWholeImages() {
        QFETCH(const QString, scene);
        QFETCH(const QString, steps);
        compare({sceneNamed(scene)}, [&](Steps& own) {
            for (const QString& step : steps.split(", ")) {
                std::vector<std::string> words;
                std::ranges::transform(step.split(' '), std::back_inserter(words),
                                       &QString::toStdString);
                own.add(words.front(), {words.begin() + 1, words.end()});
            }
        });
    }

    void aClassifierLearnsAndVotesAlike() {
        const Image image = blobsAsScan({330, 190, 1});
        const std::vector<float> values = valuesOf<float>(image);
        Mask strokes(values.size());
        for (std::size_t i = 0; i < strokes.size(); i += 211) {
            strokes[i] = values[i] > 450 ? 2 : 1;
        }
        compare({image, imageOf(image.geometry, strokes, Content::Labels)}, [](Steps& steps) {
            steps.add("classify", {"image<image", "strokes<image2", "probability=true"});
        });
    }

    void correctionsByHandApply() {
        compare({sceneNamed("ball")}, [](Steps& steps) {
            steps.add("nonzero").add("components");
            steps.edit(
                {.step = "components", .action = "cut", .points = {{10, 37, 43}, {90, 51, 43}}});
        });
    }

    void aStepThatCannotTileAsksForACrop() {
        limitTiles(100'000);
        Steps steps(device(), sourcesOf({sceneNamed("nuclei")}, true));
        QCOMPARE(steps.add("superpixels").error().section(',', 0, 0),
                 "Superpixels cannot work in tiles");
        Steps cropped(device(), sourcesOf({sceneNamed("nuclei")}, true));
        cropped.add("crop", {"last-x=113", "last-y=113"}).add("superpixels");
        QCOMPARE(cropped.error(), "");
    }

    void aResultThatOnlyTheGpuCouldHoldIsMadeInTiles() {
        limitTiles(100'000);
        Steps steps(device(), sourcesOf({sceneNamed("ball")}, false));
        steps.add("nonzero").add("distance");
        QCOMPARE(std::get<Image>(steps.value("distance.distance")).isChunked(), device().isCuda());
    }

    void scratchFilesGiveBackAnyBox() {
        limitTiles(5000);
        const Image image = blobsAsScan({150, 37, 21}, true);
        for (const Size3& shape : {Size3{1, 64, 32}, {8, 8, 8}, {256, 16, 1}}) {
            ScratchImage draft(image.geometry, shape);
            forEachTile({}, {image.geometry.size, shape}, {image},
                        [&](const Device&, const Tile& tile) {
                            draft.write(tile.core, tile.parts.front(), tile.box);
                        });
            const VoxelBox box{{63, 5, 7}, {131, 33, 8}};
            QVERIFY(bitsOf(draft.finish()) == bitsOf(image));
            QVERIFY(bitsOf(partOf(draft.finish(), box)) == bitsOf(partOf(image, box)));
        }
    }

    void aMapInScratchFilesKnowsItsRange() {
        const Geometry grid = gridOf({150, 37, 21});
        std::vector<float> values(voxelCount(grid.size), 2);
        values[4321] = 7;
        values[98'765] = 1;
        values[99'999] = std::numeric_limits<float>::infinity();
        const Image map = imageOf(grid, values, Content::Measure);
        ScratchImage draft(grid, {64, 16, 8});
        forEachTile({}, {grid.size, {64, 16, 8}}, {map}, [&](const Device&, const Tile& tile) {
            draft.write(tile.core, tile.parts.front(), tile.box);
        });
        QVERIFY(draft.finish().window == ValueRange(1, 7));
    }

    void aDiskWithoutRoomIsRefusedFirst() {
        ScratchImage draft(gridOf({1 << 20, 1 << 20, 2}), {1 << 20, 1 << 20, 2});
        const Image part = imageOf(gridOf({1, 1, 1}), std::vector{1.0});
        QVERIFY(errorOf([&] {
                    draft.write({{}, {1, 1, 1}}, part, {{}, {1, 1, 1}});
                }).contains("they need 17592.2 GB"));
    }

    void samplesComeFromTheLevelThatSuitsThem() {
        const auto levelOf = [](Index side, std::uint8_t value) {
            return Chunks::Level{{side, side, 1}, [value](const VoxelBox& box) {
                                     return Device().upload(Mask(voxelCount(box.size()), value));
                                 }};
        };
        const Chunks pyramid{PixelType::UInt8,
                             {levelOf(1001, 0), levelOf(500, 1), levelOf(125, 2)}};
        for (const auto& [apart, level] : {std::pair{1, 0}, {2, 1}, {4, 1}, {8, 2}, {64, 2}}) {
            const std::vector<Index> places{1000 - 2 * apart, 1000 - apart, 1000};
            QCOMPARE(Device().download<std::uint8_t>(sampledAt(pyramid, {places, places, {0}})),
                     Mask(9, level));
        }
    }
};

TEST_SUITE(TilesTest)
#include "tiles_test.moc"
