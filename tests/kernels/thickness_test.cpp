#include "kernels/distance/distance.h"
#include "kernels/distance/weights.h"
#include "kernels/thickness/thickness.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

std::vector<double> thicknessByDefinition(const Mask& mask, const Geometry& grid,
                                          std::uint8_t kind) {
    std::vector<Vec3> positions;
    positions.reserve(mask.size());
    for (Index i = 0; i < std::ssize(mask); ++i) {
        positions.push_back(grid.positionOf(asPoint(voxelAt(grid.size, i))));
    }
    const auto square = [&](std::size_t a, std::size_t b) {
        return dot(positions[a] - positions[b], positions[a] - positions[b]);
    };
    std::vector<double> thickness(mask.size());
    for (std::size_t centre = 0; centre < mask.size(); ++centre) {
        double limit = mask[centre] == kind ? infinity : 0;
        for (std::size_t i = 0; i < mask.size() && limit > 0; ++i) {
            limit = mask[i] == kind ? limit : std::min(limit, square(centre, i));
        }
        for (std::size_t i = 0; i < mask.size() && limit > 0; ++i) {
            if (square(centre, i) < limit * (1 - 1e-12)) {
                thickness[i] = std::max(thickness[i], 2 * std::sqrt(limit));
            }
        }
    }
    return thickness;
}

/// Paints every sphere of the distance transform whole, which is quick enough for larger shapes.
std::vector<float> thicknessByPainting(const Image& mask) {
    const Size3& size = mask.geometry.size;
    const auto weights = kernels::distance::integerWeights(size, mask.geometry.spacing).perAxis;
    std::vector<float> radii(voxelCount(size));
    std::vector<std::int64_t> keys(radii.size());
    kernels::distanceTransform({}, valuesOf<std::uint8_t>(mask).data(), size, mask.geometry.spacing,
                               {}, {.distance = radii.data(), .keys = keys.data()});
    std::vector<float> thickness(radii.size());
    for (Index i = 0; i < std::ssize(keys); ++i) {
        const Voxel centre = voxelAt(size, i);
        const float diameter = 2 * radii[i];
        const auto along = [&](int axis, std::int64_t room, const auto& visit) {
            const auto left = [&](Index at) {
                return room - weights[axis] * (at - centre[axis]) * (at - centre[axis]);
            };
            for (Index at = centre[axis]; at >= 0 && left(at) > 0; --at) {
                visit(at, left(at));
            }
            for (Index at = centre[axis] + 1; at < size[axis] && left(at) > 0; ++at) {
                visit(at, left(at));
            }
        };
        along(2, keys[i], [&](Index z, std::int64_t inSlice) {
            along(1, inSlice, [&](Index y, std::int64_t inRow) {
                float* row = &thickness[linearIndex(size, {0, y, z})];
                along(0, inRow,
                      [&](Index x, std::int64_t) { row[x] = std::max(row[x], diameter); });
            });
        });
    }
    return thickness;
}

} // namespace

class ThicknessTest : public DeviceSuite {
    Q_OBJECT

    std::vector<float> thicknessOf(const Image& mask, bool invert = false) const {
        const Geometry& grid = mask.geometry;
        const Buffer output = device().allocate<float>(voxelCount(grid.size));
        kernels::localThickness(device(),
                                static_cast<const std::uint8_t*>(mask.pixels(device()).data),
                                grid.size, grid.spacing, invert, output.data<float>());
        return device().download<float>(output);
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsTheDefinition() {
        unsigned seed = 0;
        for (const Geometry& grid :
             {gridOf({17, 14, 11}), gridOf({21, 18, 7}, {0.7, 0.7, 2.5}),
              gridOf({19, 13, 9}, {0.683594, 0.977, 1.25}), gridOf({53, 47, 1}, {1, 1.000001, 1}),
              gridOf({40, 3, 20}, {0.2, 7, 0.2}), gridOf({300, 1, 1})}) {
            for (const bool invert : {false, true}) {
                const Mask mask = randomShapes(grid, ++seed);
                QCOMPARE_LE(largestRelativeError(thicknessOf(imageOf(grid, mask), invert),
                                                 thicknessByDefinition(mask, grid, invert ? 0 : 1)),
                            float32Rounding);
            }
        }
    }

    /// Shapes that span many tiles, with spheres that tie, nearly tie, or are cut by the border.
    void thickShapesEqualEverySpherePainted() {
        unsigned seed = 0;
        for (const Geometry& grid : {gridOf({131, 44, 24}), gridOf({290, 131, 1}, {1, 1.5, 1}),
                                     gridOf({45, 70, 25}, {0.683594, 0.977, 1.25})}) {
            const Vec3 middle = grid.positionOf(asPoint(grid.size) * 0.5);
            const double half = std::min(middle[0], middle[1]);
            const auto within = [&](double share, auto lengthOf) {
                return maskWhere(
                    grid, [&](const Vec3& at) { return lengthOf(at - middle) < share * half; });
            };
            for (const Image& mask :
                 {within(0.7, [](const Vec3& at) { return std::abs(at[1]); }),
                  within(
                      0.7,
                      [](const Vec3& at) { return std::abs(at[1] + 0.1 * at[0] + 0.3 * at[2]); }),
                  within(0.7, [](const Vec3& at) { return std::abs(at[1]) + 0.07 * at[0]; }),
                  within(0.9, [](const Vec3& at) { return length({at[0] / 2, at[1], at[2]}); }),
                  imageOf(grid, randomMask(grid.size, 0.0005, ++seed)),
                  imageOf(grid, randomShapes(grid, ++seed))}) {
                QCOMPARE(thicknessOf(mask), thicknessByPainting(mask));
            }
        }
    }

    void slabsRoundUpToEvenVoxels() {
        const Geometry grid = gridOf({9, 8, 12}, {1, 1, 3});
        for (int voxels = 1; voxels <= 6; ++voxels) {
            const std::vector<float> map = thicknessOf(maskWhere(
                grid, [&](const Vec3& at) { return at[2] > 5 && at[2] < 5 + 3 * voxels; }));
            QCOMPARE(std::ranges::count(map, 3.0F * static_cast<float>(voxels + voxels % 2)),
                     72 * voxels);
            QCOMPARE(std::ranges::count(map, 0.0F), 72 * (12 - voxels));
        }
    }

    void aRodAndABallHaveTheirDiametersThroughout() {
        const Geometry grid = gridOf({70, 70, 24}, {0.5, 0.5, 1.5});
        const Image rod = maskWhere(
            grid, [](const Vec3& at) { return std::hypot(at[0] - 17, at[2] - 18) < 7.5; });
        for (const auto& [shape, diameter] :
             {std::pair{rod, 15.0F}, {ballMask(grid, {17, 17, 18}, 14.999), 30.0F}}) {
            const Mask mask = valuesOf<std::uint8_t>(shape);
            QCOMPARE(std::ranges::count(thicknessOf(shape), diameter), std::ranges::count(mask, 1));
        }
    }

    void isInfiniteOrZeroWithNoOtherKind() {
        const Image full = imageOf(gridOf({5, 4, 3}), Mask(60, 1));
        QCOMPARE(thicknessOf(full), std::vector<float>(60, INFINITY));
        QCOMPARE(thicknessOf(full, true), std::vector<float>(60, 0));
    }
};

TEST_SUITE(ThicknessTest)
#include "thickness_test.moc"
