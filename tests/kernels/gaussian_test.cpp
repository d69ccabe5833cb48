#include "kernels/gaussian/gaussian.h"

#include "engine/io/image_file.h"
#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class GaussianTest : public DeviceSuite {
    Q_OBJECT

    std::vector<float> smooth(const Image& image, double sigma) const {
        const Geometry& grid = image.geometry;
        const Buffer output = device().upload(std::vector(voxelCount(grid.size), std::nanf("")));
        kernels::gaussian(device(), image.pixels(device()), grid.size, grid.spacing, sigma,
                          output.data<float>());
        return device().download<float>(output);
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsScipy_data() {
        QTest::addColumn<QString>("name");
        for (const QString& name : referenceAnswers()["gaussian"].toObject().keys()) {
            QTest::newRow(qPrintable(name)) << name;
        }
    }

    void equalsScipy() {
        QFETCH(const QString, name);
        const double sigma = referenceAnswers()["gaussian"].toObject()[name].toDouble();
        const Image input = io::readImage(referencePath(name.toStdString() + " input.nrrd")).image;
        const Image scipy =
            io::readImage(referencePath(name.toStdString() + " smoothed.nrrd")).image;
        QCOMPARE_LE(largestRelativeError(smooth(input, sigma), valuesOf<double>(scipy)), 1e-5);
    }

    void takesIntegersAsTheirFloats() {
        for (const Size3& size : {Size3{70, 1, 1}, {70, 31, 1}, {1, 31, 9}, {70, 31, 9}}) {
            std::vector<std::int16_t> whole;
            for (const float value : noise(voxelCount(size), 2)) {
                whole.push_back(static_cast<std::int16_t>(4000 * value - 1000));
            }
            const std::vector<float> floats(whole.begin(), whole.end());
            QVERIFY(smooth(imageOf(gridOf(size), whole), 1.5) ==
                    smooth(imageOf(gridOf(size), floats), 1.5));
        }
    }

    void copiesAtSigmaZero() {
        const std::vector<float> values = noise(Index{33} * 5 * 2, 1);
        QVERIFY(smooth(imageOf(gridOf({33, 5, 2}), values), 0) == values);
    }

    void refusesASigmaPastTheLimit() {
        const Image image = imageOf(gridOf({4, 4, 1}, {0.01, 1, 1}), noise(16, 1));
        VERIFY_CONTAINS(errorOf([&] { smooth(image, 3); }), "the limit is 256");
    }
};

TEST_SUITE(GaussianTest)
#include "gaussian_test.moc"
