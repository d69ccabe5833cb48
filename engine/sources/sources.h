#pragma once

#include "engine/graph/source.h"
#include "engine/io/image_file.h"

namespace voxcaliper {

/// Each call is a new opening.
Source fileSource(std::filesystem::path path, const ReadOptions& options = {});
/// Throws Error for an unknown id.
Source sampleSource(const std::string& id);

/// A new opening of the file or sample that a project has stored.
void reopenSource(Source& source);

} // namespace voxcaliper
