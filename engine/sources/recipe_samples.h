#pragma once

#include "engine/data/image.h"

/// The phantoms that show off the recipes. They take the CPU.
namespace voxcaliper {

Image neuronSample(const Device& cpu);
Image fociSample(const Device& cpu);
Image trabeculaSample(const Device& cpu);
/// Throws Error for a time point that it does not have.
Image crawlSample(const Device& cpu, int time);

} // namespace voxcaliper
