#include "engine/data/levels.h"
#include "engine/data/sketch.h"
#include "engine/data/tiles.h"
#include "engine/display/drafter.h"
#include "engine/io/chunked_file.h"
#include "engine/io/image_file.h"
#include "engine/sources/sources.h"
#include "tests/support/scenes.h"
#include "tests/support/steps.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// What stands in for a large image's levels and results, while those take their passes.
class DraftsTest : public QObject {
    Q_OBJECT

    Cache cache_{{.hostBytes = 1 << 30}};
    std::vector<Preview> drafts_;
    std::shared_ptr<const Glimpse> glimpse_;

    /// 2048 cubed, each voxel the sum of its coordinates.
    static Image slope(const Size3& grain, Index& voxelsRead) {
        const Size3 size{2048, 2048, 2048};
        const auto read = [&voxelsRead](const VoxelBox& box) {
            std::vector<std::uint16_t> values(voxelCount(box.size()));
            for (Index row = 0; row < box.rows(); ++row) {
                const auto [x, y, z] = box.rowStart(row);
                const auto first = values.begin() + row * box.size()[0];
                std::iota(first, first + box.size()[0], x + y + z);
            }
            voxelsRead += std::ssize(values);
            return Device().upload(values);
        };
        return {{.size = size},
                {std::make_shared<Channel>(Chunks{PixelType::UInt16, {{size, read}}, grain})}};
    }

    std::unique_ptr<Drafter> drafterOf(const Drafter::Job& job) {
        drafts_.clear();
        return std::make_unique<Drafter>(
            job, cache_, [this](Preview draft, std::shared_ptr<const Glimpse> glimpse) {
                drafts_.push_back(std::move(draft));
                glimpse_ = std::move(glimpse);
            });
    }

    /// Holds the pass up at each checkpoint for as long as a draft is overdue.
    static Device waitingWhile(const std::function<bool()>& isOverdue) {
        return Device().watchedBy([isOverdue](double) { QTest::qSleep(isOverdue() ? 110 : 0); });
    }

    static Steps discsOn(const Geometry& grid, const std::vector<Disc>& discs) {
        return {Device(), {imageOf(grid, asBytes(paintDiscs(grid, discs)))}};
    }

private slots:
    void cleanup() { limitTiles(0); }

    void aSketchReadsLittleAndIsRoughlyRight_data() {
        QTest::addColumn<Size3>("grain");
        QTest::addColumn<double>("tolerance");
        // Half a block across the slices, and five voxels of the sketch along the two other axes.
        QTest::newRow("cubes") << Size3{64, 64, 64} << 128.0 + 2 * 5 * 16;
        QTest::newRow("slices") << Size3{2048, 2048, 1} << 128.0 + 16;
    }
    void aSketchReadsLittleAndIsRoughlyRight() {
        QFETCH(const Size3, grain);
        QFETCH(const double, tolerance);
        Index voxelsRead = 0;
        const Image image = sketched(slope(grain, voxelsRead));
        const Image overview = overviewOf({}, image);
        const Size3& size = overview.geometry.size;
        double worst = 0;
        Index known = 0;
        for (Index i = 0; const double value : valuesOf<double>(overview)) {
            const Vec3 at = overview.geometry.positionOf(asPoint(voxelAt(size, i++)));
            worst = std::max(worst, value == 0 ? 0 : std::abs(value - dot(at, {1, 1, 1})));
            known += value != 0 ? 1 : 0;
        }
        QCOMPARE_LE(worst, tolerance);
        QCOMPARE_GT(known, voxelCount(size) / 10);
        // A whole slice across the chunks would be slow, so it comes from the sketch too.
        Patch{{700, 0, 0}, {1, 512, 512}, {1, 4, 4}}.cutFrom(image);
        QCOMPARE_LE(voxelsRead, Index{1} << 25);
        QCOMPARE(valuesOf<int>(Patch{{700, 30, 5}, {3, 1, 1}}.cutFrom(image)),
                 (std::vector{735, 736, 737}));
    }

    void aFlatFileIsSketchedWhereItCanBeSampled_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("isSketched");
        QTest::newRow("NIfTI") << "a.nii" << true;
        QTest::newRow("TIFF") << "a.tif" << true;
        QTest::newRow("packed") << "a.nii.gz" << false;
    }
    void aFlatFileIsSketchedWhereItCanBeSampled() {
        QFETCH(const QString, name);
        QFETCH(const bool, isSketched);
        const QTemporaryDir folder;
        const std::string path = folder.filePath(name).toStdString();
        const Image stored = imageOf(gridOf({40, 37, 33}), blurredNoise({40, 37, 33}, 1));
        io::writeImage(path, stored);
        limitTiles(9000);
        Steps steps(Device(), {fileSource(path)});
        Evaluator quick = steps.evaluator();
        quick.acceptSketches();
        const Image image = quick.image(Ref(mainRole), 0);
        QCOMPARE(isSketch(image), isSketched);
        const VoxelBox box{{3, 9, 20}, {40, 30, 27}};
        QCOMPARE(valuesOf<float>(partOf(image, box)), valuesOf<float>(partOf(stored, box)));
        QVERIFY(!isSketch(steps.image(Ref(mainRole))));
    }

    void circlesAreFoundWhereTheUserLooks() {
        const Geometry grid = gridOf({600, 500, 1});
        Steps steps = discsOn(grid, {{{80, 70, 0}, 14}, {{520, 430, 0}, 17}});
        steps.add("circles", {"min-radius=10", "max-radius=20"}).add("suppress");
        limitTiles(100'000);
        const auto drafter =
            drafterOf({.document = steps.document(), .sights = {{{60, 50, 0}, {40, 40, 1}}}});
        const Preview whole = drafter->makeWhole(waitingWhile([&] {
            if (!drafts_.empty()) {
                drafter->lookAt({{{500, 400, 0}, {40, 40, 1}}});
            }
            return drafts_.size() == 1;
        }));
        QCOMPARE_GE(drafts_.size(), 2U);

        const auto centresIn = [](const Preview& preview) {
            const auto shapes = std::get<ShapesPtr>(preview.outputOf("suppress.objects"));
            std::vector<Index> xs;
            for (const Vec3& centre : shapes->centres) {
                xs.push_back(std::lround(shapes->grid.positionOf(centre)[0]));
            }
            std::ranges::sort(xs);
            return xs;
        };
        QCOMPARE(centresIn(drafts_[0]), std::vector<Index>{80});
        QCOMPARE(centresIn(drafts_[1]), std::vector<Index>{520});
        QCOMPARE(centresIn(whole), (std::vector<Index>{80, 520}));
        QVERIFY(drafts_[0].isDraft);
        QCOMPARE(drafts_[0].layers.front().image.geometry.size, grid.size);
    }

    void aDraftTakesTheWholeImagesValuesAndFillsTheView() {
        const Geometry grid = gridOf({600, 500, 1});
        Steps steps = discsOn(grid, {{{80, 70, 0}, 50}, {{300, 250, 0}, 60, 90}});
        steps.add("smooth").add("threshold").add("distance");
        limitTiles(100'000);
        const Patch sight{.size = grid.size};
        const auto drafter = drafterOf({.document = steps.document(), .sights = {sight}});
        const Preview whole = drafter->makeWhole(waitingWhile([] { return true; }));
        const auto valueIn = [](const Preview& preview, const char* step, const char* key) {
            return std::get<double>(preview.steps.at(step).params.at(key).value);
        };
        QCOMPARE(valueIn(drafts_.front(), "smooth", "sigma"), valueIn(whole, "smooth", "sigma"));
        QCOMPARE_LT(valueIn(drafts_.front(), "threshold", "level"), 90);
        QCOMPARE_GT(valueIn(whole, "threshold", "level"), 90);
        QCOMPARE(valueIn(drafts_.back(), "threshold", "level"),
                 valueIn(whole, "threshold", "level"));
        // The bright disc lies outside the box.
        const Image seen = glimpse_->partFor(sight)->images.at("distance.distance");
        COMPARE_NEAR(std::ranges::max(valuesOf<double>(seen)), 50, 4);
    }

    void eachStepReportsItsOwnProgress() {
        const Size3 size{90, 80, 70};
        Steps steps(Device(), {imageOf(gridOf(size), blurredNoise(size, 1))});
        steps.add("median", {"radius=1"}).add("smooth", {"sigma=1"});
        limitTiles(9000);
        const auto drafter = drafterOf({.document = steps.document()});
        std::map<std::string, std::vector<double>> shares;
        drafter->makeWhole(Device().watchedBy(
            [&](double share) { shares[drafter->stageLabel()].push_back(share); }));
        for (const Step& step : steps.document().pipeline.steps()) {
            const std::vector<double>& own = shares.at(
                step.label() + (step.id == "median" ? " (step 1 of 2)" : " (step 2 of 2)"));
            const auto isAbout = [](double wanted) {
                return [wanted](double share) { return std::abs(share - wanted) < 0.05; };
            };
            QVERIFY(std::ranges::any_of(own, isAbout(0.3)));
            QVERIFY(std::ranges::any_of(own, isAbout(0.9)));
        }
    }

    void theBoxFitsInMemory() {
        Steps steps = discsOn(gridOf({600, 500, 1}), {{{300, 250, 0}, 20}});
        limitTiles(9000);
        drafterOf({.document = steps.add("threshold").document()})->makeWhole({});
        const Image mask = std::get<Image>(drafts_.at(0).outputOf("threshold.mask"));
        QCOMPARE_LE(voxelCount(mask.geometry.size), 9000);
    }

    void allChannelsGetTheirLevelsInOnePass() {
        const Size3 size{2600, 2100, 1};
        Index voxelsRead = 0;
        const auto readAll = [&](const VoxelBox& box) {
            const Index count = voxelCount(box.size());
            voxelsRead += count;
            return std::vector{Device().upload(Mask(count, 3)), Device().upload(Mask(count, 7))};
        };
        const Image image{{.size = size},
                          io::chunkedChannels({{size, io::sharedByChannels(readAll)}},
                                              io::storedTypeOf(PixelType::UInt8), 2, {64, 64, 1})};
        const Image overview = overviewOf({}, image);
        QCOMPARE(voxelsRead, voxelCount(size));
        QCOMPARE(valuesOf<int>(channelOf(overview, 1)),
                 std::vector<int>(voxelCount({650, 525, 1}), 7));
    }

    void aSmallImageGetsNone() {
        Steps steps = discsOn(gridOf({200, 200, 1}), {{{80, 70, 0}, 50}});
        const auto drafter = drafterOf({.document = steps.add("threshold").document()});
        drafter->makeWhole({});
        QVERIFY(drafts_.empty());
    }
};

TEST_SUITE(DraftsTest)
#include "drafts_test.moc"
