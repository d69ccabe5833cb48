#include "engine/io/slice_folder.h"

#include "engine/data/text.h"
#include "engine/io/fill_gaps.h"
#include "engine/io/placement.h"
#include "engine/io/readers.h"

#include <fmt/format.h>

#include <cstring>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

Loaded readSlice(const fs::path& path, const Request& folder) {
    return namingTheFile("read", path.filename(), [&] {
        return openFile({.path = path, .options = {folder.options.time}, .digests = folder.digests})
            .readAll();
    });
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
        throw Error(fmt::format("\"{}\" in it is a volume, not a slice; open that file by itself.",
                                path.filename().string()));
    }
    const auto isSpacedAlike = [&](int axis) {
        return !own.isCalibrated() || !model.geometry.isCalibrated() ||
               std::abs(own.spacing[axis] * unitRatio(own, model.geometry) /
                            model.geometry.spacing[axis] -
                        1) < 1e-3;
    };
    if (own.size != model.geometry.size || slice.channels.size() != model.channels.size() ||
        slice.type() != model.type() || !isSpacedAlike(0) || !isSpacedAlike(1)) {
        throw Error(fmt::format("\"{}\" in it differs from \"{}\" in size, type or spacing; move "
                                "the files that are not slices of this stack to another folder.",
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
        auto [slice, notices, provenance] = readSlice(path, request);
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

/// With no `read`, and before it is made upright. Nothing where only reading tells what is wrong.
std::optional<Reader> stackHeaderOf(const NumberedFiles& group, const std::vector<Index>& places,
                                    const Request& request) {
    try {
        Reader stack;
        Image& model = stack.header;
        std::vector<Vec3> origins;
        for (const auto& [numbers, path] : group.files) {
            request.device.checkpoint(0);
            const Reader slice = openFile({path, {request.options.time}});
            stack.knowsType = stack.knowsType && slice.knowsType;
            stack.knowsChannels = stack.knowsChannels && slice.knowsChannels;
            model = origins.empty() ? slice.header : model;
            checkFits(slice.header, path, model, path);
            origins.push_back(slice.header.geometry.origin);
        }
        model.geometry.size[2] = places.back() + 1;
        checkSize(model.geometry.size);
        spaceSlices(model.geometry, origins, places);
        return stack;
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

Loaded readStack(const NumberedFiles& group, const std::vector<Index>& places,
                 const Request& request) {
    // Palette slices are mostly label maps, or scans under one colour table, so their indices
    // count.
    std::optional<Loaded> loaded = stackSlices(group, places, request, true);
    return (loaded ? loaded : stackSlices(group, places, request, false)).value_or(Loaded());
}

Reader openStack(const NumberedFiles& group, const Request& request) {
    std::vector<std::string> notices;
    const std::vector<Index> places = placesOf(group, request.options.answers, notices);
    const auto readAll = [group, places, request, notices] {
        Loaded loaded = readStack(group, places, request);
        addNotices(loaded.notices, notices);
        makeUpright(loaded);
        return loaded;
    };
    std::optional<Reader> stack = stackHeaderOf(group, places, request);
    if (!stack) {
        return alreadyRead(readAll());
    }
    Geometry& grid = stack->header.geometry;
    const Size3 size = grid.size;
    grid = uprightGrid(grid);
    // All palettes together decide whether the stack holds indices or colours.
    const bool takesSlabs =
        grid.size == size && size[2] == std::ssize(places) && stack->knowsChannels;
    stack->seeks = takesSlabs;
    stack->read = [=](Slab slab) {
        if (!takesSlabs || slab.count == size[2]) {
            return readAll();
        }
        const auto first = std::next(group.files.begin(), slab.first);
        return readStack({group.pattern, {first, std::next(first, slab.count)}},
                         {places.begin(), places.begin() + slab.count}, request);
    };
    return *stack;
}

/// All its files count as read, since a track depends on all of them.
Reader openTimeLapse(const NumberedFiles& lapse, const Request& request) {
    std::vector<std::string> notices;
    const std::vector<NumberedFiles> frames = timePointsOf(lapse, request.options.answers, notices);
    checkTime(request.options.time, std::ssize(frames));
    const NumberedFiles& frame = frames[request.options.time];
    Request one = request;
    one.options = {.answers = request.options.answers};
    one.path = frame.files.size() > 1 ? one.path : frame.files.begin()->second;
    Reader reader = frame.files.size() > 1
                        ? openStack(frame, one)
                        : namingTheFile("read", one.path.filename(), [&] { return openFile(one); });
    if (reader.header.timepoints > 1) {
        throw Error("Each of its files has several time points. Open one of them by itself.");
    }
    const auto count = reader.header.timepoints = static_cast<int>(frames.size());
    return followedBy(std::move(reader), [count, notices, lapse](Loaded& loaded) {
        loaded.image.timepoints = count;
        loaded.provenance = {.seriesId = lapse.pattern};
        std::ranges::copy(lapse.files | std::views::values,
                          std::back_inserter(loaded.provenance.files));
        addNotices(loaded.notices, notices);
    });
}

Series seriesOf(const NumberedFiles& group, bool withThumbnail) {
    Series series{.id = group.pattern,
                  .description = group.pattern,
                  .modality = endingOf(group.pattern).format->name};
    const Index count = std::ssize(group.files);
    try {
        const Reader middle = openFile({std::next(group.files.begin(), count / 2)->second});
        series.size = {middle.header.geometry.size[0], middle.header.geometry.size[1], count};
        if (namesTimeLapse(group.pattern)) {
            const auto isAtFirst = [&](const auto& file) {
                return file.first[0] == group.files.begin()->first[0];
            };
            series.size[2] =
                middle.header.geometry.size[2] * std::ranges::count_if(group.files, isAtFirst);
        }
        if (withThumbnail) {
            series.thumbnail = thumbnailOf([&] { return middle.readAll().image; });
        }
    } catch (const std::runtime_error&) {
        series.size = {};
    }
    return series;
}

std::vector<Series> seriesOf(const std::vector<NumberedFiles>& groups, bool withThumbnails) {
    if (groups.size() == 1) {
        return {{.id = groups.front().pattern}};
    }
    std::vector<Series> all(groups.size());
    std::ranges::transform(groups, all.begin(),
                           [&](const auto& group) { return seriesOf(group, withThumbnails); });
    return all;
}

} // namespace

bool areVolumes(const NumberedFiles& group) {
    try {
        return openFile({group.files.begin()->second}).header.geometry.isVolume();
    } catch (const std::runtime_error&) {
        return false;
    }
}

std::vector<Series> listSliceSeries(const Request& request) {
    return seriesOf(findNumberedFiles(request.path, request.options.seriesId), true);
}

std::optional<Reader> openSliceFolder(const Request& request) {
    std::any own;
    std::any& kept = request.options.keptOverTime ? *request.options.keptOverTime : own;
    if (kept.type() != typeid(NumberedFiles)) {
        const std::vector<NumberedFiles> groups =
            findNumberedFiles(request.path, request.options.seriesId);
        if (groups.empty()) {
            return std::nullopt;
        }
        kept = groups[chooseSeries(seriesOf(groups, false), request.options)];
    }
    const auto& group = std::any_cast<const NumberedFiles&>(kept);
    return (namesTimeLapse(group.pattern) ? openTimeLapse : openStack)(group, request);
}

} // namespace voxcaliper::io
