#include "engine/data/text.h"
#include "engine/io/dicom/drawn.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

constexpr double scanningShare = 0.2;

using SeriesList = std::vector<const DicomSeries*>;

std::vector<Series> describeAll(const SeriesList& list) {
    std::vector<Series> all;
    for (const DicomSeries* series : list) {
        const DicomHeader& header = series->first->header;
        const Size3 size = header.isTiled()
                               ? Size3{header.matrix[0], header.matrix[1], 1}
                               : Size3{header.width, header.height, std::ssize(series->slices)};
        const bool hasBoth = !header.description.empty() && !series->pass.empty();
        all.push_back({series->id, header.description + (hasBoth ? ": " : "") + series->pass,
                       header.modality, series->isSegmentation() ? Size3{} : size,
                       series->isSegmentation()});
    }
    return all;
}

/// Those with frames of the request's file, or all of a folder's.
SeriesList seriesMeantBy(const Request& request, const DicomScan& scan) {
    const bool isFolder = fs::is_directory(request.path);
    const fs::path path = fs::absolute(request.path);
    SeriesList list;
    for (const DicomSeries& series : scan.series) {
        if (isFolder || series.first->path == path ||
            std::ranges::any_of(
                series.slices, [&](const DicomSlice& slice) { return slice.file->path == path; })) {
            list.push_back(&series);
        }
    }
    return list;
}

const DicomSeries& chosenAmong(const SeriesList& list, const ReadOptions& options) {
    return *list[chooseSeries(describeAll(list), options)];
}

/// A folder's whole tree, or a file and those beside it.
DicomScan scanFor(const Request& request, DicomDecoder& decoder) {
    const auto& known = request.options.dicomFiles;
    std::vector<fs::path> paths;
    if (fs::is_directory(request.path)) {
        paths = known ? *known : dicomFilesIn(request.path, true, request.device);
    } else {
        const fs::path path = fs::absolute(request.path);
        paths = known ? *known : dicomFilesIn(path.parent_path(), false, request.device);
        std::erase(paths, path);
        paths.insert(paths.begin(), path);
    }
    return scanDicom(paths, decoder, request.device.share(0, scanningShare));
}

/// What all the time points of a series share.
struct OpenSeries {
    DicomDecoder decoder;
    std::optional<DicomHeader> header;
    std::optional<DicomScan> scan;

    static std::shared_ptr<OpenSeries> of(const Request& request) {
        std::any* kept = request.options.keptOverTime.get();
        if (kept == nullptr) {
            return std::make_shared<OpenSeries>();
        }
        if (!kept->has_value()) {
            kept->emplace<std::shared_ptr<OpenSeries>>(std::make_shared<OpenSeries>())
                ->decoder.keepFrames();
        }
        return std::any_cast<std::shared_ptr<OpenSeries>>(*kept);
    }

    const DicomHeader& headerOf(const Request& request) {
        return header ? *header : header.emplace(decoder.header(request.path));
    }
    const DicomScan& scanOf(const Request& request) {
        return scan ? *scan : scan.emplace(scanFor(request, decoder));
    }
};

/// `remark`, unless it is empty, becomes the last notice.
Reader openSeries(const DicomSeries& series, const std::shared_ptr<OpenSeries>& open,
                  Request request, const std::string& remark) {
    const DicomScan& scan = open->scanOf(request);
    const std::vector<std::string> skipped = checkWhole(series, scan, request.options.answers);
    request.device = request.device.share(scanningShare, 1);
    const Reader reader =
        series.isSegmentation()
            ? alreadyRead(readDicomSegmentation(series, scan, open->decoder, request))
            : openDicomStack(planStack(series, request.options.time, request.options.answers),
                             open->decoder, request);
    // An id counts the parts of a UID, which only the scan of the whole folder has seen.
    Provenance provenance{{series.first->path},
                          request.options.dicomFiles ? request.options.seriesId : series.id};
    std::set seen{series.first.get()};
    for (const DicomSlice& slice : series.slices) {
        if (seen.insert(slice.file.get()).second) {
            provenance.files.push_back(slice.file->path);
        }
    }
    // Holding `open` keeps the decoder alive.
    return followedBy(reader, [open, skipped, provenance, remark](Loaded& loaded) {
        addNotices(loaded.notices, skipped);
        if (!remark.empty()) {
            loaded.notices.push_back(remark);
        }
        loaded.provenance = provenance;
    });
}

Image middleSliceOf(const DicomSeries& series, DicomDecoder& decoder, const Device& device) {
    constexpr Index mostTilePixels = Index{1} << 24;
    StackPlan plan = planStack(series, 0, {{gapsDoubt().key, "close"}});
    if (const DicomHeader& header = series.first->header; !header.isTiled()) {
        const DicomSlice middle = plan.slices[plan.slices.size() / 2];
        plan = {{middle}, gridOf(middle)};
    } else if (header.pixelCount() > mostTilePixels) {
        throw Error("It is too large for a thumbnail.");
    }
    return openDicomStack(plan, decoder, {.device = device}).readAll().image;
}

} // namespace

Reader openDicomFile(const Request& request) {
    const std::shared_ptr<OpenSeries> open = OpenSeries::of(request);
    const DicomHeader& header = open->headerOf(request);
    if (header.isCutOff) {
        throw damagedData();
    }
    if (header.kind == DicomHeader::Other || !header.refusal.empty()) {
        throw Error(header.refusal.empty() ? "It is a DICOM file with no image that can be read."
                                           : header.refusal);
    }
    const DicomScan& scan = open->scanOf(request);
    const SeriesList own = seriesMeantBy(request, scan);
    if (own.empty()) {
        throw changedWhileRead();
    }
    // A file of one series names it better than any id.
    const DicomSeries& series = own.size() == 1 && request.options.series.value_or(0) == 0
                                    ? *own.front()
                                    : chosenAmong(own, request.options);
    std::size_t others = 0;
    for (const DicomSeries& part : scan.series) {
        const DicomHeader& theirs = part.first->header;
        const bool isOfSeries =
            !part.isSegmentation() && !theirs.standsAlone && theirs.seriesUid == header.seriesUid;
        others += isOfSeries && std::ranges::count(own, &part) == 0 ? part.slices.size() : 0;
    }
    return openSeries(
        series, open, request,
        others == 0
            ? ""
            : fmt::format("Images of its series that are of another size, orientation or pass are "
                          "left out: {}. Open the folder to see them.",
                          others));
}

std::optional<Reader> openDicomFolder(const Request& request) {
    const std::shared_ptr<OpenSeries> open = OpenSeries::of(request);
    const DicomScan& scan = open->scanOf(request);
    if (scan.series.empty()) {
        return std::nullopt;
    }
    const ReadOptions& options = request.options;
    const bool hasMore = scan.series.size() > 1 && !options.series && options.seriesId.empty();
    return openSeries(options.dicomFiles ? scan.series.front()
                                         : chosenAmong(seriesMeantBy(request, scan), options),
                      open, request,
                      hasMore ? "The folder also holds segmentations; to open one, choose series 1 "
                                "or higher (--series)."
                              : "");
}

std::vector<Series> listDicomSeries(const Request& request) {
    DicomDecoder decoder;
    if (!fs::is_directory(request.path)) {
        // Spares the scan of the folder, where the file cannot hold several.
        const DicomHeader header = decoder.header(request.path);
        if (header.kind != DicomHeader::Picture || header.frames.size() == 1) {
            return {};
        }
    }
    const DicomScan scan = scanFor(request, decoder);
    const SeriesList list = seriesMeantBy(request, scan);
    std::vector<Series> all = describeAll(list);
    for (std::size_t i = 0; all.size() > 1 && i < all.size() && !all[i].isSegmentation; ++i) {
        const double share =
            std::lerp(scanningShare, 1, static_cast<double>(i) / static_cast<double>(all.size()));
        all[i].thumbnail = thumbnailOf(
            [&] { return middleSliceOf(*list[i], decoder, request.device.share(share, share)); });
    }
    return all;
}

} // namespace voxcaliper::io
