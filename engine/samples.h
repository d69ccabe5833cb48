#pragma once

#include "engine/image.h"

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
};

/// Throws Error for an unknown id.
const Sample& sampleNamed(std::string_view id);

} // namespace voxcaliper
