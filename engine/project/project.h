#pragma once

#include "engine/display/cameras.h"
#include "engine/graph/document.h"

/// The .voxcal file, which docs/projects.md describes.
namespace voxcaliper {

constexpr std::string_view projectEnding = ".voxcal";

struct Project {
    Document document;
    std::optional<Cameras> cameras;
    /// In an autosave, the project file that the work came from, if any.
    std::filesystem::path savedAs;
};

/// Paths in the text are relative to `folder`. These throw Error with the cause alone.
std::string formatProject(const Project& project, const std::filesystem::path& folder);
Project parseProject(std::string_view text, const std::filesystem::path& folder);

/// Throws Error where the steps, styles or the current item's edits would not be read back.
void checkStorable(const Document& document);

/// These throw Error with one sentence that names the file and the cause. Neither opens a source.
Project readProject(const std::filesystem::path& path);
void writeProject(const std::filesystem::path& path, const Project& project);
/// Throws what `writeProject` would for the ending or the folder.
void checkProjectWritable(const std::filesystem::path& path);

} // namespace voxcaliper
