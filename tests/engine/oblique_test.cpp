#include "engine/annotations/strokes.h"
#include "engine/display/planes.h"
#include "engine/objects/angles.h"
#include "engine/ops/classify/strokes.h"
#include "tests/support/masks.h"
#include "tests/support/steps.h"

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class ObliqueTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({60, 56, 30}, {0.8, 1, 2});
    const Vec3 middle_{30.2, 27.7, 14.4};
    const std::vector<Vec3> normals_{normalised({0.3, -0.5, 0.8}), normalised({0.9, 0.3, 0.1}),
                                     normalised({0.2, -0.95, 0.1})};

    double heightOf(const Voxel& voxel, const Vec3& normal) const {
        return dot(grid_.positionOf(asPoint(voxel)) - grid_.positionOf(middle_), normal);
    }
    /// From a voxel's centre to its farthest corner, along the normal.
    double halfVoxel(const Vec3& normal) const {
        return (std::abs(normal[0]) * 0.8 + std::abs(normal[1]) + std::abs(normal[2]) * 2) / 2;
    }
    Edit circle(const Vec3& normal, double radius) const {
        return Edit{"region", "circle", {middle_}, radius / 0.8}.facing(facingOf(grid_, normal));
    }

private slots:
    void initTestCase() { openDevice(); }

    void aSectionLiftsToTheVoxelsThatItsPlaneCuts() {
        for (const Vec3& normal : normals_) {
            const Section section = sectionThrough(grid_.size, facingOf(grid_, normal), middle_);
            const Slices all = section.lifted({0, voxelCount(section.size())});
            const Mask cut = pixelsOf(all, grid_.size);
            for (Index i = 0; i < std::ssize(cut); ++i) {
                const Voxel voxel = voxelAt(grid_.size, i);
                const double beyond = std::abs(heightOf(voxel, normal)) - halfVoxel(normal);
                QVERIFY(cut[i] != 0 ? beyond < 0.01 : beyond > -0.01);
                QCOMPARE(section.cuts(voxel), cut[i] != 0);
            }
            const Runs disc = section.of(
                slicesIn(valuesOf<std::uint8_t>(ballMask(grid_, grid_.centre(), 15)), grid_.size));
            QCOMPARE_GT(kernels::areaOf(disc), 200);
            QCOMPARE(section.of(section.lifted(disc)), disc);
        }
    }

    void flatBrushesStayInTheirPlane() {
        for (const Vec3& normal : normals_) {
            const Facing facing = facingOf(grid_, normal);
            Mask painted = pixelsOf(brushStroke(grid_, middle_, middle_, 9, facing), grid_.size);
            for (const auto& [voxel, number] : paintedVoxels(
                     {grid_, {Edit{"", "class-1", {middle_}, 9 / 0.8}.facing(facing)}}, grid_)) {
                painted[voxel] += 2;
            }
            for (Index i = 0; i < std::ssize(painted); ++i) {
                const Voxel voxel = voxelAt(grid_.size, i);
                const double height = std::abs(heightOf(voxel, normal));
                const double apart = grid_.distance(asPoint(voxel), middle_);
                QVERIFY(painted[i] == 0 || (height < halfVoxel(normal) + 0.01 && apart < 11));
                QVERIFY(painted[i] == 3 || height > 0.1 || apart > 8);
            }
        }
    }

    void aRegionHasTheAreaAndTheValuesOfItsPlane() {
        for (const Vec3& normal : normals_) {
            std::vector<float> heights(voxelCount(grid_.size));
            for (Index i = 0; i < std::ssize(heights); ++i) {
                heights[i] = static_cast<float>(100 + heightOf(voxelAt(grid_.size, i), normal));
            }
            Steps steps(device(), {imageOf(grid_, heights)});
            steps.add("region").edit(circle(normal, 14));
            COMPARE_NEAR(steps.column("area").at(0) / (std::numbers::pi * 196), 1, 0.025);
            COMPARE_NEAR(steps.column("mean").at(0), 100, 0.1);
            QCOMPARE_LT(steps.column("max").at(0), 101.01);
            for (const Vec3& corner : firstLineOf(steps.value("region.objects"))) {
                COMPARE_NEAR(grid_.distance(corner, middle_), 14, 0.01);
                COMPARE_NEAR(dot(grid_.positionOf(corner) - grid_.positionOf(middle_), normal), 0,
                             1e-6);
            }

            steps.set("region.through=true");
            const Mask cylinder = valuesOf<std::uint8_t>(maskWhere(grid_, [&](const Vec3& at) {
                return length(cross(at - grid_.positionOf(middle_), normal)) < 14;
            }));
            COMPARE_NEAR(steps.column("voxels").at(0), std::ranges::count(cylinder, 1), 5);
        }
    }

    void handWorkKeepsItsPlaneOnAnotherGrid() {
        Geometry other = gridOf({40, 40, 40}, {1.5, 1.5, 1.5});
        other.axes = {{{0, 1, 0}, {0, 0, -1}, {-1, 0, 0}}};
        for (const Vec3& normal : normals_) {
            const Vec3 carried =
                carriedOver(circle(normal, 5), grid_, other).facing().normalIn(other);
            COMPARE_NEAR(std::abs(dot(carried, normal)), 1, 1e-12);
        }
    }

    void planesAlongALineHoldIt() {
        for (const Vec3& line : normals_) {
            std::vector<double> cosines;
            for (int plane = 0; const Vec3& normal : normalsAlong(grid_, line * 7)) {
                const PlaneAxes axes = axesOf(grid_, static_cast<Plane>(plane++), normal);
                COMPARE_NEAR(dot(cross(axes.right, axes.up), normal), 1, 1e-12);
                cosines.push_back(std::abs(dot(normal, line)));
            }
            std::ranges::sort(cosines);
            COMPARE_NEAR(cosines[1], 0, 1e-12);
            COMPARE_NEAR(cosines[2], 1, 1e-12);
        }
        QCOMPARE(sideLetters(normalised({-0.5, 0.1, 0.8})), "SR");
    }

    void anglesAreThoseInSpace() {
        COMPARE_NEAR(degreesOf({Vec3{10, 0, 0}, Vec3{}, Vec3{10, 0, 4}}, grid_), 45, 1e-12);
    }
};

TEST_SUITE(ObliqueTest)
#include "oblique_test.moc"
