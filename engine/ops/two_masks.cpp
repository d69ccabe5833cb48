#include "engine/grids.h"
#include "engine/ops/mask_pair.h"
#include "engine/text.h"
#include "kernels/combine/combine.h"
#include "kernels/surfaces/surfaces.h"

#include <numeric>

namespace voxcaliper {

namespace {

Values compareMasks(Context& context) {
    const MaskPair pair = pairOf(context, {"mask", "other"}, {"first mask", "second mask"});
    const Geometry& grid = pair.masks[0].geometry;
    double largest = 0;
    double percentile = 0;
    double sum = 0;
    double count = 0;
    for (int from = 0; from < 2; ++from) {
        const Device device = context.device.share(0.5 * from, 0.5 * from + 0.5);
        const Image distances = distanceIn(device, pair.surfaces[1 - from], true);
        const std::vector<float> sorted =
            kernels::sortedValues(device.share(1, 1), floatData(device, distances),
                                  maskData(device, pair.surfaces[from]), voxelCount(grid.size));
        largest = std::max(largest, double{sorted.back()});
        percentile = std::max(percentile, percentileOf(sorted, 0.95));
        sum = std::accumulate(sorted.begin(), sorted.end(), sum);
        count += static_cast<double>(sorted.size());
    }
    const Index inEither =
        voxelsIn(context.device, pair.masks[0]) + voxelsIn(context.device, pair.masks[1]);
    Numbers numbers{{"dice", "Dice",
                     2 * static_cast<double>(pair.voxelsInBoth) / static_cast<double>(inEither),
                     ""},
                    {"hausdorff", "Hausdorff", largest, grid.unit},
                    {"hausdorff95", "Hausdorff 95", percentile, grid.unit},
                    {"mean_surface_distance", "Mean distance", sum / count, grid.unit}};
    std::ranges::copy(voxelSizeOf(grid), std::back_inserter(numbers));
    return {numbers};
}

Values combineMasks(Context& context, kernels::Combination how) {
    const Device& device = context.device;
    const Image& first = context.image("mask");
    const Image& given = context.image("other");
    const Image second = onGrid(device.share(0, 0.8), given, first.geometry);
    addNotices(context.notices, noticesOfLiningUp(first.geometry, given.geometry));
    if (second.channels != given.channels) {
        context.notices.emplace_back(
            voxelsIn(device, second) == 0 && voxelsIn(device, given) > 0
                ? "The second mask lies outside the first one's image."
                : "The second mask is brought to the first one's grid, and ends where that does.");
    }
    ImageDraft<std::uint8_t> mask(device, first.geometry);
    kernels::combine(device.share(0.8, 1), maskData(device, first), maskData(device, second),
                     voxelCount(first.geometry.size), how, mask.data());
    return {std::move(mask).finish(Content::Mask)};
}

std::vector<Port> twoMasks() {
    return {{"mask", "First", Kind::Mask}, {"other", "Second", Kind::Mask}};
}

} // namespace

std::vector<Operation> combiningOperations() {
    const auto make = [](const char* id, const char* label, const char* help,
                         kernels::Combination how) {
        return Operation{.id = id,
                         .label = label,
                         .help = help,
                         .inputs = twoMasks(),
                         .outputs = {{"mask", label, Kind::Mask}},
                         .run = [how](Context& context) { return combineMasks(context, how); },
                         .showsInputs = true};
    };
    using enum kernels::Combination;
    return {make("union", "Union", "The voxels of either mask.", Union),
            make("intersection", "Intersection", "The voxels of both masks.", Intersection),
            make("difference", "Difference", "The voxels of the first mask that the second lacks.",
                 Difference)};
}

Operation compareOperation() {
    return {.id = "compare",
            .label = "Compare masks",
            .help = "How well two masks agree: Dice, and the distances between their surfaces.",
            .inputs = twoMasks(),
            .outputs = {{"numbers", "Numbers", Kind::NumberList}},
            .run = compareMasks,
            .showsInputs = true};
}

} // namespace voxcaliper
