#include "kernels/circles/neighbours.h"

#include "kernels/circles/placed.h"
#include "kernels/runtime/order.h"
#include "kernels/runtime/parallel.h"

#include <atomic>
#include <bit>
#include <span>

namespace voxcaliper::kernels::hough {

namespace {

constexpr float mostRatio = 2;

/// Adds the sectors of a rim whose distance from another circle's centre is in this range.
void addSectors(const Placed& own, const Placed& other, float from, float to, bool isVolume,
                RimBits& bits) {
    const auto& directions = rimDirections(isVolume);
    for (int sector = 0; sector < std::ssize(directions); ++sector) {
        const float square = own.squareTo(other, directions[sector], own.radius);
        setBit(bits, sector, square >= from * from && square < to * to);
    }
}

/// `others` are sorted along x.
RimBits hiddenSectors(const Placed& own, std::span<const Placed> others, bool isVolume) {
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
        addSectors(own, *other, 0, other->radius + closedGap, isVolume, hidden);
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
        const Placed placed = Placed::of(circle, image);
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
            others.push_back(Placed::of(circle, image));
        }
    }
    sortByNumber(others, &Placed::x);
    const float fewest = leastVisible * static_cast<float>(rimDirections(image.isVolume()).size());
    parallelFor(device.cpu(), std::ssize(circles), voxelsEach, [&](Index begin, Index end) {
        for (Circle& circle : std::span(circles).subspan(begin, end - begin)) {
            if (circle.supported == circle.visible) {
                continue;
            }
            const RimBits hidden =
                hiddenSectors(Placed::of(circle, image), others, image.isVolume());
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

void dropGaps(const Device& device, const CircleImage& image, std::vector<Circle>& circles) {
    if (std::ranges::adjacent_find(circles, std::not_equal_to(), &Circle::sign) == circles.end()) {
        return;
    }
    const Nearby all(image, circles);
    std::vector<RimBits> borrowed(circles.size());
    std::vector<int> lenders(circles.size());
    const auto lendFrom = [&](Index i) {
        const Placed& object = all[i];
        all.around(object, 3 * object.radius + closedGap, [&](Index other) {
            const Placed& gap = all[other];
            const float reach = object.radius + closedGap + std::min(0.2F * gap.radius, 1.5F);
            const bool isLesser = 1.5F * gap.radius < object.radius ||
                                  (other > i && gap.radius < 1.5F * object.radius);
            if (gap.sign != object.sign && isLesser && gap.distanceTo(object) > object.radius &&
                gap.distanceTo(object) < reach + gap.radius) {
                RimBits lent{};
                addSectors(gap, object, std::max(0.0F, object.radius - closedGap), reach,
                           image.isVolume(), lent);
                for (std::size_t word = 0; word < lent.size(); ++word) {
                    std::atomic_ref(borrowed[other][word]) |= lent[word];
                }
                ++std::atomic_ref(lenders[other]);
            }
        });
    };
    const auto isGood = [](const Circle& circle) { return circle.score >= usualCircleScore; };
    parallelFor(device.cpu(), std::ranges::find_if_not(circles, isGood) - circles.begin(),
                Nearby::searchVoxels, [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        lendFrom(i);
                    }
                });
    for (Index i = 0; i < all.size(); ++i) {
        int own = 0;
        int supported = 0;
        for (std::size_t word = 0; word < borrowed[i].size(); ++word) {
            supported += std::popcount(circles[i].supported[word]);
            own += std::popcount(circles[i].supported[word] & ~borrowed[i][word]);
        }
        circles[i].score = lenders[i] >= 2 && 8 * own <= supported ? 0 : circles[i].score;
    }
    std::erase_if(circles, [](const Circle& circle) { return circle.score == 0; });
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
            rims.push_back(Placed::of(circle, image));
            clearest = std::max(clearest, circle.contrast);
        }
    }
    sortByNumber(rims, &Placed::x);
    parallelFor(device.cpu(), std::ssize(circles), 8, [&](Index begin, Index end) {
        for (Circle& circle : std::span(circles).subspan(begin, end - begin)) {
            if (clearest > fringeFaintness * circle.contrast &&
                isFringe(Placed::of(circle, image), rims)) {
                circle.score = std::max(circle.score / 2, lowestCircleScore);
            }
        }
    });
}

} // namespace voxcaliper::kernels::hough
