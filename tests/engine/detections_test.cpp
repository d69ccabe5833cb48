#include "engine/detections/exports.h"
#include "engine/detections/images.h"
#include "engine/detections/plain_boxes.h"
#include "engine/detections/shown.h"
#include "tests/support/steps.h"

#include "engine/detections/review.h"
#include <fmt/format.h>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

using Records = std::vector<int>;

/// The first three coincide, and the last lies apart.
constexpr const char* results = R"([
  {"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10], "score": 0.3, "note": ["é,]", {"a": 1}]},
  {"image_id": 1.0, "category_id": 1, "bbox": [0, 1, 10, 10], "score": 0.8},
  {"image_id": 1, "category_id": 2, "bbox": [1, 0, 10, 10], "score": 0.9},
  {"image_id": "b", "category_id": 1, "bbox": [0, 0, 10, 10], "score": 0.3},
  {"image_id": 1, "category_id": 1, "bbox": [50, 0, -3, 10], "score": 0.1}])";

DetectionSetPtr shared(DetectionSet set) {
    return std::make_shared<const DetectionSet>(std::move(set));
}

/// Of boxes whose coordinates are small whole numbers, so that nothing is rounded.
bool overlapsByOverAHalf(const DetectedBox& a, const DetectedBox& b) {
    double both = 1;
    for (int axis = 0; axis < 3; ++axis) {
        both *= std::max(0.0, std::min(a.low[axis] + a.size[axis], b.low[axis] + b.size[axis]) -
                                  std::max(a.low[axis], b.low[axis]));
    }
    return 3 * both > a.size[0] * a.size[1] * a.size[2] + b.size[0] * b.size[1] * b.size[2];
}

} // namespace

class DetectionsTest : public DeviceSuite {
    Q_OBJECT

    QTemporaryDir folder_;

    std::filesystem::path write(const QString& name, const std::string& text) const {
        const std::filesystem::path path = folder_.filePath(name).toStdString();
        std::filesystem::create_directories(path.parent_path());
        writeBytes(path, QByteArray::fromStdString(text));
        return path;
    }
    Records keptBy(const DetectionFilter& filter, const std::string& text = results) const {
        return keptRecordsOf(selectDetections(shared(parseDetections(text)), filter, device()));
    }

private slots:
    void initTestCase() { openDevice(); }
    void init() { folder_ = {}; }

    void suppressesByImageAndCategory() {
        QCOMPARE(keptBy({}), (Records{1, 2, 3, 4}));
        QCOMPARE(keptBy({{.maxOverlap = 0.9}}), (Records{0, 1, 2, 3, 4}));
        QCOMPARE(keptBy({.isClassAgnostic = true}), (Records{2, 3, 4}));
        QCOMPARE(keptBy({{.minScore = 0.3}}), (Records{1, 2, 3}));
        QCOMPARE(keptBy({{.minScore = 0.30000001}}), (Records{1, 2}));
        QCOMPARE(keptBy({{.most = 1}}), (Records{2, 3}));
        QCOMPARE(keptBy({.byClass = {{.maxOverlap = 0.9, .most = 2}, {.minScore = 1}}}),
                 (Records{0, 1, 3}));
        VERIFY_CONTAINS(noticesOf({.notices = parseDetections(results).notices}),
                        "1, the first being record 4");
        QCOMPARE(keptBy({}, "\xef\xbb\xbf [ ]\r\n"), Records());
        VERIFY_CONTAINS(errorOf([&] { keptBy({.usesMasks = true}); }), "no masks");
    }

    /// A text in one record sends the whole file to the general reader.
    void readsPlainNumbersAsAnyOthers() {
        const std::string truth = R"({"images": [{"id": 3}, {"id": "4"}], "categories": [{"id": 1}],
            "annotations": [{"image_id": 3, "category_id": 1, "bbox": [0, 0, 9, 9]}]})";
        const std::string records = R"(
            {"image_id": 4, "category_id": 1, "bbox": [0.1, 1e-3, 3, 17.000000000000004], "score": 1E-1},
            { "score":0.30000000000000004,"id":7,"bbox":[1,2,-3,4],"category_id":1,"image_id":3 } ,
            {"image_id": 3, "category_id": 8, "bbox": [0, 0, 9, 9], "score": 0.2},
            {"image_id": 3, "category_id": 8, "bbox": [0, 0, 1e39, 9], "score": 0.1, "area": 2.5},
            {"image_id": 3, "category_id": 1, "bbox": [0, 0, 9, 9], "score": 1)";
        std::string plain = '[' + records + "}]";
        std::string other = '[' + records + R"(, "note": "a"}])";
        QVERIFY(detections::plainBoxesIn(plain));
        QVERIFY(!detections::plainBoxesIn(other));
        const auto contentsOf = [&](const std::string& text) {
            const DetectionSet set = parseDetections(text, truth);
            std::vector<std::tuple<Vec3, Vec3, double, int, int, int>> all;
            all.reserve(set.found.all.size());
            for (const Detection& own : set.found.all) {
                all.emplace_back(own.box.low, own.box.size, own.score, own.image, own.category,
                                 own.record);
            }
            return std::tuple(all, set.notices,
                              set.text.substr(set.records[1].start, set.records[1].length));
        };
        QVERIFY(contentsOf(plain) == contentsOf(other));
        for (const char* ending : {"}", "}] 1", "},]", "x}]", R"(, "id": 1.}])"}) {
            QVERIFY(!errorOf([&] { parseDetections('[' + records + ending, truth); }).isEmpty());
        }
    }

    void ordersScoresThatFloat32WouldTie() {
        const QString close =
            QString(results).replace("0.3,", "0.80000001,").replace("0.8}", "0.80000002}");
        QCOMPARE(keptBy({}, close.toStdString()), (Records{1, 2, 3, 4}));
    }

    // Few enough for all pairs, and so many that the kernel takes them.
    void suppressesBoxesInAVolumeAsBruteForceDoes() {
        for (const Index count : {200, 2500}) {
            const std::vector<float> random = noise(7 * count, 3);
            std::string text = "x0,y0,z0,x1,y1,z1,score\n";
            for (Index i = 0; i < count; ++i) {
                const auto whole = [&](Index k, float most) {
                    return static_cast<int>(most * random[7 * i + k]);
                };
                text +=
                    fmt::format("{},{},{},{},{},{},{}\n", whole(0, 12), whole(1, 12), whole(2, 6),
                                whole(0, 12) + 6 + whole(3, 4), whole(1, 12) + 6 + whole(4, 4),
                                whole(2, 6) + 3 + whole(5, 3), whole(6, 50));
            }
            const DetectionSetPtr set = shared(readDetections({write("boxes.csv", text)}, {}));
            const std::vector<Detection>& found = set->found.all;
            std::vector<std::int32_t> fates(count, Selection::kept);
            for (std::int32_t i = 0; i < count; ++i) {
                for (std::int32_t other = i - 1; other >= 0; --other) {
                    const bool wins = fates[other] == Selection::kept &&
                                      overlapsByOverAHalf(found[i].box, found[other].box);
                    fates[i] = wins ? other : fates[i];
                }
            }
            const Selection selection = selectDetections(set, {}, device());
            QCOMPARE(selection.fates, fates);
            QVERIFY(selection.keptCount() > 20 && selection.keptCount() < count - 20);
        }
    }

    void matchesInAVolumeAndWritesRowsBackAsText() {
        const DetectionFiles files{
            write("found.csv", "Scan 7\n\nLabel;CX;CY;CZ;Width;Height;Depth;Conf;Note\n"
                               "a;5;5;5;10;10;10;0,9;=1+1\n;;;\na;5;5;6,5;10;10;10;0,8;\n"
                               "a;5;5;25;10;10;10;0,7;\nb;1;1;1;x;1;1;0,5;\n"),
            write("true.csv",
                  "xmin,ymin,zmin,xmax,ymax,zmax,class\n0,0,0,10,10,10,a\n0,0,26,10,10,36,a\n")};
        const DetectionSetPtr set = shared(readDetections(files, {}));
        VERIFY_CONTAINS(noticesOf({.notices = set->notices}), "1, the first being line 8");
        const Selection selection = selectDetections(set, {}, device());
        // The second pair shares 4 of 16 slices.
        for (const auto& [overlap, hits] : {std::pair{0.25, 2}, {0.26, 1}}) {
            const MatchCounts counts = evaluate(selection, {overlap}, device()).overall.counts;
            QVERIFY(counts.hits == hits && counts.falseAlarms == 2 - hits &&
                    counts.misses == 2 - hits);
        }
        const std::filesystem::path kept = write("kept.csv", "");
        writeKept(kept, selection);
        QCOMPARE(readBytes(kept), "Label,CX,CY,CZ,Width,Height,Depth,Conf,Note\n"
                                  "a,5,5,5,10,10,10,0.9,'=1+1\na,5,5,25,10,10,10,0.7,\n");
        VERIFY_CONTAINS(errorOf([&] { readDetections({files.truth}, {}); }),
                        "no column named score");
    }

    void readsACornerWithItsSidesButNoBareXAndY() {
        const auto read = [&](const std::string& header) {
            return readDetections({write("a.csv", header + ",score\n2,3,10,20,0.9\n")}, {});
        };
        for (const char* header : {"x_min,y_min,width,height", "Left,Top,W,H"}) {
            const DetectedBox box = read(header).found.all.at(0).box;
            QVERIFY(box.low[0] == 2 && box.low[1] == 3 && box.size[0] == 10 && box.size[1] == 20);
        }
        VERIFY_CONTAINS(errorOf([&] { read("x,y,w,h"); }), "a corner or the centre");
    }

    void neverPoolsImagesOrClassesInSilence() {
        const auto read = [&](const std::string& heading, const char* first, const char* second,
                              const std::filesystem::path& truth = {}) {
            const std::string text = fmt::format(
                "{},x0,y0,x1,y1,score\n{},0,0,9,9,0.9\n{},0,0,9,9,0.8\n", heading, first, second);
            return readDetections({write("a.csv", text), truth}, {});
        };
        for (const char* heading : {"image_path", "Case ID", "seriesuid", "frame"}) {
            QCOMPARE(read(heading, "p1/ct.nii.gz", "p2/ct.nii.gz").images.size(), 2);
        }
        QCOMPARE(read("cls", "a", "b").classes.size(), 2);
        VERIFY_CONTAINS(noticesOf({.notices = read("area", "5", "6").notices}), "not used: area");
        VERIFY_CONTAINS(errorOf([&] { read("mouse", "one", "two"); }), "which image or class");
        QCOMPARE(read("class", "a", "Total").found.all.size(), 1);

        const auto truth =
            write("true.csv", "image,class,x0,y0,x1,y1\na,cat,0,0,9,9\np1/ct.nrrd,cat,0,0,9,9\n");
        QCOMPARE(read("image", "scans/a.nrrd", "ct", truth).images.size(), 2);
        QCOMPARE(read("image", "a", "p2/ct.nrrd", truth).images.size(), 3);
        QCOMPARE(read("image", "a", "a", truth).classes.size(), 1);
        VERIFY_CONTAINS(
            noticesOf({.notices = read("image,class", "a,dog", "a,cat", truth).notices}),
            "no ground-truth object: 1, the first being \"dog\"");
        const auto coco = write(
            "true.json",
            R"({"images": [{"id": "24", "file_name": "x/7.png"}, {"id": 7, "file_name": "8.png"}],
            "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]})");
        const DetectionSet named = read("image,class,name", "7.png,1,dog", "24,1,dog", coco);
        QVERIFY(named.rankings[1].size() == 2 && named.found.of(1).size() == 2);
        const DetectionSet byFile = readDetections({write("a.json", R"([
            {"image_id": 24, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1},
            {"image_id": 7, "file_name": "7.png", "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1}])"),
                                                    coco},
                                                   {});
        QCOMPARE(byFile.found.of(1).size(), 2);
    }

    void takesAnImagesSizeFromItsMasks() {
        const std::string truth =
            R"({"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "cat"}], "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": [[4, 3, 9, 3, 9, 9, 4, 9]]}]})";
        const DetectionSetPtr set = shared(parseDetections(
            R"([{"image_id": 1, "category_id": 1, "score": 1, "segmentation": {"size": [5, 6], "counts": [23, 2, 3, 2]}}])",
            truth));
        QCOMPARE(evaluate(selectDetections(set, {}, {}), {1, true}, {}).overall.counts.hits, 1);
        const DetectionFiles yolo{write("a.txt", "0 0.5 0.5 0.1 0.1 0.9"), write("t.json", truth)};
        VERIFY_CONTAINS(errorOf([&] { readDetections(yolo, {}); }),
                        "whose size the ground truth does not");
    }

    void findsImagesByNameAndNumber() {
        const std::filesystem::path first = write("images/COCO_val2014_000000000001.jpg", "");
        write("images/figure1.png", "");
        const DetectionFiles files{write("results.json", results)};
        const DetectionSet set = readDetections(files, {});
        const auto [items, notices] = itemsFor(set, files);
        QVERIFY(items.size() == 1 && items[0].sources[0].path == first);
        QCOMPARE(imageOf(set, items[0]), 0);
        VERIFY_CONTAINS(noticesOf({.notices = notices}), "1, the first being \"b\"");

        const std::filesystem::path picture = write("images/val/a.b.png", "");
        const DetectionFiles yolo{
            write("labels/val/a.b.txt", "0 0.5 0.25 0.5 0.1 0.9\n0 0.5 0.5 1 1\n").parent_path()};
        VERIFY_CONTAINS(errorOf([&] { readDetections(yolo, {}); }),
                        "line 2 of a.b.txt has no score");
        write("labels/val/a.b.txt", "0 0.5 0.25 0.5 0.1 0.9\n");
        const DetectionSetPtr lines = shared(readDetections(yolo, {}));
        const Item item = itemsFor(*lines, yolo).items[0];
        QCOMPARE(item.sources[0].path, picture);
        const Review review{
            std::make_shared<const Selection>(selectDetections(lines, {}, device()))};
        const ShownBox box = boxesOver(review, item, {200, 100, 1}).boxes.at(0);
        COMPARE_NEAR(length(box.low - Vec3{49.5, 19.5, -0.5}) +
                         length(box.high - Vec3{149.5, 29.5, 0.5}),
                     0, 1e-9);
    }

    void showsAnOrientedBoxByItsCorners() {
        const DetectionFiles files{write("a.txt", "0 0.5 0.1 0.9 0.5 0.5 0.9 0.1 0.5 0.9\n")};
        const Review review{std::make_shared<const Selection>(
            selectDetections(shared(readDetections(files, {})), {}, device()))};
        const ShownBox box =
            boxesOver(review, {.attached = Attachments::of(DetectedImageId{R"("a")"})},
                      {200, 100, 1})
                .boxes.at(0);
        QCOMPARE(box.corners.size(), 4U);
        COMPARE_NEAR(kernels::areaOf(Polygon{box.corners}), 160 * 80 / 2.0, 1e-6);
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
                 {'[' + good, "cut short"},
                 {'[' + good + ",\n]", "at line 2"},
                 {'[' + good + "][]", "not valid JSON"},
                 {fmt::format("[{0}{0}]", good), "not valid JSON"},
                 {'[' + good + ",null]", "record 1 has no \"image_id\""},
                 {with("bbox", "box"), "four finite"},
                 {with("0, 0,", "0,"), "four finite"},
                 {with("1}", "\"high\"}"), "no number as its \"score\""},
                 {std::string(99, '['), "64 levels"}}) {
            VERIFY_CONTAINS(errorOf([typed = text] { parseDetections(typed); }), cause);
        }
        for (const auto& [text, cause] : std::vector<std::pair<std::string, QString>>{
                 {with("0, 0,", "0, 1e99,"), "not finite"},
                 {with("0, 0,", "0, -1E+999,"), "four finite"},
                 {with("1}", "NaN}"), "a score"}}) {
            const DetectionSet set = parseDetections(text);
            QCOMPARE(set.found.all.size(), 1);
            VERIFY_CONTAINS(QString::fromStdString(set.firstFault), "record 1 has");
            VERIFY_CONTAINS(noticesOf({.notices = set.notices}), cause);
        }
    }

    void survivesMutations() {
        const std::string masks =
            R"([{"image_id":1,"category_id":1,"score":0.5,"segmentation":{"size":[5,6],"counts":"6230009"}},)"
            R"({"image_id":1,"category_id":1,"score":0.4,"bbox":[1,1,3,2]}])";
        const std::string truth =
            R"({"images":[{"id":1,"width":6,"height":5}],"categories":[{"id":1}],"annotations":[)"
            R"({"image_id":1,"category_id":1,"iscrowd":0,"segmentation":[[1,1,4,1,4,3]]}]})";
        const auto use = [](const DetectionSetPtr& set) {
            const bool usesMasks = set->found.hasMasks;
            const auto selection = std::make_shared<const Selection>(
                selectDetections(set, {.usesMasks = usesMasks}, {}));
            const Review review{
                selection,
                std::make_shared<const Evaluation>(evaluate(*selection, {0.5, usesMasks}, {})),
                true};
            boxesOver(review, {.attached = Attachments::of(DetectedImageId{"1"})}, {6, 5, 1});
            classTable(review);
        };
        QCOMPARE_GT(
            fuzz({results, masks},
                 [&](const std::string& text) { use(shared(parseDetections(text, truth))); }),
            0);
        QCOMPARE_GT(
            fuzz({truth},
                 [&](const std::string& text) { use(shared(parseDetections(masks, text))); }),
            0);
        for (const auto& [name, clean] :
             {std::pair{"a.csv", "image,x0,y0,x1,y1,score,class\n1,0,0,4,4,\"0.5\",a\n"},
              {"a.txt", "0 0.5 0.5 0.2 0.2 0.9\n1 0.1 0.1 0.3 0.1 0.2 0.2 0.8\n"}}) {
            QCOMPARE_GT(fuzz({clean},
                             [&, file = name](const std::string& text) {
                                 use(shared(readDetections({write(file, text)}, {})));
                             }),
                        0);
        }
    }
};

TEST_SUITE(DetectionsTest)
#include "detections_test.moc"
