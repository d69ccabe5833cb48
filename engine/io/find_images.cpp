#include "engine/io/find_images.h"

#include "engine/io/dicom/series.h"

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

/// A series is named by the folder that holds its files, and by a number where that has several.
std::vector<FoundImage> seriesAmong(const std::vector<fs::path>& files, const Device& device) {
    DicomDecoder decoder;
    std::vector<FoundImage> found;
    for (const DicomSeries& series : scanDicom(files, decoder, device).series) {
        if (!series.isSegmentation()) {
            std::vector<fs::path> own{series.first->path};
            for (const DicomSlice& slice : series.slices) {
                own.push_back(slice.file->path);
            }
            found.push_back({commonFolderOf(own), {.seriesId = series.id}});
        }
    }
    for (auto image = found.begin(); image != found.end(); ++image) {
        if (std::ranges::count(found, image->path, &FoundImage::path) > 1) {
            image->options.series =
                std::ranges::count(found.begin(), image, image->path, &FoundImage::path);
        }
    }
    if (found.empty()) { // Reading them then says what is wrong.
        found.push_back({files.size() == 1 ? files.front() : commonFolderOf(files)});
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

    /// Returns its DICOM files. Those of each folder right below the top are grouped by themselves,
    /// since that is usually one case.
    std::vector<fs::path> enter(const fs::path& folder, bool isTop) {
        std::vector<fs::path> dicomFiles;
        std::set<fs::path> paths;
        namingTheFile("open", folder, [&] {
            if (entered.insert(fs::canonical(folder)).second) {
                paths.insert(fs::directory_iterator(folder), {});
            }
        });
        for (const fs::path& path : paths) {
            device.checkpoint(0);
            if (path.filename().native().starts_with('.') || isLeftOut(path)) {
                continue;
            }
            const Format* named = endingOf(path).format;
            if (std::error_code ignored; fs::is_directory(path, ignored)) {
                const std::vector<fs::path> below = enter(path, false);
                if (isTop) {
                    addSeries(below);
                } else {
                    dicomFiles.insert(dicomFiles.end(), below.begin(), below.end());
                }
            } else if (isDicom(path)) {
                dicomFiles.push_back(path);
            } else if (named != nullptr && !named->isDerived()) {
                found.push_back({path});
            }
        }
        return dicomFiles;
    }

    void addSeries(const std::vector<fs::path>& files) {
        if (!files.empty()) {
            std::ranges::copy(seriesAmong(files, device), std::back_inserter(found));
        }
    }
};

} // namespace

fs::path commonFolderOf(const std::vector<fs::path>& paths) {
    fs::path common = paths.front().parent_path();
    for (const fs::path& path : paths) {
        const fs::path folder = path.parent_path();
        common = std::accumulate(common.begin(), std::ranges::mismatch(common, folder).in1,
                                 fs::path(), std::divides());
    }
    return common;
}

std::vector<FoundImage> findImages(const fs::path& folder,
                                   const std::function<bool(const fs::path&)>& isLeftOut,
                                   const Device& device) {
    FolderWalk walk{isLeftOut, device};
    walk.addSeries(walk.enter(folder, true));
    std::ranges::stable_sort(walk.found, {}, sortKeyOf);
    return std::move(walk.found);
}

} // namespace voxcaliper::io
