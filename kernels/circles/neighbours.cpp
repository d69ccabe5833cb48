#include "kernels/circles/neighbours.h"

#include "kernels/runtime/order.h"
#include "kernels/runtime/parallel.h"

#include <bit>
#include <span>

namespace voxcaliper::kernels::hough {

namespace {

/// In voxels of the finest spacing.
struct Placed {
    std::array<float, 3> centre;
    float radius;
    std::int32_t sign;
    float contrast;

    Placed(const Circle& circle, const CircleImage& image)
        : sign(circle.sign), contrast(circle.contrast) {
        const double finest = image.finestSpacing();
        for (int axis = 0; axis < 3; ++axis) {
            centre[axis] = static_cast<float>(circle.centre[axis] * image.spacing[axis] / finest);
        }
        radius = static_cast<float>(circle.radius / finest);
    }

    float x() const { return centre[0]; }

    /// From the point that lies `length` along `direction` from the centre.
    float squareTo(const Placed& other, const std::array<float, 3>& direction = {},
                   float length = 0) const {
        float square = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const float apart = centre[axis] + length * direction[axis] - other.centre[axis];
            square += apart * apart;
        }
        return square;
    }
};

/// Blur closes a narrower gap between two rims.
constexpr float closedGap = 2;
constexpr float mostRatio = 2;

/// `others` are sorted along x.
RimBits hiddenSectors(const Placed& own, std::span<const Placed> others, bool isVolume) {
    const auto& directions = rimDirections(isVolume);
    const float window = (1 + mostRatio) * own.radius + closedGap;
    RimBits hidden{};
    for (auto other = std::ranges::lower_bound(others, own.x() - window, {}, &Placed::x);
         other != others.end() && other->x() < own.x() + window; ++other) {
        const float square = own.squareTo(*other);
        const float both = own.radius + other->radius;
        // One that is much nearer is a rival for the same object.
        const bool isBeside =
            square < (both + closedGap) * (both + closedGap) && square > 0.36F * both * both;
        if (!isBeside || other->sign != own.sign || other->radius > mostRatio * own.radius ||
            own.radius > mostRatio * other->radius) {
            continue;
        }
        const float reach = other->radius + closedGap;
        for (unsigned sector = 0; sector < directions.size(); ++sector) {
            const bool isCovered =
                own.squareTo(*other, directions[sector], own.radius) < reach * reach;
            hidden[sector / 32] |= (isCovered ? 1U : 0U) << sector % 32;
        }
    }
    return hidden;
}

/// A rim has at least this many times the contrast of its fringes.
constexpr float fringeFaintness = 4;

/// `rims` are sorted along x.
bool isFringe(const Placed& own, std::span<const Placed> rims) {
    constexpr float widest = 1.6F;
    const float offCentre = 0.15F * own.radius;
    for (auto rim = std::ranges::lower_bound(rims, own.x() - offCentre, {}, &Placed::x);
         rim != rims.end() && rim->x() < own.x() + offCentre; ++rim) {
        if (own.squareTo(*rim) < offCentre * offCentre && rim->radius < own.radius &&
            own.radius < widest * rim->radius && rim->contrast > fringeFaintness * own.contrast) {
            return true;
        }
    }
    return false;
}

} // namespace

std::vector<Circle> thinned(const Device& device, const CircleImage& image,
                            const std::vector<Circle>& circles, const SuppressOptions& options,
                            std::pair<float, std::int32_t> (*rankOf)(const Circle&)) {
    std::vector<float> values;
    std::vector<float> scores;
    std::vector<std::int32_t> classes;
    for (const Circle& circle : circles) {
        const Placed placed(circle, image);
        values.insert(values.end(), placed.centre.begin(),
                      placed.centre.end() - (image.isVolume() ? 0 : 1));
        values.push_back(placed.radius);
        std::tie(scores.emplace_back(), classes.emplace_back()) = rankOf(circle);
    }
    const Shapes shapes{image.isVolume() ? ShapeKind::Sphere : ShapeKind::Disc, std::ssize(circles),
                        values.data(), scores.data(), classes.data()};
    std::vector<Circle> kept;
    for (const std::int32_t index : suppressOnHost(device, shapes, options).kept) {
        kept.push_back(circles[index]);
    }
    return kept;
}

void excuseHiddenRims(const Device& device, const CircleImage& image,
                      std::vector<Circle>& circles) {
    // With weaker neighbours, or a full excuse, chance fits in a texture would vouch for each
    // other.
    constexpr float leastNeighbour = 1.0F / 3;
    constexpr float excused = 0.7F;
    constexpr Index voxelsEach = 32;
    std::vector<Placed> others;
    for (const Circle& circle : circles) {
        if (circle.score >= leastNeighbour) {
            others.emplace_back(circle, image);
        }
    }
    sortByNumber(others, &Placed::x);
    const float fewest = leastVisible * static_cast<float>(rimDirections(image.isVolume()).size());
    parallelFor(device.cpu(), std::ssize(circles), voxelsEach, [&](Index begin, Index end) {
        for (Circle& circle : std::span(circles).subspan(begin, end - begin)) {
            if (circle.supported == circle.visible) {
                continue;
            }
            const RimBits hidden = hiddenSectors({circle, image}, others, image.isVolume());
            float visible = 0;
            float gaps = 0;
            for (std::size_t word = 0; word < hidden.size(); ++word) {
                visible += static_cast<float>(std::popcount(circle.visible[word]));
                gaps += static_cast<float>(
                    std::popcount(circle.visible[word] & hidden[word] & ~circle.supported[word]));
            }
            circle.score *= std::max(visible, fewest) / std::max(visible - excused * gaps, fewest);
        }
    });
}

void discountFringes(const Device& device, const CircleImage& image, std::vector<Circle>& circles) {
    constexpr float leastRim = 0.5F;
    float faintest = std::numeric_limits<float>::infinity();
    for (const Circle& circle : circles) {
        faintest = std::min(faintest, circle.contrast);
    }
    std::vector<Placed> rims;
    float clearest = 0;
    for (const Circle& circle : circles) {
        if (circle.score >= leastRim && circle.contrast > fringeFaintness * faintest) {
            rims.emplace_back(circle, image);
            clearest = std::max(clearest, circle.contrast);
        }
    }
    sortByNumber(rims, &Placed::x);
    parallelFor(device.cpu(), std::ssize(circles), 8, [&](Index begin, Index end) {
        for (Circle& circle : std::span(circles).subspan(begin, end - begin)) {
            if (clearest > fringeFaintness * circle.contrast && isFringe({circle, image}, rims)) {
                circle.score = std::max(circle.score / 2, lowestCircleScore);
            }
        }
    });
}

} // namespace voxcaliper::kernels::hough
