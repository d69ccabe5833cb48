// The image operations on an array in memory, in a program with no Qt, VTK or ITK.

#include "engine/graph/evaluator.h"
#include "engine/graph/placing.h"
#include "engine/ops/image_operations.h"

#include <fstream>
#include <iostream>

using namespace voxcaliper;

namespace {

void require(bool holds, const std::string& what) {
    if (!holds) {
        throw std::runtime_error(what);
    }
}

/// Squares of 2 x 2 and 3 x 3 pixels, each half a millimetre wide.
Image twoSquares() {
    ImageDraft<float> draft({}, {{12, 6, 1}, {0.5, 0.5, 1}, {true, true, false}, "mm"});
    for (int i = 0; i < 72; ++i) {
        const int x = i % 12;
        const int y = i / 12;
        const bool isInside =
            (x >= 1 && x < 3 && y >= 1 && y < 3) || (x >= 6 && x < 9 && y >= 2 && y < 5);
        draft.data()[i] = isInside ? 90 : 10;
    }
    return std::move(draft).finish(Content::Intensity);
}

void measuresAnArray() {
    Registry registry;
    addImageOperations(registry);
    Document document{.items = Items({{{arraySource(twoSquares())}}})};
    for (const char* id : {"threshold", "components", "measure"}) {
        insertStep(document.pipeline, registry.named(id));
    }
    Cache cache({});
    const Value objects = Evaluator(document, cache, {}).value("measure.objects", 0);
    require(std::get<ShapesPtr>(objects)->table.find("volume")->values == std::vector{1.0, 2.25},
            "The squares have other areas.");
}

void loadsNoLargeLibrary() {
    std::ifstream maps("/proc/self/maps");
    int libraries = 0;
    for (std::string line; std::getline(maps, line);) {
        const std::string name = line.substr(line.rfind('/') + 1);
        libraries += name.starts_with("lib") ? 1 : 0;
        for (const char* banned : {"libQt", "libvtk", "libITK", "libitk", "libdcm"}) {
            require(!name.starts_with(banned), name + " is loaded.");
        }
    }
    require(libraries > 0, "The loaded libraries could not be listed.");
}

} // namespace

int main() {
    try {
        measuresAnArray();
        loadsNoLargeLibrary();
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
