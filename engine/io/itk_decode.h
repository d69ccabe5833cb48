#pragma once

#include "engine/image.h"
#include "engine/io/formats.h"

#include <itkImageIOBase.h>

/// ITK's untyped readers and writers, for use inside engine/io only.
namespace voxcaliper::io {

/// The key under which NRRD and MetaImage files carry their unit.
constexpr const char* unitKey = "spacing_unit";

itk::ImageIOBase::Pointer makeImageIo(FormatId format);

/// Throws Error where the header cannot be read or is past a limit.
itk::ImageIOBase::Pointer readHeader(const Format& format, const std::filesystem::path& path);

/// Size, spacing and position as ITK reports them, with no unit yet.
Geometry geometryOf(const itk::ImageIOBase& header);

/// The trimmed text of a header field; empty when absent.
std::string headerField(const itk::ImageIOBase& header, const std::string& key);

/// Decodes one time point onto `geometry`. Throws Error where the data is damaged.
Image decode(itk::ImageIOBase& header, const Geometry& geometry, int time);

itk::IOComponentEnum componentTypeOf(PixelType type);

Error damagedData();

} // namespace voxcaliper::io
