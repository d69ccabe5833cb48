#pragma once

#include "engine/io/formats.h"
#include "engine/io/voxels.h"

#include <itkImageIOBase.h>

/// ITK's readers of pictures, for use inside engine/io only.
namespace voxcaliper::io {

/// Throws Error where the header cannot be read or is past a limit. A palette is not looked up.
itk::ImageIOBase::Pointer readHeader(const Format& format, const std::filesystem::path& path);

Size3 sizeOf(const itk::ImageIOBase& header);

/// A BMP's; empty for anything else.
Palette paletteOf(const itk::ImageIOBase& header);

/// With stand-ins for channels.
Image imageOf(const itk::ImageIOBase& header);

/// Throws Error where ITK finds the data damaged.
std::vector<ChannelPtr> decode(itk::ImageIOBase& header);

} // namespace voxcaliper::io
