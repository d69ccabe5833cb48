#include "engine/ops/filters/arithmetic.h"
#include "engine/ops/finding/nuclei_model.h"
#include "engine/ops/finding/nuclei_size.h"
#include "engine/ops/finding/nuclei_stretch.h"
#include "engine/ops/finding/sections.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/labels/label_draft.h"
#include "engine/ops/labels/label_maps.h"
#include "engine/ops/labels/pieces.h"
#include "engine/ops/maps.h"
#include "kernels/masks/paint.h"
#include "kernels/runtime/sink.h"
#include "kernels/suppress/suppress.h"

#include <fmt/ranges.h>

namespace voxcaliper {

namespace nuclei {
namespace {

using kernels::Label;

ParamValue stainOf(const Context& context) {
    return context.rememberOne(context.model ? "stain for a model" : "stain", [&]() -> std::string {
        const Image& image = context.image("image");
        if (!hasDarkNuclei(context.device, image)) {
            return "bright";
        }
        return !context.model && isRichInEosin(context.device, image) ? "haematoxylin" : "dark";
    });
}

const Param stain{.key = "nuclei",
                  .label = "Nuclei",
                  .kind = ParamKind::Choice,
                  .help = "Change this if the background is found in place of the nuclei.",
                  .initial = "bright",
                  .choices = {"bright", "dark", "haematoxylin"},
                  .choiceLabels = {"bright", "dark", "haematoxylin (H&E)"},
                  .suggestChoice = stainOf};

/// What the network is shown.
Image seenIn(const Context& context) {
    if (context.choice(stain) != "haematoxylin") {
        return context.image("image");
    }
    return std::get<Image>(
        context
            .remember("haematoxylin",
                      [&] {
                          return Values{
                              haematoxylinOf(context.device.share(0, 0), context.image("image"))};
                      })
            .front());
}

Stretch stretchIn(const Context& context) {
    return context.rememberOne("stretch " + context.choice(stain), [&] {
        return stretchOfNuclei(context.device.share(0, 0), seenIn(context),
                               context.choice(stain) == "dark");
    });
}

/// Calls `use` with the network.
template <class Use>
auto withNetwork(const Context& context, const Use& use) {
    return context.model ? use(starModelOf(*context.model)) : use(builtInStarModel());
}

std::string stageName(const Context& context, std::string_view stage) {
    return fmt::format("{} {} {}", stage, context.choice(stain),
                       context.model ? context.model->checksum() : "");
}

/// In a section, lumps of tissue pass for nuclei from afar. In the grid's unit.
double largestIn(const Context& context) {
    constexpr double largestMm = 0.035;
    constexpr double largestPixels = 80;
    const Geometry& grid = context.image("image").geometry;
    const std::optional<double> mm = millimetresPer(grid.unit);
    const bool isMicrograph = mm && grid.finestSpacing() * *mm < largestMm / 10;
    if (context.choice(stain) != "bright" && isMicrograph) {
        return largestMm / *mm;
    }
    return context.choice(stain) == "haematoxylin" ? largestPixels * grid.finestSpacing()
                                                   : infinity;
}

Suggestion typicalDiameter(const Context& context) {
    constexpr double usualPixels = 20;
    const Geometry& grid = context.image("image").geometry;

    const double voxels = context.rememberOne(stageName(context, "size"), [&] {
        return withNetwork(context, [&](const kernels::StarModel& model) {
            const auto found = estimateDiameter(
                context.device, model, {seenIn(context), stretchIn(context)}, largestIn(context));
            return found ? *found / grid.finestSpacing() : usualPixels;
        });
    });
    const double most = voxels > 100 ? 600 : 100;
    Suggestion typical = lengthInVoxels(grid, voxels, most);
    // Rounded in voxels, so that the calibration does not change the count.
    typical.value = withDigits(lengthInVoxels({}, voxels, most).value * grid.finestSpacing(), 10);
    typical.range.low =
        std::min(typical.value,
                 withDigits(std::ceil(4 * grid.finestSpacing() / typical.step) * typical.step, 10));
    return typical;
}

const Param diameter{.key = "diameter",
                     .label = "Diameter",
                     .dimension = Dimension::Length,
                     .help = "About that of a typical nucleus. Raise it if nuclei fall into parts, "
                             "and lower it if neighbours are joined.",
                     .suggest = typicalDiameter,
                     .limits = {1e-9, kernels::finiteValues.high}};

const Param probability{
    .key = "probability",
    .label = "Probability",
    .help = "Lower it if faint nuclei are missed. Raise it if debris is counted.",
    .suggest =
        [](const Context&) { return Suggestion{0.6, {kernels::leastStarProbability, 0.99}}; },
    .limits = {kernels::leastStarProbability, 1}};

const Param overlap{
    .key = "overlap",
    .label = "Allowed overlap",
    .help = "Lower it if a nucleus is counted twice. Raise it if crowded nuclei are missed.",
    .suggest = [](const Context&) { return Suggestion{0.5}; },
    .limits = {0, 1}};

enum Stage { Stars, Logits, Slices, Lobes };

/// Where many slices cut a nucleus, each borrows from its neighbours. That halves the noise, so
/// that no section is missed. In slices; 0 for none.
double blurAcrossSlices(const Context& context) {
    const Geometry& grid = context.image("image").geometry;
    const double slices = context.number(diameter) / 14 / grid.spacing[2];
    return grid.isVolume() && slices > 0.4 ? std::min(std::round(4 * slices) / 4, 16.0) : 0;
}

Image blurredAcrossSlices(const Device& device, Image image, double slices) {
    std::vector<ChannelPtr> blurred;
    image.geometry.spacing = {1e3 * slices, 1e3 * slices, 1};
    for (int channel = 0; channel < std::ssize(coloursOf(image)); ++channel) {
        blurred.push_back(smoothed(device, channelOf(image, channel), slices).channels.front());
    }
    image.channels = blurred;
    return image;
}

Values candidatesIn(const Context& context, const std::array<float, 2>& zoom) {
    const double blur = blurAcrossSlices(context);
    return context.remember(
        stageName(context, fmt::format("stars {} {}", zoom, blur)), [&]() -> Values {
            const Image input = seenIn(context);
            const Image seen =
                blur > 0 ? blurredAcrossSlices(context.device.share(0, 0), input, blur) : input;
            const StarSource source{seen, stretchIn(context)};
            const Size3& size = input.geometry.size;
            const auto zoomed = [&](int axis) {
                return static_cast<int>(std::ceil(static_cast<float>(size[axis]) * zoom[axis]));
            };
            std::vector<kernels::StarView> views;
            for (int slice = 0; slice < size[2] && static_cast<float>(source.stretch.gain) != 0;
                 ++slice) {
                views.push_back({.slice = slice, .zoom = zoom, .size = {zoomed(0), zoomed(1)}});
            }
            const auto found = withNetwork(context, [&](const kernels::StarModel& model) {
                return source.findStars(context.device.share(0, 0.9), model, views);
            });
            return {listAsImage<float>(found.stars), listAsImage<float>(found.logits),
                    listAsImage<std::int32_t>(found.slices),
                    listAsImage<std::int32_t>(found.lobes)};
        });
}

Sections drawSections(const Context& context) {
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    if (!image.isChunked()) {
        kernels::checkCanLabel(grid.size);
    }
    const std::array<float, 2> zoom = zoomFor(grid, context.number(diameter));
    const Values found = candidatesIn(context, zoom);
    Sections sections{listIn<kernels::Star>(found[Stars]),
                      listIn<std::int32_t>(found[Slices]),
                      listIn<std::array<std::int32_t, 2>>(found[Lobes]),
                      {},
                      zoom};
    const Device device = context.device.share(0.9, 0.9);
    const Buffer labels = image.isChunked()
                              ? Buffer()
                              : device.zeroedBytes(voxelCount(grid.size) * Index{sizeof(Label)});
    if (!sections.stars.empty()) {
        const auto onDevice = [&](Stage stage) {
            return std::get<Image>(found[stage]).pixels(device).data;
        };
        const auto* slices = static_cast<const std::int32_t*>(onDevice(Slices));
        const double least = context.number(probability);
        const kernels::Suppression kept =
            kernels::suppress(device,
                              {kernels::ShapeKind::StarPolygon, std::ssize(sections.stars),
                               static_cast<const float*>(onDevice(Stars)),
                               static_cast<const float*>(onDevice(Logits)), slices},
                              {.maxOverlap = static_cast<float>(context.number(overlap)),
                               .minScore = static_cast<float>(std::log(least / (1 - least))),
                               .overlap = kernels::Overlap::OfSmaller});
        if (labels) {
            kernels::paintStars(device,
                                {static_cast<const kernels::Star*>(onDevice(Stars)), slices,
                                 kept.kept.data<std::int32_t>(), kept.count, zoom},
                                grid.size, labels.data<Label>());
        }
        sections.drawn = List<std::int32_t>{kept.kept, kept.count}.onHost(device);
    }
    device.finish();
    sections.labels = labels ? Image{grid, {std::make_shared<Channel>(labels, PixelType::UInt32)}}
                             : paintedInTiles(device, sections, image);
    return sections;
}

/// By label, after the stretch.
std::vector<double> brightnessOf(const Context& context, const Sections& sections) {
    const Device device = context.device.share(0.9, 0.9);
    const Image image = seenIn(context);
    const Stretch stretch = stretchIn(context);
    const int green = image.content == Content::Colour ? 1 : 0;
    std::vector<double> values;
    for (const kernels::Spread& own :
         spreadsOf(device, {sections.labels, static_cast<Label>(sections.drawn.size())},
                   channelOf(image, stretch.isDark ? green : stretch.channel))) {
        values.push_back(own.count > 0 ? (own.mean - static_cast<float>(stretch.zero)) *
                                             static_cast<float>(stretch.gain)
                                       : 0);
    }
    return values;
}

void noteColour(Context& context) {
    const Image& image = context.image("image");
    const auto sumOf = [&](int i) { return image.channels[i]->statistics(context.device).sum; };
    if (image.content == Content::Colour && context.choice(stain) == "bright" &&
        (sumOf(0) != sumOf(1) || sumOf(1) != sumOf(2))) {
        context.notices.push_back(fmt::format(
            "The nuclei are taken from the {} channel. To use another, choose it under Channel in "
            "the step (--channel).",
            std::array{"red", "green", "blue"}.at(stretchIn(context).channel)));
    }
}

Values run(Context& context) {
    const Device device = context.device.share(0.9, 1);
    Sections sections = drawSections(context);
    const bool isStained = context.choice(stain) != "bright";
    if (sections.labels.geometry.isVolume() || isStained) {
        sections.brightness = brightnessOf(context, sections);
    }
    if (isStained) {
        sections.leastBrightness = 0.08; // The network finds nuclei in the noise of empty glass.
    }
    LabelDraft draft(device, sections.labels, joinSections(device, sections));
    draft.keepIf([&](const kernels::Extent& extent) {
        return passesSieve(context, extent, sections.labels.geometry);
    });
    draft.applyEdits(context);
    noteColour(context);
    return draft.finish();
}

} // namespace
} // namespace nuclei

Operation nucleiOperation() {
    using namespace nuclei;
    return {
        .id = "nuclei",
        .label = "Nuclei",
        .help = "Finds nuclei in fluorescence and H&E with a built-in neural network.",
        .inputs = {{"image", "Image", Kind::Picture}},
        .attached = {labelEditsPort()},
        .outputs = {{"labels", "Nuclei", Kind::Labels}, {"numbers", "Numbers", Kind::NumberList}},
        .params = {stain, diameter, probability, overlap, minSizeParam(), excludeBorderParam()},
        .tools = labelTools(),
        .run = run,
        .worksInTiles = true,
        .model = ModelSpec{"network", starModelOf}};
}

} // namespace voxcaliper
