#pragma once

#include "engine/io/dicom/series.h"

/// From what was drawn on slices, as a SEG's frames or an RT structure's contours, to labels.
namespace voxcaliper::io {

/// Voxels along x, which may lie beyond the grid that they are counted in.
struct VoxelRow {
    Voxel first;
    Index length;
};

struct DrawnSegment {
    const DicomSegment* stored;
    std::vector<VoxelRow> rows;
};

/// A plane that was drawn on. Both lengths are in the grid's slices.
struct DrawnPlane {
    double height = 0;
    /// Of the slab that it stands for; 0 where nothing tells.
    double depth = 0;
};

/// From `first` up to, and not including, `end`.
struct SliceSpan {
    Index first = 0;
    Index end = 0;
};

/// Whether a height, in the grid's slices, is that of a slice which was scanned.
bool liesOnSlice(double height, const Geometry& grid);

/// The slices that each of the planes fills, which must rise. One that lies on a scanned slice
/// reaches halfway to the next. Others, and deeper ones, fill the slices whose centres they hold.
std::vector<SliceSpan> slicesFilledBy(const std::vector<DrawnPlane>& planes, const Geometry& grid);

/// Whether the gap after the plane `before` is narrow enough for a step between slices, and is
/// repeated right beside it.
bool isRepeatedGap(const std::vector<DrawnPlane>& planes, std::size_t before, const Geometry& grid);

/// What a grid's sides are to a segment that touches them.
enum class Sides {
    /// The borders of its image.
    Borders,
    /// Where some crop ends, so the grid needs background beyond them.
    Crop,
    /// Likewise, but only along x and y.
    CropInPlane
};

/// The segments on the grid, which grows wherever that is needed to hold them.
Loaded packSegments(const std::vector<DrawnSegment>& segments, const Geometry& grid, Sides sides);

/// The voxels of one plane, at z = 0, whose centres its contours enclose. The contours are in voxel
/// coordinates. Those that overlap add up, and one within another is a hole, unless `isExclusive`
/// makes all overlaps cancel. `includesOutlines` is for contours that run through voxel centres.
std::vector<VoxelRow> filledContours(const std::vector<Contour>& contours, bool isExclusive,
                                     bool includesOutlines);

/// What a segmentation was drawn on, as far as that is known.
struct Underlay {
    /// In mm, where it is calibrated.
    std::optional<Geometry> grid;
    /// Null unless it was found beside the segmentation.
    const DicomSeries* series = nullptr;
};

/// One time point of a SEG.
struct SegmentFrames {
    struct Frame {
        DicomSlice slice;
        /// The frame that gives its position: itself, or the one that it was drawn on.
        DicomSlice placed;
        /// Its slice, where neither has a position.
        Index layer = 0;
        int time = 0;
    };

    /// Of all time points.
    std::vector<Frame> frames;
    int timepoints = 1;
};

/// Finds each frame's time point. Throws Error where only the image could tell.
SegmentFrames arrangeFrames(const DicomSeries& segmentation, const Underlay& underlay);

/// Where the pixels of a SEG's frames lie.
struct FrameLayout {
    struct Place {
        /// Of its first pixel, and the steps to the next column and row.
        std::array<Index, 2> first{};
        std::array<Index, 2> across{1, 0};
        std::array<Index, 2> down{0, 1};
        SliceSpan slices{0, 1};
    };

    Geometry grid;
    Sides sides = Sides::Borders;
    /// One for each frame.
    std::vector<Place> places;
};

/// On the reference where the frames have its pixels, and otherwise on a grid of their own.
FrameLayout layOutFrames(const SegmentFrames& frames, const std::optional<Geometry>& reference);

Loaded readSegmentFrames(const DicomSeries& series, const Underlay& underlay, DicomDecoder& decoder,
                         const Request& request);

/// Fills the contours of an RT Structure Set.
Loaded readStructures(const DicomHeader& header, const Geometry& grid, const Device& device);

/// A DICOM SEG, or an RT Structure Set, which needs the image.
Loaded readDicomSegmentation(const DicomSeries& series, const DicomScan& scan,
                             DicomDecoder& decoder, const Request& request);

} // namespace voxcaliper::io
