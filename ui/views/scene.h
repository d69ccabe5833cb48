#pragma once

#include "engine/display/cameras.h"
#include "engine/display/planes.h"
#include "engine/display/preview.h"
#include "ui/views/slice.h"

namespace voxcaliper::ui {

/// A visible layer as the views draw it.
struct SceneLayer {
    Ref ref;
    std::string name;
    std::string valueUnit;
    Content content;
    /// In the main image's unit.
    Geometry geometry;
    LayerStyle style;
    ValueRange window;
    /// What a texture's 1 stands for.
    float valueScale;
    /// That of the selected object, where this layer has it; otherwise 0.
    double selectedLabel = 0;
    ChannelPtr values;
    Emphasis emphasis;
    /// Of a step's labels, for a figure's key; may be null.
    std::shared_ptr<const Segmentation> segmentation;
    /// Where the textures are reduced, the channels that slices take their patches from.
    std::vector<ChannelPtr> wholeChannels;
};

/// A visible layer's shapes, or their companions.
struct SceneShapes {
    ShapesPtr shapes;
    double opacity = 1;
    std::optional<std::size_t> selected;
};

/// What the views' pictures show; each frame has a copy. Positions are the main image's.
struct Subject {
    /// Null while nothing is open.
    std::shared_ptr<const Preview> preview;
    /// Holds its textures, where they were uploaded ahead.
    std::shared_ptr<void> preloaded;
    /// Of the change behind it.
    std::chrono::steady_clock::time_point changedAt;
    Geometry grid;
    /// Bottom first.
    std::vector<SceneLayer> layers;
    /// The layers that the last frame had no texture for.
    std::vector<Ref> undrawn;
    /// Bottom first.
    std::vector<SceneShapes> shapes;
    /// Whether to show the selection and other aids, as a figure does not.
    bool showsAids = true;
};

/// That, and what is annotated over it.
struct Scene : Subject {
    /// Null while there is none.
    const SliceUser* user = nullptr;
    Vec3 crosshair{};
    bool showsCrosshair = true;

    bool isDrawn(const SceneLayer& layer) const;
    /// The layer that the colour bar explains; null when none needs one.
    const SceneLayer* legendLayer() const;
};

std::vector<SceneLayer> sceneLayers(const Preview& preview, const Document& document,
                                    bool showsOverlays, const std::vector<Ref>& withheld);
std::vector<SceneShapes> sceneShapes(const Preview& preview, const Document& document);

} // namespace voxcaliper::ui
