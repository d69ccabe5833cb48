#include "engine/annotations/imports.h"
#include "engine/annotations/label_images.h"
#include "engine/data/labels.h"
#include "tests/support/masks.h"
#include "tests/support/steps.h"

#include <QDir>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

using LabelList = std::vector<std::uint32_t>;

Mask boundaryOf(const LabelList& labels, Index width) {
    Mask boundary(labels.size());
    for (Index i = 0; i < std::ssize(labels); ++i) {
        for (const Index next : {(i + 1) % width == 0 ? i : i + 1, i + width}) {
            if (next < std::ssize(labels) && labels[next] != labels[i]) {
                boundary[i] = boundary[next] = 1;
            }
        }
    }
    return boundary;
}

/// Within one pixel, which is 0.25 % of these photographs' diagonal.
double recallOf(const Mask& found, const Mask& truth, const Size3& size) {
    double hits = 0;
    for (Index i = 0; i < std::ssize(truth); ++i) {
        bool isNear = false;
        for (Index near = 0; near < 9 && truth[i] != 0; ++near) {
            isNear |=
                found[linearIndex(
                    size, {std::clamp(i % size[0] + near % 3 - 1, Index{0}, size[0] - 1),
                           std::clamp(i / size[0] + near / 3 - 1, Index{0}, size[1] - 1), 0})] != 0;
        }
        hits += isNear ? 1 : 0;
    }
    return hits / static_cast<double>(std::ranges::count(truth, 1));
}

double undersegmentationOf(const LabelList& labels, const LabelList& truth) {
    std::vector<std::map<std::uint32_t, double>> shared(std::ranges::max(labels) + 1);
    std::vector<double> sizes(shared.size());
    for (std::size_t i = 0; i < labels.size(); ++i) {
        ++shared[labels[i]][truth[i]];
        ++sizes[labels[i]];
    }
    double error = 0;
    for (std::size_t label = 0; label < shared.size(); ++label) {
        for (const auto& [segment, inside] : shared[label]) {
            error += std::min(inside, sizes[label] - inside);
        }
    }
    return error / static_cast<double>(labels.size());
}

double explainedVariationOf(const LabelList& labels, const Image& photo) {
    double between = 0;
    double total = 0;
    for (int channel = 0; channel < 3; ++channel) {
        const std::vector<double> values = valuesOf<double>(photo, channel);
        const double mean = photo.channels[channel]->summary({})->statistics.mean();
        std::vector<std::pair<double, double>> sums(std::ranges::max(labels));
        for (std::size_t i = 0; i < labels.size(); ++i) {
            sums[labels[i] - 1].first += values[i] - mean;
            ++sums[labels[i] - 1].second;
            total += (values[i] - mean) * (values[i] - mean);
        }
        for (const auto& [sum, count] : sums) {
            between += sum * sum / count;
        }
    }
    return between / total;
}

} // namespace

class PublicLabelsTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (!std::filesystem::exists(dataPath("bsds"))) {
            QSKIP("The public data is not here; see VOXCALIPER_DATA.");
        }
        openDevice();
    }

    void superpixelsFollowWhatPeopleOutline() {
        const QFileInfoList photos = QDir(dataPath("bsds/images")).entryInfoList({"*.jpg"});
        const double share = 1 / static_cast<double>(photos.size());
        double regions = 0;
        double recall = 0;
        double error = 0;
        double explained = 0;
        double onBoundaries = 0;
        for (const QFileInfo& photo : photos) {
            Steps steps(device(), {fileSource(photo.filesystemFilePath())}, "label");
            const LabelList labels = valuesOf<std::uint32_t>(steps.image("superpixels.labels"));
            const Size3 size = steps.image("image").geometry.size;
            QVERIFY(areConnectedPieces(labels, size, std::llround(steps.number("count"))));
            if (device().isCuda()) {
                Steps onCpu({}, {fileSource(photo.filesystemFilePath())}, "label");
                QVERIFY(valuesOf<std::uint32_t>(onCpu.image("superpixels.labels")) == labels);
            }
            const Mask boundary = boundaryOf(labels, size[0]);
            double worstRecall = 1;
            double worstError = 0;
            for (const QFileInfo& file :
                 QDir(dataPath("bsds/labels")).entryInfoList({photo.baseName() + "_*"})) {
                const LabelList truth =
                    valuesOf<std::uint32_t>(io::readImage(file.filesystemFilePath()).image);
                worstRecall =
                    std::min(worstRecall, recallOf(boundary, boundaryOf(truth, size[0]), size));
                worstError = std::max(worstError, undersegmentationOf(labels, truth));
            }
            regions += share * steps.number("count");
            recall += share * worstRecall;
            error += share * worstError;
            explained += share * explainedVariationOf(labels, steps.image("image"));
            onBoundaries += share * static_cast<double>(std::ranges::count(boundary, 1)) /
                            static_cast<double>(boundary.size());
        }
        qInfo("%.0f regions, recall %.4f, undersegmentation %.4f, explained variation %.4f, on "
              "boundaries %.3f",
              regions, recall, error, explained, onBoundaries);
        QVERIFY(regions >= 530 && regions <= 640);
        QVERIFY(recall >= 0.85 && error <= 0.16 && error > 0 && explained >= 0.89);
    }

    // No constant was tuned on these.
    void superpixelsFollowTheOutlinesOfOtherPhotographs() {
        constexpr double berkeleyPixels = 481 * 321;
        const Dataset dataset = readAnnotations(dataPath("coco/instances_val2017_subset.json"));
        std::array<double, 5> sums{};
        auto& [photos, regions, recall, error, explained] = sums;
        for (const auto& [labelling, grid, ids] : dataset.images) {
            if (labelling.objects.empty()) {
                continue;
            }
            Steps steps(device(), {fileSource(dataPath("coco/images") / labelling.fileName)},
                        "label");
            const LabelList labels = valuesOf<std::uint32_t>(steps.image("superpixels.labels"));
            const LabelList truth = valuesOf<std::uint32_t>(
                flatLabels(device(), labelling, dataset.classes, grid, Stacking::SmallerOnTop));
            ++photos;
            regions += steps.number("count") * berkeleyPixels / static_cast<double>(labels.size());
            recall += recallOf(boundaryOf(labels, grid.size[0]), boundaryOf(truth, grid.size[0]),
                               grid.size);
            error += undersegmentationOf(labels, truth);
            explained += explainedVariationOf(labels, steps.image("image"));
        }
        qInfo("%.0f other photographs: %.0f regions, recall %.4f, undersegmentation %.4f, "
              "explained variation %.4f",
              photos, regions / photos, recall / photos, error / photos, explained / photos);
        QVERIFY(regions / photos >= 530 && regions / photos <= 640);
        QVERIFY(recall / photos >= 0.85 && error / photos <= 0.16 && explained / photos >= 0.89);
    }

    void annotationsHaveThePixelsThatPycocotoolsGives() {
        const QJsonObject facts = readJson(dataPath("expected.json"));
        for (const char* name :
             {"coco/instances_val2017_subset.json", "coco/detections/person_ground_truth.json",
              "coco/detections/fakesegm_results_first60.json"}) {
            const Dataset dataset = readAnnotations(dataPath(name));
            Index pixels = 0;
            for (const auto& [labelling, grid, ids] : dataset.images) {
                for (const Annotation& object : labelling.objects) {
                    const Mask mask = pixelsOf(object.shape.voxels(grid.size), grid.size);
                    const Image drawn = flatLabels(device(), {{object}, grid.size}, dataset.classes,
                                                   grid, Stacking::LaterOnTop);
                    QVERIFY(valuesOf<std::uint8_t>(drawn) == mask);
                    pixels += std::ranges::count(mask, 1);
                }
            }
            QCOMPARE(pixels, facts[name].toObject()["mask_pixels_total"].toInteger());
        }
    }

    void labelmeOpensWithThePictureInIt() {
        const Imported opened =
            openAnnotations({dataPath("coco/labelme/apc2016_obj3.json")}, {}, {})
                .value_or(Imported());
        Steps steps(device(), opened.items[0].sources, "view");
        steps.add("painted").document().items = opened.items;
        steps.document().attached.change<Classes>() = opened.classes;
        QCOMPARE(steps.number("objects"), 4.0);
        QCOMPARE(steps.image("image").geometry.size, (Size3{1210, 907, 1}));
        // labelme's own label map takes in the pixels that an edge passes through.
        const auto theirs =
            valuesOf<int>(asLabels(io::readImage(dataPath("formats/2d/palette.png")).image));
        COMPARE_NEAR(static_cast<double>(std::ranges::count(steps.values("painted.labels"), 0)) /
                         static_cast<double>(std::ranges::count(theirs, 0)),
                     1, 0.01);
    }
};

TEST_SUITE(PublicLabelsTest)
#include "public_labels_test.moc"
