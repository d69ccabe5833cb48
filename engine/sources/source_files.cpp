#include "engine/sources/source_files.h"

#include "engine/data/text.h"
#include "engine/graph/off_thread.h"
#include "engine/graph/typed_lengths.h"
#include "engine/io/formats.h"

#include <fmt/format.h>

#include "engine/detections/review.h"
#include "engine/sources/sources.h"
#include <set>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// A sample has no path.
bool isMissing(const fs::path& path) {
    std::error_code cannotTell; // Opening it will say why.
    return !path.empty() && fs::status(path, cannotTell).type() == fs::file_type::not_found;
}

std::string noticeOfChange(const std::string& name) {
    return fmt::format("\"{}\" has changed since the project was saved, and is used as it is now.",
                       name);
}

/// The names of a folder's label files count, since they say which image each is of.
std::string digestOfDetections(const fs::path& path, const Device& cpu) {
    if (!fs::is_directory(path)) {
        return sha256Of({path}, cpu);
    }
    std::string lines;
    for (const fs::path& file : std::set<fs::path>(fs::recursive_directory_iterator(path), {})) {
        if (io::hasEnding(file, ".txt") && fs::is_regular_file(file)) {
            lines += fmt::format("{}  {}\n", sha256Of({file}, cpu),
                                 file.lexically_relative(path).generic_string());
        }
    }
    return sha256OfText(lines);
}

} // namespace

Document hashedWhileRead(Document document) {
    if (!document.isEmpty()) {
        document.changeItem([](Item& item) {
            for (Source& source : item.sources) {
                source.options.wantsSha256 = true;
            }
        });
    }
    return document;
}

bool identify(Source& source, std::size_t item, Evaluator& evaluator, const Device& device) {
    evaluator.value(source.role, item);
    if (!source.sample.empty()) {
        return true;
    }
    const Provenance provenance = evaluator.stored(source.role, item)->provenance;
    if (evaluator.allChannels(source.role, item).isChunked()) { // A hash would take minutes.
        source.options.seriesId = provenance.seriesId;
        return true;
    }
    const std::string before = source.sha256;
    runOffThread(device, [&](const Device& cpu) {
        source.sha256 =
            provenance.sha256.empty() ? sha256Of(provenance.files, cpu) : provenance.sha256;
    });
    source.options.seriesId = provenance.seriesId;
    return before.empty() || before == source.sha256;
}

std::vector<std::string> identifyItem(Document& document, Evaluator& evaluator,
                                      const Device& device) {
    std::vector<std::string> notices;
    document.changeItem([&](Item& item) {
        for (Source& source : item.sources) {
            if (!identify(source, document.currentItem, evaluator, device)) {
                notices.push_back(noticeOfChange(source.name()));
            }
        }
        const ResultPtr main = evaluator.stored(item.sources.front().role, document.currentItem);
        item.grid = std::get<Image>(main->outputs.front()).geometry;
    });
    return notices;
}

std::vector<std::string> identifyDetections(Document& document, const Device& device) {
    std::vector<std::string> notices;
    const auto identifyFile = [&](const fs::path& path, std::string& digest) {
        const std::string before = digest;
        if (path.empty() || isMissing(path)) {
            return;
        }
        runOffThread(device, [&](const Device& cpu) {
            digest = io::namingTheFile("read", path, [&] { return digestOfDetections(path, cpu); });
        });
        if (!before.empty() && before != digest) {
            notices.push_back(noticeOfChange(fileSource(path).name()));
        }
    };
    const auto& files = document.attached.get<DetectionFiles>();
    auto& digests = document.attached.change<DetectionDigests>();
    identifyFile(files.results, digests.results);
    identifyFile(files.truth, digests.truth);
    return notices;
}

std::vector<std::string> identifySources(Document& document, Evaluator& evaluator,
                                         const Device& device) {
    std::vector<std::string> notices = identifyItem(document, evaluator, device);
    addNotices(notices, identifyDetections(document, device));
    const std::vector<Source>& sources = document.item().sources;
    pinLengths(document.pipeline, [&](const Ref& role) {
        const bool isOpen = std::ranges::count(sources, role, &Source::role) > 0;
        return evaluator.allChannels(isOpen ? role : Ref(mainRole), document.currentItem).geometry;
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
    const auto& files = document.attached.get<DetectionFiles>();
    for (const fs::path& path : {files.results, files.truth}) {
        if (isMissing(path)) {
            return path;
        }
    }
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        const std::vector<Source>& sources = document.items[i].sources;
        if (const auto missing = std::ranges::find_if(sources, isMissing, &Source::path);
            missing != sources.end()) {
            return missing->path;
        }
    }
    return std::nullopt;
}

void relocateSources(Document& document, const fs::path& from, const fs::path& place) {
    std::error_code ignored;
    const bool wasFile = io::endingOf(from).format != nullptr || io::hasEnding(from, ".json") ||
                         io::hasEnding(from, ".txt");
    const bool holdsIt = fs::is_directory(place, ignored) &&
                         (wasFile || fs::exists(place / from.filename(), ignored));
    const fs::path to = fs::absolute(holdsIt ? place / from.filename() : place);
    const auto follow = [&](fs::path& path) {
        const fs::path moved =
            path == from ? to
                         : (to.parent_path() / path.lexically_relative(from.parent_path()))
                               .lexically_normal();
        if (isMissing(path) && !isMissing(moved)) {
            path = moved;
        }
    };
    auto& files = document.attached.change<DetectionFiles>();
    follow(files.results);
    follow(files.truth);
    follow(files.images);
    std::vector<Item> items;
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        for (Source& source : items.emplace_back(document.items[i]).sources) {
            follow(source.path);
        }
    }
    document.items = Items(std::move(items));
}

} // namespace voxcaliper
