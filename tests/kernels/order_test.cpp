#include "kernels/runtime/order.h"

#include "tests/support/testing.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class OrderTest : public QObject {
    Q_OBJECT

private slots:
    void doublesThatRoundAlikeAreStillSorted() {
        std::vector<double> numbers{0.0, -0.0, 0.0, 1e300, 2e299, -1e300, -2e300, 1e-300, -1e-300};
        for (const float any : noise(3000, 1)) {
            numbers.push_back(std::round(10 * any) + 1e-12 * (static_cast<int>(1e5 * any) % 7));
        }
        std::vector<std::uint32_t> expected(numbers.size());
        std::iota(expected.begin(), expected.end(), 0);
        std::ranges::stable_sort(expected, {}, [&](std::uint32_t place) { return numbers[place]; });
        QCOMPARE(risingOrder(numbers), expected);
    }
};

TEST_SUITE(OrderTest)
#include "order_test.moc"
