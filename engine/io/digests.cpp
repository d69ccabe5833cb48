#include "engine/io/digests.h"

#include "engine/data/hash.h"
#include "engine/io/formats.h"

#include <openssl/evp.h>

#include <fmt/ranges.h>

#include <fstream>

namespace voxcaliper::io {

FileDigest::FileDigest(std::filesystem::path path)
    : path_(std::move(path)), state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    EVP_DigestInit(state_.get(), EVP_sha256());
}

void FileDigest::readUpTo(Index end, const Device& device) {
    std::ifstream file;
    file.rdbuf()->pubsetbuf(nullptr, 0); // A gap may be a few bytes.
    file.open(path_, std::ios::binary);
    file.seekg(hashedBytes_);
    std::vector<char> block(std::min<Index>(end - hashedBytes_, 1 << 18));
    while (file && hashedBytes_ < end) {
        device.checkpoint(1);
        file.read(block.data(), std::min(std::ssize(block), end - hashedBytes_));
        EVP_DigestUpdate(state_.get(), block.data(), file.gcount());
        hashedBytes_ += file.gcount();
    }
    if (!file && !file.eof()) {
        throw systemError();
    }
}

void FileDigest::add(Index offset, std::span<const char> bytes, const Device& device) {
    if (sha256_.empty() && offset > hashedBytes_) {
        readUpTo(offset, device.share(0, 0));
    }
    if (const Index known = hashedBytes_ - offset;
        sha256_.empty() && known >= 0 && known < std::ssize(bytes)) {
        EVP_DigestUpdate(state_.get(), bytes.data() + known, bytes.size() - known);
        hashedBytes_ = offset + std::ssize(bytes);
    }
}

const std::string& FileDigest::finish(const Device& device) {
    if (sha256_.empty()) {
        readUpTo(std::numeric_limits<Index>::max(), device);
        std::array<unsigned char, 32> digest{};
        if (EVP_DigestFinal(state_.get(), digest.data(), nullptr) != 1) {
            throw systemError();
        }
        sha256_ = fmt::format("{:02x}", fmt::join(digest, ""));
    }
    return sha256_;
}

FileDigest* Digests::of(const std::filesystem::path& path) {
    const std::scoped_lock lock(mutex_);
    return isPaused_ ? nullptr : &files_.try_emplace(absolute(path), path).first->second;
}

std::string Digests::sha256Of(const std::vector<std::filesystem::path>& files,
                              const Device& device) {
    std::vector<std::string> all(files.size());
    std::ranges::transform(files, all.begin(), [&](const std::filesystem::path& path) {
        return namingTheFile("read", path, [&] { return of(path)->finish(device); });
    });
    std::ranges::sort(all);
    return all.size() == 1 ? all.front() : sha256OfText(fmt::format("{}\n", fmt::join(all, "\n")));
}

} // namespace voxcaliper::io
