#pragma once

#include "engine/annotations/shape.h"
#include "engine/io/sheet.h"
#include "kernels/runtime/value_range.h"

#include "engine/data/handle.h"
#include <filesystem>
#include <span>
#include <utility>

/// A detector's raw output over a data set, with the truth if there is one.
namespace voxcaliper {

/// Where they come from, as a document holds it.
struct DetectionFiles {
    static constexpr const char* attachedAs = "detections";

    /// COCO results, a CSV of boxes, or YOLO's .txt file or folder.
    std::filesystem::path results;
    /// Likewise, with COCO instances; empty for none.
    std::filesystem::path truth;
    /// A folder, or the one image; empty for the usual places around the other two.
    std::filesystem::path images;
    /// A generated sample, in place of them all.
    std::string sample;
    /// As a Source's.
    std::uint64_t opening = 0;

    bool operator==(const DetectionFiles&) const = default;

    /// A new opening.
    static DetectionFiles of(const std::filesystem::path& results,
                             const std::filesystem::path& truth = {},
                             const std::filesystem::path& images = {});

    bool isEmpty() const { return results.empty() && sample.empty(); }

    std::string cacheKey() const;
    /// Gives a DetectionSet.
    Handle load(const Device& cpu, std::vector<std::string>& notices) const;
};

/// Voxel i spans i to i + 1, as in COCO. A flat box is one voxel deep.
struct DetectedBox {
    Vec3 low{};
    Vec3 size{0, 0, 1};

    bool isReversed() const { return std::ranges::min(size) < 0; }
    double volume() const { return size[0] * size[1] * size[2]; }
};

/// Of an oriented box: convex, and clockwise on the screen.
using BoxCorners = std::array<kernels::Point, 4>;

/// COCO's ranges: all, small, medium and large.
constexpr int sizeRanges = 4;

/// A bit for each range that holds this many pixels. Their ends belong to both sides.
constexpr std::uint8_t sizesOf(double area) {
    constexpr double small = 32 * 32;
    constexpr double large = 96 * 96;
    return 1 | (area <= small ? 2 : 0) | (area >= small && area <= large ? 4 : 0) |
           (area >= large ? 8 : 0);
}

/// Or a true object, which has no score.
struct Detection {
    DetectedBox box;
    double score = 0;
    /// Places among the set's images and classes, and in its file.
    std::int32_t image = 0;
    std::int32_t category = 0;
    std::int32_t record = 0;
    bool isCrowd = false;
    /// Whether it was rasterised before its image's size was known.
    bool isMaskUnbounded = false;
    /// Whether its list has its corners, which `box` then lies around.
    bool hasCorners = false;
    /// As `sizesOf` gives them; only the first where areas are not known.
    std::uint8_t sizes = 0;
    /// Null for a box alone.
    std::shared_ptr<const Runs> mask;
};

/// The order in which suppression and matching take an image's detections.
constexpr bool outranks(double score, const Detection& own, double otherScore,
                        const Detection& other) {
    return score != otherScore
               ? score > otherScore
               : std::pair(own.image, own.record) < std::pair(other.image, other.record);
}

struct DetectedImage {
    /// A JSON text.
    std::string id;
    /// As the truth or a CSV gives it; may be empty.
    std::string fileName;
    /// What its boxes and masks are given in; 0 where no file tells.
    Size3 size{};
    /// Whether that size stands in for an unknown one, under coordinates from 0 to 1.
    bool isSizeAssumed = false;
    /// Such as "frame 2", where its file holds several images.
    std::string part;

    /// The file's name, or else the id without quotes.
    std::string name() const;
    /// The overlap of two boxes is the same at any size, so shares need no true one.
    void assumeSizeIfUnknown();
    /// What a mask is scanned in.
    Size3 frame() const { return size[0] > 0 ? size : Size3{maxAxisLength, maxAxisLength, 1}; }
};

struct DetectedClass {
    std::string id;
    std::string name;
};

/// Sorted by image, class, falling score and place in the file.
struct DetectionList {
    std::vector<Detection> all;
    /// Where each image's begin, and the end.
    std::vector<std::int32_t> starts;
    bool hasMasks = false;
    /// A sentence on the first mask that could not be read; empty where all could.
    std::string firstMaskFault;
    /// Whether its boxes are compared by their corners.
    bool isOriented = false;
    /// By record.
    std::vector<BoxCorners> corners;

    BoxCorners cornersOf(const Detection& own) const;
    /// Throws Error where one could not be read. `kind` is a plural.
    void checkMasks(const char* kind) const;
    std::span<const Detection> of(std::size_t image) const {
        return std::span(all).subspan(starts[image], starts[image + 1] - starts[image]);
    }
    std::int32_t placeOf(const Detection& own) const {
        return static_cast<std::int32_t>(&own - all.data());
    }
};

struct DetectionSet {
    enum class Format { Coco, Yolo, Csv };
    struct Span {
        std::size_t start = 0;
        std::size_t length = 0;
    };

    /// With a COCO truth by rising id, which is how pycocotools breaks ties between scores.
    std::vector<DetectedImage> images;
    std::vector<DetectedClass> classes;
    DetectionList found;
    DetectionList truths;
    bool hasTruth = false;
    bool isVolume = false;
    /// Whether objects can be sorted into COCO's small, medium and large.
    bool hasAreas = false;
    /// Each class's places in `found`, best first.
    std::vector<std::vector<std::int32_t>> rankings;
    ValueRange scores{0, 1};

    /// The results as their file has them: records or lines, or else rows.
    Format format = Format::Coco;
    std::string text;
    std::vector<Span> records;
    Sheet sheet;
    /// Of YOLO: each file's path in its folder, and the end of its records.
    std::vector<std::pair<std::filesystem::path, std::int32_t>> labelFiles;
    std::vector<std::string> labelNames;
    /// Which word of a line is its score; from the end where it is negative.
    int scoreWord = -1;

    /// Roughly, in memory.
    Index bytes = 0;
    std::vector<std::string> notices;
    /// A sentence on the first result that was left out; empty where none was.
    std::string firstFault;
    /// Whether their file has nothing at all in it.
    bool isBlank = false;

    /// By its name, or else its id.
    std::optional<std::size_t> findClass(const std::string& name) const;
};

using DetectionSetPtr = std::shared_ptr<const DetectionSet>;

/// Records that are no finite box, or that lie outside the truth's images and categories, go into
/// the notices with a count and the first offender. Throws Error, naming file and cause, for any
/// other record that cannot be read, and where the two files do not go together.
DetectionSet readDetections(const DetectionFiles& files, const Device& cpu);

/// Likewise for COCO results and, unless it is empty, COCO instances. Failures are bare causes.
DetectionSet parseDetections(std::string_view results, std::string_view truth = {});

/// Whether the file is COCO results or CSV, by its ending and first letters.
bool holdsDetections(const std::filesystem::path& path);

/// Calls `visit` for runs of images: on several threads with an unwatched CPU, but for crowded
/// images, which get `device` on this thread.
void inRunsOfImages(const DetectionSet& set, const Device& device,
                    const std::function<void(std::span<const std::size_t>, const Device&)>& visit);

/// Calls `visit` for each stretch that is of one class.
void forEachClass(std::span<const Detection> ofImage, const auto& visit) {
    for (auto first = ofImage.begin(); first != ofImage.end();) {
        const auto last = std::find_if(first, ofImage.end(), [&](const Detection& other) {
            return other.category != first->category;
        });
        visit(std::span(std::exchange(first, last), last));
    }
}

} // namespace voxcaliper
