#include "ui/views/palette.h"

#include "ui/views/volume_presets.h"

#include <span>

namespace voxcaliper::ui {

namespace {

Palette::Texel texelOf(const Rgb& colour, double opacity) {
    return {static_cast<float>(colour[0]), static_cast<float>(colour[1]),
            static_cast<float>(colour[2]), static_cast<float>(opacity)};
}

std::size_t placeOfLabel(const Palette& palette, double label) {
    const auto place = static_cast<std::size_t>(std::clamp(label, 1.0, 1.0 * UINT32_MAX) - 1);
    return place + Palette::columns < palette.texels.size() ? place + Palette::columns
                                                            : place % Palette::columns;
}

} // namespace

const Palette::Texel& Palette::ofLabel(double label) const {
    return texels[placeOfLabel(*this, label)];
}

double Palette::volumeOpacityAt(double value) const {
    const double share = (value - volumeRange.low) / (volumeRange.high - volumeRange.low);
    return texels[columns + std::lround(std::fmin(std::fmax(share, 0), 1) * (columns - 1))][3];
}

Palette paletteOfLabels(const LayerStyle& style, const Segmentation* segmentation) {
    constexpr double mostListed = 1 << 18;
    const std::span segments =
        segmentation != nullptr ? std::span(segmentation->segments) : std::span<const Segment>();
    double highest = 0;
    for (const Segment& segment : segments) {
        highest = std::max(highest, static_cast<double>(segment.label));
    }
    for (const SegmentLook& look : style.segments) {
        highest = std::max(highest, look.label);
    }
    Palette palette;
    for (int label = 1; label <= Palette::columns; ++label) {
        palette.texels.push_back(texelOf(labelColour(label), style.surfaceOpacity));
    }
    const std::vector<Palette::Texel> usual = palette.texels;
    while (std::min(highest, mostListed) > Palette::columns * (palette.rows() - 1)) {
        palette.texels.insert(palette.texels.end(), usual.begin(), usual.end());
    }
    for (const Segment& segment : segments) {
        palette.texels[placeOfLabel(palette, static_cast<double>(segment.label))] =
            texelOf(segment.colour, segment.isHidden ? -1 : style.surfaceOpacity);
    }
    for (const SegmentLook& look : style.segments) {
        float& opacity = palette.texels[placeOfLabel(palette, look.label)][3];
        opacity = look.isVisible && opacity >= 0 ? opacity * static_cast<float>(look.opacity) : -1;
    }
    return palette;
}

Palette paletteOfValues(const LayerStyle& style, const ValueRange& window, bool isMeasurement) {
    LayerStyle own = style;
    if (isMeasurement && volumePresetNamed(style.volumePreset).range) {
        own.volumePreset.clear();
    }
    const ColourMap map = colourMapNamed(style.colourMap);
    const std::vector<TransferPoint> transfer = transferOf(own, window);
    Palette palette{std::vector<Palette::Texel>(2 * std::size_t{Palette::columns}),
                    {transfer.front().value, transfer.back().value},
                    !isMeasurement && volumePresetNamed(style.volumePreset).isProjection};
    for (int column = 0; column < Palette::columns; ++column) {
        const double share = column / (Palette::columns - 1.0);
        const TransferPoint point = transferAt(
            transfer, std::lerp(palette.volumeRange.low, palette.volumeRange.high, share));
        palette.texels[column] = texelOf(map.at(share), style.surfaceOpacity);
        palette.texels[Palette::columns + column] = texelOf(point.colour, point.opacity);
    }
    return palette;
}

} // namespace voxcaliper::ui
