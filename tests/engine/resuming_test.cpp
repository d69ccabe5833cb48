#include "engine/data/kept_tiles.h"
#include "engine/data/timing.h"
#include "engine/graph/scheduler.h"
#include "engine/io/image_file.h"
#include "engine/ops/in_tiles/distance.h"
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

    /// The voxels, and then any numbers. Each is an opening of its own, as it is when the window is
    /// started again.
    static std::vector<float> resultOf(const QString& step, const Mask& mask,
                                       const Device& device) {
        Steps steps(Device(), {arraySource(asChunked(imageOf(grid, mask, Content::Mask)))});
        steps.add("nonzero").add(step.toStdString(), step == "distance"
                                                         ? std::vector<std::string>{"signed=true"}
                                                         : std::vector<std::string>());
        Cache cache({.hostBytes = 1 << 30});
        Evaluator evaluator(steps.document(), cache, device);
        const Step& last = steps.document().pipeline.steps().back();
        const auto isImage = [&](const Port& port) {
            return holdsValues(port.kind) || port.kind == Kind::Labels;
        };
        std::vector<float> all = valuesOf<float>(evaluator.image(
            last.output(*std::ranges::find_if(last.operation->outputs, isImage)), 0));
        for (const Port& port : last.operation->outputs) {
            const Value value = evaluator.value(last.output(port), 0);
            if (const auto* numbers = std::get_if<Numbers>(&value)) {
                for (const NamedNumber& number : *numbers) {
                    all.push_back(static_cast<float>(number.value));
                }
            }
        }
        return all;
    }

    static Device stoppingAt(double end) {
        return Device().watchedBy([end](double share) {
            if (share > end) {
                throw Cancelled();
            }
        });
    }

    Index keptPasses() const {
        return std::ranges::count_if(
            fs::recursive_directory_iterator(scratch_.path().toStdString()),
            [](const fs::directory_entry& entry) {
                return entry.is_directory() &&
                       entry.path().parent_path().filename().string().starts_with(
                           "voxcaliper-resume");
            });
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
    void initTestCase() { qputenv("VOXCALIPER_SCRATCH", scratch_.path().toUtf8()); }
    void init() { kept_tiles::enable("test", {}); }
    void cleanup() {
        limitTiles(0);
        kept_tiles::remove(kept_tiles::take());
        QVERIFY(fs::is_empty(scratch_.path().toStdString()));
    }

    void givesTheBitsOfOneRun_data() {
        QTest::addColumn<QString>("step");
        QTest::addColumn<QString>("meanwhile");
        for (const char* step : {"distance", "components", "split"}) {
            for (const char* name : {"nothing", "cut off", "zeroed", "other voxels"}) {
                QTest::addRow("%s, %s", step, name) << step << name;
            }
        }
    }
    void givesTheBitsOfOneRun() {
        QFETCH(const QString, step);
        QFETCH(const QString, meanwhile);
        const Mask first = randomMask(grid.size, step == "distance" ? 0.999 : 0.1, 1);
        Mask second = first;
        // The first tile then has fewer objects, so the labels of all the others move.
        std::fill_n(second.begin(), meanwhile == "other voxels" ? 2000 : 0, 0);
        const std::vector<float> expected = resultOf(step, second, {});

        limitTiles(20'000);
        QVERIFY_THROWS_EXCEPTION(Cancelled, resultOf(step, first, stoppingAt(0.9)));
        if (meanwhile == "cut off" || meanwhile == "zeroed") {
            cutKeptVoxelsInHalf(meanwhile == "zeroed");
        }
        const Index before = kept_tiles::reused();
        QCOMPARE(resultOf(step, second, {}), expected);
        QVERIFY(meanwhile == "other voxels" || kept_tiles::reused() > before);
    }

    void aRunThatKeepsNothingRemovesVoxelsWithoutRecords() {
        const Mask mask = randomMask(grid.size, 0.1, 1);
        limitTiles(20'000);
        QVERIFY_THROWS_EXCEPTION(Cancelled, resultOf("components", mask, stoppingAt(0.7)));
        for (const fs::path& pass : kept_tiles::take()) {
            for (const fs::directory_entry& entry : fs::directory_iterator(pass)) {
                if (entry.path().extension() != ".voxels") {
                    fs::remove(entry);
                }
            }
        }
        QCOMPARE(keptPasses(), 1);

        kept_tiles::enable("test", std::chrono::hours(1));
        resultOf("components", mask, {});
        kept_tiles::remove(kept_tiles::take());
        QCOMPARE(keptPasses(), 0);
    }

    void theEngineKeepsOnlyItsLastUnfinishedWork() {
        const Mask mask = randomMask(grid.size, 0.999, 1);
        limitTiles(20'000);
        Scheduler scheduler{Device()};
        const auto run = [&](const std::function<void(const Device&)>& work) {
            scheduler.submit({.work = work});
            scheduler.waitUntilIdle();
            return keptPasses();
        };
        QCOMPARE(run([&](const Device&) { resultOf("components", mask, stoppingAt(0.7)); }), 1);
        QCOMPARE(run([&](const Device&) { resultOf("distance", mask, stoppingAt(0.9)); }), 1);
        QCOMPARE(run([](const Device&) {}), 1);
        const Index before = kept_tiles::reused();
        QCOMPARE(run([&](const Device&) { resultOf("distance", mask, {}); }), 0);
        QCOMPARE_GT(kept_tiles::reused(), before);
    }

    void theProgressOfDistancesNeverFalls() {
        const Image mask = asChunked(imageOf(grid, randomMask(grid.size, 0.999, 1), Content::Mask));
        limitTiles(20'000);
        std::vector<double> shares;
        distanceInTiles(Device().watchedBy([&](double share) { shares.push_back(share); }), mask,
                        {.isSigned = true});
        QCOMPARE_GT(shares.size(), 10U);
        QVERIFY(std::ranges::is_sorted(shares, [](double a, double b) { return a < b - 1e-9; }));
    }

    void theTimeLeftFollowsThePaceOfNewTiles() {
        Pace pace;
        std::string left;
        // Half is resumed within ten seconds, and each hundredth of the rest takes two.
        for (int second = 0; second <= 30; ++second) {
            left = pace.timeLeftAt(1000.0 * second,
                                   second < 10 ? second / 20.0 : 0.5 + (second - 10) / 200.0);
        }
        QVERIFY2(left == "about 80 s left" || left == "about 81 s left", left.c_str());
        QCOMPARE(pace.timeLeftAt(31'000, 0.1), "");
    }

    void theWaitForTheFirstProgressIsNotCounted() {
        Pace pace;
        std::string left;
        // After twenty seconds of set-up, each 64th takes one.
        for (int second = 0; second <= 24; ++second) {
            left = pace.timeLeftAt(1000.0 * second, std::max(second - 20, 0) / 64.0);
            QVERIFY2(left.empty() || left == "about " + std::to_string(84 - second) + " s left",
                     left.c_str());
        }
        QCOMPARE(left, "about 60 s left");
    }

    void aZarrTakesOverOnlyTheRightShards() {
        const Geometry slab = gridOf({128, 128, 70});
        Mask mask = randomMask(slab.size, 0.5, 2);
        const QTemporaryDir own;
        const fs::path folder = own.path().toStdString();
        const fs::path killed = folder / ".voxcaliper-out.zarr.part/new";
        limitTiles(20'000);
        io::writeImage(folder / "out.zarr", imageOf(slab, mask, Content::Mask));
        fs::create_directory(killed.parent_path());
        fs::rename(folder / "out.zarr", killed);
        fs::remove(killed / "0/c/1/1/1");
        fs::resize_file(killed / "0/c/1/1/0", 100);
        mask.front() ^= 1;

        const Index before = kept_tiles::reused();
        io::writeImage(folder / "out.zarr", imageOf(slab, mask, Content::Mask));
        QCOMPARE(kept_tiles::reused() - before, 8 - 3);
        QVERIFY(valuesOf<std::uint8_t>(io::readImage(folder / "out.zarr").image) == mask);
        QVERIFY(!fs::exists(killed.parent_path()));
    }
};

TEST_SUITE(ResumingTest)
#include "resuming_test.moc"
