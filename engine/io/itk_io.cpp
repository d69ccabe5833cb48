#include "engine/io/itk_io.h"

#include "engine/io/readers.h"
#include "engine/io/writers.h"

#include <itkBMPImageIO.h>
#include <itkJPEGImageIO.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>

#include <fmt/format.h>

namespace voxcaliper::io {

namespace {

using Component = itk::IOComponentEnum;

constexpr std::array<std::pair<Component, StoredType>, 12> componentTypes{
    {{Component::UCHAR, {StoredType::Unsigned, 1}},
     {Component::CHAR, {StoredType::Signed, 1}},
     {Component::USHORT, {StoredType::Unsigned, 2}},
     {Component::SHORT, {StoredType::Signed, 2}},
     {Component::UINT, {StoredType::Unsigned, 4}},
     {Component::INT, {StoredType::Signed, 4}},
     {Component::ULONG, {StoredType::Unsigned, sizeof(long)}},
     {Component::LONG, {StoredType::Signed, sizeof(long)}},
     {Component::ULONGLONG, {StoredType::Unsigned, 8}},
     {Component::LONGLONG, {StoredType::Signed, 8}},
     {Component::FLOAT, {StoredType::Real, 4}},
     {Component::DOUBLE, {StoredType::Real, 8}}}};

itk::ImageIOBase::Pointer makeImageIo(FormatId format) {
    static std::once_flag silenced;
    std::call_once(silenced, itk::Object::GlobalWarningDisplayOff);
    switch (format) {
    case FormatId::MetaImage:
        return itk::MetaImageIO::New();
    case FormatId::Png:
        return itk::PNGImageIO::New();
    case FormatId::Jpeg:
        return itk::JPEGImageIO::New();
    case FormatId::Bmp:
        return itk::BMPImageIO::New();
    default:
        return itk::NrrdImageIO::New();
    }
}

/// The NRRD library's innermost complaint, which is its last, as a clause; otherwise nothing.
std::string complaintIn(std::string_view failure) {
    constexpr std::size_t longest = 120;
    const std::size_t start = failure.find(": ", failure.rfind("[nrrd] "));
    if (start == std::string_view::npos) {
        return "";
    }
    const std::string_view clause = failure.substr(start, failure.find('\n', start) - start);
    const bool isPlain = std::ranges::all_of(clause, [](char c) { return c >= ' ' && c <= '~'; });
    return std::string(isPlain && clause.size() <= longest ? clause : "");
}

void selectEverything(itk::ImageIOBase& file) {
    itk::ImageIORegion region(file.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < file.GetNumberOfDimensions(); ++axis) {
        region.SetSize(axis, file.GetDimensions(axis));
    }
    file.SetIORegion(region);
}

} // namespace

itk::ImageIOBase::Pointer readHeader(const Format& format, const std::filesystem::path& path) {
    itk::ImageIOBase::Pointer header = makeImageIo(format.id);
    header->SetFileName(path.string());
    header->ExpandRGBPaletteOff();
    std::optional<std::string> complaint;
    try {
        header->ReadImageInformation();
    } catch (const std::exception& failure) {
        if (std::string_view(failure.what()).find("domain axes") != std::string_view::npos) {
            throw Error("It has more or fewer axes than its space, channels aside, which is not "
                        "supported; save it as NIfTI.");
        }
        complaint = complaintIn(failure.what());
    }
    if (complaint || header->GetNumberOfDimensions() == 0 || header->GetNumberOfComponents() == 0 ||
        header->GetComponentType() == Component::UNKNOWNCOMPONENTTYPE) {
        throw Error(
            fmt::format("It is not a valid {} file{}.", format.name, complaint.value_or("")));
    }
    bytesOf(*header);
    for (unsigned axis = 4; axis < header->GetNumberOfDimensions(); ++axis) {
        if (extentOf(*header, axis) != 1) {
            throw Error("It has more axes than x, y, z, time and channels.");
        }
    }
    return header;
}

Index extentOf(const itk::ImageIOBase& header, unsigned axis) {
    return axis < header.GetNumberOfDimensions() ? static_cast<Index>(header.GetDimensions(axis))
                                                 : 1;
}

Size3 sizeOf(const itk::ImageIOBase& header) {
    return {extentOf(header, 0), extentOf(header, 1), extentOf(header, 2)};
}

StoredType storedTypeOf(const itk::ImageIOBase& header) {
    for (const auto& [component, type] : componentTypes) {
        if (component == header.GetComponentType()) {
            return type;
        }
    }
    throw Error("Its pixel type is not supported.");
}

Index bytesOf(const itk::ImageIOBase& header) {
    return bytesFor(sizeOf(header), header.GetNumberOfComponents(), extentOf(header, 3),
                    storedTypeOf(header));
}

std::map<std::string, std::string> fieldsOf(const itk::ImageIOBase& header) {
    std::map<std::string, std::string> fields;
    for (const std::string& key : header.GetMetaDataDictionary().GetKeys()) {
        if (std::string text; itk::ExposeMetaData(header.GetMetaDataDictionary(), key, text)) {
            text.erase(text.find_last_not_of(" \r") + 1);
            fields[key] = text.erase(0, text.find_first_not_of(' '));
        }
    }
    return fields;
}

Palette paletteOf(const itk::ImageIOBase& header) {
    Palette palette;
    const auto* reader = dynamic_cast<const itk::BMPImageIO*>(&header);
    if (reader != nullptr && header.GetIsReadAsScalarPlusPalette()) {
        for (const auto& colour : reader->GetColorPalette()) {
            palette.push_back({colour[0], colour[1], colour[2]});
        }
    }
    return palette;
}

Buffer decode(itk::ImageIOBase& header) {
    selectEverything(header);
    Buffer values = Device().allocateBytes(bytesOf(header));
    try {
        header.Read(values.data());
    } catch (const itk::ExceptionObject&) {
        throw damagedData();
    }
    return values;
}

Image imageFrom(const itk::ImageIOBase& header, const Geometry& geometry, const Buffer& values) {
    const auto components = static_cast<int>(header.GetNumberOfComponents());
    const bool isColour = (header.GetPixelType() == itk::IOPixelEnum::RGB ||
                           header.GetPixelType() == itk::IOPixelEnum::RGBA) &&
                          components >= 3;
    return {.geometry = geometry,
            .channels = channelsFrom(values, storedTypeOf(header), components),
            .content = isColour ? Content::Colour : Content::Intensity,
            .timepoints = static_cast<int>(extentOf(header, 3)),
            .hasAlpha = isColour && components == 4};
}

void writeThroughItk(FormatId format, const std::filesystem::path& path, const Image& image) {
    const itk::ImageIOBase::Pointer writer = makeImageIo(format);
    const bool isPng = format == FormatId::Png;
    const Geometry grid = isPng ? Geometry{.size = image.geometry.size} : image.geometry;
    const unsigned dimensions = isPlacedIn3d(grid) ? 3 : 2;
    writer->SetNumberOfDimensions(dimensions);
    for (unsigned axis = 0; axis < dimensions; ++axis) {
        writer->SetDimensions(axis, grid.size[axis]);
        writer->SetSpacing(axis, grid.spacing[axis]);
        writer->SetOrigin(axis, grid.origin[axis]);
        writer->SetDirection(
            axis, std::vector(grid.axes[axis].begin(), grid.axes[axis].begin() + dimensions));
    }
    selectEverything(*writer);
    itk::EncapsulateMetaData<std::string>(writer->GetMetaDataDictionary(), unitKey, grid.unit);
    const std::size_t components = image.channels.size();
    writer->SetComponentType(std::ranges::find(componentTypes, storedTypeOf(image.type()),
                                               &std::pair<Component, StoredType>::second)
                                 ->first);
    writer->SetNumberOfComponents(components);
    if (image.content == Content::Colour) {
        writer->SetPixelType(components == 3 ? itk::IOPixelEnum::RGB : itk::IOPixelEnum::RGBA);
    } else {
        writer->SetPixelType(components == 1 ? itk::IOPixelEnum::SCALAR : itk::IOPixelEnum::VECTOR);
    }
    writer->SetUseCompression(isPng);
    writer->SetFileName(path.string());
    try {
        writer->Write(interleave(image).data());
    } catch (const itk::ExceptionObject&) {
        throw systemError();
    }
}

} // namespace voxcaliper::io
