#include "engine/data/labels.h"
#include "kernels/mesh/mesh.h"
#include "kernels/runtime/parallel.h"
#include "tests/support/steps.h"

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace mesh_test {
namespace {

struct Made {
    std::vector<kernels::MeshVertex> vertices;
    std::vector<kernels::Triangle> triangles;
    std::vector<kernels::MeshPart> parts;
    Vec3 spacing;

    Made(const Device& device, const Image& labels, bool isSmooth = true)
        : spacing(labels.geometry.spacing) {
        const kernels::Mesh mesh = kernels::meshOf(device, labels.pixels(device),
                                                   labels.geometry.size, {spacing, isSmooth})
                                       .value_or(kernels::Mesh());
        if (mesh.vertices) {
            vertices = device.download<kernels::MeshVertex>(mesh.vertices);
            triangles = device.download<kernels::Triangle>(mesh.triangles);
        }
        parts = mesh.parts;
    }

    Vec3 positionOf(std::size_t vertex) const {
        const auto [x, y, z] = vertices[vertex].place;
        return {x * spacing[0], y * spacing[1], z * spacing[2]};
    }

    /// Its volume and its area.
    std::pair<double, double> sizeOf(kernels::Label label) const {
        std::pair<double, double> sums;
        for (const auto& [a, b, c] : triangles) {
            if (vertices[a].label == label) {
                sums.first += dot(positionOf(a), cross(positionOf(b), positionOf(c))) / 6;
                sums.second +=
                    length(cross(positionOf(b) - positionOf(a), positionOf(c) - positionOf(a))) / 2;
            }
        }
        return sums;
    }

    /// Whether each edge is run along once in each direction, within one label.
    bool isClosed() const {
        std::map<std::pair<std::uint32_t, std::uint32_t>, int> edges;
        for (const kernels::Triangle& corners : triangles) {
            for (int i = 0; i < 3; ++i) {
                ++edges[{corners[i], corners[(i + 1) % 3]}];
            }
        }
        return !edges.empty() && std::ranges::all_of(edges, [&](const auto& entry) {
            const auto [from, to] = entry.first;
            return entry.second == 1 && edges.contains({to, from}) &&
                   vertices[from].label == vertices[to].label;
        });
    }
};

/// Patches of up to six labels, with specks among them.
Image patches(const Geometry& grid, unsigned seed) {
    const std::vector<float> field = blurredNoise(grid.size, seed);
    const std::vector<float> specks = noise(voxelCount(grid.size), seed);
    std::vector<std::uint16_t> labels(field.size());
    std::ranges::transform(field, specks, labels.begin(), [](float value, float speck) {
        return speck < 0.002F ? 60000 : static_cast<int>(value * 300) % 6 * 7;
    });
    return imageOf(grid, labels);
}

} // namespace
} // namespace mesh_test

class MeshTest : public DeviceSuite {
    Q_OBJECT

    using Made = mesh_test::Made;

private slots:
    void initTestCase() { openDevice(); }

    // Two cubes that share a face have all the ways in which their triangles could collide.
    void everyPairOfCubesIsClosed() {
        for (int axis = 0; axis < 3; ++axis) {
            constexpr Size3 size{64, 64, 64};
            Mask mask(voxelCount(size));
            for (Index pair = 0; pair < 4096; ++pair) {
                for (Index bit = 0; bit < 12; ++bit) {
                    Voxel voxel{pair % 16 * 4, pair / 16 % 16 * 4, pair / 256 * 4};
                    voxel[axis] += bit / 4;
                    voxel[(axis + 1) % 3] += bit % 2;
                    voxel[(axis + 2) % 3] += bit / 2 % 2;
                    mask[linearIndex(size, voxel)] = pair >> bit & 1;
                }
            }
            QVERIFY(Made(device(), imageOf(gridOf(size), mask), false).isClosed());
        }
    }

    void unsmoothedVerticesLieOnTheVoxelsFaces() {
        Mask mask(27);
        mask[13] = 9;
        const Made one(device(), imageOf(gridOf({3, 3, 3}), mask), false);
        QCOMPARE(one.vertices.size(), 6U);
        COMPARE_NEAR(one.sizeOf(9).first, 1.0 / 6, 1e-12);
        QCOMPARE(one.vertices[0].voxel, 13U);
    }

    void smoothingKeepsEveryLabelsVolumeAndPlace() {
        for (unsigned seed = 0; seed < 4; ++seed) {
            const Geometry grid = gridOf({37, 31, seed == 0 ? 1 : 23}, {0.7, 0.7, 0.7 + seed});
            const Image labels = mesh_test::patches(grid, seed);
            const Made made(device(), labels);
            QVERIFY(made.isClosed());
            const std::vector<Region> regions = regionsOf(labels, {});
            QCOMPARE(made.parts.size(), regions.size());
            for (std::size_t i = 0; const Region& region : regions) {
                const auto& [label, low, high] = made.parts[i++];
                QCOMPARE(label, region.segment.label);
                QCOMPARE(low, placeOf(region.low));
                QCOMPARE(high, placeOf(region.high));
                const double voxels = static_cast<double>(region.voxels) * 0.49 * grid.spacing[2];
                COMPARE_NEAR(made.sizeOf(label).first / voxels, 1, 0.02);
            }
            for (const kernels::MeshVertex& vertex : made.vertices) {
                const Vec3 own = asPoint(voxelAt(grid.size, vertex.voxel));
                QCOMPARE(labels.channels[0]->valueAt(vertex.voxel), vertex.label);
                for (int axis = 0; axis < 3; ++axis) {
                    QCOMPARE_LE(std::abs(vertex.place[axis] - own[axis]), 1);
                }
            }
        }
    }

    void aSphereHasItsAreaOnThickSlices() {
        for (const auto& [spacing, radius] : {std::pair<Vec3, double>{{1, 1, 1}, 6},
                                              {{0.7, 0.7, 2.5}, 10},
                                              {{0.8, 0.8, 5}, 15},
                                              {{0.8, 5, 0.8}, 20},
                                              {{0.5, 0.5, 5}, 20}}) {
            Size3 size{};
            std::ranges::transform(spacing, size.begin(), [across = 2 * radius](double step) {
                return across / step + 6;
            });
            const Geometry grid = gridOf(size, spacing);
            const Vec3 centre = grid.centre() + Vec3{0.13, 0.31, 0.37};
            const Made made(device(), ballMask(grid, centre, radius));
            COMPARE_NEAR(made.sizeOf(1).second / (4 * std::numbers::pi * radius * radius), 1,
                         0.025);
            double agreement = 0;
            for (std::size_t i = 0; i < made.vertices.size(); ++i) {
                const auto [x, y, z, unused] = made.vertices[i].normal;
                agreement += dot(Vec3{1.0 * x, 1.0 * y, 1.0 * z} * (1.0 / 127),
                                 normalised(made.positionOf(i) - centre));
            }
            QCOMPARE_GT(agreement / static_cast<double>(made.vertices.size()), 0.98);
        }
    }

    void thinPartsOfALargeLabelKeepTheirWidth() {
        const Geometry grid = gridOf({70, 40, 20}, {1, 1, 2});
        const Image mask = maskWhere(grid, [](const Vec3& at) {
            const bool isRod = at[0] < 66 && at[1] == 20 && at[2] == 20;
            const bool isSheet = at[0] < 66 && at[1] == 10 && at[2] > 8 && at[2] < 30;
            return length(at - Vec3{18, 20, 20}) < 16 || (at[0] > 18 && (isRod || isSheet));
        });
        const Made made(device(), mask);
        int seen = 0;
        for (const kernels::MeshVertex& vertex : made.vertices) {
            const Vec3 own = asPoint(voxelAt(grid.size, vertex.voxel));
            if (own[0] > 40 && own[0] < 60) {
                ++seen;
                const double fromMiddle = std::hypot(vertex.place[1] - own[1],
                                                     own[1] == 20 ? vertex.place[2] - own[2] : 0);
                QVERIFY(fromMiddle >= (own[1] == 20 ? 0.4 : 0.25) || own[2] == 5 || own[2] == 14);
            }
        }
        QCOMPARE(seen, 19 * (4 + 22));
    }

    void bothDevicesGiveTheSameBits() {
        const Image labels = mesh_test::patches(gridOf({150, 131, 47}, {0.6, 0.6, 2}), 7);
        const Made own(device(), labels);
        limitLaunches(1 << 10);
        const Made inParts(device(), labels);
        limitLaunches(usualLaunchVoxels);
        for (const Made& other : {inParts, Made({}, asFloat({}, labels))}) {
            QCOMPARE(own.vertices.size(), other.vertices.size());
            QVERIFY(std::ranges::equal(std::as_bytes(std::span(own.vertices)),
                                       std::as_bytes(std::span(other.vertices))));
            QVERIFY(own.triangles == other.triangles);
        }
    }

    void givesUpPastItsLimitAndRefusesOtherValues() {
        const Image mask = ballMask(gridOf({20, 20, 20}), {10, 10, 10}, 8);
        const Index vertices = std::ssize(Made(device(), mask).vertices);
        for (const Index most : {Index{10}, vertices - 1, vertices}) {
            QCOMPARE(kernels::meshOf(device(), mask.pixels(device()), {20, 20, 20},
                                     {.mostVertices = most})
                         .has_value(),
                     most == vertices);
        }
        QVERIFY(Made(device(), imageOf(gridOf({2, 2, 2}), Mask(8))).parts.empty());
        for (const float value : {0.5F, -1.0F, NAN}) {
            VERIFY_CONTAINS(errorOf([&] {
                                Made(device(),
                                     imageOf(gridOf({2, 1, 1}), std::vector{0.0F, value}));
                            }),
                            "Threshold it first");
        }
    }
};

TEST_SUITE(MeshTest)
#include "mesh_test.moc"
