#pragma once

#include "engine/data/layer_style.h"
#include "engine/display/colour_maps.h"
#include "kernels/runtime/value_range.h"

#include <optional>
#include <string>
#include <vector>

namespace voxcaliper::ui {

/// How dense each value is in the 3D view.
struct VolumePreset {
    /// With no stops it takes the layer's colour map.
    ColourMap colours;
    /// At even steps.
    std::vector<double> opacities;
    /// When absent it spans the layer's window.
    std::optional<ValueRange> range;

    /// Whether each ray shows the highest value that it meets.
    bool isProjection = false;
};

const std::vector<VolumePreset>& volumePresets();

/// The first one, for an unknown name.
const VolumePreset& volumePresetNamed(const std::string& name);

/// The user's own, or else that of the style's preset over this display range.
std::vector<TransferPoint> transferOf(const LayerStyle& style, const ValueRange& window);
/// Beyond the ends it is that of the end.
TransferPoint transferAt(const std::vector<TransferPoint>& points, double value);

} // namespace voxcaliper::ui
