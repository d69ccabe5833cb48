#include "engine/ops/common.h"
#include "engine/ops/maps.h"
#include "kernels/filters/filters.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include "engine/ops/image_operations.h"
#include <numbers>

namespace voxcaliper {

namespace derivatives {
namespace {

Param lengthParam(const char* key, const char* label, const char* help, double voxels,
                  double most) {
    return {.key = key,
            .label = label,
            .dimension = Dimension::Length,
            .help = help,
            .suggest =
                [=](const Context& context) {
                    return lengthInVoxels(context.image("image").geometry, voxels, most);
                },
            .limits = {0, kernels::finiteValues.high}};
}

const Param sigma = lengthParam("sigma", "Smoothing", "Raise it if noise shows as edges.", 1, 10);
const Param small =
    lengthParam("sigma", "Small sigma", "What is finer than this is smoothed away.", 1, 10);
const Param large =
    lengthParam("large-sigma", "Large sigma", "What is coarser than this is subtracted.", 4, 40);
const Param thinnest = lengthParam("min-diameter", "Thinnest",
                                   "The diameter of the thinnest vessels or fibres.", 3, 40);
const Param thickest =
    lengthParam("max-diameter", "Thickest", "The diameter of the thickest ones.", 8, 40);
const Param lines{.key = "objects",
                  .label = "Vessels",
                  .kind = ParamKind::Choice,
                  .help = "Choose whether they are brighter or darker than their background.",
                  .initial = "bright",
                  .choices = {"bright", "dark"}};

Image blurred(const Device& device, const Image& image, double width) {
    return width > 0 ? smoothed(device, image, width) : asFloat(device, image);
}

void checkOrder(const Context& context, const Param& lower, const Param& upper) {
    if (context.number(lower) > context.number(upper)) {
        throw Error(fmt::format("{} ({:.4g}) exceeds {} ({:.4g}).", lower.label,
                                context.number(lower), upper.label, context.number(upper)));
    }
}

Values differenceOfGaussians(Context& context) {
    checkOrder(context, small, large);
    const Device& device = context.device;
    const Image& image = context.image("image");
    const auto stage = [&](const Param& width, double from) {
        return std::get<Image>(context
                                   .remember(fmt::format("blur {}", context.number(width)),
                                             [&]() -> Values {
                                                 return {blurred(device.share(from, from + 0.5),
                                                                 image, context.number(width))};
                                             })
                                   .front());
    };
    const std::array blurs{stage(small, 0), stage(large, 0.5)};
    return {subtracted(device.share(1, 1), blurs[0], blurs[1], image.valueUnit)};
}

Values gradient(Context& context) {
    const Device& device = context.device;
    const Image input =
        blurred(device.share(0, 0.7), context.image("image"), context.number(sigma));
    const Geometry& grid = input.geometry;
    ImageDraft<float> output(device, grid);
    kernels::gradientMagnitude(device.share(0.7, 1), floatData(device, input), grid.size,
                               grid.spacing, output.data());
    return {std::move(output).finish(
        Content::Intensity, input.valueUnit.empty() ? "" : input.valueUnit + '/' + grid.unit)};
}

Values vesselness(Context& context) {
    checkOrder(context, thinnest, thickest);
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    const double low = std::max(context.number(thinnest), grid.finestSpacing());
    const double high = std::max(context.number(thickest), low);
    constexpr double widestStep = 1.7;
    const int steps =
        static_cast<int>(std::ceil(std::min(std::log(high / low) / std::log(widestStep), 20.0)));
    // A bar answers most strongly at a sigma of half its width, and a cylinder at 1 / sqrt(8) of
    // it.
    const double sigmaPerWidth = grid.isVolume() ? std::numbers::sqrt2 / 4 : 0.5;
    ImageDraft<float> output(context.device, grid);
    for (int step = 0; step <= steps; ++step) {
        const Device device =
            context.device.share(step / (steps + 1.0), (step + 1) / (steps + 1.0));
        const double width =
            sigmaPerWidth * low * std::pow(high / low, steps > 0 ? 1.0 * step / steps : 0);
        const Image input = blurred(device.share(0, 0.5), image, width);
        kernels::vesselness(device.share(0.5, 1), floatData(device, input), grid.size, grid.spacing,
                            width, context.choice(lines) == "dark", step > 0, output.data());
    }
    return {std::move(output).finish(Content::Intensity)};
}

} // namespace
} // namespace derivatives

std::vector<Operation> derivativeOperations() {
    using namespace derivatives;
    // Differences reach a voxel beyond the blur.
    const auto reachOf = [](const Param& length, double sigmaPerLength) {
        return [&length, sigmaPerLength](const Context& context) {
            const Geometry& grid = context.image("image").geometry;
            return kernels::gaussianReach * sigmaPerLength *
                       std::max(context.number(length), grid.finestSpacing()) +
                   grid.coarsestSpacing();
        };
    };
    const std::vector<Port> image{{"image", "Image", Kind::Scalar}};
    return {
        {.id = "dog",
         .label = "Difference of Gaussians",
         .help = "Keeps the structures between two sizes, such as spots on an uneven background.",
         .inputs = image,
         .outputs = {{"image", "Band-passed", Kind::Scalar}},
         .params = {small, large},
         .run = differenceOfGaussians,
         .worksInTiles = true},
        {.id = "gradient",
         .label = "Gradient",
         .help = "Shows edges, as the change in value for each unit of length.",
         .inputs = image,
         .outputs = {{"image", "Gradient", Kind::Scalar}},
         .params = {sigma},
         .run = tiledFilter(gradient, reachOf(sigma, 1), 24),
         .worksInTiles = true},
        {.id = "vesselness",
         .label = "Vesselness",
         .help = "Brings out vessels, neurites and fibres, and suppresses blobs, plates and edges.",
         .inputs = image,
         .outputs = {{"image", "Vesselness", Kind::Scalar}},
         .params = {thinnest, thickest, lines},
         .run = tiledFilter(vesselness, reachOf(thickest, 0.5), 24),
         .worksInTiles = true}};
}

} // namespace voxcaliper
