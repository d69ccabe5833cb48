#pragma once

#include "engine/data/doubts.h"

#include <filesystem>
#include <string>
#include <vector>

namespace voxcaliper::io {

struct Scene;

enum class FormatId {
    Nrrd,
    SlicerSegmentation,
    Nifti,
    MetaImage,
    Tiff,
    OmeTiff,
    Png,
    Jpeg,
    Bmp,
    Dicom,
    Stl,
    Ply,
    Gltf,
    ImageJRois,
    GeoJson,
    Csv,
    Mrc,
    Mgh,
    Webp,
    Czi,
    Nd2,
    Lif,
    Imaris,
    Slide,
    Zarr
};

struct Format {
    FormatId id;
    std::string name;
    /// Those that are written, and those that are only read.
    std::vector<std::string> endings;
    std::vector<std::string> readOnlyEndings;
    /// Ways in which its files begin.
    std::vector<std::string_view> signatures;

    /// Of one that may hold several images, as microscopes' files do; otherwise null.
    std::vector<Scene> (*scenesOf)(const std::filesystem::path&) = nullptr;

    /// Whether it holds something made from labels, in place of voxels.
    bool isDerived() const { return isSurface() || isOutlines() || id == FormatId::Csv; }
    bool isSurface() const {
        return id == FormatId::Stl || id == FormatId::Ply || id == FormatId::Gltf;
    }
    bool isOutlines() const { return id == FormatId::ImageJRois || id == FormatId::GeoJson; }
    bool isReadable() const { return !isDerived(); }
};

const std::vector<Format>& formats();

struct Ending {
    /// Null for an unknown ending.
    const Format* format = nullptr;
    /// In lower case.
    std::string text;
    bool isWritable = false;
};

Ending endingOf(const std::filesystem::path& path);

/// Only the letters A to Z change.
std::string inLowerCase(std::string text);
std::string trimmed(std::string_view text);

/// Whatever the case of its letters. `ending` is in lower case.
bool hasEnding(const std::filesystem::path& path, std::string_view ending);

/// By the file's first bytes; null where those tell nothing.
const Format* formatInside(const std::filesystem::path& path);

/// `Cannot VERB "PATH": cause.`, from a cause that is a sentence of its own.
Error fileError(std::string_view verb, const std::filesystem::path& path, std::string cause);

/// Runs `work`, and turns the bare causes that it throws into `fileError`s.
template <class Work>
auto namingTheFile(std::string_view verb, const std::filesystem::path& path, const Work& work) {
    try {
        return work();
    } catch (const CardFailure&) {
        throw;
    } catch (const Question& question) {
        throw Question(fileError(verb, path, question.cause()).what(), question.doubt());
    } catch (const Error& error) {
        throw fileError(verb, path, error.what());
    } catch (const std::system_error& error) {
        throw fileError(verb, path, error.code().message() + ".");
    }
}

/// What `errno` says, as a sentence.
Error systemError();

/// Throws the cause unless the path is an ordinary file that can be read and is not empty.
void checkReadable(const std::filesystem::path& path);

} // namespace voxcaliper::io
