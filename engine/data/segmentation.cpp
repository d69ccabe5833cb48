#include "engine/data/segmentation.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace voxcaliper {

std::array<int, 3> bytesOf(const Rgb& colour) {
    std::array<int, 3> bytes{};
    std::ranges::transform(colour, bytes.begin(), [](double part) {
        return std::lround(255 * std::clamp(part, 0.0, 1.0));
    });
    return bytes;
}

std::string hexOf(const Rgb& colour) {
    const auto [red, green, blue] = bytesOf(colour);
    return fmt::format("#{:02x}{:02x}{:02x}", red, green, blue);
}

std::string nameOf(const Segment& segment) {
    return segment.name.empty() ? fmt::format("Label {}", segment.label) : segment.name;
}

const Segment* Segmentation::find(int layer, double label) const {
    const auto found = std::ranges::find_if(segments, [&](const Segment& segment) {
        return segment.layer == layer && static_cast<double>(segment.label) == label;
    });
    return found == segments.end() ? nullptr : &*found;
}

// Successive labels lie a golden angle apart in hue.
Rgb labelColour(long long label) {
    const double hue = 0.08 + static_cast<double>((label - 1) & (labelColourCount - 1)) * 0.618034;
    const auto part = [hue](double shift) {
        const double pure = std::abs(std::fmod(hue + shift, 1) * 6 - 3) - 1;
        return std::lerp(0.98, std::clamp(pure, 0.0, 1.0), 0.72);
    };
    return {part(0), part(2.0 / 3), part(1.0 / 3)};
}

} // namespace voxcaliper
