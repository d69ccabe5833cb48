#pragma once

#include "kernels/runtime/value_range.h"

#include <QColor>

#include <optional>
#include <string>
#include <vector>

namespace voxcaliper::ui {

/// Colours at even steps.
struct ColourMap {
    std::string name;
    std::vector<QColor> stops;

    QColor at(double share) const;
};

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

const std::vector<ColourMap>& colourMaps();
const std::vector<VolumePreset>& volumePresets();

/// The first one, for an unknown name.
const ColourMap& colourMapNamed(const std::string& name);
const VolumePreset& volumePresetNamed(const std::string& name);

} // namespace voxcaliper::ui
