#pragma once

#include "kernels/circles/fan.h"
#include "kernels/circles/votes.h"
#include "kernels/runtime/parallel.h"

#include <numeric>

/// Edges close together around one centre, such as the two sides of a pipe's wall. The first pass
/// sees large circles on a coarse copy, and merges them; the mean profile of the image parts them.
namespace voxcaliper::kernels::hough::rings {

constexpr float smallest = 12;
/// From this radius, a neighbouring edge can have drawn the coarse fit of a single one aside.
constexpr float coarse = 64;
/// Of a circle's radius: how far to either side its rings are looked for.
constexpr float band = 0.22F;
constexpr float step = 0.5F;

/// Across one voxel, positive where the inside is brighter.
inline float fallAt(std::span<const float> profile, int i, int reach = 1) {
    return profile[i - reach] - profile[i + reach];
}

inline FanShape shapeOf(const CircleImage& image, const Placed& own) {
    return fanShape(image, own, (1 - band) * own.radius - 2, (1 + band) * own.radius + 2, step);
}

/// The sectors that lie within the image.
inline std::vector<int> wholeSectors(const Fan& fan) {
    std::vector<int> whole;
    for (int sector = 0; sector < fan.sectors(); ++sector) {
        if (std::ranges::none_of(fan.along(sector), [](float own) { return std::isnan(own); })) {
            whole.push_back(sector);
        }
    }
    return whole;
}

struct Edge {
    int sample;
    float radius;
    float fall;
};

/// The steep places of the mean profile that have nearly half the steepest one's slope, and that a
/// clear dip parts from any steeper one. Fainter ones are fringes.
inline std::vector<Edge> edgesOf(const Fan& fan) {
    const std::vector<int> whole = wholeSectors(fan);
    std::vector<float> falls(fan.samples);
    for (const int sector : whole) {
        for (int i = 1; i + 1 < fan.samples; ++i) {
            falls[i] += fallAt(fan.along(sector), i) / static_cast<float>(whole.size());
        }
    }
    const float steepest = std::abs(std::ranges::max(falls, {}, [](float x) { return x * x; }));
    std::vector<Edge> edges;
    for (int i = 3; i + 3 < fan.samples; ++i) {
        const auto shareAt = [&](int other) { return falls[other] / falls[i]; };
        bool isEdge = std::abs(falls[i]) > 0.45F * steepest;
        for (const int way : {-1, 1}) {
            int other = i + way;
            for (; isEdge && shareAt(other) > 0.85F; other += way) {
                isEdge = way < 0 ? shareAt(other) < 1 : shareAt(other) <= 1;
            }
        }
        if (isEdge) {
            const float shift =
                (shareAt(i + 1) - shareAt(i - 1)) / (2 * (2 - shareAt(i - 1) - shareAt(i + 1)));
            edges.push_back({i, fan.radiusAt(static_cast<float>(i) + shift), falls[i]});
        }
    }
    return edges;
}

/// Moves a fit that leans from one ring to the next to the middle of its edges.
inline Placed centred(Placed own, const Fan& fan, bool isVolume) {
    const std::vector<int> whole = wholeSectors(fan);
    if (std::ssize(whole) < fan.sectors()) {
        return own;
    }
    for (const int sector : whole) {
        double moment = 0;
        double sum = 0;
        for (int i = 2; i + 2 < fan.samples; ++i) {
            const double fall = fallAt(fan.along(sector), i, 2);
            moment += fall * fall * (fan.radiusAt(static_cast<float>(i)) - own.radius);
            sum += fall * fall;
        }
        for (int axis = 0; axis < 3 && sum > 0; ++axis) {
            own.centre[axis] +=
                static_cast<float>((isVolume ? 3 : 2) * moment / sum / fan.sectors() *
                                   rimDirections(isVolume)[sector][axis]);
        }
    }
    return own;
}

/// How far an edge's own centre lies from the fan's, and last its mean radius, as in a wall that is
/// thicker on one side.
inline std::array<float, 4> leanOf(const Edge& edge, const Fan& fan, bool isVolume) {
    std::array<float, 4> lean{};
    for (int sector = 0; sector < fan.sectors(); ++sector) {
        const auto slopeAt = [&](int i) { return fallAt(fan.along(sector), i, 2) / edge.fall; };
        int i = edge.sample;
        const int way = slopeAt(i + 1) > slopeAt(i - 1) ? 1 : -1;
        while (i + way >= 2 && i + way + 2 < fan.samples && slopeAt(i + way) > slopeAt(i)) {
            i += way;
        }
        const float radius = fan.radiusAt(static_cast<float>(i));
        for (int axis = 0; axis < 3; ++axis) {
            lean[axis] += (isVolume ? 3.0F : 2.0F) * (radius - edge.radius) *
                          rimDirections(isVolume)[sector][axis] / static_cast<float>(fan.sectors());
        }
        lean[3] += radius / static_cast<float>(fan.sectors());
    }
    return lean;
}

/// The edges that run all the way round.
inline std::vector<Circle> ringsIn(const CircleImage& image, const Placed& own, const Fan& fan) {
    const std::vector<int> whole = wholeSectors(fan);
    std::vector<Circle> rings;
    for (const Edge& edge : edgesOf(fan)) {
        Placed placed{own.centre, edge.radius, edge.fall > 0 ? 1 : -1, own.contrast};
        if (std::ssize(whole) == fan.sectors()) {
            const auto [x, y, z, radius] = leanOf(edge, fan, image.isVolume());
            placed.centre = {own.x() + x, own.centre[1] + y, own.centre[2] + z};
            placed.radius = placed.distanceTo(own) > step ? radius : edge.radius;
        }
        Circle ring = placed.in(image);
        float supported = 0;
        for (const int sector : whole) {
            float radius = placed.radius;
            for (int axis = 0; axis < 3; ++axis) {
                radius += (placed.centre[axis] - own.centre[axis]) *
                          rimDirections(image.isVolume())[sector][axis];
            }
            const int sample =
                std::clamp(nearestInt((radius - fan.first) / step), 2, fan.samples - 3);
            const bool isSupported = fallAt(fan.along(sector), sample, 2) / edge.fall > 0.8F;
            setBit(ring.supported, sector, isSupported);
            setBit(ring.visible, sector, true);
            supported += isSupported ? 1 : 0;
        }
        ring.score = supported / static_cast<float>(whole.size());
        if (ring.score >= 0.93F && 2 * std::ssize(whole) >= fan.sectors()) {
            rings.push_back(ring);
        }
    }
    return rings;
}

/// Nothing where the circle is right as it is.
inline std::vector<Circle> ringsAround(const HostImage& image, const Placed& own) {
    const auto isNews = [&](const std::vector<Circle>& rings) {
        return rings.size() > 1 ||
               (rings.size() == 1 && own.radius >= coarse && rings[0].sign == own.sign &&
                std::abs(Placed::of(rings[0], image).radius - own.radius) > step);
    };
    const Fan fan(image, shapeOf(image, own));
    std::vector<Circle> rings = ringsIn(image, own, fan);
    if (!isNews(rings)) {
        const Placed moved = centred(own, fan, image.isVolume());
        rings = ringsIn(image, moved, Fan(image, shapeOf(image, moved)));
    }
    return isNews(rings) ? rings : std::vector<Circle>();
}

/// The rings around each of the circles that are large and good enough, in their order.
inline std::vector<std::vector<Circle>> ringsAroundAll(const Device& device,
                                                       const CircleImage& onDevice,
                                                       const HostImage& image,
                                                       const std::vector<Circle>& circles) {
    std::vector<Placed> tried;
    std::vector<FanShape> shapes;
    for (const Circle& circle : circles) {
        if (const Placed own = Placed::of(circle, image);
            own.radius >= smallest && circle.score >= usualCircleScore) {
            tried.push_back(own);
            shapes.push_back(shapeOf(image, own));
        }
    }
    // A few spokes show whether there is more than one edge, so most need no pixels on the host.
    constexpr int stride = 9;
    const FanSums few =
        image.parts ? FanSums()
                    : sampleFans(device.share(0, 0), onDevice, shapes, headingsOf(image, stride));
    const auto fewOf = [&](Index i) {
        return image.parts ? Fan(image, shapes[i], stride) : Fan(image, shapes[i], few, i);
    };
    // Neighbours read the same parts of the image.
    std::vector<Index> order(tried.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index i) {
        const auto& [x, y, z] = shapes[i].centre;
        return std::tuple(static_cast<int>(z) / 32,
                          static_cast<int>(y) / (image.isVolume() ? 32 : 192), x);
    });
    std::vector<std::vector<Circle>> rings(tried.size());
    parallelFor(device.cpu(), std::ssize(tried), 1024, [&](Index begin, Index end) {
        for (const Index i : std::span(order).subspan(begin, end - begin)) {
            if (tried[i].radius >= coarse || edgesOf(fewOf(i)).size() >= 2) {
                rings[i] = ringsAround(image, tried[i]);
            }
        }
    });
    return rings;
}

/// Puts the rings in place of the circles that stood for them. `circles` are best first, and the
/// rings come last. Returns whether there were any.
inline bool part(const Device& device, const CircleImage& onDevice, const HostImage& image,
                 Polarity polarity, std::vector<Circle>& circles) {
    const auto ringsOf = ringsAroundAll(device, onDevice, image, circles);
    if (std::ranges::all_of(ringsOf, &std::vector<Circle>::empty)) {
        return false;
    }
    const Nearby found(image, circles);
    Nearby added(image);
    for (const Circle& ring : ringsOf | std::views::join) {
        const Placed own = Placed::of(ring, image);
        const float tolerance = 1 + 0.06F * own.radius;
        bool isNew = polarity != (ring.sign > 0 ? Polarity::Dark : Polarity::Bright);
        added.around(own, tolerance, [&](Index i) {
            isNew &= added[i].sign != own.sign || std::abs(added[i].radius - own.radius) > 1;
        });
        if (!isNew) {
            continue;
        }
        found.around(own, tolerance, [&](Index i) {
            if (found[i].sign == own.sign && std::abs(found[i].radius - own.radius) < tolerance) {
                circles[i].score = 0;
            }
        });
        added.add(own);
        circles.push_back(ring);
    }
    std::erase_if(circles, [](const Circle& circle) { return circle.score == 0; });
    return true;
}

} // namespace voxcaliper::kernels::hough::rings
