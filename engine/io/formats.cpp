#include "engine/io/formats.h"

#include "engine/image.h"

#include <algorithm>
#include <format>

namespace voxcaliper::io {

namespace {

char lowerCase(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

} // namespace

const std::vector<Format>& formats() {
    static const std::vector<Format> all{{FormatId::Nrrd, "NRRD", {".nrrd"}, {".nhdr"}},
                                         {FormatId::Nifti, "NIfTI", {".nii.gz", ".nii"}, {}},
                                         {FormatId::MetaImage, "MetaImage", {".mha"}, {".mhd"}},
                                         {FormatId::Tiff, "TIFF", {".tif", ".tiff"}, {}},
                                         {FormatId::Png, "PNG", {".png"}, {}},
                                         {FormatId::Jpeg, "JPEG", {}, {".jpg", ".jpeg"}},
                                         {FormatId::Dicom, "DICOM", {}, {".dcm"}}};
    return all;
}

Ending endingOf(const std::filesystem::path& path) {
    std::string name = path.filename().string();
    std::ranges::transform(name, name.begin(), lowerCase);
    for (const Format& format : formats()) {
        for (const auto* endings : {&format.endings, &format.readOnlyEndings}) {
            for (const std::string& ending : *endings) {
                if (name.ends_with(ending)) {
                    return {&format, ending, endings == &format.endings};
                }
            }
        }
    }
    return {};
}

void checkFormatHolds(const std::filesystem::path& path, const Image& image) {
    const Format& format = *endingOf(path).format;
    const PixelType type = image.type();
    const bool isPng = format.id == FormatId::Png;
    const bool isPicture = isPng || format.id == FormatId::Tiff;
    const bool holdsType =
        isPng ? type == PixelType::UInt8 || type == PixelType::UInt16
              : !isPicture || bytesPerPixel(type) <= 2 || type == PixelType::Float32;
    constexpr Index longestNiftiAxis = 32767;
    std::string lost;
    if (!holdsType) {
        lost = std::format("{} values", nameOf(type));
    } else if (isPng && image.geometry.isVolume()) {
        lost = "a volume";
    } else if (isPicture && image.channels.size() > 1 && image.content != Content::Colour) {
        lost = "channels that are not colours";
    } else if (format.id == FormatId::Nifti &&
               std::ranges::max(image.geometry.size) > longestNiftiAxis) {
        lost = "more than 32,767 voxels an axis";
    }
    if (!lost.empty()) {
        throw fileError("write", path,
                        std::format("{} cannot hold {}; use .nrrd.", format.name, lost));
    }
}

Error fileError(std::string_view verb, const std::filesystem::path& path, std::string cause) {
    // A name in capitals, such as PNG, keeps them.
    if (cause.size() > 1 && cause[1] == lowerCase(cause[1])) {
        cause[0] = lowerCase(cause[0]);
    }
    return Error{std::format("Cannot {} \"{}\": {}", verb, path.string(), cause)};
}

} // namespace voxcaliper::io
