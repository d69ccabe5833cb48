#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/ops/measures/mask_pair.h"

namespace voxcaliper {

namespace {

Values combineMasks(Context& context, kernels::Combination how) {
    const Device& device = context.device;
    Image first = context.image("mask");
    const Image& given = context.image("other");
    Image second = onGrid(device.share(0, 0.4), given, first.geometry);
    addNotices(context.notices, noticesOfLiningUp(first.geometry, given.geometry));
    const bool isResampled = second.channels != given.channels;
    if (isResampled && how == kernels::Combination::Union && voxelsIn(device, given) > 0) {
        const Geometry wider = extendedOver(device.share(0.4, 0.4), first.geometry, given);
        const Image whole = onGrid(device.share(0.4, 0.6), given, wider);
        if (voxelsIn(device, whole) > voxelsIn(device, second)) {
            first = onGrid(device.share(0.6, 0.8), first, wider);
            second = whole;
            context.notices.emplace_back(
                "The first mask's voxel grid is extended to hold the second.");
        }
    }
    if (isResampled) {
        context.notices.emplace_back(
            voxelsIn(device, second) == 0 && voxelsIn(device, given) > 0
                ? "The second mask lies outside the first one's image. Check that both are of the "
                  "same scan."
                : "The second mask is resampled to the first one's voxel grid.");
    }
    return {combined(device.share(0.8, 1), first, second, how)};
}

} // namespace

std::vector<Operation> combiningOperations() {
    const auto make = [](const char* id, const char* label, const char* help,
                         kernels::Combination how) {
        return Operation{.id = id,
                         .label = label,
                         .help = help,
                         .inputs = {{"mask", "First", Kind::Mask}, {"other", "Second", Kind::Mask}},
                         .outputs = {{"mask", label, Kind::Mask}},
                         .run = [how](Context& context) { return combineMasks(context, how); },
                         .worksInTiles = true};
    };
    using enum kernels::Combination;
    return {
        make("union", "Union", "Keeps the voxels that are in either mask.", Union),
        make("intersection", "Intersection", "Keeps the voxels that are in both masks.",
             Intersection),
        make("difference", "Difference", "Subtracts the second mask from the first.", Difference)};
}

} // namespace voxcaliper
