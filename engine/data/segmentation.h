#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace voxcaliper {

/// Each from 0 to 1.
using Rgb = std::array<double, 3>;

/// Each from 0 to 255.
std::array<int, 3> bytesOf(const Rgb& colour);
/// "#rrggbb".
std::string hexOf(const Rgb& colour);

/// The voxels of one value in one layer. Segments that overlap lie in different layers.
struct Segment {
    /// Empty where the file gives none.
    std::string name;
    Rgb colour{};
    int layer = 0;
    /// Up to 2^32 - 1.
    std::int64_t label = 1;
    /// Whatever else a .seg.nrrd file says of it, kept for writing.
    std::map<std::string, std::string> fields;
    /// From the views. It is still measured and exported.
    bool isHidden = false;
};

/// Its name, or else "Label N".
std::string nameOf(const Segment& segment);

/// What the values of a label image stand for. The image's channels are its layers.
struct Segmentation {
    std::vector<Segment> segments;
    std::map<std::string, std::string> fields;

    /// Null when there is none.
    const Segment* find(int layer, double label) const;
};

/// For a label that has no segment. Colours repeat after `labelColourCount` labels.
Rgb labelColour(long long label);
constexpr int labelColourCount = 1024;

} // namespace voxcaliper
