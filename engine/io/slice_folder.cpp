#include "engine/io/slice_folder.h"

#include "engine/io/fill_gaps.h"
#include "engine/io/placement.h"
#include "engine/io/readers.h"
#include "engine/text.h"

#include <fmt/format.h>

#include <cstring>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

Loaded readSlice(const fs::path& path, int time) {
    return namingTheFile("read", path.filename(), [&] { return readFile({path, {time}}); });
}

/// Whether the slice gives its indices the colours that the ones before gave them.
bool agreesInPalette(const Image& slice, std::map<std::int64_t, Rgb>& colours) {
    return !slice.paletteIndices ||
           std::ranges::all_of(slice.segmentation->segments, [&](const Segment& entry) {
               return colours.try_emplace(entry.label, entry.colour).first->second == entry.colour;
           });
}

void checkFits(const Image& slice, const fs::path& path, const Image& model,
               const fs::path& first) {
    const Geometry& own = slice.geometry;
    if (own.isVolume()) {
        throw Error(
            fmt::format("\"{}\" in it is a volume, not a slice.", path.filename().string()));
    }
    const auto isSpacedAlike = [&](int axis) {
        return !own.isCalibrated() || !model.geometry.isCalibrated() ||
               std::abs(own.spacing[axis] * unitRatio(own, model.geometry) /
                            model.geometry.spacing[axis] -
                        1) < 1e-3;
    };
    if (own.size != model.geometry.size || slice.channels.size() != model.channels.size() ||
        slice.type() != model.type() || !isSpacedAlike(0) || !isSpacedAlike(1)) {
        throw Error(fmt::format("\"{}\" in it differs from \"{}\" in size, type or spacing.",
                                path.filename().string(), first.filename().string()));
    }
}

/// Where the files give their positions, those decide; uneven ones leave the spacing unknown.
void spaceSlices(Geometry& grid, const std::vector<Vec3>& origins,
                 const std::vector<Index>& places) {
    const Vec3 step = (origins.back() - origins.front()) * (1 / static_cast<double>(places.back()));
    if (!grid.spacingIsKnown[0] || std::abs(dot(step, grid.axes[2])) <= 0.1 * length(step)) {
        return;
    }
    const bool isEven = std::ranges::equal(origins, places, [&](const Vec3& origin, Index place) {
        return length(origin - origins.front() - step * static_cast<double>(place)) <
               0.05 * length(step);
    });
    setStep(grid, 2, isEven ? step : grid.axes[2], isEven ? length(step) : 0);
}

/// Nothing where palette indices are wanted and mean different colours from slice to slice.
std::optional<Loaded> stackSlices(const NumberedFiles& group, const std::vector<Index>& places,
                                  const Request& request, bool usesIndices) {
    std::map<std::int64_t, Rgb> colours;
    std::vector<Buffer> volumes;
    std::vector<Vec3> origins;
    Loaded stack{.provenance = {.seriesId = group.pattern}};
    Image& model = stack.image;
    const Index depth = places.back() + 1;
    for (const auto& [numbers, path] : group.files) {
        const Index z = places[origins.size()];
        request.device.checkpoint(static_cast<double>(z) / static_cast<double>(depth));
        auto [slice, notices, provenance] = readSlice(path, request.options.time);
        addNotices(stack.notices, notices);
        std::ranges::copy(provenance.files, std::back_inserter(stack.provenance.files));
        if (usesIndices && !agreesInPalette(slice, colours)) {
            return std::nullopt;
        }
        if (usesIndices && slice.paletteIndices) {
            slice = {slice.geometry, {slice.paletteIndices}};
        } else if (!usesIndices) {
            slice = {slice.geometry, slice.channels, Content::Colour};
            slice.channels.resize(3, ChannelPtr(slice.channels.front()));
        }
        model = z == 0 ? slice : model;
        checkFits(slice, path, model, group.files.begin()->second);
        const Index sliceBytes = voxelCount(slice.geometry.size) * bytesPerPixel(slice.type());
        checkSize({slice.geometry.size[0], slice.geometry.size[1], depth});
        volumes.resize(slice.channels.size());
        for (std::size_t i = 0; i < volumes.size(); ++i) {
            volumes[i] = z == 0 ? Device().allocateBytes(sliceBytes * depth) : volumes[i];
            std::memcpy(volumes[i].data<char>() + z * sliceBytes,
                        slice.channels[i]->pixels({}).data, sliceBytes);
        }
        origins.push_back(slice.geometry.origin);
    }
    model.geometry.size[2] = depth;
    spaceSlices(model.geometry, origins, places);
    fillGaps(volumes, model.type(), model.geometry.size, places,
             (usesIndices && !colours.empty()) || model.content == Content::Labels, request.device);
    std::ranges::transform(volumes, model.channels.begin(),
                           [type = model.type()](const Buffer& volume) {
                               return std::make_shared<Channel>(volume, type);
                           });
    return stack;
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
    std::vector<std::string> notices;
    const std::vector<Index> places = placesOf(group, request.options.answers, notices);
    // Palette slices are mostly label maps, or scans under one colour table, so their indices
    // count.
    std::optional<Loaded> loaded = stackSlices(group, places, request, true);
    loaded = loaded ? loaded : stackSlices(group, places, request, false);
    if (loaded) {
        addNotices(loaded->notices, notices);
        makeUpright(*loaded);
    }
    return loaded;
}

} // namespace voxcaliper::io
