#include "engine/graph/operation.h"
#include "engine/graph/prompt.h"
#include "engine/models/package.h"
#include "engine/models/tiles.h"
#include "kernels/convert/convert.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace model_step {
namespace {

struct Ready {
    std::shared_ptr<const Network> network;
    ModelDescription described;

    bool is3d() const {
        return !network->inputShapes().empty() && network->inputShapes().front().size() == 5;
    }
};

Ready loadedIn(const Context& context) {
    if (!context.model) {
        throw Prompt("Open a network: an ONNX file, or a bioimage.io package that holds one.");
    }
    const Model& model = *context.model;
    return *heldIn<Ready>(
        context
            .remember("network " + model.checksum(),
                      [&] {
                          return Values{
                              Handle::of(Ready{networkOf(model, context.device.cpu().share(0, 0)),
                                               descriptionOf(model)},
                                         2 * std::ssize(model.bytes()))};
                      })
            .front());
}

const Param normalise{.key = "normalise",
                      .label = "Normalise",
                      .kind = ParamKind::Choice,
                      .help = "Choose what the network was trained with. A bioimage.io package "
                              "says so itself, and an ONNX file gets the values as they are.",
                      .initial = "model",
                      .choices = {"model", "percentile", "z-score", "range", "255"},
                      .choiceLabels = {"as the model says", "percentiles 1 to 99.8", "mean 0, SD 1",
                                       "minimum to maximum", "divide by 255"}};

const Param activation{
    .key = "activation",
    .label = "Output",
    .kind = ParamKind::Choice,
    .help = "Choose sigmoid or softmax if the network gives logits and you want probabilities.",
    .initial = "model",
    .choices = {"model", "sigmoid", "softmax"},
    .choiceLabels = {"as the model says", "sigmoid", "softmax"}};

const Param tile{.key = "tile",
                 .label = "Tile size, in voxels",
                 .help =
                     "Lower it if memory runs out. It applies where the network takes any size.",
                 .suggest =
                     [](const Context& context) {
                         return Suggestion{loadedIn(context).is3d() ? 96.0 : 512.0, {32, 1024}, 32};
                     },
                 .limits = {8, maxAxisLength},
                 .isAdvanced = true};

const Param halo{.key = "halo",
                 .label = "Halo, in voxels",
                 .help = "How much of each tile's edge is dropped, up to a third of the tile. "
                         "Raise it if you see seams.",
                 .suggest =
                     [](const Context& context) {
                         const Ready loaded = loadedIn(context);
                         return Suggestion{static_cast<double>(loaded.described.halo.value_or(
                                               loaded.is3d() ? 16 : 96)),
                                           {0, 256},
                                           1};
                     },
                 .limits = {0, maxAxisLength},
                 .isAdvanced = true};

const Param classes{.key = "classes",
                    .label = "Classes",
                    .kind = ParamKind::Flag,
                    .help = "Adds labels: the number of the largest channel, from 0. With one "
                            "channel, it marks values over 0.5."};

std::vector<Processing> stepsBefore(const std::string& choice, const ModelDescription& described) {
    const std::map<std::string, Processing> own{
        {"percentile",
         {"scale_range", {{"min_percentile", {1}}, {"max_percentile", {99.8}}}, true}},
        {"z-score", {"zero_mean_unit_variance", {}, true}},
        {"range", {"scale_range", {}, true}},
        {"255", {"scale_linear", {{"gain", {1.0 / 255}}}}}};
    return own.contains(choice) ? std::vector{own.at(choice)} : described.before;
}

Planes planesOf(const std::vector<Buffer>& buffers) {
    Planes planes;
    for (const Buffer& buffer : buffers) {
        planes.emplace_back(buffer.data<float>(), buffer.bytes() / sizeof(float));
    }
    return planes;
}

/// A value that is not finite would spread through the network, so it counts as 0.
std::vector<Buffer> floatsOf(const Image& image, const Device& cpu) {
    std::vector<Buffer> buffers;
    for (const ChannelPtr& channel :
         image.channels | std::views::take(image.channels.size() - (image.hasAlpha ? 1 : 0))) {
        buffers.push_back(cpu.allocate<float>(voxelCount(image.geometry.size)));
        kernels::toFloat(cpu, channel->pixels(cpu), buffers.back().data<float>());
        std::ranges::replace_if(
            planesOf(buffers).back(), [](float value) { return !std::isfinite(value); }, 0.0F);
    }
    return buffers;
}

Image predicted(const Context& context) {
    const auto [network, described] = loadedIn(context);
    const Device cpu = context.device.cpu();
    const Geometry& grid = context.image("image").geometry;
    const std::vector<Buffer> inputs = floatsOf(context.image("image"), cpu.share(0, 0));
    for (const Processing& step : stepsBefore(context.choice(normalise), described)) {
        process(step, planesOf(inputs));
    }
    const std::vector<Buffer> outputs =
        runInTiles(*network, described, planesOf(inputs), grid.size,
                   {std::llround(context.number(tile)), std::llround(context.number(halo))}, cpu);
    const std::string& last = context.choice(activation);
    for (const Processing& step :
         last == "model" ? described.after : std::vector{Processing{last}}) {
        process(step, planesOf(outputs));
    }
    Image image{.geometry = grid, .content = Content::Heat, .emphasis = Emphasis::Faint};
    for (const Buffer& buffer : outputs) {
        image.channels.push_back(std::make_shared<Channel>(buffer, PixelType::Float32));
        image.channelNames.push_back(fmt::format("Output {}", image.channelNames.size()));
    }
    return image;
}

Image classesOf(const Image& output, const Device& cpu) {
    std::vector<const float*> channels;
    channels.reserve(output.channels.size());
    for (const ChannelPtr& channel : output.channels) {
        channels.push_back(static_cast<const float*>(channel->pixels(cpu).data));
    }
    ImageDraft<std::uint16_t> labels(cpu, output.geometry);
    for (Index i = 0; i < voxelCount(output.geometry.size); ++i) {
        const auto largest =
            std::ranges::max_element(channels, {}, [i](const float* own) { return own[i]; });
        labels.data()[i] =
            static_cast<std::uint16_t>(channels.size() > 1     ? largest - channels.begin()
                                       : channels[0][i] > 0.5F ? 1
                                                               : 0);
    }
    return std::move(labels).finish(Content::Labels);
}

Values run(Context& context) {
    loadedIn(context);
    const std::string stage =
        fmt::format("output {} {} {} {} {}", context.model ? context.model->checksum() : "",
                    context.choice(normalise), context.choice(activation), context.number(tile),
                    context.number(halo));
    const Image output = std::get<Image>(
        context.remember(stage, [&] { return Values{predicted(context)}; }).front());
    return {output, context.flag(classes) ? classesOf(output, context.device.cpu()) : Value()};
}

} // namespace
} // namespace model_step

Operation modelOperation() {
    using namespace model_step;
    return {
        .id = "model",
        .label = "Model",
        .help =
            "Runs your own neural network, from an ONNX file or a bioimage.io package, on the CPU.",
        .inputs = {{"image", "Image", Kind::Channels}},
        .outputs = {{"output", "Model output", Kind::Scalar},
                    {"classes", "Model classes", Kind::Labels}},
        .params = {normalise, activation, classes, tile, halo},
        .run = model_step::run,
        .model = ModelSpec{.noun = "network",
                           .check = descriptionOf,
                           .read = readNetwork,
                           .files = "ONNX and bioimage.io (*.onnx *.zip *.yaml)",
                           .isRequired = true}};
}

} // namespace voxcaliper
