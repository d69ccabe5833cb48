#include "engine/io/dicom/writing.h"

#include "engine/io/dicom/series.h"
#include "engine/io/json.h"

#include <fmt/format.h>

#include <random>

namespace voxcaliper::io::writing {

double Drawing::step() const {
    const Vec3 normal = cross(slices[0].frame.across, slices[0].frame.down);
    const auto heightOf = [&](std::size_t i) {
        return dot(slices[i].frame.position - slices[0].frame.position, normal);
    };
    const double mean = heightOf(slices.size() - 1) /
                        static_cast<double>(std::max<std::size_t>(slices.size() - 1, 1));
    for (std::size_t i = 0; i < slices.size(); ++i) {
        if (std::abs(heightOf(i) - mean * static_cast<double>(i)) > 2 * positionRounding) {
            return 0;
        }
    }
    return mean;
}

double Drawing::thickness() const {
    return step() > 0 ? step() : slices[0].frame.thickness > 0 ? slices[0].frame.thickness : 1;
}

void set(DcmItem& item, const DcmTagKey& tag, const std::string& text) {
    if (const OFCondition result = item.putAndInsertString(tag, text.c_str()); result.bad()) {
        throw Error(fmt::format("Its attribute {} cannot be set: {}.", tag.toString().c_str(),
                                result.text()));
    }
}

void setDecimals(DcmItem& item, const DcmTagKey& tag, std::span<const double> numbers) {
    std::string text;
    for (const double number : numbers) {
        text += fmt::format("{}{:.9g}", text.empty() ? "" : "\\", number + 0.0);
    }
    set(item, tag, text);
}

DcmItem& addItem(DcmItem& item, const DcmTagKey& sequence) {
    constexpr int appended = -2;
    DcmItem* added = nullptr;
    if (item.findOrCreateSequenceItem(sequence, added, appended).bad()) {
        throw Error(fmt::format("Its sequence {} cannot be made.", sequence.toString().c_str()));
    }
    return *added;
}

void addReference(DcmItem& item, const ScanSlice& slice, bool withFrame) {
    set(item, DCM_ReferencedSOPClassUID, slice.sopClass);
    set(item, DCM_ReferencedSOPInstanceUID, slice.instanceUid);
    if (withFrame && slice.frameNumber > 0) {
        set(item, DCM_ReferencedFrameNumber, std::to_string(slice.frameNumber));
    }
}

// The root 2.25 takes a UUID as one number, so that nothing of this computer is in it.
std::string newUid() {
    std::random_device random;
    __extension__ unsigned __int128 uuid = 0;
    for (int word = 0; word < 4; ++word) {
        const std::uint32_t bits = random();
        uuid = uuid << 32 | (word == 1   ? (bits & 0xffff0fffU) | 0x4000U
                             : word == 2 ? (bits & 0x3fffffffU) | 0x80000000U
                                         : bits);
    }
    return fmt::format("2.25.{}", uuid);
}

std::string dicomNameOf(const Segment& segment) {
    constexpr std::size_t mostBytes = 64;
    std::string name = asUtf8(nameOf(segment)).substr(0, mostBytes);
    while (!isUtf8(name)) {
        name.pop_back();
    }
    std::ranges::replace(name, '\\', '/');
    std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' '; }, ' ');
    return name;
}

} // namespace voxcaliper::io::writing
