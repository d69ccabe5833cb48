#pragma once

#include "kernels/runtime/device.h"

#include "engine/data/hash.h"
#include <filesystem>
#include <string>
#include <vector>

namespace voxcaliper {

/// Of one file, its SHA-256; of several, that of their sorted SHA-256s, so names do not count.
std::string sha256Of(const std::vector<std::filesystem::path>& files, const Device& device);

/// What stands for a DICOM series wherever it is stored, since its UIDs lead back to a patient.
std::string hashedSeriesId(const std::string& plainId);

} // namespace voxcaliper
