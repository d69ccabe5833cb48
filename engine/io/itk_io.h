#pragma once

#include "engine/io/formats.h"
#include "engine/io/voxels.h"

#include <itkImageIOBase.h>

/// ITK's untyped readers, for use inside engine/io only.
namespace voxcaliper::io {

/// The key under which our MetaImage files carry their unit.
constexpr const char* unitKey = "spacing_unit";

/// Throws Error where the header cannot be read or is past a limit. A palette is not looked up.
itk::ImageIOBase::Pointer readHeader(const Format& format, const std::filesystem::path& path);

/// 1 for an axis that the file lacks.
Index extentOf(const itk::ImageIOBase& header, unsigned axis);
Size3 sizeOf(const itk::ImageIOBase& header);
StoredType storedTypeOf(const itk::ImageIOBase& header);
/// Of all its time points.
Index bytesOf(const itk::ImageIOBase& header);

/// The header's fields that hold text.
std::map<std::string, std::string> fieldsOf(const itk::ImageIOBase& header);

/// A BMP's; empty for anything else.
Palette paletteOf(const itk::ImageIOBase& header);

/// All values, interleaved. Throws Error where ITK finds the data damaged.
Buffer decode(itk::ImageIOBase& header);

/// Splits one time point's values into channels.
Image imageFrom(const itk::ImageIOBase& header, const Geometry& geometry, const Buffer& values);

} // namespace voxcaliper::io
