#pragma once

#include "engine/io/dicom/decoder.h"
#include "engine/io/readers.h"

namespace voxcaliper::io {

/// One frame of one file.
struct DicomSlice {
    std::shared_ptr<const DicomFile> file;
    int index = 0;

    const DicomFrame& frame() const { return file->header.frames[index]; }
};

/// The frames of one series that share a size and orientation, or one segmentation.
struct DicomSeries {
    std::string id;
    std::shared_ptr<const DicomFile> first;
    std::vector<DicomSlice> slices;

    bool isSegmentation() const { return first->header.kind != DicomHeader::Picture; }
    bool isOneWholeFile() const {
        return slices.size() == first->header.frames.size() && slices.back().file == first;
    }
};

struct DicomScan {
    /// Images before segmentations, and the largest first.
    std::vector<DicomSeries> series;
    std::vector<std::filesystem::path> damaged;
    std::vector<std::string> notices;
};

/// The DICOM files in a folder, or in its whole tree, by name.
std::vector<std::filesystem::path> dicomFilesIn(const std::filesystem::path& folder, bool isDeep,
                                                const Device& device);

/// Of several copies of one image the first counts. A damaged file is skipped, with a notice.
DicomScan scanDicom(const std::vector<std::filesystem::path>& paths, DicomDecoder& decoder,
                    const Device& device);

/// How a series' slices form an image.
struct StackPlan {
    /// One time point's, in order.
    std::vector<DicomSlice> slices;
    /// Upright and even, from the first slice to the last.
    Geometry grid;
    /// Where each slice's first pixel lies in `grid`; empty where the slices are its own.
    std::vector<Vec3> places;
    int timepoints = 1;
    std::vector<std::string> notices;
};

/// Throws Error where they form none.
StackPlan planStack(const DicomSeries& series, int time);

/// The grid of one frame alone.
Geometry gridOf(const DicomSlice& slice);

/// Interpolates slices that lie at `places` in `grid`. The grid widens to hold sheared slices,
/// unless all that would fall off is the air of a CT.
Image resampleStack(const Image& slices, std::vector<Vec3> places, Geometry grid,
                    const Device& device);

Loaded readDicomStack(const StackPlan& plan, DicomDecoder& decoder, const Device& device);

Segment segmentOf(const DicomSegment& stored, int label);
/// The stored numbers, unless they cannot all be labels.
std::vector<int> labelsFor(const std::vector<DicomSegment>& segments);

/// Fills the contours of an RT Structure Set.
Loaded readStructures(const DicomHeader& header, const Geometry& grid, const Device& device);

/// A DICOM SEG or an RT Structure Set, which needs the reference.
Loaded readDicomSegmentation(const DicomSeries& series, const std::optional<Geometry>& reference,
                             DicomDecoder& decoder, const Device& device);

} // namespace voxcaliper::io
