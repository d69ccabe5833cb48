#include "kernels/labels/measure.h"
#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

std::vector<Label> floodedPieces(const Mask& mask, const Size3& size, bool isFull,
                                 std::uint8_t kind) {
    std::vector<Label> labels(mask.size());
    Label count = 0;
    for (Index seed = 0; seed < std::ssize(mask); ++seed) {
        if (mask[seed] != kind || labels[seed] != 0) {
            continue;
        }
        labels[seed] = ++count;
        for (std::vector waiting{seed}; !waiting.empty();) {
            const Voxel from = voxelAt(size, waiting.back());
            waiting.pop_back();
            for (int step = 0; step < 27; ++step) {
                Voxel to = voxelAt({3, 3, 3}, step);
                int moves = 0;
                bool isInside = true;
                for (int axis = 0; axis < 3; ++axis) {
                    moves += to[axis] != 1 ? 1 : 0;
                    to[axis] += from[axis] - 1;
                    isInside &= to[axis] >= 0 && to[axis] < size[axis];
                }
                const Index next = linearIndex(size, to);
                if (isInside && (isFull || moves == 1) && mask[next] == kind && labels[next] == 0) {
                    labels[next] = count;
                    waiting.push_back(next);
                }
            }
        }
    }
    return labels;
}

} // namespace

class ComponentsTest : public DeviceSuite {
    Q_OBJECT

    Spread spreadOf(const std::vector<double>& values) const {
        const Index count = std::ssize(values);
        const Buffer mask = device().upload(Mask(count, 1));
        const Buffer uploaded = device().upload(values);
        return spreadsOf(device(), {{mask.data(), PixelType::UInt8, count}, {1, count, 1}, 1},
                         {uploaded.data(), PixelType::Float64, count})
            .at(1);
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalAFloodFill() {
        unsigned seed = 0;
        for (const Size3& size : {Size3{1, 1, 1},
                                  {64, 23, 9},
                                  {33, 17, 12},
                                  {97, 120, 1},
                                  {4000, 1, 1},
                                  {1, 300, 5},
                                  {31, 2, 70},
                                  {132, 1, 40}}) {
            for (const double background : {0.0, 0.1, 0.45, 0.7, 0.9}) {
                const Mask mask = randomMask(size, background, ++seed);
                const Buffer input = device().upload(mask);
                const Buffer labels = device().allocate<Label>(voxelCount(size));
                for (int variant = 0; variant < 4; ++variant) {
                    const bool isFull = variant % 2 == 1;
                    const Label count =
                        labelComponents(device(), input.data<std::uint8_t>(), size,
                                        isFull ? Connectivity::Full : Connectivity::Face,
                                        variant < 2, labels.data<Label>());
                    const std::vector<Label> expected =
                        floodedPieces(mask, size, isFull, variant / 2);
                    QVERIFY2(device().download<Label>(labels) == expected,
                             qPrintable(QString("seed %1, variant %2").arg(seed).arg(variant)));
                    QCOMPARE(count, std::ranges::max(expected));
                }
            }
        }
    }

    void refusesTooManyVoxelsAtOnce() {
        VERIFY_CONTAINS(errorOf([&] {
                            labelComponents(device(), nullptr, {2048, 2048, 1024},
                                            Connectivity::Face, false, nullptr);
                        }),
                        "fewer than 2^32 voxels");
    }

    void spreadsHoldAtAnyScale() {
        for (const auto& [offset, scale] :
             {std::pair{0.0, 1.0}, {1e12, 1.0}, {0, 1e-200}, {-1e300, 1e299}}) {
            const Spread spread =
                spreadOf({offset + scale, NAN, offset + 2 * scale, infinity, offset + 6 * scale});
            COMPARE_NEAR((spread.mean - offset) / scale, 3, 1e-8);
            COMPARE_NEAR(spread.deviation / scale, std::sqrt(7.0), 1e-8);
            QCOMPARE(spread.minimum, offset + scale);
            QCOMPARE(spread.maximum, offset + 6 * scale);
        }
        QCOMPARE(spreadOf({1e30, 1e30}).deviation, 0.0);
        QCOMPARE(spreadOf({-5}).mean, -5.0);
        QVERIFY(std::isnan(spreadOf({-5}).deviation) && std::isnan(spreadOf({NAN}).mean));
    }
};

TEST_SUITE(ComponentsTest)
#include "components_test.moc"
