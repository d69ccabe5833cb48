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
