#include "engine/sources/samples.h"

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/sources/phantom.h"
#include "engine/sources/recipe_samples.h"
#include "engine/sources/registration_samples.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper {

namespace {

using namespace phantom;

Image organ(const Device& device) {
    const Geometry grid{.size = {208, 176, 112},
                        .spacing = {0.8, 0.8, 1.25},
                        .spacingIsKnown = {true, true, true},
                        .unit = "mm",
                        .origin = {-82.8, -70, -69.375},
                        .isAnatomical = true};
    const std::vector<Ball> lobes{{{-24, 2, 6}, 38},   {{22, -12, 16}, 26}, {{50, -8, 4}, 15},
                                  {{-34, 6, -32}, 21}, {{8, 26, -8}, 23},   {{-8, -30, -6}, 18},
                                  {{-4, 8, 38}, 17},   {{24, 6, -30}, 14}};
    const std::vector<Ball> cysts{{{-40, -8, 6}, 7}, {{20, -2, 2}, 6}, {{-14, 6, -22}, 5}};
    Image image = paint<std::int16_t>(device, grid, 22, [&](const Vec3& point) {
        const double depth = std::min(depthIn(lobes, point, 14), -depthIn(cysts, point, 2));
        return -60 + 260 * edge(depth, 2.2) + 0.25 * point[0];
    });
    image.valueUnit = "HU";
    image.window = {-80, 320};
    return image;
}

Image cells(const Device& device) {
    const Geometry grid{.size = {960, 720, 1},
                        .spacing = {0.25, 0.25, 1},
                        .spacingIsKnown = {true, true, false},
                        .unit = "um"};
    std::vector<Ball> balls;
    std::uint64_t seed = 1000;
    for (int row = 0; row < 4; ++row) {
        for (int column = 0; column < 5; ++column) {
            const Vec3 centre{28 + 46 * column + 9 * noise(seed),
                              26 + 43 * row + 8 * noise(seed + 1)};
            const double radius = 12 + 4 * noise(seed + 2);
            balls.push_back({centre, radius});
            balls.push_back(
                {centre + Vec3{noise(seed + 3), noise(seed + 4)} * radius, radius * 0.6});
            seed += 5;
        }
    }
    return paint<std::uint8_t>(device, grid, 14, [&](const Vec3& point) {
        return 32 + (150 + 0.15 * point[0]) * edge(depthIn(balls, point, 5), 1.2);
    });
}

/// Larger ones first, each clear of the others but for `overlap` of its radius. Unlike a step's,
/// their centres are positions.
std::vector<Ball> scatter(const Geometry& grid, int count, const ValueRange& radii,
                          double overlap) {
    std::vector<Ball> balls;
    for (std::uint64_t seed = 0; std::ssize(balls) < count; seed += 3) {
        const double share = static_cast<double>(balls.size()) / count;
        Ball ball{{},
                  radii.low * std::pow(radii.high / radii.low,
                                       0.5 - std::asin(2 * share - 1) / std::numbers::pi)};
        for (int axis = 0; axis < 3; ++axis) {
            ball.centre[axis] = grid.centre()[axis] * (1 + 0.97 * noise(seed + axis));
        }
        if (std::ranges::all_of(balls, [&](const Ball& other) {
                return length(ball.centre - other.centre) >
                       other.radius + (1 - overlap) * ball.radius;
            })) {
            balls.push_back(ball);
        }
    }
    return balls;
}

/// Calls `shade(voxel's value, depth in the ball, ball)` around each ball in turn.
template <class T, class Shade>
Image paintBalls(const Device& device, const Geometry& grid, const std::vector<Ball>& balls,
                 double background, double noiseLevel, const Shade& shade) {
    std::vector<double> values(voxelCount(grid.size), background);
    for (const Ball& ball : balls) {
        const Vec3 centre = grid.indexOf(ball.centre);
        Voxel low{};
        Size3 box{};
        for (int axis = 0; axis < 3; ++axis) {
            const double reach = ball.radius / grid.spacing[axis] + 4;
            low[axis] = std::max(Index{0}, static_cast<Index>(centre[axis] - reach));
            box[axis] =
                std::min(grid.size[axis], static_cast<Index>(centre[axis] + reach)) - low[axis];
        }
        for (Index i = 0; i < voxelCount(box); ++i) {
            Voxel voxel = voxelAt(box, i);
            std::ranges::transform(voxel, low, voxel.begin(), std::plus());
            double& value = values[linearIndex(grid.size, voxel)];
            value = shade(
                value, ball.radius - length(grid.positionOf(asPoint(voxel)) - ball.centre), ball);
        }
    }
    return paint<T>(device, grid, noiseLevel, [&](const Vec3& point) {
        const double light = 1 - 0.08 * length(point - grid.centre()) / length(grid.centre());
        return light * values[linearIndex(grid.size, grid.voxelAt(point).value_or(Voxel()))];
    });
}

Image droplets(const Device& device) {
    const Geometry grid{.size = {1200, 800, 1},
                        .spacing = {0.5, 0.5, 1},
                        .spacingIsKnown = {true, true, false},
                        .unit = "um"};
    return paintBalls<std::uint8_t>(
        device, grid, scatter(grid, 170, {6, 26}, 0.2), 190, 8,
        [](double behind, double depth, const Ball& ball) {
            const double inside = 70 + 85 * std::sin(std::max(0.0, depth) / ball.radius * 1.5);
            return std::lerp(behind, inside, 0.5 + 0.5 * std::tanh(depth / 0.6));
        });
}

Image pores(const Device& device) {
    const Geometry grid{.size = {176, 176, 72},
                        .spacing = {10, 10, 20},
                        .spacingIsKnown = {true, true, true},
                        .unit = "um"};
    return paintBalls<std::uint16_t>(device, grid, scatter(grid, 110, {60, 170}, 0), 900, 70,
                                     [](double behind, double depth, const Ball&) {
                                         return std::lerp(behind, 250.0,
                                                          0.5 + 0.5 * std::tanh(depth / 13));
                                     });
}

const Geometry liverGrid{.size = {144, 128, 64},
                         .spacing = {0.7, 0.7, 1.5},
                         .spacingIsKnown = {true, true, true},
                         .unit = "mm",
                         .origin = {-50.05, -44.45, -47.25},
                         .isAnatomical = true};

double depthInTumour(const Vec3& point) {
    static const std::vector<Ball> lobes{{{-2, 1, -4}, 14}, {{9, -8, 1}, 8}, {{-6, 8, 3}, 7}};
    return depthIn(lobes, point, 6);
}

double depthInZone(const Vec3& point) {
    static const std::vector<Ball> burns{{{-4, 3, -7}, 23}, {{-2, 2, 4}, 20}};
    return depthIn(burns, point, 10);
}

Image ablation(const Device& device) {
    Image image = paint<std::int16_t>(device, liverGrid, 12, [](const Vec3& point) {
        const double liver = 46 - length({point[0], 1.12 * point[1], point[2]});
        return -90 + 200 * edge(liver, 1) - 62 * edge(depthInZone(point), 1.2) +
               34 * edge(depthInTumour(point), 1);
    });
    image.valueUnit = "HU";
    image.window = {-60, 240};
    return image;
}

Image ablationLabels(const Device& device) {
    LayerPacker packer(liverGrid);
    for (const auto& [segment, depthAt] :
         {std::pair{Segment{"Tumour", {0.9, 0.35, 0.3}, 0, 1}, &depthInTumour},
          {Segment{"Ablation zone", {1, 0.85, 0.3}, 0, 2}, &depthInZone}}) {
        device.checkpoint(0);
        std::vector<Run> voxels;
        for (Index i = 0; i < voxelCount(liverGrid.size); ++i) {
            if (depthAt(liverGrid.positionOf(asPoint(voxelAt(liverGrid.size, i)))) > 0) {
                voxels.push_back({i, 1});
            }
        }
        packer.add(segment, voxels);
    }
    return std::move(packer).finish();
}

/// A gyroid sheet that thickens along x and z, in a cylinder.
Image scaffold(const Device& device) {
    const Geometry grid{.size = {160, 160, 96},
                        .spacing = {20, 20, 30},
                        .spacingIsKnown = {true, true, true},
                        .unit = "um"};
    return paint<std::uint16_t>(device, grid, 40, [&](const Vec3& point) {
        constexpr double perRadian = 210;
        const auto [x, y, z] = point * (1 / perRadian);
        const double wave =
            std::sin(x) * std::cos(y) + std::sin(y) * std::cos(z) + std::sin(z) * std::cos(x);
        const Vec3 out = point - grid.centre();
        const double wall = 85 + 0.028 * out[0] + 0.008 * out[2] - std::abs(wave) * perRadian / 1.5;
        return 200 + 800 * edge(std::min(wall, 1500 - std::hypot(out[0], out[1])), 10);
    });
}

Image paintTouching(const Device& device, const Geometry& grid, const std::vector<Ball>& balls) {
    return paintBalls<std::uint8_t>(
        device, grid, balls, 40, 14, [&](double behind, double depth, const Ball& ball) {
            const double own = 165 + 30 * noise(static_cast<std::uint64_t>(1000 * ball.radius));
            return std::max(behind,
                            std::lerp(40, own, 0.5 + 0.5 * std::tanh(depth / grid.spacing[0])));
        });
}

Image nuclei(const Device& device) {
    const Geometry grid{.size = {960, 640, 1},
                        .spacing = {0.25, 0.25, 1},
                        .spacingIsKnown = {true, true, false},
                        .unit = "um"};
    return paintTouching(device, grid, scatter(grid, 150, {3.5, 8}, 0.3));
}

/// Speckled nuclei of unequal brightness, which no one threshold suits.
Image culture(const Device& device) {
    const Geometry grid{.size = {900, 620, 1},
                        .spacing = {0.4, 0.4, 1},
                        .spacingIsKnown = {true, true, false},
                        .unit = "um"};
    return paintBalls<std::uint16_t>(
        device, grid, scatter(grid, 260, {4, 8}, 0.25), 400, 90,
        [](double behind, double depth, const Ball& ball) {
            const double own = 1300 + 650 * noise(static_cast<std::uint64_t>(1000 * ball.radius));
            const double nucleolus = 1 - 0.45 * edge(depth - 0.75 * ball.radius, 0.3);
            return std::max(behind,
                            std::lerp(400, own * nucleolus, 0.5 + 0.5 * std::tanh(depth / 0.5)));
        });
}

Image monolayer(const Device& device) {
    const Geometry grid{.size = {900, 620, 1},
                        .spacing = {0.4, 0.4, 1},
                        .spacingIsKnown = {true, true, false},
                        .unit = "um"};
    const std::vector<Ball> bodies = scatter(grid, 60, {12, 19}, 0.25);
    const auto stain = [&](double from, double fading) {
        return paintBalls<std::uint16_t>(
            device, grid, bodies, 400, 60, [=](double behind, double depth, const Ball& ball) {
                const double own = 1200 * (1 - fading * (1 - depth / ball.radius));
                return std::max(
                    behind, 400 + own * (0.5 + 0.5 * std::tanh(2 * (depth - from * ball.radius))));
            });
    };
    Image image = stain(0.6, 0);
    image.channels.push_back(stain(0.03, 0.6).channels.front());
    image.channelNames = {"Nuclei", "Cytoplasm"};
    return image;
}

Image puncta(const Device& device) {
    const Geometry grid{.size = {480, 320, 1},
                        .spacing = {0.1, 0.1, 1},
                        .spacingIsKnown = {true, true, false},
                        .unit = "um"};
    return paintBalls<std::uint16_t>(
        device, grid, scatter(grid, 120, {0.45, 0.6}, 0), 500, 40,
        [](double behind, double depth, const Ball& ball) {
            const double height = 330 + 150 * noise(static_cast<std::uint64_t>(1e6 * ball.radius));
            return behind + height * std::exp(-4.5 * std::pow(1 - depth / ball.radius, 2));
        });
}

Image grains(const Device& device) {
    const Geometry grid{.size = {160, 160, 72},
                        .spacing = {10, 10, 20},
                        .spacingIsKnown = {true, true, true},
                        .unit = "um"};
    return paintTouching(device, grid, scatter(grid, 130, {100, 190}, 0.25));
}

const Geometry pebbleGrid{.size = {840, 560, 1}};

std::vector<Ball> pebblePlaces() {
    return scatter(pebbleGrid, 22, {30, 72}, 0.45);
}

/// Lumpy stones of several colours on earth, some lying over others.
Image pebbles(const Device& device) {
    const Geometry& grid = pebbleGrid;
    const std::vector<Ball> stones = pebblePlaces();
    const std::array<Rgb, 5> tints{
        {{172, 84, 62}, {88, 108, 132}, {226, 222, 212}, {66, 64, 68}, {110, 132, 92}}};
    Image image{.geometry = grid, .content = Content::Colour};
    for (int channel = 0; channel < 3; ++channel) {
        const auto shade = [&](const Vec3& point) {
            double value = Rgb{132, 112, 84}[channel] + 5 * std::sin(point[0] / 47 + point[1] / 23);
            for (std::size_t i = 0; i < stones.size(); ++i) {
                const Vec3 out = (point - stones[i].centre) * (1 / stones[i].radius);
                if (dot(out, out) < 2) {
                    const double angle = std::atan2(out[1], out[0]) + 3 * noise(i);
                    const double depth =
                        1 + 0.14 * std::cos(2 * angle) + 0.05 * std::sin(3 * angle) - length(out);
                    const double light = 0.92 - 0.1 * (out[0] + out[1]);
                    value = std::lerp(value, tints[i % tints.size()][channel] * light,
                                      0.5 + 0.5 * std::tanh(2 * depth * stones[i].radius));
                }
            }
            return std::clamp(value, 8.0, 247.0);
        };
        image.channels.push_back(paint<std::uint8_t>(device, grid, 3, shade).channels.front());
    }
    return image;
}

/// A made-up detector: a few guesses at each stone, which score less the more they are off, and
/// some at nothing.
std::pair<std::string, std::string> pebbleDetections() {
    const auto record = [](std::size_t tint, const Vec3& centre, double radius) {
        const double left = std::max(centre[0] - radius, 0.0);
        const double top = std::max(centre[1] - radius, 0.0);
        return fmt::format(
            R"({{"image_id":1,"category_id":{},"bbox":[{:.1f},{:.1f},{:.1f},{:.1f}])", tint % 5 + 1,
            left, top, std::min(centre[0] + radius, 840.0) - left,
            std::min(centre[1] + radius, 560.0) - top);
    };
    std::vector<std::string> results;
    std::vector<std::string> truths;
    std::uint64_t seed = 1000;
    for (const Ball& stone : pebblePlaces()) {
        const std::size_t tint = truths.size();
        truths.push_back(record(tint, stone.centre, 1.04 * stone.radius) + '}');
        const double clarity = 0.85 - 0.75 * std::pow(noise(++seed), 4);
        for (const double error : {0.08, 0.2, 0.35, 0.6}) {
            const Vec3 shift{noise(seed + 1), noise(seed + 2), 0};
            results.push_back(
                fmt::format(R"({},"score":{:.3f}}})",
                            record(tint, stone.centre + shift * (error * stone.radius),
                                   stone.radius * (1.04 + 0.5 * error * noise(seed + 3))),
                            clarity * (1.1 - 1.3 * error + 0.1 * noise(seed + 4))));
            seed += 4;
        }
        const Vec3 elsewhere =
            pebbleGrid.centre() + Vec3{380 * noise(seed + 1), 240 * noise(seed + 2), 0};
        results.push_back(fmt::format(R"({},"score":{:.3f}}})", record(tint, elsewhere, 32),
                                      0.02 + 0.4 * std::pow(noise(seed + 3), 6)));
        seed += 3;
    }
    return {'[' + listed(results) + ']',
            R"({"images":[{"id":1,"file_name":"pebbles","width":840,"height":560}],"categories":[)"
            R"({"id":1,"name":"red"},{"id":2,"name":"blue"},{"id":3,"name":"white"},)"
            R"({"id":4,"name":"black"},{"id":5,"name":"green"}],"annotations":[)" +
                listed(truths) + "]}"};
}

} // namespace

const Sample& sampleNamed(std::string_view id) {
    static const std::vector<Sample> samples{
        {"organ", "Organ phantom", "A CT-like volume with uneven spacing", organ},
        {"cells", "Cell phantom", "A noisy 2D micrograph", cells},
        {"droplets", "Droplet phantom", "An emulsion under the microscope", droplets},
        {"pores", "Pore phantom", "A micro-CT-like volume of a foam", pores},
        {"ablation", "Ablation phantom", "A tumour and its treated zone, in CT", ablation,
         "ablation_labels"},
        {"ablation_labels", "Segments", "The masks of that tumour and its zone", ablationLabels},
        {"scaffold", "Scaffold phantom", "A porous wall that thins to one side", scaffold},
        {"nuclei", "Nucleus phantom", "A micrograph with touching nuclei", nuclei},
        {"pebbles", "Pebble phantom", "A colour picture of things to outline", pebbles},
        {"stones", "Pebbles", "A made-up detector's boxes, with ground truth", pebbles, "",
         pebbleDetections},
        {"culture", "Culture phantom", "Dim and bright nuclei side by side", culture},
        {"monolayer", "Monolayer phantom", "Nuclei and cytoplasm, in two channels", monolayer},
        {"puncta", "Puncta phantom", "Small spots in a noisy micrograph", puncta},
        {"shingle", "Pebble phantom", "Paint a few stones, and some earth", pebbles},
        {"lesion", "Lesion phantom", "Click the lesion in a CT-like volume", ablation},
        {"grains", "Grain phantom", "A volume of sintered spheres", grains},
        {"neuron", "Neuron phantom", "A cell with branching processes", neuronSample},
        {"foci", "Foci phantom", "Nuclei, and spots in a second channel", fociSample},
        {"struts", "Bone phantom", "A micro-CT-like volume of trabeculae", trabeculaSample},
        {.id = "crawl",
         .label = "Time-lapse phantom",
         .description = "Cells that move and divide",
         .generateAt = crawlSample}};
    static const std::vector<Sample> registering = registrationSamples();
    for (const std::vector<Sample>* list : {&samples, &registering}) {
        if (const auto found = std::ranges::find(*list, id, &Sample::id); found != list->end()) {
            return *found;
        }
    }
    throw Error(fmt::format("There is no sample \"{}\".", id));
}

} // namespace voxcaliper
