#include "engine/ops/mask_pair.h"

#include "engine/grids.h"
#include "engine/text.h"
#include "kernels/combine/combine.h"
#include "kernels/runtime/error.h"
#include "kernels/surfaces/surfaces.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

/// Both masks, both surfaces, and a list of whether each is cut and of the voxels in both.
Values bringTogether(const Device& device, const Image& first, const Image& second) {
    const Geometry grid = extendedOver(device, first.geometry, second);
    const std::array masks{onGrid(device, first, grid), onGrid(device, second, grid)};
    Values values{masks[0], masks[1]};
    std::vector<Index> facts;
    for (const Image& mask : masks) {
        ImageDraft<std::uint8_t> surface(device, grid);
        facts.push_back(
            kernels::markSurface(device, maskData(device, mask), grid.size, surface.data()) ? 1
                                                                                            : 0);
        values.emplace_back(std::move(surface).finish(Content::Mask));
    }
    ImageDraft<std::uint8_t> both(device, grid);
    kernels::combine(device, maskData(device, masks[0]), maskData(device, masks[1]),
                     voxelCount(grid.size), kernels::Combination::Intersection, both.data());
    facts.push_back(voxelsIn(device, std::move(both).finish(Content::Mask)));
    values.emplace_back(listAsImage<double>(facts));
    return values;
}

} // namespace

MaskPair pairOf(Context& context, const std::array<std::string, 2>& ports,
                const std::array<std::string, 2>& names) {
    const Device device = context.device.share(0, 0);
    const std::array given{context.image(ports[0]), context.image(ports[1])};
    for (int i = 0; i < 2; ++i) {
        if (voxelsIn(device, given[i]) == 0) {
            throw Error(fmt::format("The {} is empty, so there is nothing to measure.", names[i]));
        }
    }
    const Values made =
        context.remember("pair", [&] { return bringTogether(device, given[0], given[1]); });
    const std::span facts = listIn<Index>(made[4]);
    const MaskPair pair{{std::get<Image>(made[0]), std::get<Image>(made[1])},
                        {std::get<Image>(made[2]), std::get<Image>(made[3])},
                        facts[2]};
    if (voxelsIn(device, pair.masks[1]) == 0) {
        const bool missesSlice = !given[0].geometry.isVolume() && given[1].geometry.isVolume();
        throw Error(fmt::format(
            "The {} {} of the {}, whose grid is used.", names[1],
            missesSlice ? "has no voxel in the one slice" : "falls between the voxels", names[0]));
    }
    addNotices(context.notices, noticesOfLiningUp(given[0].geometry, given[1].geometry));
    for (int i = 0; i < 2; ++i) {
        if (voxelsIn(device, pair.surfaces[i]) == 0) {
            throw Error(fmt::format("The {} fills the image, so it has no surface.", names[i]));
        }
    }
    if (facts[0] != 0 && facts[1] != 0) {
        context.notices.push_back(
            fmt::format("The image's border cuts the {} and the {}, which have no surface there.",
                        names[0], names[1]));
    } else if (facts[0] != 0 || facts[1] != 0) {
        context.notices.push_back(
            fmt::format("The image's border cuts the {}, which has no surface there.",
                        names[facts[0] != 0 ? 0 : 1]));
    }
    if (pair.voxelsInBoth == 0) {
        context.notices.push_back(
            fmt::format("The {} and the {} do not overlap.", names[0], names[1]));
    }
    return pair;
}

double percentileOf(std::span<const float> sorted, double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     place - static_cast<double>(below));
}

Numbers voxelSizeOf(const Geometry& grid) {
    Numbers sides;
    for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
        sides.push_back({fmt::format("voxel_{}", "xyz"[axis]),
                         fmt::format("{} {}", grid.isVolume() ? "Voxel" : "Pixel", "xyz"[axis]),
                         grid.spacing[axis], grid.unit});
    }
    return sides;
}

} // namespace voxcaliper
