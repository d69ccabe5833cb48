#include "engine/ops/in_tiles/basins.h"
#include "engine/ops/labels/label_draft.h"
#include "engine/ops/labels/label_maps.h"
#include "engine/ops/labels/pieces.h"
#include "kernels/watershed/watershed.h"

#include <fmt/format.h>
#include <numbers>

#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace split {
namespace {

using kernels::Label;

const Param followSize{.key = "follow-size",
                       .label = "Follow the objects' size",
                       .kind = ParamKind::Flag,
                       .help =
                           "Without this, the automatic prominence depends only on the voxel size.",
                       .initial = true,
                       .isAdvanced = true,
                       .formerDefaults = {{2, false}}};

/// Steps in the mask's outline make false peaks, which grow with its voxels.
double leastProminence(const Geometry& grid) {
    return std::max(0.7 * grid.finestSpacing(), 0.35 * grid.coarsestSpacing());
}

Image maskIn(const Context& context, bool fills) {
    if (!fills) {
        return context.image("mask");
    }
    return std::get<Image>(context
                               .remember("filled",
                                         [&]() -> Values {
                                             return {withoutHoles(context.device.share(0, 0.1),
                                                                  context.image("mask"))};
                                         })
                               .front());
}

enum Stage { Labels, Basins, Depths };

Values basinsIn(const Context& context, bool fills) {
    if (const Image& mask = context.image("mask"); !mask.isChunked()) {
        kernels::checkCanLabel(mask.geometry.size);
    }
    return context.remember(fmt::format("basins({})", fills), [&]() -> Values {
        const Device& device = context.device;
        const Image mask = maskIn(context, fills);
        const Geometry& grid = mask.geometry;
        const Image depths = distanceIn(device.share(0.1, 0.3), mask, false);
        if (depths.isChunked()) {
            const auto [labels, basins, heights] = basinsInTiles(device.share(0.3, 0.9), depths);
            return {labels, listAsImage<Label>(basins), listAsImage<double>(heights)};
        }
        ImageDraft<Label> draft(device, grid);
        const std::vector<kernels::Basin> basins =
            kernels::findBasins(device.share(0.3, 0.8), floatData(device, depths), grid.size,
                                grid.spacing, draft.data());
        const Image labels = std::move(draft).finish(Content::Labels);
        const kernels::LabelMap map{labels.pixels(device), grid.size,
                                    static_cast<Label>(basins.size() - 1)};
        return {labels, listAsImage<Label>(basins),
                listAsImage<double>(
                    kernels::spreadsOf(device.share(0.8, 0.9), map, depths.pixels(device)))};
    });
}

double ballVolume(const Geometry& grid, double radius) {
    return std::numbers::pi * radius * radius * (grid.isVolume() ? 4 * radius / 3 : 1);
}

/// Of the objects that the least prominence gives.
struct Sizes {
    /// The median of their depths. Each counts with its depth to the power of 1.5, so that neither
    /// many specks nor one large blob decides it.
    double radius = 0;
    /// How much of them their inscribed balls fill.
    double roundness = 0;
};

Sizes sizesOf(const Values& stage) {
    const Geometry& grid = std::get<Image>(stage[Labels]).geometry;
    const std::vector<Label> objects =
        kernels::floodBasins(listIn<kernels::Basin>(stage[Basins]), leastProminence(grid));
    std::vector<std::pair<double, double>> depthsAndVolumes(std::ranges::max(objects));
    const std::span spreads = listIn<kernels::Spread>(stage[Depths]);
    for (std::size_t basin = 1; basin < objects.size(); ++basin) {
        auto& [depth, volume] = depthsAndVolumes[objects[basin] - 1];
        depth = std::fmax(depth, spreads[basin].maximum);
        volume += static_cast<double>(spreads[basin].count) * grid.voxelVolume();
    }
    std::ranges::sort(depthsAndVolumes);
    double weight = 0;
    double inBalls = 0;
    double all = 0;
    for (const auto& [depth, volume] : depthsAndVolumes) {
        weight += depth * std::sqrt(depth);
        inBalls += std::min(ballVolume(grid, depth), volume);
        all += volume;
    }
    Sizes sizes{.roundness = all > 0 ? inBalls / all : 0};
    for (double below = 0; const double depth : depthsAndVolumes | std::views::keys) {
        sizes.radius = below <= weight / 2 ? depth : sizes.radius;
        below += depth * std::sqrt(depth);
    }
    return sizes;
}

Sizes sizesIn(const Context& context, bool fills) {
    return context.rememberOne(fmt::format("sizes({})", fills),
                               [&] { return sizesOf(basinsIn(context, fills)); });
}

/// The gaps between packed objects are holes too, and filling those makes the objects less round.
ParamValue isWorthFilling(const Context& context) {
    const Image& mask = context.image("mask");
    const Device device = context.device.share(0, 0);
    if (!mask.isRough || voxelsIn(device, mask) == 0) {
        return false;
    }
    if (voxelsIn(device, maskIn(context, true)) == voxelsIn(device, mask)) {
        return true;
    }
    Context half = context;
    half.device = context.device.share(0.1, 0.5);
    const double filled = sizesIn(half, true).roundness;
    half.device = context.device.share(0.5, 0.9);
    return filled >= sizesIn(half, false).roundness;
}

const Param fillHoles{
    .key = "fill-holes",
    .label = "Fill holes first",
    .kind = ParamKind::Flag,
    .help =
        "A hole makes its object fall apart. Clear this if gaps between packed objects are filled.",
    .suggestChoice = isWorthFilling};

/// 0 where nothing follows it.
double typicalRadius(const Context& context) {
    const bool follows = context.flag(followSize) && !context.image("mask").joinedLabels;
    return follows ? sizesIn(context, context.flag(fillHoles)).radius : 0;
}

Suggestion partOfTheRadius(const Context& context) {
    const Geometry& grid = context.image("mask").geometry;
    const double radius = typicalRadius(context);
    return lengthInVoxels(grid,
                          std::max(leastProminence(grid), 0.08 * radius) / grid.finestSpacing(),
                          std::max(10.0, radius / 2 / grid.finestSpacing()));
}

const Param prominence{
    .key = "prominence",
    .label = "Prominence",
    .dimension = Dimension::Length,
    .help = "Lower it if two objects share a colour. Raise it if one object falls into parts.",
    .suggest = partOfTheRadius,
    .limits = {0, kernels::finiteValues.high}};

Param minSizeOfObjects() {
    Param param = minSizeParam();
    param.help = "Raise it to remove specks. For a mask file or array it starts at 0. It is an "
                 "area, or a volume in 3D.";
    param.suggest = [own = param.suggest](const Context& context) {
        constexpr double largestSpeck = 0.09;
        const Image& mask = context.image("mask");
        const double volume = ballVolume(mask.geometry, typicalRadius(context));
        Suggestion size = own(context);
        size.step = std::max(size.step, volume > 0 ? roundStepBelow(volume / 200) : 0);
        size.range.high = 1000 * size.step;
        size.value = mask.isRough
                         ? withDigits(std::floor(largestSpeck * volume / size.step) * size.step, 10)
                         : 0;
        return size;
    };
    return param;
}

/// A label map has its objects apart already, and splitting their union would lose that. Where its
/// labels are classes of many pieces instead, it is not clear which are to be split.
LabelDraft asLabelled(Context& context, const Image& labels) {
    const Device& device = context.device;
    const Label pieces =
        piecesOf(device.share(0, 0.5), context.image("mask"), kernels::Connectivity::Full, false)
            .count;
    const auto [compact, numbers] = compacted(device.share(0.5, 0.9), labels);
    const auto count = static_cast<Label>(numbers.size() - 1);
    if (labels.channels.size() > 1 || pieces > 1.25 * count) {
        throw Error("The image's labels overlap or lie in several pieces, so they may be classes. "
                    "Set Method to one label to split one of them, or move Prominence to split "
                    "them all as one mask.");
    }
    context.notices.emplace_back("The image's labels are kept as the objects. To join them and "
                                 "split them again, move Prominence.");
    LabelDraft draft(device.share(0.9, 1), compact, count);
    draft.callThem(numbers);
    return draft;
}

LabelDraft flooded(const Context& context) {
    const Values found = basinsIn(context, context.flag(fillHoles));
    const auto& basins = std::get<Image>(found[Labels]);
    std::vector<Label> objects =
        kernels::floodBasins(listIn<kernels::Basin>(found[Basins]), context.number(prominence));
    // The basins' sizes are known, which spares a drag two passes over the voxels.
    std::vector<Index> voxels(std::ranges::max(objects) + std::size_t{1});
    const std::span spreads = listIn<kernels::Spread>(found[Depths]);
    for (std::size_t basin = 1; basin < objects.size(); ++basin) {
        voxels[objects[basin]] += spreads[basin].count;
    }
    std::vector<Label> kept(voxels.size());
    for (Label object = 1, count = 0; object < kept.size(); ++object) {
        // With no background the depths are infinite, and were not counted.
        const Index size = voxels[object] > 0 ? voxels[object] : voxelCount(basins.geometry.size);
        kept[object] = isLargeEnough(context, size, basins.geometry) ? ++count : 0;
    }
    std::ranges::transform(objects, objects.begin(), [&](Label object) { return kept[object]; });
    return {context.device.share(0.9, 1), basins, objects};
}

Values run(Context& context) {
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    const bool isLabelled = mask.joinedLabels && context.params.at(prominence.key).isAutomatic;
    LabelDraft draft = isLabelled ? asLabelled(context, *mask.joinedLabels) : flooded(context);
    const Index inMask = voxelsIn(context.device, mask);
    if (inMask == 0) {
        context.notices.emplace_back("The mask is empty, so there are no objects. Check the "
                                     "threshold, or the label, that makes it.");
    } else if (!isLabelled && inMask == voxelCount(grid.size)) {
        context.notices.emplace_back("The mask has no background, so it is all one object. Check "
                                     "the threshold that makes it.");
    }
    if ((isLabelled && context.number(minSizeParam()) > 0) || context.flag(excludeBorderParam())) {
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
            .params = {split::prominence, split::minSizeOfObjects(), excludeBorderParam(),
                       split::fillHoles, split::followSize},
            .tools = labelTools(),
            .run = split::run,
            .reach = Reach::unbounded(),
            .worksInTiles = true};
}

} // namespace voxcaliper
