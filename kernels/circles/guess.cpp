#include "kernels/circles/neighbours.h"

#include <cmath>
#include <tuple>

namespace voxcaliper::kernels {

namespace {

/// The lowest and highest radius of the octave with the most good rim in it, so that neither a few
/// specks nor the one dish around all of them win.
std::pair<double, double> familyOf(const std::vector<Circle>& circles) {
    std::vector<std::pair<double, double>> weights;
    weights.reserve(circles.size());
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
    return {weights[first].first, weights[last].first};
}

bool areNested(const Circle& a, const Circle& b, const Vec3& spacing) {
    double square = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const double apart = (a.centre[axis] - b.centre[axis]) * spacing[axis];
        square += apart * apart;
    }
    const double larger = std::max(a.radius, b.radius);
    return square < larger * larger;
}

} // namespace

CircleGuess guessCircles(const Device& device, const CircleImage& image) {
    const double finest = image.finestSpacing();
    const double side = std::min(static_cast<double>(image.size[0]) * image.spacing[0],
                                 static_cast<double>(image.size[1]) * image.spacing[1]);
    std::vector<Circle> circles =
        findCircles(device, image, {3 * finest, std::max(side / 2, 4 * finest)});
    // Of a ring's two edges the outer one counts. Among the clear, ties keep this order.
    std::ranges::stable_sort(circles, std::greater(), &Circle::radius);
    circles =
        hough::thinned(device.share(1, 1), image, circles,
                       {.minScore = 0.6F, .overlap = Overlap::OfSmaller}, [](const Circle& circle) {
                           return std::pair{std::min(circle.score, clearCircleScore), 0};
                       });
    if (circles.empty()) {
        return {{std::max(4 * finest, side / 100), std::max(12 * finest, side / 10)}};
    }
    const auto [low, high] = familyOf(circles);
    CircleGuess guess{{std::max(smallestCircleRadius * finest, 0.75 * low), 1.3 * high}};
    const auto others = std::ranges::partition(
        circles, [&](const Circle& circle) { return guess.search.holds(circle.radius); });
    for (const Circle& other : others) {
        device.checkpoint(1);
        if (other.score >= clearCircleScore &&
            std::none_of(circles.begin(), others.begin(), [&](const Circle& member) {
                return areNested(member, other, image.spacing);
            })) {
            guess.otherRadii.push_back(other.radius);
        }
    }
    std::ranges::sort(guess.otherRadii);
    return guess;
}

} // namespace voxcaliper::kernels
