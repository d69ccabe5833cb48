#include "engine/ops/finding/nuclei_stretch.h"

#include "engine/ops/finding/contrast.h"

namespace voxcaliper {

namespace {

/// From the 1st to the 99.8th percentile, or further where a few nuclei are all that is bright.
Stretch stretchOf(const Device& device, const std::vector<ChannelPtr>& channels, bool isDark) {
    std::vector<double> at =
        percentilesOf(device, channels,
                      isDark ? std::vector{0.0001, 0.002, 0.99} : std::vector{0.01, 0.998, 0.9999});
    if (isDark) {
        std::ranges::reverse(at);
    }
    const double span = std::max(std::abs(at[1] - at[0]), std::abs(at[2] - at[0]) / 2.5);
    return {0, at[0], span > 1e-6 * std::abs(at[0]) ? (isDark ? -1 : 1) / span : 0, isDark};
}

/// By convention nuclei are blue, unless that channel is nearly empty.
Stretch stretchOfBright(const Device& device, const std::vector<ChannelPtr>& colours) {
    Stretch best;
    double widest = 0;
    for (int channel = 0; channel < std::ssize(colours); ++channel) {
        const Stretch own = stretchOf(device, {colours[channel]}, false);
        if (const double span = own.gain > 0 ? (channel == 2 ? 4 : 1) / own.gain : 0;
            span > widest) {
            widest = span;
            best = {channel, own.zero, own.gain};
        }
    }
    return best;
}

} // namespace

std::vector<ChannelPtr> coloursOf(const Image& image) {
    const std::ptrdiff_t count = image.content == Content::Colour ? 3 : 1;
    return {image.channels.begin(), image.channels.begin() + count};
}

// Stained tissue may fill the picture, but even then its middle tone is far from black.
bool hasDarkNuclei(const Device& device, const Image& image) {
    const std::vector<ChannelPtr> colours = coloursOf(image);
    const auto meanOf = [&](int i) { return colours.at(i)->statistics(device).mean(); };
    if (colours.size() == 1 || (meanOf(0) == meanOf(1) && meanOf(1) == meanOf(2))) {
        return isDarkOnBright(device, colours[0]);
    }
    const std::vector<double> tones = percentilesOf(device, colours, {0.5, 0.998});
    return tones[0] > 0.35 * tones[1];
}

bool isRichInEosin(const Device& device, const Image& image) {
    const auto meanOf = [&](int i) { return image.channels[i]->statistics(device).mean(); };
    // From the glass, whose own tint does not count.
    const auto takenFrom = [&](int i) {
        return 1 - meanOf(i) / percentilesOf(device, {image.channels[i]}, {0.5, 0.99})[1];
    };
    return image.content == Content::Colour && meanOf(0) >= meanOf(2) &&
           takenFrom(1) > std::max(takenFrom(0), takenFrom(2));
}

Stretch stretchOfNuclei(const Device& device, const Image& image, bool isDark) {
    return isDark ? stretchOf(device, coloursOf(image), true)
                  : stretchOfBright(device, coloursOf(image));
}

kernels::StarImage starImageOf(const Device& device, const Image& image, const Stretch& stretch) {
    const std::vector<ChannelPtr> colours = coloursOf(image);
    kernels::StarImage made{.isStained = stretch.isDark,
                            .size = image.geometry.size,
                            .zero = static_cast<float>(stretch.zero),
                            .gain = static_cast<float>(stretch.gain)};
    // Grey counts as all three.
    for (std::size_t plane = 0; plane < 3; ++plane) {
        made.planes[plane] =
            colours[made.isStained ? plane % colours.size() : stretch.channel]->pixels(device);
    }
    return made;
}

} // namespace voxcaliper
