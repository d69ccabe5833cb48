#include "engine/io/find_images.h"

#include "engine/io/dicom/series.h"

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

/// Of the files right in a folder. Several are told apart by their numbers.
std::vector<FoundImage> seriesAmong(const std::vector<fs::path>& files, const Device& device) {
    const fs::path folder = files.front().parent_path();
    DicomDecoder decoder;
    std::vector<FoundImage> found;
    for (const DicomSeries& series : scanDicom(files, decoder, device).series) {
        if (!series.isSegmentation()) {
            found.push_back(
                {folder, {.series = static_cast<int>(found.size()), .seriesId = series.id}});
        }
    }
    if (found.empty()) { // Reading them then says what is wrong.
        found.push_back({files.size() == 1 ? files.front() : folder});
    } else if (found.size() == 1) {
        found.front().options.series.reset();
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

struct FolderWalk {
    const std::function<bool(const fs::path&)>& isLeftOut;
    const Device& device;
    std::vector<FoundImage> found;
    /// Links may lead in a circle.
    std::set<fs::path> entered;

    void enter(const fs::path& folder) {
        std::set<fs::path> paths;
        try {
            if (entered.insert(fs::canonical(folder)).second) {
                paths.insert(fs::directory_iterator(folder), {});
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
            }
        }
        if (!dicomFiles.empty()) {
            std::ranges::copy(seriesAmong(dicomFiles, device), std::back_inserter(found));
        }
    }
};

} // namespace

std::vector<FoundImage> findImages(const fs::path& folder,
                                   const std::function<bool(const fs::path&)>& isLeftOut,
                                   const Device& device) {
    FolderWalk walk{isLeftOut, device};
    walk.enter(folder);
    std::ranges::stable_sort(walk.found, {}, sortKeyOf);
    return std::move(walk.found);
}

} // namespace voxcaliper::io
