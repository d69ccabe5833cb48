#include "engine/tuning/pieces.h"

#include "kernels/runtime/any_pixel.h"

#include <numbers>

namespace voxcaliper {

Pieces::Pieces(const Objects& found) : found_(found) {
    if (!found.measured || !found.measured->labels) {
        return;
    }
    labels_ = found.measured->labels->pixels(Device());
    // Further layers use the same labels again, but come later.
    for (std::size_t i = 0; i < found.balls.size(); ++i) {
        if (found.balls[i].detection >= 0) {
            byLabel_.emplace(Objects::valueOf(found.balls[i], found.measured->columns.front()), i);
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
    const Ball& ball = found_.balls[object];
    const kernels::Extent& extent = found_.measured->extents.at(ball.detection);
    Voxel low{};
    Size3 box{};
    for (int axis = 0; axis < 3; ++axis) {
        const Index reach = 1 + static_cast<Index>(ball.radius / 2 / grid.spacing[axis]);
        low[axis] = std::max<Index>(0, extent.low[axis] - reach);
        box[axis] = std::min(grid.size[axis], extent.high[axis] + reach + 1) - low[axis];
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
    const Ball& own = found_.balls[object];
    std::vector<std::size_t> siblings;
    if (byLabel_.empty() || own.detection < 0) {
        return siblings;
    }
    const double offCentre = found_.distance(own.centre, mark);
    for (const auto& [other, faces] : contactsOf(object)) {
        const Ball& piece = found_.balls[other];
        const double neckless = 0.85 * std::min(own.radius, piece.radius);
        const double section =
            found_.grid.isVolume() ? std::numbers::pi * neckless * neckless : 2 * neckless;
        const double share =
            found_.volumeOf(piece) / (found_.volumeOf(piece) + found_.volumeOf(own));
        const Vec3 joint = own.centre + (piece.centre - own.centre) * share;
        if (length(faces) >= section || found_.distance(joint, mark) < 0.6 * offCentre) {
            siblings.push_back(other);
        }
    }
    return siblings;
}

} // namespace voxcaliper
