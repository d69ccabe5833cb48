#include "kernels/circles/circles.h"
#include "tests/support/testing.h"

#include <numbers>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

/// Centre and radius.
using Found = std::vector<std::array<float, 3>>;
using Pixel = std::array<int, 2>;

/// The method's definition, step by step, with nothing shared with the kernel.
struct PlainHough {
    const std::vector<std::uint8_t>& pixels;
    int width;
    int height;
    ClassicSearch search;

    Pixel gradient(int x, int y) const {
        Pixel sum{};
        for (int dy = -1; dy <= 1; ++dy) {
            for (int dx = -1; dx <= 1; ++dx) {
                const int value = pixels[std::clamp(y + dy, 0, height - 1) * width +
                                         std::clamp(x + dx, 0, width - 1)];
                sum[0] += dx * (dy == 0 ? 2 : 1) * value;
                sum[1] += dy * (dx == 0 ? 2 : 1) * value;
            }
        }
        return sum;
    }

    int magnitude(int x, int y) const {
        return std::abs(gradient(x, y)[0]) + std::abs(gradient(x, y)[1]);
    }

    bool isCandidate(int x, int y) const {
        if (x < 1 || y < 1 || x > width - 2 || y > height - 2) {
            return false;
        }
        const auto [gx, gy] = gradient(x, y);
        const auto eighths = std::lround(std::atan2(gy, gx) * 4 / std::numbers::pi);
        const auto [dx, dy] =
            std::array<Pixel, 4>{{{1, 0}, {1, 1}, {0, 1}, {-1, 1}}}[(eighths + 4) % 4];
        const int own = magnitude(x, y);
        return own > std::max(search.edgeLevel / 2, 1) && own > magnitude(x - dx, y - dy) &&
               own >= magnitude(x + dx, y + dy);
    }

    std::vector<Pixel> edges() const {
        std::vector<Pixel> found;
        std::vector<bool> isEdge(pixels.size());
        const auto add = [&](int x, int y) {
            if (isCandidate(x, y) && !isEdge[y * width + x]) {
                isEdge[y * width + x] = true;
                found.push_back({x, y});
            }
        };
        for (int i = 0; i < width * height; ++i) {
            if (magnitude(i % width, i / width) > search.edgeLevel) {
                add(i % width, i / width);
            }
        }
        for (std::size_t next = 0; next < found.size();) {
            const auto [x, y] = found[next++];
            for (int step = 0; step < 9; ++step) {
                add(x + step % 3 - 1, y + step / 3 - 1);
            }
        }
        return found;
    }

    /// By row and column.
    std::map<Pixel, int> votes(const std::vector<Pixel>& edges) const {
        const float dp = search.cellSize;
        const auto real = [](int value) { return static_cast<float>(value); };
        std::map<Pixel, int> cells;
        for (const auto [x, y] : edges) {
            const auto [gx, gy] = gradient(x, y);
            const float norm = std::sqrt(real(gx * gx + gy * gy));
            const auto cellAt = [&](int position, int slope, int r) {
                const double fixed = std::nearbyint(1024 * real(position) / dp) +
                                     1.0 * r * std::nearbyint(1024 * real(slope) / (dp * norm));
                return static_cast<int>(std::floor(fixed / 1024));
            };
            for (int r = -search.maxRadius; r <= search.maxRadius; ++r) {
                const Pixel cell{cellAt(y, gy, r), cellAt(x, gx, r)};
                if (std::abs(r) >= search.minRadius && cell[0] >= 0 && cell[1] >= 0 &&
                    real(cell[0]) < real(height) / dp && real(cell[1]) < real(width) / dp) {
                    ++cells[cell];
                }
            }
        }
        return cells;
    }

    Found centres(const std::map<Pixel, int>& cells) const {
        const auto at = [&](int y, int x) { return cells.contains({y, x}) ? cells.at({y, x}) : 0; };
        std::multimap<int, Pixel, std::greater<>> peaks;
        for (const auto& [cell, own] : cells) {
            const auto [y, x] = cell;
            if (own > search.minVotes && own > at(y, x - 1) && own > at(y - 1, x) &&
                own >= at(y, x + 1) && own >= at(y + 1, x)) {
                peaks.emplace(own, cell);
            }
        }
        Found kept;
        for (const auto& [own, cell] : peaks) {
            const float x = (static_cast<float>(cell[1]) + 0.5F) * search.cellSize;
            const float y = (static_cast<float>(cell[0]) + 0.5F) * search.cellSize;
            if (search.minDistance <= 1 || std::ranges::none_of(kept, [&](const auto& other) {
                    return std::hypot(other[0] - x, other[1] - y) < search.minDistance;
                })) {
                kept.push_back({x, y, 0});
            }
        }
        return kept;
    }

    Found circles() const {
        const std::vector<Pixel> all = edges();
        const auto low = static_cast<float>(search.minRadius);
        Found found;
        for (const auto [x, y, unused] : centres(votes(all))) {
            std::map<long, int> bins;
            for (const Pixel& edge : all) {
                const float dx = static_cast<float>(edge[0]) - x;
                const float dy = static_cast<float>(edge[1]) - y;
                if (const float rho = std::sqrt(dx * dx + dy * dy);
                    rho >= low && rho <= static_cast<float>(search.maxRadius)) {
                    ++bins[std::lrint(rho - low)];
                }
            }
            for (int bin = 0; bin <= search.maxRadius - search.minRadius; ++bin) {
                if (bins[bin] >= search.minVotes && bins[bin] > bins[bin - 1] &&
                    bins[bin] >= bins[bin + 1]) {
                    found.push_back({x, y, low + static_cast<float>(bin)});
                }
            }
        }
        return found;
    }
};

} // namespace

class ClassicCirclesTest : public DeviceSuite {
    Q_OBJECT

    Found run(const std::vector<std::uint8_t>& pixels, const Size3& size,
              const ClassicSearch& search, const CircleMaps& maps = {}) const {
        const Buffer input = device().upload(pixels);
        Found found;
        for (const Circle& circle :
             findClassicCircles(device(), input.data<std::uint8_t>(), size, search, maps)) {
            found.push_back({circle.centre[0], circle.centre[1], circle.radius});
        }
        return found;
    }

private slots:
    void initTestCase() { openDevice(); }

    void equalsTheDefinition() {
        std::size_t total = 0;
        for (int seed = 0; seed < 20; ++seed) {
            const int width = 97 + 3 * seed;
            const Geometry grid = gridOf({width, 83, 1});
            const auto pixels = asBytes(paintDiscs(
                grid, jitteredDiscs(grid, 27, {7, 19}, seed),
                {.noise = 6.0F * static_cast<float>(seed % 4), .blur = 0.5 * (seed % 3)}));
            const ClassicSearch search{3 + seed % 6,
                                       20,
                                       std::array{1.0F, 0.5F, 1.5F, 2.0F, 3.25F}[seed % 5],
                                       std::array{1.0F, 5.0F, 13.0F}[seed % 3],
                                       60 + 10 * seed,
                                       8 + seed % 7};
            const PlainHough plain{pixels, width, 83, search};
            const Buffer edges = device().allocate<std::uint8_t>(voxelCount(grid.size));
            const Found found = run(pixels, grid.size, search, {edges.data<std::uint8_t>()});
            Mask expected(pixels.size());
            for (const auto [x, y] : plain.edges()) {
                expected[y * width + x] = 1;
            }
            QVERIFY2(device().download<std::uint8_t>(edges) == expected,
                     qPrintable(QString::number(seed)));
            QVERIFY2(found == plain.circles(), qPrintable(QString::number(seed)));
            total += found.size();
        }
        QCOMPARE_GT(total, 500U);
    }

    void findsOneCircleBetweenPixels() {
        const Geometry grid = gridOf({80, 80, 1});
        const auto pixels =
            asBytes(paintDiscs(grid, {{{39.5, 39.5}, 20}}, {.noise = 0, .blur = 1}));
        const Found found = run(pixels, grid.size, {10, 30, 1, 10, 100, 20});
        QCOMPARE(found.size(), 1U);
        COMPARE_NEAR(std::hypot(found[0][0] - 39.5, found[0][1] - 39.5), 0, 1.5);
        COMPARE_NEAR(found[0][2], 20, 1);
    }

    void takesTinyImagesAndRadiiPastTheImage() {
        for (const Size3& size : {Size3{1, 1, 1}, {2, 9, 1}, {40, 40, 1}}) {
            QVERIFY(run(Mask(voxelCount(size), 9), size, {1, 65536}).empty());
        }
        VERIFY_CONTAINS(errorOf([&] { run({0}, {1, 1, 1}, {5, 3}); }), "the lower one first");
    }
};

TEST_SUITE(ClassicCirclesTest)
#include "classic_circles_test.moc"
