#include "kernels/filters/filters.h"

#include "engine/ops/common.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/maps.h"
#include "kernels/convert/convert.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace filters {
namespace {

const Param medianRadius{.key = "radius",
                         .label = "Radius",
                         .dimension = Dimension::Length,
                         .help = "Raise it to remove larger specks. Edges stay sharp.",
                         .suggest =
                             [](const Context& context) {
                                 const Geometry& grid = context.image("image").geometry;
                                 return lengthInVoxels(grid, 1.5, grid.isVolume() ? 10 : 40);
                             },
                         .limits = {0, kernels::finiteValues.high}};

const Param backgroundRadius{
    .key = "radius",
    .label = "Radius",
    .dimension = Dimension::Length,
    .help =
        "Set it above the radius of your largest object. Anything wider is removed as background.",
    .suggest =
        [](const Context& context) {
            return lengthInVoxels(context.image("image").geometry, 25, 200);
        },
    .limits = {0, kernels::finiteValues.high}};

const Param objects{.key = "objects",
                    .label = "Objects",
                    .kind = ParamKind::Choice,
                    .help = "Choose whether the objects are brighter or darker than their "
                            "background. They come out bright either way.",
                    .initial = "bright",
                    .choices = {"bright", "dark"}};

const Param component{.key = "component",
                      .label = "Component",
                      .kind = ParamKind::Choice,
                      .help = "Hue is in degrees from red, and saturation from 0 to 1.",
                      .initial = "red",
                      .choices = {"red", "green", "blue", "hue", "saturation", "brightness"}};

const Param givesFloats{.key = "floats",
                        .label = "Result as floats",
                        .kind = ParamKind::Flag,
                        .help = "An image of 8 or 16 bits normally keeps its type. Tick this for "
                                "32-bit floats of the same values.",
                        .isAdvanced = true,
                        .formerDefaults = {{2, true}}};

Image mediansOf(const Device& device, const Image& image, double radius) {
    const Geometry& grid = image.geometry;
    const auto ball = std::bind_front(kernels::ballOf, radius, grid.size, grid.spacing);
    const bool hasAnyBlanks = hasBlanks(device.share(0, 0.1), image);
    if (bytesPerPixel(image.type()) <= 2 && !hasAnyBlanks) {
        const Buffer output =
            device.allocateBytes(voxelCount(grid.size) * bytesPerPixel(image.type()));
        kernels::medianOfIntegers(device, image.pixels(device), grid.size, ball, output.data());
        device.finish();
        return filteredLike(image, std::make_shared<Channel>(output, image.type()));
    }
    const Image input = asFloat(device.share(0.1, 0.1), image);
    ImageDraft<float> output(device, grid);
    kernels::median(device.share(0.1, 1),
                    {.values = floatData(device, input),
                     .hasBlanks = hasAnyBlanks,
                     .zeroIsBlank = image.content == Content::Measure},
                    grid.size, ball, output.data());
    return filteredLike(image, std::move(output));
}

Values median(Context& context) {
    const Image& image = context.image("image");
    Image result = mediansOf(context.device, image, context.number(medianRadius));
    if (context.flag(givesFloats)) {
        result.channels = asFloat(context.device.share(1, 1), result).channels;
    }
    if (image.content == Content::Labels) { // A median is one of the labels around it.
        result.content = Content::Labels;
        result.isAsStored = image.isAsStored;
        result.segmentation = image.segmentation;
    }
    return {result};
}

const Param meanRadius{.key = "radius",
                       .label = "Radius",
                       .dimension = Dimension::Length,
                       .help = "Raise it to remove more noise. Edges get softer.",
                       .suggest = medianRadius.suggest,
                       .limits = medianRadius.limits};

const Param roundsDown{
    .key = "round-down",
    .label = "Round down",
    .kind = ParamKind::Flag,
    .help = "Tick this for whole numbers, as scikit-image's rank filter gives them."};

Values mean(Context& context) {
    const Image& image = context.image("image");
    const bool rounds = context.flag(roundsDown);
    if (rounds && hasBlanks(context.device.share(0, 0), image)) {
        throw Error("Round down needs an image with a value in every voxel. Clear it.");
    }
    return {filteredAmongBlanks(
        context.device, image, [&](const Device& device, const float* input, float* output) {
            kernels::mean(device, input, image.geometry.size, image.geometry.spacing,
                          context.number(meanRadius), rounds, output);
        })};
}

Values subtractBackground(Context& context) {
    const Device& device = context.device;
    const Image input = asFloat(device.share(0, 0.1), context.image("image"));
    const Geometry& grid = input.geometry;
    ImageDraft<float> output(device, grid);
    kernels::topHat(device.share(0.1, 1), floatData(device, input), grid.size, grid.spacing,
                    context.number(backgroundRadius), context.choice(objects) == "dark",
                    output.data());
    return {std::move(output).finish(Content::Intensity, input.valueUnit)};
}

Values chooseComponent(Context& context) {
    const Device& device = context.device;
    const Image& image = context.image("image");
    if (image.content != Content::Colour) {
        throw Error("The image is not in colour, so it has no colour components. Remove this step, "
                    "or choose a channel in the next one.");
    }
    const auto chosen =
        static_cast<int>(std::ranges::find(component.choices, context.choice(component)) -
                         component.choices.begin());
    if (chosen < 3) {
        return {channelOf(image, chosen)};
    }
    return {voxelByVoxel<float>(
        device, {image}, Content::Intensity,
        [chosen](const Device& own, const auto& images, float* output) {
            const std::vector<ChannelPtr>& colours = images[0].channels;
            kernels::hsvPart(
                own, {colours[0]->pixels(own), colours[1]->pixels(own), colours[2]->pixels(own)},
                static_cast<kernels::HsvPart>(chosen - 3), output);
        })};
}

} // namespace
} // namespace filters

std::vector<Operation> filterOperations() {
    using namespace filters;
    const auto radiusTimes = [](double times) {
        return [times](const Context& context) { return times * context.number(medianRadius); };
    };
    return {
        {.id = "median",
         .label = "Median",
         .help =
             "Removes noise and keeps edges, by giving each voxel the median of its neighbourhood.",
         .inputs = {{"image", "Image", Kind::Scalar}},
         .outputs = {{"image", "Median", Kind::Scalar}},
         .params = {medianRadius, givesFloats},
         .run = tiledFilter(median, radiusTimes(1), 12),
         .reach = Reach{{{medianRadius.key, 1}}},
         .worksInTiles = true},
        {.id = "mean",
         .label = "Mean",
         .help = "Reduces noise by giving each voxel the mean over a disc, or a ball, around it.",
         .inputs = {{"image", "Image", Kind::Scalar}},
         .outputs = {{"image", "Mean", Kind::Scalar}},
         .params = {meanRadius, roundsDown},
         .run = tiledFilter(mean, radiusTimes(1), 16),
         .reach = Reach{{{meanRadius.key, 1}}},
         .worksInTiles = true},
        {.id = "background",
         .label = "Subtract background",
         .help = "Removes uneven illumination with a top-hat filter.",
         .inputs = {{"image", "Image", Kind::Scalar}},
         .outputs = {{"image", "Without background", Kind::Scalar}},
         .params = {backgroundRadius, objects},
         .run = tiledFilter(subtractBackground, radiusTimes(2), 12),
         .reach = Reach::unbounded(),
         .worksInTiles = true},
        {.id = "component",
         .label = "Colour component",
         .help = "Takes one component of a colour picture, such as red or hue, in place of its "
                 "brightness.",
         .inputs = {{"image", "Image", Kind::Picture}},
         .outputs = {{"image", "Component", Kind::Scalar}},
         .params = {component},
         .run = chooseComponent,
         .worksInTiles = true}};
}

} // namespace voxcaliper
