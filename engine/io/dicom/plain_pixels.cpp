#include "engine/io/dicom/attributes.h"
#include "engine/io/readers.h"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmb.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledec.h>
#include <zlib.h>

#include <span>

namespace voxcaliper::io {

namespace {

using FrameBytes = std::vector<Uint8>;

template <class T>
Buffer copyOfValues(const OFCondition& found, const T* values, unsigned long count) {
    if (found.bad() || values == nullptr) {
        throw damagedData();
    }
    return Device().upload(values, static_cast<Index>(count * sizeof(T)));
}

/// No more than `mostBytes` of what one frame's fragment holds.
FrameBytes expandFragment(const DcmXfer& syntax, std::span<Uint8> fragment, std::size_t mostBytes) {
    if (syntax == EXS_RLELossless) {
        constexpr std::size_t offsetTable = 64;
        DcmRLEDecoder decoder(mostBytes + 2);
        if (fragment.size() > offsetTable) {
            decoder.decompress(&fragment[offsetTable], fragment.size() - offsetTable);
        }
        const auto* first = static_cast<const Uint8*>(decoder.getOutputBuffer());
        return {first, first + std::min(mostBytes, decoder.size())};
    }
    if (syntax != EXS_DeflatedImageFrameCompression) {
        return {fragment.data(), fragment.data() + std::min(mostBytes, fragment.size())};
    }
    FrameBytes bytes(mostBytes);
    z_stream stream{.next_in = fragment.data(),
                    .avail_in = static_cast<uInt>(fragment.size()),
                    .next_out = bytes.data(),
                    .avail_out = static_cast<uInt>(bytes.size())};
    if (inflateInit2(&stream, -MAX_WBITS) == Z_OK) {
        inflate(&stream, Z_FINISH);
        inflateEnd(&stream);
    }
    bytes.resize(stream.total_out);
    return bytes;
}

/// A frame of single bits comes packed or, from some encoders, with a byte for each.
void appendBits(const FrameBytes& frame, Index count, Index first, Uint8* bits) {
    const bool isPacked = std::ssize(frame) < count;
    for (Index i = 0; i < count; ++i) {
        const bool isSet = isPacked ? (frame[i / 8] >> i % 8 & 1) == 1 : frame[i] != 0;
        bits[(first + i) / 8] |= isSet ? 1U << (first + i) % 8 : 0U;
    }
}

/// These encodings give each frame one fragment, after the table of offsets.
Buffer joinedFrames(DcmDataset& file, Index valuesPerFrame, int bits) {
    DcmElement* element = nullptr;
    file.findAndGetElement(DCM_PixelData, element);
    auto* data = dynamic_cast<DcmPixelData*>(element);
    DcmPixelSequence* fragments = nullptr;
    const DcmXfer syntax(file.getOriginalXfer());
    const Index frames = wholeNumberOf(file, DCM_NumberOfFrames, 1);
    if (data == nullptr ||
        data->getEncapsulatedRepresentation(syntax.getXfer(), nullptr, fragments).bad() ||
        std::cmp_not_equal(fragments->card(), frames + 1)) {
        throw damagedData();
    }
    const Index frameBytes = (valuesPerFrame * bits + 7) / 8;
    const Index mostBytes = syntax == EXS_RLELossless ? valuesPerFrame : frameBytes;
    Buffer all = Device().zeroedBytes((frames * valuesPerFrame * bits + 7) / 8);
    DcmObject* next = fragments->nextInContainer(nullptr);
    for (Index i = 0; i < frames; ++i) {
        next = fragments->nextInContainer(next);
        auto& fragment = dynamic_cast<DcmPixelItem&>(*next);
        Uint8* stored = nullptr;
        if (fragment.getUint8Array(stored).bad() || stored == nullptr) {
            throw damagedData();
        }
        const FrameBytes frame = expandFragment(syntax, {stored, fragment.getLength()}, mostBytes);
        if (std::ssize(frame) < frameBytes) {
            throw damagedData();
        }
        if (bits == 1) {
            appendBits(frame, valuesPerFrame, i * valuesPerFrame, all.data<Uint8>());
        } else {
            std::ranges::copy(frame, all.data<Uint8>() + i * frameBytes);
        }
    }
    return all;
}

/// The bits above Bits Stored may hold anything.
template <class T>
void keepStoredBits(const Buffer& values, int bitsStored) {
    const int unused = 16 - std::clamp(bitsStored, 1, 16);
    for (T& value : std::span(values.data<T>(), values.bytes() / 2)) {
        value = static_cast<T>(static_cast<T>(value << unused) >> unused);
    }
}

void loadFromMemory(std::string_view bytes, DcmFileFormat& format) {
    DcmInputBufferStream stream;
    stream.setBuffer(bytes.data(), std::ssize(bytes));
    stream.setEos();
    format.transferInit();
    if (format.read(stream).bad()) {
        throw damagedData();
    }
    format.transferEnd();
}

} // namespace

void checkParses(std::string_view bytes) {
    DcmFileFormat format;
    loadFromMemory(bytes, format);
}

DicomPixels readPlainPixels(std::string_view bytes) {
    DcmFileFormat format;
    loadFromMemory(bytes, format);
    DcmDataset& file = *format.getDataset();
    unsigned long count = 0;
    if (const Float32* values = nullptr; file.tagExists(DCM_FloatPixelData)) {
        const OFCondition found = file.findAndGetFloat32Array(DCM_FloatPixelData, values, &count);
        return {copyOfValues(found, values, count), {StoredType::Real, 4}};
    }
    if (const Float64* values = nullptr; file.tagExists(DCM_DoubleFloatPixelData)) {
        const OFCondition found =
            file.findAndGetFloat64Array(DCM_DoubleFloatPixelData, values, &count);
        return {copyOfValues(found, values, count), {StoredType::Real, 8}};
    }
    if (const Uint8* values = nullptr; DcmXfer(file.getOriginalXfer()).usesNativeFormat()) {
        const OFCondition found = file.findAndGetUint8Array(DCM_PixelData, values, &count);
        return {.values = copyOfValues(found, values, count), .isPacked = true};
    }
    const int bits = std::clamp(wholeNumberOf(file, DCM_BitsAllocated), 1, 64);
    const int samples = std::clamp(wholeNumberOf(file, DCM_SamplesPerPixel, 1), 1, 4);
    const bool isSigned = numberOf(file, DCM_PixelRepresentation) == 1;
    const Index pixels = Index{wholeNumberOf(file, DCM_Columns)} * wholeNumberOf(file, DCM_Rows);
    const Buffer values = joinedFrames(file, pixels * samples, bits);
    if (bits == 16) {
        (isSigned ? keepStoredBits<std::int16_t>
                  : keepStoredBits<std::uint16_t>)(values, wholeNumberOf(file, DCM_BitsStored, 16));
    }
    return {values,
            {isSigned ? StoredType::Signed : StoredType::Unsigned, (bits + 7) / 8},
            samples,
            bits == 1};
}

} // namespace voxcaliper::io
