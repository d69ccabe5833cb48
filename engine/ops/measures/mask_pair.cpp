#include "engine/ops/measures/mask_pair.h"

#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "kernels/surfaces/surfaces.h"

#include <fmt/format.h>

namespace voxcaliper {

MaskPair pairOf(const Device& device, const Image& first, const Image& second, double reach) {
    const Geometry grid = gridForBoth(device, first, second, reach);
    MaskPair pair{{onGrid(device, first, grid), onGrid(device, second, grid)}};
    for (int i = 0; i < 2; ++i) {
        ImageDraft<std::uint8_t> surface(device, grid);
        pair.isCut.at(i) = kernels::markSurface(device, maskData(device, pair.masks.at(i)),
                                                grid.size, surface.data());
        pair.surfaces.at(i) = std::move(surface).finish(Content::Mask);
    }
    pair.voxelsInBoth = voxelsIn(
        device, combined(device, pair.masks[0], pair.masks[1], kernels::Combination::Intersection));
    return pair;
}

MaskPair rememberPair(const Context& context, const std::string& stage,
                      const std::function<MaskPair()>& make) {
    const Values made = context.remember(stage, [&]() -> Values {
        const auto [masks, surfaces, isCut, voxelsInBoth] = make();
        return {masks[0], masks[1], surfaces[0], surfaces[1],
                listAsImage<double>(
                    std::vector<Index>{isCut[0] ? 1 : 0, isCut[1] ? 1 : 0, voxelsInBoth})};
    });
    const std::span facts = listIn<Index>(made[4]);
    return {{std::get<Image>(made[0]), std::get<Image>(made[1])},
            {std::get<Image>(made[2]), std::get<Image>(made[3])},
            {facts[0] != 0, facts[1] != 0},
            facts[2]};
}

std::vector<std::string> noticesOfPair(const MaskPair& pair, const std::array<Image, 2>& given,
                                       const std::array<std::string, 2>& names) {
    std::vector<std::string> notices;
    for (const Image& mask : given) {
        addNotices(notices, noticesOfLiningUp(pair.masks[0].geometry, mask.geometry));
    }
    if (pair.isCut[0] && pair.isCut[1]) {
        notices.push_back(fmt::format("The image's border cuts the {} and the {}. Only the "
                                      "surfaces inside the image are measured.",
                                      names[0], names[1]));
    } else if (pair.isCut[0] || pair.isCut[1]) {
        notices.push_back(fmt::format(
            "The image's border cuts the {}. Only its surface inside the image is measured.",
            names[pair.isCut[0] ? 0 : 1]));
    }
    if (pair.voxelsInBoth == 0) {
        notices.push_back(fmt::format(
            "The {} and the {} do not overlap. If they come from two scans, register those first.",
            names[0], names[1]));
    }
    return notices;
}

double percentileOf(std::span<const float> sorted, double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     place - static_cast<double>(below));
}

Shapes distanceLines(const Geometry& grid, const std::vector<std::pair<Vec3, Vec3>>& ends,
                     const std::string& label, std::vector<double> lengths) {
    Shapes lines{.form = Shapes::Form::Polylines,
                 .grid = grid,
                 .table = {ends.size(),
                           {{.key = "length",
                             .label = label,
                             .unit = grid.unit,
                             .values = std::move(lengths),
                             .shownDigits = 3}}},
                 .looks = {{.colour = {1, 1, 1}, .width = 2, .ends = Look::Ends::Dots}},
                 .captions = {"length"}};
    for (const auto& [from, to] : ends) {
        lines.addPath({{{from, to}}});
        lines.centres.back() = from;
    }
    return lines;
}

ToolSpec landmarkTool(const std::string& port) {
    return {.id = "landmark",
            .gesture = "landmarks",
            .label = "Landmarks",
            .port = port,
            .help = "Click a feature of the scan that is to move, and then the same one in the "
                    "main image. Delete removes the last pair.",
            .shortcut = "L",
            .isForAllTimes = true};
}

Numbers voxelSizeOf(const Geometry& grid) {
    Numbers sides;
    for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
        sides.push_back({fmt::format("voxel_{}", "xyz"[axis]),
                         fmt::format("{} {}", grid.isVolume() ? "Voxel" : "Pixel", "xyz"[axis]),
                         grid.spacing[axis], grid.unit, NamedNumber::Detail});
    }
    return sides;
}

} // namespace voxcaliper
