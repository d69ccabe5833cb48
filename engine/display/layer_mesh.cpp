#include "engine/display/layer_mesh.h"

#include "engine/graph/evaluator.h"
#include "kernels/threshold/threshold.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace layer_mesh {
namespace {

Image listsOf(const Device& device, const Image& image, bool isLabels, Index mostVertices) {
    const Geometry& grid = image.geometry;
    Pixels pixels = image.pixels(device);
    const Buffer mask = isLabels ? Buffer() : device.allocateBytes(pixels.count);
    if (!isLabels) {
        image.content == Content::Clearance
            ? kernels::markWithin(device, pixels, {-infinity, infinity}, mask.data<std::uint8_t>())
            : kernels::markNonZero(device, pixels, mask.data<std::uint8_t>());
        pixels = {mask.data(), PixelType::UInt8, pixels.count};
    }
    std::optional<kernels::Mesh> mesh;
    try {
        mesh = kernels::meshOf(device, pixels, grid.size, {grid.spacing, true, mostVertices});
    } catch (const kernels::NotLabels&) {
        return {};
    }
    Image lists;
    if (mesh && mesh->vertices) {
        device.finish();
        for (const Buffer& list : {mesh->vertices, mesh->triangles, Device().upload(mesh->parts)}) {
            lists.channels.push_back(std::make_shared<Channel>(list, PixelType::UInt32));
        }
    }
    return lists;
}

} // namespace
} // namespace layer_mesh

std::span<const kernels::MeshPart> LayerMesh::parts() const {
    const Buffer list = partList->onHost();
    return {list.data<kernels::MeshPart>(), list.bytes() / sizeof(kernels::MeshPart)};
}

std::optional<LayerMesh> meshOfLayer(Evaluator& evaluator, const Image& image, bool isLabels,
                                     Index mostVertices) {
    if (voxelCount(image.geometry.size) >= UINT32_MAX) {
        return std::nullopt;
    }
    const Vec3& spacing = image.geometry.spacing;
    const Image lists =
        evaluator.derive(image.channels.front(),
                         fmt::format("mesh{},{},{},{},{}", spacing[0], spacing[1], spacing[2],
                                     isLabels, mostVertices),
                         [&](const Device& device) {
                             return layer_mesh::listsOf(device, image, isLabels, mostVertices);
                         });
    if (lists.channels.empty()) {
        return std::nullopt;
    }
    const Channel& vertices = *lists.channels[0];
    return LayerMesh{lists.channels[0], lists.channels[1], lists.channels[2],
                     std::max(vertices.onHost().bytes(), vertices.onCard().bytes()) /
                         Index{sizeof(kernels::MeshVertex)}};
}

} // namespace voxcaliper
