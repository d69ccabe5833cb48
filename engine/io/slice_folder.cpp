#include "engine/io/slice_folder.h"

#include "engine/io/readers.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// Into a pattern and its numbers. Beside a z number, those of a channel or time point stay in the
/// pattern, so that each makes a series of its own.
std::pair<std::string, std::vector<double>> splitName(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::vector<std::pair<std::string_view, std::string_view>> parts;
    while (!name.empty()) {
        const std::string_view text = name.substr(0, name.find_first_of(digits));
        name.remove_prefix(text.size());
        parts.emplace_back(text, name.substr(0, name.find_first_not_of(digits)));
        name.remove_prefix(parts.back().second.size());
    }
    const auto isAfter = [](const auto& part, std::initializer_list<std::string_view> words) {
        const std::string_view word = part.first.substr(part.first.find_last_of(" _-.") + 1);
        return std::ranges::any_of(
            words, [&](auto each) { return word.size() == each.size() && hasEnding(word, each); });
    };
    const bool hasZ =
        std::ranges::any_of(parts, [&](const auto& part) { return isAfter(part, {"z"}); });
    std::pair<std::string, std::vector<double>> split;
    for (const auto& part : parts) {
        split.first += part.first;
        if (part.second.empty() || (hasZ && isAfter(part, {"c", "ch", "w", "t"}))) {
            split.first += part.second;
        } else {
            split.first += '#';
            std::from_chars(part.second.begin(), part.second.end(), split.second.emplace_back());
        }
    }
    return split;
}

std::vector<std::string> numberingNotices(const NumberedFiles& group) {
    std::optional<double> step;
    for (auto before = group.files.begin(), file = std::next(before); file != group.files.end();
         before = file++) {
        const auto [was, is] = std::ranges::mismatch(before->first, file->first);
        if (is == file->first.end()) {
            throw Error(fmt::format("\"{}\" and \"{}\" in it have the same number.",
                                    before->second.filename().string(),
                                    file->second.filename().string()));
        }
        if (!std::equal(was + 1, before->first.end(), is + 1) ||
            *is - *was != step.value_or(*is - *was)) {
            return {
                fmt::format("The numbering jumps from \"{}\" to \"{}\"; the files are stacked in "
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

/// Whether the slice gives its indices the colours that the ones before gave them.
bool agreesInPalette(const Image& slice, std::map<int, Rgb>& colours) {
    return !slice.paletteIndices ||
           std::ranges::all_of(slice.segmentation->segments, [&](const Segment& entry) {
               return colours.try_emplace(entry.label, entry.colour).first->second == entry.colour;
           });
}

/// Nothing where palette indices are wanted and mean different colours from slice to slice.
std::optional<Image> stackSlices(const NumberedFiles& group, const Request& request,
                                 bool usesIndices) {
    const fs::path& firstPath = group.files.begin()->second;
    std::map<int, Rgb> colours;
    std::vector<Buffer> volumes;
    Image model;
    for (Index z = 0; const auto& [numbers, path] : group.files) {
        request.device.checkpoint(static_cast<double>(z) / static_cast<double>(group.files.size()));
        Image slice = readSlice(path, request.options.time).image;
        if (usesIndices && !agreesInPalette(slice, colours)) {
            return std::nullopt;
        }
        if (usesIndices && slice.paletteIndices) {
            slice = {slice.geometry, {slice.paletteIndices}};
        } else if (!usesIndices) {
            slice = {slice.geometry, slice.channels, Content::Colour};
            slice.channels.resize(3, ChannelPtr(slice.channels.front()));
        }
        if (slice.geometry.isVolume()) {
            throw Error(
                fmt::format("\"{}\" in it is a volume, not a slice.", path.filename().string()));
        }
        const Index sliceBytes = voxelCount(slice.geometry.size) * bytesPerPixel(slice.type());
        if (z == 0) {
            model = slice;
            checkSize({slice.geometry.size[0], slice.geometry.size[1], std::ssize(group.files)});
            volumes.resize(slice.channels.size());
            std::ranges::generate(volumes, [&] {
                return Device().allocateBytes(sliceBytes * std::ssize(group.files));
            });
        }
        if (slice.geometry.size != model.geometry.size || slice.channels.size() != volumes.size() ||
            slice.type() != model.type()) {
            throw Error(fmt::format("\"{}\" in it differs from \"{}\" in size or type.",
                                    path.filename().string(), firstPath.filename().string()));
        }
        for (std::size_t i = 0; i < volumes.size(); ++i) {
            std::memcpy(volumes[i].data<char>() + z * sliceBytes,
                        slice.channels[i]->pixels({}).data, sliceBytes);
        }
        ++z;
    }
    model.geometry.size[2] = std::ssize(group.files);
    std::ranges::transform(volumes, model.channels.begin(),
                           [type = model.type()](const Buffer& volume) {
                               return std::make_shared<Channel>(volume, type);
                           });
    return model;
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
        auto [pattern, numbers] = splitName(name);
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

bool areVolumes(const NumberedFiles& group) {
    try {
        return readSlice(group.files.begin()->second, 0).image.geometry.isVolume();
    } catch (const Error&) {
        return false;
    }
}

std::vector<Series> listSliceSeries(const Request& request) {
    return seriesOf(findNumberedFiles(request.path));
}

std::optional<Loaded> readSliceFolder(const Request& request) {
    const std::vector<NumberedFiles> groups = findNumberedFiles(request.path);
    if (groups.empty()) {
        return std::nullopt;
    }
    const NumberedFiles& group = groups[chooseSeries(seriesOf(groups), request.options)];
    // Palette slices are mostly label maps, or scans under one colour table, so their indices
    // count.
    std::optional<Image> image = stackSlices(group, request, true);
    Loaded loaded{image ? *image : stackSlices(group, request, false).value_or(Image()),
                  numberingNotices(group),
                  {.seriesId = group.pattern}};
    for (const auto& [numbers, path] : group.files) {
        loaded.provenance.files.push_back(path);
    }
    return loaded;
}

} // namespace voxcaliper::io
