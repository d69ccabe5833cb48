#include "kernels/circles/neighbours.h"
#include "kernels/circles/placed.h"
#include "kernels/circles/thorough.h"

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

double sideOf(const CircleImage& image) {
    return std::min(static_cast<double>(image.size[0]) * image.spacing[0],
                    static_cast<double>(image.size[1]) * image.spacing[1]);
}

/// From this many voxels up.
CircleSearch everySize(const CircleImage& image, double voxels) {
    return {voxels * image.finestSpacing(), std::max(sideOf(image) / 2, 4 * image.finestSpacing())};
}

CircleSearch blindGuess(const CircleImage& image) {
    return {std::max(4 * image.finestSpacing(), sideOf(image) / 100),
            std::max(12 * image.finestSpacing(), sideOf(image) / 10)};
}

/// The good circles, one for each object.
std::vector<Circle> objectsAmong(std::vector<Circle> circles, const Device& device,
                                 const CircleImage& image) {
    // Of a ring's two edges the outer one counts. Among the clear, ties keep this order.
    std::ranges::stable_sort(circles, std::greater(), &Circle::radius);
    return hough::thinned(device.share(1, 1), image, circles,
                          {.minScore = 0.6F, .overlap = Overlap::OfSmaller},
                          [](const Circle& circle) {
                              return std::pair{std::min(circle.score, clearCircleScore), 0};
                          });
}

/// Objects by how they stand to the family of a size range.
struct Kinds {
    std::vector<Circle> members;
    /// Clear ones that lie in a member, such as highlights.
    std::vector<Circle> details;
    /// Clear ones that neither lie in a member nor hold one, from the smallest.
    std::vector<Circle> others;
};

Kinds kindsOf(const std::vector<Circle>& objects, const CircleSearch& family, const Device& device,
              const CircleImage& image) {
    const hough::Nearby all(image, objects);
    std::vector<bool> isNested(objects.size());
    for (Index i = 0; i < all.size(); ++i) {
        device.checkpoint(1);
        const bool isMember = family.holds(objects[i].radius);
        all.around(all[i], all[i].radius, [&](Index inner) {
            if (isMember != family.holds(objects[inner].radius)) {
                isNested[isMember ? inner : i] = true;
            }
        });
    }
    Kinds kinds;
    for (Index i = 0; i < all.size(); ++i) {
        if (family.holds(objects[i].radius)) {
            kinds.members.push_back(objects[i]);
        } else if (objects[i].score >= clearCircleScore && !isNested[i]) {
            kinds.others.push_back(objects[i]);
        } else if (objects[i].score >= clearCircleScore && objects[i].radius < family.minRadius) {
            kinds.details.push_back(objects[i]);
        }
    }
    std::ranges::sort(kinds.others, {}, &Circle::radius);
    return kinds;
}

/// Widens a family's range to the other objects that are as distinct as its members. Small ones
/// must outnumber the faint spots and the highlights that would come with them.
CircleSearch widened(CircleSearch range, Kinds kinds, double grain) {
    const auto median = kinds.members.begin() + std::ssize(kinds.members) / 2;
    std::ranges::nth_element(kinds.members, median, {}, &Circle::contrast);
    const auto isDistinct = [&](const Circle& own) { return own.contrast >= median->contrast / 2; };
    std::vector<Circle> unwanted = std::move(kinds.details);
    std::ranges::remove_copy_if(kinds.others, std::back_inserter(unwanted), isDistinct);
    std::ranges::sort(unwanted, {}, &Circle::radius);
    std::erase_if(kinds.others, std::not_fn(isDistinct));

    const double low = range.minRadius;
    const auto firstFrom = [](const std::vector<Circle>& circles, double radius) {
        return std::ranges::lower_bound(circles, radius, {}, &Circle::radius);
    };
    if (firstFrom(kinds.others, low) != kinds.others.end()) {
        range.maxRadius = 1.3 * kinds.others.back().radius;
    }
    Index most = 0;
    for (auto other = kinds.others.cbegin(); other != firstFrom(kinds.others, low); ++other) {
        const double from = 0.75 * other->radius;
        const Index gained = firstFrom(kinds.others, low) - other;
        const Index net = gained - (firstFrom(unwanted, low) - firstFrom(unwanted, from));
        const bool isTiny = other->radius < std::clamp(grain, low / 4, low / 2);
        const bool isDust = isTiny && gained < std::max<Index>(5, std::ssize(kinds.members) / 3);
        if (net > most && !isDust) {
            most = net;
            range.minRadius = from;
        }
    }
    return range;
}

CircleGuess withOthers(const CircleSearch& range, const Kinds& kinds) {
    CircleGuess guess{range};
    for (const Circle& other : kinds.others) {
        if (!range.holds(other.radius)) {
            guess.otherRadii.push_back(other.radius);
        }
    }
    return guess;
}

} // namespace

CircleGuess guessCircles(const Device& device, const CircleImage& image) {
    const std::vector<Circle> objects =
        objectsAmong(findCircles(device, image, everySize(image, 3)), device, image);
    if (objects.empty()) {
        return {blindGuess(image)};
    }
    const auto [low, high] = familyOf(objects);
    const CircleSearch range{std::max(smallestCircleRadius * image.finestSpacing(), 0.75 * low),
                             1.3 * high};
    return withOthers(range, kindsOf(objects, range, device, image));
}

CircleGuess guessEverySize(const Device& device, const CircleScene& scene) {
    const CircleImage& image = scene.image;
    const std::vector<Circle> objects =
        objectsAmong(findCirclesThoroughly(device, scene, everySize(image, 0)), device, image);
    if (objects.empty()) {
        return {blindGuess(image)};
    }
    // Grain is common under three voxels, so that sets the size only where there is nothing else.
    const double grain = 3 * image.finestSpacing();
    std::vector<Circle> leaders = objects;
    std::erase_if(leaders, [&](const Circle& own) { return own.radius < grain; });
    const auto [low, high] = familyOf(leaders.empty() ? objects : leaders);
    const CircleSearch family{0.75 * low, std::max(1.3 * high, grain)};
    const Kinds kinds = kindsOf(objects, family, device, image);
    CircleGuess guess = withOthers(widened(family, kinds, grain), kinds);
    guess.search.minRadius = std::max(guess.search.minRadius, smallestFit * image.finestSpacing());
    std::erase_if(guess.otherRadii, [&](double radius) { return radius < grain; });
    return guess;
}

} // namespace voxcaliper::kernels
