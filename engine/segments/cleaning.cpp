#include "engine/segments/cleaning.h"

#include "engine/annotations/dense.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/labels/measure.h"
#include "kernels/threshold/threshold.h"

namespace voxcaliper {

namespace cleaning {
namespace {

using kernels::Label;

Slices slicesOf(const Device& device, const Buffer& mask, const VoxelBox& box, const Size3& size) {
    return slicesOfLabels(device.download<std::uint8_t>(mask).data(), box, size, 1, device.cpu())
        .front();
}

/// Of the mask or its background, those for which `choose` writes 1.
Slices chosenPieces(const Device& device, const Slices& mask, const Size3& size, bool ofBackground,
                    const std::function<void(const VoxelBox&, const kernels::LabelMap&,
                                             std::vector<std::uint8_t>&)>& choose) {
    const VoxelBox box = boundsOf(mask, size);
    const Index count = voxelCount(box.size());
    kernels::checkCanLabel(box.size());
    const Buffer dense = device.upload(denseOf(mask, size, box));
    const Buffer pieces = device.allocate<Label>(count);
    const Label found = kernels::labelComponents(device, dense.data<std::uint8_t>(), box.size(),
                                                 ofBackground ? kernels::Connectivity::Face
                                                              : kernels::Connectivity::Full,
                                                 ofBackground, pieces.data<Label>());
    std::vector<std::uint8_t> isChosen(found + std::size_t{1});
    choose(box, {{pieces.data(), PixelType::UInt32, count}, box.size(), found}, isChosen);
    kernels::lookUp(device, pieces.data<Label>(), count, isChosen, dense.data<std::uint8_t>());
    return slicesOf(device, dense, box, size);
}

} // namespace
} // namespace cleaning

Slices islandAt(const Slices& mask, const Size3& size, const Voxel& voxel, const Device& device) {
    if (!kernels::holds(sliceOf(mask, voxel[2]), voxel[0] * size[1] + voxel[1])) {
        return {};
    }
    return cleaning::chosenPieces(
        device, mask, size, false,
        [&](const VoxelBox& box, const kernels::LabelMap& map, auto& isChosen) {
            const auto* labels = static_cast<const kernels::Label*>(map.labels.data);
            isChosen[kernels::labelsAt(device, labels, {box.indexOf(voxel)}).front()] = 1;
        });
}

Slices smoothedMask(const Slices& mask, const Geometry& grid, double sigma, const Device& device) {
    if (mask.empty()) {
        return {};
    }
    const VoxelBox box = boundsOf(mask, grid.size).widened(0, grid.spacing, grid.size);
    const Index count = voxelCount(box.size());
    const Buffer dense = device.upload(denseOf(mask, grid.size, box));
    const Buffer blurred = device.allocate<float>(count);
    kernels::gaussian(device, {dense.data(), PixelType::UInt8, count}, box.size(), grid.spacing,
                      sigma, blurred.data<float>());
    kernels::markAbove(device, {blurred.data(), PixelType::Float32, count}, 0.5,
                       dense.data<std::uint8_t>());
    return cleaning::slicesOf(device, dense, box, grid.size);
}

Slices withoutHoles(const Slices& mask, const Size3& size, const Device& device) {
    if (mask.empty()) {
        return {};
    }
    const auto chooseEnclosed = [&](const VoxelBox& box, const kernels::LabelMap& map,
                                    auto& isChosen) {
        const std::vector<kernels::Extent> extents = kernels::extentsOf(device, map);
        for (std::size_t piece = 1; piece < extents.size(); ++piece) {
            isChosen[piece] = extents[piece].touchesBorder(box.size()) ? 0 : 1;
        }
    };
    return combined(mask, cleaning::chosenPieces(device, mask, size, true, chooseEnclosed),
                    kernels::Combination::Union);
}

} // namespace voxcaliper
