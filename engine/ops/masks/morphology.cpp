#include "engine/ops/common.h"

namespace voxcaliper {

namespace morphology {
namespace {

const Param radius{.key = "radius",
                   .label = "Radius",
                   .dimension = Dimension::Length,
                   .help = "Between voxel centres; one that is exactly this far away is within it.",
                   .suggest =
                       [](const Context& context) {
                           return lengthInVoxels(context.image("mask").geometry, 2, 40);
                       },
                   .limits = {0, kernels::finiteValues.high}};

enum class Change { Grow, Shrink, Hollow };

Image changed(const Device& device, const Image& distance, Change change, double length) {
    const double reach = inclusive(length);
    constexpr double aboveZero = std::numeric_limits<float>::min();
    return maskWithin(device, distance,
                      change == Change::Shrink
                          ? ValueRange{std::nextafter(reach, infinity), infinity}
                          : ValueRange{change == Change::Grow ? 0 : aboveZero, reach});
}

Operation operationOf(const std::string& id, const std::string& label, const std::string& help,
                      const std::string& result, Change first, std::optional<Change> second = {}) {
    const auto run = [=](Context& context) -> Values {
        const Device& device = context.device;
        const Values distance = context.remember("distance", [&]() -> Values {
            return {
                distanceIn(device.share(0, 0.45), context.image("mask"), first == Change::Grow)};
        });
        const double length = context.number(radius);
        const Image mask =
            changed(device.share(0.45, 0.5), std::get<Image>(distance.front()), first, length);
        if (!second) {
            return {mask};
        }
        return {changed(device.share(0.95, 1),
                        distanceIn(device.share(0.5, 0.95), mask, second == Change::Grow), *second,
                        length)};
    };
    return {.id = id,
            .label = label,
            .help = help,
            .inputs = {{"mask", "Mask", Kind::Mask}},
            .outputs = {{"mask", result, Kind::Mask}},
            .params = {radius},
            .run = run};
}

} // namespace
} // namespace morphology

std::vector<Operation> morphologyOperations() {
    using namespace morphology;
    return {operationOf("grow", "Grow", "Adds the voxels within a radius of the mask.", "Grown",
                        Change::Grow),
            operationOf("shrink", "Shrink", "Drops the voxels within a radius of the background.",
                        "Shrunk", Change::Shrink),
            operationOf("open", "Open", "Shrinks and then grows, which removes thin parts.",
                        "Opened", Change::Shrink, Change::Grow),
            operationOf("close", "Close", "Grows and then shrinks, which fills narrow gaps.",
                        "Closed", Change::Grow, Change::Shrink),
            operationOf("hollow", "Hollow", "Keeps the voxels within a radius of the background.",
                        "Wall", Change::Hollow)};
}

} // namespace voxcaliper
