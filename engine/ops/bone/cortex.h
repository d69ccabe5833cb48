#pragma once

#include "engine/ops/common.h"

namespace voxcaliper {

/// The two parts of a whole bone.
struct Compartments {
    /// With its pores.
    Image cortex;
    /// The trabeculae and their marrow.
    Image inside;
};

/// After Buie et al. (2007). Holes up to `pore` wide belong to the cortex, and struts up to `strut`
/// thick are trabeculae. The marrow may be open at the two ends of one axis. Throws Error where no
/// cortex closes around any.
Compartments compartmentsOf(const Device& device, const Image& bone, double pore, double strut);

} // namespace voxcaliper
