#pragma once

#include "kernels/mesh/mesh.h"
#include "kernels/runtime/launch.cuh"

/// The faces of the labels' voxels, as a graph: each has exactly four neighbours, one over each of
/// its edges, and the faces around a voxel corner form one polygon of marching cubes.
namespace voxcaliper::kernels::net {

constexpr const char* meshing = "making surfaces";

/// A way is twice an axis, plus 1 where it goes down that axis.
HOST_DEVICE int signOf(int way) {
    return 1 - 2 * (way & 1);
}

struct alignas(8) Face {
    std::array<std::uint16_t, 3> voxel;
    /// Outwards.
    std::uint8_t way;
    /// Whether it lies on the image's border, and whether its voxel has the opposite face too.
    std::uint8_t isCap : 1;
    std::uint8_t isThin : 1;

    /// Of its centre, in half voxels.
    HOST_DEVICE int halves(int axis) const {
        return 2 * voxel[axis] + (way / 2 == axis ? signOf(way) : 0);
    }
};

/// From a face over one of its edges, which count anticlockwise.
struct Link {
    std::uint32_t bits;

    HOST_DEVICE std::uint32_t face() const { return bits >> 4; }
    /// Whether it goes over the rim of a cap, which smoothing does not cross.
    HOST_DEVICE bool isRim() const { return (bits & 8) != 0; }
    /// Whether another voxel of the label touches that edge and no more.
    HOST_DEVICE bool isPinched() const { return (bits & 4) != 0; }
    /// The neighbour's edge that leads on around the same corner.
    HOST_DEVICE int onward() const { return static_cast<int>((bits + 3) & 3); }
};

using Links = Pack<Link, 4>;

struct Net {
    Index count = 0;
    Size3 size;
    Buffer faces;
    Buffer links;
    /// Each face's label, and that label's number among all, from 1.
    Buffer labels;
    Buffer numbers;
    /// By number, with 0 first.
    std::vector<Label> values;
};

/// In the order of their voxels. Nothing where there are more than `most`.
std::optional<Net> netOf(const Device& device, const Pixels& labels, const Size3& size, Index most);

Buffer trianglesOf(const Device& device, const Net& net);

Buffer verticesOf(const Device& device, const Net& net, const Buffer& triangles,
                  const MeshOptions& options);

} // namespace voxcaliper::kernels::net
