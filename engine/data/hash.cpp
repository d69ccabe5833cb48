#include "engine/data/hash.h"

#include <openssl/sha.h>

#include <fmt/ranges.h>

#include <array>

namespace voxcaliper {

std::string sha256OfText(std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

} // namespace voxcaliper
