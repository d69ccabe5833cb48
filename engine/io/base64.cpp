#include "engine/io/base64.h"

#include <openssl/evp.h>

namespace voxcaliper::io {

std::string toBase64(std::string_view bytes) {
    std::string text(bytes.size() / 3 * 4 + 5, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                reinterpret_cast<const unsigned char*>(bytes.data()),
                                static_cast<int>(bytes.size())));
    return text;
}

std::string fromBase64(std::string_view text) {
    std::string bytes(text.size(), '\0');
    const int count = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                      reinterpret_cast<const unsigned char*>(text.data()),
                                      static_cast<int>(text.size()));
    const auto padding = static_cast<int>(text.size() - (text.find_last_not_of('=') + 1));
    bytes.resize(std::max(count - padding, 0));
    return bytes;
}

} // namespace voxcaliper::io
