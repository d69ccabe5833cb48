#include "engine/annotations/editing.h"
#include "engine/annotations/strokes.h"
#include "engine/graph/history.h"
#include "engine/tasks/task.h"
#include "tests/support/masks.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class StrokesTest : public DeviceSuite {
    Q_OBJECT

    const Geometry volume_ = gridOf({40, 36, 18}, {0.5, 0.7, 1.5});

    Slices ballAt(const Vec3& voxel, double radius, std::optional<int> flatAxis = {}) const {
        return brushStroke(volume_, voxel, voxel, radius,
                           flatAxis ? std::optional(Facing{*flatAxis}) : std::nullopt);
    }

    static Shape box(double left, double top, double right, double bottom) {
        return Shape(Polygon{kernels::ringAround(left, top, right, bottom)});
    }

    static std::optional<std::size_t> paintOn(Document& document, const Stroke& stroke) {
        Segments segments = segmentsIn(document);
        const auto changed = applyStroke(segments, stroke);
        setSegments(document, segments);
        return changed;
    }

private slots:
    void initTestCase() { openDevice(); }

    void theBrushCoversWhatIsWithinItsRadius() {
        const Vec3 from{3.3, 30.2, 8};
        const Vec3 to{44.1, 6.4, 8};
        for (const auto& flat : {std::optional<Facing>(), std::optional(Facing())}) {
            const Mask covered = pixelsOf(brushStroke(volume_, from, to, 4, flat), volume_.size);
            const Vec3 along = volume_.positionOf(to) - volume_.positionOf(from);
            for (Index i = 0; i < std::ssize(covered); ++i) {
                const Voxel voxel = voxelAt(volume_.size, i);
                const Vec3 out = volume_.positionOf(asPoint(voxel)) - volume_.positionOf(from);
                const double gap =
                    length(out - along * std::clamp(dot(out, along) / dot(along, along), 0.0, 1.0));
                const bool isInPlane = !flat || voxel[2] == 8;
                QVERIFY(covered[i] != 0 ? gap <= 4 && isInPlane : gap > 3.95 || !isInPlane);
            }
        }
        QCOMPARE(voxelsOf(ballAt({5.4, 5.4, 5.4}, 0.01)), 1);
        QCOMPARE(voxelsOf(ballAt({-50, 5, 5}, 3)), 0);
    }

    void sectionsCutAndLiftAlongEveryAxis() {
        const Size3 size{9, 7, 5};
        const Mask mask = speckles(size, 5);
        for (int axis = 0; axis < 3; ++axis) {
            const Section section{size, axis, 3};
            Mask expected = mask;
            for (Index i = 0; i < std::ssize(mask); ++i) {
                expected[i] = voxelAt(size, i).at(axis) == 3 ? mask[i] : 0;
            }
            QCOMPARE(pixelsOf(section.lifted(section.of(slicesIn(mask, size))), size), expected);
        }
    }

    void fillingBetweenTwoDiscsGivesACone() {
        for (int axis = 0; axis < 3; ++axis) {
            const auto discAt = [&](double slice, double radius) {
                Vec3 centre{20, 18, 9};
                centre.at(axis) = slice;
                return ballAt(centre, radius, axis);
            };
            const Slices ends = combined(discAt(2, 3), discAt(12, 9), kernels::Combination::Union);
            const Slices between = betweenSlices(ends, volume_, {});
            const Section middle{volume_.size, axis, 7};
            QCOMPARE_GT(kernels::overlapOf(middle.of(between), middle.of(discAt(7, 6))), 0.9);
            QVERIFY(Section(volume_.size, axis, 13).of(between).empty());
        }
        VERIFY_CONTAINS(errorOf([&] { betweenSlices(ballAt({9, 9, 9}, 4), volume_, {}); }),
                        "two slices that have empty slices between");
    }

    void aSuperpixelIsTakenWhole() {
        const Geometry grid = gridOf({150, 9, 1});
        std::vector<std::uint32_t> labels(voxelCount(grid.size), 1);
        std::fill_n(labels.begin() + 605, 140, 2);
        QCOMPARE(voxelsOf(superpixelAt(imageOf(grid, labels), {8, 4, 0})), 140);
        QCOMPARE(voxelsOf(superpixelAt(imageOf(grid, labels), {8, 3, 0})), 1210);
    }

    void strokesAddEraseAndRespectLocks() {
        const Size3 size{30, 20, 1};
        Document document{.items = Items({{{sampleSource("cells")}}})};
        const auto areas = [&] {
            std::vector<Index> all;
            for (const Annotation& object : document.item().attached.get<Labelling>().objects) {
                all.push_back(voxelsOf(object.shape.voxels(size)));
            }
            return all;
        };
        using Areas = std::vector<Index>;
        QCOMPARE(paintOn(document, {box(0, 0, 10, 10), size}), 0U);
        QCOMPARE(document.attached.change<Classes>().categories.at(0).name, "object");
        QCOMPARE(paintOn(document, {box(5, 0, 15, 10), size}), 1U);
        QCOMPARE(paintOn(document, {.shape = box(0, 5, 20, 15), .size = size, .locksOthers = true}),
                 2U);
        QCOMPARE(areas(), (Areas{100, 100, 125}));
        QCOMPARE(objectsAt(document.item().attached.get<Labelling>(), {7, 2, 0}),
                 (std::vector<std::size_t>{0, 1}));
        paintOn(document, {box(0, 0, 10, 12), size, 0});
        paintOn(document, {.shape = box(0, 0, 30, 1), .size = size, .erases = true});
        QCOMPARE(areas(), (Areas{110, 90, 125}));
        QVERIFY(!paintOn(document, {box(0, 0, 30, 20), size, 1, {}, true}));
        QVERIFY(!paintOn(document, {box(40, 0, 50, 20), size}));
        QCOMPARE(areas(), (Areas{110, 125}));
        VERIFY_CONTAINS(errorOf([&] { removeCategory(document, "1"); }), "its objects (2)");
        VERIFY_CONTAINS(errorOf([&] { paintOn(document, {box(0, 0, 9, 9), {20, 30, 1}}); }),
                        "drawn on an image of 30 x 20");
    }

    void undoStepsShareWhatAStrokeLeavesAlone() {
        Document document{.items = Items({{{sampleSource("organ")}}})};
        paintOn(document, {Shape(ballAt({20, 18, 9}, 9)), volume_.size});
        History history;
        history.record(document, "");
        paintOn(document, {Shape(ballAt({2, 2, 9}, 1, 2)), volume_.size, 0});
        history.record(document, "");
        history.undo();
        const Slices& before =
            history.current().item().attached.get<Labelling>().objects.at(0).shape.slices();
        for (const auto& [z, runs] :
             document.item().attached.get<Labelling>().objects.at(0).shape.slices()) {
            QCOMPARE(before.at(z) == runs, z != 9);
        }
    }

    void overlappingObjectsFeedOtherTasksWhole() {
        const Slices target = ballAt({20, 18, 9}, 3);
        const Slices zone = ballAt({20, 18, 9}, 8);
        for (const std::string task : {"margin", "distance", "thickness", "split"}) {
            Steps steps(device(), {imageOf(volume_, Mask(voxelCount(volume_.size)))});
            Document& document = steps.document();
            paintOn(document, {Shape(target), volume_.size});
            paintOn(document, {Shape(zone), volume_.size});
            document.pipeline = taskNamed(task).pipeline;
            feedPaintedObjects(document.pipeline);
            if (task == "split") {
                VERIFY_CONTAINS(steps.error(), "labels overlap");
                steps.set("structure.from=labels");
            }
            QCOMPARE(steps.error(), "");
            const Ref mask = task == "margin" ? "zone.mask" : "structure.mask";
            QCOMPARE(valuesOf<std::uint8_t>(steps.image(mask)), pixelsOf(zone, volume_.size));
            QCOMPARE(std::ranges::count(steps.values("painted.labels"), 1), voxelsOf(target));
            if (task == "margin") {
                COMPARE_NEAR(steps.number("median"), 5, 0.7);
            }
        }
    }
};

TEST_SUITE(StrokesTest)
#include "strokes_test.moc"
