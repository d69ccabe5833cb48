#include "kernels/circles/classic.h"

#include "kernels/runtime/error.h"
#include "kernels/suppress/suppress.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper::kernels {

std::vector<float> hough::spacedCentres(const Device& device, std::vector<Peak> peaks,
                                        const ClassicSearch& search) {
    if (std::ssize(peaks) > maxShapes) {
        throw Error(
            fmt::format("There are {} centres, past the limit of 10 million. Raise Minimum votes.",
                        peaks.size()));
    }
    std::ranges::sort(peaks);
    std::vector<float> discs;
    std::vector<float> votes;
    for (const Peak& peak : peaks) {
        discs.insert(discs.end(), {(static_cast<float>(peak.x) + 0.5F) * search.cellSize,
                                   (static_cast<float>(peak.y) + 0.5F) * search.cellSize,
                                   search.minDistance / 2});
        votes.push_back(static_cast<float>(peak.votes));
    }
    const Survivors survivors = suppressOnHost(
        device, {ShapeKind::Disc, std::ssize(votes), discs.data(), votes.data()},
        {.maxOverlap = search.minDistance > 1 ? 0.0F : 1.0F, .overlap = Overlap::Any});
    std::vector<float> centres;
    for (const Index kept : survivors.kept) {
        centres.insert(centres.end(), discs.begin() + 3 * kept, discs.begin() + 3 * (kept + 1));
    }
    return centres;
}

std::vector<Circle> hough::circlesOf(std::vector<Ring> rings, const std::vector<float>& centres) {
    std::ranges::sort(rings);
    std::vector<Circle> circles;
    for (const Ring& ring : rings) {
        const float* centre = &centres[Index{3} * ring.centre];
        const auto radius = static_cast<float>(ring.radius);
        const float share =
            static_cast<float>(ring.count) / (2 * std::numbers::pi_v<float> * radius);
        circles.push_back({{centre[0], centre[1], 0}, radius, std::min(share, 1.0F)});
    }
    return circles;
}

std::vector<Circle> findClassicCircles(const Device& device, const std::uint8_t* pixels,
                                       const Size3& size, const ClassicSearch& search,
                                       const CircleMaps& maps) {
    if (search.minRadius < 1 || search.maxRadius < search.minRadius - 1 ||
        search.maxRadius > maxAxisLength) {
        throw Error("The classic method takes radii from 1 to 65536 pixels, the lower one first.");
    }
    const auto run = device.isCuda() ? hough::classicOnCuda : hough::classicOnCpu;
    return run(device, pixels, size, search, maps);
}

} // namespace voxcaliper::kernels
