#pragma once

#include "kernels/labels/labels.h"

namespace voxcaliper::kernels {

Label labelComponentsOnCpu(const Device& device, const std::uint8_t* mask, const Size3& size,
                           Connectivity connectivity, bool ofBackground, Label* labels);

} // namespace voxcaliper::kernels
