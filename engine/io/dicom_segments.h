#pragma once

#include "engine/data/image.h"

#include <filesystem>

namespace voxcaliper::io {

/// The DICOM files of a scan that has been read, and the time point that the labels are of.
struct ScanFiles {
    std::vector<std::filesystem::path> paths;
    int time = 0;
};

enum class DicomObject { Segmentation, StructureSet };

/// Writes the labels into the scan's study, on the scan's own slices, with the patient's
/// identifiers. Each pixel takes the label at its centre. Returns what that has changed.
std::vector<std::string> writeDicomSegments(const std::filesystem::path& path, const Image& labels,
                                            const ScanFiles& scan, DicomObject kind,
                                            const Device& device = {});

} // namespace voxcaliper::io
