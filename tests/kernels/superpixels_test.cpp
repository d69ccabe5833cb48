#include "kernels/labels/measure.h"
#include "kernels/superpixels/regions.h"
#include "tests/support/masks.h"
#include "tests/support/steps.h"

#include <numbers>
#include <set>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

class SuperpixelsTest : public DeviceSuite {
    Q_OBJECT

    using Labels = std::vector<Label>;
    static constexpr std::array methods{SuperpixelMethod::Bass, SuperpixelMethod::Slic,
                                        SuperpixelMethod::Grid};

    static Labels run(const Device& on, const Image& image, const SuperpixelOptions& options) {
        const Geometry& grid = image.geometry;
        SuperpixelInput input{{}, {0, 255}, grid.size, grid.spacing};
        for (const ChannelPtr& channel : image.channels) {
            input.channels.push_back(channel->pixels(on));
        }
        const Buffer labels = on.allocate<Label>(voxelCount(grid.size));
        const Label count = superpixels(on, input, options, labels.data<Label>());
        Labels all = on.download<Label>(labels);
        return areConnectedPieces(all, grid.size, count) ? all : Labels();
    }

    static Image mottled(const Geometry& grid, int channels) {
        Image image{grid};
        for (int channel = 0; channel < channels; ++channel) {
            const Mask shapes = randomShapes(grid, 1 + channel);
            const Mask grain = speckles(grid.size, 5);
            Mask values(shapes.size());
            std::ranges::transform(shapes, grain, values.begin(),
                                   [](int a, int b) { return 50 + 110 * a + 40 * b; });
            image.channels.push_back(imageOf(grid, values).channels[0]);
        }
        return image;
    }

    /// Whether each region lies in one class.
    template <class Class>
    static bool refines(const Labels& labels, const Class& classOf) {
        std::map<Label, Index> classes;
        for (Index i = 0; i < std::ssize(labels); ++i) {
            if (classes.try_emplace(labels[i], classOf(i)).first->second != classOf(i)) {
                return false;
            }
        }
        return !labels.empty();
    }

private slots:
    void initTestCase() { openDevice(); }

    void gridsAreTheirDefinitions() {
        const Size3 size{481, 321, 1};
        const Image blank = imageOf(gridOf(size), Mask(voxelCount(size)));
        const Labels hexagons = run(device(), blank, {.method = SuperpixelMethod::Grid});
        const double edge = 15 / std::sqrt(1.5 * std::numbers::sqrt3);
        const double width = std::numbers::sqrt3 * edge;
        QVERIFY(refines(hexagons, [&](Index i) {
            const Vec3 at = asPoint(voxelAt(size, i));
            std::pair<double, Index> nearest{infinity, 0};
            const int own = static_cast<int>(at[1] / (1.5 * edge));
            for (int row = std::max(own - 2, 0); row < own + 3; ++row) {
                for (int column = 0; column <= 481 / width; ++column) {
                    const Vec3 gap =
                        at - Vec3{(column + (row % 2 == 0 ? 0.5 : 0)) * width, 1.5 * edge * row};
                    nearest = std::min(nearest, {dot(gap, gap), -(100 * row + column)});
                }
            }
            return nearest.second;
        }));
        QCOMPARE(std::ranges::max(hexagons), 720U);
        const Labels squares = run(device(), blank, {15, 20, SuperpixelMethod::Grid, false});
        QVERIFY(
            refines(squares, [](Index i) { return i % 481 * 33 / 481 * 22 + i / 481 * 22 / 321; }));
        QCOMPARE(std::ranges::max(squares), 33U * 22);
    }

    void cellsOfAnyShapeAreOnePieceInRasterOrder() {
        for (unsigned seed = 0; seed < 400; ++seed) {
            const std::vector<float> any = noise(4, seed);
            const Size3 size{1 + std::lround(70 * any[0]), 1 + std::lround(70 * any[1]), 1};
            const Vec3 spacing{1, seed % 2 == 0 ? 1 : std::pow(30.0, 2 * any[2] - 1), 1};
            const double side = std::pow(40.0, any[3]);
            const Labels labels =
                run(device(), imageOf(gridOf(size, spacing), Mask(voxelCount(size))),
                    {seed % 3 == 0 ? std::round(side) : side, 20, SuperpixelMethod::Grid});
            QVERIFY2(!labels.empty(), qPrintable(QString::number(seed)));
            Label highest = 0;
            for (const Label label : labels) {
                QVERIFY(label <= highest + 1);
                highest = std::max(highest, label);
            }
        }
    }

    void aPicturesCellsAreNumberedAsItsPiecesAre() {
        for (unsigned seed = 0; seed < 2000; ++seed) {
            const std::vector<float> any = noise(4, seed);
            // The large ones have few and many words of bits to rank.
            const Index longest = seed < 4 ? 1500 + 500 * seed : 90;
            const Size3 size{longest - std::lround(89 * any[0]), longest - std::lround(89 * any[1]),
                             1};
            const Vec3 spacing{1, seed % 2 == 0 ? 1 : std::pow(30.0, 2 * any[2] - 1), 1};
            const double side = std::pow(120.0, any[3]);
            const regions::Lattice lattice(
                size, spacing,
                {.side = seed % 3 == 0 ? std::round(side) : side, .isStaggered = seed % 5 < 4});
            Labels pieces(voxelCount(size));
            regions::paintCells({}, lattice, pieces.data());
            const Label count = regions::numberPieces({}, size, 0, pieces.data());
            const Buffer cells = device().upload(Labels(pieces.size()));
            QCOMPARE(regions::numberCells(device(), lattice, cells.data<Label>()), count);
            QVERIFY2(device().download<Label>(cells) == pieces, qPrintable(QString::number(seed)));
        }
    }

    void regionsAreConnectedAndTheSameEverywhere() {
        int round = 0;
        for (const Geometry& grid :
             {gridOf({97, 61, 1}), gridOf({40, 70, 1}, {1, 0.3, 1}), gridOf({1, 1, 1}),
              gridOf({90, 1, 1}), gridOf({1, 50, 1}), gridOf({2, 2, 2}), gridOf({1, 1, 40}),
              gridOf({29, 24, 11}, {1, 1, 3}), gridOf({20, 20, 4}, {0.2, 0.2, 70})}) {
            for (const double side : {1.0, 2.5, 7.0, 30.0, 65536.0}) {
                for (const SuperpixelMethod method : methods) {
                    ++round;
                    const Image image = mottled(grid, round % 2 == 0 ? 1 : 3);
                    const SuperpixelOptions options{
                        side, std::array{20.0, 0.01, 20.0, 5.0, 1e6}.at(round % 5), method,
                        round % 7 > 1};
                    const Labels labels = run(device(), image, options);
                    QVERIFY2(!labels.empty(), qPrintable(QString::number(round)));
                    QVERIFY2(labels == run(Device(), image, options),
                             qPrintable(QString::number(round)));
                }
            }
        }
    }

    void constantAndMissingValuesGiveRegionsToo() {
        const Geometry grid = gridOf({120, 90, 1});
        std::vector<float> values(voxelCount(grid.size), 100);
        for (const SuperpixelMethod method : methods) {
            const Labels even = run(device(), imageOf(grid, values), {.method = method});
            QVERIFY(!even.empty() && std::ranges::max(even) >= 10 && std::ranges::max(even) <= 70);
        }
        std::fill_n(values.begin() + 2000, 900, 0);
        const Labels withBlack = run(device(), imageOf(grid, values), {});
        std::ranges::replace(values, 0, NAN);
        values[2000] = -std::numeric_limits<float>::infinity();
        QVERIFY(!withBlack.empty() && run(device(), imageOf(grid, values), {}) == withBlack);
    }

    void bordersFollowEdges_data() {
        QTest::addColumn<QString>("kind");
        for (const char* kind : {"grey", "16 bits", "hue alone", "volume"}) {
            QTest::newRow(kind) << kind;
        }
    }
    void bordersFollowEdges() {
        QFETCH(QString, kind);
        const Geometry grid =
            kind == "volume" ? gridOf({48, 48, 20}, {1, 1, 2.4}) : gridOf({48, 48, 1});
        const Mask ball = valuesOf<std::uint8_t>(ballMask(grid, grid.centre(), 15.3));
        const auto shaded = [&]<class T>(T outside, T inside) {
            std::vector<T> values(ball.size());
            std::ranges::transform(ball, values.begin(),
                                   [&](int in) { return in != 0 ? inside : outside; });
            return imageOf(grid, values);
        };
        using Byte = std::uint8_t;
        Image image = kind == "16 bits" ? shaded(std::uint16_t{30'000}, std::uint16_t{30'090})
                                        : shaded(Byte{70}, Byte{190});
        if (kind == "hue alone") {
            image.channels.push_back(shaded(Byte{135}, Byte{88}).channels[0]);
            image.channels.push_back(shaded(Byte{90}, Byte{90}).channels[0]);
            image.content = Content::Colour;
        }
        const auto followsTheBall = [&](const char* method) {
            Steps steps(device(), {image});
            steps.add("superpixels", {"size=8", "means=true", std::string("method=") + method});
            const bool isPure = refines(valuesOf<Label>(steps.image("superpixels.labels")),
                                        [&](Index i) { return ball[i]; });
            return isPure && steps.values("superpixels.means") == steps.values("image");
        };
        QVERIFY(followsTheBall("bass"));
        QVERIFY(followsTheBall("slic"));
        QVERIFY(!followsTheBall("grid"));
    }

    void supervoxelsAreRoundInSpace() {
        const Geometry grid = gridOf({60, 60, 20}, {1, 1, 3});
        for (const SuperpixelMethod method : methods) {
            const Labels labels = run(device(), imageOf(grid, Mask(voxelCount(grid.size))),
                                      {.side = 7, .method = method});
            Vec3 sides{};
            const Pixels pixels{labels.data(), PixelType::UInt32, std::ssize(labels)};
            for (const Extent& box : extentsOf({}, {pixels, grid.size, std::ranges::max(labels)})) {
                sides = sides + asPoint(box.high) - asPoint(box.low) + Vec3{1, 1, 1};
            }
            COMPARE_NEAR(3 * sides[2] / sides[0], 1, 0.2);
        }
    }

    void detailGetsMoreRegionsThanFlatGround() {
        const Geometry grid = gridOf({240, 120, 1});
        Mask values(voxelCount(grid.size), 120);
        for (Index i = 0; i < std::ssize(values); ++i) {
            values[i] = i % 240 < 120 ? values[i] : (i % 240 / 8 * 67 + i / 240 / 8 * 101) % 256;
        }
        const Labels labels = run(device(), imageOf(grid, values), {});
        std::array<std::set<Label>, 2> halves;
        for (Index i = 0; i < std::ssize(labels); ++i) {
            halves.at(i % 240 / 120).insert(labels[i]);
        }
        // Each began with about 75.
        QCOMPARE_LT(halves[0].size(), 50U);
        QCOMPARE_GT(halves[1].size(), 90U);
    }
};

TEST_SUITE(SuperpixelsTest)
#include "superpixels_test.moc"
