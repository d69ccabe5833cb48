#include "engine/ops/finding/nuclei_model.h"
#include "kernels/masks/paint.h"
#include "kernels/suppress/suppress.h"
#include "tests/support/testing.h"

#include <QJsonArray>
#include <numeric>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

std::vector<float> floatsOf(const QJsonValue& list, float factor = 1) {
    std::vector<float> values;
    for (const auto& value : list.toArray()) {
        values.push_back(factor * static_cast<float>(value.toDouble()));
    }
    return values;
}

/// x, y, and last the rays.
Star starOfRow(const std::vector<float>& row, float unit = 1) {
    std::array<float, Star::rays> lengths{};
    std::transform(row.end() - Star::rays, row.end(), lengths.begin(),
                   [&](float length) { return std::max(length / unit, 0.5F); });
    return starAround(row[0], row[1], lengths);
}

std::string_view bytesOfStars(const std::vector<Star>& stars) {
    return {reinterpret_cast<const char*>(stars.data()), stars.size() * sizeof(Star)};
}

} // namespace

/// training/nuclei/answers.py wrote the answers.
class StarsTest : public DeviceSuite {
    Q_OBJECT

    QJsonObject answers_;

    std::vector<Star> storedStars() const {
        std::vector<Star> stars;
        for (const auto& row : answers_["stars"].toArray()) {
            stars.push_back(starOfRow(floatsOf(row)));
        }
        return stars;
    }

    static Survivors survivorsOf(const Device& side, const std::vector<Star>& stars,
                                 float overlap) {
        std::vector<float> scores(stars.size());
        std::iota(scores.rbegin(), scores.rend(), 0.0F);
        const Buffer values = side.upload(stars);
        const Buffer ranks = side.upload(scores);
        const Suppression result = suppress(
            side,
            {ShapeKind::StarPolygon, std::ssize(stars), values.data<float>(), ranks.data<float>()},
            {.maxOverlap = overlap, .overlap = Overlap::OfSmaller});
        std::vector<std::int32_t> kept = side.download<std::int32_t>(result.kept);
        kept.resize(result.count);
        return {kept, side.download<std::int32_t>(result.suppressors)};
    }

private slots:
    void initTestCase() {
        answers_ = readJson(referencePath("stars_answers.json"));
        openDevice();
    }

    void theNetworkGivesPyTorchsOutput() {
        for (const bool isStained : {false, true}) {
            const std::array shares =
                isStained ? std::array{0.5F, 1.0F, 0.25F} : std::array{1.0F, 0.0F, 0.0F};
            const int width = answers_["width"].toInt();
            const auto height = static_cast<int>(answers_["pixels"].toArray().size() / width);
            StarImage image{{}, isStained, {width, height, 1}, 0, 1.0F / 200};
            std::array<Buffer, 3> planes;
            for (int i = 0; i < 3; ++i) {
                planes[i] = device().upload(floatsOf(answers_["pixels"], shares[i]));
                image.planes[i] = {planes[i].data(), PixelType::Float32, voxelCount(image.size)};
            }
            std::vector<Star> stars;
            std::vector<float> logits;
            for (const auto& peak : answers_[isStained ? "stain" : "fluorescence"].toArray()) {
                stars.push_back(starOfRow(floatsOf(peak), 256));
                logits.push_back(floatsOf(peak)[2] / 256);
            }
            const StarCandidates found =
                findStars(device(), builtInStarModel(), image, {{.size = {width, height}}});
            QCOMPARE_GT(logits.size(), 10U);
            QCOMPARE(found.logits, logits);
            QVERIFY(bytesOfStars(found.stars) == bytesOfStars(stars));
        }
    }

    void tilesLeaveNoSeam() {
        for (const Size3& size : {Size3{701, 45, 1}, Size3{38, 650, 1}}) {
            const Geometry grid = gridOf(size);
            const Buffer values = device().upload(
                paintDiscs(grid, jitteredDiscs(grid, 18, {6, 11}, 3), {.noise = 60}));
            const StarImage image{{{{values.data(), PixelType::Float32, voxelCount(size)}}},
                                  false,
                                  size,
                                  40,
                                  1.0F / 150};
            const StarView view{.size = {static_cast<int>(size[0]), static_cast<int>(size[1])}};
            const StarCandidates whole = findStars(device(), builtInStarModel(), image, {view});
            const StarCandidates tiled = findStars(device(), builtInStarModel(), image, {view}, 90);
            QCOMPARE_GT(whole.stars.size(), 50U);
            QCOMPARE(tiled.logits, whole.logits);
            QCOMPARE(tiled.lobes, whole.lobes);
            QVERIFY(bytesOfStars(tiled.stars) == bytesOfStars(whole.stars));
        }
    }

    void suppressesAsStarDistDoes() {
        for (const QString& overlap : answers_["kept"].toObject().keys()) {
            const std::vector<float> expected = floatsOf(answers_["kept"].toObject()[overlap]);
            QCOMPARE(survivorsOf(device(), storedStars(), overlap.toFloat()).kept,
                     std::vector<std::int32_t>(expected.begin(), expected.end()));
        }
    }

    void suppressesACrowdGreedily() {
        const std::vector<float> random = noise(Index{3000} * 34, 5);
        std::vector<Star> stars;
        std::vector<std::int32_t> kept;
        for (auto row = random.begin(); row != random.end(); row += 34) {
            std::array<float, Star::rays> lengths{};
            std::transform(row + 2, row + 34, lengths.begin(),
                           [&](float own) { return 3 + 4 * own + 8 * row[2]; });
            const Star& own = stars.emplace_back(starAround(900 * row[0], 700 * row[1], lengths));
            if (std::ranges::none_of(kept, [&](std::int32_t i) {
                    return stars[i].sharedWith(own) / std::min(stars[i].area, own.area) > 0.3F;
                })) {
                kept.push_back(static_cast<std::int32_t>(stars.size() - 1));
            }
        }
        QCOMPARE_LT(kept.size(), 2000U);
        QCOMPARE(survivorsOf(device(), stars, 0.3F).kept, kept);
    }

    // Of up to 200,000 pixels each, rounding decides a few that lie on an edge.
    void paintsAsStarDistDoes() {
        const std::vector<Star> stars = storedStars();
        std::vector<std::int32_t> order(stars.size());
        std::iota(order.begin(), order.end(), 0);
        const Size3 size{2400, 2400, 1};
        const Buffer labels = device().zeroedBytes(4 * voxelCount(size));
        const Buffer values = device().upload(stars);
        const Buffer slices = device().zeroedBytes(4 * std::ssize(stars));
        const Buffer places = device().upload(order);
        paintStars(device(),
                   {values.data<Star>(),
                    slices.data<std::int32_t>(),
                    places.data<std::int32_t>(),
                    std::ssize(stars),
                    {1, 1}},
                   size, labels.data<Label>());
        std::vector<float> areas(stars.size() + 1);
        for (const Label label : device().download<Label>(labels)) {
            ++areas[stars.size() - label];
        }
        const std::vector<float> expected = floatsOf(answers_["areas"]);
        for (std::size_t i = 0; i < stars.size(); ++i) {
            COMPARE_NEAR(areas[i], expected[i], 3);
        }
    }
};

TEST_SUITE(StarsTest)
#include "stars_test.moc"
