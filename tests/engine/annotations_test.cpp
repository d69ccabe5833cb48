#include "engine/annotations/exports.h"
#include "engine/annotations/imports.h"
#include "engine/annotations/label_images.h"
#include "engine/project/project.h"
#include "tests/support/masks.h"

#include "engine/detections/review.h"
#include "engine/tasks/switching.h"
#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

constexpr const char* smallCoco = R"({"info": {"year": 2020},
"images": [{"id": 7, "file_name": "a.png", "width": 6, "height": 5, "license": 3},
           {"id": "b", "file_name": "b.png", "width": 4, "height": 4}],
"annotations": [
 {"id": 900100000001, "image_id": 7, "category_id": 3, "iscrowd": 0, "area": 6.5, "bbox": [1, 1, 3, 2],
  "segmentation": [[1, 1, 4, 1, 4, 3.25, 1, 3]], "keypoints": [1, 2, 2]},
 {"id": 1, "image_id": 7, "category_id": 3, "iscrowd": 1, "area": 9, "bbox": [0, 0, 2, 5],
  "segmentation": {"size": [5, 6], "counts": [0, 9, 21]}},
 {"id": 4, "image_id": 7, "category_id": 9, "iscrowd": 0, "area": 2, "bbox": [4, 3, 2, 1]}],
"categories": [{"id": 3, "name": "cat", "supercategory": "pet"}, {"id": 9, "name": "=dog"}]})";

constexpr const char* labelmeWithNaN = R"({"flags": {"sure": NaN}, "imageData": "DATA"})";

constexpr const char* smallLabelme = R"({"imagePath": "..\\a.png", "imageWidth": 60,
"imageHeight": 50, "shapes": [
 {"label": "cat", "group_id": 1, "shape_type": "rectangle", "points": [[9, 9], [1, 1]]},
 {"label": "cat", "group_id": 1, "points": [[20, 0], [22, 0], [22, 3], [20, 3]]},
 {"label": "ball", "shape_type": "circle", "points": [[30, 30], [30, 40]]},
 {"label": "cat", "shape_type": "spline", "points": [[0, 0], [5, 5]]}]})";

QString noticesIn(const std::vector<std::string>& notices) {
    return noticesOf({.notices = notices});
}

std::vector<Mask> masksOf(const Labelling& labelling) {
    std::vector<Mask> masks;
    masks.reserve(labelling.objects.size());
    for (const Annotation& object : labelling.objects) {
        masks.push_back(pixelsOf(object.shape.voxels(labelling.size), labelling.size));
    }
    return masks;
}

Dataset speckled(const Geometry& grid, const std::string& fileName) {
    Dataset dataset{.images = {{{.size = grid.size, .fileName = fileName}, grid}}};
    for (unsigned seed = 1; seed <= 10; ++seed) {
        dataset.images[0].labelling.objects.push_back(
            {dataset.classes.idFor(seed % 2 == 0 ? "even 2" : "odd"),
             Shape(slicesIn(speckles(grid.size, seed), grid.size))});
    }
    return dataset;
}

} // namespace

class AnnotationsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    Cache cache_{{}};

    std::filesystem::path pathOf(const QString& name) const {
        return folder_.filePath(name).toStdString();
    }
    Document documentWith(const Dataset& dataset) const {
        std::vector<Item> items;
        for (const auto& [labelling, grid, ids] : dataset.images) {
            const std::filesystem::path path = pathOf(labelling.fileName.c_str());
            io::writeImage(path, imageOf(grid, Mask(voxelCount(grid.size), 9)));
            items.push_back(
                {.sources = {fileSource(path)}, .attached = Attachments::of(labelling)});
        }
        return {.items = Items(items),
                .attached = Attachments::of(TaskState{"label"}, dataset.classes)};
    }
    Imported imported(Document document, const std::vector<std::filesystem::path>& files) {
        document.attached.change<Classes>() = {};
        document.changeItem([](Item& item) { item.attached.change<Labelling>() = {}; });
        Evaluator evaluator(document, cache_, {});
        return importAnnotations(evaluator, files, {});
    }

private slots:
    void init() { folder_ = {}; }

    void cocoGoesOutAsItCameIn() {
        const Document document = documentWith(parseAnnotations(smallCoco));
        Evaluator evaluator(parseProject(formatProject({document}, "/"), "/").document, cache_, {});
        QCOMPARE(QJsonDocument::fromJson(formatCoco(datasetOf(evaluator)).text.c_str()),
                 QJsonDocument::fromJson(smallCoco));
    }

    void aChangedObjectKeepsItsIdAndGetsNewMeasures() {
        Dataset dataset = parseAnnotations(smallCoco);
        std::vector<Annotation>& objects = dataset.images[0].labelling.objects;
        objects[0].reshape(Shape(slicesOf({0, 6, 7, 15}))); // Around a hole.
        objects.push_back({"3", Shape(slicesOf({0, 2}))});
        const QJsonValue written =
            QJsonDocument::fromJson(formatCoco(dataset).text.c_str())["annotations"];
        QCOMPARE(written[0]["id"].toInteger(), 900100000001);
        QCOMPARE(written[0]["area"].toInt(), 14);
        QCOMPARE(written[0]["bbox"].toArray(), (QJsonArray{0, 0, 3, 5}));
        QVERIFY(written[0]["segmentation"]["counts"].isString() && written[0]["iscrowd"] == 0 &&
                written[0]["keypoints"].isArray());
        QVERIFY(written[3]["id"] == 2 && written[3]["segmentation"].isArray());
    }

    void oneBadAnnotationIsNamedAndTheRestLoad_data() {
        QTest::addColumn<QString>("rest");
        for (const auto& [cause, segmentation] : std::vector<std::pair<const char*, QString>>{
                 {"fewer than three points", "[[1, 1, 3, 3]]"},
                 {"odd number of coordinates", "[[1, 1, 3, 3, 1, 3, 2]]"},
                 {"do not add up", R"({"size": [5, 6], "counts": [3, 4]})"},
                 {"another size", R"({"size": [6, 5], "counts": [30]})"},
                 {"negative run", R"({"size": [5, 6], "counts": [31, -1]})"},
                 {"not a whole number", R"({"size": [5, 6], "counts": [29.5, 0.5]})"},
                 {"10 million pixels", "[[1, 1, 1e8, 3, 1, 3]]"},
                 {"not a list of numbers", R"([[1, 1, "3", 3, 1, null]])"},
                 {"neither a segmentation nor a box", "[]"},
                 {"unknown image id", R"([[1, 1, 3, 3, 1, 3]], "image_id": 8)"}}) {
            QTest::newRow(cause) << segmentation;
        }
    }
    void oneBadAnnotationIsNamedAndTheRestLoad() {
        QFETCH(QString, rest);
        const QString bad =
            R"("annotations": [{"id": 55, "image_id": 7, "category_id": 3, "segmentation": )" +
            rest + "},";
        const Dataset dataset =
            parseAnnotations(QString(smallCoco).replace("\"annotations\": [", bad).toStdString());
        QCOMPARE(dataset.objectCount(), 3);
        VERIFY_CONTAINS(noticesIn(dataset.notices), QTest::currentDataTag());
        VERIFY_CONTAINS(noticesIn(dataset.notices), ": id 55.");
    }

    void howAFileWasSavedChangesNothing() {
        const Dataset clean = parseAnnotations(smallCoco);
        QString saved = QJsonDocument::fromJson(smallCoco).toJson(); // With its keys sorted.
        saved.replace(QRegularExpression("(?<=[ \\[])(\\d+)(?=[,\\n])"), "\\1.0")
            .replace('\n', "\r\n");
        saved.replace("\"width\": 6.0", R"("width": "6")");
        const Dataset other = parseAnnotations("\xef\xbb\xbf" + saved.toStdString());
        QCOMPARE(noticesIn(other.notices), "");
        QCOMPARE(QJsonDocument::fromJson(formatCoco(other).text.c_str()),
                 QJsonDocument::fromJson(formatCoco(clean).text.c_str()));
    }

    void aVolumeIsARecordASlice() {
        Geometry grid = gridOf({7, 6, 4}, {0.5, 0.7, 2});
        grid.origin = {1, -2, 3};
        grid.axes = {Vec3{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}};
        const Dataset drawn = speckled(grid, "scan.nrrd");
        const std::string text = formatCoco(drawn).text;
        QCOMPARE(QJsonDocument::fromJson(text.c_str())["images"].toArray().size(), 4);
        const Dataset read = parseAnnotations(text);
        QVERIFY(read.images.size() == 1 && read.images[0].grid.isPlacedLike(grid));
        QVERIFY(masksOf(read.images[0].labelling) == masksOf(drawn.images[0].labelling));
    }

    void labelmeGroupsItsShapes() {
        const Dataset dataset = parseAnnotations(smallLabelme);
        const std::vector<Mask> masks = masksOf(dataset.images.at(0).labelling);
        QCOMPARE(masks.size(), 2U);
        QCOMPARE(std::ranges::count(masks[0], 1), 70);
        COMPARE_NEAR(std::ranges::count(masks[1], 1), 314, 6);
        VERIFY_CONTAINS(noticesIn(dataset.notices), "for its type: number 4.");
    }

    void yoloKeepsPixelsAndClasses() {
        const Dataset drawn = speckled({.size = {23, 19, 1}}, "a.png");
        const Document document = documentWith(drawn);
        QCOMPARE(noticesIn(writeYolo(pathOf(""), drawn, false)), "");
        const Imported back = imported(document, {pathOf("a.txt"), pathOf("classes.txt")});
        QVERIFY(masksOf(back.items[0].attached.get<Labelling>()) ==
                masksOf(drawn.images[0].labelling));
        QVERIFY(back.items[0].attached.get<Labelling>().names(back.classes) ==
                drawn.images[0].labelling.names(drawn.classes));

        VERIFY_CONTAINS(noticesIn(writeYolo(pathOf(""), parseAnnotations(smallCoco), true)),
                        "crowds");
        QCOMPARE(readBytes(pathOf("a.txt")), "0 0.416666667 0.425000000 0.500000000 0.450000000\n"
                                             "1 0.833333333 0.700000000 0.333333333 0.200000000\n");
        QCOMPARE(readYolo(pathOf("b.txt"), {4, 4, 1}).objectCount(), 0);
        const Dataset typed =
            parseYolo("\xef\xbb\xbf"
                      "2.0\t0.5 0.5  0.5 0.5 \r\r\n0 50 50 10 10\r\n0 0,5 0,5 0,1 0,1",
                      {8, 4, 1}, {});
        QCOMPARE(std::ranges::count(masksOf(typed.images[0].labelling).at(0), 1), 8);
        VERIFY_CONTAINS(noticesIn(typed.notices), "from 0 to 1: line 3.");
        VERIFY_CONTAINS(noticesIn(typed.notices), "between spaces: line 4.");
    }

    void imagesThatNobodyLabelledAreNoBackground() {
        Document document = documentWith(speckled({.size = {9, 8, 1}}, "drawn.png"));
        std::vector<Item> items{document.item()};
        for (const char* name : {"fresh.png", "older.png", "ticked.png", "listed.png"}) {
            io::writeImage(pathOf(name), maskImage({}, {9, 8, 1}));
            items.push_back({{fileSource(pathOf(name))}});
        }
        items[3].attached.change<Labelling>().isDone = true;
        items[4].attached.change<Labelling>().id = "4";
        document.items = Items(items);
        const QByteArray earlier = "1 0.5 0.5 0.2 0.2\n";
        for (const char* name : {"older.txt", "ticked.txt", "listed.txt"}) {
            writeBytes(pathOf(name), earlier);
        }
        writeBytes(pathOf("classes.txt"), "Even 2\nbird\n");
        Evaluator evaluator(document, cache_, {});
        const Dataset dataset = datasetOf(evaluator);
        QCOMPARE(parseAnnotations(formatCoco(dataset).text).images.size(), 3U);
        writeYolo(pathOf(""), dataset, true);
        QVERIFY(!std::filesystem::exists(pathOf("fresh.txt")));
        QCOMPARE(readBytes(pathOf("older.txt")), earlier);
        QCOMPARE(readBytes(pathOf("listed.txt")), earlier);
        QCOMPARE(readBytes(pathOf("ticked.txt")), "");
        QCOMPARE(readBytes(pathOf("classes.txt")), "Even 2\nbird\nodd\n");
        QVERIFY(readBytes(pathOf("drawn.txt")).startsWith("2 "));

        std::filesystem::remove(pathOf("classes.txt"));
        writeYolo(pathOf(""), dataset, true);
        QVERIFY(readBytes(pathOf("classes.txt")).startsWith("class 0\nclass 1\n"));
    }

    void aFileNameThatIsNotUtf8GoesOutAndComesBack() {
        const Dataset drawn = speckled({.size = {9, 8, 1}}, "a.png");
        Document document = documentWith(drawn);
        const std::filesystem::path picture = pathOf("") / "caf\xe9.png";
        std::filesystem::rename(pathOf("a.png"), picture);
        document.changeItem([&](Item& item) {
            item.sources = {fileSource(picture)};
            item.attached.change<Labelling>().fileName.clear();
        });
        Evaluator evaluator(document, cache_, {});
        writeCoco(pathOf("all.json"), formatCoco(datasetOf(evaluator)));
        const Imported opened = openAnnotations({pathOf("all.json")}, {}, {}).value_or(Imported());
        QCOMPARE(opened.items.size(), 1U);
        QCOMPARE(opened.items[0].sources[0].path, picture);
        Evaluator again({.items = opened.items, .attached = Attachments::of(opened.classes)},
                        cache_, {});
        writeYolo(pathOf(""), datasetOf(again), false);
        // Qt cannot remove files of such names.
        QVERIFY(std::filesystem::remove(pathOf("") / "caf\xe9.txt"));
        std::filesystem::remove(picture);
    }

    void segmentationsKeepOverlapsAndLabelImagesSayWhatIsHidden() {
        const Dataset drawn = speckled(gridOf({9, 8, 3}, {1, 1, 2}), "scan.nii.gz");
        const Document document = documentWith(drawn);
        Evaluator evaluator(document, cache_, {});
        writeLabelImages(pathOf(""), evaluator, LabelFiles::Segmentations, {});
        const Imported back = imported(document, {pathOf("scan.seg.nrrd")});
        QVERIFY(std::ranges::is_permutation(masksOf(back.items[0].attached.get<Labelling>()),
                                            masksOf(drawn.images[0].labelling)));
        QVERIFY(back.classes.categories.size() == 2 && back.classes.categories[1].name == "even 2");

        VERIFY_CONTAINS(
            errorOf([&] { writeLabelImages(pathOf(""), evaluator, LabelFiles::ByClass, {}); }),
            "it is an image");
        std::filesystem::create_directory(pathOf("out"));
        VERIFY_CONTAINS(
            noticesIn(writeLabelImages(pathOf("out"), evaluator, LabelFiles::ByObject, {})),
            "hide parts");
        QCOMPARE(
            masksOf(
                imported(document, {pathOf("out/scan.nii.gz")}).items[0].attached.get<Labelling>())
                .at(0),
            masksOf(drawn.images[0].labelling).at(0));
    }

    void aDataSetFindsItsImages() {
        std::filesystem::create_directories(pathOf("annotations"));
        std::filesystem::create_directories(pathOf("val"));
        const std::vector file{pathOf("annotations/instances_val.json")};
        writeBytes(file[0], smallCoco);
        QVERIFY(!openAnnotations(file, {}, {}));
        io::writeImage(pathOf("val/b.png"), maskImage({}, {4, 4, 1}));
        const Imported opened = openAnnotations(file, {}, {}).value_or(Imported());
        QVERIFY(opened.items.size() == 2 && opened.first == 1);
        VERIFY_CONTAINS(noticesIn(opened.notices), "images are missing: 1,");

        const Document pictures{.items = picturesIn(pathOf("val"))};
        VERIFY_CONTAINS(noticesIn(imported(pictures, file).notices), "not being open: a.png.");
        writeBytes(pathOf("other.json"), smallLabelme);
        VERIFY_CONTAINS(errorOf([&] { imported(pictures, {pathOf("other.json")}); }),
                        "drawn on an image of 60 x 50, and this one is 4 x 4");
    }

    void labelmeGivesItsPictureBesidePythonsNaN() {
        io::writeImage(pathOf("inside.png"), maskImage({}, {4, 3, 1}));
        writeBytes(
            pathOf("holder.json"),
            QByteArray(labelmeWithNaN).replace("DATA", readBytes(pathOf("inside.png")).toBase64()));
        QCOMPARE(io::readImage(pathOf("holder.json")).image.geometry.size, (Size3{4, 3, 1}));
    }

    void anUnreadablePictureDoesNotStopTheExportOfOthers() {
        Document document = documentWith(speckled({.size = {9, 8, 1}}, "a.tif"));
        writeBytes(pathOf("a.png"), "This is no image.");
        document.items = Items({{{fileSource(pathOf("a.png"))}}, document.item()});
        Evaluator evaluator(document, cache_, {});
        const Dataset dataset = datasetOf(evaluator);
        QCOMPARE(dataset.images.size(), 1U);
        VERIFY_CONTAINS(noticesIn(dataset.notices), "are not marked as done: 1.");
        VERIFY_CONTAINS(
            errorOf([&] { writeLabelImages(pathOf(""), evaluator, LabelFiles::ByObject, {}); }),
            "it is an image");
        std::filesystem::create_directory(pathOf("out"));
        writeLabelImages(pathOf("out"), evaluator, LabelFiles::ByObject, {});
        QCOMPARE(io::readImage(pathOf("out/a.png")).image.geometry.size, (Size3{9, 8, 1}));
    }

    void opensAProjectOfVersionTwo() {
        const Document document = readProject(referencePath("version_2.voxcal")).document;
        const auto& labelling = document.item().attached.get<Labelling>();
        QVERIFY(labelling.isDone);
        QVERIFY(document.attached.get<Classes>().categories.at(1).colour == (Rgb{0, 0.5, 1}));
        const auto [results, truth, images, sample, opening] =
            document.attached.get<DetectionFiles>();
        QVERIFY(results == truth.parent_path() / "runs/a.json" && truth.filename() == "t.json" &&
                images.filename() == "pictures" &&
                document.items[1].attached.get<DetectedImageId>().id == R"("b")");
        Evaluator evaluator(document, cache_, {});
        QCOMPARE(QJsonDocument::fromJson(formatCoco(datasetOf(evaluator)).text.c_str()),
                 QJsonDocument::fromJson(smallCoco));
    }

    void leavesOutOnlyTheObjectWithANan() {
        const Dataset dataset = parseAnnotations(
            R"({"images": [{"id": 1, "width": 6, "height": 5, "file_name": "NaN 1e999"}], "annotations": [
                {"id": 1, "image_id": 1, "category_id": 1, "segmentation": [[0, 0, NaN, 1, 2, 2]]},
                {"id": 2, "image_id": 1, "category_id": 1, "bbox": [0, 0, 1e999, -Infinity]},
                {"id": 3, "image_id": 1, "category_id": 1, "bbox": [0, 0, 1e0, 2], "ok": true}]})");
        QCOMPARE(dataset.objectCount(), 1);
        QCOMPARE(dataset.images[0].labelling.fileName, "NaN 1e999");
        VERIFY_CONTAINS(noticesOf({.notices = dataset.notices}), "list of numbers: id 1");
    }

    void survivesMutations() {
        const std::string volume = formatCoco(speckled(gridOf({4, 3, 2}), "v.nrrd")).text;
        QCOMPARE_GT(fuzz({smallCoco, smallLabelme, volume},
                         [](const std::string& text) { formatCoco(parseAnnotations(text)); }),
                    100);
        fuzz({"0 0.5 0.5 0.2 0.2\n3 0.1 0.1 0.9 0.2 0.4 0.8\n"},
             [](const std::string& text) { formatCoco(parseYolo(text, {30, 20, 1}, {{"a"}})); });
        fuzz({"091J1O1O6", "0321OO2N:"}, [](const std::string& text) {
            const Runs runs = parseRuns(text, {6, 5, 1});
            QCOMPARE(kernels::rasterize(kernels::exactPolygon(runs, 5), {6, 5, 1}), runs);
        });
        fuzz({readBytes(referencePath("version_2.voxcal")).toStdString()},
             [](const std::string& text) {
                 const Document document = parseProject(text, "/").document;
                 formatCoco({document.attached.get<Classes>(),
                             {{document.item().attached.get<Labelling>()}}});
             });
    }
};

TEST_SUITE(AnnotationsTest)
#include "annotations_test.moc"
