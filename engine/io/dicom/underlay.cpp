#include "engine/io/dicom/drawn.h"

namespace voxcaliper::io {

namespace {

/// The image beside the segmentation that it names, or else the only one in its frame of reference
/// where it is a structure set. Null where there is none.
const DicomSeries* imageUnder(const DicomSeries& segmentation, const DicomScan& scan) {
    const DicomHeader& header = segmentation.first->header;
    const std::string sourceUid = header.frames.empty() ? "" : header.frames.front().sourceUid;
    const DicomSeries* named = nullptr;
    std::vector<const DicomSeries*> inFrame;
    for (const DicomSeries& series : scan.series) {
        if (series.isSegmentation()) {
            continue;
        }
        if (!sourceUid.empty() && std::ranges::any_of(series.slices, [&](const DicomSlice& slice) {
                return slice.file->header.instanceUid == sourceUid;
            })) {
            return &series;
        }
        const DicomHeader& own = series.first->header;
        if (named == nullptr && !own.seriesUid.empty() &&
            own.seriesUid == header.referencedSeriesUid) {
            named = &series;
        }
        if (!own.frameUid.empty() && own.frameUid == header.frameUid && own.modality != "RTDOSE") {
            inFrame.push_back(&series);
        }
    }
    const bool takesAny = header.kind == DicomHeader::StructureSet && inFrame.size() == 1;
    return named == nullptr && takesAny ? inFrame.front() : named;
}

Geometry scaled(Geometry grid, double factor, const std::string& unit) {
    grid.origin = grid.origin * factor;
    for (int axis = 0; axis < 3; ++axis) {
        grid.spacing[axis] *= grid.spacingIsKnown[axis] ? factor : 1;
    }
    grid.unit = unit;
    return grid;
}

void checkFrames(const DicomHeader& header, const Geometry& image, const Answers& answers) {
    if (image.frame.ends_with(closedGapsMark)) {
        throw Error(
            "Closing the image's gaps has moved its slices from where this segmentation was drawn. "
            "Open the image again, and interpolate the missing slices (--gaps interpolate).");
    }
    const auto check = [&](const std::string& frame) {
        if (!frame.empty() && !image.frame.empty() && frame != image.frame) {
            settle(answers, frameDoubt(),
                   "It was drawn in another frame of reference than the image's, so it may belong "
                   "to another scan.");
        }
    };
    if (header.kind == DicomHeader::Segmentation) {
        check(header.frameUid);
    }
    for (const DicomSegment& segment : header.segments) {
        if (!segment.contours.empty()) {
            check(segment.frameUid.empty() ? header.frameUid : segment.frameUid);
        }
    }
}

} // namespace

Loaded readDicomSegmentation(const DicomSeries& series, const DicomScan& scan,
                             DicomDecoder& decoder, const Request& request) {
    const Answers& answers = request.options.answers;
    const bool isStructureSet = series.first->header.kind == DicomHeader::StructureSet;
    const DicomHeader contours =
        isStructureSet ? decoder.header(series.first->path, true) : DicomHeader();
    const DicomHeader& header = isStructureSet ? contours : series.first->header;
    if (!header.refusal.empty()) {
        throw Error(header.refusal);
    }
    const bool isPlaced = isStructureSet || header.frames.front().isPlaced;
    Underlay underlay{request.reference, imageUnder(series, scan)};
    if (underlay.grid && isPlaced && !underlay.grid->isAnatomical) {
        underlay.grid.reset();
    }
    if (!underlay.grid && underlay.series) {
        checkWhole(*underlay.series, scan, answers);
        underlay.grid = planStack(*underlay.series, 0, answers).grid;
    }
    const std::optional<Geometry> image = underlay.grid;
    const double millimetres = image ? millimetresPer(image->unit).value_or(1) : 1;
    if (image && (isPlaced || header.isTiled())) {
        checkFrames(header, *image, answers);
    }
    if (image && millimetres != 1) {
        underlay.grid = scaled(*image, millimetres, "mm");
    }
    Loaded loaded;
    if (!isStructureSet) {
        loaded = readSegmentFrames(series, underlay, decoder, request);
    } else if (underlay.grid) {
        checkTime(request.options.time, 1);
        loaded = readStructures(header, *underlay.grid, request.device);
    } else {
        throw Error("An RT Structure Set needs the scan that it was drawn on. Put both in one "
                    "folder, or open the scan and add the structures as a layer (--reference).");
    }
    Geometry& grid = loaded.image.geometry;
    if (image && grid == underlay.grid) {
        grid = *image;
    }
    // Any doubt about the frame of reference has been settled.
    grid.frame = image && !image->frame.empty() ? image->frame : header.frameUid;
    return loaded;
}

} // namespace voxcaliper::io
