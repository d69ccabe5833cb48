#pragma once

#include "engine/annotations/names.h"
#include "engine/annotations/yolo.h"
#include "engine/data/geometry.h"

#include <filesystem>

/// Files of annotations. What reads or writes one throws Error with a sentence that names the file
/// and the cause. A damaged annotation among good ones is left out, with a notice.
namespace voxcaliper {

struct LabelledImage {
    Labelling labelling;
    /// Where a volume's voxels lie.
    Geometry grid;
    /// The ids of its records: one for a picture, and one a slice for a volume.
    std::vector<std::string> recordIds;
};

struct Dataset {
    Classes classes;
    std::vector<LabelledImage> images;
    std::vector<std::string> notices;
    /// As labelme's may.
    bool holdsItsPicture = false;

    Index objectCount() const;
};

/// Gathers what is left out, into a sentence for each cause.
class Rejections {
public:
    /// The cause completes "it has ...".
    void add(const std::string& cause, const std::string& name) { names_[cause].push_back(name); }
    bool isEmpty() const { return names_.empty(); }
    /// `kind` is a plural, such as "Annotations".
    std::vector<std::string> notices(const std::string& kind) const;

private:
    std::map<std::string, std::vector<std::string>> names_;
};

/// Throws Error, with the bare cause, where no object could be read, or where all of them lie in
/// the first pixel because their coordinates are shares of the image.
void checkIsUsable(const Dataset& dataset, const Rejections& damaged);

/// COCO instances or results, or labelme. The text's failures are bare causes.
Dataset parseAnnotations(std::string_view text);
Dataset readAnnotations(const std::filesystem::path& path);

/// A COCO file as it is, but for its segmentations, which become compressed run lengths, and its
/// bad annotations, which go. A labelme file becomes such a one. Returns what was read.
Dataset compressAnnotations(const std::filesystem::path& from, const std::filesystem::path& to);

struct CocoOptions {
    /// Automatic is a polygon for a mask without holes that is no crowd.
    enum class Encoding { Automatic, Polygons, RunLengths };

    Encoding encoding = Encoding::Automatic;
    /// Above 0, polygons that are made from masks may stray by this many pixels.
    double tolerance = 0;
};

struct CocoText {
    std::string text;
    Index polygons = 0;
    Index runLengths = 0;
    /// The least intersection over union of an object and what the text gives for it.
    double leastOverlap = 1;
};

/// Reads its text back and rasterises it, and throws Error where that is not exact and should be.
CocoText formatCoco(const Dataset& dataset, const CocoOptions& options = {});
void writeCoco(const std::filesystem::path& path, const CocoText& coco);

/// One image's boxes or polygons, without their keypoints and scores.
Dataset parseYolo(std::string_view text, const Size3& size, const yolo::Description& description);
/// With the description that lies near it.
Dataset readYolo(const std::filesystem::path& path, const Size3& size);

/// A file for each image, and classes.txt. Other label files in the folder stay, and so do the
/// numbers of their classes. Returns notices of what YOLO cannot hold.
std::vector<std::string> writeYolo(const std::filesystem::path& folder, const Dataset& dataset,
                                   bool asBoxes);

/// Each image's file name without its folders and ending. Throws Error where two are the same.
std::vector<std::string> stemsOf(const Dataset& dataset);

} // namespace voxcaliper
