#include "engine/project/project.h"

#include "engine/sources/source_files.h"
#include "tests/support/testing.h"

#include "engine/detections/review.h"
#include "engine/objects/rulers.h"
#include "engine/tasks/switching.h"
#include <QCryptographicHash>
#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

namespace {

/// This file never changes: every later version must open it.
fs::path fixture() {
    return referencePath("version_1.voxcal");
}

void verifyIsTheFixture(const Project& project) {
    const Document& document = project.document;
    const Item& item = document.item();
    const Source& main = item.sources.at(0);
    QVERIFY(fs::equivalent(main.path, referencePath("files/two.ome.tif")));
    QVERIFY(main.options == (ReadOptions{2, 0}) && main.channel == 1 && main.sha256 == "0123");
    QVERIFY(main.calibration == (Calibration{{1, 1, 3}, "nm"}));
    QCOMPARE(item.sources.at(1).options.seriesId, hashedSeriesId("2.25.60"));
    QCOMPARE(document.items[1].sources.at(0).sample, "cells");
    QVERIFY(item.edits.at(0) == (Edit{"threshold", "erase", {{1, 2, 3}}, 0.5, 1}));
    QCOMPARE(item.edits.size(), 2U); // The other is its ruler.
    QVERIFY(document.styles.at("image#1") ==
            (LayerStyle{false, 0.25, "Cyan", "", ValueRange{-5, 7.5}, false, true, true, true, true,
                        2}));
    const Cameras cameras = project.cameras.value_or(Cameras());
    QVERIFY(cameras.crosshair == (Vec3{1, 2, 3}) &&
            cameras.slices[2].offset == (Vec3{0.5, -1, 0}) &&
            cameras.slices[2].magnification == 2.5);
    QVERIFY(cameras.volume.position == (Vec3{30, 20, 10}) &&
            cameras.volume.focus == (Vec3{2.5, 2, 4.5}) && cameras.volume.up == (Vec3{0, 0, -1}));
    QVERIFY(cameras.cutPlane == 1 && cameras.cutShare == 0.25 && cameras.maximised == "axial" &&
            !cameras.showsCrosshair && !cameras.showsOverlays);

    // The mask is the last slice, 3 nm from the one before.
    Cache cache({});
    Evaluator evaluator(document, cache, {});
    QCOMPARE(evaluator.numbers(0).at(0).value, 3.0);
    QCOMPARE(evaluator.numbers(0).at(2).value, 30.0);
    QCOMPARE(evaluator.image("distance.distance", 0).channels[0]->valueAt(119), -3.0);
    QCOMPARE(std::ranges::count(valuesOf<int>(evaluator.image("label.mask", 0)), 1), 6);
    QCOMPARE(rulersOf(item).at(0).lengthIn(evaluator.image("image", 0).geometry), 5.0);
}

std::vector<std::string> changesIn(Document& document) {
    Cache cache({});
    Evaluator evaluator(document, cache, {});
    return identifySources(document, evaluator, {});
}

} // namespace

class ProjectTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    fs::path pathOf(const QString& name) const { return folder_.filePath(name).toStdString(); }
    QString refusal(const QByteArray& text) const {
        writeBytes(pathOf("bad.voxcal"), text);
        return errorOf([&] { readProject(pathOf("bad.voxcal")); });
    }

private slots:
    void init() { folder_ = {}; }

    void opensVersionOne() { verifyIsTheFixture(readProject(fixture())); }

    void opensVersionThreeAndSavesAllOfIt() {
        const Project stored = readProject(referencePath("version_3.voxcal"));
        Document document = parseProject(formatProject(stored, "/"), "/").document;
        const Item item = document.item();
        const Step step = document.pipeline.step("smooth");
        QVERIFY(step.name == "Blur" && step.channelOf("image") == "DAPI" && !step.isOn);
        QCOMPARE(document.pipeline.step("smooth").units.at("sigma"), "um");
        QVERIFY(document.attached.get<DetectionDigests>() == (DetectionDigests{"01", "23"}));
        QCOMPARE(item.sources.at(0).options.seriesId, "dicom-00112233445566778899aabbccddeeff");
        QVERIFY(item.sources.at(0).options.answers ==
                (Answers{{"gaps", "close"}, {"ignore-frame", "yes"}}));
        QVERIFY(item.sources.at(1).path.filename() == "\xe9.png");
        QVERIFY(item.grid == (Geometry{{6, 5, 4}, {0.5, 0.5, 1}, {true, true, false}, "mm"}));
        switchTask(document, taskNamed("view"), {});
        QCOMPARE(document.styles.at("components.labels").opacity, 0.25);
        QVERIFY(document.item().edits.at(0) ==
                (Edit{"components", "delete", {{1, 2, 3}}, 0, 2, 4, "{}"}));
    }

    void givesOlderCorrectionsTheirTimeAndOlderStepsTheirChannel() {
        const Document document =
            parseProject(
                R"({"format": "voxcaliper-project", "version": 2, "task": "split",
                "items": [{"sources": [{"role": "image", "path": "a.tif", "time": 3, "channel": 1}],
                           "edits": [{"step": "split", "action": "delete", "points": [[1, 2, 0]]},
                                     {"step": "region", "action": "circle", "points": [[1, 2, 0]]}]}],
                "steps": [{"id": "measure", "operation": "measure",
                           "inputs": {"labels": "image", "image": "image"}}]})",
                "/")
                .document;
        QCOMPARE(document.item().edits.at(0).time, 3);
        QVERIFY(!document.item().edits.at(1).time);
        QCOMPARE(document.pipeline.step("measure").channelOf("image"), "1");
    }

    void refusesAnUnknownUnitOrAnswer() {
        const auto changed = [](const char* from, const char* to) {
            return readBytes(referencePath("version_3.voxcal")).replace(from, to);
        };
        VERIFY_CONTAINS(refusal(changed("\"um\"", "\"inch\"")), "cannot be in \"inch\"");
        VERIFY_CONTAINS(refusal(changed("\"close\"", "\"skip\"")),
                        "an unknown entry in \"answers\"");
    }

    void keepsEverythingWhenSavedElsewhere() {
        fs::create_directories(pathOf("deep/er"));
        fs::create_directory_symlink(pathOf("deep/er"), pathOf("link"));
        writeProject(pathOf(QString::fromUtf8("link/K\u00f6pfe 1.VOXCAL")), readProject(fixture()));
        verifyIsTheFixture(readProject(pathOf(QString::fromUtf8("link/K\u00f6pfe 1.VOXCAL"))));
    }

    void opensAsAnEditorSavesIt() {
        const QByteArray text = "\xef\xbb\xbf" + readBytes(fixture()).replace("\n", "\r\n");
        verifyIsTheFixture(parseProject(text.toStdString(), fixture().parent_path()));
    }

    void takesANullSettingAsAutomatic() {
        const Project project = parseProject(
            R"({"format": "voxcaliper-project", "version": 1, "task": "view",
                "items": [{"sources": [{"role": "image", "sample": "cells"}]}],
                "steps": [{"id": "smooth", "operation": "smooth", "inputs": {"image": "image"},
                           "settings": {"sigma": null}}]})",
            pathOf("."));
        QVERIFY(!project.document.pipeline.steps().at(0).settings.contains("sigma"));
    }

    void movesWithItsSourcesFindsThemAgainAndSeesChanges() {
        fs::create_directory(pathOf("a"));
        fs::copy(referencePath("files/series"), pathOf("a/series"));
        fs::copy(referencePath("files/grey.png"), pathOf("a"));
        Item item;
        item.addSource(fileSource(pathOf("a/series/")));
        item.addSource(fileSource(pathOf("a/grey.png")));
        Document document = documentFor("view", Items({item}));
        QVERIFY(changesIn(document).empty());
        QCOMPARE(
            document.item().sources[1].sha256,
            QCryptographicHash::hash(readBytes(pathOf("a/grey.png")), QCryptographicHash::Sha256)
                .toHex()
                .toStdString());
        writeProject(pathOf("a/work.voxcal"), {document});
        fs::rename(pathOf("a"), pathOf("b"));
        QVERIFY(!firstMissingSource(readProject(pathOf("b/work.voxcal")).document));

        fs::rename(pathOf("b/work.voxcal"), pathOf("work.voxcal"));
        document = readProject(pathOf("work.voxcal")).document;
        const fs::path missing = firstMissingSource(document).value_or("");
        QCOMPARE(missing.filename(), "series");
        Document byFolder = document;
        relocateSources(byFolder, missing, pathOf("b"));
        relocateSources(document, missing, pathOf("b/series"));
        QVERIFY(byFolder == document && !firstMissingSource(document));
        fs::rename(pathOf("b/series/1-7"), pathOf("b/series/renamed"));
        QVERIFY(changesIn(document).empty());

        writeBytes(pathOf("b/series/1-8"), readBytes(pathOf("b/series/1-8")).chopped(2) + "\1\1");
        VERIFY_CONTAINS(noticesOf({.notices = changesIn(document)}), "\"series\" has changed");
    }

    void namesWhatIsWrong_data() {
        QTest::addColumn<QByteArray>("from");
        QTest::addColumn<QByteArray>("to");
        for (const auto& [cause, from, to] : std::initializer_list<std::array<const char*, 3>>{
                 {"format version 4", "\"version\": 1", "\"version\": 4"},
                 {"not a Voxcaliper project", "voxcaliper-project", "other"},
                 {"not valid JSON in UTF-8 at line 4", "\"task\":", "\"task\""},
                 {"\"items[0].sources[0].time\" must be a whole number", "\"time\": 2",
                  "\"time\": -2"},
                 {"\"cameras.crosshair\" must be a list of 3", "[1.0, 2.0, 3.0],\n", "[1.0],"},
                 {"no operation \"blur\"", "\"operation\": \"smooth\"", "\"operation\": \"blur\""},
                 {"smoothing must be a number", "\"sigma\": 0.0", "\"sigma\": \"0,5\""},
                 {"own result", "\"smooth.image\"", "\"threshold.mask\""},
                 {"positive numbers", "[1.0, 1.0, 3.0]", "[1.0, 0.0]"},
                 {"current item", "\"current_item\": 0", "\"current_item\": 2"}}) {
            QTest::newRow(cause) << QByteArray(from) << QByteArray(to);
        }
    }
    void namesWhatIsWrong() {
        QFETCH(const QByteArray, from);
        QFETCH(const QByteArray, to);
        const QString error = refusal(readBytes(fixture()).replace(from, to));
        VERIFY_CONTAINS(error, "bad.voxcal");
        VERIFY_CONTAINS(error, QTest::currentDataTag());
    }

    void refusesWhatIsPastTheLimits() {
        VERIFY_CONTAINS(refusal(QByteArray(100'000, '[')), "64 levels");
        fs::resize_file(pathOf("bad.voxcal"), (std::uintmax_t{1} << 30) + 1);
        VERIFY_CONTAINS(errorOf([&] { readProject(pathOf("bad.voxcal")); }), "1 GiB");
    }

    void anyTextGivesAProjectThatSavesAsItIsOrAnError() {
        const fs::path folder = pathOf("");
        const std::vector seeds{readBytes(fixture()).toStdString(),
                                readBytes(referencePath("version_3.voxcal")).toStdString()};
        const int taken = fuzz(seeds, [&](const std::string& text) {
            const std::string saved = formatProject(parseProject(text, folder), folder);
            std::string again;
            QCOMPARE(errorOf([&] { again = formatProject(parseProject(saved, folder), folder); }),
                     "");
            QCOMPARE(again, saved);
        });
        QCOMPARE_GT(taken, 200);
    }
};

TEST_SUITE(ProjectTest)
#include "project_test.moc"
