#pragma once

#include "kernels/labels/labels.h"
#include "kernels/runtime/place.h"

#include "kernels/runtime/error.h"
#include <optional>

/// Closed surfaces around all labels of a volume at once. Both back ends give the same bits.
namespace voxcaliper::kernels {

struct MeshVertex {
    /// In voxels.
    std::array<float, 3> place;
    /// Outwards, along the voxel axes but in true proportions, and 127 long. The fourth is unused.
    std::array<std::int8_t, 4> normal;
    Label label;
    /// The index of the label's voxel that it covers.
    std::uint32_t voxel;
};

/// Seen from outside it runs anticlockwise, where the voxel axes are right-handed.
using Triangle = std::array<std::uint32_t, 3>;

/// The box around one label's voxels, inclusive.
struct MeshPart {
    Label label;
    Place low;
    Place high;
};

struct Mesh {
    /// Of MeshVertex and Triangle, on the device; both are empty where every voxel is 0.
    Buffer vertices;
    Buffer triangles;
    /// By rising label.
    std::vector<MeshPart> parts;
};

class NotLabels : public Error {
public:
    NotLabels()
        : Error("Labels are whole numbers from 0, and this image holds other values. Threshold it "
                "first.") {}
};

constexpr Index mostMeshVertices = 25'000'000;

struct MeshOptions {
    Vec3 spacing{1, 1, 1};
    bool isSmooth = true;
    Index mostVertices = mostMeshVertices;
};

/// Marching cubes, with a vertex on each face between a label's voxel and any other. Voxels that
/// share no face are apart. Smoothing moves a vertex by less than half a voxel along each axis,
/// keeps each label's volume, and leaves the cuts at the image's border flat.
///
/// Nothing where there would be too many vertices. Throws NotLabels.
std::optional<Mesh> meshOf(const Device& device, const Pixels& labels, const Size3& size,
                           const MeshOptions& options);

} // namespace voxcaliper::kernels
