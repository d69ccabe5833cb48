#include "engine/io/sha256.h"

#include "engine/io/digests.h"

namespace voxcaliper {

std::string sha256Of(const std::vector<std::filesystem::path>& files, const Device& device) {
    return io::Digests().sha256Of(files, device);
}

std::string hashedSeriesId(const std::string& plainId) {
    constexpr std::size_t digits = 32;
    return "dicom-" + sha256OfText(plainId).substr(0, digits);
}

} // namespace voxcaliper
