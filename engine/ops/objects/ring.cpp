#include "engine/data/grids.h"
#include "engine/objects/label_rows.h"
#include "engine/ops/labels/pieces.h"
#include "engine/ops/objects/object_steps.h"

namespace voxcaliper {

namespace ring {
namespace {

using kernels::Label;

Param lengthParam(const char* key, const char* label, const char* help, double voxels) {
    return {.key = key,
            .label = label,
            .dimension = Dimension::Length,
            .help = help,
            .suggest =
                [voxels](const Context& context) {
                    return lengthInVoxels(context.shapes("objects")->grid, voxels, 40);
                },
            .limits = {0, kernels::finiteValues.high}};
}

const Param width =
    lengthParam("width", "Width", "Set it so that the rings stay within the cytoplasm.", 5);
const Param gap =
    lengthParam("gap", "Gap", "Raise it to keep the rings clear of the objects' blurred edges.", 0);

/// Numbered by their objects' rows.
Image ringsAround(const Context& context, const Image& rows) {
    const Device device = context.device.share(0, 0);
    const Image outer = grownLabels(context, rows, context.number(gap) + context.number(width));
    const Image inner =
        context.number(gap) > 0 ? grownLabels(context, rows, context.number(gap)) : rows;
    const Image within =
        context.isFed("within") ? onGrid(device, context.image("within"), rows.geometry) : Image();
    const auto labelsOf = [&](const Image& image) {
        return static_cast<const Label*>(image.pixels(device).data);
    };
    ImageDraft<Label> rings(device, rows.geometry);
    kernels::withoutLabels(device, labelsOf(outer), labelsOf(inner),
                           within.channels.empty() ? nullptr : maskData(device, within),
                           voxelCount(rows.geometry.size), rings.data());
    return std::move(rings).finish(Content::Labels);
}

Values run(Context& context) {
    const Device& device = context.device;
    Shapes objects = *context.shapes("objects");
    const Image rows = rowMapOf(context);
    const Image rings = ringsAround(context, rows);
    Image image = context.image("image");
    image.channels.resize(image.channels.size() - (image.hasAlpha ? 1 : 0));
    const Image values = valuesOnGrid(device.share(0, 0), image, objects.grid);

    const std::vector extents =
        kernels::extentsOf(device.share(0, 0.2), labelMapOf(device, rings, objects));
    std::vector<double> volumes(objects.size());
    std::vector<Label> names(objects.size() + 1);
    for (std::size_t row = 0; row < objects.size(); ++row) {
        volumes[row] = static_cast<double>(extents[row + 1].voxels) * objects.grid.voxelVolume();
        names[row + 1] = static_cast<Label>(objects.labelOf(row));
    }
    objects.table.add(measuredColumn("ring_volume",
                                     objects.grid.isVolume() ? "Ring volume" : "Ring area",
                                     objects.grid.volumeUnit(), volumes));
    Numbers numbers;
    for (auto channel = static_cast<int>(values.channels.size()); channel-- > 0;) {
        const Pixels pixels = values.channels[channel]->pixels(device);
        const std::vector inside =
            kernels::spreadsOf(device.share(0.2, 0.6), labelMapOf(device, rows, objects), pixels);
        const std::vector around =
            kernels::spreadsOf(device.share(0.6, 1), labelMapOf(device, rings, objects), pixels);
        Column mean = channelColumn("ring_mean", "Ring mean", values, channel);
        Column ratio = channelColumn("ratio", "Ratio", values, channel);
        ratio.unit = "";
        for (std::size_t row = 1; row <= objects.size(); ++row) {
            mean.values.push_back(around[row].mean);
            ratio.values.push_back(inside[row].mean / around[row].mean);
        }
        numbers.insert(numbers.begin(), meanNumberOf(ratio, NamedNumber::Answer));
        objects.table.add(std::move(mean));
        objects.table.add(std::move(ratio));
    }
    ImageDraft<Label> named(device, objects.grid);
    kernels::lookUp(device.share(1, 1), static_cast<const Label*>(rings.pixels(device).data),
                    voxelCount(objects.grid.size), names, named.data());
    Image shown = std::move(named).finish(Content::Labels);
    shown.emphasis = Emphasis::Outline;
    Values outputs = withMap(context, std::move(objects), numbers);
    outputs.emplace_back(shown);
    return outputs;
}

} // namespace
} // namespace ring

Operation ringOperation() {
    Operation operation{.id = "ring",
                        .label = "Measure rings",
                        .help = "Measures a ring around each object, and the ratio of the object's "
                                "mean to its ring's, such as nucleus over cytoplasm.",
                        .inputs = {objectsPort(),
                                   {"image", "Values from", Kind::Channels},
                                   {.key = "within",
                                    .label = "Within",
                                    .kind = Kind::Mask,
                                    .isOptional = true,
                                    .isNamed = true}},
                        .outputs = objectOutputs("With rings"),
                        .params = {ring::width, ring::gap, colourParam()},
                        .run = ring::run};
    operation.outputs.push_back(
        {.key = "rings", .label = "Rings", .kind = Kind::Labels, .isAside = true});
    return operation;
}

} // namespace voxcaliper
