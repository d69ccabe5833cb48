// Times growing on a generated volume and, given COCO's instances with their images, scores and
// times SAM.
//
//   segmenting_bench DEVICE [INSTANCES.json]
//
// Times are medians after a first run, with the image on the device and the result as runs on the
// host.

#include "engine/annotations/dataset.h"
#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "engine/io/image_file.h"
#include "engine/models/sam.h"
#include "engine/segments/growing.h"
#include "kernels/grow/cells.h"
#include "tests/support/scenes.h"

#include <fmt/format.h>

#include <iostream>
#include <ranges>

using namespace voxcaliper;

namespace {

float timeOf(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return static_cast<float>(millisecondsSince(start));
}

void print(const std::string& what, const Device& device, const std::function<Index()>& work) {
    const Index voxels = work();
    std::vector<float> times(device.isCuda() ? 11 : 3);
    std::ranges::generate(times, [&] { return timeOf(work); });
    std::cout << fmt::format("{}, {}: {:.1f} ms for {} voxels\n", what, device.name(),
                             kernels::medianOf(times), voxels);
}

/// An organ of 200 mm across, and a lesion of 24 mm.
void timeGrowing(const Device& device) {
    const Geometry grid = testing::gridOf({512, 512, 300}, {0.8, 0.8, 1});
    const auto values = testing::paintDiscs(grid, {{{220, 256, 150}, 100}, {{430, 256, 150}, 12}},
                                            {.noise = 60, .blur = 0.8});
    const ShownImage shown{
        testing::imageOf(grid, std::vector<std::int16_t>(values.begin(), values.end())),
        {{0, 255}}};
    const auto line = [&](const Vec3& from, const Vec3& to) {
        return brushStroke(grid, from, to, 2, Facing());
    };
    const GrowStrokes strokes{{line({150, 220, 150}, {290, 290, 150})},
                              combined(line({80, 115, 150}, {360, 115, 150}),
                                       line({80, 397, 150}, {360, 397, 150}),
                                       kernels::Combination::Union)};
    print("Growing the organ from strokes, 512 x 512 x 300", device,
          [&] { return voxelsOf(grownFromStrokes(shown, strokes, device).front()); });
    for (const auto& [name, x] : {std::pair{"organ", 220.0}, {"lesion", 430.0}}) {
        const Slices click = brushStroke(grid, {x, 256, 150}, {x, 256, 150}, 0, {});
        Wand wand;
        print(fmt::format("A click on the {}", name), device,
              [&] { return voxelsOf(grownWithinTolerance(shown, click, wand = {}, device)); });
        print("The same with its tolerance given", device,
              [&] { return voxelsOf(grownWithinTolerance(shown, click, wand, device)); });
    }
}

void scoreSam(const std::filesystem::path& instances) {
    const Sam sam(samWeights().read(), {});
    std::vector<float> encoding;
    std::vector<float> clicking;
    std::array<double, 3> sums{};
    for (const LabelledImage& own : readAnnotations(instances).images) {
        const Size3 size = own.labelling.size;
        const auto path = instances.parent_path() / "images" / own.labelling.fileName;
        const ShownImage shown = firstShown(io::readImage(path, {}, {}).image, {});
        SamEncoding encoded;
        encoding.push_back(timeOf([&] { encoded = sam.encode(shown, {size}, {}); }));
        for (const Annotation& object :
             own.labelling.objects | std::views::filter(std::not_fn(&Annotation::isCrowd))) {
            const Runs truth = sliceOf(object.shape.voxels(size), 0);
            const auto overlap = [&](const Runs& mask) { return kernels::overlapOf(mask, truth); };
            const SamPrompt click{{{deepestIn(truth, size)}}};
            SamMasks masks;
            clicking.push_back(timeOf([&] { masks = sam.decode(encoded, click, {}); }));
            sums[0] += overlap(
                sam.decode(encoded, {.box = kernels::extentOf(object.shape.polygon())}, {})[0]);
            sums[1] += overlap(masks[0]);
            sums[2] += overlap(std::ranges::max(masks, {}, overlap));
        }
    }
    const auto count = static_cast<double>(clicking.size());
    std::cout << fmt::format("SAM, mean IoU of {} objects: {:.3f} from a box; {:.3f} from a click, "
                             "and {:.3f} with the best of three\n"
                             "SAM: {:.0f} ms to encode, {:.0f} ms from a click to its masks\n",
                             count, sums[0] / count, sums[1] / count, sums[2] / count,
                             kernels::medianOf(encoding), kernels::medianOf(clicking));
}

} // namespace

int main(int argc, char** argv) {
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        if (words.size() > 1) {
            scoreSam(words[1]);
        }
        timeGrowing(chooseDevice(words.at(0)));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
