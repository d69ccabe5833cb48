#include "engine/data/text.h"
#include "engine/io/find_images.h"
#include "engine/study/planning.h"

#include "engine/sources/sources.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// What the files of one case share: the folder before a pattern, and the text of its *.
using CaseKey = std::pair<fs::path, std::string>;

std::optional<CaseKey> caseOf(const fs::path& path, const std::string& pattern) {
    fs::path folder = wholePathOf(path);
    for (auto parts = std::ranges::count(pattern, '/'); parts >= 0; --parts) {
        folder = folder.parent_path();
    }
    const std::string end = wholePathOf(path).lexically_relative(folder).generic_string();
    const std::size_t star = pattern.find('*');
    if (end.size() + 1 < pattern.size() || !end.starts_with(pattern.substr(0, star)) ||
        !end.ends_with(pattern.substr(star + 1))) {
        return std::nullopt;
    }
    return CaseKey{folder, end.substr(star, end.size() + 1 - pattern.size())};
}

} // namespace

std::vector<Item> itemsByPattern(const std::vector<Source>& sources,
                                 const std::vector<std::string>& patterns,
                                 std::vector<std::string>& notices) {
    std::vector<Item> items;
    std::map<CaseKey, std::size_t> places;
    std::vector<std::string> strays;
    for (const Source& source : sources) {
        const auto pattern = std::ranges::max_element(patterns, {}, [&](const std::string& own) {
            return caseOf(source.path, own) ? own.size() : 0;
        });
        const std::optional<CaseKey> key = caseOf(source.path, *pattern);
        if (!key) {
            strays.push_back(source.name());
            continue;
        }
        // Several series in a folder are a case each.
        const auto [place, isNew] = places.try_emplace(*key, items.size());
        if (isNew || (source.options.series && pattern == patterns.begin())) {
            place->second = items.size();
            items.emplace_back();
            for (std::string name : patterns) {
                items.back().addSource(
                    fileSource(key->first / name.replace(name.find('*'), 1, key->second)));
            }
        }
        items[place->second].sources[pattern - patterns.begin()] = source;
    }
    if (items.empty()) {
        throw Error(fmt::format("No input matches \"{}\"; the first input is named \"{}\". Change "
                                "the pattern in File names (--pattern).",
                                patterns.front(), strays.front()));
    }
    if (!strays.empty()) {
        notices.push_back(fmt::format(
            "Inputs that match no file name pattern are left out: {} in all, starting with \"{}\".",
            strays.size(), strays.front()));
    }
    return items;
}

void checkPatterns(const Document& project, const std::vector<std::string>& patterns) {
    const std::size_t needed = sourcesNeededBy(project);
    if (patterns.size() != needed && (needed > 1 || !patterns.empty())) {
        const std::vector<std::string> usual =
            needed > 1 ? guessPatterns(project) : std::vector<std::string>{"*.tif"};
        throw Error(fmt::format(
            "The steps read {0} file{1} for each input, so give {0} name "
            "pattern{1} in File names (--pattern), such as {2}.{3}",
            needed, needed == 1 ? "" : "s",
            usual.empty() ? "*_target.nrrd and *_zone.nrrd" : listed(usual),
            patterns.size() > needed
                ? " To use more files, such as masks, first open one case with all of them."
                : ""));
    }
    for (const std::string& pattern : patterns) {
        if (std::ranges::count(pattern, '*') != 1 || std::ranges::count(patterns, pattern) > 1 ||
            pattern.starts_with('/')) {
            throw Error(
                fmt::format("The pattern \"{}\" cannot be used. A pattern must have exactly one *, "
                            "must not start with /, and must differ from the other patterns.",
                            pattern));
        }
    }
}

std::vector<std::string> guessPatterns(const Document& project) {
    std::vector<fs::path> paths;
    for (const Source& source :
         project.item().sources | std::views::take(sourcesNeededBy(project))) {
        if (!source.sample.empty()) {
            return {};
        }
        paths.push_back(wholePathOf(source.path));
    }
    const fs::path common = io::commonFolderOf(paths);
    const std::string first = paths.front().filename().string();
    std::size_t shared = first.size();
    for (const fs::path& path : paths) {
        const std::string name = path.filename().string();
        shared =
            std::min<std::size_t>(shared, std::ranges::mismatch(first, name).in1 - first.begin());
    }
    // The * ends before a separator, so that "a1_tumour" and "a1_tissue" share "a1".
    shared = first.find_last_of("_-. ", shared);
    std::vector<std::string> patterns;
    for (const fs::path& path : paths) {
        const fs::path rest = path.lexically_relative(common);
        patterns.push_back(
            shared == std::string::npos || shared == 0
                ? "*/" + rest.generic_string()
                : (rest.parent_path() / ('*' + path.filename().string().substr(shared)))
                      .generic_string());
    }
    return patterns;
}

} // namespace voxcaliper
