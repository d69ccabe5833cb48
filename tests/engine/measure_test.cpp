#include "engine/objects/nearest.h"
#include "engine/project/project.h"
#include "engine/study/over_time.h"
#include "kernels/runtime/error.h"
#include "tests/support/steps.h"

#include <QJsonArray>

#include "engine/io/csv.h"
#include "engine/objects/rulers.h"
#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class MeasureTest : public DeviceSuite {
    Q_OBJECT

    using List = std::vector<double>;

    /// Three discs that touch, along x, and one alone.
    static Image discs() {
        return maskWhere(gridOf({100, 50, 1}), [](const Vec3& at) {
            return std::ranges::any_of(std::array{15, 32, 49, 80},
                                       [&](double x) { return length(at - Vec3{x, 25}) < 10; });
        });
    }

private slots:
    void initTestCase() { openDevice(); }

    void agreesWithScikitImage() {
        for (const std::string shape : {"volume", "picture"}) {
            Steps steps(device(), {fileSource(referencePath(shape + " image.nrrd")),
                                   fileSource(referencePath(shape + " labels.nrrd"))});
            steps.add("measure", {"labels<image2", "surface=classic"});
            const QJsonObject table =
                referenceAnswers()["measures"].toObject()[shape.c_str()].toObject();
            QCOMPARE_GT(table.size(), 15);
            for (const QString& key : table.keys()) {
                const List column = steps.column(key.toStdString());
                const QJsonArray expected = table[key].toArray();
                QCOMPARE(std::ssize(column), expected.size());
                for (int i = 0; i < expected.size(); ++i) {
                    // One voxel has no deviation.
                    const double value = key == "sd" && std::isnan(column[i]) ? 0 : column[i];
                    QVERIFY2(std::abs(value - expected[i].toDouble()) <= 1e-7 * (1 + value),
                             qPrintable(key));
                }
            }
        }
    }

    void aSphereInThickSlicesHasItsSurface() {
        const Geometry grid = gridOf({50, 50, 18}, {1, 1, 3});
        Steps steps(device(), {ballMask(grid, {24.3, 24.6, 25}, 20)});
        steps.add("measure");
        COMPARE_NEAR(steps.column("surface").at(0) / (1600 * std::numbers::pi), 1, 0.01);
        COMPARE_NEAR(steps.column("sphericity").at(0), 1, 0.01);
        COMPARE_NEAR(steps.column("diameter").at(0), 40, 0.1);
        QVERIFY(std::isnan(steps.column("mean").at(0)));
    }

    void splitPassesOverHotPixelsUnlessALevelAsksForThem() {
        const Geometry grid = gridOf({120, 80, 1});
        std::vector<float> values = paintDiscs(grid, {{{30, 40}, 8}, {{60, 20}, 8}, {{90, 40}, 8}});
        values[70 * 120 + 60] = 60000;
        values[5] = NAN;
        Steps steps(device(), {arraySource(imageOf(grid, values))}, "split");
        QCOMPARE(steps.number("count"), 3.0);
        QCOMPARE(steps.set("structure.level=1000").number("count"), 1.0);
    }

    void nearestDistancesEqualBruteForce() {
        for (const Index count : {0, 2, 1023, 2500}) {
            const std::vector<float> values = noise(3 * count, 9);
            std::vector<Vec3> points(count);
            for (Index i = 0; i < count; ++i) {
                points[i] = {values[3 * i], 5.0 * values[3 * i + 1], values[3 * i + 2]};
            }
            std::vector<double> expected(count, infinity);
            for (Index i = 0; i < count * count; ++i) {
                const Vec3 apart = points[i / count] - points[i % count];
                double& square = expected[i / count];
                square = i / count == i % count ? square : std::min(square, dot(apart, apart));
            }
            std::ranges::transform(expected, expected.begin(),
                                   [](double square) { return std::sqrt(square); });
            QCOMPARE(PointTree(points).nearestDistances(), expected);
        }
    }

    void headingsSayWhichDiameterItIs() {
        for (const int depth : {1, 3}) {
            Steps steps(device(), {ballMask(gridOf({9, 9, depth}), {4, 4, 0}, 3)});
            steps.add("measure");
            const auto objects = std::get<ShapesPtr>(steps.value("measure.objects"));
            QCOMPARE(objects->table.find("diameter")->label, "Equivalent diameter");
            const auto numbers = std::get<Numbers>(steps.value("measure.numbers"));
            const auto mean = std::ranges::find(numbers, "mean_diameter", &NamedNumber::key);
            VERIFY_CONTAINS(QString::fromStdString(mean->label), "equivalent");
        }
    }

    void numbersLabelsOfAnyHeight() {
        const List labels{1, 255, 256, 257, 16777216, 16777471, 4e9, 4294967295};
        List voxels{0};
        for (std::size_t i = labels.size(); i > 0; --i) {
            voxels.insert(voxels.end(), i, labels[i - 1]);
        }
        Steps steps(device(), {imageOf(gridOf({std::ssize(voxels), 1, 1}), voxels)});
        QCOMPARE(steps.add("measure").column("label"), labels);
        QCOMPARE(steps.column("voxels"), (List{1, 2, 3, 4, 5, 6, 7, 8}));
    }

    void growsEveryLayer() {
        Image labels = imageOf(gridOf({5, 1, 1}), Mask{1, 0, 0, 0, 0}, Content::Labels);
        labels.channels.push_back(imageOf(labels.geometry, Mask{0, 0, 0, 2, 0}).channels[0]);
        labels.segmentation = std::make_shared<Segmentation>(
            Segmentation{{{.name = "left"}, {.name = "right", .layer = 1, .label = 2}}});
        const QTemporaryDir folder;
        const std::string path = folder.filePath("parts.seg.nrrd").toStdString();
        io::writeImage(path, labels);
        Steps steps(device(), {fileSource(path)});
        const Image grown = steps.add("expand", {"radius=1"}).image("expand.labels");
        QCOMPARE(valuesOf<int>(grown, 0), (std::vector{1, 1, 0, 0, 0}));
        QCOMPARE(valuesOf<int>(grown, 1), (std::vector{0, 0, 2, 2, 2}));
    }

    void filtersLeaveOutNan() {
        const Image row = imageOf(gridOf({9, 1, 1}), List{-3, -1, NAN, -2, 4, 8, NAN, NAN, NAN});
        Steps steps(device(), {row});
        const List medians = steps.add("median", {"radius=2"}).values("median.image");
        QCOMPARE(List(medians.begin(), medians.begin() + 6), (List{-3, -2, -1, 4, 4, 4}));
        QVERIFY(std::isnan(medians[6]));
        const List means = steps.add("smooth", {"image<image", "sigma=0.5"}).values("smooth.image");
        const double near = std::exp(-2.0);
        const double far = std::exp(-8.0);
        COMPARE_NEAR(means[3], (-2 + 4 * near + 7 * far) / (1 + near + 2 * far), 1e-6);
        QVERIFY(std::isnan(means[2]));
    }

    void regionsOnAMapLeaveOutItsBackground() {
        Steps steps(device(), {maskWhere(gridOf({30, 8, 1}), [](const Vec3& at) {
                        return at[0] >= 10 && at[0] < 14;
                    })});
        steps.asMasks().add("thickness").add("smooth", {"image<thickness.map"});
        steps.add("median", {"image<smooth.image"}).add("region", {"image<median.image"});
        steps.edit({"region", "rectangle", {{-1, -1}, {30, 8}}});
        COMPARE_NEAR(steps.column("mean").at(0), 4, 1e-5);
        COMPARE_NEAR(steps.column("min").at(0), 4, 1e-5);
        QCOMPARE(steps.column("voxels"), List{240});
        VERIFY_CONTAINS(steps.notices(), "Voxels of 0 are taken for background");
        COMPARE_NEAR(steps.set("region.zeros=count").column("mean").at(0), 16.0 / 30, 1e-5);
    }

    void measuresEveryChannelOnAnotherGrid() {
        Image image = imageOf(gridOf({4, 1, 1}), std::vector<std::int16_t>{1, 2, 3, 4});
        image.channels.push_back(
            imageOf(image.geometry, std::vector<std::int16_t>{-9, 5, 7, 0}).channels[0]);
        Geometry shifted = gridOf({5, 1, 1});
        shifted.origin = {1, 0, 0};
        Steps steps(device(), {image, imageOf(shifted, List{4e9, 4e9, 0, 0, 2})});
        steps.add("measure", {"labels<image2"});
        QCOMPARE(steps.column("label"), (List{2, 4e9}));
        QCOMPARE(steps.column("mean").at(1), 2.5);
        QCOMPARE(steps.column("mean_1").at(1), 6.0);
        VERIFY_CONTAINS(steps.notices(),
                        "lie outside the image, or hold only NaN, have no values: 1.");
        QCOMPARE(steps.set("measure.colour=voxels").values("measure.map"), (List{2, 2, 0, 0, 1}));
        VERIFY_CONTAINS(steps.set("measure.colour=weight").error(),
                        "no column of numbers \"weight\"");
        for (const double wrong : {0.5, -1.0, 5e9, double{NAN}}) {
            VERIFY_CONTAINS(Steps(device(), {imageOf(gridOf({2, 1, 1}), List{1, wrong})})
                                .add("measure")
                                .error(),
                            "Labels are whole numbers");
        }
    }

    void saysWhenObjectsHaveValuesOnlyInPart() {
        Steps steps(device(), {imageOf(gridOf({2, 1, 1}), List{5, 7}),
                               imageOf(gridOf({3, 1, 1}), List{1, 2, 2})});
        QCOMPARE(steps.add("measure", {"labels<image2"}).column("mean"), (List{5, 7}));
        VERIFY_CONTAINS(steps.notices(), "where they have values: 1.");
    }

    void aMaskSavedInColourIsMeasuredAsTheGreyOne() {
        Image mask = imageOf(gridOf({3, 1, 1}), Mask{0, 255, 255});
        mask.channels.resize(3, mask.channels[0]);
        mask.content = Content::Colour;
        Steps steps(device(), {mask});
        QCOMPARE(steps.add("measure").column("voxels"), (List{2}));
        QVERIFY(std::isnan(steps.column("mean").at(0)));
    }

    void editsOfSplitObjectsOutlastSettingsAndSaving() {
        Steps steps(device(), {discs()});
        steps.asMasks().add("split").add("measure");
        const auto centres = [&] {
            List xs = steps.column("x");
            std::ranges::transform(xs, xs.begin(), [](double x) { return std::round(x); });
            std::ranges::sort(xs);
            return xs;
        };
        QCOMPARE(centres(), (List{15, 32, 49, 80}));
        steps.edit({"split", "merge", {{15, 25}, {49, 25}}});
        steps.edit({"split", "delete", {{32, 25}}});
        steps.edit({"split", "cut", {{80.5, 0}, {80.5, 50}}});
        QCOMPARE(centres(), (List{32, 76, 84}));
        steps.edit({"split", "delete", {{85, 25}}}).set("split.prominence=2");
        steps.document() = parseProject(formatProject({steps.document()}, "/"), "/").document;
        QCOMPARE(centres(), (List{32, 76}));
        QCOMPARE(steps.column("label"), (List{1, 4})); // They keep their numbers.
        QCOMPARE(steps.notices(), "");
        QCOMPARE(steps.set("split.min-size=1000").number("count"), 0.0);
        VERIFY_CONTAINS(steps.notices(), "no object with these settings: 4.");
    }

    void aDeletedFragmentDoesNotTakeTheObjectThatItJoins() {
        const Geometry grid = gridOf({70, 50, 1});
        Steps steps(device(), {maskWhere(grid, [](const Vec3& at) {
                        return length(at - Vec3{25, 25}) <= 15 || length(at - Vec3{45, 25}) <= 7;
                    })});
        steps.asMasks().add("split", {"prominence=0.5"});
        QCOMPARE(steps.number("count"), 2.0);
        steps.edit({"split", "delete", {{45, 25}}, 7});
        QCOMPARE(steps.number("count"), 1.0);
        QCOMPARE(steps.set("split.prominence=20").number("count"), 1.0);
        VERIFY_CONTAINS(steps.notices(), "no object with these settings: 1.");
    }

    void splitKeepsTheNumbersOfALabelImage() {
        const Geometry grid = gridOf({12, 1, 1});
        Steps steps(
            device(),
            {arraySource(imageOf(grid, std::vector<int>{0, 90, 90, 90, 5, 5, 0, 7, 0, 900, 900, 0},
                                 Content::Labels))},
            "split");
        QCOMPARE(steps.column("label"), (List{5, 7, 90, 900}));
        steps.set("split.min-size=1.5").edit({"split", "cut", {{2.4, -1}, {2.4, 1}}});
        QCOMPARE(steps.column("label"), (List{5, 90, 900, 901}));
    }

    void thicknessSummarisesAndMarks() {
        const Geometry grid = gridOf({40, 10, 1}, {0.7, 0.7, 1});
        Steps steps(device(), {maskWhere(grid, [](const Vec3& at) {
                        return (at[0] > 1 && at[0] < 2.5) || (at[0] > 6.5 && at[0] < 11);
                    })});
        steps.asMasks().add("thickness", {"limit=4.2"});
        COMPARE_NEAR(steps.number("mean"), 3.5, 1e-6);
        COMPARE_NEAR(steps.number("sd"), 1.4 * std::sqrt(60.0 / 79), 1e-6);
        COMPARE_NEAR(steps.number("max"), 4.2, 1e-6);
        QCOMPARE(steps.number("volume_fraction"), 0.2);
        QCOMPARE(steps.number("thin_fraction"), 0.25);
        VERIFY_CONTAINS(steps.notices(), "only a few voxels thick");
        const QString bars = QString::fromStdString(
            csvOf(tableOf(steps.value("thickness.histogram")).value_or(Table())));
        for (const char* row : {"\n0,0.2,0,mm", "\n1.4,1.6,20,mm", "\n4.2,4.4,60,mm"}) {
            VERIFY_CONTAINS(bars, row);
        }
        QCOMPARE(steps.set("thickness.invert=true").number("volume_fraction"), 0.8);
    }

    void measuresRegionsAndLines() {
        Steps steps(device(), {imageOf(gridOf({6, 5, 4}, {1, 2, 3}), ramp(4))});
        steps.add("region").add("profile");
        VERIFY_CONTAINS(steps.notices(), "Draw a ruler");
        steps.edit({"region", "rectangle", {{0.5, 0.5, 2}, {2.5, 9, 2}}});
        steps.edit({"region", "rectangle", {{3, -1, 0.5}, {3, 0.5, 2.5}}, 0, 0});
        QCOMPARE(steps.column("mean"), (List{226.5, 153}));
        QCOMPARE(steps.column("area"), (List{16, 12}));
        QCOMPARE(steps.column("max"), (List{242, 203}));
        COMPARE_NEAR(steps.column("sd").at(1), 50 * std::numbers::sqrt2, 1e-12);
        COMPARE_NEAR(steps.set("region.through=true").column("mean").at(0), 176.5, 1e-12);
        QCOMPARE(steps.column("volume"), (List{192, 72}));

        steps.document().changeItem([](Item& item) { setRulers(item, {{{0, 0, 1}, {3, 4, 1}}}); });
        const Chart line = std::get<Chart>(steps.value("profile.line"));
        QCOMPARE(line.heights.size(), 6U);
        COMPARE_NEAR(line.heights[2], 117.2, 1e-12);
        COMPARE_NEAR(5 * line.step, std::sqrt(73.0), 1e-12);
        QCOMPARE(steps.number("line_max"), 143.0);
    }

    void measuresAtAllTimePoints() {
        Steps steps(device(), {fileSource(referencePath("files/growing.nii"))});
        steps.asMasks().add("components").add("measure");
        Evaluator evaluator = steps.evaluator();
        const std::string text = csvOf(tableOverTime(evaluator, numberTable));
        const QStringList rows = QString::fromStdString(text).trimmed().split('\n');
        QCOMPARE(rows.size(), 4);
        const qsizetype volume = rows[0].split(',').indexOf("mean_volume");
        for (int time = 0; time < 3; ++time) {
            QCOMPARE(rows[time + 1].section(',', 0, 0).toInt(), time);
            QCOMPARE(rows[time + 1].section(',', volume, volume).toDouble(), std::pow(time + 1, 3));
        }
    }

    void aTimePointThatFailsCostsOnlyItsRow() {
        Steps steps(device(), {fileSource(referencePath("files/growing.nii"))});
        Evaluator evaluator = steps.evaluator();
        const auto failingBefore = [&](int first) {
            const auto make = [=](Evaluator& one) {
                if (one.document().item().sources[0].options.time < first) {
                    throw Error("It is empty.");
                }
                Table table;
                table.addRow();
                table.set("value", 7.0);
                return table;
            };
            return csvOf(tableOverTime(evaluator, make));
        };
        QCOMPARE(failingBefore(1), "time,status,value\n0,It is empty.,\n1,ok,7\n2,ok,7\n");
        QVERIFY_THROWS_EXCEPTION(Error, failingBefore(3));
    }
};

TEST_SUITE(MeasureTest)
#include "measure_test.moc"
