#include "engine/source_files.h"

#include "engine/io/formats.h"
#include "engine/off_thread.h"

#include <openssl/evp.h>

#include <fmt/format.h>

#include <fstream>
#include <sstream>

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

bool isMissing(const Source& source) {
    std::error_code cannotTell; // Opening it will say why.
    return source.sample.empty() &&
           fs::status(source.path, cannotTell).type() == fs::file_type::not_found;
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

std::string sha256OfText(const std::string& text) {
    std::istringstream bytes(text);
    return sha256Of(bytes, {});
}

bool identify(Source& source, std::size_t item, Evaluator& evaluator, const Device& device) {
    evaluator.value(source.role, item);
    if (!source.sample.empty()) {
        return true;
    }
    const io::Provenance provenance = evaluator.stored(source.role, item)->provenance;
    const std::string before = source.sha256;
    runOffThread(device,
                 [&](const Device& cpu) { source.sha256 = sha256Of(provenance.files, cpu); });
    source.options.seriesId = provenance.seriesId;
    return before.empty() || before == source.sha256;
}

std::vector<std::string> identifySources(Document& document, Evaluator& evaluator,
                                         const Device& device) {
    std::vector<std::string> notices;
    document.changeItem([&](Item& item) {
        for (Source& source : item.sources) {
            if (!identify(source, document.currentItem, evaluator, device)) {
                notices.push_back(fmt::format(
                    "\"{}\" has changed since the project was saved, so the numbers may differ.",
                    source.name()));
            }
        }
    });
    return notices;
}

std::vector<fs::path> filesOf(const Item& item, std::size_t index, Evaluator& evaluator) {
    std::vector<fs::path> files;
    for (const Source& source : item.sources) {
        std::ranges::copy(evaluator.stored(source.role, index)->provenance.files,
                          std::back_inserter(files));
    }
    return files;
}

std::optional<fs::path> firstMissingSource(const Document& document) {
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        const std::vector<Source>& sources = document.items[i].sources;
        if (const auto missing = std::ranges::find_if(sources, isMissing);
            missing != sources.end()) {
            return missing->path;
        }
    }
    return std::nullopt;
}

void relocateSources(Document& document, const fs::path& from, const fs::path& place) {
    std::error_code ignored;
    const bool holdsIt =
        fs::is_directory(place, ignored) &&
        (fs::exists(place / from.filename(), ignored) || io::endingOf(from).format != nullptr);
    const fs::path to = fs::absolute(holdsIt ? place / from.filename() : place);
    std::vector<Item> items;
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        for (Source& source : items.emplace_back(document.items[i]).sources) {
            Source moved = source;
            moved.path =
                source.path == from
                    ? to
                    : (to.parent_path() / source.path.lexically_relative(from.parent_path()))
                          .lexically_normal();
            if (isMissing(source) && !isMissing(moved)) {
                source = moved;
            }
        }
    }
    document.items = Items(std::move(items));
}

} // namespace voxcaliper
