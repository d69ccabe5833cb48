#include "engine/detections.h"

#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

using Places = std::vector<std::int32_t>;

/// The first three coincide, and the last lies apart.
constexpr const char* results = R"([
  {"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10], "score": 0.3, "note": ["é", {"a": 1}]},
  {"image_id": 1.0, "category_id": 1, "bbox": [0, 1, 10, 10], "score": 0.8},
  {"image_id": 1, "category_id": 2, "bbox": [1, 0, 10, 10], "score": 0.9},
  {"image_id": "b", "category_id": 1, "bbox": [0, 0, 10, 10], "score": 0.3},
  {"image_id": 1, "category_id": 1, "bbox": [50, 0, -3, 10], "score": 0.1}])";

} // namespace

class DetectionsTest : public QObject {
    Q_OBJECT

private slots:
    void suppressesByImageAndCategory() {
        const Detections all = parseDetections(results);
        QCOMPARE(survivorsOf(all, {}, {}), (Places{1, 2, 3, 4}));
        QCOMPARE(survivorsOf(all, {.maxOverlap = 0.9}, {}), (Places{0, 1, 2, 3, 4}));
        QCOMPARE(survivorsOf(all, {.isClassAgnostic = true}, {}), (Places{2, 3, 4}));
        QCOMPARE(survivorsOf(all, {.minScore = 0.3}, {}), (Places{1, 2, 3}));
        QCOMPARE(survivorsOf(all, {.minScore = 0.30000001}, {}), (Places{1, 2}));
        QCOMPARE(survivorsOf(all, {.mostPerImage = 1}, {}), (Places{2, 3}));
        QCOMPARE(
            all.records[0],
            R"({"image_id":1,"category_id":1,"bbox":[0,0,10,10],"score":0.3,"note":["é",{"a":1}]})");
        VERIFY_CONTAINS(noticesOf({.notices = all.notices}), "1, the first being record 4");
        QCOMPARE(survivorsOf(parseDetections("\xef\xbb\xbf []\r\n"), {}, {}), Places());
    }

    void ordersScoresThatFloat32WouldTie() {
        Detections all = parseDetections(results);
        all.scores[0] = 0.80000001;
        all.scores[1] = 0.80000002;
        QCOMPARE(survivorsOf(all, {}, {}), (Places{1, 2, 3, 4}));
    }

    void namesWhatIsWrong() {
        const std::string good =
            R"({"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1})";
        const auto with = [&](const char* from, const char* to) {
            return '[' + good + ',' + QString::fromStdString(good).replace(from, to).toStdString() +
                   ']';
        };
        for (const auto& [text, cause] : std::vector<std::pair<std::string, QString>>{
                 {good, "not a list"},
                 {"7", "not a list"},
                 {"[[1]]", "not an object"},
                 {"[null]", "not an object"},
                 {'[' + good, "cut short"},
                 {std::string(99, '['), "64 levels"},
                 {with("bbox", "box"), "record 1, counted from 0, has no \"bbox\""},
                 {with("0, 0,", "0,"), "four finite"},
                 {with("0, 0,", "0, 1e99,"), "four finite"},
                 {with("0, 0,", "0, 1e999,"), "too large"},
                 {with("1}", "\"high\"}"), "\"score\""},
                 {with("\"image_id\": 1", "\"image_id\": null"), "an id"}}) {
            VERIFY_CONTAINS(errorOf([typed = text] { parseDetections(typed); }), cause);
        }
    }

    void survivesMutations() {
        QCOMPARE_GT(
            fuzz({results},
                 [](const std::string& text) { survivorsOf(parseDetections(text), {}, {}); }),
            0);
    }
};

TEST_SUITE(DetectionsTest)
#include "detections_test.moc"
