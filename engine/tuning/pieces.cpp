#include "engine/tuning/pieces.h"

#include "kernels/runtime/any_pixel.h"

#include <numbers>

namespace voxcaliper {

Pieces::Pieces(const Shapes& found) : found_(found) {
    if (found.form != Shapes::Form::Labels) {
        return;
    }
    labels_ = found.labels->pixels(Device());
    // Further layers use the same labels again, but come later.
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (const double label = found.labelOf(i); !std::isnan(label)) {
            byLabel_.emplace(label, i);
        }
    }
}

std::optional<std::size_t> Pieces::objectAt(const Voxel& voxel) const {
    const Size3& size = found_.grid.size;
    for (int axis = 0; axis < 3; ++axis) {
        if (byLabel_.empty() || voxel[axis] < 0 || voxel[axis] >= size[axis]) {
            return std::nullopt;
        }
    }
    const double label = valueAt(labels_, linearIndex(size, voxel));
    const auto known = label > 0 ? byLabel_.find(label) : byLabel_.end();
    return known == byLabel_.end() ? std::nullopt : std::optional(known->second);
}

std::optional<std::size_t> Pieces::at(const Vec3& voxel) const {
    return objectAt({std::lround(voxel[0]), std::lround(voxel[1]), std::lround(voxel[2])});
}

std::map<std::size_t, Vec3> Pieces::contactsOf(std::size_t object) const {
    const Geometry& grid = found_.grid;
    const Bounds& bounds = found_.bounds.at(object);
    Voxel low{};
    Size3 box{};
    for (int axis = 0; axis < 3; ++axis) {
        const Index reach =
            1 + static_cast<Index>(found_.diameterOf(object) / 4 / grid.spacing[axis]);
        low[axis] = std::max<Index>(0, std::llround(bounds.low[axis] + 0.5) - reach);
        box[axis] =
            std::min<Index>(grid.size[axis], std::llround(bounds.high[axis] + 0.5) + reach) -
            low[axis];
    }
    std::map<std::size_t, Vec3> contacts;
    for (Index i = 0; i < voxelCount(box); ++i) {
        const Voxel step = voxelAt(box, i);
        const Voxel voxel{low[0] + step[0], low[1] + step[1], low[2] + step[2]};
        const std::optional<std::size_t> other = objectAt(voxel);
        if (!other || *other == object) {
            continue;
        }
        Vec3& faces = contacts[*other];
        for (int face = 0; face < 6; ++face) {
            const int way = face < 3 ? 1 : -1;
            Voxel next = voxel;
            next[face % 3] += way;
            if (objectAt(next) == object) {
                faces[face % 3] += way * grid.voxelVolume() / grid.spacing[face % 3];
            }
        }
    }
    return contacts;
}

std::vector<std::size_t> Pieces::siblingsOf(std::size_t object, const Vec3& mark) const {
    const Vec3& centre = found_.centres[object];
    const double radius = found_.diameterOf(object) / 2;
    const int axes = found_.grid.isVolume() ? 3 : 2;
    std::vector<std::size_t> siblings;
    if (byLabel_.empty() || std::isnan(found_.labelOf(object))) {
        return siblings;
    }
    const double offCentre = found_.grid.distance(centre, mark);
    for (const auto& [other, faces] : contactsOf(object)) {
        const double pieceRadius = found_.diameterOf(other) / 2;
        const double neckless = 0.85 * std::min(radius, pieceRadius);
        const double section =
            found_.grid.isVolume() ? std::numbers::pi * neckless * neckless : 2 * neckless;
        const double share = 1 / (1 + std::pow(radius / pieceRadius, axes));
        const Vec3 joint = centre + (found_.centres[other] - centre) * share;
        if (length(faces) >= section || found_.grid.distance(joint, mark) < 0.6 * offCentre) {
            siblings.push_back(other);
        }
    }
    return siblings;
}

} // namespace voxcaliper
