#include "kernels/circles/field.h"
#include "kernels/suppress/suppress.h"

#include <numbers>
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

double finestSpacing(const CircleImage& image) {
    return *std::min_element(image.spacing.begin(),
                             image.spacing.end() - (image.size[2] > 1 ? 0 : 1));
}

/// The circles stand best first.
std::vector<Circle> thinned(const Device& device, const CircleImage& image,
                            const std::vector<Circle>& circles, const SuppressOptions& options,
                            bool separatesPolarities) {
    const int dimensions = image.size[2] > 1 ? 3 : 2;
    const double finest = finestSpacing(image);
    std::vector<float> values;
    std::vector<float> scores;
    std::vector<std::int32_t> signs;
    for (const Circle& circle : circles) {
        for (int axis = 0; axis < dimensions; ++axis) {
            values.push_back(
                static_cast<float>(circle.centre[axis] * image.spacing[axis] / finest));
        }
        values.push_back(static_cast<float>(circle.radius / finest));
        scores.push_back(circle.score);
        signs.push_back(separatesPolarities ? circle.sign : 0);
    }
    const Shapes shapes{dimensions == 3 ? ShapeKind::Sphere : ShapeKind::Disc, std::ssize(circles),
                        values.data(), scores.data(), signs.data()};
    std::vector<Circle> kept;
    for (const std::int32_t index : suppressOnHost(device, shapes, options).kept) {
        kept.push_back(circles[index]);
    }
    return kept;
}

} // namespace

const std::vector<std::array<float, 3>>& rimDirections(bool isVolume) {
    static const std::array both{spreadDirections(false), spreadDirections(true)};
    return both[isVolume ? 1 : 0];
}

std::vector<Circle> findCircles(const Device& device, const CircleImage& image,
                                const CircleSearch& search, const CircleMaps& maps) {
    const auto run = device.isCuda() ? hough::accurateOnCuda : hough::accurateOnCpu;
    std::vector<Circle> circles = run(device.share(0, 0.98), image, search, maps);
    std::erase_if(circles, [&](const Circle& circle) {
        return circle.radius < search.minRadius || circle.radius > search.maxRadius;
    });
    std::ranges::sort(circles, [](const Circle& a, const Circle& b) {
        return std::tie(b.score, a.centre, a.radius, a.sign, a.supported, a.visible) <
               std::tie(a.score, b.centre, b.radius, b.sign, b.supported, b.visible);
    });
    // Several peaks, and neighbouring octaves, lead to the same rim.
    return thinned(device.share(0.98, 1), image, circles,
                   {.maxOverlap = image.size[2] > 1 ? 0.7F : 0.8F}, true);
}

CircleSearch guessCircleSearch(const Device& device, const CircleImage& image) {
    const double finest = finestSpacing(image);
    const double side = std::min(static_cast<double>(image.size[0]) * image.spacing[0],
                                 static_cast<double>(image.size[1]) * image.spacing[1]);
    const std::vector<Circle> found =
        findCircles(device, image, {3 * finest, std::max(side / 2, 4 * finest)});
    const std::vector<Circle> circles = thinned(
        device.share(1, 1), image, found, {.minScore = 0.6F, .overlap = Overlap::OfSmaller}, false);
    if (circles.empty()) {
        return {std::max(4 * finest, side / 100), std::max(12 * finest, side / 10)};
    }
    // The family is the octave with the most good rim in it, so that neither a few specks nor the
    // one dish around all of them win.
    std::vector<std::pair<double, double>> weights;
    for (const Circle& circle : circles) {
        weights.emplace_back(circle.radius, std::pow(circle.score, 4) * std::sqrt(circle.radius));
    }
    std::ranges::sort(weights);
    double most = 0;
    double sum = 0;
    std::size_t first = 0;
    std::size_t last = 0;
    for (std::size_t begin = 0, end = 0; end < weights.size(); ++end) {
        for (sum += weights[end].second; 2 * weights[begin].first < weights[end].first; ++begin) {
            sum -= weights[begin].second;
        }
        if (sum > most) {
            std::tie(most, first, last) = std::tuple{sum, begin, end};
        }
    }
    // It takes in the neighbours in size that follow without a gap, up to another octave each way.
    const double low = weights[first].first;
    const double high = weights[last].first;
    while (first > 0 && weights[first - 1].first > std::max(weights[first].first / 1.15, low / 2)) {
        --first;
    }
    while (last + 1 < weights.size() &&
           weights[last + 1].first < std::min(weights[last].first * 1.15, high * 2)) {
        ++last;
    }
    return {std::max(smallestCircleRadius * finest, 0.75 * weights[first].first),
            1.3 * weights[last].first};
}

} // namespace voxcaliper::kernels
