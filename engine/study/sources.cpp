#include "engine/data/text.h"
#include "engine/io/find_images.h"
#include "engine/io/formats.h"
#include "engine/study/planning.h"
#include "engine/study/records.h"

#include <fmt/format.h>

#include "engine/sources/sources.h"
#include <set>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// One who names a folder among a study's results wants those as inputs.
bool isAmongResults(const fs::path& folder) {
    for (fs::path own = wholePathOf(folder); own.has_filename(); own = own.parent_path()) {
        if (own.filename() == resultsFolder && isStudyFolder(own.parent_path())) {
            return true;
        }
    }
    return false;
}

io::FolderContents contentsOf(const fs::path& folder, const std::string& stacked,
                              const Device& device) {
    const bool takesResults = isAmongResults(folder);
    fs::path latest;
    std::vector<std::string> results;
    const auto isResult = [&](const fs::path& path) {
        if (!takesResults && path.parent_path() != latest) {
            latest = path.parent_path();
            results = resultsIn(latest);
        }
        return std::ranges::count(results, path.filename().string()) > 0;
    };
    return io::findImages(folder, isResult, stacked, device);
}

/// Names some of every ending.
std::string noticeOfUnread(const std::vector<fs::path>& files) {
    constexpr std::size_t mostEachEnding = 10;
    std::map<fs::path, std::size_t> counts;
    std::vector<std::string> names;
    for (const fs::path& file : files) {
        if (++counts[file.extension()] <= mostEachEnding && counts.size() <= mostEachEnding) {
            names.push_back('"' + file.string() + '"');
        }
    }
    const std::size_t more = files.size() - names.size();
    return fmt::format(
        "These files are left out, because Voxcaliper does not read their format: {}{}.",
        listed(names), more > 0 ? fmt::format(" and {} more", more) : "");
}

} // namespace

fs::path wholePathOf(const fs::path& path) {
    const fs::path whole = fs::absolute(path).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

fs::path realPathOf(const fs::path& path) {
    std::error_code ignored; // Reading it will say what is wrong.
    const fs::path real = fs::weakly_canonical(wholePathOf(path), ignored);
    return real.empty() ? wholePathOf(path) : real;
}

std::vector<Source> sourcesIn(const std::vector<fs::path>& paths, const std::string& stacked,
                              const Device& device, std::vector<std::string>& notices) {
    std::vector<Source> sources;
    std::vector<fs::path> unread;
    std::set<std::pair<fs::path, std::string>> seen;
    std::map<fs::path, ReadOptions> named = io::seriesOfNamedFiles(paths, device);
    for (const fs::path& path : paths) {
        std::error_code ignored;
        const io::FolderContents found =
            fs::is_directory(path, ignored)
                ? contentsOf(path, stacked, device)
                : io::FolderContents{.images = {{path, named[fs::absolute(path)]}}};
        if (found.images.empty() && found.unread.empty() && !isStudyFolder(path)) {
            notices.push_back(fmt::format("The folder \"{}\" holds no images.", path.string()));
        }
        std::ranges::copy(found.unread, std::back_inserter(unread));
        for (const auto& [own, options] : found.images) {
            // Any file of a series stands for all of it.
            const bool isOfSeries = !options.seriesId.empty() && !fs::is_directory(own, ignored);
            const fs::path whole = wholePathOf(own);
            if (seen.emplace(isOfSeries ? whole.parent_path() : whole, options.seriesId).second) {
                sources.push_back(fileSource(own, options));
            }
        }
    }
    if (sources.empty()) {
        throw io::fileError("open", paths.front(),
                            unread.empty()
                                ? "The folder holds no images."
                                : "The folder holds no images. " + noticeOfUnread(unread));
    }
    if (!unread.empty()) {
        notices.push_back(noticeOfUnread(unread));
    }
    return sources;
}

} // namespace voxcaliper
