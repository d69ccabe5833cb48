#pragma once

#include "engine/io/voxels.h"

#include <filesystem>
#include <span>

/// The parts of NRRD and MetaImage files that are text, and that people type themselves.
namespace voxcaliper::io {

/// The next line, whatever its end, without a byte order mark or stray spaces. Nothing at the end
/// of the file.
std::optional<std::string> nextTypedLine(std::istream& file);

/// A header in the plain form that its library takes. Only the library gives it a meaning.
struct TypedHeader {
    /// Without comments.
    std::string text;
    /// Where it ends in the file.
    Index bytes = 0;
};

/// Up to the line that `isLast` accepts. Throws Error for a comma in one of `numberFields`, where
/// the library would stop reading the number.
TypedHeader readTypedHeader(const std::filesystem::path& path,
                            const std::function<bool(const std::string&)>& isLast,
                            std::initializer_list<std::string_view> numberFields);

/// The name that a pattern such as "slice%03d.raw" gives a number.
std::string numberedName(const std::string& pattern, Index number);

/// Fills `target` with numbers that stand between spaces or commas. Throws Error where there are
/// more or fewer, or one does not fit the type.
void readDecimals(std::istream& text, StoredType type, std::span<char> target,
                  const Device& device);

/// Two digits to a byte.
void readHexadecimals(std::istream& text, std::span<char> target, const Device& device);

} // namespace voxcaliper::io
