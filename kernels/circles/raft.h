#pragma once

#include "kernels/circles/raft_disc.h"
#include "kernels/runtime/parallel.h"

#include <ranges>
#include <utility>

/// Rafts of touching discs with no line between them. A raft is grown, neighbour by neighbour, from
/// a disc that has five or more gaps around it.
namespace voxcaliper::kernels::hough::raft {

/// Smaller discs have no flat inside.
constexpr float smallest = 3.5F;
/// The work of one fit, in voxels.
constexpr Index fitVoxels = 16384;

inline bool areTouching(const Placed& a, const Placed& b) {
    const float both = a.radius + b.radius;
    return a.sign == b.sign && std::abs(a.radius - b.radius) < 0.15F * both &&
           a.distanceTo(b) > 0.8F * both && a.distanceTo(b) < 1.05F * both + closedGap;
}

/// Whether a circle's middle is brighter than its rim.
inline std::int32_t signAt(const HostImage& image, const Placed& place) {
    const Fan fan(
        image, fanShape(image, place, 0.2F * place.radius, 1.3F * place.radius, place.radius / 2),
        2);
    float fall = 0;
    for (int sector = 0; sector < fan.sectors(); ++sector) {
        fall += fan.along(sector).front() - fan.along(sector).back();
    }
    return fall < 0 ? -1 : 1;
}

/// The corners between one circle and those that it touches.
inline std::vector<Placed> cornersOf(Index i, const std::vector<Circle>& circles,
                                     const Nearby& found) {
    std::vector<Placed> corners;
    const Placed& own = found[i];
    if (own.radius < smallest || circles[i].score < 0.4F) {
        return corners;
    }
    found.around(own, 2.5F * own.radius + closedGap, [&](Index other) {
        if (areTouching(own, found[other]) && circles[other].score >= 0.4F) {
            const float x = found[other].x() - own.x();
            const float y = found[other].centre[1] - own.centre[1];
            Placed& corner = corners.emplace_back(own);
            corner.centre[0] += x / 2 - 0.866F * y;
            corner.centre[1] += y / 2 + 0.866F * x;
        }
    });
    return corners;
}

/// Where to look for a first disc: in the corners between touching circles and, for a raft that
/// fills the image and has shown none, around its middle at every size.
inline std::vector<Placed> likelyPlaces(const Device& cpu, const HostImage& image,
                                        const CircleSearch& search,
                                        const std::vector<Circle>& circles, const Nearby& found) {
    std::vector<std::vector<Placed>> corners(circles.size());
    parallelFor(cpu, found.size(), Nearby::searchVoxels, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            corners[i] = cornersOf(i, circles, found);
        }
    });
    std::vector<Placed> places;
    std::ranges::copy(corners | std::views::join, std::back_inserter(places));
    const double finest = image.finestSpacing();
    const Placed middle = Placed::of(
        {{static_cast<float>(image.size[0]) / 2, static_cast<float>(image.size[1]) / 2, 0}}, image);
    // Over 32 pixels, the gaps have rim enough for the first pass.
    for (const float radius : {4.5F, 5.8F, 7.5F, 9.6F, 12.3F, 15.8F, 20.3F, 26.0F, 33.0F}) {
        for (int i = 0; i < 9 && search.holds(radius * finest); ++i) {
            const std::array steps{-0.6F * radius, 0.0F, 0.6F * radius};
            Placed& place = places.emplace_back(
                Placed{{middle.x() + steps[i % 3], middle.centre[1] + steps[i / 3], 0}, radius});
            place.sign = signAt(image, place);
        }
    }
    std::erase_if(places, [&](const Placed& place) {
        bool isKnown = search.polarity == (place.sign > 0 ? Polarity::Dark : Polarity::Bright);
        found.around(place, place.radius, [&](Index i) {
            isKnown |= circles[i].score >= clearCircleScore && found[i].radius > place.radius / 2;
        });
        return isKnown;
    });
    return places;
}

struct Rafts {
    const HostImage& image;
    Nearby placed{image};
    std::vector<Disc> discs;

    bool isFree(const Placed& place) const {
        bool isFree = true;
        placed.around(place, 2 * place.radius, [&](Index i) {
            isFree &= place.distanceTo(placed[i]) > 0.75F * (place.radius + placed[i].radius);
        });
        return isFree;
    }

    void add(const Disc& disc) {
        placed.add(disc.placed);
        discs.push_back(disc);
    }

    /// The new disc that touches this one, in about this direction.
    std::optional<Disc> neighbourOf(const Placed& own, int sector) const {
        Placed place = own;
        for (int axis = 0; axis < 2; ++axis) {
            place.centre[axis] += (2 * own.radius + 1) * rimDirections(false)[sector][axis];
        }
        const std::optional<Disc> disc = isFree(place) ? discNear(image, place) : std::nullopt;
        return disc && areTouching(own, disc->placed) ? disc : std::nullopt;
    }

    /// Adds the neighbours of the discs from `first` on, that are about as large as `radius`.
    void growOnce(Index first, float radius, const Device& cpu) {
        std::vector<std::optional<Disc>> found(placed.size() - first);
        for (int sector = 0; sector < sectors; sector += 4) {
            parallelFor(cpu, std::ssize(found), fitVoxels, [&](Index begin, Index end) {
                for (Index i = begin; i < end; ++i) {
                    found[i] = neighbourOf(placed[first + i], sector);
                }
            });
            for (const std::optional<Disc>& disc : found) {
                if (disc && std::abs(disc->placed.radius - radius) < radius / 2 &&
                    isFree(disc->placed)) {
                    add(*disc);
                }
            }
        }
    }

    void growFrom(const Disc& seed, const Device& cpu) {
        if (!isFree(seed.placed)) {
            return;
        }
        Index first = placed.size();
        add(seed);
        growOnce(first, seed.placed.radius, cpu);
        // A missing dot in a lattice has six others around it too, but no neighbours like itself.
        if (placed.size() < first + 4) {
            placed.keepFirst(first);
            discs.resize(first);
        }
        while (first < placed.size()) {
            growOnce(std::exchange(first, placed.size()), seed.placed.radius, cpu);
        }
    }

    /// Blur widens small gaps, so the discs have measured small by the room that is left between
    /// those that touch.
    Circle circleOf(Index i) const {
        Placed own = placed[i];
        std::vector<float> rooms;
        placed.around(own, 2.5F * own.radius + closedGap, [&](Index other) {
            if (areTouching(own, placed[other])) {
                rooms.push_back(own.distanceTo(placed[other]) - own.radius - placed[other].radius);
            }
        });
        own.radius += std::max(0.0F, medianOf(rooms) / 2);
        Circle circle = own.in(image);
        circle.score = discs[i].score;
        circle.supported = discs[i].supported;
        circle.visible = discs[i].visible;
        return circle;
    }
};

/// Adds the discs of rafts, in place of the circles that stood for them.
inline void complete(const Device& cpu, const HostImage& image, const CircleSearch& search,
                     std::vector<Circle>& circles) {
    const Nearby found(image, circles);
    const std::vector<Placed> places = likelyPlaces(cpu.share(0, 0), image, search, circles, found);
    std::vector<std::optional<Disc>> firsts(places.size());
    parallelFor(cpu, std::ssize(places), fitVoxels, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            firsts[i] = discNear(image, places[i]);
        }
    });
    Rafts rafts{image};
    for (const std::optional<Disc>& first : firsts) {
        if (first && first->gaps >= 5) {
            rafts.growFrom(*first, cpu.share(1, 1));
        }
    }
    for (Index i = 0; i < rafts.placed.size(); ++i) {
        const Placed& own = rafts.placed[i];
        found.around(own, own.radius / 2, [&](Index other) {
            if (std::abs(found[other].radius - own.radius) < 0.3F * own.radius) {
                circles[other].score = 0;
            }
        });
        circles.push_back(rafts.circleOf(i));
    }
    std::erase_if(circles, [](const Circle& circle) { return circle.score == 0; });
}

} // namespace voxcaliper::kernels::hough::raft
