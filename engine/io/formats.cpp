#include "engine/io/formats.h"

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

Error fileError(std::string_view verb, const std::filesystem::path& path, std::string cause) {
    // A name in capitals, such as PNG, keeps them.
    if (cause.size() > 1 && cause[1] == lowerCase(cause[1])) {
        cause[0] = lowerCase(cause[0]);
    }
    return Error{std::format("Cannot {} \"{}\": {}", verb, path.string(), cause)};
}

} // namespace voxcaliper::io
