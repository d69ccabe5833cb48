#include "engine/io/dicom/series.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// With a # for each run of digits.
std::string withoutNumbers(const fs::path& name) {
    std::string pattern;
    for (const char letter : name.native()) {
        if (letter < '0' || letter > '9') {
            pattern += letter;
        } else if (!pattern.ends_with('#')) {
            pattern += '#';
        }
    }
    return pattern;
}

bool mayBelongTo(const DicomSeries& series, const fs::path& damaged, const DicomScan& scan) {
    const DicomHeader& header = series.first->header;
    if (series.isSegmentation() || (header.standsAlone && header.concatenationUid.empty())) {
        return false;
    }
    if (const auto named = scan.seriesUidOfDamaged.find(damaged);
        named != scan.seriesUidOfDamaged.end()) {
        return named->second == header.seriesUid;
    }
    const bool beginsAsDicom = formatInside(damaged) != nullptr;
    return std::ranges::any_of(series.slices, [&](const DicomSlice& slice) {
        const fs::path& path = slice.file->path;
        return series.slices.back().file != series.first &&
               path.parent_path() == damaged.parent_path() &&
               (beginsAsDicom ||
                withoutNumbers(path.extension()) == withoutNumbers(damaged.extension()));
    });
}

} // namespace

std::vector<fs::path> dicomFilesIn(const fs::path& folder, bool isDeep, const Device& device) {
    std::vector<fs::path> paths;
    std::vector<fs::path> unknown;
    for (fs::recursive_directory_iterator entry(folder,
                                                fs::directory_options::skip_permission_denied);
         entry != end(entry); ++entry) {
        device.checkpoint(0);
        // Hidden folders hold deleted files and backups.
        const bool isHidden = entry->path().filename().native().starts_with('.');
        if (!isDeep || isHidden) {
            entry.disable_recursion_pending();
        }
        if (std::error_code ignored; !isHidden && entry->is_regular_file(ignored)) {
            const Format* inside = formatInside(entry->path());
            const Format* format = inside ? inside : endingOf(entry->path()).format;
            if (format == nullptr || format->id == FormatId::Dicom) {
                (format ? paths : unknown).push_back(entry->path());
            }
        }
    }
    const auto patternOf = [](const fs::path& path) {
        return path.parent_path() / withoutNumbers(path.filename());
    };
    std::set<fs::path> patterns;
    std::ranges::transform(paths, std::inserter(patterns, patterns.end()), patternOf);
    std::ranges::copy_if(unknown, std::back_inserter(paths),
                         [&](const fs::path& path) { return patterns.contains(patternOf(path)); });
    std::ranges::sort(paths);
    return paths;
}

std::vector<std::string> checkWhole(const DicomSeries& series, const DicomScan& scan,
                                    const Answers& answers) {
    std::set<const DicomFile*> files;
    for (const DicomSlice& slice : series.slices) {
        files.insert(slice.file.get());
        if (slice.file->header.isCutOff) {
            throw fileError("read", slice.file->path.filename(), damagedData().what());
        }
    }
    if (const int wanted = series.first->header.concatenatedFiles;
        series.pass.empty() && std::ssize(files) < wanted) {
        throw Error(fmt::format("It is stored in {} files, of which only {} can be read; put all "
                                "of them in one folder.",
                                wanted, files.size()));
    }
    if (scan.damaged.empty()) {
        return {};
    }
    const auto suspect = std::ranges::find_if(
        scan.damaged, [&](const fs::path& path) { return mayBelongTo(series, path, scan); });
    if (suspect != scan.damaged.end()) {
        settle(answers, gapsDoubt(),
               fmt::format("The damaged file \"{}\" may be a slice of this series, which would "
                           "then be missing; restore or remove it.",
                           suspect->filename().string()));
    }
    const std::size_t count = scan.damaged.size();
    return {fmt::format("The damaged DICOM file \"{}\"{} skipped.",
                        scan.damaged.front().filename().string(),
                        count == 1 ? " is" : fmt::format(" and {} more are", count - 1))};
}

} // namespace voxcaliper::io
