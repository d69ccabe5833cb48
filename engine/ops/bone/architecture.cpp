#include "engine/ops/bone/architecture.h"

#include "engine/objects/principal_axes.h"
#include "kernels/labels/overlaps.h"
#include "kernels/stereology/stereology.h"
#include "kernels/surfaces/surfaces.h"

namespace voxcaliper {

namespace architecture {
namespace {

struct Pieces {
    /// Those that reach neither the image's border nor the marked voxels.
    double closed = 0;
    bool isAnyOpen = false;
};

Pieces piecesOf(const Device& device, const Image& mask, bool ofBackground,
                const std::uint8_t* marks) {
    const Size3& size = mask.geometry.size;
    const ImageDraft<kernels::Label> labels(device, mask.geometry);
    const kernels::Label count = kernels::labelComponents(
        device, maskData(device, mask), size,
        ofBackground ? kernels::Connectivity::Face : kernels::Connectivity::Full, ofBackground,
        labels.data());
    const kernels::LabelMap map{{labels.data(), PixelType::UInt32, voxelCount(size)}, size, count};
    std::vector<bool> isOpen;
    for (const kernels::Extent& extent : kernels::extentsOf(device, map)) {
        isOpen.push_back(extent.touchesBorder(size));
    }
    for (const kernels::SharedVoxels& touch :
         kernels::overlapsOf(device, map, {{marks, PixelType::UInt8, voxelCount(size)}, size, 1})) {
        isOpen[touch.first] = true;
    }
    const auto open = static_cast<double>(std::ranges::count(isOpen, true));
    return {count - open, open > 0};
}

} // namespace
} // namespace architecture

// Euler's number is pieces - loops + cavities. What the region cuts counts as one piece, since it
// is joined outside.
Connectedness connectednessOf(const Device& device, const Image& bone, const Image& region) {
    using namespace architecture;
    const Size3& size = bone.geometry.size;
    const auto [whole, inner] = kernels::eulerNumbersOf(
        device.share(0, 0.3), maskData(device, bone), maskData(device, region), size);
    const ImageDraft<std::uint8_t> rim(device, bone.geometry);
    kernels::markSurface(device.share(0.3, 0.3), maskData(device, region), size, rim.data());
    const Pieces solid = piecesOf(device.share(0.3, 0.65), bone, false, rim.data());
    const Pieces hollow = piecesOf(device.share(0.65, 1), bone, true, rim.data());
    return {whole, solid.closed + (solid.isAnyOpen ? 1 : 0) + hollow.closed - inner};
}

// The crossings per length, squared, are a quadratic form of the direction. Over even directions,
// its least-squares fit has a closed form.
double anisotropyOf(const Device& device, const Image& mask, const Image& region) {
    const Geometry& grid = mask.geometry;
    const kernels::Extent box =
        kernels::extentsOf(device.share(0, 0), {region.pixels(device), grid.size, 1}).at(1);
    std::array<Vec3, 3> fabric{};
    for (const auto& [way, crossings] :
         kernels::interceptsOf(device, maskData(device, mask), maskData(device, region), grid.size,
                               grid.spacing, {box.low, box.high})) {
        for (int axis = 0; axis < 3; ++axis) {
            fabric[axis] = fabric[axis] + way * (5 * crossings * crossings * way[axis]);
            fabric[axis][axis] -= crossings * crossings;
        }
    }
    if (std::isnan(fabric[0][0])) {
        return NAN;
    }
    const Vec3 values = principalAxesOf(fabric).values;
    return 1 - std::max(values[2], 0.0) / values[0];
}

} // namespace voxcaliper
