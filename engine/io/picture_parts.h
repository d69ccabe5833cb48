#pragma once

#include "kernels/runtime/grid.h"

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

/// What annotations need of pictures, short of opening them. Failures throw Error.
namespace voxcaliper::io {

/// From the header where the format allows it, and so before any turn that EXIF asks for.
Size3 storedSizeOf(const std::filesystem::path& path);

struct GreyPicture {
    Size3 size{};
    /// Row by row.
    std::vector<std::uint8_t> values;
};

/// The cause of a failure completes "it has ...".
GreyPicture decodeBase64Png(std::string_view text);

} // namespace voxcaliper::io
