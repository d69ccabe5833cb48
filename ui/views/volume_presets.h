#pragma once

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

    double opacityAt(double share) const;
};

const std::vector<VolumePreset>& volumePresets();

/// The first one, for an unknown name.
const VolumePreset& volumePresetNamed(const std::string& name);

} // namespace voxcaliper::ui
