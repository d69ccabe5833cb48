#pragma once

#include "engine/io/voxels.h"

#include <filesystem>

namespace voxcaliper::io {

/// Sorts the frames that share a position, or have none. What a file leaves out is 0.
struct FrameOrder {
    double temporalPosition = 0;
    /// The frame's indices along the dimensions that its file declares.
    std::vector<double> indices;
    /// PET's frame time, or the phase of the breath or heartbeat.
    double phase = 0;
    double echo = 0;
    double acquisition = 0;
    /// When it was acquired.
    double seconds = 0;
    double triggerTime = 0;
    double echoTime = 0;
    double imageIndex = 0;
    double instance = 0;

    auto operator<=>(const FrameOrder&) const = default;
};

/// One picture of a DICOM file. Lengths are in mm.
struct DicomFrame {
    /// Whether its position and directions in the patient are given.
    bool isPlaced = false;
    Vec3 position{};
    Vec3 across{1, 0, 0};
    Vec3 down{0, 1, 0};
    /// Pixel Spacing across and down, and Slice Thickness; 0 where they are not given.
    std::array<double, 2> spacing{};
    double thickness = 0;
    /// Stands for the height of a frame that is not placed: its slice or focal plane in the file.
    double layer = 0;
    /// Of a slide's tile: its first column and row in the whole picture, and its optical path.
    std::array<Index, 2> corner{};
    int opticalPath = 0;
    /// Which of its file's value mappings applies.
    int mapping = 0;
    /// Words that differ between frames that show different things, such as magnitude and phase.
    std::vector<std::string> variant;
    std::string stack;
    FrameOrder order;
    /// Its number, in a segmentation that gives each segment frames of its own.
    int segment = 0;
    /// The image that a segmentation's frame was drawn on, and its frame from 1, or else 0.
    std::string sourceUid;
    int sourceFrame = 0;
};

/// Turns the stored values from `first` to `last` into real ones, by a line or by a table.
struct ValueRule {
    static constexpr double endless = 1e300;

    double slope = 1;
    double intercept = 0;
    double first = -endless;
    double last = endless;
    /// Stored values beyond the table's ends take those ends.
    std::vector<double> table;
    double firstInTable = 0;
};

struct ValueMapping {
    /// At least one. A stored value that none covers has no real value.
    std::vector<ValueRule> rules;
    std::string unit;
};

using Contour = std::vector<Vec3>;

struct DicomSegment {
    int number = 0;
    std::string name;
    /// Empty, or red, green and blue from 0 to 1.
    std::vector<double> colour;
    /// Whether a label map describes it as the background.
    bool isBackground = false;
    /// The rest is of an RT structure.
    std::string frameUid;
    std::vector<Contour> contours;
    /// Whether its contours cancel wherever they overlap.
    bool isExclusive = false;
    /// Points and open lines, which enclose nothing.
    int openContours = 0;
};

/// What a DICOM file says, with nothing that names the patient.
struct DicomHeader {
    /// Of a damaged file only `refusal` is known, and perhaps `seriesUid`.
    enum Kind { Other, Damaged, Picture, Segmentation, StructureSet };

    Kind kind = Other;
    /// Why it cannot be read, as a sentence; otherwise empty.
    std::string refusal;
    /// Whether its pixel data stops short.
    bool isCutOff = false;
    std::string instanceUid;
    std::string seriesUid;
    std::string frameUid;
    /// Of the series that a segmentation was drawn on.
    std::string referencedSeriesUid;
    /// Where one object is cut into several files: what they share, and how many they are, or 0.
    std::string concatenationUid;
    int concatenatedFiles = 0;
    std::string description;
    std::string modality;
    Index width = 0;
    Index height = 0;
    int samples = 1;
    int bits = 16;
    /// Bits Stored, where the tags alone say in what type the pixels are decoded; otherwise 0.
    int certainBits = 0;
    bool isSigned = false;
    /// Whether `readPlainPixels` reads it, and not `decodeDicom`.
    bool hasPlainPixels = false;
    /// Whether its pixels are compressed in fragments that `parseDicom` has not walked.
    bool hasUncheckedFragments = false;
    /// Whether its values are looked up to colours.
    bool hasPalette = false;
    bool isShownInverted = false;
    /// Whether its frames follow each other in time.
    bool isFilm = false;
    /// Whether it is a whole image, such as a radiograph, and never a slice of its series.
    bool standsAlone = false;
    /// The columns and rows of the whole picture, where its frames are tiles; otherwise 0.
    std::array<Index, 2> matrix{};
    bool storesEveryTile = false;
    /// Across and down, for frames that are not placed or give no spacing; 0 where it is not known.
    std::array<double, 2> pixelSize{};
    /// Otherwise `pixelSize` is only the pixels' shape.
    bool isPixelSizeInMm = false;
    /// How `pixelSize` was found, where that needs saying.
    std::string scaleNotice;
    /// Its centre and width; the width is 0 for none.
    std::array<double, 2> window{};
    /// Spacing Between Slices; 0 where it is not given.
    double sliceStep = 0;
    std::vector<ValueMapping> mappings;
    /// Empty, or the lowest and highest stored value that fill what was not imaged.
    std::vector<double> padding;
    bool isLabelMap = false;
    /// The stored value that means "wholly inside" in a fractional segmentation; otherwise 0.
    double fullFraction = 0;
    std::vector<DicomFrame> frames;
    std::vector<DicomSegment> segments;

    bool isTiled() const { return matrix[0] > 0; }
    Index pixelCount() const { return width * height * std::ssize(frames); }
};

/// The stored values of all frames, before any rescale, with their samples interleaved.
struct DicomPixels {
    Buffer values;
    StoredType type;
    int samples = 1;
    /// Whether they are single bits, lowest first, with no gap between frames.
    bool isPacked = false;
};

/// Each of these throws Error with the cause, and may crash on a bad file: only the decoder
/// process calls them. `parseDicom` uses DCMTK, and `decodeDicom` GDCM, which has JPEG 2000.
DicomHeader parseDicom(const std::filesystem::path& path, bool withContours);
DicomPixels decodeDicom(std::istream& file);
/// For what GDCM lacks: single bits, floats, and frames that are deflated or only encapsulated.
DicomPixels readPlainPixels(std::string_view bytes);
/// Throws unless all of a file can be parsed. GDCM would decode what there is of a damaged one.
void checkParses(std::string_view bytes);

/// Before any of them.
void prepareDcmtk();

} // namespace voxcaliper::io
