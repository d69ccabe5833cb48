// Times the smooth surfaces of a hundred organs, from labels on the device to a mesh there.
//
//   surfaces_bench DEVICE [LABELS.nii]
//
// It saves the labels under that name, for surfaces.py.

#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "engine/io/image_file.h"
#include "kernels/mesh/mesh.h"
#include "tests/support/scenes.h"

#include <fmt/format.h>

#include <iostream>

using namespace voxcaliper;

int main(int argc, char** argv) {
    try {
        const Device device = chooseDevice(argc > 1 ? argv[1] : "auto");
        const Image labels = testing::hundredOrgans(true);
        const Pixels pixels = labels.pixels(device);
        std::vector<double> times;
        kernels::Mesh mesh;
        for (int run = 0; run <= (device.isCuda() ? 21 : 5); ++run) {
            const auto start = std::chrono::steady_clock::now();
            mesh = kernels::meshOf(device, pixels, labels.geometry.size, {labels.geometry.spacing})
                       .value_or(kernels::Mesh());
            device.finish();
            times.push_back(millisecondsSince(start));
        }
        std::sort(times.begin() + 1, times.end());
        std::cout << fmt::format(
            "Surfaces of {} organs, {} triangles, {}: {:.1f} ms (the first time {:.1f})\n",
            mesh.parts.size(), mesh.triangles.bytes() / Index{sizeof(kernels::Triangle)},
            device.name(), times[times.size() / 2], times.front());
        if (argc > 2) {
            io::writeImage(argv[2], labels);
        }
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
