#include "ui/views/scene.h"

#include <ranges>

namespace voxcaliper::ui {

bool Scene::isDrawn(const SceneLayer& layer) const {
    return std::ranges::count(undrawn, layer.ref) == 0;
}

const SceneLayer* Scene::legendLayer() const {
    for (const SceneLayer& layer : layers | std::views::reverse) {
        if (isDrawn(layer) && !layer.style.isLabels && !layer.style.isAdditive &&
            layer.content != Content::Colour &&
            ((layer.style.colourMap != "Grey" && layer.style.colourMap != "Inverted grey") ||
             layer.content == Content::Distance)) {
            return &layer;
        }
    }
    return nullptr;
}

std::vector<SceneLayer> sceneLayers(const Preview& preview, const Document& document,
                                    bool showsOverlays, const std::vector<Ref>& withheld) {
    std::vector<SceneLayer> layers;
    for (const Layer& layer : preview.layers) {
        const LayerStyle& style = layer.styleIn(document);
        if (!style.isVisible || layer.texels.empty() ||
            (!showsOverlays && layer.origin != mainRole) ||
            std::ranges::count(withheld, layer.origin) > 0) {
            continue;
        }
        Geometry geometry = layer.image.geometry;
        const double scale = unitRatio(geometry, preview.layers.front().image.geometry);
        geometry.spacing = geometry.spacing * scale;
        geometry.origin = geometry.origin * scale;
        // A file's name may be a patient's, and the views end up in screenshots.
        const std::vector<std::string>& quantity = layer.image.channelNames;
        const bool isNamed = layer.image.content == Content::Measure && !quantity.empty();
        const std::string name = isNamed ? quantity.front() : layer.name;
        layers.push_back({layer.ref, namesSource(layer.origin) ? "" : name, layer.image.valueUnit,
                          layer.image.content, geometry, style, layer.windowIn(style),
                          layer.texels.front()->type() == PixelType::UInt8 ? 255.0F : 1.0F, 0,
                          layer.image.channels.front(), layer.image.emphasis,
                          namesSource(layer.origin) ? nullptr : layer.image.segmentation});
        if (layer.isReduced()) {
            std::ranges::copy(layer.image.channels | std::views::take(layer.texels.size()),
                              std::back_inserter(layers.back().wholeChannels));
        }
    }
    return layers;
}

std::vector<SceneShapes> sceneShapes(const Preview& preview, const Document& document) {
    std::vector<SceneShapes> all;
    for (const Layer& layer : preview.layers) {
        if (layer.shapes && layer.isShownIn(document)) {
            const double opacity = layer.styleIn(document).opacity;
            for (const ShapesPtr& companion : layer.shapes->companions) {
                all.push_back({companion, opacity});
            }
            all.push_back({layer.shapes, opacity});
        }
    }
    return all;
}

} // namespace voxcaliper::ui
