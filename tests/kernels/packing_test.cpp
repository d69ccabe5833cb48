#include "kernels/scratch/packing.h"

#include "tests/support/testing.h"
#include "tests/support/vector_targets.h"

#include <set>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class PackingTest : public QObject {
    Q_OBJECT

    /// A voxel differs from the one before it with that chance. The values repeat after `period`.
    template <class T>
    static void checkRoundTrip(PixelType type, float chance, int period) {
        const VoxelBox whole{{}, {170, 5, 3}};
        const VoxelBox block{{3, 1, 0}, {160, 5, 3}};
        std::vector<T> values;
        for (int runs = 0; const float draw : noise(voxelCount(whole.size()), 1)) {
            runs += draw < chance ? 1 : 0;
            values.push_back(static_cast<T>(runs % period));
        }
        std::vector<char> packed;
        kernels::packBlock({values.data(), type, std::ssize(values)}, whole, block, packed);
        packed.shrink_to_fit(); // So that the sanitizer sees a read past its end.
        const Pixels held = kernels::valuesInBlock(packed, block, type);
        const auto* first = static_cast<const T*>(held.data);
        std::set<T> distinct;
        for (Index i = 0; i < voxelCount(block.size()); ++i) {
            distinct.insert(values[whole.indexOf(block.at(i))]);
        }
        QVERIFY(std::set(first, first + held.count) == distinct);
        for (const VoxelBox& box : {block, VoxelBox{{14, 2, 1}, {141, 4, 3}}}) {
            std::vector<T> found(voxelCount(box.size()));
            kernels::unpackBlock(packed, block, type, found.data(), box);
            std::vector<T> expected(found.size());
            for (Index i = 0; i < std::ssize(expected); ++i) {
                expected[i] = values[whole.indexOf(box.at(i))];
            }
            QCOMPARE(found, expected);
        }
    }

private slots:
    void givesBackRunsOfAnyLengthAndType() {
        withEachKindOfVector({}, [] {
            for (int number = 0; number <= static_cast<int>(PixelType::Float64); ++number) {
                const auto type = static_cast<PixelType>(number);
                for (const float chance : {0.0F, 0.03F, 0.5F, 1.0F}) {
                    visitPixels(nullptr, type, [&]<class T>(const T*) {
                        checkRoundTrip<T>(type, chance, 127);
                        checkRoundTrip<T>(type, chance, 5000);
                    });
                }
            }
        });
    }

    void fewDistinctValuesTakeAboutHalfTheRoom() {
        const VoxelBox block{{}, {64, 64, 16}};
        std::vector<float> values = noise(voxelCount(block.size()), 1);
        for (float& value : values) {
            value = std::sqrt(std::floor(2000 * value));
        }
        std::vector<char> packed;
        kernels::packBlock({values.data(), PixelType::Float32, std::ssize(values)}, block, block,
                           packed);
        QCOMPARE_LT(packed.size(), values.size() * sizeof(float) * 6 / 10);
        std::vector<float> found(values.size());
        kernels::unpackBlock(packed, block, PixelType::Float32, found.data(), block);
        QVERIFY(found == values);
    }
};

TEST_SUITE(PackingTest)
#include "packing_test.moc"
