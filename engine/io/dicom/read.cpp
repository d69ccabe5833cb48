#include "engine/io/dicom/series.h"
#include "engine/text.h"

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

constexpr double scanningShare = 0.2;

std::vector<Series> describeAll(const DicomScan& scan) {
    std::vector<Series> all;
    for (const DicomSeries& series : scan.series) {
        const DicomHeader& header = series.first->header;
        const Size3 size{header.width, header.height, std::ssize(series.slices)};
        all.push_back({series.id, header.description, header.modality,
                       series.isSegmentation() ? Size3{} : size, series.isSegmentation()});
    }
    return all;
}

std::optional<Geometry> referenceFor(const DicomSeries& segmentation, const DicomScan& scan) {
    for (const DicomSeries& series : scan.series) {
        if (!series.isSegmentation() &&
            series.first->header.seriesUid == segmentation.first->header.referencedSeriesUid) {
            return planStack(series, 0).grid;
        }
    }
    return std::nullopt;
}

Loaded readSeries(const DicomSeries& series, const DicomScan& scan, DicomDecoder& decoder,
                  const Request& request) {
    // An id counts the parts of a UID, which only the scan of the whole folder has seen.
    Provenance provenance{{series.first->path},
                          request.options.dicomFiles ? request.options.seriesId : series.id};
    for (const DicomSlice& slice : series.slices) {
        if (slice.file->header.isCutOff) {
            throw fileError("read", slice.file->path.filename(), damagedData().what());
        }
        if (slice.file->path != provenance.files.back()) {
            provenance.files.push_back(slice.file->path);
        }
    }
    const Device device = request.device.share(scanningShare, 1);
    Loaded loaded;
    if (series.isSegmentation()) {
        checkTime(request.options.time, 1);
        const bool isGiven = request.reference && request.reference->isAnatomical;
        loaded = readDicomSegmentation(
            series, isGiven ? request.reference : referenceFor(series, scan), decoder, device);
    } else {
        loaded = readDicomStack(planStack(series, request.options.time), decoder, device);
    }
    loaded.image.geometry.frame = series.first->header.frameUid;
    addNotices(loaded.notices, scan.notices);
    loaded.provenance = provenance;
    return loaded;
}

DicomScan scanFolder(const Request& request, DicomDecoder& decoder) {
    const auto& known = request.options.dicomFiles;
    return scanDicom(known ? *known : dicomFilesIn(request.path, true, request.device), decoder,
                     request.device.share(0, scanningShare));
}

} // namespace

Loaded readDicomFile(const Request& request) {
    DicomDecoder decoder;
    const DicomHeader header = decoder.header(request.path);
    if (header.kind == DicomHeader::Other) {
        throw Error("It is a DICOM file with no image that can be read.");
    }
    if (header.isCutOff) {
        throw damagedData();
    }
    const fs::path path = fs::absolute(request.path);
    const auto& known = request.options.dicomFiles;
    std::vector<fs::path> paths =
        known ? *known : dicomFilesIn(path.parent_path(), false, request.device);
    std::erase(paths, path);
    paths.insert(paths.begin(), path);
    const DicomScan scan = scanDicom(paths, decoder, request.device.share(0, scanningShare));
    const auto own = std::ranges::find(
        scan.series, path, [](const DicomSeries& series) { return series.first->path; });
    if (own == scan.series.end()) {
        throw Error("It changed while it was being read.");
    }
    Loaded loaded = readSeries(*own, scan, decoder, request);
    std::size_t others = 0;
    for (const DicomSeries& part : scan.series) {
        others += &part != &*own && !part.isSegmentation() &&
                          part.first->header.seriesUid == header.seriesUid
                      ? part.slices.size()
                      : 0;
    }
    if (others > 0) {
        loaded.notices.push_back(
            "Images of its series that differ in size, spacing or orientation are left out: " +
            std::to_string(others) + ". Open the folder to see them.");
    }
    return loaded;
}

std::optional<Loaded> readDicomFolder(const Request& request) {
    DicomDecoder decoder;
    const DicomScan scan = scanFolder(request, decoder);
    if (scan.series.empty()) {
        return std::nullopt;
    }
    const std::size_t chosen =
        request.options.dicomFiles ? 0 : chooseSeries(describeAll(scan), request.options);
    Loaded loaded = readSeries(scan.series[chosen], scan, decoder, request);
    if (scan.series.size() > 1 && !request.options.series && request.options.seriesId.empty()) {
        loaded.notices.emplace_back(
            "The folder also holds segmentations, which --series 1 and up choose.");
    }
    return loaded;
}

std::vector<Series> listDicomSeries(const Request& request) {
    DicomDecoder decoder;
    const DicomScan scan = scanFolder(request, decoder);
    std::vector<Series> all = describeAll(scan);
    for (std::size_t i = 0; all.size() > 1 && i < all.size() && !all[i].isSegmentation; ++i) {
        const double share =
            std::lerp(scanningShare, 1, static_cast<double>(i) / static_cast<double>(all.size()));
        all[i].thumbnail = thumbnailOf([&] {
            const std::vector<DicomSlice> slices = planStack(scan.series[i], 0).slices;
            const DicomSlice& middle = slices[slices.size() / 2];
            return readDicomStack({{middle}, gridOf(middle)}, decoder,
                                  request.device.share(share, share))
                .image;
        });
    }
    return all;
}

} // namespace voxcaliper::io
