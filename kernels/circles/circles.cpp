#include "kernels/circles/crowd.h"
#include "kernels/circles/field.h"
#include "kernels/circles/pyramid.h"
#include "kernels/circles/raft.h"
#include "kernels/circles/rings.h"
#include "kernels/circles/thorough.h"
#include "kernels/runtime/order.h"

#include <numbers>
#include <optional>
#include <set>
#include <tuple>

namespace voxcaliper::kernels {

namespace {

std::vector<hough::Point> spreadDirections(bool isVolume) {
    const int count = isVolume ? 128 : 64;
    // On a sphere, equal steps in height and the golden angle between them give equal areas.
    const double turn = std::numbers::pi * (isVolume ? 3 - std::sqrt(5.0) : 2.0 / count);
    std::vector<hough::Point> directions;
    for (int i = 0; i < count; ++i) {
        const double z = isVolume ? 1 - (2.0 * i + 1) / count : 0;
        const double reach = std::sqrt(1 - z * z);
        directions.push_back({static_cast<float>(reach * std::cos(i * turn)),
                              static_cast<float>(reach * std::sin(i * turn)),
                              static_cast<float>(z)});
    }
    return directions;
}

/// Into an order that does not depend on the one they come in.
void sortBestFirst(std::vector<Circle>& circles) {
    sortByNumber(circles, [](const Circle& circle) { return -circle.score; });
    for (auto first = circles.begin(); first != circles.end();) {
        const auto end = std::find_if(first + 1, circles.end(), [&](const Circle& circle) {
            return circle.score != first->score;
        });
        std::ranges::sort(first, end, {}, [](const Circle& own) {
            return std::tie(own.centre, own.radius, own.sign, own.supported, own.visible,
                            own.contrast, own.octave);
        });
        first = end;
    }
}

/// In no set order. The first octave that the store lacks is searched with all above it, since they
/// share their edges.
std::vector<Circle> fitsOf(const Device& device, const CircleImage& image,
                           const CircleSearch& search, const CircleMaps& maps, float noiseShare,
                           const FitStore& store) {
    const auto run = [&](const CircleSearch& own) {
        const auto whole = device.isCuda() ? hough::accurateOnCuda : hough::accurateOnCpu;
        return image.parts ? image.parts->fit(device, own, noiseShare)
                           : whole(device, image, own, maps, noiseShare);
    };
    if (!store || maps.edges != nullptr || maps.votes != nullptr) {
        return run(search);
    }
    std::set<double> octaves;
    for (const hough::Level& level : hough::planLevels(image, search)) {
        for (const hough::Band& band : level.bands) {
            octaves.insert(band.radius * level.pitch);
        }
    }
    std::vector<Circle> all;
    std::optional<std::vector<Circle>> searched;
    for (const double octave : octaves) {
        const std::vector<Circle> own = store(octave, [&] {
            if (!searched) {
                searched = run({1.5 * octave, search.maxRadius, search.polarity});
            }
            std::vector<Circle> found;
            std::ranges::copy_if(*searched, std::back_inserter(found), [&](const Circle& circle) {
                return circle.octave == static_cast<float>(octave);
            });
            return found;
        });
        all.insert(all.end(), own.begin(), own.end());
    }
    return all;
}

/// Best first, and not yet selected by the range.
std::vector<Circle> firstPass(const Device& device, const CircleImage& image,
                              const CircleSearch& search, const CircleMaps& maps, float noiseShare,
                              const FitStore& store = {}) {
    std::vector<Circle> circles =
        fitsOf(device.share(0, 0.96), image, search, maps, noiseShare, store);
    hough::discountFringes(device.share(0.96, 0.97), image, circles);
    sortBestFirst(circles);
    // Several peaks, and neighbouring octaves, lead to the same rim.
    circles = hough::thinned(
        device.share(0.97, 0.98), image, circles, {.maxOverlap = image.isVolume() ? 0.7F : 0.8F},
        [](const Circle& circle) { return std::pair{circle.score, circle.sign}; });
    hough::excuseHiddenRims(device.share(0.98, 1), image, circles);
    sortByNumber(circles, [](const Circle& circle) { return -circle.score; });
    return circles;
}

} // namespace

const std::vector<std::array<float, 3>>& rimDirections(bool isVolume) {
    static const std::array both{spreadDirections(false), spreadDirections(true)};
    return both[isVolume ? 1 : 0];
}

CircleSearch wholeOctaves(CircleSearch search, double finestSpacing) {
    // Just inside their ends, which belong to the next octaves too.
    constexpr double inside = 1 + 1e-9;
    const double smallest = smallestCircleRadius * finestSpacing;
    const auto firstEndAbove = [&](double radius) {
        double end = smallest;
        while (end <= radius) {
            end *= 2;
        }
        return end;
    };
    const double lowEnd = firstEndAbove(std::nextafter(search.minRadius, 0)) / 2;
    const double low = lowEnd < smallest ? 0 : std::min(lowEnd * inside, search.minRadius);
    const double high = firstEndAbove(search.maxRadius);
    return {low, std::max(high / inside, search.maxRadius), search.polarity};
}

std::vector<Circle> findCircles(const Device& device, const CircleImage& image,
                                const CircleSearch& search, const CircleMaps& maps,
                                const FitStore& store) {
    std::vector<Circle> circles = firstPass(device, image, search, maps, 1, store);
    std::erase_if(circles, [&](const Circle& circle) { return !search.holds(circle.radius); });
    return circles;
}

float noiseShareOf(const Device& device, const CircleImage& image) {
    using namespace hough;
    const Device part = device.share(0, 0);
    const crowd::Sample sample(part, image);
    const auto crowdAt = [&](float noiseShare) {
        std::vector<Circle> circles =
            firstPass(part, sample.image, {0, 15.9 * image.finestSpacing()}, {}, noiseShare);
        dropGaps(part, sample.image, circles);
        return sample.coveredBy(crowd::crowdAmong(circles, sample));
    };
    constexpr float least = 0.125F;
    const double whole = crowdAt(least);
    float share = 1;
    // Half of what the sample needs leaves room for fainter objects elsewhere.
    while (whole > 0 && share > least && crowdAt(2 * share) < 0.98 * whole) {
        share /= 2;
    }
    return share;
}

std::vector<Circle> findCirclesThoroughly(const Device& device, const CircleScene& scene,
                                          const CircleSearch& search, const CircleMaps& maps,
                                          const FitStore& store) {
    using namespace hough;
    std::vector<Circle> circles =
        firstPass(device.share(0, 0.9), scene.image, search, maps, scene.noiseShare, store);
    const HostImage onHost(device, scene);
    if (!scene.image.isVolume()) {
        raft::complete(device.share(0.9, 0.95).cpu(), onHost, search, circles);
        sortBestFirst(circles);
    }
    dropGaps(device.share(0.95, 0.95), scene.image, circles);
    const bool hasRings =
        rings::part(device.share(0.95, 1), scene.image, onHost, search.polarity, circles);
    std::erase_if(circles, [&](const Circle& circle) { return !search.holds(circle.radius); });
    if (hasRings || scene.image.isVolume()) {
        sortBestFirst(circles);
    }
    return circles;
}

} // namespace voxcaliper::kernels
