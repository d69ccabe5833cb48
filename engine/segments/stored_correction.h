#pragma once

#include "engine/annotations/shape.h"
#include "engine/data/segmentation.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

/// What an edit's data says.
struct Correction {
    struct Drawn {
        Segment segment;
        Slices voxels;
    };

    /// What was taken out of the step's result.
    Slices removed;
    std::vector<Drawn> drawn;
};

/// As JSON, with each slice as COCO's string of counts.
std::string formatCorrection(const Correction& correction, const Size3& size);
/// Throws Error for text that is damaged, or is of another size.
Correction parseCorrection(const std::string& text, const Size3& size);

Error otherVoxelsError();

} // namespace voxcaliper
