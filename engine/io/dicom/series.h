#pragma once

#include "engine/io/dicom/decoder.h"
#include "engine/io/readers.h"

namespace voxcaliper::io {

/// Scanners round positions, often to a hundredth of a millimetre.
constexpr double positionRounding = 0.011;

/// One frame of one file.
struct DicomSlice {
    std::shared_ptr<const DicomFile> file;
    int index = 0;

    const DicomFrame& frame() const { return file->header.frames[index]; }
    const ValueMapping& mapping() const { return file->header.mappings[frame().mapping]; }
};

/// The frames of one series that form one image, or one segmentation.
struct DicomSeries {
    /// A hash, which names these frames and never others.
    std::string id;
    std::shared_ptr<const DicomFile> first;
    std::vector<DicomSlice> slices;
    /// What tells it from the other passes of its series; otherwise empty.
    std::string pass;

    bool isSegmentation() const { return first->header.kind != DicomHeader::Picture; }
    bool isOneWholeFile() const {
        return slices.size() == first->header.frames.size() && slices.back().file == first;
    }
};

struct DicomScan {
    /// Images before segmentations, and the largest first.
    std::vector<DicomSeries> series;
    std::vector<std::filesystem::path> damaged;
    /// Of those damaged files that still name their series.
    std::map<std::filesystem::path, std::string> seriesUidOfDamaged;
};

/// The DICOM files in a folder, or in its whole tree, by name. Other files that are numbered like
/// them count too, since a failed copy leaves nothing to know a slice by.
std::vector<std::filesystem::path> dicomFilesIn(const std::filesystem::path& folder, bool isDeep,
                                                const Device& device);

/// Of several copies of one image the first counts.
DicomScan scanDicom(const std::vector<std::filesystem::path>& paths, DicomDecoder& decoder,
                    const Device& device);

/// Throws unless all of the series is there, or the user has settled that a damaged file may be
/// left out of it. Returns a notice of the damaged files.
std::vector<std::string> checkWhole(const DicomSeries& series, const DicomScan& scan,
                                    const Answers& answers);

using Slices = std::vector<DicomSlice>;

/// Divides frames of one size and orientation where they are not one image: a second pass over the
/// same place, another energy window, the dose of another beam.
std::vector<Slices> separatePasses(const Slices& slices);

/// The slices at each position, from the lowest, and each position's in the order of time.
std::vector<Slices> byPosition(Slices slices);

/// How a series' slices form an image.
struct StackPlan {
    /// One time point's, in order.
    Slices slices;
    /// Upright and even, from the first slice to the last.
    Geometry grid;
    /// Where each slice's first pixel lies in `grid`; empty where the slices are its own.
    std::vector<Vec3> places;
    int timepoints = 1;
    std::vector<std::string> notices;
};

/// Throws Error where they form none, and Question where a gap needs settling.
StackPlan planStack(const DicomSeries& series, int time, const Answers& answers);

/// For the tiles of a slide, whose `places` are whole numbers.
StackPlan planTiles(const Slices& tiles);

/// The positions of the plan's slices: as they are, or with the gaps closed where the user asks.
std::vector<Vec3> settleGaps(StackPlan& plan, const Answers& answers);

/// Ends the frame of reference of a stack whose gaps are closed, since its positions are its own.
constexpr std::string_view closedGapsMark = " with its gaps closed";

/// The grid of one frame alone, or of the whole picture that it is a tile of.
Geometry gridOf(const DicomSlice& slice);

/// Real values: whole numbers stay whole, in int16 where they fit, and the rest become floats.
ChannelPtr mappedBySlice(const ChannelPtr& stored, const Slices& slices,
                         std::vector<std::string>& notices);

/// The type that `mappedBySlice` gives for any stored values in the range; nothing where they
/// decide it.
std::optional<StoredType> mappedTypeOf(StoredType stored, ValueRange range, const Slices& slices);

/// The real values of a slice's padding; `low` is above `high` where it has none.
ValueRange paddingOf(const DicomSlice& slice);

/// Interpolates the plan's slices onto its grid, without blending padding into real values. The
/// grid widens to hold sheared slices, unless all that would fall off is the air of a CT.
Image resampleStack(const Image& slices, const StackPlan& plan, const Device& device);

/// The grid that `resampleStack` gives; nothing where the voxels decide it.
std::optional<Geometry> resampledGrid(const StackPlan& plan, const std::string& valueUnit);

/// Numbers the tiles' optical paths from 0.
std::map<int, Index> opticalPathsOf(const Slices& tiles);

/// Puts the plan's tiles in their places, with channels for each optical path.
Image joinTiles(const Image& tiles, const StackPlan& plan);

/// The decoder must outlive the reader.
Reader openDicomStack(const StackPlan& plan, DicomDecoder& decoder, const Request& request);

} // namespace voxcaliper::io
