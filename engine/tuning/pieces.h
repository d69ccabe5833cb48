#pragma once

#include "engine/data/shapes.h"

#include <map>

namespace voxcaliper {

/// What a label image tells of marked objects that their centres and sizes do not. Objects are
/// rows of the shapes, and only labels have voxels here.
class Pieces {
public:
    explicit Pieces(const Shapes& found);

    std::optional<std::size_t> at(const Vec3& voxel) const;

    /// The objects that look cut from the same whole as this one, whose middle is marked: they meet
    /// it with no neck between, or their joint centre is clearly nearer to the mark than its own.
    std::vector<std::size_t> siblingsOf(std::size_t object, const Vec3& mark) const;

private:
    std::optional<std::size_t> objectAt(const Voxel& voxel) const;
    /// For each object near this one, the faces that they share, by the way in which those face.
    std::map<std::size_t, Vec3> contactsOf(std::size_t object) const;

    const Shapes& found_;
    Pixels labels_{};
    std::map<double, std::size_t> byLabel_;
};

} // namespace voxcaliper
