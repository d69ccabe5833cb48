#include "engine/preview.h"

#include "engine/evaluator.h"
#include "kernels/convert/convert.h"
#include "kernels/runtime/error.h"

#include <format>

namespace voxcaliper {

namespace {

Size3 sizeOnScreen(const Geometry& grid, const DisplayTarget& target) {
    const Index limit = grid.isVolume() ? target.longestVolumeAxis : target.longestImageAxis;
    return {std::min(grid.size[0], limit), std::min(grid.size[1], limit),
            std::min(grid.size[2], limit)};
}

Image convertForScreen(const Device& device, const Image& image, int channels, const Size3& size) {
    ImageDraft<float> texels(device, {.size = size}, channels);
    for (int channel = 0; channel < channels; ++channel) {
        const Pixels pixels = image.channels[channel]->pixels(device);
        if (size == image.geometry.size) {
            kernels::toFloat(device, pixels, texels.data(channel));
        } else {
            kernels::subsample(device, pixels, image.geometry.size, size, texels.data(channel));
        }
    }
    return std::move(texels).finish(image.content);
}

struct PreviewBuilder {
    const Document& document;
    const Device& device;
    const DisplayTarget& target;
    Evaluator& evaluator;
    Preview& preview;

    void addStep(const Step& step) const {
        StepReport& report = preview.steps[step.id];
        ResultPtr result;
        try {
            result = evaluator.run(step, document.currentItem);
        } catch (const Error& error) {
            report.error = error.what();
            return;
        }
        report.params = result->params;
        for (std::size_t i = 0; i < result->outputs.size(); ++i) {
            const Ref ref = step.output(step.operation->outputs[i]);
            if (const auto* numbers = std::get_if<Numbers>(&result->outputs[i])) {
                report.numbers = *numbers;
            } else if (std::holds_alternative<Image>(result->outputs[i])) {
                addLayer(ref, document.pipeline.isConsumed(ref) ? LayerRole::Intermediate
                                                                : LayerRole::Result);
            }
        }
    }

    void addLayer(const Ref& ref, LayerRole role) const {
        const Image image = evaluator.image(ref, document.currentItem);
        Layer layer{ref, document.nameOf(ref), image, defaultStyle(image, nullptr, role)};
        if (layer.styleIn(document).isVisible) {
            addTexels(layer);
            const ChannelPtr values = evaluator.scalar(ref, document.currentItem).channels.front();
            evaluator.tryOnDevice(device.share(1, 1), [&](const Device& chosen) {
                layer.summary = values->summary(chosen);
                for (const ChannelPtr& channel : layer.texels) {
                    channel->pixels(target.readsFromCard ? chosen : chosen.cpu());
                }
            });
            layer.defaultStyle = defaultStyle(image, layer.summary.get(), role);
        }
        preview.layers.push_back(std::move(layer));
    }

    void addTexels(Layer& layer) const {
        const Image& image = layer.image;
        const int channels = image.content == Content::Colour ? 3 : 1;
        const Size3 size = layer.texelSize = sizeOnScreen(image.geometry, target);
        const bool isReduced = size != image.geometry.size;
        if (isReduced) {
            preview.notices.push_back(std::format(
                "The display shows {} x {} x {} of the image's voxels; measurements use them all.",
                size[0], size[1], size[2]));
        }
        layer.texels = image.channels;
        if (isReduced || (image.type() != PixelType::UInt8 && image.type() != PixelType::Float32)) {
            const auto convert = [&](const Device& chosen, const Image& original) {
                return convertForScreen(chosen, original, channels, size);
            };
            const std::string form = std::format("texels{},{},{}", size[0], size[1], size[2]);
            layer.texels =
                evaluator.derive(layer.ref, document.currentItem, form, convert).channels;
        }
        layer.texels.resize(channels);
    }
};

} // namespace

const LayerStyle& Layer::styleIn(const Document& document) const {
    const auto found = document.styles.find(ref);
    return found == document.styles.end() ? defaultStyle : found->second;
}

ValueRange Layer::windowIn(const LayerStyle& style) const {
    return style.window.value_or(summary ? automaticWindow(image, *summary) : ValueRange{0, 1});
}

const Layer* Preview::findLayer(const Ref& ref) const {
    const auto found = std::ranges::find(layers, ref, &Layer::ref);
    return found == layers.end() ? nullptr : &*found;
}

std::string Preview::error() const {
    for (const Step& step : document.pipeline.steps()) {
        if (const std::string& error = steps.at(step.id).error; !error.empty()) {
            return error;
        }
    }
    return {};
}

Preview makePreview(const Document& document, Cache& cache, const Device& device,
                    const DisplayTarget& target) {
    Preview preview{.document = document};
    Evaluator evaluator(document, cache, device);
    const PreviewBuilder builder{document, device, target, evaluator, preview};
    const bool isLone = document.pipeline.steps().empty() && document.item().sources.size() == 1;
    const LayerRole mainLayerRole = isLone ? LayerRole::LoneSource : LayerRole::MainSource;
    for (const Source& source : document.item().sources) {
        builder.addLayer(source.role,
                         source.role == mainRole ? mainLayerRole : LayerRole::OtherSource);
    }
    for (const Step& step : document.pipeline.steps()) {
        builder.addStep(step);
    }
    // Each reduced layer says the same.
    preview.notices.erase(std::ranges::unique(preview.notices).begin(), preview.notices.end());
    std::ranges::copy(evaluator.notices(), std::back_inserter(preview.notices));
    preview.computeMs = evaluator.computeMs();
    preview.fellBackToCpu = evaluator.fellBackToCpu();
    preview.results = evaluator.touched();
    return preview;
}

} // namespace voxcaliper
