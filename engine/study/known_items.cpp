#include "engine/io/replace_file.h"
#include "engine/io/slice_folder.h"
#include "engine/sources/source_files.h"
#include "engine/study/planning.h"

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// A series may be named by one of its files, or by any folder above it. Its id depends on which
/// other files were scanned with it, so the folder of its files is a key as well.
std::vector<std::string> keysOf(const Source& source) {
    if (!source.sample.empty()) {
        return {source.sample};
    }
    const fs::path path = realPathOf(source.path);
    std::vector keys{path.string()};
    if (!source.options.seriesId.empty()) {
        keys.push_back(source.options.seriesId);
        const auto& others = source.options.dicomFiles;
        if (std::error_code ignored;
            fs::is_regular_file(path, ignored) && (!others || !others->empty())) {
            keys.push_back(path.parent_path().string());
        }
    }
    return keys;
}

/// A DICOM series is known by its id, and any other image by its hash.
bool isMovedCopyOf(const Source& input, const Source& missing, const Device& device) {
    const std::string& id = missing.options.seriesId;
    if (std::error_code ignored; !fs::is_regular_file(input.path, ignored)) {
        return !id.empty() && !io::namesSlices(id) && id == input.options.seriesId;
    }
    try {
        return sha256Of({input.path}, device) == missing.sha256;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

KnownItems::KnownItems(const Items& items) {
    for (std::size_t i = 0; i < items.size(); ++i) {
        for (const std::string& key : keysOf(items[i].sources.front())) {
            byKey_.emplace(key, &items[i]);
        }
    }
}

const Item* KnownItems::find(const Source& main) const {
    for (const std::string& key : keysOf(main)) {
        for (auto [entry, end] = byKey_.equal_range(key); entry != end; ++entry) {
            if (isSameImage(entry->second->sources.front(), main)) {
                return entry->second;
            }
        }
    }
    return nullptr;
}

void findMovedItems(Document& project, const std::vector<Source>& inputs, const Device& device) {
    std::multimap<fs::path, const Source*> byName;
    for (const Source& input : inputs) {
        byName.emplace(wholePathOf(input.path).filename(), &input);
    }
    for (std::size_t i = 0; i < project.items.size(); ++i) {
        const Source main = project.items[i].sources.front();
        const bool isWanted = i == project.currentItem || project.items[i].hasCorrections();
        if (std::error_code ignored;
            !isWanted || !main.sample.empty() || fs::exists(main.path, ignored)) {
            continue;
        }
        for (auto [entry, end] = byName.equal_range(main.path.filename()); entry != end; ++entry) {
            if (isMovedCopyOf(*entry->second, main, device)) {
                relocateSources(project, main.path, wholePathOf(entry->second->path));
                break;
            }
        }
    }
}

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

} // namespace voxcaliper
