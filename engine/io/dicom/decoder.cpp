#include "engine/io/dicom/decoder.h"

#include "engine/io/readers.h"
#include "kernels/runtime/child_process.h"

#include <nlohmann/json.hpp>

namespace voxcaliper::io {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DicomFrame, isPlaced, position, across, down, spacing, slope,
                                   intercept, order, segment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DicomSegment, number, name, colour, contours, openContours)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DicomHeader, kind, isCutOff, instanceUid, seriesUid, frameUid,
                                   referencedSeriesUid, description, modality, width, height,
                                   samples, bits, isShownInverted, isFilm, hasOnlyDetectorSpacing,
                                   isMosaic, hasValueTable, window, sliceStep, thickness,
                                   fullFraction, frames, segments)

namespace {

using Json = nlohmann::json;
using platform::Link;

constexpr const char* decoderFlag = "--serve-as-dicom-decoder";

enum class Wish { Header, Contours, Pixels, Bits };

// As CBOR, which takes names that are not UTF-8.
bool sendMessage(const Link& link, const Json& message) {
    const std::vector<std::uint8_t> bytes = Json::to_cbor(message);
    const Index count = std::ssize(bytes);
    return link.send(&count, sizeof(count)) && link.send(bytes.data(), count);
}

/// Null once the other end has gone.
Json receiveMessage(const Link& link, const Device& device) {
    Index count = 0;
    if (!link.receive(&count, sizeof(count), device)) {
        return {};
    }
    std::vector<std::uint8_t> bytes(count);
    return link.receive(bytes.data(), count, device) ? Json::from_cbor(bytes) : Json();
}

Error decoderCrashed() {
    return Error{"It is damaged: it made the DICOM decoder crash, or run out of time or memory."};
}

Json ask(const Link& link, Wish wish, const std::filesystem::path& path, Index decodedBytes,
         const Device& device) {
    Json answer = sendMessage(link, {wish, path.string(), decodedBytes})
                      ? receiveMessage(link, device)
                      : Json();
    if (answer.is_string()) {
        throw Error(answer.get<std::string>());
    }
    if (answer.is_null()) {
        throw decoderCrashed();
    }
    return answer;
}

void answer(const Link& link, Wish wish, const std::filesystem::path& path, Index decodedBytes) {
    constexpr Index baseBytes = Index{128} << 20;
    const auto fileBytes = static_cast<Index>(file_size(path));
    const Index work = fileBytes * (wish == Wish::Contours ? 4 : 1) + decodedBytes;
    platform::limitThisProcess(baseBytes + 16 * work, 1.5 + 1e-6 * static_cast<double>(work));
    if (wish == Wish::Header || wish == Wish::Contours) {
        sendMessage(link, parseDicom(path, wish == Wish::Contours));
        return;
    }
    const DicomPixels pixels = wish == Wish::Bits ? readDicomBits(path) : decodeDicom(path);
    sendMessage(link, {pixels.values.bytes(), pixels.type.kind, pixels.type.bytes, pixels.samples});
    link.send(pixels.values.data(), pixels.values.bytes());
}

} // namespace

void serveAsDecoderIfAsked(int argc, char** argv) {
    if (argc != 2 || std::string_view(argv[1]) != decoderFlag) {
        return;
    }
    prepareDcmtk();
    const Link link;
    for (Json request; !(request = receiveMessage(link, {})).is_null();) {
        try {
            answer(link, request[0], request[1].get<std::string>(), request[2]);
        } catch (const Error& error) {
            sendMessage(link, error.what());
        } catch (const std::exception&) {
            break;
        }
    }
    std::_Exit(0);
}

DicomDecoder::DicomDecoder() = default;
DicomDecoder::~DicomDecoder() = default;

DicomDecoder::Child DicomDecoder::take() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
        Child child = std::move(idle_.back());
        idle_.pop_back();
        return child;
    }
    return std::make_unique<platform::ChildProcess>(decoderFlag);
}

// One that has met a bad file is never put back.
void DicomDecoder::putBack(Child child) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(child));
}

DicomHeader DicomDecoder::header(const std::filesystem::path& path, bool withContours) {
    Child child = take();
    const Json header =
        ask(child->link(), withContours ? Wish::Contours : Wish::Header, path, 0, {});
    putBack(std::move(child));
    return header;
}

DicomPixels DicomDecoder::pixels(const DicomFile& file, const Device& device) {
    const DicomHeader& header = file.header;
    Child child = take();
    const bool isPacked = header.bits == 1;
    const Json sizes = ask(child->link(), isPacked ? Wish::Bits : Wish::Pixels, file.path,
                           header.decodedBytes(), device.share(0, 0));
    DicomPixels pixels{{}, {sizes[1], sizes[2]}, sizes[3], isPacked};
    const Index count = header.width * header.height * std::ssize(header.frames) * pixels.samples;
    const Index bytes = sizes[0];
    if (isPacked ? 8 * bytes < count : bytes != count * pixels.type.bytes) {
        throw damagedData();
    }
    pixels.values = Device().allocateBytes(bytes);
    if (!child->link().receive(pixels.values.data(), bytes, device)) {
        throw decoderCrashed();
    }
    putBack(std::move(child));
    return pixels;
}

} // namespace voxcaliper::io
