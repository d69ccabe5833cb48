#include "engine/tasks/task.h"
#include "tests/support/steps.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

class PublicMeasuresTest : public DeviceSuite {
    Q_OBJECT

    static Source source(const char* name) { return fileSource(dataPath(name)); }

private slots:
    void initTestCase() {
        openDevice();
        if (!std::filesystem::exists(dataPath("expected.json"))) {
            QSKIP("The public data is not here; VOXCALIPER_DATA names its folder.");
        }
    }

    void organsLineUpOnTheirScan() {
        Steps steps(device(),
                    {source("volumes/ct_abdomen_dicom"), source("volumes/ct_abdomen_seg.nii.gz")},
                    "margin");
        feedMasks(steps.document().pipeline, taskNamed("margin"),
                  {{"image", SourceKind::Scan}, {"image2", SourceKind::SeveralLabels}});
        steps.set("target.label=6")
            .set("zone.label=5")
            .add("measure", {"labels<image2", "image<image"});
        const std::vector<double> labels = steps.column("label");
        const auto liver = std::ranges::find(labels, 5) - labels.begin();
        QCOMPARE(steps.column("voxels").at(liver), 366708.0);
        COMPARE_NEAR(steps.column("mean").at(liver), 89.3, 0.05);
        // The stomach touches the liver, from outside.
        QCOMPARE(steps.number("outside"), 1.0);
        COMPARE_NEAR(steps.number("max"), -steps.number("voxel_x"), 1e-6);
    }

    void boneHasAThicknessInEveryVoxel() {
        Steps steps(device(), {source("volumes/bone_microct.mha")}, "thickness");
        steps.set("structure.level=63").add("distance");
        const std::vector<double> depths = steps.values("distance.distance");
        QVERIFY(std::ranges::equal(steps.values("thickness.map"), depths,
                                   [](double across, double depth) {
                                       return across >= 2 * depth && (across == 0) == (depth == 0);
                                   }));
        QCOMPARE(steps.number("max"), 2 * std::ranges::max(depths));
        COMPARE_NEAR(steps.number("mean"), 0.2, 0.05); // Human trabeculae, in mm.
    }

    void splitsTheUnionOfTheNuclei() {
        const double count =
            Steps(device(), {source("circles/nuclei_labels.png")}, "split").number("count");
        qInfo("%g objects", count);
        COMPARE_NEAR(count, 125, 0.05 * 125);
    }

    void countsNucleiWithTheDefaults() {
        // Model-labelled counts. The second image has twelve nuclei, and a speck at its border.
        for (const auto& [name, count] :
             {std::pair{"dim.tif", 7.0}, {"with_holes.tif", 13.0}, {"noisy.tif", 7.0}}) {
            Steps steps(device(), {fileSource(dataPath("workflows/nuclei_") += name)}, "split");
            QCOMPARE(steps.number("count"), count);
        }
    }

    void bothDevicesSplitAlikeWithTheDefaults() {
        if (!device().isCuda()) {
            QSKIP("This compares the GPU with the CPU.");
        }
        int images = 0;
        for (const char* kind :
             {"nuclei_fluo", "nuclei_u2os", "nuclei_he", "particles_em", "nuclei_3d"}) {
            for (const std::filesystem::path& path :
                 std::filesystem::directory_iterator(dataPath("objects") / kind)) {
                if (!path.stem().string().ends_with("_labels")) {
                    QVERIFY2(Steps(device(), {fileSource(path)}, "split").values("split.labels") ==
                                 Steps({}, {fileSource(path)}, "split").values("split.labels"),
                             path.c_str());
                    ++images;
                }
            }
        }
        QCOMPARE_GT(images, 20);
    }

    void findsTheNucleiWithALocalThreshold() {
        Steps steps(device(), {source("circles/nuclei.tif"), source("circles/nuclei_labels.png")},
                    "split");
        // The threshold is under test, so nothing else adapts to the image.
        steps.set("structure.adapt=false").set("split.follow-size=false");
        const std::vector<double> found = steps.set("structure.from=local").values("split.labels");
        const std::vector<double> truth = steps.values("image2");
        std::map<double, double> foundSizes;
        std::map<double, double> trueSizes;
        std::map<std::pair<double, double>, double> shared;
        for (std::size_t i = 0; i < found.size(); ++i) {
            ++foundSizes[found[i]];
            ++trueSizes[truth[i]];
            ++shared[{found[i], truth[i]}];
        }
        const auto matches = std::ranges::count_if(shared, [&](const auto& entry) {
            const auto [own, other] = entry.first;
            return own > 0 && other > 0 &&
                   entry.second > 0.5 * (foundSizes[own] + trueSizes[other] - entry.second);
        });
        const double score = 2 * static_cast<double>(matches) / (steps.number("count") + 125);
        qInfo("F1 %.3f", score);
        QCOMPARE_GE(score, 0.85);
    }
};

TEST_SUITE(PublicMeasuresTest)
#include "public_measures_test.moc"
