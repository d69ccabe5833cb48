#include "kernels/watershed/watershed.h"
#include "tests/support/steps.h"

#include <queue>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

struct Landscape {
    Geometry grid;
    std::vector<float> heights;

    /// For each voxel, the height of the lowest point on its best way to a seed, through `allowed`.
    std::vector<float> passesTo(const std::vector<Index>& seeds,
                                const std::function<bool(Index)>& allowed) const {
        std::vector<float> passes(heights.size());
        std::priority_queue<std::pair<float, Index>> waiting;
        for (const Index seed : seeds) {
            waiting.emplace(passes[seed] = heights[seed], seed);
        }
        while (!waiting.empty()) {
            const auto [pass, from] = waiting.top();
            waiting.pop();
            for (int step = 0; step < 27; ++step) {
                const Vec3 to = asPoint(voxelAt(grid.size, from)) +
                                asPoint(voxelAt({3, 3, 3}, step)) - Vec3{1, 1, 1};
                const std::optional<Voxel> voxel = grid.voxelAt(grid.positionOf(to));
                const Index next = voxel ? linearIndex(grid.size, *voxel) : from;
                if (allowed(next) && std::min(pass, heights[next]) > passes[next]) {
                    waiting.emplace(passes[next] = std::min(pass, heights[next]), next);
                }
            }
        }
        return passes;
    }

    /// Those from which every way to a higher voxel dips by the prominence.
    std::vector<Index> markers(float prominence) const {
        std::vector<Index> found;
        for (Index i = 0; i < std::ssize(heights); ++i) {
            bool reachesHigher = false;
            passesTo({i}, [&](Index next) {
                const bool isNear = heights[next] > 0 && heights[i] - heights[next] < prominence;
                reachesHigher |=
                    isNear && std::pair(heights[next], -next) > std::pair(heights[i], -i);
                return isNear && !reachesHigher;
            });
            if (heights[i] > 0 && !reachesHigher) {
                found.push_back(i);
            }
        }
        return found;
    }

    std::vector<Label> splitOn(const Device& device, float prominence) const {
        const Buffer input = device.upload(heights);
        const Buffer labels = device.allocate<Label>(std::ssize(heights));
        const std::vector<Basin> basins =
            findBasins(device, input.data<float>(), grid.size, grid.spacing, labels.data<Label>());
        lookUp(device, labels.data<Label>(), std::ssize(heights), floodBasins(basins, prominence),
               labels.data<Label>());
        return device.download<Label>(labels);
    }
};

/// Distances, or noise in few levels, which is full of ties and plateaus.
Landscape landscapeOf(const Geometry& grid, unsigned seed) {
    if (seed % 2 == 0) {
        Steps steps(Device(), {imageOf(grid, randomShapes(grid, seed))});
        return {grid, valuesOf<float>(steps.asMasks().add("distance").image("distance.distance"))};
    }
    std::vector<float> heights = noise(voxelCount(grid.size), seed);
    for (float& height : heights) {
        height = std::floor(6 * std::pow(height, grid.isVolume() ? 8.0F : 2.0F));
    }
    return {grid, heights};
}

} // namespace

class WatershedTest : public DeviceSuite {
    Q_OBJECT

    void checkSplit(const Landscape& land, float prominence) const {
        const std::vector<Label> labels = land.splitOn(device(), prominence);
        QVERIFY(labels == land.splitOn(Device(), prominence));
        const std::vector<Index> markers = land.markers(prominence);
        QCOMPARE(std::ranges::max(labels), markers.size());
        // Each voxel is as well joined to its own marker, within its object, as to any.
        std::vector<float> own(labels.size());
        for (Label label = 1; const Index marker : markers) {
            QCOMPARE(labels[marker], label);
            std::ranges::transform(
                own, land.passesTo({marker}, [&](Index i) { return labels[i] == label; }),
                own.begin(), std::plus());
            ++label;
        }
        QVERIFY(own == land.passesTo(markers, [](Index) { return true; }));
        QCOMPARE(std::ranges::count(labels, 0U), std::ranges::count(land.heights, 0.0F));
    }

private slots:
    void initTestCase() { openDevice(); }

    void followsTheDefinition() {
        unsigned seed = 0;
        for (const Geometry& grid :
             {gridOf({41, 33, 1}), gridOf({19, 16, 7}, {1, 1, 3}), gridOf({200, 1, 1})}) {
            for (int round = 0; round < 4; ++round) {
                const Landscape land = landscapeOf(grid, ++seed);
                for (const float prominence : {0.01F, 1.0F, 2.5F}) {
                    checkSplit(land, prominence);
                }
            }
        }
    }

    void isTheSameEverywhereOnALargeOne() {
        const Geometry grid = gridOf({120, 90, 30}, {0.7, 0.7, 2.5});
        const Landscape land{grid, noise(voxelCount(grid.size), 1)};
        const std::vector<Label> labels = land.splitOn(device(), 0.02F);
        QCOMPARE_GT(std::ranges::max(labels), 1000U);
        QVERIFY(labels == land.splitOn(Device(), 0.02F));
    }

    void chainsOfSpheresInThickSlicesGiveTheirCount() {
        const Geometry grid = gridOf({130, 60, 20}, {1, 1, 3});
        for (unsigned seed = 1; seed <= 6; ++seed) {
            const std::vector<float> any = noise(24, seed);
            std::vector<Disc> chain{{{14, 30, 28 + any[0]}, 10}};
            for (std::size_t i = 3; chain.back().centre[0] < 100 && i < any.size(); i += 3) {
                const Disc last = chain.back();
                const double radius = 8 + 4 * any[i];
                const Vec3 way{1, any[i + 1] - 0.5 + (30 - last.centre[1]) / 15,
                               any[i + 2] - 0.5 + (28 - last.centre[2]) / 15};
                chain.push_back(
                    {last.centre + way * (0.8 * (radius + last.radius) / length(way)), radius});
            }
            Steps steps(device(), {maskWhere(grid, [&](const Vec3& at) {
                            return std::ranges::any_of(chain, [&](const Disc& ball) {
                                return length(at - ball.centre) < ball.radius;
                            });
                        })});
            QCOMPARE(steps.asMasks().add("split").number("count"),
                     static_cast<double>(chain.size()));
            QCOMPARE(steps.set("split.prominence=20").number("count"), 1.0);
        }
    }
};

TEST_SUITE(WatershedTest)
#include "watershed_test.moc"
