// Times one kernel for bench.py, which makes the inputs, runs the peers and compares the outputs.
//
//   kernel_bench KERNEL DEVICE X Y Z SX SY SZ PARAMETER OUTPUT INPUT...
//
// Inputs and the first input's output are raw values. It prints the median milliseconds, and
// the most bytes that one run held on the card, with its input and output.

#include "engine/annotations/shape.h"
#include "engine/graph/device_choice.h"
#include "kernels/circles/thorough.h"
#include "kernels/distance/distance.h"
#include "kernels/filters/filters.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/runtime/parallel.h"
#include "kernels/superpixels/superpixels.h"
#include "kernels/suppress/suppress.h"
#include "kernels/thickness/thickness.h"
#include "kernels/threshold/threshold.h"
#include "kernels/watershed/watershed.h"
#include "tests/benchmarks/itk_peer.h"
#include "tests/support/scenes.h"

#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <span>

using namespace voxcaliper;

namespace {

/// Allocates its output, as an operation would.
using Kernel = std::function<Buffer(const Device&, const Image&, double)>;

Buffer distance(const Device& device, const Image& mask, double /*unused*/) {
    Buffer output = device.allocate<float>(voxelCount(mask.geometry.size));
    kernels::distanceTransform(device, static_cast<const std::uint8_t*>(mask.pixels(device).data),
                               mask.geometry.size, mask.geometry.spacing, {},
                               {output.data<float>()});
    return output;
}

Buffer gaussian(const Device& device, const Image& image, double sigma) {
    Buffer output = device.allocate<float>(voxelCount(image.geometry.size));
    kernels::gaussian(device, static_cast<const float*>(image.pixels(device).data),
                      image.geometry.size, image.geometry.spacing, sigma, output.data<float>());
    return output;
}

template <auto Mark>
Buffer mark(const Device& device, const Image& image, double level) {
    Buffer output = device.allocate<std::uint8_t>(voxelCount(image.geometry.size));
    Mark(device, image.pixels(device), level, output.data<std::uint8_t>());
    return output;
}

Buffer histogram(const Device& device, const Image& image, double /*unused*/) {
    return Device().upload(kernels::histogram(device, image.pixels(device), {0, 1}).counts);
}

const std::uint8_t* bytesOf(const Device& device, const Image& mask) {
    return static_cast<const std::uint8_t*>(mask.pixels(device).data);
}

Buffer components(const Device& device, const Image& mask, double /*unused*/) {
    Buffer labels = device.allocate<kernels::Label>(voxelCount(mask.geometry.size));
    kernels::labelComponents(device, bytesOf(device, mask), mask.geometry.size,
                             kernels::Connectivity::Face, false, labels.data<kernels::Label>());
    return labels;
}

/// From the mask to the labels, with the distance transform.
Buffer split(const Device& device, const Image& mask, double prominence) {
    const Geometry& grid = mask.geometry;
    Buffer output = device.allocate<kernels::Label>(voxelCount(grid.size));
    auto* labels = output.data<kernels::Label>();
    const auto basins = kernels::findBasins(device, distance(device, mask, 0).data<float>(),
                                            grid.size, grid.spacing, labels);
    kernels::lookUp(device, labels, voxelCount(grid.size), kernels::floodBasins(basins, prominence),
                    labels);
    return output;
}

Buffer thickness(const Device& device, const Image& mask, double /*unused*/) {
    Buffer output = device.allocate<float>(voxelCount(mask.geometry.size));
    kernels::localThickness(device, bytesOf(device, mask), mask.geometry.size,
                            mask.geometry.spacing, false, output.data<float>());
    return output;
}

Buffer median(const Device& device, const Image& image, double radius) {
    Buffer output = device.allocate<float>(voxelCount(image.geometry.size));
    kernels::median(
        device, {static_cast<const float*>(image.pixels(device).data)}, image.geometry.size,
        std::bind_front(kernels::ballOf, radius, image.geometry.size, image.geometry.spacing),
        output.data<float>());
    return output;
}

/// All that the task does to find them at its defaults. Gives x, y and the radius of each.
Buffer circles(const Device& device, const Image& image, double isThorough) {
    const auto pictureOn = [&](const Device& side) {
        return kernels::CircleImage{{image.pixels(side)}, image.geometry.size, {1, 1, 1}};
    };
    kernels::CircleScene scene{pictureOn(device), pictureOn({})};
    if (isThorough != 0) {
        scene.noiseShare = kernels::noiseShareOf(device, scene.image);
    }
    std::vector<float> discs;
    std::vector<float> scores;
    for (const kernels::Circle& circle :
         isThorough != 0 ? kernels::findCirclesThoroughly(device, scene, {10, 60})
                         : kernels::findCircles(device, scene.image, {10, 60})) {
        discs.insert(discs.end(), {circle.centre[0], circle.centre[1], circle.radius});
        scores.push_back(circle.score);
    }
    std::vector<float> kept;
    for (const Index i :
         kernels::suppressOnHost(
             device, {kernels::ShapeKind::Disc, std::ssize(scores), discs.data(), scores.data()},
             {.maxOverlap = 0.6F, .minScore = 0.5625F, .overlap = kernels::Overlap::OfSmaller})
             .kept) {
        kept.insert(kept.end(), discs.begin() + 3 * i, discs.begin() + 3 * (i + 1));
    }
    return Device().upload(kept);
}

/// The input holds all the corners, and then all the scores.
Buffer suppression(const Device& device, const Image& boxes, double overlap) {
    const auto* values = static_cast<const float*>(boxes.pixels(device).data);
    const Index count = voxelCount(boxes.geometry.size) / 5;
    return kernels::suppress(device, {kernels::ShapeKind::Box2D, count, values, values + 4 * count},
                             {static_cast<float>(overlap)})
        .kept;
}

/// The input's three slices are red, green and blue.
template <kernels::SuperpixelMethod Method>
Buffer superpixels(const Device& device, const Image& planes, double side) {
    const Size3 size{planes.geometry.size[0], planes.geometry.size[1], 1};
    kernels::SuperpixelInput input{{}, {0, 255}, size};
    for (Index z = 0; z < planes.geometry.size[2]; ++z) {
        input.channels.push_back(
            {bytesOf(device, planes) + z * voxelCount(size), PixelType::UInt8, voxelCount(size)});
    }
    Buffer labels = device.allocate<kernels::Label>(voxelCount(size));
    kernels::superpixels(device, input, {.side = side, .method = Method},
                         labels.data<kernels::Label>());
    return labels;
}

/// The input is polygons of `corners` vertices each, in an image of 640 x 480. Gives their areas.
Buffer polygons(const Device& /*unused*/, const Image& coordinates, double corners) {
    const auto* points = static_cast<const kernels::Point*>(coordinates.pixels(Device()).data);
    const auto each = static_cast<Index>(corners);
    std::vector<Index> areas(voxelCount(coordinates.geometry.size) / (2 * each));
    parallelFor({}, std::ssize(areas), 1000, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Size3 size{640, 480, 1};
            const Runs runs =
                kernels::rasterize({{points + i * each, points + (i + 1) * each}}, size);
            areas[i] = formatRuns(runs, size).empty() ? -1 : kernels::areaOf(runs);
        }
    });
    return Device().upload(areas);
}

Image readRaw(const std::string& path, const Geometry& grid, PixelType type) {
    const Buffer values = Device().allocateBytes(voxelCount(grid.size) * bytesPerPixel(type));
    if (!std::ifstream(path, std::ios::binary).read(values.data<char>(), values.bytes())) {
        throw std::runtime_error("Cannot read " + path);
    }
    return {grid, {std::make_shared<Channel>(values, type)}};
}

/// Takes the runs in turn, after each has warmed up.
double medianMs(const std::vector<std::function<void()>>& runs, std::size_t repeats) {
    using Clock = std::chrono::steady_clock;
    for (const auto& run : runs) {
        run();
    }
    std::vector<double> times;
    for (std::size_t i = 0; i < repeats; ++i) {
        const Clock::time_point start = Clock::now();
        runs[i % runs.size()]();
        times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

void benchmark(const std::vector<std::string>& words) {
    const std::map<std::string, std::pair<PixelType, Kernel>> kernels{
        {"distance", {PixelType::UInt8, distance}},
        {"components", {PixelType::UInt8, components}},
        {"split", {PixelType::UInt8, split}},
        {"thickness", {PixelType::UInt8, thickness}},
        {"median", {PixelType::Float32, median}},
        {"bass", {PixelType::UInt8, superpixels<kernels::SuperpixelMethod::Bass>}},
        {"slic", {PixelType::UInt8, superpixels<kernels::SuperpixelMethod::Slic>}},
        {"grid", {PixelType::UInt8, superpixels<kernels::SuperpixelMethod::Grid>}},
        {"polygons", {PixelType::Float64, polygons}},
        {"circles", {PixelType::UInt8, circles}},
        {"suppression", {PixelType::Float32, suppression}},
        {"maurer", {PixelType::UInt8, nullptr}},
        {"gaussian", {PixelType::Float32, gaussian}},
        {"threshold", {PixelType::Float32, mark<kernels::markAbove>}},
        {"label", {PixelType::UInt8, mark<kernels::markEqual>}},
        {"histogram", {PixelType::Float32, histogram}}};
    const PixelType type = kernels.at(words.at(0)).first;
    const Kernel kernel = kernels.at(words.at(0)).second;
    const Device device = chooseDevice(words.at(1));
    const Geometry grid =
        testing::gridOf({std::stol(words.at(2)), std::stol(words.at(3)), std::stol(words.at(4))},
                        {std::stod(words.at(5)), std::stod(words.at(6)), std::stod(words.at(7))});
    const double parameter = std::stod(words.at(8));

    std::ofstream output(words.at(9), std::ios::binary);
    std::vector<std::function<void()>> runs;
    Index cardBytes = 0;
    for (const std::string& path : std::span(words).subspan(10)) {
        const Image input = readRaw(path, grid, type);
        if (!kernel) {
            const auto maurer = testing::maurerFilterFor(input, threadCount());
            if (runs.empty()) {
                output.write(reinterpret_cast<const char*>(maurer()), 4 * voxelCount(grid.size));
            }
            runs.emplace_back(maurer);
            continue;
        }
        if (runs.empty()) {
            const auto bytes = device.download<char>(kernel(device, input, parameter));
            output.write(bytes.data(), std::ssize(bytes));
            cardBytes = device.peakBytesOnCard();
        }
        runs.emplace_back([&, input] {
            const Buffer result = kernel(device, input, parameter);
            device.finish();
        });
    }
    std::cout << medianMs(runs, device.isCuda() ? 31 : 7) << ' ' << cardBytes << '\n';
}

} // namespace

int main(int argc, char** argv) {
    try {
        benchmark({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
