#include "kernels/forest/forest.h"
#include "tests/support/testing.h"
#include "tests/support/vector_targets.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

struct Planes {
    std::vector<Buffer> buffers;
    SmoothedChannels channels;

    Planes(const Device& device, const Geometry& grid, int count,
           const std::function<std::vector<float>(int)>& valuesOfPlane)
        : channels{{}, grid.size, grid.spacing} {
        for (int plane = 0; plane < count * std::ssize(featureSigmas); ++plane) {
            channels.planes.push_back(
                buffers.emplace_back(device.upload(valuesOfPlane(plane))).data<float>());
        }
    }
};

std::vector<int> plainVotes(const Forest& forest, const float* features) {
    std::vector<int> votes(forest.classes);
    for (std::size_t at : forest.roots) {
        while (forest.nodes[at].feature() != TreeNode::leaf) {
            const TreeNode& node = forest.nodes[at];
            at += node.target() + (features[node.feature()] > node.threshold ? 1 : 0);
        }
        ++votes[forest.nodes[at].target()];
    }
    return votes;
}

} // namespace

class ForestTest : public DeviceSuite {
    Q_OBJECT

    /// In the middle of a sum of parabolas along three directions at right angles, with these
    /// second derivatives.
    std::vector<float> featuresOfBowl(const Geometry& grid, const std::array<Vec3, 3>& axes,
                                      const Vec3& bends) {
        const Planes planes(device(), grid, 1, [&](int plane) {
            std::vector<float> values;
            for (Index i = 0; i < voxelCount(grid.size); ++i) {
                const Vec3 at = grid.positionOf(asPoint(voxelAt(grid.size, i))) - grid.centre();
                double value = plane + 3 * at[0] + 4 * at[1];
                for (int axis = 0; axis < 3; ++axis) {
                    value += bends[axis] * std::pow(dot(at, axes[axis]), 2) / 2;
                }
                values.push_back(static_cast<float>(value));
            }
            return values;
        });
        return featuresAt(device(), planes.channels, {voxelCount(grid.size) / 2});
    }

private slots:
    void initTestCase() { openDevice(); }

    void featuresAreTheDerivativesOfAKnownShape() {
        const std::array<Vec3, 3> turned{Vec3{2, 3, 6} * (1.0 / 7), Vec3{3, -6, 2} * (1.0 / 7),
                                         Vec3{6, 2, -3} * (1.0 / 7)};
        for (const Vec3& bends : {Vec3{5, 1, -2}, Vec3{2, 1, -6}, Vec3{3, 3, 3}, Vec3{4, 0, 0}}) {
            const auto found = featuresOfBowl(gridOf({19, 19, 9}, {1, 1, 2}), turned, bends);
            for (int scale = 0; scale < 6; ++scale) {
                const std::array<double, 6> expected{
                    1.0 * scale, scale < 5 ? -1.0 : 4.0, 5, bends[0], bends[1], bends[2]};
                for (int i = 0; i < 6; ++i) {
                    COMPARE_NEAR(found[6 * scale + i], expected[i], 5e-3);
                }
            }
        }
        const auto flat = featuresOfBowl(gridOf({19, 19, 1}),
                                         {{{0.6, 0.8, 0}, {-0.8, 0.6, 0}, {0, 0, 1}}}, {3, -1, 0});
        QCOMPARE(flat.size(), 30U);
        COMPARE_NEAR(flat[27], 5, 1e-4);
        COMPARE_NEAR(flat[28], 3, 1e-4);
        COMPARE_NEAR(flat[29], -1, 1e-4);
    }

    void votesAsPlainWalksDoOnTheCpusFeatures_data() {
        QTest::addColumn<int>("depth");
        QTest::addColumn<int>("channels");
        QTest::addColumn<int>("classes");
        QTest::newRow("picture") << 1 << 3 << 3;
        QTest::newRow("most of everything") << 3 << mostFeatureChannels << mostClasses;
    }

    void votesAsPlainWalksDoOnTheCpusFeatures() {
        QFETCH(const int, depth);
        QFETCH(const int, channels);
        QFETCH(const int, classes);
        const Geometry grid = gridOf({21, 19, depth}, {1, 1, 3});
        const Index count = voxelCount(grid.size);
        const auto plane = [&](int seed) {
            std::vector<float> values = noise(count, seed);
            values[seed] = NAN;
            return values;
        };
        std::vector<Index> voxels(count);
        std::iota(voxels.begin(), voxels.end(), 0);
        Examples examples{featuresAt({}, Planes({}, grid, channels, plane).channels, voxels)};
        for (const float share : noise(count, 99)) {
            examples.classes.push_back(
                static_cast<std::uint8_t>(share * 0.999F * static_cast<float>(classes)));
        }
        const Forest forest = growForest({}, examples, 15);
        checkForest(forest);
        std::vector<std::uint8_t> winners;
        std::vector<float> shares;
        std::vector<float> doubts;
        Index right = 0;
        for (const Index voxel : voxels) {
            std::vector<int> votes =
                plainVotes(forest, &examples.features[voxel * forest.features]);
            winners.push_back(
                static_cast<std::uint8_t>(std::ranges::max_element(votes) - votes.begin() + 1));
            shares.push_back(static_cast<float>(votes.back()) / 15);
            std::ranges::sort(votes, std::greater());
            doubts.push_back(static_cast<float>(15 - votes[0] + votes[1]) / 15);
            right += winners.back() == examples.classes[voxel] + 1 ? 1 : 0;
        }
        QCOMPARE_GT(right,
                    0.95 * static_cast<double>(count)); // Full trees learn even noise by heart.
        const Planes planes(device(), grid, channels, plane);
        withEachKindOfVector(device(), [&] {
            const std::array maps{device().allocate<std::uint8_t>(count),
                                  device().allocate<float>(count), device().allocate<float>(count)};
            classify(device(), forest, planes.channels,
                     {maps[0].data<std::uint8_t>(), maps[1].data<float>(), maps[2].data<float>(),
                      classes - 1});
            QCOMPARE(device().download<std::uint8_t>(maps[0]), winners);
            QCOMPARE(device().download<float>(maps[1]), shares);
            QCOMPARE(device().download<float>(maps[2]), doubts);
            const Buffer alone = device().allocate<std::uint8_t>(count);
            classify(device(), forest, planes.channels, {alone.data<std::uint8_t>()});
            QCOMPARE(device().download<std::uint8_t>(alone), winners);
        });
    }

    void cutsMidwayThroughAGap() {
        Examples examples;
        for (int i = 0; i < 400; ++i) {
            examples.features.insert(examples.features.end(), {7, i % 2 == 0 ? 10.0F : 20.0F});
            examples.classes.push_back(i % 2);
        }
        const Forest forest = growForest({}, examples, 9);
        QCOMPARE(plainVotes(forest, std::array{0.0F, 14.9F}.data()), (std::vector{9, 0}));
        QCOMPARE(plainVotes(forest, std::array{0.0F, 15.1F}.data()), (std::vector{0, 9}));
    }

    void refusesTreesThatLeadAstray() {
        const auto isRefused = [](std::uint32_t root, std::uint32_t leaf, std::int32_t start = 0) {
            return !errorOf([&] {
                        checkForest({2, 2, {start}, {{0, root}, {0, 1023}, {0, leaf}}});
                    }).isEmpty();
        };
        QVERIFY(!isRefused(1024 + 1, 1024 + 1023));
        QVERIFY(isRefused(1024 + 2, 1023));
        QVERIFY(isRefused(1, 1023));
        QVERIFY(isRefused(2048, 1023));
        QVERIFY(isRefused(1024, 2048 + 1023));
        QVERIFY(isRefused(1024, 1023, 3));
    }
};

TEST_SUITE(ForestTest)
#include "forest_test.moc"
