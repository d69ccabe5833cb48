#include "engine/ops/labels/pieces.h"

#include "kernels/distance/distance.h"
#include "kernels/threshold/threshold.h"

#include "engine/ops/labels/label_draft.h"
#include "engine/ops/labels/label_maps.h"
#include <numeric>

namespace voxcaliper {

using kernels::Label;

namespace pieces {
namespace {

const Param connectivity{
    .key = "connectivity",
    .label = "Connectivity",
    .kind = ParamKind::Choice,
    .help = "Choose whether voxels that touch only at an edge or a corner belong to one object.",
    .initial = "face",
    .choices = {"face", "full"},
    .choiceLabels = {"sides only (4 or 6)", "corners too (8 or 26)"}};

const Param howMany{.key = "count",
                    .label = "How many",
                    .help = "Set how many of the largest objects to keep.",
                    .suggest = [](const Context&) { return Suggestion{1, {1, 20}, 1}; },
                    .limits = {1, kernels::finiteValues.high}};

const Param radius{.key = "radius",
                   .label = "Radius",
                   .dimension = Dimension::Length,
                   .help = "Each label grows by this much, or until it meets another.",
                   .suggest =
                       [](const Context& context) {
                           return lengthInVoxels(context.image("labels").geometry, 2, 100);
                       },
                   .limits = {0, kernels::finiteValues.high}};

kernels::Connectivity connectivityIn(const Context& context) {
    return context.choice(connectivity) == "full" ? kernels::Connectivity::Full
                                                  : kernels::Connectivity::Face;
}

Values label(Context& context) {
    const auto [labels, count] =
        piecesOf(context.device, context.image("mask"), connectivityIn(context), false);
    if (context.handWork(labelEditsPort().key).edits.empty()) {
        return {labels, Numbers{{"count", "Count", 1.0 * count, "", NamedNumber::Answer}}};
    }
    LabelDraft draft(context.device.share(1, 1), labels, count);
    draft.applyEdits(context);
    return draft.finish();
}

using Extents = std::span<const kernels::Extent>;

/// `choose` sets the entry of each piece that stays.
Values keepPieces(Context& context,
                  const std::function<void(Extents, std::vector<std::uint8_t>&)>& choose) {
    const Device& device = context.device;
    const Values found = context.remember(context.choice(connectivity), [&]() -> Values {
        const auto [labels, count] =
            piecesOf(device.share(0, 0.5), context.image("mask"), connectivityIn(context), false);
        return {labels, listAsImage<double>(extentsOf(device.share(0.5, 0.8), {labels, count}))};
    });
    const Extents extents = listIn<kernels::Extent>(found[1]);
    std::vector<std::uint8_t> isKept(extents.size());
    choose(extents, isKept);
    return {lookedUp(device.share(0.8, 1), std::get<Image>(found[0]), isKept, Content::Mask)};
}

Values sieve(Context& context) {
    return keepPieces(context, [&](Extents extents, std::vector<std::uint8_t>& isKept) {
        const Geometry& grid = context.image("mask").geometry;
        for (std::size_t i = 1; i < extents.size(); ++i) {
            isKept[i] = passesSieve(context, extents[i], grid) ? 1 : 0;
        }
    });
}

Values keepLargest(Context& context) {
    return keepPieces(context, [&](Extents extents, std::vector<std::uint8_t>& isKept) {
        std::vector<Label> order(extents.size() - 1);
        std::iota(order.begin(), order.end(), 1);
        std::ranges::stable_sort(order, std::greater(), [&](Label i) { return extents[i].voxels; });
        for (Label i = 0; i < order.size() && i < context.number(howMany); ++i) {
            isKept[order[i]] = 1;
        }
    });
}

ChannelPtr grownLayer(const Context& context, const Device& device, const Image& input, int layer,
                      double reach) {
    const Geometry& grid = input.geometry;
    const Values nearest = context.remember("nearest" + std::to_string(layer), [&]() -> Values {
        const ImageDraft<std::uint8_t> mask(device, grid);
        kernels::markNonZero(device.share(0, 0), input.pixels(device), mask.data());
        ImageDraft<float> distances(device, grid);
        ImageDraft<std::int32_t> sites(device, grid, 3);
        kernels::distanceTransform(
            device.share(0, 0.9), mask.data(), grid.size, grid.spacing, {.invert = true},
            {distances.data(), {sites.data(0), sites.data(1), sites.data(2)}});
        return {std::move(distances).finish(Content::Distance),
                std::move(sites).finish(Content::Coordinates)};
    });
    const auto sitesAlong = [&](int axis) {
        return static_cast<const std::int32_t*>(
            std::get<Image>(nearest[1]).channels.at(axis)->pixels(device).data);
    };
    const Buffer grown = device.allocateBytes(voxelCount(grid.size) * bytesPerPixel(input.type()));
    kernels::spreadLabels(device.share(0.9, 1), input.pixels(device), grid.size,
                          floatData(device, std::get<Image>(nearest[0])),
                          {sitesAlong(0), sitesAlong(1), sitesAlong(2)},
                          static_cast<float>(inclusive(reach)), grown.data());
    device.finish();
    return std::make_shared<Channel>(grown, input.type());
}

Values expand(Context& context, double reach) {
    const Image& labels = context.image("labels");
    Image grown{.geometry = labels.geometry,
                .content = Content::Labels,
                .segmentation = labels.segmentation};
    const auto layers = static_cast<int>(labels.channels.size());
    for (int layer = 0; layer < layers; ++layer) {
        const Device part = context.device.share(1.0 * layer / layers, (layer + 1.0) / layers);
        grown.channels.push_back(grownLayer(context, part, channelOf(labels, layer), layer, reach));
    }
    if (layers > 1) {
        context.notices.emplace_back(
            "The labels overlap in several layers, and each layer is grown on its own.");
    }
    return {grown};
}

} // namespace
} // namespace pieces

Param minSizeParam() {
    const auto suggest = [](const Context& context) {
        const Geometry& grid = context.image(context.isFed("mask") ? "mask" : "image").geometry;
        const double step = roundStepBelow(grid.voxelVolume() * (grid.isVolume() ? 10 : 1));
        return Suggestion{0, {0, 1000 * step}, step};
    };
    return {.key = "min-size",
            .label = "Minimum size",
            .dimension = Dimension::Volume,
            .help = "Raise it to remove specks. It is an area, or a volume in 3D.",
            .suggest = suggest,
            .limits = {0, kernels::finiteValues.high}};
}

Param excludeBorderParam() {
    return {.key = "exclude-border",
            .label = "Leave out border objects",
            .kind = ParamKind::Flag,
            .help = "Tick this to leave out objects that touch the edge of the image."};
}

bool isLargeEnough(const Context& context, Index voxels, const Geometry& grid) {
    static const Param minSize = minSizeParam();
    return inclusive(static_cast<double>(voxels) * grid.voxelVolume()) >= context.number(minSize);
}

bool passesSieve(const Context& context, const kernels::Extent& extent, const Geometry& grid) {
    static const Param excludeBorder = excludeBorderParam();
    return isLargeEnough(context, extent.voxels, grid) &&
           !(context.flag(excludeBorder) && extent.touchesBorder(grid.size));
}

Image grownLabels(const Context& context, const Image& labels, double reach) {
    return {labels.geometry,
            {pieces::grownLayer(context, context.device.share(0, 0), labels, 0, reach)},
            Content::Labels};
}

Image withoutHoles(const Device& device, const Image& mask) {
    const Size3& size = mask.geometry.size;
    const auto [gaps, count] =
        piecesOf(device.share(0, 0.5), mask, kernels::Connectivity::Face, true);
    std::vector<std::uint8_t> isFilled;
    for (const kernels::Extent& gap : extentsOf(device.share(0.5, 0.8), {gaps, count})) {
        isFilled.push_back(gap.touchesBorder(size) ? 0 : 1);
    }
    return lookedUp(device.share(0.8, 1), gaps, isFilled, Content::Mask);
}

std::vector<Operation> pieceOperations() {
    using namespace pieces;
    const std::vector<Port> mask{{"mask", "Mask", Kind::Mask}};
    return {
        {.id = "fill",
         .label = "Fill holes",
         .help = "Fills the holes in the mask. Background that reaches the edge of the image "
                 "is not a hole.",
         .inputs = mask,
         .outputs = {{"mask", "Filled", Kind::Mask}},
         .run = [](Context& context) -> Values {
             return {withoutHoles(context.device, context.image("mask"))};
         },
         .worksInTiles = true},
        {.id = "sieve",
         .label = "Remove small or border objects",
         .help = "Removes the objects that are too small, or that touch the image's edge.",
         .inputs = mask,
         .outputs = {{"mask", "Kept objects", Kind::Mask}},
         .params = {minSizeParam(), excludeBorderParam(), connectivity},
         .run = sieve,
         .worksInTiles = true},
        {.id = "largest",
         .label = "Keep the largest objects",
         .help = "Keeps the largest connected components of the mask.",
         .inputs = mask,
         .outputs = {{"mask", "Largest", Kind::Mask}},
         .params = {howMany, connectivity},
         .run = keepLargest,
         .worksInTiles = true},
        {.id = "components",
         .label = "Connected components",
         .help = "Gives each separate object of the mask its own label, and counts them.",
         .inputs = mask,
         .attached = {labelEditsPort()},
         .outputs = {{"labels", "Components", Kind::Labels},
                     {"numbers", "Numbers", Kind::NumberList}},
         .params = {connectivity},
         .tools = labelTools(),
         .run = label,
         .reach = Reach::unbounded(),
         .worksInTiles = true},
        {.id = "expand",
         .label = "Grow labels",
         .help = "Grows each label into the background around it, without merging labels.",
         .inputs = {{"labels", "Labels", Kind::Labels}},
         .outputs = {{"labels", "Grown labels", Kind::Labels}},
         .params = {radius},
         .run = [](Context& context) { return expand(context, context.number(radius)); }},
        {.id = "territories",
         .label = "Territories",
         .help =
             "Gives every voxel to the nearest label, as in a Voronoi diagram around the objects.",
         .inputs = {{"labels", "Labels", Kind::Labels}},
         .outputs = {{"labels", "Territories", Kind::Labels}},
         .run = [](Context& context) {
             return expand(context, std::numeric_limits<float>::max() / 2);
         }}};
}

} // namespace voxcaliper
