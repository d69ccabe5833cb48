#include "engine/data/text.h"
#include "engine/io/instruments/scenes.h"
#include "engine/io/json.h"
#include "engine/io/pictures.h"
#include "engine/io/slice_folder.h"
#include "kernels/convert/convert.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// The format whose reader takes it.
FormatId familyOf(const Format& format) {
    if (format.id == FormatId::SlicerSegmentation) {
        return FormatId::Nrrd;
    }
    return format.id == FormatId::OmeTiff ? FormatId::Tiff : format.id;
}

const Format& formatToRead(const fs::path& path) {
    checkReadable(path);
    const Format* named = endingOf(path).format;
    // MRC begins with a size, which may look like another format's mark, and most slides are TIFF
    // inside.
    const bool hasMark =
        named == nullptr || (named->id != FormatId::Mrc && named->id != FormatId::Slide);
    const Format* inside = hasMark ? formatInside(path) : nullptr;

    if (named == nullptr && inside != nullptr && inside->id == FormatId::Dicom) {
        return *inside;
    }
    if (named == nullptr || !named->isReadable()) {
        std::vector<Format> readable;
        std::ranges::copy_if(formats(), std::back_inserter(readable), &Format::isReadable);
        throw Error(fmt::format("It is in none of the formats {}; convert it to one of them.",
                                listed(readable, &Format::name)));
    }
    // A slide scanner's file may be TIFF and DICOM at once.
    const bool mayBeBoth =
        inside != nullptr && inside->id == FormatId::Dicom && familyOf(*named) == FormatId::Tiff;
    if (inside != nullptr && inside->id != familyOf(*named) && !mayBeBoth) {
        throw Error(fmt::format("Its ending says {}, but it is a {} file; rename it.", named->name,
                                inside->name));
    }
    return *named;
}

/// A DICOMDIR lists the files of its folder's tree, and a Zarr's metadata describes its folder.
std::optional<fs::path> folderMeantBy(const fs::path& path) {
    if (fs::is_directory(path)) {
        return path;
    }
    const bool isDicomdir = path.filename().native().size() == 8 && hasEnding(path, "dicomdir");
    if ((isDicomdir || isZarrMetadata(path)) && fs::exists(path)) {
        return fs::absolute(path).parent_path();
    }
    return std::nullopt;
}

Reader openFolder(const Request& request) {
    if (isZarr(request.path)) {
        return openScene(scenesOfZarr(request.path), request);
    }
    const std::any* kept = request.options.keptOverTime.get();
    const bool holdsSlices =
        namesSlices(request.options.seriesId) || std::any_cast<NumberedFiles>(kept) != nullptr;
    if (std::optional<Reader> dicom = holdsSlices ? std::nullopt : openDicomFolder(request)) {
        return std::move(*dicom);
    }
    if (std::optional<Reader> slices = openSliceFolder(request)) {
        return std::move(*slices);
    }
    throw Error(
        "The folder holds no DICOM images and no numbered slices; open one of its files instead.");
}

std::string lineFor(const Series& series, std::size_t number) {
    std::string line =
        fmt::format("\n{:3}  {:<8}  {:<16}  {}", number, series.modality,
                    series.size[0] == 0 ? ""
                                        : fmt::format("{} x {} x {}", series.size[0],
                                                      series.size[1], series.size[2]),
                    series.description);
    std::replace_if(
        line.begin() + 1, line.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
    return line;
}

} // namespace

Reader openFile(const Request& request) {
    if (hasEnding(request.path, ".json")) {
        return openEmbeddedPicture(request);
    }
    if (const std::optional<fs::path> header = niftiHeaderBeside(request.path)) {
        return openFile(
            {*header, request.options, request.device, request.reference, request.digests});
    }
    const Format& format = formatToRead(request.path);
    const FormatId family = familyOf(format);
    if (format.scenesOf != nullptr) {
        return openScene(format.scenesOf(request.path), request);
    }
    if (family == FormatId::Tiff) {
        return openTiff(request);
    }
    if (family == FormatId::Dicom) {
        return openDicomFile(request);
    }
    if (request.options.series.value_or(0) != 0) {
        throw Error("A file of this format has no series to choose from; open it without choosing "
                    "one (--series).");
    }
    return followedBy(
        family == FormatId::Nifti       ? openNifti(request)
        : family == FormatId::Nrrd      ? openNrrd(request)
        : family == FormatId::MetaImage ? openMetaImage(request)
        : family == FormatId::Mrc       ? openMrc(request)
        : family == FormatId::Mgh       ? openMgh(request)
                                        : openPicture(format.id, {request}),
        [path = request.path](Loaded& loaded) { loaded.provenance.files.push_back(path); });
}

Reader openFileOrFolder(Request request) {
    const std::optional<fs::path> folder = folderMeantBy(request.path);
    request.path = folder.value_or(request.path);
    return folder ? openFolder(request) : openFile(request);
}

std::vector<Series> listSeries(const fs::path& path, const Device& device) {
    return namingTheFile("open", path, [&] {
        std::vector<Series> all;
        const std::optional<fs::path> folder = folderMeantBy(path);
        const Request request{.path = folder.value_or(path), .device = device};
        if (folder && isZarr(*folder)) {
            all = listScenes(scenesOfZarr(*folder), request);
        } else if (folder) {
            all = listDicomSeries(request);
            all = all.empty() ? listSliceSeries(request) : all;
        } else if (const Format format = formatToRead(niftiHeaderBeside(path).value_or(path));
                   format.scenesOf != nullptr) {
            all = listScenes(format.scenesOf(path), request);
        } else if (familyOf(format) == FormatId::Tiff) {
            all = listTiffSeries(request);
        } else if (format.id == FormatId::Dicom) {
            all = listDicomSeries(request);
        }
        return all.size() > 1 ? all : std::vector<Series>();
    });
}

std::size_t chooseSeries(const std::vector<Series>& all, const ReadOptions& options) {
    if (!options.seriesId.empty()) {
        const auto same = std::ranges::find(all, options.seriesId, &Series::id);
        if (same == all.end()) {
            throw Error("The series that was chosen is no longer in it; open it again to choose "
                        "one of those that are.");
        }
        return same - all.begin();
    }
    const bool isClear =
        all.size() == 1 || std::ranges::count(all, false, &Series::isSegmentation) == 1;
    if (options.series ? *options.series < std::ssize(all) : isClear) {
        return options.series.value_or(0);
    }
    throw Error(
        fmt::format("It holds {} series, so choose one (--series):{}", all.size(), linesFor(all)));
}

std::string linesFor(const std::vector<Series>& all) {
    std::string lines;
    for (std::size_t number = 0; number < all.size(); ++number) {
        lines += lineFor(all[number], number);
    }
    return lines;
}

std::optional<Image> thumbnailOf(const std::function<Image()>& read) {
    constexpr Index longestSide = 192;
    try {
        Image image = read();
        Geometry& grid = image.geometry;
        const Size3 size{std::min(grid.size[0], longestSide), std::min(grid.size[1], longestSide),
                         1};
        for (ChannelPtr& channel : image.channels) {
            const Buffer values = Device().allocate<float>(voxelCount(size));
            kernels::subsample({}, channel->pixels({}), grid.size, size, values.data<float>());
            channel = std::make_shared<Channel>(values, PixelType::Float32);
        }
        for (int axis = 0; axis < 2; ++axis) {
            grid.spacing[axis] *=
                static_cast<double>(grid.size[axis]) / static_cast<double>(size[axis]);
        }
        grid.size = size;
        image.paletteIndices.reset();
        image.channels.front()->summary({}); // Ready for the GUI thread.
        return image;
    } catch (const Error&) {
        return std::nullopt;
    }
}

void checkTime(int time, Index timepoints) {
    if (time >= timepoints) {
        throw Error(timepoints == 1 ? fmt::format("It has no time point {}, only 0.", time)
                                    : fmt::format("It has no time point {}: they run from 0 to {}.",
                                                  time, timepoints - 1));
    }
}

Error changedWhileRead() {
    return Error{"It changed while it was being read; open it again."};
}

Error damagedData() {
    return Error{"Its pixel data is missing, damaged or cut short; copy or export the file again."};
}

} // namespace voxcaliper::io
