#include "engine/segments/growing.h"

#include "engine/annotations/dense.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace growing {
namespace {

kernels::GrowInput inputOf(const ShownImage& shown, const Device& device) {
    const Image& image = shown.image;
    kernels::GrowInput input{.size = image.geometry.size, .spacing = image.geometry.spacing};
    for (std::size_t i = 0; i < image.channels.size(); ++i) {
        input.channels.push_back(image.channels[i]->pixels(device));
        if (const double width = shown.windows[i].high - shown.windows[i].low;
            image.channels.size() > 1 && width > 0) {
            input.gains.at(i) = static_cast<float>(255 / width);
        }
    }
    return input;
}

std::vector<Slices> masksOf(const kernels::Grown& grown, const Size3& size, std::size_t count,
                            const Device& device) {
    device.finish();
    const Channel labels(grown.labels, PixelType::UInt8);
    const Device cpu = device.cpu().share(1, 1);
    return slicesOfLabels(static_cast<const std::uint8_t*>(labels.pixels(cpu).data), grown.box,
                          size, count, cpu);
}

} // namespace
} // namespace growing

Slices grownWithinTolerance(const ShownImage& shown, const Slices& seeds, Wand& wand,
                            const Device& device) {
    const Size3& size = shown.image.geometry.size;
    std::vector<Voxel> voxels = voxelListOf(seeds, size);
    // The middle of a stroke is likelier to lie well inside than its end.
    std::swap(voxels.front(), voxels[voxels.size() / 2]);
    const kernels::Grown grown =
        kernels::growWithinTolerance(device, growing::inputOf(shown, device), voxels, wand);
    return combined(growing::masksOf(grown, size, 1, device).front(), seeds,
                    kernels::Combination::Union);
}

std::vector<Slices> grownFromStrokes(const ShownImage& shown, const GrowStrokes& strokes,
                                     const Device& device, Wand wand) {
    using enum kernels::Combination;
    const Size3& size = shown.image.geometry.size;
    std::vector<std::vector<Voxel>> seeds;
    std::vector<std::size_t> places;
    Slices painted = strokes.outside;
    for (std::size_t i = 0; i < strokes.inside.size(); ++i) {
        if (!strokes.inside[i].empty()) {
            seeds.push_back(voxelListOf(strokes.inside[i], size));
            places.push_back(i);
            painted = combined(std::move(painted), strokes.inside[i], Union);
        }
    }
    if (seeds.empty() || seeds.size() > kernels::mostGrownSegments) {
        throw Error(seeds.empty()
                        ? "There is no stroke inside. Paint one in what is to be segmented."
                        : "The strokes are past the limit of 255 segments.");
    }
    const std::vector<Slices> grown =
        seeds.size() == 1 && strokes.outside.empty()
            ? std::vector{grownWithinTolerance(shown, strokes.inside[places.front()], wand, device)}
            : growing::masksOf(kernels::growFromSeeds(device, growing::inputOf(shown, device),
                                                      seeds, voxelListOf(strokes.outside, size)),
                               size, seeds.size(), device);
    std::vector<Slices> masks(strokes.inside.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
        masks[places[i]] =
            combined(combined(grown[i], painted, Difference), strokes.inside[places[i]], Union);
    }
    return masks;
}

} // namespace voxcaliper
