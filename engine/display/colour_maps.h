#pragma once

#include "engine/data/segmentation.h"

namespace voxcaliper {

/// Colours at even steps.
struct ColourMap {
    std::string name;
    std::vector<Rgb> stops;

    bool operator==(const ColourMap&) const = default;

    Rgb at(double share) const;
};

/// Those of resources/colour_maps.json.
const std::vector<ColourMap>& colourMaps();

/// One of those, or for "#rrggbb" from black to that. The first one, for an unknown name.
ColourMap colourMapNamed(const std::string& name);

/// From "#rrggbb".
Rgb colourOfHex(const std::string& text);

} // namespace voxcaliper
