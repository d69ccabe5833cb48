#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// The values below which these shares of the channels' finite values lie, to within a hundredth of
/// their span even beside hot pixels. The shares must rise. With no such values, all are 0.
std::vector<double> percentilesOf(const Device& device, const std::vector<ChannelPtr>& channels,
                                  const std::vector<double>& shares);

/// Whether the values reach much further below their median than above it.
bool isDarkOnBright(const Device& device, const ChannelPtr& channel);

} // namespace voxcaliper
