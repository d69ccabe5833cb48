#include "engine/annotations/dense.h"
#include "engine/annotations/editing.h"
#include "engine/annotations/strokes.h"
#include "engine/data/labels.h"
#include "engine/graph/placing.h"
#include "engine/graph/tools.h"
#include "engine/project/project.h"
#include "engine/segments/cleaning.h"
#include "engine/segments/corrections.h"
#include "engine/segments/editor_step.h"
#include "engine/segments/measures.h"
#include "tests/support/masks.h"
#include "tests/support/steps.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class SegmentsTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({60, 20, 1});

    Slices block(Index left, Index right, Index top = 5, Index bottom = 15) const {
        return slicesOf(kernels::rasterize(
            {kernels::ringAround(static_cast<double>(left), static_cast<double>(top),
                                 static_cast<double>(right), static_cast<double>(bottom))},
            grid_.size));
    }

    /// Blocks of 10 x 10 from x = 5, 25 and 45, with the values 50, 100 and 150.
    Image blocks() const {
        Mask values(voxelCount(grid_.size));
        for (int i = 0; i < 3; ++i) {
            for (const Voxel& voxel : voxelListOf(block(5 + 20 * i, 15 + 20 * i), grid_.size)) {
                values[linearIndex(grid_.size, voxel)] = 50 * (i + 1);
            }
        }
        return imageOf(grid_, values);
    }

    /// As the window does it.
    void edit(Steps& steps, const std::string& id,
              const std::function<void(Segments&)>& change) const {
        const auto found = heldIn<Found>(steps.value(id + ".found"));
        const HandWork work{grid_, steps.document().item().edits};
        Segments wanted = corrected(*found, work);
        change(wanted);
        Edit made = correctionFor(*found, work, wanted);
        made.step = id;
        steps.document().changeItem([&](Item& item) { item.edits = {made}; });
    }

    void paint(Steps& steps, const std::string& id, const Slices& voxels,
               std::optional<std::size_t> object, bool erases = false) const {
        edit(steps, id, [&](Segments& segments) {
            applyStroke(segments, {Shape(voxels), grid_.size, object, std::nullopt, erases});
        });
    }

    using Areas = std::vector<double>;

private slots:
    void initTestCase() { openDevice(); }

    void runsAndArraysHoldTheSameVoxels() {
        const Size3 size{67, 9, 4};
        for (unsigned seed = 0; seed < 12; ++seed) {
            const Mask mask = speckles(size, seed);
            const Mask other = speckles(size, seed + 50);
            const Slices slices = slicesIn(mask, size);
            const VoxelBox box = slices.empty() ? VoxelBox{{}, size} : boundsOf(slices, size);
            QVERIFY(haveSameVoxels(
                slicesOfLabels(denseOf(slices, size, box).data(), box, size, 1, {}).front(),
                slices));
            const Index both =
                std::inner_product(mask.begin(), mask.end(), other.begin(), Index{0});
            QCOMPARE(sharedVoxels(slices, slicesIn(other, size)), both);
            QCOMPARE(voxelsOf(voxelsWhere(
                         slices, size, {},
                         [&](const Voxel& at) { return other[linearIndex(size, at)] != 0; })),
                     both);
        }
    }

    void islandsHolesAndSmoothing() {
        using enum kernels::Combination;
        const Slices frame = combined(block(5, 15), block(8, 12, 8, 12), Difference);
        const Slices touching = combined(frame, block(15, 17, 15, 17), Union);
        const Slices all = combined(touching, block(30, 40), Union);
        QVERIFY(haveSameVoxels(islandAt(all, grid_.size, {6, 6, 0}, device()), touching));
        QVERIFY(islandAt(all, grid_.size, {9, 9, 0}, device()).empty());
        QCOMPARE(voxelsOf(withoutHoles(all, grid_.size, device())), 204);
        const Slices band = block(0, 60);
        const Slices rough =
            combined(combined(band, block(20, 21, 3, 5), Union), block(40, 41, 9, 10), Difference);
        QVERIFY(haveSameVoxels(smoothedMask(rough, grid_, 2, device()), band));
    }

    void measuresAreInPhysicalUnits() {
        const Geometry grid = gridOf({8, 8, 5}, {0.5, 1, 3});
        std::vector<float> values(voxelCount(grid.size), 40);
        values[0] = NAN;
        const Image box =
            maskWhere(grid, [](const Vec3& at) { return at[0] <= 3 && at[1] <= 4 && at[2] <= 12; });
        const SegmentMeasures own =
            measuresOf(slicesIn(valuesOf<std::uint8_t>(box), grid.size), imageOf(grid, values));
        QCOMPARE(own.volume, 7 * 5 * 5 * 1.5);
        QCOMPARE(own.mean, 40.0);
        QCOMPARE(own.longest, 13.0);
        QCOMPARE(own.longestInSlice, 5.0);
        QCOMPARE(Steps(device(), {box}).add("measure").column("longest").at(0), 13.0);
    }

    void anEditedMaskFeedsWhatFollowsAndKeepsItsSlider() {
        Steps steps(device(), {blocks()});
        steps.add("threshold", {"level=75"}).add("distance");
        QCOMPARE(editorStepFor(steps.document().pipeline, "", {}), "editmask");
        QCOMPARE(editorStepFor(steps.document().pipeline, "distance", {}), "editmask");
        paint(steps, "editmask", block(25, 30), 0, true);
        paint(steps, "editmask", block(55, 57), 0);
        QCOMPARE(steps.number("voxels"), 170.0);
        QCOMPARE(steps.set("threshold.level=25").number("voxels"), 270.0);
        steps.document() = parseProject(formatProject({steps.document()}, "/"), "/").document;
        QCOMPARE(steps.number("voxels"), 270.0);
        QCOMPARE(steps.set("editmask.on=false").number("voxels"), 300.0);
    }

    void aTouchedObjectStaysWhileTheOthersFollowTheSlider() {
        Steps steps(device(), {blocks()});
        steps.add("threshold", {"level=75"}).add("components").add("measure");
        QCOMPARE(editorStepFor(steps.document().pipeline, "measure", {}), "editlabels");
        QVERIFY(std::ranges::count(stepsWithTabs(steps.document().pipeline), "editlabels") == 1);
        paint(steps, "editlabels", block(35, 47), 0);
        QCOMPARE(steps.column("volume"), (Areas{220, 80}));
        paint(steps, "editlabels", block(35, 47), 0, true);
        QCOMPARE(steps.column("volume"), (Areas{100, 100}));
        paint(steps, "editlabels", block(25, 29), 0, true);
        paint(steps, "editlabels", block(0, 2), std::nullopt);
        QCOMPARE(steps.column("volume"), (Areas{60, 100, 20}));
        QCOMPARE(steps.number("count"), 3.0);
        Areas areas = steps.set("threshold.level=25").column("volume");
        std::ranges::sort(areas);
        QCOMPARE(areas, (Areas{20, 60, 100, 100}));
        edit(steps, "editlabels", [](Segments& segments) { segments.labelling.objects.clear(); });
        QCOMPARE(steps.set("threshold.level=75").column("volume"), Areas());
    }

    void overlappingSegmentsKeepTheirNamesAndVoxels() {
        LayerPacker packer(grid_);
        packer.add({"liver"}, {{0, 100}});
        packer.add({"tumour"}, {{20, 10}});
        Steps steps(device(), std::vector{arraySource(std::move(packer).finish())}, "measure");
        editorStepFor(steps.document().pipeline, "measure", {});
        paint(steps, "editlabels", block(0, 5), 1);
        QCOMPARE(steps.column("volume"), (Areas{100, 60}));
        edit(steps, "editlabels",
             [](Segments& own) { own.labelling.objects.erase(own.labelling.objects.begin()); });
        paint(steps, "editlabels", block(0, 1), 0, true);
        QCOMPARE(steps.column("volume"), Areas{50});
        QCOMPARE(steps.image("editlabels.labels").segmentation->segments.at(0).name, "tumour");
    }

    void editsOfOtherVoxelsOrDamagedOnesAreRefused() {
        Steps steps(device(), {blocks()});
        steps.add("threshold", {"level=75"}).add("editmask");
        paint(steps, "editmask", block(0, 2), 0);
        const Edit made = steps.document().item().edits.front();
        const auto found = heldIn<Found>(steps.value("editmask.found"));
        QCOMPARE_GT(fuzz({made.data.value_or("")},
                         [&](const std::string& text) {
                             Edit changed = made;
                             changed.data = text;
                             corrected(*found, {grid_, {changed}});
                         }),
                    0);
        steps.document().changeItem([](Item& item) { item.edits.front().data = "{}"; });
        VERIFY_CONTAINS(steps.error(), "damaged");
        steps.document().changeItem([](Item& item) { item.edits.front().points.front()[0] = 3; });
        VERIFY_CONTAINS(steps.error(), "other voxels");
    }

    void objectsFromANetworkAreMeasuredInTheImage() {
        Pipeline pipeline;
        for (const char* id : {"model", "threshold", "components", "measure"}) {
            insertStep(pipeline, operationNamed(id));
        }
        QCOMPARE(pipeline.step("threshold").mainInput(), "model.output");
        QCOMPARE(pipeline.step("measure").inputs.at("image"), "image");
    }

    void superpixelsFollowTheWindow() {
        const Geometry grid = gridOf({90, 70, 1});
        const Mask disc = valuesOf<std::uint8_t>(ballMask(grid, {40, 33}, 19));
        std::vector<float> values(disc.begin(), disc.end());
        std::fill_n(values.begin(), 180, 5000);
        Steps steps(device(), {imageOf(grid, values)});
        steps.add("superpixels");
        const auto straddlers = [&] {
            std::array<std::set<double>, 2> sides;
            for (std::size_t i = 0; const double label : steps.values("superpixels.labels")) {
                sides.at(disc[i++]).insert(label);
            }
            return std::ranges::count_if(sides[1],
                                         [&](double label) { return sides[0].contains(label); });
        };
        QCOMPARE_GT(straddlers(), 4);
        steps.document().styles["image"].window = {0, 1};
        QCOMPARE(straddlers(), 0);
    }
};

TEST_SUITE(SegmentsTest)
#include "segments_test.moc"
