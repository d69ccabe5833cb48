#include "engine/ops/common.h"

namespace voxcaliper {

namespace morphology {
namespace {

const Param radius{.key = "radius",
                   .label = "Radius",
                   .dimension = Dimension::Length,
                   .help = "Raise it for a stronger effect. It is measured between voxel centres.",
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
            .run = run,
            .reach = Reach{{{radius.key, second ? 2 : 1}}},
            .worksInTiles = true};
}

} // namespace
} // namespace morphology

std::vector<Operation> morphologyOperations() {
    using namespace morphology;
    return {
        operationOf("grow", "Grow", "Dilates the mask: it adds every voxel within the radius.",
                    "Grown", Change::Grow),
        operationOf("shrink", "Shrink",
                    "Erodes the mask: it removes every voxel within the radius of the background.",
                    "Shrunk", Change::Shrink),
        operationOf("open", "Open",
                    "Removes specks and thin parts, by shrinking the mask and growing it again.",
                    "Opened", Change::Shrink, Change::Grow),
        operationOf("close", "Close",
                    "Fills narrow gaps, by growing the mask and shrinking it again.", "Closed",
                    Change::Grow, Change::Shrink),
        operationOf("hollow", "Hollow", "Keeps only a shell of the mask, as thick as the radius.",
                    "Wall", Change::Hollow)};
}

} // namespace voxcaliper
