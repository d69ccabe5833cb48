#include "engine/io/find_images.h"

#include "engine/io/dicom/series.h"
#include "engine/io/instruments/scenes.h"
#include "engine/io/slice_folder.h"

#include <numeric>
#include <set>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// With every number padded to one width.
std::string sortKeyOf(const FoundImage& image) {
    constexpr std::size_t width = 24;
    std::string key;
    std::string digits;
    for (const char letter : image.path.string() + '/') {
        if (letter >= '0' && letter <= '9') {
            digits += letter;
            continue;
        }
        key.append(digits.empty() ? 0 : width - std::min(width, digits.size()), '0');
        key += std::exchange(digits, {}) + letter;
    }
    return key;
}

/// With the damaged ones, which may be its too. Null where a file is only partly its own.
std::shared_ptr<const std::vector<fs::path>> filesOf(const DicomSeries& series,
                                                     const DicomScan& scan) {
    std::set<fs::path> files;
    std::size_t frames = 0;
    for (const DicomSlice& slice : series.slices) {
        frames += files.insert(slice.file->path).second ? slice.file->header.frames.size() : 0;
    }
    files.insert(scan.damaged.begin(), scan.damaged.end());
    return frames == series.slices.size()
               ? std::make_shared<std::vector<fs::path>>(files.begin(), files.end())
               : nullptr;
}

FoundImage loneDicom(const fs::path& file, const std::string& seriesId) {
    return {file, {.seriesId = seriesId, .dicomFiles = std::make_shared<std::vector<fs::path>>()}};
}

/// Of the files right in a folder. Several are told apart by their numbers, or by their names where
/// they are one file. Each is told its files, or every one would scan the whole folder again.
std::vector<FoundImage> seriesAmong(const std::vector<fs::path>& files, const Device& device) {
    const fs::path folder = files.front().parent_path();
    DicomDecoder decoder;
    DicomScan scan = scanDicom(files, decoder, device);
    const bool hasImage = !std::ranges::all_of(scan.series, &DicomSeries::isSegmentation);
    if (scan.series.empty()) { // Reading them then says what is wrong.
        return {{files.size() == 1 ? files.front() : folder,
                 {.dicomFiles = std::make_shared<std::vector<fs::path>>(files)}}};
    }
    if (hasImage) {
        std::erase_if(scan.series, std::mem_fn(&DicomSeries::isSegmentation));
    }
    if (hasImage && scan.series.size() == 1) {
        const DicomSeries& only = scan.series.front();
        return {{folder, {.seriesId = only.id, .dicomFiles = filesOf(only, scan)}}};
    }
    std::vector<FoundImage> found;
    for (const DicomSeries& series : scan.series) {
        if (series.isSegmentation()) {
            found.push_back({series.first->path});
        } else if (series.isOneWholeFile()) {
            found.push_back(loneDicom(series.first->path, series.id));
        } else {
            found.push_back({folder,
                             {.series = static_cast<int>(found.size()),
                              .seriesId = series.id,
                              .dicomFiles = filesOf(series, scan)}});
        }
    }
    if (!hasImage || std::ranges::all_of(scan.series, &DicomSeries::isOneWholeFile)) {
        for (const fs::path& file : scan.damaged) {
            found.push_back(loneDicom(file, {}));
        }
    }
    return found;
}

bool isDicom(const fs::path& file) {
    std::error_code ignored;
    const Format* named = endingOf(file).format;
    const Format* format =
        named == nullptr && fs::is_regular_file(file, ignored) ? formatInside(file) : named;
    return format != nullptr && format->id == FormatId::Dicom && !hasEnding(file, "dicomdir");
}

std::string withoutDigits(std::string text) {
    std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
    return text;
}

/// Whether a file of no known format is plainly no image of its own.
bool isCompanion(const fs::path& file) {
    for (const char* ending :
         {".txt", ".md", ".log", ".tsv", ".xlsx", ".docx", ".json", ".xml", ".yaml", ".yml",
          ".html", ".ini", ".voxcal", ".ome", ".py", ".sh", "thumbs.db", "dicomdir"}) {
        if (hasEnding(file, ending)) {
            return true;
        }
    }
    std::error_code ignored;
    const fs::path data = hasEnding(file, ".gz") ? file.parent_path() / file.stem() : file;
    return niftiHeaderBeside(file).has_value() ||
           fs::exists(fs::path(data).replace_extension(".mhd"), ignored) ||
           fs::exists(fs::path(data).replace_extension(".nhdr"), ignored);
}

/// Nothing unless the parts are one stack, and no copies or time points of each other.
std::optional<FoundImage> wholeSeriesOf(const std::vector<FoundImage>& parts,
                                        const Device& device) {
    std::vector<fs::path> files;
    for (const auto& [path, options] : parts) {
        std::ranges::copy(options.dicomFiles->empty() ? std::vector{path} : *options.dicomFiles,
                          std::back_inserter(files));
    }
    DicomDecoder decoder;
    const DicomScan scan = scanDicom(files, decoder, device);
    if (scan.series.size() != 1) {
        return std::nullopt;
    }
    const DicomSeries& series = scan.series.front();
    std::set<Vec3> positions;
    for (const DicomSlice& slice : series.slices) {
        if (!slice.frame().isPlaced || !positions.insert(slice.frame().position).second) {
            return std::nullopt;
        }
    }
    const auto own = filesOf(series, scan);
    if (!own || own->size() != files.size()) {
        return std::nullopt;
    }
    return FoundImage{commonFolderOf(files), {.seriesId = series.id, .dicomFiles = own}};
}

/// Scanners and discs spread a long series over several folders.
void joinScatteredSeries(std::vector<FoundImage>& found, const Device& device) {
    std::map<std::string, std::vector<FoundImage>> byId;
    for (const FoundImage& image : found) {
        if (image.options.dicomFiles && !image.options.seriesId.empty()) {
            byId[image.options.seriesId].push_back(image);
        }
    }
    std::set<std::string> scattered;
    std::vector<FoundImage> joined;
    for (const auto& [id, parts] : byId) {
        if (auto whole = parts.size() > 1 ? wholeSeriesOf(parts, device) : std::nullopt) {
            scattered.insert(id);
            joined.push_back(std::move(*whole));
        }
    }
    std::erase_if(
        found, [&](const FoundImage& image) { return scattered.contains(image.options.seriesId); });
    std::map<fs::path, int> freeNumbers;
    for (const auto& [path, options] : found) {
        freeNumbers[path] = std::max(freeNumbers[path], options.series.value_or(0) + 1);
    }
    for (FoundImage& whole : joined) {
        if (const int number = freeNumbers[whole.path]++; number > 0) {
            whole.options.series = number;
        }
        found.push_back(std::move(whole));
    }
}

struct FolderWalk {
    const std::function<bool(const fs::path&)>& isLeftOut;
    const std::string& stacked;
    const Device& device;
    std::vector<FoundImage> found;
    std::vector<fs::path> unread;
    /// Links may lead in a circle.
    std::set<fs::path> entered;

    /// Takes their files out of `paths`.
    void addStacks(const fs::path& folder, std::set<fs::path>& paths) {
        const std::vector<NumberedFiles> groups = findNumberedFiles(folder, stacked);
        const bool hasOurs = std::ranges::count(groups, stacked, &NumberedFiles::pattern) > 0;
        for (int number = 0; number < std::ssize(groups); ++number) {
            const auto& [pattern, files] = groups[number];
            if (namesTimeLapse(stacked) ? !namesTimeLapse(pattern)
                                        : endingOf(pattern).format != endingOf(stacked).format ||
                                              areVolumes(groups[number])) {
                continue;
            }
            // The digits that stay in a pattern are a channel or a time point.
            if (!hasOurs || pattern == stacked || namesTimeLapse(stacked) ||
                withoutDigits(pattern) != withoutDigits(stacked)) {
                const auto series = groups.size() > 1 ? std::optional(number) : std::nullopt;
                found.push_back({folder, {.series = series, .seriesId = pattern}});
            }
            for (const auto& [numbers, path] : files) {
                paths.erase(path);
            }
        }
    }

    void enter(const fs::path& folder) {
        if (isZarr(folder)) {
            found.push_back({folder});
            return;
        }
        std::set<fs::path> paths;
        try {
            if (entered.insert(fs::canonical(folder)).second) {
                paths.insert(fs::directory_iterator(folder), {});
            }
            if (!stacked.empty() && !paths.empty()) {
                addStacks(folder, paths);
            }
        } catch (const fs::filesystem_error&) {
            found.push_back({folder}); // Reading it then says why.
        }
        std::vector<fs::path> dicomFiles;
        for (const fs::path& path : paths) {
            device.checkpoint(0);
            if (path.filename().native().starts_with('.') || isLeftOut(path)) {
                continue;
            }
            const Format* named = endingOf(path).format;
            if (std::error_code ignored; fs::is_directory(path, ignored)) {
                enter(path);
            } else if (isDicom(path)) {
                dicomFiles.push_back(path);
            } else if (named != nullptr && !named->isDerived()) {
                found.push_back({path});
            } else if (named == nullptr && !isCompanion(path)) {
                unread.push_back(path);
            }
        }
        if (!dicomFiles.empty() && !unread.empty()) {
            // A slice that a failed copy has emptied is known only by its name.
            const std::vector<fs::path> alike = dicomFilesIn(folder, false, device);
            const auto slices = std::ranges::stable_partition(unread, [&](const fs::path& path) {
                return !std::ranges::binary_search(alike, path);
            });
            dicomFiles.insert(dicomFiles.end(), slices.begin(), slices.end());
            unread.erase(slices.begin(), slices.end());
        }
        if (!dicomFiles.empty()) {
            std::ranges::copy(seriesAmong(dicomFiles, device), std::back_inserter(found));
        }
    }
};

} // namespace

FolderContents findImages(const fs::path& folder,
                          const std::function<bool(const fs::path&)>& isLeftOut,
                          const std::string& stacked, const Device& device) {
    FolderWalk walk{isLeftOut, stacked, device};
    walk.enter(folder);
    joinScatteredSeries(walk.found, device);
    std::ranges::stable_sort(walk.found, {}, sortKeyOf);
    return {std::move(walk.found), std::move(walk.unread)};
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

std::map<fs::path, ReadOptions> seriesOfNamedFiles(const std::vector<fs::path>& paths,
                                                   const Device& device) {
    std::map<fs::path, int> namedIn;
    for (const fs::path& path : paths) {
        if (std::error_code ignored; fs::is_regular_file(path, ignored) && isDicom(path)) {
            ++namedIn[fs::absolute(path).parent_path()];
        }
    }
    std::erase_if(namedIn, [](const auto& folder) { return folder.second < 2; });
    std::map<fs::path, ReadOptions> known;
    for (const fs::path& folder : std::views::keys(namedIn)) {
        DicomDecoder decoder;
        const DicomScan scan = scanDicom(dicomFilesIn(folder, false, device), decoder, device);
        for (const DicomSeries& series : scan.series) {
            const ReadOptions options =
                series.isOneWholeFile()
                    ? loneDicom(series.first->path, series.id).options
                    : ReadOptions{.seriesId = series.id, .dicomFiles = filesOf(series, scan)};
            if (options.dicomFiles && !series.isSegmentation()) {
                for (const DicomSlice& slice : series.slices) {
                    known.emplace(slice.file->path, options);
                }
            }
        }
    }
    return known;
}

} // namespace voxcaliper::io
