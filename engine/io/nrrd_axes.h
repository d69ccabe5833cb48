#pragma once

#include "engine/io/stored_array.h"

#include "engine/io/nrrd_library.h"

namespace voxcaliper::io {

/// Tells space from time and channels, adds each axis to `array`, and returns the grid, which may
/// be sheared. `defaultUnit` is for a header that names none.
Geometry describeNrrdAxes(const Nrrd& nrrd, const std::string& defaultUnit, StoredArray& array);

} // namespace voxcaliper::io
