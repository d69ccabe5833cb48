#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// Each further channel of a source is a layer of its own, named ROLE#CHANNEL.
constexpr char channelMark = '#';

/// In place of a preset, labels and maps may be drawn in 3D as a smooth surface, and an image by
/// the preset that suits what else is on show.
constexpr std::string_view surfacePreset = "Surface";
constexpr std::string_view automaticPreset = "Automatic";

/// How one label differs from the others of its layer.
struct SegmentLook {
    double label = 0;
    bool isVisible = true;
    /// In 3D.
    double opacity = 1;

    bool operator==(const SegmentLook&) const = default;
};

/// A value's colour and opacity in 3D. Between two points both change evenly.
struct TransferPoint {
    double value = 0;
    double opacity = 0;
    Rgb colour{};

    bool operator==(const TransferPoint&) const = default;
};

/// How a layer is drawn. Changing it needs no computation.
struct LayerStyle {
    bool isVisible = true;
    double opacity = 1;
    /// Names an entry of resources/colour_maps.json, or is the "#rrggbb" that black rises to.
    std::string colourMap = "Grey";
    /// Names an entry of resources/volume_presets.json; empty keeps the layer out of the 3D view.
    std::string volumePreset = "Solid";
    /// The values at the ends of the colour map; automatic when absent.
    std::optional<ValueRange> window;
    bool isInterpolated = true;
    /// Whether its light adds to what lies below, instead of covering it.
    bool isAdditive = false;
    /// Whether each whole number is a region with a colour of its own.
    bool isLabels = false;
    bool isOutlined = false;
    bool hasIsoLines = false;
    /// The distance between iso-lines; automatic when absent.
    std::optional<double> isoInterval;

    bool hasSmoothOutlines = false;
    double surfaceOpacity = 1;
    /// The layer whose values colour the surface; empty for its own colours.
    std::string colouredBy;
    std::vector<SegmentLook> segments;
    /// The user's own, by rising value; empty for that of the preset.
    std::vector<TransferPoint> transfer;

    bool operator==(const LayerStyle&) const = default;

    SegmentLook lookOf(double label) const;
    void setLook(const SegmentLook& look);
};

/// A lone source is a main one that no step measures.
enum class LayerRole { LoneSource, MainSource, OtherSource, Intermediate, Result };

/// `channel` is given for one of several channels that are shown together.
LayerStyle defaultStyle(const Image& image, const Summary* summary, LayerRole role,
                        std::optional<int> channel = {});

/// The file's window, else the full range of a measurement, else percentiles 0.1 to 99.9 of
/// what is not a CT's padding.
ValueRange automaticWindow(const Image& image, const Summary& summary);

/// Whether the values are Hounsfield units: the file says so, or they lie as those of a CT do.
bool looksLikeCt(const Image& image, const Summary& summary);

/// What a layer opens with: the soft-tissue window for a CT of a body whose file has no window, and
/// otherwise the automatic one.
ValueRange firstWindow(const Image& image, const Summary& summary);

constexpr ValueRange softTissueWindow{-160, 240};

double automaticIsoInterval(const ValueRange& window);

} // namespace voxcaliper
