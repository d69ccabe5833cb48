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

/// GDCM's own reader turns away the kinds of image that it has not heard of, and its palettes must
/// begin at 0. So this one takes any kind, and leaves a plain palette's indices as they are.
class AnyPixmapReader : public gdcm::PixmapReader {
public:
    bool readPixels() {
        if (!Reader::Read()) { // NOLINT(bugprone-parent-virtual-call)
            return false;
        }
        gdcm::DataSet& attributes = F->GetDataSet();
        gdcm::Attribute<0x0028, 0x0004> colours;
        colours.SetFromDataSet(attributes);
        const bool isSegmentation = attributes.FindDataElement(gdcm::Tag(0x0062, 0x0002));
        const bool hasPalette = colours.GetValue().starts_with("PALETTE");
        needsPalette_ =
            hasPalette && !isSegmentation && attributes.FindDataElement(gdcm::Tag(0x0028, 0x1201));
        if (needsPalette_ || (hasPalette && isSegmentation)) {
            colours.SetValue("MONOCHROME2 ");
            attributes.Replace(colours.GetAsDataElement());
        }
        // A codec gives a byte for each single bit.
        gdcm::Attribute<0x0028, 0x0100> bitsAllocated{0};
        bitsAllocated.SetFromDataSet(attributes);
        if (bitsAllocated.GetValue() == 1) {
            bitsAllocated.SetValue(8);
            attributes.Replace(bitsAllocated.GetAsDataElement());
        }
        PixelData->SetTransferSyntax(F->GetHeader().GetDataSetTransferSyntax());
        const gdcm::MediaStorage kind = F->GetHeader().GetMediaStorage();
        return attributes.FindDataElement(gdcm::Tag(0x0028, 0x0004))
                   ? ReadImage(kind.IsUndefined() ? gdcm::MediaStorage::SecondaryCaptureImageStorage
                                                  : gdcm::MediaStorage::MSType(kind))
                   : ReadACRNEMAImage();
    }

    bool needsPalette() const { return needsPalette_; }

private:
    bool needsPalette_ = false;
};

template <class T>
std::span<const T> storedValuesOf(const gdcm::DataSet& attributes, const gdcm::Tag& tag) {
    const gdcm::ByteValue* bytes = attributes.GetDataElement(tag).GetByteValue();
    if (bytes == nullptr || bytes->GetLength() < sizeof(T)) {
        throw Error("Its palette is damaged; copy or export the file again.");
    }
    return {static_cast<const T*>(bytes->GetVoidPointer()), bytes->GetLength() / sizeof(T)};
}

/// Colours have as many bits as their indices. Indices beyond the palette take its ends.
template <class T>
void lookUpColours(DicomPixels& pixels, const gdcm::DataSet& attributes) {
    const Buffer indices =
        std::exchange(pixels.values, Device().allocateBytes(3 * pixels.values.bytes()));
    const bool isSigned = pixels.type.kind == StoredType::Signed;
    pixels.samples = 3;
    pixels.type.kind = StoredType::Unsigned;
    for (int part = 0; part < 3; ++part) {
        const gdcm::Tag data(0x0028, 0x1201 + part);
        const auto descriptor =
            storedValuesOf<std::uint16_t>(attributes, gdcm::Tag(0x0028, 0x1101 + part));
        const auto bytes = storedValuesOf<std::uint8_t>(attributes, data);
        const auto words = storedValuesOf<std::uint16_t>(attributes, data);
        const std::size_t stated = descriptor[0] == 0 ? 1 << 16 : descriptor[0];
        if (descriptor.size() != 3 || bytes.size() < stated) {
            throw Error("Its palette is damaged; copy or export the file again.");
        }
        // Entries of 8 bits are often stored in words, at either end of them.
        const bool isWords = words.size() >= stated && (stated > 1 || descriptor[2] > 8);
        const int shift = isWords && sizeof(T) == 1 && std::ranges::max(words) > 255 ? 8 : 0;
        const Index first = isSigned ? static_cast<std::int16_t>(descriptor[1]) : descriptor[1];
        for (Index i = 0; i < indices.bytes() / Index{sizeof(T)}; ++i) {
            const T stored = indices.data<T>()[i];
            const Index index =
                isSigned ? Index{static_cast<std::make_signed_t<T>>(stored)} : stored;
            const Index entry = std::clamp<Index>(index - first, 0, static_cast<Index>(stated) - 1);
            pixels.values.data<T>()[3 * i + part] =
                static_cast<T>(isWords ? words[entry] >> shift : bytes[entry]);
        }
    }
}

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

DicomPixels decodeDicom(std::istream& file) {
    AnyPixmapReader reader;
    reader.SetStream(file);
    if (!reader.readPixels()) {
        throw damagedData();
    }
    const gdcm::Pixmap& image = reader.GetPixmap();
    DicomPixels pixels{Device().allocateBytes(static_cast<Index>(image.GetBufferLength()))};
    if (!image.GetBuffer(pixels.values.data<char>())) {
        throw Error("Its pixel data is damaged, or compressed in a way that is not supported; "
                    "export it uncompressed.");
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
    if (reader.needsPalette()) {
        if (pixels.samples != 1 || pixels.type.bytes > 2) {
            throw Error("Its pixel type is not supported; save it as grey or RGB values of 8, 16 "
                        "or 32 bits.");
        }
        (pixels.type.bytes == 1
             ? lookUpColours<std::uint8_t>
             : lookUpColours<std::uint16_t>)(pixels, reader.GetFile().GetDataSet());
    } else if (colours == Photometric::PALETTE_COLOR) { // One that is stored in segments.
        const Buffer indices =
            std::exchange(pixels.values, Device().allocateBytes(3 * pixels.values.bytes()));
        pixels.samples = 3;
        if (!image.GetLUT().Decode(pixels.values.data<char>(), pixels.values.bytes(),
                                   indices.data<char>(), indices.bytes())) {
            throw Error("Its palette is damaged; copy or export the file again.");
        }
    } else if (colours == Photometric::YBR_FULL || colours == Photometric::YBR_FULL_422) {
        if (pixels.samples != 3 || pixels.type.bytes != 1) {
            throw Error("Its pixel type is not supported; save it as grey or RGB values of 8, 16 "
                        "or 32 bits.");
        }
        convertYbr(pixels.values);
    }
    return pixels;
}

} // namespace voxcaliper::io
