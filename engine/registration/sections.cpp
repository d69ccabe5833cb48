#include "engine/data/grids.h"
#include "engine/registration/registration.h"
#include "kernels/runtime/parallel.h"

#include <utility>

namespace voxcaliper::registration {

namespace {

/// In the plane of the first.
Image sectionOf(const Device& device, const Image& stack, Index z) {
    const Size3& size = stack.geometry.size;
    Image section =
        onGrid(device, stack, partOf(stack.geometry, {0, 0, z}, {size[0] - 1, size[1] - 1, z}));
    section.geometry.origin = stack.geometry.origin;
    return section;
}

/// Every slice, with a node for every few pixels, from the first to the last.
Geometry nodesOf(Geometry grid) {
    constexpr Index mostCells = 128;
    for (int axis = 0; axis < 2; ++axis) {
        const Index cells = std::clamp<Index>(grid.size[axis] / 4, 1, mostCells);
        grid.spacing[axis] *= static_cast<double>(std::max<Index>(grid.size[axis] - 1, 1)) /
                              static_cast<double>(cells);
        grid.size[axis] = cells + 1;
    }
    return grid;
}

} // namespace

SectionFit fitSections(const Device& device, const Image& stack, Motion motion,
                       std::optional<double> smoothness) {
    const Image grey = asScalar(device.share(0, 0), stack);
    const Geometry nodes = nodesOf(stack.geometry);
    const Index count = nodes.size[0] * nodes.size[1];
    const auto nodeAt = [&](Index i) { return nodes.positionOf(asPoint(voxelAt(nodes.size, i))); };
    // Where each node lies in the section in hand.
    std::vector<Vec3> places(count);
    std::ranges::generate(places, [&, i = Index{0}]() mutable { return nodeAt(i++); });
    ImageDraft<float> field({}, nodes, 3);
    SectionFit fit{.worst = {.agreement = infinity}};
    Problem problem{.moving = sectionOf(device.share(0, 0), grey, 0)};
    for (Index z = 0; z < nodes.size[2]; ++z) {
        const double done = static_cast<double>(z) / static_cast<double>(nodes.size[2]);
        const Device part = device.share(done, done);
        Transform step;
        if (z > 0) {
            problem.fixed = std::exchange(problem.moving, sectionOf(part, grey, z));
            const LinearFit start = fitLinearly(part, problem, motion);
            const auto [transform, linear] = smoothness ? deform(part, problem, start, *smoothness)
                                                        : BentFit{{.affine = start.affine}, start};
            step = transform;
            if (linear.agreement < fit.worst.agreement) {
                fit.worst = linear;
                fit.section = z;
            }
        }
        for (Index i = 0; i < count; ++i) {
            const Vec3 shift = (places[i] = step(places[i])) - nodeAt(i);
            for (int axis = 0; axis < 3; ++axis) {
                field.data(axis)[z * count + i] = static_cast<float>(shift[axis]);
            }
        }
    }
    fit.transform = {stack.geometry, {}, std::move(field).finish(Content::Coordinates)};
    return fit;
}

} // namespace voxcaliper::registration
