#include "engine/data/levels.h"
#include "engine/data/sketch.h"
#include "engine/data/tiles.h"
#include "engine/display/drafter.h"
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
            job, cache_, [this](Preview draft) { drafts_.push_back(std::move(draft)); });
    }

    static Steps discsOn(const Geometry& grid, const std::vector<Disc>& discs) {
        return {Device(), {imageOf(grid, asBytes(paintDiscs(grid, discs)))}};
    }

private slots:
    void cleanup() { limitTiles(0); }

    void aSketchReadsLittleAndIsRoughlyRight_data() {
        QTest::addColumn<Size3>("grain");
        QTest::addColumn<double>("tolerance");
        // Along each axis, from the middle of a block's chunk to the block's far edge.
        QTest::newRow("cubes") << Size3{64, 64, 64} << 288.0 + 288 + 160;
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
        for (Index i = 0; const double value : valuesOf<double>(overview)) {
            const Vec3 at = overview.geometry.positionOf(asPoint(voxelAt(size, i++)));
            worst = std::max(worst, std::abs(value - dot(at, {1, 1, 1})));
        }
        QCOMPARE_LE(worst, tolerance);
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
        const Device watched = drafter->watching({});
        const Preview whole = makePreview(steps.document(), cache_, watched, {});
        QCOMPARE(drafts_.size(), 1U);
        drafter->lookAt({{{500, 400, 0}, {40, 40, 1}}});
        QTRY_COMPARE((watched.checkpoint(0), drafts_.size()), 2U);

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

    void aThresholdIsDraftedOverAllThatIsInView() {
        const Geometry grid = gridOf({600, 500, 1});
        Steps steps = discsOn(grid, {{{80, 70, 0}, 50}, {{520, 430, 0}, 60}});
        steps.add("threshold").add("components").add("measure");
        limitTiles(100'000);
        const auto drafter = drafterOf({.document = steps.document()});
        makePreview(steps.document(), cache_, drafter->watching({}), {});
        QCOMPARE(drafts_.size(), 1U);
        QCOMPARE(drafts_[0].steps.at("components").numbers.front().value, 2);
        VERIFY_CONTAINS(QString::fromStdString(drafts_[0].notices.back()), "coarse");
    }

    void aSmallImageGetsNone() {
        Steps steps = discsOn(gridOf({200, 200, 1}), {{{80, 70, 0}, 50}});
        const auto drafter = drafterOf({.document = steps.add("threshold").document()});
        makePreview(steps.document(), cache_, {}, {});
        drafter->watching({}).checkpoint(0);
        QVERIFY(drafts_.empty());
    }
};

TEST_SUITE(DraftsTest)
#include "drafts_test.moc"
