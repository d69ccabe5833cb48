#pragma once

#include "engine/data/time_stamps.h"
#include "engine/io/tiff/value_curve.h"

namespace voxcaliper::io {

struct TiffPage {
    /// Reduced copies are not counted. Negative for a page that is missing.
    int number = -1;
    /// Where the count starts: OME names a directory among all, whatever it holds. Negative for the
    /// file's start.
    int directory = -1;
};

/// Which of a TIFF's pages form one image, and how large its voxels are.
struct TiffLayout {
    struct Plane {
        /// In `files`.
        int file = 0;
        TiffPage page;
    };

    std::string name;
    /// The pages give its width and height.
    Geometry grid;
    /// Pages to a slice; each may hold several samples.
    int channels = 1;
    int timepoints = 1;
    TimeStamps timeStamps;
    std::vector<std::string> channelNames;
    /// For all channels, or for none.
    std::vector<Rgb> channelColours;
    ValueCurve curve;
    /// In a microscope's file a palette is only the colour map that it was shown with.
    bool showsPalette = false;
    /// Whether the description calls a page's samples channels.
    bool holdsChannelsAsSamples = false;
    /// Whether it is one of several ways to read the same pages.
    bool isGuess = false;
    /// Channels run fastest, then slices, then time points.
    std::vector<Plane> planes;
    /// The first is empty and stands for the file itself; the others lie beside it.
    std::vector<std::string> files{""};
    std::vector<std::string> notices;
};

enum class ResolutionUnit { None, Inch, Centimetre };

/// What a file's first page says.
struct TiffTags {
    std::string description;
    /// Pixels to a unit along x and y; 0 where absent.
    std::array<double, 2> resolution{};
    /// Samples to a pixel.
    int samples = 1;
    int pages = 1;
    Index pagePixels = 1;
    ResolutionUnit resolutionUnit = ResolutionUnit::None;
    /// Past 4 GB ImageJ writes one directory, and all pages in a row behind the first. This is how
    /// many would fit, where anything follows the first; otherwise 0.
    int pagesInRow = 0;
    /// What each of ImageJ's lookup tables ends in.
    std::vector<Rgb> lookUpColours;
};

/// Empty where the description is not ImageJ's, OME's, or tifffile's of the whole file. Throws
/// Error where it is damaged.
std::vector<TiffLayout> parseTiffDescription(const TiffTags& tags);

/// The file beside it that holds an OME set's description in its place; mostly empty.
std::string omeMetadataFileOf(const std::string& description);

/// By the resolution tags alone, which count only where they are finer than any print.
void calibrateByResolution(TiffLayout& layout, const TiffTags& tags);

} // namespace voxcaliper::io
