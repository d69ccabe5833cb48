#include "engine/graph/evaluator.h"
#include "engine/tasks/task.h"
#include "engine/tuning/examples.h"
#include "engine/tuning/sweep.h"
#include "tests/support/steps.h"

#include <QJsonArray>

#include "engine/objects/round_objects.h"
#include <fmt/format.h>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

std::vector<Ball> truthOf(const std::string& image) {
    std::vector<Ball> balls;
    for (const QByteArray& line : readBytes(dataPath("circles/" + image).replace_extension(".csv"))
                                      .trimmed()
                                      .split('\n')
                                      .mid(1)) {
        const QList<QByteArray> cells = line.split(',');
        balls.push_back({{cells[0].toDouble(), cells[1].toDouble()}, cells[2].toDouble()});
    }
    return balls;
}

/// Each true circle is matched at most once, by the best detection that fits.
double matches(const std::vector<Ball>& found, std::vector<Ball> truth,
               const std::function<bool(const Ball&, const Ball&)>& fits) {
    double count = 0;
    for (const Ball& ball : found) {
        if (const auto match =
                std::ranges::find_if(truth, [&](const Ball& each) { return fits(ball, each); });
            match != truth.end()) {
            truth.erase(match);
            ++count;
        }
    }
    return count;
}

} // namespace

/// Photographs and detections from elsewhere, against their published or model-labelled answers.
class PublicCirclesTest : public DeviceSuite {
    Q_OBJECT

    std::vector<Ball> find(const std::string& image,
                           const std::vector<std::string>& settings) const {
        Document document{.pipeline = taskNamed("circles").pipeline,
                          .items = Items({{{fileSource(dataPath("circles/" + image))}}})};
        for (const std::string& setting : settings) {
            document.pipeline.set(setting);
        }
        Cache cache({});
        return roundObjectsOf(std::get<ShapesPtr>(
                                  Evaluator(document, cache, device()).value("count.objects", 0)))
            ->balls;
    }

private slots:
    void initTestCase() {
        if (!std::filesystem::exists(dataPath("expected.json"))) {
            QSKIP("The public sample data is absent; VOXCALIPER_DATA names its folder.");
        }
        openDevice();
    }

    void reachesTheFScore() {
        double sum = 0;
        for (const std::string image : {"beads_brightfield.png", "coins.png", "colonies.tif",
                                        "mini_coins.png", "mini_gobang.png", "smarties.png"}) {
            const std::vector<Ball> truth = truthOf(image);
            const auto [smallest, largest] = std::ranges::minmax(truth, {}, &Ball::radius);
            std::vector<Ball> found =
                find(image, {"suppress.concentric=true",
                             fmt::format("circles.min-radius={}", 0.7 * smallest.radius),
                             fmt::format("circles.max-radius={}", 1.3 * largest.radius)});
            // The truth leaves out the two sweets that the lower edge cuts.
            std::erase_if(found, [&](const Ball& ball) {
                return image == "smarties.png" && ball.centre[1] > 350;
            });
            const double score = 2 *
                                 matches(found, truth,
                                         [](const Ball& ball, const Ball& real) {
                                             return std::max(length(ball.centre - real.centre),
                                                             std::abs(ball.radius - real.radius)) <=
                                                    std::max(3.0, 0.2 * real.radius);
                                         }) /
                                 static_cast<double>(found.size() + truth.size());
            qInfo("%s: %.3f", image.c_str(), score);
            sum += score;
        }
        qInfo("Mean: %.3f", sum / 6);
        QCOMPARE_GE(sum / 6, 0.96);
    }

    // The model-labelled estimate is 450, some of them in lobed clumps.
    void countsSmallColonies() {
        const std::size_t count = find("../workflows/colonies_small.tif", {}).size();
        qInfo("Small colonies: %zu", count);
        COMPARE_NEAR(static_cast<double>(count), 450, 45);
    }

    void findsEveryWell() {
        for (const auto& settings :
             {std::vector<std::string>(), {"circles.min-radius=20", "circles.max-radius=40"}}) {
            const std::vector<Ball> found = find("wellplate.jpg", settings);
            QCOMPARE(found.size(), 96U);
            QCOMPARE(matches(found, truthOf("wellplate.jpg"),
                             [](const Ball& ball, const Ball& real) {
                                 return length(ball.centre - real.centre) <= 15;
                             }),
                     96.0);
            // All but the two pale rows have one clear edge in common.
            const auto isAtThatEdge = [](const Ball& ball) { return ball.radius < 28.5; };
            QCOMPARE_GE(std::ranges::count_if(found, isAtThatEdge), 80);
        }
    }

    void fiveMarkedCoinsLeadToAll_data() {
        QTest::addColumn<QString>("poor");
        for (const char* poor : {"max-radius=12 sensitivity=0.05", "min-radius=3 max-radius=10",
                                 "min-radius=5 max-radius=12", "min-radius=25 max-radius=30",
                                 "min-radius=40 max-radius=80", "polarity=dark sensitivity=1"}) {
            QTest::newRow(poor) << poor;
        }
    }

    void fiveMarkedCoinsLeadToAll() {
        QFETCH(const QString, poor);
        const std::vector<Ball> coins = truthOf("coins.png");
        const auto isNear = [](const Ball& a, const Ball& b) {
            return length(a.centre - b.centre) < 5;
        };
        Steps steps(device(), {fileSource(dataPath("circles/coins.png"))}, "circles");
        for (const QString& setting : poor.split(' ')) {
            steps.set("circles." + setting.toStdString());
        }
        QCOMPARE_GT(std::abs(steps.number("count") - 24), 5);
        const Document first = steps.document();
        for (const auto& [marked, size] : {std::pair{std::array{7, 10, 11, 15, 16}, 0.0},
                                           {{0, 1, 2, 3, 4}, 0.0},
                                           {{0, 5, 12, 20, 22}, 1.1}}) {
            Item item = first.item();
            for (const int i : marked) {
                addExample(item, {coins[i].centre + Vec3{2, -1, 0}, size * coins[i].radius}, {});
            }
            steps.document() = first;
            steps.document().items.replace(0, item);
            Evaluator evaluator = steps.evaluator();
            runSweep(evaluator, {{"circles.max-radius"}, {"circles.sensitivity"}}, device())
                .adoptBest(steps.document().pipeline);
            const std::vector<Ball> found =
                roundObjectsOf(std::get<ShapesPtr>(steps.value("count.objects")))->balls;
            QCOMPARE(found.size(), 24);
            QCOMPARE(matches(found, coins, isNear), 24.0);
        }
    }

    void suppressesAsOpenCvDoes() {
        const char* name = "coco/detections/person_detections.json";
        const QJsonObject expected =
            readJson(dataPath("expected.json"))[name].toObject()["nms_kept_indices"].toObject();
        QCOMPARE(expected.size(), 3);
        for (const QString& overlap : expected.keys()) {
            QJsonArray kept;
            const auto set =
                std::make_shared<const DetectionSet>(readDetections({dataPath(name)}, {}));
            std::ranges::copy(keptRecordsOf(selectDetections(
                                  set, {{.maxOverlap = overlap.toDouble()}}, device())),
                              std::back_inserter(kept));
            QCOMPARE(kept, expected[overlap].toArray());
        }
    }
};

TEST_SUITE(PublicCirclesTest)
#include "public_circles_test.moc"
