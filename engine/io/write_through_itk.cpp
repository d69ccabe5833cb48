#include "engine/io/voxels.h"
#include "engine/io/writers.h"

#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkPNGImageIO.h>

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
    if (format == FormatId::Png) {
        return itk::PNGImageIO::New();
    }
    return itk::MetaImageIO::New();
}

void selectEverything(itk::ImageIOBase& file) {
    itk::ImageIORegion region(file.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < file.GetNumberOfDimensions(); ++axis) {
        region.SetSize(axis, file.GetDimensions(axis));
    }
    file.SetIORegion(region);
}

} // namespace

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
