#pragma once

#include "engine/data/image.h"

namespace voxcaliper {

/// A phantom that the program generates, the same on every run.
struct Sample {
    std::string id;
    std::string label;
    std::string description;
    /// Takes the CPU.
    Image (*generate)(const Device&);
    /// Another that opens with it, as a layer; empty for none.
    std::string companion;
    /// COCO results and instances for it, as the image with id 1; null for none.
    std::pair<std::string, std::string> (*detections)() = nullptr;
    /// In place of `generate`, for a time lapse.
    Image (*generateAt)(const Device&, int time) = nullptr;
};

/// Throws Error for an unknown id.
const Sample& sampleNamed(std::string_view id);

} // namespace voxcaliper
