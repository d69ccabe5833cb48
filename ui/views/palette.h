#pragma once

#include "engine/data/layer_style.h"

namespace voxcaliper::ui {

/// A layer's colours, as rows of a texture.
///
/// Values have two rows: for the slices over the display range, and for the 3D view over
/// `volumeRange`. Labels repeat the first row, but those that any further rows list take their
/// colours from there. A label's opacity is that in 3D, and negative where it is hidden.
struct Palette {
    static constexpr int columns = labelColourCount;
    using Texel = std::array<float, 4>;

    std::vector<Texel> texels;
    ValueRange volumeRange{0, 1};
    bool isProjection = false;

    int rows() const { return static_cast<int>(texels.size()) / columns; }
    const Texel& ofLabel(double label) const;
    double volumeOpacityAt(double value) const;
};

/// `segmentation` may be null.
Palette paletteOfLabels(const LayerStyle& style, const Segmentation* segmentation);
/// A measurement keeps the colours of its colour bar, whatever its preset.
Palette paletteOfValues(const LayerStyle& style, const ValueRange& window, bool isMeasurement);

} // namespace voxcaliper::ui
