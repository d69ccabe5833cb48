#include "engine/catalog.h"
#include "engine/data/surface.h"
#include "engine/data/table.h"
#include "engine/graph/evaluator.h"
#include "tests/support/testing.h"

#include "engine/io/csv.h"
#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// Two layers of 3 x 1 x 1 voxels that both use label 1, cut out of an image at voxel 2, 1, 0.
constexpr const char* cropped = R"(NRRD0004
type: uint8
dimension: 4
space: left-posterior-superior
sizes: 2 3 1 1
space directions: none (2,0,0) (0,2,0) (0,0,2)
kinds: list domain domain domain
encoding: ascii
space origin: (4,2,0)
Segment0_ID:=a
Segment0_Name:=@left, "big"
Segment0_Color:=1 0.5 0
Segment0_Layer:=0
Segment0_LabelValue:=1
Segment0_Tags:=Anything:at all|
Segment1_ID:=b
Segment1_Name:=right
Segment1_Layer:=1
Segment1_LabelValue:=1
Segmentation_ReferenceImageExtentOffset:=2 1 0
Segmentation_Future:=kept

1 0 1 1 0 1
)";

/// Positive where the triangles face outwards.
double volumeOf(const Surface& surface) {
    double volume = 0;
    for (const auto& triangle : surface.triangles) {
        std::array<Vec3, 3> corners{};
        for (int i = 0; i < 3; ++i) {
            std::ranges::copy(surface.vertices[triangle[i]], corners[i].begin());
        }
        volume += dot(corners[0], cross(corners[1], corners[2])) / 6;
    }
    return volume;
}

} // namespace

/// Segmentations: 3D Slicer's files, choosing segments, their tables and their surfaces.
class LabelsTest : public DeviceSuite {
    Q_OBJECT

    QTemporaryDir folder_;

    std::filesystem::path fileWith(const QByteArray& text) const {
        const std::filesystem::path path = folder_.filePath("parts.seg.nrrd").toStdString();
        writeBytes(path, text);
        return path;
    }
    std::vector<int> maskOf(const Source& source, const std::string& operation,
                            const std::string& label = {}) const {
        Document document{.items = Items({{.sources = {source}}})};
        document.pipeline.add(operationNamed(operation));
        if (!label.empty()) {
            document.pipeline.set("label.label=" + label);
        }
        Cache cache({});
        return valuesOf<int>(Evaluator(document, cache, device()).image(operation + ".mask", 0));
    }

private slots:
    void initTestCase() { openDevice(); }

    void aSegmentIsALayerAndALabel() {
        const Source source =
            fileSource(fileWith(QByteArray(cropped).replace(":=2 1 0", ":=0 0 0")));
        QCOMPARE(maskOf(source, "label", "1"), (std::vector{1, 1, 0}));
        QCOMPARE(maskOf(source, "label", "right"), (std::vector{0, 1, 1}));
        QCOMPARE(maskOf(source, "nonzero"), (std::vector{1, 1, 1}));
        VERIFY_CONTAINS(errorOf([&] { maskOf(source, "label", "liver"); }), "no segment \"liver\"");
    }

    void aPaletteGivesItsIndices() {
        const std::vector<int> mask =
            maskOf(fileSource(referencePath("files/palette 8.png")), "label", "2");
        QCOMPARE(std::vector(mask.begin(), mask.begin() + 6), (std::vector{0, 0, 1, 0, 0, 1}));
    }

    void aCroppedSegmentationLiesAtItsOffset() {
        VERIFY_CONTAINS(noticesOf(io::readImage(fileWith(cropped))), "cut out of its image");
        const Image whole =
            io::readImage(fileWith(cropped), {}, {}, gridOf({6, 2, 1}, {2, 2, 2})).image;
        QCOMPARE(valuesOf<int>(whole, 1), (std::vector{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0}));
    }

    void aSingleVoxelMeansEmpty() {
        const Loaded loaded = io::readImage(fileWith(
            QByteArray(cropped).replace("2 3 1 1", "2 1 1 1").replace("1 0 1 1 0 1", "1 1")));
        QCOMPARE(regionsOf(loaded.image, {}).size(), 2U);
        QCOMPARE(valuesOf<int>(loaded.image), std::vector{0});
        VERIFY_CONTAINS(errorOf([&] {
                            io::readImage(
                                fileWith(QByteArray(cropped).replace("Layer:=1", "Layer:=2")));
                        }),
                        "segment 1 has no valid layer");
    }

    void writesEverySegmentsFieldsAndKeepsUnknownOnes() {
        const std::filesystem::path copy = folder_.filePath("copy.seg.nrrd").toStdString();
        io::writeImage(copy, io::readImage(fileWith(cropped)).image);
        const QString header = QString::fromLatin1(readBytes(copy));
        for (const char* line :
             {"kinds: list domain domain domain", "Segment0_ID:=a", "Segment0_Name:=@left, \"big\"",
              "Segment0_Color:=1 0.5 0", "Segment1_Layer:=1", "Segment1_LabelValue:=1",
              "Segment1_Extent:=3 4 1 1 0 0", "Segment0_Tags:=Anything:at all|",
              "Segmentation_Future:=kept", "Segmentation_ReferenceImageExtentOffset:=0 0 0"}) {
            VERIFY_CONTAINS(header, QString("\n%1\n").arg(line));
        }
    }

    void aMaskOnTheImagesPixelsFollowsItsCalibration() {
        Item item;
        item.addSource(fileSource(referencePath("files/grey.png")));
        item.addSource(fileSource(referencePath("files/palette 8.png")));
        item.sources[0].calibration = {{0.1, 0.2}, "mm"};
        Cache cache({});
        Evaluator evaluator({.items = Items({item})}, cache, device());
        QVERIFY(evaluator.image("image2", 0).geometry == evaluator.image("image", 0).geometry);
        QCOMPARE(evaluator.image("image2", 0).geometry.unit, "mm");
    }

    void aFlippedAndCroppedMaskFollowsItToo() {
        Geometry part = gridOf({2, 2, 4}, {0.5, 0.75, 2});
        part.origin = {-9, 23, 5};
        part.axes[1] = {0, -1, 0};
        io::writeImage(folder_.filePath("part.nii").toStdString(), imageOf(part, Mask(16, 1)));
        Item item;
        item.addSource(fileSource(referencePath("files/series")));
        item.addSource(fileSource(folder_.filePath("part.nii").toStdString()));
        item.sources[0].calibration = {{1, 3, 5}, "um"};
        Cache cache({});
        const Geometry moved =
            Evaluator({.items = Items({item})}, cache, device()).image("image2", 0).geometry;
        QCOMPARE_LT(length(moved.positionOf({1, 1, 1}) - Vec3{-10 + 3 * 1, 20 + 3 * 3, 5 + 5}),
                    1e-9);
        QCOMPARE(moved.unit, "um");
    }

    void saysWhichSegmentASharedLabelMeans() {
        Document document{.items = Items({{.sources = {fileSource(fileWith(cropped))}}})};
        document.pipeline.add(operationNamed("label"));
        Cache cache({});
        Evaluator evaluator(document, cache, device());
        evaluator.image("label.mask", 0);
        VERIFY_CONTAINS(noticesOf({.notices = evaluator.notices()}),
                        "Several segments have the label 1, and \"@left");
    }

    void tablesHaveUnitsAndKeepTextAsText() {
        QCOMPARE(csvOf(labelTable(io::readImage(fileWith(cropped)).image, {})),
                 "label,name,layer,voxels,volume,volume_unit\n1,\"'@left, "
                 "\"\"big\"\"\",0,2,8,mm\u00b2\n1,right,1,2,8,mm\u00b2\n");
        Table table;
        for (const char* name : {"=1+1", " +A1", "-2", "\t=x", "a;=b", "a=b"}) {
            table.addRow();
            table.set("name", name);
        }
        table.set("depth", -0.5);
        QCOMPARE(csvOf(table, '\t', ','),
                 "name\tdepth\n'=1+1\t\n' +A1\t\n'-2\t\n\"'\t=x\"\t\n\"a;=b\"\t\na=b\t-0,5\n");
    }

    void surfacesOfAnyMaskAreClosedAndFaceOutwards() {
        for (unsigned seed = 0; seed < 6; ++seed) {
            Geometry grid = gridOf({13, 11, seed == 0 ? 1 : 9}, {0.5, 1, 3});
            grid.axes[1][1] = seed % 2 == 0 ? 1 : -1;
            const Surface surface =
                surfacesOf(imageOf(grid, randomMask(grid.size, 0.2 + 0.1 * seed, seed)), {}).at(0);
            std::map<std::pair<int, int>, int> edges;
            for (const auto& [a, b, c] : surface.triangles) {
                ++edges[{a, b}];
                ++edges[{b, c}];
                ++edges[{c, a}];
            }
            for (const auto& [edge, count] : edges) {
                QVERIFY(count == 1 && edges.contains({edge.second, edge.first}));
            }
            QCOMPARE_GT(volumeOf(surface), 0);
        }
    }

    void eachLabelHasTheSurfaceOfItsOwnMask() {
        const Geometry grid = gridOf({9, 8, 7}, {0.5, 1, 3});
        Mask labels;
        for (const float value : noise(voxelCount(grid.size), 3)) {
            labels.push_back(static_cast<std::uint8_t>(5 * value));
        }
        const std::vector<Surface> surfaces = surfacesOf(imageOf(grid, labels), {});
        QCOMPARE(surfaces.size(), 4U);
        for (const Surface& surface : surfaces) {
            Mask own = labels;
            std::ranges::replace_if(
                own, [&](int label) { return label != surface.segment.label; }, 0);
            const Surface alone = surfacesOf(imageOf(grid, own), {}).at(0);
            QVERIFY(surface.vertices == alone.vertices);
            QVERIFY(surface.triangles == alone.triangles);
        }
    }

    void aBallsSurfaceHoldsItsVolume() {
        const Geometry grid = gridOf({50, 50, 25}, {1, 1, 2});
        Mask ball(voxelCount(grid.size));
        for (Index i = 0; i < std::ssize(ball); ++i) {
            ball[i] = length(grid.positionOf(asPoint(voxelAt(grid.size, i))) - grid.centre()) < 20
                          ? 3
                          : 0;
        }
        COMPARE_NEAR(volumeOf(surfacesOf(imageOf(grid, ball), {}).at(0)) / 33510.3, 1, 0.01);
        VERIFY_CONTAINS(errorOf([] { surfacesOf(imageOf(gridOf({2, 2, 1}), noise(4, 1)), {}); }),
                        "Threshold it first");
    }
};

TEST_SUITE(LabelsTest)
#include "labels_test.moc"
