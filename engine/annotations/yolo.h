#pragma once

#include "kernels/masks/polygons.h"

#include <filesystem>
#include <span>

/// The parts of YOLO's files. A line is a class's number, and then a box's centre and sides or a
/// polygon's vertices, as shares of the image's width and height. Keypoints may follow a box, and a
/// score and a track's number may come last. A line's failures throw Error with a cause that
/// completes "it has ...".
namespace voxcaliper::yolo {

constexpr const char* namesFile = "classes.txt";

/// Without the byte-order mark, and the white space around each.
std::vector<std::string> linesOf(std::string_view text);
std::string textIn(const std::filesystem::path& path);

/// False for the lists of classes and images that lie among label files.
bool isLabelFile(const std::filesystem::path& path);

/// What the files around the labels say about them.
struct Description {
    /// By their numbers; some may be empty.
    std::vector<std::string> names;
    /// From kpt_shape: how many numbers follow each box.
    std::size_t keypointNumbers = 0;
    /// Ultralytics' detect, segment, pose or obb; mostly empty.
    std::string task;
};

/// From the nearest classes.txt, obj.names or data.yaml, in the folder or above it.
Description descriptionNear(const std::filesystem::path& folder);

/// With the class first.
using Numbers = std::vector<double>;
Numbers numbersIn(const std::string& line);

enum class Scores { Absent, Present, Either };

/// What the numbers of a set of lines are.
struct Layout {
    std::size_t keypointNumbers = 0;
    /// How many are no coordinates: the score, the track's number, both or neither.
    std::size_t extras = 0;
    bool hasScore = false;
    /// Whether the score follows the class, and not the coordinates.
    bool isScoreFirst = false;
};

/// Throws Error, with a whole sentence, where the lines leave it open.
Layout layoutOf(std::span<const Numbers> lines, Scores scores, const Description& description);

struct Entry {
    std::size_t classNumber = 0;
    /// In shares: a box's centre and sides, or else a polygon's vertices.
    kernels::Ring points;
    double score = 0;

    bool isBox() const { return points.size() == 2; }
    kernels::Ring pixelsIn(const Size3& size) const;
};

Entry entryOf(const Numbers& line, const Layout& layout);

} // namespace voxcaliper::yolo
