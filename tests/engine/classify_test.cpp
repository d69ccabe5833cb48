#include "engine/ops/classify/strokes.h"
#include "engine/project/project.h"
#include "tests/support/steps.h"

#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class ClassifyTest : public DeviceSuite {
    Q_OBJECT

    /// Its two halves along x have the same mean, and the right one is rough.
    static Image smoothAndRough(const Geometry& grid, unsigned seed, float mean = 1000) {
        std::vector<float> values = noise(voxelCount(grid.size), seed);
        for (Index i = 0; i < std::ssize(values); ++i) {
            values[i] =
                mean + (values[i] - 0.5F) * (i % grid.size[0] < grid.size[0] / 2 ? 10.0F : 200.0F);
        }
        return imageOf(grid, values);
    }

    static Edit line(int number, double x, double z = 0) {
        return {"classify", strokeAction(number), {{x, 3, z}, {x + 12, 36, z}}, 3};
    }

    static double shareRight(const Image& classes) {
        const std::vector<double> values = valuesOf<double>(classes);
        const Index width = classes.geometry.size[0];
        double right = 0;
        for (Index i = 0; i < std::ssize(values); ++i) {
            right += values[i] == (i % width < width / 2 ? 1 : 2) ? 1 : 0;
        }
        return right / static_cast<double>(values.size());
    }

    static Model learntBy(Steps& steps, std::size_t item = 0) {
        const auto model =
            steps.evaluator().modelOf(steps.document().pipeline.step("classify"), item);
        if (!model) {
            throw std::runtime_error("Nothing was learnt.");
        }
        return *model;
    }

    const Geometry flat_ = gridOf({90, 40, 1});

private slots:
    void initTestCase() { openDevice(); }

    void learnsATextureInBothDimensions() {
        for (const Geometry& grid : {flat_, gridOf({90, 40, 7}, {1, 1, 3})}) {
            const std::vector sources{arraySource(smoothAndRough(grid, 1))};
            Steps steps(device(), sources, "classify");
            Steps onCpu({}, sources, "classify");
            for (Steps* each : {&steps, &onCpu}) {
                VERIFY_CONTAINS(each->edit(line(1, 10, grid.isVolume() ? 3 : 0)).error(),
                                "at least two classes");
                each->edit(line(2, 60, grid.isVolume() ? 3 : 0))
                    .set("classify.probability=true")
                    .set("classify.unsure=true");
            }
            QCOMPARE_GT(shareRight(steps.image("classify.classes")), 0.9);
            for (const char* output :
                 {"classify.classes", "classify.probability", "classify.unsure"}) {
                QCOMPARE(steps.values(output), onCpu.values(output));
            }
            const std::vector<double> mask = steps.values("classify.mask");
            QCOMPARE(steps.number("class_2_objects_fraction"),
                     static_cast<double>(std::ranges::count(mask, 1)) /
                         static_cast<double>(mask.size()));
        }
    }

    void strokesCoverWhatIsNearAndTheLastWins() {
        HandWork hand{flat_, {{"", strokeAction(1), {{5, 5, 0}, {14, 5, 0}}, 0.5}}};
        QCOMPARE(paintedVoxels(hand, flat_).size(), 10U);
        hand.edits.push_back({"", strokeAction(2), {{14, 5, 0}}, 2});
        hand.edits.push_back({"", strokeAction(0), {{5, -9, 0}, {5, 900, 0}}, 1});
        const auto painted = paintedVoxels(hand, flat_);
        QCOMPARE(std::ranges::count(painted | std::views::values, 1), 5);
        QCOMPARE(std::ranges::count(painted | std::views::values, 2), 13);
    }

    void learnsFromEveryImageWhicheverIsOnShow() {
        Steps steps(device(), {smoothAndRough(flat_, 1)});
        const auto itemOf = [&](unsigned seed, const std::vector<Edit>& edits) {
            return Item{{arraySource(smoothAndRough(flat_, seed))}, edits};
        };
        steps.add("classify").document().items =
            Items({itemOf(1, {line(1, 10)}), itemOf(2, {line(2, 60)}), itemOf(3, {})});
        QCOMPARE_GT(shareRight(steps.evaluator().image("classify.classes", 2)), 0.9);
        const Model before = learntBy(steps, 2);
        QCOMPARE(learntBy(steps, 0), before);
        QVERIFY(learntBy(steps.edit(line(2, 70)), 2) != before);
    }

    void aBrighterDetectorChangesNoClass() {
        const auto halves = [&](float dark, float bright) {
            std::vector<float> values =
                paintDiscs(flat_, {{{1045, 20, 0}, 1000, bright}}, {.background = dark});
            return arraySource(imageOf(flat_, values));
        };
        Steps steps(device(), std::vector{halves(100, 200)}, "classify");
        const Model model = learntBy(steps.edit(line(1, 10)).edit(line(2, 60)));
        const auto applied = [&](const Source& source) {
            Steps next(device(), std::vector{source}, "classify");
            next.document().pipeline.setModel("classify", model);
            return next.number("class_2_objects_fraction");
        };
        COMPARE_NEAR(applied(halves(400, 500)), steps.number("class_2_objects_fraction"), 0.01);
        COMPARE_NEAR(applied(halves(100, 100)), 0, 0.01);
    }

    void aProjectHoldsItsModel() {
        Steps steps(device(), {smoothAndRough(flat_, 1)});
        const Model model = learntBy(steps.add("classify").edit(line(1, 10)).edit(line(2, 60)));
        Steps next(device(), {smoothAndRough(flat_, 2)});
        next.add("classify").document().pipeline.setModel("classify", Model("mine", model.bytes()));
        const Document read = parseProject(formatProject({next.document()}, "/"), "/").document;
        QVERIFY(read.pipeline == next.document().pipeline);
        next.document() = read;
        QCOMPARE_GT(shareRight(next.image("classify.classes")), 0.9);
    }

    void noChangedFilePassesForTheModel() {
        Steps steps(device(), {smoothAndRough(flat_, 1)});
        const Model model = learntBy(steps.add("classify").edit(line(1, 10)).edit(line(2, 60)));
        fuzz({model.bytes()}, [&](const std::string& bytes) {
            const Model read("", bytes);
            QCOMPARE(read.array<float>("thresholds"), model.array<float>("thresholds"));
            QCOMPARE(read.text("about"), model.text("about"));
        });
    }

    void anotherTaskMeasuresTheChosenClass() {
        Steps steps(device(), std::vector{arraySource(smoothAndRough(flat_, 1))}, "classify");
        const double area =
            steps.edit(line(1, 10)).edit(line(2, 60)).number("class_2_objects_area");
        switchTask(steps.document(), taskNamed("split"), {{"image", SourceKind::Micrograph}});
        QCOMPARE(steps.document().pipeline.step("split").mainInput(), "classify.mask");
        const std::vector<double> areas = steps.column("volume");
        COMPARE_NEAR(std::reduce(areas.begin(), areas.end()), area, 0.02 * area);
    }
};

TEST_SUITE(ClassifyTest)
#include "classify_test.moc"
