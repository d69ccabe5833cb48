#include "engine/detections/label_folder.h"

#include "engine/annotations/names.h"
#include "engine/annotations/yolo.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <unordered_map>

namespace voxcaliper::detections {

namespace {

LabelFile labelFileOf(const std::filesystem::path& file, const std::filesystem::path& root) {
    const std::filesystem::path relative = file.lexically_relative(root);
    return {file, relative, withBytesEscaped((relative.parent_path() / relative.stem()).string())};
}

/// With its folders, and without its ending.
std::string labelNameOf(const DetectedImage& image) {
    std::string name = image.name();
    std::ranges::replace(name, '\\', '/');
    return image.fileName.empty() ? name : name.substr(0, name.rfind('/') + 1) + stemOf(name);
}

/// Predictions are for one split, and the truth's other splits would all count as misses.
void checkIsOneSplit(const std::vector<std::string>& names, const std::vector<bool>& isTaken) {
    std::map<std::string, bool> isUsed;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::string folder = names[i].substr(0, names[i].find('/') + 1);
        if (std::ranges::count(std::array{"train/", "val/", "valid/", "test/"}, folder) > 0) {
            isUsed[folder] = isUsed[folder] || isTaken[i];
        }
    }
    const auto used = std::ranges::find(isUsed, true, [](const auto& own) { return own.second; });
    for (const auto& [folder, hasPredictions] : isUsed) {
        if (!hasPredictions && used != isUsed.end()) {
            throw Error(
                fmt::format("It has predictions for the ground truth's split {}, but none for {}. "
                            "Choose the folder of one split as the ground truth (--truth).",
                            used->first, folder));
        }
    }
}

} // namespace

std::vector<LabelFile> labelFilesAt(const std::filesystem::path& path) {
    namespace fs = std::filesystem;
    if (!fs::is_directory(path)) {
        return {labelFileOf(path, path.parent_path())};
    }
    std::vector<LabelFile> files;
    for (fs::recursive_directory_iterator entry(path,
                                                fs::directory_options::follow_directory_symlink);
         entry != fs::recursive_directory_iterator(); ++entry) {
        const fs::path& own = entry->path();
        if (!entry->is_directory()) {
            if (yolo::isLabelFile(own)) {
                files.push_back(labelFileOf(own, path));
            }
        } else if (own.filename().string().starts_with('.') ||
                   (entry->is_symlink() && (fs::canonical(own.parent_path()) / "")
                                               .string()
                                               .starts_with((fs::canonical(own) / "").string()))) {
            entry.disable_recursion_pending(); // It is hidden, or leads back up.
        }
    }
    if (files.empty() && !fs::is_empty(path)) {
        throw Error("It has no .txt file. Choose a folder of YOLO labels.");
    }
    std::ranges::sort(files, {}, &LabelFile::relative);
    return files;
}

std::vector<std::int32_t> placesAmong(const std::vector<DetectedImage>& images,
                                      const std::vector<LabelFile>& files) {
    const auto lastOf = [](const std::string& name) { return name.substr(name.rfind('/') + 1); };
    std::vector<std::string> names;
    std::unordered_multimap<std::string, std::int32_t> byName;
    std::unordered_multimap<std::string, std::int32_t> byStem;
    for (std::int32_t i = 0; i < std::ssize(images); ++i) {
        byName.emplace(names.emplace_back(labelNameOf(images[i])), i);
        byStem.emplace(lastOf(names.back()), i);
    }
    std::vector<std::int32_t> places(files.size(), -1);
    std::vector<bool> isNamed(images.size());
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (byName.count(files[i].name) == 1) {
            places[i] = byName.find(files[i].name)->second;
            isNamed[places[i]] = true;
        }
    }
    std::vector<bool> isTaken = isNamed;
    for (std::size_t i = 0; i < files.size(); ++i) {
        const std::string& own = files[i].name;
        if (places[i] >= 0) {
            continue;
        }
        for (auto [at, end] = byStem.equal_range(lastOf(own)); at != end; ++at) {
            const std::string& name = names[at->second];
            if (isNamed[at->second] ||
                !(name == own || name.ends_with('/' + own) || own.ends_with('/' + name))) {
                continue;
            }
            if (places[i] >= 0 || isTaken[at->second]) {
                throw Error(fmt::format("Several images are named \"{}\". Put the predictions into "
                                        "the same subfolders as the ground truth.",
                                        lastOf(own)));
            }
            places[i] = at->second;
            isTaken[at->second] = true;
        }
    }
    checkIsOneSplit(names, isTaken);
    return places;
}

} // namespace voxcaliper::detections
