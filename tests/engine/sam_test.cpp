#include "kernels/runtime/error.h"
#include "tests/support/masks.h"
#include "tests/support/sam_weights.h"
#include "tests/support/steps.h"

#include <QJsonArray>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class SamTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Sam> sam_;

    /// That of training/sam/store_answers.py, in 16 bits under a window.
    static ShownImage picture() {
        const Geometry grid{.size = {1300, 540, 1}};
        ShownImage shown{{.geometry = grid}, {3, {1000, 1000 + 255 * 40}}};
        for (Index channel = 0; channel < 3; ++channel) {
            std::vector<std::uint16_t> values;
            for (Index i = 0; i < voxelCount(grid.size); ++i) {
                const Index x = i % grid.size[0];
                const Index y = i / grid.size[0];
                const auto isWithin = [&](Index left, Index top, Index radius) {
                    return (x - left) * (x - left) + (y - top) * (y - top) < radius * radius;
                };
                const Index value = std::abs(x - 960) + std::abs(y - 270) * 5 / 4 < 170 ? 20 + y / 8
                                    : isWithin(310, 260, 70) ? 30 + 90 * channel
                                    : isWithin(290, 270, 200)
                                        ? 210 - 70 * channel
                                        : 90 + (x / 7 + y / 5 + 3 * channel) % 11 * 3;
                values.push_back(static_cast<std::uint16_t>(1000 + 40 * value));
            }
            shown.image.channels.push_back(imageOf(grid, values).channels.front());
        }
        return shown;
    }

private slots:
    void initTestCase() {
        if (const QString cause = whyNoSamWeights(); !cause.isEmpty()) {
            QSKIP(qPrintable(cause));
        }
        sam_ = std::make_unique<Sam>(samWeights().read(), Device());
    }

    void givesPyTorchsMasks() {
        const ShownImage shown = picture();
        const Size3 size = shown.image.geometry.size;
        const SamEncoding encoding = sam_->encode(shown, {size}, {});
        const QJsonArray answers = readJson(referencePath("sam_answers.json"))["answers"].toArray();
        QCOMPARE(answers.size(), 4);
        for (const QJsonValue answer : answers) {
            const auto placeOf = [](const QJsonValue& own) {
                return kernels::Point{own[0].toDouble(), own[1].toDouble()};
            };
            SamPrompt prompt;
            for (const QJsonValue click : answer["clicks"].toArray()) {
                prompt.clicks.push_back({placeOf(click), click[2].toInt() == 1});
            }
            if (answer["box"].isArray()) {
                prompt.box = {{placeOf(answer["box"][1]), placeOf(answer["box"][0])}};
            }
            const SamMasks masks = sam_->decode(encoding, prompt, {});
            for (int i = 0; const QJsonValue counts : answer["masks"].toArray()) {
                QCOMPARE_GT(
                    kernels::overlapOf(
                        masks.at(i++),
                        tidied(parseRuns(counts.toString().toStdString(), size), size, prompt)),
                    0.99);
            }
        }
    }

    void aMaskIsCarriedToTheEndsOfItsObject() {
        const Geometry grid = gridOf({96, 96, 9}, {1, 1, 12});
        const ShownImage shown{
            imageOf(grid, valuesOf<std::uint8_t>(ballMask(grid, {44, 50, 48}, 22))), {{-1, 2}}};
        const Slices truth = slicesIn(valuesOf<std::uint8_t>(shown.image), grid.size);
        const Slices found =
            followedThroughSlices(*sam_, shown, {grid.size, 2, 4}, sliceOf(truth, 4), {});
        QCOMPARE(found.size(), 3U);
        for (const auto& [z, runs] : truth) {
            QCOMPARE_GT(kernels::overlapOf(sliceOf(found, z), *runs), 0.9);
        }
    }

    void anEncodingCanBeCancelled() {
        int checkpoints = 0;
        const Device impatient = Device().watchedBy([&](double) {
            if (++checkpoints > 10) {
                throw Cancelled();
            }
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, sam_->encode(picture(), {{1300, 540, 1}}, impatient));
    }
};

TEST_SUITE(SamTest)
#include "sam_test.moc"
