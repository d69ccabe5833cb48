#include "kernels/runtime/parallel.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// The command line's tests hold these steps against SciPy and scikit-image. Here each back end
/// must give what one thread gives.
class AnalysisTest : public DeviceSuite {
    Q_OBJECT

    const int threads_ = threadCount();

    static std::array<Geometry, 2> grids() {
        return {gridOf({157, 83, 1}, {0.9, 1.1, 1}), gridOf({45, 38, 21}, {0.9, 0.8, 1.7})};
    }

    /// Of floats, of 16 bits and of 8.
    static std::vector<Image> imagesOn(const Geometry& grid) {
        std::vector<float> values = blurredNoise(grid.size, 3);
        const std::vector<float> grain = noise(std::ssize(values), 4);
        const auto [least, most] = std::ranges::minmax(values);
        std::vector<std::uint16_t> words(values.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = 150 * (values[i] - least) / (most - least) + 100 * grain[i];
            words[i] = static_cast<std::uint16_t>(40'000 * grain[i] + 100 * values[i]);
        }
        return {imageOf(grid, values), imageOf(grid, words), imageOf(grid, asBytes(values))};
    }

    static std::vector<double> numbersIn(const Value& value) {
        std::vector<double> all;
        if (const auto* image = std::get_if<Image>(&value)) {
            all = valuesOf<double>(*image);
        } else if (const auto* shapes = std::get_if<ShapesPtr>(&value)) {
            for (const Column& column : (*shapes)->table.columns()) {
                std::ranges::copy(column.values, std::back_inserter(all));
            }
        } else {
            std::ranges::transform(std::get<Numbers>(value), std::back_inserter(all),
                                   &NamedNumber::value);
        }
        std::ranges::replace_if(all, [](double own) { return std::isnan(own); }, -1);
        return all;
    }

    /// Steps are parted by semicolons, and their choices by spaces.
    static std::vector<double> resultOn(const Device& device, const Geometry& grid,
                                        const QString& recipe, const QString& output) {
        Steps steps(device, imagesOn(grid));
        for (const QString& step : recipe.split("; ")) {
            std::vector<std::string> words;
            std::ranges::transform(step.split(' '), std::back_inserter(words),
                                   &QString::toStdString);
            steps.add(words.front(), {words.begin() + 1, words.end()});
        }
        return numbersIn(steps.value(output.toStdString()));
    }

private slots:
    void initTestCase() { openDevice(); }
    void cleanup() const { limitThreads(threads_); }

    static void equalsOneThread_data() {
        QTest::addColumn<QString>("recipe");
        QTest::addColumn<QString>("output");
        const auto add = [](const QString& recipe, const QString& output) {
            QTest::newRow(qPrintable(output + ": " + recipe.section("; ", -1))) << recipe << output;
        };
        for (const QString source : {"image", "image2", "image3"}) {
            for (const QString step : {"mean radius=3", "median radius=1.2", "median radius=5",
                                       "dog", "gradient", "vesselness"}) {
                add(step + " image<" + source, step.section(' ', 0, 0) + ".image");
            }
        }
        add("arithmetic a<image b<image2 c<image3 "
            "expression=log(a)*sqrt(b)/max(c,9)-exp(a/99)+(a/50)^1.3",
            "arithmetic.image");
        const QString mask = "structure labels<image sigma=1 level=130; ";
        const QString objects = mask + "components; measure image<image2 hull=true; ";
        const QString both = objects + "structure labels<image2 sigma=0.6 level=40000; components; "
                                       "measure image<image; ";
        add(mask + "components; territories", "territories.labels");
        add(mask + "skeleton prune=3", "skeleton.map");
        add(mask + "skeleton prune=3", "skeleton.branches");
        add(objects + "texture image<image3", "texture.objects");
        add(objects + "texture image<image", "texture.objects");
        add(objects + "ring image<image width=2", "ring.objects");
        add(objects + "filter column=volume low=9", "filter.map");
        add(objects + "correlate image<image other<image2", "correlate.objects");
        add(mask + "colocalise image<image other<image2", "colocalise.numbers");
        add(both + "relate objects<measure.objects children<measure2.objects", "relate.objects");
        add(both + "nearest objects<measure.objects others<measure2.objects", "nearest.objects");
        add(mask + "bone", "bone.numbers");
    }

    void equalsOneThread() {
        QFETCH(const QString, recipe);
        QFETCH(const QString, output);
        for (const Geometry& grid : grids() | std::views::drop(output == "bone.numbers" ? 1 : 0)) {
            limitThreads(threads_);
            const std::vector<double> found = resultOn(device(), grid, recipe, output);
            limitThreads(1);
            const std::vector<double> expected = resultOn({}, grid, recipe, output);
            QCOMPARE(found.size(), expected.size());
            QCOMPARE_LT(std::ranges::min(expected), std::ranges::max(expected));
            for (std::size_t i = 0; i < found.size(); ++i) {
                QVERIFY2(found[i] == expected[i], qPrintable(QString("%1 against %2, at %3 of %4")
                                                                 .arg(found[i], 0, 'g', 17)
                                                                 .arg(expected[i], 0, 'g', 17)
                                                                 .arg(i)
                                                                 .arg(found.size())));
            }
        }
    }
};

TEST_SUITE(AnalysisTest)
#include "analysis_test.moc"
