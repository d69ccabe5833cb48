#pragma once

#include "engine/annotations/strokes.h"
#include "engine/cameras.h"
#include "engine/planes.h"
#include "engine/preview.h"
#include "engine/tuning/examples.h"

namespace voxcaliper::ui {

class SliceView;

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

/// What labelling draws over the picture.
struct Painting {
    Shape selected;
    Shape selectedVoxels;
    bool showsVertices = false;
    /// The gesture's view and slice, and what it has covered or outlined so far.
    const SliceView* view = nullptr;
    Section section{};
    Shape stroke;
    Polygon draft;
    bool erases = false;
    Rgb colour{};
    /// 0 for no brush.
    double brushRadius = 0;
    std::pair<const SliceView*, Vec3> pointer;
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
    /// Null while none are on show.
    ObjectsPtr objects;
    double objectOpacity = 1;
    std::optional<std::size_t> selected;
    /// Whether to show the selection and the objects that are left out, as a figure does not.
    bool showsAids = true;
};

/// That, and what is annotated over it.
struct Scene : Subject {
    /// What a gesture in one view has drawn so far: a ball, or else a line through positions.
    struct Draft {
        SliceView* view = nullptr;
        std::optional<Ball> ball;
        std::vector<Vec3> outline;
    };

    std::vector<Ruler> rulers;
    Marks marks;
    /// Null while none are on show.
    DetectionSetPtr detections;
    std::vector<ShownBox> boxes;
    Examples examples;
    Draft draft;
    Painting painting;
    /// What a tool asks for next, and the sources and outputs that it keeps out of the way.
    std::string prompt;
    std::vector<Ref> withheld;
    Vec3 crosshair{};
    bool showsCrosshair = true;

    bool isDrawn(const SceneLayer& layer) const;
    /// The layer that the colour bar explains; null when none needs one.
    const SceneLayer* legendLayer() const;
};

std::vector<SceneLayer> sceneLayers(const Preview& preview, const Document& document,
                                    bool showsOverlays, const std::vector<Ref>& withheld);

} // namespace voxcaliper::ui
