#pragma once

#include "engine/display/cameras.h"
#include "engine/display/glimpse.h"
#include "engine/display/planes.h"
#include "engine/display/preview.h"
#include "ui/views/palette.h"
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
    /// With no automatic preset.
    LayerStyle style;
    ValueRange window;
    /// Before the user changes it.
    ValueRange usualWindow;
    /// What a texture's 1 stands for.
    float valueScale;
    /// That of the selected object, where this layer has it; otherwise 0.
    double selectedLabel = 0;
    ChannelPtr values;
    Emphasis emphasis;
    /// May be null.
    std::shared_ptr<const Segmentation> segmentation;
    /// Where the textures are reduced, the channels that slices take their patches from.
    std::vector<ChannelPtr> wholeChannels;
    std::shared_ptr<const Palette> palette;
    /// Where it is drawn as a surface, and the layer whose values colour that, or null.
    std::optional<LayerMesh> mesh;
    std::shared_ptr<const SceneLayer> map;
    std::string channelName;
    /// Whether it is the one that a layout compares with the other scans.
    bool isSecondScan = false;

    /// An image, as against what was found in one.
    bool isScan() const {
        return !style.isLabels && (content == Content::Intensity || content == Content::Colour);
    }
    bool isIn3d() const { return geometry.isVolume() && !style.volumePreset.empty(); }
    bool isMeasurement() const {
        return !style.isLabels && (content == Content::Distance || content == Content::Measure ||
                                   content == Content::Clearance);
    }
    bool isShown(double label) const { return palette->ofLabel(label)[3] >= 0; }
    /// Whether it is lines with no colours of their own.
    bool isPlainMesh() const { return emphasis == Emphasis::Mesh && !segmentation; }
    /// Whether slices show a line around each label.
    bool hasOutlines() const {
        return style.isLabels && (style.isOutlined || emphasis == Emphasis::Bordered) &&
               !values->chunks();
    }
};

/// A visible layer's shapes, or their companions.
struct SceneShapes {
    ShapesPtr shapes;
    double opacity = 1;
    /// Rising.
    std::vector<std::size_t> selected;
};

/// What the views' pictures show; each frame has a copy. Positions are the main image's.
struct Subject {
    /// Null while nothing is open.
    std::shared_ptr<const Preview> preview;
    /// Null unless the slices are ahead of that.
    std::shared_ptr<const Glimpse> glimpse;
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
    Viewing viewing;
};

/// That, and what is annotated over it.
struct Scene : Subject {
    /// Null while there is none.
    const SliceUser* user = nullptr;
    Vec3 crosshair{};
    bool showsCrosshair = true;
    bool isDrawnInSoftware = false;

    Normals normals() const { return viewing.normals.value_or(uprightNormals(grid)); }
    /// Of the surfaces on show, within the crop box, in voxels; nothing where there is none.
    std::optional<Bounds> surfaceBounds() const;

    bool isDrawn(const SceneLayer& layer) const;
    /// The layer that the colour bar explains; null when none needs one.
    const SceneLayer* legendLayer() const;
};

std::vector<SceneLayer> sceneLayers(const Preview& preview, const Document& document,
                                    bool showsOverlays, const std::vector<Ref>& withheld);
/// It does not give away the name of a file.
std::string nameInComparison(const SceneLayer& layer);
/// Makes the topmost of several scans opaque, and puts it straight over the others. Returns whether
/// there is one.
bool markSecondScan(std::vector<SceneLayer>& layers, Layout layout);
/// The box in one grid's voxels around a box in another's.
Bounds boundsIn(const Bounds& box, const Geometry& from, const Geometry& to);
std::array<Vec3, 8> cornersOf(const Bounds& box, const Geometry& grid);
std::vector<SceneShapes> sceneShapes(const Preview& preview, const Document& document);

} // namespace voxcaliper::ui
