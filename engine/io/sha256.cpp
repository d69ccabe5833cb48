#include "engine/io/sha256.h"

#include "engine/io/formats.h"

#include <openssl/evp.h>

#include <fmt/format.h>

#include <fstream>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

std::string sha256Of(std::istream& bytes, const Device& device) {
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
    EVP_DigestInit(state.get(), EVP_sha256());
    for (std::vector<char> block(1 << 18); bytes;) {
        device.checkpoint(1);
        bytes.read(block.data(), std::ssize(block));
        EVP_DigestUpdate(state.get(), block.data(), bytes.gcount());
    }
    std::array<unsigned char, 32> digest{};
    if (!bytes.eof() || EVP_DigestFinal(state.get(), digest.data(), nullptr) != 1) {
        throw io::systemError();
    }
    std::string text;
    for (const unsigned char byte : digest) {
        text += fmt::format("{:02x}", byte);
    }
    return text;
}

} // namespace

std::string sha256Of(const std::vector<fs::path>& files, const Device& device) {
    std::vector<std::string> digests;
    for (const fs::path& path : files) {
        std::ifstream file(path, std::ios::binary);
        digests.push_back(io::namingTheFile("read", path, [&] { return sha256Of(file, device); }));
    }
    if (digests.size() == 1) {
        return digests.front();
    }
    std::ranges::sort(digests);
    std::string lines;
    for (const std::string& digest : digests) {
        lines += digest + '\n';
    }
    return sha256OfText(lines);
}

std::string hashedSeriesId(const std::string& plainId) {
    constexpr std::size_t digits = 32;
    return "dicom-" + sha256OfText(plainId).substr(0, digits);
}

} // namespace voxcaliper
