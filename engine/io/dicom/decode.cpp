#include "engine/io/dicom/header.h"
#include "engine/io/readers.h"

#include <gdcmAttribute.h>
#include <gdcmPixmapReader.h>

#include <bit>
#include <span>
#include <utility>

namespace voxcaliper::io {

namespace {

using Photometric = gdcm::PhotometricInterpretation;

void interleavePlanes(DicomPixels& pixels, Index frameVoxels) {
    const Buffer planar =
        std::exchange(pixels.values, Device().allocateBytes(pixels.values.bytes()));
    const Index bytes = pixels.type.bytes;
    for (Index i = 0; i < planar.bytes() / bytes; ++i) {
        const Index plane = i / frameVoxels;
        const Index voxel = plane / pixels.samples * frameVoxels + i % frameVoxels;
        std::copy_n(planar.data<char>() + i * bytes, bytes,
                    pixels.values.data<char>() +
                        (voxel * pixels.samples + plane % pixels.samples) * bytes);
    }
}

/// GDCM leaves out the sign where a JPEG 2000 stream lacks it, and swaps 32 bits in halves.
void repairIntegers(DicomPixels& pixels, const gdcm::File& file) {
    gdcm::Attribute<0x0028, 0x0101> bitsStored{16};
    gdcm::Attribute<0x0028, 0x0103> isSigned{0};
    bitsStored.SetFromDataSet(file.GetDataSet());
    isSigned.SetFromDataSet(file.GetDataSet());
    const std::span shorts(pixels.values.data<std::int16_t>(), pixels.values.bytes() / 2);
    if (pixels.type.bytes == 2 && isSigned.GetValue() == 1 && std::ranges::min(shorts) >= 0) {
        const int unused = 16 - std::clamp<int>(bitsStored.GetValue(), 1, 16);
        for (std::int16_t& value : shorts) {
            value = static_cast<std::int16_t>(static_cast<std::int16_t>(value << unused) >> unused);
        }
        pixels.type.kind = StoredType::Signed;
    }
    if (pixels.type.bytes == 4 &&
        file.GetHeader().GetDataSetTransferSyntax() == gdcm::TransferSyntax::ExplicitVRBigEndian) {
        for (std::uint32_t& value :
             std::span(pixels.values.data<std::uint32_t>(), pixels.values.bytes() / 4)) {
            value = std::rotl(value, 16);
        }
    }
}

/// By the equations of JPEG's file format, which DICOM shares.
void convertYbr(const Buffer& values) {
    auto* pixel = values.data<std::uint8_t>();
    for (const auto* end = pixel + values.bytes(); pixel < end; pixel += 3) {
        const double luma = pixel[0];
        const double blue = pixel[1] - 128;
        const double red = pixel[2] - 128;
        const Rgb rgb{luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red,
                      luma + 1.772 * blue};
        std::ranges::transform(rgb, pixel,
                               [](double part) { return std::clamp(std::lround(part), 0L, 255L); });
    }
}

} // namespace

DicomPixels decodeDicom(const std::filesystem::path& path) {
    gdcm::PixmapReader reader;
    reader.SetFileName(path.c_str());
    if (!reader.Read()) {
        throw damagedData();
    }
    const gdcm::Pixmap& image = reader.GetPixmap();
    DicomPixels pixels{Device().allocateBytes(static_cast<Index>(image.GetBufferLength()))};
    if (!image.GetBuffer(pixels.values.data<char>())) {
        throw Error("Its pixel data is damaged, or compressed in a way that is not supported.");
    }
    const gdcm::PixelFormat& format = image.GetPixelFormat();
    pixels.samples = format.GetSamplesPerPixel();
    pixels.type = {format.GetPixelRepresentation() == 1 ? StoredType::Signed : StoredType::Unsigned,
                   (format.GetBitsAllocated() + 7) / 8};
    repairIntegers(pixels, reader.GetFile());
    if (pixels.samples > 1 && image.GetPlanarConfiguration() == 1) {
        interleavePlanes(pixels, Index{image.GetColumns()} * image.GetRows());
    }
    const Photometric::PIType colours = image.GetPhotometricInterpretation();
    if (colours == Photometric::PALETTE_COLOR) {
        const Buffer indices =
            std::exchange(pixels.values, Device().allocateBytes(3 * pixels.values.bytes()));
        pixels.samples = 3;
        if (!image.GetLUT().Decode(pixels.values.data<char>(), pixels.values.bytes(),
                                   indices.data<char>(), indices.bytes())) {
            throw Error("Its palette is damaged.");
        }
    } else if (colours == Photometric::YBR_FULL || colours == Photometric::YBR_FULL_422) {
        if (pixels.samples != 3 || pixels.type.bytes != 1) {
            throw Error("Its pixel type is not supported.");
        }
        convertYbr(pixels.values);
    }
    return pixels;
}

} // namespace voxcaliper::io
