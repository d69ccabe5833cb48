#include "engine/annotations/dataset.h"
#include "kernels/masks/paint.h"
#include "tests/support/masks.h"

#include <QJsonArray>
#include <QJsonDocument>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

class PolygonsTest : public DeviceSuite {
    Q_OBJECT

    std::vector<Label> painted(const std::vector<Patch>& patches, const Size3& size) const {
        const Buffer labels = device().zeroedBytes(4 * voxelCount(size));
        paintPatches(device(), patches, size, labels.data<Label>());
        return device().download<Label>(labels);
    }

private slots:
    void initTestCase() { openDevice(); }

    void tenThousandEqualPycocotools() {
        const Dataset all = readAnnotations(referencePath("polygons.json"));
        QCOMPARE(all.objectCount(), 10'000);
        for (const LabelledImage& image : all.images) {
            const Size3& size = image.labelling.size;
            Runs before;
            std::vector<Patch> batch;
            std::vector<Label> stacked(voxelCount(size));
            for (const Annotation& object : image.labelling.objects) {
                const QJsonValue answer = QJsonDocument::fromJson(object.fields.c_str())["answer"];
                const Polygon& polygon = object.shape.polygon();
                const Runs runs = rasterize(polygon, size);
                QCOMPARE(QString::fromStdString(formatRuns(runs, size)),
                         answer["counts"].toString());
                QVERIFY(parseRuns(answer["counts"].toString().toStdString(), size) == runs);
                QCOMPARE(areaOf(runs), answer["area"].toInteger());
                const auto [x, y, width, height] = boxOf(runs, size[1]);
                QCOMPARE((QJsonArray{qint64{x}, qint64{y}, qint64{width}, qint64{height}}),
                         answer["box"].toArray());
                QCOMPARE((QJsonArray{overlapOf(runs, before), overlapOf(runs, before, true)}),
                         answer["overlaps"].toArray());
                QCOMPARE(
                    QString::fromStdString(formatRuns(boxRelativeMask(polygon, 28), {28, 28, 1})),
                    answer["box_mask"].toString());
                const Mask pixels = pixelsOf(slicesOf(runs), size);
                QVERIFY(std::ranges::equal(painted({{1, &polygon, nullptr}}, size), pixels));
                batch.push_back({static_cast<Label>(batch.size() + 1), &polygon, nullptr});
                for (std::size_t i = 0; i < pixels.size(); ++i) {
                    stacked[i] = pixels[i] != 0 ? batch.back().label : stacked[i];
                }
                before = runs;
            }
            QVERIFY(painted(batch, size) == stacked);
        }
    }

    void countsAreReadAsTheyDecode() {
        QCOMPARE(compressCounts({40, 3, 2, 1, 54}), "X132Nd1");
        QCOMPARE(runsOf({0, 0, 2, 1, 0, 2, 0, 0, 1}, 6), (Runs{2, 5}));
        const Size3 largest{maxAxisLength, maxAxisLength, 1};
        const Runs far{5, voxelCount(largest) - 1};
        QCOMPARE(parseRuns(formatRuns(far, largest), largest), far);
        for (const auto& [text, cause] :
             std::map<std::string, QString>{{"33~", "character"},
                                            {"3X", "cut short"},
                                            {"7O", "negative"},
                                            {"32", "add up"},
                                            {"34", "add up"},
                                            {"oooooooooooooo0", "no image"}}) {
            VERIFY_CONTAINS(errorOf([&, own = text] { parseRuns(own, {3, 2, 1}); }), cause);
        }
    }

    void runsCombineAndPaintAsPixelsDo() {
        const Size3 size{31, 17, 3};
        for (unsigned seed = 0; seed < 40; seed += 2) {
            const Mask a = speckles(size, seed);
            const Mask b = speckles(size, seed + 1);
            for (const Combination how :
                 {Combination::Union, Combination::Intersection, Combination::Difference}) {
                Mask expected(a.size());
                std::ranges::transform(a, b, expected.begin(), [how](int first, int second) {
                    return how == Combination::Union
                               ? first | second
                               : first & (how == Combination::Difference ? ~second : second);
                });
                const Slices both = combined(slicesIn(a, size), slicesIn(b, size), how);
                QVERIFY(haveSameVoxels(both, slicesIn(expected, size)));
                std::vector<Patch> patches;
                for (const auto& [z, runs] : both) {
                    patches.push_back({1, nullptr, runs.get(), z});
                }
                QVERIFY(std::ranges::equal(painted(patches, size), expected));
            }
        }
    }

    void outlinesRasteriseToTheirMasks() {
        int withHoles = 0;
        for (unsigned seed = 0; seed < 600; ++seed) {
            const Size3 size{1 + seed % 23, 1 + seed % 17, 1};
            const Runs runs = sliceOf(slicesIn(speckles(size, seed), size), 0);
            const Outline outline = outlineOf(runs, size[1]);
            withHoles += outline.holes.empty() ? 0 : 1;
            QCOMPARE(areaOf(outline.outer) - areaOf(outline.holes),
                     static_cast<double>(areaOf(runs)));
            QCOMPARE(rasterize(exactPolygon(runs, size[1]), size), runs);
            QCOMPARE(rasterize({exactRing(runs, size[1])}, size), runs);
        }
        QCOMPARE_GT(withHoles, 100);
    }

    void simplifyingKeepsTheCornersThatMatter() {
        const Size3 size{200, 200, 1};
        const Runs triangle = rasterize({{{10, 10}, {190, 40}, {60, 180}}}, size);
        const Polygon exact = exactPolygon(triangle, size[1]);
        const Polygon fewer = simplified(exact, 1.5);
        QCOMPARE_GT(exact.at(0).size(), 300U);
        QCOMPARE_LE(fewer.at(0).size(), 6U);
        QCOMPARE_GT(overlapOf(rasterize(fewer, size), triangle), 0.98);
        QCOMPARE_GE(simplified(exactPolygon({0, 1}, 5), 100).at(0).size(), 3U);
    }

    void aPieceEndsAtCornersAndColumns() {
        // Three rows: column 0 ends where column 1 begins, and that meets column 2 at a corner.
        const Runs runs{2, 4, 7, 9, 11, 12};
        QCOMPARE(pieceAt(runs, 3, 2), (Runs{2, 3}));
        QCOMPARE(pieceAt(runs, 3, 3), (Runs{3, 4}));
        QCOMPARE(pieceAt(runs, 3, 11), (Runs{7, 9, 11, 12}));
        QCOMPARE(pieceAt(runs, 3, 0), Runs());
    }
};

TEST_SUITE(PolygonsTest)
#include "polygons_test.moc"
