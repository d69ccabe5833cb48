#pragma once

#include "engine/data/image.h"
#include "kernels/mesh/mesh.h"

#include <span>

namespace voxcaliper {

class Evaluator;

/// The smooth surface of a layer. Its lists are channels, so that they count in the cache, and go
/// to the host or stay on the GPU as voxels do.
struct LayerMesh {
    ChannelPtr vertices;
    ChannelPtr triangles;
    ChannelPtr partList;
    Index vertexCount = 0;

    std::span<const kernels::MeshPart> parts() const;
};

/// Around each label, or around all the voxels that a map has a value in. Nothing where there are
/// none, where the values are no labels, or where it would have more than so many vertices.
std::optional<LayerMesh> meshOfLayer(Evaluator& evaluator, const Image& image, bool isLabels,
                                     Index mostVertices);

} // namespace voxcaliper
