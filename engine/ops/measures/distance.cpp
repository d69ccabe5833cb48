#include "kernels/distance/distance.h"

#include "engine/graph/cropping.h"
#include "engine/ops/in_tiles/distance.h"
#include "engine/ops/maps.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace distances {
namespace {

const Param invert{.key = "invert",
                   .label = "Measure outside",
                   .kind = ParamKind::Flag,
                   .help = "Tick this to measure how far the surroundings are from the mask."};

const Param isSigned{
    .key = "signed",
    .label = "Signed",
    .kind = ParamKind::Flag,
    .help =
        "Tick this to measure on both sides of the edge. Distances inside the mask are negative."};

const Param nearest{
    .key = "nearest",
    .label = "Nearest voxel",
    .kind = ParamKind::Flag,
    .help = "Adds a layer with the x, y and z of the voxel that each distance leads to.",
    .isAdvanced = true};

Numbers depthsInMask(Context& context, const DistanceMap& map) {
    const bool negative = context.flag(isSigned);
    const kernels::Statistics& inside = map.inMask;
    const double deepest = negative ? -inside.minimum : inside.maximum;

    const bool inverted = context.flag(invert);
    const auto describe = [inverted](bool measuredEverywhere) -> std::string {
        return measuredEverywhere != inverted ? "The mask has no background" : "The mask is empty";
    };
    if (inside.count == 0) {
        context.notices.push_back(describe(false) +
                                  (negative ? ", so every distance is infinite. Check the "
                                              "threshold, or the label, that makes it."
                                            : ", so every distance is zero. Check the threshold, "
                                              "or the label, that makes it."));
    } else if (std::isinf(deepest)) {
        context.notices.push_back(
            describe(true) +
            ", so every distance is infinite. Check the threshold, or the label, that makes it.");
    }
    const Geometry& grid = map.image.geometry;
    const auto voxels = static_cast<double>(inside.count);
    return {
        {"max", "Maximum distance", inside.count > 0 ? deepest : 0, grid.unit, NamedNumber::Answer},
        {"mean", "Mean distance", std::abs(inside.mean()), grid.unit},
        {"voxels", grid.isVolume() ? "Voxels" : "Pixels", voxels, ""},
        {"volume", grid.isVolume() ? "Volume of the mask" : "Area of the mask",
         voxels * grid.voxelVolume(), grid.volumeUnit()}};
}

Values outputsOf(Context& context, DistanceMap map, const Value& sites) {
    if (context.flag(invert)) {
        map.image.channelNames = {distanceFromMask};
    }
    return {map.image, sites, context.wantsAllOutputs ? depthsInMask(context, map) : Numbers()};
}

Values run(Context& context) {
    const Device& device = context.device;
    const Image& mask = context.image("mask");
    const Geometry& grid = mask.geometry;
    const bool wantsNearest = context.flag(nearest);
    const kernels::DistanceOptions options{context.flag(invert), context.flag(isSigned)};
    if (mask.isChunked()) {
        if (wantsNearest) {
            throw Error("Nearest voxel cannot be found in tiles, and the image is too large for "
                        "it. Switch it off (--nearest), or use a smaller part. " +
                        std::string(cropAdvice));
        }
        return outputsOf(context, distanceInTiles(device, mask, options), {});
    }
    // The steps before, and the textures, need their part of the card too.
    const bool needsSlabs =
        device.isCuda() &&
        kernels::distanceTransformBytes(grid.size, wantsNearest) > device.memoryBytes() / 2;
    const Device holder = needsSlabs ? device.cpu() : device;

    ImageDraft<float> distances(holder, grid);
    ImageDraft<std::int32_t> sites(holder, grid, wantsNearest ? 3 : 0);
    kernels::DistanceOutputs outputs{.distance = distances.data()};
    if (wantsNearest) {
        outputs.nearest = {sites.data(0), sites.data(1), sites.data(2)};
    }
    const auto* voxels = static_cast<const std::uint8_t*>(mask.pixels(holder).data);

    if (needsSlabs) {
        const Index free = device.memoryBytes() - device.bytesOnCard();
        kernels::distanceTransformInSlabs(device.share(0, 0.95), voxels, grid.size, grid.spacing,
                                          options, outputs,
                                          std::min(free, device.memoryBytes() / 2));
        context.notices.emplace_back("The GPU has too little memory for the whole distance map, so "
                                     "it measures in slabs. The result is the same.");
    } else {
        kernels::distanceTransform(device.share(0, 0.95), voxels, grid.size, grid.spacing, options,
                                   outputs);
    }

    Value coordinates;
    if (wantsNearest) {
        coordinates = std::move(sites).finish(Content::Coordinates);
    }
    DistanceMap map{std::move(distances).finish(Content::Distance, grid.unit)};
    if (context.wantsAllOutputs) {
        map.inMask = map.image.channels.front()->statisticsWithin(
            holder.share(0.95, 1), distancesInMask(options.isSigned));
    }
    return outputsOf(context, std::move(map), coordinates);
}

} // namespace
} // namespace distances

Operation distanceOperation() {
    using namespace distances;
    return {.id = "distance",
            .label = "Distance",
            .help = "Makes the exact Euclidean distance map: how far each voxel of the mask is "
                    "from the background.",
            .inputs = {{"mask", "Mask", Kind::Mask}},
            .outputs = {{"distance", "Distance", Kind::Scalar},
                        {"nearest", "Nearest voxel", Kind::Coordinates},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {invert, isSigned, nearest},
            .run = run,
            .reach = Reach::unbounded(),
            .worksInTiles = true};
}

} // namespace voxcaliper
