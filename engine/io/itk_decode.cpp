#include "engine/io/itk_decode.h"

#include <gdcmTrace.h>
#include <itkGDCMImageIO.h>
#include <itkJPEGImageIO.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>
#include <itkTIFFImageIO.h>

#include <format>

namespace voxcaliper::io {

namespace {

using Component = itk::IOComponentEnum;

/// In the order of PixelType.
constexpr std::array componentTypes{Component::UCHAR, Component::CHAR,  Component::USHORT,
                                    Component::SHORT, Component::UINT,  Component::INT,
                                    Component::FLOAT, Component::DOUBLE};

Index extentOf(const itk::ImageIOBase& header, unsigned axis) {
    return axis < header.GetNumberOfDimensions() ? static_cast<Index>(header.GetDimensions(axis))
                                                 : 1;
}

/// Splits interleaved components into channels of type `To`.
template <class To, class From>
std::vector<ChannelPtr> deinterleave(const From* values, Index count, int components) {
    std::vector<ChannelPtr> channels;
    for (int component = 0; component < components; ++component) {
        const Buffer plane = Device().allocate<To>(count);
        To* output = plane.data<To>();
        for (Index i = 0; i < count; ++i) {
            output[i] = static_cast<To>(values[i * components + component]);
        }
        channels.push_back(std::make_shared<Channel>(plane, pixelTypeOf<To>()));
    }
    return channels;
}

/// NumPy saves labels in 64 bits, though they hardly ever need them.
template <class T>
std::vector<ChannelPtr> narrow(const T* values, Index count, int components) {
    const bool fits = std::all_of(values, values + count * components,
                                  [](T value) { return std::in_range<std::int32_t>(value); });
    return fits ? deinterleave<std::int32_t>(values, count, components)
                : deinterleave<double>(values, count, components);
}

std::vector<ChannelPtr> channelsOf(const itk::ImageIOBase& header, const Buffer& decoded,
                                   Index count, Index timeInBuffer) {
    const auto components = static_cast<int>(header.GetNumberOfComponents());
    const Index offset = timeInBuffer * count * components;
    const Component stored = header.GetComponentType();
    if (stored == Component::LONG || stored == Component::LONGLONG) {
        return narrow(decoded.data<std::int64_t>() + offset, count, components);
    }
    if (stored == Component::ULONG || stored == Component::ULONGLONG) {
        return narrow(decoded.data<std::uint64_t>() + offset, count, components);
    }
    const auto* known = std::ranges::find(componentTypes, stored);
    if (known == componentTypes.end()) {
        throw Error("Its pixel type is not supported.");
    }
    const auto type = static_cast<PixelType>(known - componentTypes.begin());
    if (decoded.bytes() == count * bytesPerPixel(type)) {
        return {std::make_shared<Channel>(decoded, type)};
    }
    return visitPixels(decoded.data(), type, [&]<class T>(const T* values) {
        return deinterleave<T>(values + offset, count, components);
    });
}

} // namespace

itk::ImageIOBase::Pointer makeImageIo(FormatId format) {
    static std::once_flag silenced;
    std::call_once(silenced, [] {
        itk::Object::GlobalWarningDisplayOff();
        gdcm::Trace::WarningOff();
        gdcm::Trace::ErrorOff();
    });
    switch (format) {
    case FormatId::Nrrd:
        return itk::NrrdImageIO::New();
    case FormatId::Nifti: {
        const auto nifti = itk::NiftiImageIO::New();
        nifti->SetSFORM_Permissive(false); // The environment can turn it on; it mirrors rotations.
        return nifti;
    }
    case FormatId::MetaImage:
        return itk::MetaImageIO::New();
    case FormatId::Tiff:
        return itk::TIFFImageIO::New();
    case FormatId::Png:
        return itk::PNGImageIO::New();
    case FormatId::Jpeg:
        return itk::JPEGImageIO::New();
    case FormatId::Dicom:
        break;
    }
    return itk::GDCMImageIO::New();
}

itk::ImageIOBase::Pointer readHeader(const Format& format, const std::filesystem::path& path) {
    itk::ImageIOBase::Pointer header = makeImageIo(format.id);
    header->SetFileName(path.string());
    try {
        header->ReadImageInformation();
    } catch (const std::exception& failure) {
        if (std::string_view(failure.what()).find("orthonormal") != std::string_view::npos) {
            throw Error("Its voxel axes are not at right angles.");
        }
        throw Error(std::format("It is not a valid {} file.", format.name));
    }
    if (header->GetNumberOfDimensions() == 0 || header->GetNumberOfComponents() == 0 ||
        header->GetComponentType() == Component::UNKNOWNCOMPONENTTYPE) {
        throw Error(std::format("It is not a valid {} file.", format.name));
    }
    checkSize({extentOf(*header, 0), extentOf(*header, 1), extentOf(*header, 2)});
    if (extentOf(*header, 3) > maxAxisLength || header->GetNumberOfComponents() > maxAxisLength) {
        throw Error("It is past the limit of 65,536 channels or time points.");
    }
    for (unsigned axis = 4; axis < header->GetNumberOfDimensions(); ++axis) {
        if (extentOf(*header, axis) != 1) {
            throw Error("It has more axes than x, y, z, time and channels.");
        }
    }
    return header;
}

Geometry geometryOf(const itk::ImageIOBase& header) {
    Geometry grid;
    const unsigned dimensions = std::min(3U, header.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < dimensions; ++axis) {
        const double spacing = header.GetSpacing(axis);
        if (!std::isnormal(spacing)) {
            throw Error(std::format("Its spacing along {} is {}.", "xyz"[axis], spacing));
        }
        grid.size[axis] = extentOf(header, axis);
        grid.spacing[axis] = std::abs(spacing);
        grid.origin[axis] = header.GetOrigin(axis);
        std::copy_n(header.GetDirection(axis).begin(), dimensions, grid.axes[axis].begin());
        grid.axes[axis] = grid.axes[axis] * (std::copysign(1.0, spacing) / length(grid.axes[axis]));
    }
    if (!std::isfinite(length(grid.origin))) {
        throw Error("Its origin is not a finite position.");
    }
    constexpr double largestCosine = 1e-3;
    for (int axis = 0; axis < 3; ++axis) {
        const double cosine = std::abs(dot(grid.axes[axis], grid.axes[(axis + 1) % 3]));
        if (std::isnan(cosine) || cosine > largestCosine) {
            throw Error("Its voxel axes are not at right angles.");
        }
    }
    return grid;
}

std::string headerField(const itk::ImageIOBase& header, const std::string& key) {
    std::string text;
    itk::ExposeMetaData(header.GetMetaDataDictionary(), key, text);
    text.erase(text.find_last_not_of(" \r") + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

Image decode(itk::ImageIOBase& header, const Geometry& geometry, int time) {
    const Index timepoints = extentOf(header, 3);
    if (time >= timepoints) {
        throw Error(
            std::format("It has no time point {}: they run from 0 to {}.", time, timepoints - 1));
    }
    itk::ImageIORegion region(header.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < header.GetNumberOfDimensions(); ++axis) {
        region.SetSize(axis, header.GetDimensions(axis));
    }
    const bool seeksTime = timepoints > 1 && header.GetNumberOfComponents() == 1 &&
                           dynamic_cast<itk::NiftiImageIO*>(&header) != nullptr;
    if (seeksTime) {
        region.SetIndex(3, time);
        region.SetSize(3, 1);
    }
    header.SetIORegion(region);

    // In floating point first, since a header can claim more than 64 bits hold.
    const double bytes = static_cast<double>(region.GetNumberOfPixels()) *
                         header.GetNumberOfComponents() * header.GetComponentSize();
    const Buffer decoded = Device().allocateBytes(static_cast<Index>(std::min(bytes, 0x1p62)));
    try {
        header.Read(decoded.data());
    } catch (const itk::ExceptionObject&) {
        throw damagedData();
    }
    const bool isColour = (header.GetPixelType() == itk::IOPixelEnum::RGB ||
                           header.GetPixelType() == itk::IOPixelEnum::RGBA) &&
                          header.GetNumberOfComponents() >= 3;
    return {.geometry = geometry,
            .channels =
                channelsOf(header, decoded, voxelCount(geometry.size), seeksTime ? 0 : time),
            .content = isColour ? Content::Colour : Content::Intensity,
            .timepoints = static_cast<int>(timepoints)};
}

itk::IOComponentEnum componentTypeOf(PixelType type) {
    return componentTypes.at(static_cast<std::size_t>(type));
}

Error damagedData() {
    return Error{"Its pixel data is missing, damaged or cut short."};
}

} // namespace voxcaliper::io
