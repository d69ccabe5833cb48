#include "engine/data/grids.h"
#include "engine/graph/prompt.h"
#include "engine/masks/reading.h"
#include "engine/ops/common.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/labels/pieces.h"
#include "engine/ops/masks/select.h"
#include "kernels/grow/grow.h"

#include <fmt/format.h>

// A structure that the user points at in a scan, or else a mask file.
namespace voxcaliper {

namespace pointed {
namespace {

const Param tolerance{.key = "tolerance",
                      .label = "Tolerance",
                      .dimension = Dimension::Intensity,
                      .help = "Raise it if part of the structure is missing, and lower it if the "
                              "mask leaks out. It is not used for a mask file.",
                      .suggest = [](const Context&) { return Suggestion(); },
                      .limits = {0, kernels::finiteValues.high},
                      .isOfOneImage = true};

std::vector<Voxel> seedsIn(const Context& context, const Geometry& grid) {
    const HandWork& hand = context.handWork("points");
    std::vector<Voxel> seeds;
    for (const Edit& edit : hand.edits) {
        for (const Vec3& point : edit.points) {
            if (const auto voxel =
                    grid.voxelAt(grid.positionOf(carriedOver(point, hand.grid, grid)))) {
                seeds.push_back(*voxel);
            }
        }
    }
    return seeds;
}

Image ofLabels(const Context& context, const Image& file, const std::string& name) {
    const Device& device = context.device;
    const Image labels = readAsLabels(device, file).labels;
    if (!holdsSeveralLabels(device, labels)) {
        return maskOfAllLabels(device, labels);
    }
    for (const Voxel& seed : seedsIn(context, labels.geometry) | std::views::reverse) {
        for (int layer = 0; layer < std::ssize(labels.channels); ++layer) {
            if (const double label =
                    labels.channels[layer]->valueAt(linearIndex(labels.geometry.size, seed));
                label != 0) {
                return maskWithin(device, channelOf(labels, layer), {label, label});
            }
        }
    }
    throw Prompt(fmt::format(
        "The file of the {0} has several labels. Choose Point at {0}, and click the right one.",
        name));
}

/// The region around the last click. Its holes are filled, since a lesion is rarely even.
Image grown(Context& context, const Image& scan, const std::string& name) {
    const Device device = context.device.share(0, 0);
    const Geometry& grid = scan.geometry;
    const std::vector<Voxel> seeds = seedsIn(context, grid);
    if (seeds.empty()) {
        throw Prompt(fmt::format("Choose Point at {0} and click the {0}, or open its mask.", name));
    }
    const Image grey = asScalar(device, scan);
    const kernels::GrowInput input{
        .channels = {grey.pixels(device)}, .size = grid.size, .spacing = grid.spacing};
    kernels::Wand wand;
    kernels::Grown region = kernels::growWithinTolerance(device, input, {seeds.back()}, wand);
    UsedParam& used = context.params.at(tolerance.key);
    const double usual = wand.tolerance.value_or(0);
    used.suggestion = {usual, {0, 3 * usual}, roundStepBelow(std::max(usual, 1e-30) / 30)};
    if (used.isAutomatic) {
        used.value = usual;
    } else {
        wand = {.tolerance = context.number(tolerance)};
        region = kernels::growWithinTolerance(device, input, {seeds.back()}, wand);
    }
    device.finish();
    const auto& [low, end] = region.box;
    constexpr double longestLesionMm = 120;
    for (int axis = 0; axis < 3 && used.isAutomatic; ++axis) {
        const double span = static_cast<double>(end[axis] - low[axis]) * grid.spacing[axis] *
                            millimetresPer(grid.unit).value_or(0);
        if (span > longestLesionMm) {
            context.failure = fmt::format(
                "The region at the click is {0:.0f} mm long, so the click has probably missed the "
                "{1}. Click the {1} again. If the region is right, set the Tolerance yourself.",
                span, name);
        }
    }
    const Image part{partOf(grid, low, {end[0] - 1, end[1] - 1, end[2] - 1}),
                     {std::make_shared<Channel>(region.labels, PixelType::UInt8)},
                     Content::Mask};
    return onGrid(device, withoutHoles(device, part), grid);
}

Operation operationFor(const std::string& name, const char* label, const char* help) {
    return {
        .id = "point_" + name,
        .label = label,
        .help = help,
        .inputs = {{.key = "image", .label = "Scan or mask", .kind = Kind::Picture, .isRaw = true}},
        .attached = {{.key = "points", .label = "Clicks", .kind = Kind::HandWork}},
        .outputs = {{"mask", label, Kind::Mask}},
        .params = {tolerance},
        .tools = {{.id = "point_" + name,
                   .gesture = "point",
                   .label = "Point at " + name,
                   .port = "points",
                   .help = "Click the middle of the " + name +
                           ". A new click takes the place of the last.",
                   .action = "point",
                   .isOfferedDownstream = true}},
        .run = [name](Context& context) -> Values {
            const Image& image = context.image("image");
            const bool isMask = isReadyMask(image) || image.content == Content::Mask;
            return {isMask ? ofLabels(context, image, name) : grown(context, image, name)};
        },
        .hidesLabels = true};
}

} // namespace
} // namespace pointed

std::vector<Operation> pointingOperations() {
    return {pointed::operationFor(
                "target", "Target from a click",
                "Grows the mask of a lesion from a click, or takes it from a mask file."),
            pointed::operationFor(
                "zone", "Zone from a click",
                "Grows the mask of a treated zone from a click, or takes it from a mask file.")};
}

} // namespace voxcaliper
