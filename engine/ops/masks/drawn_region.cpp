#include "engine/ops/masks/drawn_region.h"

#include "engine/objects/roi.h"
#include "kernels/distance/distance.h"
#include "kernels/runtime/parallel.h"
#include "kernels/stereology/stereology.h"

namespace voxcaliper {

namespace drawn_region {
namespace {

std::vector<std::uint8_t> rasterised(const Device& cpu, const std::vector<Roi>& regions,
                                     const Size3& size) {
    std::vector<std::uint8_t> mask(voxelCount(size));
    const auto within = [&](double x) {
        return static_cast<Index>(std::clamp(std::ceil(x), 0.0, static_cast<double>(size[0])));
    };
    parallelFor(cpu, size[1] * size[2], size[0] + 1024, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            for (const Roi& roi : regions) {
                const std::vector<double> walls = roi.crossingsOfRow(row % size[1], row / size[1]);
                for (std::size_t i = 0; i + 1 < walls.size(); i += 2) {
                    std::fill(mask.begin() + row * size[0] + within(walls[i]),
                              mask.begin() + row * size[0] + within(walls[i + 1]), 1);
                }
            }
        }
    });
    return mask;
}

Image blended(const Device& device, const std::map<Index, std::vector<Roi>>& drawn, int axis,
              const Geometry& grid) {
    Size3 size = grid.size;
    size[axis] = 1;
    std::vector<float> maps(voxelCount(size) * drawn.size());
    std::vector<kernels::Blend> slices(grid.size[axis], {drawn.size() == 1 ? 0 : -1});
    Index before = drawn.begin()->first - 1;
    for (int key = 0; const auto& [slice, regions] : drawn) {
        const std::vector mask = rasterised(device.cpu(), regions, size);
        kernels::distanceTransform(device.cpu(), mask.data(), size, grid.spacing,
                                   {.isSigned = true}, {&maps[key * mask.size()]});
        for (Index at = std::max<Index>(before + 1, 0); at <= std::min(slice, grid.size[axis] - 1);
             ++at) {
            slices[at] = {std::max(key - 1, 0), key,
                          static_cast<float>(at - before) / static_cast<float>(slice - before)};
        }
        before = slice;
        ++key;
    }
    // A slice that is all of one kind has no finite distances.
    const auto farthest = static_cast<float>(grid.distance({}, asPoint(grid.size)));
    std::ranges::transform(maps, maps.begin(),
                           [&](float own) { return std::clamp(own, -farthest, farthest); });
    const Buffer uploaded = device.upload(maps);
    ImageDraft<std::uint8_t> mask(device, grid);
    kernels::markBlended(device, uploaded.data<float>(), slices, axis, grid.size, mask.data());
    return std::move(mask).finish(Content::Mask);
}

Values keepWithin(Context& context) {
    const Image& mask = context.image("mask");
    const std::optional<Image> region =
        drawnRegion(context.device, context.handWork("regions"), mask.geometry);
    if (!region) {
        context.notices.emplace_back("No region is drawn, so the whole mask is kept.");
        return {mask, {}};
    }
    return {combined(context.device, mask, *region, kernels::Combination::Intersection),
            outlineOf(*region, "Region")};
}

} // namespace
} // namespace drawn_region

std::optional<Image> drawnRegion(const Device& device, const HandWork& hand, const Geometry& grid) {
    using namespace drawn_region;
    std::vector<Roi> all;
    std::map<Index, std::vector<Roi>> bySlice;
    for (const Edit& given : hand.edits) {
        const Edit edit = carriedOver(given, hand.grid, grid);
        if (const std::optional<Roi> roi = roiOf(edit, grid)) {
            all.push_back(*roi);
            bySlice[grid.isVolume() ? std::llround(edit.points[0].at(edit.axis)) : 0].push_back(
                *roi);
        }
    }
    if (all.empty()) {
        return std::nullopt;
    }
    const int axis = all.front().facing.axis;
    if (std::ranges::all_of(all, [&](const Roi& roi) {
            return roi.facing.axis == axis && !roi.facing.isOblique();
        })) {
        return blended(device.share(0, 0), bySlice, axis, grid);
    }
    return Image{grid,
                 {std::make_shared<Channel>(
                     Device().upload(rasterised(device.cpu().share(0, 0), all, grid.size)),
                     PixelType::UInt8)},
                 Content::Mask};
}

Image outlineOf(const Image& mask, const std::string& name) {
    Image outline = withSegments(mask, {{name, {1, 0.6, 0.2}}});
    outline.emphasis = Emphasis::Outline;
    return outline;
}

Operation withinOperation() {
    return {
        .id = "within",
        .label = "Keep within a region",
        .help = "Keeps the part of the mask that lies in the rectangles, circles or polygons that "
                "you draw.",
        .inputs = {{"mask", "Mask", Kind::Mask}},
        .attached = {{"regions", "Regions", Kind::HandWork}},
        .outputs = {{"mask", "Within the region", Kind::Mask},
                    {.key = "region", .label = "Region", .kind = Kind::Labels, .isAside = true}},
        .tools = regionTools("regions"),
        .run = drawn_region::keepWithin};
}

} // namespace voxcaliper
