#include "engine/io/readers.h"

#include <cstring>
#include <format>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// Files whose names differ only in their numbers, by those numbers.
struct NumberedFiles {
    /// With # for each number.
    std::string pattern;
    std::multimap<std::vector<double>, fs::path> files;
};

/// Largest first. A file that no other is named like is a stray.
std::vector<NumberedFiles> findNumberedFiles(const fs::path& folder) {
    std::map<std::string, NumberedFiles> byPattern;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const Ending ending = endingOf(entry.path());
        std::string name = entry.path().filename().string();
        if (!ending.format || !ending.format->isReadable() ||
            ending.format->id == FormatId::Dicom || name.starts_with('.') ||
            !entry.is_regular_file()) {
            continue;
        }
        name.resize(name.size() - ending.text.size());
        std::string pattern;
        std::vector<double> numbers;
        for (bool isInNumber = false; const char letter : name) {
            const bool isDigit = letter >= '0' && letter <= '9';
            if (!isDigit) {
                pattern += letter;
            } else if (isInNumber) {
                numbers.back() = 10 * numbers.back() + (letter - '0');
            } else {
                pattern += '#';
                numbers.push_back(letter - '0');
            }
            isInNumber = isDigit;
        }
        pattern += ending.text;
        if (!numbers.empty()) {
            byPattern[pattern].pattern = pattern;
            byPattern[pattern].files.emplace(numbers, entry.path());
        }
    }
    std::vector<NumberedFiles> all;
    for (auto& [pattern, group] : byPattern) {
        if (group.files.size() > 1) {
            all.push_back(std::move(group));
        }
    }
    std::ranges::stable_sort(all, std::greater{},
                             [](const auto& group) { return group.files.size(); });
    return all;
}

std::vector<std::string> numberingNotices(const NumberedFiles& group) {

    std::optional<double> step;
    for (auto before = group.files.begin(), file = std::next(before); file != group.files.end();
         before = file++) {
        const auto [was, is] = std::ranges::mismatch(before->first, file->first);
        if (is == file->first.end()) {
            throw Error(std::format("\"{}\" and \"{}\" in it have the same number.",
                                    before->second.filename().string(),
                                    file->second.filename().string()));
        }
        if (!std::equal(was + 1, before->first.end(), is + 1) ||
            *is - *was != step.value_or(*is - *was)) {
            return {
                std::format("The numbering jumps from \"{}\" to \"{}\"; the files are stacked in "
                            "order all the same, without a gap.",
                            before->second.filename().string(), file->second.filename().string())};
        }
        step = *is - *was;
    }
    return {};
}

Loaded readSlice(const fs::path& path, int time) {
    return namingTheFile("read", path.filename(), [&] { return readFile({path, {time}}); });
}

Series seriesOf(const NumberedFiles& group) {
    Series series{.id = group.pattern,
                  .description = group.pattern,
                  .modality = endingOf(group.pattern).format->name};
    series.thumbnail = thumbnailOf([&] {
        Image middle =
            readSlice(std::next(group.files.begin(), std::ssize(group.files) / 2)->second, 0).image;
        series.size = {middle.geometry.size[0], middle.geometry.size[1], std::ssize(group.files)};
        return middle;
    });
    return series;
}

std::vector<Series> seriesOf(const std::vector<NumberedFiles>& groups) {
    if (groups.size() == 1) {
        return {{.id = groups.front().pattern}};
    }
    std::vector<Series> all(groups.size());
    std::ranges::transform(groups, all.begin(), [](const auto& group) { return seriesOf(group); });
    return all;
}

} // namespace

std::vector<Series> listSliceSeries(const Request& request) {
    return seriesOf(findNumberedFiles(request.path));
}

std::optional<Loaded> readSliceFolder(const Request& request) {
    const std::vector<NumberedFiles> groups = findNumberedFiles(request.path);
    if (groups.empty()) {
        return std::nullopt;
    }
    const NumberedFiles& group = groups[chooseSeries(seriesOf(groups), request.options)];
    const auto& firstPath = group.files.begin()->second;
    const Image first = readSlice(firstPath, request.options.time).image;
    Loaded loaded{first, numberingNotices(group), {.seriesId = group.pattern}};
    Geometry& grid = loaded.image.geometry;
    grid.size[2] = std::ssize(group.files);
    checkSize(grid.size);
    // Palette slices are nearly always label maps or scans under a colour table, so their indices
    // count.
    const auto valuesOf = [](const Image& slice) {
        return slice.paletteIndices ? std::vector{slice.paletteIndices} : slice.channels;
    };
    const std::vector<ChannelPtr> model = valuesOf(first);
    const Index sliceBytes = grid.size[0] * grid.size[1] * bytesPerPixel(model.front()->type());
    std::vector<Buffer> volumes(model.size());
    std::ranges::generate(volumes,
                          [&] { return Device().allocateBytes(sliceBytes * grid.size[2]); });
    for (Index z = 0; const auto& [numbers, path] : group.files) {
        request.device.checkpoint(static_cast<double>(z) / static_cast<double>(grid.size[2]));
        const Image slice = readSlice(path, request.options.time).image;
        const std::vector<ChannelPtr> values = valuesOf(slice);
        if (slice.geometry.isVolume()) {
            throw Error(
                std::format("\"{}\" in it is a volume, not a slice.", path.filename().string()));
        }
        if (slice.geometry.size != first.geometry.size || values.size() != model.size() ||
            values.front()->type() != model.front()->type()) {
            throw Error(std::format("\"{}\" in it differs from \"{}\" in size or type.",
                                    path.filename().string(), firstPath.filename().string()));
        }
        for (std::size_t i = 0; i < values.size(); ++i) {
            std::memcpy(volumes[i].data<char>() + z * sliceBytes, values[i]->pixels({}).data,
                        sliceBytes);
        }
        loaded.provenance.files.push_back(path);
        ++z;
    }
    if (first.paletteIndices) {
        loaded.image = {.geometry = grid, .timepoints = first.timepoints};
    }
    loaded.image.channels.clear();
    for (const Buffer& volume : volumes) {
        loaded.image.channels.push_back(std::make_shared<Channel>(volume, model.front()->type()));
    }
    return loaded;
}

} // namespace voxcaliper::io
