#pragma once

#include "engine/data/image.h"

/// Channels by their names.
namespace voxcaliper {

/// The file's name for it, or else one that says what it is.
std::string channelName(const Image& image, int channel);

/// What a step stores to choose it: the file's name for it, which holds in files with another order
/// of channels, or else its number.
std::string channelChoice(const Image& image, int channel);

/// By its name or its number. Throws Error, listing the channels, where there is none.
int channelChosenBy(const Image& image, const std::string& choice, const std::string& imageName);

} // namespace voxcaliper
