#include "engine/segments/growing.h"
#include "kernels/grow/geodesic.h"
#include "kernels/labels/longest.h"
#include "tests/support/masks.h"
#include "tests/support/steps.h"

#include <queue>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class GrowTest : public DeviceSuite {
    Q_OBJECT

    using Test = std::function<bool(const Vec3&)>;

    static Mask where(const Geometry& grid, const Test& holds) {
        return valuesOf<std::uint8_t>(maskWhere(grid, holds));
    }
    static Slices seedsWhere(const Geometry& grid, const Test& holds) {
        return slicesIn(where(grid, holds), grid.size);
    }
    static Test ball(const Vec3& centre, double radius) {
        return [=](const Vec3& at) { return length(at - centre) <= radius; };
    }

    /// 100 in the mask and 0 outside, under uniform noise of this width.
    static ShownImage sceneOf(const Geometry& grid, const Mask& mask, float width) {
        std::vector<float> values = noise(voxelCount(grid.size), 5);
        std::ranges::transform(values, mask, values.begin(),
                               [&](float own, float in) { return 100 * in + width * own; });
        return {imageOf(grid, values), {{0, 100}}};
    }

    static double diceOf(const Slices& found, const Mask& truth, const Size3& size) {
        const Slices right = slicesIn(truth, size);
        return 2.0 * static_cast<double>(sharedVoxels(found, right)) /
               static_cast<double>(voxelsOf(found) + voxelsOf(right));
    }

    static std::vector<std::uint32_t> dijkstra(const std::vector<kernels::Reach>& cells,
                                               const Size3& size, const std::array<int, 3>& lengths,
                                               Index seed,
                                               std::uint32_t kernels::StepCosts::* kind) {
        std::vector<std::uint32_t> costs(cells.size(), UINT32_MAX);
        std::priority_queue<std::pair<Index, Index>> front;
        for (front.emplace(0, seed); !front.empty();) {
            const auto [minusCost, cell] = front.top();
            front.pop();
            if (costs[cell] != UINT32_MAX) {
                continue;
            }
            costs[cell] = static_cast<std::uint32_t>(-minusCost);
            for (int way = 0; way < 6; ++way) {
                Voxel next = voxelAt(size, cell);
                next.at(way / 2) += way % 2 * 2 - 1;
                if (next.at(way / 2) >= 0 && next.at(way / 2) < size.at(way / 2)) {
                    const Index to = linearIndex(size, next);
                    front.emplace(minusCost - kernels::stepCosts(cells[cell].likeness,
                                                                 cells[to].likeness,
                                                                 lengths.at(way / 2)).*
                                                  kind,
                                  to);
                }
            }
        }
        return costs;
    }

private slots:
    void initTestCase() { openDevice(); }

    void pathsCostWhatDijkstraFinds() {
        for (const Size3& size : {Size3{13, 11, 7}, {71, 19, 1}, {1, 9, 1}}) {
            std::vector<kernels::Reach> cells;
            for (const float share : noise(voxelCount(size), 3)) {
                cells.push_back({.likeness = static_cast<int>(255 * share)});
            }
            cells[2].own = cells[5].rival = cells.back().background = 0;
            const Buffer buffer = device().upload(cells);
            kernels::spreadReach(device(), buffer.data<kernels::Reach>(), size, {1, 1, 2.5}, 200);
            const auto found = device().download<kernels::Reach>(buffer);
            const auto holds = [&](auto member, Index seed, auto kind) {
                return std::ranges::equal(found, dijkstra(cells, size, {16, 16, 40}, seed, kind),
                                          {}, member);
            };
            QVERIFY(holds(&kernels::Reach::own, 2, &kernels::StepCosts::inside));
            QVERIFY(holds(&kernels::Reach::rival, 5, &kernels::StepCosts::inside));
            QVERIFY(holds(&kernels::Reach::background, std::ssize(cells) - 1,
                          &kernels::StepCosts::outside));
        }
    }

    void aClickTakesASmallLesionAndNoMore() {
        const Geometry grid = gridOf({90, 80, 30}, {0.8, 0.8, 2});
        const Mask lesion = where(grid, ball({30, 36, 28}, 6));
        const Slices click = seedsWhere(grid, ball({30.4, 36, 28}, 0.1));
        Wand wand;
        QVERIFY(pixelsOf(grownWithinTolerance(sceneOf(grid, lesion, 0), click, wand, device()),
                         grid.size) == lesion);
        wand = {};
        const Slices noisy = grownWithinTolerance(sceneOf(grid, lesion, 40), click, wand, device());
        QCOMPARE_GT(diceOf(noisy, lesion, grid.size), 0.93);
        Wand onCpu;
        QVERIFY(haveSameVoxels(
            noisy, grownWithinTolerance(sceneOf(grid, lesion, 40), click, onCpu, Device())));
        wand = {.tolerance = 500};
        QCOMPARE(voxelsOf(grownWithinTolerance(sceneOf(grid, lesion, 40), click, wand, device())),
                 voxelCount(grid.size));
    }

    void nothingLeaksThroughAThinBridge() {
        for (const Index depth : {1, 41}) {
            const Geometry grid = gridOf({150, 50, depth});
            const double z = std::floor(static_cast<double>(depth) / 2);
            const Test own = ball({25, 25, z}, 14);
            const Mask both = where(grid, [&](const Vec3& at) {
                return own(at) || ball({66, 25, z}, 17)(at) ||
                       (at[0] > 25 && at[0] < 66 && std::hypot(at[1] - 25, at[2] - z) <= 1);
            });
            const ShownImage scene = sceneOf(grid, both, 20);
            const Slices seeds = seedsWhere(grid, ball({22, 25, z}, 3));
            Wand wand;
            QCOMPARE_GT(diceOf(grownWithinTolerance(scene, seeds, wand, device()), where(grid, own),
                               grid.size),
                        0.96);
            const GrowStrokes strokes{{seeds}, seedsWhere(grid, [&](const Vec3& at) {
                                          return at[1] == 3 && at[2] == z;
                                      })};
            QCOMPARE_GT(diceOf(grownFromStrokes(scene, strokes, device()).front(), where(grid, own),
                               grid.size),
                        0.96);
            wand = {.tolerance = 60, .bridge = 0};
            QCOMPARE_GT(diceOf(grownWithinTolerance(scene, seeds, wand, device()), both, grid.size),
                        0.96);
        }
    }

    void onFlatGroundSegmentsMeetHalfwayInMillimetres() {
        const Geometry grid = gridOf({41, 1, 21}, {1, 1, 2});
        const ShownImage flat{imageOf(grid, Mask(voxelCount(grid.size), 7)), {{0, 255}}};
        const auto masks = grownFromStrokes(
            flat,
            {{seedsWhere(grid, ball({40, 0, 0}, 0.1)), seedsWhere(grid, ball({0, 0, 40}, 0.1))}},
            device());
        for (const double side : {1, -1}) {
            const Slices nearer =
                seedsWhere(grid, [&](const Vec3& at) { return side * (at[0] - at[2]) > 6; });
            QCOMPARE(sharedVoxels(nearer, masks.at(side > 0 ? 0 : 1)), voxelsOf(nearer));
        }
    }

    void severalSegmentsInALargeColourVolumeAreTheCpus() {
        const Geometry grid = gridOf({171, 133, 61}, {0.7, 0.7, 1.5});
        const std::array centres{Vec3{38, 45, 45}, Vec3{82, 45, 45}};
        ShownImage scene = sceneOf(grid, where(grid, ball(centres[0], 22)), 30);
        scene.image.channels.push_back(
            sceneOf(grid, where(grid, ball(centres[1], 22)), 30).image.channels.front());
        scene.windows.resize(2, {0, 100});
        const GrowStrokes strokes{
            {seedsWhere(grid, ball(centres[0], 4)), {}, seedsWhere(grid, ball(centres[1], 4))},
            seedsWhere(grid, [](const Vec3& at) { return at[1] < 1 && at[2] == 45; })};
        const std::vector<Slices> masks = grownFromStrokes(scene, strokes, device());
        QCOMPARE_GT(diceOf(masks[0], where(grid, ball(centres[0], 22)), grid.size), 0.98);
        QVERIFY(masks[1].empty());
        QCOMPARE_GT(diceOf(masks[2], where(grid, ball(centres[1], 22)), grid.size), 0.98);
        QVERIFY(
            !device().isCuda() ||
            std::ranges::equal(masks, grownFromStrokes(scene, strokes, Device()), haveSameVoxels));
    }

    void tinyAndBlankImagesKeepTheirStrokes() {
        for (const float value : {0.0F, NAN, INFINITY}) {
            const Geometry grid = gridOf({2, 1, 1});
            const ShownImage scene{imageOf(grid, std::vector{value, value}), {{0, 1}}};
            QCOMPARE(
                voxelsOf(grownFromStrokes(scene, {{slicesOf({0, 1})}, slicesOf({1, 2})}, device())
                             .front()),
                1);
            QCOMPARE(voxelsOf(grownFromStrokes(scene, {{slicesOf({0, 1})}}, device()).front()), 2);
            VERIFY_CONTAINS(
                errorOf([&] { grownFromStrokes(scene, {{}, slicesOf({0, 1})}, device()); }),
                "no stroke inside");
        }
    }

    void theLongestDiameterIsThatOfAllPairs() {
        for (const Size3& size : {Size3{17, 13, 9}, {47, 41, 1}, {1, 1, 5}}) {
            const Geometry grid = gridOf(size, {0.7, 1.1, 2.5});
            const Mask first = randomShapes(grid, 4);
            const Mask second = speckles(size, 2);
            std::vector<kernels::Label> labels(first.size());
            std::ranges::transform(first, second, labels.begin(),
                                   [](int a, int b) { return a != 0 ? 1 : 3 * b; });
            std::vector<double> longest(4);
            for (Index i = 0; i < voxelCount(size); ++i) {
                for (Index j = 0; j < i && labels[i] != 0; ++j) {
                    const double apart =
                        labels[i] == labels[j]
                            ? grid.distance(asPoint(voxelAt(size, i)), asPoint(voxelAt(size, j)))
                            : 0;
                    longest[labels[i]] = std::max(longest[labels[i]], apart);
                }
            }
            const Buffer buffer = device().upload(labels);
            const auto found = kernels::longestDiametersOf(
                device(), buffer.data<kernels::Label>(), size, grid.spacing,
                kernels::extentsOf(
                    device(), {{buffer.data(), PixelType::UInt32, voxelCount(size)}, size, 3}));
            for (int label = 1; label <= 3; ++label) {
                COMPARE_NEAR(found[label].length, longest[label], 1e-12);
                COMPARE_NEAR(grid.distance(found[label].ends[0], found[label].ends[1]),
                             longest[label], 1e-12);
            }
        }
    }
};

TEST_SUITE(GrowTest)
#include "grow_test.moc"
