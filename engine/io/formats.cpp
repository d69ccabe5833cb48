#include "engine/io/formats.h"

#include "engine/io/instruments/scenes.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

namespace {

char lowerCase(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

} // namespace

const std::vector<Format>& formats() {
    using enum FormatId;
    static const std::vector<Format> all{
        {Nrrd, "NRRD", {".nrrd"}, {".nhdr"}, {"NRRD000"}},
        {SlicerSegmentation, "3D Slicer segmentation", {".seg.nrrd"}},
        {Nifti,
         "NIfTI",
         {".nii.gz", ".nii"},
         {".hdr", ".hdr.gz"},
         {"\x5c\x01\0\0"sv, "\0\0\x01\x5c"sv, "\x1c\x02\0\0"sv, "\0\0\x02\x1c"sv}},
        {MetaImage, "MetaImage", {".mha"}, {".mhd"}, {"ObjectType"}},
        {Tiff,
         "TIFF",
         {".tif", ".tiff"},
         {".btf", ".tf8"},
         {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}},
        {OmeTiff, "OME-TIFF", {".ome.tif", ".ome.tiff"}},
        {Png, "PNG", {".png"}, {}, {"\x89PNG"}},
        {Jpeg, "JPEG", {}, {".jpg", ".jpeg"}, {"\xff\xd8\xff"}},
        {Bmp, "BMP", {}, {".bmp"}, {"BM"}},
        {Dicom,
         "DICOM",
         {},
         {".dcm", ".ima"},
         {"\x08\0\0\0\x04\0\0\0"sv, "\x08\0\x05\0"sv, "\x08\0\x08\0"sv}},
        {Stl, "STL", {".stl"}},
        {Ply, "PLY", {".ply"}},
        {Gltf, "glTF", {".glb"}},
        {ImageJRois, "ImageJ ROI set", {".zip"}},
        {GeoJson, "GeoJSON", {".geojson"}},
        {Csv, "CSV", {".csv"}},
        {Mrc, "MRC", {}, {".mrc", ".mrcs", ".map", ".rec", ".ccp4"}},
        {Mgh, "FreeSurfer MGH", {}, {".mgz", ".mgh"}},
        {Webp, "WebP", {}, {".webp"}},
        {Czi, "Zeiss CZI", {}, {".czi"}, {"ZISRAWFILE"}, scenesOfCzi},
        {Nd2, "Nikon ND2", {}, {".nd2"}, {"\xda\xce\xbe\x0a"}, scenesOfNd2},
        {Lif, "Leica LIF", {}, {".lif"}, {}, scenesOfLif},
        {Imaris, "Imaris", {}, {".ims"}, {}, scenesOfImaris},
        {Slide,
         "whole slide",
         {},
         {".svs", ".ndpi", ".scn", ".mrxs", ".vms", ".vmu", ".bif", ".svslide"},
         {},
         scenesOfSlide},
        {Zarr, "OME-Zarr", {".ome.zarr", ".zarr"}, {}, {}, scenesOfZarr}};
    return all;
}

std::string inLowerCase(std::string text) {
    std::ranges::transform(text, text.begin(), lowerCase);
    return text;
}

std::string trimmed(std::string_view text) {
    constexpr std::string_view spaces = " \t\r";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(spaces)));
    return std::string(text.substr(0, text.find_last_not_of(spaces) + 1));
}

bool hasEnding(const fs::path& path, std::string_view ending) {
    return inLowerCase(path.filename().string()).ends_with(ending);
}

Ending endingOf(const fs::path& path) {
    Ending longest;
    for (const Format& format : formats()) {
        for (const auto* endings : {&format.endings, &format.readOnlyEndings}) {
            for (const std::string& ending : *endings) {
                if (ending.size() > longest.text.size() && hasEnding(path, ending)) {
                    longest = {&format, ending, endings == &format.endings};
                }
            }
        }
    }
    return longest;
}

const Format* formatInside(const fs::path& path) {
    // DICOM's mark follows a preamble that may hold anything. Old files start with their first tag.
    constexpr std::size_t preambleBytes = 128;
    std::string start(preambleBytes + 4, ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
        return start.ends_with("DICM") ? format.id == FormatId::Dicom
                                       : std::ranges::any_of(format.signatures, [&](auto mark) {
                                             return start.starts_with(mark);
                                         });
    });
    return found == formats().end() ? nullptr : &*found;
}

Error fileError(std::string_view verb, const fs::path& path, std::string cause) {
    // A name in capitals, such as PNG, keeps them.
    if (cause.size() > 1 && cause[1] == lowerCase(cause[1])) {
        cause[0] = lowerCase(cause[0]);
    }
    return Error{fmt::format("Cannot {} \"{}\": {}", verb, path.string(), cause)};
}

Error systemError() {
    return Error{std::generic_category().message(errno) + "."};
}

void checkReadable(const fs::path& path) {
    const fs::file_status status = fs::status(path);
    if (!fs::exists(status)) {
        throw Error("There is no such file or folder.");
    }
    if (!fs::is_regular_file(status)) {
        throw Error("It is not an ordinary file.");
    }
    if (!std::ifstream(path)) {
        throw systemError();
    }
    if (fs::is_empty(path)) {
        throw Error("The file is empty.");
    }
}

} // namespace voxcaliper::io
