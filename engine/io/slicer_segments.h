#pragma once

#include "engine/io/image_file.h"

/// The key-value pairs that make a NRRD file a 3D Slicer segmentation.
namespace voxcaliper::io {

/// False only where `applySlicerFields` does nothing.
bool mayBeSlicerFields(const std::map<std::string, std::string>& fields);

/// Leaves an image whose fields are not a segmentation's as it is. One that was cropped is put back
/// on the whole grid. An image with no channels gets the same grid.
void applySlicerFields(const std::map<std::string, std::string>& fields,
                       const std::optional<Geometry>& reference, Loaded& loaded);

std::map<std::string, std::string> slicerFieldsOf(const Image& labels, const Device& device);

} // namespace voxcaliper::io
