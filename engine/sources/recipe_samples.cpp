#include "engine/sources/recipe_samples.h"

#include "engine/sources/phantom.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace recipe_samples {
namespace {

using phantom::edge;
using phantom::noise;

Geometry micrograph(Index width, Index height) {
    return {.size = {width, height, 1},
            .spacing = {0.5, 0.5, 1},
            .spacingIsKnown = {true, true, false},
            .unit = "um"};
}

Vec3 towards(double angle) {
    return {std::cos(angle), std::sin(angle), 0};
}

struct Twig {
    Vec3 from;
    Vec3 way;
    double radius;
};

void branchOut(std::vector<Twig>& twigs, const Vec3& from, double angle, int left) {
    const Vec3 way = towards(angle) * (14 + 5 * left + 5 * noise(twigs.size()));
    twigs.push_back({from, way, 0.9 + 0.4 * left});
    for (int side = -1; side <= 1 && left > 0; side += 2) {
        branchOut(twigs, from + way, angle + side * (0.12 + 0.1 * left), left - 1);
    }
}

/// On a loose grid of five by four.
Vec3 placeOfCell(int cell) {
    const int row = cell / 5;
    return {26 + 47 * (cell % 5) + 7 * noise(cell), 24 + 44 * row + 6 * noise(cell + 50)};
}

} // namespace
} // namespace recipe_samples

Image neuronSample(const Device& cpu) {
    using namespace recipe_samples;
    const Vec3 soma{100, 90, 0};
    std::vector<Twig> twigs{{soma, {1, 0, 0}, 8}};
    for (int stem = 0; stem < 5; ++stem) {
        branchOut(twigs, soma, 1.2566 * stem + 0.3, 2);
    }
    return phantom::paint<std::uint8_t>(cpu, micrograph(400, 360), 10, [&](const Vec3& point) {
        double depth = -infinity;
        for (const auto& [from, way, radius] : twigs) {
            depth = std::max(
                depth, radius - length(point - from -
                                       way * std::clamp(dot(point - from, way) / dot(way, way), 0.0,
                                                        1.0)));
        }
        return 25 + 180 * edge(depth, 0.4);
    });
}

Image fociSample(const Device& cpu) {
    using namespace recipe_samples;
    std::vector<Ball> nuclei;
    std::vector<Ball> spots;
    for (int cell = 0; cell < 20; ++cell) {
        nuclei.push_back({placeOfCell(cell), 8 + 1.5 * noise(cell + 100)});
        for (int spot = 0; spot < cell * 7 % 6; ++spot) {
            spots.push_back({nuclei.back().centre +
                                 towards(1.25 * spot + cell) * (12 + 2 * noise(spots.size())),
                             1.3});
        }
    }
    const auto channel = [&](const std::function<double(const Vec3&)>& shade) {
        return phantom::paint<std::uint8_t>(cpu, micrograph(480, 360), 6, shade);
    };
    Image image = channel([&](const Vec3& point) {
        return 15 + 170 * edge(phantom::depthIn(nuclei, point, 1), 0.6);
    });
    image.channels.push_back(channel([&](const Vec3& point) {
                                 return 20 + 200 * edge(phantom::depthIn(spots, point, 0.1), 0.3);
                             }).channels.front());
    image.channelNames = {"DAPI", "Foci"};
    return image;
}

Image trabeculaSample(const Device& cpu) {
    using namespace recipe_samples;
    const Geometry grid{.size = {112, 112, 80},
                        .spacing = {0.03, 0.03, 0.03},
                        .spacingIsKnown = {true, true, true},
                        .unit = "mm"};
    std::vector<Vec3> waves(24);
    for (std::size_t i = 0; i < waves.size(); ++i) {
        waves[i] = normalised({noise(3 * i), noise(3 * i + 1), 0.5 * noise(3 * i + 2)}) * 9;
    }
    return phantom::paint<std::uint8_t>(cpu, grid, 8, [&](const Vec3& point) {
        double sum = 0;
        for (double phase = 0; const Vec3& wave : waves) {
            sum += std::sin(dot(wave, point) + (phase += 2.4));
        }
        return 30 + 180 * edge(sum - 2, 0.5);
    });
}

Image crawlSample(const Device& cpu, int time) {
    using namespace recipe_samples;
    constexpr int timepoints = 20;
    if (time < 0 || time >= timepoints) {
        throw Error("The sample's time points are 0 to 19.");
    }
    std::vector<Ball> cells;
    for (int cell = 0; cell < 20; ++cell) {
        const Vec3 centre =
            placeOfCell(cell) + towards(cell + (0.2 + 0.1 * noise(cell + 200)) * time) * 7;
        const int since = cell % 6 == 1 ? time - 5 - cell / 2 : -1;
        for (const int side : since < 0 ? std::vector{0} : std::vector{-1, 1}) {
            cells.push_back(
                {centre + towards(cell) * (side * (6 + 0.3 * since)), since < 0 ? 5.5 : 4});
        }
    }
    Image image =
        phantom::paint<std::uint8_t>(cpu, micrograph(480, 360), 8, [&](const Vec3& point) {
            return 20 + 170 * edge(phantom::depthIn(cells, point, 0.1), 0.5);
        });
    image.timepoints = timepoints;
    return image;
}

} // namespace voxcaliper
