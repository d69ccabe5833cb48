#pragma once

#include "engine/io/voxels.h"

#include <filesystem>
#include <map>

/// The parts of NRRD and MetaImage files that are text, and that people type themselves.
namespace voxcaliper::io {

/// What ITK keeps to itself: it drops the unit, reports a spacing of 1 where there is none, and
/// does not tell where the data lies.
struct TextHeader {
    std::map<std::string, std::string> fields;
    Index bytes = 0;
    /// With plain line ends, no stray spaces or byte order mark, and its data file's whole path.
    std::string tidied;
    /// Whether ITK would stumble over it as it stands.
    bool isUntidy = false;

    /// Of the first of these fields that is there; empty for none.
    std::string value(std::initializer_list<const char*> keys) const;
    /// Empty where the data follows the header.
    std::string dataFile() const;
};

/// Throws Error for a comma in a position or spacing, where ITK would stop reading the number.
TextHeader readTextHeader(const std::filesystem::path& path, bool isNrrd);

/// Writes the tidied header, and any data that follows it in `path`.
void writeTidied(const TextHeader& header, const std::filesystem::path& path,
                 const std::filesystem::path& copy);

/// Exactly `count` numbers, between spaces or commas. Throws Error where there are more or fewer,
/// or one does not fit the type.
Buffer readTextValues(std::istream& text, Index count, StoredType type, const Device& device);

} // namespace voxcaliper::io
