#include "engine/data/surface.h"

#include "kernels/mesh/mesh.h"

#include <unordered_map>

namespace voxcaliper {

namespace {

std::array<float, 3> asFloats(const Vec3& vector) {
    return {static_cast<float>(vector[0]), static_cast<float>(vector[1]),
            static_cast<float>(vector[2])};
}

void shareOut(const kernels::Mesh& mesh, const Device& device, const Geometry& grid, bool isSmooth,
              const std::unordered_map<Index, Surface*>& byLabel) {
    // STL joins equal vertices, so those of touching labels are kept a hair apart.
    const double inwards = isSmooth ? 0.002 : 0;
    const auto vertices = device.download<kernels::MeshVertex>(mesh.vertices);
    std::vector<std::int32_t> places;
    places.reserve(vertices.size());
    for (const auto& [place, normal, label, voxel] : vertices) {
        Surface& surface = *byLabel.at(label);
        places.push_back(static_cast<std::int32_t>(surface.vertices.size()));
        const Vec3 at{place[0], place[1], place[2]};
        surface.vertices.push_back(
            asFloats(grid.positionOf(at + (asPoint(voxelAt(grid.size, voxel)) - at) * inwards)));
        const Vec3 outwards =
            grid.axes[0] * normal[0] + grid.axes[1] * normal[1] + grid.axes[2] * normal[2];
        surface.normals.push_back(
            asFloats(length(outwards) > 0 ? normalised(outwards) : grid.axes[0]));
    }
    const bool isMirrored = dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2]) < 0;
    for (const auto& [a, b, c] : device.download<kernels::Triangle>(mesh.triangles)) {
        byLabel.at(vertices[a].label)
            ->triangles.push_back(
                {places[a], places[isMirrored ? c : b], places[isMirrored ? b : c]});
    }
}

} // namespace

std::vector<Surface> surfacesOf(const Image& labels, const Device& device, bool isSmooth) {
    std::vector<Surface> surfaces;
    for (Region& region : regionsOf(labels, device.cpu().share(0, 0))) {
        if (region.voxels > 0) {
            surfaces.emplace_back(std::move(region.segment));
        }
    }
    if (surfaces.empty()) {
        throw Error("Every voxel is 0, so there is no surface.");
    }
    const Geometry& grid = labels.geometry;
    kernels::MeshOptions options{grid.spacing, isSmooth};
    const auto layers = static_cast<int>(labels.channels.size());
    for (int layer = 0; layer < layers; ++layer) {
        std::unordered_map<Index, Surface*> byLabel;
        for (Surface& surface : surfaces) {
            if (surface.segment.layer == layer) {
                byLabel[surface.segment.label] = &surface;
            }
        }
        const std::optional<kernels::Mesh> mesh =
            kernels::meshOf(device.share(1.0 * layer / layers, (layer + 1.0) / layers),
                            labels.channels[layer]->pixels(device), grid.size, options);
        if (!mesh) {
            throw Error("The surfaces are past the limit of 50 million triangles.");
        }
        if (mesh->vertices) {
            shareOut(*mesh, device, grid, isSmooth, byLabel);
            options.mostVertices -= mesh->vertices.bytes() / Index{sizeof(kernels::MeshVertex)};
        }
    }
    return surfaces;
}

} // namespace voxcaliper
