#include "kernels/histogram/histogram.h"

#include "engine/io/image_file.h"
#include "tests/support/testing.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class HistogramTest : public DeviceSuite {
    Q_OBJECT

    template <class T>
    Summary summarise(const std::vector<T>& values) const {
        return *imageOf(gridOf({std::ssize(values), 1, 1}), values).channels[0]->summary(device());
    }

    template <class T>
    void checkAgainstPlainCounts() {
        std::vector<T> values;
        std::map<double, Index> counts;
        double sum = 0;
        for (const float draw : noise(600'011, sizeof(T))) {
            // The first third is a mask of the two extremes, with a rare value between them.
            const bool isMask = values.size() < 200'000 && values.size() % 5003 != 0;
            const float step = isMask ? 64 * std::round(draw) : std::floor(draw * 65);
            values.push_back(static_cast<T>(step - (std::is_signed_v<T> ? 20 : 0)));
            ++counts[values.back()];
            sum += values.back();
        }
        const auto [statistics, histogram] = summarise(values);
        QCOMPARE(statistics.count, std::ssize(values));
        QCOMPARE(statistics.minimum, counts.begin()->first);
        QCOMPARE(statistics.maximum, counts.rbegin()->first);
        QCOMPARE(statistics.sum, sum);
        std::vector<Index> expected(histogram.counts.size());
        for (const auto& [value, count] : counts) {
            const auto bin =
                static_cast<std::size_t>((value - histogram.start) / histogram.binWidth);
            expected.at(std::min(bin, expected.size() - 1)) += count;
        }
        QCOMPARE(histogram.counts, expected);
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsPlainCountsForEveryType() {
        for (int type = 0; type <= static_cast<int>(PixelType::Float64); ++type) {
            visitPixels(nullptr, static_cast<PixelType>(type),
                        [this]<class T>(const T*) { checkAgainstPlainCounts<T>(); });
        }
    }

    void putsWholeNumbersOfValuesInABin() {
        std::vector<std::uint16_t> every(65536);
        std::iota(every.begin(), every.end(), 0);
        QCOMPARE(summarise(every).histogram.counts, std::vector<Index>(4096, 16));
    }

    void leavesOutWhatIsNotFinite() {
        std::vector<float> values(101, std::nanf(""));
        values[3] = std::numeric_limits<float>::infinity();
        QCOMPARE(summarise(values).statistics.count, 0);
        values[40] = 2;
        values[100] = -4;
        const auto [statistics, histogram] = summarise(values);
        QCOMPARE(statistics.mean(), -1.0);
        QCOMPARE(std::reduce(histogram.counts.begin(), histogram.counts.end()), 2);
    }

    void copesWithTheWidestAndNarrowestRanges() {
        for (const float reach : {std::numeric_limits<float>::max(), 1e-42F}) {
            const auto counts = summarise(std::vector{-reach, reach, reach}).histogram.counts;
            QCOMPARE(std::reduce(counts.begin(), counts.end()), 3);
        }
        QCOMPARE(summarise(std::vector<float>(9, 2.5F)).histogram.counts, std::vector<Index>{9});
    }

    void otsuEqualsScikitImage() {
        const Image scan = io::readImage(referencePath("two tissues.nrrd")).image;
        QCOMPARE(std::floor(kernels::otsuLevel(scan.channels[0]->summary(device())->histogram)),
                 referenceAnswers()["otsu"].toDouble());
    }

    void otsuSplitsAGapInTheMiddle() {
        QCOMPARE(kernels::otsuLevel(summarise(Mask{0, 0, 255, 255, 255}).histogram), 127.5);
        QCOMPARE(kernels::otsuLevel(summarise(Mask{0, 1, 1}).histogram), 0.5);
    }

    void findsQuantiles() {
        std::vector<std::int16_t> values(1000);
        std::iota(values.begin(), values.end(), 1);
        const kernels::Histogram histogram = summarise(values).histogram;
        QCOMPARE(kernels::quantile(histogram, 0), 1.0);
        QCOMPARE(kernels::quantile(histogram, 0.25), 250.0);
        QCOMPARE(kernels::quantile(histogram, 1), 1000.0);
    }
};

TEST_SUITE(HistogramTest)
#include "histogram_test.moc"
