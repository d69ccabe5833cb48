// Times the steps of the recipes on generated images.
//
//   analysis_bench DEVICE WIDTH HEIGHT DEPTH [STEP...]
//
// Times are medians after a first run, with the step's inputs on the device. analysis.py runs it
// beside scikit-image.

#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "kernels/grow/cells.h"
#include "tests/support/steps.h"

#include <fmt/format.h>

#include <iostream>

using namespace voxcaliper;

namespace {

struct Case {
    std::string operation;
    std::vector<std::string> choices;
};

std::vector<Case> cases() {
    return {
        {"mean", {"image<image", "radius=3"}},
        {"median", {"image<image", "radius=1"}},
        {"median", {"image<image", "radius=5"}},
        {"dog", {"image<image", "sigma=1", "large-sigma=3"}},
        {"gradient", {"image<image", "sigma=1"}},
        {"vesselness", {"image<image", "min-diameter=4", "max-diameter=4"}},
        {"arithmetic", {"a<image", "b<image2", "expression=(a-b)/(a+b+1)"}},
        {"colocalise", {"image<image", "other<image2", "level=120", "other-level=120"}},
        {"territories", {"labels<components.labels"}},
        {"measure", {"labels<components.labels", "image<image", "percentiles=10", "hull=false"}},
        {"measure", {"labels<components.labels", "image<image", "hull=true"}},
        {"texture", {"objects<measure.objects", "image<image"}},
        {"ring", {"objects<measure.objects", "image<image", "width=3"}},
        {"filter", {"objects<measure.objects", "column=volume", "low=100"}},
        {"skeleton", {"mask<structure.mask"}}};
}

/// Blobs of about 20 voxels across, with noise. A tenth of it lies above 160.
Image blobsOn(const Geometry& grid, unsigned seed, const Device& device) {
    std::vector<float> values = testing::blurredNoise(grid.size, seed, device);
    const std::vector<float> grain = testing::noise(std::ssize(values), seed + 9);
    const float gain = grid.isVolume() ? 8400 : 1840;
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = 128 + gain * (values[i] - 0.5F) + 16 * (grain[i] - 0.5F);
    }
    return testing::imageOf(grid, testing::asBytes(values));
}

void run(const Device& device, const Size3& size, const std::vector<std::string>& wanted) {
    const Geometry grid = testing::gridOf(size);
    const Image first = blobsOn(grid, 1, device);
    if (const char* path = std::getenv("VOXCALIPER_KEEP_IMAGE")) {
        io::writeImage(path, first);
    }
    testing::Steps steps(device, {first, blobsOn(grid, 2, device)});
    steps.add("structure", {"labels<image", "sigma=2", "level=160"})
        .add("components")
        .add("measure", {"image<image", "hull=false"});
    const Document base = steps.document();
    Cache cache({.hostBytes = 6LL << 30, .cardBytes = 30LL << 30});
    // What it has touched stays in the cache.
    Evaluator inputs(base, cache, device);
    inputs.image("image2", 0).pixels(device);
    std::cout << std::get<ShapesPtr>(inputs.value("measure.objects", 0))->size() << " objects\n";
    for (const auto& [operation, choices] : cases()) {
        if (!wanted.empty() && std::ranges::count(wanted, operation) == 0) {
            continue;
        }
        steps.document() = base;
        const Step step = steps.add(operation, choices).document().pipeline.steps().back();
        std::vector<float> times(4);

        for (float& time : times) {
            cache.dropUnused();
            const auto start = std::chrono::steady_clock::now();
            Evaluator(steps.document(), cache, device)
                .value(step.id + '.' + step.operation->outputs.front().key, 0);
            device.finish();
            time = static_cast<float>(millisecondsSince(start));
        }
        times.erase(times.begin());
        std::cout << fmt::format("{} {}: {:.1f} ms", operation, choices.back(),
                                 kernels::medianOf(times))
                  << '\n'
                  << std::flush;
    }
}

} // namespace

int main(int argc, char** argv) {
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        const Size3 size{std::stol(words.at(1)), std::stol(words.at(2)), std::stol(words.at(3))};
        run(chooseDevice(words[0]), size, {words.begin() + 4, words.end()});
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
