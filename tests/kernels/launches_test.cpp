#include "kernels/filters/filters.h"
#include "kernels/masks/paint.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"
#include "kernels/suppress/suppress.h"
#include "tests/support/steps.h"

#include <set>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// Long work is split, so that it can be cancelled and no launch trips a display's watchdog.
class LaunchesTest : public DeviceSuite {
    Q_OBJECT

    using Ranges = std::vector<std::pair<Index, Index>>;

    static Ranges rangesOf(Index count, Index voxelsEach) {
        Ranges ranges;
        inLaunches(Device(), count, voxelsEach,
                   [&](const Device&, Index begin, Index end) { ranges.emplace_back(begin, end); });
        return ranges;
    }

    /// Of 257 voxels each, and more than one launch on any GPU. Returns the shares that it reports
    /// until it is cancelled, beyond `lastShare`.
    std::vector<double> sharesOfLongMedian(double lastShare) const {
        const Size3 size = device().isCuda() ? Size3{512, 512, 128} : Size3{64, 64, 32};
        const Buffer input = device().zeroedBytes(4 * voxelCount(size));
        const Buffer output = device().allocate<float>(voxelCount(size));
        std::vector<double> shares;
        const Device watched = device().watchedBy([&](double share) {
            if (share > lastShare) {
                throw Cancelled();
            }
            shares.push_back(share);
        });
        limitThreads(1); // A batch on the CPU grows with its threads.
        kernels::median(watched, {input.data<float>()}, size,
                        std::bind_front(kernels::ballOf, 4, size, Vec3{1, 1, 1}),
                        output.data<float>());
        device().finish();
        return shares;
    }

    static std::vector<double> resultOn(const Device& device, const Size3& size,
                                        const QStringList& words) {
        const Geometry grid = gridOf(size, {0.7, 0.7, 1.5});
        std::vector<float> values = noise(voxelCount(size), 1);
        std::ranges::transform(values, randomShapes(grid, 2), values.begin(), std::multiplies());
        Steps steps(device, {imageOf(grid, values)});
        std::vector<std::string> choices;
        for (const QString& word : words.mid(1)) {
            choices.push_back(word.toStdString());
        }
        const std::string output = words.front().toStdString();
        steps.asMasks().add("components").add(output.substr(0, output.find('.')), choices);
        return steps.values(output);
    }

    static std::vector<kernels::Label> paintedOn(const Device& device) {
        const Size3 size{300, 200, 1};
        const kernels::Polygon triangle{{{5, 5}, {290, 40}, {100, 190}}};
        const kernels::Runs runs{150, 30'000};
        const Buffer labels = device.zeroedBytes(4 * voxelCount(size));
        kernels::paintPatches(device, {{2, &triangle, nullptr}, {1, nullptr, &runs}}, size,
                              labels.data<kernels::Label>());
        return device.download<kernels::Label>(labels);
    }

private slots:
    void initTestCase() { openDevice(); }
    void cleanup() { limitLaunches(usualLaunchVoxels); }

    void splitsOnlyWhatIsTooLong() {
        limitLaunches(100);
        QCOMPARE(rangesOf(0, 1), Ranges());
        QCOMPARE(rangesOf(100, 1), (Ranges{{0, 100}}));
        QCOMPARE(rangesOf(101, 1), (Ranges{{0, 51}, {51, 101}}));
        QCOMPARE(rangesOf(25, 10), (Ranges{{0, 9}, {9, 18}, {18, 25}}));
        QCOMPARE(rangesOf(2, 500), (Ranges{{0, 1}, {1, 2}}));
    }

    void aLongMedianReachesCheckpointsOnTheWay() {
        const std::vector<double> shares = sharesOfLongMedian(1);
        QVERIFY(std::ranges::is_sorted(shares));
        QCOMPARE_GE(std::set(shares.begin(), shares.end()).size(), 4U);
        QCOMPARE_GT(shares.back(), 0.7);
        QVERIFY_THROWS_EXCEPTION(Cancelled, sharesOfLongMedian(0.3));
    }

    void splitWorkGivesTheSameBits_data() {
        QTest::addColumn<QString>("step");
        for (const char* step :
             {"median.image image<image radius=1", "median.image image<image radius=2.5",
              "smooth.image image<image sigma=2", "smooth.image image<image sigma=170",
              "background.image image<image radius=5", "distance.distance signed=true",
              "thickness.map invert=true", "split.labels", "expand.labels",
              "measure.map labels<components.labels image<image colour=surface",
              "measure.map labels<components.labels image<image colour=mean",
              "superpixels.labels image<image size=6",
              "superpixels.labels image<image size=6 method=slic"}) {
            QTest::newRow(step) << step;
        }
    }

    void splitWorkGivesTheSameBits() {
        QFETCH(const QString, step);
        for (const Size3& size : {Size3{45, 37, 21}, {301, 150, 1}}) {
            const std::vector<double> whole = resultOn(Device(), size, step.split(' '));
            // On a GPU these cut into bands of rows, and into slabs of slices.
            for (const Index voxels : {8, 256}) {
                limitLaunches(voxels);
                QVERIFY(resultOn(device(), size, step.split(' ')) == whole);
            }
        }
    }

    void splitSearchesFindTheSameCircles() {
        const auto foundOn = [](const Device& chosen) {
            Steps steps(chosen, {sampleSource("droplets")}, "circles");
            return std::pair(steps.number("count"), steps.number("mean_diameter"));
        };
        const auto whole = foundOn(Device());
        QCOMPARE_GT(whole.first, 10);
        limitLaunches(4096);
        QCOMPARE(foundOn(device()), whole);
    }

    void splitSuppressionKeepsTheSame() {
        constexpr Index count = 5000;
        std::vector<float> discs = noise(3 * count, 3);
        for (std::size_t i = 0; i < discs.size(); ++i) {
            discs[i] = i % 3 == 2 ? 5 + discs[i] : 300 * discs[i];
        }
        const std::vector<float> scores = noise(count, 4);
        const kernels::Shapes shapes{kernels::ShapeKind::Disc, count, discs.data(), scores.data()};
        const auto whole = kernels::suppressOnHost(Device(), shapes, {}).kept;
        QCOMPARE_LT(std::ssize(whole), count);
        limitLaunches(8);
        QCOMPARE(kernels::suppressOnHost(device(), shapes, {}).kept, whole);
    }

    void splitPaintingGivesTheSameLabels() {
        const std::vector<kernels::Label> whole = paintedOn(Device());
        limitLaunches(8);
        QVERIFY(paintedOn(device()) == whole);
    }
};

TEST_SUITE(LaunchesTest)
#include "launches_test.moc"
