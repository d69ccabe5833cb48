#include "ui/views/scene.h"

#include <ranges>

namespace voxcaliper::ui {

namespace {

SceneLayer sceneLayerOf(const Layer& layer, const Preview& preview, const Document& document,
                        bool showsOverlays) {
    const Image& image = layer.image;
    const LayerStyle& style = layer.styleIn(document);
    const bool isNamed = image.content == Content::Measure && !image.channelNames.empty();
    // A file's name may be a patient's, and the views end up in screenshots.
    SceneLayer own{.ref = layer.ref,
                   .name = namesSource(layer.origin) ? ""
                           : isNamed                 ? image.channelNames.front()
                                                     : layer.name,
                   .valueUnit = image.valueUnit,
                   .content = image.content,
                   .geometry = image.geometry,
                   .style = style,
                   .window = layer.windowIn(style),
                   .usualWindow = layer.windowIn(layer.defaultStyle),
                   .valueScale = layer.texels.front()->type() == PixelType::UInt8 ? 255.0F : 1.0F,
                   .values = image.channels.front(),
                   .emphasis = image.emphasis,
                   .segmentation = image.segmentation,
                   .mesh = style.volumePreset == surfacePreset && layer.mayBeSurface(style)
                               ? layer.mesh
                               : std::nullopt,
                   .channelName = layer.channelName};
    const double scale = unitRatio(own.geometry, preview.layers.front().image.geometry);
    own.geometry.spacing = own.geometry.spacing * scale;
    own.geometry.origin = own.geometry.origin * scale;
    own.style.volumePreset = preview.volumePresetOf(layer, document, showsOverlays);
    own.palette = std::make_shared<const Palette>(
        style.isLabels ? paletteOfLabels(style, image.segmentation.get())
                       : paletteOfValues(own.style, own.window, own.isMeasurement()));
    if (layer.isReduced()) {
        std::ranges::copy(image.channels | std::views::take(layer.texels.size()),
                          std::back_inserter(own.wholeChannels));
    }
    return own;
}

} // namespace

bool Scene::isDrawn(const SceneLayer& layer) const {
    return std::ranges::count(undrawn, layer.ref) == 0;
}

const SceneLayer* Scene::legendLayer() const {
    for (const SceneLayer& layer : layers | std::views::reverse) {
        if (layer.map) {
            return layer.map.get();
        }
        if (isDrawn(layer) && !layer.style.isLabels && !layer.style.isAdditive &&
            layer.content != Content::Colour &&
            ((layer.style.colourMap != "Grey" && layer.style.colourMap != "Inverted grey") ||
             layer.content == Content::Distance)) {
            return &layer;
        }
    }
    return nullptr;
}

std::optional<Bounds> Scene::surfaceBounds() const {
    std::optional<Bounds> all;
    for (const SceneLayer& layer : layers) {
        std::optional<Bounds> own;
        for (const auto& [label, low, high] :
             layer.mesh ? layer.mesh->parts() : std::span<const kernels::MeshPart>()) {
            if (!layer.style.isLabels || layer.isShown(label)) {
                const Bounds part =
                    boundsAround({low[0], low[1], low[2]}, {high[0], high[1], high[2]});
                own = part.with(own.value_or(part));
            }
        }
        if (own) {
            const Bounds placed = boundsIn(*own, layer.geometry, grid);
            all = placed.with(all.value_or(placed));
        }
    }
    return all && viewing.crop ? viewing.crop->clipped(*all) : all;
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
        SceneLayer own = sceneLayerOf(layer, preview, document, showsOverlays);
        const Layer* map = preview.findLayer(style.colouredBy);
        if (own.mesh &&
            (map != nullptr && !map->texels.empty() && map->image.geometry.isVolume())) {
            own.map =
                std::make_shared<const SceneLayer>(sceneLayerOf(*map, preview, document, true));
        }
        layers.push_back(std::move(own));
    }
    return layers;
}

std::string nameInComparison(const SceneLayer& layer) {
    return !layer.channelName.empty() ? layer.channelName
           : !layer.name.empty()      ? layer.name
           : layer.ref == mainRole    ? "Main image"
                                      : "Second image";
}

bool markSecondScan(std::vector<SceneLayer>& layers, Layout layout) {
    const auto others = std::ranges::stable_partition(layers, &SceneLayer::isScan).begin();
    if (others - layers.begin() < 2) {
        return false;
    }
    SceneLayer& second = others[-1];
    second.isSecondScan = true;
    second.style.opacity = 1;
    // Like values then look alike, also after the first one's contrast has been changed.
    if (const SceneLayer& first = others[-2];
        second.usualWindow == first.usualWindow && !second.style.window) {
        second.window = first.window;
        second.palette =
            std::make_shared<const Palette>(paletteOfValues(second.style, second.window, false));
    }
    const auto tint = [](SceneLayer& layer, const char* colourMap) {
        layer.style.colourMap = colourMap;
        layer.content = Content::Intensity;
        layer.palette =
            std::make_shared<const Palette>(paletteOfValues(layer.style, layer.window, false));
    };
    if (layout == Layout::TwoColours) {
        // Together they are grey.
        others[-2].style.isAdditive = second.style.isAdditive = true;
        others[-2].channelName = nameInComparison(others[-2]);
        second.channelName = nameInComparison(second);
        tint(others[-2], "Magenta");
        tint(second, "Green");
    } else if (second.style.colourMap == "Inferno" && second.content != Content::Colour) {
        // Its own colours are there to tell it from the scan beneath, which it no longer covers.
        tint(second, "Grey");
    }
    return true;
}

std::array<Vec3, 8> cornersOf(const Bounds& box, const Geometry& grid) {
    std::array<Vec3, 8> corners{};
    for (int bits = 0; bits < 8; ++bits) {
        corners.at(bits) = grid.positionOf(box.corner(bits));
    }
    return corners;
}

Bounds boundsIn(const Bounds& box, const Geometry& from, const Geometry& to) {
    Bounds around{{infinity, infinity, infinity}, {-infinity, -infinity, -infinity}};
    for (const Vec3& corner : cornersOf(box, from)) {
        around = around.with({to.indexOf(corner), to.indexOf(corner)});
    }
    return around;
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
