#include "kernels/threshold/threshold.h"

#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class ThresholdTest : public DeviceSuite {
    Q_OBJECT

    template <class T, class Kernel, class... Level>
    Mask mark(const std::vector<T>& values, Kernel kernel, Level... level) const {
        const Buffer input = device().upload(values);
        const Buffer mask = device().upload(Mask(values.size(), 77));
        kernel(device(), {input.data(), pixelTypeOf<T>(), std::ssize(values)}, level...,
               mask.data<std::uint8_t>());
        return device().download<std::uint8_t>(mask);
    }

    template <class T>
    void checkAgainstPlainComparisons() {
        using Limits = std::numeric_limits<T>;

        std::vector<T> values{Limits::lowest(), Limits::max(), Limits::quiet_NaN(),
                              Limits::infinity(), static_cast<T>(0.1)};
        for (const float draw : noise(99'998, sizeof(T))) {
            values.push_back(static_cast<T>(static_cast<int>(draw * 40) - 8));
        }
        const auto where = [&](const auto& test) {
            Mask mask(values.size());
            std::ranges::transform(values, mask.begin(), test);
            return mask;
        };
        for (const double level : {-1e300, -3.5, -1.0, 0.0, 0.1, 7.0, 7.5, 255.0, 1e300}) {
            QVERIFY(mark(values, kernels::markAbove, level) ==
                    where([=](double value) { return value > level; }));
            QVERIFY(mark(values, kernels::markAtOrBelow, level) ==
                    where([=](double value) { return value <= level; }));
            QVERIFY(mark(values, kernels::markEqual, level) ==
                    where([=](double value) { return value == level; }));
        }
        QVERIFY(mark(values, kernels::markNonZero) ==
                where([](double value) { return value < 0 || value > 0; }));
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsPlainComparisonsForEveryType() {
        for (int type = 0; type <= static_cast<int>(PixelType::Float64); ++type) {
            visitPixels(nullptr, static_cast<PixelType>(type),
                        [this]<class T>(const T*) { checkAgainstPlainComparisons<T>(); });
        }
    }

    void tellsApartLabelsThatFloatsWouldMerge() {
        const std::vector<std::int32_t> labels{16'777'216, 16'777'217, 16'777'218};
        QCOMPARE(mark(labels, kernels::markEqual, 16'777'217.0), (Mask{0, 1, 0}));
    }
};

TEST_SUITE(ThresholdTest)
#include "threshold_test.moc"
