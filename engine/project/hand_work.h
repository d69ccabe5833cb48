#pragma once

#include "engine/graph/document.h"

#include <set>

/// Corrections, rulers and labelled objects, which no command can make again.
namespace voxcaliper {

/// A text for each piece, which is the same whenever its project is read.
using HandWorkPieces = std::multiset<std::string>;

HandWorkPieces handWorkOf(const Items& items);

/// Throws Error where the project at `path` holds any that `document` lacks, or may do so.
void checkKeepsHandWork(const std::filesystem::path& path, const Document& document);

} // namespace voxcaliper
