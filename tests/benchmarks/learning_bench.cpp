// Times the steps that use a model, on the generated culture sample in tiles.
//
//   learning_bench DEVICE SIDE
//
// Each figure is the median of several runs after a first one, with the image on the device.

#include "engine/catalog.h"
#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "engine/graph/evaluator.h"
#include "engine/tasks/switching.h"
#include "tests/benchmarks/cultures.h"

#include <fmt/format.h>

#include <iostream>

using namespace voxcaliper;

namespace {

void print(const std::string& what, const Device& device, const std::function<void(int)>& work) {
    std::vector<double> times;
    for (int run = 0; run <= (device.isCuda() ? 21 : 5); ++run) {
        const auto start = std::chrono::steady_clock::now();
        work(run);
        times.push_back(millisecondsSince(start));
    }
    std::sort(times.begin() + 1, times.end());
    std::cout << fmt::format("{}, {}: {:.1f} ms\n", what, device.name(), times[times.size() / 2]);
}

void benchmark(const Device& device, Index side) {
    const Image image = testing::tiledCulture(side);
    const Item item{{arraySource(image)}, testing::strokesOnCulture(image)};
    Cache warm(Cache::budgetFor(device));
    const auto compute = [&](const Document& document, const Ref& output, Cache& cache) {
        Evaluator(document, cache, device).value(output, 0);
    };
    const auto afresh = [&](const Document& document, const Ref& output) {
        Cache cache({});
        compute(document, output, cache);
    };
    Document nuclei = documentFor("nuclei", Items({item}));
    std::cout << fmt::format("{0} x {0} pixels, with {1} nuclei\n", side,
                             Evaluator(nuclei, warm, device).numbers(0).front().value);
    print("Nuclei, with the estimate of their size", device,
          [&](int) { afresh(nuclei, "nuclei.labels"); });
    print("Nuclei, after a move of Probability", device, [&](int run) {
        nuclei.pipeline.set("nuclei", "probability", 0.5 + 0.003 * run);
        compute(nuclei, "nuclei.labels", warm);
    });

    Document painted = documentFor("classify", Items({item}));
    const Step step = painted.pipeline.step("classify");
    Document saved = painted;
    saved.pipeline.setModel(step.id, Evaluator(painted, warm, device).modelOf(step, 0));
    print("Classify, features and 100 trees", device,
          [&](int) { afresh(saved, "classify.classes"); });
    print("Classify, training on 5,000 pixels", device, [&](int run) {
        painted.changeItem([&](Item& own) { own.edits.back().points.front()[0] = run; });
        Evaluator(painted, warm, device).modelOf(step, 0);
    });
}

} // namespace

int main(int argc, char** argv) {
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        benchmark(chooseDevice(words.at(0)), std::stol(words.at(1)));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
