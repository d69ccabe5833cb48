#pragma once

#include "engine/data/table.h"

#include <filesystem>

namespace voxcaliper {

/// RFC 4180 with a header, in UTF-8. NaN is empty. Text that a spreadsheet would run gets an
/// apostrophe first.
std::string csvOf(const Table& table, char separator = ',', char decimalMark = '.');

/// A text as one cell of that.
std::string csvCellOf(const std::string& text);

/// Throws Error unless the ending is .csv.
void checkTableWritable(const std::filesystem::path& path);
void writeTable(const std::filesystem::path& path, const Table& table);

} // namespace voxcaliper
