#include "engine/study/inputs.h"

#include "engine/io/find_images.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/io/slice_folder.h"
#include "engine/source_files.h"
#include "engine/study/records.h"
#include "engine/text.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// Absolute and plain, with its links kept.
fs::path wholePathOf(const fs::path& path) {
    const fs::path whole = fs::absolute(path).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

fs::path realPathOf(const fs::path& path) {
    std::error_code ignored; // Reading it will say what is wrong.
    const fs::path real = fs::weakly_canonical(wholePathOf(path), ignored);
    return real.empty() ? wholePathOf(path) : real;
}

fs::path commonFolderOf(const std::vector<fs::path>& paths) {
    fs::path common = paths.front().parent_path();
    for (const fs::path& path : paths) {
        const fs::path folder = path.parent_path();
        common = std::accumulate(common.begin(), std::ranges::mismatch(common, folder).in1,
                                 fs::path(), std::divides());
    }
    return common;
}

/// A run on a project's own items fills its whole folder, and any other only the one for results.
bool holdsResults(const fs::path& path) {
    std::error_code ignored;
    return (isStudyFolder(path) && !fs::exists(path / resultsFolder, ignored)) ||
           (path.filename() == resultsFolder && isStudyFolder(path.parent_path()));
}

/// Of the numbered slices that the project reads; empty where it reads none.
std::string slicePatternOf(const Document& project) {
    for (const Source& source :
         project.item().sources | std::views::take(sourcesNeededBy(project))) {
        if (io::namesSlices(source.options.seriesId)) {
            return source.options.seriesId;
        }
    }
    return {};
}

std::vector<Source> sourcesIn(const std::vector<fs::path>& paths, const std::string& stacked,
                              const Device& device, std::vector<std::string>& notices) {
    std::vector<Source> sources;
    std::set<std::pair<fs::path, std::string>> seen;
    std::map<fs::path, io::ReadOptions> named = io::seriesOfNamedFiles(paths, device);
    for (const fs::path& path : paths) {
        std::error_code ignored;
        const auto images = fs::is_directory(path, ignored)
                                ? io::findImages(path, holdsResults, stacked, device)
                                : std::vector<io::FoundImage>{{path, named[fs::absolute(path)]}};
        if (images.empty() && !isStudyFolder(path)) {
            notices.push_back(fmt::format("The folder \"{}\" holds no images.", path.string()));
        }
        for (const auto& [own, options] : images) {
            // Any file of a series stands for all of it.
            const bool isOfSeries = !options.seriesId.empty() && !fs::is_directory(own, ignored);
            const fs::path whole = wholePathOf(own);
            if (seen.emplace(isOfSeries ? whole.parent_path() : whole, options.seriesId).second) {
                sources.push_back(Source::ofFile(own, options));
            }
        }
    }
    if (sources.empty()) {
        throw io::fileError("open", paths.front(), "The folder holds no images.");
    }
    return sources;
}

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

/// A file goes by the longest pattern that it fits. A partner that is not among the sources is
/// named all the same, so that it is read, or reported as missing.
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
                    Source::ofFile(key->first / name.replace(name.find('*'), 1, key->second)));
            }
        }
        items[place->second].sources[pattern - patterns.begin()] = source;
    }
    if (items.empty()) {
        throw Error(fmt::format("No input fits \"{}\"; the first is \"{}\".", patterns.front(),
                                strays.front()));
    }
    if (!strays.empty()) {
        notices.push_back(
            fmt::format("Inputs that fit no pattern are left out: {}, the first being \"{}\".",
                        strays.size(), strays.front()));
    }
    return items;
}

void checkPatterns(const Document& project, const std::vector<std::string>& patterns) {
    const std::size_t needed = sourcesNeededBy(project);
    if (patterns.size() != needed && (needed > 1 || !patterns.empty())) {
        throw Error(fmt::format("The steps read {0} file{1} for each input, so give {0} name "
                                "pattern{1}, such as {2}.",
                                needed, needed == 1 ? "" : "s",
                                needed == 1 ? "*.tif" : "*_target.nrrd and *_zone.nrrd"));
    }
    for (const std::string& pattern : patterns) {
        if (std::ranges::count(pattern, '*') != 1 || std::ranges::count(patterns, pattern) > 1 ||
            pattern.starts_with('/')) {
            throw Error(fmt::format("The pattern \"{}\" must be the end of a path, have one *, and "
                                    "differ from the others.",
                                    pattern));
        }
    }
}

/// That of a TIFF file. A folder's has an id.
void takeSeries(Item& item, const Item& model) {
    for (std::size_t i = 0; i < item.sources.size(); ++i) {
        if (io::ReadOptions& options = item.sources[i].options;
            options.seriesId.empty() && model.sources.at(i).options.seriesId.empty()) {
            options.series = model.sources[i].options.series;
        }
    }
}

/// `own` is the project's item of this image, if it has one.
void takeSettings(Item& item, const Item& model, const Item* own) {
    std::vector<Source> sources = std::move(item.sources);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        const bool isOwn =
            own != nullptr && i < own->sources.size() && isSameImage(own->sources[i], sources[i]);
        const Source& known = (isOwn ? *own : model).sources.at(i);
        sources[i].role = model.sources.at(i).role;
        sources[i].channel = known.channel;
        sources[i].options.time = known.options.time;
        if (isOwn) {
            sources[i].calibration = known.calibration;
            sources[i].sha256 = known.sha256;
        }
    }
    item = own != nullptr ? *own : Item();
    item.sources = std::move(sources);
}

/// The project's items, to be found by their main image.
class KnownItems {
public:
    explicit KnownItems(const Items& items) {
        for (std::size_t i = 0; i < items.size(); ++i) {
            for (const std::string& key : keysOf(items[i].sources.front())) {
                byKey_.emplace(key, &items[i]);
            }
        }
    }

    /// Null when there is none.
    const Item* find(const Source& main) const {
        for (const std::string& key : keysOf(main)) {
            for (auto [entry, end] = byKey_.equal_range(key); entry != end; ++entry) {
                if (isSameImage(entry->second->sources.front(), main)) {
                    return entry->second;
                }
            }
        }
        return nullptr;
    }

private:
    /// A series may be named by one of its files, or by any folder above it.
    static std::vector<std::string> keysOf(const Source& source) {
        std::vector keys{source.sample.empty() ? realPathOf(source.path).string() : source.sample};
        if (!source.options.seriesId.empty()) {
            const std::string& id = source.options.seriesId;
            keys.push_back(id.substr(0, id.find('/'))); // DICOM's UID, without the part.
        }
        return keys;
    }

    std::multimap<std::string, const Item*> byKey_;
};

void addInputs(Study& study, std::vector<Item>& items) {
    const KnownItems known(study.document.items);
    std::vector<fs::path> paths;
    std::ranges::transform(items, std::back_inserter(paths),
                           [](const Item& item) { return wholePathOf(item.sources.front().path); });
    const fs::path common = commonFolderOf(paths);
    for (std::size_t i = 0; i < items.size(); ++i) {
        const Source main = items[i].sources.front();
        takeSeries(items[i], study.document.item());
        takeSettings(items[i], study.document.item(), known.find(items[i].sources.front()));
        const fs::path name = paths[i].lexically_relative(common).replace_filename(main.name());
        study.inputs.push_back({name.generic_string(), resultsFolder / name});
    }
}

/// On what was done by hand in the project, and that the inputs do not get.
std::vector<std::string> noticesOfHandwork(const Document& project, const InputChoice& choice) {
    std::vector<std::string> notices;
    if (const Source& main = project.item().sources.front();
        main.calibration != Calibration() && choice.calibration == Calibration()) {
        notices.push_back(fmt::format("The calibration typed for \"{}\" is not applied to the "
                                      "other inputs, which keep their own.",
                                      main.name()));
    }
    for (std::size_t i = 0; i < project.items.size(); ++i) {
        if (const Item& item = project.items[i];
            item.hasCorrections() && firstMissingSource({.items = Items({item})})) {
            notices.push_back(fmt::format(
                "\"{}\" has moved, so its corrections are not applied; --locate says where it is.",
                item.sources.front().name()));
        }
    }
    return notices;
}

} // namespace

bool isSameImage(const Source& a, const Source& b) {
    if (!a.sample.empty() || !b.sample.empty()) {
        return a.sample == b.sample;
    }
    const fs::path one = realPathOf(a.path);
    const fs::path other = realPathOf(b.path);
    // The id of a DICOM file's series depends on which other files were scanned with it.
    std::error_code ignored;
    if (a.options.seriesId.empty() || b.options.seriesId.empty() ||
        (one == other && fs::is_regular_file(one, ignored))) {
        return one == other && a.options.series.value_or(0) == b.options.series.value_or(0);
    }
    if (io::namesSlices(a.options.seriesId)) {
        return one == other && a.options.seriesId == b.options.seriesId;
    }
    for (const auto& [series, file] : {std::tie(a, other), std::tie(b, one)}) {
        if (series.options.dicomFiles && fs::is_regular_file(file, ignored)) {
            return io::isAmong(file, *series.options.dicomFiles);
        }
    }
    const auto [left, right] = std::ranges::mismatch(one, other);
    return a.options.seriesId == b.options.seriesId && (left == one.end() || right == other.end());
}

std::size_t sourcesNeededBy(const Document& project) {
    const std::vector<Source>& sources = project.item().sources;
    std::size_t needed = 1;
    for (const Step& step : project.pipeline.steps()) {
        for (const auto& [port, ref] : step.inputs) {
            if (const auto used = std::ranges::find(sources, ref, &Source::role);
                used != sources.end()) {
                needed = std::max<std::size_t>(needed, used - sources.begin() + 1);
            }
        }
    }
    return needed;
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
    const fs::path common = commonFolderOf(paths);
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

Study planStudy(const Document& project, const InputChoice& choice, const Device& device) {
    Study study{.document = project, .isOfProject = choice.paths.empty()};
    if (project.pipeline.reviewsDetections() && !study.isOfProject) {
        throw Error("Steps on detections run once for all their images, and take no inputs.");
    }
    std::vector<Item> items;
    if (study.isOfProject) {
        for (std::size_t i = 0; i < project.items.size(); ++i) {
            const std::string name = items.emplace_back(project.items[i]).sources.front().name();
            // Numbered, because inputs from different folders may share a name.
            study.inputs.push_back(
                {name, project.items.size() == 1 ? "" : fmt::format("{}-{}", i + 1, name)});
        }
    } else {
        std::vector<std::string> patterns = choice.patterns;
        for (std::string& pattern : patterns) {
            pattern.erase(pattern.find_last_not_of('/') + 1);
        }
        checkPatterns(project, patterns);
        const std::vector<Source> sources =
            sourcesIn(choice.paths, slicePatternOf(project), device, study.notices);
        if (patterns.empty()) {
            std::ranges::transform(sources, std::back_inserter(items),
                                   [](const Source& source) { return Item{{source}}; });
        } else {
            items = itemsByPattern(sources, patterns, study.notices);
        }
        addInputs(study, items);
        study.document.currentItem = 0;
        addNotices(study.notices, noticesOfHandwork(project, choice));
    }
    for (Item& item : items) {
        if (choice.calibration != Calibration()) {
            item.sources.front().calibration = choice.calibration;
        }
    }
    study.document.items = Items(std::move(items));
    return study;
}

} // namespace voxcaliper
