#include "engine/io/image_file.h"
#include "engine/io/itk_decode.h"
#include "engine/io/replace_file.h"
#include "engine/text.h"

#include <itkMetaDataObject.h>

#include <cstring>
#include <format>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

std::vector<std::string> lossesOf(const Format& format, const Image& image) {
    std::vector<std::string> notices;
    const Geometry& grid = image.geometry;
    if ((format.id == FormatId::Png || format.id == FormatId::Tiff) && grid.spacingIsKnown[0]) {
        notices.push_back(std::format("The {} file keeps no spacing or position.", format.name));
    }
    if (format.id == FormatId::Nifti && grid.unit != "mm") {
        notices.push_back(millimetresPer(grid.unit)
                              ? "The NIfTI file gives its spacing and position in mm."
                              : std::format("The NIfTI file gives 1 {} as 1 mm.", grid.unit));
    }
    if (format.id == FormatId::Nifti && !isInteger(image.type()) &&
        kernels::statistics(Device(), image.pixels(Device())).count < voxelCount(grid.size)) {
        notices.emplace_back(
            "Infinite and NaN values are read back from NIfTI as zero; .nrrd keeps "
            "them.");
    }
    if (image.timepoints > 1) {
        notices.push_back(std::format("Only one of {} time points is written.", image.timepoints));
    }
    return notices;
}

Buffer interleave(const Image& image) {
    if (image.channels.size() == 1) {
        image.pixels(Device());
        return image.channels.front()->onHost();
    }
    const Index components = std::ssize(image.channels);
    const Index count = voxelCount(image.geometry.size);
    Buffer values = Device().allocateBytes(count * components * bytesPerPixel(image.type()));
    for (Index component = 0; component < components; ++component) {
        visitPixels(image.channels[component]->pixels(Device()), [&]<class T>(const T* plane) {
            T* output = values.data<T>() + component;
            for (Index i = 0; i < count; ++i) {
                output[i * components] = plane[i];
            }
        });
    }
    return values;
}

void describeGrid(itk::ImageIOBase& writer, FormatId format, const Geometry& grid) {
    const bool isPicture = format == FormatId::Png || format == FormatId::Tiff;
    const bool isPlacedInSpace = grid.spacingIsKnown[2] || grid.isAnatomical;
    const unsigned dimensions = grid.isVolume() || (isPlacedInSpace && !isPicture) ? 3 : 2;
    const double scale = format == FormatId::Nifti ? millimetresPer(grid.unit).value_or(1) : 1;
    writer.SetNumberOfDimensions(dimensions);
    itk::ImageIORegion region(dimensions);
    for (unsigned axis = 0; axis < dimensions; ++axis) {
        writer.SetDimensions(axis, grid.size[axis]);
        writer.SetSpacing(axis, isPicture ? 1 : grid.spacing[axis] * scale);
        writer.SetOrigin(axis, grid.origin[axis] * scale);
        writer.SetDirection(
            axis, std::vector(grid.axes[axis].begin(), grid.axes[axis].begin() + dimensions));
        region.SetSize(axis, grid.size[axis]);
    }
    writer.SetIORegion(region);
    if (format == FormatId::Nrrd || format == FormatId::MetaImage) {
        itk::EncapsulateMetaData<std::string>(writer.GetMetaDataDictionary(), unitKey, grid.unit);
    }
}

void encode(FormatId format, const fs::path& path, const Image& image) {
    const itk::ImageIOBase::Pointer writer = makeImageIo(format);
    describeGrid(*writer, format, image.geometry);
    const std::size_t components = image.channels.size();
    writer->SetComponentType(componentTypeOf(image.type()));
    writer->SetNumberOfComponents(components);
    // NIfTI has colour in bytes only.
    if (image.content == Content::Colour &&
        (format != FormatId::Nifti || image.type() == PixelType::UInt8)) {
        writer->SetPixelType(components == 3 ? itk::IOPixelEnum::RGB : itk::IOPixelEnum::RGBA);
    } else {
        writer->SetPixelType(components == 1 ? itk::IOPixelEnum::SCALAR : itk::IOPixelEnum::VECTOR);
    }
    writer->SetUseCompression(format == FormatId::Png);
    writer->SetFileName(path.string());
    writer->Write(interleave(image).data());
}

/// ITK reports success for many writes that failed part of the way.
bool readsBackWhole(FormatId format, const fs::path& path, const Image& image) {
    const Image copy = readImage(path).image;
    const auto sameValues = [&](const ChannelPtr& a, const ChannelPtr& b) {
        const Pixels ours = a->pixels(Device());
        const Pixels theirs = b->pixels(Device());
        // ITK reads NIfTI's infinities as zero, so there the length and checksum must do.
        return ours.type == theirs.type && ours.count == theirs.count &&
               ((format == FormatId::Nifti && !isInteger(ours.type)) ||
                std::memcmp(ours.data, theirs.data, ours.count * bytesPerPixel(ours.type)) == 0);
    };
    return std::ranges::equal(image.channels, copy.channels, sameValues);
}

} // namespace

void checkWritable(const fs::path& path) {
    if (!endingOf(path).isWritable) {
        std::vector<std::string> endings;
        for (const Format& format : formats()) {
            endings.insert(endings.end(), format.endings.begin(), format.endings.end());
        }
        throw fileError("write", path, std::format("Its ending is none of {}.", listed(endings)));
    }
    checkReplaceable(path);
}

std::vector<std::string> writeImage(const fs::path& path, const Image& image,
                                    const Device& device) {
    checkWritable(path);
    checkFormatHolds(path, image);
    const Ending ending = endingOf(path);
    const Format& format = *ending.format;
    replaceFile(path, ending.text, [&](const fs::path& staging) {
        bool isWhole = false;
        errno = 0;
        int cause = 0;
        try {
            encode(format.id, staging, image);
            cause = errno;
            device.checkpoint(0.6);
            isWhole = readsBackWhole(format.id, staging, image);
        } catch (const itk::ExceptionObject&) {
            cause = errno;
        } catch (const Error&) {
            isWhole = false;
        }
        if (!isWhole) {
            const bool ranOutOfRoom = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
            throw Error(ranOutOfRoom ? std::generic_category().message(cause) + "."
                                     : "What was written could not be read back whole.");
        }
        device.checkpoint(1);
    });
    return lossesOf(format, image);
}

} // namespace voxcaliper::io
