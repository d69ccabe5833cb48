#include "engine/ops/measures/area_distances.h"

#include "engine/objects/surface_elements.h"
#include "kernels/labels/ranks.h"
#include "kernels/stereology/stereology.h"

#include <bit>

namespace voxcaliper {

namespace area_distances {
namespace {

Image codesOf(const Device& device, const Image& mask) {
    Geometry corners = mask.geometry;
    corners.size = kernels::cornerGridOf(corners.size);
    ImageDraft<std::uint8_t> codes(device, corners);
    kernels::codeCorners(device, maskData(device, mask), mask.geometry.size, codes.data());
    return std::move(codes).finish(Content::Labels);
}

/// The distances from one surface to another, rising for each kind of element.
struct OneWay {
    std::array<double, 256> areas;
    std::vector<Index> starts;
    std::vector<float> distances;
    double weighted = 0;
    double largest = 0;

    double areaWithin(double reach) const {
        double area = 0;
        for (std::size_t code = 0; code < areas.size(); ++code) {
            const auto first = distances.begin() + starts[code];
            area +=
                areas[code] *
                static_cast<double>(
                    std::upper_bound(first, distances.begin() + starts[code + 1], reach) - first);
        }
        return area;
    }

    /// The least distance within which this share of the area lies. Floats from 0 up rise as their
    /// bits do.
    double percentile(double share) const {
        const double wanted = share * areaWithin(infinity);
        const auto all =
            std::views::iota(0U, std::bit_cast<std::uint32_t>(static_cast<float>(largest)));
        return std::bit_cast<float>(static_cast<std::uint32_t>(
            std::ranges::partition_point(all,
                                         [&](std::uint32_t bits) {
                                             return areaWithin(std::bit_cast<float>(bits)) < wanted;
                                         }) -
            all.begin()));
    }
};

OneWay oneWay(const Device& device, const Image& from, const Image& to,
              const std::array<double, 256>& areas) {
    const Image distances =
        distanceIn(device, maskWithin(device.share(0, 0), to, {1, infinity}), true);
    const kernels::LabelMap codes{from.pixels(device), from.geometry.size, 255};
    const std::vector spreads =
        kernels::spreadsOf(device.share(1, 1), codes, distances.pixels(device));
    const kernels::RankedValues ranked(device.share(1, 1), codes, distances.pixels(device),
                                       spreads);
    OneWay way{areas, ranked.starts(), ranked.all()};
    for (std::size_t code = 1; code < areas.size(); ++code) {
        way.weighted += spreads[code].count > 0 ? areas[code] * spreads[code].sum : 0;
        way.largest = std::fmax(way.largest, spreads[code].maximum);
    }
    return way;
}

} // namespace
} // namespace area_distances

Numbers AreaDistances::numbers(const std::string& unit) const {
    return {{"surface_dice", "Surface Dice", dice, ""},
            {"area_hausdorff95", "Hausdorff 95 by area", hausdorff95, unit},
            {"area_mean_distance", "Mean distance by area", mean, unit},
            {"area_hausdorff", "Hausdorff between surfaces", hausdorff, unit, NamedNumber::Detail},
            {"area_mean_from_first", "Mean distance from the first", means[0], unit,
             NamedNumber::Detail},
            {"area_mean_from_second", "Mean distance from the second", means[1], unit,
             NamedNumber::Detail}};
}

AreaDistances areaDistancesOf(const Device& device, const std::array<Image, 2>& masks,
                              double tolerance) {
    using namespace area_distances;
    const std::array areas = surfaceElementsOf(masks[0].geometry);
    const std::array codes{codesOf(device.share(0, 0), masks[0]),
                           codesOf(device.share(0, 0), masks[1])};
    const OneWay there = oneWay(device.share(0, 0.5), codes[0], codes[1], areas);
    const OneWay back = oneWay(device.share(0.5, 1), codes[1], codes[0], areas);
    const std::array totals{there.areaWithin(infinity), back.areaWithin(infinity)};
    return {std::max(there.largest, back.largest),
            std::max(there.percentile(0.95), back.percentile(0.95)),
            (there.weighted + back.weighted) / (totals[0] + totals[1]),
            {there.weighted / totals[0], back.weighted / totals[1]},
            (there.areaWithin(inclusive(tolerance)) + back.areaWithin(inclusive(tolerance))) /
                (totals[0] + totals[1])};
}

} // namespace voxcaliper
