#include "engine/ops/classify/classifier.h"

#include "engine/ops/finding/contrast.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <numeric>

namespace voxcaliper {

namespace {

constexpr const char* classifierFormat = "voxcaliper classifier 1";

} // namespace

int channelsToClassify(const Image& image) {
    const int channels = static_cast<int>(image.channels.size()) - (image.hasAlpha ? 1 : 0);
    if (channels > kernels::mostFeatureChannels) {
        throw Error(
            fmt::format("The image has {} channels, and Classify takes up to {}. Choose one "
                        "under Channel in the step (--channel).",
                        channels, kernels::mostFeatureChannels));
    }
    return channels;
}

ImageKind ImageKind::of(const Device& device, const Image& image) {
    const Geometry& grid = image.geometry;
    ImageKind kind{channelsToClassify(image), grid.isVolume(),
                   isInteger(image.type()) ? static_cast<int>(8 * bytesPerPixel(image.type())) : 0,
                   grid.finestSpacing() * millimetresPer(grid.unit).value_or(0)};
    for (int channel = 0; channel < kind.channels && image.valueUnit.empty(); ++channel) {
        const auto at = percentilesOf(device, {image.channels[channel]}, {0.02, 0.5, 0.98});
        kind.tones.push_back({at[0], at[1], at[2]});
    }
    return kind;
}

std::array<float, kernels::mostFeatureChannels>
ImageKind::offsetsFrom(const ImageKind& other) const {
    std::array<float, kernels::mostFeatureChannels> offsets{};
    for (std::size_t channel = 0; channel < std::min(tones.size(), other.tones.size()); ++channel) {
        const auto [least, most] = std::ranges::minmax(tones[channel] - other.tones[channel]);
        // Only the shift that all tones share is sure. The better they agree, the more their
        // middle is trusted.
        const double sure = std::clamp(0.0, least, most);
        const double trust =
            most > least ? std::clamp(std::abs(sure) / (most - least) - 1, 0.0, 1.0) : 0;
        offsets.at(channel) =
            static_cast<float>(std::lerp(sure, std::midpoint(least, most), trust));
    }
    return offsets;
}

bool ImageKind::suits(const ImageKind& other) const {
    return channels == other.channels && isVolume == other.isVolume &&
           (bits == 8) == (other.bits == 8);
}

std::string ImageKind::inWords() const {
    return fmt::format("{} {} of {} channel{}",
                       bits == 0 ? "a floating-point"
                                 : fmt::format("{} {}-bit", bits == 8 ? "an" : "a", bits),
                       isVolume ? "volume" : "2D image", channels, channels == 1 ? "" : "s");
}

Classifier Classifier::of(const Model& model) {
    if (model.format() != classifierFormat) {
        throw Error(fmt::format("It is a \"{}\" model, and Classify reads \"{}\".", model.format(),
                                classifierFormat));
    }
    Classifier made;
    try {
        const auto about = nlohmann::json::parse(model.text("about"));
        made.names = about.at("classes");
        made.images = {about.at("channels"), about.at("volume"), about.at("bits"),
                       about.at("voxel_mm"), about.at("tones")};
    } catch (const nlohmann::json::exception&) {
        throw Error("Its description is not valid.");
    }
    const auto thresholds = model.array<float>("thresholds");
    const auto links = model.array<std::int32_t>("links");
    const int channels = std::clamp(made.images.channels, 0, kernels::mostFeatureChannels);
    made.forest = {kernels::featureCount(channels, made.images.isVolume),
                   static_cast<int>(made.names.size()), model.array<std::int32_t>("roots")};
    std::ranges::transform(thresholds, links, std::back_inserter(made.forest.nodes),
                           [](float threshold, std::int32_t link) {
                               return kernels::TreeNode{threshold,
                                                        static_cast<std::uint32_t>(link)};
                           });
    kernels::checkForest(made.forest);
    return made;
}

Model Classifier::stored() const {
    const nlohmann::json about{{"classes", names},           {"channels", images.channels},
                               {"volume", images.isVolume},  {"bits", images.bits},
                               {"voxel_mm", images.voxelMm}, {"tones", images.tones}};
    std::vector<float> thresholds;
    std::vector<std::int32_t> links;
    for (const kernels::TreeNode& node : forest.nodes) {
        thresholds.push_back(node.threshold);
        links.push_back(static_cast<std::int32_t>(node.packed));
    }
    return {classifierFormat,
            {{"about", about.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)}},
            {{"roots", Model::arrayOf(forest.roots)},
             {"thresholds", Model::arrayOf(thresholds)},
             {"links", Model::arrayOf(links)}}};
}

} // namespace voxcaliper
