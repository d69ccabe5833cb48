#pragma once

#include "kernels/runtime/bits.h"

/// What removing a voxel would do, from the bits of its neighbours (Bertrand and Malandain, 1994).
namespace voxcaliper::kernels::topology {

enum class Role : std::uint8_t {
    /// Nothing.
    Simple,
    /// It would part the voxels around it, as in a line.
    Isthmus,
    /// It would open a hole or a cavity, or remove a piece.
    Held
};

constexpr std::uint32_t cube = (1U << 27) - 1;
constexpr std::uint32_t centre = 1U << 13;
constexpr std::uint32_t faces = 1U << 4 | 1U << 10 | 1U << 12 | 1U << 14 | 1U << 16 | 1U << 22;
constexpr std::uint32_t corners = 0b101'000'101U * (1 + (1U << 18));

HOST_DEVICE std::uint32_t besideInX(std::uint32_t bits) {
    return (bits & 0333333333) << 1 | (bits & 0666666666) >> 1;
}
HOST_DEVICE std::uint32_t besideInY(std::uint32_t bits) {
    return (bits & 0077077077) << 3 | (bits & 0770770770) >> 3;
}
HOST_DEVICE std::uint32_t besideInZ(std::uint32_t bits) {
    return bits << 9 | bits >> 9;
}

HOST_DEVICE Role roleAmong(std::uint32_t neighbours) {
    std::uint32_t reached = neighbours & -neighbours;
    for (std::uint32_t before = 0; reached != before && reached != neighbours;) {
        before = reached;
        reached |= besideInX(reached);
        reached |= besideInY(reached);
        reached = (reached | besideInZ(reached)) & neighbours;
    }
    if (reached != neighbours) {
        return Role::Isthmus;
    }
    const std::uint32_t open = ~neighbours & cube & ~centre & ~corners;
    const std::uint32_t sides = open & faces;
    reached = sides & -sides;
    for (std::uint32_t before = 0; reached != before && (reached & sides) != sides;) {
        before = reached;
        reached = (reached | besideInX(reached) | besideInY(reached) | besideInZ(reached)) & open;
    }
    return neighbours != 0 && sides != 0 && (reached & sides) == sides ? Role::Simple : Role::Held;
}

} // namespace voxcaliper::kernels::topology
