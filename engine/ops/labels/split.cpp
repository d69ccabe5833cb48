#include "engine/ops/labels/label_draft.h"
#include "engine/ops/labels/pieces.h"
#include "kernels/watershed/watershed.h"

#include <fmt/format.h>

#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace split {
namespace {

using kernels::Label;

/// Steps in the mask's outline make false peaks, which grow with its voxels.
Suggestion aboveTheSteps(const Context& context) {
    const Geometry& grid = context.image("mask").geometry;
    return lengthInVoxels(grid, std::max(0.7, 0.35 * grid.coarsestSpacing() / grid.finestSpacing()),
                          10);
}

const Param prominence{
    .key = "prominence",
    .label = "Prominence",
    .dimension = Dimension::Length,
    .help = "Lower it if two objects share a colour. Raise it if one object falls into parts.",
    .suggest = aboveTheSteps,
    .limits = {0, kernels::finiteValues.high}};

const Param fillHoles{.key = "fill-holes",
                      .label = "Fill holes first",
                      .kind = ParamKind::Flag,
                      .help = "Tick this if the threshold leaves holes in solid objects, since a "
                              "hole makes its object fall apart."};

Values findBasins(const Context& context) {
    const Device& device = context.device;
    Image mask = context.image("mask");
    const Geometry grid = mask.geometry;
    kernels::checkCanLabel(grid.size);
    if (context.flag(fillHoles)) {
        mask = withoutHoles(device.share(0, 0.1), mask);
    }
    const Image depths = distanceIn(device.share(0.1, 0.3), mask, false);
    ImageDraft<Label> labels(device, grid);
    const std::vector<kernels::Basin> basins = kernels::findBasins(
        device.share(0.3, 0.9), floatData(device, depths), grid.size, grid.spacing, labels.data());
    return {std::move(labels).finish(Content::Labels), listAsImage<Label>(basins)};
}

/// A label map has its objects apart already, and splitting their union would lose that. Where its
/// labels are classes of many pieces instead, it is not clear which are to be split.
LabelDraft asLabelled(Context& context, const Image& labels) {
    const Device& device = context.device;
    const Geometry& grid = labels.geometry;
    kernels::checkCanLabel(grid.size);
    ImageDraft<Label> compact(device, grid);
    const Label pieces =
        kernels::labelComponents(device.share(0, 0.5), maskData(device, context.image("mask")),
                                 grid.size, kernels::Connectivity::Full, false, compact.data());
    const std::vector<Label> numbers = kernels::compactLabels(
        device.share(0.5, 0.9), labels.pixels(device), grid.size, compact.data());
    const auto count = static_cast<Label>(numbers.size() - 1);
    if (labels.channels.size() > 1 || pieces > 1.25 * count) {
        throw Error("The image's labels overlap or lie in several pieces, so they may be classes. "
                    "Set Method to one label to split one of them, or move Prominence to split "
                    "them all as one mask.");
    }
    context.notices.emplace_back("The image's labels are kept as the objects. To join them and "
                                 "split them again, move Prominence.");
    LabelDraft draft(device.share(0.9, 1), std::move(compact).finish(Content::Labels), count);
    draft.callThem(numbers);
    return draft;
}

LabelDraft flooded(const Context& context) {
    const Values found = context.remember(fmt::format("basins({})", context.flag(fillHoles)),
                                          [&] { return findBasins(context); });
    return {context.device.share(0.9, 1), std::get<Image>(found[0]),
            kernels::floodBasins(listIn<kernels::Basin>(found[1]), context.number(prominence))};
}

Values run(Context& context) {
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    const bool isLabelled = mask.joinedLabels && context.params.at(prominence.key).isAutomatic;
    LabelDraft draft = isLabelled ? asLabelled(context, *mask.joinedLabels) : flooded(context);
    if (draft.count() == 0) {
        context.notices.emplace_back("The mask is empty, so there are no objects. Check the "
                                     "threshold, or the label, that makes it.");
    } else if (!isLabelled && voxelsIn(context.device, mask) == voxelCount(grid.size)) {
        context.notices.emplace_back("The mask has no background, so it is all one object. Check "
                                     "the threshold that makes it.");
    }
    if (context.number(minSizeParam()) > 0 || context.flag(excludeBorderParam())) {
        draft.keepIf(
            [&](const kernels::Extent& extent) { return passesSieve(context, extent, grid); });
    }
    draft.applyEdits(context);
    return draft.finish();
}

} // namespace
} // namespace split

Operation splitOperation() {
    return {.id = "split",
            .label = "Split",
            .help = "Separates touching objects with a watershed on the distance map.",
            .inputs = {{"mask", "Mask", Kind::Mask, true}},
            .attached = {labelEditsPort()},
            .outputs = {{"labels", "Split objects", Kind::Labels},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {split::prominence, minSizeParam(), excludeBorderParam(), split::fillHoles},
            .tools = labelTools(),
            .run = split::run};
}

} // namespace voxcaliper
