#include "engine/catalog.h"
#include "engine/data/text.h"
#include "engine/graph/scheduler.h"
#include "engine/tuning/matching.h"
#include "engine/tuning/sweep.h"
#include "tests/support/steps.h"

#include "engine/io/csv.h"
#include "engine/objects/round_objects.h"
#include <future>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

/// F1 is each digit, in tenths.
std::optional<std::size_t> bestAmong(const std::vector<std::string>& rows) {
    Sweep sweep{{SweepAxis{{.values = std::vector<ParamValue>(rows[0].size())}}}};
    for (const char digit : rows | std::views::join) {
        sweep.cells.push_back(
            {digit == '?' ? Numbers() : Numbers{{"f1", "", (digit - '0') / 10.0, ""}}});
    }
    return sweep.best();
}

std::array<Index, 3> tally(const Examples& examples, const RoundObjects& found) {
    const auto [hits, falseAlarms, misses] = matchExamples(examples, shapesOf(found), found.grid);
    return {hits, falseAlarms, misses};
}

} // namespace

class TuningTest : public DeviceSuite {
    Q_OBJECT

    const Geometry grid_ = gridOf({60, 30, 1}, {0.5, 0.5, 1});
    /// Two discs that touch, and one apart.
    const Image mask_ = maskWhere(grid_, [](const Vec3& at) {
        return std::min({length(at - Vec3{6, 7}), length(at - Vec3{13, 7}),
                         length(at - Vec3{24, 7})}) < 4.2;
    });

private slots:
    void initTestCase() { openDevice(); }

    void bestIsTheMiddleOfTheLargestPlateau() {
        QCOMPARE(bestAmong({"9199999?9"}), 4);
        QCOMPARE(bestAmong({"888898888"}), 4);
        QCOMPARE(bestAmong({"0099900", "9999999", "0099900", "0000009"}), 10);
        // Its centroid lies outside it.
        QCOMPARE(bestAmong({"9999999", "9990009", "9990009", "9000009"}), 8);
        QCOMPARE(bestAmong({"00?"}), std::nullopt);
        QCOMPARE(Sweep().best(), std::nullopt);
    }

    void countsFalseAlarmsOnlyWhereTheTruthIsKnown() {
        const RoundObjects found{
            gridOf({200, 100, 1}, {2, 2, 1}),
            {{{20, 20}, 20}, {{26, 23}, 4}, {{50, 20}, 20}, {{90, 20}, 40}, {{150, 80}, 20}}};
        Examples examples{{{{21, 20}, 0}, {{90, 20}, 20}, {{20, 60}, 0}}};
        QCOMPARE(tally(examples, found), (std::array<Index, 3>{1, 2, 2}));
        examples.region = roiOf({.action = "rectangle", .points = {{0, 0}, {120, 40}}}, found.grid);
        QCOMPARE(tally(examples, found), (std::array<Index, 3>{1, 3, 1}));
        examples.marks[1].radius = 35;
        QCOMPARE(tally(examples, found), (std::array<Index, 3>{2, 2, 0}));

        const RoundObjects spheres{gridOf({50, 50, 50}),
                                   {{{10, 10, 10}, 5}, {{30, 30, 11}, 5}, {{30, 30, 40}, 5}}};
        QCOMPARE(tally({{{{10, 10, 11}, 0}}, examples.region}, spheres),
                 (std::array<Index, 3>{1, 1, 0}));
    }

    void givesWhatSingleRunsDoAndReusesEarlierSteps() {
        int runs = 0;
        Operation counted = operationNamed("nonzero");
        counted.run = [&, run = counted.run](Context& context) {
            ++runs;
            return run(context);
        };
        Steps steps(device(), {mask_});
        steps.document().pipeline.add(counted);
        steps.add("split").add("measure", {"labels<split.labels"});
        steps.document().changeItem([&](Item& item) {
            for (const double x : {12, 26, 48}) {
                addExample(item, {{x, 14}, 4}, grid_);
            }
        });
        const Pipeline& pipeline = steps.document().pipeline;
        Evaluator evaluator = steps.evaluator();
        const Sweep sweep = runSweep(evaluator,
                                     {parseSweepRange(pipeline, "split.prominence=0.2:4.2:5"),
                                      parseSweepRange(pipeline, "split.min-size=0,80")},
                                     device());
        QCOMPARE(runs, 1);
        std::vector<double> scores;
        for (std::size_t cell = 0; cell < sweep.cells.size(); ++cell) {
            Steps single(device(), {mask_});
            sweep.adopt(cell, single.asMasks().add("split").document().pipeline);
            QCOMPARE(sweep.numberAt(cell, "count"), single.number("count"));
            scores.push_back(sweep.numberAt(cell, "f1"));
        }
        QCOMPARE(scores, (std::vector{1.0, 1.0, 0.4, 0.4, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0}));
        QVERIFY(csvOf(sweep.table())
                    .starts_with("split.prominence,split.prominence_unit,split.min-size,"));
    }

    void freesOtherSettingsOnlyWhereTheyHarm() {
        for (const auto& [size, freed] :
             {std::pair{"min-size=1", ""}, {"min-size=80", "split.min-size"}}) {
            Steps steps(device(), {mask_});
            steps.asMasks().add("split", {size}).add("measure", {"labels<split.labels"});
            steps.document().changeItem(
                [&](Item& item) { addExample(item, {{48, 14}, 4}, grid_); });
            Evaluator evaluator = steps.evaluator();
            const Sweep sweep = runSweep(evaluator, {{"split.prominence"}}, device());
            QCOMPARE(listed(sweep.winner().freed), freed);
            sweep.adoptBest(steps.document().pipeline);
            QCOMPARE(steps.document().pipeline.step("split").settings.contains("min-size"),
                     *freed == '\0');
            QCOMPARE_GT(steps.number("count"), 1);
        }
    }

    void keepsGoingPastSettingsThatFail() {
        Steps steps(device(), {mask_});
        steps.add("circles", {"min-radius=3"}).add("count");
        Evaluator evaluator = steps.evaluator();
        const auto over = [&](const char* text) {
            return runSweep(evaluator, {parseSweepRange(steps.document().pipeline, text)},
                            device());
        };
        const Sweep sweep = over("circles.max-radius=2,6");
        VERIFY_CONTAINS(QString::fromStdString(sweep.cells[0].error), "exceeds");
        QVERIFY(sweep.numberAt(1, "count") > 0 && !sweep.best());
        QCOMPARE(over("circles.polarity").cells.size(), 3);
        VERIFY_CONTAINS(errorOf([&] { over("circles.max-radius=1,2"); }), "exceeds");
        VERIFY_CONTAINS(errorOf([&] { over("circles.min-votes"); }), "unless method is classic");
        VERIFY_CONTAINS(errorOf([&] { over("circles.sensitivity=0:1:99999"); }), "10000");
    }

    void loadsExamplesFromTablesAndLabelImages() {
        const QTemporaryDir folder;
        const std::filesystem::path table = folder.filePath("true.csv").toStdString();
        const std::filesystem::path labels = folder.filePath("true.nrrd").toStdString();
        writeBytes(table, "Nuclei\nX;Y;Diameter\n48;14;8,4\n");
        io::writeImage(labels, ballMask(grid_, {24, 7}, 4.2));
        Steps steps(device(), {mask_});
        Evaluator evaluator = steps.evaluator();
        for (const std::filesystem::path& path : {table, labels}) {
            const auto [marks, region] = examplesOf(withExamplesFrom(path, evaluator, {}), grid_);
            QVERIFY(marks.size() == 1 && region && region->contains({59, 29}));
            COMPARE_NEAR(length(marks[0].centre - Vec3{48, 14}) + std::abs(marks[0].radius - 4.2),
                         0, 0.05);
        }
        writeBytes(table, "x,y\n1,2\n3,?\n");
        VERIFY_CONTAINS(errorOf([&] { withExamplesFrom(table, evaluator, {}); }), "line 3");
    }

    void yieldsToAPreviewAndCanBeCancelled() {
        Steps steps(device(), {mask_});
        steps.asMasks().add("split");
        Scheduler scheduler(device());
        Cache cache({});
        int cells = 0;
        int cellsAtThePreview = 0;
        std::promise<std::uint64_t> job;
        Outcome outcome;
        const auto onCell = [&](const Sweep&) {
            if (++cells == 3) {
                scheduler.submit({.work = [&](const Device&) { cellsAtThePreview = cells; }});
            } else if (cells == 5) {
                scheduler.cancel(job.get_future().get());
            }
        };
        const auto work = [&](const Device& watched) {
            Evaluator evaluator(steps.document(), cache, watched);
            runSweep(evaluator, {{"split.prominence"}}, watched, onCell);
        };
        job.set_value(scheduler.submit(
            {Priority::Sweep, "", work, [&](const Outcome& own) { outcome = own; }}));
        scheduler.waitUntilIdle();
        QVERIFY(cellsAtThePreview == 3 && cells == 5 && outcome.status == Outcome::Cancelled);
    }
};

TEST_SUITE(TuningTest)
#include "tuning_test.moc"
