#pragma once

#include "engine/data/image.h"
#include "kernels/stars/stars.h"

/// The network sees nuclei as bright, and about as bright in every image.
namespace voxcaliper {

/// Red, green and blue, or else the first channel.
std::vector<ChannelPtr> coloursOf(const Image& image);

bool hasDarkNuclei(const Device& device, const Image& image);

/// Pink, as eosin makes it. The stained pictures that the built-in network learnt from are nearly
/// all blue or violet.
bool isRichInEosin(const Device& device, const Image& image);

struct Stretch {
    /// Of fluorescence in a colour picture.
    int channel = 0;
    double zero = 0;
    /// 0 for a flat image.
    double gain = 0;
    bool isDark = false;
};

Stretch stretchOfNuclei(const Device& device, const Image& image, bool isDark);

kernels::StarImage starImageOf(const Device& device, const Image& image, const Stretch& stretch);

} // namespace voxcaliper
