#include "engine/data/kept_tiles.h"
#include "kernels/runtime/error.h"
#include "tests/support/scenes.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

/// A long pass that is stopped goes on from its scratch files, also where its tiles are quick.
class ResumingTest : public QObject {
    Q_OBJECT

    static inline const Geometry grid = gridOf({200, 37, 35}, {0.7, 0.7, 2});
    QTemporaryDir scratch_;

    /// All have one opening, as the same path has in each run of a command.
    static std::vector<float> distancesOf(const Mask& mask, double stopAt = infinity) {
        Source source = arraySource(asChunked(imageOf(grid, mask, Content::Mask)));
        source.opening = 1;
        Steps steps(Device(), {source});
        steps.add("nonzero").add("distance", {"signed=true"});
        Cache cache({.hostBytes = 1 << 30});
        Evaluator evaluator(steps.document(), cache, Device().watchedBy([stopAt](double share) {
            if (share > stopAt) {
                throw Cancelled();
            }
        }));
        return valuesOf<float>(evaluator.image("distance.distance", 0));
    }

    void cutKeptVoxelsInHalf(bool zeroes) const {
        for (const fs::directory_entry& entry :
             fs::recursive_directory_iterator(scratch_.path().toStdString())) {
            if (const fs::path& file = entry.path(); file.extension() == ".voxels") {
                const auto size = fs::file_size(file);
                fs::resize_file(file, size / 2);
                fs::resize_file(file, zeroes ? size : size / 2);
            }
        }
    }

private slots:
    void initTestCase() {
        qputenv("VOXCALIPER_SCRATCH", scratch_.path().toUtf8());
        kept_tiles::enable("test", {});
    }
    void cleanup() {
        limitTiles(0);
        kept_tiles::remove(kept_tiles::take());
        QVERIFY(fs::is_empty(scratch_.path().toStdString()));
    }

    void givesTheBitsOfOneRun_data() {
        QTest::addColumn<QString>("meanwhile");
        for (const char* name : {"nothing", "cut off", "zeroed", "other voxels"}) {
            QTest::newRow(name) << name;
        }
    }
    void givesTheBitsOfOneRun() {
        QFETCH(const QString, meanwhile);
        const Mask first = randomMask(grid.size, 0.999, 1);
        Mask second = first;
        second.back() ^= meanwhile == "other voxels" ? 1 : 0;
        const std::vector<float> expected = distancesOf(second);

        limitTiles(20'000);
        QVERIFY_THROWS_EXCEPTION(Cancelled, distancesOf(first, 0.9));
        if (meanwhile == "cut off" || meanwhile == "zeroed") {
            cutKeptVoxelsInHalf(meanwhile == "zeroed");
        }
        const Index before = kept_tiles::reused();
        QCOMPARE(distancesOf(second), expected);
        QCOMPARE(kept_tiles::reused() > before, meanwhile != "other voxels");
    }
};

TEST_SUITE(ResumingTest)
#include "resuming_test.moc"
