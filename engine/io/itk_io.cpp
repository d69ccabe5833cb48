#include "engine/io/itk_io.h"

#include "engine/io/readers.h"
#include "engine/io/writers.h"

#include <itkBMPImageIO.h>
#include <itkJPEGImageIO.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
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
    default:
        return itk::BMPImageIO::New();
    }
}

StoredType storedTypeOfItk(const itk::ImageIOBase& header) {
    for (const auto& [component, type] : componentTypes) {
        if (component == header.GetComponentType()) {
            return type;
        }
    }
    throw Error("Its pixel type is not supported.");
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
    bool isValid = true;
    try {
        header->ReadImageInformation();
    } catch (const std::exception&) {
        isValid = false;
    }
    if (!isValid || header->GetNumberOfDimensions() != 2 || header->GetNumberOfComponents() == 0 ||
        header->GetComponentType() == Component::UNKNOWNCOMPONENTTYPE) {
        throw Error(fmt::format("It is not a valid {} file.", format.name));
    }
    checkSize(sizeOf(*header));
    return header;
}

Size3 sizeOf(const itk::ImageIOBase& header) {
    return {static_cast<Index>(header.GetDimensions(0)),
            static_cast<Index>(header.GetDimensions(1)), 1};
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

std::vector<ChannelPtr> decode(itk::ImageIOBase& header) {
    selectEverything(header);
    const auto components = static_cast<int>(header.GetNumberOfComponents());
    const StoredType type = storedTypeOfItk(header);
    const Buffer values = Device().allocateBytes(bytesFor(sizeOf(header), components, 1, type));
    try {
        header.Read(values.data());
    } catch (const itk::ExceptionObject&) {
        throw damagedData();
    }
    return channelsFrom(values, type, components);
}

Image imageOf(const itk::ImageIOBase& header) {
    const Index components = header.GetNumberOfComponents();
    const bool isColour = (header.GetPixelType() == itk::IOPixelEnum::RGB ||
                           header.GetPixelType() == itk::IOPixelEnum::RGBA) &&
                          components >= 3;
    // What ITK reports as a picture's spacing is its print density.
    return {.geometry = {.size = sizeOf(header)},
            .channels = standIns(storedTypeOfItk(header), components),
            .content = isColour ? Content::Colour : Content::Intensity};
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
    if (!image.valueUnit.empty()) {
        itk::EncapsulateMetaData(writer->GetMetaDataDictionary(), valueUnitKey, image.valueUnit);
    }
    if (lacksSliceSpacing(grid)) {
        itk::EncapsulateMetaData<std::string>(writer->GetMetaDataDictionary(), sliceSpacingKey,
                                              "unknown");
    }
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
