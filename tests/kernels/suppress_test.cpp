#include "kernels/suppress/suppress.h"
#include "tests/support/testing.h"

#include <numbers>
#include <numeric>
#include <random>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

using Indices = std::vector<std::int32_t>;

struct Set {
    ShapeKind kind;
    std::vector<float> values;
    std::vector<float> scores;
    Indices classes;

    const float* at(Index i) const { return &values[i * valuesPerShape(kind)]; }
};

float boxOverlap(const float* a, const float* b, int axes) {
    float both = 1;
    float first = 1;
    float second = 1;
    for (int axis = 0; axis < axes; ++axis) {
        both *=
            std::max(0.0F, std::min(a[axes + axis], b[axes + axis]) - std::max(a[axis], b[axis]));
        first *= a[axes + axis] - a[axis];
        second *= b[axes + axis] - b[axis];
    }
    return both > 0 ? both / (first + second - both) : 0;
}

/// By the textbook formulae for a lens.
double roundOverlap(const float* a, const float* b, int axes) {
    constexpr double pi = std::numbers::pi;
    const double r = a[axes];
    const double s = b[axes];
    const double d = std::hypot(a[0] - b[0], a[1] - b[1], axes == 3 ? a[2] - b[2] : 0);
    const auto sizeOf = [&](double x) { return pi * x * x * (axes == 3 ? 4 * x / 3 : 1); };
    if (d >= r + s) {
        return 0;
    }
    double both = sizeOf(std::min(r, s));
    if (d > std::abs(r - s) && axes == 3) {
        both = pi * std::pow(r + s - d, 2) * (d * d + 2 * d * (r + s) - 3 * std::pow(r - s, 2)) /
               (12 * d);
    } else if (d > std::abs(r - s)) {
        both = r * r * std::acos((d * d + r * r - s * s) / (2 * d * r)) +
               s * s * std::acos((d * d + s * s - r * r) / (2 * d * s)) -
               std::sqrt((r + s - d) * (d + r - s) * (d - r + s) * (d + r + s)) / 2;
    }
    return both / (sizeOf(r) + sizeOf(s) - both);
}

int axesOf(ShapeKind kind) {
    return kind == ShapeKind::Box2D || kind == ShapeKind::Disc ? 2 : 3;
}

bool isBox(ShapeKind kind) {
    return kind == ShapeKind::Box2D || kind == ShapeKind::Box3D;
}

Survivors plainGreedy(const Set& set, const SuppressOptions& options) {
    Indices order(set.scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](int i) { return !(set.scores[i] >= options.minScore); });
    std::ranges::stable_sort(order, std::greater(), [&](int i) { return set.scores[i]; });
    Survivors result{{}, Indices(set.scores.size(), -1)};
    for (const int i : order) {
        const auto rival = std::ranges::find_if(result.kept, [&](int kept) {
            const double overlap = isBox(set.kind)
                                       ? boxOverlap(set.at(kept), set.at(i), axesOf(set.kind))
                                       : roundOverlap(set.at(kept), set.at(i), axesOf(set.kind));
            return set.classes[kept] == set.classes[i] && overlap > options.maxOverlap;
        });
        if (rival != result.kept.end()) {
            result.suppressors[i] = *rival;
        } else if (std::ssize(result.kept) != options.maxCount) {
            result.kept.push_back(i);
        }
    }
    result.kept.resize(options.maxCount < 0 ? set.scores.size() : options.maxCount, -1);
    return result;
}

/// Few scores, so that many tie. Boxes lie on whole numbers, so that overlaps meet the threshold
/// exactly, and some are flat or reversed. One shape in twenty is far larger.
Set randomSet(ShapeKind kind, int count, unsigned seed) {
    std::mt19937 random(seed);
    const auto upTo = [&](int end) { return static_cast<float>(random() % end); };
    const int axes = axesOf(kind);
    const int spread = static_cast<int>(4 * std::pow(count, 1.0 / axes));
    Set set{kind};
    for (int i = 0; i < count; ++i) {
        const float scale = upTo(20) == 0 ? 9 : 1;
        for (int axis = 0; axis < axes; ++axis) {
            set.values.push_back(upTo(spread) - 10 + (isBox(kind) ? 0 : upTo(997) / 997));
        }
        for (int axis = 0; axis < (isBox(kind) ? axes : 1); ++axis) {
            set.values.push_back(isBox(kind) ? set.values.end()[-axes] + scale * (upTo(14) - 1)
                                             : scale * (2 + upTo(997) / 200));
        }
        set.scores.push_back(upTo(50) == 0 ? NAN : (upTo(12) - 2) * (upTo(2) == 0 ? 0.1F : -0.1F));
        set.classes.push_back(static_cast<int>(upTo(1 + static_cast<int>(seed % 3))) - 1);
    }
    return set;
}

} // namespace

class SuppressTest : public DeviceSuite {
    Q_OBJECT

    /// With the padding.
    Survivors run(const Set& set, const SuppressOptions& options) const {
        const Buffer values = device().upload(set.values);
        const Buffer scores = device().upload(set.scores);
        const Buffer classes = device().upload(set.classes);
        const Suppression result =
            suppress(device(),
                     {set.kind, std::ssize(set.scores), values.data<float>(), scores.data<float>(),
                      set.classes.empty() ? nullptr : classes.data<std::int32_t>()},
                     options);
        Survivors both{device().download<std::int32_t>(result.kept),
                       device().download<std::int32_t>(result.suppressors)};
        if (result.count != std::ssize(both.kept) - std::ranges::count(both.kept, -1)) {
            throw std::runtime_error("The count is not that of the kept indices.");
        }
        return both;
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsPlainGreedy() {
        Index suppressed = 0;
        for (unsigned seed = 0; seed < 120; ++seed) {
            // The card has one method for few shapes and another for many.
            const int fewest = device().isCuda() && seed % 9 < 4 ? 2600 : 1;
            const Set set = randomSet(static_cast<ShapeKind>(seed % 4),
                                      fewest + static_cast<int>(seed * 37 % 900), seed);
            SuppressOptions options{std::array{0.0F, 0.125F, 0.25F, 0.5F, 1.0F}[seed % 5]};
            options.minScore = seed % 7 == 0 ? 0.2F : options.minScore;
            options.maxCount = seed % 11 < 3 ? Index{seed % 11} * 40 : -1;
            const Survivors expected = plainGreedy(set, options);
            const Survivors actual = run(set, options);
            QVERIFY2(actual.kept == expected.kept && actual.suppressors == expected.suppressors,
                     qPrintable(QString("seed %1").arg(seed)));
            suppressed += std::ranges::count_if(actual.suppressors, [](int by) { return by >= 0; });
        }
        QCOMPARE_GT(suppressed, 5000);
    }

    void keepsAnEqualOverlapAndTheLowerIndex() {
        const Set set{ShapeKind::Box2D, {0, 0, 4, 1, 0, 0, 2, 1, 0, 0, 4, 1}, {1, 1, 1}};
        const Survivors result = run(set, {.maxOverlap = 0.5F, .maxCount = 5});
        QCOMPARE(result.kept, (Indices{0, 1, -1, -1, -1}));
        QCOMPARE(result.suppressors, (Indices{-1, -1, 0}));
        QCOMPARE(run({ShapeKind::Disc}, {.maxCount = 2}).kept, (Indices{-1, -1}));
    }

    void sparesContainersAndRings() {
        // A dish, a coin in it, the coin's inner ring, and a copy of that ring.
        const Set set{ShapeKind::Disc, {0, 0, 100, 9, 0, 30, 9, 0, 20, 9, 1, 20}, {4, 3, 2, 1}};
        QCOMPARE(run(set, {.overlap = Overlap::OfSmaller}).suppressors, (Indices{-1, -1, 1, 1}));
        QCOMPARE(run(set, {.overlap = Overlap::OfSmallerButRings}).suppressors,
                 (Indices{-1, -1, -1, 2}));
    }

    // Each box's fate hangs on the one before, so every second one stays.
    void resolvesALongChain() {
        for (const int count : {2000, 3000}) {
            Set set{ShapeKind::Box2D};
            for (int i = 0; i < count; ++i) {
                const auto x = static_cast<float>(i);
                set.values.insert(set.values.end(), {x, 0, x + 4, 1});
                set.scores.push_back(-x);
            }
            const Survivors result = run(set, {});
            for (int i = 0; i < count; ++i) {
                QCOMPARE(result.suppressors[i], i % 2 == 0 ? -1 : i - 1);
            }
        }
    }

    // Clusters that lie apart, of boxes that all overlap: the best of each stays.
    void takesHalfAMillionBoxes() {
        constexpr Index clusters = 25'000;
        Set set{ShapeKind::Box2D, {}, noise(20 * clusters, 1)};
        Indices best(clusters);
        std::iota(best.begin(), best.end(), 0);
        for (int i = 0; i < std::ssize(set.scores); ++i) {
            const Voxel cell = voxelAt({200, 200, 1}, i % clusters);
            const auto x = static_cast<float>(60 * cell[0] + i % 3);
            const auto y = static_cast<float>(60 * cell[1] + i % 7);
            set.values.insert(set.values.end(), {x, y, x + 50, y + 50});
            best[i % clusters] =
                set.scores[i] > set.scores[best[i % clusters]] ? i : best[i % clusters];
        }
        const Survivors result = run(set, {});
        for (int i = 0; i < std::ssize(set.scores); ++i) {
            QCOMPARE(result.suppressors[i], best[i % clusters] == i ? -1 : best[i % clusters]);
        }
    }

    void refusesWhatIsNotANumber() {
        const Set set{ShapeKind::Box2D, {0, 0, 1, 1, 0, 0, INFINITY, 1}, {1, 1}};
        VERIFY_CONTAINS(errorOf([&] { run(set, {}); }), "Shape 1 has a value that is not finite");
        Set many = randomSet(ShapeKind::Disc, 3000, 1);
        many.values[21] = NAN;
        VERIFY_CONTAINS(errorOf([&] { run(many, {}); }), "Shape 7 has a value that is not finite");
        VERIFY_CONTAINS(errorOf([&] { run(set, {.maxOverlap = NAN}); }), "from 0 to 1");
        VERIFY_CONTAINS(errorOf([&] { run(set, {.minScore = NAN}); }), "must be a number");
    }
};

TEST_SUITE(SuppressTest)
#include "suppress_test.moc"
