#pragma once

#include "engine/registration/transform.h"

#include <filesystem>

/// ITK's linear transforms, as 3D Slicer, ANTs and SimpleITK write them.
namespace voxcaliper::io {

/// Whether the ending is .tfm, .txt or .mat.
bool namesLinearTransform(const std::filesystem::path& path);

/// Throws Error, naming the file and the cause.
Affine readLinearTransform(const std::filesystem::path& path);

/// Throws what `writeTransform` would for the path's ending.
void checkHoldsTransform(const std::filesystem::path& path, const Transform& transform);

/// By its ending, as a linear transform or else as an image of displacements.
void writeTransform(const std::filesystem::path& path, const Transform& transform,
                    const Device& device = {});

} // namespace voxcaliper::io
