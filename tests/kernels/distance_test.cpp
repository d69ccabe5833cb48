#include "kernels/distance/distance.h"

#include "engine/io/image_file.h"
#include "kernels/distance/weights.h"
#include "kernels/runtime/error.h"
#include "tests/support/testing.h"
#include "tests/support/vector_targets.h"

#include <QJsonArray>

#include <random>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

struct Transformed {
    std::vector<float> distance;
    /// Linear indices, or -1.
    std::vector<Index> nearest;
};

/// With `slabBytes` it goes in slabs, from and to the host.
Transformed transform(const Device& device, const Mask& mask, const Size3& size,
                      const Vec3& spacing, const kernels::DistanceOptions& options = {},
                      Index slabBytes = 0) {
    const Device holder = slabBytes > 0 ? Device() : device;
    const Index count = voxelCount(size);
    const Buffer input = holder.upload(mask);
    const auto distancesWith = [&](const std::array<int*, 3>& nearest) {
        const Buffer distance = holder.upload(std::vector<float>(count, std::nanf("")));
        const kernels::DistanceOutputs outputs{distance.data<float>(), nearest};
        if (slabBytes > 0) {
            kernels::distanceTransformInSlabs(device, mask.data(), size, spacing, options, outputs,
                                              slabBytes);
        } else {
            kernels::distanceTransform(device, input.data<std::uint8_t>(), size, spacing, options,
                                       outputs);
        }
        return holder.download<float>(distance);
    };
    std::array<Buffer, 3> sites;
    std::ranges::generate(sites, [&] { return holder.upload(std::vector<int>(count, -7)); });
    Transformed result{
        distancesWith({sites[0].data<int>(), sites[1].data<int>(), sites[2].data<int>()}),
        std::vector<Index>(count)};
    // Both devices have another method for distances alone.
    if (distancesWith({}) != result.distance) {
        QTest::qFail("The distances change when the nearest voxels are left out.", __FILE__,
                     __LINE__);
    }
    const auto x = holder.download<int>(sites[0]);
    const auto y = holder.download<int>(sites[1]);
    const auto z = holder.download<int>(sites[2]);
    for (Index i = 0; i < count; ++i) {
        const Voxel site{x[i], y[i], z[i]};
        result.nearest[i] = site == Voxel{-1, -1, -1} ? -1 : linearIndex(size, site);
    }
    return result;
}

double squaredSeparation(const Voxel& a, const Voxel& b, const Vec3& spacing) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const double step = static_cast<double>(a[axis] - b[axis]) * spacing[axis];
        sum += step * step;
    }
    return sum;
}

struct BruteForce {
    std::vector<double> distance;
    std::vector<Index> nearest;
};

/// Straight from the definition.
BruteForce bruteForce(const Mask& mask, const Size3& size, const Vec3& spacing,
                      const kernels::DistanceOptions& options = {}) {
    const auto isInside = [&](Index i) { return (mask[i] != 0) != options.invert; };
    std::array<std::vector<Voxel>, 2> voxelsBySide;
    for (Index i = 0; i < std::ssize(mask); ++i) {
        voxelsBySide.at(isInside(i) ? 1 : 0).push_back(voxelAt(size, i));
    }
    BruteForce result;
    for (Index i = 0; i < std::ssize(mask); ++i) {
        double best = 0;
        Index site = i;
        if (isInside(i) || options.isSigned) {
            best = infinity;
            site = -1;
            const Voxel here = voxelAt(size, i);
            for (const Voxel& other : voxelsBySide.at(isInside(i) ? 0 : 1)) {
                if (const double squared = squaredSeparation(here, other, spacing);
                    squared < best) {
                    best = squared;
                    site = linearIndex(size, other);
                }
            }
        }
        result.distance.push_back(std::sqrt(best) * (options.isSigned && isInside(i) ? -1 : 1));
        result.nearest.push_back(site);
    }
    return result;
}

std::vector<double> lengthsToSites(const Transformed& result, const Size3& size,
                                   const Vec3& spacing) {
    std::vector<double> lengths;
    for (Index i = 0; i < voxelCount(size); ++i) {
        const Index site = result.nearest[i];
        const double squared =
            site < 0 ? infinity : squaredSeparation(voxelAt(size, i), voxelAt(size, site), spacing);
        lengths.push_back(std::copysign(std::sqrt(squared), result.distance[i]));
    }
    return lengths;
}

struct RandomCase {
    Size3 size;
    Mask mask;
    kernels::DistanceOptions options;
};

RandomCase randomCase(unsigned seed) {
    std::mt19937 random(seed);
    Size3 size{1 + static_cast<Index>(random() % 100), 1 + static_cast<Index>(random() % 9),
               1 + static_cast<Index>(random() % 4)};
    std::ranges::shuffle(size, random);
    const double share = std::array{0.002, 0.03, 0.3, 0.9}.at(random() % 4);
    return {size, randomMask(size, share, seed), {random() % 2 == 0, random() % 2 == 0}};
}

} // namespace

class DistanceTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void givesTheKnownAnswerForFourPixels() {
        const auto result = transform(device(), {1, 1, 1, 0}, {2, 2, 1}, {0.5, 0.5, 1});
        QCOMPARE(result.distance, (std::vector<float>{std::sqrt(0.5F), 0.5, 0.5, 0}));
    }

    // With these spacings brute force is exact in doubles, so ties are true ties.
    void breaksTiesTowardsTheLowestIndex() {
        const std::array<Vec3, 3> spacings{{{1, 1, 1}, {0.5, 0.5, 1.5}, {35, 1, 2}}};
        for (unsigned seed = 0; seed < 90; ++seed) {
            const auto [size, mask, options] = randomCase(seed);
            const Vec3& spacing = spacings.at(seed % 3);
            const Transformed result = transform(device(), mask, size, spacing, options);
            const BruteForce expected = bruteForce(mask, size, spacing, options);
            QCOMPARE_LE(largestRelativeError(result.distance, expected.distance), float32Rounding);
            QVERIFY2(result.nearest == expected.nearest, qPrintable(QString::number(seed)));
        }
    }

    void equalsBruteForceForAnySpacing() {
        for (unsigned seed = 100; seed < 190; ++seed) {
            const auto [size, mask, options] = randomCase(seed);
            const std::vector<float> draws = noise(3, seed);
            const auto draw = [&](int i) { return 0.1 * std::pow(35.0, draws[i]); };
            const Vec3 spacing{draw(0), draw(seed % 2 == 0 ? 0 : 1), draw(2)};
            const Transformed result = transform(device(), mask, size, spacing, options);
            QCOMPARE_LE(largestRelativeError(result.distance,
                                             bruteForce(mask, size, spacing, options).distance),
                        float32Rounding);
            QCOMPARE_LE(
                largestRelativeError(result.distance, lengthsToSites(result, size, spacing)),
                float32Rounding);
        }
    }

    void keysAreTheExactSquares() {
        const std::array<Vec3, 3> spacings{
            {{1, 1, 1}, {0.7, 0.7, 2.5}, {0.683594, 0.683594, 1.25}}};
        for (unsigned seed = 300; seed < 345; ++seed) {
            const auto [size, mask, options] = randomCase(seed);
            const Vec3& spacing = spacings.at(seed % 3);
            const auto weights = kernels::distance::integerWeights(size, spacing).perAxis;
            const Buffer input = device().upload(mask);
            const Buffer distances = device().allocate<float>(voxelCount(size));
            const Buffer keys = device().allocate<Index>(voxelCount(size));
            kernels::distanceTransform(
                device(), input.data<std::uint8_t>(), size, spacing, options,
                {.distance = distances.data<float>(), .keys = keys.data<Index>()});
            std::vector<Index> expected = bruteForce(mask, size, spacing, options).nearest;
            for (Index i = 0; Index& own : expected) {
                const Voxel from = voxelAt(size, i++);
                const Voxel to = voxelAt(size, own);
                const Voxel step{from[0] - to[0], from[1] - to[1], from[2] - to[2]};
                own = own < 0 ? std::numeric_limits<Index>::max()
                              : weights[0] * step[0] * step[0] + weights[1] * step[1] * step[1] +
                                    weights[2] * step[2] * step[2];
            }
            QVERIFY2(device().download<Index>(keys) == expected, qPrintable(QString::number(seed)));
        }
    }

    void givesTheSameInSlabs() {
        for (unsigned seed = 200; seed < 240; ++seed) {
            const auto [size, mask, options] = randomCase(seed);
            const Vec3 spacing = seed % 2 == 0 ? Vec3{0.7, 0.7, 2.5} : Vec3{0.31, 0.977, 1.837291};
            const Transformed whole = transform(device(), mask, size, spacing, options);
            for (const Index bytesEach : {1, 5, 14}) {
                const Transformed inSlabs =
                    transform(device(), mask, size, spacing, options, bytesEach * voxelCount(size));
                QVERIFY(inSlabs.distance == whole.distance);
                QVERIFY(inSlabs.nearest == whole.nearest);
            }
        }
    }

    void equalsBruteForceOnExtremeShapes_data() {
        QTest::addColumn<Size3>("size");
        QTest::addColumn<Vec3>("spacing");
        QTest::newRow("one voxel") << Size3{1, 1, 1} << Vec3{1, 1, 1};
        QTest::newRow("row") << Size3{2500, 1, 1} << Vec3{0.3, 1, 1};
        QTest::newRow("column") << Size3{1, 2500, 1} << Vec3{1, 0.3, 1};
        QTest::newRow("pillar") << Size3{1, 1, 65536} << Vec3{1, 1, 0.3};
        QTest::newRow("sagittal slice") << Size3{1, 300, 200} << Vec3{1, 0.7, 2.5};
        QTest::newRow("1200x1200") << Size3{1200, 1200, 1} << Vec3{1, 1, 1};
        QTest::newRow("65536x2") << Size3{65536, 2, 1} << Vec3{1, 1, 1};
        QTest::newRow("65536x2, 35:1") << Size3{65536, 2, 1} << Vec3{3.5000137, 0.1, 1};
        QTest::newRow("2x65536") << Size3{2, 65536, 1} << Vec3{0.9765625, 0.7, 1};
        QTest::newRow("3x2x20000") << Size3{3, 2, 20000} << Vec3{0.31, 0.977, 1.837291};
        QTest::newRow("tall CT") << Size3{35, 1024, 3} << Vec3{0.683594, 0.683594, 1.25};
        QTest::newRow("long CT") << Size3{7, 5, 601} << Vec3{0.683594, 0.683594, 1.25};
        QTest::newRow("long CT of thick slices")
            << Size3{7, 5, 1000} << Vec3{0.683594, 0.683594, 5};
        QTest::newRow("35:1 volume") << Size3{150, 140, 70} << Vec3{0.2, 0.2, 7};
    }

    void equalsBruteForceOnExtremeShapes() {
        QFETCH(const Size3, size);
        QFETCH(const Vec3, spacing);
        const Index count = voxelCount(size);
        const double share = 6.0 / static_cast<double>(count);
        std::vector<Mask> masks{randomMask(size, share, 1), Mask(count, 1), Mask(count, 255)};
        masks[1].front() = 0;
        masks[2].back() = 0;
        for (const Mask& mask : masks) {
            const Transformed result = transform(device(), mask, size, spacing);
            QCOMPARE_LE(
                largestRelativeError(result.distance, bruteForce(mask, size, spacing).distance),
                float32Rounding);
            QCOMPARE_LE(
                largestRelativeError(result.distance, lengthsToSites(result, size, spacing)),
                float32Rounding);
        }
    }

    void equalsBruteForceAtAnyDepthWithEveryKindOfVector() {
        const Size3 size{45, 210, 75};
        for (const Vec3& spacing : {Vec3{1, 1, 1}, Vec3{0.683594, 0.683594, 1.25}}) {
            // In a ball, many sites are equally near to the middle.
            Mask ball(voxelCount(size));
            for (Index i = 0; i < std::ssize(ball); ++i) {
                const double squared =
                    squaredSeparation(voxelAt(size, i), {22, 100, 37}, {1, 1, 1});
                ball[i] = squared == 65 * 65 ? 0 : 1;
            }
            for (const Mask& mask : {ball, randomMask(size, 1e-4, 2)}) {
                const std::vector<double> expected = bruteForce(mask, size, spacing).distance;
                withEachKindOfVector(device(), [&] {
                    QCOMPARE_LE(largestRelativeError(
                                    transform(device(), mask, size, spacing).distance, expected),
                                float32Rounding);
                });
            }
        }
    }

    void equalsScipy_data() {
        QTest::addColumn<QString>("name");
        for (const auto name : referenceAnswers()["distance"].toArray()) {
            QTest::newRow(qPrintable(name.toString())) << name.toString();
        }
    }

    void equalsScipy() {
        QFETCH(const QString, name);
        const Image mask = io::readImage(referencePath(name.toStdString() + " mask.nrrd")).image;
        const Image scipy =
            io::readImage(referencePath(name.toStdString() + " distance.nrrd")).image;
        const Transformed result = transform(device(), valuesOf<std::uint8_t>(mask),
                                             mask.geometry.size, mask.geometry.spacing);
        QCOMPARE_LE(largestRelativeError(result.distance, valuesOf<double>(scipy)),
                    float32Rounding);
    }

    void isInfiniteWithoutBackground() {
        constexpr float far = std::numeric_limits<float>::infinity();
        for (const Size3 size : {Size3{40, 35, 1}, Size3{5, 40, 35}}) {
            const Index count = voxelCount(size);
            const Mask full(count, 1);
            const Transformed result = transform(device(), full, size, {1, 2, 3.0711});
            QCOMPARE(result.distance, std::vector<float>(count, far));
            QCOMPARE(result.nearest, std::vector<Index>(count, -1));
            QCOMPARE(transform(device(), full, size, {1, 1, 1}, {.isSigned = true}).distance,
                     std::vector<float>(count, -far));
        }
    }

    void isZeroWithoutForeground() {
        const Mask empty(std::size_t{40} * 35 * 3, 0);
        const Transformed result = transform(device(), empty, {40, 35, 3}, {1, 1, 1});
        QCOMPARE(result.distance, std::vector<float>(empty.size(), 0));
        QCOMPARE(result.nearest.back(), std::ssize(empty) - 1);
    }

    void measuresWholeVoxelsExactly() {
        Mask mask(std::size_t{3} * 3 * 9, 1);
        mask[0] = 0;
        QCOMPARE(double{transform(device(), mask, {3, 3, 9}, {0.7, 0.7, 2.5}).distance[18]}, 5.0);
    }

    void refusesAnImpossibleSpacing() {
        const Mask mask(4, 1);
        VERIFY_CONTAINS(errorOf([&] { transform(device(), mask, {2, 2, 1}, {0, 1, 1}); }),
                        "spacing");
        VERIFY_CONTAINS(errorOf([&] { transform(device(), mask, {2, 2, 1}, {1e-9, 1e9, 1}); }),
                        "too uneven");
    }

    void stopsWhenCancelled() {
        int checkpoints = 0;
        const Device watched = device().watchedBy([&](double /*share*/) {
            if (++checkpoints == 2) {
                throw Cancelled();
            }
        });
        const Size3 size{64, 64, 64};
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 transform(watched, randomMask(size, 0.5, 1), size, {1, 1, 1}));
        QCOMPARE(checkpoints, 2);
    }
};

TEST_SUITE(DistanceTest)
#include "distance_test.moc"
