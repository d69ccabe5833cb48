#pragma once

#include "engine/io/image_file.h"

#include <map>

namespace voxcaliper::io {

struct FoundImage {
    std::filesystem::path path;
    ReadOptions options;
};

struct FolderContents {
    std::vector<FoundImage> images;
    /// Files of no format that is read, but for notes, tables and the data files of headers.
    std::vector<std::filesystem::path> unread;
};

/// Each image file and DICOM series in a folder and below it, in the order of their paths, where
/// numbers count by their value. It skips what is hidden or `isLeftOut`. `stacked` is empty, or the
/// pattern of some numbered slices: files of its format are then stacked too, but not its other
/// channels.
FolderContents findImages(const std::filesystem::path& folder,
                          const std::function<bool(const std::filesystem::path&)>& isLeftOut,
                          const std::string& stacked, const Device& device);

/// The deepest folder that holds them all.
std::filesystem::path commonFolderOf(const std::vector<std::filesystem::path>& paths);

/// For where `paths` name several DICOM files of a folder, as a shell's * does: how to read each of
/// that folder's files, by its absolute path. Those of one series get one id.
std::map<std::filesystem::path, ReadOptions>
seriesOfNamedFiles(const std::vector<std::filesystem::path>& paths, const Device& device);

} // namespace voxcaliper::io
