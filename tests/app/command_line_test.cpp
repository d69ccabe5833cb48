#include "engine/io/image_file.h"
#include "tests/support/testing.h"

#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

struct Run {
    int status;
    QString output;
    QString errors;

    QJsonObject json() const { return QJsonDocument::fromJson(output.toUtf8()).object(); }
};

} // namespace

/// Both programs, from PATH, as a script would call them.
class CommandLineTest : public DeviceSuite {
    Q_OBJECT

    QTemporaryDir folder_;

    QString deviceName() const { return device().isCuda() ? "cuda" : "cpu"; }
    std::filesystem::path pathOf(const QString& name) const {
        return folder_.filePath(name).toStdString();
    }
    Run start(const QString& program, const QString& arguments,
              const QStringList& environment = {}) const {
        QProcess process;
        process.setWorkingDirectory(folder_.path());
        process.start("env", environment +
                                 QStringList{"XDG_CONFIG_HOME=" + folder_.path(), program} +
                                 QProcess::splitCommand(arguments));
        process.waitForFinished(120'000);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                process.readAllStandardOutput(), process.readAllStandardError()};
    }
    Run cli(const QString& arguments) const {
        return start("voxcaliper-cli", arguments + " --device " + deviceName(), {"-u", "DISPLAY"});
    }
    std::vector<float> valuesIn(const QString& name, int channel = 0) const {
        return valuesOf<float>(io::readImage(pathOf(name)).image, channel);
    }

private slots:
    void initTestCase() {
        openDevice();
        io::writeImage(pathOf("row.nrrd"),
                       imageOf(gridOf({6, 1, 1}, {0.5, 1, 2}), Mask{0, 3, 3, 7, 0, 0}));
        std::filesystem::copy(referencePath("files"), pathOf("files"),
                              std::filesystem::copy_options::recursive);
    }

    void takesACapOnTheCardsMemory() {
        const QString call = "distance row.nrrd -o capped.nrrd --json --device " + deviceName();
        QCOMPARE(
            start("voxcaliper-cli", call, {"VOXCALIPER_CARD_MB=2000"}).json()["device"].toString(),
            deviceName());
        const Run wrong = start("voxcaliper-cli", call, {"VOXCALIPER_CARD_MB=2 GB"});
        QCOMPARE(wrong.status, 1);
        VERIFY_CONTAINS(wrong.errors, "VOXCALIPER_CARD_MB must be a number from 1");
    }

    void infoDescribesAVolume() {
        const Run run = cli("info files/times.nii.gz --time 1 --json");
        QCOMPARE(run.status, 0);
        QCOMPARE(run.json(), QJsonDocument::fromJson(R"({
            "size": [6, 5, 4], "spacing": [0.5, 0.75, 2], "unit": "mm", "origin": [10, -20, 30],
            "direction": [0, -1, 0, 1, 0, 0, 0, 0, 1], "components": 1, "timepoints": 2,
            "type": "int16", "value_unit": "", "channel_names": [],
            "min": 1000, "max": 1345, "mean": 1172.5, "notices": []})")
                                 .object());
    }

    void infoTakesChannelAndCalibration() {
        QCOMPARE(cli("info files/colour.png --json").json()["mean"].toDouble(), 122.5);
        const QJsonObject blue =
            cli("info files/colour.png --channel 2 --spacing 0.2,0.3 --unit microns --json").json();
        QCOMPARE(blue["min"].toDouble(), 200.0);
        QCOMPARE(blue["spacing"].toArray(), (QJsonArray{0.2, 0.3, QJsonValue()}));
        QCOMPARE(blue["unit"].toString(), "um");
        VERIFY_CONTAINS(cli("info files/grey.png --spacing 2,2").errors, "no unit");
    }

    void convertKeepsTheImage() {
        QCOMPARE(cli("convert files/series -o series.mha --quiet").output, "");
        QCOMPARE(cli("info series.mha --json").json(), cli("info files/series --json").json());
    }

    void masksAreMeasuredAgainstEachOther() {
        const QJsonObject margin = cli("margin row.nrrd row.nrrd --label 7 --other-threshold 1 "
                                       "--required 0.5 -o margin.nrrd --json")
                                       .json();
        QCOMPARE(margin["min"].toDouble(-1), 0.0);
        QCOMPARE(margin["covered"].toDouble(-1), 0.0);
        QCOMPARE(margin["worst_from"].toArray(), (QJsonArray{3, 0, 0}));
        QCOMPARE(valuesIn("margin.nrrd").size(), 6U);
        const QJsonObject compared = cli("compare row.nrrd row.nrrd --other-label 3 --json").json();
        QCOMPARE(compared["dice"].toDouble(), 0.8);
        QCOMPARE(compared["hausdorff"].toDouble(), 0.5);
        QCOMPARE(compared["mean_surface_distance"].toDouble(), 0.25);
        const Run empty = cli("margin row.nrrd row.nrrd --other-label 9");
        QCOMPARE(empty.status, 1);
        VERIFY_CONTAINS(empty.errors, "The zone is empty");
        QCOMPARE(cli("difference row.nrrd row.nrrd --other-label 3 -o rest.nrrd").status, 0);
        QCOMPARE(valuesIn("rest.nrrd"), (std::vector<float>{0, 0, 0, 1, 0, 0}));
    }

    void thicknessSplitAndMeasureWriteTheirResults() {
        QCOMPARE(
            cli("thickness row.nrrd -o thick.nrrd --json").json()["volume_fraction"].toDouble(),
            0.5);
        QCOMPARE(valuesIn("thick.nrrd"), (std::vector<float>{0, 2, 2, 2, 0, 0}));
        QCOMPARE(cli("split row.nrrd --prominence 1 --min-size 0.5 -o parts.nrrd --json")
                     .json()["count"]
                     .toInt(),
                 1);
        QCOMPARE(
            cli("measure row.nrrd --image thick.nrrd -o rows.csv --json").json()["count"].toInt(),
            2);
        const QList<QByteArray> rows = readBytes(pathOf("rows.csv")).split('\n');
        const auto cell = [&](const char* column) {
            return rows.at(1).split(',').value(rows[0].split(',').indexOf(column));
        };
        QCOMPARE(cell("label") + ' ' + cell("voxels") + ' ' + cell("volume") + ' ' + cell("x") +
                     ' ' + cell("mean"),
                 "3 2 1 1.5 2");

        QCOMPARE(cli("measure files/growing.nii -o first.csv --save-project times.voxcal").status,
                 0);
        QCOMPARE(cli("run times.voxcal --all-times -o times").status, 0);
        QCOMPARE(readBytes(pathOf("times/times.csv")).count('\n'), 4);
        QVERIFY(readBytes(pathOf("times/measure.objects.times.csv")).contains("\n1,ok,1,8,8,"));
    }

    void timeIsOfEveryInputThatHasTimePoints() {
        const auto dice = [&](const QString& files) {
            return cli("compare --time 2 --json " + files).json()["dice"].toDouble();
        };
        QCOMPARE(cli("convert files/growing.nii --time 2 -o last.nrrd").status, 0);
        QCOMPARE(dice("files/growing.nii files/growing.nii"), 1.0);
        QCOMPARE(dice("files/growing.nii last.nrrd"), 1.0);
        QCOMPARE(dice("last.nrrd files/growing.nii"), 1.0);
        QCOMPARE(cli("measure files/growing.nii --image last.nrrd --time 2 -o t.csv --json")
                     .json()["mean_volume"]
                     .toDouble(),
                 27.0);
        VERIFY_CONTAINS(cli("compare last.nrrd last.nrrd --time 2").errors, "no time point 2");
    }

    void eachOfTwoMasksHasItsChannel() {
        Image two = imageOf(gridOf({4, 1, 1}), Mask{0, 1, 0, 0});
        two.channels.push_back(imageOf(two.geometry, Mask{0, 1, 1, 0}).channels[0]);
        io::writeImage(pathOf("two.nrrd"), two);
        const QString call = "compare two.nrrd two.nrrd --json --channel 1";
        VERIFY_CONTAINS(cli(call).errors, "any of them could be the mask");
        QCOMPARE(cli(call + " --other-channel 1").json()["dice"].toDouble(), 1.0);
    }

    void theUnitIsThatOfWhatWasMeasured() {
        Geometry bare;
        bare.size = {6, 1, 1};
        io::writeImage(pathOf("bare.png"), imageOf(bare, Mask{1, 2, 3, 4, 5, 6}));
        const QString call = "measure row.nrrd --image bare.png -o u.csv --save-project u.voxcal";
        QCOMPARE(cli(call + " --json").json()["unit"].toString(), "mm");
        QCOMPARE(cli("run u.voxcal -o unit").status, 0);
        QVERIFY(readBytes(pathOf("unit/summary.csv")).endsWith(",mm,\n"));
    }

    void runKeepsTheNamesOfSegments() {
        QCOMPARE(cli("thickness row.nrrd --limit 3 -o t.nrrd --save-project t.voxcal").status, 0);
        QVERIFY(!cli("run t.voxcal -o named").errors.contains("segment names"));
        QVERIFY(io::readImage(pathOf("named/thickness.thin.seg.nrrd")).image.segmentation);
    }

    void distanceMeasures_data() {
        using Row = std::vector<float>;
        QTest::addColumn<Row>("expected");
        QTest::addColumn<double>("mean");
        QTest::newRow("--threads 1") << Row{0, 0.5, 1, 0.5, 0, 0} << 2.0 / 3;
        QTest::newRow("--label 3") << Row{0, 0.5, 0.5, 0, 0, 0} << 0.5;
        QTest::newRow("--threshold 3") << Row{0, 0, 0, 0.5, 0, 0} << 0.5;
        QTest::newRow("--invert") << Row{0.5, 0, 0, 0, 0.5, 1} << 2.0 / 3;
        QTest::newRow("--signed") << Row{0.5, -0.5, -1, -0.5, 0.5, 1} << 2.0 / 3;
        QTest::newRow("--spacing 3,1") << Row{0, 3, 6, 3, 0, 0} << 4.0;
    }

    void distanceMeasures() {
        QFETCH(const std::vector<float>, expected);
        QFETCH(const double, mean);
        const QJsonObject json =
            cli(QString("distance row.nrrd -o d.nrrd --json ") + QTest::currentDataTag()).json();
        QCOMPARE(valuesIn("d.nrrd"), expected);
        QCOMPARE(json["max"].toDouble(), std::ranges::max(expected));
        QCOMPARE(json["mean"].toDouble(), mean);
        QCOMPARE(json["device"].toString(), deviceName());
        QCOMPARE_GT(json["compute_ms"].toDouble(), 0);
        QCOMPARE(json["card_mb"].toDouble() > 0, device().isCuda());
    }

    void distanceWritesTheNearestVoxel() {
        for (const QString name : {"n.nrrd", "n.nii.gz", "n.mha"}) {
            QCOMPARE(cli("distance row.nrrd -o d.nrrd --nearest " + name).status, 0);
            QCOMPARE(valuesIn(name), (std::vector<float>{0, 0, 0, 4, 4, 5}));
            QCOMPARE(valuesIn(name, 2), std::vector<float>(6, 0));
            QCOMPARE(io::readImage(pathOf(name)).image.type(), PixelType::Int32);
        }
    }

    void infinityIsNullWithANotice() {
        const Run run = cli("distance row.nrrd --threshold -1 -o d.nrrd --json");
        QCOMPARE(run.status, 0);
        QVERIFY(run.json()["max"].isNull());
        VERIFY_CONTAINS(run.json()["notices"].toArray().at(0).toString(), "the whole image");
        VERIFY_CONTAINS(run.json()["notices"].toArray().at(1).toString(), "no background");
        VERIFY_CONTAINS(run.errors, "no background");
    }

    void badInputGetsOneSentenceAndKeepsTheOutput() {
        writeBytes(pathOf("kept.nrrd"), "old");
        for (const QString name : {"bad.mha", "bad.png", "bad.nii", "bad.tif", "bad.jpg"}) {
            writeBytes(pathOf(name), "This is no image.");
            const Run run = cli("distance " + name + " -o kept.nrrd --json");
            QCOMPARE(run.status, 1);
            QCOMPARE(run.output, "");
            VERIFY_CONTAINS(run.errors, name);
            QCOMPARE(run.errors.count('\n'), 1);
        }
        QCOMPARE(cli("distance row.nrrd -o kept.nrrd --nearest n.png").status, 1);
        QCOMPARE(
            cli("distance row.nrrd -o kept.nrrd --nearest " + folder_.filePath("kept.nrrd")).status,
            2);
        QCOMPARE(readBytes(pathOf("kept.nrrd")), "old");
    }

    void neverReplacesAnInputUnasked() {
        std::filesystem::copy(pathOf("row.nrrd"), pathOf("own.nrrd"));
        const Run run = cli("distance own.nrrd -o ./own.nrrd");
        QCOMPARE(run.status, 1);
        VERIFY_CONTAINS(run.errors, "--overwrite-input");
        QCOMPARE(readBytes(pathOf("own.nrrd")), readBytes(pathOf("row.nrrd")));
        QCOMPARE(cli("distance own.nrrd -o own.nrrd --overwrite-input").status, 0);
        QCOMPARE(valuesIn("own.nrrd")[2], 1.0F);
    }

    void anyCommandBecomesAProjectThatGivesTheSameNumbers() {
        for (const QString call : {"row.nrrd --label 3 --signed --spacing 0.3,1 --unit um",
                                   "files/two.ome.tif --channel 1 --time 1 --threshold auto",
                                   "\"files/two series\" --series 1 --threshold 20",
                                   "files/segments.dcm --reference files/series --label =1+1"}) {
            const QJsonObject direct =
                cli("distance -o d.nrrd --json --save-project p.voxcal " + call).json();
            const Run run = cli("run p.voxcal -o out --json");
            QVERIFY2(run.status == 0 && direct["max"].toDouble() > 0,
                     qPrintable(call + run.errors));
            const QStringList lines = QString(readBytes(pathOf("out/summary.csv"))).split('\n');
            QCOMPARE(
                lines[0],
                "input,status,max,max_unit,mean,mean_unit,voxels,volume,volume_unit,unit,notices");
            QCOMPARE(lines[1].section(",ok,", 1).section(',', 2, 2).toDouble(),
                     direct["mean"].toDouble());
            for (const char* key : {"max", "mean", "voxels", "volume", "unit"}) {
                QCOMPARE(run.json()[key], direct[key]);
            }
            QCOMPARE(valuesIn("out/distance.distance.nrrd"), valuesIn("d.nrrd"));
        }
        for (const QString call : {"info row.nrrd", "convert row.nrrd -o c.nii"}) {
            QCOMPARE(cli(call + " --save-project v.voxcal").status, 0);
            QCOMPARE(start("voxcaliper", "v.voxcal --screenshot v.png").status, 0);
        }
    }

    void runFindsMovedSourcesAndReportsChangedOnes() {
        std::filesystem::copy(pathOf("row.nrrd"), pathOf("=a.nrrd"));
        QCOMPARE(cli("distance =a.nrrd --label 3 -o d.nrrd --save-project a.voxcal").status, 0);
        QCOMPARE(cli("run a.voxcal -o out --set label.label=7 --json").json()["voxels"].toInt(), 1);
        std::filesystem::rename(pathOf("=a.nrrd"), pathOf("files/=a.nrrd"));
        const Run moved = cli("run a.voxcal -o out");
        QCOMPARE(moved.status, 1);
        VERIFY_CONTAINS(moved.errors, "--locate");
        VERIFY_CONTAINS(readBytes(pathOf("out/summary.csv")), "\n'=a.nrrd,\"Cannot open");
        QCOMPARE(cli("run a.voxcal -o out --locate files").errors, "");
        VERIFY_CONTAINS(cli("run a.voxcal -o out --locate d.nrrd").errors, "has changed since");
    }

    void circlesWritesItsTableAndMaps() {
        const Geometry grid = gridOf({120, 80, 1}, {0.5, 0.5, 1});
        io::writeImage(
            pathOf("discs.nrrd"),
            imageOf(grid, paintDiscs(grid, {{{30, 40}, 8}, {{85, 35}, 12}}, {.blur = 0.5})));
        const QJsonObject json = cli("circles discs.nrrd -o c.csv --min-radius 10 --labels l.nrrd "
                                     "--edges e.png --votes v.tif --save-project c.voxcal --json")
                                     .json();
        QCOMPARE(json["count"].toInt(), 1);
        QCOMPARE(json["min_radius"].toDouble(), 10.0);
        QVERIFY(json["sd_diameter"].isNull());
        const QList<QByteArray> row = readBytes(pathOf("c.csv")).split('\n').at(1).split(',');
        COMPARE_NEAR(row[1].toDouble(), 85, 0.15);
        COMPARE_NEAR(row[4].toDouble(), 12, 0.075);
        COMPARE_NEAR(row[8].toDouble(), 42.5, 0.075);
        QCOMPARE(valuesIn("l.nrrd")[35 * 120 + 85], 1.0F);
        QCOMPARE(std::ranges::max(valuesIn("e.png")), 1.0F);
        QCOMPARE_GT(valuesIn("v.tif")[35 * 120 + 85], 0.2F);
        QCOMPARE(cli("run c.voxcal -o counted").status, 0);
        QCOMPARE(readBytes(pathOf("counted/count.objects.csv")), readBytes(pathOf("c.csv")));

        VERIFY_CONTAINS(cli("circles discs.nrrd -o c.csv --min-votes 9").errors,
                        "no effect without --method classic");
        VERIFY_CONTAINS(cli("circles discs.nrrd -o c.png").errors, "ending is .csv");
        const Run conflict = cli("circles discs.nrrd -o none.csv --min-radius 9 --max-radius 3");
        QCOMPARE(conflict.status, 1);
        VERIFY_CONTAINS(conflict.errors, "Minimum radius (9 mm) exceeds maximum radius (3 mm).");
        QVERIFY(!std::filesystem::exists(pathOf("none.csv")));
        VERIFY_CONTAINS(cli("circles row.nrrd -o none.csv").errors, "Circles need 3 along x and y");
        QVERIFY(cli("circles discs.nrrd -o none.csv --min-radius 25")
                    .output.contains(QRegularExpression("mean_diameter +none\n")));
    }

    void superpixelsWriteLabelsAndMeans() {
        io::writeImage(pathOf("even.png"), imageOf(gridOf({40, 30, 1}), Mask(1200, 77)));
        const QString call = "superpixels even.png -o s.nrrd --size 10 --grid square --method grid "
                             "--means m.png --save-project s.voxcal --json";
        QCOMPARE(cli(call).json()["count"].toInt(), 12);
        QCOMPARE(valuesIn("s.nrrd").back(), 12.0F);
        QCOMPARE(valuesIn("m.png"), std::vector<float>(1200, 77));
        QCOMPARE(cli("run s.voxcal -o regions --json").json()["count"].toInt(), 12);
        QCOMPARE(cli("superpixels even.png -o s.nrrd --size 0").status, 2);
        QCOMPARE(cli("superpixels even.png -o t.png --size 10 --grid square --method grid").status,
                 0);
        QCOMPARE(valuesIn("t.png"), valuesIn("s.nrrd"));
        io::writeImage(pathOf("many.nrrd"), imageOf(gridOf({300, 300, 1}), Mask(90'000)));
        VERIFY_CONTAINS(
            cli("superpixels many.nrrd -o t.png --size 1 --grid square --method grid").errors,
            "labels above 65,535");
    }

    void nmsKeepsRecordsAsTheyAre() {
        QJsonArray records;
        for (const double score : {0.2, 0.7, 0.9, 0.4}) {
            records << QJsonObject{{"image_id", 5},
                                   {"category_id", 1},
                                   {"score", score},
                                   {"extra", "kept"},
                                   {"bbox", QJsonArray{score < 0.5 ? 0.25 : 40, score, 9, 9}}};
        }
        writeBytes(pathOf("boxes.json"), QJsonDocument(records).toJson());
        QCOMPARE(cli("nms boxes.json -o kept.json --json").json()["kept"].toInt(), 2);
        QCOMPARE(QJsonDocument::fromJson(readBytes(pathOf("kept.json"))).array(),
                 (QJsonArray{records[2], records[3]}));
        QCOMPARE(cli("nms boxes.json -o kept.json --iou 1 --score 0.3 --max 9 --json")
                     .json()["kept"]
                     .toInt(),
                 3);
        QCOMPARE(cli("nms boxes.json -o kept.json --max 0").status, 0);
        QVERIFY(QJsonDocument::fromJson(readBytes(pathOf("kept.json"))) ==
                QJsonDocument(QJsonArray()));
        VERIFY_CONTAINS(cli("nms boxes.json -o boxes.json").errors, "is an input");
        VERIFY_CONTAINS(cli("nms row.nrrd -o kept.json").errors,
                        "\"row.nrrd\": it is not valid JSON");
        QCOMPARE(cli("nms boxes.json -o kept.json --iou 2").status, 2);
    }

    void aDecimalCommaLocaleChangesNothing() {
        const QStringList german{"LC_ALL=", "LANG=C.UTF-8", "LC_NUMERIC=comma.UTF-8",
                                 "LOCPATH=" + QString(referencePath("locales").c_str()) +
                                     ":/usr/lib/locale"};
        QCOMPARE(start("printf", "%.1f 1", german).output, "1,0");
        const Run run = start(
            "voxcaliper",
            "row.nrrd --set smooth.sigma=0 --set threshold.level=0.5 --screenshot w.png", german);
        VERIFY_CONTAINS(run.output, QRegularExpression("Mean distance: 0[.,]6666667 mm"));
        QCOMPARE(start("voxcaliper-cli", "info files/series --json", german).json(),
                 cli("info files/series --json").json());
    }

    void aWrongCallExitsWithTwo() {
        for (const char* call :
             {"distance row.nrrd", "measure row.nrrd", "info row.nrrd --spacing 1",
              "info row.nrrd --spacing 1,-1", "info row.nrrd --unit furlong",
              "info row.nrrd --time -1", "distance row.nrrd -o d.nrrd --label 1.5",
              "distance row.nrrd -o d.nrrd --nearest d.nrrd",
              "distance row.nrrd -o d.nrrd --label 1 --threshold 2"}) {
            QVERIFY2(cli(call).status == 2, call);
        }
        QCOMPARE(start("voxcaliper", "--task nothing").status, 2);
        QCOMPARE(start("voxcaliper", "--task distance --set threshold.level=high").status, 2);
    }

    void cudaWithoutACardIsAnError() {
        const QStringList noCard{"CUDA_VISIBLE_DEVICES="};
        const QString call = "distance row.nrrd -o d.nrrd --json";
        const Run run = start("voxcaliper-cli", call + " --device cuda", noCard);
        QCOMPARE(run.status, 1);
        VERIFY_CONTAINS(run.errors, "CUDA is not available");
        QCOMPARE(start("voxcaliper-cli", call, noCard).json()["device"].toString(), "cpu");
    }

    void theWindowSavesAScreenshotOfItsResult() {
        const Run run = start("voxcaliper", "row.nrrd --task distance --set smooth.sigma=0 --set "
                                            "threshold.level=5 --screenshot w.png --device " +
                                                deviceName());
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.output, "Maximum distance: 0.5 mm");
        QCOMPARE_GT(QImage(folder_.filePath("w.png")).width(), 1000);
    }

    void theWindowExportsAProjectsFigureAndTurntable() {
        io::writeImage(pathOf("ball.nrrd"), glowAt({10, 20, 24}));
        QCOMPARE(
            cli("thickness ball.nrrd --threshold 120 -o t.nrrd --save-project t.voxcal").status, 0);
        for (const auto& [name, mark] : {std::pair{"f.png", "IHDR"},
                                         {"f.svg", ">Axial<"},
                                         {"f.pdf", "%PDF"},
                                         {"f.webp", "ANMF"}}) {
            QCOMPARE(start("voxcaliper", QString("t.voxcal --export ") + name).status, 0);
            QVERIFY2(readBytes(pathOf(name)).contains(mark), name);
        }
        const QString film = "files/film.tif --export f.mp4";
        VERIFY_CONTAINS(
            start(QStandardPaths::findExecutable("voxcaliper"), film, {"PATH=/absent"}).errors,
            "needs the program ffmpeg");
        QCOMPARE(start("voxcaliper", film).status, 0);
        QVERIFY(readBytes(pathOf("f.mp4")).contains("moov"));
        QCOMPARE(start("voxcaliper", "t.voxcal --export f.png --movie time").status, 2);
        QCOMPARE(start("voxcaliper", "row.nrrd --movie turntable --export r.webp").status, 1);
    }

    void theWindowFailsForABadFile() {
        const Run run = start("voxcaliper", "absent.nrrd --screenshot none.png");
        QCOMPARE(run.status, 1);
        VERIFY_CONTAINS(run.errors, "absent.nrrd");
        QVERIFY(!std::filesystem::exists(pathOf("none.png")));
    }
};

TEST_SUITE(CommandLineTest)
#include "command_line_test.moc"
#include "tests/support/driver.h"
