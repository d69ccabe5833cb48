#include "engine/graph/evaluator.h"
#include "engine/tasks/task.h"
#include "kernels/distance/distance.h"
#include "kernels/gaussian/gaussian.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// The bits of a smoothed volume, and of a signed distance map and its nearest voxels.
std::vector<std::uint32_t> bitsOn(const Device& device, const Size3& size, const Vec3& spacing) {
    const Index count = voxelCount(size);
    const Buffer values = device.upload(noise(count, 5));
    const Buffer mask = device.upload(blobs(size, 6));
    const Buffer outputs = device.allocate<float>(5 * count);
    auto* sites = outputs.data<std::int32_t>() + 2 * count;
    kernels::gaussian(device, values.data<float>(), size, spacing, 9, outputs.data<float>());
    kernels::distanceTransform(
        device, mask.data<std::uint8_t>(), size, spacing, {.isSigned = true},
        {outputs.data<float>() + count, {sites, sites + count, sites + 2 * count}});
    return device.download<std::uint32_t>(outputs);
}

Document organ() {
    return {.pipeline = taskNamed("distance").pipeline,
            .items = Items({{.sources = {sampleSource("organ")}}})};
}

} // namespace

/// What only a card can show.
class CardTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void budgetsByWhatIsFree() {
        constexpr Index taken = Index{2} << 30;
        const Index before = Device::cuda().memoryBytes();
        const Buffer held = device().zeroedBytes(taken);
        device().finish();
        QCOMPARE_LT(Device::cuda().memoryBytes(), before - taken / 2);
    }

    void givesTheSameBitsAsTheCpu_data() {
        QTest::addColumn<Size3>("size");
        QTest::addColumn<Vec3>("spacing");
        QTest::newRow("narrow keys") << Size3{131, 150, 97} << Vec3{0.7, 0.7, 2.5};
        QTest::newRow("wide keys in z") << Size3{70, 65, 600} << Vec3{0.976562, 0.976562, 2};
        QTest::newRow("wide keys") << Size3{90, 520, 40} << Vec3{0.31, 0.977, 1.837291};
        QTest::newRow("picture") << Size3{1100, 2100, 1} << Vec3{1, 1, 1};
    }

    void givesTheSameBitsAsTheCpu() {
        QFETCH(const Size3, size);
        QFETCH(const Vec3, spacing);
        const std::vector<std::uint32_t> expected = bitsOn(Device(), size, spacing);
        QVERIFY(bitsOn(device(), size, spacing) == expected);
        for (const Index kibibytes : {64, 2}) {
            const Device smaller = Device::cuda(0, {.sharedMemoryBytes = kibibytes << 10});
            QVERIFY(bitsOn(smaller, size, spacing) == expected);
        }
    }

    void remembersTheMostThatItHeld() {
        const Device card = Device::cuda();
        const Buffer kept = card.allocateBytes(1000);
        card.allocateBytes(5000);
        card.allocateBytes(200);
        QCOMPARE(card.bytesOnCard(), 1000);
        QCOMPARE(card.peakBytesOnCard(), 6000);
    }

    void runsATaskAsTheCpuDoes() {
        Cache cpuCache({});
        Cache cardCache({});
        Evaluator onCpu(organ(), cpuCache, Device());
        Evaluator onCard(organ(), cardCache, device());
        const Image distance = onCard.image("distance.distance", 0);
        QVERIFY(!distance.channels[0]->onHost());
        QVERIFY(valuesOf<float>(distance) == valuesOf<float>(onCpu.image("distance.distance", 0)));
    }

    void measuresInSlabsWhenTheMapDoesNotFit() {
        const Geometry grid = gridOf({200, 150, 97}, {0.7, 0.7, 2.5});
        const std::vector images{imageOf(grid, blobs(grid.size, 6))};
        Steps onCpu(Device(), images);
        Steps onSmallCard(Device::cuda(0, {.memoryBytes = 4 * voxelCount(grid.size)}), images);
        for (Steps* steps : {&onCpu, &onSmallCard}) {
            steps->asMasks().add("distance", {"signed=true"});
        }
        QVERIFY(onSmallCard.values("distance.distance") == onCpu.values("distance.distance"));
        VERIFY_CONTAINS(onSmallCard.notices(), "in slabs");
        QVERIFY(!onSmallCard.notices().contains("the CPU is used"));
    }

    void movesToTheCpuWhenTheCardIsFull() {
        Cache cpuCache({});
        Cache cardCache({});
        Evaluator onCpu(organ(), cpuCache, Device());
        Evaluator onSmallCard(organ(), cardCache, Device::cuda(0, {.memoryBytes = 30 << 20}));
        QVERIFY(valuesOf<float>(onSmallCard.image("distance.distance", 0)) ==
                valuesOf<float>(onCpu.image("distance.distance", 0)));
        QVERIFY(onSmallCard.fellBackToCpu());
        VERIFY_CONTAINS(QString::fromStdString(onSmallCard.notices().at(0)), "the CPU is used");
    }
};

TEST_SUITE(CardTest)
#include "card_test.moc"
