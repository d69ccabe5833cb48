#include "kernels/superpixels/superpixels.h"

#include "engine/data/layer_style.h"
#include "engine/ops/common.h"
#include "kernels/labels/measure.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace superpixel {
namespace {

using kernels::Label;

const Param method{.key = "method",
                   .label = "Method",
                   .kind = ParamKind::Choice,
                   .help =
                       "BASS adapts the superpixels to the detail in the image, and SLIC is faster "
                       "and gives even sizes. Grid gives the start grid, whatever the image shows.",
                   .initial = "bass",
                   .choices = {"bass", "slic", "grid"},
                   .choiceLabels = {"BASS", "SLIC", "grid"},
                   .isAdvanced = true};

const Param start{.key = "grid",
                  .label = "Start grid",
                  .kind = ParamKind::Choice,
                  .help = "Superpixels start as hexagons or squares. In a volume they start as a "
                          "body-centred cubic lattice or as cubes.",
                  .initial = "hex",
                  .choices = {"hex", "square"},
                  .isAdvanced = true};

const Param means{.key = "means",
                  .label = "Mean colour",
                  .kind = ParamKind::Flag,
                  .help = "Adds a layer in which each superpixel has its mean colour.",
                  .isAdvanced = true};

/// Larger than 15 only in pictures past 1080p, whose regions would be too small to see.
Suggestion usualSize(const Context& context) {
    const Size3& pixels = context.image("image").geometry.size;
    const double side =
        std::max(15.0, std::round(std::sqrt(static_cast<double>(pixels[0] * pixels[1])) / 96));
    return {side, {4, 8 * side}, 1};
}

/// A scan's window stretches its noise, which adaptive regions would follow.
Suggestion usualCompactness(const Context& context) {
    const Image& image = context.image("image");
    const bool isScan = image.geometry.isVolume() ||
                        (image.content != Content::Colour && image.type() != PixelType::UInt8);
    return {.value = isScan && context.choice(method) == "bass" ? 60.0 : 20.0,
            .range = {4, 250},
            .step = 0.02,
            .isLogarithmic = true};
}

const Param size{.key = "size",
                 .label = "Size, in pixels",
                 .help =
                     "Lower it to label finer detail, or raise it to label large objects faster.",
                 .suggest = usualSize,
                 .limits = {1, maxAxisLength},
                 .isInVoxels = true};

const Param compactness{
    .key = "compactness",
    .label = "Compactness",
    .help =
        "Lower it if superpixels cross faint edges. Raise it if they are ragged or follow noise.",
    .suggest = usualCompactness,
    .limits = {0.01, 1e6},
    .onlyWith = {"method", {"bass", "slic"}}};

/// Until the user sets one. Bytes are sRGB.
ValueRange windowOf(const Device& device, const Image& image) {
    if (image.type() == PixelType::UInt8) {
        return {0, 255};
    }
    return firstWindow(image, *asScalar(device, image).channels.front()->summary(device));
}

/// On the GPU one warp searches a whole region for a split, and that cannot be interrupted.
bool isTooCoarseForGpu(const Context& context) {
    constexpr double mostVoxels = 1 << 20;
    const Geometry& grid = context.image("image").geometry;
    const double cell = std::min(std::pow(context.number(size), grid.isVolume() ? 3 : 2),
                                 static_cast<double>(voxelCount(grid.size)));
    return context.device.isCuda() && context.choice(method) == "bass" && cell > mostVoxels;
}

Values find(const Context& context, const Image& image) {
    const Device device = isTooCoarseForGpu(context) ? context.device.cpu() : context.device;
    const Geometry& grid = image.geometry;
    kernels::SuperpixelInput input{{},
                                   context.window ? *context.window
                                                  : windowOf(device.share(0, 0), image),
                                   grid.size,
                                   grid.spacing};
    for (const ChannelPtr& channel : image.channels) {
        input.channels.push_back(channel->pixels(device));
    }
    const auto chosen = std::ranges::find(method.choices, context.choice(method));
    ImageDraft<Label> draft(device, grid);
    const Label count = kernels::superpixels(
        device, input,
        {context.number(size), context.number(compactness),
         static_cast<kernels::SuperpixelMethod>(chosen - method.choices.begin()),
         context.choice(start) == "hex"},
        draft.data());
    Image labels = std::move(draft).finish(Content::Labels);
    labels.emphasis = Emphasis::Mesh;
    return {labels, Numbers{{"count", "Superpixels", 1.0 * count, ""}}};
}

template <class T>
Image meansOf(const Device& device, const Image& image, const kernels::LabelMap& map) {
    ImageDraft<T> draft(device, image.geometry, static_cast<int>(image.channels.size()));
    for (int i = 0; i < std::ssize(image.channels); ++i) {
        std::vector<T> table;
        for (const kernels::Spread& spread :
             kernels::spreadsOf(device, map, image.channels[i]->pixels(device))) {
            table.push_back(static_cast<T>(
                std::is_integral_v<T> ? std::fmax(std::round(spread.mean), 0) : spread.mean));
        }
        kernels::lookUp(device, static_cast<const Label*>(map.labels.data), map.labels.count, table,
                        draft.data(i));
    }
    Image filled = std::move(draft).finish(
        image.content == Content::Colour ? Content::Colour : Content::Intensity, image.valueUnit);
    filled.window = automaticWindow(image, *asScalar(device, image).channels[0]->summary(device));
    return filled;
}

Values run(Context& context) {
    Image image = context.image("image");
    image.channels.resize(image.content == Content::Colour ? 3 : 1);
    const Values found = context.remember(
        fmt::format("labels({},{},{},{})", context.number(size), context.number(compactness),
                    context.choice(method), context.choice(start)),
        [&] { return find(context, image); });
    if (isTooCoarseForGpu(context)) {
        context.notices.emplace_back("Superpixels of over a million voxels are found on the CPU.");
    }
    if (!context.flag(means)) {
        return {found[0], Value(), found[1]};
    }
    const Device device = context.device.share(1, 1);
    const kernels::LabelMap map{std::get<Image>(found[0]).pixels(device), image.geometry.size,
                                static_cast<Label>(std::get<Numbers>(found[1]).front().value)};
    return {found[0],
            (image.type() == PixelType::UInt8 ? meansOf<std::uint8_t> : meansOf<float>)(device,
                                                                                        image, map),
            found[1]};
}

} // namespace
} // namespace superpixel

Operation superpixelOperation() {
    using namespace superpixel;
    return {.id = "superpixels",
            .label = "Superpixels",
            .help = "Divides the image into small connected regions that follow its edges.",
            .inputs = {{"image", "Image", Kind::Picture}},
            .outputs = {{"labels", "Superpixels", Kind::Labels},
                        {"means", "Mean colour", Kind::Picture},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {superpixel::size, compactness, method, start, means},
            .run = superpixel::run,
            .followsWindow = true,
            .reach = Reach::unbounded()};
}

} // namespace voxcaliper
