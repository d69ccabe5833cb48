#include "engine/io/dicom/decoder.h"

#include "engine/io/readers.h"
#include "engine/io/sha256.h"
#include "kernels/runtime/child_process.h"

#include <malloc.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>
#include <thread>

namespace voxcaliper::io {

// As arrays, without their names, since a file may have tens of thousands of frames.
auto fieldsOf(std::type_identity<FrameOrder>, auto& order) {
    auto& [a, b, c, d, e, f, g, h, i, j] = order;
    return std::tie(a, b, c, d, e, f, g, h, i, j);
}
auto fieldsOf(std::type_identity<DicomFrame>, auto& frame) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = frame;
    return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
}

template <class T>
concept SentAsArray = std::same_as<T, FrameOrder> || std::same_as<T, DicomFrame>;

// NOLINTBEGIN(readability-identifier-naming): the library looks for these names.
template <SentAsArray T>
void to_json(nlohmann::json& json, const T& value) {
    std::apply([&](const auto&... field) { (json.emplace_back(field), ...); },
               fieldsOf(std::type_identity<T>(), value));
}
template <SentAsArray T>
void from_json(const nlohmann::json& json, T& value) {
    std::size_t next = 0;
    std::apply([&](auto&... field) { (json.at(next++).get_to(field), ...); },
               fieldsOf(std::type_identity<T>(), value));
}
// NOLINTEND(readability-identifier-naming)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueRule, slope, intercept, first, last, table, firstInTable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueMapping, rules, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DicomSegment, number, name, colour, isBackground, frameUid,
                                   contours, isExclusive, openContours)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DicomHeader, kind, refusal, isCutOff, instanceUid, seriesUid,
                                   frameUid, referencedSeriesUid, concatenationUid,
                                   concatenatedFiles, description, modality, width, height, samples,
                                   bits, certainBits, isSigned, hasPlainPixels,
                                   hasUncheckedFragments, hasPalette, isShownInverted, isFilm,
                                   standsAlone, matrix, storesEveryTile, pixelSize, isPixelSizeInMm,
                                   scaleNotice, window, sliceStep, mappings, padding, isLabelMap,
                                   fullFraction, frames, segments)

namespace {

using Json = nlohmann::json;
using platform::Link;

constexpr const char* decoderFlag = "--serve-as-dicom-decoder";

enum class Wish { Header, Contours, Pixels, CheckedPixels, PlainPixels };

struct Errand {
    Wish wish = Wish::Header;
    std::string path;
    Index decodedBytes = 0;
    bool wantsSha256 = false;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Errand, wish, path, decodedBytes, wantsSha256)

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
    return Error{"It is damaged: it made the DICOM decoder crash, or run out of time or memory. "
                 "Copy or export the file again."};
}

Json ask(const Link& link, const Errand& errand, const Device& device) {
    Json answer = sendMessage(link, errand) ? receiveMessage(link, device) : Json();
    if (answer.is_string()) {
        throw Error(answer.get<std::string>());
    }
    if (answer.is_null()) {
        throw decoderCrashed();
    }
    return answer;
}

void answer(const Link& link, const Errand& errand) {
    const auto& [wish, path, decodedBytes, wantsSha256] = errand;
    // JPEG 2000 starts a thread for each core, whose stack counts as memory.
    const Index baseBytes = (128 + Index{16} * std::thread::hardware_concurrency()) << 20;
    const auto fileBytes = static_cast<Index>(std::filesystem::file_size(path));
    const Index work = fileBytes * (wish == Wish::Contours ? 4 : 1) + decodedBytes;
    platform::limitThisProcess(baseBytes + 16 * work, 1.5 + 1e-6 * static_cast<double>(work));
    if (wish == Wish::Header || wish == Wish::Contours) {
        sendMessage(link, parseDicom(path, wish == Wish::Contours));
        return;
    }
    std::ifstream file(path, std::ios::binary);
    // GDCM alone can do without a copy of the file in memory.
    std::string bytes(wish == Wish::Pixels && !wantsSha256 ? 0 : fileBytes, '\0');
    if (!file.read(bytes.data(), std::ssize(bytes))) {
        throw damagedData();
    }
    const std::string sha256 = wantsSha256 ? sha256OfText(bytes) : "";
    if (wish == Wish::CheckedPixels) {
        checkParses(bytes);
    }
    std::istringstream copy(std::move(bytes));
    const DicomPixels pixels = wish == Wish::PlainPixels ? readPlainPixels(copy.view())
                               : copy.view().empty()     ? decodeDicom(file)
                                                         : decodeDicom(copy);
    sendMessage(link, {pixels.values.bytes(), pixels.type.kind, pixels.type.bytes, pixels.samples,
                       pixels.isPacked, sha256});
    link.send(pixels.values.data(), pixels.values.bytes());
}

} // namespace

void serveAsDecoderIfAsked(int argc, char** argv) {
    if (argc != 2 || std::string_view(argv[1]) != decoderFlag) {
        return;
    }
    mallopt(M_ARENA_MAX, 1); // Or each of those threads would reserve 64 MiB of the limit.
    prepareDcmtk();
    const Link link;
    for (Json request; !(request = receiveMessage(link, {})).is_null();) {
        try {
            answer(link, request.get<Errand>());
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
        ask(child->link(), {withContours ? Wish::Contours : Wish::Header, path}, {});
    putBack(std::move(child));
    return header;
}

DicomPixels DicomDecoder::pixels(const DicomFile& file, const Device& device, FileDigest* digest) {
    const DicomHeader& header = file.header;
    if (const std::scoped_lock lock(mutex_); kept_.first == &file) {
        return kept_.second;
    }
    Child child = take();
    const int bits = header.hasPlainPixels ? header.bits : std::max(header.bits, 8);
    const Wish wish = header.hasPlainPixels          ? Wish::PlainPixels
                      : header.hasUncheckedFragments ? Wish::CheckedPixels
                                                     : Wish::Pixels;
    const Index decodedBytes = header.pixelCount() * header.samples * bits / 8;
    const Json sizes =
        ask(child->link(), {wish, file.path, decodedBytes, digest != nullptr}, device.share(0, 0));
    if (digest != nullptr) {
        digest->set(sizes[5]);
    }
    DicomPixels pixels{{}, {sizes[1], sizes[2]}, sizes[3], sizes[4]};
    const Index count = header.pixelCount() * pixels.samples;
    const Index bytes = sizes[0];
    if (pixels.isPacked ? 8 * bytes < count : bytes != count * pixels.type.bytes) {
        throw damagedData();
    }
    pixels.values = Device().allocateBytes(bytes);
    if (!child->link().receive(pixels.values.data(), bytes, device)) {
        throw decoderCrashed();
    }
    putBack(std::move(child));
    if (keepsFrames_ && header.frames.size() > 1) {
        const std::scoped_lock lock(mutex_);
        kept_ = {&file, pixels};
    }
    return pixels;
}

} // namespace voxcaliper::io
