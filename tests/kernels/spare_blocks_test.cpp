#include "kernels/runtime/spare_blocks.h"
#include "tests/support/testing.h"

using namespace voxcaliper;

class SpareBlocksTest : public QObject {
    Q_OBJECT

    using Blocks = std::vector<void*>;

private slots:
    void handsBackTheLatestOfASizeAndFreesTheRestOnce() {
        std::array<char, 5> at{};
        Blocks freed;
        {
            SpareBlocks spare(100, [&](void* memory) { freed.push_back(memory); });
            spare.keep(at.data(), 40);
            spare.keep(&at[1], 40);
            QCOMPARE(spare.take(39), nullptr);
            QCOMPARE(spare.take(40), &at[1]);
            spare.keep(&at[2], 101);
            QCOMPARE(freed, Blocks{&at[2]});
            spare.keep(&at[3], 30);
            spare.keep(&at[4], 31);
            QCOMPARE(freed, (Blocks{&at[2], at.data()}));
            QCOMPARE(spare.take(40), nullptr);
            QCOMPARE(spare.take(30), &at[3]);
        }
        QCOMPARE(freed, (Blocks{&at[2], at.data(), &at[4]}));
    }

    void keepsOnlySoManySmallOnes() {
        std::array<char, 1000> at{};
        int freed = 0;
        SpareBlocks spare(1 << 20, [&](void*) { ++freed; });
        for (char& block : at) {
            spare.keep(&block, 0);
        }
        QCOMPARE_GT(freed, 900);
        QCOMPARE(spare.take(0), &at.back());
    }
};

TEST_SUITE(SpareBlocksTest)
#include "spare_blocks_test.moc"
