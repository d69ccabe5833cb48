#pragma once

#include "engine/io/voxels.h"

#include <filesystem>

namespace voxcaliper::io {

/// One picture of a DICOM file. Lengths are in mm.
struct DicomFrame {
    /// Whether the position and directions are given.
    bool isPlaced = false;
    Vec3 position{};
    Vec3 across{1, 0, 0};
    Vec3 down{0, 1, 0};
    /// Across and down; 0 where it is not given.
    std::array<double, 2> spacing{};
    double slope = 1;
    double intercept = 0;
    /// Sorts the frames that share a position, or have none.
    std::array<double, 4> order{};
    /// Its number, in a segmentation that gives each segment frames of its own.
    int segment = 0;
};

using Contour = std::vector<Vec3>;

struct DicomSegment {
    int number = 0;
    std::string name;
    /// Empty, or red, green and blue from 0 to 1.
    std::vector<double> colour;
    std::vector<Contour> contours;
    /// Points and open lines, which enclose nothing.
    int openContours = 0;
};

/// What a DICOM file says, with nothing that names the patient.
struct DicomHeader {
    enum Kind { Other, Picture, Segmentation, StructureSet };

    Kind kind = Other;
    /// Whether its pixel data stops short.
    bool isCutOff = false;
    std::string instanceUid;
    std::string seriesUid;
    std::string frameUid;
    /// Of the series that a segmentation was drawn on.
    std::string referencedSeriesUid;
    std::string description;
    std::string modality;
    Index width = 0;
    Index height = 0;
    int samples = 1;
    int bits = 16;
    bool isShownInverted = false;
    /// Whether its frames follow each other in time.
    bool isFilm = false;
    bool hasOnlyDetectorSpacing = false;
    bool isMosaic = false;
    bool hasValueTable = false;
    /// Its centre and width; the width is 0 for none.
    std::array<double, 2> window{};
    /// 0 where they are not given.
    double sliceStep = 0;
    double thickness = 0;
    /// The stored value that means "wholly inside" in a fractional segmentation; otherwise 0.
    double fullFraction = 0;
    std::vector<DicomFrame> frames;
    std::vector<DicomSegment> segments;

    /// No less than its pixels take once decoded.
    Index decodedBytes() const { return width * height * std::ssize(frames) * samples * bits / 8; }
};

/// The stored values of all frames, before any rescale, with their samples interleaved.
struct DicomPixels {
    Buffer values;
    StoredType type;
    int samples = 1;
    /// Whether they are single bits, lowest first.
    bool isPacked = false;
};

/// Each of these throws Error with the cause, and may crash on a bad file: only the decoder
/// process calls them. `parseDicom` uses DCMTK, and `decodeDicom` GDCM, which has JPEG 2000.
DicomHeader parseDicom(const std::filesystem::path& path, bool withContours);
DicomPixels decodeDicom(const std::filesystem::path& path);
/// For a segmentation of single bits, whose frames need not end on a byte.
DicomPixels readDicomBits(const std::filesystem::path& path);

/// Before any of them.
void prepareDcmtk();

} // namespace voxcaliper::io
